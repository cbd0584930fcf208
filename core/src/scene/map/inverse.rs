//! From an offset back to the indices that map to it, without enumerating the layout.
//!
//! Modes are tried from the largest stride down, each only at the coordinates from which the smaller
//! ones can still make up the rest. Where modes nest that is one coordinate each. Where they interleave
//! it is a knapsack problem, so the search has a budget and says when it ran out.

use crate::layout::{Concrete, Swizzle};
use crate::num::gcd;

const BUDGET: u32 = 512;

/// A mode turned so that its stride is not negative.
struct Step {
    extent: i128,
    stride: i128,
    /// What one step adds to the index.
    weight: i128,
    /// The most that the steps after it can add, and what their sum is a multiple of.
    rest: (i128, i128),
}

pub(super) struct Inverse {
    steps: Vec<Step>,
    swizzle: Option<(Swizzle, i128)>,
    /// The index of the least offset, and that offset.
    corner: (i128, i128),
}

struct Search {
    found: Vec<i128>,
    limit: usize,
    budget: u32,
}

impl Inverse {
    pub(super) fn new(concrete: &Concrete) -> Self {
        let (mut steps, mut corner, mut weight) = (Vec::new(), (0, 0), 1);
        for mode in concrete.modes().iter().filter(|mode| mode.extent > 1) {
            let sign = if mode.stride < 0 { -1 } else { 1 };
            if sign < 0 {
                corner = (corner.0 + (mode.extent - 1) * weight, corner.1 + (mode.extent - 1) * mode.stride);
            }
            steps.push(Step {
                extent: mode.extent,
                stride: sign * mode.stride,
                weight: sign * weight,
                rest: (0, 0),
            });
            weight *= mode.extent;
        }
        steps.sort_by_key(|step| (step.stride, step.weight));
        let mut rest = (0, 0);
        for step in &mut steps {
            step.rest = rest;
            rest = (rest.0 + (step.extent - 1) * step.stride, gcd(rest.1, step.stride));
        }
        steps.reverse();
        Self { steps, swizzle: concrete.swizzle(), corner }
    }

    /// Up to `limit` indices that map to `offset`, in order, and whether the search saw every candidate.
    pub(super) fn indices(&self, offset: i128, limit: usize) -> (Vec<i128>, bool) {
        // A swizzle is its own inverse.
        let plain = self.swizzle.map_or(offset, |(swizzle, base)| swizzle.apply(offset).saturating_sub(base));
        let mut search = Search { found: Vec::new(), limit, budget: BUDGET };
        let complete = search.descend(&self.steps, plain.saturating_sub(self.corner.1), self.corner.0);
        search.found.sort_unstable();
        (search.found, complete)
    }
}

impl Search {
    fn descend(&mut self, steps: &[Step], missing: i128, index: i128) -> bool {
        let Some((step, smaller)) = steps.split_first() else {
            self.found.extend((missing == 0).then_some(index));
            return true;
        };
        let (reach, unit) = step.rest;
        if !(0..=reach + (step.extent - 1) * step.stride).contains(&missing) {
            return true;
        }
        let candidates = match step.stride {
            0 => 0..=step.extent - 1,
            stride => {
                ((missing - reach + stride - 1) / stride).max(0)..=(missing / stride).min(step.extent - 1)
            }
        };
        candidates.into_iter().all(|coordinate| {
            if self.budget == 0 || self.found.len() >= self.limit {
                return false;
            }
            self.budget -= 1;
            let left = missing - coordinate * step.stride;
            left % unit.max(1) != 0 || self.descend(smaller, left, index + coordinate * step.weight)
        })
    }
}
