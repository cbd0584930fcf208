//! Scalars that are no integers. Their type is followed, and their value where the code gives one. A size that is
//! not known is followed just far enough to make a grid of `ceiling(real(n) / 256)` blocks.

use crate::eval::{Fingerprint, Model, Outcome, Unknown, Value};
use crate::ir::Operator;
use crate::num::{BinOp, Int, IntType};
use crate::view::{ElementType, widened};

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Real {
    pub(super) element: Option<ElementType>,
    /// As its type rounds it.
    pub(super) value: Option<f64>,
    /// Its value as a numerator and a positive denominator, without the rounding.
    ratio: Option<[Int; 2]>,
}

/// How a real number becomes an integer.
#[derive(Clone, Copy)]
pub(super) enum Rounding {
    Down,
    Up,
    TowardsZero,
    ToNearest,
}

impl Real {
    pub(super) fn of(element: Option<ElementType>) -> Value {
        Value::model(Real { element, ..Real::default() })
    }

    pub(super) fn known(element: Option<ElementType>, value: Option<f64>, ratio: Option<[Int; 2]>) -> Value {
        let value = match element {
            Some(ElementType::F32) => value.map(|value| f64::from(value as f32)),
            Some(ElementType::F64) => value,
            _ => return Real::of(element),
        };
        Value::model(Real { element, value: value.filter(|value| value.is_finite()), ratio })
    }

    /// A real or an integer as an operand. An integer has no `element`.
    pub(super) fn operand(value: &Value) -> Option<Real> {
        let Value::Int(int) = value else { return value.as_model().cloned() };
        let value = int.known().map(|known| int.ty().wrap(known) as f64);
        Some(Real { element: None, value, ratio: Some([widened(int), Int::fixed(1)]) })
    }

    /// `value` in the type `element`.
    pub(super) fn converted(value: &Value, element: Option<ElementType>) -> Value {
        let Real { value, ratio, .. } = Real::operand(value).unwrap_or_default();
        Real::known(element, value, ratio)
    }

    pub(super) fn negated(&self) -> Value {
        let ratio = self.ratio.clone().map(|[numerator, denominator]| [-&numerator, denominator]);
        Real::known(self.element, self.value.map(|value| -value), ratio)
    }

    pub(super) fn rounded(&self, rounding: Rounding, ty: IntType) -> Option<Int> {
        let exact = self.ratio.as_ref().and_then(|[numerator, denominator]| match rounding {
            Rounding::Down => Some(numerator.binary(BinOp::DivFloor, denominator, None)),
            Rounding::Up => Some((numerator + (denominator - 1)).binary(BinOp::DivFloor, denominator, None)),
            Rounding::TowardsZero => Some(numerator.div_trunc(denominator)),
            Rounding::ToNearest => None,
        });
        let Some(value) = self.value else { return exact.map(|exact| exact.cast(ty)) };
        let value = match rounding {
            Rounding::Down => value.floor(),
            Rounding::Up => value.ceil(),
            Rounding::TowardsZero => value.trunc(),
            Rounding::ToNearest => value.round(),
        } as i128;
        // The formula says which sizes the result depends on, but it is the rounded value that counts.
        let formula = exact.filter(|exact| exact.known() == Some(value));
        formula.map(|exact| exact.cast(ty)).or(ty.range().contains(value).then(|| Int::fixed_as(value, ty)))
    }
}

impl Model for Real {
    fn kind(&self) -> &'static str {
        "a real number"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.data((self.element, self.value.map(f64::to_bits)));
        into.ints(self.ratio.iter().flatten());
    }

    fn is_same(&self, other: &Value) -> bool {
        other.as_model() == Some(self)
    }

    fn covering(&self, other: &Value) -> Option<Value> {
        let other = other.as_model::<Real>()?;
        Some(Real::of(self.element.filter(|_| other.element == self.element)))
    }

    fn may_be_false(&self) -> bool {
        true
    }
}

/// The type of an operation on these scalars, of which one is real.
pub(super) fn common_type<'v>(operands: impl IntoIterator<Item = &'v Value>) -> Option<ElementType> {
    let reals = operands.into_iter().filter_map(Value::as_model::<Real>);
    let elements: Option<Vec<ElementType>> =
        reals.map(|real| real.element.filter(|own| own.is_float())).collect();
    elements?.into_iter().max_by_key(|element| element.bits())
}

/// `left op right`, if one of them is real.
pub(super) fn binary(op: Operator, left: &Value, right: &Value) -> Option<Outcome> {
    left.as_model::<Real>().or(right.as_model())?;
    let not_followed = || Unknown::because("real numbers are not followed");
    let Some((a, b)) = Real::operand(left).zip(Real::operand(right)) else {
        // It may be an array.
        return Some(Err(Value::first_unknown([left, right]).unwrap_or_else(not_followed)));
    };
    let element = common_type([left, right]);
    let in_type = |operand: &Value| Real::converted(operand, element).as_model::<Real>()?.value;
    let values = in_type(left).zip(in_type(right));
    if op.is_comparison() {
        let holds = values.map(|(a, b)| match op {
            Operator::Basic(BinOp::Lt) => a < b,
            Operator::Basic(BinOp::Le) => a <= b,
            Operator::Greater => a > b,
            Operator::GreaterOrEqual => a >= b,
            Operator::NotEqual => a != b,
            _ => a == b,
        });
        return Some(
            holds.map(|holds| Int::runtime(holds.into(), IntType::Bool).into()).ok_or_else(not_followed),
        );
    }
    let value = values.and_then(|(a, b)| match op {
        Operator::Basic(BinOp::Add) => Some(a + b),
        Operator::Basic(BinOp::Sub) => Some(a - b),
        Operator::Basic(BinOp::Mul) => Some(a * b),
        Operator::Basic(BinOp::DivTrunc) => Some(a / b),
        Operator::Basic(BinOp::Min) => Some(a.min(b)),
        Operator::Basic(BinOp::Max) => Some(a.max(b)),
        // Compilers differ in how they round a power, unless it is whole.
        Operator::Power => Some(a.powf(b)).filter(|power| power.fract() == 0.0 && b.fract() == 0.0),
        _ => None,
    });
    let ratio = a.ratio.zip(b.ratio).and_then(|([a, b], [c, d])| match op {
        Operator::Basic(BinOp::Mul) => Some([a * c, b * d]),
        Operator::Basic(BinOp::DivTrunc) if c.range().lo() > 0 => Some([a * d, b * c]),
        _ => None,
    });
    Some(Ok(Real::known(element, value, ratio.filter(|parts| !parts.iter().any(Int::is_invalid)))))
}
