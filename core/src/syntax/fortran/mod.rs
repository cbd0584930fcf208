//! Lowers CUDA Fortran to the IR.
//!
//! Names are resolved here, since letter case, `use` and the meaning of `a(i)` all depend on
//! declarations. A module's variables become variables of the file, and the components of a derived
//! type become variables of their own, such as `grid%x`. Everything else that is Fortran's alone is a
//! call of the `fortran` library. Variables that stand for no name in the text have an `@` in theirs.

mod branches;
mod calls;
mod declarations;
mod expressions;
mod input_output;
mod jumps;
mod loops;
mod preprocess;
mod scope;
mod smooth;
mod specification;
mod statements;
mod survey;
mod units;
mod variables;

use std::cell::Cell;

use tree_sitter::Node;

use super::cpp::{Expander, Macros};
use super::tree::{self, child_of_kind, children};
use crate::ir::{self, Expr, ExprKind, MAX_NESTING, Name, StmtKind, Target};
use crate::source::{FileId, Source, Span};
use scope::Scopes;

/// One construct can become two levels of the IR.
const MAX_DEPTH: usize = MAX_NESTING / 2;
/// A label, a `use` or a derived type stands for many statements, so their number needs its own limit.
const MAX_IMPLIED: usize = 200_000;

pub(crate) fn lower(source: &Source, file: FileId) -> ir::Module {
    let text = smooth::smoothed(source.text());
    let mut parser = tree_sitter::Parser::new();
    let parsed = parser
        .set_language(&tree_sitter_fortran::LANGUAGE.into())
        .ok()
        .and_then(|()| parser.parse(&text, None));
    let Some(parsed) = parsed else {
        let refusal = Some((Span::new(file, 0..0), "the Fortran parser could not be started".into()));
        return ir::Module { refusal, ..ir::Module::default() };
    };
    let mut lowering = Lowering {
        text: &text,
        file,
        depth: 0,
        implied: Cell::new(0),
        scopes: Scopes::default(),
        macros: preprocess::predefined(),
        expander: Expander::new(),
        unread: Vec::new(),
        refusal: first_too_deep(&text).map(|at| (Span::new(file, at..at), too_deep())),
    };
    let root = parsed.root_node();
    let body = lowering.file(root);
    let comments = tree::comments(root, &text, '!').into_iter().map(|node| lowering.span(node)).collect();
    ir::Module {
        body,
        comments,
        errors: super::unread(lowering.unread),
        refusal: lowering.refusal,
        ..ir::Module::default()
    }
}

fn too_deep() -> String {
    format!("the code is nested more than {MAX_DEPTH} deep, the limit")
}

/// Brackets that are never closed make no tree to find their depth in, so each line's are counted.
fn first_too_deep(text: &str) -> Option<usize> {
    let (mut depth, mut quote, mut last) = (0, None, 0);
    text.bytes().position(|byte| {
        let is_repeated = std::mem::replace(&mut last, byte) == byte;
        match (byte, quote) {
            (b'\n', _) => (depth, quote) = (0, None),
            (_, Some(end)) => quote = (byte != end).then_some(end),
            (b'\'' | b'"', _) => quote = Some(byte),
            (b'!', _) => quote = Some(b'\n'),
            (b'(' | b'[' | b'{', _) => depth += 1,
            (b'<', _) if is_repeated => depth += 1,
            (b')' | b']' | b'}', _) => depth = usize::saturating_sub(depth, 1),
            _ => {}
        }
        depth > MAX_DEPTH
    })
}

struct Lowering<'a> {
    text: &'a str,
    file: FileId,
    depth: usize,
    /// Statements and names made so far that stand for no text of their own.
    implied: Cell<usize>,
    scopes: Scopes,
    /// The statements that could not be parsed.
    unread: Vec<Span>,
    macros: Macros,
    expander: Expander,
    refusal: Option<(Span, String)>,
}

impl<'a> Lowering<'a> {
    fn span(&self, node: Node) -> Span {
        Span::new(self.file, node.start_byte()..node.start_byte() + self.text(node).len())
    }

    fn text(&self, node: Node) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or("").trim_end()
    }

    /// The text as names are compared: in lower case, without blanks.
    fn key(&self, node: Node) -> String {
        self.text(node).chars().filter(|c| !c.is_whitespace()).map(|c| c.to_ascii_lowercase()).collect()
    }

    /// Runs `lower` one construct further down, unless that is past the limit.
    fn nested<T>(&mut self, node: Node, lower: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= MAX_DEPTH {
            self.refusal.get_or_insert((self.span(node), too_deep()));
            return None;
        }
        if !self.can_imply(0) {
            let reason = format!(
                "labels, modules and derived types stand for more than {MAX_IMPLIED} statements, the limit"
            );
            self.refusal.get_or_insert((self.span(node), reason));
            return None;
        }
        self.depth += 1;
        let lowered = stacker::maybe_grow(64 << 10, 1 << 20, || lower(self));
        self.depth -= 1;
        Some(lowered)
    }

    /// Counts `more` implied statements, and says whether they are within the limit.
    fn can_imply(&self, more: usize) -> bool {
        self.implied.set(self.implied.get().saturating_add(more));
        self.implied.get() <= MAX_IMPLIED
    }
}

/// A call of the function `name` of the `fortran` library.
fn library(name: &str, arguments: impl IntoIterator<Item = Expr>, span: Span) -> Expr {
    Expr::builtin(&format!("fortran.{name}"), arguments, span)
}

fn read(name: &Name, span: Span) -> Expr {
    ExprKind::Name(name.clone()).at(span)
}

/// A place in no text, so that the editor lists nothing there.
fn nowhere(span: Span) -> Span {
    Span { end: span.start, ..span }
}

/// Makes a variable that stands for no name in the text.
fn bind_hidden(name: &Name, value: Expr) -> StmtKind {
    StmtKind::Assign(Target::Bind(name.clone(), nowhere(value.span)), value)
}

fn set_hidden(name: &Name, value: Expr) -> StmtKind {
    StmtKind::Assign(Target::Update(name.clone(), nowhere(value.span)), value)
}

fn placed(kinds: impl IntoIterator<Item = StmtKind>, span: Span) -> Vec<ir::Stmt> {
    kinds.into_iter().map(|kind| kind.at(span)).collect()
}
