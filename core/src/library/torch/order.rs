//! The order in memory that torch and numpy give the result of an operation on strided arrays.
//!
//! Both sort the axes by the strides of the operands, so that `x.T + 1` is column-major. They differ where the
//! operands disagree, and where a stride is 0.

use std::cmp::Ordering;

use super::array::Family;
use super::geometry::{Axis, contiguous, extents, is_contiguous, is_packed, packed, typical};
use crate::num::Int;

/// The order of `torch.channels_last`, slowest first, if there is one at this rank.
pub(super) fn channels_last(rank: usize) -> Option<Vec<usize>> {
    (4..=5).contains(&rank).then(|| [0].into_iter().chain(2..rank).chain([1]).collect())
}

pub(super) fn is_column_major(axes: &[Axis]) -> bool {
    is_packed(axes, (0..axes.len()).rev())
}

/// Whether torch takes these strides for those of `channels_last`, with or without gaps.
pub(super) fn suggests_channels_last(axes: &[Axis]) -> bool {
    let Some(order) = channels_last(axes.len()) else { return false };
    let (channel, mut least) = (typical(&axes[1].stride), 0);
    for at in order.into_iter().rev() {
        let stride = typical(&axes[at].stride);
        if channel == 0 || stride < least || (at == 0 && least == channel) {
            return false;
        }
        least = stride.saturating_mul(typical(&axes[at].extent));
    }
    true
}

/// Whether the elements fill a run of memory, each once.
fn is_dense(axes: &[Axis]) -> bool {
    is_packed(axes, by_stride(axes).into_iter())
}

pub(super) fn by_stride(axes: &[Axis]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..axes.len()).collect();
    order.sort_by_key(|&at| std::cmp::Reverse(typical(&axes[at].stride).abs()));
    order
}

/// The order of a copy that is to keep it, slowest first: numpy's `order="K"`.
pub(super) fn kept(axes: &[Axis]) -> Vec<usize> {
    if is_contiguous(axes) {
        (0..axes.len()).collect()
    } else if is_column_major(axes) {
        (0..axes.len()).rev().collect()
    } else {
        by_stride(axes)
    }
}

/// The axes of a copy: `torch.preserve_format`, or numpy's `order="K"`.
pub(super) fn like(family: Family, axes: &[Axis]) -> Vec<Axis> {
    let extents = extents(axes);
    match family {
        Family::Torch if is_dense(axes) => axes.to_vec(),
        Family::Torch => packed(&extents, torch_order(&extents, &[axes]).into_iter()),
        Family::Numpy => packed(&extents, kept(axes).into_iter()),
    }
}

/// The axes of the result of an elementwise operation, which has these extents.
pub(super) fn elementwise(family: Family, extents: &[Int], operands: &[&[Axis]]) -> Vec<Axis> {
    if family == Family::Numpy {
        return packed(extents, numpy_order(extents, operands).into_iter());
    }
    if operands.iter().all(|axes| axes.iter().map(|axis| &axis.extent).eq(extents)) {
        if operands.iter().all(|axes| is_contiguous(axes)) {
            return contiguous(extents);
        }
        if let Some(order) = channels_last(extents.len()).filter(|order| order.len() == 4)
            && operands.iter().all(|axes| is_packed(axes, order.iter().copied()))
        {
            return packed(extents, order.into_iter());
        }
        if let Some(first) =
            operands.first().filter(|first| is_dense(first) && operands.iter().all(|axes| axes == *first))
        {
            return first.to_vec();
        }
    }
    packed(extents, torch_order(extents, operands).into_iter())
}

/// The size of an operand's step along axis `at` of a result with these extents. It is 0 where it is broadcast.
fn step(operand: &[Axis], extents: &[Int], at: usize) -> i128 {
    let own = (operand.len() + at).checked_sub(extents.len()).map(|at| &operand[at]);
    let is_repeated = |axis: &&Axis| axis.extent.known() == Some(1) && extents[at].known() != Some(1);
    own.filter(|axis| !is_repeated(axis)).map_or(0, |axis| typical(&axis.stride).abs())
}

/// The first operand that moves along both of two axes says which is the slower.
fn torch_order(extents: &[Int], operands: &[&[Axis]]) -> Vec<usize> {
    let compare = |a: usize, b: usize| {
        let mut steps = operands.iter().map(|axes| (step(axes, extents, a), step(axes, extents, b)));
        steps.find_map(|steps| match steps {
            (0, _) | (_, 0) => None,
            (ours, theirs) if ours != theirs => Some(ours.cmp(&theirs)),
            _ => (typical(&extents[a]) > typical(&extents[b])).then_some(Ordering::Greater),
        })
    };
    let mut fastest_first: Vec<usize> = (0..extents.len()).rev().collect();
    for next in 1..fastest_first.len() {
        let mut moving = next;
        for earlier in (0..next).rev() {
            match compare(fastest_first[earlier], fastest_first[moving]) {
                Some(Ordering::Greater) => {
                    fastest_first.swap(earlier, moving);
                    moving = earlier;
                }
                Some(_) => break,
                None => {}
            }
        }
    }
    fastest_first.reverse();
    fastest_first
}

/// Two axes leave C's order only if all the operands that move along both agree.
pub(super) fn numpy_order(extents: &[Int], operands: &[&[Axis]]) -> Vec<usize> {
    let moving = |axes, at: usize| {
        Some(step(axes, extents, at)).filter(|&step| step != 0 && extents[at].known() != Some(1))
    };
    let is_faster =
        |a, b| unanimous(operands.iter().filter_map(|axes| Some(moving(axes, a)? < moving(axes, b)?)));
    let mut order = insertion_sorted((0..extents.len()).rev().collect(), is_faster);
    order.reverse();
    order
}

/// The order of `numpy.concatenate`, for which a stride of 0 is the fastest.
pub(super) fn concatenation_order(parts: &[&[Axis]], rank: usize) -> Vec<usize> {
    let moving = |axes: &[Axis], at: usize| {
        axes.get(at).filter(|axis| axis.extent.known() != Some(1)).map(|axis| typical(&axis.stride).abs())
    };
    let is_slower =
        |a, b| unanimous(parts.iter().filter_map(|axes| Some(moving(axes, a)? > moving(axes, b)?)));
    insertion_sorted((0..rank).collect(), is_slower)
}

/// `None` if there are no votes.
fn unanimous(votes: impl Iterator<Item = bool>) -> Option<bool> {
    votes.reduce(|all, vote| all && vote)
}

/// Moves each item in front of those that it `precedes`, and past those that it cannot be compared with.
fn insertion_sorted(mut items: Vec<usize>, precedes: impl Fn(usize, usize) -> Option<bool>) -> Vec<usize> {
    for next in 1..items.len() {
        let mut place = next;
        for earlier in (0..next).rev() {
            match precedes(items[next], items[earlier]) {
                Some(true) => place = earlier,
                Some(false) => break,
                None => {}
            }
        }
        items[place..=next].rotate_right(1);
    }
    items
}
