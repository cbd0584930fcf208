//! Memory that C's conventions size: `cudaMalloc`, and the arrays that `c_f_pointer` lays over it.

use super::array::{Array, column_major, from_one};
use crate::eval::{Call, Native, Outcome, Purpose, Unknown, Value};
use crate::view::{AddressSpace, Allocation, Bytes, Pointer};

pub(super) const TABLE: &[Native] = &[Native::new("reserve", reserve), Native::new("adopt", adopt)];

/// What `cudaMalloc(variable, count)` leaves in the variable. An array counts elements, and a C pointer bytes.
fn reserve(call: &mut Call) -> Outcome {
    let (variable, count) = (call.required(0, "variable")?, call.int(1, "count"));
    count.iter().for_each(|count| call.machine.must_not_wrap(count, Purpose::AllocationSize, call.span));
    let Some(old) = variable.as_model::<Array>() else {
        let allocation = Allocation::new(AddressSpace::Global, Bytes(count?)).declared_at(call.span);
        return Ok(Pointer::to(allocation, None).into());
    };
    let (element, space) = (old.tensor.element(), old.space());
    Ok(old.replaced_by(match (count, old.lower.len()) {
        (Ok(count), 1) => Array::allocate(&old.name, element, space, &[from_one(count)], call.span)?,
        (_, rank) => Array::unallocated(&old.name, element, space, rank)?,
    }))
}

/// What `c_f_pointer(address, pointer, shape)` leaves in the pointer.
fn adopt(call: &mut Call) -> Outcome {
    let variable = call.required(1, "fptr")?;
    let old = variable.as_model::<Array>().ok_or_else(|| Unknown::because("it is read from memory"))?;
    let (element, space, rank) = (old.tensor.element(), old.space(), old.lower.len());
    let extents = call.given(2, "shape").and_then(|shape| shape.as_model::<Array>()?.contents.clone());
    let Some(extents) = extents.filter(|extents| extents.len() == rank) else {
        return Ok(old.replaced_by(Array::unallocated(&old.name, element, space, rank)?));
    };
    let start = match call.required(0, "cptr")? {
        Value::Pointer(address) => address.recast(element),
        _ => Pointer::outside(space, element),
    };
    let shape: Vec<_> = extents.iter().cloned().map(from_one).collect();
    let tensor = call.machine.lay_over(start, column_major(&shape)?, call.span);
    Ok(old.replaced_by(Array::new(&old.name, tensor, &shape)))
}
