//! torch and numpy, as far as they decide the layout that a kernel is given: shapes, strides,
//! element types and the size of the memory behind them.

mod arithmetic;
mod array;
mod constructors;
mod copies;
mod geometry;
mod helpers;
mod host;
mod methods;
mod modules;
mod order;
mod parts;
mod promotion;
mod subscript;

use super::python::root_of;
use crate::eval::{Call, Library, Machine, Native, Outcome, Value};
use crate::ir::{Operator, UnaryOp};
use crate::source::Span;
use crate::view::ElementType;

pub(super) use array::{Address, Array};
pub(super) use geometry::{Axis, dimension, slowest_first};
pub(super) use host::TorchHost;

pub(super) struct Torch;

impl Library for Torch {
    fn item(&self, _: &mut Machine, path: &str, _: Span) -> Option<Value> {
        let (root, name) = path.split_once('.')?;
        let constructor = match root {
            // These are modules, although arrays have methods of the same names.
            "torch" if name == "cuda" || name == "cpu" => return None,
            "torch" => constructors::torch(name),
            "numpy" | "cupy" => constructors::numpy(name),
            "cutlass" => {
                let (module, name) = name.rsplit_once('.')?;
                let has_helpers = ["torch", "utils", "utils.tensor_helpers"].contains(&module);
                return has_helpers.then(|| Native::find(helpers::HELPERS, name))?;
            }
            _ => return None,
        };
        // In C, `int4` is a vector of four integers.
        let element =
            || ElementType::from_name(name).filter(|_| !name.ends_with("int4") && !name.ends_with("int2"));
        constructor
            .map(Value::Native)
            .or_else(|| element().map(Value::Element))
            .or_else(|| methods::named(name.trim_start_matches("nn.functional.")))
    }

    fn owns_module(&self, module: &str) -> bool {
        ["torch", "numpy", "cupy"].contains(&root_of(module))
    }

    fn attribute(&self, _: &mut Machine, object: &Value, name: &str, _: Span) -> Option<Outcome> {
        Some(Ok(match (object, name) {
            (Value::Element(element), "itemsize") => Value::int(element.bits().div_ceil(8)),
            (Value::Element(element), "is_floating_point") => element.is_float().into(),
            (Value::Tuple(_), "numel") => {
                let product = constructors::numpy("prod")?;
                Value::Native(product).bound_to(object.clone())
            }
            _ => return modules::attribute(object, name),
        }))
    }

    fn call(&self, callee: &Value, call: &mut Call) -> Option<Outcome> {
        modules::call(callee, call)
    }

    fn index(&self, _: &mut Machine, object: &Value, index: &Value, span: Span) -> Option<Outcome> {
        object.as_model().map(|array| subscript::view(array, index, span))
    }

    fn binary(
        &self,
        _: &mut Machine,
        op: Operator,
        left: &Value,
        right: &Value,
        span: Span,
    ) -> Option<Outcome> {
        arithmetic::binary(op, left, right, span)
    }

    fn unary(&self, _: &mut Machine, op: UnaryOp, operand: &Value, span: Span) -> Option<Outcome> {
        operand.as_model::<Array>().filter(|_| op != UnaryOp::Not)?;
        Some(arithmetic::of_each(operand, span))
    }

    fn is_instance(&self, value: &Value, class: &Value) -> Option<bool> {
        let family = match class {
            Value::External(path) if &**path == "torch.Tensor" => array::Family::Torch,
            Value::External(path) if &**path == "numpy.ndarray" => array::Family::Numpy,
            _ => return None,
        };
        let is_known = !matches!(value, Value::Unknown(_) | Value::External(_));
        is_known.then(|| value.as_model::<Array>().is_some_and(|array| array.family == family))
    }
}
