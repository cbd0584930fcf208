//! Files and settings on disk, shared by stridewise's front ends.
