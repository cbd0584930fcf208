//! The standard library, module by module.

use std::sync::Arc;

use super::numbers::operate;
use super::records::Namespace;
use super::sequences::items;
use super::{argparse, enums, modules, numbers, objects, pytest, records, reflection, sequences, text};
use crate::eval::{Arguments, Call, Native, Outcome, Unknown, Value};
use crate::ir::Operator;
use crate::num::BinOp;

/// What the front end lowers some syntax to.
const LOWERED: &[Native] = &[
    Native::new("join_text", text::join_pieces),
    Native::new("branch", super::first_argument),
    Native::new("loop_range", numbers::range),
    Native::new("loop_carried", super::first_argument),
    Native::new("has_length", |call| match call.required(0, "subject")? {
        sequence @ (Value::Tuple(_) | Value::List(_)) => {
            Ok(call.int(1, "length")?.is_equal_to(call.machine.items(&sequence)?.len()).into())
        }
        other => other.unknown_part().map_or(Ok(false.into()), Err),
    }),
];

const FUNCTOOLS: &[Native] = &[
    Native::new("partial", |call| {
        let callee = call.required(0, "function")?;
        let mut given = call.arguments.clone();
        given.shift();
        // Flattened, so that a chain of partials cannot grow deep.
        Ok(Value::Applied(Arc::new(match callee {
            Value::Applied(inner) => (inner.0.clone(), inner.1.clone().followed_by(given)),
            callee => (callee, given),
        })))
    }),
    Native::new("reduce", |call| {
        let function = call.required(0, "function")?;
        let all = call.given(2, "initial").into_iter().chain(items(call, 1)?);
        let result =
            all.reduce(|so_far, item| call.machine.call(&function, Arguments::of([so_far, item]), call.span));
        result.ok_or_else(|| Unknown::because("`reduce` is given no items"))
    }),
    Native::new("cached_property", objects::cached_property),
    Native::new("wraps", transparent_decorator),
    Native::new("update_wrapper", super::first_argument),
    Native::new("cache", cache),
    Native::new("lru_cache", cache),
];

const OPERATOR: &[Native] = &[
    Native::new("add", |call| operate(call, Operator::Basic(BinOp::Add))),
    Native::new("sub", |call| operate(call, Operator::Basic(BinOp::Sub))),
    Native::new("mul", |call| operate(call, Operator::Basic(BinOp::Mul))),
    Native::new("floordiv", |call| operate(call, Operator::Basic(BinOp::DivFloor))),
    Native::new("index", super::first_argument),
];

pub(super) fn item(module: &str, name: &str) -> Option<Value> {
    let native = |name, run| Some(Native::new(name, run).into());
    match (module, name) {
        ("math", "pi") => Some(Value::Float(std::f64::consts::PI)),
        ("math", "e") => Some(Value::Float(std::f64::consts::E)),
        ("math", "inf") => Some(Value::Float(f64::INFINITY)),
        ("math", _) => Native::find(numbers::MATH, name),
        ("python", _) => Native::find(LOWERED, name),
        ("argparse", _) => Native::find(argparse::MODULE, name),
        ("dataclasses", _) => Native::find(records::DATACLASSES, name),
        ("functools", _) => Native::find(FUNCTOOLS, name),
        ("itertools", _) => Native::find(sequences::ITERTOOLS, name),
        ("operator", _) => Native::find(OPERATOR, name),
        ("pytest", _) => Native::find(pytest::MODULE, name),
        ("random", _) => Native::find(super::random::MODULE, name),
        ("inspect", "signature") => native("signature", reflection::signature),
        ("collections", "namedtuple") => native("namedtuple", records::named_tuple),
        ("collections", "OrderedDict") => super::builtin("dict"),
        ("typing", "TYPE_CHECKING") => Some(false.into()),
        ("typing", "cast") => native("cast", |call| call.required(1, "value")),
        ("enum", "auto") => native("auto", |_| Ok(Value::External(enums::AUTO.into()))),
        ("types", "SimpleNamespace") => {
            native("SimpleNamespace", |call| Ok(Namespace::of(call.machine, call.arguments.keywords.clone())))
        }
        ("copy", "copy") => native("copy", |call| match call.required(0, "x")? {
            list @ Value::List(_) => call.machine.items(&list).map(|items| call.machine.new_list(items)),
            Value::Dict(table) => {
                call.machine.entries(&Value::Dict(table)).map(|entries| call.machine.new_dict(entries))
            }
            Value::Object(_) => records::replace(call),
            unchanging => Ok(unchanging),
        }),
        ("sys", "exit") => native("exit", exit),
        ("sys", "modules") => Some(Value::model(modules::Loaded)),
        ("importlib", "import_module") => Some(modules::IMPORT_MODULE.into()),
        ("hashlib", "md5" | "sha1" | "sha256" | "blake2b") => native("hash", modules::hash),
        // Like an option, a variable of the environment takes its default.
        ("os", "getenv" | "environ.get") => {
            native("getenv", |call| Ok(call.given(1, "default").unwrap_or(Value::None)))
        }
        ("builtins", "object.__new__") => native("new", super::classes::bare_object),
        ("builtins", "object.__setattr__") => native("setattr", reflection::set_attribute),
        _ => None,
    }
}

pub(super) fn exit(call: &mut Call) -> Outcome {
    call.machine.abort();
    Ok(Value::None)
}

/// For a decorator that leaves what a function computes as it is. It may first be called with options.
pub(in crate::library) fn transparent(call: &mut Call) -> Outcome {
    match call.arguments.positional.first() {
        None | Some(Value::None | Value::Int(_) | Value::Text(_)) => transparent_decorator(call),
        Some(function) => Ok(function.clone()),
    }
}

/// It may first be called with options.
fn cache(call: &mut Call) -> Outcome {
    const CACHED: Native = Native::new("cached", |call| {
        let mut arguments = std::mem::take(&mut call.arguments);
        let function = arguments.shift().unwrap_or(Value::None);
        Ok(call.machine.call_cached(&function, arguments, call.span))
    });
    Ok(match call.arguments.positional.first() {
        None | Some(Value::None | Value::Int(_)) => Native::new("cache", cache).into(),
        Some(Value::Function(closure)) => closure.intercepted_by(CACHED),
        Some(other) => other.clone(),
    })
}

fn transparent_decorator(_: &mut Call) -> Outcome {
    Ok(Native::new("decorator", super::first_argument).into())
}
