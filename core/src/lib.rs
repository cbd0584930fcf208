//! The stridewise engine: CuTe's layout algebra with proofs, and an analyser for kernel sources.
//!
//! - [`layout`] is the algebra under CuTe's names, usable alone: what each toolchain returns, and a
//!   proof or a counterexample. It computes with the machine integers of [`num`].
//! - [`Engine`] evaluates a source file or a worksheet, without running it, and gives an [`Analysis`].
//!
//! Nothing here touches a disk. Items that this documentation hides serve the `stridewise` binary, and
//! may change in any release.

#![warn(missing_docs)]

mod api;
#[doc(hidden)]
pub mod codegen;
mod eval;
mod flow;
mod hardware;
mod instances;
mod ir;
pub mod layout;
mod library;
pub mod num;
mod project;
mod rules;
#[doc(hidden)]
pub mod scene;
mod source;
mod syntax;
mod view;

pub use api::*;
pub use source::{Language, Position, Source};
#[doc(hidden)]
pub use view::ElementType;
