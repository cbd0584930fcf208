//! `TensorSSA`: the values of a tensor, held in registers. Only its shape and its type are followed.

use super::scalars::{any_of, convert};
use crate::eval::{
    Arguments, Call, Fingerprint, Machine, Model, Native, Obligation, Outcome, Unknown, Value,
};
use crate::flow::{Action, Move, Operand, Predicate, Source};
use crate::ir::Operator;
use crate::layout::{IntTuple, Layout, Tree};
use crate::library::cute::{coord, int_tuple};
use crate::library::python::method;
use crate::source::Span;
use crate::view::{AddressSpace, ElementType, Tensor};

#[derive(Clone, Debug)]
pub(super) struct Vector {
    shape: IntTuple,
    element: Option<ElementType>,
    /// In a play, the registers that it was loaded to. Arithmetic leaves each element in its place.
    origin: Option<Tensor>,
}

pub(super) const TABLE: &[Native] = &[
    Native::new("TensorSSA", |call| shaped(call, 1, call.dtype(2))),
    Native::new("full", |call| shaped(call, 0, call.dtype(2))),
    Native::new("full_like", |call| like(call, 2)),
    Native::new("zeros_like", |call| like(call, 1)),
    Native::new("ones_like", |call| like(call, 1)),
    Native::new("empty_like", |call| like(call, 1)),
    Native::new("where", |call| {
        let sides = [call.required(1, "x")?, call.required(2, "y")?];
        let vector = sides.iter().find(|side| side.as_model::<Vector>().is_some());
        vector.cloned().ok_or_else(|| sides[0].is_not("a vector"))
    }),
];

/// A function of `cute.math`, which keeps the shape and the type of its first argument.
pub(super) const ELEMENTWISE: Native = Native::new("math", |call| match call.required(0, "x")? {
    number @ Value::Model(_) => Ok(number),
    other => Err(other
        .unknown_part()
        .unwrap_or_else(|| Unknown::because("a function of `cute.math` is not followed"))),
});

pub(super) const TENSOR_METHODS: &[Native] = &[
    Native::new("load", |call| transfer(call, true)),
    Native::new("store", |call| transfer(call, false).map(|_| Value::None)),
    Native::new("fill", crate::library::cute_atoms::fill),
];

const METHODS: &[Native] = &[
    Native::new("to", |call| match (call.required(0, "self")?, call.dtype(1)) {
        (vector, Some(element)) => convert(call.machine, &vector, element, call.span),
        (vector, None) => Ok(Vector::of(&vector)?.of_type(None)),
    }),
    Native::new("reshape", reshape),
    Native::new("broadcast_to", reshape),
    Native::new("reduce", |call| {
        let vector = Vector::of(&call.required(0, "self")?)?;
        // The modes that the profile marks with `None` stay.
        vector.index(call.machine, &call.required(3, "reduction_profile")?, call.span)
    }),
];

fn shaped(call: &mut Call, position: usize, element: Option<ElementType>) -> Outcome {
    Ok(Value::model(Vector {
        shape: int_tuple(call.machine, &call.required(position, "shape")?)?,
        element,
        origin: None,
    }))
}

fn reshape(call: &mut Call) -> Outcome {
    let element = Vector::of(&call.required(0, "self")?)?.element;
    shaped(call, 1, element)
}

fn like(call: &mut Call, type_position: usize) -> Outcome {
    let model = Vector { origin: None, ..Vector::of(&call.required(0, "a")?)? };
    Ok(model.of_type(if call.optional(type_position, "dtype").is_some() {
        call.dtype(type_position)
    } else {
        model.element
    }))
}

/// Unless it is masked, a load or a store outside registers is a copy through them.
fn transfer(call: &mut Call, is_load: bool) -> Outcome {
    let memory = call.required(0, "self")?;
    let mut vector = Vector::of(&memory)?;
    let data = call.given(1, "data").filter(|_| !is_load);
    let origin = data.as_ref().and_then(|data| data.as_model::<Vector>()?.origin.clone());
    let stored = data.and_then(|data| data.as_model::<Vector>()?.shape.product().static_value());
    if let Some((have, need)) = stored.zip(vector.shape.product().static_value()).filter(|(a, b)| a != b) {
        call.oblige(Obligation::Mismatch(format!("{have} values are stored into {need} elements").into()));
    }
    let is_masked = call.optional(usize::MAX, "mask").is_some();
    if call.machine.is_playing() {
        vector.origin = played(call, memory.as_tensor()?, is_load, origin, is_masked);
    } else if is_masked {
        call.machine.lose(&memory, call.span);
    } else if memory.as_tensor()?.space() != Some(AddressSpace::Register) {
        let mut run = |name: &str, arguments: &[&Value]| {
            let function = call.machine.library_item(name, call.span)?;
            Some(call.machine.call(&function, Arguments::of(arguments.iter().copied().cloned()), call.span))
        };
        if let Some(registers) = run("cutlass.cute.make_rmem_tensor_like", &[&memory]) {
            run(
                "cutlass.cute.autovec_copy",
                &if is_load { [&memory, &registers] } else { [&registers, &memory] },
            );
        }
    }
    Ok(Value::model(vector))
}

/// A load to new registers, which it returns, or a store from those of `origin`.
fn played(
    call: &mut Call,
    memory: &Tensor,
    is_load: bool,
    origin: Option<Tensor>,
    is_masked: bool,
) -> Option<Tensor> {
    let operand = |tensor: &Tensor| Operand::new(tensor.clone(), call.span);
    let fresh = || {
        Some(Tensor::allocate_at(
            memory.element()?,
            AddressSpace::Register,
            Layout::compact(&memory.layout().shape()).ok()?,
            None,
        ))
    };
    let registers = if is_load { fresh() } else { origin };
    let moved = match is_load {
        true => Move::new(Source::Memory(operand(memory)), registers.as_ref().map(operand)),
        false => Move::new(
            registers.as_ref().map(operand).map_or(Source::Computed, Source::Memory),
            Some(operand(memory)),
        ),
    };
    let predicate = if is_masked { Predicate::Unknown } else { Predicate::None };
    call.machine.act(Action::Move(Box::new(Move { predicate, ..moved })), call.span);
    registers
}

impl Vector {
    /// A vector, or the one that a tensor would load.
    fn of(value: &Value) -> Result<Vector, Unknown> {
        match value {
            Value::Tensor(tensor) => {
                Ok(Vector { shape: tensor.layout().shape(), element: tensor.element(), origin: None })
            }
            _ => value.as_model().cloned().ok_or_else(|| value.is_not("a vector")),
        }
    }

    pub(super) fn of_type(&self, element: Option<ElementType>) -> Value {
        Value::model(Vector { element, ..self.clone() })
    }

    pub(super) fn index(&self, machine: &mut Machine, index: &Value, span: Span) -> Outcome {
        let place = coord(machine, index)?;
        if place.leaves().any(Option::is_none) {
            return Ok(Value::model(Vector {
                shape: self.shape.slice(&place)?,
                element: self.element,
                origin: None,
            }));
        }
        Ok(any_of(self.element.ok_or_else(untyped)?, machine.snippet(span)))
    }
}

fn untyped() -> Unknown {
    Unknown::because("the element type of a vector is not known")
}

impl Model for Vector {
    fn kind(&self) -> &'static str {
        "a vector in registers"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.data(self.element);
        into.int_tuple(&self.shape);
    }

    fn attribute(&self, this: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        match name {
            "shape" => Some(Ok((&self.shape).into())),
            "dtype" | "element_type" => Some(self.element.map(Value::Element).ok_or_else(untyped)),
            _ => method(METHODS, this, name),
        }
    }

    fn is_same(&self, other: &Value) -> bool {
        other.as_model::<Vector>().is_some_and(|other| {
            (&other.shape, other.element, &other.origin) == (&self.shape, self.element, &self.origin)
        })
    }

    fn covering(&self, other: &Value) -> Option<Value> {
        let other = other.as_model::<Vector>()?;
        ((&other.shape, other.element) == (&self.shape, self.element))
            .then(|| Value::model(Vector { origin: None, ..self.clone() }))
    }

    fn shape(&self) -> Option<IntTuple> {
        Some(self.shape.clone())
    }
}

/// An operation on a vector broadcasts extents of 1.
pub(super) fn binary(op: Operator, left: &Value, right: &Value) -> Option<Value> {
    let is_unknown = |value: &Value| matches!(value, Value::Unknown(_) | Value::None);
    if matches!(op, Operator::Is | Operator::In) || is_unknown(left) || is_unknown(right) {
        return None;
    }
    let vector = match (left.as_model::<Vector>(), right.as_model::<Vector>()) {
        (Some(a), Some(b)) if a.shape.is_congruent(&b.shape) => {
            let mut others = b.shape.leaves();
            let shape: Tree<_> =
                a.shape.map(|own| others.next().map_or(own.clone(), |other| own.maximum(other)));
            Vector { shape, element: a.element.filter(|_| a.element == b.element), origin: None }
        }
        (Some(only), None) | (None, Some(only)) => only.clone(),
        _ => return None,
    };
    Some(vector.of_type(if op.is_comparison() { Some(ElementType::Bool) } else { vector.element }))
}
