//! Subscripts and pointer arithmetic. Every offset that moves a pointer is recorded here.

use super::convert::coord;
use super::operation::{algebra, checked};
use crate::eval::{Arguments, Arithmetic, Call, Machine, Obligation, Outcome, Purpose, Unknown, Value};
use crate::hardware::End;
use crate::layout::{Coord, Dialect, Layout, Offset, Sliced, Swizzle, Swizzled};
use crate::num::{Int, IntType};
use crate::source::{Language, Span};
use crate::view::{ElementType, Elements, Pointer, Storage, Tensor};

/// `layout` over `pointer`, by the call at `span`.
pub(crate) fn lay(machine: &mut Machine, pointer: &Pointer, layout: Layout, span: Span) -> Tensor {
    let is_idle = |outer: &Swizzled| outer.swizzle.bits() == 0 && outer.offset.static_value() == Some(0);
    let is_dropped = machine.dialect() == Dialect::Dsl && layout.swizzled().is_some_and(is_idle);
    machine.lay_over(pointer.clone(), if is_dropped { layout.plain() } else { layout }, span)
}

/// Records that an offset, into `tensor` if it is known which, must not wrap.
pub(crate) fn record_offset(machine: &mut Machine, offset: &Offset, tensor: Option<&Tensor>, span: Span) {
    let is_address = tensor.is_none_or(|tensor| tensor.pointer().is_some());
    if let Some(value) = offset.value.as_leaf().filter(|value| is_address && value.op().is_some()) {
        let arithmetic = Arithmetic {
            terms: offset.terms.clone(),
            element: tensor.and_then(Tensor::element),
            tensor: tensor.cloned(),
            ..Arithmetic::new(value.clone(), Purpose::Offset)
        };
        machine.oblige(Obligation::Arithmetic(arithmetic), span);
    }
}

/// The part of `tensor` that the algebra cut from its layout.
pub(crate) fn moved(
    machine: &mut Machine,
    tensor: &Tensor,
    part: Sliced,
    span: Span,
) -> Result<Tensor, Unknown> {
    record_offset(machine, &part.offset, Some(tensor), span);
    checked(machine, span, tensor.moved(&part.offset.value, part.layout))
}

/// `tensor[coord]`: a slice if the coordinate has a `_`, and otherwise an element.
pub(crate) fn subscript(machine: &mut Machine, tensor: &Tensor, coord: &Coord, span: Span) -> Outcome {
    if coord.leaves().any(Option::is_none) {
        return sliced_tensor(machine, tensor, coord, span);
    }
    element(machine, tensor, coord, End::Source, span)
}

/// `tensor[coord] = ...`
pub(super) fn store(
    machine: &mut Machine,
    tensor: &Tensor,
    coord: &Coord,
    value: &Value,
    span: Span,
) -> Outcome {
    if coord.leaves().all(Option::is_some) {
        return element(machine, tensor, coord, End::Destination, span);
    }
    let part = sliced_tensor(machine, tensor, coord, span)?;
    if machine.language() == Language::Python {
        let store = machine.attribute(&part, "store", span);
        machine.call(&store, Arguments::of([value.clone()]), span);
    }
    Ok(part)
}

pub(super) fn sliced_tensor(machine: &mut Machine, tensor: &Tensor, coord: &Coord, span: Span) -> Outcome {
    let picks = machine.must_be_inside(tensor, coord, span);
    let part = algebra(machine, span, |algebra| algebra.slice(tensor.layout(), coord))?;
    Ok(moved(machine, tensor, part, span)?.with_picks(picks).into())
}

/// The modes of `layout` that `coord` keeps. In the DSL a composed layout stays one when its swizzle goes.
pub(super) fn sliced_layout(call: &mut Call, layout: &Layout, coord: &Coord) -> Outcome {
    let part = algebra(call.machine, call.span, |algebra| algebra.slice(layout, coord))?.layout;
    let stays_composed = call.machine.dialect() == Dialect::Dsl && layout.swizzled().is_some();
    Ok(match part.swizzled() {
        None if stays_composed => part.with_swizzle(Swizzled::new(Swizzle::IDENTITY, 0)).into(),
        _ => part.into(),
    })
}

fn element(machine: &mut Machine, tensor: &Tensor, coord: &Coord, end: End, span: Span) -> Outcome {
    machine.must_be_inside(tensor, coord, span);
    let offset = checked(machine, span, tensor.layout().offset(coord, machine.dialect()))?;
    crate::library::cute_atoms::touch(machine, tensor, &offset.value, end, span);
    record_offset(machine, &offset, Some(tensor), span);
    match (checked(machine, span, tensor.storage().advanced(&offset.value))?, tensor.element()) {
        (Storage::Coordinates(place), _) => Ok((&place).into()),
        (_, element) => match element.and_then(ElementType::int_type) {
            Some(ty) => Ok(machine.loaded(ty, tensor.space(), span).into()),
            None => Err(Unknown::because("it is read from memory")),
        },
    }
}

/// `layout(coord)`, with no `_` in it.
pub(super) fn offset(call: &mut Call, layout: &Layout, coord: &Coord) -> Outcome {
    let offset = call.checked(layout.offset(coord, call.machine.dialect()))?;
    record_offset(call.machine, &offset, None, call.span);
    Ok((&offset.value).into())
}

/// A layout or a tensor, called with one coordinate or with its entries.
pub(super) fn apply(callee: &Value, call: &mut Call) -> Outcome {
    let place = match &call.arguments.positional[..] {
        [only] => only.clone(),
        entries => Value::tuple(entries.to_vec()),
    };
    if let Value::Tensor(_) = callee {
        return Ok(call.machine.index(callee, &place, call.span));
    }
    let (layout, place) = (super::layout(callee)?, coord(call.machine, &place)?);
    match place.leaves().any(Option::is_none) {
        true => sliced_layout(call, layout, &place).map_err(Unknown::into_layout),
        false => offset(call, layout, &place),
    }
}

/// `pointer + distance`.
pub(crate) fn advanced(machine: &mut Machine, pointer: &Pointer, distance: &Int, span: Span) -> Pointer {
    pointer.advanced(&Elements(recorded(machine, pointer, distance, span)))
}

/// `pointer - distance`.
pub(super) fn moved_back(machine: &mut Machine, pointer: &Pointer, distance: &Int, span: Span) -> Pointer {
    let distance = Elements(recorded(machine, pointer, distance, span));
    pointer.advanced(&(&Elements(Int::fixed(0)) - &distance))
}

/// The distance as the pointer receives it: the DSL sign-extends one that is unsigned.
fn recorded(machine: &mut Machine, pointer: &Pointer, distance: &Int, span: Span) -> Int {
    let is_resigned = machine.language() == Language::Python && distance.ty() == IntType::U32;
    let distance = if is_resigned { distance.cast(IntType::I32) } else { distance.clone() };
    if distance.op().is_some() {
        let arithmetic = Arithmetic {
            element: pointer.element,
            pointer: Some(pointer.clone()),
            ..Arithmetic::new(distance.clone(), Purpose::Offset)
        };
        machine.oblige(Obligation::Arithmetic(arithmetic), span);
    }
    distance
}
