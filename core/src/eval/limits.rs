//! The limits on one value, and when passing one is a reason to refuse the file.
//!
//! Real programs hold 128-bit masks and long tables that no layout depends on. Such a value is just
//! unknown. The file is refused only if a layout is lost.

use super::{Machine, Outcome, Unknown, Value};

pub(super) const MAX_ITEMS: usize = 16_384;
const MAX_DEPTH: usize = 64;
const MAX_TEXT_BYTES: usize = 65_536;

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
            Value::Int(int) if int.is_too_large() => Err(past("an integer is beyond 2^120".into())),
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

impl Machine<'_> {
    /// A worksheet has its error already.
    pub(super) fn refuse_if_past_limit(&mut self, unknown: &Unknown) {
        if unknown.is_past_limit() && !self.toolchain.reports_mistakes {
            self.give_up(unknown.reason().into());
        }
    }
}
