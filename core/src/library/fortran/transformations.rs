//! The intrinsic functions that reduce an array, or give one of another shape.

use super::array::{Array, Dimension, MAX_RANK, from_one};
use super::inquiries::axis;
use super::real::Real;
use crate::eval::{Call, Native, Obligation, Outcome, Unknown, Value};
use crate::num::{BinOp, Int, IntType};
use crate::view::widened;

pub(super) const TABLE: &[Native] = &[
    Native::new("sum", |call| reduce(call, "array", BinOp::Add)),
    Native::new("product", |call| reduce(call, "array", BinOp::Mul)),
    Native::new("maxval", |call| reduce(call, "array", BinOp::Max)),
    Native::new("minval", |call| reduce(call, "array", BinOp::Min)),
    Native::new("any", |call| reduce(call, "mask", BinOp::Or)),
    Native::new("all", |call| reduce(call, "mask", BinOp::And)),
    Native::new("count", |call| reduce(call, "mask", BinOp::Add)),
    Native::new("transpose", transpose),
    Native::new("reshape", reshape),
    Native::new("spread", spread),
    Native::new("matmul", matmul),
    Native::new("cshift", |call| Array::of(&call.required(0, "array")?)?.elementwise()),
    Native::new("eoshift", |call| Array::of(&call.required(0, "array")?)?.elementwise()),
];

fn reduce(call: &mut Call, keyword: &str, op: BinOp) -> Outcome {
    let operand = call.required(0, keyword)?;
    let array = Array::of(&operand)?;
    // The second argument is either `dim` or a mask.
    let second = call.optional(1, "dim");
    let is_dim = |own: &Value| {
        own.as_model::<Array>().is_none() && !matches!(own, Value::Int(int) if int.ty() == IntType::Bool)
    };
    let dim = second.filter(is_dim);
    let mut shape = array.shape();
    if let Some(dim) = dim.as_ref().filter(|_| shape.len() > 1) {
        shape.remove(axis(dim, shape.len())?);
        return array.reshaped(&shape).map(Value::model);
    }
    let has_more = call.arguments.values().count() > 1 + usize::from(dim.is_some());
    let ty = match call.name {
        "count" => Some(IntType::I32),
        "any" | "all" => Some(IntType::Bool),
        _ => array.tensor.element().and_then(|element| element.int_type()),
    };
    let items =
        array.contents.iter().flat_map(|items| items.iter()).map(|item| item.cast(ty.unwrap_or(item.ty())));
    match (items.reduce(|a, b| a.binary(op, &b, Some(call.span))).filter(|_| !has_more), ty) {
        (Some(result), _) => Ok(result.into()),
        (None, Some(ty)) => Ok(Int::opaque(call.machine.snippet(call.span), ty).into()),
        (None, None) => Ok(Real::of(array.tensor.element())),
    }
}

fn transpose(call: &mut Call) -> Outcome {
    let matrix = call.required(0, "matrix")?;
    let matrix = Array::of(&matrix)?;
    matrix.reshaped(&matrix.shape().into_iter().rev().collect::<Vec<_>>()).map(Value::model)
}

fn reshape(call: &mut Call) -> Outcome {
    let (source, shape) = (call.required(0, "source")?, call.required(1, "shape")?);
    let extents =
        Array::of(&shape)?.contents.as_ref().filter(|extents| (1..=MAX_RANK).contains(&extents.len()));
    let extents = extents.ok_or_else(|| Unknown::because("the new shape is not known"))?;
    let source = Array::of(&source)?;
    let result = source.reshaped(&extents.iter().cloned().map(from_one).collect::<Vec<_>>())?;
    let keeps_order =
        call.optional(3, "order").is_none() && result.size().equals(&source.size()) == Some(true);
    Ok(Value::model(Array { contents: source.contents.clone().filter(|_| keeps_order), ..result }))
}

fn spread(call: &mut Call) -> Outcome {
    let source = call.required(0, "source")?;
    let (source, copies) = (Array::of(&source)?, call.int(2, "ncopies")?);
    let mut shape = source.shape();
    let at = axis(&call.required(1, "dim")?, MAX_RANK.min(shape.len() + 1))?;
    shape.insert(at, Dimension::between(Int::fixed_as(1, IntType::I32), &copies));
    source.reshaped(&shape).map(Value::model)
}

fn matmul(call: &mut Call) -> Outcome {
    let (a, b) = (call.required(0, "matrix_a")?, call.required(1, "matrix_b")?);
    let (left, right) = (Array::of(&a)?.shape(), Array::of(&b)?.shape());
    let (Some((inner, rows)), Some((other, columns))) = (left.split_last(), right.split_first()) else {
        return Err(Unknown::mistake("`matmul` needs arrays"));
    };
    if widened(&inner.extent).equals(&widened(&other.extent)) == Some(false) {
        let [ours, theirs] =
            [inner, other].map(|own| own.extent.known().map_or(own.extent.formula(), |n| n.to_string()));
        let message = format!("`matmul` is given {ours} columns on the left, but {theirs} rows on the right");
        call.oblige(Obligation::Mismatch(message.into()));
        return Err(Unknown::because("the shapes of its operands differ"));
    }
    match &[rows, columns].concat()[..] {
        shape @ ([_] | [_, _]) => Array::of(&a)?.reshaped(shape).map(Value::model),
        _ => Err(Unknown::mistake("`matmul` needs a matrix")),
    }
}
