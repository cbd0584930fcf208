//! Lowers CUDA Fortran to the IR.
//!
//! Names are resolved here, since letter case, `use` and the meaning of `a(i)` all depend on
//! declarations. A module's variables become variables of the file, and the components of a derived
//! type become variables of their own, such as `grid%x`. Everything else that is Fortran's alone is a
//! call of the `fortran` library.

mod declarations;
mod expressions;
mod loops;
mod scope;
mod statements;
mod units;

use std::cell::Cell;

use tree_sitter::Node;

use super::tree::{self, children};
use crate::ir::{self, Expr, MAX_NESTING};
use crate::source::{FileId, Source, Span};
use scope::Scopes;

/// A label, a `use` or a derived type stands for many statements, so their number needs its own limit.
const MAX_IMPLIED: usize = 200_000;

pub(crate) fn lower(source: &Source, file: FileId) -> ir::Module {
    let text = with_sentinels_blanked(source.text());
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
        macros: Vec::new(),
        refusal: None,
    };
    let root = parsed.root_node();
    let body = lowering.file(root);
    let comments = tree::comments(root, &text, '!').into_iter().map(|node| lowering.span(node)).collect();
    ir::Module { body, comments, errors: Vec::new(), refusal: lowering.refusal }
}

/// After `!@cuf` comes code for CUDA compilers. The grammar also wants a final line end.
fn with_sentinels_blanked(text: &str) -> String {
    text.replace("!@cuf ", "      ").replace("!@CUF ", "      ").replace('\u{feff}', "   ") + "\n"
}

struct Lowering<'a> {
    text: &'a str,
    file: FileId,
    depth: usize,
    /// Statements and names made so far that stand for no text of their own.
    implied: Cell<usize>,
    scopes: Scopes,
    /// Each `#define` met so far, with its value if that is an integer.
    macros: Vec<(&'a str, Option<i128>)>,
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
        // One construct can become two levels of the IR.
        if self.depth >= MAX_NESTING / 2 {
            let reason = format!("the code is nested more than {} deep", MAX_NESTING / 2);
            self.refusal.get_or_insert((self.span(node), reason));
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

    /// The children of `node` that the preprocessor keeps.
    fn items<'t>(&mut self, node: Node<'t>) -> Vec<Node<'t>> {
        let mut kept = Vec::new();
        let mut pending: Vec<Node> = children(node).into_iter().rev().collect();
        while let Some(item) = pending.pop() {
            let field = |name| item.child_by_field_name(name);
            match item.kind() {
                "preproc_def" => {
                    let value = field("value").and_then(|value| self.text(value).trim().parse::<i64>().ok());
                    let name = field("name").map(|name| self.text(name));
                    self.macros.extend(name.map(|name| (name, value.map(i128::from))));
                }
                "preproc_if" | "preproc_ifdef" | "preproc_elif" | "preproc_elifdef" | "preproc_else" => {
                    let (test, alternative) = (field("condition").or(field("name")), field("alternative"));
                    if test.is_none_or(|test| self.is_kept(item, test)) {
                        let body = children(item).into_iter().rev();
                        pending.extend(body.filter(|&part| Some(part) != test && Some(part) != alternative));
                    } else {
                        pending.extend(alternative);
                    }
                }
                _ => kept.push(item),
            }
        }
        kept
    }

    /// Reads `#ifdef X`, `#ifndef X`, and `#if` of one number, macro or `defined`. Any other test fails.
    fn is_kept(&self, directive: Node, test: Node) -> bool {
        let opening = directive.child(0).map(|token| self.key(token)).unwrap_or_default();
        let written = self.text(test);
        let word = written.replace("defined", "");
        let word = word.trim_matches(|c: char| matches!(c, '!' | '(' | ')') || c.is_whitespace());
        let holds = if opening.ends_with("def") || written.contains("defined") {
            word == "_CUDA" || self.macros.iter().any(|(name, _)| *name == word)
        } else {
            word.parse().ok().or_else(|| self.macro_value(word)).is_some_and(|value: i128| value != 0)
        };
        holds != (opening.ends_with("ndef") || written.starts_with('!'))
    }

    fn macro_value(&self, word: &str) -> Option<i128> {
        self.macros.iter().rfind(|(name, _)| *name == word)?.1
    }
}

/// A call of the function `name` of the `fortran` library.
fn library(name: &str, arguments: impl IntoIterator<Item = Expr>, span: Span) -> Expr {
    Expr::builtin(&format!("fortran.{name}"), arguments, span)
}

fn child_of_kind<'t>(node: Node<'t>, kind: &str) -> Option<Node<'t>> {
    children(node).into_iter().find(|child| child.kind() == kind)
}
