//! CuTe's layout algebra, with a proof or a counterexample for each operation.
//!
//! A [`Layout`] is a function from coordinates to offsets. Its methods build it, rearrange its modes and
//! evaluate it. Operations that can go wrong, or that the toolchains compute differently, are methods of an
//! [`Algebra`], which answers in one [`Dialect`] and keeps a [`Report`] of each step: what the toolchain
//! returns, what the law demands, and a [`Verdict`].
//!
//! ```
//! use stridewise_core::layout::{Algebra, Dialect, Layout};
//!
//! let (a, b): (Layout, Layout) = ("(8,8):(2,32)".parse()?, "6:3".parse()?);
//! let mut cute = Algebra::new(Dialect::Cpp);
//! assert_eq!(cute.composition(&a, &b)?.to_string(), "(3,2):(6,32)");
//! assert_eq!(
//!     cute.reports()[0].to_string(),
//!     "CuTe C++ gives `(3,2):(6,32)` for `composition((8,8):(2,32), 6:3)`, which is wrong: \
//!      at index 3 it gives 32 instead of 34, because stride 3 does not divide extent 8"
//! );
//! assert_eq!(Algebra::new(Dialect::Exact).composition(&a, &b)?.to_string(), "(3,2):(6,34)");
//! # Ok::<(), stridewise_core::layout::Error>(())
//! ```
//!
//! Verdicts come from structure, so their cost depends on rank and not on size. Nothing here wraps: a
//! layout may have 256 modes and entries up to 2^120, and past that an operation is an [`Error::Limit`].

mod algebra;
mod coalesce;
mod complement;
mod compose;
mod concrete;
mod construct;
mod decay;
mod error;
mod explain;
mod inverse;
mod judge;
mod modes;
mod offset;
mod pair;
mod parse;
mod print;
mod recast;
mod report;
mod search;
mod slice;
mod source;
mod steps;
mod stride;
mod swizzle;
mod tiling;
mod tree;
mod tuple;
mod valued;
mod walk;

pub use algebra::Algebra;
pub use compose::is_composable;
pub use concrete::Concrete;
pub(crate) use concrete::FlatMode;
pub use error::Error;
pub(crate) use judge::verdict_under;
pub use modes::{Layout, Mode, Swizzled};
pub use offset::Offset;
pub(crate) use offset::Term;
pub use print::Spell;
pub use report::{Cause, Condition, Refusal, Refutation, Report, Scope, Subject, Verdict, Witness};
pub use slice::Sliced;
pub use stride::{Basis, Stride};
pub use swizzle::Swizzle;
pub use tree::Tree;

use crate::num::Int;

/// A shape, an order, or a coordinate with every entry given.
pub type IntTuple = Tree<Int>;

/// A coordinate. `None` is CuTe's `_`: it keeps a whole mode.
pub type Coord = Tree<Option<Int>>;

/// The right operand of a composition, a divide or a product. A tuple applies mode by mode.
pub type Tiler = Tree<Tile>;

/// What a [`Tiler`] does with one mode.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Tile {
    /// `_`: leaves the mode alone.
    Keep,
    /// That many consecutive coordinates.
    Extent(Int),
    /// The coordinates that the layout gives.
    Layout(Layout),
}

impl From<Layout> for Tiler {
    fn from(layout: Layout) -> Self {
        Tree::Leaf(Tile::Layout(layout))
    }
}

impl From<&Layout> for Tiler {
    fn from(layout: &Layout) -> Self {
        layout.clone().into()
    }
}

impl From<&IntTuple> for Tiler {
    fn from(shape: &IntTuple) -> Self {
        shape.map(|extent| Tile::Extent(extent.clone()))
    }
}

impl From<&Tiler> for Tiler {
    fn from(tiler: &Tiler) -> Self {
        tiler.clone()
    }
}

/// Whose answers and spelling to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dialect {
    /// The lawful result whenever there is one, with the modes that CuTe C++ would give it.
    #[default]
    Exact,
    /// What CuTe C++ 4.2 returns, right or wrong.
    Cpp,
    /// What the CuTe DSL 4.9 returns, right or wrong.
    Dsl,
}

/// Runs the Rust examples of the manual's page on the algebra.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/algebra.md")]
struct Manual;
