//! Executable statements, and among them those that assign, associate and allocate.

use std::sync::Arc;

use tree_sitter::Node;

use super::scope::{Access, Role, Scope, Variable};
use super::specification::Unit;
use super::{Lowering, bind_hidden, child_of_kind, children, input_output, library, nowhere, placed, read};
use crate::ir::{Expr, ExprKind, Function, Name, Operator, Parameter, Stmt, StmtKind, Target};
use crate::num::BinOp;
use crate::source::Span;
use crate::syntax::tree::fields;

impl Lowering<'_> {
    /// The statements among the children of `node`.
    pub(super) fn body(&mut self, node: Node) -> Vec<Stmt> {
        let items = self.items(node);
        self.statements(&items)
    }

    pub(super) fn statement(&mut self, node: Node, span: Span) -> Option<Vec<StmtKind>> {
        let kind = match node.kind() {
            "if_statement" => self.construct(node, |this| this.conditional(node)),
            "do_loop" | "forall_statement" => return self.repetition(node),
            "select_case_statement" => self.construct(node, |this| this.selection(node).unwrap_or_default()),
            "select_type_statement" | "select_rank_statement" => {
                self.construct(node, |this| this.selection_by_type(node).unwrap_or_default())
            }
            "block_construct" => self.block(node, |this, items| this.specification(items, Unit::Block, &[])),
            "associate_statement" => self.block(node, |this, _| this.associations(node)),
            "coarray_critical_statement" | "coarray_team_statement" => self.block(node, |_, _| Vec::new()),
            "where_statement" | "elsewhere_clause" => {
                let mask = child_of_kind(node, "parenthesized_expression").map(|mask| self.expression(mask));
                let body = self.masked(|this| this.body(node));
                StmtKind::Block([placed(mask.map(StmtKind::Expr), span), body].concat())
            }
            "internal_procedures" | "interface" | "derived_type_definition" => return None,
            _ if node.has_error() => {
                let first_line = self.text(node).lines().next().unwrap_or_default().trim_end();
                self.unread
                    .push(Span::new(self.file, node.start_byte()..node.start_byte() + first_line.len()));
                return (node.kind() != "variable_declaration").then(|| vec![self.forget_within(node)]);
            }
            "assignment_statement" => return self.assignment(node, span),
            "pointer_association_statement" => self.association(node, span)?,
            "allocate_statement" | "deallocate_statement" => return Some(self.allocation(node, span)),
            "nullify_statement" => {
                let nullify = |pointer| self.point(pointer, Expr::none(span), None, span);
                return Some(children(node).into_iter().map(nullify).collect());
            }
            "subroutine_call" => return self.call_statement(node, span),
            "keyword_statement" | "arithmetic_if_statement" => return self.jump(node, span),
            "stop_statement" => StmtKind::Abort,
            kind if input_output::STATEMENTS.contains(&kind) => {
                return Some(self.input_or_output(node, span));
            }
            _ => return None,
        };
        Some(vec![kind])
    }

    /// A construct with names of its own, which `declare` makes.
    fn block(&mut self, node: Node, declare: impl FnOnce(&mut Self, &[Node]) -> Vec<Stmt>) -> StmtKind {
        self.construct(node, |this| {
            let items = this.items(node);
            this.scopes.open.push(Scope::default());
            let body = [declare(this, &items), this.statements(&items)].concat();
            this.scopes.open.pop();
            body
        })
    }

    fn associations(&mut self, node: Node) -> Vec<Stmt> {
        // No selector sees the names that the others get.
        let (mut body, mut names) = (Vec::new(), Scope::default());
        for association in child_of_kind(node, "association_list").map(children).unwrap_or_default() {
            if let [name, selector] = children(association)[..] {
                self.scopes.open.push(Scope::default());
                body.extend(self.associate(name, selector));
                names.variables.extend(self.scopes.open.pop().into_iter().flat_map(|own| own.variables));
            }
        }
        *self.scopes.innermost() = names;
        body
    }

    /// Makes `name` another name for a variable, or a name for the value of any other selector.
    pub(super) fn associate(&mut self, name: Node, selector: Node) -> Vec<Stmt> {
        let (key, span) = (self.key(name), self.span(name));
        if self.scopes.variable(&self.key(selector)).is_some() {
            self.scopes.alias(&key, &self.key(selector));
            return Vec::new();
        }
        let value = self.expression(selector);
        let mut kinds = Vec::new();
        // The elements of an array that is also changed under another name are not followed.
        if let Some(whole) = selector.named_child(0).map(|whole| self.key(whole))
            && let Some(array) =
                self.scopes.variable(&whole).filter(|own| own.is_listed() && !own.is_constant)
        {
            let role = Role::Array { is_reallocated: false, is_listed: false };
            let unlisted = Variable { role, ..array.clone() };
            kinds.push(self.forget([self.location(&whole, span)], span));
            self.scopes.declare(whole, unlisted);
        }
        let own: Name =
            if self.scopes.variable(&key).is_some() { format!("{key}@{}", span.start) } else { key.clone() }
                .into();
        kinds.insert(0, StmtKind::Assign(Target::Bind(own.clone(), span), value));
        // Only an array can be followed by brackets here, and a scalar is assigned in the same way.
        self.scopes.declare(key, Variable::new(own, Role::Array { is_reallocated: false, is_listed: false }));
        placed(kinds, span.to(self.span(selector)))
    }

    fn assignment(&mut self, node: Node, span: Span) -> Option<Vec<StmtKind>> {
        let (left, right) = (node.child_by_field_name("left")?, node.child_by_field_name("right")?);
        if let Some(function) = self.statement_function(left, right, span) {
            return Some(vec![function]);
        }
        let (key, place, value) = (self.key(left), self.span(left), self.expression(right));
        let declared = self.scopes.variable(&key).filter(|own| own.access != Access::Foreign);
        let mut kinds = vec![match (declared.map(|own| own.role.clone()), left.kind()) {
            (Some(Role::Structure { .. }), _) => self.update(&key, place, value),
            (Some(role), _) => {
                let keeps_shape = matches!(role, Role::Array { is_reallocated: false, .. });
                let assigned = library("assign", [self.value(&key, place), value], span);
                self.update(&key, if keeps_shape { nowhere(place) } else { place }, assigned)
            }
            (None, "identifier") => self.update(&key, place, value),
            (None, _) => self.assignment_to_part(left, value),
        }];
        if self.scopes.procedure.is_masked {
            let is_array = self.scopes.variable(&key).is_none_or(Variable::is_listed);
            kinds.extend(is_array.then(|| self.forget([self.location_of_value(left)], place)));
        }
        Some(kinds)
    }

    fn assignment_to_part(&mut self, left: Node, value: Expr) -> StmtKind {
        let whole = left.named_child(0).map(|whole| self.key(whole)).unwrap_or_default();
        let Expr { kind, span } = self.expression(left);
        match kind {
            ExprKind::Index(array, subscripts)
                if self.scopes.variable(&whole).is_some_and(Variable::is_listed) =>
            {
                self.update(&whole, nowhere(span), library("assign_part", [*array, *subscripts, value], span))
            }
            ExprKind::Index(array, subscripts) => {
                StmtKind::Assign(Target::Index(array, subscripts, span), value)
            }
            other => StmtKind::Expr(Expr::tuple([value, other.at(span)], span)),
        }
    }

    /// `f(i, j) = i + n * j`, where `f` is declared as a scalar.
    fn statement_function(&mut self, left: Node, right: Node, span: Span) -> Option<StmtKind> {
        let ("call_expression", &[name, list]) = (left.kind(), &children(left)[..]) else { return None };
        let (key, dummies) = (self.key(name), children(list));
        let result = self.scopes.variable(&key).filter(|own| matches!(own.role, Role::Scalar))?.name.clone();
        if dummies.iter().any(|dummy| dummy.kind() != "identifier") {
            return None;
        }
        self.scopes.open.push(Scope::default());
        let mut parameters = Vec::new();
        for dummy in dummies {
            let name: Name = self.key(dummy).into();
            self.scopes.declare(self.key(dummy), Variable::constant(name.clone()));
            parameters.push(Parameter { name, span: self.span(dummy), ..Parameter::default() });
        }
        let value = self.expression(right);
        self.scopes.open.pop();
        let given = parameters
            .iter()
            .map(|own| bind_hidden(&own.name, library("load", [read(&own.name, span)], span)));
        let value = library("assign", [read(&result, nowhere(span)), value], span);
        let body = placed(given.chain([StmtKind::Return(Some(Expr::tuple([value], span)))]), span);
        let name: Name = format!("{key}@function").into();
        self.scopes.declare(key, Variable::new(name.clone(), Role::Procedure { dummies: parameters.len() }));
        Some(StmtKind::Function(Arc::new(Function { name, span, parameters, body, ..Function::default() })))
    }

    /// `p => target`, `p(lower:) => target` or `p(lower:upper) => target`.
    fn association(&mut self, node: Node, span: Span) -> Option<StmtKind> {
        let [left, target] = children(node)[..] else { return None };
        let (pointer, bounds) = match children(left)[..] {
            [pointer, bounds] if left.kind() == "call_expression" => (pointer, Some(self.bounds(bounds))),
            _ => (left, None),
        };
        let is_array = self.scopes.variable(&self.key(pointer))?.is_array();
        let is_variable = self.scopes.variable(&self.key(target)).is_some_and(Variable::is_data);
        let target = if is_variable && !is_array {
            self.location_of_any(&self.key(target), self.span(target))
        } else {
            self.expression(target)
        };
        Some(self.point(pointer, target, bounds, span))
    }

    fn point(&self, pointer: Node, target: Expr, bounds: Option<Expr>, span: Span) -> StmtKind {
        let (key, place) = (self.key(pointer), self.span(pointer));
        if !self.scopes.variable(&key).is_some_and(Variable::is_array) {
            return StmtKind::Expr(library("link", [self.location_of_any(&key, place), target], span));
        }
        let arguments = [self.value(&key, place), target].into_iter().chain(bounds);
        self.update(&key, place, library("point", arguments, span))
    }

    /// `allocate` and `deallocate`. With `stat=`, one that fails changes nothing else.
    fn allocation(&mut self, node: Node, span: Span) -> Vec<StmtKind> {
        let allocates = node.kind() == "allocate_statement";
        let (mut status, mut model, mut copies) = (None, None, false);
        for (name, value) in self.specifiers(node) {
            match name.as_str() {
                "stat" => status = Some(value),
                "source" | "mold" => (model, copies) = (Some(self.expression(value)), name == "source"),
                _ => {}
            }
        }
        let mut items = if allocates { fields(node, "allocation") } else { children(node) };
        items.retain(|item| item.kind() != "keyword_argument");
        let (mut kinds, mut objects) = (Vec::new(), vec![Expr::int(allocates, span)]);
        for item in items {
            let whole = self.span(item);
            let (object, bounds) = match children(item)[..] {
                [array, bounds] if item.kind() == "sized_allocation" => (array, self.bounds(bounds)),
                _ => (item, Expr::none(whole)),
            };
            let (key, place) = (self.key(object), self.span(object));
            let Some(is_array) = self.scopes.variable(&key).map(Variable::is_array) else { continue };
            objects.push(self.stored(&key, nowhere(place)));
            if !allocates {
                kinds.push(self.point(object, Expr::none(whole), None, nowhere(whole)));
                continue;
            }
            kinds.push(if is_array {
                let arguments = [self.value(&key, place), bounds].into_iter().chain(model.clone());
                self.update(&key, place, library("allocate", arguments, whole))
            } else {
                StmtKind::Expr(library("allocate_scalar", [self.location_of_any(&key, place)], whole))
            });
            if let Some(source) = model.clone().filter(|_| copies) {
                let value = if is_array {
                    library("fill", [self.value(&key, nowhere(place)), source], whole)
                } else {
                    source
                };
                kinds.push(self.update(&key, nowhere(place), value));
            }
        }
        let Some(status) = status else { return kinds };
        let (key, place) = (self.key(status), self.span(status));
        if self.scopes.variable(&key).is_none() {
            return [kinds, self.define(status)].concat();
        }
        let outcome = library("assign", [self.value(&key, place), library("status", objects, place)], place);
        let succeeds =
            Expr::binary(Operator::Basic(BinOp::Eq), self.value(&key, place), Expr::int(0, place), place);
        vec![self.update(&key, place, outcome), StmtKind::If(succeeds, placed(kinds, span), Vec::new())]
    }
}
