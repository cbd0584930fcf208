//! The two operands of a composition as plain numbers: checks a result, and finds the lawful one.

use smallvec::SmallVec;

use super::search::{Digit, Digits, GaveUp, Point, first_mismatch, fit};
use super::steps::{Bounds, Outer, Step, Steps};
use super::{Cause, Mode, Refutation, Scope, Stride, Tree, Verdict};
use crate::num::{Int, IntType};

/// A, and the leaves of a B whose strides are integers.
#[derive(Default)]
pub(super) struct Pair {
    pub outer: Outer,
    pub leaves: Steps,
}

impl Pair {
    /// `None` if a layout is empty or too large. `outer` is already merged.
    pub fn new(outer: Steps, leaves: Steps) -> Option<Self> {
        let mut pair = Self { leaves, ..Self::default() };
        pair.outer.steps = outer;
        pair.measure().map(|()| pair)
    }

    /// Completes a pair whose modes have been filled in, which spares moving it.
    pub fn measure(&mut self) -> Option<()> {
        self.outer.measure(Bounds::of(self.leaves.iter().copied())?.span)
    }

    /// Each leaf of B as a digit of its own.
    pub fn whole_leaves(&self) -> impl Iterator<Item = Digit> {
        let mut next = 1;
        self.leaves.iter().enumerate().map(move |(leaf, &mode)| {
            let weight = next;
            next *= mode.extent;
            Digit { mode, step: mode.stride, weight, leaf }
        })
    }

    /// Leaves in `digits` the one layout that can equal A∘B, and says whether it does.
    pub fn fit(&self, digits: &mut Digits) -> Verdict {
        digits.clear();
        match self.whole_leaves().try_for_each(|whole| fit(&self.outer, whole, digits)) {
            Ok(()) => self.check(digits, &self.outer.steps),
            Err(GaveUp) => Verdict::Undecided(Vec::new()),
        }
    }

    /// Whether the layout with these digits equals A∘B. `seen` are A's modes as its maker saw them, which
    /// is where the cause of a mismatch lies.
    pub fn check(&self, digits: &[Digit], seen: &[Step]) -> Verdict {
        if Bounds::of(digits.iter().map(|digit| digit.mode)).is_none() {
            return Verdict::Undecided(Vec::new());
        }
        match self.locate(digits) {
            Ok(None) => Verdict::Proved,
            Ok(Some((scope, point))) => {
                let witness = point.mismatch(&self.outer, digits);
                Verdict::Refuted(Refutation::new(self.cause(seen, point.index), witness, scope))
            }
            Err(GaveUp) => Verdict::Undecided(Vec::new()),
        }
    }

    /// The first mismatch inside A's domain or, failing that, outside it.
    fn locate(&self, digits: &[Digit]) -> Result<Option<(Scope, Point)>, GaveUp> {
        let inside = || Ok(first_mismatch(&self.outer, digits, true)?.map(|point| (Scope::Certain, point)));
        // A does not run on below 0, so with a negative stride only its domain counts.
        if digits.iter().any(|digit| digit.step < 0) {
            return inside();
        }
        match first_mismatch(&self.outer, digits, false) {
            Ok(None) => Ok(None),
            Ok(Some(point)) if point.argument < self.outer.size => Ok(Some((Scope::Certain, point))),
            Ok(Some(point)) => Ok(inside()?.or(Some((Scope::Harmless, point)))),
            Err(GaveUp) => inside()?.map(Some).ok_or(GaveUp),
        }
    }

    /// Why the first mismatch is at `index`, for a layout that was made from the modes `seen`.
    pub fn cause(&self, seen: &[Step], mut index: i64) -> Cause {
        let earlier = seen.split_last().map_or(seen, |(_, earlier)| earlier);
        let mut moved = SmallVec::<[(Step, i64); 4]>::new();
        for &leaf in &self.leaves {
            moved.extend(Some((leaf, index % leaf.extent)).filter(|&(_, at)| at != 0));
            index /= leaf.extent;
        }
        if let [(leaf, _)] = moved[..]
            && let Some(cause) = uneven_crossing(earlier, leaf)
        {
            return cause;
        }
        let shares = |boundary: i64| {
            let share = move |&(leaf, at): &(Step, i64)| {
                (leaf.numbers(), i128::from((at * leaf.stride).rem_euclid(boundary)))
            };
            moved.iter().map(share).filter(|&(_, share)| share != 0)
        };
        let mut boundary = 1;
        for step in earlier {
            boundary *= step.extent;
            if shares(boundary).map(|(_, share)| share).sum::<i128>() >= boundary.into() {
                break;
            }
        }
        Cause::Carry { parts: shares(boundary).collect(), boundary: boundary.into() }
    }
}

/// The first extent of A that `leaf` crosses without dividing it evenly.
fn uneven_crossing(earlier: &[Step], leaf: Step) -> Option<Cause> {
    let (mode, mut count, mut stride) = (leaf.numbers(), leaf.extent, leaf.stride.abs());
    for &Step { extent, .. } in earlier {
        if stride % extent == 0 {
            stride /= extent;
        } else if (count - 1) * stride < extent {
            return None;
        } else if extent % stride != 0 {
            return Some(Cause::Stride { mode, stride: stride.into(), extent: extent.into() });
        } else if count % (extent / stride) != 0 {
            return Some(Cause::Extent { mode, count: count.into(), room: (extent / stride).into() });
        } else {
            (count, stride) = (count / (extent / stride), 1);
        }
    }
    None
}

/// The modes of `inner` with each leaf replaced by its digits, as static integers of type `ty`.
pub(super) fn assemble(inner: &Tree<Mode>, mut digits: &[Digit], ty: IntType) -> Tree<Mode> {
    let mode = |Digit { mode, .. }: &Digit| {
        let stride = Stride::new(Int::fixed_as(mode.stride.into(), ty), mode.basis);
        Tree::Leaf(Mode { extent: Int::fixed_as(mode.extent.into(), ty), stride })
    };
    let mut leaf = 0;
    inner.expand(&mut |_| {
        let own;
        (own, digits) = digits.split_at(digits.iter().take_while(|digit| digit.leaf == leaf).count());
        leaf += 1;
        match own {
            [] => Tree::Leaf(Mode::unit()),
            [only] => mode(only),
            _ => Tree::tuple(own.iter().map(mode)),
        }
    })
}
