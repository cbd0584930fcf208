//! Unary and binary operators.

use super::limits::MAX_ITEMS;
use super::{Machine, Outcome, Truth, Unknown, Value};
use crate::ir::{Operator, UnaryOp};
use crate::num::{BinOp, Int, IntType};
use crate::source::Span;

impl Machine<'_> {
    pub(crate) fn unary(&mut self, op: UnaryOp, operand: &Value, span: Span) -> Value {
        let modelled = match operand {
            Value::Int(_) => self.compiler.and_then(|compiler| compiler.unary(self, op, operand, span)),
            _ => self.ask(|library, machine| library.unary(machine, op, operand, span)),
        };
        let outcome = modelled.unwrap_or_else(|| match (op, operand) {
            (UnaryOp::Not, _) => match self.truth(operand) {
                Truth::Known(holds) if matches!(operand, Value::Int(int) if !int.is_static()) => {
                    Ok(Int::runtime((!holds).into(), IntType::Bool).into())
                }
                Truth::Known(holds) => Ok((!holds).into()),
                Truth::Runtime(condition) => Ok(condition.negated().into()),
                Truth::Unknown(unknown) => Err(unknown),
            },
            (UnaryOp::Promote, Value::Int(int)) if int.ty().bits().is_some_and(|bits| bits < 32) => {
                Ok(int.cast(IntType::I32).into())
            }
            (UnaryOp::Promote, _) => Ok(operand.clone()),
            (UnaryOp::Negate, Value::Float(float)) => Ok(Value::Float(-float)),
            (UnaryOp::Negate, _) => {
                Ok(Int::fixed(0).binary(BinOp::Sub, operand.as_int()?, Some(span)).into())
            }
            (UnaryOp::Invert, _) => {
                let int = operand.as_int()?;
                Ok((Int::fixed_as(int.ty().wrap(-1), int.ty()) - int).into())
            }
        });
        self.settle(outcome, span)
    }

    pub(crate) fn binary(&mut self, op: Operator, left: &Value, right: &Value, span: Span) -> Value {
        let count = self.trace.records.len();
        let outcome = match (left, right) {
            (Value::Int(a), Value::Int(b)) => self
                .compiler
                .and_then(|compiler| compiler.binary(self, op, left, right, span))
                .unwrap_or_else(|| on_integers(op, a, b, span)),
            _ => {
                self.survey_comparison(op, left, right, span);
                self.ask(|library, machine| library.binary(machine, op, left, right, span))
                    .unwrap_or_else(|| self.on_values(op, left, right))
            }
        };
        if self.has_refused_since(count) {
            self.note_operands([("left".into(), left), ("right".into(), right)]);
        }
        let value = self.settle(outcome, span);
        self.decided_by_device(value)
    }

    fn on_values(&mut self, op: Operator, left: &Value, right: &Value) -> Outcome {
        let undecided = || {
            Value::first_unknown([left, right]).unwrap_or_else(|| {
                Unknown::mistake(format!(
                    "this operator does not apply to {} and {}",
                    left.kind(),
                    right.kind()
                ))
            })
        };
        match (op, left, right) {
            (Operator::Basic(BinOp::Eq), ..) => {
                self.equality(left, right).map(Value::Int).ok_or_else(undecided)
            }
            (Operator::NotEqual, ..) => {
                self.equality(left, right).map(|c| c.negated().into()).ok_or_else(undecided)
            }
            (Operator::Is, Value::List(_) | Value::Dict(_), Value::List(_) | Value::Dict(_)) => {
                Ok(left.is_same(right).into())
            }
            (Operator::Is, ..) => self.equality(left, right).map(Value::Int).ok_or_else(undecided),
            (Operator::In, Value::Text(part), Value::Text(whole)) => Ok(whole.contains(&**part).into()),
            (Operator::In, ..) => {
                let tests: Vec<_> = self.items(right)?.iter().map(|item| self.equality(left, item)).collect();
                settle_all(tests, true).map(Value::Int).ok_or_else(undecided)
            }
            (Operator::Basic(BinOp::Add), Value::Text(a), Value::Text(b)) => {
                Ok(Value::Text(format!("{a}{b}").into()))
            }
            (
                Operator::Basic(BinOp::Add),
                Value::Tuple(_) | Value::List(_),
                Value::Tuple(_) | Value::List(_),
            ) => {
                let items = [self.items(left)?, self.items(right)?].concat();
                Ok(self.sequence_like(left, items))
            }
            (Operator::Basic(BinOp::Mul), sequence @ (Value::Tuple(_) | Value::List(_)), times)
            | (Operator::Basic(BinOp::Mul), times, sequence @ (Value::Tuple(_) | Value::List(_))) => {
                let items = self.items(sequence)?;
                let length = times.as_known()?.clamp(0, MAX_ITEMS as i128) as usize * items.len();
                let items = items.into_iter().cycle().take(length.min(MAX_ITEMS + 1)).collect();
                Ok(self.sequence_like(sequence, items))
            }
            (_, Value::Tuple(a), Value::Tuple(b)) => {
                self.order_of_tuples(op, a, b).map(Value::Int).ok_or_else(undecided)
            }
            (_, Value::Int(_) | Value::Float(_), Value::Int(_) | Value::Float(_)) => {
                on_floats(op, left, right)
            }
            _ => Err(undecided()),
        }
    }

    /// The first items that differ decide.
    fn order_of_tuples(&self, op: Operator, a: &[Value], b: &[Value]) -> Option<Int> {
        let by_length = compare(op, a.len(), b.len())?.as_int().ok()?.clone();
        a.iter().zip(b).try_rfold(by_length, |later, (a, b)| {
            let (a, b) = (a.as_int().ok()?, b.as_int().ok()?);
            let strictly = if matches!(op, Operator::Basic(_)) { a.is_below(b) } else { b.is_below(a) };
            Some(strictly | (a.is_equal_to(b) & later))
        })
    }

    fn sequence_like(&mut self, model: &Value, items: Vec<Value>) -> Value {
        if matches!(model, Value::List(_)) { self.new_list(items) } else { Value::tuple(items) }
    }

    /// Whether the two are equal, where that is certain.
    pub(crate) fn are_equal(&mut self, a: &Value, b: &Value) -> Option<bool> {
        let condition = self.equality(a, b)?.into();
        self.decided_by_device(condition).as_int().ok()?.decide()
    }

    /// The condition that the two are equal, where there is one.
    pub(crate) fn equality(&self, a: &Value, b: &Value) -> Option<Int> {
        self.equality_within(a, b, &mut { MAX_ITEMS })
    }

    /// `budget` ends the comparison of lists that hold themselves.
    fn equality_within(&self, a: &Value, b: &Value, budget: &mut usize) -> Option<Int> {
        *budget = budget.checked_sub(1)?;
        match (a, b) {
            (Value::Int(a), Value::Int(b)) => Some(a.is_equal_to(b)),
            (Value::Float(_), Value::Int(_)) | (Value::Int(_), Value::Float(_)) => {
                Some((as_float(a).ok()? == as_float(b).ok()?).into())
            }
            (Value::Tuple(a), Value::Tuple(b)) if a.len() == b.len() => settle_all(
                a.iter().zip(b.iter()).map(|(a, b)| self.equality_within(a, b, budget)).collect(),
                false,
            ),
            (Value::List(a), Value::List(b)) if a != b => {
                *budget /= 2;
                self.equality_within(&self.contents(*a), &self.contents(*b), budget)
            }
            _ if a.is_same(b) => Some(true.into()),
            // Whatever a layout function returned, it is not `None`.
            (Value::Unknown(unknown), Value::None) | (Value::None, Value::Unknown(unknown)) => {
                (unknown.is_layout() && unknown.path().is_none()).then(|| false.into())
            }
            (Value::External(_), Value::None) | (Value::None, Value::External(_)) => Some(false.into()),
            (Value::Unknown(_) | Value::External(_), _) | (_, Value::Unknown(_) | Value::External(_)) => None,
            (Value::Dict(_), Value::Dict(_)) | (Value::Tensor(_), Value::Tensor(_)) => None,
            (Value::Pointer(_), Value::Pointer(_)) => None,
            // Where objects are values, two of them may be equal.
            (Value::Model(_), Value::Model(_) | Value::Int(_))
            | (Value::Int(_), Value::Model(_))
            | (Value::Object(_), Value::Object(_))
                if self.types().is_some() =>
            {
                None
            }
            _ => Some(false.into()),
        }
    }
}

/// "Any" if `decisive` is true and "all" if it is false, over conditions of which some may be missing.
fn settle_all(conditions: Vec<Option<Int>>, decisive: bool) -> Option<Int> {
    if conditions.iter().flatten().any(|condition| condition.constant() == Some(decisive.into())) {
        return Some(decisive.into());
    }
    let op = if decisive { BinOp::Or } else { BinOp::And };
    conditions
        .into_iter()
        .try_fold(Int::from(!decisive), |so_far, condition| Some(so_far.binary(op, &condition?, None)))
}

/// What an unsigned comparison sees of a value just below 0: `unsigned(i - 1) < n` tests both ends at once.
fn as_compared(int: &Int, ty: IntType) -> Int {
    let ty = if int.ty().is_signed() { ty } else { int.ty() };
    let is_near_zero = (-(1 << 30)..0).contains(&int.range().lo()) && int.held().is_none();
    match ty.bits().filter(|_| is_near_zero && !ty.is_signed()) {
        Some(bits @ 32..) => int.is_below(0).select(&(int + Int::fixed(1 << bits)), int),
        _ => int.clone(),
    }
}

pub(crate) fn on_integers(op: Operator, a: &Int, b: &Int, span: Span) -> Outcome {
    let compared = op.is_comparison().then(|| [a, b].map(|int| as_compared(int, a.ty().promote(b.ty()))));
    let [a, b] = compared.as_ref().map_or([a, b], |pair| pair.each_ref());
    Ok(Value::Int(match op {
        Operator::Basic(op) => a.operate(op, b, span),
        Operator::Greater => b.operate(BinOp::Lt, a, span),
        Operator::GreaterOrEqual => b.operate(BinOp::Le, a, span),
        Operator::NotEqual => a.operate(BinOp::Eq, b, span).negated(),
        Operator::Is => a.is_equal_to(b),
        Operator::Power => match (a.known(), b.known()) {
            (Some(2), None) => Int::fixed(1).binary(BinOp::Shl, b, Some(span)),
            (_, Some(exponent)) if exponent >= 0 => {
                // Any base but -1, 0 and 1 is past the limit by then; the parity is kept for -1.
                let exponent = exponent.min(128 + exponent % 2);
                // In a machine type that would only lose the value, so it is computed exactly.
                let exact = a.known().filter(|base| exponent >= 128 && base.abs() > 1).map(Int::fixed);
                let base = exact.as_ref().unwrap_or(a);
                (0..exponent).fold(Int::fixed(1), |power, _| power.binary(BinOp::Mul, base, Some(span)))
            }
            _ => return on_floats(op, &a.clone().into(), &b.clone().into()),
        },
        Operator::FloatDivide => return on_floats(op, &a.clone().into(), &b.clone().into()),
        Operator::MatrixMultiply | Operator::In => {
            return Err(Unknown::mistake("this operator does not apply to integers"));
        }
    }))
}

fn as_float(value: &Value) -> Result<f64, Unknown> {
    match value {
        Value::Float(float) => Ok(*float),
        _ => value
            .as_int()?
            .known()
            .map(|int| int as f64)
            .ok_or_else(|| Unknown::because("a run-time floating-point value")),
    }
}

fn on_floats(op: Operator, left: &Value, right: &Value) -> Outcome {
    let (a, b) = (as_float(left)?, as_float(right)?);
    Ok(Value::Float(match op {
        Operator::Basic(BinOp::Add) => a + b,
        Operator::Basic(BinOp::Sub) => a - b,
        Operator::Basic(BinOp::Mul) => a * b,
        Operator::FloatDivide | Operator::Basic(BinOp::DivTrunc) => a / b,
        Operator::Basic(BinOp::DivFloor) => (a / b).floor(),
        Operator::Basic(BinOp::Min) => a.min(b),
        Operator::Basic(BinOp::Max) => a.max(b),
        Operator::Power => a.powf(b),
        _ => return compare(op, a, b).ok_or_else(|| Unknown::mistake("this operator needs integers")),
    }))
}

fn compare<T: PartialOrd>(op: Operator, a: T, b: T) -> Option<Value> {
    Some(Value::from(match op {
        Operator::Basic(BinOp::Lt) => a < b,
        Operator::Basic(BinOp::Le) => a <= b,
        Operator::Greater => a > b,
        Operator::GreaterOrEqual => a >= b,
        _ => return None,
    }))
}
