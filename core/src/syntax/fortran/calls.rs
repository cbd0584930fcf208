//! Calls, and what they may do to the variables that they are given.

use tree_sitter::Node;

use super::{Lowering, child_of_kind, children, library};
use crate::ir::{Argument, ArgumentKind, ExprKind, StmtKind};
use crate::source::Span;

impl Lowering<'_> {
    pub(super) fn call(&mut self, node: Node, span: Span) -> Option<Vec<StmtKind>> {
        let name = node.child_by_field_name("subroutine")?;
        let list = child_of_kind(node, "argument_list");
        let mut callee = self.callee(name);
        let arguments = list.map(|list| self.arguments(list)).unwrap_or_default();
        if self.key(name) == "c_f_pointer"
            && let Some(pointer) = list.and_then(|list| list.named_child(1))
            && arguments.iter().all(|argument| matches!(argument.kind, ArgumentKind::Positional))
        {
            let value = library("adopt", arguments.into_iter().map(|argument| argument.value), span);
            return Some(vec![self.update(pointer, value)?]);
        }
        let launch = child_of_kind(node, "cuda_kernel_argument_list");
        if let Some(sizes) = launch {
            let sizes: Vec<_> = children(sizes).into_iter().map(|size| self.expression(size)).collect();
            callee = library("launch", std::iter::once(callee).chain(sizes), span);
        }
        let changed = list.filter(|_| launch.is_none()).map(|list| self.outputs(name, list, &arguments));
        // `call object%method()` passes the object too.
        let object = self.key(name).rsplit_once('%').map(|(object, _)| self.forget(object, self.span(name)));
        let call = StmtKind::Expr(ExprKind::Call(callee.into(), arguments).at(span));
        Some(std::iter::once(call).chain(changed.into_iter().chain(object).flatten()).collect())
    }

    /// Arguments are passed by reference, so this forgets those that the procedure `name` may change.
    pub(super) fn outputs(&self, name: Node, list: Node, arguments: &[Argument]) -> Vec<StmtKind> {
        let dummies = self.scopes.procedures.get(&self.key(name));
        let changed = children(list).into_iter().zip(arguments).enumerate().filter(
            |(at, (_, Argument { kind, .. }))| {
                let dummy = dummies.and_then(|dummies| match kind {
                    ArgumentKind::Keyword(name) => dummies.iter().find(|(dummy, _)| **dummy == **name),
                    _ => dummies.get(*at),
                });
                dummy.is_none_or(|&(_, may_change)| may_change)
            },
        );
        let changed = changed.map(|(_, (actual, _))| actual.child_by_field_name("value").unwrap_or(actual));
        let takes_allocation = self.key(name) == "move_alloc";
        let is_affected = |actual: &Node| {
            takes_allocation
                || self.scopes.variable(&self.key(*actual)).is_some_and(|v| !v.is_array || dummies.is_some())
        };
        changed
            .filter(is_affected)
            .flat_map(|actual| self.forget(&self.key(actual), self.span(actual)))
            .collect()
    }

    /// CUDA's functions answer through their arguments: `status = cudaGetDeviceCount(n)`.
    pub(super) fn runtime_outputs(&mut self, assignment: Node) -> Option<Vec<StmtKind>> {
        let call =
            assignment.child_by_field_name("right").filter(|right| right.kind() == "call_expression")?;
        let name = self.key(call.named_child(0)?);
        if name == "cudamalloc"
            && let [variable, count] = children(call.named_child(1)?)[..]
        {
            let arguments = [self.expression(variable), self.expression(count)];
            return Some(vec![self.update(variable, library("reserve", arguments, self.span(call)))?]);
        }
        let is_query = ["get", "occupancy", "pitch"].iter().any(|part| name.contains(part));
        (name.starts_with("cu") && is_query).then(|| self.forget_within(call))
    }
}
