//! Walking tree-sitter's trees, for every front end that has one.

use tree_sitter::Node;

use crate::ir::MAX_NESTING;

/// The named children, without comments.
pub(super) fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra() || child.is_error()).collect()
}

pub(super) fn child_of_kind<'t>(node: Node<'t>, kind: &str) -> Option<Node<'t>> {
    node.named_children(&mut node.walk()).find(|child| child.kind() == kind)
}

pub(super) fn fields<'t>(node: Node<'t>, field: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(field, &mut node.walk()).collect()
}

pub(super) fn has_token(node: Node, token: &str) -> bool {
    node.children(&mut node.walk()).any(|child| child.kind() == token)
}

/// The comments of `text`. Visits only the nodes that hold `marker`, which is far fewer than all of them.
pub(super) fn comments<'t>(root: Node<'t>, text: &str, marker: char) -> Vec<Node<'t>> {
    let mut comments = Vec::new();
    let mut cursor = root.walk();
    loop {
        let node = cursor.node();
        if node.kind() == "comment" {
            comments.push(node);
        } else if text.get(node.byte_range()).is_some_and(|text| text.contains(marker))
            && (cursor.depth() as usize) < 2 * MAX_NESTING
            && cursor.goto_first_child()
        {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return comments;
            }
        }
    }
}
