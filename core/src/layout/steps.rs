//! Modes as 64-bit numbers: the form that proofs work on.

use smallvec::SmallVec;

use super::{Basis, Mode};
use crate::num::Assignment;

/// The largest size or offset that a proof handles. A sum of three such values fits an `i64`.
const LIMIT: i64 = 1 << 61;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Step {
    pub extent: i64,
    pub stride: i64,
    pub basis: Basis,
}

pub(super) type Steps = SmallVec<[Step; 4]>;

impl Step {
    /// The mode under `at`, if it has a value there and that fits.
    pub fn of(mode: &Mode, at: &Assignment) -> Option<Self> {
        let (extent, stride) = (mode.extent.evaluate(at)?, mode.stride.scale.evaluate(at)?);
        Some(Self {
            extent: extent.try_into().ok()?,
            stride: stride.try_into().ok()?,
            basis: mode.stride.basis,
        })
    }

    /// `(extent, stride)`, as reports give a mode.
    pub fn numbers(self) -> (i128, i128) {
        (self.extent.into(), self.stride.into())
    }
}

/// The size of some modes and a bound on their offsets.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub size: i64,
    pub span: i64,
}

impl Bounds {
    /// `None` if an extent is not positive, or either is past the limit.
    pub fn of(steps: impl IntoIterator<Item = Step>) -> Option<Self> {
        steps.into_iter().try_fold(Self { size: 1, span: 0 }, |bounds, step| {
            let size = bounds.size.checked_mul(step.extent)?;
            let span = step.extent.checked_mul(step.stride.checked_abs()?)?.checked_add(bounds.span)?;
            (step.extent > 0 && size <= LIMIT && span <= LIMIT).then_some(Self { size, span })
        })
    }
}

/// Adds `step` after `steps`, merged with the last if it continues that. Only a last extent of 1 stays.
pub(super) fn push_merged(steps: &mut Steps, step: Step) {
    if steps.last().is_some_and(|last| last.extent == 1) {
        steps.pop();
    }
    match steps.last_mut() {
        Some(last)
            if last.basis == step.basis && last.extent.checked_mul(last.stride) == Some(step.stride) =>
        {
            last.extent = last.extent.saturating_mul(step.extent);
        }
        _ => steps.push(step),
    }
}

/// The left operand of a composition, A, with its modes merged by value.
#[derive(Default)]
pub(super) struct Outer {
    pub steps: Steps,
    pub size: i64,
    /// The indices at which each mode but the first starts. A is linear between their multiples.
    pub boundaries: SmallVec<[i64; 4]>,
    /// The axes that it moves along, each once.
    pub axes: SmallVec<[Basis; 2]>,
}

impl Outer {
    /// Derives the rest from `steps`. `None` unless A is within the limit for every argument up to `span`.
    pub fn measure(&mut self, span: i64) -> Option<()> {
        self.size = Bounds::of(self.steps.iter().copied())?.size;
        let (last, earlier) = self.steps.split_last()?;
        let mut boundary = 1;
        for step in earlier {
            boundary *= step.extent;
            self.boundaries.push(boundary);
        }
        for step in &self.steps {
            if !self.axes.contains(&step.basis) {
                self.axes.push(step.basis);
            }
        }
        ((span / boundary + 1).checked_mul(last.stride.abs())? <= LIMIT).then_some(())
    }

    /// The part along `axis` of A at `argument`. The last mode runs on.
    pub fn along(&self, mut argument: i64, axis: Basis) -> i64 {
        let mut offset = 0;
        for (at, step) in self.steps.iter().enumerate() {
            let stride = if step.basis == axis { step.stride } else { 0 };
            if (0..step.extent).contains(&argument) || at + 1 == self.steps.len() {
                return offset + argument * stride;
            }
            offset += argument.rem_euclid(step.extent) * stride;
            argument = argument.div_euclid(step.extent);
        }
        offset
    }

    /// A at `argument` as a stride, unless it has parts along two axes.
    pub fn stride_at(&self, argument: i64) -> Option<(i64, Basis)> {
        let mut found = (0, Basis::SCALAR);
        for &axis in &self.axes {
            match self.along(argument, axis) {
                0 => {}
                _ if found.0 != 0 => return None,
                scale => found = (scale, axis),
            }
        }
        Some(found)
    }
}
