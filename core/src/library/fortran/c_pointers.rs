//! CUDA's functions for memory, and the arrays that `c_f_pointer` lays over a C pointer.

use super::array::{Array, column_major, from_one};
use super::locations::{Link, loaded};
use crate::eval::{Call, Native, Outcome, Purpose, Subscript, Unknown, Value};
use crate::num::{Int, IntType};
use crate::view::{AddressSpace, Allocation, Bytes, Pointer, widened};

pub(super) const TABLE: &[Native] = &[Native::new("reserve", reserve), Native::new("adopt", adopt)];

/// The functions that code calls by name.
pub(super) const RUNTIME: &[Native] = &[
    Native::new("cudamemcpy", copy),
    Native::new("cudamemcpyasync", copy),
    Native::new("cudamemset", copy),
    Native::new("cudamemsetasync", copy),
];

/// What `cudaMalloc(variable, count)` leaves in the variable. An array counts elements, and a C pointer bytes.
fn reserve(call: &mut Call) -> Outcome {
    let (variable, count) = (call.required(0, "variable")?, call.int(1, "count"));
    count.iter().for_each(|count| call.machine.must_not_wrap(count, Purpose::AllocationSize, call.span));
    let Some(old) = Array::in_variable(&variable) else {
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
    let old = Array::in_variable(&variable).ok_or_else(|| Unknown::because("it is read from memory"))?;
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

/// CUDA Fortran's `cudaMemcpy` counts elements where C's counts bytes.
fn copy(call: &mut Call) -> Outcome {
    let elements = loaded(call.machine, &call.required(2, "count")?).as_int()?.clone();
    let ends = if call.name.contains("cpy") {
        [call.given(0, "dst"), call.given(1, "src")]
    } else {
        [call.given(0, "devptr"), None]
    };
    for end in ends.into_iter().flatten() {
        let end = if end.as_model::<Link>().is_some() { loaded(call.machine, &end) } else { end };
        if let Some((array, skipped)) = Array::sequence(&end).filter(|_| elements.known() != Some(0)) {
            let label = format!("`{}` taken as one sequence of elements", array.name).into();
            let last = Subscript {
                index: skipped + widened(&elements),
                lower: Int::fixed(1),
                extent: array.size(),
                label,
            };
            call.machine.must_be_within(Some(&array.tensor), vec![last], call.span);
        }
    }
    Ok(Int::opaque("status", IntType::I32).into())
}
