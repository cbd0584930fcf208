//! What a variable holds after an assignment.

use super::access::{self, Pairing, must_conform};
use super::array::{Array, Dimension};
use super::real::{Real, Rounding};
use crate::eval::{Call, Mode, Native, Outcome, Value};
use crate::num::{Int, IntType};
use crate::source::Span;
use crate::view::{AddressSpace, widened};

pub(super) const TABLE: &[Native] = &[
    Native::new("assign", assign),
    Native::new("assign_part", assign_part),
    Native::new("fill", |call| Ok(filled(&call.required(0, "array")?, &call.required(1, "value")?))),
];

/// `value` in the type of the scalar `variable`. An integer that is not known is called `name`.
pub(super) fn converted(variable: &Value, value: &Value, name: &str, span: Span) -> Value {
    let Value::Int(old) = variable else {
        return match (variable, variable.as_model::<Real>()) {
            (_, Some(old)) => Real::converted(value, old.element),
            (Value::Pointer(_), _) => Real::of(None),
            _ => variable.clone(),
        };
    };
    let new = match value {
        Value::Int(new) if (new.ty() == IntType::Bool) == (old.ty() == IntType::Bool) => Some(new.clone()),
        _ if old.ty() == IntType::Bool => None,
        _ => value.as_model::<Real>().and_then(|real| real.rounded(Rounding::TowardsZero, old.ty())),
    };
    new.map_or_else(|| Int::opaque(name, old.ty()), |new| new.to_runtime(old.ty(), Some(span))).into()
}

/// The array `variable` with the elements of `value`, or with that scalar in each.
pub(super) fn filled(variable: &Value, value: &Value) -> Value {
    let Some(array) = variable.as_model::<Array>().filter(|array| array.traits.is_listed) else {
        return variable.clone();
    };
    let contents = array.listed_size().and_then(|size| items(value, size));
    Value::model(array.holding(contents.as_deref()))
}

/// What `value` gives each of `count` elements.
fn items(value: &Value, count: usize) -> Option<Vec<Int>> {
    let items = match value {
        Value::Int(int) => vec![int.clone(); count],
        _ => value.as_model::<Array>()?.contents.as_ref().filter(|items| items.len() == count)?.to_vec(),
    };
    Some(items.iter().map(|item| item.to_runtime(item.ty(), None)).collect())
}

/// `variable = value`
fn assign(call: &mut Call) -> Outcome {
    let (variable, value) = (call.required(0, "variable")?, call.required(1, "value")?);
    let Some(target) = Array::in_variable(&variable) else {
        return Ok(converted(&variable, &value, call.machine.snippet(call.span_of(0)), call.span));
    };
    let Some(source) = value.as_model::<Array>() else {
        // A function that is not modelled may return an array of any shape.
        let is_scalar =
            matches!(value, Value::Int(_) | Value::Tuple(_)) || value.as_model::<Real>().is_some();
        let keeps_shape = is_scalar || !target.traits.is_reallocated;
        return if keeps_shape { Ok(filled(&variable, &value)) } else { target.reset(Some(true)) };
    };
    let is_transfer = call.machine.mode() == Mode::Host
        && source.space() == AddressSpace::Global
        && !source.traits.is_managed;
    if !target.traits.is_reallocated || is_transfer || source.lower.len() != target.lower.len() {
        must_conform(call.machine, target, source, Pairing::Assignment, call.span);
        return if target.is_allocated == Some(false) {
            target.reset(None)
        } else {
            Ok(filled(&variable, &value))
        };
    }
    let extents = target.extents().into_iter().zip(source.extents());
    let agreement: Vec<_> = extents.map(|(ours, theirs)| widened(&ours).equals(&widened(&theirs))).collect();
    if agreement.iter().all(|agrees| *agrees == Some(true)) {
        return Ok(filled(&variable, &value));
    }
    let mut shape = source.dimensions();
    // It keeps its bounds if the extents happen to agree.
    for (at, (dimension, old)) in shape.iter_mut().zip(&target.lower).enumerate() {
        if !agreement.contains(&Some(false)) && old.is_shown() && old.equals(&dimension.lower) != Some(true) {
            dimension.lower = Dimension::open(&target.name, at, None).lower;
        }
    }
    let array = Array::allocate(&target.name, target.tensor.element(), target.space(), &shape, call.span)?;
    Ok(filled(&target.replaced_by(array), &value))
}

/// `array(subscripts) = value`, for an array whose elements are followed.
fn assign_part(call: &mut Call) -> Outcome {
    let (variable, index, value) =
        (call.required(0, "array")?, call.required(1, "subscripts")?, call.required(2, "value")?);
    call.machine.store_item(&variable, &index, value.clone(), call.span);
    let Some(array) = variable.as_model::<Array>() else { return Ok(variable) };
    let changed = || {
        let (size, ty) = (array.listed_size()?, array.tensor.element()?.int_type()?);
        let unknown = || (0..size).map(|_| Int::opaque(&format!("{}(?)", array.name), ty)).collect();
        let mut contents: Vec<Int> = array.contents.as_ref().map_or_else(unknown, |items| items.to_vec());
        let positions = access::positions(array, &index)?;
        for (&at, item) in positions.iter().zip(items(&value, positions.len())?) {
            *contents.get_mut(at)? = item;
        }
        Some(contents)
    };
    Ok(Value::model(array.holding(changed().as_deref())))
}
