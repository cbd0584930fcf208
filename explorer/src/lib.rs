//! The stridewise desktop explorer and picture export.
