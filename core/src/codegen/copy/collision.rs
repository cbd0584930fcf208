//! Decides whether a destination maps two indices to one place.

use crate::codegen::index::Mapping;
use crate::codegen::job::RunError;

/// Steps that the search may take. Nested strides need one a mode, and only interleaved ones more.
const BUDGET: u32 = 1 << 22;

struct Term {
    /// The largest difference of two coordinates.
    most: i64,
    stride: i64,
    weight: i64,
    /// The largest sum that the terms with smaller strides can make.
    reach: i64,
}

/// Two indices with the same offset, the smaller first, if there are any. A swizzle changes nothing.
pub(crate) fn collision(mapping: &Mapping) -> Result<Option<[i64; 2]>, RunError> {
    let (mut terms, mut weight) = (Vec::new(), 1);
    for mode in mapping.modes.iter().filter(|mode| mode.extent > 1) {
        if mode.stride == 0 {
            return Ok(Some([0, weight]));
        }
        terms.push(Term {
            most: mode.extent - 1,
            stride: mode.stride.abs(),
            weight: weight * mode.stride.signum(),
            reach: 0,
        });
        weight *= mode.extent;
    }
    terms.sort_by_key(|term| term.stride);
    let mut reach = 0;
    for term in &mut terms {
        (term.reach, reach) = (reach, reach + term.most * term.stride);
    }
    let mut budget = BUDGET;
    let found = cancel(&terms, 0, [0, 0], &mut budget);
    if found.is_none() && budget == 0 {
        return Err(RunError::Refused(
            "the destination's modes interleave too much to prove that no two elements meet".into(),
        ));
    }
    Ok(found.map(|[a, b]| [a.min(b), a.max(b)]))
}

/// Chooses a difference of coordinates for each term, from the largest stride down, so that `sum` becomes 0.
fn cancel(terms: &[Term], sum: i64, indices: [i64; 2], budget: &mut u32) -> Option<[i64; 2]> {
    let Some((term, rest)) = terms.split_last() else {
        return (sum == 0 && indices != [0, 0]).then_some(indices);
    };
    // Negating a solution gives another, so the first difference that is not 0 may as well be positive.
    let least =
        if indices == [0, 0] { 0 } else { (-(term.reach + sum).div_euclid(term.stride)).max(-term.most) };
    (least..=(term.reach - sum).div_euclid(term.stride).min(term.most)).find_map(|difference| {
        *budget = match budget.checked_sub(1) {
            Some(left) => left,
            None => return Some(None),
        };
        let moved = difference * term.weight;
        let indices = [indices[0] + moved.max(0), indices[1] - moved.min(0)];
        cancel(rest, sum + difference * term.stride, indices, budget).map(Some)
    })?
}
