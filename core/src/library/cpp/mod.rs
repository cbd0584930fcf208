//! The C++ language and its standard library: types, conversions, objects and pointers.
//!
//! A scalar type is a [`Value::Element`] and a class a [`Value::Class`]. One of CuTe's types is the value
//! that it holds, and the remaining types are [`Type`]s.

mod access;
mod address;
mod construct;
mod convert;
mod matching;
mod memory;
mod operators;
mod optional;
mod record;
mod standard;
mod traits;
mod types;
mod vector;

pub(super) use access::listed_items;
pub(super) use address::accessed;
pub(super) use construct::{Fresh, instance};
pub(super) use convert::{convert, label_at};
pub(super) use memory::{address_in, allocate, outside, pointer_to, recast};
pub(super) use optional::{OPTIONAL, nothing};
pub(super) use standard::{allocated, forget_outputs, method_giving, transfer};
pub(super) use traits::{constant, of_type, of_value};
pub(super) use types::{Type, size_of, unsized_element};

use crate::eval::{
    Arguments, Call, Generic, Library, Machine, Mode, Native, Outcome, Overloads, Place, Purpose, Types,
    Unknown, Value,
};
use crate::ir::{Operator, Parameter, ParameterKind, UnaryOp};
use crate::num::{BinOp, InputKind, Int, IntType, Op};
use crate::source::Span;
use crate::syntax::cpp::{CALL_OPERATOR, INDEX_OPERATOR};
use crate::view::ElementType;

pub(super) struct Cpp;

/// The namespaces in which the standard library's names also stand.
const NAMESPACES: [&str; 6] = ["cuda.", "std.", "cute.", "cutlass.", "platform.", "thrust."];

/// What `std` and `cutlass` have in common with CuTe. Their other names, such as `copy`, mean other things.
#[rustfmt::skip]
const SHARED_WITH_CUTE: [&str; 15] = [
    "min", "max", "gcd", "ceil_div", "round_up", "get", "tuple", "make_tuple", "tuple_size", "tuple_size_v",
    "tuple_element", "tuple_element_t", "Swizzle", "index_sequence", "make_index_sequence",
];

/// The namespaces inside `cute`.
const INNER_NAMESPACES: [&str; 7] = ["GMMA", "UMMA", "TMA", "TMEM", "SM90", "SM100", "lazy"];

impl Library for Cpp {
    fn item(&self, machine: &mut Machine, path: &str, span: Span) -> Option<Value> {
        if path.starts_with("cpp.") {
            return [convert::BUILTINS, types::BUILTINS, memory::BUILTINS]
                .iter()
                .find_map(|table| Native::find(table, path));
        }
        let name =
            NAMESPACES.iter().fold(path, |name, namespace| name.strip_prefix(namespace).unwrap_or(name));
        let own = match name {
            "void" => Some(Value::model(Type::Void)),
            "nullptr" => Some(memory::null().into()),
            "nullopt" => Some(nothing()),
            "true_type" | "false_type" => Some((name == "true_type").into()),
            "std" | "cute" | "cutlass" | "thrust" | "cuda" => Some(Value::External(path.into())),
            _ if INNER_NAMESPACES.contains(&name) => Some(Value::External(format!("cute.{name}").into())),
            _ => None,
        };
        own.or_else(|| ElementType::from_name(name).map(Value::Element))
            .or_else(|| Generic::find(traits::TEMPLATES, name))
            .or_else(|| Generic::find(standard::TEMPLATES, name))
            .or_else(|| Generic::find(OPTIONAL, name))
            .or_else(|| Native::find(standard::FUNCTIONS, name))
            .or_else(|| {
                // Argument-dependent lookup, or a `using` in some header, finds CuTe's names unqualified.
                let is_foreign = path.contains('.') && !SHARED_WITH_CUTE.contains(&name);
                (!is_foreign && !path.starts_with("cute."))
                    .then(|| machine.library_item(&format!("cute.{name}"), span))?
            })
    }

    fn attribute(&self, machine: &mut Machine, object: &Value, name: &str, span: Span) -> Option<Outcome> {
        match (object, name) {
            (Value::Int(int), "value") => Some(Ok(constant(int))),
            (Value::Int(int), "value_type") => ElementType::of_int(int.ty()).map(|ty| Ok(ty.into())),
            (Value::Int(_), "type") => Some(Ok(object.clone())),
            (Value::Tuple(items), "first" | "second") => {
                items.get(usize::from(name == "second")).cloned().map(Ok)
            }
            (Value::Pointer(_), _) => {
                Native::find(memory::ARRAY_METHODS, name).map(|method| Ok(method.bound_to(object.clone())))
            }
            (Value::Module(namespace, _), _) => {
                Some(Err(Unknown::because(format!("`{namespace}::{name}` is not defined"))))
            }
            (Value::Class(class), _) => record::inherited(machine, class, name, span),
            (Value::Object(object), _) => record::inherited(machine, &object.class, name, span),
            _ => None,
        }
    }

    fn index(&self, machine: &mut Machine, object: &Value, index: &Value, span: Span) -> Option<Outcome> {
        if let Value::Unknown(unknown) = object {
            check_lost_offset(machine, index, span);
            // A kernel's argument that is subscripted at run time is a table.
            if unknown.path().is_some() && machine.mode() == Mode::Device && index.as_known().is_err() {
                return Some(Err(unknown.derived().loaded_at(span)));
            }
        } else if let Value::Object(own) = object
            && !record::is_pointer(machine, own)
            && let Some(operator) = machine.defined_member(own, INDEX_OPERATOR, span)
        {
            return Some(Ok(machine.call(&operator, Arguments::of([index.clone()]), span)));
        }
        access::load(machine, object, index, span)
    }

    fn store(
        &self,
        machine: &mut Machine,
        object: &Value,
        index: &Value,
        value: &Value,
        span: Span,
    ) -> Option<()> {
        // `view(i, j) = x` is a call of something that returns a reference.
        let callee = match object {
            Value::Object(own) if !record::is_pointer(machine, own) => {
                let subscript = machine
                    .defined_member(own, INDEX_OPERATOR, span)
                    .filter(|_| !matches!(index, Value::Tuple(_)));
                subscript.unwrap_or_else(|| object.clone())
            }
            Value::Function(_) | Value::Applied(_) => object.clone(),
            _ if object.as_model::<Overloads>().is_some() => object.clone(),
            _ => return access::store(machine, object, index, value, span),
        };
        let arguments = if let Value::Tuple(items) = index { items.to_vec() } else { vec![index.clone()] };
        machine.call(&callee, Arguments::of(arguments), span);
        Some(())
    }

    fn call(&self, callee: &Value, call: &mut Call) -> Option<Outcome> {
        let arguments = match callee {
            Value::Unknown(_) => {
                forget_outputs(call);
                return None;
            }
            Value::External(_) => return None,
            Value::Object(object) => {
                let operator = call.machine.defined_member(object, CALL_OPERATOR, call.span)?;
                return Some(Ok(call.machine.call(
                    &operator,
                    std::mem::take(&mut call.arguments),
                    call.span,
                )));
            }
            Value::Class(_) | Value::Element(_) | Value::Int(_) | Value::Tuple(_) | Value::Module(..) => {
                &mut call.arguments
            }
            _ if callee.as_model::<Type>().is_some() || call.arguments.positional.is_empty() => {
                &mut call.arguments
            }
            _ => return None,
        };
        let arguments = std::mem::take(arguments);
        Some(construct::construct(call.machine, callee, arguments, "", call.span))
    }

    fn binary(
        &self,
        machine: &mut Machine,
        op: Operator,
        left: &Value,
        right: &Value,
        span: Span,
    ) -> Option<Outcome> {
        if let Some(result) = operators::binary(machine, op, left, right, span) {
            return Some(result);
        }
        match (op, left, right) {
            (
                Operator::Basic(BinOp::Eq) | Operator::NotEqual,
                Value::Pointer(_) | Value::Object(_),
                Value::Pointer(_),
            ) => Some(Ok(null_test())),
            (Operator::Basic(BinOp::Sub), Value::Pointer(a), Value::Pointer(b))
                if a.with_offset(b.offset().clone()) == **b =>
            {
                Some(Ok((a.offset() - b.offset()).0.to_runtime(IntType::I64, None).into()))
            }
            (Operator::Basic(BinOp::Eq) | Operator::NotEqual, Value::Model(_), _)
                if left.as_model::<optional::Optional>().is_some() =>
            {
                Some(Ok(null_test()))
            }
            (Operator::Basic(BinOp::Add), Value::Unknown(_), offset)
            | (Operator::Basic(BinOp::Add), offset, Value::Unknown(_)) => {
                check_lost_offset(machine, offset, span);
                None
            }
            (Operator::Basic(BinOp::Add), ..) => access::advanced_rows(machine, left, right, span)
                .or_else(|| access::advanced_objects(machine, left, right, span).map(Ok)),
            _ => None,
        }
    }

    fn unary(&self, _: &mut Machine, op: UnaryOp, operand: &Value, _: Span) -> Option<Outcome> {
        (op == UnaryOp::Not && matches!(operand, Value::Pointer(_))).then(|| Ok(null_test()))
    }

    fn items(&self, machine: &mut Machine, value: &Value) -> Option<Vec<Value>> {
        match value {
            Value::Object(object) => record::field_values(machine, object),
            _ if let Some(braces) = value.as_model::<convert::Braces>() => Some(braces.0.positional.clone()),
            _ => memory::contents(machine, value),
        }
    }

    fn parameter(
        &self,
        machine: &mut Machine,
        parameter: &Parameter,
        declared: Option<&Value>,
        value: &Value,
    ) -> Option<Value> {
        let is_input = matches!(value, Value::Unknown(unknown) if unknown.path().is_some());
        let kind = if is_input { InputKind::Parameter } else { InputKind::Opaque };
        let fresh = Fresh { kind, ..Fresh::local(&parameter.name, parameter.span) };
        Some(match (declared?, value) {
            _ if parameter.kind == ParameterKind::Rest => return None,
            (_, Value::Object(_)) if parameter.kind == ParameterKind::Reference => return None,
            (declared, _) => convert(machine, declared, value.clone(), &fresh),
        })
    }

    fn types(&self) -> Option<&'static dyn Types> {
        Some(&matching::Matching)
    }
}

/// An integer that is added to an unknown goes no further. If it is signed, it must not wrap whatever it is for.
fn check_lost_offset(machine: &mut Machine, offset: &Value, span: Span) {
    if let Value::Int(offset) = offset
        && matches!(offset.op(), Some(Op::Binary(..)))
        && if offset.is_shown() {
            offset.ty().is_signed()
        } else {
            machine.mode() == crate::eval::Mode::Device
        }
    {
        machine.must_not_wrap(offset, Purpose::Offset, span);
    }
}

/// Whether a pointer is null. It is a condition of its own, which hides no bound on an index.
fn null_test() -> Value {
    Int::opaque("null", IntType::Bool).into()
}

/// Writes to a variable, which keeps its type.
pub(super) fn write(machine: &mut Machine, place: &Place, value: Value, span: Span) {
    let old = place.read(machine);
    let value = convert::assigned(machine, &old, value, &Fresh::local(&place.name, span));
    place.write(machine, value);
}
