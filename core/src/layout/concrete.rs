//! Layouts whose every entry has a value, for proofs, kernels and pictures.

use smallvec::SmallVec;

use super::{Basis, Layout, Mode, Swizzle};
use crate::num::{Assignment, gcd};

/// The largest size or span of a concrete layout. The product of two such values fits an `i128`.
const LIMIT: i128 = 1 << 63;
/// The largest domain that is enumerated where structure decides nothing.
const SMALL: i128 = 1 << 16;

/// A leaf mode with plain numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FlatMode {
    /// The number of coordinates.
    pub(crate) extent: i128,
    /// The distance between neighbours.
    pub(crate) stride: i128,
    /// The axis that the stride moves along.
    pub(crate) basis: Basis,
}

pub(super) type Flat = SmallVec<[FlatMode; 6]>;

/// A layout as flat modes of plain numbers. Its size and its offsets are within 2^63.
///
/// ```
/// use stridewise_core::layout::Layout;
/// use stridewise_core::num::Assignment;
///
/// let layout: Layout = "(2,3):(3,1)".parse()?;
/// let concrete = layout.concrete(&Assignment::default()).expect("it is static");
/// assert_eq!(concrete.offsets().collect::<Vec<_>>(), [0, 3, 1, 4, 2, 5]);
/// # Ok::<(), stridewise_core::layout::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Concrete {
    modes: Flat,
    swizzle: Option<(Swizzle, i128)>,
}

impl Layout {
    /// The layout with its run-time entries evaluated under `at`. `None` if one has no value there, if an
    /// extent is negative, or if its size or an offset passes 2^63.
    pub fn concrete(&self, at: &Assignment) -> Option<Concrete> {
        let swizzle = match self.swizzled() {
            Some(outer) => Some((outer.swizzle, outer.offset.evaluate(at).filter(|by| by.abs() <= LIMIT)?)),
            None => None,
        };
        Some(Concrete { modes: flatten(self.modes().leaves(), at)?, swizzle })
    }
}

/// The modes as numbers, within the limits of a [`Concrete`].
pub(super) fn flatten<'a>(modes: impl IntoIterator<Item = &'a Mode>, at: &Assignment) -> Option<Flat> {
    let (mut flat, mut size, mut span) = (Flat::new(), 1, 0);
    for mode in modes {
        let (extent, stride) = (mode.extent.evaluate(at)?, mode.stride.scale.evaluate(at)?);
        if !(0..=LIMIT).contains(&extent) || stride.abs() > LIMIT {
            return None;
        }
        size *= extent.max(1);
        span += (extent - 1).max(0) * stride.abs();
        if size > LIMIT || span > LIMIT {
            return None;
        }
        flat.push(FlatMode { extent, stride, basis: mode.stride.basis });
    }
    Some(flat)
}

/// The part along `axis` of the offset of `index`. The last mode runs on.
pub(super) fn offset_along(modes: &[FlatMode], mut index: i128, axis: Basis) -> i128 {
    let mut offset = 0i128;
    for (at, mode) in modes.iter().enumerate() {
        let digit = if at + 1 == modes.len() || (0..mode.extent).contains(&index) {
            std::mem::take(&mut index)
        } else {
            let quotient = index.div_euclid(mode.extent.max(1));
            std::mem::replace(&mut index, quotient) - quotient * mode.extent.max(1)
        };
        if mode.basis == axis {
            offset = offset.saturating_add(digit.saturating_mul(mode.stride));
        }
    }
    offset
}

impl Concrete {
    /// The leaf modes, fastest first.
    pub(crate) fn modes(&self) -> &[FlatMode] {
        &self.modes
    }

    /// The swizzle, and the offset that is added before it is applied.
    pub(crate) fn swizzle(&self) -> Option<(Swizzle, i128)> {
        self.swizzle
    }

    /// The number of coordinates.
    pub fn size(&self) -> i128 {
        self.modes.iter().map(|mode| mode.extent).product()
    }

    /// The offset of `index`, swizzled. Past the end the last mode runs on.
    pub fn at(&self, index: i128) -> i128 {
        let offset = self.along(index, Basis::SCALAR);
        self.swizzle.map_or(offset, |(swizzle, base)| swizzle.apply(offset.saturating_add(base)))
    }

    /// For coordinate strides: the entry at `axis` of the coordinate that `index` maps to.
    pub fn along(&self, index: i128, axis: Basis) -> i128 {
        offset_along(&self.modes, index, axis)
    }

    /// The offset of each index in turn.
    pub fn offsets(&self) -> impl Iterator<Item = i128> {
        (0..self.size()).map(|index| self.at(index))
    }

    /// Whether no two indices share an offset. `None` for a large layout whose modes interleave in a way
    /// that structure does not settle.
    pub fn is_injective(&self) -> Option<bool> {
        match collision(&self.modes) {
            Collision::At(..) => Some(false),
            Collision::Impossible => Some(true),
            Collision::NotFound => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Collision {
    /// These two indices, the smaller first, share an offset.
    At(i128, i128),
    Impossible,
    NotFound,
}

/// Looks for two indices with the same offset.
pub(super) fn collision(modes: &[FlatMode]) -> Collision {
    let mut size = 1;
    let weighted = modes.iter().map(|mode| {
        let weight = size;
        size *= mode.extent;
        (mode, weight)
    });
    let mut sorted: SmallVec<[_; 6]> = weighted.filter(|(mode, _)| mode.extent > 1).collect();
    sorted.sort_by_key(|(mode, _)| mode.stride.abs());
    if size == 0 {
        return Collision::Impossible;
    }
    let mut nested = true;
    for (at, &(mode, weight)) in sorted.iter().enumerate() {
        if mode.stride == 0 {
            return Collision::At(0, weight);
        }
        let mut reach = 0;
        for &(inner, inner_weight) in sorted.iter().take(at).filter(|(inner, _)| inner.basis == mode.basis) {
            reach += (inner.extent - 1) * inner.stride.abs();
            let common = gcd(inner.stride, mode.stride);
            let (inner_steps, steps) = (mode.stride.abs() / common, inner.stride.abs() / common);
            if inner_steps < inner.extent && steps < mode.extent {
                let (a, b) = (inner_steps * inner_weight, steps * weight);
                let opposed = (inner.stride < 0) != (mode.stride < 0);
                return if opposed { Collision::At(0, a + b) } else { Collision::At(a.min(b), a.max(b)) };
            }
        }
        nested &= reach < mode.stride.abs();
    }
    if nested {
        return Collision::Impossible;
    }
    let mut seen = rustc_hash::FxHashMap::default();
    let image = |index| modes.iter().map(|mode| offset_along(modes, index, mode.basis)).collect::<Vec<_>>();
    let repeat = (0..size.min(SMALL)).find_map(|index| Some((seen.insert(image(index), index)?, index)));
    match repeat {
        Some((first, second)) => Collision::At(first, second),
        None if size <= SMALL => Collision::Impossible,
        None => Collision::NotFound,
    }
}
