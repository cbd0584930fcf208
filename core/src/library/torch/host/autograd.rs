//! `autograd.Function`. Which tensors a gradient flows to is not followed. Once a job has asked for any gradient,
//! each function that it applies is differentiated at once, with a gradient shaped like each result.

use std::sync::Arc;

use super::super::{Array, geometry};
use crate::eval::{Arguments, Call, Class, Machine, Native, Outcome, Truth, Unknown, Value};
use crate::library::python::{Namespace, inherits, nothing};
use crate::source::Span;

/// Notes of a job: that it has asked for a gradient, whether a `forward` that will have one is running, and whether a
/// `backward` is.
const REQUESTED: &str = "<gradient requested>";
const RECORDING: &str = "<gradient recorded>";
const DIFFERENTIATING: &str = "<backward pass>";
/// The keyword under which `apply` gets its class.
const CLASS: &str = "<class>";

const CONTEXT_METHODS: &[Native] = &[
    Native::new("save_for_backward", |call| {
        let context = call.required(0, "ctx")?;
        let saved = call
            .arguments
            .rest
            .clone()
            .map_or_else(|| Value::tuple(call.arguments.positional[1..].iter().cloned()), Value::Unknown);
        call.machine.set_attribute(&context, &"saved_tensors".into(), saved);
        Ok(Value::None)
    }),
    Native::new("set_materialize_grads", |call| {
        let (context, value) = (call.required(0, "ctx")?, call.required(1, "value")?);
        call.machine.set_attribute(&context, &"materialize_grads".into(), value);
        Ok(Value::None)
    }),
    Native::new("mark_non_differentiable", nothing),
    Native::new("mark_dirty", nothing),
];

pub(super) fn is_function(class: &Class) -> bool {
    inherits(class, &["Function"])
}

pub(super) fn note_request(call: &mut Call) {
    let is_off = |value: &Value| matches!(call.machine.truth(value), Truth::Known(false));
    let asks = match call.name {
        "requires_grad_" | "Parameter" => !call.given(1, "requires_grad").is_some_and(|value| is_off(&value)),
        _ => call.arguments.keyword("requires_grad").is_some_and(|value| !is_off(value)),
    };
    if asks {
        call.machine.note(REQUESTED, Value::None);
    }
}

/// Whether a gradient may be wanted of what is computed from `value`.
fn may_need_gradient(machine: &Machine, value: &Value) -> bool {
    match value.as_model::<Array>() {
        Some(array) => {
            array.pointer.element.is_none_or(|element| element.is_float() && element.bits() >= 16)
                && (machine.noted(REQUESTED).is_some() || array.doubt.is_some())
        }
        None => matches!(value, Value::Unknown(_)),
    }
}

pub(super) fn attribute(machine: &mut Machine, object: &Value, name: &str) -> Option<Outcome> {
    match (object, name) {
        (Value::Class(class), "apply") if is_function(class) => Some(Ok(apply_of(class))),
        (Value::Model(_), "requires_grad") if object.as_model::<Array>().is_some() => {
            Some(match machine.noted(RECORDING) {
                _ if !may_need_gradient(machine, object) => Ok(false.into()),
                Some(Value::Int(_)) => Ok(true.into()),
                _ => Err(Unknown::because("which tensors have a gradient is not followed")),
            })
        }
        _ => None,
    }
}

/// With `setup_context`, `forward` takes no context. Otherwise a first argument holds the place of one.
pub(super) fn apply_of(class: &Arc<Class>) -> Value {
    let apply = Native::new("apply", |call| {
        let class = call.arguments.keywords.remove(0).1;
        let mut member = |name| call.machine.find_attribute(&class, name, call.span).and_then(Result::ok);
        let forward = member("forward").ok_or_else(|| Unknown::because("a function has no `forward`"))?;
        let (setup, backward) = (member("setup_context"), member("backward"));
        Ok(Differentiable { forward, has_context: setup.is_none(), setup, backward }.apply(call))
    });
    let sets_up = |stmt: &crate::ir::Stmt| matches!(&stmt.kind, crate::ir::StmtKind::Function(own) if &*own.name == "setup_context");
    let has_context = !class.lineage().any(|class| class.definition.body.iter().any(sets_up));
    let mut given = Arguments::of(has_context.then_some(Value::None));
    given.keywords.push((CLASS.into(), Value::Class(class.clone())));
    Value::Applied(Arc::new((apply.into(), given)))
}

pub(super) struct Differentiable {
    pub(super) forward: Value,
    /// Whether `forward` takes the context first.
    pub(super) has_context: bool,
    pub(super) setup: Option<Value>,
    pub(super) backward: Option<Value>,
}

impl Differentiable {
    pub(super) fn apply(&self, call: &mut Call) -> Value {
        let (machine, span, mut arguments) = (&mut *call.machine, call.span, call.arguments.clone());
        let inputs: Vec<Value> =
            arguments.positional.iter().skip(usize::from(self.has_context)).cloned().collect();
        let needs: Vec<bool> = inputs.iter().map(|input| may_need_gradient(machine, input)).collect();
        // A backward pass is not differentiated in turn.
        let is_recorded = !matches!(machine.noted(DIFFERENTIATING), Some(Value::Int(_)))
            && arguments.values().any(|value| may_need_gradient(machine, value));
        let fields = [
            ("needs_input_grad", Value::tuple(needs.into_iter().map(Value::from))),
            ("materialize_grads", true.into()),
        ];
        let context = Namespace::of(machine, fields.map(|(name, value)| (name.into(), value)));
        for method in CONTEXT_METHODS {
            machine.set_attribute(
                &context,
                &method.name.into(),
                Value::from(*method).bound_to(context.clone()),
            );
        }
        if let Some(first) = arguments.positional.first_mut().filter(|_| self.has_context) {
            *first = context.clone();
        }

        let outer = machine.noted(RECORDING).cloned().unwrap_or(Value::None);
        machine.note(RECORDING, if is_recorded { true.into() } else { Value::None });
        let output = machine.call(&self.forward, arguments, span);
        machine.note(RECORDING, outer);
        if let Some(backward) = self.backward.as_ref().filter(|_| is_recorded && !machine.has_aborted()) {
            machine.aside(|machine| {
                if let Some(setup) = &self.setup {
                    machine.call(
                        setup,
                        Arguments::of([context.clone(), Value::tuple(inputs), output.clone()]),
                        span,
                    );
                }
                let gradients = gradients(machine, &context, &output, span);
                machine.note(DIFFERENTIATING, true.into());
                machine.call(backward, Arguments::of([context]).followed_by(gradients), span);
                machine.note(DIFFERENTIATING, Value::None);
            });
        }
        output
    }
}

impl Array {
    fn look_at_strides(&self) -> String {
        format!("<strides of the gradients at {:?}>", self.pointer.allocation.declared)
    }

    pub(in crate::library::torch) fn note_look_at_strides(&self, machine: &mut Machine) {
        if self.is_gradient {
            machine.note(self.look_at_strides(), Value::None);
        }
    }

    /// Whether it is a gradient, and the code has not asked how that is laid out.
    pub(in crate::library) fn has_any_strides(&self, machine: &Machine) -> bool {
        self.is_gradient && machine.noted(&self.look_at_strides()).is_none()
    }
}

/// Unless they are made up as zeros, only the first result is taken to get a gradient.
fn gradients(machine: &mut Machine, context: &Value, output: &Value, span: Span) -> Arguments {
    let are_made_up = machine.attribute(context, "materialize_grads", span).as_known().ok() != Some(0);
    let results =
        if let Value::Tuple(results) = output { &results[..] } else { std::slice::from_ref(output) };
    let gradient = |(at, result): (usize, &Value)| match (result, result.as_model::<Array>()) {
        _ if at > 0 && !are_made_up => Value::None,
        (_, Some(array)) => {
            let like = array.copied(geometry::contiguous(&geometry::extents(&array.axes)), span);
            Value::model(Array { is_gradient: true, ..like })
        }
        (Value::Unknown(_), _) => result.clone(),
        _ => Value::None,
    };
    Arguments::of(results.iter().enumerate().map(gradient))
}
