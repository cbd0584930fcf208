//! Holds a composition to its law.
//!
//! Where every entry has a value, [`super::valued`] decides. Otherwise the toolchain's own steps give
//! conditions under which it is right. Those that cannot be proved are stated, and values that break them
//! are tried as an example.

use super::algebra::Outcome;
use super::coalesce::{Knowledge, merged};
use super::compose::compose;
use super::valued::{self, Valued};
use super::walk::Meeting;
use super::{Basis, Condition, Dialect, Error, Layout, Refutation, Scope, Verdict};
use crate::num::{Assignment, Input, Int, Op, Search, Sizes, find};

/// What `dialect`'s toolchain makes of `outer`∘`inner`, and whether that is lawful.
pub(super) fn composition(outer: &Layout, inner: &Layout, dialect: Dialect) -> Result<Outcome, Error> {
    if let Some(outcome) = valued::of_static(outer, inner, dialect) {
        return Ok(outcome);
    }
    let toolchain = compose(outer, inner, Knowledge::Static(dialect), &mut |_, _| {})?;
    let known = Assignment::default();
    if let Some(valued) = Valued::new(outer, inner, dialect, &known) {
        let verdict = toolchain.as_ref().ok().map(|result| valued.check(result));
        if let (Ok(result), Some(Verdict::Proved)) = (&toolchain, &verdict) {
            return Ok(Outcome::judged(result.clone(), Verdict::Proved));
        }
        let (lawful, exists) = match valued.fit() {
            Ok(fitted) if outer.is_static() && inner.is_static() => (Some(fitted), Verdict::Proved),
            Ok(fitted) => (by_values(outer, inner)?.or(Some(fitted)), Verdict::Proved),
            Err(verdict) => (None, verdict),
        };
        return Ok(Outcome { toolchain, lawful, verdict: verdict.unwrap_or(exists) });
    }
    let Ok(result) = &toolchain else {
        let lawful = by_values(outer, inner)?;
        let example = generic_values([outer, inner], Assignment::default());
        let verdict = match Valued::new(outer, inner, dialect, &example).filter(|_| lawful.is_none()) {
            Some(valued) => match valued.fit() {
                Err(Verdict::Refuted(wrong)) => Verdict::Refuted(Refutation { example, ..*wrong }.into()),
                _ => Verdict::Undecided(Vec::new()),
            },
            None if lawful.is_some() => Verdict::Proved,
            None => Verdict::Undecided(Vec::new()),
        };
        return Ok(Outcome { toolchain, lawful, verdict });
    };
    let conditions = open_conditions(outer, inner, Knowledge::Static(dialect))?.unwrap_or_default();
    let verdict = examine([outer, inner], conditions, |example| {
        Some(Valued::new(outer, inner, dialect, example)?.check(result))
    });
    let is_unproved = verdict == Verdict::Proved && can_borrow(outer, inner);
    let verdict = if is_unproved { Verdict::Undecided(Vec::new()) } else { verdict };
    let lawful = if verdict == Verdict::Proved { Some(result.clone()) } else { by_values(outer, inner)? };
    Ok(Outcome { toolchain, lawful, verdict })
}

/// Whether `result` is `outer`∘`inner` for the values in `at`.
pub(crate) fn verdict_under(
    outer: &Layout,
    inner: &Layout,
    result: &Layout,
    at: &Assignment,
) -> Option<Verdict> {
    Some(Valued::new(outer, inner, Dialect::Exact, at)?.check(result))
}

/// The composition that is right for all run-time values, if merging A's modes by their values gives one.
fn by_values(outer: &Layout, inner: &Layout) -> Result<Option<Layout>, Error> {
    match open_conditions(outer, inner, Knowledge::Values) {
        Ok(Some(open)) if open.is_empty() && !can_borrow(outer, inner) => {
            Ok(compose(outer, inner, Knowledge::Values, &mut |_, _| {})?.ok())
        }
        _ => Ok(None),
    }
}

/// Whether one mode of B can step back across a boundary of A that another has passed. The conditions
/// speak only of carries.
fn can_borrow(outer: &Layout, inner: &Layout) -> bool {
    let strides =
        || inner.modes().leaves().filter(|mode| !mode.is_unit()).map(|mode| mode.stride.scale.range());
    strides().any(|stride| stride.hi() < 0)
        && strides().any(|stride| stride.hi() > 0)
        && merged(outer.modes().leaves(), Knowledge::Values).len() > 1
}

/// The unproved conditions under which composing mode by mode is right. `None` if it is refused.
fn open_conditions(
    outer: &Layout,
    inner: &Layout,
    knowledge: Knowledge,
) -> Result<Option<Vec<Condition>>, Error> {
    let mut conditions = Vec::new();
    let mut places: Vec<Place> = Vec::new();
    let result = compose(outer, inner, knowledge, &mut |basis, meeting| {
        let Meeting { at, extent, count, stride, room } = meeting;
        if count.known() == Some(1) || stride.is_multiple_of(extent) == Some(true) {
            return;
        }
        let span = (count - 1) * stride;
        let fits = (&span + 1).at_most(extent) == Some(true);
        if !fits {
            conditions.push(Condition::EitherDivides(stride.clone(), extent.clone()));
            conditions.push(Condition::HoldsOrDivides(room.clone(), count.clone()));
        }
        let taken = if room.at_most(count) == Some(true) { room.clone() } else { room.minimum(count) };
        let visit = Visit {
            reach: if fits { span } else { (taken - 1) * stride },
            is_even: !fits || extent.is_multiple_of(stride) == Some(true),
            stride: stride.clone(),
            end: count * stride,
        };
        match places.iter_mut().find(|place| place.key == (basis, at)) {
            Some(place) => place.visits.push(visit),
            None => places.push(Place { key: (basis, at), extent: extent.clone(), visits: vec![visit] }),
        }
    })?;
    conditions.extend(places.into_iter().filter_map(Place::no_carry));
    Ok(result.ok().map(|_| unproved(conditions)))
}

/// One extent of A, and the modes of B that move within it.
struct Place {
    key: (Basis, usize),
    extent: Int,
    visits: Vec<Visit>,
}

struct Visit {
    stride: Int,
    /// Its count times its stride.
    end: Int,
    /// The most that it adds to the coordinate within the extent.
    reach: Int,
    /// Whether its stride divides the extent, given the conditions on the mode alone.
    is_even: bool,
}

impl Place {
    /// The condition that the modes' sum stays inside the extent, unless it follows from those on each mode.
    /// It does if they divide the extent evenly and each starts after the one before has ended.
    fn no_carry(mut self) -> Option<Condition> {
        self.visits.sort_by_key(|visit| visit.stride.known().unwrap_or(i128::MAX));
        let is_chain =
            self.visits.array_windows().all(|[first, next]| first.end.at_most(&next.stride) == Some(true));
        if self.visits.len() == 1 || (is_chain && self.visits.iter().all(|visit| visit.is_even)) {
            return None;
        }
        Some(Condition::AtMost(Int::sum(self.visits.iter().map(|visit| &visit.reach)) + 1, self.extent))
    }
}

/// The conditions that do not always hold, each once.
pub(super) fn unproved(conditions: Vec<Condition>) -> Vec<Condition> {
    let mut open = Vec::new();
    for condition in &conditions {
        let is_implied = matches!(condition, Condition::HoldsOrDivides(a, b)
            if conditions.contains(&Condition::EitherDivides(b.clone(), a.clone())));
        if !is_implied && condition.decide() != Some(true) && !open.contains(condition) {
            open.push(condition.clone());
        }
    }
    open
}

/// The verdict on a result that is right under `conditions`. `check` judges it for given values.
pub(super) fn examine<const N: usize>(
    operands: [&Layout; N],
    mut conditions: Vec<Condition>,
    check: impl Fn(&Assignment) -> Option<Verdict>,
) -> Verdict {
    /// The search is the costly part, and later conditions mostly follow from earlier ones.
    const SEARCHES: usize = 3;
    /// The least extents that break a condition often leave one tile, which is wrong only past the end.
    const ROOMY: i128 = 64;
    let extents = operands.iter().flat_map(|layout| layout.modes().leaves()).map(|mode| &mode.extent);
    let extents: Vec<&Int> = extents.filter(|extent| extent.known().is_none()).collect();
    let refutation = |start: Assignment| {
        let example = generic_values(operands, start);
        let Verdict::Refuted(wrong) = check(&example)? else { return None };
        Some(Refutation { example, ..*wrong })
    };
    let mut open = Vec::new();
    for at in 0..conditions.len() {
        let condition = &conditions[at];
        let broken = condition.holds().negated();
        let is_always = condition.decide() == Some(false);
        let inputs = broken.inputs();
        let search = |least: i128| {
            let related =
                extents.iter().filter(|extent| extent.inputs().iter().all(|input| inputs.contains(input)));
            let goals = related.map(|&extent| {
                // An extent that is computed, such as the number of tiles, need only be there.
                let least = if matches!(extent.op(), Some(Op::Input(_))) { least } else { 1 };
                Int::fixed(least - 1).is_below(extent)
            });
            find(&Vec::from_iter(goals.chain([broken.clone()])), Sizes::AsInCode)
        };
        let start = match () {
            () if is_always => Some(Assignment::default()),
            () if at >= SEARCHES => None,
            () => match search(1) {
                Search::Impossible => continue,
                search => search.found(),
            },
        };
        open.push(condition.clone());
        let Some(mut wrong) = start.and_then(refutation) else { continue };
        if wrong.scope == Scope::Harmless && !is_always {
            let roomier = search(ROOMY).found().and_then(refutation);
            wrong = roomier.filter(|roomier| roomier.scope < Scope::Harmless).unwrap_or(wrong);
        }
        let scope = if is_always || broken.is_shown() { Scope::Likely } else { Scope::Possible };
        conditions[..=at].rotate_right(1);
        return Verdict::Refuted(Refutation { scope: scope.max(wrong.scope), conditions, ..wrong }.into());
    }
    if open.is_empty() && operands.iter().all(|layout| !is_beyond_limits(layout)) {
        Verdict::Proved
    } else {
        Verdict::Undecided(open)
    }
}

/// Whether a known extent is negative, which no condition speaks of.
fn is_beyond_limits(layout: &Layout) -> bool {
    layout.modes().leaves().any(|mode| mode.extent.range().hi() < 0)
}

/// Completes `example` with values that have no special relation: roomy extents and distinct strides.
pub(super) fn generic_values<const N: usize>(operands: [&Layout; N], mut example: Assignment) -> Assignment {
    let modes = || operands.iter().flat_map(|layout| layout.modes().leaves());
    let extents = modes().flat_map(|mode| mode.extent.inputs()).map(|input| (input, 64));
    let strides = modes().flat_map(|mode| mode.stride.scale.inputs()).zip((1..).map(|nth| nth * 100_000));
    for (input, wish) in extents.chain(strides) {
        if example.get(&input).is_none() {
            example.set(&input, nearest_value(&input, wish));
        }
    }
    example
}

fn nearest_value(input: &Input, wish: i128) -> i128 {
    let (range, divisor) = (input.range(), input.divisor());
    let above = (wish.clamp(range.lo(), range.hi()) + divisor - 1).div_euclid(divisor) * divisor;
    if range.contains(above) { above } else { above - divisor }
}
