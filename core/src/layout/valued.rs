//! Judges a composition whose entries all have values.
//!
//! Static operands, which are most, never leave 64-bit numbers until the result is built. The others come
//! with the toolchain's result as run-time arithmetic, which is evaluated first.

use super::algebra::Outcome;
use super::coalesce::{Knowledge, merged};
use super::compose::part_along;
use super::pair::{Pair, assemble};
use super::search::{Digit, Digits};
use super::steps::{Step, Steps, push_merged};
use super::walk::walk;
use super::{Basis, Dialect, Layout, Mode, Refusal, Refutation, Scope, Tree, Verdict, Witness};
use crate::num::{Assignment, IntType};

/// The outcome for operands that are static, with integer strides in B. `None` for any others, and where
/// the integers' types or sizes need the care that [`crate::num::Int`] takes.
pub(super) fn of_static(outer: &Layout, inner: &Layout, dialect: Dialect) -> Option<Outcome> {
    let mut ty = IntType::Unbounded;
    let mut pair = Pair::default();
    read_static(outer.modes(), &mut ty, &mut |step| push_merged(&mut pair.outer.steps, step))?;
    read_static(inner.modes(), &mut ty, &mut |step| pair.leaves.push(step))?;
    pair.leaves.iter().all(|leaf| leaf.basis.is_scalar()).then(|| pair.measure())??;
    let mut digits = Digits::new();
    let build = |digits: &[Digit]| {
        let fits =
            |Digit { mode, .. }: &Digit| ty == IntType::Unbounded || i32::try_from(mode.stride).is_ok();
        digits.iter().all(fits).then(|| Layout::from_modes(assemble(inner.modes(), digits, ty)).ok())?
    };
    let walked = pair.whole_leaves().try_for_each(|whole| walk_static(&pair, whole, dialect, &mut digits));
    let (toolchain, verdict) = match walked {
        Ok(()) => (Ok(build(&digits)?), pair.check(&digits, &pair.outer.steps)),
        Err(refusal) => (Err(refusal), pair.fit(&mut digits)),
    };
    let lawful = match (&toolchain, &verdict) {
        (Ok(result), Verdict::Proved) => Some(result.clone()),
        (Err(_), Verdict::Proved) => build(&digits),
        (Ok(_), _) if pair.fit(&mut digits) == Verdict::Proved => build(&digits),
        _ => None,
    };
    Some(Outcome { toolchain, lawful, verdict })
}

/// Visits each leaf, if all are static and either untyped or C++'s `int`. `ty` becomes the latter if any is.
fn read_static(modes: &Tree<Mode>, ty: &mut IntType, visit: &mut impl FnMut(Step)) -> Option<()> {
    modes.items().iter().try_for_each(|item| {
        let Tree::Leaf(Mode { extent, stride }) = item else { return read_static(item, ty, visit) };
        let mut number = |int: &crate::num::Int| {
            match int.ty() {
                IntType::Unbounded => {}
                IntType::I32 => *ty = IntType::I32,
                _ => return None,
            }
            i64::try_from(int.constant().filter(|_| int.is_static())?).ok()
        };
        visit(Step {
            extent: number(extent).filter(|&extent| extent > 0)?,
            stride: number(&stride.scale)?,
            basis: stride.basis,
        });
        Some(())
    })
}

/// Adds the toolchain's modes for one leaf of B to `digits`.
fn walk_static(pair: &Pair, whole: Digit, dialect: Dialect, digits: &mut Digits) -> Result<(), Refusal> {
    let (steps, Step { extent, stride, .. }) = (&pair.outer.steps[..], whole.mode);
    if stride == 0 {
        digits.push(whole);
        return Ok(());
    }
    let (mut pieces, mut has_tail) = (Steps::new(), false);
    let extents = steps[..steps.len() - 1].iter().map(|step| &step.extent);
    walk(extents, extent, stride.abs(), stride < 0, &mut |_| {}, &mut |at, extent, by| {
        has_tail = at + 1 == steps.len();
        pieces.push(Step { extent, stride: steps[at].stride * by * stride.signum(), basis: steps[at].basis });
    })?;
    if dialect == Dialect::Dsl && has_tail && pieces.len() > 1 {
        std::mem::take(&mut pieces).into_iter().for_each(|piece| push_merged(&mut pieces, piece));
    }
    split(whole, &pieces, digits);
    Ok(())
}

/// Adds `pieces`, which stand for the leaf `whole`, to `digits`. Returns their size.
fn split(whole: Digit, pieces: &[Step], digits: &mut Digits) -> i64 {
    pieces.iter().fold(1, |size: i64, &mode| {
        let (step, weight) = (whole.step.saturating_mul(size), whole.weight.saturating_mul(size));
        digits.push(Digit { mode, step, weight, leaf: whole.leaf });
        size.saturating_mul(mode.extent)
    })
}

/// A composition under an assignment. Modes of B that move in different parts of A cannot interact, so
/// there is a pair for each part, in which B's other modes have the stride 0.
pub(super) struct Valued<'a> {
    inner: &'a Layout,
    at: &'a Assignment,
    parts: Vec<Part>,
}

struct Part {
    basis: Basis,
    pair: Pair,
    /// A's modes as the toolchain merges them.
    seen: Steps,
}

fn steps<'a>(modes: impl IntoIterator<Item = &'a Mode>, at: &Assignment) -> Option<Steps> {
    modes.into_iter().map(|mode| Step::of(mode, at)).collect()
}

/// The leaves of `modes` under `at`, merged by value.
pub(super) fn merged_steps(modes: &Tree<Mode>, at: &Assignment) -> Option<Steps> {
    let mut merged = Steps::new();
    for step in steps(modes.leaves(), at)? {
        (step.extent > 0).then(|| push_merged(&mut merged, step))?;
    }
    Some(merged)
}

impl<'a> Valued<'a> {
    /// `None` if an entry has no value under `at`, or a layout is empty or too large.
    pub fn new(outer: &Layout, inner: &'a Layout, dialect: Dialect, at: &'a Assignment) -> Option<Self> {
        let (leaves, mut parts) = (steps(inner.modes().leaves(), at)?, Vec::<Part>::new());
        for &Step { basis, .. } in &leaves {
            if parts.iter().all(|part| part.basis != basis) {
                let modes = part_along(outer, basis).ok()?;
                let own =
                    |leaf: &Step| Step { stride: if leaf.basis == basis { leaf.stride } else { 0 }, ..*leaf };
                let pair = Pair::new(merged_steps(modes, at)?, leaves.iter().map(own).collect())?;
                parts.push(Part {
                    basis,
                    pair,
                    seen: steps(&merged(modes.leaves(), Knowledge::Static(dialect)), at)?,
                });
            }
        }
        Some(Self { inner, at, parts })
    }

    /// Whether `result`, which is nested like B or more finely, equals A∘B.
    pub fn check(&self, result: &Layout) -> Verdict {
        let pairs = self.inner.modes().pair_with(result.modes());
        let pieces =
            pairs.and_then(|pairs| pairs.leaves().map(|(_, part)| steps(part.leaves(), self.at)).collect());
        let Some(pieces): Option<Vec<Steps>> = pieces else { return Verdict::Undecided(Vec::new()) };
        gravest(self.parts.iter().map(|part| self.check_part(part, &pieces, result)))
    }

    fn check_part(&self, Part { basis, pair, seen }: &Part, pieces: &[Steps], result: &Layout) -> Verdict {
        let mut digits = Digits::new();
        for (whole, pieces) in pair.whole_leaves().zip(pieces) {
            let is_own = whole.mode.basis == *basis;
            let size = split(whole, if is_own { pieces } else { &[] }, &mut digits);
            if !is_own || size == whole.mode.extent {
                continue;
            }
            if !(1..whole.mode.extent).contains(&size) {
                return Verdict::Undecided(Vec::new());
            }
            // The mode has lost coordinates, so from there on the result's indices no longer match B's.
            return match pair.check(&digits, seen) {
                Verdict::Refuted(wrong) if wrong.scope == Scope::Certain => Verdict::Refuted(wrong),
                _ => {
                    let (index, argument) = (whole.weight * size, whole.step * size);
                    let scope = if (0..pair.outer.size).contains(&argument) {
                        Scope::Certain
                    } else {
                        Scope::Harmless
                    };
                    let witness = self.witness(result, pair, index, argument);
                    Verdict::Refuted(Refutation::new(pair.cause(seen, index), witness, scope))
                }
            };
        }
        pair.check(&digits, seen)
    }

    fn witness(&self, result: &Layout, pair: &Pair, index: i64, argument: i64) -> Option<Witness> {
        let (result, index) = (result.concrete(self.at)?, i128::from(index));
        let along = |&axis| Witness {
            index,
            got: result.along(index, axis),
            expected: pair.outer.along(argument, axis).into(),
            axis,
        };
        pair.outer.axes.iter().map(along).find(|witness| witness.got != witness.expected)
    }

    /// The one layout that can equal A∘B; or why it does not.
    pub fn fit(&self) -> Result<Layout, Verdict> {
        let (mut all, mut digits) = (Digits::new(), Digits::new());
        let verdict = gravest(self.parts.iter().map(|Part { basis, pair, .. }| {
            let verdict = pair.fit(&mut digits);
            all.extend(digits.iter().copied().filter(|digit| pair.leaves[digit.leaf].basis == *basis));
            verdict
        }));
        all.sort_by_key(|digit| digit.leaf);
        match verdict {
            Verdict::Proved => Layout::from_modes(assemble(self.inner.modes(), &all, IntType::Unbounded))
                .map_err(|_| Verdict::Undecided(Vec::new())),
            _ => Err(verdict),
        }
    }
}

/// Of the verdicts on separate parts, the one with the gravest and then the earliest failure.
fn gravest(verdicts: impl Iterator<Item = Verdict>) -> Verdict {
    let gravity = |verdict: &Verdict| match verdict {
        Verdict::Refuted(wrong) => (0, Some((wrong.scope, wrong.witness.map(|witness| witness.index)))),
        Verdict::Undecided(_) => (1, None),
        Verdict::Proved => (2, None),
    };
    verdicts.min_by_key(gravity).unwrap_or(Verdict::Proved)
}
