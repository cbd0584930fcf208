//! Executable statements.

use tree_sitter::Node;

use super::scope::{Scope, Variable};
use super::{Lowering, MAX_DEPTH, child_of_kind, children, library};
use crate::ir::{Expr, ExprKind, Operator, Stmt, StmtKind, Target};
use crate::num::BinOp;
use crate::source::Span;
use crate::syntax::tree::fields;

impl Lowering<'_> {
    pub(super) fn statements(&mut self, items: &[Node]) -> Vec<Stmt> {
        let mut body = Vec::new();
        for &item in items {
            let span = self.span(item);
            let kinds = self.nested(item, |this| this.statement(item, span)).flatten().unwrap_or_default();
            body.extend(kinds.into_iter().map(|kind| kind.at(span)));
        }
        body
    }

    /// The statements among the children of `node`.
    pub(super) fn body(&mut self, node: Node) -> Vec<Stmt> {
        let items = self.items(node);
        self.statements(&items)
    }

    fn statement(&mut self, node: Node, span: Span) -> Option<Vec<StmtKind>> {
        let kind = match node.kind() {
            "if_statement" | "elseif_clause" => self.conditional(node),
            "do_loop" | "forall_statement" => return self.repetition(node),
            "select_case_statement" => return self.selection(node),
            "block_construct" => self.block(node, |this, items| this.specification(items, Some(node), None)),
            "associate_statement" => self.block(node, |this, _| this.associations(node)),
            "where_statement" | "elsewhere_clause" => {
                return Some(self.body(node).into_iter().map(|stmt| stmt.kind).collect());
            }
            "statement_label" if self.scopes.procedure.has_goto => return Some(self.forget_all(span)),
            "internal_procedures" | "interface" | "derived_type_definition" => return None,
            // What a broken statement names, it may have changed.
            _ if node.has_error() => {
                let first_line = self.text(node).lines().next().unwrap_or_default().trim_end();
                self.unread
                    .push(Span::new(self.file, node.start_byte()..node.start_byte() + first_line.len()));
                return (node.kind() != "variable_declaration").then(|| self.forget_within(node));
            }
            "assignment_statement" => {
                return Some(
                    [self.assignment(node, span)?, self.runtime_outputs(node).unwrap_or_default()].concat(),
                );
            }
            "pointer_association_statement" => self.association(node, span)?,
            "allocate_statement" => return Some(self.allocation(node)),
            "deallocate_statement" | "nullify_statement" | "read_statement" | "inquire_statement" => {
                return Some(self.forget_within(node));
            }
            "subroutine_call" => return self.call(node, span),
            "keyword_statement" => self.jump(node, span)?,
            "stop_statement" => StmtKind::Abort,
            "print_statement" | "write_statement" => {
                let items = children(child_of_kind(node, "output_item_list")?);
                return Some(items.into_iter().map(|item| StmtKind::Expr(self.expression(item))).collect());
            }
            _ => return None,
        };
        Some(vec![kind])
    }

    fn conditional(&mut self, node: Node) -> StmtKind {
        let clauses = children(node)
            .into_iter()
            .filter(|child| matches!(child.kind(), "elseif_clause" | "else_clause"));
        let mut arms: Vec<(Node, Option<Expr>, Vec<Stmt>)> = Vec::new();
        for arm in std::iter::once(node).chain(clauses) {
            let test = child_of_kind(arm, "parenthesized_expression").map(|test| self.expression(test));
            let mut items = self.items(arm);
            items.retain(|item| item.kind() != "elseif_clause");
            arms.push((arm, test, self.statements(&items)));
        }
        StmtKind::Block(self.first_that_holds(arms))
    }

    /// A chain of `If`s. An arm without a test is the last one.
    fn first_that_holds(&mut self, mut arms: Vec<(Node, Option<Expr>, Vec<Stmt>)>) -> Vec<Stmt> {
        let room = MAX_DEPTH.saturating_sub(self.depth).max(1);
        if let Some(&(first_left_out, ..)) = arms.get(room) {
            let reason = format!("an `if` or a `select case` has more than {room} branches, the limit");
            self.refusal.get_or_insert((self.span(first_left_out), reason));
            arms.truncate(room);
        }
        arms.into_iter().rfold(Vec::new(), |otherwise, (arm, test, then)| match test {
            Some(test) => vec![StmtKind::If(test, then, otherwise).at(self.span(arm))],
            None => then,
        })
    }

    fn selection(&mut self, node: Node) -> Option<Vec<StmtKind>> {
        let selector = self.expression(child_of_kind(node, "selector")?.named_child(0)?);
        let mut arms = Vec::new();
        for case in self.items(node).into_iter().filter(|case| case.kind() == "case_statement") {
            let span = self.span(case);
            let compare = |op, left: &Expr, right: &Expr| {
                Expr::binary(Operator::Basic(op), left.clone(), right.clone(), span)
            };
            let tests = child_of_kind(case, "case_value_range_list").map(children).map(|values| {
                let test = |value: Node| match self.expression(value) {
                    Expr { kind: ExprKind::Slice(ends), .. } => {
                        let [low, high] = [0, 1].map(|end| ends[end].as_ref().unwrap_or(&selector));
                        ExprKind::And(
                            compare(BinOp::Le, low, &selector).into(),
                            compare(BinOp::Le, &selector, high).into(),
                        )
                        .at(span)
                    }
                    value => compare(BinOp::Eq, &selector, &value),
                };
                library("any_of", values.into_iter().map(test).collect::<Vec<_>>(), span)
            });
            arms.push((case, tests, self.body(case)));
        }
        arms.sort_by_key(|(_, test, _)| test.is_none());
        Some(self.first_that_holds(arms).into_iter().map(|stmt| stmt.kind).collect())
    }

    /// A construct with names of its own, which `declare` makes.
    fn block(&mut self, node: Node, declare: impl FnOnce(&mut Self, &[Node]) -> Vec<Stmt>) -> StmtKind {
        let items = self.items(node);
        self.scopes.open.push(Scope::default());
        let mut body = declare(self, &items);
        body.extend(self.statements(&items));
        self.scopes.open.pop();
        StmtKind::Block(body)
    }

    fn associations(&mut self, node: Node) -> Vec<Stmt> {
        let associations = child_of_kind(node, "association_list").map(children).unwrap_or_default();
        let associate = |association: Node| {
            let (name, value) =
                (association.child_by_field_name("name")?, self.field(association, "selector")?);
            let key = self.key(name);
            // Only an array can be followed by brackets here, and assigning to a scalar is harmless.
            self.scopes
                .declare(key.clone(), Variable { is_array: true, ..Variable::constant(key.as_str().into()) });
            Some(
                StmtKind::Assign(Target::Bind(key.into(), self.span(name)), value).at(self.span(association)),
            )
        };
        associations.into_iter().filter_map(associate).collect()
    }

    fn assignment(&mut self, node: Node, span: Span) -> Option<Vec<StmtKind>> {
        let left = node.child_by_field_name("left")?;
        let (value, target) = (self.field(node, "right")?, self.expression(left));
        let place = target.span;
        let variable = self.scopes.variable(&self.key(left)).cloned();
        Some(vec![match (variable, target.kind) {
            (_, ExprKind::Index(array, subscripts)) => {
                StmtKind::Assign(Target::Index(*array, *subscripts, place), value)
            }
            (Some(grid), _) if grid.is_dim3 => {
                let axes =
                    ["x", "y", "z"].map(|axis| Target::Update(format!("{}%{axis}", grid.name).into(), place));
                StmtKind::Assign(Target::Unpack(axes.into()), value)
            }
            (Some(whole), _) if !whole.components.is_empty() => {
                return Some(self.forget(&self.key(left), place));
            }
            (Some(array), target) if array.is_array && !array.is_reallocated => {
                StmtKind::Expr(library("assign", [target.at(place), value], span))
            }
            (Some(variable), target) => StmtKind::Assign(
                Target::Update(variable.name, place),
                library("assign", [target.at(place), value], span),
            ),
            (None, ExprKind::Name(name)) => {
                let implicit = Variable { can_change: true, ..Variable::constant(name.clone()) };
                self.scopes.declare(self.key(left), implicit);
                StmtKind::Assign(Target::Update(name, place), value)
            }
            (None, _) => StmtKind::Expr(value),
        }])
    }

    /// `p => target`, `p(lower:) => target` or `p(lower:upper) => target`.
    fn association(&mut self, node: Node, span: Span) -> Option<StmtKind> {
        let [left, target] = children(node)[..] else { return None };
        let (pointer, bounds) = match children(left)[..] {
            [pointer, bounds] if left.kind() == "call_expression" => (pointer, Some(self.bounds(bounds))),
            _ => (left, None),
        };
        let arguments = [self.expression(pointer), self.expression(target)].into_iter().chain(bounds);
        self.update(pointer, library("point", arguments, span))
    }

    pub(super) fn update(&self, variable: Node, value: Expr) -> Option<StmtKind> {
        let name = self.scopes.variable(&self.key(variable))?.name.clone();
        Some(StmtKind::Assign(Target::Update(name, self.span(variable)), value))
    }

    fn allocation(&mut self, node: Node) -> Vec<StmtKind> {
        let is_model =
            |option: &Node| ["source=", "mold="].iter().any(|name| self.key(*option).starts_with(name));
        let model = children(node).into_iter().find(is_model).and_then(|option| self.field(option, "value"));
        let allocate = |item: Node| {
            let span = self.span(item);
            let (array, bounds) = match children(item)[..] {
                [array, bounds] if item.kind() == "sized_allocation" => (array, self.bounds(bounds)),
                _ => (item, Expr::none(span)),
            };
            let arguments = [self.expression(array), bounds].into_iter().chain(model.clone());
            self.update(array, library("allocate", arguments, span))
        };
        fields(node, "allocation").into_iter().filter_map(allocate).collect()
    }

    /// Gives the variable `key`, or its components, values of which nothing is known.
    pub(super) fn forget(&self, key: &str, span: Span) -> Vec<StmtKind> {
        let Some(variable) =
            self.scopes.variable(key).filter(|variable| variable.can_change && self.can_imply(1))
        else {
            return Vec::new();
        };
        if !variable.components.is_empty() {
            return variable
                .components
                .iter()
                .flat_map(|part| self.forget(&format!("{key}%{part}"), span))
                .collect();
        }
        let nowhere = Span { end: span.start, ..span };
        let value = library(
            "forget",
            [ExprKind::Name(variable.name.clone()).at(nowhere), Expr::text(&variable.name, span)],
            span,
        );
        vec![StmtKind::Assign(Target::Update(variable.name.clone(), nowhere), value)]
    }

    pub(super) fn forget_within(&self, node: Node) -> Vec<StmtKind> {
        let key = self.text(node).to_ascii_lowercase();
        let words = key.split(|c: char| !(c.is_alphanumeric() || matches!(c, '_' | '%')));
        words.flat_map(|word| self.forget(word, self.span(node))).collect()
    }

    /// A `goto` may arrive with any values, so at a label nothing is known of the local scalars.
    fn forget_all(&self, span: Span) -> Vec<StmtKind> {
        let locals = self.scopes.open.last().into_iter().flat_map(|scope| &scope.variables);
        let scalars = locals.filter(|(_, variable)| !variable.is_array && variable.components.is_empty());
        scalars.flat_map(|(key, _)| self.forget(key, span)).collect()
    }
}
