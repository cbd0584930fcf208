//! Gives every run-time input a value: from the user, else the code, else a witness, else a small one.

use super::refuse;
use crate::codegen::index::Mapping;
use crate::codegen::job::RunError;
use crate::layout::{Concrete, Layout};
use crate::num::{Assignment, Input, Int, IntType, Sizes, find};

/// The circumstances of a claim.
#[derive(Clone, Default)]
pub(crate) struct Setting {
    /// What holds on the way to it.
    pub guards: Vec<Int>,
    /// The user's values, by name.
    pub values: Vec<(String, i128)>,
    /// The values for which a rule found a fault in it, if one did.
    pub witness: Option<Assignment>,
    /// Whether to run a check that will fail although no rule has reported it.
    pub is_strict: bool,
    /// What should hold for the values that are made up, if it can.
    pub wishes: Vec<Int>,
}

/// The inputs of `ints` and of the bounds that they count up to.
pub(crate) fn inputs_of<'a>(ints: impl IntoIterator<Item = &'a Int>) -> Vec<Input> {
    let mut pending: Vec<Input> = ints.into_iter().flat_map(Int::inputs).collect();
    let (mut inputs, mut next) = (Vec::new(), 0);
    while let Some(input) = pending.get(next).cloned() {
        next += 1;
        if !inputs.contains(&input) {
            pending.extend(input.below().into_iter().flat_map(Int::inputs));
            inputs.push(input);
        }
    }
    inputs
}

pub(crate) fn named<'a>(inputs: impl IntoIterator<Item = &'a Input>, at: &Assignment) -> Vec<(String, i128)> {
    inputs.into_iter().filter_map(|input| Some((input.name().to_owned(), at.get(input)?))).collect()
}

/// Conditions under which `layout` has elements.
pub(super) fn inhabited(layout: &Layout) -> impl Iterator<Item = Int> {
    layout.modes().leaves().map(|mode| Int::fixed(0).is_below(&mode.extent))
}

impl Setting {
    pub(crate) fn given(&self, input: &Input) -> Option<i128> {
        self.values.iter().rev().find(|(name, _)| name == input.name()).map(|(_, value)| *value)
    }

    /// The same, but unless there is a fault to show, made-up values meet `wishes`.
    pub(super) fn favouring(&self, wishes: impl IntoIterator<Item = Int>) -> Setting {
        Setting { wishes: wishes.into_iter().filter(|_| self.witness.is_none()).collect(), ..self.clone() }
    }

    /// The guards that bear on `ints`, directly or through each other.
    pub(super) fn guards_of(&self, ints: &[Int]) -> Vec<Int> {
        let (mut near, mut far) = (Vec::new(), self.guards.clone());
        loop {
            let inputs = inputs_of(ints.iter().chain(&near));
            let count = near.len();
            near.extend(
                far.extract_if(.., |guard| guard.inputs().iter().any(|input| inputs.contains(input))),
            );
            if near.len() == count {
                return near;
            }
        }
    }

    /// Values for the inputs of `ints` under which the guards hold, and if possible `needs` too.
    pub(crate) fn choose(&self, ints: &[Int], needs: &[Int]) -> Result<Assignment, RunError> {
        if ints.iter().any(Int::is_invalid) {
            return refuse("it divides by zero or passes 2^120");
        }
        let guards = self.guards_of(ints);
        let inputs = inputs_of(ints.iter().chain(&guards));
        let mut stated = Assignment::default();
        for input in &inputs {
            // A witness may outgrow the example that the code gives.
            let in_code =
                input.value().map(|own| self.witness.as_ref().and_then(|at| at.get(input)).unwrap_or(own));
            let Some(value) = self.given(input).or(in_code) else { continue };
            let ty = if input.ty() == IntType::Unbounded { IntType::I64 } else { input.ty() };
            if !ty.range().contains(value) && self.given(input).is_some() {
                return refuse(format!("{} = {value} does not fit its type, {ty}", input.name()));
            }
            if value % input.divisor() != 0 && self.given(input).is_some() {
                return refuse(format!("{} must be a multiple of {}", input.name(), input.divisor()));
            }
            stated.set(input, value);
        }
        let mut witnessed = stated.clone();
        for (input, value) in
            self.witness.iter().flat_map(Assignment::iter).filter(|(input, _)| stated.get(input).is_none())
        {
            witnessed.set(input, value);
        }
        // Unequal sizes above 1 expose more than the least ones would.
        let roomy: Vec<Int> = ((5..).zip(inputs.iter().filter(|input| witnessed.get(input).is_none())))
            .map(|(least, input)| {
                Int::fixed(input.range().hi().min(least)).is_at_most(Int::from(input.clone()))
            })
            .collect();
        let attempts: [(&Assignment, [&[Int]; 3]); 6] = [
            (&witnessed, [needs, &self.wishes, &roomy]),
            (&witnessed, [needs, &self.wishes, &[]]),
            (&witnessed, [needs, &[], &roomy]),
            (&witnessed, [needs, &[], &[]]),
            (&stated, [needs, &[], &roomy]),
            (&stated, [&[], &[], &[]]),
        ];
        let found = attempts.into_iter().find_map(|(known, conditions)| {
            complete(known, &inputs, guards.iter().chain(conditions.into_iter().flatten()))
        });
        found.map_or_else(|| refuse("no values were found for which the code reaches it"), Ok)
    }

    /// `layout` with values for its run-time entries.
    pub(super) fn settle(&self, layout: &Layout) -> Result<Assignment, RunError> {
        self.choose(&layout.integers().cloned().collect::<Vec<_>>(), &inhabited(layout).collect::<Vec<_>>())
    }
}

/// `known`, extended to all `inputs` so that the conditions hold.
fn complete<'a>(
    known: &Assignment,
    inputs: &[Input],
    conditions: impl Iterator<Item = &'a Int>,
) -> Option<Assignment> {
    let counters = inputs.iter().filter_map(|input| Some(Int::from(input.clone()).is_below(input.below()?)));
    let conditions: Vec<_> =
        conditions.cloned().chain(counters).map(|condition| condition.substitute(known)).collect();
    let found = find(&conditions, Sizes::AsInCode).found()?;
    let least = |input: &Input| 0.clamp(input.range().lo(), input.range().hi());
    Some(inputs.iter().fold(Assignment::default(), |at, input| {
        at.with(input, known.get(input).or(found.get(input)).unwrap_or_else(|| least(input)))
    }))
}

/// `layout` under `at`, if it has elements and a kernel can number them.
pub(super) fn concrete(layout: &Layout, at: &Assignment) -> Result<Concrete, RunError> {
    let span = |layout: &Concrete| {
        let modes = layout.modes().iter().map(|mode| mode.extent * mode.stride.abs());
        modes.sum::<i128>()
            + layout.swizzle().map_or(0, |(swizzle, offset)| offset.abs() + swizzle.target_mask())
    };
    match layout.concrete(at) {
        Some(layout) if layout.size() == 0 => refuse("the layout has no elements"),
        Some(layout) if layout.size().max(span(&layout)) <= super::MOST_INDICES => Ok(layout),
        _ => refuse("the layout has a negative extent, or a size or an offset beyond 2^62"),
    }
}

/// `layout` under `at` as offsets into memory.
pub(crate) fn mapping(layout: &Layout, at: &Assignment) -> Result<Mapping, RunError> {
    if layout.has_coordinate_strides() {
        return refuse("the layout gives coordinates, not offsets");
    }
    let layout = concrete(layout, at)?;
    let (swizzle, offset) =
        layout.swizzle().map_or((None, 0), |(swizzle, offset)| (Some(swizzle), offset as i64));
    let modes = layout.modes().iter().map(|mode| (mode.extent as i64, mode.stride as i64));
    Ok(Mapping { swizzle, offset, ..Mapping::plain(modes) })
}
