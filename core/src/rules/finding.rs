//! What a rule reports.

use super::Severity;
use crate::num::Assignment;
use crate::source::Span;

#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub(crate) severity: Severity,
    pub(crate) span: Span,
    /// One line that stands alone: lower case, no full stop.
    pub(crate) message: String,
    /// A few words to put under the marked text.
    pub(crate) label: String,
    pub(crate) notes: Vec<String>,
    pub(crate) related: Vec<(Span, String)>,
    pub(crate) witness: Option<serde_json::Value>,
    /// The inputs of the counterexample, for drawing it and running it.
    pub(crate) at: Assignment,
    pub(crate) repairs: Vec<Repair>,
    /// Findings of one rule with the same cause are reported once.
    pub(crate) cause: Option<Span>,
}

#[derive(Clone, Debug)]
pub(crate) struct Repair {
    pub(crate) title: String,
    pub(crate) edits: Vec<(Span, String)>,
    /// Whether it keeps what the author meant, so that `--fix` may apply it.
    pub(crate) is_safe: bool,
}

impl Finding {
    pub(crate) fn new(severity: Severity, span: Span, message: impl Into<String>) -> Finding {
        Finding {
            severity,
            span,
            message: message.into(),
            label: String::new(),
            notes: Vec::new(),
            related: Vec::new(),
            witness: None,
            at: Assignment::default(),
            repairs: Vec::new(),
            cause: None,
        }
    }
}

/// A witness's integer: a JSON number, or its digits as a string if it is beyond 64 bits.
pub(crate) fn json_int(value: i128) -> serde_json::Value {
    serde_json::Number::from_i128(value).map_or_else(|| value.to_string().into(), Into::into)
}

/// `1,048,576`
pub(crate) fn grouped(value: i128) -> String {
    let digits = value.unsigned_abs().to_string();
    let mut text = String::from(if value < 0 { "-" } else { "" });
    for (at, digit) in digits.char_indices() {
        if at > 0 && digits.len() > 4 && (digits.len() - at).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}
