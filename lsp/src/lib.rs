//! The stridewise language server.
