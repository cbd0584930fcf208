//! A statement that cannot be read. Whatever it may declare or change becomes unknown, so that no stale
//! value is trusted after it.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::place::assignment;
use super::{Lowerer, Meaning};
use crate::ir::{Expr, ExprKind, Name, Stmt, StmtKind, Target};
use crate::syntax::cpp::preprocess::{Kind, Token};

const REASON: &str = "the statement that sets it could not be read";

const CHANGES: [&str; 13] = ["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "--"];

const NOT_TYPES: [&str; 7] = ["return", "else", "case", "goto", "new", "delete", "throw"];

/// Whether the word at `at` is assigned to, or has its address taken.
fn is_written_at(tokens: &[Token], at: usize) -> bool {
    let takes_address = match &tokens[..at] {
        [.., joint] if joint.is_any(&[".", "->", "::"]) => return false,
        [.., step] if step.is_any(&["++", "--"]) => true,
        [.., before, ampersand] => ampersand.is("&") && before.is_any(&["(", ",", "="]),
        _ => false,
    };
    let next = tokens.get(at + 1);
    takes_address && !next.is_some_and(|next| next.is_any(&["[", "("]))
        || next.is_some_and(|next| next.is_any(&CHANGES))
}

pub(super) fn writes<'t>(tokens: &'t [Token]) -> FxHashMap<&'t str, Vec<usize>> {
    let mut writes: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (at, token) in tokens.iter().enumerate() {
        if token.kind == Kind::Word && is_written_at(tokens, at) {
            writes.entry(&*token.text).or_default().push(at);
        }
    }
    writes
}

impl<'t> Lowerer<'t> {
    /// Whether one of these tokens writes to `name`.
    pub(super) fn is_written(&self, name: &str, tokens: Range<usize>) -> bool {
        let writes = self.writes.get(name).map_or(&[][..], Vec::as_slice);
        writes.get(writes.partition_point(|&at| at < tokens.start)).is_some_and(|&at| at < tokens.end)
    }

    /// Poses as a call of the type or the function that the declaration names, so that an unread layout
    /// counts as undetermined.
    fn unread_value(&self, tokens: &[Token], name: usize, unknown: Expr) -> Expr {
        let ty = tokens[..name].last().filter(|ty| !ty.is("auto"));
        let function = || {
            let value = tokens[name + 1..]
                .iter()
                .skip(1)
                .take_while(|token| token.kind == Kind::Word || token.is_any(&["::", "."]));
            value.last()
        };
        let Some(word) = ty.or_else(function) else { return unknown };
        let span = unknown.span;
        let callee = ExprKind::Attribute(Box::new(unknown), self.bare_name(word)).at(span);
        ExprKind::Call(Box::new(callee), Vec::new()).at(span)
    }

    pub(super) fn unreadable(&mut self, tokens: &[Token], out: &mut Vec<Stmt>) {
        self.unread.extend(tokens.first().map(|first| self.span_of(first)));
        let (mut depth, mut is_first_name) = (0, true);
        for (at, token) in tokens.iter().enumerate() {
            depth += token.nesting();
            let span = self.span_of(token);
            let unknown = || Expr::unknown(REASON, span);
            let follows_type = match &tokens[..at] {
                [.., ty, marker] if marker.is_any(&["*", "&"]) => ty.kind == Kind::Word,
                [.., ty] => ty.kind == Kind::Word && !ty.is_any(&NOT_TYPES),
                [] => false,
            };
            let ends_declarator =
                tokens.get(at + 1).is_some_and(|next| next.is_any(&["=", "(", "{", "[", ";"]));
            if token.kind != Kind::Word {
                is_first_name &= !token.is("=") || tokens[0].is("template");
            } else if depth == 0 && is_first_name && follows_type && ends_declarator {
                // A function that cannot be read must not hide its overloads.
                if self.in_function || !tokens[at + 1].is("(") {
                    let name: Name = self.bare_name(token);
                    self.declare(&name, Meaning::Variable);
                    let value = self.unread_value(tokens, at, unknown());
                    out.push(StmtKind::Assign(Target::Bind(name, span), value).at(span));
                }
            } else if !self.in_function {
            } else if token.is_any(&["return", "break", "continue"]) {
                out.push(StmtKind::If(unknown(), vec![StmtKind::Abort.at(span)], Vec::new()).at(span));
            } else if self.meaning(&token.text).is_some() && is_written_at(tokens, at) {
                out.push(StmtKind::Expr(assignment(self.word(token), unknown(), span)).at(span));
            }
        }
    }
}
