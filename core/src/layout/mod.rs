//! CuTe's layout algebra, with a proof or a counterexample for each operation.

mod concrete;
mod construct;
mod error;
mod modes;
mod offset;
mod parse;
mod print;
mod stride;
mod swizzle;
mod tree;
mod tuple;

pub use concrete::{Concrete, FlatMode};
pub use error::Error;
pub use modes::{Layout, Mode, Swizzled};
pub use offset::{Offset, Term};
pub use print::Spell;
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
