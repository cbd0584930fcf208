//! The parts of torch that lie between a library's user and its kernels, other than operations on arrays.

mod autograd;
mod einops;
mod operators;
mod preparation;
mod symbols;

use std::sync::Arc;

use crate::eval::{Call, Class, Fingerprint, Library, Machine, Model, Native, Outcome, Turn, Unknown, Value};
use crate::ir::Parameter;
use crate::library::python::{root_of, transparent};
use crate::source::Span;

pub(in crate::library) struct TorchHost;

/// Decorators that change how a function is run, and not what it launches.
#[rustfmt::skip]
const TRANSPARENT: &[&str] = &[
    "_dynamo.allow_in_graph", "_dynamo.disable", "amp.custom_bwd", "amp.custom_fwd",
    "autograd.function.once_differentiable", "compile", "compiler.allow_in_graph",
    "compiler.assume_constant_result", "compiler.disable", "cuda.amp.custom_bwd", "cuda.amp.custom_fwd",
    "enable_grad", "inference_mode", "library.wrap_triton", "no_grad",
];

/// Questions about modes that a plain call is not in.
#[rustfmt::skip]
const MODES: &[&str] = &[
    "_dynamo.is_compiling", "compiler.is_compiling", "compiler.is_dynamo_compiling", "compiler.is_exporting",
    "cuda.is_current_stream_capturing", "is_autocast_enabled", "jit.is_scripting", "jit.is_tracing",
];

impl Library for TorchHost {
    fn item(&self, machine: &mut Machine, path: &str, span: Span) -> Option<Value> {
        if let Some(name) = path.strip_prefix("einops.") {
            return Native::find(einops::FUNCTIONS, name);
        }
        Some(match path.strip_prefix("torch.")? {
            name if TRANSPARENT.contains(&name) => Native::new("decorator", transparent).into(),
            name if MODES.contains(&name) => Native::new("is_in_mode", |_| Ok(false.into())).into(),
            "_guards.active_fake_mode" => Native::new("active_fake_mode", |_| Ok(Value::None)).into(),
            "version.hip" => Value::None,
            "cuda.get_device_capability" => {
                Native::new("get_device_capability", |call| Ok(Value::tuple(capability(call)))).into()
            }
            "cuda.get_device_properties" => {
                Native::new("get_device_properties", |call| Ok(Value::model(Properties(capability(call)))))
                    .into()
            }
            "library.custom_op" | "library.triton_op" => operators::DEFINE.into(),
            name => match name.strip_prefix("ops.") {
                Some(operator) => operators::registered(machine, operator, span)?,
                None => Native::find(preparation::FUNCTIONS, name.trim_start_matches("nn.functional."))?,
            },
        })
    }

    fn owns_module(&self, module: &str) -> bool {
        root_of(module) == "einops"
    }

    fn attribute(&self, machine: &mut Machine, object: &Value, name: &str, _: Span) -> Option<Outcome> {
        match object {
            Value::Unknown(input) => symbols::attribute(machine, input, name).map(Ok),
            _ => autograd::attribute(machine, object, name).or_else(|| preparation::method(object, name)),
        }
    }

    fn index(&self, machine: &mut Machine, object: &Value, index: &Value, _: Span) -> Option<Outcome> {
        let (Value::Unknown(input), Value::Slice(bounds)) = (object, index) else { return None };
        symbols::slice(machine, input, bounds).map(Ok)
    }

    fn check_arguments(&self, call: &mut Call) -> Result<(), Unknown> {
        autograd::note_request(call);
        symbols::like(call).map_or(Ok(()), Err)
    }

    fn example(&self, machine: &mut Machine, parameter: &Parameter, turn: &mut Turn) -> Option<Value> {
        symbols::tensor(machine, parameter, turn)
    }

    fn entry_to(&self, _: &mut Machine, class: &Arc<Class>, method: &str) -> Option<Value> {
        (method == "forward" && autograd::is_function(class)).then(|| autograd::apply_of(class))
    }

    fn method_before(&self, class: &Class, method: &str) -> Option<&'static str> {
        (["backward", "setup_context"].contains(&method) && autograd::is_function(class)).then_some("forward")
    }

    fn is_instance(&self, value: &Value, class: &Value) -> Option<bool> {
        let is_subclass = matches!(class, Value::External(path) if path.starts_with("torch.") && [".FakeTensor", ".DTensor"].iter().any(|name| path.ends_with(name)));
        (is_subclass && value.as_model::<super::Array>().is_some()).then_some(false)
    }
}

/// The major and the minor number.
fn capability(call: &mut Call) -> [Value; 2] {
    let capability = call.machine.device_capability();
    [capability.div_trunc(10).into(), capability.rem_trunc(10).into()]
}

#[derive(Debug)]
struct Properties([Value; 2]);

impl Model for Properties {
    fn kind(&self) -> &'static str {
        "the properties of a GPU"
    }

    fn attribute(&self, _: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        Some(match name {
            "major" => Ok(self.0[0].clone()),
            "minor" => Ok(self.0[1].clone()),
            _ => Err(Unknown::because(format!("`{name}` depends on the GPU"))),
        })
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.values(&self.0);
    }
}
