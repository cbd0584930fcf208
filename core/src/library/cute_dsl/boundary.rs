//! `@cute.jit` and `@cute.kernel`, and what becomes of an argument on its way into compiled code.
//!
//! From Python into a jit function, and from there into a kernel, a number becomes a run-time value
//! unless its parameter says `Constexpr`: 32 bits wide unless the annotation is wider. A call from one
//! jit function to another converts nothing, whatever the annotations say.

use super::class_name;
use super::dlpack::HostTensor;
use super::launch::KernelCall;
use super::scalars::any_of;
use crate::eval::{Call, Entry, Machine, Mode, Native, Outcome, Unknown, Value};
use crate::ir::Parameter;
use crate::library::python::{first_argument, record_fields};
use crate::library::torch::Array;
use crate::num::{Input, Int, IntType};

use crate::view::{ElementType, Pointer, Tensor};

/// Annotations under which Python integers stay static.
const ALGEBRA_TYPES: &[&str] = &["Shape", "Stride", "Coord", "Tile", "Tiler", "IntTuple", "XTuple", "Layout"];
/// Lists and objects may hold themselves.
const MAX_DEPTH: usize = 4;

pub(super) const TABLE: &[Native] = &[JIT, KERNEL, Native::new("dsl_user_op", first_argument)];

const JIT: Native = Native::new("jit", |call| decorate(call, JIT, Native::new("jit function", enter)));
const KERNEL: Native = Native::new("kernel", |call| {
    let intercept = Native::new("kernel function", |call| {
        let function = call.arguments.shift().unwrap_or(Value::None);
        Ok(Value::model(KernelCall { function, arguments: call.arguments.clone() }))
    });
    decorate(call, KERNEL, intercept)
});

fn decorate(call: &mut Call, decorator: Native, intercept: Native) -> Outcome {
    match call.given(0, "function") {
        Some(Value::Function(closure)) => Ok(closure.compiled_by(intercept)),
        Some(other) => Ok(other),
        None => Ok(decorator.into()),
    }
}

fn enter(call: &mut Call) -> Outcome {
    let function = call.arguments.shift().unwrap_or(Value::None);
    let (mut arguments, span) = (call.arguments.clone(), call.span);
    if call.machine.mode() == Mode::Host && arguments.entry.is_none() {
        let convert = if span.start == span.end { cross_if_typed } else { cross };
        arguments =
            arguments.entering(Entry { mode: Mode::Traced, convert: Some(convert), ..Entry::default() });
    }
    Ok(call.machine.call(&function, arguments, span))
}

/// Whether the value of a parameter of the declared type is fixed when its function is compiled.
pub(super) fn is_constant(parameter: &Parameter, declared: Option<&Value>) -> bool {
    declared.and_then(class_name) == Some("Constexpr") || ["self", "cls"].contains(&&*parameter.name)
}

fn is_typed(declared: Option<&Value>) -> bool {
    declared.is_some_and(|declared| matches!(declared, Value::Element(_)) || class_name(declared).is_some())
}

/// What an argument becomes on its way into compiled code.
pub(super) fn cross(
    machine: &mut Machine,
    parameter: &Parameter,
    declared: Option<&Value>,
    value: &Value,
) -> Option<Value> {
    let crossing = Crossing { parameter, is_example: false };
    (!is_constant(parameter, declared)).then(|| crossing.value(machine, value, declared, 0))
}

/// The same for an argument of `cute.compile`.
pub(super) fn cross_as_example(
    machine: &mut Machine,
    parameter: &Parameter,
    declared: Option<&Value>,
    value: &Value,
) -> Option<Value> {
    let crossing = Crossing { parameter, is_example: true };
    (!is_constant(parameter, declared)).then(|| crossing.value(machine, value, declared, 0))
}

/// The same for a jit function that nothing calls, which may as well be meant for other jit functions.
fn cross_if_typed(
    machine: &mut Machine,
    parameter: &Parameter,
    declared: Option<&Value>,
    value: &Value,
) -> Option<Value> {
    if is_typed(declared) { cross(machine, parameter, declared, value) } else { None }
}

/// Only in a function that nothing calls is an annotation all that there is to go by.
pub(super) fn parameter(
    machine: &mut Machine,
    parameter: &Parameter,
    declared: Option<&Value>,
    value: &Value,
) -> Option<Value> {
    let Value::Unknown(unknown) = value else { return None };
    let is_own_input = unknown.path().is_some_and(|(span, _)| *span == parameter.span);
    if is_own_input { cross_if_typed(machine, parameter, declared, value) } else { None }
}

/// An example of a dynamic layout says nothing of how large the real buffers are.
fn without_size(tensor: Tensor) -> Tensor {
    match tensor.pointer().filter(|_| !tensor.layout().is_static()).zip(tensor.origin()) {
        Some((example, origin)) => {
            let pointer = Pointer::outside(example.space, example.element).aligned(example.base_alignment);
            Tensor::new(pointer, tensor.layout().clone()).made_at(origin)
        }
        None => tensor,
    }
}

struct Crossing<'p> {
    parameter: &'p Parameter,
    is_example: bool,
}

impl Crossing<'_> {
    fn value(&self, machine: &mut Machine, value: &Value, declared: Option<&Value>, depth: usize) -> Value {
        let class = declared.and_then(class_name);
        if depth > MAX_DEPTH || class == Some("Constexpr") || machine.spend(1).is_err() {
            return value.clone();
        }
        let element = match declared {
            Some(Value::Element(element)) => Some(*element),
            Some(Value::Native(builtin)) if builtin.name == "int" => Some(ElementType::Signed(32)),
            _ => None,
        };
        match value {
            Value::Unknown(unknown) => match (element, class) {
                (Some(element), _) if element.int_type().is_some() => {
                    self.input(element.int_type(), None).into()
                }
                (Some(element), _) => any_of(element, &self.parameter.name),
                (_, Some("Tensor" | "Layout" | "ComposedLayout")) => unknown.clone().into_layout().into(),
                _ => value.clone(),
            },
            _ if class.is_some_and(|class| ALGEBRA_TYPES.contains(&class)) => value.clone(),
            Value::Int(int) if element.is_none_or(|element| element.int_type().is_some()) => {
                let declared = element
                    .and_then(ElementType::int_type)
                    .filter(|_| int.is_static() || !matches!(declared, Some(Value::Native(_))));
                self.integer(int, declared).into()
            }
            Value::Int(_) | Value::Float(_) => {
                any_of(element.unwrap_or(ElementType::F32), &self.parameter.name)
            }
            Value::Tuple(items) => {
                Value::tuple(items.iter().map(|item| self.value(machine, item, None, depth + 1)))
            }
            Value::List(table) => match self.value(machine, &machine.contents(*table), None, depth) {
                Value::Tuple(items) => machine.new_list(items.to_vec()),
                unknown => unknown,
            },
            Value::Object(object) if machine.mode() == Mode::Traced => {
                self.record(machine, object, depth).unwrap_or_else(|| value.clone())
            }
            _ => self.tensor(machine, value).map_or_else(
                || value.clone(),
                |tensor| tensor.map_or_else(|unknown| unknown.into_layout().into(), Value::Tensor),
            ),
        }
    }

    /// A bare array enters as if it had been marked dynamic.
    fn tensor(&self, machine: &mut Machine, value: &Value) -> Option<Result<Tensor, Unknown>> {
        let tensor = match value.as_model::<HostTensor>() {
            Some(tensor) => tensor.compiled(machine),
            None => {
                let array: &Array = value.as_model()?;
                let tensor =
                    HostTensor::named(machine, self.parameter.name.clone(), array, None, self.parameter.span);
                tensor.mark_layout_dynamic(machine, None).and_then(|()| tensor.compiled(machine))
            }
        };
        Some(tensor.map(|tensor| if self.is_example { without_size(tensor) } else { tensor }))
    }

    /// The fields of a dataclass or a named tuple cross one by one.
    fn record(&self, machine: &mut Machine, object: &crate::eval::Object, depth: usize) -> Option<Value> {
        let fields = record_fields(machine, &object.class);
        let has_own_way = machine.class_member(object.class.lineage(), "__new_from_mlir_values__").is_some();
        if fields.is_empty() || has_own_way {
            return None;
        }
        let copy = machine.new_object(&object.class);
        for (name, mut value) in machine.fields(object.fields) {
            if let Some(field) = fields.iter().find(|field| *field.name == name) {
                let declared = machine.evaluate_in(field.owner.members, field.annotation);
                let parameter = Parameter { name: name.clone(), span: field.span, ..Parameter::default() };
                value = Crossing { parameter: &parameter, ..*self }.value(
                    machine,
                    &value,
                    Some(&declared),
                    depth + 1,
                );
            }
            machine.set_field(copy.fields, name, value);
        }
        Some(Value::Object(copy))
    }

    fn input(&self, ty: Option<IntType>, value: Option<i128>) -> Int {
        let input = Input::named(&self.parameter.name, ty.unwrap_or(IntType::I32))
            .originating_at(self.parameter.span);
        value.map_or(input.clone(), |value| input.with_value(value)).int()
    }

    /// A constant is no longer folded once it is an argument, so it becomes an input with a value.
    fn integer(&self, int: &Int, declared: Option<IntType>) -> Int {
        let own = if int.ty() == IntType::Unbounded { IntType::I32 } else { int.ty() };
        let ty = declared.unwrap_or(own);
        match int.constant() {
            // As an example, 0 only holds a place.
            Some(0) if self.is_example => self.input(Some(ty), None),
            Some(value) if ty.range().contains(value) => self.input(Some(ty), Some(value)),
            Some(value) => self.input(Some(IntType::I64), Some(value)).cast_at(ty, Some(self.parameter.span)),
            None => int.to_runtime(ty, Some(self.parameter.span)),
        }
    }
}
