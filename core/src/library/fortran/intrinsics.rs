//! The intrinsic functions that sizes and subscripts are made of.

use super::array::{Array, Dimension, MAX_RANK, count, from_one, listed, temporary};
use super::kinds::{self, default_integer};
use super::real::{self, Real};
use crate::eval::{Call, Native, Outcome, Subscript, Unknown, Value};
use crate::num::{BinOp, Int, IntType};
use crate::view::{Elements, widened};

const TABLE: &[Native] = &[
    Native::new("size", size),
    Native::new("lbound", |call| Ok(dimension(call)?.lower.into())),
    Native::new("ubound", |call| {
        dimension(call).map(|Dimension { lower, extent }| (lower + extent - 1).into())
    }),
    Native::new("sizeof", bytes),
    Native::new("c_sizeof", bytes),
    Native::new("storage_size", |call| Ok(default_integer(kinds::type_of(&call.required(0, "a")?)?.bits()))),
    Native::new("kind", kinds::kind),
    Native::new("selected_real_kind", kinds::selected_real_kind),
    Native::new("selected_int_kind", kinds::selected_int_kind),
    Native::new("int", int),
    Native::new("real", to_real),
    Native::new("dble", to_real),
    Native::new("float", to_real),
    Native::new("ceiling", real::ceiling),
    Native::new("min", |call| fold(call, BinOp::Min)),
    Native::new("max", |call| fold(call, BinOp::Max)),
    Native::new("mod", |call| fold(call, BinOp::RemTrunc)),
    Native::new("modulo", |call| fold(call, BinOp::RemFloor)),
    Native::new("iand", |call| fold(call, BinOp::And)),
    Native::new("ior", |call| fold(call, BinOp::Or)),
    Native::new("ieor", |call| fold(call, BinOp::Xor)),
    Native::new("shiftl", |call| fold(call, BinOp::Shl)),
    Native::new("shiftr", |call| match call.int(0, "i") {
        Ok(int) if int.is_shown() && int.range().lo() < 0 => {
            Err(Unknown::because("the bits of a negative number are not followed"))
        }
        _ => fold(call, BinOp::Shr),
    }),
    Native::new("ishft", |call| match call.int(1, "shift")?.range().lo() {
        0.. => fold(call, BinOp::Shl),
        _ => Err(Unknown::because("a shift that may be to the right is not followed")),
    }),
    Native::new("abs", |call| call.int(0, "a").map(|int| int.abs().into()).or_else(|_| elemental(call))),
    Native::new("merge", merge),
    Native::new("transpose", transpose),
    Native::new("shape", |call| listed(Array::of(&call.required(0, "source")?)?.extents())),
    Native::new("reshape", reshape),
    Native::new("dim3", |call| Ok(Value::tuple(call.arguments.values().cloned()))),
    Native::new("cudamemcpy", copy),
    Native::new("cudamemcpyasync", copy),
    Native::new("cudamemset", copy),
    Native::new("cudamemsetasync", copy),
];

/// Functions that apply to each element of an array, and give no integer.
const ELEMENTAL: &[&str] = &[
    "acos", "aimag", "asin", "atan", "cmplx", "conjg", "cos", "cosh", "exp", "log", "log10", "sin", "sinh",
    "sqrt", "tan", "tanh",
];

pub(super) fn named(name: &str) -> Option<Value> {
    Native::find(TABLE, name)
        .or_else(|| ELEMENTAL.contains(&name).then(|| Native::new("elemental", elemental).into()))
}

fn elemental(call: &mut Call) -> Outcome {
    match call.arguments.values().find_map(Value::as_model::<Array>) {
        Some(array) => array.elementwise(),
        None => Value::first_unknown(call.arguments.values()).map_or(Ok(Real::of(None)), Err),
    }
}

fn to_real(call: &mut Call) -> Outcome {
    match real::ratio(&call.required(0, "a")?) {
        None => elemental(call),
        ratio => Ok(Value::model(Real { ratio, ..Real::default() })),
    }
}

/// The integer type that the argument `kind` names.
pub(super) fn result_type(call: &Call, position: usize) -> Result<IntType, Unknown> {
    let kind = call.optional(position, "kind").as_ref().map(Value::as_known).transpose()?;
    kinds::element("integer", kind)?
        .int_type()
        .ok_or_else(|| Unknown::because("integers of this kind are not modelled"))
}

fn dimension(call: &mut Call) -> Result<Dimension, Unknown> {
    let at = usize::try_from(call.required(1, "dim")?.as_known()? - 1).unwrap_or(usize::MAX);
    let dimensions = Array::of(&call.required(0, "array")?)?.dimensions();
    let dimension =
        dimensions.into_iter().nth(at).ok_or_else(|| Unknown::because("the array has no such dimension"))?;
    // An empty dimension runs from 1 to 0, whatever was declared.
    Ok(if dimension.extent.known() == Some(0) { from_one(dimension.extent) } else { dimension })
}

fn size(call: &mut Call) -> Outcome {
    let size = match (call.optional(1, "dim"), &Array::of(&call.required(0, "array")?)?.extents()[..]) {
        (Some(_), _) => dimension(call)?.extent,
        (None, [only]) => only.clone(),
        (None, extents) => count(extents.iter().cloned()),
    };
    Ok(size.cast_at(result_type(call, 2)?, Some(call.span)).into())
}

fn bytes(call: &mut Call) -> Outcome {
    let value = call.required(0, "x")?;
    let elements = value.as_model::<Array>().map_or(Int::fixed(1), |array| count(array.extents()));
    Ok(Elements(elements).size(kinds::type_of(&value)?).0.cast(IntType::I64).into())
}

fn int(call: &mut Call) -> Outcome {
    let ty = result_type(call, 1)?;
    match call.required(0, "a")? {
        Value::Int(int) => Ok(int.cast_at(ty, Some(call.span)).into()),
        other => {
            other.as_model().map_or_else(|| Err(other.is_not("an integer").derived()), Array::elementwise)
        }
    }
}

fn fold(call: &mut Call, op: BinOp) -> Outcome {
    let integers: Result<Vec<&Int>, _> = call.arguments.values().map(Value::as_int).collect();
    let folded = integers
        .ok()
        .and_then(|all| all.into_iter().cloned().reduce(|a, b| a.binary(op, &b, Some(call.span))));
    folded.map_or_else(|| elemental(call), |int| Ok(int.into()))
}

fn merge(call: &mut Call) -> Outcome {
    Ok(call.int(2, "mask")?.select(&call.int(0, "tsource")?, &call.int(1, "fsource")?).into())
}

fn transpose(call: &mut Call) -> Outcome {
    let matrix = call.required(0, "matrix")?;
    let matrix = Array::of(&matrix)?;
    temporary(&matrix.shape().into_iter().rev().collect::<Vec<_>>(), matrix.space())
}

fn reshape(call: &mut Call) -> Outcome {
    let (source, shape) = (call.required(0, "source")?, call.required(1, "shape")?);
    let extents =
        Array::of(&shape)?.contents.as_ref().filter(|extents| (1..=MAX_RANK).contains(&extents.len()));
    let extents = extents.ok_or_else(|| Unknown::because("the new shape is not known"))?;
    temporary(&extents.iter().cloned().map(from_one).collect::<Vec<_>>(), Array::of(&source)?.space())
}

/// CUDA Fortran's `cudaMemcpy` counts elements where C's counts bytes.
fn copy(call: &mut Call) -> Outcome {
    let elements = call.int(2, "count")?;
    let source = call.given(1, "src").filter(|_| call.name.contains("cpy"));
    for end in [call.required(0, "dst")?].into_iter().chain(source) {
        if let Some((array, skipped)) = Array::sequence(&end).filter(|_| elements.known() != Some(0)) {
            let label = format!("`{}` taken as one sequence of elements", array.name).into();
            let last = Subscript {
                index: skipped + widened(&elements),
                lower: Int::fixed(1),
                extent: count(array.extents()),
                label,
            };
            call.machine.must_be_within(Some(&array.tensor), vec![last], call.span);
        }
    }
    Ok(Int::opaque("status", IntType::I32).into())
}
