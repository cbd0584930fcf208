//! Expressions.

use tree_sitter::Node;

use super::name::{number, variable};
use super::place::{address, assignment, compound_assignment, is_repeatable};
use super::typing::{in_common_type, unevaluated, with_literals_wrapped};
use super::{Lowerer, Meaning, child_of_kind, children, field};
use crate::ir::{Argument, ArgumentKind, Clause, Expr, ExprKind, Operator, Target, UnaryOp};
use crate::num::{BinOp, IntType};
use crate::source::Span;
use crate::syntax::cpp::smooth::BRACED;

const CASTS: [&str; 4] = ["static_cast", "reinterpret_cast", "const_cast", "dynamic_cast"];

/// A subscript that is subscripted in turn.
pub(super) const ROW: &str = "cpp.row";

fn operator(symbol: &str) -> Option<Operator> {
    Some(Operator::Basic(match symbol {
        "+" => BinOp::Add,
        "-" => BinOp::Sub,
        "*" => BinOp::Mul,
        "/" => BinOp::DivTrunc,
        "%" => BinOp::RemTrunc,
        "&" | "bitand" => BinOp::And,
        "|" | "bitor" => BinOp::Or,
        "^" | "xor" => BinOp::Xor,
        "<<" => BinOp::Shl,
        ">>" => BinOp::Shr,
        "<" => BinOp::Lt,
        "<=" => BinOp::Le,
        "==" => BinOp::Eq,
        ">" => return Some(Operator::Greater),
        ">=" => return Some(Operator::GreaterOrEqual),
        "!=" | "not_eq" => return Some(Operator::NotEqual),
        _ => return None,
    }))
}

pub(super) fn unary(op: UnaryOp, operand: Expr, span: Span) -> Expr {
    ExprKind::Unary(op, Box::new(operand)).at(span)
}

/// Anything narrower than `int` is widened before arithmetic.
fn promoted(operand: Expr) -> Expr {
    match operand.kind {
        ExprKind::Binary(operator, ..) if !operator.is_comparison() => operand,
        _ => {
            let span = operand.span;
            unary(UnaryOp::Promote, operand, span)
        }
    }
}

/// `&&` and `||` give 0 or 1, where the IR's give one of their operands.
fn boolean(operand: Expr) -> Expr {
    let span = operand.span;
    match operand.kind {
        ExprKind::Binary(operator, ..) if operator.is_comparison() => operand,
        ExprKind::And(..) | ExprKind::Or(..) | ExprKind::Unary(UnaryOp::Not, _) => operand,
        _ => unary(UnaryOp::Not, unary(UnaryOp::Not, operand, span), span),
    }
}

pub(super) fn arithmetic(operator: Operator, left: Expr, right: Expr, span: Span) -> Expr {
    match operator {
        _ if operator.is_comparison() => Expr::binary(operator, left, right, span),
        // A shift has the type of its left operand alone.
        Operator::Basic(BinOp::Shl | BinOp::Shr) => {
            let at = right.span;
            Expr::binary(operator, promoted(left), Expr::builtin("cpp.shift_count", [right], at), span)
        }
        _ => Expr::binary(operator, promoted(left), promoted(right), span),
    }
}

/// A call of a builtin whose first arguments are fixed.
pub(super) fn builtin_with(
    path: &str,
    fixed: impl IntoIterator<Item = Expr>,
    rest: Vec<Argument>,
    span: Span,
) -> Expr {
    let arguments = fixed.into_iter().map(Argument::from).chain(rest).collect();
    ExprKind::Call(Box::new(ExprKind::Builtin(path.into()).at(span)), arguments).at(span)
}

fn element(pointer: Expr, span: Span) -> Expr {
    ExprKind::Index(Box::new(pointer), Box::new(number(0, IntType::I32, span))).at(span)
}

impl<'t> Lowerer<'t> {
    pub(super) fn expr(&mut self, node: Node<'t>) -> Expr {
        let span = self.span(node);
        match self.nested(span, |this| this.try_expr(node, span)) {
            Some(Some(expr)) => with_literals_wrapped(expr),
            Some(None) => {
                Expr::unknown(&format!("this {} is not modelled", node.kind().replace('_', " ")), span)
            }
            None => Expr::unknown("this expression is nested too deeply", span),
        }
    }

    pub(super) fn expr_at(&mut self, node: Node<'t>, name: &str) -> Option<Expr> {
        Some(self.expr(field(node, name)?))
    }

    fn try_expr(&mut self, node: Node<'t>, span: Span) -> Option<Expr> {
        Some(match node.kind() {
            "identifier"
            | "qualified_identifier"
            | "type_identifier"
            | "primitive_type"
            | "this"
            | "null" => self.path(self.tokens(node), span),
            "number_literal"
            | "char_literal"
            | "string_literal"
            | "concatenated_string"
            | "true"
            | "false" => self.word(self.tokens(node).first()?),
            "type_descriptor" => self.type_of(node),
            // The brackets stay in the span, so that a cast can be written before them, unless a macro wrote them.
            "parenthesized_expression" => {
                let (inner, open) = (self.expr(node.named_child(0)?), self.tokens(node).first()?);
                if open.end - open.start == 1 { Expr { span, ..inner } } else { inner }
            }
            "initializer_list" => builtin_with("cpp.braces", [], self.arguments(node), span),
            "comma_expression" => {
                Expr::builtin("cpp.last", [self.expr_at(node, "left")?, self.expr_at(node, "right")?], span)
            }
            "binary_expression" => self.streamed(node, false).or_else(|| self.binary(node, span))?,
            "unary_expression" | "pointer_expression" => self.prefix(node, span)?,
            "update_expression" => self.update(node, span, true)?,
            "assignment_expression" => {
                let (place, value) = (self.expr_at(node, "left")?, self.expr_at(node, "right")?);
                match self.text(field(node, "operator")?).strip_suffix('=').and_then(operator) {
                    Some(operator) => compound_assignment(operator, place, value, span),
                    None => assignment(place, value, span),
                }
            }
            "conditional_expression" => {
                let [condition, then, otherwise] =
                    ["condition", "consequence", "alternative"].map(|part| self.expr_at(node, part));
                let condition = condition?;
                let [then, otherwise] = in_common_type(then?, otherwise?);
                let choice =
                    |condition| ExprKind::Conditional(Box::new([condition, then, otherwise])).at(span);
                if self.in_constant && is_repeatable(&condition) {
                    Expr::builtin("cpp.decided", [condition.clone(), choice(condition)], span)
                } else {
                    choice(condition)
                }
            }
            "field_expression" => {
                let object = self.expr_at(node, "argument")?;
                let through_pointer =
                    self.text(field(node, "operator")?) == "->" && !self.tokens(node).first()?.is("this");
                let at = object.span;
                self.member(
                    if through_pointer { element(object, at) } else { object },
                    self.tokens(node).last()?,
                )
            }
            "subscript_expression" => {
                let (object, index) =
                    (self.expr_at(node, "argument")?, self.expr(field(node, "indices")?.named_child(0)?));
                let object = match object.kind {
                    ExprKind::Index(rows, row) => Expr::builtin(ROW, [*rows, *row], object.span),
                    _ => object,
                };
                ExprKind::Index(Box::new(object), Box::new(index)).at(span)
            }
            "call_expression" => self.call(node, span)?,
            "compound_literal_expression" => {
                let (ty, braces) = (field(node, "type")?, field(node, "value")?);
                if self.text(ty) == BRACED {
                    return Some(self.expr(braces));
                }
                builtin_with("cpp.construct_listed", [self.expr(ty)], self.arguments(braces), span)
            }
            "cast_expression" => self.c_style_cast(node, span)?,
            "sizeof_expression" | "alignof_expression" => {
                let operand = self.expr(field(node, "type").or(field(node, "value"))?);
                let path = match self.tokens(node) {
                    [_, dots, ..] if dots.is("...") => "cpp.pack_size",
                    [word, ..] if word.is("sizeof") => "cpp.sizeof",
                    _ => "cpp.alignof",
                };
                Expr::builtin(path, [unevaluated(operand)], span)
            }
            "new_expression" => {
                let ty = self.expr_at(node, "type")?;
                match field(node, "declarator") {
                    Some(length) => {
                        Expr::builtin("cpp.new_array", [ty, self.expr_at(length, "length")?], span)
                    }
                    None => return None,
                }
            }
            "fold_expression" => self.fold(node, span)?,
            "lambda_expression" => ExprKind::Lambda(self.lambda(node)?.into()).at(span),
            "gnu_asm_expression" => self.assembly(node, span)?,
            _ => return None,
        })
    }

    /// `out << a << "text"` or `in >> a >> b`, of any length. `None` if it may be a shift, which no code
    /// writes as a whole statement.
    pub(super) fn streamed(&mut self, node: Node<'t>, is_statement: bool) -> Option<Expr> {
        let symbol = |node: Node<'t>| Some(self.text(field(node, "operator")?));
        let direction = symbol(node).filter(|symbol| matches!(*symbol, "<<" | ">>"))?;
        let (mut stream, mut items) = (node, Vec::new());
        while stream.kind() == "binary_expression" && symbol(stream) == Some(direction) {
            items.push(field(stream, "right")?);
            stream = field(stream, "left")?;
        }
        let has_text = items.iter().any(|item| item.kind().contains("string"));
        (is_statement || has_text || self.text(stream).ends_with("cin")).then_some(())?;
        let mut parts = vec![self.expr(stream)];
        for item in items.into_iter().rev() {
            let (span, item) = (self.span(item), self.expr(item));
            let read = || Expr::unknown("it is read from the input", span);
            parts.push(if direction == ">>" { assignment(item, read(), span) } else { item });
        }
        Some(ExprKind::Unknown("streams are not followed".into(), parts).at(self.span(node)))
    }

    fn binary(&mut self, node: Node<'t>, span: Span) -> Option<Expr> {
        let (left, right) = (self.expr_at(node, "left")?, self.expr_at(node, "right")?);
        Some(match self.text(field(node, "operator")?) {
            "&&" | "and" => ExprKind::And(Box::new(boolean(left)), Box::new(boolean(right))).at(span),
            "||" | "or" => ExprKind::Or(Box::new(boolean(left)), Box::new(boolean(right))).at(span),
            symbol => arithmetic(operator(symbol)?, left, right, span),
        })
    }

    fn prefix(&mut self, node: Node<'t>, span: Span) -> Option<Expr> {
        let operand = self.expr_at(node, "argument")?;
        Some(match self.text(field(node, "operator")?) {
            "-" => unary(UnaryOp::Negate, promoted(operand), span),
            "~" | "compl" => unary(UnaryOp::Invert, promoted(operand), span),
            "!" | "not" => unary(UnaryOp::Not, operand, span),
            "*" if self.tokens(node).last()?.is("this") => operand,
            "*" => element(operand, span),
            "&" => address(operand, span),
            _ => promoted(operand),
        })
    }

    /// `++x`, `x--` and the like.
    pub(super) fn update(&mut self, node: Node<'t>, span: Span, is_used: bool) -> Option<Expr> {
        let (place, symbol) = (self.expr_at(node, "argument")?, field(node, "operator")?);
        let (step, back) =
            if self.text(symbol) == "++" { (BinOp::Add, BinOp::Sub) } else { (BinOp::Sub, BinOp::Add) };
        let one = || number(1, IntType::I32, span);
        let updated = compound_assignment(Operator::Basic(step), place, one(), span);
        let gives_old = is_used && symbol.start_byte() > node.start_byte();
        Some(if gives_old { arithmetic(Operator::Basic(back), updated, one(), span) } else { updated })
    }

    /// The grammar reads `(a) - b` and `(a) * b` either way, so the declaration of `a` decides.
    fn c_style_cast(&mut self, node: Node<'t>, span: Span) -> Option<Expr> {
        let (ty, value) = (field(node, "type")?, field(node, "value")?);
        if let [name] = self.tokens(ty)
            && matches!(self.meaning(&name.text), Some(Meaning::Variable | Meaning::Member(_)))
            && matches!(value.kind(), "unary_expression" | "pointer_expression")
        {
            let operator = operator(self.text(field(value, "operator")?))?;
            return Some(arithmetic(operator, self.word(name), self.expr_at(value, "argument")?, span));
        }
        Some(Expr::builtin("cpp.cast", [self.type_of(ty), self.expr(value)], span))
    }

    fn call(&mut self, node: Node<'t>, span: Span) -> Option<Expr> {
        let function = field(node, "function")?;
        let list = field(node, "arguments")?;
        // `std::min({a, b, c})`
        let is_extreme =
            self.tokens(function).last()?.is_any(&["min", "max"]) && list.named_child_count() == 1;
        let braced = child_of_kind(list, "initializer_list").filter(|_| is_extreme);
        let mut arguments = self.arguments(braced.unwrap_or(list));
        if let [word] = self.tokens(function) {
            let name = self.bare_name(word);
            if CASTS.contains(&&*name) {
                let (ty, value) = (self.template_arguments(word).pop()?.value, arguments.pop()?.value);
                if &*name == "reinterpret_cast" && self.casts_to_reference(word) {
                    let pointer = Expr::builtin("cpp.pointer", [ty], span);
                    return Some(element(
                        Expr::builtin("cpp.cast", [pointer, address(value, span)], span),
                        span,
                    ));
                }
                return Some(Expr::builtin("cpp.cast", [ty, value], span));
            } else if &*name == "decltype" || matches!(self.meaning(&name), Some(Meaning::Type)) {
                return Some(builtin_with("cpp.construct", [self.word(word)], arguments, span));
            }
        }
        let callee = self.expr(function);
        // `Layout<S, D>(shape, stride)` makes a layout, and does not evaluate one.
        let last = self.tokens(function).last()?;
        if self.folded(last).is_some() && self.bare_name(last).ends_with("Layout") {
            return Some(builtin_with("cpp.construct", [callee], arguments, span));
        }
        Some(match child_of_kind(node, "kernel_call_syntax") {
            Some(launch) => {
                let sizes = ExprKind::Tuple(self.arguments(launch)).at(self.span(launch));
                builtin_with("cuda.launch", [callee, sizes], arguments, span)
            }
            None => ExprKind::Call(Box::new(callee), arguments).at(span),
        })
    }

    pub(super) fn arguments(&mut self, list: Node<'t>) -> Vec<Argument> {
        children(list).into_iter().map(|item| self.argument(item)).collect()
    }

    pub(super) fn argument(&mut self, node: Node<'t>) -> Argument {
        match (node.kind(), node.named_child(0), field(node, "value")) {
            ("parameter_pack_expansion", Some(pattern), _) => {
                Argument { kind: ArgumentKind::Spread, value: self.expansion(pattern) }
            }
            ("initializer_pair", Some(designator), Some(value)) => {
                let name = self.tokens(designator).last().map_or("", |name| &name.text);
                Argument { kind: ArgumentKind::Keyword(name.into()), value: self.expr(value) }
            }
            _ => self.expr(node).into(),
        }
    }

    /// The items of `pattern...`: the pattern once for each item of the pack that it names.
    pub(super) fn expansion(&mut self, pattern: Node<'t>) -> Expr {
        let (span, item) = (self.span(pattern), self.expr(pattern));
        match self.packs_in(self.tokens(pattern)).last() {
            _ if matches!(item.kind, ExprKind::Name(_)) => item,
            Some(pack) => {
                let each = Clause::For(Target::Bind(pack.clone(), span), variable(pack, span));
                ExprKind::Comprehension(Box::new(item), vec![each]).at(span)
            }
            None => Expr::unknown("this pack expansion is not modelled", span),
        }
    }
}
