//! `std::vector` and Thrust's vectors, of which only the size and the storage are followed.

use std::sync::Arc;

use super::construct::{Fresh, MAX_AXES};
use super::convert::Braces;
use super::memory::{allocate_elements, pointer_to};
use super::standard::forget_outputs;
use super::types::Type;
use crate::eval::{Arguments, Call, Fingerprint, Machine, Model, Native, Outcome, TableId, Unknown, Value};
use crate::num::{Int, IntType};
use crate::source::Span;
use crate::view::{AddressSpace, DeclaredArray};

const DATA: &str = "data";
const SIZE: &str = "size";
const LAST: &str = "back";

#[derive(Debug)]
pub(super) struct Vector {
    element: Value,
    space: AddressSpace,
    state: TableId,
}

impl Vector {
    pub(super) fn ty(&self) -> Value {
        Value::model(Type::Vector(self.element.clone(), self.space))
    }

    pub(super) fn element(&self) -> &Value {
        &self.element
    }

    pub(super) fn data(&self, machine: &Machine) -> Value {
        machine.field(self.state, DATA).cloned().unwrap_or(Value::None)
    }

    fn size(&self, machine: &Machine) -> Option<Int> {
        machine.field(self.state, SIZE)?.as_int().ok().cloned()
    }

    /// `size` comes with where it is written.
    pub(super) fn resize(&self, machine: &mut Machine, size: Option<(Int, Option<Span>)>, span: Span) {
        let (size, written) =
            size.map_or((None, None), |(size, written)| (Some(size.to_runtime(IntType::U64, None)), written));
        let start = allocate_elements(machine, &self.element, size.as_ref(), self.space, written, span);
        let data = pointer_to(machine, &self.element, start, &Fresh::local("", span));
        machine.set_field(self.state, DATA, data);
        machine.set_field(self.state, LAST, Value::unknown("it is read from memory"));
        machine.set_field(
            self.state,
            SIZE,
            size.unwrap_or_else(|| Int::opaque("size()", IntType::U64)).into(),
        );
    }
}

impl Model for Vector {
    fn kind(&self) -> &'static str {
        "a vector"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.data(self.space);
        into.value(&self.element);
        into.table(self.state);
    }

    fn attribute(&self, this: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        Some(Ok(Native::find(METHODS, name)?.bound_to(this.clone())))
    }
}

const METHODS: &[Native] = &[
    Native::new("data", data),
    Native::new("begin", data),
    Native::new("get", data),
    Native::new("size", |call| {
        with(call, |vector, call| vector.size(call.machine).map_or(Value::None, Value::Int))
    }),
    Native::new(LAST, |call| {
        with(call, |vector, call| call.machine.field(vector.state, LAST).cloned().unwrap_or(Value::None))
    }),
    Native::new("resize", resize),
    Native::new("reset", resize),
    Native::new("assign", resize),
    Native::new("reserve", grow),
    Native::new("push_back", grow),
    Native::new("emplace_back", grow),
    Native::new("insert", grow),
    Native::new("swap", |call| {
        forget_outputs(call);
        Ok(Value::None)
    }),
];

fn with(call: &mut Call, method: impl FnOnce(&Vector, &mut Call) -> Value) -> Outcome {
    let this = call.required(0, "vector")?;
    Ok(method(this.as_model().ok_or_else(|| Unknown::because("a vector is missing"))?, call))
}

fn data(call: &mut Call) -> Outcome {
    with(call, |vector, call| vector.data(call.machine))
}

fn resize(call: &mut Call) -> Outcome {
    with(call, |vector, call| {
        let size = call.int(1, "size").ok().map(|size| (size, Some(call.span_of(1))));
        vector.resize(call.machine, size, call.span);
        Value::None
    })
}

fn grow(call: &mut Call) -> Outcome {
    with(call, |vector, call| {
        vector.resize(call.machine, None, call.span);
        Value::None
    })
}

pub(super) fn new(
    machine: &mut Machine,
    element: &Value,
    space: AddressSpace,
    size: Option<(Int, Option<Span>)>,
    span: Span,
) -> Value {
    let vector = Vector { element: element.clone(), space, state: machine.new_table() };
    vector.resize(machine, size, span);
    Value::model(vector)
}

/// One of which only the type is known. In an argument, one of integers is most often a shape.
pub(super) fn any(machine: &mut Machine, element: &Value, space: AddressSpace, fresh: &Fresh) -> Value {
    let vector = Vector { element: element.clone(), space, state: machine.new_table() };
    vector.resize(machine, None, fresh.span);
    if let Value::Pointer(mut start) = vector.data(machine)
        && let Some(element) = start.element.filter(|_| fresh.is_input() && space != AddressSpace::Global)
        && let Some(ty) = element.int_type().filter(|ty| ty.bits() >= Some(32))
    {
        let constants = Some(fresh.items(ty, MAX_AXES));
        Arc::make_mut(&mut Arc::make_mut(&mut start).allocation).array = Some(DeclaredArray {
            element,
            length: None,
            alignment: None,
            is_class: true,
            is_member: false,
            constants,
            listed: None,
        });
        machine.set_field(vector.state, DATA, Value::Pointer(start));
        let last = Fresh { label: &format!("{}.back()", fresh.label), ..*fresh }.integer(ty);
        machine.set_field(vector.state, LAST, last.into());
    }
    Value::model(vector)
}

/// `v{1, 2}` lists the items, if they can be items at all: `v{other}` copies, and `v{begin, end}` is a range.
pub(super) fn listed(
    machine: &mut Machine,
    element: &Value,
    space: AddressSpace,
    items: &Arguments,
    span: Span,
) -> Value {
    let is_item = |item: &Value| match (element, item) {
        (_, Value::Float(_) | Value::Text(_) | Value::Object(_)) => true,
        (Value::Element(_) | Value::Module(..), Value::Int(_)) => true,
        (_, Value::Pointer(_) | Value::Function(_) | Value::Applied(_) | Value::Model(_))
            if matches!(element.as_model(), Some(Type::Pointer(_))) =>
        {
            item.as_model::<Vector>().is_none()
        }
        _ => item.as_model::<Braces>().is_some(),
    };
    let size = match items.positional.as_slice() {
        all if all.len() > 2 || all.iter().any(is_item) => {
            Some(Int::runtime(all.len() as i128, IntType::U64))
        }
        [other] if matches!(element, Value::Element(_)) => {
            other.as_model::<Vector>().and_then(|other| other.size(machine))
        }
        _ => None,
    };
    new(machine, element, space, size.map(|size| (size, None)), span)
}

/// `v(size, item)`, or a copy.
pub(super) fn construct(
    machine: &mut Machine,
    element: &Value,
    space: AddressSpace,
    arguments: &Arguments,
    span: Span,
) -> Value {
    let written = arguments.spans.first().copied().flatten();
    let size = match arguments.positional.as_slice() {
        [Value::Int(size), ..] => Some((size.clone(), written)),
        [other] => other.as_model::<Vector>().and_then(|other| other.size(machine)).map(|size| (size, None)),
        _ => None,
    };
    new(machine, element, space, size, span)
}
