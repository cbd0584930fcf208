//! Taking part of a layout: slices, tiles and partitions.

use super::{Algebra, Coord, Dialect, Error, IntTuple, Layout, Mode, Offset, Swizzled, Tiler, Tree};
use crate::num::Int;

/// Part of a layout: the element at coordinate `c` of the part is at `offset + layout(c)` in the whole.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sliced {
    /// The modes that remain.
    pub layout: Layout,
    /// How far the part is from the start of the whole.
    pub offset: Offset,
}

impl Algebra {
    /// Keeps the modes where `coord` has `_` and fixes the others. As in CuTe, a swizzle turns into
    /// strides when the remaining modes reach only one of its two fields.
    ///
    /// ```
    /// use stridewise_core::layout::{Algebra, Tree};
    ///
    /// let row = Algebra::default().slice(&"(8,64):(64,1)".parse()?, &Tree::flat([Some(3.into()), None]))?;
    /// assert_eq!(format!("{} + {}", row.offset.value, row.layout), "192 + (64):(1)");
    /// # Ok::<(), stridewise_core::layout::Error>(())
    /// ```
    pub fn slice(&mut self, layout: &Layout, coord: &Coord) -> Result<Sliced, Error> {
        let rest = layout.with_modes(layout.modes().slice(coord)?)?;
        let (keeps, fixes) = (coord.leaves().any(Option::is_none), coord.leaves().any(Option::is_some));
        match layout.swizzled() {
            Some(outer) if keeps && fixes && outer.swizzle.bits() > 0 => {
                self.named("slice", |algebra| algebra.slice_swizzled(layout, outer, coord))
            }
            Some(_) if !fixes => {
                Ok(Sliced { layout: rest, offset: layout.plain().offset(coord, self.dialect())? })
            }
            _ => Ok(Sliced { layout: rest.plain(), offset: layout.offset(coord, self.dialect())? }),
        }
    }

    /// The same modes, starting from `coord`. In C++ the offset goes under a swizzle; the DSL moves the
    /// pointer by the swizzled offset.
    pub fn domain_offset(&mut self, layout: &Layout, coord: &Coord) -> Result<Sliced, Error> {
        let Some(outer) = layout.swizzled().filter(|_| self.dialect() != Dialect::Dsl) else {
            return Ok(Sliced { layout: layout.clone(), offset: layout.offset(coord, self.dialect())? });
        };
        let offset = layout.plain().offset(coord, self.dialect())?;
        let moved = Swizzled::new(outer.swizzle, &outer.offset + offset.integer()?);
        Ok(Sliced { layout: layout.with_swizzle(moved), offset: offset.with_value(Int::fixed(0)) })
    }

    /// Divides `layout` into tiles and takes the one at `coord`. Each `_` keeps a mode of tiles.
    ///
    /// ```
    /// use stridewise_core::layout::{Algebra, IntTuple};
    ///
    /// let (tile, place) = (IntTuple::flat([4.into(), 2.into()]), IntTuple::flat([1.into(), 2.into()]));
    /// let part = Algebra::default().local_tile(&"(8,6):(6,1)".parse()?, &tile, &place.to_coord())?;
    /// assert_eq!(format!("{} + {}", part.offset.value, part.layout), "28 + (4,2):(6,1)");
    /// # Ok::<(), stridewise_core::layout::Error>(())
    /// ```
    pub fn local_tile(
        &mut self,
        layout: &Layout,
        tiler: impl Into<Tiler>,
        coord: &Coord,
    ) -> Result<Sliced, Error> {
        self.named("local_tile", |algebra| {
            let tiled = algebra.zipped_divide(layout, tiler)?;
            let (tile, rest) = (tiled.modes().get(&[0])?, tiled.modes().get(&[1])?);
            let coord = match algebra.dialect() {
                Dialect::Dsl => coord.clone(),
                _ => padded(coord, rest),
            };
            if coord.pair_with(rest).is_none() {
                return Err(Error::nesting("coordinate of the tile", &coord, rest));
            }
            algebra.slice(&tiled, &Tree::tuple([algebra.all_of(tile), coord]))
        })
    }

    /// Tiles `layout` by the shape of `threads`, and takes from each tile the element of thread `index`.
    pub fn local_partition(
        &mut self,
        layout: &Layout,
        threads: &Layout,
        index: &Int,
    ) -> Result<Sliced, Error> {
        self.named("local_partition", |algebra| {
            let coord = Tree::Tuple(threads.flat_coordinate_of(index)?.items().into()).to_coord();
            algebra.outer_partition(layout, &threads.shape().product_each(), &coord)
        })
    }

    /// Divides `layout` into tiles and takes from each the element at `coord`.
    pub(crate) fn outer_partition(
        &mut self,
        layout: &Layout,
        tiler: impl Into<Tiler>,
        coord: &Coord,
    ) -> Result<Sliced, Error> {
        self.named("outer_partition", |algebra| {
            let tiled = algebra.zipped_divide(layout, tiler)?;
            let (tile, rest) = (tiled.modes().get(&[0])?, tiled.modes().get(&[1])?);
            algebra.slice(&tiled, &Tree::tuple([padded(coord, tile), algebra.all_of(rest)]))
        })
    }

    /// The coordinate that keeps each of the modes in `group`.
    fn all_of(&self, group: &Tree<Mode>) -> Coord {
        match self.spread(group) {
            [only] if only == group => Tree::Leaf(None),
            modes => Tree::flat(vec![None; modes.len()]),
        }
    }
}

impl Layout {
    /// For a compact layout, the coordinate that has this offset: CuTe's `get_hier_coord`.
    pub(crate) fn coordinate_of(&self, offset: &Int) -> Result<IntTuple, Error> {
        self.require_plain("a layout to read coordinates from")?;
        Ok(self.modes().map(|mode| match mode.is_unit() || mode.stride.is_zero() {
            true => Int::fixed(0),
            false => offset.div_trunc(&mode.stride.scale).rem_trunc(&mode.extent),
        }))
    }

    /// The same with one integer for each top-level mode: CuTe's `get_flat_coord`.
    pub(crate) fn flat_coordinate_of(&self, offset: &Int) -> Result<IntTuple, Error> {
        let (place, shape) = (self.coordinate_of(offset)?, self.shape());
        if shape.rank() == 1 {
            return place.crd2idx(&shape).map(Tree::Leaf);
        }
        Tree::try_tuple(
            place.items().iter().zip(shape.items()).map(|(place, of)| place.crd2idx(of).map(Tree::Leaf)),
        )
    }
}

/// A tuple with `_` for each mode of `modes` that it has no entry for.
fn padded(coord: &Coord, modes: &Tree<Mode>) -> Coord {
    match coord {
        Tree::Leaf(_) => coord.clone(),
        Tree::Tuple(_) => coord.append(&Tree::Leaf(None), modes.rank().saturating_sub(coord.rank())),
    }
}
