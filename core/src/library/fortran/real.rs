//! Scalars that are no integers. Their type is followed, and just enough of their value to size a grid by
//! `ceiling(real(n) / 256)`.

use super::array::Array;
use crate::eval::{Call, Model, Outcome, Unknown, Value};
use crate::ir::Operator;
use crate::num::{BinOp, Int};
use crate::view::{ElementType, widened};

#[derive(Debug, Default)]
pub(super) struct Real {
    pub(super) element: Option<ElementType>,
    /// Its value as a numerator and a denominator, without the rounding.
    pub(super) ratio: Option<[Int; 2]>,
    /// The array that it is an element of, and how many elements come before it.
    pub(super) place: Option<(Array, Int)>,
}

impl Real {
    pub(super) fn of(element: Option<ElementType>) -> Value {
        Value::model(Real { element, ..Real::default() })
    }
}

impl Model for Real {
    fn kind(&self) -> &'static str {
        "a real number"
    }

    fn is_same(&self, other: &Value) -> bool {
        let is_plain = |real: &Real| real.ratio.is_none() && real.place.is_none();
        is_plain(self)
            && other.as_model().is_some_and(|other| is_plain(other) && other.element == self.element)
    }

    fn may_be_false(&self) -> bool {
        true
    }
}

pub(super) fn ratio(value: &Value) -> Option<[Int; 2]> {
    match value {
        Value::Int(int) => Some([widened(int), Int::fixed(1)]),
        _ => value.as_model::<Real>()?.ratio.clone(),
    }
}

/// `left op right`, if one of them is real.
pub(super) fn binary(op: Operator, left: &Value, right: &Value) -> Option<Outcome> {
    left.as_model::<Real>().or(right.as_model())?;
    if op.is_comparison() {
        return Some(Err(Unknown::because("real numbers are not followed")));
    } else if let Some(unknown) = Value::first_unknown([left, right]) {
        // It may be an array.
        return Some(Err(unknown));
    }
    let ratio = ratio(left).zip(ratio(right)).and_then(|([a, b], [c, d])| match op {
        Operator::Basic(BinOp::Mul) => Some([a * c, b * d]),
        Operator::Basic(BinOp::DivTrunc) if c.range().lo() > 0 => Some([a * d, b * c]),
        _ => None,
    });
    Some(Ok(Value::model(Real { ratio, ..Real::default() })))
}

pub(super) fn ceiling(call: &mut Call) -> Outcome {
    let value = call.required(0, "a")?;
    let Some([numerator, denominator]) = ratio(&value) else {
        return value
            .as_model()
            .map_or(Err(Unknown::because("real numbers are not followed")), Array::elementwise);
    };
    let quotient = (numerator + (&denominator - 1)).binary(BinOp::DivFloor, &denominator, None);
    Ok(quotient.cast(super::intrinsics::result_type(call, 1)?).into())
}
