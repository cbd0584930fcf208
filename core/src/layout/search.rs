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

use super::steps::{Outer, Step};
use super::{Basis, Witness};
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
    pub mode: Step,
    /// How far B moves for each step along it.
    pub step: i64,
    /// How far the index moves for each step along it.
    pub weight: i64,
    /// Which leaf of B it is part of.
    pub leaf: usize,
}

pub(super) type Digits = SmallVec<[Digit; 6]>;

/// An index of B and the argument that B passes to A there.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Point {
    pub index: i64,
    pub argument: i64,
}

impl Point {
    /// R and A∘B here, if they differ.
    pub fn mismatch(self, a: &Outer, digits: &[Digit]) -> Option<Witness> {
        a.axes.iter().find_map(|&axis| {
            let along = digits.iter().filter(|digit| digit.mode.basis == axis && digit.weight <= self.index);
            let got: i64 =
                along.map(|digit| self.index / digit.weight % digit.mode.extent * digit.mode.stride).sum();
            let expected = a.along(self.argument, axis);
            (got != expected)
                .then(|| Witness { axis, ..Witness::new(self.index.into(), got.into(), expected.into()) })
        })
    }
}

/// The first point where R and A∘B differ. With `is_bounded`, only points that B maps into A's domain count;
/// without it A's last mode runs on.
pub(super) fn first_mismatch(a: &Outer, digits: &[Digit], is_bounded: bool) -> Result<Option<Point>, GaveUp> {
    let (levels, spreads) = (SmallVec::new(), SmallVec::new());
    let mut search = Search { a, digits, is_bounded, levels, spreads, budget: BUDGET };
    search.prepare();
    if search.is_uniform(digits.len(), 0) {
        return Ok(None);
    }
    search.descend(digits.len(), Point::default())
}

/// What the search knows about one digit and those faster than it.
#[derive(Clone, Copy)]
struct Level {
    /// The values of this digit that can hold the first mismatch.
    count: i64,
    /// Whether R's stride here is A at the digit's step.
    right_stride: bool,
    /// Whether that holds for every digit up to this one.
    right_strides: bool,
    /// The most that the digits up to this one can subtract from the argument.
    fall: i64,
}

struct Search<'a> {
    a: &'a Outer,
    digits: &'a [Digit],
    is_bounded: bool,
    levels: SmallVec<[Level; 6]>,
    /// For each digit and boundary, the largest sum of remainders that the digits up to it can make.
    spreads: SmallVec<[i64; 16]>,
    budget: u32,
}

impl Search<'_> {
    fn prepare(&mut self) {
        let moves = |sign| self.is_bounded && self.digits.iter().any(|digit| digit.step.signum() == sign);
        let (rises, falls) = (moves(1), moves(-1));
        let mut below = Level { count: 1, right_stride: true, right_strides: true, fall: 0 };
        for (at, &Digit { mode, step, .. }) in self.digits.iter().enumerate() {
            let count = match step.signum() {
                -1 if falls && !rises => 1,
                1 if rises && !falls => mode.extent.min((self.a.size - 1) / step + 1),
                _ => mode.extent,
            };
            let is_stride =
                |(scale, basis): (i64, Basis)| scale == mode.stride && (scale == 0 || basis == mode.basis);
            let right_stride = count == 1 || self.a.stride_at(step).is_some_and(is_stride);
            let (right_strides, fall) =
                (right_stride && below.right_strides, below.fall + (count - 1) * step.min(0));
            below = Level { count, right_stride, right_strides, fall };
            self.levels.push(below);
            for (k, &boundary) in self.a.boundaries.iter().enumerate() {
                let spread =
                    (count - 1).saturating_mul(remainder(step, boundary)).saturating_add(self.spread(at, k));
                self.spreads.push(spread.min(boundary));
            }
        }
    }

    /// The largest sum of remainders at boundary `k` that the fastest `free` digits can make.
    fn spread(&self, free: usize, k: usize) -> i64 {
        free.checked_sub(1).map_or(0, |level| self.spreads[level * self.a.boundaries.len() + k])
    }

    /// How much can be added to the box of the fastest `free` digits at `argument` before it reaches each
    /// boundary. The box straddles a boundary where that is not positive.
    fn rooms(&self, free: usize, argument: i64) -> impl Iterator<Item = i64> {
        let room = move |(k, &boundary)| boundary - remainder(argument, boundary) - self.spread(free, k);
        self.a.boundaries.iter().enumerate().map(room)
    }

    /// Whether R − A∘B is constant on the box of the fastest `free` digits at `argument`.
    fn is_uniform(&self, free: usize, argument: i64) -> bool {
        let Some(level) = free.checked_sub(1) else { return true };
        self.levels[level].right_strides && self.rooms(free, argument).all(|room| room > 0)
    }

    /// The first mismatch in the box of the fastest `free` digits whose lowest index is `corner`.
    fn descend(&mut self, free: usize, corner: Point) -> Result<Option<Point>, GaveUp> {
        // Only a point that differs is descended to.
        let Some(at) = free.checked_sub(1) else {
            return Ok((!self.is_bounded || (0..self.a.size).contains(&corner.argument)).then_some(corner));
        };
        let (digit, level) = (self.digits[at], self.levels[at]);
        let (mut value, mut count, mut visits) = (0, level.count, 0);
        while value < count {
            self.budget = self.budget.checked_sub(1).ok_or(GaveUp)?;
            let point = Point {
                index: corner.index + value * digit.weight,
                argument: corner.argument + value * digit.step,
            };
            if self.is_bounded && point.argument + level.fall >= self.a.size && digit.step >= 0 {
                break;
            }
            let agrees = || point.index == 0 || point.mismatch(self.a, self.digits).is_none();
            if self.is_uniform(at, point.argument) && agrees() {
                value += if level.right_stride { self.uniform_run(at, point.argument).min(count) } else { 1 };
            } else if let Some(found) = self.descend(at, point)? {
                return Ok(Some(found));
            } else {
                value += 1;
            }
            visits += 1;
            if visits == 3 {
                count = count.min(self.period(digit.step).saturating_add(1));
            }
        }
        Ok(None)
    }

    /// How many steps of digit `at` it takes for the box below it to reach a boundary.
    fn uniform_run(&self, at: usize, argument: i64) -> i64 {
        let steps = |(room, &boundary): (i64, &i64)| match remainder(self.digits[at].step, boundary) {
            0 => None,
            gain => Some((room + gain - 1) / gain),
        };
        self.rooms(at, argument).zip(&self.a.boundaries).filter_map(steps).min().unwrap_or(i64::MAX)
    }

    /// After this many steps all remainders repeat, so carries that have cancelled so far always will.
    fn period(&self, step: i64) -> i64 {
        let falls = self.levels.last().is_some_and(|level| level.fall < 0);
        let last = self.a.boundaries.last().copied().unwrap_or(1);
        if falls { i64::MAX } else { last / gcd(step.into(), last.into()) as i64 }
    }
}

/// `value` modulo a positive `boundary`. Most values are already below it, and division is slow.
fn remainder(value: i64, boundary: i64) -> i64 {
    if (0..boundary).contains(&value) { value } else { value.rem_euclid(boundary) }
}

/// Splits `whole`, a leaf of B, wherever A bends along it. If any layout equals A along that leaf, this is
/// the one.
pub(super) fn fit(a: &Outer, whole: Digit, digits: &mut Digits) -> Result<(), GaveUp> {
    let (mut extent, mut step, mut weight) = (whole.mode.extent, whole.step, whole.weight);
    while extent > 1 {
        let (scale, basis) = a.stride_at(step.abs()).unwrap_or((0, Basis::SCALAR));
        let forward =
            Digit { mode: Step { extent, stride: scale, basis }, step: step.abs(), weight: 1, ..whole };
        // Fewer than four coordinates cannot be split.
        let bend = if extent < 4 { None } else { first_mismatch(a, &[forward], false)? };
        let run = bend.map(|point| point.index).filter(|&run| run > 1 && extent % run == 0).unwrap_or(extent);
        digits.push(Digit {
            mode: Step { extent: run, stride: scale * step.signum(), basis },
            step,
            weight,
            ..whole
        });
        (extent, step, weight) = (extent / run, step * run, weight * run);
    }
    Ok(())
}
