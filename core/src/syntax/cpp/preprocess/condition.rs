//! The tests of `#if` and its kin, and the constant expressions in them.

use super::token::{Kind, Token, closing, tokenize};
use super::{Expander, Macros};
use crate::ir::MAX_NESTING;
use crate::syntax::cpp::literal;
use crate::syntax::cpp::nesting::too_deep;

/// What means the same in C and in Fortran.
const ARITHMETIC: [&str; 6] = ["(", ")", "+", "-", "*", "/"];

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

/// CUTLASS defines these wherever the compiler is recent enough, and whole programs hide behind them.
fn is_feature_flag(name: &str) -> bool {
    name.starts_with("CUTLASS_ARCH_") && name.ends_with("_SUPPORTED")
}

impl Expander {
    fn is_defined(&mut self, macros: &Macros, name: &Token) -> bool {
        self.is_macro(macros, &name.text) || is_feature_flag(&name.text)
    }

    /// Replaces each `defined(NAME)` by 0 or 1.
    fn decide_defined<'a>(&mut self, macros: &Macros, mut line: &[Token<'a>]) -> Vec<Token<'a>> {
        let mut result = Vec::new();
        while let Some(token) = line.split_off_first() {
            let (name, rest) = match line {
                [open, name, _, rest @ ..] if token.is("defined") && open.is("(") => (name, rest),
                [name, rest @ ..] if token.is("defined") => (name, rest),
                _ if is_feature_flag(&token.text) && !self.is_macro(macros, &token.text) => (token, line),
                _ => {
                    result.push(token.clone());
                    continue;
                }
            };
            result.push(token.respelt(Kind::Number, if self.is_defined(macros, name) { "1" } else { "0" }));
            line = rest;
        }
        result
    }

    /// Whether the branch that `#directive line` opens is taken. A condition that cannot be read is false.
    pub(super) fn test(&mut self, macros: &Macros, directive: &str, line: &[Token]) -> bool {
        let defined = line.first().is_some_and(|name| self.is_defined(macros, name));
        match directive {
            "else" => true,
            "ifdef" | "elifdef" => defined,
            "ifndef" | "elifndef" => !defined,
            _ => {
                let (line, mut expanded) = (self.decide_defined(macros, line), Vec::new());
                self.expand(macros, &line, &mut expanded);
                let line = self.decide_defined(macros, &expanded);
                self.value(&line).is_some_and(|value| value != 0)
            }
        }
    }

    /// The same for a line that is still text.
    pub fn holds(&mut self, macros: &Macros, directive: &str, line: &str) -> bool {
        self.test(macros, directive, &tokenize(line))
    }

    /// The value of the macro `name`, if it is a number or a bracketed expression of numbers.
    pub fn integer(&mut self, macros: &Macros, name: &str) -> Option<i128> {
        self.is_macro(macros, name).then_some(())?;
        let mut expanded = Vec::new();
        self.expand(macros, &tokenize(name), &mut expanded);
        let is_whole = closing(&expanded, 0)? + 1 == expanded.len();
        let is_numeric = expanded.iter().all(|token| token.kind == Kind::Number || token.is_any(&ARITHMETIC));
        (is_whole && is_numeric).then(|| self.value(&expanded))?
    }

    fn value(&mut self, tokens: &[Token]) -> Option<i128> {
        let mut reader = Reader { tokens, depth: 0 };
        let value = reader.conditional();
        if reader.depth > MAX_NESTING {
            self.refuse(tokens.first()?, too_deep());
        }
        value
    }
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
        self.depth += 1;
        let value = (self.depth <= MAX_NESTING).then(|| read(self))??;
        self.depth -= 1;
        Some(value)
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
