//! What overload resolution and deduction need to know about C++ types.

use super::convert::Braces;
use super::types::{Type, type_of, unaligned};
use crate::eval::{Absent, Fit, Generic, Machine, Types, Value};
use crate::ir::Parameter;
use crate::layout::Layout;
use crate::library::cute_cpp;
use crate::num::{Input, InputKind, Int};
use crate::view::ElementType;

pub(super) struct Matching;

fn all(answers: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let answers: Vec<_> = answers.into_iter().collect();
    if answers.contains(&Some(false)) {
        Some(false)
    } else {
        answers.into_iter().all(|it| it.is_some()).then_some(true)
    }
}

fn is_same_entry(a: &Int, b: &Int) -> bool {
    a.static_value() == b.static_value() && (a.is_static() || a.ty() == b.ty())
}

fn is_same_layout(a: &Layout, b: &Layout) -> bool {
    a.modes().is_congruent(b.modes())
        && a.swizzled().map(|outer| outer.swizzle) == b.swizzled().map(|outer| outer.swizzle)
        && a.modes().leaves().zip(b.modes().leaves()).all(|(a, b)| {
            is_same_entry(&a.extent, &b.extent)
                && is_same_entry(&a.stride.scale, &b.stride.scale)
                && a.stride.basis == b.stride.basis
        })
}

/// In a tuple, a run-time integer stands for its type.
fn item_type(item: &Value) -> Value {
    match item {
        Value::Int(int) if !int.is_static() => {
            ElementType::of_int(int.ty()).map_or(item.clone(), Value::Element)
        }
        _ => item.clone(),
    }
}

pub(super) fn is_same(a: &Value, b: &Value) -> Option<bool> {
    match (a, b) {
        _ if a.as_model::<Absent>().is_some() || b.as_model::<Absent>().is_some() => Some(false),
        (Value::Int(a), Value::Int(b)) => Some(a.known()? == b.known()?),
        (Value::Tuple(a), Value::Tuple(b)) if a.len() == b.len() => {
            all(a.iter().zip(b.iter()).map(|(a, b)| is_same(&item_type(a), &item_type(b))))
        }
        (Value::Layout(a), Value::Layout(b)) => Some(is_same_layout(a, b)),
        (Value::Tensor(a), Value::Tensor(b)) => (!is_same_layout(a.layout(), b.layout())).then_some(false),
        _ if a.is_same(b) => Some(true),
        // Two tags of one family, such as `layout::RowMajor` and `layout::ColumnMajor`.
        (Value::External(a), Value::External(b)) => {
            let ((a_family, a), (b_family, b)) = (a.rsplit_once('.')?, b.rsplit_once('.')?);
            (a_family.rsplit('.').next() == b_family.rsplit('.').next()).then(|| a == b)
        }
        (Value::Unknown(_) | Value::External(_), _) | (_, Value::Unknown(_) | Value::External(_)) => None,
        (Value::Element(ElementType::Opaque(_)), Value::Class(_))
        | (Value::Class(_), Value::Element(ElementType::Opaque(_))) => None,
        (Value::Model(own), Value::Model(other)) => match (a.as_model(), b.as_model()) {
            (Some(Type::Void), Some(Type::Void))
            | (Some(Type::Dim3), Some(Type::Dim3))
            | (Some(Type::Tensor), Some(Type::Tensor)) => Some(true),
            (Some(Type::Pointer(a)), Some(Type::Pointer(b)))
            | (Some(Type::Optional(a)), Some(Type::Optional(b))) => is_same(a, b),
            (Some(a), Some(b)) if std::mem::discriminant::<Type>(a) != std::mem::discriminant(b) => {
                Some(false)
            }
            _ => (own.kind() != other.kind()).then_some(false),
        },
        _ => Some(false),
    }
}

impl Types for Matching {
    fn type_of(&self, machine: &mut Machine, value: &Value) -> Value {
        type_of(machine, value)
    }

    fn arguments_of(&self, constructor: &str, ty: &Value) -> Result<Vec<Value>, Fit> {
        match (constructor, unaligned(ty).as_model()) {
            ("cpp.pointer" | "cpp.array", Some(Type::Pointer(element))) => {
                Ok(vec![element.clone(), Value::None])
            }
            (
                "cpp.pointer" | "cpp.array" | "array" | "Array" | "array_aligned",
                Some(Type::Array { element, length, .. }),
            ) => Ok(vec![element.clone(), length.clone().map_or_else(Value::Unknown, Value::Int)]),
            ("vector" | "host_vector" | "device_vector", Some(Type::Vector(element, _))) => {
                Ok(vec![element.clone()])
            }
            ("optional", Some(Type::Optional(inner))) => Ok(vec![inner.clone()]),
            (_, Some(Type::Accessor(accessor))) => accessor.arguments(constructor).ok_or(Fit::No),
            // The address of an object is that object.
            ("cpp.pointer", _) if matches!(ty, Value::Class(_)) => Ok(vec![ty.clone()]),
            (
                "cpp.pointer" | "cpp.array" | "array" | "Array" | "vector" | "host_vector" | "device_vector",
                _,
            ) => Err(Fit::No),
            _ => cute_cpp::arguments_of(constructor, ty).map(|arguments| {
                arguments
                    .iter()
                    .map(|it| if matches!(ty, Value::Tuple(_)) { item_type(it) } else { it.clone() })
                    .collect()
            }),
        }
    }

    fn is_same(&self, a: &Value, b: &Value) -> Option<bool> {
        is_same(a, b)
    }

    fn accepts(&self, ty: &Value, value: &Value) -> Fit {
        let or_converted = |is_exact| if is_exact { Fit::EXACT } else { Fit::CONVERTED };
        match (ty, ty.as_model(), value) {
            (Value::Unknown(_) | Value::External(_), ..) | (.., Value::External(_)) => Fit::Maybe,
            (Value::Element(_), ..) | (_, Some(_), _) if matches!(value, Value::Unknown(it) if it.is_layout()) => {
                Fit::No
            }
            (.., Value::Unknown(_)) => Fit::Maybe,
            _ if value.as_model::<Braces>().is_some() || ty.as_model::<Generic>().is_some() => Fit::Maybe,
            (Value::Element(element), _, Value::Int(int)) => {
                or_converted(!int.is_static() && element.int_type() == Some(int.ty()))
            }
            (Value::Element(element), _, Value::Float(_)) => or_converted(element.is_float()),
            (Value::Module(..), _, Value::Int(_)) | (_, Some(Type::Dim3), Value::Int(_)) => Fit::CONVERTED,
            (Value::Int(_), _, Value::Int(int)) if !int.is_static() => Fit::No,
            (Value::Class(class), _, Value::Object(object)) => {
                match object.class.lineage().position(|own| own.members == class.members) {
                    Some(distance) => or_converted(distance == 0),
                    None => Fit::No,
                }
            }
            (_, Some(Type::Array { length: Ok(wanted), is_class: true, .. }), Value::Pointer(pointer))
                if pointer.array().and_then(|it| it.length.as_ref()?.equals(wanted)) == Some(false) =>
            {
                Fit::No
            }
            (
                _,
                Some(Type::Pointer(pointee) | Type::Array { element: pointee, .. }),
                Value::Pointer(pointer),
            ) => match (pointee, pointer.element) {
                (Value::Element(wanted), Some(given)) => Fit::exact_if(Some(*wanted == given)),
                _ => Fit::CONVERTED,
            },
            (_, Some(Type::Pointer(_)), Value::Int(int)) if int.known() == Some(0) => Fit::CONVERTED,
            (_, Some(Type::Optional(_)), _) => Fit::CONVERTED,
            (
                _,
                Some(_),
                Value::Module(..) | Value::Object(_) | Value::Model(_) | Value::Applied(_) | Value::Text(_),
            ) => Fit::CONVERTED,
            (Value::Tuple(types), _, Value::Tuple(items)) if types.len() == items.len() => {
                or_converted(is_same(ty, value) == Some(true))
            }
            _ => Fit::exact_if(is_same(ty, value)),
        }
    }

    fn any_constant(&self, declared: &Value, generic: &Parameter) -> Option<Value> {
        let constant = Input::named(&generic.name, declared.as_element()?.int_type()?);
        Some(constant.kind(InputKind::Constant).originating_at(generic.span).int().into())
    }

    fn constant(&self, declared: &Value, value: Value) -> Value {
        match (declared, &value) {
            (Value::Element(element), Value::Int(int)) => element
                .int_type()
                .map_or(value.clone(), |ty| int.to_runtime(ty, None).wrapped_by_definition().into()),
            _ => value,
        }
    }
}
