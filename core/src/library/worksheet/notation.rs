//! The operators and printed forms: `shape:stride`, `a o b`, `1@0`, `Sw<3,3,3>` and pointers.

use super::{cute, memory};
use crate::eval::{Arguments, Call, Model, Outcome, Unknown, Value};
use crate::layout::{Basis, Stride, Swizzle, Swizzled};
use crate::library::cute::int_tuple;
use crate::view::{AddressSpace, ElementType, Pointer, Storage, Tensor};

/// C++'s `smem_ptr[16b](unset)`: the place of a pointer that a swizzle is waiting for.
#[derive(Debug)]
struct UnsetPointer(u32);

impl Model for UnsetPointer {
    fn kind(&self) -> &'static str {
        "an unset pointer"
    }
}

pub(super) fn layout(call: &mut Call) -> Outcome {
    let arguments = std::mem::take(&mut call.arguments);
    cute(call, "make_layout", arguments)
}

pub(super) fn basis(call: &mut Call) -> Outcome {
    let axis = usize::try_from(call.required(1, "axis")?.as_known()?);
    let axis = axis.map_err(|_| Unknown::mistake("the axis after `@` cannot be negative"))?;
    // The outermost mode is written last.
    let (scale, inner) = match call.required(0, "scale")? {
        Value::Stride(stride) => (stride.scale, stride.basis),
        other => (other.as_int()?.clone(), Basis::SCALAR),
    };
    let path: Vec<usize> = std::iter::once(axis).chain(inner.path()).collect();
    Ok(Value::Stride(Stride::new(scale, Basis::new(&path)?)))
}

pub(super) fn swizzle(call: &mut Call) -> Outcome {
    if call.arguments.positional.len() > 3 {
        return Err(Unknown::mistake("a swizzle has three parts: `Sw<bits,base,shift>`"));
    }
    let part = |position, name| call.required(position, name)?.as_known();
    Ok(Swizzle::new(part(0, "bits")?, part(1, "base")?, part(2, "shift")?)?.into())
}

pub(super) fn pointer(call: &mut Call) -> Outcome {
    let given = |name| call.arguments.keyword(name);
    let element = match (given("type"), given("bits")) {
        (Some(name), _) => {
            let name = name.as_text()?;
            ElementType::from_name(name)
                .ok_or_else(|| Unknown::mistake(format!("`{name}` is not an element type")))?
        }
        (None, bits) => {
            let bits = u32::try_from(bits.map_or(Ok(0), Value::as_known)?).ok().filter(|&bits| bits > 0);
            ElementType::Opaque(
                bits.ok_or_else(|| Unknown::mistake("a pointer needs the width of its elements"))?,
            )
        }
    };
    if given("unset").is_some_and(|unset| unset.as_known().is_ok_and(|unset| unset != 0)) {
        return Ok(Value::model(UnsetPointer(element.bits())));
    }
    let space = given("space").map_or(Ok(AddressSpace::Generic), memory::space)?;
    let mut pointer = Pointer::outside(space, element);
    if let Some(align) = given("align") {
        pointer = pointer.aligned(memory::alignment(align)?);
    }
    Ok(match given("swizzle") {
        Some(Value::Swizzle(swizzle)) => pointer.swizzled(*swizzle).into(),
        Some(other) => return Err(other.is_not("a swizzle")),
        None => pointer.into(),
    })
}

/// The value of `a, b = value`, if it has as many parts as there are names.
pub(super) fn unpack(call: &mut Call) -> Outcome {
    let (value, names) = (call.required(0, "value")?, call.required(1, "names")?.as_known()?);
    let parts = match &value {
        Value::Unknown(_) | Value::Model(_) => return Ok(value),
        _ => call.machine.items(&value).map_err(|_| value.is_not("a tuple"))?.len(),
    };
    if parts as i128 != names {
        return Err(Unknown::mistake(format!("there are {names} names for a tuple of {parts}")));
    }
    Ok(value)
}

/// `a o b o c`, from the right.
pub(super) fn chain(call: &mut Call) -> Outcome {
    let mut parts = call.arguments.positional.clone();
    let mut inner = parts.pop().ok_or_else(|| Unknown::mistake("`o` needs two operands"))?;
    while let Some(outer) = parts.pop() {
        let swizzle = if let Some(Value::Swizzle(swizzle)) = parts.last() { Some(*swizzle) } else { None };
        let under = swizzle.and_then(|swizzle| match &outer {
            Value::Int(offset) => Some(Swizzled::new(swizzle, offset)),
            _ => outer.as_model().map(|UnsetPointer(bits)| Swizzled::for_pointer(swizzle, *bits)),
        });
        inner = match (under, &outer, &inner) {
            (Some(swizzled), _, Value::Layout(layout)) if layout.swizzled().is_none() => {
                parts.pop();
                layout.with_swizzle(swizzled).into()
            }
            (Some(_), ..) => return Err(inner.is_not("a layout with no swizzle of its own")),
            (_, Value::Pointer(pointer), Value::Layout(layout)) => {
                call.machine.lay_over((**pointer).clone(), layout.clone(), call.span).into()
            }
            (_, Value::Int(_) | Value::Tuple(_), Value::Layout(layout)) => {
                Tensor::over(Storage::Coordinates(int_tuple(call.machine, &outer)?), layout.clone()).into()
            }
            _ => cute(call, "composition", Arguments::of([outer, inner]))?,
        };
    }
    Ok(inner)
}
