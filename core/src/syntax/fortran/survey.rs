//! What has to be known of a unit's statements before the first of them is lowered.

use rustc_hash::FxHashMap;
use tree_sitter::Node;

use super::scope::Role;
use super::{Lowering, child_of_kind, children};

#[derive(Default)]
pub(super) struct Survey<'t> {
    /// For each label, the offsets of the jumps to it.
    pub(super) jumps: FxHashMap<u32, Vec<usize>>,
    /// The names that are given a value, and so are variables even if nothing declares them.
    pub(super) defined: Vec<Node<'t>>,
}

impl Lowering<'_> {
    pub(super) fn survey<'t>(&self, items: &[Node<'t>]) -> Survey<'t> {
        let mut survey = Survey::default();
        let mut pending: Vec<Node> = items.iter().rev().copied().collect();
        while let Some(node) = pending.pop() {
            let parts = children(node);
            match node.kind() {
                "internal_procedures" | "interface" | "derived_type_definition" => continue,
                "assignment_statement" | "loop_control_expression" => survey.defined.extend(parts.first()),
                "input_item_list" => survey.defined.extend(&parts),
                "subroutine_call" if self.calls_own_procedure(node) => {
                    survey
                        .defined
                        .extend(child_of_kind(node, "argument_list").map(children).unwrap_or_default());
                }
                _ => {}
            }
            for label in self.labels_jumped_to(node) {
                survey.jumps.entry(label).or_default().push(node.start_byte());
            }
            pending.extend(parts.into_iter().rev());
        }
        survey.defined.retain(|name| name.kind() == "identifier");
        survey
    }

    fn calls_own_procedure(&self, call: Node) -> bool {
        let callee =
            call.child_by_field_name("subroutine").and_then(|name| self.scopes.callable(&self.key(name)));
        callee.is_some_and(|callee| matches!(callee.role, Role::Procedure { .. }))
    }

    /// The labels that a `goto`, an arithmetic `if` or an input or output statement may jump to, in order.
    pub(super) fn labels_jumped_to(&self, statement: Node) -> Vec<u32> {
        let mut labels = Vec::new();
        match statement.kind() {
            "keyword_statement" | "arithmetic_if_statement" => {
                labels = children(statement);
                labels.retain(|part| part.kind() == "statement_label_reference");
            }
            kind if super::input_output::STATEMENTS.contains(&kind) => {
                let exits = self.specifiers(statement).into_iter();
                let exits = exits.filter(|(name, _)| matches!(name.as_str(), "end" | "err" | "eor"));
                labels.extend(exits.map(|(_, label)| label));
            }
            _ => {}
        }
        labels.into_iter().filter_map(|label| self.label(label)).collect()
    }

    pub(super) fn label(&self, node: Node) -> Option<u32> {
        self.text(node).trim().parse().ok()
    }
}
