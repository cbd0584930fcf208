//! Shapes and strides of host arrays, changed as torch and numpy change them.

use crate::eval::Unknown;
use crate::num::Int;

/// No framework allows more dimensions.
pub(super) const MAX_RANK: usize = 64;

/// One dimension. The stride counts elements.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::library) struct Axis {
    pub(in crate::library) extent: Int,
    pub(in crate::library) stride: Int,
}

pub(super) fn extents(axes: &[Axis]) -> Vec<Int> {
    axes.iter().map(|axis| axis.extent.clone()).collect()
}

pub(super) fn count(axes: &[Axis]) -> Int {
    Int::product(axes.iter().map(|axis| &axis.extent))
}

/// The axes of a new array whose dimensions are as slow as they are early in `order`.
pub(super) fn packed(extents: &[Int], order: impl DoubleEndedIterator<Item = usize>) -> Vec<Axis> {
    let mut axes: Vec<Axis> =
        extents.iter().map(|extent| Axis { extent: extent.clone(), stride: 1.into() }).collect();
    let mut next = Int::fixed(1);
    for at in order.rev() {
        if let Some(axis) = axes.get_mut(at) {
            axis.stride = next.clone();
            next = if axis.extent.known() == Some(0) { next } else { next * &axis.extent };
        }
    }
    axes
}

pub(super) fn contiguous(extents: &[Int]) -> Vec<Axis> {
    packed(extents, 0..extents.len())
}

/// Whether the two differ at most in the strides of dimensions of extent 1.
fn are_alike(axes: &[Axis], others: &[Axis]) -> bool {
    axes.iter()
        .zip(others)
        .all(|(a, b)| a.extent.known() == Some(1) || a.stride.equals(&b.stride) == Some(true))
}

pub(super) fn is_contiguous(axes: &[Axis]) -> bool {
    are_alike(axes, &contiguous(&extents(axes)))
}

/// The dimensions, slowest first. A stride that is not known is a product of extents, and so is
/// ranked by its value for large ones.
pub(in crate::library) fn slowest_first(axes: &[Axis]) -> Vec<usize> {
    let typical = |int: &Int| int.replace_inputs(&|_| Some(Int::fixed(1 << 10))).known();
    let mut order: Vec<usize> = (0..axes.len()).collect();
    order.sort_by_key(|&at| std::cmp::Reverse((typical(&axes[at].stride), typical(&axes[at].extent))));
    order
}

/// The axes of a copy: the same if there are no gaps, and otherwise packed in the same order.
pub(super) fn like(axes: &[Axis]) -> Vec<Axis> {
    if axes.iter().any(|axis| axis.stride.known() == Some(0)) {
        return contiguous(&extents(axes));
    }
    let dense = packed(&extents(axes), slowest_first(axes).into_iter());
    if are_alike(axes, &dense) { axes.to_vec() } else { dense }
}

/// A dimension among `rank`; a negative one counts from the end.
pub(in crate::library) fn dimension(written: i128, rank: usize) -> Result<usize, Unknown> {
    let at = usize::try_from(if written < 0 { written + rank as i128 } else { written });
    at.ok()
        .filter(|&at| at < rank)
        .ok_or_else(|| Unknown::because(format!("there is no dimension {written} among {rank}")))
}

/// `wanted`, with any `-1` replaced by what keeps the count of elements.
pub(super) fn inferred(axes: &[Axis], wanted: &[Int]) -> Vec<Int> {
    let is_open = |extent: &Int| extent.known() == Some(-1);
    let rest = || count(axes).div_trunc(Int::product(wanted.iter().filter(|extent| !is_open(extent))));
    wanted.iter().map(|extent| if is_open(extent) { rest() } else { extent.clone() }).collect()
}

/// The same elements under another shape, if that needs no copy.
pub(super) fn reshaped(axes: &[Axis], wanted: &[Int]) -> Option<Vec<Axis>> {
    if is_contiguous(axes) {
        return Some(contiguous(wanted));
    }
    // Runs of dimensions that follow one another in memory, fastest first: (elements, stride).
    let mut runs: Vec<(i128, i128)> = Vec::new();
    for axis in axes.iter().rev().filter(|axis| axis.extent.known() != Some(1)) {
        let (extent, stride) = (axis.extent.known()?, axis.stride.known()?);
        match runs.last_mut() {
            Some((length, step)) if length.checked_mul(*step) == Some(stride) => {
                *length = length.checked_mul(extent)?
            }
            _ => runs.push((extent, stride)),
        }
    }
    let mut runs = runs.into_iter();
    let (mut left, mut stride) = runs.next()?;
    let mut result = Vec::new();
    for extent in wanted.iter().rev() {
        let length = extent.known().filter(|&length| length > 0)?;
        if left == 1 && length > 1 {
            (left, stride) = runs.next()?;
        }
        (left % length == 0).then_some(())?;
        result.push(Axis { extent: extent.clone(), stride: stride.into() });
        (left, stride) = (left / length, stride.checked_mul(length)?);
    }
    result.reverse();
    Some(result)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offsets(axes: &[Axis]) -> Vec<i128> {
        axes.iter().fold(vec![0], |offsets, axis| {
            let (extent, stride) = (axis.extent.known().unwrap(), axis.stride.known().unwrap());
            offsets.iter().flat_map(|offset| (0..extent).map(move |at| offset + at * stride)).collect()
        })
    }

    #[test]
    fn a_reshaped_view_visits_the_same_elements_in_the_same_order() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut views = 0;
        for _ in 0..500 {
            let sizes: Vec<Int> = (0..4).map(|_| random.i32(1..5).into()).collect();
            let mut order = [0, 1, 2, 3];
            random.shuffle(&mut order);
            let axes = packed(&sizes, order.into_iter());
            let cut = random.usize(0..4);
            let wanted = [Int::product(&sizes[..cut]), sizes[cut].clone(), Int::product(&sizes[cut + 1..])];
            if let Some(view) = reshaped(&axes, &wanted) {
                assert_eq!(offsets(&view), offsets(&axes));
                views += usize::from(!is_contiguous(&axes));
            }
        }
        assert!(views > 50, "only {views} strided views were tried");
    }
}
