//! Program units: modules, procedures and the main program.

use std::sync::Arc;

use tree_sitter::Node;

use super::scope::{Procedure, Scope, Variable};
use super::{Lowering, child_of_kind, children};
use crate::ir::{Expr, ExprKind, Function, Name, Parameter, Stmt, StmtKind};
use crate::source::Span;

const HEADERS: [&str; 2] = ["subroutine_statement", "function_statement"];

impl Lowering<'_> {
    /// Modules and procedures first, and then a call of the main program.
    pub(super) fn file(&mut self, root: Node) -> Vec<Stmt> {
        let units = self.items(root);
        let macros = self.macros.clone();
        self.note_procedures(&units);
        self.macros = macros;
        self.scopes.open.push(Scope::default());
        let (mut body, mut calls) = (Vec::new(), Vec::new());
        // A file that the grammar cannot read at all is one broken unit.
        for unit in if root.is_error() { vec![root] } else { units } {
            let span = self.span(unit);
            if let Some(header) = child_of_kind(unit, "module_statement") {
                self.module(unit, header, &mut body);
            } else if let Some(function) = self.procedure(unit) {
                if header(unit).is_none() {
                    let callee = ExprKind::Name(function.name.clone()).at(span);
                    calls.push(StmtKind::Expr(ExprKind::Call(callee.into(), Vec::new()).at(span)).at(span));
                }
                body.push(StmtKind::Function(Arc::new(function)).at(span));
            }
        }
        body.extend(calls);
        body
    }

    /// Records every procedure's dummy arguments, since a call may come before the definition.
    fn note_procedures(&mut self, units: &[Node]) {
        let mut pending = units.to_vec();
        while let Some(unit) = pending.pop() {
            let items = self.items(unit);
            pending.extend(contained(&items));
            let Some((header, name)) =
                header(unit).and_then(|at| Some((at, at.child_by_field_name("name")?)))
            else {
                continue;
            };
            let kept = self.declared_with(&items, &["value", "intent(in)"]);
            let changed = self.declared_with(&items, &["intent(out)", "intent(inout)"]);
            // A function is taken to leave its arguments alone unless it says otherwise.
            let is_function = header.kind() == "function_statement";
            let may_change =
                |key: &String| if is_function { changed.contains(key) } else { !kept.contains(key) };
            let dummies = dummies(header).into_iter().map(|dummy| self.key(dummy));
            let dummies = dummies.map(|key| (key.clone(), may_change(&key))).collect();
            self.scopes.procedures.insert(self.key(name), dummies);
        }
    }

    fn module(&mut self, unit: Node, header: Node, body: &mut Vec<Stmt>) {
        let name = child_of_kind(header, "name").map(|name| self.key(name)).unwrap_or_default();
        let items = self.items(unit);
        self.scopes.open.push(Scope::default());
        body.extend(self.specification(&items, None, Some(&name)));
        body.extend(self.contained_procedures(&items));
        self.scopes.modules.extend(self.scopes.open.pop().map(|scope| (name, scope)));
    }

    fn contained_procedures(&mut self, items: &[Node]) -> Vec<Stmt> {
        let functions = contained(items).filter_map(|unit| self.procedure(unit));
        functions
            .map(|function| (function.span, Arc::new(function)))
            .map(|(span, f)| StmtKind::Function(f).at(span))
            .collect()
    }

    /// A subroutine, a function or the main program.
    fn procedure(&mut self, unit: Node) -> Option<Function> {
        if !matches!(unit.kind(), "subroutine" | "function" | "program" | "ERROR") {
            return None;
        }
        self.nested(unit, |this| {
            let (header, span, items) = (header(unit), this.span(unit), this.items(unit));
            let name = header.and_then(|header| header.child_by_field_name("name"));
            let name: Name = name.map_or("main program".into(), |name| this.key(name).into());
            let has_goto = this.key(unit).contains("goto");
            let outer =
                std::mem::replace(&mut this.scopes.procedure, Procedure { has_goto, ..Procedure::default() });
            this.scopes.open.push(Scope::default());

            let mut body = this.specification(&items, header, None);
            let result = header.and_then(result_name).and_then(|name| this.scopes.variable(&this.key(name)));
            this.scopes.procedure.result = result.map(|Variable { name, .. }| name.clone());
            body.extend(this.contained_procedures(&items));
            body.extend(this.statements(&items));
            body.push(this.leave(span));

            this.scopes.open.pop();
            this.scopes.procedure = outer;
            let parameter = |dummy| Parameter {
                name: this.key(dummy).into(),
                span: this.span(dummy),
                ..Parameter::default()
            };
            let parameters = header.map(dummies).unwrap_or_default().into_iter().map(parameter).collect();
            let qualifiers = header.and_then(|header| child_of_kind(header, "procedure_attributes"));
            let is_device_code = qualifiers
                .is_some_and(|list| ["global", "device"].iter().any(|own| this.key(list).contains(own)));
            let decorators = is_device_code
                .then(|| ExprKind::Builtin("fortran.device_code".into()).at(span))
                .into_iter()
                .collect();
            Function { name, span, parameters, decorators, body, ..Function::default() }
        })
    }

    pub(super) fn leave(&self, span: Span) -> Stmt {
        let result: Option<Expr> =
            self.scopes.procedure.result.clone().map(|name| ExprKind::Name(name).at(span));
        StmtKind::Return(result).at(span)
    }
}

fn header(unit: Node) -> Option<Node> {
    children(unit).into_iter().find(|child| HEADERS.contains(&child.kind()))
}

pub(super) fn dummies(header: Node) -> Vec<Node> {
    header.child_by_field_name("parameters").map(children).unwrap_or_default()
}

/// The variable that holds a function's value.
pub(super) fn result_name(header: Node) -> Option<Node> {
    let named = child_of_kind(header, "function_result").and_then(|result| result.named_child(0));
    named.or(header.child_by_field_name("name")).filter(|_| header.kind() == "function_statement")
}

fn contained<'t>(items: &[Node<'t>]) -> impl Iterator<Item = Node<'t>> {
    let lists = items.iter().filter(|item| item.kind() == "internal_procedures");
    let mut pending: Vec<Node> = lists.copied().rev().collect();
    // Procedures under a preprocessor test are all read: each stands alone.
    std::iter::from_fn(move || {
        loop {
            let node = pending.pop()?;
            if node.kind() != "internal_procedures" && !node.kind().starts_with("preproc_") {
                return Some(node);
            }
            pending.extend(children(node).into_iter().rev());
        }
    })
}
