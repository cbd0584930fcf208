//! `nn.Module`, through which a model reaches its kernels.

use crate::eval::{Call, Native, Outcome, Unknown, Value};
use crate::library::python::{first_argument, inherits, method, set_attribute};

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

pub(super) fn attribute(object: &Value, name: &str) -> Option<Outcome> {
    let Value::Object(module) = object else { return None };
    inherits(&module.class, &["Module"]).then(|| method(MODULE_METHODS, object, name))?
}

/// A call of a module is one of its `forward`.
pub(super) fn call(callee: &Value, call: &mut Call) -> Option<Outcome> {
    let Value::Object(module) = callee else { return None };
    let has_own_call = call.machine.class_member(module.class.lineage(), "__call__").is_some();
    (!has_own_call && inherits(&module.class, &["Module"])).then_some(())?;
    let forward = call.machine.defined_member(module, "forward", call.span)?;
    Some(Ok(call.machine.call(&forward, call.arguments.clone(), call.span)))
}
