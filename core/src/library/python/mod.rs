//! Python itself: builtins, the methods of containers and strings, and the parts of the standard
//! library through which sizes and types reach a kernel.

mod argparse;
mod classes;
mod containers;
mod enums;
mod modules;
mod numbers;
mod objects;
mod pytest;
mod random;
mod records;
mod reflection;
mod sequences;
mod sets;
mod standard;
mod text;

use std::sync::Arc;

use crate::eval::{Call, Class, Library, Machine, Native, Outcome, Truth, Unknown, Value};
use crate::ir::{Operator, UnaryOp};
use crate::num::BinOp;
use crate::source::Span;

pub(super) use classes::annotations;
pub(super) use numbers::{MATH, extreme, range, range_bounds};
pub(super) use pytest::ExpectedFailure;
pub(super) use records::{Namespace, record_fields};
pub(super) use reflection::set_attribute;
pub(super) use standard::transparent;

/// Never read from disk, even if a folder on the way to the root has such a name.
#[rustfmt::skip]
const STANDARD_MODULES: &[&str] = &[
    "__future__", "abc", "argparse", "builtins", "collections", "contextlib", "copy", "ctypes", "dataclasses",
    "enum", "functools", "hashlib", "importlib", "inspect", "itertools", "json", "logging", "math", "operator", "os",
    "pathlib", "pytest", "random", "re", "sys", "time", "types", "typing", "typing_extensions", "warnings",
];

pub(super) struct Python;

/// The first part of a dotted path.
pub(super) fn root_of(path: &str) -> &str {
    path.split('.').next().unwrap_or(path)
}

/// The method `name` of `receiver`, if `table` has one.
pub(super) fn method(table: &[Native], receiver: &Value, name: &str) -> Option<Outcome> {
    Native::find(table, name).map(|native| Ok(native.bound_to(receiver.clone())))
}

/// The truth of an argument, or `default` if it is left out.
pub(super) fn flag(call: &Call, position: usize, keyword: &str, default: bool) -> Result<bool, Unknown> {
    let Some(given) = call.given(position, keyword) else { return Ok(default) };
    match call.machine.truth(&given) {
        Truth::Known(holds) => Ok(holds),
        _ => Err(given.is_not("a constant flag")),
    }
}

/// For a function whose effects do not matter here.
pub(super) fn nothing(_: &mut Call) -> Outcome {
    Ok(Value::None)
}

/// For a function or a method that gives its first argument back.
pub(super) fn first_argument(call: &mut Call) -> Outcome {
    call.required(0, "value")
}

fn builtin(name: &str) -> Option<Value> {
    let tables =
        [numbers::BUILTINS, sequences::BUILTINS, reflection::BUILTINS, objects::BUILTINS, text::BUILTINS];
    tables.into_iter().find_map(|table| Native::find(table, name))
}

impl Library for Python {
    fn item(&self, machine: &mut Machine, path: &str, span: Span) -> Option<Value> {
        match path.split_once('.') {
            None if path == "__name__" => Some(modules::name_at(machine, span)),
            None if path == "Ellipsis" || path == "object" => {
                Some(Value::External(format!("builtins.{path}").into()))
            }
            None => builtin(path),
            Some(("builtins", name)) if !name.contains('.') => builtin(name),
            Some((module, name)) => standard::item(module, name),
        }
    }

    fn owns_module(&self, module: &str) -> bool {
        STANDARD_MODULES.contains(&root_of(module))
    }

    fn attribute(&self, machine: &mut Machine, object: &Value, name: &str, span: Span) -> Option<Outcome> {
        match object {
            Value::Tuple(_) | Value::List(_) => method(sets::METHODS, object, name)
                .filter(|_| sets::is_set(machine, object))
                .or_else(|| method(containers::SEQUENCE_METHODS, object, name)),
            Value::Dict(_) => method(containers::DICTIONARY_METHODS, object, name),
            Value::Text(_) => method(text::METHODS, object, name),
            Value::Class(class) => classes::attribute(machine, class, name).map(Ok),
            Value::Native(class) if (class.name, name) == ("dict", "fromkeys") => {
                Some(Ok(containers::FROM_KEYS.into()))
            }
            // A member of an `IntEnum` is kept as its integer.
            Value::Int(_) if name == "value" => Some(Ok(object.clone())),
            Value::Int(_) => method(numbers::INTEGER_METHODS, object, name),
            _ => objects::attribute(machine, object, name, span),
        }
    }

    fn index(&self, machine: &mut Machine, object: &Value, index: &Value, span: Span) -> Option<Outcome> {
        match object {
            Value::Text(text) => Some(text::index(machine, text, index, span)),
            Value::Class(class) => enums::by_name(machine, class, index)
                .or_else(|| Some(Ok(classes::subscript(machine, class, index, span)))),
            // A generic type, such as `Optional[int]` or `tuple[int, int]`, stands for the bare one.
            Value::External(path) if root_of(path).starts_with("typing") => Some(Ok(object.clone())),
            Value::Native(_) => Some(Ok(object.clone())),
            Value::Model(_) => modules::subscript(machine, object, index, span),
            Value::Count(_) | Value::Object(_) => {
                objects::call_special(machine, object, "__getitem__", [index.clone()], span).or_else(|| {
                    let items = Value::tuple(machine.items(object).ok()?);
                    Some(Ok(machine.index(&items, index, span)))
                })
            }
            _ => None,
        }
    }

    fn store(
        &self,
        machine: &mut Machine,
        object: &Value,
        index: &Value,
        value: &Value,
        span: Span,
    ) -> Option<()> {
        objects::call_special(machine, object, "__setitem__", [index.clone(), value.clone()], span).map(drop)
    }

    fn call(&self, callee: &Value, call: &mut Call) -> Option<Outcome> {
        if matches!(callee, Value::External(path) if &**path == records::NAMED_TUPLE) {
            return Some(records::typed_tuple(call));
        }
        let Value::Class(class) = callee else { return None };
        enums::by_value(class, call).or_else(|| records::construct(class, call))
    }

    fn binary(
        &self,
        machine: &mut Machine,
        op: Operator,
        left: &Value,
        right: &Value,
        span: Span,
    ) -> Option<Outcome> {
        if op == Operator::Basic(BinOp::Or) && reflection::is_type(left) {
            return Some(Ok(Value::tuple([left.clone(), right.clone()])));
        }
        objects::overloaded(machine, op, left, right, span)
            .or_else(|| text::binary(op, left, right))
            .or_else(|| sets::binary(machine, op, left, right))
            .or_else(|| {
                (op == Operator::Basic(BinOp::Or)).then(|| containers::merged(machine, left, right, span))?
            })
    }

    fn unary(&self, machine: &mut Machine, op: UnaryOp, operand: &Value, span: Span) -> Option<Outcome> {
        (op == UnaryOp::Negate).then(|| objects::call_special(machine, operand, "__neg__", [], span))?
    }

    fn items(&self, machine: &mut Machine, value: &Value) -> Option<Vec<Value>> {
        match value {
            Value::Text(text) => Some(text::characters(text)),
            Value::Class(class) => enums::members(machine, class),
            Value::Object(object) => records::tuple_items(machine, object).or_else(|| {
                let items =
                    objects::call_special(machine, value, "__iter__", [], object.class.definition.span)?;
                machine.items(&items.ok().filter(|items| !matches!(items, Value::Object(_)))?).ok()
            }),
            _ => None,
        }
    }

    fn class_defined(&self, machine: &mut Machine, class: &Arc<Class>) {
        enums::define(machine, class);
        classes::tell_bases(machine, class);
    }
}

/// Whether `class` has a base outside the user's code whose name is one of `names`.
pub(super) fn inherits(class: &Class, names: &[&str]) -> bool {
    let is_named = |base: &Value| matches!(base, Value::External(path) if names.contains(&path.rsplit('.').next().unwrap_or(path)));
    class.lineage().any(|class| class.bases.iter().any(is_named))
}
