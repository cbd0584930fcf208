//! Kinds. They count bytes, as in flang, nvfortran and gfortran.

use super::array::Array;
use super::real::Real;
use crate::eval::{Call, Outcome, Unknown, Value};
use crate::num::{Int, IntType};
use crate::view::ElementType;

pub(super) fn default_integer(value: impl Into<i128>) -> Value {
    Int::fixed_as(value.into(), IntType::I32).into()
}

/// The named constants of `iso_fortran_env`, `iso_c_binding` and `cudafor`.
pub(super) fn constant(name: &str) -> Option<Value> {
    Some(default_integer(match name {
        "int8" | "c_int8_t" | "c_bool" | "c_char" => 1,
        "int16" | "c_int16_t" | "c_short" | "real16" => 2,
        "int32" | "c_int32_t" | "c_int" | "real32" | "c_float" | "c_float_complex" => 4,
        "int64" | "c_int64_t" | "c_long" | "c_long_long" | "c_size_t" | "c_intptr_t" | "c_ptrdiff_t" => 8,
        "real64" | "c_double" | "c_double_complex" | "cuda_count_kind" | "cuda_stream_kind" => 8,
        "real128" => 16,
        "warpsize" => 32,
        _ => return None,
    }))
}

pub(super) fn element(name: &str, kind: Option<i128>) -> Result<ElementType, Unknown> {
    let unknown = || Unknown::because(format!("the type `{name}` of this kind is not modelled"));
    let bits = 8 * u32::try_from(kind.unwrap_or(4))
        .ok()
        .filter(|kind| (1..=32).contains(kind))
        .ok_or_else(unknown)?;
    Ok(match (name, bits / 8) {
        ("integer", _) => ElementType::Signed(bits),
        ("byte", _) => ElementType::Signed(8),
        ("real", 2) => ElementType::F16,
        ("real", 3) => ElementType::BF16,
        ("real", 4) => ElementType::F32,
        ("real", 8) | ("doubleprecision", _) => ElementType::F64,
        ("real", 10 | 16) => ElementType::Opaque(128),
        ("complex", 2 | 4 | 8 | 16) => ElementType::Complex(2 * bits),
        ("complex*", _) => ElementType::Complex(bits),
        ("doublecomplex", _) => ElementType::Complex(128),
        ("logical", _) => ElementType::Opaque(bits),
        _ => return Err(unknown()),
    })
}

pub(super) fn intrinsic_type(call: &mut Call) -> Outcome {
    let kind = call.optional(1, "kind").as_ref().map(Value::as_known).transpose()?;
    element(call.required(0, "name")?.as_text()?, kind).map(Value::Element)
}

/// Takes its kind and its value.
pub(super) fn real_literal(call: &mut Call) -> Outcome {
    let element = call.required(0, "kind")?.as_known().and_then(|kind| element("real", Some(kind))).ok();
    let Some(Value::Float(value)) = call.optional(1, "value") else { return Ok(Real::of(element)) };
    let whole = (value.fract() == 0.0 && value < 1e18).then(|| [Int::fixed(value as i128), Int::fixed(1)]);
    Ok(Real::known(element, Some(value), whole))
}

/// The integer type that the argument `kind` names.
pub(super) fn result_type(call: &Call, position: usize) -> Result<IntType, Unknown> {
    let kind = call.optional(position, "kind").as_ref().map(Value::as_known).transpose()?;
    element("integer", kind)?
        .int_type()
        .ok_or_else(|| Unknown::because("integers of this kind are not modelled"))
}

/// The type of a scalar, or of an array's elements.
pub(super) fn type_of(value: &Value) -> Result<ElementType, Unknown> {
    let element = match (value, value.as_model::<Array>(), value.as_model::<Real>()) {
        (Value::Int(int), ..) => ElementType::of_int(int.ty())
            .filter(|_| int.ty() != IntType::Bool)
            .or(Some(ElementType::Signed(32))),
        (_, Some(array), _) => {
            let first = array.contents.as_ref().and_then(|items| items.first());
            array.tensor.element().or(first.and_then(|first| ElementType::of_int(first.ty())))
        }
        (_, _, real) => real.and_then(|real| real.element),
    };
    element.ok_or_else(|| value.unknown_part().unwrap_or_else(|| Unknown::because("its type is not known")))
}

pub(super) fn kind(call: &mut Call) -> Outcome {
    Ok(default_integer(match type_of(&call.required(0, "x")?)? {
        ElementType::Complex(bits) => bits / 16,
        element => element.bits() / 8,
    }))
}

pub(super) fn selected_real_kind(call: &mut Call) -> Outcome {
    let wanted = |position, name| call.optional(position, name).map_or(Ok(0), |value| value.as_known());
    let (digits, exponent) = (wanted(0, "p")?, wanted(1, "r")?);
    let kinds = [(4, 6, 37), (8, 15, 307), (16, 33, 4931)];
    let kind = kinds.into_iter().find(|&(_, p, r)| digits <= p && exponent <= r);
    Ok(default_integer(kind.map_or(-1, |(kind, ..)| kind)))
}

pub(super) fn selected_int_kind(call: &mut Call) -> Outcome {
    let digits = call.required(0, "r")?.as_known()?;
    let kind = [(1, 2), (2, 4), (4, 9), (8, 18), (16, 38)].into_iter().find(|&(_, most)| digits <= most);
    Ok(default_integer(kind.map_or(-1, |(kind, _)| kind)))
}
