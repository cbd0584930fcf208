//! Gives each run-time input of a picture a value, and a slider.

use super::map::Map;
use super::picture::{Control, Controls, PictureError};
use crate::layout::{Layout, Mode};
use crate::num::{Assignment, Input, InputKind, Int};

/// What stands in for an extent of which the code shows nothing.
const SAMPLE_EXTENT: i128 = 6;

pub(crate) struct Inputs<'a> {
    pub(crate) controls: Controls<'a>,
    /// A finding's counterexample, whose values are the defaults.
    witness: Assignment,
    at: Assignment,
    sample_extent: i128,
}

impl<'a> Inputs<'a> {
    pub(crate) fn new(controls: Controls<'a>, witness: Assignment) -> Self {
        Self { controls, witness, at: Assignment::default(), sample_extent: SAMPLE_EXTENT }
    }

    /// Makes unknown extents two tiles of this extent long, so that no overhang is made up.
    pub(crate) fn sample_at_least(&mut self, tile: i128) {
        self.sample_extent = tile.clamp(SAMPLE_EXTENT / 2, 1 << 20) * 2;
    }

    pub(crate) fn assignment(&self) -> &Assignment {
        &self.at
    }

    /// The least and the greatest value of `input`, given those chosen so far.
    pub(crate) fn range(&mut self, input: &Input) -> (i128, i128) {
        let bound = input.below().and_then(|bound| self.value(bound).ok());
        let limit = i128::from(i64::MAX);
        let most = input.range().hi().min(bound.map_or(limit, |bound| bound - 1)).min(limit);
        // Negative values are offered only where the code or the witness calls for them.
        let shown = if input.is_shown() && input.value().is_none() { -limit } else { 0 };
        let least = input.range().lo().max(self.witness.get(input).unwrap_or(0).min(shown));
        (least, most.max(least))
    }

    /// Takes `value` for `input`, with no slider.
    pub(crate) fn fix(&mut self, input: &Input, value: i128) {
        self.at.set(input, value);
    }

    fn choose(&mut self, input: &Input, sample: i128) {
        if self.at.iter().any(|(chosen, _)| chosen == input) {
            return;
        }
        let (least, most) = self.range(input);
        let mut name = input.name().to_owned();
        while self.controls.offered.iter().any(|control| control.name == name) {
            name.push('\'');
        }
        let step = input.divisor();
        let sample = if input.is_counter() { 0 } else { sample + (-sample).rem_euclid(step) };
        let value = self.witness.get(input).unwrap_or(sample);
        let control = Control { name, value, least, most, step, options: Vec::new(), is_input: true };
        let value = self.controls.offer(control);
        self.at.set(input, value);
    }

    pub(crate) fn value(&mut self, int: &Int) -> Result<i128, PictureError> {
        int.inputs().iter().for_each(|input| self.choose(input, self.sample_extent));
        let value = int.evaluate(&self.at).filter(|value| value.unsigned_abs() < 1 << 100);
        value.ok_or_else(|| PictureError(format!("`{}` is undefined for these values", int.formula())))
    }

    /// The same for where a part lies. What is not understood there, such as a pipeline's stage, starts at 0.
    pub(crate) fn offset(&mut self, int: &Int) -> Result<i128, PictureError> {
        int.inputs()
            .iter()
            .filter(|input| input.kind() == InputKind::Opaque)
            .for_each(|input| self.choose(input, 0));
        self.value(int)
    }

    pub(crate) fn map(&mut self, layout: &Layout) -> Result<Map, PictureError> {
        let modes = || layout.modes().leaves();
        for input in modes().flat_map(|mode| mode.extent.inputs()) {
            self.choose(&input, self.sample_extent);
        }
        // A stride of which nothing is shown steps over the rest, so that no overlap is made up.
        for input in layout.integers().flat_map(Int::inputs) {
            let reach = |mode: &Mode| {
                let last = mode.extent.evaluate(&self.at)?.checked_sub(1)?;
                last.checked_mul(mode.stride.scale.evaluate(&self.at)?)?.checked_abs()
            };
            let span = modes().filter_map(reach).fold(1, i128::saturating_add);
            self.choose(&input, span.min(1 << 62));
        }
        Map::new(layout, &self.at)
    }
}
