//! The two operands of a composition as plain numbers: checks a result, and finds the lawful one.

use smallvec::SmallVec;

use super::coalesce::{Knowledge, Modes, merged, unwrapped};
use super::compose::part_along;
use super::concrete::{Flat, flatten, offset_along};
use super::search::{Digit, Digits, GaveUp, Point, axes, first_mismatch, fit};
use super::{
    Basis, Cause, Dialect, FlatMode, Layout, Mode, Refutation, Scope, Stride, Tree, Verdict, Witness,
};
use crate::num::Assignment;

pub(super) struct Pair<'a> {
    outer: &'a Layout,
    inner: &'a Layout,
    dialect: Dialect,
    at: &'a Assignment,
    /// The leaves of B.
    leaves: Flat,
    /// The parts of A that they move in: all of A, unless B has coordinate strides.
    parts: SmallVec<[Part; 1]>,
}

struct Part {
    basis: Basis,
    /// Merged by value.
    modes: Flat,
    size: i128,
}

pub(super) enum Fit {
    Layout(Layout),
    /// Why there is none, or that the search gave up.
    None(Verdict),
}

/// For each leaf of B, the modes that a result has in its place.
type Pieces = SmallVec<[Digits; 2]>;

impl<'a> Pair<'a> {
    /// `None` if an entry has no value under `at`, or is too large.
    pub fn new(outer: &'a Layout, inner: &'a Layout, dialect: Dialect, at: &'a Assignment) -> Option<Self> {
        let leaves = flatten(inner.modes().leaves(), at)?;
        let mut parts = SmallVec::new();
        for basis in axes(&leaves) {
            let modes = merge(flatten(part_along(outer, basis).ok()?.leaves(), at)?);
            parts.push(Part { basis, size: modes.iter().map(|mode| mode.extent).product(), modes });
        }
        Some(Self { outer, inner, dialect, at, leaves, parts })
    }

    fn is_empty(&self) -> bool {
        self.leaves.iter().any(|leaf| leaf.extent == 0) || self.parts.iter().any(|part| part.size == 0)
    }

    /// Whether `result`, which is nested like B or more finely, equals A∘B.
    pub fn check(&self, result: &Layout) -> Verdict {
        if self.is_empty() {
            return Verdict::Proved;
        }
        let mut pieces = Pieces::new();
        let mut short = None;
        let mut weight = 1;
        let mut leaves = self.leaves.iter();
        let is_read = each_part(self.inner.modes(), result.modes(), &mut |part| {
            let leaf = leaves.next()?;
            let (mut digits, mut size) = (Digits::new(), 1);
            for mode in flatten(part.leaves(), self.at)?.into_iter().filter(|_| short.is_none()) {
                digits.push(Digit { mode, step: leaf.stride * size, weight: weight * size });
                size *= mode.extent;
            }
            // Past a mode that has lost coordinates, the result's indices no longer match B's.
            if size != leaf.extent && short.is_none() {
                short = Some(weight * size);
            }
            weight *= leaf.extent;
            pieces.push(digits);
            (size > 0 && size <= leaf.extent).then_some(())
        });
        match (is_read.map(|()| self.verdict(&pieces, true)), short) {
            (None, _) => Verdict::Undecided(Vec::new()),
            (Some(Verdict::Refuted(wrong)), _) if wrong.scope == Scope::Certain => Verdict::Refuted(wrong),
            (Some(_), Some(index)) => self.lost_coordinates(result, index),
            (Some(verdict), None) => verdict,
        }
    }

    /// The one layout that can equal A∘B, if it does.
    pub fn fit(&self) -> Fit {
        let (mut pieces, mut weight) = (Pieces::new(), 1);
        for leaf in &self.leaves {
            let mut digits = Digits::new();
            let fitted = self.part(leaf).filter(|_| !self.is_empty());
            if fitted
                .is_none_or(|part| fit(&part.modes, leaf.extent, leaf.stride, weight, &mut digits).is_err())
            {
                return Fit::None(Verdict::Undecided(Vec::new()));
            }
            pieces.push(digits);
            weight *= leaf.extent;
        }
        let verdict = self.verdict(&pieces, false);
        if verdict != Verdict::Proved {
            return Fit::None(verdict);
        }
        let mut pieces = pieces.iter();
        let modes = self.inner.modes().expand(&mut |_| {
            let mode =
                |Digit { mode, .. }: &Digit| Mode::new(mode.extent, Stride::new(mode.stride, mode.basis));
            unwrapped(&pieces.next().into_iter().flatten().map(mode).collect::<Modes>())
        });
        Layout::from_modes(modes).map_or(Fit::None(Verdict::Undecided(Vec::new())), Fit::Layout)
    }

    fn part(&self, leaf: &FlatMode) -> Option<&Part> {
        self.parts.iter().find(|part| part.basis == leaf.basis)
    }

    /// Modes of B that move in different parts of A cannot interact, so each part is searched alone.
    fn verdict(&self, pieces: &Pieces, is_toolchains: bool) -> Verdict {
        let mut first: Option<(Scope, Witness, &Part)> = None;
        for part in &self.parts {
            let own = pieces.iter().zip(&self.leaves).filter(|(_, leaf)| leaf.basis == part.basis);
            let digits: Digits = own.flat_map(|(digits, _)| digits).copied().collect();
            match locate(part, &digits) {
                Err(GaveUp) => return Verdict::Undecided(Vec::new()),
                Ok(Some((scope, point)))
                    if first.is_none_or(|(s, w, _)| (scope, point.index) < (s, w.index)) =>
                {
                    first = witness(part, &digits, point).map(|witness| (scope, witness, part));
                }
                Ok(_) => {}
            }
        }
        first.map_or(Verdict::Proved, |(scope, witness, part)| {
            Verdict::Refuted(Refutation::new(
                self.cause(part, witness.index, is_toolchains),
                Some(witness),
                scope,
            ))
        })
    }

    /// The verdict on a result that is right up to `index`, where one of its modes ends too early.
    fn lost_coordinates(&self, result: &Layout, index: i128) -> Verdict {
        let moved = self.coordinates(index).find(|&(_, coordinate)| coordinate != 0);
        let Some((leaf, coordinate, part)) = moved.and_then(|(leaf, c)| Some((leaf, c, self.part(leaf)?)))
        else {
            return Verdict::Undecided(Vec::new());
        };
        let (modes, argument) = (flatten(result.modes().leaves(), self.at), coordinate * leaf.stride);
        let witness = modes.and_then(|modes| {
            let at =
                |axis| (offset_along(&modes, index, axis), offset_along(&part.modes, argument, axis), axis);
            let (got, expected, axis) =
                axes(&part.modes).map(at).find(|(got, expected, _)| got != expected)?;
            Some(Witness { index, got, expected, axis })
        });
        let scope = if (0..part.size).contains(&argument) { Scope::Certain } else { Scope::Harmless };
        Verdict::Refuted(Refutation::new(self.cause(part, index, true), witness, scope))
    }

    /// Each leaf of B with its coordinate at `index`.
    fn coordinates(&self, mut index: i128) -> impl Iterator<Item = (&FlatMode, i128)> {
        self.leaves.iter().map(move |leaf| {
            let rest = index / leaf.extent;
            (leaf, std::mem::replace(&mut index, rest) - rest * leaf.extent)
        })
    }

    /// Why the first mismatch is at `index`. A toolchain errs on the modes of A as it sees them.
    fn cause(&self, part: &Part, index: i128, is_toolchains: bool) -> Cause {
        let seen = (is_toolchains && !self.outer.is_static()).then(|| {
            let modes =
                merged(part_along(self.outer, part.basis).ok()?.leaves(), Knowledge::Static(self.dialect));
            flatten(&modes, self.at)
        });
        let seen = seen.flatten();
        let modes = seen.as_ref().unwrap_or(&part.modes);
        let earlier = modes.split_last().map_or(&[][..], |(_, earlier)| earlier);
        let moved: SmallVec<[_; 4]> = self.coordinates(index).filter(|&(_, at)| at != 0).collect();
        if let [(leaf, _)] = moved[..]
            && let Some(cause) = uneven_crossing(earlier, leaf)
        {
            return cause;
        }
        let shares = |boundary: i128| {
            let share = move |&(leaf, at): &(&FlatMode, i128)| {
                ((leaf.extent, leaf.stride), (at * leaf.stride).rem_euclid(boundary))
            };
            moved.iter().map(share).filter(|&(_, share)| share != 0)
        };
        let mut boundary = 1;
        for mode in earlier {
            boundary *= mode.extent;
            if shares(boundary).map(|(_, share)| share).sum::<i128>() >= boundary {
                break;
            }
        }
        Cause::Carry { parts: shares(boundary).collect(), boundary }
    }
}

/// The first mismatch inside A's domain or, failing that, outside it.
fn locate(part: &Part, digits: &[Digit]) -> Result<Option<(Scope, Point)>, GaveUp> {
    let inside = || Ok(first_mismatch(&part.modes, digits, Some(part.size))?.map(|at| (Scope::Certain, at)));
    // A does not run on below 0, so with a negative stride only its domain counts.
    if digits.iter().any(|digit| digit.step < 0) {
        return inside();
    }
    match first_mismatch(&part.modes, digits, None) {
        Ok(None) => Ok(None),
        Ok(Some(point)) if point.argument < part.size => Ok(Some((Scope::Certain, point))),
        Ok(Some(point)) => Ok(inside()?.or(Some((Scope::Harmless, point)))),
        Err(GaveUp) => inside()?.map(Some).ok_or(GaveUp),
    }
}

fn witness(part: &Part, digits: &[Digit], point: Point) -> Option<Witness> {
    axes(&part.modes).find_map(|axis| {
        let (got, expected) = point.values(&part.modes, digits, axis);
        (got != expected).then_some(Witness { index: point.index, got, expected, axis })
    })
}

/// The first extent of A that `leaf` crosses without dividing it evenly.
fn uneven_crossing(earlier: &[FlatMode], leaf: &FlatMode) -> Option<Cause> {
    let (mode, mut count, mut stride) = ((leaf.extent, leaf.stride), leaf.extent, leaf.stride.abs());
    for &FlatMode { extent, .. } in earlier {
        if stride % extent == 0 {
            stride /= extent;
        } else if (count - 1) * stride < extent {
            return None;
        } else if extent % stride != 0 {
            return Some(Cause::Stride { mode, stride, extent });
        } else if count % (extent / stride) != 0 {
            return Some(Cause::Extent { mode, count, room: extent / stride });
        } else {
            (count, stride) = (count / (extent / stride), 1);
        }
    }
    None
}

/// Merges modes that continue one another. The last stays even if its extent is 1.
pub(super) fn merge(modes: Flat) -> Flat {
    let mut fewer = Flat::new();
    for mode in modes {
        if fewer.last().is_some_and(|last| last.extent == 1) {
            fewer.pop();
        }
        match fewer.last_mut() {
            Some(last) if last.basis == mode.basis && last.extent * last.stride == mode.stride => {
                last.extent *= mode.extent;
            }
            _ => fewer.push(mode),
        }
    }
    fewer
}

/// Visits the subtree of `result` in the place of each leaf of `inner`.
fn each_part(
    inner: &Tree<Mode>,
    result: &Tree<Mode>,
    visit: &mut impl FnMut(&Tree<Mode>) -> Option<()>,
) -> Option<()> {
    match inner {
        Tree::Leaf(_) => visit(result),
        Tree::Tuple(items) => items.iter().zip(result.items()).try_for_each(|(a, b)| each_part(a, b, visit)),
    }
}
