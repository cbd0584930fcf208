//! Shapes and strides of host arrays, changed as torch and numpy change them.

use crate::eval::{Machine, Unknown, Value};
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

/// Whether it has no gaps, and its dimensions are in this `order`. The stride of an extent of 1 does not count.
pub(super) fn is_packed(axes: &[Axis], order: impl DoubleEndedIterator<Item = usize>) -> bool {
    let mut pairs = axes.iter().zip(packed(&extents(axes), order));
    pairs.all(|(a, b)| a.extent.known() == Some(1) || a.stride.equals(&b.stride) == Some(true))
}

pub(super) fn is_contiguous(axes: &[Axis]) -> bool {
    is_packed(axes, 0..axes.len())
}

/// A size for comparing it with others. One that is not known is a product of extents, which are taken to be large.
pub(super) fn typical(size: &Int) -> i128 {
    size.replace_inputs(&|_| Some(Int::fixed(1 << 10))).known().unwrap_or(i128::MAX)
}

/// The dimensions, slowest first.
pub(in crate::library) fn slowest_first(axes: &[Axis]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..axes.len()).collect();
    order.sort_by_key(|&at| std::cmp::Reverse((typical(&axes[at].stride), typical(&axes[at].extent))));
    order
}

/// A dimension among `rank`; a negative one counts from the end.
pub(in crate::library) fn dimension(written: i128, rank: usize) -> Result<usize, Unknown> {
    let at = usize::try_from(if written < 0 { written + rank as i128 } else { written });
    at.ok()
        .filter(|&at| at < rank)
        .ok_or_else(|| Unknown::because(format!("there is no dimension {written} among {rank}")))
}

/// One dimension, or a sequence of them.
pub(super) fn dimensions(machine: &mut Machine, given: &Value, rank: usize) -> Result<Vec<usize>, Unknown> {
    let written = if let Value::Int(_) = given { vec![given.clone()] } else { machine.items(given)? };
    written.iter().map(|at| dimension(at.as_known()?, rank)).collect()
}

/// `wanted`, with any `-1` replaced by what keeps the count of elements.
pub(super) fn inferred(axes: &[Axis], wanted: &[Int]) -> Vec<Int> {
    let is_open = |extent: &Int| extent.known() == Some(-1);
    let rest = || count(axes).div_trunc(Int::product(wanted.iter().filter(|extent| !is_open(extent))));
    wanted.iter().map(|extent| if is_open(extent) { rest() } else { extent.clone() }).collect()
}

/// The same elements under another shape, if that needs no copy.
pub(super) fn reshaped(axes: &[Axis], wanted: &[Int]) -> Option<Vec<Axis>> {
    let is_known = axes.iter().map(|axis| &axis.extent).chain(wanted).all(|extent| extent.known() > Some(0));
    if axes.is_empty() || (!is_known && is_contiguous(axes)) {
        return Some(contiguous(wanted));
    }
    let (mut result, mut wanted) = (Vec::new(), wanted.iter().rev().peekable());
    // Each run of dimensions that follow one another in memory is shared out among new ones, fastest first.
    let (mut stride, mut length) = (&axes[axes.len() - 1].stride, Int::fixed(1));
    for (at, axis) in axes.iter().enumerate().rev() {
        length = length * &axis.extent;
        let slower = at.checked_sub(1).map(|at| &axes[at]);
        if slower.is_some_and(|next| {
            typical(&next.extent) == 1 || typical(&next.stride) == typical(&(&length * stride))
        }) {
            continue;
        }
        let mut taken = Int::fixed(1);
        while let Some(extent) =
            wanted.next_if(|extent| typical(&taken) < typical(&length) || typical(extent) == 1)
        {
            result.push(Axis { extent: extent.clone(), stride: &taken * stride });
            taken = taken * extent;
        }
        if typical(&taken) != typical(&length) {
            return None;
        }
        (stride, length) = (slower.map_or(stride, |next| &next.stride), Int::fixed(1));
    }
    result.reverse();
    wanted.next().is_none().then_some(result)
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
