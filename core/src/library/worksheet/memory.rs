//! Buffers, the tensors over them, and slices.

use super::cute;
use crate::eval::{Arguments, Call, Outcome, Purpose, Unknown, Value};
use crate::layout::Layout;
use crate::library::slicing;
use crate::view::{AddressSpace, Allocation, Bytes, ElementType, Pointer, SizeText, Storage, Tensor};

/// What a worksheet's buffers are aligned to unless they say otherwise: enough for any vector access.
const DEFAULT_ALIGNMENT: u64 = 16;

pub(super) fn space(value: &Value) -> Result<AddressSpace, Unknown> {
    let wanted = "a memory space: `gmem`, `smem`, `rmem` or `tmem`";
    let Value::Text(name) = value else { return Err(value.is_not(wanted)) };
    AddressSpace::from_name(name).ok_or_else(|| Unknown::mistake(format!("`{name}` is not {wanted}")))
}

pub(super) fn alignment(value: &Value) -> Result<u64, Unknown> {
    let bytes = u64::try_from(value.as_known()?).ok().filter(|bytes| bytes.is_power_of_two());
    bytes.ok_or_else(|| Unknown::mistake("an alignment is a power of two, in bytes"))
}

fn element(value: &Value) -> Result<ElementType, Unknown> {
    if let Value::Element(element) = value {
        Ok(*element)
    } else {
        Err(value.is_not("an element type such as `f32`"))
    }
}

/// The arguments `space` and `align`, which start at `position`.
fn placement(call: &Call, position: usize) -> Result<(AddressSpace, u64), Unknown> {
    Ok((
        call.optional(position, "space").as_ref().map_or(Ok(AddressSpace::Global), space)?,
        call.optional(position + 1, "align").as_ref().map_or(Ok(DEFAULT_ALIGNMENT), alignment)?,
    ))
}

fn claim_if_shared(call: &mut Call, allocation: &Allocation) {
    if let Some(size) = allocation.size.as_ref().filter(|_| allocation.space == AddressSpace::Shared) {
        crate::library::cute_atoms::claim_shared(call.machine, &size.0, false, call.span);
    }
}

pub(super) fn alloc(call: &mut Call) -> Outcome {
    let (size, (space, align)) = (call.int(0, "bytes")?, placement(call, 1)?);
    if size.range().hi() < 0 {
        return Err(Unknown::mistake("a size cannot be negative"));
    }
    call.machine.must_not_wrap(&size, Purpose::AllocationSize, call.span);
    let mut allocation = Allocation::new(space, Bytes(size)).declared_at(call.span);
    if call.span_of(0) != call.span {
        allocation = allocation.sized_by(SizeText::Bytes(call.span_of(0)));
    }
    claim_if_shared(call, &allocation);
    Ok(Pointer::to(allocation, ElementType::Unsigned(8)).aligned(align).into())
}

pub(super) fn tensor(call: &mut Call) -> Outcome {
    let element = element(&call.required(0, "type")?)?;
    let layout = match call.required(1, "layout")? {
        shape @ (Value::Int(_) | Value::Tuple(_)) => cute(call, "make_layout", Arguments::of([shape]))?,
        layout => layout,
    };
    let Value::Layout(layout) = layout else { return Err(layout.is_not("a layout or a shape")) };
    if layout.has_coordinate_strides() {
        return Err(Unknown::mistake("coordinate strides such as `1@0` do not address memory"));
    }
    let Some(buffer) = call.optional(4, "on") else {
        let (space, align) = placement(call, 2)?;
        let tensor = Tensor::allocate_at(element, space, layout, call.span);
        let pointer =
            tensor.pointer().cloned().ok_or_else(|| Unknown::because("the tensor has no memory"))?;
        claim_if_shared(call, &pointer.allocation);
        let tensor = Tensor::new(pointer.aligned(align), tensor.layout().clone()).made_at(call.span);
        return Ok(tensor.with_layout_text(call.written(1)).into());
    };
    if call.optional(2, "space").or(call.optional(3, "align")).is_some() {
        return Err(Unknown::mistake("`space` and `align` belong to the buffer that `on` names"));
    }
    let pointer = pointer_of(&buffer)?.recast(element);
    Ok(call.machine.lay_over(pointer, layout, call.span).into())
}

fn pointer_of(value: &Value) -> Result<&Pointer, Unknown> {
    match value {
        Value::Pointer(pointer) => Some(&**pointer),
        Value::Tensor(tensor) => tensor.pointer(),
        _ => None,
    }
    .ok_or_else(|| value.is_not("a buffer or a tensor in memory"))
}

pub(super) fn bytes(call: &mut Call) -> Outcome {
    let value = call.required(0, "of")?;
    let bytes = match &value {
        Value::Tensor(tensor) => tensor.bytes_touched().map(|touched| &touched.end - &touched.start),
        _ => pointer_of(&value)?.allocation.size.clone(),
    };
    bytes.map(|bytes| bytes.0.into()).ok_or_else(|| Unknown::mistake("its size in bytes is not known"))
}

pub(super) fn offset(call: &mut Call) -> Outcome {
    Ok(pointer_of(&call.required(0, "of")?)?.offset().0.clone().into())
}

/// With bounds, a view along one axis; with a coordinate, CuTe's function of the same name.
pub(super) fn slice(call: &mut Call) -> Outcome {
    if call.arguments.keywords.is_empty() && call.arguments.positional.len() <= 2 {
        let arguments = std::mem::take(&mut call.arguments);
        return cute(call, "slice", arguments);
    }
    let parent = call.required(0, "tensor")?;
    let bare = |layout: &Layout| {
        Tensor::over(Storage::Memory(Pointer::outside(AddressSpace::Generic, None)), layout.clone())
    };
    let tensor = if let Value::Layout(layout) = &parent { bare(layout) } else { parent.as_tensor()?.clone() };
    let axis = slicing::axis(call, Some(tensor.layout().rank()))?;
    let view = slicing::half_open(call, &tensor, axis as usize, axis, false)?;
    Ok(if matches!(parent, Value::Layout(_)) { view.layout().clone().into() } else { view.into() })
}
