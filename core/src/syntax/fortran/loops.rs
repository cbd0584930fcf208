//! Loops, and the statements that leave them.

use tree_sitter::Node;

use super::expressions::default_integer;
use super::{Lowering, child_of_kind, children, library};
use crate::ir::{Expr, ExprKind, Stmt, StmtKind, Target};
use crate::source::Span;

impl Lowering<'_> {
    /// `do` in all its forms, and `forall`.
    pub(super) fn repetition(&mut self, node: Node) -> Option<Vec<StmtKind>> {
        let span = self.span(node);
        let name =
            child_of_kind(node, "block_label_start_expression").map(|label| self.key(label).replace(':', ""));
        self.scopes.procedure.loops.push(name.unwrap_or_default());
        let mut body = self.body(node);
        self.scopes.procedure.loops.pop();

        let header = child_of_kind(node, "do_statement").unwrap_or(node);
        let concurrent = child_of_kind(header, "concurrent_statement")
            .and_then(|at| child_of_kind(at, "concurrent_header"));
        let parts = children(concurrent.unwrap_or(header));
        let is_counter = |part: &&Node| {
            matches!(part.kind(), "loop_control_expression" | "concurrent_control" | "triplet_spec")
        };
        // Fortran has at most 15 dimensions to run over.
        let counters: Vec<_> = parts.iter().filter(is_counter).take(15).collect();
        if counters.is_empty() || (header != node && header.has_error()) {
            let test = child_of_kind(header, "while_statement").and_then(|test| test.named_child(0));
            let condition = match test {
                Some(test) => self.expression(test),
                None if header.has_error() => Expr::unknown("this loop has a syntax error", span),
                None => Expr::int(true, span),
            };
            return Some(vec![StmtKind::While { condition, body, step: Vec::new() }]);
        }
        let is_mask = |part: &&Node| {
            matches!(part.kind(), "concurrent_mask" | "relational_expression" | "logical_expression")
        };
        if let Some(&mask) = parts.iter().find(is_mask) {
            let mask = if mask.kind() == "concurrent_mask" { mask.named_child(0)? } else { mask };
            body = vec![StmtKind::If(self.expression(mask), body, Vec::new()).at(span)];
        }
        let mut afterwards = Vec::new();
        for &counter in counters.into_iter().rev() {
            let [variable, ref limits @ ..] = children(counter)[..] else { return None };
            body = vec![self.counted(variable, limits, body)?.at(span)];
            afterwards.extend(self.forget(&self.key(variable), self.span(variable)));
        }
        Some(body.into_iter().map(|stmt| stmt.kind).chain(afterwards).collect())
    }

    /// `limits` are the first value, the last one and perhaps the step.
    fn counted(&mut self, variable: Node, limits: &[Node], body: Vec<Stmt>) -> Option<StmtKind> {
        let span = self.span(variable);
        let (first, last) = (self.expression(*limits.first()?), self.expression(*limits.get(1)?));
        let step = limits.get(2).map_or(default_integer(1, span), |&step| self.expression(step));
        let declared = self.scopes.variable(&self.key(variable)).map(|variable| variable.name.clone());
        let (target, first) = match declared {
            Some(name) => {
                (Target::Update(name, span), library("assign", [self.expression(variable), first], span))
            }
            None => (Target::Bind(self.key(variable).into(), span), first),
        };
        let whole = span.to(last.span);
        let stop = library("beyond", [last, step.clone()], whole);
        Some(StmtKind::For(target, ExprKind::Count([first, stop, step].into()).at(whole), body))
    }

    /// A jump that the IR cannot express ends its path: what follows is then judged on the other paths.
    pub(super) fn jump(&self, node: Node, span: Span) -> Option<StmtKind> {
        let named = child_of_kind(node, "identifier").map(|name| self.key(name));
        let is_innermost = named.is_none_or(|name| self.scopes.procedure.loops.last() == Some(&name));
        Some(match self.key(node.child(0)?).as_str() {
            "continue" => return None,
            "return" => self.leave(span).kind,
            "exit" if is_innermost => StmtKind::Break,
            "cycle" if is_innermost => StmtKind::Continue,
            _ => StmtKind::Abort,
        })
    }
}
