//! A statement that cannot be read. Whatever it may declare or change becomes unknown, so that no stale
//! value is trusted after it.

use super::expr::assignment;
use super::{Lowerer, Meaning};
use crate::ir::{Expr, Name, Stmt, StmtKind, Target};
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

pub(super) fn is_written(tokens: &[Token], name: &str) -> bool {
    tokens.iter().enumerate().any(|(at, token)| token.is(name) && is_written_at(tokens, at))
}

impl<'t> Lowerer<'t> {
    pub(super) fn unreadable(&mut self, tokens: &[Token], out: &mut Vec<Stmt>) {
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
                    out.push(StmtKind::Assign(Target::Bind(name, span), unknown()).at(span));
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
