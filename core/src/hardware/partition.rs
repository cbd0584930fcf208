//! What tiled copies and tiled MMAs have in common.

use std::sync::Arc;

use super::{TiledCopy, TiledMma};
use crate::layout::{Coord, Layout, Tile, Tiler, Tree};

/// A plan by which threads share a tile.
#[derive(Clone, Debug)]
pub(crate) enum Tiling {
    Copy(Arc<TiledCopy>),
    Mma(Arc<TiledMma>),
}

/// One thread's share of a tensor: lay `layout` over the tensor's data and slice it at `coord`.
#[derive(Clone, Debug)]
pub(crate) struct Partition {
    pub(crate) layout: Layout,
    pub(crate) coord: Coord,
}

/// Which thread holds which cell of a tile. Several threads may hold one cell.
#[derive(Clone, Debug)]
pub(crate) struct ThreadValueMap {
    pub(crate) rows: i128,
    pub(crate) columns: i128,
    /// From `(thread, value)` to a column-major index in the tile.
    pub(crate) layout: Layout,
}

/// `_`, as a tiler.
pub(super) const KEEP: Tiler = Tree::Leaf(Tile::Keep);

/// `_`, as a coordinate.
pub(super) const ALL: Coord = Tree::Leaf(None);

/// The tiler `(first, _)`.
pub(super) fn first_of_two(first: impl Into<Tiler>) -> Tiler {
    Tree::tuple([first.into(), KEEP])
}

/// The coordinate that keeps `rank` modes and opens their brackets.
pub(super) fn all(rank: usize) -> Coord {
    if rank == 1 { ALL } else { Tree::tuple(std::iter::repeat_n(ALL, rank)) }
}
