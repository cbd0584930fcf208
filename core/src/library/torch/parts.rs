//! Views of part of one dimension of an array, and ways to cut it into several.

use super::array::{Array, Family};
use super::geometry::dimension;
use super::methods::{known, this};
use crate::eval::{Call, Native, Outcome, Unknown, Value};
use crate::view::Elements;

/// More parts than this are not listed.
const MAX_PARTS: i128 = 64;

pub(super) const METHODS: &[Native] = &[
    Native::new("narrow", |call| {
        let array = this(call)?;
        let at = dimension(known(call, 1, "dim")?, array.axes.len())?;
        part(&array, at, known(call, 2, "start")?, known(call, 3, "length")?).into_value()
    }),
    Native::new("select", |call| {
        let array = this(call)?;
        let at = dimension(known(call, 1, "dim")?, array.axes.len())?;
        without(part(&array, at, known(call, 2, "index")?, 1), at)
    }),
    Native::new("unbind", |call| {
        let (array, at, extent) = whole(call, 1)?;
        let parts = cut(&array, at, even(extent, 1)?).map(|part| without(part, at));
        parts.collect::<Result<Vec<_>, _>>().map(Value::tuple)
    }),
    Native::new("chunk", |call| {
        let ((array, at, extent), count) = (whole(call, 2)?, known(call, 1, "chunks")?.max(1));
        listed(cut(&array, at, even(extent, (extent + count - 1) / count)?))
    }),
    Native::new("split", |call| {
        let (array, at, extent) = whole(call, 2)?;
        let lengths = match (array.family, call.required(1, "split_size_or_sections")?) {
            (Family::Torch, length @ Value::Int(_)) => even(extent, length.as_known()?)?,
            (Family::Torch, lengths) => {
                call.machine.items(&lengths)?.iter().map(Value::as_known).collect::<Result<_, _>>()?
            }
            (Family::Numpy, count @ Value::Int(_)) => even(extent, extent / count.as_known()?.max(1))?,
            (Family::Numpy, starts) => {
                let starts = call
                    .machine
                    .items(&starts)?
                    .iter()
                    .map(Value::as_known)
                    .collect::<Result<Vec<_>, _>>()?;
                let ends: Vec<i128> =
                    [0].into_iter().chain(starts).chain([extent]).map(|at| at.min(extent)).collect();
                ends.windows(2).map(|pair| pair[1] - pair[0]).collect()
            }
        };
        if !lengths.iter().all(|length| (0..=extent).contains(length))
            || lengths.iter().try_fold(extent, |left, length| left.checked_sub(*length)) != Some(0)
        {
            return Err(Unknown::because("the parts of an array do not add up to it"));
        }
        listed(cut(&array, at, lengths))
    }),
];

/// The array, the dimension that the argument at `position` names, and its extent.
fn whole(call: &Call, position: usize) -> Result<(Array, usize, i128), Unknown> {
    let array = this(call)?;
    let at = call.optional(position, "dim").or_else(|| call.optional(position, "axis"));
    let at = dimension(at.map_or(Ok(0), |at| at.as_known())?, array.axes.len())?;
    let extent = array.plain(&array.axes[at].extent).as_known()?;
    Ok((array, at, extent))
}

/// Parts of this length, of which the last may be shorter.
fn even(extent: i128, length: i128) -> Result<Vec<i128>, Unknown> {
    if length < 1 || extent / length > MAX_PARTS {
        return Err(Unknown::because("an array is cut into too many parts to follow"));
    }
    Ok((0..=extent / length).map(|at| length.min(extent - at * length)).filter(|&own| own > 0).collect())
}

fn cut(array: &Array, at: usize, lengths: Vec<i128>) -> impl Iterator<Item = Array> {
    lengths.into_iter().scan(0, move |start, length| {
        *start += length;
        Some(part(array, at, *start - length, length))
    })
}

fn listed(parts: impl Iterator<Item = Array>) -> Outcome {
    parts.map(Array::into_value).collect::<Result<Vec<_>, _>>().map(Value::tuple)
}

/// A negative `start` counts from the end.
fn part(array: &Array, at: usize, start: i128, length: i128) -> Array {
    let (mut part, axis) = (array.clone(), &array.axes[at]);
    let start = if start < 0 { &axis.extent + start } else { start.into() };
    part.pointer = array.pointer.advanced(&Elements(&axis.stride * start));
    part.axes[at].extent = length.into();
    part
}

fn without(mut array: Array, at: usize) -> Outcome {
    array.axes.remove(at);
    array.into_value()
}
