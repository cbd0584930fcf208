//! What the CuTe DSL adds to the shared model of CuTe: typed scalars, the boundary between Python
//! and compiled code, kernel launches, and the tensors that enter from outside.

mod architecture;
mod boundary;
mod compile;
mod dlpack;
mod fake;
mod launch;
mod memory;
mod scalars;
mod scheduling;
mod signatures;
mod vector;

use super::python::{Namespace, first_argument, method, root_of};
use crate::eval::{Call, Library, Machine, Mode, Native, Outcome, Value};
use crate::ir::{Operator, Parameter, UnaryOp};
use crate::source::Span;
use crate::view::{AddressSpace, ElementType};

pub(super) use architecture::implied_target;
pub(super) use dlpack::HostTensor;
pub(super) use launch::{WARP_SIZE, thread_in_block};
pub(super) use scalars::compiled_loop;
pub(super) use signatures::refuse;

/// The release whose behaviour is modelled.
const VERSION: &str = "4.9.0";

/// Helpers written in the DSL itself, which are read like the user's code if a search path has them.
const READABLE_MODULES: [&str; 3] =
    ["cutlass.utils.mixed_input_helpers", "cutlass.utils.gemm.sm100", "cutlass.utils.gemm.tensor_utils"];

pub(super) struct CuteDsl;

/// The DSL exports most names from several modules, so only the last part of a path tells them apart.
const TABLES: [&[Native]; 7] = [
    boundary::TABLE,
    compile::TABLE,
    dlpack::TABLE,
    fake::TABLE,
    memory::TABLE,
    scalars::TABLE,
    vector::TABLE,
];

/// The name of a class of the DSL, such as `Constexpr` or `Tensor`.
fn class_name(class: &Value) -> Option<&str> {
    match class {
        Value::External(path) if root_of(path) == "cutlass" => path.rsplit('.').next(),
        Value::Native(native) if native.name == "TensorSSA" => Some(native.name),
        _ => None,
    }
}

impl Library for CuteDsl {
    fn item(&self, machine: &mut Machine, path: &str, _: Span) -> Option<Value> {
        if let Some(compiled) = scalars::compiled_statement(path) {
            return (machine.mode() != Mode::Host && machine.is_in_compiled_function())
                .then_some(compiled.into());
        }
        if path == "python.enters" {
            return Some(launch::ENTERS.into());
        }
        let path = path.strip_prefix("cutlass.")?;
        let (module, name) = path.rsplit_once('.').unwrap_or(("", path));
        match (module.rsplit('.').next()?, name) {
            (_, "__version__") => Some(Value::Text(VERSION.into())),
            ("AddressSpace", _) => AddressSpace::from_name(name).map(memory::space_value),
            ("Arch", _) => architecture::named(name),
            ("BaseDSL" | "CuTeDSL", "_get_dsl") => Some(
                Native::new("_get_dsl", |call| {
                    Ok(Namespace::of(call.machine, [("get_arch_enum".into(), architecture::TARGET.into())]))
                })
                .into(),
            ),
            ("arch" | "nvvm_wrappers" | "constants", _) => {
                launch::item(name).or_else(|| memory::instruction(name))
            }
            ("math", _) => Some(vector::ELEMENTWISE.into()),
            // Elsewhere these would hide Python's own after `import *`.
            (module, "range" | "min" | "max") if !["", "cutlass_dsl"].contains(&module) => None,
            (class, "create") if scheduling::is_scheduler(class) => Some(scheduling::CREATE.into()),
            (_, "_pack_shape" | "_pack_tile") => Some(Native::new("_pack", first_argument).into()),
            ("experimental", "allocate") => Some(memory::ALLOCATE.into()),
            _ if name.starts_with(char::is_uppercase) && name != "TensorSSA" => {
                ElementType::from_name(name).map(Value::Element).or_else(|| scalars::class(name))
            }
            _ => TABLES.iter().find_map(|table| Native::find(table, name)),
        }
    }

    fn owns_module(&self, module: &str) -> bool {
        root_of(module) == "cutlass" && !READABLE_MODULES.contains(&module)
    }

    fn attribute(&self, _: &mut Machine, object: &Value, name: &str, _: Span) -> Option<Outcome> {
        match object {
            Value::Element(element) => scalars::type_attribute(*element, name).map(Ok),
            Value::Int(int) => scalars::integer_attribute(int, name).map(Ok),
            Value::Pointer(pointer) => memory::pointer_attribute(object, pointer, name),
            Value::Tensor(tensor) if name == "memspace" => tensor.space().map(memory::space_value).map(Ok),
            Value::Tensor(_) => method(vector::TENSOR_METHODS, object, name),
            _ => None,
        }
    }

    fn index(&self, machine: &mut Machine, object: &Value, index: &Value, span: Span) -> Option<Outcome> {
        match object {
            Value::Pointer(pointer) => Some(memory::element(machine, pointer, index, false, span)),
            Value::Tensor(tensor) => Some(
                signatures::check_subscript(machine, index, span)
                    .and_then(|()| memory::subscript(machine, tensor, index, span)),
            ),
            // `Constexpr[int]` stands for `Constexpr`, and `compile[options]` for `compile`.
            Value::External(_) if class_name(object) == Some("Constexpr") => Some(Ok(object.clone())),
            Value::Native(native) if native.name == "compile" => Some(Ok(object.clone())),
            _ => object.as_model::<vector::Vector>().map(|vector| vector.index(machine, index, span)),
        }
    }

    fn store(
        &self,
        machine: &mut Machine,
        object: &Value,
        index: &Value,
        _: &Value,
        span: Span,
    ) -> Option<()> {
        let Value::Pointer(pointer) = object else { return None };
        memory::element(machine, pointer, index, true, span).ok();
        Some(())
    }

    fn check_arguments(&self, call: &mut Call) -> Result<(), crate::eval::Unknown> {
        signatures::check(call)
    }

    fn call(&self, callee: &Value, call: &mut Call) -> Option<Outcome> {
        match callee {
            Value::Class(class) => scheduling::work_tile(class, call),
            Value::Element(element) => Some(
                call.required(0, "x")
                    .and_then(|value| scalars::convert(call.machine, &value, *element, call.span)),
            ),
            _ => None,
        }
    }

    fn binary(
        &self,
        machine: &mut Machine,
        op: Operator,
        left: &Value,
        right: &Value,
        span: Span,
    ) -> Option<Outcome> {
        architecture::compare(machine, op, left, right, span)
            .or_else(|| vector::binary(op, left, right))
            .or_else(|| scalars::binary(op, left, right))
            .map(Ok)
    }

    fn unary(&self, _: &mut Machine, op: UnaryOp, operand: &Value, _: Span) -> Option<Outcome> {
        let is_number =
            operand.as_model::<scalars::Real>().is_some() || operand.as_model::<vector::Vector>().is_some();
        (is_number && op != UnaryOp::Not).then(|| Ok(operand.clone()))
    }

    fn parameter(
        &self,
        machine: &mut Machine,
        parameter: &Parameter,
        declared: Option<&Value>,
        value: &Value,
    ) -> Option<Value> {
        boundary::parameter(machine, parameter, declared, value)
    }

    fn finish_uncalled(&self, machine: &mut Machine, result: &Value, span: Span) -> Option<()> {
        result.as_model::<launch::KernelCall>().map(|kernel| kernel.run_anywhere(machine, span))
    }

    fn is_instance(&self, value: &Value, class: &Value) -> Option<bool> {
        if matches!(value, Value::Unknown(_) | Value::External(_)) {
            return None;
        }
        let scalar = scalars::type_of(value);
        if let Value::Element(element) = class {
            return Some(scalar == Some(*element));
        }
        Some(match (class_name(class)?, value) {
            ("Tensor" | "_Tensor", _) => {
                matches!(value, Value::Tensor(_)) || value.as_model::<HostTensor>().is_some()
            }
            ("Layout", Value::Layout(layout)) => layout.swizzled().is_none(),
            ("ComposedLayout", Value::Layout(layout)) => layout.swizzled().is_some(),
            ("Layout" | "ComposedLayout", _) => false,
            ("Pointer", _) => matches!(value, Value::Pointer(_)),
            ("Swizzle", _) => matches!(value, Value::Swizzle(_)),
            ("TensorSSA", _) => value.as_model::<vector::Vector>().is_some(),
            ("Numeric", _) => scalar.is_some(),
            ("Integer", _) => scalar.is_some_and(|element| !element.is_float()),
            ("Float", _) => scalar.is_some_and(ElementType::is_float),
            _ => return None,
        })
    }
}
