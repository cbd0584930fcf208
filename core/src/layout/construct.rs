//! Layouts whose strides follow from their shape: compact, ordered and identity layouts.

use super::{Basis, Error, IntTuple, Layout, Stride, Tree};
use crate::num::Int;

impl Layout {
    /// The compact layout whose first mode is fastest: CuTe's `make_layout(shape)`. A static extent of 1
    /// gets the stride 0.
    ///
    /// ```
    /// use stridewise_core::layout::{Layout, Tree};
    ///
    /// let shape = Tree::flat([4.into(), 1.into(), 8.into()]);
    /// assert_eq!(Layout::compact(&shape)?.to_string(), "(4,1,8):(1,0,4)");
    /// assert_eq!(Layout::row_major(&shape)?.to_string(), "(4,1,8):(8,0,1)");
    /// # Ok::<(), stridewise_core::layout::Error>(())
    /// ```
    pub fn compact(shape: &IntTuple) -> Result<Self, Error> {
        Self::new(shape, &compact_strides(shape, Int::fixed(1)))
    }

    /// The compact layout whose last mode is fastest: CuTe's `LayoutRight`.
    pub fn row_major(shape: &IntTuple) -> Result<Self, Error> {
        Self::new(shape, &mirrored(&compact_strides(&mirrored(shape), Int::fixed(1))))
    }

    /// The compact layout whose modes are as fast as their entries in `order` are small: CuTe's
    /// `make_ordered_layout`. Run-time entries come last, from left to right.
    pub fn ordered(shape: &IntTuple, order: &IntTuple) -> Result<Self, Error> {
        Self::new(shape, &ordered_strides(shape, order)?)
    }

    /// The layout that maps each coordinate to itself, with strides such as `1@0`.
    pub fn identity(shape: &IntTuple) -> Result<Self, Error> {
        fn bases(shape: &IntTuple, basis: Basis) -> Result<Tree<Stride>, Error> {
            match shape {
                Tree::Leaf(_) => Ok(Tree::Leaf(Stride::new(1, basis))),
                Tree::Tuple(items) => {
                    Tree::try_tuple(items.iter().enumerate().map(|(at, item)| bases(item, basis.then(at)?)))
                }
            }
        }
        Self::new(shape, &bases(shape, Basis::SCALAR)?)
    }

    /// A compact layout of the same shape, with strides in the same order and zero strides kept: CuTe's
    /// `make_layout_like`.
    pub fn compact_like(&self) -> Result<Self, Error> {
        if self.has_coordinate_strides() {
            return Err(Error::Invalid("coordinate strides have no order to imitate".into()));
        }
        let order = self.modes().map(|mode| mode.stride.scale.clone());
        Self::new(&self.shape(), &ordered_strides(&self.filter_zeros().shape(), &order)?)
    }
}

/// The running products of `shape`, from `start`.
pub(super) fn compact_strides(shape: &IntTuple, start: Int) -> IntTuple {
    let mut next = start;
    shape.map(|extent| match extent.static_value() {
        Some(1) => Int::fixed(0),
        _ => {
            let after = &next * extent;
            std::mem::replace(&mut next, after)
        }
    })
}

fn mirrored(tuple: &IntTuple) -> IntTuple {
    match tuple {
        Tree::Leaf(_) => tuple.clone(),
        Tree::Tuple(items) => Tree::tuple(items.iter().rev().map(mirrored)),
    }
}

fn ordered_strides(shape: &IntTuple, order: &IntTuple) -> Result<IntTuple, Error> {
    let mut runtime_entries = 0;
    let ranks = order.map(|entry| {
        runtime_entries += i128::from(!entry.is_static());
        entry.static_value().map_or((true, runtime_entries), |rank| (false, rank))
    });
    let parts = ranks.pair_with(shape).ok_or_else(|| Error::nesting("order", order, shape))?;
    Ok(parts.expand(&mut |&(rank, part)| {
        let faster = parts.leaves().filter(|(other, _)| *other < rank);
        compact_strides(part, Int::product(faster.map(|(_, part)| part.product())))
    }))
}
