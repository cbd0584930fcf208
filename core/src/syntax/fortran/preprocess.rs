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
