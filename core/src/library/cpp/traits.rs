//! `<type_traits>`, and CUTLASS's sizes of types.

use super::matching::is_same;
use super::types::{Type, bits_of};
use crate::eval::{Absent, Call, Fingerprint, Machine, Model, Native, Outcome, Unknown, Value};
use crate::num::{Int, IntType};
use crate::source::Span;
use crate::view::ElementType;

/// A trait whose answer is its member `type`.
#[derive(Debug)]
struct Holder(Value);

impl Model for Holder {
    fn kind(&self) -> &'static str {
        "a type trait"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.value(&self.0);
    }

    fn attribute(&self, _: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        (name == "type").then(|| Ok(self.0.clone()))
    }
}

/// A constant of the language, such as `Int<4>::value`. To CuTe it is a run-time value.
pub(crate) fn constant(int: &Int) -> Value {
    int.to_runtime(int.machine_type(), None).into()
}

/// The answer of a trait, or of its `_t` form.
pub(crate) fn of_type(call: &Call, ty: Value) -> Outcome {
    Ok(if call.name.ends_with("_t") { ty } else { Value::model(Holder(ty)) })
}

/// The answer of a trait, or of its `_v` form.
pub(crate) fn of_value(call: &Call, value: i128, ty: IntType) -> Outcome {
    Ok(if call.name.ends_with("_v") { Int::runtime(value, ty) } else { Int::fixed_as(value, ty) }.into())
}

fn first(call: &Call) -> Outcome {
    call.required(0, "type")
}

fn conditional(call: &mut Call) -> Outcome {
    let (then, otherwise) = (call.required(1, "then")?, call.required(2, "otherwise")?);
    match first(call)?.as_known() {
        Ok(condition) => of_type(call, if condition != 0 { then } else { otherwise }),
        Err(unknown) if matches!(then, Value::Layout(_)) => of_type(call, unknown.into_layout().into()),
        Err(unknown) => Err(unknown),
    }
}

fn enable_if(call: &mut Call) -> Outcome {
    let ty = call.given(1, "type").unwrap_or_else(|| Value::model(Type::Void));
    of_type(call, if first(call)?.as_known()? != 0 { ty } else { Value::model(Absent) })
}

/// Qualifiers and references are not part of the model, so removing them changes nothing.
fn unchanged(call: &mut Call) -> Outcome {
    of_type(call, first(call)?)
}

fn remove_pointer(call: &mut Call) -> Outcome {
    let ty = first(call)?;
    of_type(call, if let Some(Type::Pointer(pointee)) = ty.as_model() { pointee.clone() } else { ty })
}

fn same(call: &mut Call) -> Outcome {
    let (a, b) = (first(call)?, call.required(1, "other")?);
    let undecided =
        || Value::first_unknown([&a, &b]).unwrap_or_else(|| Unknown::because("two types cannot be compared"));
    of_value(call, is_same(&a, &b).ok_or_else(undecided)?.into(), IntType::Bool)
}

fn property(call: &mut Call) -> Outcome {
    let ty = first(call)?;
    ty.unknown_part().map_or(Ok(()), Err)?;
    let element = if let Value::Element(element) = ty { Some(element) } else { None };
    let integer = element.and_then(ElementType::int_type);
    let holds = match call.name.trim_end_matches("_v") {
        "is_void" => matches!(ty.as_model(), Some(Type::Void)),
        "is_pointer" => matches!(ty.as_model(), Some(Type::Pointer(_))),
        "is_floating_point" => matches!(element, Some(ElementType::F32 | ElementType::F64)),
        "is_unsigned" => integer.is_some_and(|ty| !ty.is_signed()),
        // `std` and CuTe disagree about static integers.
        _ if matches!(ty, Value::Int(_)) => {
            return Err(Unknown::because("it is not known whose `is_integral` is meant"));
        }
        _ => integer.is_some(),
    };
    of_value(call, holds.into(), IntType::Bool)
}

fn size_in(call: &mut Call) -> Outcome {
    let bits = bits_of(call.machine, &first(call)?)?;
    of_value(call, if call.name.starts_with("sizeof_bits") { bits } else { (bits + 7) / 8 }, IntType::I32)
}

fn unsigned(call: &mut Call) -> Outcome {
    let bits = first(call)?.as_known()? * if call.name.starts_with("uint_byte") { 8 } else { 1 };
    let bits = u32::try_from(bits).ok().filter(|bits| (1..=256).contains(bits));
    of_type(
        call,
        ElementType::Unsigned(bits.ok_or_else(|| Unknown::because("there is no integer of that width"))?)
            .into(),
    )
}

fn integral_constant(call: &mut Call) -> Outcome {
    let ty = if let Value::Element(element) = first(call)? { element.int_type() } else { None };
    match call.required(1, "value")? {
        Value::Int(value) => {
            Ok(Int::fixed_as(Value::Int(value).as_known()?, ty.unwrap_or(IntType::I32)).into())
        }
        other => Err(other.is_not("an integer")),
    }
}

pub(super) const TEMPLATES: &[Native] = crate::library::natives![
    conditional => "conditional",
    enable_if => "enable_if" "enable_if_t",
    unchanged => "decay" "decay_t" "remove_cv" "remove_cv_t" "remove_cvref" "remove_cvref_t" "remove_const" "remove_const_t",
    unchanged => "remove_reference" "remove_reference_t" "type_identity" "type_identity_t",
    remove_pointer => "remove_pointer" "remove_pointer_t",
    same => "is_same" "is_same_v",
    property => "is_void" "is_void_v" "is_pointer" "is_pointer_v" "is_floating_point" "is_floating_point_v",
    property => "is_unsigned" "is_unsigned_v" "is_integral" "is_integral_v",
    size_in => "sizeof_bits" "sizeof_bits_v" "sizeof_bytes" "sizeof_bytes_v",
    unsigned => "uint_bit" "uint_bit_t" "uint_byte" "uint_byte_t",
    integral_constant => "integral_constant" "constant",
    |call| Ok((first(call)?.as_known()? != 0).into()) => "bool_constant",
];
