//! Closed ranges of integers.

/// The largest magnitude that the engine computes with. Beyond it a value is "too large".
pub(crate) const LIMIT: i128 = 1 << 120;
/// Stands for a missing bound. Far enough from both `LIMIT` and `i128::MAX` to survive an addition.
const INFINITY: i128 = 1 << 125;

/// The integers from `lo` to `hi`, both included. A bound beyond ±2^120 counts as missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Interval {
    lo: i128,
    hi: i128,
}

impl Interval {
    pub(crate) const ALL: Interval = Interval { lo: -INFINITY, hi: INFINITY };
    pub(crate) const BOOL: Interval = Interval { lo: 0, hi: 1 };

    /// If `hi` is below `lo`, the interval holds `lo` alone.
    pub(crate) fn new(lo: i128, hi: i128) -> Interval {
        let hi = hi.max(lo);
        Interval {
            lo: if lo < -LIMIT { -INFINITY } else { lo.min(LIMIT) },
            hi: if hi > LIMIT { INFINITY } else { hi.max(-LIMIT) },
        }
    }

    pub(crate) fn point(value: i128) -> Interval {
        Interval::new(value, value)
    }

    /// The least value.
    pub(crate) fn lo(self) -> i128 {
        self.lo
    }

    /// The greatest value.
    pub(crate) fn hi(self) -> i128 {
        self.hi
    }

    /// Whether `value` lies in it.
    pub(crate) fn contains(self, value: i128) -> bool {
        self.lo <= value && value <= self.hi
    }

    pub(crate) fn single(self) -> Option<i128> {
        (self.lo == self.hi).then_some(self.lo)
    }

    pub(crate) fn is_bounded(self) -> bool {
        -INFINITY < self.lo && self.hi < INFINITY
    }

    pub(crate) fn covers(self, inner: Interval) -> bool {
        self.lo <= inner.lo && inner.hi <= self.hi
    }

    pub(crate) fn hull(self, other: Interval) -> Interval {
        Interval { lo: self.lo.min(other.lo), hi: self.hi.max(other.hi) }
    }

    pub(crate) fn intersect(self, other: Interval) -> Option<Interval> {
        let (lo, hi) = (self.lo.max(other.lo), self.hi.min(other.hi));
        (lo <= hi).then_some(Interval { lo, hi })
    }

    /// The hull of `f` at the four corners, for an `f` that is monotone in each argument.
    pub(super) fn corners(self, other: Interval, f: impl Fn(i128, i128) -> i128) -> Interval {
        let values = [f(self.lo, other.lo), f(self.lo, other.hi), f(self.hi, other.lo), f(self.hi, other.hi)];
        Interval::new(
            values.into_iter().fold(i128::MAX, i128::min),
            values.into_iter().fold(i128::MIN, i128::max),
        )
    }

    /// As a condition: whether it is certainly non-zero or certainly zero.
    pub(crate) fn truth(self) -> Option<bool> {
        if self.contains(0) { self.single().map(|_| false) } else { Some(true) }
    }
}
