//! The limits on one value, and when passing one is a reason to refuse the file.
//!
//! Real programs hold 128-bit masks and long tables that no layout depends on. Such a value is just
//! unknown. The file is refused only if a layout is lost, or if no computer could hold the value.

use super::{Machine, Outcome, Unknown, Value};
use crate::ir::Operator;
use crate::num::BinOp;
use crate::source::Language;

pub(super) const MAX_ITEMS: usize = 16_384;
const MAX_DEPTH: usize = 64;
const MAX_TEXT_BYTES: usize = 65_536;
const HUGE_INTEGER: &str = "an integer is beyond 2^120, the limit";
/// An exponent far past that of any key, mask or floating-point constant.
const RUNAWAY_EXPONENT: i128 = 1 << 16;

impl Value {
    /// The value itself, unless it is past one of the limits.
    pub(super) fn within_limits(self) -> Outcome {
        self.measure(&mut { MAX_ITEMS }, 0).map(|()| self)
    }

    fn measure(&self, room: &mut usize, depth: usize) -> Result<(), Unknown> {
        let past = |what: String| Unknown::past_limit(format!("{what}, the limit"));
        *room =
            room.checked_sub(1).ok_or_else(|| past(format!("a value has more than {MAX_ITEMS} parts")))?;
        let mut inner = |part: &Value| part.measure(room, depth + 1);
        match self {
            _ if depth > MAX_DEPTH => Err(past(format!("a value is nested more than {MAX_DEPTH} deep"))),
            Value::Int(int) if int.is_too_large() => Err(Unknown::past_limit(HUGE_INTEGER)),
            Value::Int(int) if int.is_invalid() => {
                Err(Unknown::mistake("a division by zero, or a shift by a negative count"))
            }
            Value::Text(text) if text.len() > MAX_TEXT_BYTES => {
                Err(past(format!("a string is longer than {MAX_TEXT_BYTES} bytes")))
            }
            Value::Tuple(parts) => parts.iter().try_for_each(inner),
            Value::Slice(parts) => parts.iter().try_for_each(inner),
            Value::Applied(applied) => {
                inner(&applied.0).and_then(|()| applied.1.values().try_for_each(inner))
            }
            _ => Ok(()),
        }
    }
}

/// Whether `left op right`, if it passes a limit, is on its way to a size that no memory holds.
pub(super) fn may_run_away(op: Operator, left: &Value, right: &Value) -> bool {
    match (op, right) {
        (Operator::Power | Operator::Basic(BinOp::Shl), Value::Int(exponent)) => {
            exponent.known().is_some_and(|exponent| exponent > RUNAWAY_EXPONENT)
        }
        // One squaring too many is still a modest number; a second one is a pattern.
        (_, Value::Int(_)) => false,
        (_, Value::Unknown(unknown)) => {
            op == Operator::Basic(BinOp::Mul) && unknown.reason() == HUGE_INTEGER && left.is_same(right)
        }
        _ => left.is_same(right),
    }
}

impl Machine<'_> {
    /// A worksheet has its error already.
    pub(super) fn refuse_if_past_limit(&mut self, unknown: &Unknown) {
        if unknown.is_past_limit() && self.language() != Language::Worksheet {
            self.give_up(unknown.reason().into());
        }
    }

    /// `outcome` within the limits. If it is past one and `runs_away`, the file is refused.
    pub(super) fn limited(&mut self, outcome: Outcome, runs_away: impl FnOnce() -> bool) -> Outcome {
        let outcome = outcome.and_then(Value::within_limits);
        let lost = match &outcome {
            Ok(Value::List(table)) => match self.contents(*table) {
                Value::Unknown(unknown) => Some(unknown),
                _ => None,
            },
            outcome => outcome.as_ref().err().cloned(),
        };
        if let Some(unknown) = lost.filter(|_| self.statement.file == self.focus && runs_away()) {
            self.refuse_if_past_limit(&unknown);
        }
        outcome
    }
}
