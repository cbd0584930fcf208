//! Operations that compute new arrays from others. Only the geometry and the type of the result matter.

use super::array::{Array, Family};
use super::geometry::{self, dimension};
use super::methods::this;
use crate::eval::{Call, Native, Outcome, Unknown, Value};
use crate::ir::Operator;
use crate::library::python::flag;
use crate::num::Int;
use crate::source::Span;
use crate::view::ElementType;

pub(super) const FUNCTIONS: &[Native] = &[
    Native::new("maximum", |call| broadcast(&call.arguments.positional, None, call.span)),
    Native::new("minimum", |call| broadcast(&call.arguments.positional, None, call.span)),
    Native::new("where", |call| broadcast(&call.arguments.positional, None, call.span)),
    Native::new("sum", reduce),
    Native::new("mean", reduce),
    Native::new("amax", reduce),
    Native::new("max", with_indices),
    Native::new("min", with_indices),
    Native::new("cat", |call| join(call, false)),
    Native::new("concatenate", |call| join(call, false)),
    Native::new("stack", |call| join(call, true)),
];

pub(super) fn binary(op: Operator, left: &Value, right: &Value, span: Span) -> Option<Outcome> {
    let array: &Array = left.as_model().or_else(|| right.as_model())?;
    let is_float = array.pointer.element.is_some_and(ElementType::is_float);
    let element = match op {
        Operator::Is => {
            let (a, b): (&Array, &Array) = (left.as_model()?, right.as_model()?);
            return Some(Ok((a.pointer == b.pointer && a.axes == b.axes).into()));
        }
        Operator::In => return None,
        Operator::MatrixMultiply => {
            return Some(Err(Unknown::because("a product of matrices is not followed")));
        }
        Operator::FloatDivide if !is_float => Some(array.family.usual_float()),
        _ => op.is_comparison().then_some(ElementType::Bool),
    };
    Some(broadcast(&[left.clone(), right.clone()], element, span))
}

/// The result of an elementwise operation has the order of the first operand that has its shape.
fn broadcast(operands: &[Value], element: Option<ElementType>, span: Span) -> Outcome {
    Value::first_unknown(operands).map_or(Ok(()), Err)?;
    let arrays: Vec<&Array> = operands.iter().filter_map(Value::as_model).collect();
    let covers = |whole: &Array, part: &Array| {
        let mut pairs = whole.axes.iter().rev().zip(part.axes.iter().rev());
        whole.axes.len() >= part.axes.len()
            && pairs.all(|(a, b)| a.extent == b.extent || b.extent.known() == Some(1))
    };
    let model = arrays.iter().find(|whole| arrays.iter().all(|part| covers(whole, part)));
    let model = model.ok_or_else(|| Unknown::because("no operand has the shape of the result"))?;
    let widest = arrays.iter().try_fold(ElementType::Bool, |widest, array| {
        let rank = |element: &ElementType| (element.is_float(), element.bits());
        array.element().map(|element| std::cmp::max_by_key(widest, element, rank))
    });
    let has_float = operands.iter().any(|operand| matches!(operand, Value::Float(_)));
    let widest = widest
        .map(|widest| if has_float && !widest.is_float() { model.family.usual_float() } else { widest });
    model
        .converted(element.map_or(widest, Ok), model.pointer.space, geometry::like(&model.axes), span)
        .into_value()
}

fn along(call: &Call) -> Option<Value> {
    call.optional(1, "dim").or_else(|| call.optional(1, "axis"))
}

fn reduce(call: &mut Call) -> Outcome {
    let array = this(call)?;
    let at = along(call).ok_or_else(|| Unknown::because("the values in an array are not followed"))?;
    let at = dimension(at.as_known()?, array.axes.len())?;
    let keeps = flag(call, 2, "keepdim", false)? || flag(call, 2, "keepdims", false)?;
    let mut extents = geometry::extents(&array.axes);
    extents.splice(at..=at, keeps.then(|| Int::fixed(1)));
    array.copied(geometry::contiguous(&extents), call.span).into_value()
}

fn with_indices(call: &mut Call) -> Outcome {
    let values = reduce(call)?;
    let indices = Value::unknown("the values in an array are not followed");
    Ok(if this(call)?.family == Family::Torch { Value::tuple([values, indices]) } else { values })
}

fn join(call: &mut Call, adds_a_dimension: bool) -> Outcome {
    let parts = call.machine.items(&call.required(0, "tensors")?)?;
    let parts = parts.iter().map(Array::of).collect::<Result<Vec<_>, _>>()?;
    let first = parts.first().ok_or_else(|| Unknown::because("no arrays are joined"))?;
    let mut extents = geometry::extents(&first.axes);
    let at = dimension(
        along(call).map_or(Ok(0), |at| at.as_known())?,
        extents.len() + usize::from(adds_a_dimension),
    )?;
    if adds_a_dimension {
        extents.insert(at, parts.len().into());
    } else {
        extents[at] = Int::sum(parts.iter().filter_map(|part| part.axes.get(at)).map(|axis| &axis.extent));
    }
    let doubt = parts.iter().find_map(|part| part.doubt.clone());
    first.copied(geometry::contiguous(&extents), call.span).doubting(doubt).into_value()
}
