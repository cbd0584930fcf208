//! The offsets that a layout really touches.
//!
//! `cosize` takes every stride as positive and ignores the swizzle. So it says 72 for
//! `Sw<3,3,3> o (9,8):(8,1)`, whose offsets 64..72 land on 72..80, and 4 for `4:-1`, which lies before
//! its pointer.

use std::ops::Range;

use super::{Elements, widened};
use crate::layout::{Concrete, Layout, Swizzle};
use crate::num::{Assignment, Int};

/// The largest block within which a swizzle's effect is worked out.
const MAX_BLOCK: i128 = 1 << 16;

/// From the lowest offset of `layout` to one past the highest, if no extent is 0. `None` for coordinate
/// strides.
///
/// A swizzle is accounted for when every entry has a value. A run-time stride is taken to have the sign
/// that it has for positive inputs, unless the code shows otherwise.
pub(crate) fn reach(layout: &Layout) -> Option<Range<Elements>> {
    if layout.has_coordinate_strides() {
        return None;
    }
    let base = layout.swizzled().map_or(Int::fixed(0), |outer| widened(&outer.offset));
    let (mut lowest, mut highest) = (base.clone(), base);
    for mode in layout.modes().leaves() {
        let stride = widened(&mode.stride.scale);
        let last = (widened(&mode.extent) - 1) * &stride;
        match is_negative(&stride) {
            Some(true) => lowest = lowest + last,
            Some(false) => highest = highest + last,
            None => (lowest, highest) = (lowest + last.minimum(0), highest + last.maximum(0)),
        }
    }
    let swizzled = || {
        let swizzle = layout.swizzled().filter(|outer| outer.pointer_bits.is_none())?.swizzle;
        swizzled_ends(&layout.concrete(&Assignment::default())?, swizzle, lowest.known()?, highest.known()?)
    };
    let (lowest, highest) = swizzled().map_or((lowest, highest), |(low, high)| (low.into(), high.into()));
    Some(Elements(lowest)..Elements(highest + 1))
}

fn is_negative(stride: &Int) -> Option<bool> {
    match stride.range() {
        range if range.lo() >= 0 => Some(false),
        range if range.hi() <= 0 => Some(true),
        _ if stride.is_shown() => None,
        _ => stride.replace_inputs(&|_| Some(Int::fixed(1 << 10))).known().map(|value| value < 0),
    }
}

/// A swizzle keeps each offset within its aligned block, so only the first and last blocks matter.
fn swizzled_ends(layout: &Concrete, swizzle: Swizzle, lowest: i128, highest: i128) -> Option<(i128, i128)> {
    let block = 1i128 << (128 - swizzle.target_mask().leading_zeros());
    let distances = (block <= MAX_BLOCK).then(|| distances_from_an_end(layout, block as usize))?;
    let near = || (0..).zip(&distances).filter(|(_, is_hit)| **is_hit).map(|(distance, _)| distance);
    let low = near().map(|distance| swizzle.apply(lowest + distance)).min()?;
    let high = near().map(|distance| swizzle.apply(highest - distance)).max()?;
    Some((low, high))
}

/// Which distances below `limit` separate an offset from the lowest one, or equally from the highest.
fn distances_from_an_end(layout: &Concrete, limit: usize) -> Vec<bool> {
    let mut is_hit = vec![false; limit];
    is_hit[0] = true;
    for mode in layout.modes().iter().filter(|mode| mode.stride != 0) {
        // Runs of 1, 2, 4... steps add up to every count of steps.
        let (mut left, mut run) = (mode.extent - 1, 1);
        while left > 0 && run * mode.stride.abs() < limit as i128 * 2 {
            let steps = run.min(left);
            let jump = (steps * mode.stride.abs()) as usize;
            (jump..limit).rev().for_each(|distance| is_hit[distance] |= is_hit[distance - jump]);
            (left, run) = (left - steps, run * 2);
        }
    }
    is_hit
}
