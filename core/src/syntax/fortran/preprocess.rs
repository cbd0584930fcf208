//! The lines that the C preprocessor handles. The grammar parses both sides of an `#if`, and a macro is
//! followed only where it stands for an integer.

use tree_sitter::Node;

use super::{Lowering, children};
use crate::syntax::cpp::Macros;

pub(super) fn predefined() -> Macros {
    let mut macros = Macros::default();
    macros.define_text("_CUDA 1");
    macros
}

impl Lowering<'_> {
    /// The children of `node` that the preprocessor keeps.
    pub(super) fn items<'t>(&mut self, node: Node<'t>) -> Vec<Node<'t>> {
        let mut kept = Vec::new();
        let mut pending: Vec<Node> = children(node).into_iter().rev().collect();
        while let Some(item) = pending.pop() {
            let field = |name| item.child_by_field_name(name);
            match item.kind() {
                "preproc_def" => {
                    self.macros.define_text(self.text(item).split_once("define").map_or("", |(_, rest)| rest))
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
                // `10 a(i) = 0`, which ends `do 10`.
                "end_do_label_loop_statement" => pending.extend(loop_ending(item).into_iter().rev()),
                "statement_label" if closes_a_choice(item) => {}
                "if_statement" | "select_case_statement" => {
                    kept.push(item);
                    kept.extend(children(item).into_iter().filter(|&part| closes_a_choice(part)));
                }
                _ => kept.push(item),
            }
        }
        kept
    }

    fn is_kept(&mut self, directive: Node, test: Node) -> bool {
        let opening = directive.child(0).map(|token| self.key(token)).unwrap_or_default();
        let written = self.text(test);
        let holds = self.expander.holds(&self.macros, opening.trim_start_matches('#'), written);
        self.note_refused_macro(test);
        holds
    }

    /// The integer that `name` stands for, if it is such a macro.
    pub(super) fn macro_value(&mut self, name: Node) -> Option<i128> {
        let word = self.text(name);
        let value = self.expander.integer(&self.macros, word);
        self.note_refused_macro(name);
        value
    }

    fn note_refused_macro(&mut self, at: Node) {
        if let Some((_, reason)) = &self.expander.refusal {
            let span = self.span(at);
            self.refusal.get_or_insert_with(|| (span, reason.clone()));
        }
    }
}

/// Whether `node` is the label of an `end if` or an `end select`, which counts as coming after the construct.
fn closes_a_choice(node: Node) -> bool {
    let is_end = |next: Node| matches!(next.kind(), "end_if_statement" | "end_select_statement");
    node.kind() == "statement_label" && node.next_named_sibling().is_some_and(is_end)
}

/// The label and the statement at the `end` of a labelled loop. Where loops share them, the grammar gives them to
/// the outermost, but they belong to the innermost.
fn loop_ending(mut end: Node) -> Vec<Node> {
    let is_shared = |end: Node| end.named_child(0).is_some_and(|label| label.kind() == "do_label_virtual");
    let end_of = |node| children(node).pop().filter(|last| last.kind() == "end_do_label_loop_statement");
    let before = end.parent().and_then(|own| children(own).into_iter().rev().nth(1));
    if before.and_then(end_of).is_some_and(is_shared) {
        return Vec::new();
    }
    while is_shared(end) {
        let Some(outer) = end.parent().and_then(|own| end_of(own.parent()?)) else { break };
        end = outer;
    }
    children(end)
}
