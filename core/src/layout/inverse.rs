//! Left and right inverses, and the longest run that two layouts have in common.

use smallvec::SmallVec;

use super::algebra::Outcome;
use super::coalesce::{Knowledge, Modes, coalesced};
use super::complement::overlap;
use super::compose::compose;
use super::concrete::flatten;
use super::judge::{examine, unproved};
use super::pair::Pair;
use super::search::{Digit, Digits, first_mismatch};
use super::steps::Step;
use super::valued::merged_steps;
use super::{Algebra, Cause, Condition, Dialect, Error, Layout, Mode, Refusal, Refutation};
use super::{Scope, Subject, Tree, Verdict, Witness};
use crate::num::{Assignment, Int, gcd};

/// A mode with a static stride, and how far the index moves for each step along it.
struct Ranked {
    extent: Int,
    stride: i128,
    weight: Int,
}

/// The coalesced modes that have static strides, smallest stride first.
fn by_stride(layout: &Layout, dialect: Dialect) -> SmallVec<[Ranked; 4]> {
    let (mut modes, mut weight) = (SmallVec::<[Ranked; 4]>::new(), Int::fixed(1));
    for Mode { extent, stride } in coalesced(layout.modes().leaves(), dialect).leaves() {
        let next = &weight * extent;
        let weight = std::mem::replace(&mut weight, next);
        modes.extend(stride.scale.static_value().map(|stride| Ranked {
            extent: extent.clone(),
            stride,
            weight,
        }));
    }
    if dialect == Dialect::Dsl {
        modes.sort_by_key(|mode| mode.stride);
    }
    // C++ sorts by exchanges, and the order in which those leave equal strides decides which one is used.
    for at in 0..modes.len() {
        for later in at + 1..modes.len() {
            if modes[later].stride < modes[at].stride {
                modes.swap(at, later);
            }
        }
    }
    modes
}

fn right_inverse(layout: &Layout, dialect: Dialect) -> Result<Layout, Error> {
    let (mut modes, mut end) = (Modes::new(), Some(1));
    for Ranked { extent, stride, weight } in by_stride(layout, dialect) {
        if end == Some(stride) {
            end = (&extent * stride).static_value();
            modes.push(Mode::new(extent, weight));
        }
    }
    Layout::from_modes(coalesced(&modes, dialect))
}

/// Reads an offset as digits: one for each mode, which ends where the mode with the next stride starts.
fn left_inverse(layout: &Layout, dialect: Dialect) -> Result<Result<Layout, Refusal>, Error> {
    let sorted = by_stride(layout, dialect);
    let (mut modes, mut start, mut weight) = (Modes::new(), 1, Int::fixed(0));
    for mode in sorted.iter().filter(|mode| mode.stride != 0) {
        if mode.stride < 0 && dialect == Dialect::Dsl {
            return Ok(Err(Refusal::NegativeStride));
        }
        if mode.stride % start != 0 {
            return Ok(Err(Refusal::Indivisible(start, mode.stride)));
        }
        modes.push(Mode::new(mode.stride / start, weight));
        (start, weight) = (mode.stride, mode.weight.clone());
    }
    let last = sorted.last().filter(|last| last.stride != 0 || dialect != Dialect::Dsl);
    modes.extend(last.map(|last| Mode::new(&last.extent, weight)));
    Layout::from_modes(coalesced(&modes, dialect)).map(Ok)
}

/// Whether `inverse`, or failing that any layout that reads offsets as digits, undoes `layout`.
fn check_left(layout: &Layout, inverse: Option<&Layout>, at: &Assignment) -> Option<Verdict> {
    let modes = flatten(layout.modes().leaves(), at)?;
    let refuted = |cause, witness| Some(Verdict::Refuted(Refutation::new(cause, witness, Scope::Certain)));
    if let Some(cause @ Cause::Collision { indices: (first, second), offset }) = overlap(&modes) {
        let witness = inverse.and_then(|inverse| inverse.concrete(at)).map(|inverse| {
            let got = inverse.at(offset);
            let index = if got == first { second } else { first };
            Witness::new(index, got, index)
        });
        return refuted(cause, witness);
    }
    let moving =
        merged_steps(layout.modes(), at)?.into_iter().filter(|mode| mode.extent > 1 && mode.stride != 0);
    let mut strides: Vec<_> = moving.map(|mode| i128::from(mode.stride)).collect();
    strides.sort_unstable();
    match (strides.first(), strides.array_windows().find(|[first, next]| next % first != 0)) {
        // C++ undoes one reversed mode with a negative extent, as its division rounds towards zero.
        (Some(&stride), _) if stride < 0 && strides.len() > 1 => refuted(Cause::NegativeStride(stride), None),
        (_, Some(&[first, next])) => refuted(Cause::Indivisible(first, next), None),
        _ => Some(Verdict::Proved),
    }
}

impl Algebra {
    /// The largest layout R that the toolchain finds with `layout`(R(i)) = i.
    ///
    /// ```
    /// use stridewise_core::layout::Algebra;
    ///
    /// let inverse = Algebra::default().right_inverse(&"(3,4):(4,1)".parse()?)?;
    /// assert_eq!(inverse.to_string(), "(4,3):(3,1)");
    /// # Ok::<(), stridewise_core::layout::Error>(())
    /// ```
    pub fn right_inverse(&mut self, layout: &Layout) -> Result<Layout, Error> {
        if let Some(inverse) = self.inverse_by_parts(layout, Self::right_inverse)? {
            return Ok(inverse);
        }
        let mut outcome = Outcome::judged(right_inverse(layout, self.dialect())?, Verdict::Proved);
        if self.minds_dsl() && !layout.size().is_static() {
            outcome = outcome.refused(Refusal::RuntimeInDsl("the shape"));
        }
        self.record(Subject::RightInverse(layout.clone()), outcome)
    }

    /// A layout R with R(`layout`(i)) = i. Along a mode of stride 0 it gives the coordinate 0.
    pub fn left_inverse(&mut self, layout: &Layout) -> Result<Layout, Error> {
        if let Some(inverse) = self.inverse_by_parts(layout, Self::left_inverse)? {
            return Ok(inverse);
        }
        let dialect = self.dialect();
        let seen = if dialect == Dialect::Dsl { layout.clone() } else { self.coalesce(layout)? };
        let toolchain = match seen.modes().leaves().all(|mode| mode.stride.scale.is_static()) {
            true => left_inverse(layout, dialect)?,
            false => Err(Refusal::Runtime("the strides")),
        };
        let check = |at: &Assignment| check_left(layout, toolchain.as_ref().ok(), at);
        let verdict = check(&Assignment::default()).unwrap_or_else(|| match &toolchain {
            Err(_) => Verdict::Undecided(Vec::new()),
            Ok(_) => {
                let mut sorted = by_stride(layout, dialect);
                sorted.retain(|mode| mode.stride != 0);
                let fits = |[first, next]: &[Ranked; 2]| {
                    Condition::AtMost(first.extent.clone(), Int::fixed((next.stride / first.stride).max(0)))
                };
                examine([layout], unproved(sorted.array_windows().map(fits).collect()), check)
            }
        });
        let lawful = match (&toolchain, layout.with_known_values()) {
            _ if verdict != Verdict::Proved => None,
            (Ok(result), _) => Some(result.clone()),
            (Err(_), Some(known)) => left_inverse(&known, Dialect::Exact)?.ok(),
            (Err(_), None) => None,
        };
        let mut outcome = Outcome { toolchain, lawful, verdict };
        if self.minds_dsl() && outcome.toolchain.is_ok() && !layout.size().is_static() {
            outcome = outcome.refused(Refusal::RuntimeInDsl("the shape"));
        }
        self.record(Subject::LeftInverse(layout.clone()), outcome)
    }

    /// The inverse of a layout that is swizzled or has coordinate strides, from those of simpler ones.
    fn inverse_by_parts(
        &mut self,
        layout: &Layout,
        invert: fn(&mut Self, &Layout) -> Result<Layout, Error>,
    ) -> Result<Option<Layout>, Error> {
        if let Some(outer) = layout.swizzled() {
            if outer.offset.static_value() != Some(0) {
                layout.require_plain("the operand of an inverse once it has an offset")?;
            }
            let plain = invert(self, &layout.plain())?;
            return self.composition_with_swizzle(&plain, outer.swizzle).map(Some);
        }
        if !layout.has_coordinate_strides() {
            return Ok(None);
        }
        let inverses: Result<Vec<_>, _> =
            layout.components()?.iter().map(|part| invert(self, part)).collect();
        Layout::tuple(&inverses?).map(Some)
    }

    /// The indices at which both layouts give the offsets 0, 1, 2 and so on, for as long as they do.
    pub fn max_common_layout(&mut self, a: &Layout, b: &Layout) -> Result<Layout, Error> {
        let common = self.named("max_common_layout", |algebra| algebra.common_run(&a.plain(), &b.plain()))?;
        let swizzles = [a, b].map(|layout| layout.swizzled().map(|outer| outer.swizzle));
        // A swizzle keeps only its lowest bits in order, unless both layouts have the same one.
        let run = swizzles.iter().flatten().map(|swizzle| 1 << swizzle.base()).min();
        match run.filter(|_| swizzles[0] != swizzles[1]) {
            Some(run) => prefix(&common, run),
            None => Ok(common),
        }
    }

    /// The size of [`Self::max_common_layout`]: how many elements a copy can move at once.
    pub fn max_common_vector(&mut self, a: &Layout, b: &Layout) -> Result<Int, Error> {
        self.named("max_common_vector", |algebra| Ok(algebra.max_common_layout(a, b)?.size()))
    }

    /// The largest number of elements that the layout can be cut into aligned, contiguous runs of, from
    /// what is known at compile time.
    pub fn max_alignment(&self, layout: &Layout) -> Result<i128, Error> {
        let known = |Mode { extent, stride }: &Mode| {
            Mode::new(
                extent.static_value().unwrap_or(1),
                stride.as_int().and_then(Int::static_value).unwrap_or(0),
            )
        };
        let known = Layout::from_modes(self.coalesce(layout)?.modes().map(known))?;
        let run = right_inverse(&known, self.dialect())?.size().known().unwrap_or(1);
        let strides = known
            .modes()
            .leaves()
            .filter(|mode| !mode.is_unit())
            .filter_map(|mode| mode.stride.scale.known());
        let outer = layout.swizzled().map(|outer| gcd(1 << outer.swizzle.base(), outer.offset.divisor()));
        Ok(strides.filter(|stride| stride.abs() >= run).chain(outer).fold(run, gcd))
    }

    fn common_run(&mut self, a: &Layout, b: &Layout) -> Result<Layout, Error> {
        let dialect = self.dialect();
        let inverse = match dialect {
            Dialect::Dsl => self.right_inverse(b)?,
            _ => right_inverse(b, dialect)?,
        };
        let toolchain = match compose(a, &inverse, Knowledge::Static(dialect), &mut |_, _| {})? {
            Err(refusal) => Err(refusal),
            Ok(through) => match coalesced(through.modes().leaves(), dialect).leaves().next() {
                Some(Mode { extent, stride }) if extent.is_static() && *stride == 1.into() => {
                    compose(&inverse, &Layout::leaf(extent, 1), Knowledge::Static(dialect), &mut |_, _| {})?
                }
                _ => Ok(Layout::unit()),
            },
        };
        let claimed = toolchain.as_ref().ok().and_then(|common| common.size().known());
        let outcome = match (toolchain, first_break(a, &inverse)) {
            (Ok(common), Some(Some(witness))) if claimed.is_some_and(|claimed| claimed > witness.index) => {
                let cause = Cause::Coverage(witness.index, claimed.unwrap_or(0));
                let verdict = Verdict::Refuted(Refutation::new(cause, Some(witness), Scope::Certain));
                Outcome { lawful: Some(prefix(&inverse, witness.index)?), ..Outcome::judged(common, verdict) }
            }
            (Ok(common), _) => Outcome::judged(common, Verdict::Proved),
            (Err(refusal), run) => {
                let length = run.map_or(1, |run| run.map_or(i128::MAX, |witness| witness.index));
                Outcome::judged(prefix(&inverse, length)?, Verdict::Proved).refused(refusal)
            }
        };
        self.record(Subject::CommonLayout(a.clone(), b.clone()), outcome)
    }
}

/// The first i with a(inverse(i)) ≠ i, if there is one. `None` if that is not known.
fn first_break(a: &Layout, inverse: &Layout) -> Option<Option<Witness>> {
    let known = Assignment::default();
    let leaves = inverse.modes().leaves().map(|mode| Step::of(mode, &known)).collect::<Option<_>>()?;
    let pair = Pair::new(merged_steps(a.modes(), &known)?, leaves).filter(|_| !a.has_coordinate_strides())?;
    let counting = |whole: Digit| Digit { mode: Step { stride: whole.weight, ..whole.mode }, ..whole };
    let digits: Digits = pair.whole_leaves().map(counting).collect();
    let point = first_mismatch(&pair.outer, &digits, false).ok()?;
    let witness = point.and_then(|point| point.mismatch(&pair.outer, &digits));
    Some(witness.map(|Witness { index, got, expected, .. }| Witness::new(index, expected, got)))
}

/// The longest start of a flat layout that is a layout and has at most `length` coordinates.
fn prefix(layout: &Layout, mut length: i128) -> Result<Layout, Error> {
    let mut modes = Modes::new();
    for Mode { extent, stride } in layout.modes().leaves() {
        let Some(extent) = extent.static_value().filter(|&extent| extent > 0) else { break };
        modes.push(Mode::new(extent.min(length), stride.clone()));
        length = (length / extent).max(1);
    }
    let modes: Tree<Mode> = coalesced(&modes, Dialect::Exact);
    Layout::from_modes(modes)
}
