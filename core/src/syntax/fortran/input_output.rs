//! Input and output statements: the elements that they name, the variables that they set, and their jumps.

use tree_sitter::Node;

use super::scope::Role;
use super::{Lowering, child_of_kind, children, placed};
use crate::ir::{Expr, StmtKind};
use crate::source::Span;

pub(super) const STATEMENTS: [&str; 7] = [
    "read_statement",
    "write_statement",
    "print_statement",
    "open_statement",
    "close_statement",
    "inquire_statement",
    "file_position_statement",
];

impl Lowering<'_> {
    pub(super) fn input_or_output(&mut self, node: Node, span: Span) -> Vec<StmtKind> {
        let is_input = node.kind() == "read_statement";
        let list = child_of_kind(node, if is_input { "input_item_list" } else { "output_item_list" });
        let mut kinds = self.transfers(list.map(children).unwrap_or_default(), is_input);
        let format = child_of_kind(node, "format_identifier").map(|format| ("nml".to_owned(), format));
        for (name, value) in self.specifiers(node).into_iter().chain(format) {
            let is_set = match name.as_str() {
                "iostat" | "size" | "newunit" => true,
                "unit" | "file" | "err" => false,
                _ => node.kind() == "inquire_statement",
            };
            let group = self.scopes.variable(&self.key(value)).map(|variable| &variable.role);
            match group {
                Some(Role::Namelist(members)) if is_input && self.can_imply(members.len()) => {
                    kinds.push(self.forget(members.clone(), span));
                }
                _ if is_set => kinds.extend(self.define(value)),
                _ => {}
            }
        }
        let labels = self.labels_jumped_to(node);
        let tests = vec![Expr::unknown("input and output may fail", span); labels.len()];
        kinds.extend(self.jump_where(tests, &labels, span));
        kinds
    }

    /// Each `name=value` of a statement.
    pub(super) fn specifiers<'t>(&self, statement: Node<'t>) -> Vec<(String, Node<'t>)> {
        let specifier = |part: Node<'t>| {
            Some((self.key(part.child_by_field_name("name")?), part.child_by_field_name("value")?))
        };
        children(statement)
            .into_iter()
            .filter(|part| part.kind() == "keyword_argument")
            .filter_map(specifier)
            .collect()
    }

    fn transfers(&mut self, items: Vec<Node>, is_input: bool) -> Vec<StmtKind> {
        let mut kinds = Vec::new();
        for item in items {
            if item.kind() == "implied_do_loop_expression" {
                kinds.extend(
                    self.nested(item, |this| this.implied_transfers(item, is_input))
                        .flatten()
                        .unwrap_or_default(),
                );
            } else if is_input {
                kinds.extend(self.define(item));
            } else {
                kinds.push(StmtKind::Expr(self.expression(item)));
            }
        }
        kinds
    }

    /// `(a(i), i = 1, n)`
    fn implied_transfers(&mut self, node: Node, is_input: bool) -> Option<Vec<StmtKind>> {
        let (mut items, span) = (children(node), self.span(node));
        let control = items.pop()?;
        self.counted(control, None, span, |this| placed(this.transfers(items, is_input), span))
    }

    /// Gives a variable, or a part of one, a value of which nothing is known.
    pub(super) fn define(&mut self, node: Node) -> Vec<StmtKind> {
        let named = StmtKind::Expr(self.expression(node));
        vec![named, self.forget([self.location_of_value(node)], self.span(node))]
    }
}
