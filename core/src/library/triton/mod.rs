//! Triton: the wrapper that launches a kernel, and the kernel itself.
//!
//! [`Triton`] is the library that host code imports. A launch hands its kernel to [`Compiler`], which is asked
//! before any other library, because inside a kernel even `a // b` and `x = 4` do not mean what they do in Python.

mod arguments;
mod blocks;
mod flags;
mod gluon;
mod integers;
mod kernel;
mod launch;
mod memory;
mod reductions;
mod roles;
mod shared;
mod types;
mod windows;

use super::python::{first_argument, method, root_of};
use super::tile;
use crate::eval::{self, Call, Library, Machine, Native, Obligation, Outcome, Unknown, Value};
use crate::hardware::{Encoding, Tile};
use crate::ir::{Operator, Parameter, UnaryOp};
use crate::num::{Input, Int, IntType};
use crate::source::Span;

pub(super) struct Triton;

/// The functions of `triton.language`, most of which are also methods of blocks.
const FUNCTIONS: [&[Native]; 7] = [
    blocks::TABLE,
    integers::TABLE,
    memory::TABLE,
    reductions::TABLE,
    windows::TABLE,
    gluon::TABLE,
    gluon::LAYOUTS,
];

fn function(name: &str) -> Option<Value> {
    FUNCTIONS.iter().find_map(|table| Native::find(table, name)).or_else(|| blocks::elementwise(name))
}

impl Library for Triton {
    fn item(&self, _: &mut Machine, path: &str, _: Span) -> Option<Value> {
        let path = path.strip_prefix("triton.")?;
        let (module, name) = path.rsplit_once('.').unwrap_or(("", path));
        match module.rsplit('.').next()? {
            "libdevice" => Some(blocks::from_libdevice(name)),
            "language" | "core" | "standard" | "math" | "random" | "_layouts" | "_core" => {
                types::named(name).or_else(|| function(name))
            }
            "async_copy" => Native::find(memory::ASYNCHRONOUS, name),
            "TensorDescriptor" => Native::find(windows::ON_HOST, name),
            "tensor_descriptor" => None,
            _ => Native::find(kernel::TABLE, name),
        }
    }

    fn owns_module(&self, module: &str) -> bool {
        root_of(module) == "triton"
    }

    fn attribute(&self, _: &mut Machine, object: &Value, name: &str, _: Span) -> Option<Outcome> {
        let is_default = matches!(object, Value::Native(class) if class.name == "NVMMASharedLayout")
            && name == gluon::DEFAULT_SHARED.name;
        is_default.then(|| Ok(gluon::DEFAULT_SHARED.into()))
    }

    fn index(&self, _: &mut Machine, object: &Value, grid: &Value, _: Span) -> Option<Outcome> {
        object.as_model::<kernel::Kernel>().map(|_| Ok(launch::with_grid(object, grid)))
    }

    fn call(&self, callee: &Value, call: &mut Call) -> Option<Outcome> {
        match callee {
            Value::Class(class) => kernel::wrapped_by(class, call),
            Value::External(path) if root_of(path) == "triton" && path.ends_with(".TensorDescriptor") => {
                Some(windows::host_descriptor(call))
            }
            _ => None,
        }
    }

    fn binary(&self, _: &mut Machine, op: Operator, left: &Value, right: &Value, _: Span) -> Option<Outcome> {
        // A heuristic asks this of a pointer that the launch does not show.
        let (Operator::Is, Value::None) = (op, right) else { return None };
        Some(Ok(left.as_model::<Tile>()?.memory.as_ref()?.is_absent.clone()?.into()))
    }
}

/// What a worksheet has of Gluon.
pub(super) struct GluonLayouts;

impl Library for GluonLayouts {
    fn item(&self, _: &mut Machine, path: &str, _: Span) -> Option<Value> {
        Native::find(gluon::LAYOUTS, path)
    }
}

/// The meaning of the code inside a kernel.
#[derive(Debug)]
pub(super) struct Compiler;

impl eval::Compiler for Compiler {
    fn assigned(&self, value: Value, is_constant: bool) -> Value {
        if is_constant { integers::as_constexpr(&value) } else { integers::at_run_time(value) }
    }

    fn declares_a_constant(&self, annotation: &Value) -> bool {
        types::is_constexpr(annotation)
    }

    fn refuses_to_join(
        &self,
        name: &str,
        [one, other]: [&Value; 2],
        condition: Option<&Int>,
    ) -> Option<String> {
        // Any other condition may be one that the compiler decides.
        let is_run_time = |input: &Input| input.is_block() || input.value().is_some();
        if condition.is_some_and(|condition| !condition.depends_on(is_run_time)) {
            return None;
        }
        let [one, other] = [Tile::of(one).ok()?, Tile::of(other).ok()?];
        let is_certain = |block: &Tile| {
            block.element.is_some()
                && block.shape.iter().all(|extent| extent.known().is_some())
                && integers::has_certain_type(block)
        };
        (is_certain(&one) && is_certain(&other) && one.type_name() != other.type_name()).then(|| {
            format!(
                "`{name}` is `{}` on one path and `{}` on another, but must keep one type",
                one.type_name(),
                other.type_name()
            )
        })
    }

    fn listed(&self, value: &Value) -> Option<Obligation> {
        if value.as_model::<Tile>().is_none()
            && let Value::Model(model) = value
        {
            return model.subject();
        }
        let is_run_time = !matches!(value, Value::Float(_)) && !integers::is_constexpr(value);
        let block = Tile::of(value).ok().filter(|_| is_run_time)?;
        Some(Obligation::Block(block))
    }

    fn is_elementwise(&self, operand: &Value) -> bool {
        operand.as_model::<Tile>().is_some()
    }
}

impl Library for Compiler {
    fn item(&self, _: &mut Machine, path: &str, _: Span) -> Option<Value> {
        match path {
            "python.loop_range" => Native::find(integers::TABLE, "range"),
            "python.loop_carried" | "python.branch" => Some(Native::new("as written", first_argument).into()),
            "int" => Some(integers::INT.into()),
            _ => None,
        }
    }

    fn attribute(&self, machine: &mut Machine, object: &Value, name: &str, span: Span) -> Option<Outcome> {
        if let Value::Element(element) = object {
            return types::attribute(*element, name).map(Ok);
        }
        let block = Tile::of(object).ok()?;
        match name {
            "value" => Some(Ok(object.clone())),
            "dtype" | "type" => Some(types::of(&block)),
            "shape" => Some(Ok(Value::tuple(block.shape.iter().map(Value::int)))),
            "T" => Some(Ok(machine.call(&function("trans")?, eval::Arguments::of([object.clone()]), span))),
            "to" => method(&[integers::TO], object, name),
            _ => function(name).map(|function| Ok(function.bound_to(object.clone()))),
        }
    }

    fn index(&self, machine: &mut Machine, object: &Value, index: &Value, span: Span) -> Option<Outcome> {
        if let Value::Unknown(unknown) = object {
            return Some(Ok(unknown.derived().into()));
        }
        let block = Tile::of(object).ok()?;
        let items = if let Value::Tuple(items) = index { &items[..] } else { std::slice::from_ref(index) };
        let picks = |item: &Value| match item {
            Value::Slice(parts) => parts.iter().any(|part| !matches!(part, Value::None)),
            item => matches!(item, Value::Int(_)),
        };
        Some(match items.iter().any(picks) {
            // It may be a tuple that the launch does not show.
            true if block.shape.is_empty() => Err(Unknown::because("a part of a scalar is taken")),
            true => Err(tile::refusal(machine, span, "a block can be subscripted only by `:` and `None`")),
            false => tile::with_new_axes(machine, &block, index, span).map(|wider| {
                // A new axis undoes a slice of the layout.
                let encoding = (block.shape.len()..wider.shape.len()).fold(block.encoding, |encoding, _| {
                    match &*encoding? {
                        Encoding::Slice { parent, .. } => Some(parent.clone()),
                        _ => None,
                    }
                });
                Tile { encoding, ..wider }.into()
            }),
        })
    }

    fn binary(
        &self,
        machine: &mut Machine,
        op: Operator,
        left: &Value,
        right: &Value,
        span: Span,
    ) -> Option<Outcome> {
        Some(
            integers::binary(machine, op, left, right, span)?
                .map(|result| gluon::like(result, [left, right])),
        )
    }

    fn unary(&self, machine: &mut Machine, op: UnaryOp, operand: &Value, span: Span) -> Option<Outcome> {
        integers::unary(machine, op, operand, span)
    }

    /// A helper takes its arguments as they are.
    fn parameter(&self, _: &mut Machine, _: &Parameter, _: Option<&Value>, value: &Value) -> Option<Value> {
        Some(value.clone())
    }
}

/// An operand of one of the language's functions.
fn operand(call: &Call, position: usize, keyword: &str) -> Result<Tile, Unknown> {
    Tile::of(&call.required(position, keyword)?)
}

/// A block that the code at `span` reads or computes. One whose type is not known may hold indices, which are
/// taken to be as wide as they can be.
fn computed(machine: &Machine, block: Tile, span: Span) -> Value {
    let mut block =
        Tile { encoding: block.encoding, ..Tile::loaded(machine, block.shape, block.element, span) };
    if block.element.is_none() {
        block.lane = Some(tile::loaded_integer(machine, IntType::I64, span));
    }
    block.into()
}
