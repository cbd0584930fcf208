//! `TensorSSA`: the values of a tensor, held in registers. Only its shape and its type are followed.

use super::scalars::{any_of, convert};
use crate::eval::{
    Arguments, Call, Fingerprint, Machine, Model, Native, Obligation, Outcome, Unknown, Value,
};
use crate::ir::Operator;
use crate::layout::{IntTuple, Tree};
use crate::library::cute::{coord, int_tuple};
use crate::library::python::method;
use crate::source::Span;
use crate::view::{AddressSpace, ElementType};

#[derive(Clone, Debug)]
pub(super) struct Vector {
    shape: IntTuple,
    element: Option<ElementType>,
}

pub(super) const TABLE: &[Native] = &[
    Native::new("TensorSSA", |call| shaped(call, 1, element(call, 2))),
    Native::new("full", |call| shaped(call, 0, element(call, 2))),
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
    Native::new("to", |call| match (call.required(0, "self")?, element(call, 1)) {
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

fn element(call: &Call, position: usize) -> Option<ElementType> {
    call.given(position, "dtype")?.as_element()
}

fn shaped(call: &mut Call, position: usize, element: Option<ElementType>) -> Outcome {
    Ok(Value::model(Vector { shape: int_tuple(call.machine, &call.required(position, "shape")?)?, element }))
}

fn reshape(call: &mut Call) -> Outcome {
    let element = Vector::of(&call.required(0, "self")?)?.element;
    shaped(call, 1, element)
}

fn like(call: &mut Call, type_position: usize) -> Outcome {
    let model = Vector::of(&call.required(0, "a")?)?;
    Ok(model.of_type(if call.optional(type_position, "dtype").is_some() {
        element(call, type_position)
    } else {
        model.element
    }))
}

/// Unless it is masked, a load or a store outside registers is a copy through them.
fn transfer(call: &mut Call, is_load: bool) -> Outcome {
    let memory = call.required(0, "self")?;
    let vector = Vector::of(&memory)?;
    let data = call.given(1, "data").filter(|_| !is_load);
    let stored = data.and_then(|data| data.as_model::<Vector>()?.shape.product().static_value());
    if let Some((have, need)) = stored.zip(vector.shape.product().static_value()).filter(|(a, b)| a != b) {
        call.oblige(Obligation::Mismatch(format!("{have} values are stored into {need} elements").into()));
    }
    if memory.as_tensor()?.space() != Some(AddressSpace::Register)
        && call.optional(usize::MAX, "mask").is_none()
    {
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

impl Vector {
    /// A vector, or the one that a tensor would load.
    fn of(value: &Value) -> Result<Vector, Unknown> {
        match value {
            Value::Tensor(tensor) => Ok(Vector { shape: tensor.layout().shape(), element: tensor.element() }),
            _ => value.as_model().cloned().ok_or_else(|| value.is_not("a vector")),
        }
    }

    pub(super) fn of_type(&self, element: Option<ElementType>) -> Value {
        Value::model(Vector { shape: self.shape.clone(), element })
    }

    pub(super) fn index(&self, machine: &mut Machine, index: &Value, span: Span) -> Outcome {
        let place = coord(machine, index)?;
        if place.leaves().any(Option::is_none) {
            return Ok(Value::model(Vector { shape: self.shape.slice(&place)?, element: self.element }));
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
        other
            .as_model::<Vector>()
            .is_some_and(|other| (&other.shape, other.element) == (&self.shape, self.element))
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
            Vector { shape, element: a.element.filter(|_| a.element == b.element) }
        }
        (Some(only), None) | (None, Some(only)) => only.clone(),
        _ => return None,
    };
    Some(vector.of_type(if op.is_comparison() { Some(ElementType::Bool) } else { vector.element }))
}
