//! What tiled copies and tiled MMAs have in common.

use std::sync::Arc;

use super::{TiledCopy, TiledMma};
use crate::layout::{Concrete, Coord, Layout, Tile, Tiler, Tree};
use crate::num::{Assignment, Int};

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
    pub(crate) threads: i128,
    pub(crate) values: i128,
    /// From `(thread, value)` to a column-major index in the tile.
    pub(crate) layout: Layout,
    concrete: Concrete,
}

impl ThreadValueMap {
    /// `None` unless `layout` has two modes and all its entries are known.
    pub(crate) fn new(layout: Layout, rows: i128, columns: i128) -> Option<Self> {
        let sizes: Option<Vec<i128>> = layout.shape().product_each().leaves().map(Int::known).collect();
        let [threads, values] = sizes?.try_into().ok()?;
        let concrete = layout.concrete(&Assignment::default())?;
        (rows > 0).then_some(Self { rows, columns, threads, values, layout, concrete })
    }

    /// The row and the column.
    pub(crate) fn cell(&self, thread: i128, value: i128) -> (i128, i128) {
        let index = self.concrete.at(thread + self.threads * value);
        (index % self.rows, index / self.rows)
    }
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
