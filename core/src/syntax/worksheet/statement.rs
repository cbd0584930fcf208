//! Statements, and the list that follows `stridewise: assume` in a comment.

use super::cursor::{Parsed, Parser};
use super::expression::Level;
use super::printed::call;
use super::{ASSERT, Assumption, DECLARE, UNPACK, keyword};
use crate::ir::{Argument, Expr, ExprKind, Operator, Stmt, StmtKind, Target};
use crate::num::BinOp;
use crate::source::Span;

impl Parser<'_> {
    pub(super) fn statement(&mut self) -> Parsed<Vec<Stmt>> {
        let start = self.here();
        let kinds = if let Some(target) = self.target() {
            let mut value = self.expression()?;
            if let Target::Unpack(names) = &target {
                let span = start.to(value.span);
                value = Expr::builtin(UNPACK, [value, Expr::int(names.len() as i128, span)], span);
            }
            vec![StmtKind::Assign(target, value)]
        } else if self.eat("dyn") {
            self.declarations()?
        } else if self.eat("assert") {
            vec![StmtKind::Expr(self.claim(start)?)]
        } else if self.eat("assume") {
            vec![StmtKind::Assert(self.expression()?)]
        } else {
            vec![StmtKind::Show(self.expression()?)]
        };
        let span = start.to(self.last);
        // A line pasted from a list or from C++ keeps its terminator.
        if self.rest.len() == 1 && (self.sees(",") || self.sees(";")) {
            self.advance();
        }
        self.finish()?;
        Ok(kinds.into_iter().map(|kind| kind.at(span)).collect())
    }

    /// `a =` or `a, b =`, if the statement starts so.
    pub(super) fn target(&mut self) -> Option<Target> {
        let mut names = 1;
        while self.sees_name_at(2 * names - 2) && self.sees_at(2 * names - 1, ",") {
            names += 1;
        }
        if !(self.sees_name_at(2 * names - 2) && self.sees_at(2 * names - 1, "=")) {
            return None;
        }
        let mut targets = Vec::new();
        for _ in 0..names {
            let name = self.name("a name").ok()?;
            targets.push(if name == "_" { Target::Discard } else { Target::Bind(name.into(), self.last) });
            self.advance();
        }
        if names == 1 { targets.pop() } else { Some(Target::Unpack(targets)) }
    }

    /// The two sides of `==` are passed apart, so that a failure can show both.
    fn claim(&mut self, start: Span) -> Parsed<Expr> {
        let claim = self.expression()?;
        let span = start.to(claim.span);
        Ok(match claim.kind {
            ExprKind::Binary(Operator::Basic(BinOp::Eq), left, right) => {
                Expr::builtin(ASSERT, [*left, *right], span)
            }
            _ => Expr::builtin(ASSERT, [claim], span),
        })
    }

    /// `n, m: i32 in 1..65 div 4 = 16`
    fn declarations(&mut self) -> Parsed<Vec<StmtKind>> {
        let mut names = vec![(self.name("a name")?, self.last)];
        while self.eat(",") {
            names.push((self.name("a name")?, self.last));
        }
        let facts = self.facts()?;
        let declare = |(name, span): (&str, Span)| {
            StmtKind::Assign(Target::Bind(name.into(), span), declaration(name, &facts, span.to(self.last)))
        };
        Ok(names.into_iter().map(declare).collect())
    }

    /// What may follow the name of a run-time integer.
    fn facts(&mut self) -> Parsed<Vec<Argument>> {
        let mut facts = Vec::new();
        if self.eat(":") {
            facts.push(keyword("type", self.integer_type()?));
        }
        if self.eat("in") {
            facts.push(keyword("from", self.at_level(Level::Shift)?));
            let end = if self.eat("..=") { "through" } else { self.expect("..").map(|()| "below")? };
            facts.push(keyword(end, self.at_level(Level::Shift)?));
        }
        if self.eat("div") {
            self.eat("=");
            facts.push(keyword("div", self.at_level(Level::Shift)?));
        }
        if self.eat("=") {
            facts.push(keyword("value", self.at_level(Level::Shift)?));
        }
        Ok(facts)
    }

    /// `name = value` or `name: i64 in 1..9 div 2`, where the name may be dotted, and its comma.
    pub(super) fn assumption(&mut self) -> Parsed<Assumption> {
        self.depth = 0;
        let start = self.here();
        let mut path = vec![self.name("the name of an input")?];
        while self.eat(".") || self.eat("::") || self.eat("%") {
            path.push(self.name("a name")?);
        }
        let (name, span) = (path.join("."), start.to(self.last));
        let value = if self.eat("=") {
            if self.sees("..") {
                return Err((span, format!("`{name}` still needs a value in place of `...`")));
            }
            self.expression()?
        } else {
            let facts = self.facts()?;
            if facts.is_empty() {
                return Err(self.expected("`=`, `:`, `in` or `div`"));
            }
            declaration(&name, &facts, start.to(self.last))
        };
        if !self.rest.is_empty() {
            self.expect(",")?;
        }
        Ok(Assumption { name: name.into(), span, value })
    }
}

fn declaration(name: &str, facts: &[Argument], span: Span) -> Expr {
    let name = std::iter::once(Expr::text(name, span).into());
    call(DECLARE, name.chain(facts.iter().cloned()).collect(), span)
}
