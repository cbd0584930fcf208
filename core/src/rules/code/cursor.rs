//! A place in a module's IR, from which one can go up as well as down.

use crate::ir::{self, Expr, ExprKind, Function, Module, Node, Stmt};
use crate::source::Span;

#[derive(Clone)]
pub(crate) struct Cursor<'a> {
    pub(crate) module: &'a Module,
    /// Outermost first. Empty at the module itself.
    path: Vec<Node<'a>>,
}

impl<'a> Cursor<'a> {
    /// The outermost expressions that are written at `span`. A macro may repeat its argument.
    pub(crate) fn all_at(module: &'a Module, span: Span) -> Vec<Cursor<'a>> {
        let mut found = Vec::new();
        Cursor { module, path: Vec::new() }.search(&mut |at| match at.node() {
            Some(Node::Expr(expr)) if expr.span == span => {
                found.push(at.clone());
                false
            }
            Some(Node::Function(function)) => function.span.contains(span),
            _ => true,
        });
        found
    }

    /// Visits what lies below, in the order of the text. `visit` says whether to go further down.
    pub(crate) fn search(&self, visit: &mut dyn FnMut(&Cursor<'a>) -> bool) {
        self.clone().descend(visit);
    }

    fn descend(&mut self, visit: &mut dyn FnMut(&Cursor<'a>) -> bool) {
        for child in self.children() {
            self.path.push(child);
            if visit(self) {
                self.descend(visit);
            }
            self.path.pop();
        }
    }

    pub(crate) fn children(&self) -> Vec<Node<'a>> {
        let mut nodes = Vec::new();
        let mut is_own = !self.path.is_empty();
        let mut collect = |node| {
            if !is_own {
                nodes.push(node);
            }
            std::mem::take(&mut is_own)
        };
        match self.node() {
            Some(node) => node.walk(&mut collect),
            None => ir::walk(&self.module.body, &mut collect),
        }
        nodes
    }

    pub(crate) fn child(&self, expr: &'a Expr) -> Cursor<'a> {
        Cursor { module: self.module, path: [&self.path[..], &[Node::Expr(expr)]].concat() }
    }

    pub(crate) fn node(&self) -> Option<Node<'a>> {
        self.path.last().copied()
    }

    pub(crate) fn expr(&self) -> Option<&'a Expr> {
        if let Node::Expr(expr) = self.node()? { Some(expr) } else { None }
    }

    pub(crate) fn stmt(&self) -> Option<&'a Stmt> {
        if let Node::Stmt(stmt) = self.node()? { Some(stmt) } else { None }
    }

    pub(crate) fn parent(&self) -> Option<Cursor<'a>> {
        Some(Cursor { module: self.module, path: self.path.split_last()?.1.to_vec() })
    }

    /// This place, and each one around it up to the module.
    pub(crate) fn outwards(&self) -> impl Iterator<Item = Cursor<'a>> + use<'a> {
        std::iter::successors(Some(self.clone()), Cursor::parent)
    }

    /// The functions around this place, innermost first.
    pub(crate) fn functions(&self) -> impl Iterator<Item = &'a Function> {
        self.path
            .iter()
            .rev()
            .filter_map(|node| if let Node::Function(it) = node { Some(&***it) } else { None })
    }

    /// The module's own statement that this place is part of.
    pub(crate) fn top_statement(&self) -> Option<&'a Stmt> {
        if let Node::Stmt(stmt) = self.path.first()? { Some(stmt) } else { None }
    }

    /// Tells places apart, which spans cannot: lowering gives one span to several nodes.
    pub(crate) fn identity(&self) -> (usize, *const ()) {
        let address = match self.node() {
            Some(Node::Stmt(it)) => std::ptr::from_ref(it).cast(),
            Some(Node::Expr(it)) => std::ptr::from_ref(it).cast(),
            Some(Node::Target(it)) => std::ptr::from_ref(it).cast(),
            Some(Node::Function(it)) => std::ptr::from_ref(it).cast(),
            None => std::ptr::null(),
        };
        (self.path.len(), address)
    }
}

/// `c` of `a.b.c`, or a plain name.
pub(crate) fn last_name(expr: &Expr) -> Option<&str> {
    match &expr.kind {
        ExprKind::Name(name) | ExprKind::Attribute(_, name) => Some(name),
        _ => None,
    }
}
