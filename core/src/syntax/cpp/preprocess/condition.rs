//! The constant expressions of `#if` and `#elif`, after macro expansion.

use super::token::{Kind, Token, closing};
use crate::syntax::cpp::literal;

const MAX_DEPTH: usize = 200;

/// Binary operators from the loosest to the tightest.
const LEVELS: [&[&str]; 10] = [
    &["||", "or"],
    &["&&", "and"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// A condition that cannot be read is false.
pub(super) fn holds(tokens: &[Token]) -> bool {
    Reader { tokens, depth: 0 }.conditional().is_some_and(|value| value != 0)
}

struct Reader<'t, 'a> {
    tokens: &'t [Token<'a>],
    depth: usize,
}

impl Reader<'_, '_> {
    fn eat(&mut self, text: &str) -> bool {
        self.tokens.first().is_some_and(|next| next.is(text)) && self.tokens.split_off_first().is_some()
    }

    fn nested(&mut self, read: fn(&mut Self) -> Option<i128>) -> Option<i128> {
        self.depth = Some(self.depth + 1).filter(|&depth| depth < MAX_DEPTH)?;
        let value = read(self);
        self.depth -= 1;
        value
    }

    fn conditional(&mut self) -> Option<i128> {
        let condition = self.binary(0)?;
        if !self.eat("?") {
            return Some(condition);
        }
        let then = self.nested(Self::conditional)?;
        self.eat(":").then_some(())?;
        let otherwise = self.nested(Self::conditional)?;
        Some(if condition != 0 { then } else { otherwise })
    }

    fn binary(&mut self, loosest: usize) -> Option<i128> {
        let mut left = self.unary()?;
        while let [operator, rest @ ..] = self.tokens
            && let Some(level) = LEVELS.iter().position(|operators| operator.is_any(operators))
            && level >= loosest
        {
            self.tokens = rest;
            left = apply(&operator.text, left, self.binary(level + 1)?);
        }
        Some(left)
    }

    fn unary(&mut self) -> Option<i128> {
        let token = self.tokens.split_off_first()?;
        Some(match &*token.text {
            "!" | "not" => (self.nested(Self::unary)? == 0).into(),
            "~" => !self.nested(Self::unary)?,
            "-" => self.nested(Self::unary)?.wrapping_neg(),
            "+" => self.nested(Self::unary)?,
            "(" => self.nested(Self::conditional).filter(|_| self.eat(")"))?,
            "true" => 1,
            text if token.kind == Kind::Number => literal::integer(text)?.0,
            text if token.kind == Kind::Quoted => literal::character(text)?,
            _ if token.kind == Kind::Punctuation => return None,
            word => {
                if self.tokens.first().is_some_and(|next| next.is("(")) {
                    self.tokens = &self.tokens[closing(self.tokens, 0)? + 1..];
                }
                // A header that the code asks about is taken to be installed.
                (word == "__has_include").into()
            }
        })
    }
}

fn apply(operator: &str, a: i128, b: i128) -> i128 {
    match operator {
        "||" | "or" => (a != 0 || b != 0).into(),
        "&&" | "and" => (a != 0 && b != 0).into(),
        "|" => a | b,
        "^" => a ^ b,
        "&" => a & b,
        "==" => (a == b).into(),
        "!=" => (a != b).into(),
        "<" => (a < b).into(),
        ">" => (a > b).into(),
        "<=" => (a <= b).into(),
        ">=" => (a >= b).into(),
        "<<" => a.wrapping_shl(b as u32),
        ">>" => a.wrapping_shr(b as u32),
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "*" => a.wrapping_mul(b),
        // A division by zero can stand on the side of `&&` that is not evaluated.
        "/" => a.checked_div(b).unwrap_or(0),
        _ => a.checked_rem(b).unwrap_or(0),
    }
}
