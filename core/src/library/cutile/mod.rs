//! cuTile (`cuda.tile`) and `cuda.lang`: arrays and their slices, tiles and their shapes, and launches.

mod array;
mod elements;
mod kernel;
mod memory;
mod scattered;
mod shapes;
mod tile;

use array::{Array, Sizes};
use kernel::Annotation;

use super::cute_dsl::compiled_loop;
use super::python::method;
use crate::eval::{Call, Library, Machine, Mode, Native, Outcome, Value};
use crate::hardware::{End, Tile};
use crate::ir::{Operator, Parameter, UnaryOp};
use crate::source::Span;
use crate::view::ElementType;

const MODULES: [&str; 2] = ["cuda.tile", "cuda.lang"];

pub(super) struct CuTile;

impl Library for CuTile {
    fn item(&self, machine: &mut Machine, path: &str, span: Span) -> Option<Value> {
        if let Some(compiled) = compiled_loop(path) {
            return (machine.mode() == Mode::Device && array::is_cutile(machine, span.file))
                .then_some(compiled.into());
        }
        let name = MODULES.iter().find_map(|module| path.strip_prefix(module)?.strip_prefix('.'))?;
        let of_threads = path
            .strip_prefix("cuda.lang.")
            .and_then(|name| Native::find(&[kernel::LAUNCH_THREADS, kernel::KERNEL_OF_THREADS], name));
        let tables = [kernel::TABLE, memory::TABLE, scattered::TABLE, elements::TABLE, shapes::TABLE];
        of_threads
            .or_else(|| tables.iter().find_map(|table| Native::find(table, name)))
            .or_else(|| tile::function(name))
            .or_else(|| Annotation::named(name))
            .or_else(|| ElementType::from_name(name).map(Value::Element))
    }

    fn owns_module(&self, module: &str) -> bool {
        MODULES.iter().any(|own| module.starts_with(own))
    }

    fn attribute(&self, machine: &mut Machine, object: &Value, name: &str, span: Span) -> Option<Outcome> {
        match object {
            Value::Int(_) if matches!(name, "astype" | "item" | "reshape") => {
                method(shapes::TABLE, object, name)
            }
            Value::Int(_) if name == "shape" && machine.mode() == Mode::Device => Some(Ok(Value::tuple([]))),
            Value::Model(_) if object.as_model::<Tile>().is_some() => method(shapes::TABLE, object, name),
            Value::Unknown(_) if array::is_member(machine, name, span) => {
                let array = Value::model(Array::of(machine, object).ok()?);
                machine.find_attribute(&array, name, span)
            }
            _ => None,
        }
    }

    fn index(&self, machine: &mut Machine, object: &Value, index: &Value, span: Span) -> Option<Outcome> {
        let sizes = object.as_model::<Sizes>().map(|sizes| sizes.get(index));
        sizes
            .or_else(|| {
                object
                    .as_model()
                    .map(|tile| super::tile::with_new_axes(machine, tile, index, span).map(Value::from))
            })
            .or_else(|| {
                Array::met(machine, object)
                    .map(|array| elements::load(machine, &array, index, End::Source, span))
            })
            .or_else(|| Annotation::subscripted(object, index).map(Ok))
    }

    fn store(
        &self,
        machine: &mut Machine,
        object: &Value,
        index: &Value,
        _: &Value,
        span: Span,
    ) -> Option<()> {
        Array::met(machine, object)
            .map(|array| drop(elements::load(machine, &array, index, End::Destination, span)))
    }

    fn binary(
        &self,
        machine: &mut Machine,
        op: Operator,
        left: &Value,
        right: &Value,
        span: Span,
    ) -> Option<Outcome> {
        let has_tile = [left, right].iter().any(|operand| operand.as_model::<Tile>().is_some());
        (has_tile && !matches!(op, Operator::Is | Operator::In))
            .then(|| tile::binary(machine, op, left, right, span))
    }

    fn unary(&self, machine: &mut Machine, op: UnaryOp, operand: &Value, span: Span) -> Option<Outcome> {
        operand.as_model().map(|tile| Ok(tile::unary(machine, op, tile, span)))
    }

    /// `ct.int64(tile)`
    fn call(&self, callee: &Value, call: &mut Call) -> Option<Outcome> {
        let (Value::Element(element), [operand]) = (callee, &call.arguments.positional[..]) else {
            return None;
        };
        operand.as_model::<Tile>().map(|tile| Ok(shapes::converted(tile.clone(), Some(*element), call.span)))
    }

    fn parameter(
        &self,
        machine: &mut Machine,
        parameter: &Parameter,
        declared: Option<&Value>,
        value: &Value,
    ) -> Option<Value> {
        kernel::parameter(machine, parameter, declared, value)
    }
}
