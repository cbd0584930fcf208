//! Pointers and arrays. An array of scalars is a pointer to the start of its own allocation.

use std::sync::Arc;

use super::construct::Fresh;
use super::convert::Braces;
use super::types::{Type, bits_of, element_type, size_of, unaligned};
use super::vector::Vector;
use super::{access, record};
use crate::eval::{
    Class, Fingerprint, Machine, Model, Native, Object, Outcome, Place, Purpose, TableId, Unknown, Value,
};
use crate::layout::Layout;
use crate::num::{Int, IntType};
use crate::source::Span;
use crate::syntax::cpp::ANONYMOUS;
use crate::view::{
    AddressSpace, Allocation, Bytes, DeclaredArray, ElementType, Elements, Pointer, SizeText, Tensor,
};

/// A C++ pointer promises no alignment, and code that vectorises trusts its allocator. So a buffer is taken
/// to start as `cudaMalloc` would start it, and only what the code adds to that can misalign it.
pub(super) const TRUSTED_ALIGNMENT: u64 = 256;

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

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.pointer(&self.pointer);
        into.values([&self.ty, &self.row]);
    }

    fn as_tensor(&self) -> Option<Tensor> {
        Some(Tensor::new(self.pointer.clone(), Layout::unit()))
    }
}

/// An array that is filled with the addresses of variables, as the arguments of `cudaLaunchKernel` are.
#[derive(Debug)]
pub(super) struct Addresses {
    start: Value,
    /// Holds a tuple under [`ITEMS`], until one of them is overwritten.
    table: TableId,
}

const ITEMS: &str = "items";

impl Model for Addresses {
    fn kind(&self) -> &'static str {
        "an array of addresses"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.value(&self.start);
        into.table(self.table);
    }
}

impl Addresses {
    pub(super) fn items(&self, machine: &Machine) -> Option<Vec<Value>> {
        if let Value::Tuple(items) = machine.field(self.table, ITEMS)? { Some(items.to_vec()) } else { None }
    }

    pub(super) fn item(&self, machine: &Machine, index: &Value) -> Option<Value> {
        self.items(machine)?.get(usize::try_from(index.as_known().ok()?).ok()?).cloned()
    }

    pub(super) fn forget(&self, machine: &mut Machine) {
        machine.set_field(self.table, ITEMS, Value::None);
    }
}

pub(super) const BUILTINS: &[Native] = &[
    Native::new("cpp.address", |call| match call.required(0, "value")? {
        Value::Pointer(pointer) if pointer.array().is_some() => Ok(Value::Pointer(pointer)),
        Value::Int(_) | Value::Float(_) | Value::Pointer(_) | Value::Unknown(_) | Value::Tuple(_) => {
            call.required(1, "place")
        }
        Value::Object(object) if record::is_pointer(call.machine, &object) => call.required(1, "place"),
        other => Ok(other),
    }),
    Native::new("cpp.element_address", access::element_address),
    Native::new("cpp.row", access::row),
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

pub(super) fn null() -> Pointer {
    Pointer::to(Allocation { is_null: true, ..Allocation::default() }, None).aligned(TRUSTED_ALIGNMENT)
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

/// `address` with elements of type `ty`, which says whether each must be aligned to its size.
pub(crate) fn recast(machine: &mut Machine, address: &Pointer, ty: &Value) -> Pointer {
    let mut pointer = address.recast(as_element(machine, ty));
    pointer.has_open_type = matches!(ty, Value::Unknown(ty) if ty.path().is_some());
    pointer.has_whole_elements =
        size_of(machine, ty).is_ok_and(|size| i128::from(size.alignment) >= size.bytes);
    pointer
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
            let pointer = recast(machine, &address, pointee);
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
        _ if let Some(list) = value.as_model::<Addresses>() => address_in(machine, &list.start),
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
        (Value::Applied(_) | Value::Function(_) | Value::Text(_), _) => value,
        // The bytes of an integer, which may now change behind its name.
        _ if let Some(place) = value.as_model::<Place>()
            && let Value::Int(whole) = place.read(machine)
            && !keeps_type
            && bits_of(machine, pointee).is_ok_and(|bits| {
                Some(bits) != whole.ty().bits().map(|own| own.max(8).into())
                    || unaligned(pointee).as_model::<Type>().is_some()
            }) =>
        {
            place.write(machine, Int::opaque(&place.name, whole.ty()).into());
            pointer_to(machine, pointee, outside(AddressSpace::Register, None), fresh)
        }
        _ if value.as_model::<Addresses>().is_some()
            && matches!(pointee.as_model(), Some(Type::Pointer(_))) =>
        {
            value
        }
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
            let address = match &value {
                Value::Int(address) => super::address::as_pointer(machine, address),
                _ => address_in(machine, &value),
            };
            // An object that lies nowhere else is a variable of the thread's own.
            let is_own = matches!(value, Value::Object(_)) && machine.mode() == crate::eval::Mode::Device;
            let space = if is_own { AddressSpace::Register } else { AddressSpace::Generic };
            let mut address = address.unwrap_or_else(|| outside(space, None));
            // As bytes, a field also stands for the place where it starts.
            address.is_reused |=
                address.array().is_some_and(|array| array.is_member && array.element.bits() > 8)
                    && bits_of(machine, pointee).ok() == Some(8);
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
    let Some(Type::Array { element, length: stated, written, is_class }) = unaligned(ty).as_model() else {
        return ty.clone();
    };
    // By an old convention, a field of one element stands for however many follow the struct.
    let length = stated.as_ref().ok().filter(|length| fresh.depth == 0 || length.known() != Some(1));
    let mut start = allocate_elements(machine, element, length, fresh.space, *written, fresh.span);
    Arc::make_mut(&mut start.allocation).array = start.element.map(|element| DeclaredArray {
        element,
        length: stated.clone().ok(),
        alignment: if let Some(Type::Aligned(_, bytes)) = ty.as_model() { Some(*bytes) } else { None },
        is_class: *is_class,
        is_member: fresh.depth > 0,
        constants: None,
        listed: None,
    });
    Arc::make_mut(&mut start.allocation).is_declared_array = true;
    if fresh.is_input() {
        name_items(&mut start, fresh);
    }
    let array = pointer_to(machine, element, start, &Fresh { depth: fresh.depth + 1, ..*fresh });
    match array.as_model::<Rows>() {
        Some(Rows { pointer, row, .. }) => {
            Value::model(Rows { pointer: pointer.clone(), row: row.clone(), ty: ty.clone() })
        }
        None => array,
    }
}

/// A short array of integers in an argument, such as a shape, holds an input for each item.
fn name_items(start: &mut Pointer, fresh: &Fresh) {
    if let Some(array) = &mut Arc::make_mut(&mut start.allocation).array
        && let Some(ty) = array.element.int_type().filter(|ty| ty.bits() >= Some(32))
        && let Some(length @ 2..=super::construct::MAX_AXES) = array.length.as_ref().and_then(Int::known)
    {
        array.constants = Some(fresh.items(ty, length));
    }
}

/// An array with a braced list of `items`, which gives it its length if it states none.
pub(super) fn filled_array(machine: &mut Machine, ty: &Value, items: &[Value], fresh: &Fresh) -> Value {
    let mut filled = match ty.as_model() {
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
    if let Value::Pointer(start) = &mut filled
        && let Some(array) = &mut Arc::make_mut(&mut Arc::make_mut(start).allocation).array
    {
        array.listed = items.iter().map(|item| item.as_int().ok().cloned()).collect();
    }
    let is_address = |item: &Value| item.as_model::<Place>().is_some();
    if !matches!(filled, Value::Pointer(_)) || !items.iter().any(is_address) {
        return filled;
    }
    let table = machine.new_table();
    machine.set_field(table, ITEMS, Value::tuple(items.iter().cloned()));
    Value::model(Addresses { start: filled, table })
}

/// A constant that `initializer` has just made. If it is an array of integers, it keeps them.
pub(super) fn with_contents(mut constant: Value, initializer: &Value) -> Value {
    if let (Value::Pointer(pointer), Some(Braces(items, _))) = (&mut constant, initializer.as_model())
        && let Some(ty) = pointer.array().and_then(|array| array.element.int_type())
        && let Some(constants) =
            items.positional.iter().map(|item| Some(item.as_int().ok()?.to_runtime(ty, None))).collect()
        && let Some(array) = &mut Arc::make_mut(&mut Arc::make_mut(pointer).allocation).array
    {
        array.constants = Some(constants);
    }
    constant
}

/// The items of an array, if they are followed.
pub(super) fn contents(machine: &Machine, array: &Value) -> Option<Vec<Value>> {
    match array {
        Value::Pointer(start) => Some(start.array()?.constants.as_ref()?.iter().map(Value::int).collect()),
        _ => array.as_model::<Addresses>()?.items(machine),
    }
}

fn declared_type(array: &DeclaredArray) -> Outcome {
    let length = array.length.clone().ok_or_else(|| Unknown::because("the length of an array is not known"));
    let ty = Type::Array { element: array.element.into(), length, written: None, is_class: array.is_class };
    array.alignment.map_or(ty.clone(), |bytes| Type::Aligned(Value::model(ty), bytes)).value()
}

pub(super) fn type_of(machine: &mut Machine, value: &Value) -> Option<Outcome> {
    Some(match value {
        Value::Pointer(pointer) => match pointer.array() {
            Some(array) => declared_type(array),
            None => Type::Pointer(element_type(pointer.element).unwrap_or_else(Value::Unknown)).value(),
        },
        _ if let Some(list) = value.as_model::<Addresses>() => return type_of(machine, &list.start),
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
