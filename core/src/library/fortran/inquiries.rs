//! The intrinsic functions that ask about an array or a type.

use super::array::{Array, Dimension, count, from_one, listed};
use super::kinds::{self, default_integer, result_type};
use super::locations::{Link, loaded};
use crate::eval::{Call, Native, Outcome, Unknown, Value};
use crate::num::{Input, Int, IntType};
use crate::view::Elements;

pub(super) const TABLE: &[Native] = &[
    Native::new("size", size),
    Native::new("shape", shape),
    Native::new("lbound", |call| bound(call, |dimension| dimension.lower)),
    Native::new("ubound", |call| bound(call, |Dimension { lower, extent }| lower + extent - 1)),
    Native::new("rank", rank),
    Native::new("allocated", is_allocated),
    Native::new("associated", is_allocated),
    Native::new("sizeof", bytes),
    Native::new("c_sizeof", bytes),
    Native::new("storage_size", |call| {
        Ok(Int::fixed_as(kinds::type_of(&call.required(0, "a")?)?.bits().into(), result_type(call, 1)?)
            .into())
    }),
    Native::new("bit_size", |call| integer_model(call, |ty, bits| Int::fixed_as(bits, ty))),
    Native::new("huge", |call| integer_model(call, |ty, _| Int::fixed_as(ty.range().hi(), ty))),
    Native::new("digits", |call| integer_model(call, |_, bits| Int::fixed_as(bits - 1, IntType::I32))),
    Native::new("range", |call| {
        integer_model(call, |ty, _| Int::fixed_as(ty.range().hi().ilog10().into(), IntType::I32))
    }),
    Native::new("kind", kinds::kind),
    Native::new("selected_real_kind", kinds::selected_real_kind),
    Native::new("selected_int_kind", kinds::selected_int_kind),
    Native::new("command_argument_count", argument_count),
    Native::new("iargc", argument_count),
];

/// An empty dimension runs from 1 to 0, whatever was declared.
fn dimensions(array: &Value) -> Result<Vec<Dimension>, Unknown> {
    let normal = |own: Dimension| if own.extent.known() == Some(0) { from_one(own.extent) } else { own };
    Ok(Array::of(array)?.dimensions().into_iter().map(normal).collect())
}

/// The position of the dimension that the argument `dim` names.
pub(super) fn axis(dim: &Value, rank: usize) -> Result<usize, Unknown> {
    let axis = usize::try_from(dim.as_known()? - 1).ok().filter(|&axis| axis < rank);
    axis.ok_or_else(|| Unknown::because("the array has no such dimension"))
}

/// An inquiry's answer in the kind that the argument at `position` asks for.
fn in_kind(call: &Call, position: usize, answer: &Int) -> Result<Int, Unknown> {
    Ok(answer.cast_at(result_type(call, position)?, Some(call.span)))
}

fn bound(call: &mut Call, part: fn(Dimension) -> Int) -> Outcome {
    let all = dimensions(&call.required(0, "array")?)?.into_iter().map(|own| in_kind(call, 2, &part(own)));
    let mut all: Vec<Int> = all.collect::<Result<_, _>>()?;
    match call.optional(1, "dim") {
        Some(dim) => Ok(all.swap_remove(axis(&dim, all.len())?).into()),
        None => listed(all),
    }
}

fn size(call: &mut Call) -> Outcome {
    let size = match (call.optional(1, "dim"), &Array::of(&call.required(0, "array")?)?.extents()[..]) {
        (Some(dim), extents) => extents[axis(&dim, extents.len())?].clone(),
        (None, [only]) => only.clone(),
        (None, extents) => count(extents.iter().cloned()),
    };
    Ok(in_kind(call, 2, &size)?.into())
}

fn shape(call: &mut Call) -> Outcome {
    let extents = Array::of(&call.required(0, "source")?)?.extents();
    listed(extents.iter().map(|extent| in_kind(call, 1, extent)).collect::<Result<_, _>>()?)
}

fn rank(call: &mut Call) -> Outcome {
    Ok(default_integer(Array::of(&call.required(0, "a")?)?.lower.len() as i128))
}

fn is_allocated(call: &mut Call) -> Outcome {
    let named = ["array", "scalar", "pointer"].into_iter().find_map(|keyword| call.given(0, keyword));
    let object = named.ok_or_else(|| Unknown::mistake("`allocated` and `associated` need an argument"))?;
    let holds = match (Array::in_variable(&loaded(call.machine, &object)), object.as_model::<Link>()) {
        (Some(array), _) => array.is_allocated,
        (_, link) => link.and_then(|link| link.is_associated),
    };
    let holds = match call.optional(1, "target") {
        Some(target) if holds == Some(true) => {
            object.as_model::<Link>().zip(target.as_model()).and_then(|(ours, theirs)| ours.points_to(theirs))
        }
        _ => holds,
    };
    Ok(holds
        .map_or_else(|| Int::opaque("?", IntType::Bool), |holds| Int::runtime(holds.into(), IntType::Bool))
        .into())
}

fn bytes(call: &mut Call) -> Outcome {
    let value = call.required(0, "x")?;
    let elements = value.as_model::<Array>().map_or(Int::fixed(1), Array::size);
    Ok(Elements(elements).size(kinds::type_of(&value)?).0.cast(IntType::I64).into())
}

/// What `answer` makes of the type of an integer argument and of its bits.
fn integer_model(call: &mut Call, answer: fn(IntType, i128) -> Int) -> Outcome {
    let element = kinds::type_of(&call.given(0, "i").map_or_else(|| call.required(0, "x"), Ok)?)?;
    let ty =
        element.int_type().ok_or_else(|| Unknown::because("the limits of real numbers are not followed"))?;
    Ok(answer(ty, element.bits().into()).into())
}

fn argument_count(_: &mut Call) -> Outcome {
    Ok(Input::named("command_argument_count()", IntType::I32).limited_to(0, i128::MAX).int().into())
}
