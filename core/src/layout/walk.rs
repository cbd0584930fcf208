//! How the toolchains lay one mode of B over the modes of A.
//!
//! The mode's stride is divided out of A's extents, then its extent is laid over what remains of them.
//! The toolchains round up where a division is inexact, and check only static operands.

use super::Refusal;
use crate::num::Int;

/// A positive integer that the walk can compute with: a plain number, or one that may be run-time.
pub(super) trait Count: Clone {
    /// Whether the toolchain knows it to be 1.
    fn is_one(&self) -> bool;
    /// Both values, if the toolchain knows that it is larger than `divisor` and not a multiple of it.
    fn uneven(&self, divisor: &Self) -> Option<(i128, i128)>;
    fn over_rounded_up(&self, divisor: &Self) -> Self;
    fn over(&self, divisor: &Self) -> Self;
    fn capped_at(&self, limit: &Self) -> Self;
}

impl Count for i64 {
    fn is_one(&self) -> bool {
        *self == 1
    }

    fn uneven(&self, divisor: &Self) -> Option<(i128, i128)> {
        (self > divisor && self % divisor != 0).then_some(((*self).into(), (*divisor).into()))
    }

    fn over_rounded_up(&self, divisor: &Self) -> Self {
        if self <= divisor { 1 } else { (self - 1) / divisor + 1 }
    }

    fn over(&self, divisor: &Self) -> Self {
        self / divisor
    }

    fn capped_at(&self, limit: &Self) -> Self {
        *self.min(limit)
    }
}

impl Count for Int {
    fn is_one(&self) -> bool {
        self.static_value() == Some(1)
    }

    fn uneven(&self, divisor: &Self) -> Option<(i128, i128)> {
        let (value, divisor) = (self.static_value()?, divisor.static_value()?);
        (value > divisor && value.checked_rem(divisor)? != 0).then_some((value, divisor))
    }

    fn over_rounded_up(&self, divisor: &Self) -> Self {
        self.ceil_div(divisor)
    }

    fn over(&self, divisor: &Self) -> Self {
        self.div_trunc(divisor)
    }

    fn capped_at(&self, limit: &Self) -> Self {
        self.minimum(limit)
    }
}

/// A mode of B meeting one of A's modes other than the last.
pub(super) struct Meeting<'a, N = Int> {
    /// Which of A's merged modes it meets.
    pub at: usize,
    /// That mode's extent.
    pub extent: &'a N,
    /// The coordinates of B's mode that are left.
    pub count: &'a N,
    /// What is left of its stride, made positive.
    pub stride: &'a N,
    /// How many steps of that stride fit in the extent.
    pub room: &'a N,
}

/// Lays the mode `count:stride` over `extents`, which are A's without the last. `emit` gets each mode of
/// the result: the mode of A that it lies in, its extent, and how many of that mode's strides it steps by.
/// The toolchains check no stride that `is_reversed`.
pub(super) fn walk<'a, N: Count + 'a>(
    extents: impl ExactSizeIterator<Item = &'a N>,
    mut count: N,
    mut stride: N,
    is_reversed: bool,
    watch: &mut impl FnMut(Meeting<'_, N>),
    emit: &mut impl FnMut(usize, N, N),
) -> Result<(), Refusal> {
    let (last, mut is_empty) = (extents.len(), true);
    for (at, extent) in extents.enumerate() {
        if let Some((stride, extent)) = stride.uneven(extent).filter(|_| !is_reversed) {
            return Err(Refusal::StrideDivisibility { stride, extent });
        }
        let room = extent.over_rounded_up(&stride);
        watch(Meeting { at, extent, count: &count, stride: &stride, room: &room });
        if !room.is_one() && !count.is_one() {
            let taken = room.capped_at(&count);
            if let Some((count, room)) = count.uneven(&taken) {
                return Err(Refusal::ShapeDivisibility { count, room });
            }
            (count, is_empty) = (count.over(&taken), false);
            emit(at, taken, stride.clone());
        }
        stride = stride.over_rounded_up(extent);
    }
    if is_empty || !count.is_one() {
        emit(last, count, stride);
    }
    Ok(())
}
