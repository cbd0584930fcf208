//! Subscripts and pointer arithmetic: loads, stores, and the addresses of elements.

use std::sync::Arc;

use super::construct::{Fresh, instance};
use super::convert::label_at;
use super::memory::{Addresses, Rows, address_in, pointer_to};
use super::optional::Optional;
use super::types::Type;
use super::vector::Vector;
use super::{record, write};
use crate::eval::{Call, Machine, Mode, Outcome, Place, Purpose, Subscript, Unknown, Value};
use crate::hardware::End;
use crate::layout::{Layout, Tree};
use crate::library::torch_cpp::Accessor;
use crate::library::{cute, cute_atoms};
use crate::num::{InputKind, Int, IntType};
use crate::source::Span;
use crate::syntax::cpp::INDEX_OPERATOR;
use crate::view::{AddressSpace, ElementType, Elements, Pointer, Tensor};

/// An index that is not known is still an index.
fn as_index(index: &Value) -> Int {
    index.as_int().cloned().unwrap_or_else(|_| Int::opaque("?", IntType::I64))
}

/// `rows + index`
pub(super) fn advanced_rows(
    machine: &mut Machine,
    rows: &Value,
    index: &Value,
    span: Span,
) -> Option<Outcome> {
    let Rows { pointer, row, .. } = rows.as_model()?;
    let (mut length, mut inner) = (Int::runtime(1, IntType::I64), row);
    while let Some(Type::Array { element, length: own, is_class: false, .. }) = inner.as_model() {
        length = length
            * own.as_ref().map_or_else(|_| Int::opaque("?", IntType::I64), |own| own.cast(IntType::I64));
        inner = element;
    }
    let index = as_index(index);
    machine.must_not_wrap(&index, Purpose::Offset, span);
    let pointer = pointer.advanced(&Elements(index.cast(IntType::I64) * length));
    Some(Ok(Value::model(Rows { pointer, ty: Value::model(Type::Pointer(row.clone())), row: row.clone() })))
}

/// `objects + index`. Only the fields of the first object are followed.
pub(super) fn advanced_objects(
    machine: &mut Machine,
    objects: &Value,
    index: &Value,
    span: Span,
) -> Option<Value> {
    let Value::Object(first) = objects else { return None };
    let (address, index) = (record::address(machine, first)?, as_index(index));
    if index.constant() == Some(0) {
        return Some(objects.clone());
    }
    let (address, label) = (cute::advanced(machine, &address, &index, span), label_at(machine, span));
    Some(record::at(machine, &first.class, address, &Fresh { depth: 1, ..Fresh::local(&label, span) }))
}

/// `&object[index]`, or `&tensor(i, j)`.
pub(super) fn element_address(call: &mut Call) -> Outcome {
    let object = call.arguments.shift().unwrap_or(Value::None);
    let index = match call.arguments.positional.as_slice() {
        [index] => index.clone(),
        indices => Value::tuple(indices.iter().cloned()),
    };
    match &object {
        Value::Tensor(tensor) => {
            crate::library::cute_cpp::element_address(call.machine, tensor, &index, call.span)
        }
        _ if let Some(accessor) = object.as_model::<Accessor>() => {
            Ok(accessor.address(call.machine, &index, call.span).into())
        }
        _ if let Some(moved) = advanced_objects(call.machine, &object, &index, call.span) => Ok(moved),
        _ if let Some(moved) = advanced_rows(call.machine, &object, &index, call.span) => moved,
        _ if let Some(pointer) = address_in(call.machine, &object) => {
            Ok(cute::advanced(call.machine, &pointer, &as_index(&index), call.span).into())
        }
        _ => {
            call.machine.call(&object, std::mem::take(&mut call.arguments), call.span);
            Err(Value::first_unknown([&object])
                .unwrap_or_else(|| Unknown::because("this address is not followed")))
        }
    }
}

/// The `rows[index]` of `rows[index][column]`, where the column must lie in that row. Through a pointer to its
/// first row, code rightly walks the whole of an array of arrays.
pub(super) fn row(call: &mut Call) -> Outcome {
    let (rows, index) = (call.required(0, "rows")?, call.required(1, "index")?);
    let mut row = call.machine.index(&rows, &index, call.span);
    if let (Value::Pointer(start), Some(Rows { row: ty, .. })) = (&mut row, rows.as_model())
        && let Some(Type::Array { length, .. }) = ty.as_model()
    {
        Arc::make_mut(start).row_length = length.clone().ok();
    }
    Ok(row)
}

/// `object[index]`, and so also `*object`.
pub(super) fn load(machine: &mut Machine, object: &Value, index: &Value, span: Span) -> Option<Outcome> {
    if let Some(place) = object.as_model::<Place>() {
        return Some(Ok(place.read(machine)));
    } else if let Some(optional) = object.as_model::<Optional>() {
        return Some(Ok(optional.value.clone()));
    } else if let Some(ty) =
        object.as_model().map(Vector::element).filter(|ty| matches!(ty.as_model(), Some(Type::Tensor)))
    {
        return Some(Ok(instance(machine, ty, &Fresh::local(&label_at(machine, span), span))));
    } else if matches!(object, Value::Element(_) | Value::Class(_)) {
        // `T[4]` as a template argument, which is lowered as if `T` were an array.
        return Some(index.as_int().and_then(|length| {
            let length = Ok(length.wrapped_by_definition());
            Type::Array { element: object.clone(), length, written: None, is_class: false }.value()
        }));
    } else if let Some(moved) = advanced_rows(machine, object, index, span) {
        return Some(moved.map(|rows| {
            let Some(Rows { pointer, row, .. }) = rows.as_model() else { return rows };
            let Some(Type::Array { element, .. }) = row.as_model() else { return rows };
            pointer_to(machine, element, pointer.clone(), &Fresh::local("", span))
        }));
    } else if let Value::Object(first) = object {
        let element = advanced_objects(machine, object, index, span).unwrap_or_else(|| object.clone());
        match address_in(machine, &element) {
            Some(address) if address.may_straddle() => {
                access(machine, &address, &Int::fixed(0), End::Source, span)
            }
            // Whether the first one fits is judged where the pointer is made.
            Some(address) if !element.is_same(object) => machine.must_point_inside(&address, span),
            _ => {}
        }
        // A pointer to an object stands for that object, but a further subscript must go to its operator.
        if machine.class_member(first.class.lineage(), INDEX_OPERATOR).is_some() {
            let label = label_at(machine, span);
            let fresh = Fresh { depth: 1, ..Fresh::local(&label, span) };
            return Some(Ok(Value::Object(record::blank(machine, &first.class, &fresh))));
        }
        return Some(Ok(element));
    }
    let pointer = address_in(machine, object)?;
    access(machine, &pointer, &as_index(index), End::Source, span);
    if let Some(address) = object.as_model::<Addresses>().and_then(|list| list.item(machine, index)) {
        return Some(Ok(address));
    }
    if let Some(item) = index.as_known().ok().and_then(|at| pointer.constant_at(at))
        && machine.noted(&overwritten(&pointer)).is_none()
    {
        return Some(Ok(item.into()));
    }
    let is_untyped = pointer.element.is_none()
        && machine.mode() == Mode::Device
        && matches!(pointer.space, AddressSpace::Generic | AddressSpace::Global);
    machine.trace_mut().has_untyped_loads |= is_untyped;
    let data = || Unknown::because("it is read from memory");
    Some(match pointer.element.and_then(ElementType::int_type) {
        None if is_untyped && pointer.has_open_type => {
            Ok(machine.loaded(None, Some(pointer.space), span).into())
        }
        Some(ty) if ty != IntType::Bool => Ok(machine.loaded(ty, Some(pointer.space), span).into()),
        _ => Err(if is_untyped { data().loaded_at(span) } else { data() }),
    })
}

/// The integers in the braces of an array, unless the code has stored others in it.
pub(crate) fn listed_items<'a>(machine: &Machine, start: &'a Pointer) -> Option<&'a [Int]> {
    let array = start.array().filter(|_| machine.noted(&overwritten(start)).is_none())?;
    array.listed.as_deref().or(array.constants.as_deref())
}

pub(super) fn store(
    machine: &mut Machine,
    object: &Value,
    index: &Value,
    value: &Value,
    span: Span,
) -> Option<()> {
    match object.as_model::<Place>() {
        Some(place) => write(machine, place, value.clone(), span),
        None => {
            let pointer = address_in(machine, object)?;
            if let Some(list) = object.as_model::<Addresses>() {
                list.forget(machine);
            }
            if pointer
                .allocation
                .array
                .as_ref()
                .is_some_and(|array| array.constants.is_some() || array.listed.is_some())
            {
                machine.note(overwritten(&pointer), pointer.clone().into());
            }
            check_stored_size(machine, &pointer, value, span);
            access(machine, &pointer, &as_index(index), End::Destination, span);
        }
    }
    Some(())
}

/// The note that an array no longer holds the items that it started with.
fn overwritten(array: &Pointer) -> String {
    format!("<overwritten {:p}>", Arc::as_ptr(&array.allocation))
}

/// A size that the host puts into a table is not followed further, so it has to fit there.
fn check_stored_size(machine: &mut Machine, table: &Pointer, value: &Value, span: Span) {
    if let (Mode::Host, Value::Int(size)) = (machine.mode(), value)
        && let Some(ty @ (IntType::I32 | IntType::U32)) = table.element.and_then(ElementType::int_type)
        && size.ty() == IntType::I64
        && size.inputs().iter().all(|input| input.kind() == InputKind::Extent)
    {
        machine.must_not_wrap(&size.to_runtime(ty, size.mention()), Purpose::Extent, span);
    }
}

fn access(machine: &mut Machine, pointer: &Pointer, index: &Int, end: End, span: Span) {
    let element = cute::advanced(machine, pointer, index, span);
    if let Some(length) = pointer.row_length.clone() {
        machine.must_be_within(None, vec![Subscript::from_zero(index, length, "its row")], span);
    }
    machine.must_point_inside(&element, span);
    cute_atoms::touch(
        machine,
        &Tensor::new(pointer.clone(), Layout::unit()),
        &Tree::Leaf(index.clone()),
        end,
        span,
    );
}
