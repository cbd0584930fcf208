//! Operations that compute new arrays from others. Only the geometry and the type of the result matter.

use super::array::{Array, Family};
use super::constructors::element_option;
use super::geometry::{self, Axis, dimension, dimensions};
use super::methods::{this, with_unit_axis};
use super::{order, promotion};
use crate::eval::{Call, Native, Outcome, Unknown, Value};
use crate::ir::Operator;
use crate::library::python::flag;
use crate::num::Int;
use crate::source::Span;
use crate::view::{AddressSpace, ElementType};

/// What becomes of the type that the operands have in common.
type Typing = fn(Family, ElementType) -> ElementType;

const SAME: Typing = |_, element| element;

pub(super) const FUNCTIONS: &[Native] = &[
    Native::new("maximum", pairwise),
    Native::new("minimum", pairwise),
    Native::new("where", choose),
    Native::new("abs", |call| unary(call, SAME)),
    Native::new("neg", |call| unary(call, SAME)),
    Native::new("floor", |call| unary(call, SAME)),
    Native::new("round", round),
    Native::new("relu", |call| unary(call, SAME)),
    Native::new("gelu", |call| unary(call, SAME)),
    Native::new("silu", |call| unary(call, SAME)),
    Native::new("softplus", |call| unary(call, SAME)),
    Native::new("exp", |call| unary(call, promotion::floating)),
    Native::new("sigmoid", |call| unary(call, promotion::floating)),
    Native::new("sqrt", |call| unary(call, promotion::floating)),
    Native::new("tanh", |call| unary(call, promotion::floating)),
    Native::new("clamp", clamp),
    Native::new("softmax", |call| row_major_copy(call, SAME)),
    Native::new("masked_fill", masked_fill),
    Native::new("tril", triangle),
    Native::new("triu", triangle),
    Native::new("cumsum", cumulative),
    Native::new("sum", |call| reduce(call, promotion::accumulated)),
    Native::new("mean", |call| reduce(call, promotion::fractional)),
    Native::new("amax", |call| reduce(call, SAME)),
    Native::new("max", extreme),
    Native::new("min", extreme),
    Native::new("cat", |call| join(call, false)),
    Native::new("concatenate", |call| join(call, false)),
    Native::new("stack", |call| join(call, true)),
];

pub(super) fn binary(op: Operator, left: &Value, right: &Value, span: Span) -> Option<Outcome> {
    left.as_model::<Array>().or_else(|| right.as_model())?;
    let mut operands = [left.clone(), right.clone()];
    let typing = match op {
        Operator::Is => {
            let (a, b): (&Array, &Array) = (left.as_model()?, right.as_model()?);
            return Some(Ok((a.pointer == b.pointer && a.axes == b.axes).into()));
        }
        Operator::In => return None,
        Operator::MatrixMultiply => {
            return Some(Err(Unknown::because("a product of matrices is not followed")));
        }
        Operator::FloatDivide => promotion::fractional,
        _ => SAME,
    };
    if left.as_model::<Array>().is_none() {
        operands.reverse();
    }
    let result = op.is_comparison().then_some(ElementType::Bool);
    Some(elementwise(None, &operands, typing, result, span))
}

/// The extents that all these arrays stretch to.
fn common_extents(arrays: &[&Array]) -> Result<Vec<Int>, Unknown> {
    let mut extents: Vec<Int> = Vec::new();
    for array in arrays {
        for (at, axis) in array.axes.iter().rev().enumerate() {
            match extents.get(at).map(Int::known) {
                None => extents.push(axis.extent.clone()),
                Some(Some(1)) => extents[at] = axis.extent.clone(),
                Some(so_far) => match (so_far, axis.extent.known()) {
                    (_, Some(1) | None) => {}
                    (None, _) => extents[at] = axis.extent.clone(),
                    (ours, theirs) if ours == theirs => {}
                    _ => {
                        return Err(Unknown::because(
                            "the shapes of two arrays cannot be broadcast together",
                        ));
                    }
                },
            }
        }
    }
    extents.reverse();
    Ok(extents)
}

/// The result of an operation on each element. A `mask` has a say in its layout, but not in its type.
fn elementwise(
    mask: Option<&Array>,
    operands: &[Value],
    typing: Typing,
    result: Option<ElementType>,
    span: Span,
) -> Outcome {
    Value::first_unknown(operands).map_or(Ok(()), Err)?;
    let arrays: Vec<&Array> = mask.into_iter().chain(operands.iter().filter_map(Value::as_model)).collect();
    let first = arrays.iter().max_by_key(|array| array.pointer.space == AddressSpace::Global);
    let first = first.ok_or_else(|| Unknown::because("no operand is an array"))?;
    let (family, space, extents) = (first.family, first.pointer.space, common_extents(&arrays)?);
    let element = promotion::common(family, operands).map(|common| typing(family, common));
    // On a CPU, torch first copies each operand of another type.
    let copies_first = family == Family::Torch && space != AddressSpace::Global;
    let axes_of = |operand: &Value| match operand.as_model::<Array>() {
        Some(array) if copies_first && array.pointer.element != element.clone().ok() => {
            order::like(family, &array.axes)
        }
        Some(array) => array.axes.clone(),
        None => Vec::new(),
    };
    let axes: Vec<Vec<Axis>> =
        mask.map(|mask| mask.axes.clone()).into_iter().chain(operands.iter().map(axes_of)).collect();
    let axes = order::elementwise(family, &extents, &axes.iter().map(Vec::as_slice).collect::<Vec<_>>());
    let doubt = arrays.iter().find_map(|array| array.doubt.clone());
    Array::allocate(family, result.map_or(element, Ok), space, axes, span).doubting(doubt).into_value()
}

pub(super) fn of_each(array: &Value, span: Span) -> Outcome {
    elementwise(None, std::slice::from_ref(array), SAME, None, span)
}

fn unary(call: &mut Call, typing: Typing) -> Outcome {
    elementwise(None, &[call.required(0, "input")?], typing, None, call.span)
}

fn pairwise(call: &mut Call) -> Outcome {
    elementwise(None, &[call.required(0, "input")?, call.required(1, "other")?], SAME, None, call.span)
}

fn choose(call: &mut Call) -> Outcome {
    let operands = [call.required(1, "input")?, call.required(2, "other")?];
    elementwise(Some(Array::of(&call.required(0, "condition")?)?), &operands, SAME, None, call.span)
}

fn round(call: &mut Call) -> Outcome {
    let array = this(call)?;
    match (array.family, array.element()) {
        (Family::Numpy, Ok(ElementType::Signed(_) | ElementType::Unsigned(_))) => {
            array.copied(order::like(array.family, &array.axes), call.span).into_value()
        }
        (Family::Numpy, _) => unary(call, promotion::floating),
        (Family::Torch, _) => unary(call, SAME),
    }
}

fn clamp(call: &mut Call) -> Outcome {
    let (array, limits) = (this(call)?, [call.optional(1, "min"), call.optional(2, "max")]);
    let mut operands: Vec<Value> =
        [call.required(0, "input")?].into_iter().chain(limits.into_iter().flatten()).collect();
    if operands[1..].iter().all(|limit| limit.as_model::<Array>().is_none()) {
        // A limit that is not known leaves a float's type as it is.
        operands.retain(|operand| {
            !matches!(operand, Value::Unknown(_)) || !array.pointer.element.is_some_and(ElementType::is_float)
        });
        let element = promotion::common(array.family, &operands);
        // torch converts first, and that copy is what gives the result its order.
        if array.family == Family::Torch && element.as_ref().ok() != array.pointer.element.as_ref() {
            operands[0] = array.copied(order::like(array.family, &array.axes), call.span).into_value()?;
        }
        let result = of_each(&operands[0], call.span)?;
        return array
            .converted(element, array.pointer.space, Array::of(&result)?.axes.clone(), call.span)
            .into_value();
    }
    elementwise(None, &operands, SAME, None, call.span)
}

/// The type that the argument `dtype` asks for, or else what `typing` makes of the array's.
fn result_type(call: &Call, array: &Array, typing: Typing) -> Result<ElementType, Unknown> {
    element_option(call, usize::MAX).unwrap_or_else(|| Ok(typing(array.family, array.element()?)))
}

fn row_major_copy(call: &mut Call, typing: Typing) -> Outcome {
    let array = this(call)?;
    let axes = geometry::contiguous(&geometry::extents(&array.axes));
    array.converted(result_type(call, &array, typing), array.pointer.space, axes, call.span).into_value()
}

fn masked_fill(call: &mut Call) -> Outcome {
    let (array, mask) = (this(call)?, call.required(1, "mask")?);
    let extents = common_extents(&[&array].into_iter().chain(mask.as_model()).collect::<Vec<_>>())?;
    array.copied(geometry::contiguous(&extents), call.span).into_value()
}

/// numpy chooses between the array and 0 by a row-major mask of its last two axes.
fn triangle(call: &mut Call) -> Outcome {
    let array = this(call)?;
    if array.family == Family::Torch {
        return row_major_copy(call, SAME);
    }
    let mut plane = geometry::extents(&array.axes[array.axes.len().saturating_sub(2)..]);
    plane.extend(plane.first().cloned().filter(|_| plane.len() == 1));
    let mask = array.viewed(geometry::contiguous(&plane));
    elementwise(Some(&mask), &[Value::model(array)], SAME, None, call.span)
}

fn along(call: &Call) -> Option<Value> {
    call.optional(1, "dim").or_else(|| call.optional(1, "axis"))
}

fn cumulative(call: &mut Call) -> Outcome {
    let array = this(call)?;
    let extents = geometry::extents(&array.axes);
    let axes = match (array.family, along(call)) {
        (Family::Torch, _) => geometry::contiguous(&extents),
        (Family::Numpy, None) => geometry::contiguous(&[geometry::count(&array.axes)]),
        (Family::Numpy, Some(_)) => order::elementwise(array.family, &extents, &[&array.axes]),
    };
    array
        .converted(result_type(call, &array, promotion::accumulated), array.pointer.space, axes, call.span)
        .into_value()
}

fn reduce(call: &mut Call, typing: Typing) -> Outcome {
    let array = this(call)?;
    let reduced = along(call).ok_or_else(|| Unknown::because("the values in an array are not followed"))?;
    let reduced = dimensions(call.machine, &reduced, array.axes.len())?;
    let keeps = match array.family {
        Family::Torch => flag(call, 2, "keepdim", false)? || flag(call, 2, "keepdims", false)?,
        Family::Numpy => flag(call, usize::MAX, "keepdims", false)?,
    };
    let mut extents = geometry::extents(&array.axes);
    let order = match array.family {
        Family::Torch => (0..extents.len()).collect(),
        Family::Numpy => order::numpy_order(&extents, &[&array.axes]),
    };
    reduced.iter().for_each(|&at| extents[at] = 1.into());
    let axes = geometry::packed(&extents, order.into_iter()).into_iter().enumerate();
    let axes = axes.filter(|(at, _)| keeps || !reduced.contains(at)).map(|(_, axis)| axis).collect();
    array.converted(result_type(call, &array, typing), array.pointer.space, axes, call.span).into_value()
}

/// `max` and `min`. torch's also give the positions, or compare two tensors.
fn extreme(call: &mut Call) -> Outcome {
    if call.given(1, "other").is_some_and(|other| other.as_model::<Array>().is_some()) {
        return pairwise(call);
    }
    let values = reduce(call, SAME)?;
    let array = Array::of(&values)?;
    if array.family == Family::Numpy {
        return Ok(values);
    }
    let positions =
        array.converted(Ok(ElementType::Signed(64)), array.pointer.space, array.axes.clone(), call.span);
    Ok(Value::tuple([values.clone(), positions.into_value()?]))
}

fn join(call: &mut Call, adds_a_dimension: bool) -> Outcome {
    let given = call.required(0, "tensors").or_else(|_| call.required(0, "arrays"))?;
    let given = call.machine.items(&given)?;
    let parts = given.iter().map(Array::of).collect::<Result<Vec<_>, _>>()?;
    let first = parts.first().ok_or_else(|| Unknown::because("no arrays are joined"))?;
    let rank = first.axes.len() + usize::from(adds_a_dimension);
    let at = dimension(along(call).map_or(Ok(0), |at| at.as_known())?, rank)?;
    if parts.iter().any(|part| part.axes.len() != first.axes.len()) {
        return Err(Unknown::because("arrays of different ranks are joined"));
    }
    let axes_of =
        |part: &&Array| if adds_a_dimension { with_unit_axis(&part.axes, at) } else { part.axes.clone() };
    let all: Vec<Vec<Axis>> = parts.iter().map(axes_of).collect();
    let mut extents = geometry::extents(&all[0]);
    extents[at] = Int::sum(all.iter().map(|axes| &axes[at].extent));
    let order = match first.family {
        Family::Numpy => order::concatenation_order(&all.iter().map(Vec::as_slice).collect::<Vec<_>>(), rank),
        Family::Torch => {
            let shared = order::channels_last(rank)
                .filter(|_| all.iter().all(|axes| order::suggests_channels_last(axes)));
            shared.unwrap_or_else(|| (0..rank).collect())
        }
    };
    let (element, axes) =
        (promotion::common(first.family, &given), geometry::packed(&extents, order.into_iter()));
    let doubt = parts.iter().find_map(|part| part.doubt.clone());
    first.converted(element, first.pointer.space, axes, call.span).doubting(doubt).into_value()
}
