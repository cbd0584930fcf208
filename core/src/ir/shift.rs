//! Moving lowered code to where its text now stands, after an edit above it.

use std::sync::Arc;

use super::{Argument, Clause, Expr, ExprKind, Function, Parameter, Stmt, StmtKind, Target};
use crate::source::Span;

/// A distance in bytes.
#[derive(Clone, Copy)]
pub(crate) struct Shift(pub(crate) i32);

impl Shift {
    pub(crate) fn span(self, span: &mut Span) {
        (span.start, span.end) =
            (span.start.saturating_add_signed(self.0), span.end.saturating_add_signed(self.0));
    }

    pub(crate) fn block(self, body: &mut [Stmt]) {
        body.iter_mut().for_each(|stmt| self.stmt(stmt));
    }

    fn stmt(self, stmt: &mut Stmt) {
        self.span(&mut stmt.span);
        match &mut stmt.kind {
            StmtKind::Expr(expr)
            | StmtKind::Show(expr)
            | StmtKind::Field(_, expr)
            | StmtKind::Assert(expr)
            | StmtKind::Use(expr) => self.expr(expr),
            StmtKind::Assign(target, value) => {
                self.target(target);
                self.expr(value);
            }
            StmtKind::If(condition, first, second)
            | StmtKind::While { condition, body: first, step: second } => {
                self.expr(condition);
                self.block(first);
                self.block(second);
            }
            StmtKind::For(target, source, body) => {
                self.target(target);
                self.expr(source);
                self.block(body);
            }
            StmtKind::Return(value) => self.exprs(value),
            StmtKind::Try { body, handler } => {
                self.block(body);
                self.block(handler);
            }
            StmtKind::Block(body) | StmtKind::Namespace(_, body) => self.block(body),
            StmtKind::Function(function) | StmtKind::Overload(function) => self.function(function),
            StmtKind::Class(class) => {
                let class = Arc::make_mut(class);
                self.span(&mut class.span);
                self.exprs(class.bases.iter_mut().chain(&mut class.decorators));
                self.block(&mut class.body);
            }
            StmtKind::Template(template) => {
                let template = Arc::make_mut(template);
                self.span(&mut template.span);
                self.parameters(&mut template.generics);
                self.arguments(template.pattern.as_deref_mut().unwrap_or_default());
                self.block(&mut template.body);
            }
            StmtKind::Break | StmtKind::Continue | StmtKind::Abort | StmtKind::Import(_) => {}
        }
    }

    fn function(self, function: &mut Arc<Function>) {
        let function = Arc::make_mut(function);
        self.span(&mut function.span);
        self.parameters(&mut function.generics);
        self.arguments(function.pattern.as_deref_mut().unwrap_or_default());
        self.parameters(&mut function.parameters);
        self.exprs(function.captures.iter_mut().map(|(_, value)| value).chain(&mut function.decorators));
        self.block(&mut function.body);
    }

    fn parameters(self, parameters: &mut [Parameter]) {
        for parameter in parameters {
            self.span(&mut parameter.span);
            self.exprs(parameter.annotation.iter_mut().chain(&mut parameter.default));
        }
    }

    fn arguments(self, arguments: &mut [Argument]) {
        self.exprs(arguments.iter_mut().map(|argument| &mut argument.value));
    }

    fn exprs<'e>(self, exprs: impl IntoIterator<Item = &'e mut Expr>) {
        exprs.into_iter().for_each(|expr| self.expr(expr));
    }

    fn expr(self, expr: &mut Expr) {
        self.span(&mut expr.span);
        match &mut expr.kind {
            ExprKind::Literal(_) | ExprKind::Name(_) | ExprKind::Builtin(_) => {}
            ExprKind::Attribute(inner, _) | ExprKind::Unary(_, inner) => self.expr(inner),
            ExprKind::Index(left, right)
            | ExprKind::Binary(_, left, right)
            | ExprKind::And(left, right)
            | ExprKind::Or(left, right) => self.exprs([&mut **left, right]),
            ExprKind::Call(callee, arguments) | ExprKind::Instantiate(callee, arguments) => {
                self.expr(callee);
                self.arguments(arguments);
            }
            ExprKind::Tuple(items) | ExprKind::List(items) => self.arguments(items),
            ExprKind::Dict(entries) => {
                self.exprs(entries.iter_mut().flat_map(|(key, value)| key.iter_mut().chain([value])));
            }
            ExprKind::Slice(parts) => self.exprs(parts.iter_mut().flatten()),
            ExprKind::Count(parts) | ExprKind::Conditional(parts) => self.exprs(parts.iter_mut()),
            ExprKind::Lambda(function) => self.function(function),
            ExprKind::Comprehension(element, clauses) => {
                self.expr(element);
                for clause in clauses {
                    if let Clause::For(target, _) = clause {
                        self.target(target);
                    }
                    let (Clause::For(_, expr) | Clause::If(expr)) = clause;
                    self.expr(expr);
                }
            }
            ExprKind::Assign(target, value) => {
                self.target(target);
                self.expr(value);
            }
            ExprKind::Address(target) => self.target(target),
            ExprKind::Unknown(_, parts) => self.exprs(parts),
        }
    }

    fn target(self, target: &mut Target) {
        match target {
            Target::Bind(_, span) | Target::Update(_, span) => self.span(span),
            Target::Attribute(object, _, span) => {
                self.expr(object);
                self.span(span);
            }
            Target::Index(object, index, span) => {
                self.exprs([&mut **object, index]);
                self.span(span);
            }
            Target::Unpack(targets) => targets.iter_mut().for_each(|target| self.target(target)),
            Target::Rest(inner) => self.target(inner),
            Target::Discard => {}
        }
    }
}
