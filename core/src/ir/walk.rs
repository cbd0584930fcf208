//! Visiting every part of lowered code.

use std::sync::Arc;

use super::{Argument, Clause, Expr, ExprKind, Function, Parameter, Stmt, StmtKind, Target};

/// A part of lowered code. A function's decorators and captures belong to the code that defines it, so
/// skipping a [`Node::Function`] skips just what runs when it is called.
#[derive(Clone, Copy)]
pub(crate) enum Node<'a> {
    Stmt(&'a Stmt),
    Expr(&'a Expr),
    Target(&'a Target),
    Function(&'a Arc<Function>),
}

/// Is told of each node, and says whether to go on to its parts.
type Visitor<'a, 'v> = &'v mut dyn FnMut(Node<'a>) -> bool;

impl<'a> Node<'a> {
    /// Visits this node and then its parts, in the order of the text.
    pub(crate) fn walk(self, visit: Visitor<'a, '_>) {
        if !visit(self) {
            return;
        }
        let mut walk = Walk(visit);
        match self {
            Node::Stmt(stmt) => walk.parts_of_stmt(stmt),
            Node::Expr(expr) => walk.parts_of_expr(expr),
            Node::Target(target) => walk.parts_of_target(target),
            Node::Function(function) => {
                walk.parameters(&function.generics);
                walk.arguments(function.pattern.as_deref().unwrap_or_default());
                walk.parameters(&function.parameters);
                walk.block(&function.body);
            }
        }
    }
}

impl Function {
    pub(crate) fn returns_a_value(&self) -> bool {
        let mut found = false;
        walk(&self.body, &mut |node| {
            found |= matches!(node, Node::Stmt(Stmt { kind: StmtKind::Return(Some(_)), .. }));
            matches!(node, Node::Stmt(_))
        });
        found
    }
}

/// Visits each of these statements and their parts.
pub(crate) fn walk<'a>(body: &'a [Stmt], visit: Visitor<'a, '_>) {
    Walk(visit).block(body);
}

struct Walk<'a, 'v>(Visitor<'a, 'v>);

impl<'a> Walk<'a, '_> {
    fn block(&mut self, body: &'a [Stmt]) {
        body.iter().for_each(|stmt| Node::Stmt(stmt).walk(self.0));
    }

    fn exprs(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) {
        exprs.into_iter().for_each(|expr| Node::Expr(expr).walk(self.0));
    }

    fn target(&mut self, target: &'a Target) {
        Node::Target(target).walk(self.0);
    }

    fn arguments(&mut self, arguments: &'a [Argument]) {
        self.exprs(arguments.iter().map(|argument| &argument.value));
    }

    fn parameters(&mut self, parameters: &'a [Parameter]) {
        self.exprs(parameters.iter().flat_map(|own| own.annotation.iter().chain(&own.default)));
    }

    fn function(&mut self, function: &'a Arc<Function>) {
        self.exprs(function.decorators.iter().chain(function.captures.iter().map(|(_, value)| value)));
        Node::Function(function).walk(self.0);
    }

    fn parts_of_stmt(&mut self, stmt: &'a Stmt) {
        match &stmt.kind {
            StmtKind::Expr(expr)
            | StmtKind::Show(expr)
            | StmtKind::Field(_, expr)
            | StmtKind::Assert(expr)
            | StmtKind::Use(expr) => self.exprs([expr]),
            StmtKind::Assign(target, value) => {
                self.target(target);
                self.exprs([value]);
            }
            StmtKind::If(condition, first, second)
            | StmtKind::While { condition, body: first, step: second } => {
                self.exprs([condition]);
                self.block(first);
                self.block(second);
            }
            StmtKind::For(target, source, body) => {
                self.target(target);
                self.exprs([source]);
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
                self.exprs(class.decorators.iter().chain(&class.bases));
                self.block(&class.body);
            }
            StmtKind::Template(template) => {
                self.parameters(&template.generics);
                self.arguments(template.pattern.as_deref().unwrap_or_default());
                self.block(&template.body);
            }
            StmtKind::Break | StmtKind::Continue | StmtKind::Abort | StmtKind::Import(_) => {}
        }
    }

    fn parts_of_expr(&mut self, expr: &'a Expr) {
        match &expr.kind {
            ExprKind::Literal(_) | ExprKind::Name(_) | ExprKind::Builtin(_) => {}
            ExprKind::Attribute(inner, _) | ExprKind::Unary(_, inner) => self.exprs([&**inner]),
            ExprKind::Index(left, right)
            | ExprKind::Binary(_, left, right)
            | ExprKind::And(left, right)
            | ExprKind::Or(left, right) => self.exprs([&**left, right]),
            ExprKind::Call(callee, arguments) | ExprKind::Instantiate(callee, arguments) => {
                self.exprs([&**callee]);
                self.arguments(arguments);
            }
            ExprKind::Tuple(items) | ExprKind::List(items) => self.arguments(items),
            ExprKind::Dict(entries) => {
                self.exprs(entries.iter().flat_map(|(key, value)| key.iter().chain([value])));
            }
            ExprKind::Slice(parts) => self.exprs(parts.iter().flatten()),
            ExprKind::Count(parts) | ExprKind::Conditional(parts) => self.exprs(parts.iter()),
            ExprKind::Lambda(function) => self.function(function),
            ExprKind::Comprehension(element, clauses) => {
                self.exprs([&**element]);
                for clause in clauses {
                    if let Clause::For(target, _) = clause {
                        self.target(target);
                    }
                    let (Clause::For(_, expr) | Clause::If(expr)) = clause;
                    self.exprs([expr]);
                }
            }
            ExprKind::Assign(target, value) => {
                self.target(target);
                self.exprs([&**value]);
            }
            ExprKind::Address(target) => self.target(target),
            ExprKind::Unknown(_, parts) => self.exprs(parts),
        }
    }

    fn parts_of_target(&mut self, target: &'a Target) {
        match target {
            Target::Bind(..) | Target::Update(..) | Target::Discard => {}
            Target::Attribute(object, ..) => self.exprs([&**object]),
            Target::Index(object, index, _) => self.exprs([&**object, index]),
            Target::Unpack(targets) => targets.iter().for_each(|target| self.target(target)),
            Target::Rest(inner) => self.target(inner),
        }
    }
}
