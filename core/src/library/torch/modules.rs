//! The classes through which a model reaches its kernels: `nn.Module` and `autograd.Function`.

use crate::eval::{Call, Machine, Native, Outcome, Unknown, Value};
use crate::library::python::{Namespace, first_argument, inherits, method, set_attribute};
use crate::source::Span;

const MODULE_METHODS: &[Native] = &[
    Native::new("cuda", first_argument),
    Native::new("eval", first_argument),
    Native::new("train", first_argument),
    Native::new("register_buffer", set_attribute),
    Native::new("to", |call| {
        let only_moves = call.arguments.values().skip(1).all(|device| device.as_text().is_ok());
        only_moves.then_some(()).ok_or_else(|| Unknown::because("a module's conversion is not followed"))?;
        first_argument(call)
    }),
];

pub(super) fn attribute(machine: &mut Machine, object: &Value, name: &str, span: Span) -> Option<Outcome> {
    match object {
        Value::Object(module) if inherits(&module.class, &["Module"]) => method(MODULE_METHODS, object, name),
        Value::Class(function) if name == "apply" && inherits(function, &["Function"]) => {
            let forward = machine.attribute(object, "forward", span);
            // With `setup_context`, `forward` takes no context.
            Some(Ok(match machine.class_member(function.lineage(), "setup_context") {
                Some(_) => forward,
                None => forward.bound_to(Namespace::of(machine, [])),
            }))
        }
        _ => None,
    }
}

/// A call of a module is one of its `forward`.
pub(super) fn call(callee: &Value, call: &mut Call) -> Option<Outcome> {
    let Value::Object(module) = callee else { return None };
    let has_own_call = call.machine.class_member(module.class.lineage(), "__call__").is_some();
    (!has_own_call && inherits(&module.class, &["Module"])).then_some(())?;
    let forward = call.machine.defined_member(module, "forward", call.span)?;
    Some(Ok(call.machine.call(&forward, call.arguments.clone(), call.span)))
}
