//! The operators and the conversions to integers that the user's classes define.

use super::record;
use crate::eval::{Arguments, Machine, Object, Outcome, Overloads, Value};
use crate::ir::{Expr, ExprKind, Operator};
use crate::num::BinOp;
use crate::source::Span;
use crate::syntax::cpp::INTEGER_CONVERSION;

fn as_object<'v>(machine: &Machine, value: &'v Value) -> Option<&'v Object> {
    if let Value::Object(object) = value {
        (!record::is_pointer(machine, object)).then_some(object)
    } else {
        None
    }
}

/// What `value` converts to, if it is an object with an `operator int` or the like.
pub(super) fn as_integer(machine: &mut Machine, value: &Value, span: Span) -> Option<Value> {
    let conversion = machine.defined_member(as_object(machine, value)?, INTEGER_CONVERSION, span)?;
    Some(machine.call(&conversion, Arguments::default(), span))
}

/// `left op right` where one is an object: by a method, by a function beside its class, or on its integer.
pub(super) fn binary(
    machine: &mut Machine,
    op: Operator,
    left: &Value,
    right: &Value,
    span: Span,
) -> Option<Outcome> {
    let object = as_object(machine, left).or_else(|| as_object(machine, right))?;
    let symbol = match op {
        Operator::Basic(BinOp::DivTrunc) => "/",
        Operator::Basic(BinOp::RemTrunc) => "%",
        Operator::Basic(op) => op.symbol(),
        Operator::Greater => ">",
        Operator::GreaterOrEqual => ">=",
        Operator::NotEqual => "!=",
        _ => return None,
    };
    let name = Expr { kind: ExprKind::Name(format!("operator{symbol}").into()), span: Span::default() };
    let operands = [left.clone(), right.clone()];
    let found = machine.evaluate_in(object.class.members, &name);
    if let Some(result) =
        found.as_model::<Overloads>().and_then(|found| found.call_as_operator(machine, &operands, span))
    {
        return Some(result);
    }
    let integers = operands.each_ref().map(|operand| as_integer(machine, operand, span));
    integers.iter().flatten().next()?;
    let [a, b] = [0, 1].map(|at| integers[at].as_ref().unwrap_or(&operands[at]));
    (as_object(machine, a).or(as_object(machine, b)).is_none()).then(|| Ok(machine.binary(op, a, b, span)))
}
