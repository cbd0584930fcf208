//! The host code of an extension: the tensors of PyTorch and TVM-FFI, and the functions that it exports.
//!
//! The checks and the `AT_DISPATCH` family are macros, and so are in the preprocessor's `frameworks.h`.

mod accessor;
mod dtype;
mod factories;
mod methods;
mod tensor;

pub(super) use accessor::{Accessor, AccessorType};
pub(super) use tensor::Tensor;

use super::cpp::Type;
use crate::eval::{Arguments, Call, Generic, Library, Machine, Model, Native, Outcome, Unknown, Value};
use crate::ir::{Operator, Parameter};
use crate::num::BinOp;
use crate::source::Span;

pub(super) struct TorchCpp;

const ROOTS: [&str; 4] = ["at", "torch", "c10", "tvm"];
const INNER_NAMESPACES: [&str; 5] = ["stable.", "headeronly.", "impl.", "ffi.", "ScalarType."];

impl Library for TorchCpp {
    fn item(&self, _: &mut Machine, path: &str, _: Span) -> Option<Value> {
        let name = match path.split_once('.') {
            Some((root, name)) if ROOTS.contains(&root) => name,
            None if ROOTS.contains(&path) => return Some(Value::External(path.into())),
            None if path == "TensorView" => path,
            _ => return (path == "cpp.module").then(|| Value::model(Module)),
        };
        let name = INNER_NAMESPACES.iter().fold(name, |name, inner| name.strip_prefix(inner).unwrap_or(name));
        match name {
            "Tensor" | "TensorBase" | "TensorView" => Some(Value::model(Type::Tensor)),
            "optional" | "Optional" => Generic::find(super::cpp::OPTIONAL, "optional"),
            "nullopt" => Some(super::cpp::nothing()),
            _ => dtype::item(name, path.contains("ScalarType."))
                .or_else(|| Generic::find(accessor::TEMPLATES, name))
                .or_else(|| factories::item(name)),
        }
    }

    /// Only a tensor has these methods, so a value that was lost on the way is one.
    fn attribute(&self, machine: &mut Machine, object: &Value, name: &str, span: Span) -> Option<Outcome> {
        let Value::Unknown(_) = object else { return None };
        (name.ends_with("data_ptr") || name.starts_with("packed_accessor")).then_some(())?;
        let written = machine.snippet(span).rsplit_once(['.', '-']).map_or("?", |(tensor, _)| tensor);
        machine.find_attribute(&Value::model(Tensor::symbolic(written, span)), name, span)
    }

    fn index(&self, machine: &mut Machine, object: &Value, index: &Value, span: Span) -> Option<Outcome> {
        match object.as_model::<Accessor>() {
            Some(accessor) => Some(Ok(accessor.load(machine, index, span))),
            None => Some(object.as_model::<methods::Sizes>()?.at(machine, index)),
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
        object.as_model::<Accessor>().map(|accessor| accessor.store(machine, index, value, span))
    }

    fn binary(
        &self,
        machine: &mut Machine,
        op: Operator,
        left: &Value,
        right: &Value,
        _: Span,
    ) -> Option<Outcome> {
        let sizes = |side: &Value| side.as_model::<methods::Sizes>().cloned();
        let (sizes, other) = sizes(left).map(|own| (own, right)).or_else(|| Some((sizes(right)?, left)))?;
        match op {
            Operator::Basic(BinOp::Eq) => Some(sizes.equals(machine, other).map(Value::Int)),
            Operator::NotEqual => Some(sizes.equals(machine, other).map(|holds| holds.negated().into())),
            _ => None,
        }
    }

    fn items(&self, machine: &mut Machine, value: &Value) -> Option<Vec<Value>> {
        Some(value.as_model::<methods::Sizes>()?.all(machine)?.into_iter().map(Value::Int).collect())
    }

    /// CuTe's `Tensor` cannot be the type of a parameter without its arguments, so this one is PyTorch's.
    fn parameter(
        &self,
        _: &mut Machine,
        parameter: &Parameter,
        declared: Option<&Value>,
        value: &Value,
    ) -> Option<Value> {
        let Generic(template) = declared?.as_model()?;
        (template.name == "Tensor" && matches!(value, Value::Unknown(_)))
            .then(|| Value::model(Tensor::symbolic(&parameter.name, parameter.span)))
    }
}

/// The `m` of `PYBIND11_MODULE` and `TORCH_LIBRARY`.
#[derive(Debug)]
struct Module;

impl Model for Module {
    fn kind(&self) -> &'static str {
        "an extension module"
    }

    fn attribute(&self, _: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        matches!(name, "def" | "impl").then(|| Ok(Native::new("def", export).into()))
    }
}

/// What is exported takes any call, whichever ones its own file makes.
fn export(call: &mut Call) -> Outcome {
    for argument in std::mem::take(&mut call.arguments.positional) {
        match &argument {
            Value::Function(lambda) => {
                let rest = Some(Unknown::input(&lambda.function.name, lambda.function.span));
                call.machine.call(&argument, Arguments { rest, ..Arguments::default() }, call.span);
            }
            function => call.machine.export(function, call.span),
        }
    }
    Ok(Value::model(Module))
}
