//! Triton's types: `tl.int32`, pointers to them, and `tl.constexpr`.

use crate::eval::{Fingerprint, Machine, Model, Native, Outcome, Unknown, Value};
use crate::hardware::Tile;
use crate::library::python::first_argument;
use crate::source::Span;
use crate::view::ElementType;

/// As an annotation it marks a parameter. Called, it wraps a global so that kernels may read it.
const CONSTEXPR: Native = Native::new("tl.constexpr", first_argument);

pub(super) fn named(name: &str) -> Option<Value> {
    Some(match name {
        "constexpr" => CONSTEXPR.into(),
        "pointer_type" => Native::new("pointer_type", |call| {
            Ok(Value::model(PointerType(call.required(0, "element_ty")?.as_element())))
        })
        .into(),
        "int1" => ElementType::Bool.into(),
        "float8e4nv" => ElementType::F8E4M3.into(),
        "float8e5" => ElementType::F8E5M2.into(),
        _ => ElementType::from_name(name).filter(|_| name.ends_with(|c: char| c.is_ascii_digit()))?.into(),
    })
}

pub(super) fn is_constexpr(annotation: &Value) -> bool {
    match annotation {
        Value::Native(native) => native.name == CONSTEXPR.name,
        Value::Text(text) => text.ends_with("constexpr"),
        _ => false,
    }
}

/// The type that an annotation gives a scalar. Python's `int` means 32 bits, whatever the value.
pub(super) fn annotated(annotation: &Value) -> Option<ElementType> {
    match annotation {
        Value::Element(element) => Some(*element),
        Value::Text(name) => ElementType::from_name(name.rsplit('.').next()?),
        Value::Native(builtin) => ElementType::from_name(builtin.name),
        _ => None,
    }
}

pub(super) fn pointee(annotation: &Value) -> Option<ElementType> {
    annotation.as_model::<PointerType>()?.0
}

pub(super) fn of(block: &Tile) -> Outcome {
    match block.memory {
        Some(_) => Ok(Value::model(PointerType(block.element))),
        None => element_or_unknown(block.element),
    }
}

pub(super) fn element_or_unknown(element: Option<ElementType>) -> Outcome {
    element.map(Value::Element).ok_or_else(|| Unknown::because("its type is not known"))
}

#[derive(Debug)]
pub(super) struct PointerType(pub(super) Option<ElementType>);

impl Model for PointerType {
    fn kind(&self) -> &'static str {
        "a pointer type"
    }

    fn attribute(&self, this: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        match name {
            "element_ty" => Some(element_or_unknown(self.0)),
            "scalar" => Some(Ok(this.clone())),
            _ => None,
        }
    }

    fn is_same(&self, other: &Value) -> bool {
        other.as_model::<PointerType>().is_some_and(|other| self.0.is_some() && other.0 == self.0)
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.data(self.0);
    }
}

pub(super) fn attribute(element: ElementType, name: &str) -> Option<Value> {
    use ElementType::*;
    let answer = match name {
        "scalar" | "element_ty" => return Some(element.into()),
        "primitive_bitwidth" | "int_bitwidth" => {
            return Some(Value::int(if element == Bool { 1 } else { element.bits() }));
        }
        "is_floating" => element.is_float(),
        "is_int" => !element.is_float(),
        "is_int_signed" => matches!(element, Signed(_)),
        "is_int_unsigned" => matches!(element, Unsigned(_) | Bool),
        "is_fp8" => element.is_float() && element.bits() == 8,
        _ => ElementType::from_name(name.strip_prefix("is_")?)? == element,
    };
    Some(Value::from(Native::new("test of a type", first_argument)).bound_to(answer.into()))
}
