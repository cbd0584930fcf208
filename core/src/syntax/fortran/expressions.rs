//! Expressions.

use tree_sitter::Node;

use super::{Lowering, children, library};
use crate::ir::{Argument, ArgumentKind, Expr, ExprKind, Operator, StmtKind, UnaryOp};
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
            "parenthesized_expression" => self.expression(children(node).into_iter().next()?),
            "call_expression" => self.application(node)?,
            "extent_specifier" => ExprKind::Slice(self.triplet(node).into()).at(span),
            "array_literal" => {
                let items = children(node);
                let is_plain = |item: &Node| {
                    item.kind().ends_with("_literal")
                        || item.kind().ends_with("_expression")
                        || item.kind() == "identifier"
                };
                items.iter().all(is_plain).then_some(())?;
                library(
                    "constructor",
                    items.into_iter().map(|item| self.expression(item)).collect::<Vec<_>>(),
                    span,
                )
            }
            "math_expression" | "relational_expression" | "logical_expression" | "unary_expression" => {
                self.operation(node, span)?
            }
            _ => return None,
        })
    }

    /// A name, or a component such as `grid%x`.
    fn designator(&mut self, node: Node) -> Expr {
        let (key, span) = (self.key(node), self.span(node));
        if let Some(value) = self.macro_value(node) {
            return default_integer(value, span);
        }
        let name = |name: &str| ExprKind::Name(name.into()).at(span);
        match (self.scopes.variable(&key), key.split_once('%')) {
            (Some(grid), _) if grid.is_dim3 => {
                Expr::tuple(["x", "y", "z"].map(|axis| name(&format!("{}%{axis}", grid.name))), span)
            }
            (Some(variable), _) => name(&variable.name),
            (None, Some((owner, axis @ ("x" | "y" | "z")))) if LAUNCH_VARIABLES.contains(&owner) => {
                library(owner, [Expr::int("xyz".find(axis).unwrap_or(0), span)], span)
            }
            (None, Some(_)) => {
                let owner = node.named_child(0).map(|owner| self.expression(owner));
                ExprKind::Unknown("this component is not followed".into(), owner.into_iter().collect())
                    .at(span)
            }
            // A variable of a module that is not used here must not be found by its name.
            (None, None) if self.scopes.file_variables.contains(key.as_str()) => {
                Expr::unknown(&format!("`{key}` is not declared here"), span)
            }
            (None, None) => name(&key),
        }
    }

    fn number(&mut self, node: Node) -> Option<Expr> {
        let (key, span) = (self.key(node), self.span(node));
        let digits = key.split('_').next()?;
        let kind = self.field(node, "kind");
        let Ok(value) = digits.parse::<u64>() else {
            let kind = kind.unwrap_or_else(|| Expr::int(if digits.contains('d') { 8 } else { 4 }, span));
            let whole = digits.replace('d', "e").parse::<f64>().ok().filter(|value| value.fract() == 0.0);
            let whole = whole.filter(|&value| value < 1e18).map(|value| Expr::int(value as i128, span));
            return Some(library("real_literal", [kind].into_iter().chain(whole), span));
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
        let [callee, list] = children(node)[..] else { return None };
        let key = self.key(callee);
        let arguments = self.arguments(list);
        if self.scopes.variable(&key).is_some_and(|variable| variable.is_array) {
            let subscripts = ExprKind::Tuple(arguments).at(self.span(list));
            return Some(ExprKind::Index(self.designator(callee).into(), subscripts.into()).at(span));
        }
        let is_known = self.scopes.procedures.contains_key(&key);
        let outputs = if is_known { self.outputs(callee, list, &arguments) } else { Vec::new() };
        let call = ExprKind::Call(self.callee(callee).into(), arguments).at(span);
        if outputs.is_empty() {
            return Some(call);
        }
        let outputs = outputs.into_iter().filter_map(|output| match output {
            StmtKind::Assign(target, value) => Some(ExprKind::Assign(target.into(), value.into()).at(span)),
            _ => None,
        });
        Some(library("first", std::iter::once(call).chain(outputs), span))
    }

    pub(super) fn callee(&mut self, name: Node) -> Expr {
        let key = self.key(name);
        if self.scopes.procedures.contains_key(&key) {
            ExprKind::Name(key.into()).at(self.span(name))
        } else {
            self.expression(name)
        }
    }

    pub(super) fn arguments(&mut self, list: Node) -> Vec<Argument> {
        let argument =
            |item: Node| match (item.child_by_field_name("name"), item.child_by_field_name("value")) {
                (Some(name), Some(value)) if item.kind() == "keyword_argument" => Argument {
                    kind: ArgumentKind::Keyword(self.key(name).into()),
                    value: self.expression(value),
                },
                _ => self.expression(item).into(),
            };
        children(list).into_iter().map(argument).collect()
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
        let symbol = self.key(node.child_by_field_name("operator")?);
        if let Some(operand) = self.field(node, "argument") {
            return match symbol.as_str() {
                "+" => Some(operand),
                "-" => Some(ExprKind::Unary(UnaryOp::Negate, operand.into()).at(span)),
                ".not." => Some(ExprKind::Unary(UnaryOp::Not, operand.into()).at(span)),
                _ => None,
            };
        }
        let (left, right) = (self.field(node, "left")?, self.field(node, "right")?);
        let operator = match symbol.as_str() {
            ".and." => return Some(ExprKind::And(left.into(), right.into()).at(span)),
            ".or." => return Some(ExprKind::Or(left.into(), right.into()).at(span)),
            "+" => Operator::Basic(BinOp::Add),
            "-" => Operator::Basic(BinOp::Sub),
            "*" => Operator::Basic(BinOp::Mul),
            "/" => Operator::Basic(BinOp::DivTrunc),
            "**" => Operator::Power,
            "<" | ".lt." => Operator::Basic(BinOp::Lt),
            "<=" | ".le." => Operator::Basic(BinOp::Le),
            "==" | ".eq." | ".eqv." => Operator::Basic(BinOp::Eq),
            ">" | ".gt." => Operator::Greater,
            ">=" | ".ge." => Operator::GreaterOrEqual,
            "/=" | ".ne." | ".neqv." => Operator::NotEqual,
            _ => return None,
        };
        // The grammar groups `a**b**c` from the left, and Fortran from the right.
        let is_chain =
            operator == Operator::Power && node.child_by_field_name("left")?.kind() == "math_expression";
        Some(match left.kind {
            ExprKind::Binary(Operator::Power, base, exponent) if is_chain => {
                let inner = exponent.span.to(right.span);
                Expr::binary(operator, *base, Expr::binary(operator, *exponent, right, inner), span)
            }
            _ => Expr::binary(operator, left, right, span),
        })
    }
}

pub(super) fn default_integer(value: i128, span: Span) -> Expr {
    let ty = if IntType::I32.range().contains(value) { IntType::I32 } else { IntType::I64 };
    Expr::int(Int::fixed_as(value, ty), span)
}
