//! Loops.

use tree_sitter::Node;

use super::expressions::default_integer;
use super::jumps::Kind;
use super::scope::Variable;
use super::{Lowering, bind_hidden, child_of_kind, children, library, placed, read, set_hidden};
use crate::ir::{Expr, Name, Stmt, StmtKind, Target};
use crate::source::Span;

/// Fortran has at most 15 dimensions to run over.
const MAX_COUNTERS: usize = 15;

impl Lowering<'_> {
    /// `do` in all its forms, and `forall`.
    pub(super) fn repetition(&mut self, node: Node) -> Option<Vec<StmtKind>> {
        let (span, name) = (self.span(node), self.construct_name(node));
        let header = child_of_kind(node, "do_statement");
        let is_broken = header.is_some_and(|header| header.has_error());
        let part = |kind| header.filter(|_| !is_broken).and_then(|header| child_of_kind(header, kind));
        if let Some(control) = part("loop_control_expression") {
            return self.counted(control, name, span, |this| this.body(node));
        }
        if let Some(concurrent) = part("concurrent_statement") {
            return self.concurrent(node, child_of_kind(concurrent, "concurrent_header")?, name);
        }
        if header.is_none() {
            return self.masked(|this| this.concurrent(node, node, name));
        }
        let condition = match part("while_statement").and_then(|test| test.named_child(0)) {
            Some(test) => self.expression(test),
            None if is_broken => Expr::unknown("this loop has a syntax error", span),
            None => Expr::int(true, span),
        };
        self.scopes.procedure.jumps.open(Kind::Do, name, None);
        let inside = self.body(node);
        let closed = self.scopes.procedure.jumps.close(span);
        let body = [placed(closed.each_time, span), inside].concat();
        let repeat = StmtKind::While { condition, body, step: Vec::new() };
        Some([closed.before, vec![repeat], closed.after].concat())
    }

    /// A loop over `i = first, last, step`. Afterwards `i` is the first value not taken, unless a jump left it.
    pub(super) fn counted(
        &mut self,
        control: Node,
        name: Option<String>,
        span: Span,
        lower_body: impl FnOnce(&mut Self) -> Vec<Stmt>,
    ) -> Option<Vec<StmtKind>> {
        let [counter, ref limits @ ..] = children(control)[..] else { return None };
        let (key, place) = (self.key(counter), self.span(counter));
        let variable = self.assigned_variable(&key);
        let limits = self.limits(read(&variable.name, place), limits)?;
        let [values, last]: [Name; 2] =
            ["values", "last"].map(|role| format!("@{role}{}", control.start_byte()).into());

        // No statement may change a counter.
        self.scopes.open.push(Default::default());
        self.scopes.declare(key, Variable::constant(variable.name.clone()));
        let on_exit = set_hidden(&last, read(&variable.name, place));
        self.scopes.procedure.jumps.open(Kind::Do, name, Some(on_exit));
        let accesses = self.scopes.procedure.accesses;
        let inside = lower_body(self);
        let closed = self.scopes.procedure.jumps.close(span);
        self.scopes.open.pop();

        // One counter for all iterations says most of a subscript, but not what scalars end up as.
        let is_stepped = closed.is_left || self.scopes.procedure.accesses == accesses;
        let count = library(if is_stepped { "steps" } else { "count" }, limits, self.span(control));
        let body = [placed(closed.each_time, span), inside].concat();
        let run = [
            bind_hidden(&values, count),
            bind_hidden(&last, library("after", [read(&variable.name, place), read(&values, place)], place)),
            StmtKind::For(Target::Update(variable.name.clone(), place), read(&values, place), body),
            set_hidden(&variable.name, read(&last, place)),
        ];
        Some([closed.before, vec![StmtKind::Block(placed(run, span))], closed.after].concat())
    }

    /// The arguments of `fortran.count`: a value of the counter's type, the first and the last value, and the step.
    pub(super) fn limits(&mut self, counter: Expr, limits: &[Node]) -> Option<[Expr; 4]> {
        let (first, last) = (self.expression(*limits.first()?), self.expression(*limits.get(1)?));
        let step = limits.get(2).map_or(default_integer(1, last.span), |&step| self.expression(step));
        Some([counter, first, last, step])
    }

    /// `do concurrent` and `forall`, whose counters are their own.
    fn concurrent(&mut self, node: Node, header: Node, name: Option<String>) -> Option<Vec<StmtKind>> {
        let (span, parts) = (self.span(node), children(header));
        let is_control = |part: &&Node| matches!(part.kind(), "concurrent_control" | "triplet_spec");
        let mut counters = Vec::new();
        for &control in parts.iter().filter(is_control).take(MAX_COUNTERS) {
            let [counter, ref limits @ ..] = children(control)[..] else { return None };
            let (key, place) = (self.key(counter), self.span(counter));
            let example = match header.child_by_field_name("type") {
                Some(ty) => self.intrinsic_type(ty),
                None => self.own_counter(&key, place),
            };
            counters.push((key, place, library("count", self.limits(example, limits)?, self.span(control))));
        }
        self.scopes.open.push(Default::default());
        for (key, ..) in &counters {
            self.scopes.declare(key.clone(), Variable::constant(key.as_str().into()));
        }
        let is_mask = |part: &&Node| {
            matches!(part.kind(), "concurrent_mask" | "relational_expression" | "logical_expression")
        };
        let mask = parts.iter().find(is_mask).map(|&mask| match mask.named_child(0) {
            Some(test) if mask.kind() == "concurrent_mask" => self.expression(test),
            _ => self.expression(mask),
        });
        self.scopes.procedure.jumps.open(Kind::Do, name, None);
        let inside = self.body(node);
        let closed = self.scopes.procedure.jumps.close(span);
        self.scopes.open.pop();

        let mut body = [placed(closed.each_time, span), inside].concat();
        if let Some(mask) = mask {
            body = vec![StmtKind::If(mask, body, Vec::new()).at(span)];
        }
        for (key, place, count) in counters.into_iter().rev() {
            body = vec![StmtKind::For(Target::Bind(key.into(), place), count, body).at(span)];
        }
        Some([closed.before, vec![StmtKind::Block(body)], closed.after].concat())
    }

    /// A value of the type of a counter that hides the variable of its name.
    pub(super) fn own_counter(&self, key: &str, span: Span) -> Expr {
        self.scopes.variable(key).map_or(default_integer(0, span), |outer| read(&outer.name, span))
    }

    /// Lowers assignments that are made to some elements only, or to all at once.
    pub(super) fn masked<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scopes.procedure.is_masked, true);
        let lowered = lower(self);
        self.scopes.procedure.is_masked = outer;
        lowered
    }
}
