//! The stridewise engine: CuTe's layout algebra with proofs, and an analyser for kernel sources.

#![warn(missing_docs)]

mod api;
mod ir;
pub mod layout;
pub mod num;
mod source;
mod syntax;
pub mod view;

pub use api::*;
pub use source::{Language, Position, Source};
