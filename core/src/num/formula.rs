//! Integers as text, in terms of their inputs' names.

use std::cmp::Reverse;

use super::{BinOp, Int, Op};

/// The operations that one formula may visit. Multiplying out repeats factors, so nested quotients
/// can spell out to a text that is exponentially longer than their graph.
const BUDGET: u32 = 20_000;

impl Int {
    /// The value in terms of its inputs' names, simplified: `16*n*m`. `?` if that is far too long to read.
    pub fn formula(&self) -> String {
        self.formula_within(BUDGET).unwrap_or_else(|| "?".into())
    }

    /// Its formula, unless writing it visits more than `budget` operations.
    pub(crate) fn formula_within(&self, budget: u32) -> Option<String> {
        Writer { budget }.sum(self)
    }
}

struct Writer {
    budget: u32,
}

impl Writer {
    fn sum(&mut self, int: &Int) -> Option<String> {
        self.budget = self.budget.checked_sub(int.weight())?;
        let mut terms = int.named_terms();
        terms.sort_by_key(|term| (Reverse(term.factors.len()), term.coefficient < 0));
        let mut text = String::new();
        for term in &terms {
            text += match (text.is_empty(), term.coefficient < 0) {
                (true, false) => "",
                (true, true) => "-",
                (false, false) => " + ",
                (false, true) => " - ",
            };
            let magnitude = term.coefficient.abs();
            let number = (magnitude != 1 || term.factors.is_empty()).then(|| magnitude.to_string());
            let is_alone = number.is_none() && term.factors.len() == 1 && terms.len() == 1 && text.is_empty();
            let factors = term.factors.iter().map(|factor| self.factor(factor, is_alone));
            text += &number.map(Some).into_iter().chain(factors).collect::<Option<Vec<_>>>()?.join("*");
        }
        Some(if text.is_empty() { "0".into() } else { text })
    }

    fn factor(&mut self, factor: &Int, is_alone: bool) -> Option<String> {
        let text = match factor.op() {
            Some(Op::Input(input)) => return Some(input.name().into()),
            Some(Op::Binary(op @ (BinOp::Min | BinOp::Max), a, b)) => {
                return Some(format!("{}({}, {})", op.symbol(), self.sum(a)?, self.sum(b)?));
            }
            Some(Op::Binary(op @ BinOp::DoubledTo, a, _)) => {
                return Some(format!("{}({})", op.symbol(), self.sum(a)?));
            }
            Some(Op::Binary(op, a, b)) => {
                format!("{} {} {}", self.operand(a)?, op.symbol(), self.operand(b)?)
            }
            Some(Op::Select(condition, a, b)) => {
                format!("{} if {} else {}", self.operand(a)?, self.operand(condition)?, self.operand(b)?)
            }
            Some(Op::Cast(_) | Op::Invalid(_)) | None => return Some("?".into()),
        };
        Some(if is_alone { text } else { format!("({text})") })
    }

    fn operand(&mut self, int: &Int) -> Option<String> {
        self.sum(int).map(|text| if text.contains([' ', '*']) { format!("({text})") } else { text })
    }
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
