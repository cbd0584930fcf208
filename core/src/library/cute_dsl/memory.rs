//! Pointers: making them from addresses, and their members.

use super::scalars::any_of;
use crate::eval::{Call, Machine, Native, Outcome, Purpose, Unknown, Value};
use crate::layout::Layout;
use crate::library::cute::{self, advanced};
use crate::library::python::method;
use crate::library::synchronisation;
use crate::library::torch::Address;
use crate::num::{Input, InputKind, IntType};
use crate::source::Span;
use crate::view::{AddressSpace, Pointer, Tensor};

pub(super) const TABLE: &[Native] = &[
    Native::new("make_ptr", |call| make_pointer(call, call.given(1, "value"), 2)),
    Native::new("nullptr", |call| make_pointer(call, None, 1)),
];

/// `cute.experimental.allocate`, which moves a layout's swizzle to the pointer.
pub(super) const ALLOCATE: Native = Native::new("allocate_tensor", |call| {
    let element = call.required(0, "type")?.as_element();
    let space = space_of(&call.required(1, "address_space")?).unwrap_or_default();
    let layout = cute::layout(&call.required(2, "layout")?)?.clone();
    let pointer = promised(Pointer::outside(space, element), call.optional(3, "alignment"));
    let pointer = pointer.swizzled(layout.swizzled().map(|outer| outer.swizzle));
    Ok(Tensor::new(pointer, layout.plain()).made_at(call.span).into())
});

const METHODS: &[Native] = &[
    Native::new("toint", |call| {
        let pointer = this(call)?;
        call.machine.lose(&pointer.clone().into(), call.span);
        let (ty, bits) = match pointer.space {
            AddressSpace::Global | AddressSpace::Generic => (IntType::I64, 56),
            _ => (IntType::I32, 24),
        };
        let address = Input::named("address", ty).kind(InputKind::Opaque).limited_to(0, 1 << bits);
        Ok(address.divisible_by(pointer.alignment().into()).int().into())
    }),
    Native::new("align", |call| {
        let (pointer, wanted) = (this(call)?, alignment(&call.required(1, "min_align")?)?);
        let is_aligned = pointer.alignment() >= wanted;
        Ok(if is_aligned {
            pointer
        } else {
            Pointer::outside(pointer.space, pointer.element).aligned(wanted)
        }
        .into())
    }),
    Native::new("load", |call| Ok(any_of(element_of(&accessed(call)?)?, call.machine.snippet(call.span)))),
    Native::new("store", |call| accessed(call).map(|_| Value::None)),
];

/// The function of `cute.arch` of that name, if it reads or writes through a pointer.
pub(super) fn instruction(name: &str) -> Option<Value> {
    let run = |call: &mut Call| accessed(call).and_then(|_| Err(Unknown::because("it is read from memory")));
    let kind = ["load", "store"].into_iter().find(|own| *own == name);
    let kind = kind.or((name.starts_with("atomic_") || name == "red").then_some("atomic"))?;
    Some(Native::new(kind, run).into())
}

/// The pointer that the call reads or writes through.
fn accessed(call: &mut Call) -> Result<Pointer, Unknown> {
    let pointer = this(call);
    match (call.name, &pointer) {
        ("atomic", _) => synchronisation::atomic(call.machine, pointer.clone().ok(), call.span),
        // It may be a vector that is stored, or a flag that another thread waits for.
        ("store", _) => synchronisation::of_call(call.machine, call.name, false, &call.arguments, call.span),
        _ => {}
    }
    let pointer = pointer?;
    call.machine.must_point_inside(&pointer, call.span);
    Ok(pointer)
}

/// A member of `AddressSpace` is its name.
pub(super) fn space_value(space: AddressSpace) -> Value {
    Value::Text(space.name().into())
}

pub(super) fn space_of(value: &Value) -> Option<AddressSpace> {
    AddressSpace::from_name(value.as_text().ok()?)
}

fn alignment(value: &Value) -> Result<u64, Unknown> {
    u64::try_from(value.as_known()?).map_err(|_| Unknown::mistake("an alignment is negative"))
}

/// `pointer` with the promise of an `assumed_align` argument, or with none. A promise that is not
/// known is taken to be enough for any access.
pub(super) fn promised(pointer: Pointer, assumed: Option<Value>) -> Pointer {
    let natural = pointer.element.map_or(1, |element| element.natural_alignment());
    pointer.aligned(assumed.map_or(natural, |assumed| alignment(&assumed).unwrap_or(1024)))
}

fn make_pointer(call: &mut Call, address: Option<Value>, space_position: usize) -> Outcome {
    let element = call.required(0, "dtype")?.as_element();
    let space = call.optional(space_position, "mem_space").as_ref().and_then(space_of).unwrap_or_default();
    if let Some(Value::Int(address)) = &address {
        call.machine.must_not_wrap(address, Purpose::Offset, call.span);
    }
    let pointer = match address.as_ref().and_then(Value::as_model::<Address>) {
        Some(address) => address.start().recast(element).in_space(space),
        None => Pointer::outside(space, element),
    };
    let pointer = promised(pointer, call.optional(space_position + 1, "assumed_align"));
    Ok(match call.optional(usize::MAX, "swizzle_") {
        Some(Value::Swizzle(swizzle)) => pointer.swizzled(swizzle).into(),
        _ => pointer.into(),
    })
}

fn this(call: &Call) -> Result<Pointer, Unknown> {
    match call.required(0, "ptr")? {
        Value::Pointer(pointer) => Ok((*pointer).clone()),
        other => Err(other.is_not("a pointer")),
    }
}

fn element_of(pointer: &Pointer) -> Result<crate::view::ElementType, Unknown> {
    pointer.element.ok_or_else(|| Unknown::because("the element type of a pointer is not known"))
}

pub(super) fn pointer_attribute(object: &Value, pointer: &Pointer, name: &str) -> Option<Outcome> {
    match name {
        "memspace" => Some(Ok(space_value(pointer.space))),
        "dtype" | "value_type" => Some(element_of(pointer).map(Value::Element)),
        "alignment" => Some(Ok(Value::int(pointer.alignment()))),
        _ => method(METHODS, object, name),
    }
}

/// `tensor[index]`. An element that is no integer is still a number of a known type.
pub(super) fn subscript(machine: &mut Machine, tensor: &Tensor, index: &Value, span: Span) -> Outcome {
    let place = cute::coord(machine, index)?;
    let read = cute::subscript(machine, tensor, &place, span);
    match (place.leaves().all(Option::is_some), index.unknown_part(), tensor.element()) {
        // The part that is not known may hold a `None`.
        (true, Some(unknown), _) if tensor.pointer().is_none() => Err(unknown),
        (true, None, Some(element)) if element.int_type().is_none() => Ok(any_of(element, "")),
        _ => read,
    }
}

/// `pointer[index]`
pub(super) fn element(
    machine: &mut Machine,
    pointer: &Pointer,
    index: &Value,
    is_store: bool,
    span: Span,
) -> Outcome {
    let moved = advanced(machine, pointer, index.as_int()?, span);
    machine.must_point_inside(&moved, span);
    machine.act_on(Tensor::new(moved, Layout::unit()), is_store, span);
    Ok(any_of(element_of(pointer)?, machine.snippet(span)))
}
