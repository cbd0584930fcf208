//! Subscripts of arrays that give views: integers, slices, `None` and `...`.

use super::array::{Array, Family};
use super::geometry::{self, Axis};
use super::methods::unit_axis;
use super::order;
use crate::eval::{Outcome, Unknown, Value};
use crate::num::Int;
use crate::source::Span;
use crate::view::{ElementType, Elements};

pub(super) fn view(array: &Array, index: &Value, span: Span) -> Outcome {
    let parts = if let Value::Tuple(parts) = index { &parts[..] } else { std::slice::from_ref(index) };
    let is_ellipsis = |part: &Value| matches!(part, Value::External(path) if path.ends_with(".Ellipsis"));
    let taken = parts.iter().filter(|part| !matches!(part, Value::None) && !is_ellipsis(part)).count();
    let too_many = || Unknown::because("an array has fewer dimensions than subscripts");
    let skipped = array.axes.len().checked_sub(taken).ok_or_else(too_many)?;

    let mut rest = array.axes.iter();
    let (mut axes, mut distance) = (Vec::new(), Int::fixed(0));
    for part in parts {
        match part {
            Value::None if array.family == Family::Numpy => {
                axes.push(Axis { extent: 1.into(), stride: 0.into() })
            }
            Value::None => axes.push(unit_axis(rest.as_slice().first())),
            _ if is_ellipsis(part) => axes.extend(rest.by_ref().take(skipped).cloned()),
            Value::Slice(bounds) => {
                let axis = rest.next().ok_or_else(too_many)?;
                let (start, cut) = sliced(axis, bounds)?;
                distance = distance + start * &axis.stride;
                axes.push(cut);
            }
            Value::Model(_) => return gathered(array, parts, axes.len(), span),
            _ => {
                let (axis, at) = (rest.next().ok_or_else(too_many)?, part.as_known()?);
                distance = distance + if at < 0 { &axis.extent + at } else { at.into() } * &axis.stride;
            }
        }
    }
    axes.extend(rest.cloned());
    if axes.is_empty() && array.family == Family::Numpy {
        return Err(Unknown::because("the values in an array are not followed"));
    }
    Array { pointer: array.pointer.advanced(&Elements(distance)), ..array.viewed(axes) }.into_value()
}

/// `array[:, positions]`: a copy, where one subscript is an array of integers and the others take all.
fn gathered(array: &Array, parts: &[Value], at: usize, span: Span) -> Outcome {
    let takes_all = |part: &&Value| matches!(part, Value::Slice(bounds) if bounds.iter().all(|bound| matches!(bound, Value::None)));
    let is_plain = parts.iter().filter(takes_all).count() + 1 == parts.len();
    let positions = parts
        .get(at)
        .and_then(Value::as_model::<Array>)
        .filter(|own| is_plain && geometry::is_contiguous(&own.axes));
    let Some(positions) = positions.filter(|own| matches!(own.pointer.element, Some(ElementType::Signed(_))))
    else {
        return Err(Unknown::because("this subscript by an array is not followed"));
    };
    // The array as it is seen from the result, and the positions likewise.
    let still = |axis: &Axis| Axis { extent: axis.extent.clone(), stride: 0.into() };
    let (mut source, mut chooser): (_, Vec<Axis>) =
        (array.axes.clone(), array.axes.iter().map(still).collect());
    source.splice(at..=at, positions.axes.iter().map(still));
    chooser.splice(at..=at, positions.axes.iter().cloned());
    let (extents, chosen) = (geometry::extents(&source), at..at + positions.axes.len());
    let axes = match array.family {
        Family::Torch => order::elementwise(array.family, &extents, &[&source, &chooser]),
        // The chosen dimensions are the slowest, wherever they stand.
        Family::Numpy => {
            let others = order::by_stride(&source).into_iter().filter(|at| !chosen.contains(at));
            geometry::packed(&extents, chosen.clone().chain(others))
        }
    };
    array.copied(axes, span).doubting(positions.doubt.clone()).into_value()
}

/// The first coordinate that a slice takes, and the axis that it leaves.
fn sliced(axis: &Axis, [start, stop, step]: &[Value; 3]) -> Result<(Int, Axis), Unknown> {
    let given = |part: &Value| if matches!(part, Value::None) { Ok(None) } else { part.as_known().map(Some) };
    let step = given(step)?.unwrap_or(1);
    if step == 0 {
        return Err(Unknown::because("a slice cannot step by 0"));
    }
    // Backwards, a slice runs from the last coordinate to just before the first.
    let (least, most) =
        if step > 0 { (Int::fixed(0), axis.extent.clone()) } else { (Int::fixed(-1), &axis.extent - 1) };
    let clamp = |at: i128| if at < 0 { (&axis.extent + at).maximum(&least) } else { most.minimum(at) };
    let (from, to) = if step > 0 { (&least, &most) } else { (&most, &least) };
    let (start, stop) = (given(start)?.map_or(from.clone(), clamp), given(stop)?.map_or(to.clone(), clamp));
    let extent = ((stop - &start) * step.signum()).maximum(0).ceil_div(step.abs());
    Ok((start, Axis { extent, stride: &axis.stride * step }))
}
