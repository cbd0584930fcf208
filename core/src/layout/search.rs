//! Finds the first index at which a layout R differs from A∘B, from structure rather than by enumeration.
//!
//! Take A = `(6,2):(1,7)`, so that A(x) = x + floor(x/6). A is linear except at multiples of 6, its one
//! *boundary*. B = `(3,2):(2,3)` reaches 0, 2 or 4 with its first mode and 0 or 3 with its second. Neither
//! passes the boundary alone, but 4 + 3 does, so A(B(5)) = 8 while the modes composed one by one give 7.
//!
//! In general, over a box of B's coordinates in which every mode of R has the right stride and no sum of
//! remainders reaches a boundary, R − A∘B is constant: one corner settles the whole box. The search takes
//! B's modes from the slowest to the fastest, skips such boxes in one step and descends into the first
//! other one. That leads straight to the witness, at a cost that depends on rank alone. Only where two
//! carries cancel, or B leaves A's domain, does it have to go on, and a budget bounds that.

use smallvec::SmallVec;

use super::Basis;
use super::concrete::{FlatMode, offset_along};
use crate::num::gcd;

/// Enough to visit every point of a domain of 2^16 points, so that those are always decided.
const BUDGET: u32 = 1 << 18;

/// The search ran out of budget.
#[derive(Clone, Copy, Debug)]
pub(super) struct GaveUp;

/// One mode of R, together with the part of B that it stands for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Digit {
    /// The mode of R.
    pub mode: FlatMode,
    /// How far B moves for each step along it.
    pub step: i128,
    /// How far the index moves for each step along it.
    pub weight: i128,
}

pub(super) type Digits = SmallVec<[Digit; 8]>;

/// An index of B and the argument that B passes to A there.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Point {
    pub index: i128,
    pub argument: i128,
}

impl Point {
    /// R and A∘B here, along `axis`.
    pub fn values(self, a: &[FlatMode], digits: &[Digit], axis: Basis) -> (i128, i128) {
        let along = digits.iter().filter(|digit| digit.mode.basis == axis && digit.weight <= self.index);
        let got = along.map(|digit| self.index / digit.weight % digit.mode.extent * digit.mode.stride).sum();
        (got, offset_along(a, self.argument, axis))
    }
}

/// The first point where R and A∘B differ. With `inside`, only points that B maps into `0..inside` count;
/// without it A's last mode runs on.
pub(super) fn first_mismatch(
    a: &[FlatMode],
    digits: &[Digit],
    inside: Option<i128>,
) -> Result<Option<Point>, GaveUp> {
    let mut boundaries = SmallVec::<[i128; 4]>::new();
    for mode in a.split_last().map_or(a, |(_, inner)| inner) {
        boundaries.push(boundaries.last().unwrap_or(&1) * mode.extent);
    }
    let mut search = Search {
        a,
        digits,
        inside,
        boundaries,
        levels: SmallVec::new(),
        spreads: SmallVec::new(),
        budget: BUDGET,
    };
    search.prepare();
    if search.is_uniform(digits.len(), 0) {
        return Ok(None);
    }
    search.descend(digits.len(), Point::default())
}

/// A at `argument` as a stride, unless it has parts along two axes.
pub(super) fn stride_at(a: &[FlatMode], argument: i128) -> Option<(i128, Basis)> {
    let mut found = (0, Basis::SCALAR);
    for axis in axes(a) {
        match offset_along(a, argument, axis) {
            0 => {}
            _ if found.0 != 0 => return None,
            scale => found = (scale, axis),
        }
    }
    Some(found)
}

/// The distinct axes that the modes move along.
pub(super) fn axes(modes: &[FlatMode]) -> impl Iterator<Item = Basis> {
    let first = |(at, mode): (usize, &FlatMode)| {
        modes.iter().take(at).all(|earlier| earlier.basis != mode.basis).then_some(mode.basis)
    };
    modes.iter().enumerate().filter_map(first)
}

/// What the search knows about one digit and those faster than it.
#[derive(Clone, Copy)]
struct Level {
    /// The values of this digit that can hold the first mismatch.
    count: i128,
    /// Whether R's stride here is A at the digit's step.
    right_stride: bool,
    /// Whether that holds for every digit up to this one.
    right_strides: bool,
    /// The most that the digits up to this one can subtract from the argument.
    fall: i128,
}

struct Search<'a> {
    a: &'a [FlatMode],
    digits: &'a [Digit],
    inside: Option<i128>,
    boundaries: SmallVec<[i128; 4]>,
    levels: SmallVec<[Level; 8]>,
    /// For each digit and boundary, the largest sum of remainders that the digits up to it can make.
    spreads: SmallVec<[i128; 24]>,
    budget: u32,
}

impl Search<'_> {
    fn prepare(&mut self) {
        let rises = self.digits.iter().any(|digit| digit.step > 0);
        let falls = self.digits.iter().any(|digit| digit.step < 0);
        let width = self.boundaries.len();
        for (at, digit) in self.digits.iter().enumerate() {
            let count = match self.inside {
                Some(_) if digit.step < 0 && !rises => 1,
                Some(end) if digit.step > 0 && !falls => digit.mode.extent.min((end - 1) / digit.step + 1),
                _ => digit.mode.extent,
            };
            let right_stride = count == 1
                || stride_at(self.a, digit.step).is_some_and(|(scale, basis)| {
                    scale == digit.mode.stride && (scale == 0 || basis == digit.mode.basis)
                });
            let below = self.levels.last().copied();
            self.levels.push(Level {
                count,
                right_stride,
                right_strides: right_stride && below.is_none_or(|level| level.right_strides),
                fall: below.map_or(0, |level| level.fall) + (count - 1) * digit.step.min(0),
            });
            for k in 0..width {
                let spread = self.spread(at, k) + (count - 1) * remainder(digit.step, self.boundaries[k]);
                self.spreads.push(spread);
            }
        }
    }

    /// The largest sum of remainders at boundary `k` that the fastest `free` digits can make.
    fn spread(&self, free: usize, k: usize) -> i128 {
        free.checked_sub(1).map_or(0, |level| self.spreads[level * self.boundaries.len() + k])
    }

    /// How much can be added to the box of the fastest `free` digits at `argument` before it reaches
    /// boundary `k`. The box straddles the boundary if that is not positive.
    fn room(&self, free: usize, argument: i128, k: usize) -> i128 {
        self.boundaries[k] - remainder(argument, self.boundaries[k]) - self.spread(free, k)
    }

    /// Whether R − A∘B is constant on the box of the fastest `free` digits at `argument`.
    fn is_uniform(&self, free: usize, argument: i128) -> bool {
        let Some(level) = free.checked_sub(1) else { return true };
        self.levels[level].right_strides
            && (0..self.boundaries.len()).all(|k| self.room(free, argument, k) > 0)
    }

    fn differs(&self, point: Point) -> bool {
        axes(self.a)
            .map(|axis| point.values(self.a, self.digits, axis))
            .any(|(got, expected)| got != expected)
    }

    /// The first mismatch in the box of the fastest `free` digits whose lowest index is `corner`.
    fn descend(&mut self, free: usize, corner: Point) -> Result<Option<Point>, GaveUp> {
        let Some(at) = free.checked_sub(1) else {
            let counts = self.inside.is_none_or(|end| (0..end).contains(&corner.argument));
            return Ok((counts && self.differs(corner)).then_some(corner));
        };
        let (digit, level) = (self.digits[at], self.levels[at]);
        let (mut value, mut visits) = (0, 0);
        let mut count = level.count;
        while value < count {
            self.budget = self.budget.checked_sub(1).ok_or(GaveUp)?;
            let point = Point {
                index: corner.index + value * digit.weight,
                argument: corner.argument + value * digit.step,
            };
            if self.inside.is_some_and(|end| point.argument + level.fall >= end) && digit.step >= 0 {
                break;
            }
            if self.is_uniform(at, point.argument) && (point.index == 0 || !self.differs(point)) {
                value += if level.right_stride { self.uniform_run(at, point.argument).min(count) } else { 1 };
            } else if let Some(found) = self.descend(at, point)? {
                return Ok(Some(found));
            } else {
                value += 1;
            }
            visits += 1;
            if visits == 2 {
                count = count.min(self.period(digit.step).saturating_add(1));
            }
        }
        Ok(None)
    }

    /// How many steps of digit `at` it takes for the box below it to reach a boundary.
    fn uniform_run(&self, at: usize, argument: i128) -> i128 {
        let steps = |(k, &boundary): (usize, &i128)| match remainder(self.digits[at].step, boundary) {
            0 => None,
            gain => Some((self.room(at, argument, k) + gain - 1) / gain),
        };
        self.boundaries.iter().enumerate().filter_map(steps).min().unwrap_or(i128::MAX)
    }

    /// After this many steps all remainders repeat, so carries that have cancelled so far always will.
    fn period(&self, step: i128) -> i128 {
        let falls = self.levels.last().is_some_and(|level| level.fall < 0);
        let last = self.boundaries.last().copied().unwrap_or(1);
        if falls { i128::MAX } else { last / gcd(step, last) }
    }
}

/// `value` modulo a positive `boundary`. Most values are already below it, and 128-bit division is slow.
fn remainder(value: i128, boundary: i128) -> i128 {
    if (0..boundary).contains(&value) { value } else { value.rem_euclid(boundary) }
}

/// Splits the mode `extent:step` of B wherever A bends along it. If any layout equals A along that mode,
/// this is the one.
pub(super) fn fit(
    a: &[FlatMode],
    mut extent: i128,
    mut step: i128,
    mut weight: i128,
    digits: &mut Digits,
) -> Result<(), GaveUp> {
    while extent > 1 {
        let (scale, basis) = stride_at(a, step.abs()).unwrap_or((0, Basis::SCALAR));
        let forward = Digit { mode: FlatMode { extent, stride: scale, basis }, step: step.abs(), weight: 1 };
        let bend = first_mismatch(a, &[forward], None)?.map(|point| point.index);
        let run = bend.filter(|&run| run > 1 && extent % run == 0).unwrap_or(extent);
        digits.push(Digit {
            mode: FlatMode { extent: run, stride: scale * step.signum(), basis },
            step,
            weight,
        });
        (extent, step, weight) = (extent / run, step * run, weight * run);
    }
    Ok(())
}
