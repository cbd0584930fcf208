//! Expressions.

use std::sync::Arc;

use tree_sitter::Node;

use super::scope::{Role, Variable};
use super::smooth::LEFT_TO_THE_RUNTIME;
use super::{Lowering, children, library};
use crate::ir::{Expr, ExprKind, Function, Literal, Operator, Parameter, StmtKind, UnaryOp};
use crate::num::{BinOp, Int, IntType};
use crate::source::Span;

const LAUNCH_VARIABLES: [&str; 4] = ["threadidx", "blockidx", "blockdim", "griddim"];

impl Lowering<'_> {
    pub(super) fn expression(&mut self, node: Node) -> Expr {
        let span = self.span(node);
        let lowered = self.nested(node, |this| this.expression_kind(node, span)).flatten();
        lowered.unwrap_or_else(|| Expr::unknown("this expression is not understood", span))
    }

    pub(super) fn field(&mut self, node: Node, name: &str) -> Option<Expr> {
        node.child_by_field_name(name).map(|child| self.expression(child))
    }

    fn expression_kind(&mut self, node: Node, span: Span) -> Option<Expr> {
        Some(match node.kind() {
            "identifier" | "derived_type_member_expression" => self.designator(node),
            "number_literal" => self.number(node)?,
            "boolean_literal" => Expr::int(self.key(node).starts_with(".true"), span),
            "assumed_size" => Expr::text("*", span),
            "null_literal" => Expr::none(span),
            "parenthesized_expression" => {
                let inner = children(node).into_iter().next()?;
                let value = self.expression(inner);
                let is_array = self.scopes.variable(&self.key(inner)).is_some_and(Variable::is_array);
                if is_array { library("value", [value], span) } else { value }
            }
            "call_expression" => self.application(node)?,
            "extent_specifier" => ExprKind::Slice(self.triplet(node).into()).at(span),
            "array_literal" => {
                let mut items = children(node);
                let ty = items.first().copied().filter(|first| first.kind().ends_with("_type"));
                items.retain(|&item| Some(item) != ty);
                let array = self.constructor(items, span);
                match ty.filter(|ty| ty.kind() == "intrinsic_type") {
                    Some(ty) => library("convert", [array, self.intrinsic_type(ty)], span),
                    None => array,
                }
            }
            "implied_do_loop_expression" => self.implied_loop(node, span)?,
            "math_expression" | "relational_expression" | "logical_expression" | "unary_expression" => {
                self.operation(node, span)?
            }
            _ => return None,
        })
    }

    fn constructor(&mut self, items: Vec<Node>, span: Span) -> Expr {
        library("constructor", items.into_iter().map(|item| self.expression(item)).collect::<Vec<_>>(), span)
    }

    /// `(2 * i, i = 1, n)` in an array constructor: a function of the counter, and the counter's values.
    fn implied_loop(&mut self, node: Node, span: Span) -> Option<Expr> {
        let mut items = children(node);
        let [counter, ref limits @ ..] = children(items.pop()?)[..] else { return None };
        items.retain(|item| item.kind() != "intrinsic_type");
        let (key, place) = (self.key(counter), self.span(counter));
        let count = library("count", self.limits(self.own_counter(&key, place), limits)?, span);
        let parameters = vec![Parameter { name: key.as_str().into(), span: place, ..Parameter::default() }];
        self.scopes.open.push(Default::default());
        self.scopes.declare(key.clone(), Variable::constant(key.into()));
        let body = vec![StmtKind::Return(Some(self.constructor(items, span))).at(span)];
        self.scopes.open.pop();
        let function =
            Function { name: "an implied loop".into(), span, parameters, body, ..Function::default() };
        Some(library("implied_loop", [ExprKind::Lambda(Arc::new(function)).at(span), count], span))
    }

    /// A name, or a component such as `grid%x`.
    fn designator(&mut self, node: Node) -> Expr {
        let (key, span) = (self.key(node), self.span(node));
        if let Some(value) = self.macro_value(node) {
            return default_integer(value, span);
        }
        match (self.scopes.variable(&key), key.split_once('%')) {
            (Some(_), _) => self.value(&key, span),
            (None, Some((owner, axis @ ("x" | "y" | "z")))) if LAUNCH_VARIABLES.contains(&owner) => {
                library(owner, [Expr::int("xyz".find(axis).unwrap_or(0), span)], span)
            }
            (None, Some(_)) => {
                let owner = node.named_child(0).map(|owner| self.expression(owner));
                ExprKind::Unknown("this component is not followed".into(), owner.into_iter().collect())
                    .at(span)
            }
            (None, None) if key == LEFT_TO_THE_RUNTIME => {
                Expr::unknown("the runtime chooses this size", span)
            }
            // A member of a module that is not used here must not be found by its name.
            (None, None) if self.scopes.file_names.contains(key.as_str()) => {
                Expr::unknown(&format!("`{key}` is not declared here"), span)
            }
            (None, None) => ExprKind::Name(key.into()).at(span),
        }
    }

    fn number(&mut self, node: Node) -> Option<Expr> {
        let (key, span) = (self.key(node), self.span(node));
        if let [radix, digits, ""] = key.split(['\'', '"']).collect::<Vec<_>>()[..] {
            let radix = [("b", 2), ("o", 8), ("z", 16)].into_iter().find(|(own, _)| *own == radix)?.1;
            return Some(default_integer(u64::from_str_radix(digits, radix).ok()?.into(), span));
        }
        let digits = key.split('_').next()?;
        let kind = self.field(node, "kind");
        let Ok(value) = digits.parse::<u64>() else {
            let kind = kind.unwrap_or_else(|| Expr::int(if digits.contains('d') { 8 } else { 4 }, span));
            let value = digits.replace('d', "e").parse().ok();
            let value = value.map(|value| ExprKind::Literal(Literal::Float(value)).at(span));
            return Some(library("real_literal", [kind].into_iter().chain(value), span));
        };
        let value = default_integer(value.into(), span);
        Some(match kind {
            Some(kind) => library("int", [value, kind], span),
            None => value,
        })
    }

    /// `a(i)`: an element or a section if `a` is an array, and a call otherwise.
    fn application(&mut self, node: Node) -> Option<Expr> {
        let span = self.span(node);
        let [name, list] = children(node)[..] else { return None };
        let Some(Role::Array { is_listed, .. }) = self.scopes.variable(&self.key(name)).map(|own| &own.role)
        else {
            return Some(self.function_call(name, list, span));
        };
        self.scopes.procedure.accesses += usize::from(!is_listed);
        let subscripts = ExprKind::Tuple(self.arguments(list)).at(self.span(list));
        Some(ExprKind::Index(self.designator(name).into(), subscripts.into()).at(span))
    }

    /// The three parts of `first:last:step`.
    pub(super) fn triplet(&mut self, node: Node) -> [Option<Expr>; 3] {
        let (mut parts, mut at) = ([None, None, None], 0);
        for child in node.children(&mut node.walk()).filter(|child| !child.is_extra()) {
            match parts.get_mut(at) {
                Some(part) if child.is_named() => *part = Some(self.expression(child)),
                _ => at += child.kind().matches(':').count(),
            }
        }
        parts
    }

    fn operation(&mut self, node: Node, span: Span) -> Option<Expr> {
        // A sign in a `data` statement has no fields.
        let symbol = self.key(node.child_by_field_name("operator").or(node.child(0))?);
        if node.child_by_field_name("left").is_none() {
            let operand = self.expression(children(node).pop()?);
            return match symbol.as_str() {
                "+" => Some(operand),
                "-" => Some(ExprKind::Unary(UnaryOp::Negate, operand.into()).at(span)),
                ".not." => Some(ExprKind::Unary(UnaryOp::Not, operand.into()).at(span)),
                _ => None,
            };
        }
        if symbol == "**" {
            let exponent = self.field(node, "right")?;
            return self.power(node.child_by_field_name("left")?, exponent);
        }
        let (left, right) = (self.field(node, "left")?, self.field(node, "right")?);
        let operator = match symbol.as_str() {
            ".and." => return Some(ExprKind::And(left.into(), right.into()).at(span)),
            ".or." => return Some(ExprKind::Or(left.into(), right.into()).at(span)),
            "+" => Operator::Basic(BinOp::Add),
            "-" => Operator::Basic(BinOp::Sub),
            "*" => Operator::Basic(BinOp::Mul),
            "/" => Operator::Basic(BinOp::DivTrunc),
            "<" | ".lt." => Operator::Basic(BinOp::Lt),
            "<=" | ".le." => Operator::Basic(BinOp::Le),
            "==" | ".eq." | ".eqv." => Operator::Basic(BinOp::Eq),
            ">" | ".gt." => Operator::Greater,
            ">=" | ".ge." => Operator::GreaterOrEqual,
            "/=" | ".ne." | ".neqv." => Operator::NotEqual,
            _ => return None,
        };
        Some(Expr::binary(operator, left, right, span))
    }

    /// The grammar groups `a**b**c` from the left, and Fortran from the right.
    fn power(&mut self, base: Node, exponent: Expr) -> Option<Expr> {
        let raise = |base: Expr, exponent: Expr| {
            let span = base.span.to(exponent.span);
            library("power", [base, exponent], span)
        };
        if base.child_by_field_name("operator").is_none_or(|operator| operator.kind() != "**") {
            return Some(raise(self.expression(base), exponent));
        }
        let exponent = raise(self.field(base, "right")?, exponent);
        self.nested(base, |this| this.power(base.child_by_field_name("left")?, exponent))?
    }
}

pub(super) fn default_integer(value: i128, span: Span) -> Expr {
    let ty = if IntType::I32.range().contains(value) { IntType::I32 } else { IntType::I64 };
    Expr::int(Int::fixed_as(value, ty), span)
}
