//! Pointers and arrays. An array of scalars is a pointer to the start of its own allocation.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::construct::Fresh;
use super::convert::Braces;
use super::types::{Type, bits_of, element_type, size_of, unaligned};
use super::vector::Vector;
use super::{access, record};
use crate::eval::{Class, Machine, Model, Native, Object, Outcome, Place, Purpose, Unknown, Value};
use crate::layout::Layout;
use crate::num::{Int, IntType};
use crate::source::Span;
use crate::syntax::cpp::ANONYMOUS;
use crate::view::{AddressSpace, Allocation, Bytes, ElementType, Elements, Pointer, SizeText, Tensor};

/// A C++ pointer promises no alignment, and code that vectorises trusts its allocator. So a buffer is taken
/// to start as `cudaMalloc` would start it, and only what the code adds to that can misalign it.
const TRUSTED_ALIGNMENT: u64 = 256;

/// An array of arrays, or a pointer to one: `tile[32][33]`.
#[derive(Debug)]
pub(super) struct Rows {
    pub(super) pointer: Pointer,
    pub(super) ty: Value,
    pub(super) row: Value,
}

impl Model for Rows {
    fn kind(&self) -> &'static str {
        "an array of arrays"
    }
}

/// The declared arrays, by their allocations, which this keeps alive.
#[derive(Default)]
struct Arrays(FxHashMap<*const Allocation, Array>);

struct Array {
    start: Pointer,
    ty: Value,
    /// The items of a constant, or the addresses that a launch takes its arguments from.
    contents: Option<Vec<Value>>,
}

pub(super) const BUILTINS: &[Native] = &[
    Native::new("cpp.address", |call| match call.required(0, "value")? {
        Value::Pointer(pointer) if declared(call.machine, &pointer).is_some() => Ok(Value::Pointer(pointer)),
        Value::Int(_) | Value::Float(_) | Value::Pointer(_) | Value::Unknown(_) | Value::Tuple(_) => {
            call.required(1, "place")
        }
        Value::Object(object) if record::is_pointer(call.machine, &object) => call.required(1, "place"),
        other => Ok(other),
    }),
    Native::new("cpp.element_address", access::element_address),
    Native::new("cpp.new_array", |call| {
        let (ty, count) = (call.required(0, "type")?, call.required(1, "count")?);
        let start = allocate_elements(
            call.machine,
            &ty,
            count.as_int().ok(),
            AddressSpace::Generic,
            Some(call.span_of(1)),
            call.span,
        );
        Ok(pointer_to(call.machine, &ty, start, &Fresh::local("", call.span)))
    }),
];

/// Of `cute::array` and its kin, and of Thrust's pointers.
pub(super) const ARRAY_METHODS: &[Native] = &[
    Native::new("data", |call| call.required(0, "array")),
    Native::new("begin", |call| call.required(0, "array")),
    Native::new("get", |call| call.required(0, "pointer")),
    Native::new("size", |call| {
        let ty = super::types::type_of(call.machine, &call.required(0, "array")?);
        match unaligned(&ty).as_model() {
            Some(Type::Array { length, .. }) => Ok(length.clone()?.cast(IntType::U64).into()),
            _ => Err(Unknown::because("the length of an array is not known")),
        }
    }),
];

pub(crate) fn outside(space: AddressSpace, element: Option<ElementType>) -> Pointer {
    Pointer::outside(space, element).aligned(TRUSTED_ALIGNMENT)
}

/// A new buffer, with no type yet.
pub(crate) fn allocate(
    space: AddressSpace,
    size: Option<Bytes>,
    text: Option<SizeText>,
    span: Span,
) -> Pointer {
    let mut allocation = Allocation::default().declared_at(span);
    (allocation.space, allocation.size, allocation.size_text) = (space, size, text);
    Pointer::to(allocation, None).aligned(TRUSTED_ALIGNMENT)
}

pub(super) fn allocate_elements(
    machine: &mut Machine,
    ty: &Value,
    count: Option<&Int>,
    space: AddressSpace,
    written: Option<Span>,
    span: Span,
) -> Pointer {
    count
        .into_iter()
        .for_each(|count| machine.must_not_wrap(count, Purpose::AllocationSize, written.unwrap_or(span)));
    let element = as_element(machine, ty);
    // An array of no length marks a place, and what lies there is sized elsewhere.
    let size = count
        .filter(|count| count.constant() != Some(0))
        .zip(element)
        .map(|(count, element)| Elements(count.clone()).size(element));
    allocate(space, size, written.zip(element).map(|(span, element)| SizeText::Elements(span, element)), span)
        .recast(element)
}

/// A type as an element of memory, of which only the width matters.
pub(crate) fn as_element(machine: &mut Machine, ty: &Value) -> Option<ElementType> {
    match unaligned(ty) {
        Value::Element(element) => Some(*element),
        _ => u32::try_from(bits_of(machine, ty).ok()?).ok().filter(|&bits| bits > 0).map(ElementType::Opaque),
    }
}

/// `address` as a pointer to `pointee`.
pub(crate) fn pointer_to(machine: &mut Machine, pointee: &Value, address: Pointer, fresh: &Fresh) -> Value {
    match (unaligned(pointee), pointee.as_model()) {
        (_, Some(Type::Array { element, is_class: false, .. })) => {
            let mut scalar = element;
            while let Some(Type::Array { element, is_class: false, .. }) = scalar.as_model() {
                scalar = element;
            }
            let (pointer, row) = (address.recast(as_element(machine, scalar)), pointee.clone());
            Value::model(Rows { pointer, ty: Value::model(Type::Pointer(row.clone())), row })
        }
        (bare, _) => {
            let mut pointer = address.recast(as_element(machine, pointee));
            pointer.has_whole_elements =
                size_of(machine, pointee).is_ok_and(|size| i128::from(size.alignment) >= size.bytes);
            match bare {
                Value::Class(class) if fresh.depth <= 1 => record::at(machine, class, pointer, fresh),
                _ => pointer.into(),
            }
        }
    }
}

/// Where a pointer or an array of any kind points.
pub(crate) fn address_in(machine: &Machine, value: &Value) -> Option<Pointer> {
    match value {
        Value::Pointer(pointer) => Some(Pointer::clone(pointer)),
        Value::Object(object) => record::address(machine, object).map(Arc::unwrap_or_clone),
        _ if let Some(vector) = value.as_model::<Vector>() => address_in(machine, &vector.data(machine)),
        _ => value.as_model::<Rows>().map(|rows| rows.pointer.clone()),
    }
}

/// Whether a pointer to `object` becomes one to a class that is neither above nor below its own.
fn is_reinterpreted(machine: &Machine, object: &Object, class: &Arc<Class>) -> bool {
    let descends = |from: &Arc<Class>, to: &Class| from.lineage().any(|own| own.members == to.members);
    record::is_pointer(machine, object) && !descends(&object.class, class) && !descends(class, &object.class)
}

pub(super) fn as_pointer_to(machine: &mut Machine, pointee: &Value, value: Value, fresh: &Fresh) -> Value {
    let keeps_type = matches!(pointee, Value::Unknown(_)) || matches!(pointee.as_model(), Some(Type::Void));
    match (&value, unaligned(pointee)) {
        (Value::Object(object), Value::Class(class)) if !is_reinterpreted(machine, object, class) => value,
        (Value::Applied(_) | Value::Text(_), _) => value,
        (Value::Pointer(_) | Value::Object(_), _) if keeps_type && !matches!(pointee, Value::Unknown(_)) => {
            value
        }
        // The address of an array of objects is that of the first.
        (_, Value::Class(_))
            if let Some(first @ Value::Object(_)) =
                value.as_model::<Place>().map(|place| place.read(machine)) =>
        {
            as_pointer_to(machine, pointee, first, fresh)
        }
        (Value::Model(_), _) if address_in(machine, &value).is_none() => value,
        _ => {
            let address = address_in(machine, &value).unwrap_or_else(|| outside(AddressSpace::Generic, None));
            if let (Value::Class(class), AddressSpace::Shared) = (unaligned(pointee), address.space)
                && let Ok(size) = size_of(machine, pointee)
            {
                let user = match class.name() {
                    name if name.starts_with(ANONYMOUS) => "the struct".into(),
                    name => format!("`{name}`"),
                };
                must_hold(machine, &address, Int::fixed(size.bytes), &user, fresh.span);
            }
            pointer_to(machine, pointee, address, fresh)
        }
    }
}

/// Records that `user`, as a message calls it, takes `bytes` bytes from `address` on.
pub(super) fn must_hold(machine: &mut Machine, address: &Pointer, bytes: Int, user: &str, span: Span) {
    let run = Tensor::new(address.recast(ElementType::Unsigned(8)), Layout::leaf(bytes, Int::fixed(1)));
    machine.place(run.standing_for(user), span);
}

/// A new array of type `ty`.
pub(super) fn array(machine: &mut Machine, ty: &Value, fresh: &Fresh) -> Value {
    let Some(Type::Array { element, length, written, .. }) = unaligned(ty).as_model() else {
        return ty.clone();
    };
    // By an old convention, a field of one element stands for however many follow the struct.
    let length = length.as_ref().ok().filter(|length| fresh.depth == 0 || length.known() != Some(1));
    let start = allocate_elements(machine, element, length, fresh.space, *written, fresh.span);
    let array = pointer_to(machine, element, start, &Fresh { depth: fresh.depth + 1, ..*fresh });
    match (&array, array.as_model::<Rows>()) {
        (_, Some(Rows { pointer, row, .. })) => {
            Value::model(Rows { pointer: pointer.clone(), row: row.clone(), ty: ty.clone() })
        }
        (Value::Pointer(start), _) => {
            let entry = Array { start: Pointer::clone(start), ty: ty.clone(), contents: None };
            machine.state::<Arrays>().0.insert(Arc::as_ptr(&start.allocation), entry);
            array
        }
        _ => array,
    }
}

/// An array with a braced list of `items`, which gives it its length if it states none.
pub(super) fn filled_array(machine: &mut Machine, ty: &Value, items: &[Value], fresh: &Fresh) -> Value {
    let filled = match ty.as_model() {
        Some(Type::Array { element, written: None, length: Err(_), .. }) => {
            let length = Ok(Int::runtime(items.len() as i128, IntType::U64));
            array(
                machine,
                &Value::model(Type::Array {
                    element: element.clone(),
                    length,
                    written: None,
                    is_class: false,
                }),
                fresh,
            )
        }
        _ => array(machine, ty, fresh),
    };
    let is_address = |item: &Value| item.as_model::<Place>().is_some();
    if let Value::Pointer(start) = &filled
        && items.iter().any(is_address)
        && let Some(array) = declared(machine, start)
    {
        array.contents = Some(items.to_vec());
    }
    filled
}

/// The array that `pointer` is the start of.
fn declared<'m>(machine: &'m mut Machine, pointer: &Pointer) -> Option<&'m mut Array> {
    machine
        .state::<Arrays>()
        .0
        .get_mut(&Arc::as_ptr(&pointer.allocation))
        .filter(|array| array.start == *pointer)
}

pub(super) fn remember_contents(machine: &mut Machine, constant: &Value, initializer: &Value) {
    if let (Value::Pointer(pointer), Some(Braces(items))) = (constant, initializer.as_model())
        && let Some(ty) = pointer.element.and_then(ElementType::int_type)
        && let Some(array) = declared(machine, pointer)
    {
        array.contents = items
            .positional
            .iter()
            .map(|item| Some(item.as_int().ok()?.to_runtime(ty, None).into()))
            .collect();
    }
}

pub(super) fn forget_contents(machine: &mut Machine, pointer: &Pointer) {
    declared(machine, pointer).into_iter().for_each(|array| array.contents = None);
}

pub(super) fn contents(machine: &mut Machine, pointer: &Pointer) -> Option<Vec<Value>> {
    declared(machine, pointer)?.contents.clone()
}

pub(super) fn type_of(machine: &mut Machine, value: &Value) -> Option<Outcome> {
    Some(match value {
        Value::Pointer(pointer) => match declared(machine, pointer) {
            Some(array) => Ok(array.ty.clone()),
            None => Type::Pointer(element_type(pointer.element).unwrap_or_else(Value::Unknown)).value(),
        },
        _ if let Some(vector) = value.as_model::<Vector>() => Ok(vector.ty()),
        _ if let Some(place) = value.as_model::<Place>() => {
            let held = place.read(machine);
            let held = if held.as_model::<Place>().is_some() {
                Value::unknown("a pointer to a pointer")
            } else {
                held
            };
            Type::Pointer(super::types::type_of(machine, &held)).value()
        }
        _ => Ok(value.as_model::<Rows>()?.ty.clone()),
    })
}
