//! `cuda.lang`'s arrays in shared and local memory, and their single elements.

use super::array::Array;
use super::scattered::must_not_wrap;
use crate::eval::{Call, Machine, Native, Outcome, Subscript, Unknown, Value};
use crate::hardware::End;
use crate::layout::{Dialect, Tree};
use crate::library::cute_atoms::{claim_shared, touch};
use crate::library::tile::{mismatch, one_or_many, row_major};
use crate::num::Int;
use crate::source::Span;
use crate::view::{AddressSpace, Allocation, ElementType, Elements, Pointer, Tensor, widened};

pub(super) const TABLE: &[Native] = &[
    Native::new("shared_array", |call| allocate(call, AddressSpace::Shared, 3)),
    Native::new("local_array", |call| allocate(call, AddressSpace::Register, 2)),
];

pub(super) const METHODS: &[Native] = &[
    Native::new("load_element", |call| access(call, End::Source)),
    Native::new("store_element", |call| access(call, End::Destination)),
    Native::new("__enter__", |call| call.required(0, "self")),
];

fn allocate(call: &mut Call, space: AddressSpace, alignment_at: usize) -> Outcome {
    let shape = one_or_many(call.machine, &call.required(0, "shape")?)?;
    let extents: Vec<Int> = shape.iter().map(|extent| extent.as_int().cloned()).collect::<Result<_, _>>()?;
    if extents.iter().any(|extent| extent.range().hi() < 0) {
        return Err(Unknown::because("an extent is negative"));
    }
    let element = call.dtype(1);
    let size = element.map(|element| Elements(Int::product(extents.iter().map(widened))).size(element));
    if let Some(size) = size.as_ref().filter(|_| space == AddressSpace::Shared) {
        // It compiles for targets such as `sm_90a`, where static arrays too may take all that a block has.
        claim_shared(call.machine, &size.0, false, call.span);
    }
    let mut pointer =
        Pointer::to(Allocation { size, space, ..Allocation::default() }.declared_at(call.span), element);
    if let Some(bytes) =
        call.optional(alignment_at, "alignment").and_then(|bytes| u64::try_from(bytes.as_known().ok()?).ok())
    {
        pointer = pointer.aligned(bytes);
    }
    Ok(Value::model(Array::Ranked(Tensor::new(pointer, row_major(&extents)?).made_at(call.span))))
}

fn access(call: &mut Call, end: End) -> Outcome {
    let (array, indices) =
        (Array::of(call.machine, &call.required(0, "self")?)?, call.required(1, "indices")?);
    let element = load(call.machine, &array, &indices, end, call.span)?;
    call.optional(usize::MAX, "count")
        .map_or(Ok(element), |_| Err(Unknown::because("it is read from memory")))
}

/// Fails unless `what` has `count` entries, one for each axis.
pub(super) fn check_rank(
    machine: &mut Machine,
    array: &Array,
    count: usize,
    what: &str,
    span: Span,
) -> Result<(), Unknown> {
    match array.rank().filter(|&rank| rank != count) {
        Some(rank) => Err(mismatch(machine, span, |_| {
            format!("the array has rank {rank}, but {what} has rank {count}")
        })),
        None => Ok(()),
    }
}

/// `array[index]`. The indices are widened before they meet the strides, so only they can wrap.
pub(super) fn load(machine: &mut Machine, array: &Array, index: &Value, end: End, span: Span) -> Outcome {
    let indices = one_or_many(machine, index)?;
    check_rank(machine, array, indices.len(), "the index", span)?;
    let mut subscripts = Vec::new();
    for (axis, index) in (0..).zip(&indices) {
        if let Value::Int(index) = index {
            let mode = array.axis(axis)?;
            must_not_wrap(machine, index, Some(&mode), span);
            subscripts.push(Subscript::from_zero(index, mode.extent, format!("axis {axis}")));
        }
    }
    if let Some(tensor) = array.tensor().filter(|_| subscripts.len() == indices.len()) {
        let coord = Tree::flat(subscripts.iter().map(|subscript| Some(subscript.position())));
        touch(machine, tensor, &tensor.layout().offset(&coord, Dialect::Exact)?.value, end, span);
    }
    machine.must_be_within(array.tensor(), subscripts, span);
    let loaded =
        array.element().and_then(ElementType::int_type).map(|ty| Int::opaque(machine.snippet(span), ty));
    loaded.map(Value::Int).ok_or_else(|| Unknown::because("it is read from memory"))
}
