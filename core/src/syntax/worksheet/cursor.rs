//! The parser's place in one statement, and the wording of what it did not find there.

use super::lexer::{Kind, Token};
use crate::ir::MAX_NESTING;
use crate::source::Span;

/// Where the text stops making sense, and why.
pub(super) type Mistake = (Span, String);
pub(super) type Parsed<T> = Result<T, Mistake>;

pub(super) struct Parser<'a> {
    pub(super) text: &'a str,
    /// What is left of the statement, without comments and line ends.
    pub(super) rest: &'a [Token],
    /// The last token taken.
    pub(super) last: Span,
    /// An upper bound on the height of the expression being built.
    pub(super) depth: usize,
    /// Inside `<...>`, where `>` closes rather than compares.
    pub(super) in_template: bool,
}

impl<'a> Parser<'a> {
    /// `start` is blamed if there are no tokens.
    pub(super) fn new(text: &'a str, tokens: &'a [Token], start: Span) -> Self {
        Parser { text, rest: tokens, last: start, depth: 0, in_template: false }
    }

    pub(super) fn spelling(&self, span: Span) -> &'a str {
        self.text.get(span.bytes()).unwrap_or("")
    }

    pub(super) fn advance(&mut self) -> Option<Token> {
        let (first, rest) = self.rest.split_first()?;
        (self.rest, self.last) = (rest, first.span);
        Some(*first)
    }

    /// The next token, or the last one at the end of the statement.
    pub(super) fn here(&self) -> Span {
        self.rest.first().map_or(self.last, |token| token.span)
    }

    /// Whether the token `ahead` places on is this symbol or this word.
    pub(super) fn sees_at(&self, ahead: usize, wanted: &str) -> bool {
        self.rest.get(ahead).is_some_and(|token| {
            token.is(wanted) || (token.kind == Kind::Name && self.spelling(token.span) == wanted)
        })
    }

    pub(super) fn sees(&self, wanted: &str) -> bool {
        self.sees_at(0, wanted)
    }

    /// Whether the next token is `wanted`, with no space before it.
    pub(super) fn touches(&self, wanted: &str) -> bool {
        self.sees(wanted) && self.here().start == self.last.end
    }

    pub(super) fn sees_name_at(&self, ahead: usize) -> bool {
        self.rest.get(ahead).is_some_and(|token| token.kind == Kind::Name)
    }

    pub(super) fn eat(&mut self, wanted: &str) -> bool {
        self.sees(wanted) && self.advance().is_some()
    }

    pub(super) fn expect(&mut self, wanted: &str) -> Parsed<()> {
        if self.eat(wanted) { Ok(()) } else { Err(self.expected(&format!("`{wanted}`"))) }
    }

    pub(super) fn name(&mut self, what: &str) -> Parsed<&'a str> {
        if !self.sees_name_at(0) {
            return Err(self.expected(what));
        }
        self.advance();
        Ok(self.spelling(self.last))
    }

    pub(super) fn integer(&mut self) -> Parsed<i128> {
        let sign = if self.eat("-") { -1 } else { 1 };
        let Some(&Token { kind: Kind::Integer(value), .. }) = self.rest.first() else {
            return Err(self.expected("a number"));
        };
        self.advance();
        Ok(sign * value)
    }

    pub(super) fn finish(&self) -> Parsed<()> {
        match self.rest.first() {
            None => Ok(()),
            Some(token) if token.nesting() < 0 => {
                Err((token.span, format!("this `{}` closes nothing", self.spelling(token.span))))
            }
            Some(token) if token.is(",") => {
                Err((token.span, "a tuple needs brackets around it, as in `(4,4)`".into()))
            }
            Some(_) => Err(self.expected("an operator or the end of the line")),
        }
    }

    pub(super) fn expected(&self, what: &str) -> Mistake {
        let found = |span| self.spelling(span).chars().take(24).collect::<String>();
        match self.rest.first() {
            None => (self.last, format!("expected {what} after `{}`", found(self.last))),
            Some(&Token { kind: Kind::Bad(flaw), span }) => (span, flaw.message(self.spelling(span))),
            Some(token) if token.is("^") => {
                (token.span, "`^` could mean a power or an exclusive or; write `**` or `xor`".into())
            }
            Some(token) => (token.span, format!("expected {what}, found `{}`", found(token.span))),
        }
    }

    /// Accounts for one more level of the tree being built.
    pub(super) fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        // A level of the text can become two of the tree.
        let limit = MAX_NESTING / 2;
        if self.depth <= limit {
            return Ok(());
        }
        Err((self.here(), format!("brackets and operators are nested deeper than the limit of {limit}")))
    }

    /// The items up to `close`, whose opening bracket was the last token, and whether a comma was seen.
    pub(super) fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<(Vec<T>, bool)> {
        let open = self.last;
        self.descend()?;
        let (base, was_in_template) = (self.depth, std::mem::replace(&mut self.in_template, close == ">"));
        let (mut items, mut deepest, mut has_comma) = (Vec::new(), base, false);
        while !self.eat(close) {
            if self.rest.is_empty() {
                return Err((open, format!("this `{}` is never closed", self.spelling(open))));
            }
            self.depth = base;
            items.push(item(self)?);
            deepest = deepest.max(self.depth);
            // The DSL prints a tiler as `[4:1;8:1]`.
            if self.eat(",") || (close == "]" && self.eat(";")) {
                has_comma = true;
            } else if !self.sees(close) && !self.rest.is_empty() {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
        }
        (self.depth, self.in_template) = (deepest, was_in_template);
        Ok((items, has_comma))
    }
}
