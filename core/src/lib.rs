//! The stridewise engine: CuTe's layout algebra with proofs, and an analyser for kernel sources.

#![warn(missing_docs)]

mod api;
mod eval;
mod hardware;
mod ir;
pub mod kernel;
pub mod layout;
mod library;
pub mod num;
mod rules;
pub mod scene;
mod source;
mod syntax;
pub mod view;

pub use api::*;
pub use source::{Language, Position, Source};
