//! Expressions.
//!
//! CuTe prints a tuple of one as `(4)`, so brackets around one item make a tuple, unless they hold
//! arithmetic or an operator needs them for grouping.

use super::cursor::{Parsed, Parser};
use super::lexer::Kind;
use super::{BASIS, CHAIN, LAYOUT};
use crate::ir::{Argument, ArgumentKind, Expr, ExprKind, Literal, Operator, UnaryOp};
use crate::num::BinOp;

/// How tightly operators bind, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Or,
    And,
    Comparison,
    Chain,
    Layout,
    Bitwise,
    Shift,
    Sum,
    Product,
    Unary,
}

impl Level {
    fn next(self) -> Level {
        match self {
            Level::Or => Level::And,
            Level::And => Level::Comparison,
            Level::Comparison => Level::Chain,
            Level::Chain => Level::Layout,
            Level::Layout => Level::Bitwise,
            Level::Bitwise => Level::Shift,
            Level::Shift => Level::Sum,
            Level::Sum => Level::Product,
            Level::Product | Level::Unary => Level::Unary,
        }
    }
}

#[derive(Clone, Copy)]
enum Infix {
    Or,
    And,
    Chain,
    Layout,
    Plain(Operator),
}

const fn basic(op: BinOp) -> Infix {
    Infix::Plain(Operator::Basic(op))
}

const INFIXES: &[(&str, Level, Infix)] = &[
    ("or", Level::Or, Infix::Or),
    ("||", Level::Or, Infix::Or),
    ("and", Level::And, Infix::And),
    ("&&", Level::And, Infix::And),
    ("==", Level::Comparison, basic(BinOp::Eq)),
    ("!=", Level::Comparison, Infix::Plain(Operator::NotEqual)),
    ("<", Level::Comparison, basic(BinOp::Lt)),
    ("<=", Level::Comparison, basic(BinOp::Le)),
    (">", Level::Comparison, Infix::Plain(Operator::Greater)),
    (">=", Level::Comparison, Infix::Plain(Operator::GreaterOrEqual)),
    ("o", Level::Chain, Infix::Chain),
    ("∘", Level::Chain, Infix::Chain),
    (":", Level::Layout, Infix::Layout),
    ("&", Level::Bitwise, basic(BinOp::And)),
    ("|", Level::Bitwise, basic(BinOp::Or)),
    ("xor", Level::Bitwise, basic(BinOp::Xor)),
    ("<<", Level::Shift, basic(BinOp::Shl)),
    ("+", Level::Sum, basic(BinOp::Add)),
    ("-", Level::Sum, basic(BinOp::Sub)),
    ("*", Level::Product, basic(BinOp::Mul)),
    ("/", Level::Product, basic(BinOp::DivTrunc)),
    ("//", Level::Product, basic(BinOp::DivFloor)),
    ("%", Level::Product, basic(BinOp::RemTrunc)),
];

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        self.at_level(if self.in_template { Level::Chain } else { Level::Or })
    }

    /// An expression whose operators bind at least as tightly as `loosest`.
    pub(super) fn at_level(&mut self, loosest: Level) -> Parsed<Expr> {
        let mut left = self.unary()?;
        let mut previous = None;
        while let Some((width, level, infix)) = self.infix().filter(|&(_, level, _)| level >= loosest) {
            let is_repeated = previous.replace(level) == Some(level);
            match level {
                Level::Layout if is_repeated => {
                    return Err((
                        self.here(),
                        "a layout has one `:`, between its shape and its stride".into(),
                    ));
                }
                Level::Comparison if is_repeated => {
                    return Err((self.here(), "comparisons do not chain; join them with `and`".into()));
                }
                _ => self.descend()?,
            }
            (0..width).for_each(|_| _ = self.advance());
            let right = self.at_level(level.next())?;
            let span = left.span.to(right.span);
            left = match infix {
                Infix::Or => ExprKind::Or(grouped(left).into(), grouped(right).into()).at(span),
                Infix::And => ExprKind::And(grouped(left).into(), grouped(right).into()).at(span),
                Infix::Chain => chain(left, right, is_repeated),
                Infix::Layout => self.layout(left, right),
                Infix::Plain(operator @ (Operator::Basic(BinOp::Eq) | Operator::NotEqual)) => {
                    Expr::binary(operator, grouped_layout(left), grouped_layout(right), span)
                }
                Infix::Plain(operator) => Expr::binary(operator, grouped(left), grouped(right), span),
            };
        }
        Ok(left)
    }

    /// The next operator, and how many tokens spell it.
    fn infix(&self) -> Option<(usize, Level, Infix)> {
        if self.sees(">") && self.sees_at(1, ">") && !self.in_template {
            return Some((2, Level::Shift, basic(BinOp::Shr)));
        }
        INFIXES.iter().find(|row| self.sees(row.0)).map(|&(_, level, infix)| (1, level, infix))
    }

    /// In `(n+1):(1)` the brackets that hold arithmetic make a tuple after all.
    fn layout(&self, shape: Expr, stride: Expr) -> Expr {
        let span = shape.span.to(stride.span);
        let is_single = |side: &Expr| matches!(&side.kind, ExprKind::Tuple(items) if items.len() == 1);
        let either_is_single = is_single(&shape) || is_single(&stride);
        let sides = [shape, stride].map(|side| {
            let span = side.span;
            let is_group = !matches!(side.kind, ExprKind::Tuple(_)) && self.spelling(span).starts_with('(');
            if either_is_single && is_group { Expr::tuple([side], span) } else { side }
        });
        Expr::builtin(LAYOUT, sides, span)
    }

    fn unary(&mut self) -> Parsed<Expr> {
        let start = self.here();
        let (op, level) = if self.eat("-") {
            (UnaryOp::Negate, Level::Unary)
        } else if self.eat("not") {
            (UnaryOp::Not, Level::Comparison)
        } else {
            return self.power();
        };
        self.descend()?;
        let operand = grouped(self.at_level(level)?);
        let span = start.to(operand.span);
        Ok(if op == UnaryOp::Negate {
            negated(operand, span)
        } else {
            ExprKind::Unary(op, operand.into()).at(span)
        })
    }

    fn power(&mut self) -> Parsed<Expr> {
        let base = self.postfix()?;
        if !self.eat("**") {
            return Ok(base);
        }
        self.descend()?;
        let exponent = grouped(self.unary()?);
        let span = base.span.to(exponent.span);
        Ok(Expr::binary(Operator::Power, grouped(base), exponent, span))
    }

    fn postfix(&mut self) -> Parsed<Expr> {
        let mut value = self.primary()?;
        loop {
            let start = value.span;
            let kind = if self.eat("(") {
                ExprKind::Call(grouped_layout(value).into(), self.list(")", Self::argument)?.0)
            } else if self.eat("[") {
                let open = self.last;
                let (items, _) = self.list("]", Self::expression)?;
                let subscript = match <[Expr; 1]>::try_from(items) {
                    Ok([only]) => only,
                    Err(items) => Expr::tuple(items, open.to(self.last)),
                };
                ExprKind::Index(grouped_layout(value).into(), subscript.into())
            } else if self.eat(".") {
                self.descend()?;
                ExprKind::Attribute(grouped_layout(value).into(), self.name("a name")?.into())
            } else if self.eat("@") {
                self.descend()?;
                let axis = Expr::int(self.integer()?, self.last);
                Expr::builtin(BASIS, [grouped(value), axis], start.to(self.last)).kind
            } else if self.sees("{") && self.sees_at(1, "}") {
                // C++ makes a value of a type; here they are one thing.
                self.advance();
                self.advance();
                value.kind
            } else {
                return Ok(value);
            };
            value = kind.at(start.to(self.last));
        }
    }

    pub(super) fn argument(&mut self) -> Parsed<Argument> {
        if !(self.sees_name_at(0) && self.sees_at(1, "=")) {
            return self.expression().map(Argument::from);
        }
        let kind = ArgumentKind::Keyword(self.name("a keyword")?.into());
        self.advance();
        Ok(Argument { kind, value: self.expression()? })
    }

    fn primary(&mut self) -> Parsed<Expr> {
        let start = self.here();
        let literal = match self.rest.first().map(|token| token.kind) {
            Some(Kind::Name) => return self.named(),
            Some(Kind::Symbol("?")) => return self.run_time_entry(),
            Some(Kind::Symbol("!")) if self.sees_at(1, "cute") => return self.mlir_type(),
            Some(Kind::Symbol(open @ ("(" | "["))) => return self.bracketed(open),
            Some(Kind::Integer(value)) => Literal::Int(Box::new(value.into())),
            Some(Kind::Float(value)) => Literal::Float(value),
            Some(Kind::Text) => Literal::Text(self.spelling(self.unquoted(start)).into()),
            _ => return Err(self.expected("a value")),
        };
        self.advance();
        if self.sees_name_at(0) && self.here().start == start.end && !self.sees("o") {
            let message = "a name cannot follow a number; write a product with `*` and a shape as `(4,4)`";
            return Err((start.to(self.here()), message.into()));
        }
        Ok(ExprKind::Literal(literal).at(start))
    }

    fn bracketed(&mut self, open: &str) -> Parsed<Expr> {
        self.advance();
        let start = self.last;
        let (items, has_comma) = self.list(if open == "(" { ")" } else { "]" }, Self::expression)?;
        let is_group = open == "("
            && !has_comma
            && items.first().is_some_and(|only| {
                matches!(only.kind, ExprKind::Binary(..) | ExprKind::And(..) | ExprKind::Or(..))
            });
        let tuple = Expr::tuple(items, start.to(self.last));
        Ok(if is_group { grouped(tuple) } else { tuple })
    }

    fn named(&mut self) -> Parsed<Expr> {
        let start = self.here();
        let mut name = self.name("a value")?;
        // Pasted code keeps its qualifiers.
        while matches!(name, "cute" | "cutlass" | "gl" | "ttgl") && (self.eat(".") || self.eat("::")) {
            name = self.name("a name")?;
        }
        if let Some(printed) = self.printed(name, start)? {
            return Ok(printed);
        }
        let kind = match name {
            "_" | "None" => ExprKind::Literal(Literal::None),
            "true" | "True" => ExprKind::Literal(Literal::Int(Box::new(true.into()))),
            "false" | "False" => ExprKind::Literal(Literal::Int(Box::new(false.into()))),
            _ => ExprKind::Name(name.into()),
        };
        Ok(kind.at(start.to(self.last)))
    }
}

/// The operand of an operator that takes no tuple: brackets around one item only group.
fn grouped(mut operand: Expr) -> Expr {
    let span = operand.span;
    while let ExprKind::Tuple(items) = &mut operand.kind
        && items.len() == 1
    {
        operand = items.remove(0).value;
    }
    operand.kind.at(span)
}

/// An operand that may be a tuple: brackets only group if they hold a `:` or an `o`.
fn grouped_layout(operand: Expr) -> Expr {
    match &operand.kind {
        ExprKind::Tuple(items) if items.iter().all(|item| is_call_of(&item.value, &[LAYOUT, CHAIN])) => {
            grouped(operand)
        }
        _ => operand,
    }
}

fn is_call_of(expr: &Expr, paths: &[&str]) -> bool {
    matches!(&expr.kind, ExprKind::Call(callee, _)
        if matches!(&callee.kind, ExprKind::Builtin(path) if paths.contains(&&**path)))
}

/// `a o b o c` is one call, since the middle part may be the offset of a swizzled layout.
fn chain(mut left: Expr, right: Expr, continues: bool) -> Expr {
    let span = left.span.to(right.span);
    if continues && let ExprKind::Call(_, parts) = &mut left.kind {
        parts.push(grouped_layout(right).into());
        return left.kind.at(span);
    }
    Expr::builtin(CHAIN, [grouped_layout(left), grouped_layout(right)], span)
}

/// The sign belongs to the number in `-1` and in `-1@0`.
fn negated(mut operand: Expr, span: crate::source::Span) -> Expr {
    let is_basis = is_call_of(&operand, &[BASIS]);
    match &mut operand.kind {
        ExprKind::Literal(Literal::Int(value)) => Expr::int(-&**value, span),
        ExprKind::Call(_, parts) if is_basis && !parts.is_empty() => {
            let scale = parts.remove(0).value;
            parts.insert(0, negated(scale, span).into());
            operand.kind.at(span)
        }
        _ => ExprKind::Unary(UnaryOp::Negate, operand.into()).at(span),
    }
}
