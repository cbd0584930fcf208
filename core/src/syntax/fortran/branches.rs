//! `if`, and `select` in its three forms.

use tree_sitter::Node;

use super::jumps::truth;
use super::{Lowering, bind_hidden, child_of_kind, children, library, read, set_hidden};
use crate::ir::{Expr, ExprKind, Name, Operator, Stmt, StmtKind};
use crate::num::BinOp;
use crate::source::Span;

/// The arms that are nested in one another. A longer chain is cut into several, so that it is no deeper.
const ARMS_PER_CHAIN: usize = 16;

struct Arm {
    span: Span,
    /// The last arm may have none.
    test: Option<Expr>,
    body: Vec<Stmt>,
}

impl Lowering<'_> {
    pub(super) fn conditional(&mut self, node: Node) -> Vec<Stmt> {
        let is_clause = |child: &Node| matches!(child.kind(), "elseif_clause" | "else_clause");
        let mut arms = Vec::new();
        for arm in std::iter::once(node).chain(children(node).into_iter().filter(is_clause)) {
            let test = child_of_kind(arm, "parenthesized_expression").map(|test| self.expression(test));
            let mut items = self.items(arm);
            items.retain(|item| !is_clause(item));
            arms.push(Arm { span: self.span(arm), test, body: self.statements(&items) });
        }
        first_that_holds(arms)
    }

    pub(super) fn selection(&mut self, node: Node) -> Option<Vec<Stmt>> {
        let selector = self.expression(child_of_kind(node, "selector")?.named_child(0)?);
        let chosen: Name = format!("@case{}", node.start_byte()).into();
        let mut arms = Vec::new();
        for case in self.items(node).into_iter().filter(|case| case.kind() == "case_statement") {
            let (span, chosen) = (self.span(case), read(&chosen, selector.span));
            let test = child_of_kind(case, "case_value_range_list").map(|values| {
                let tests =
                    children(values).into_iter().map(|value| matches(&chosen, self.expression(value)));
                library("any_of", tests.collect::<Vec<_>>(), span)
            });
            arms.push(Arm { span, test, body: self.body(case) });
        }
        arms.sort_by_key(|arm| arm.test.is_none());
        Some([vec![bind_hidden(&chosen, selector).at(self.span(node))], first_that_holds(arms)].concat())
    }

    /// `select type` and `select rank`. Which arm is taken is not followed.
    pub(super) fn selection_by_type(&mut self, node: Node) -> Option<Vec<Stmt>> {
        let selector = child_of_kind(node, "selector")?.named_child(0)?;
        self.scopes.open.push(Default::default());
        let mut body = Vec::new();
        if let ("pointer_association_statement", &[name, value]) = (selector.kind(), &children(selector)[..])
        {
            body.extend(self.associate(name, value));
        }
        let mut arms = Vec::new();
        for arm in self.items(node) {
            if matches!(arm.kind(), "type_statement" | "rank_statement") {
                let span = self.span(arm);
                let unknown = Expr::unknown("dynamic types and ranks are not followed", span);
                let test = child_of_kind(arm, "default").is_none().then_some(unknown);
                arms.push(Arm { span, test, body: self.body(arm) });
            }
        }
        self.scopes.open.pop();
        arms.sort_by_key(|arm| arm.test.is_none());
        Some([body, first_that_holds(arms)].concat())
    }
}

/// The condition that `selector` is `value`, or lies in it if it is a range.
fn matches(selector: &Expr, value: Expr) -> Expr {
    let span = value.span;
    let compare =
        |op, left: &Expr, right: &Expr| Expr::binary(Operator::Basic(op), left.clone(), right.clone(), span);
    let ExprKind::Slice(ends) = &value.kind else { return compare(BinOp::Eq, selector, &value) };
    let [low, high] = [0, 1].map(|end| ends[end].as_ref().unwrap_or(selector));
    ExprKind::And(compare(BinOp::Le, low, selector).into(), compare(BinOp::Le, selector, high).into())
        .at(span)
}

fn first_that_holds(arms: Vec<Arm>) -> Vec<Stmt> {
    let mut arms = arms.into_iter().peekable();
    let (mut body, mut is_reached): (_, Option<Expr>) = (Vec::new(), None);
    while let Some(&Arm { span, .. }) = arms.peek() {
        let some: Vec<Arm> = arms.by_ref().take(ARMS_PER_CHAIN).collect();
        let none_held: Name = format!("@else{}", span.start).into();
        let mut last = Vec::new();
        if arms.peek().is_some() {
            body.push(bind_hidden(&none_held, truth(false, span)).at(span));
            last.push(set_hidden(&none_held, truth(true, span)).at(span));
        }
        let chain = some.into_iter().rfold(last, |otherwise, arm| match arm.test {
            Some(test) => vec![StmtKind::If(test, arm.body, otherwise).at(arm.span)],
            None => arm.body,
        });
        match is_reached.replace(read(&none_held, span)) {
            Some(is_reached) => body.push(StmtKind::If(is_reached, chain, Vec::new()).at(span)),
            None => body.extend(chain),
        }
    }
    body
}
