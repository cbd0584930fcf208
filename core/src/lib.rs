//! The stridewise engine: CuTe's layout algebra with proofs, and an analyser for kernel sources.

#![warn(missing_docs)]

pub mod num;
mod source;

pub use source::{Language, Position, Source};
