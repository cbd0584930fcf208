//! Fake tensors: layouts that describe an argument to `cute.compile`, with no memory behind them.

use super::memory::{promised, space_of};
use crate::eval::{Call, Native, Outcome, Unknown, Value};
use crate::layout::{IntTuple, Layout, Tree};
use crate::library::cute::int_tuple;
use crate::library::python::flag;
use crate::num::{Input, InputKind, Int, IntType};
use crate::source::Span;
use crate::view::{AddressSpace, Pointer, Tensor};

pub(super) const TABLE: &[Native] = &[
    Native::new("sym_int", symbol_of_width),
    Native::new("sym_int32", |call| symbol(call, IntType::I32, 0)),
    Native::new("sym_int64", |call| symbol(call, IntType::I64, 0)),
    Native::new("make_fake_tensor", |call| {
        let stride = int_tuple(call.machine, &call.required(2, "stride")?)?;
        fake(call, &shape(call)?, &stride)
    }),
    Native::new("make_fake_compact_tensor", compact),
];

/// An extent or a stride that is given only at run time.
pub(super) fn dynamic(name: &str, ty: IntType, divisor: i128, value: Option<i128>, span: Span) -> Int {
    // Nothing says which of a layout's modes counts the rows.
    let input =
        Input::named(name, ty).kind(InputKind::Extent).inner(true).divisible_by(divisor).originating_at(span);
    match value {
        Some(value) => input.limited_to(value.min(1), i128::MAX).with_value(value).int(),
        None => input.limited_to(1, i128::MAX).int(),
    }
}

pub(super) fn symbol_of_width(call: &mut Call) -> Outcome {
    let width = call.given(0, "width").map_or(Ok(32), |width| width.as_known())?;
    symbol(call, if width == 64 { IntType::I64 } else { IntType::I32 }, 1)
}

fn symbol(call: &mut Call, ty: IntType, position: usize) -> Outcome {
    let divisor = call.given(position, "divisibility").map_or(1, |divisor| divisor.as_known().unwrap_or(1));
    let name = call.optional(position + 1, "symbol").and_then(|name| name.as_text().ok().cloned());
    let name = name.unwrap_or_else(|| call.machine.assigned_name(call.span).unwrap_or("size").into());
    Ok(dynamic(&name, ty, divisor, None, call.span).into())
}

fn shape(call: &Call) -> Result<IntTuple, Unknown> {
    int_tuple(call.machine, &call.required(1, "shape")?)
}

/// Entry `i` of `stride_order` is the rank of mode `i`, and 0 is the fastest. A dynamic stride is a
/// value of its own, 64 bits wide unless the call asks otherwise.
fn compact(call: &mut Call) -> Outcome {
    let extents: Vec<Int> = shape(call)?.leaves().cloned().collect();
    let mut modes: Vec<usize> = (0..extents.len()).collect();
    if let Some(order) = call.optional(usize::MAX, "stride_order") {
        let ranks = call.machine.items(&order)?.iter().map(Value::as_known).collect::<Result<Vec<_>, _>>()?;
        modes.sort_by_key(|&mode| ranks.get(mode).copied());
    }
    let ty = stride_type(call, usize::MAX)?;
    let mut strides = vec![Int::fixed(1); extents.len()];
    let mut product = Int::fixed(1);
    for mode in modes {
        strides[mode] = match product.is_static() {
            true => product.clone(),
            false => dynamic(&format!("stride[{mode}]"), ty, product.divisor(), None, call.span),
        };
        product = product * &extents[mode];
    }
    fake(call, &Tree::flat(extents), &Tree::flat(strides))
}

pub(super) fn stride_type(call: &Call, position: usize) -> Result<IntType, Unknown> {
    let is_narrow = flag(call, position, "use_32bit_stride", false)?;
    Ok(if is_narrow { IntType::I32 } else { IntType::I64 })
}

fn fake(call: &Call, shape: &IntTuple, stride: &IntTuple) -> Outcome {
    let element = call.required(0, "dtype")?.as_element();
    let space =
        call.optional(usize::MAX, "memspace").as_ref().and_then(space_of).unwrap_or(AddressSpace::Global);
    // Arithmetic on a symbol gives another symbol, which knows only its divisor.
    let entry = |int: &Int| match int.op().is_some_and(|op| op.operands().next().is_some()) {
        true => dynamic(&int.formula(), int.ty(), int.divisor(), None, call.span),
        false => int.clone(),
    };
    let layout = Layout::new(&shape.map(entry), &stride.map(entry))?;
    let sized = element
        .filter(|_| layout.is_static())
        .map(|element| Tensor::allocate_at(element, space, layout.clone(), call.span));
    let pointer = sized
        .and_then(|tensor| tensor.pointer().cloned())
        .unwrap_or_else(|| Pointer::outside(space, element));
    let pointer = promised(pointer, call.optional(usize::MAX, "assumed_align"));
    Ok(Tensor::new(pointer, layout).made_at(call.span).into())
}
