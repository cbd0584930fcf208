//! What a rule reports.

use super::code::is_made_of_literals;
use super::{Context, Severity};
use crate::num::Assignment;
use crate::source::{Language, Span};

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
    /// Whether its cause is the whole kernel.
    pub(crate) is_one_for_its_kernel: bool,
    /// Whether it takes larger sizes than the code gives. Those are bounds in a program, and examples in a library.
    pub(crate) outgrows_examples: bool,
    /// Whether it takes a call that the library's own callers, if it has any, may never make.
    pub(crate) may_be_up_to_callers: bool,
    /// Whether it takes a narrow type for an index whose type nothing has chosen.
    pub(crate) assumes_a_type: bool,
    /// Whether it is mended in the code that launches the kernel.
    pub(crate) is_up_to_its_caller: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Repair {
    pub(crate) title: String,
    pub(crate) edits: Vec<(Span, String)>,
    /// Whether it keeps what the author meant, in every instance and at every use of what it changes, so
    /// that `--fix` may apply it.
    pub(crate) is_safe: bool,
    /// Whether it writes this instance's values over code that may give another instance other ones. It is
    /// then not safe, and is wrong if other instances do run that code.
    pub(crate) fits_one_instance: bool,
}

impl Repair {
    pub(crate) fn new(title: String, edits: Vec<(Span, String)>, is_safe: bool) -> Repair {
        Repair { title, edits, is_safe, fits_one_instance: false }
    }

    /// Says that the new text holds values of this instance, such as a size. They suit every instance only
    /// if what they replace is made of literals.
    pub(crate) fn with_instance_values(self, context: &Context) -> Repair {
        let is_literal = |(span, _): &(Span, String)| {
            let places = context.code_at(*span);
            !places.is_empty() && places.iter().all(is_made_of_literals)
        };
        // A worksheet is its only instance.
        let fits_all = context.language == Language::Worksheet || self.edits.iter().all(is_literal);
        Repair { is_safe: self.is_safe && fits_all, fits_one_instance: !fits_all, ..self }
    }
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
            is_one_for_its_kernel: false,
            outgrows_examples: false,
            may_be_up_to_callers: false,
            assumes_a_type: false,
            is_up_to_its_caller: false,
        }
    }
}

/// A witness's integer: a JSON number, or its digits as a string if it is beyond 64 bits.
pub(crate) fn json_int(value: i128) -> serde_json::Value {
    serde_json::Number::from_i128(value).map_or_else(|| value.to_string().into(), Into::into)
}
