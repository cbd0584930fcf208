//! `slice(axis, start, stop)`, which worksheets and cuTile share. The thing sliced is argument 0.

use crate::eval::{Arithmetic, Call, Obligation, Purpose, SliceRange, Unknown, Value};
use crate::layout::{self, Dialect, Tree};
use crate::num::{Int, IntType};
use crate::source::Language;
use crate::view::{Tensor, widened};

/// The argument `axis`, counted from 0. If the rank is not known, a negative axis stays negative.
pub(super) fn axis(call: &mut Call, rank: Option<usize>) -> Result<i128, Unknown> {
    let axis = integer(call, 1, "axis")?;
    let Some(axis) = axis.known() else {
        return Err(if axis.is_shown() {
            call.machine.refuse_slice("the axis of a slice must be a constant".into(), call.span)
        } else {
            Unknown::because("the axis is not known")
        });
    };
    match rank.map(|rank| rank as i128) {
        Some(rank) if !(-rank..rank).contains(&axis) => {
            let reason =
                format!("there is no axis {axis}: with rank {rank}, axes run from {} to {}", -rank, rank - 1);
            Err(call.machine.refuse_slice(reason, call.span))
        }
        Some(rank) => Ok(axis.rem_euclid(rank)),
        None => Ok(axis),
    }
}

/// The view that the arguments `start` and `stop` take of mode `mode`, which the user calls `axis`.
/// A toolchain that `widens` multiplies the start by the stride in 64 bits.
pub(super) fn half_open(
    call: &mut Call,
    parent: &Tensor,
    mode: usize,
    axis: i128,
    widens: bool,
) -> Result<Tensor, Unknown> {
    let range = SliceRange::HalfOpen { start: integer(call, 2, "start")?, stop: integer(call, 3, "stop")? };
    let view = call.machine.slice(parent, mode, format!("axis {axis}"), range, call.span)?;
    if let Some(slice) = view.sliced_from().filter(|slice| !slice.distance.is_static()) {
        let start = if widens { widened(&slice.start) } else { slice.start.clone() };
        let layout::Offset { value, terms, .. } =
            parent.layout().get(&[mode])?.plain().offset(&Tree::Leaf(Some(start)), Dialect::Exact)?;
        let distance = value.as_leaf().filter(|_| widens).unwrap_or(&slice.distance);
        let offset = Arithmetic::new(distance.clone(), Purpose::Offset);
        call.oblige(Obligation::Arithmetic(Arithmetic {
            element: parent.element(),
            tensor: Some(parent.clone()),
            terms,
            ..offset
        }));
    }
    Ok(view)
}

fn integer(call: &mut Call, position: usize, name: &str) -> Result<Int, Unknown> {
    let value = call.required(position, name)?;
    let found = match &value {
        Value::Int(int) if int.ty().is_signed() => return Ok(int.clone()),
        Value::Int(int) => format!("is a {}", int.ty()),
        Value::Float(float) => format!("is {float:?}"),
        Value::None | Value::Text(_) | Value::Tuple(_) | Value::List(_) => format!("is {}", value.kind()),
        // The other bound can still be checked. In a worksheet, an unknown is a mistake already reported.
        Value::Unknown(_) if call.machine.language() != Language::Worksheet => {
            return Ok(Int::opaque(name, IntType::I32));
        }
        _ => return Err(value.is_not("an integer")),
    };
    Err(call
        .machine
        .refuse_slice(format!("a slice's `{name}` must be a signed integer, but {found}"), call.span))
}
