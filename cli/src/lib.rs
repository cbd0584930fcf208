//! The stridewise command line: arguments and terminal output.
