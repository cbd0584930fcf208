//! Expressions, and the targets of assignments.

use tree_sitter::Node;

use super::{BROKEN_LINE, Lowering, children, fields, first_child, has_token};
use crate::ir::{Argument, ArgumentKind, Clause, Expr, ExprKind, Name, Operator, Target, UnaryOp};
use crate::num::BinOp;
use crate::source::Span;

/// Holds the middle operand of `a < b < c`. No Python name can collide with it.
const COMPARED: &str = "<compared>";

pub(super) fn operator(symbol: &str) -> Option<Operator> {
    Some(Operator::Basic(match symbol {
        "+" => BinOp::Add,
        "-" => BinOp::Sub,
        "*" => BinOp::Mul,
        "//" => BinOp::DivFloor,
        "%" => BinOp::RemFloor,
        "&" => BinOp::And,
        "|" => BinOp::Or,
        "^" => BinOp::Xor,
        "<<" => BinOp::Shl,
        ">>" => BinOp::Shr,
        "<" => BinOp::Lt,
        "<=" => BinOp::Le,
        "==" => BinOp::Eq,
        ">" => return Some(Operator::Greater),
        ">=" => return Some(Operator::GreaterOrEqual),
        "!=" => return Some(Operator::NotEqual),
        "**" => return Some(Operator::Power),
        "/" => return Some(Operator::FloatDivide),
        "@" => return Some(Operator::MatrixMultiply),
        "is" | "is not" => return Some(Operator::Is),
        "in" | "not in" => return Some(Operator::In),
        _ => return None,
    }))
}

/// Joins operands from the left. Each comes with its span including any brackets.
fn chain(op: BinOp, operands: impl Iterator<Item = (Expr, Span)>) -> Option<(Expr, Span)> {
    operands.reduce(|(left, first), (right, last)| {
        (Expr::binary(Operator::Basic(op), left, right, first.to(last)), first.to(last))
    })
}

impl Lowering<'_> {
    pub(super) fn expression(&mut self, node: Node) -> Expr {
        let lowered = self.nested(node, 1, |this| this.expression_of_kind(node));
        match lowered {
            Some(Some(expression)) => expression,
            Some(None) => Expr::unknown(BROKEN_LINE, self.span(node)),
            None => Expr::unknown("this expression is nested too deeply", self.span(node)),
        }
    }

    pub(super) fn field(&mut self, node: Node, field: &str) -> Expr {
        match node.child_by_field_name(field) {
            Some(child) => self.expression(child),
            None => Expr::unknown(BROKEN_LINE, self.span(node)),
        }
    }

    fn boxed(&mut self, node: Node, field: &str) -> Box<Expr> {
        Box::new(self.field(node, field))
    }

    /// `None` where the tree is malformed.
    fn expression_of_kind(&mut self, node: Node) -> Option<Expr> {
        let span = self.span(node);
        let kind = match node.kind() {
            "identifier" if self.is_in_hole(node) => return None,
            "identifier" => ExprKind::Name(self.name(node)),
            "integer" => return Some(self.integer(node)),
            "float" => return Some(self.float(node)),
            "string" | "concatenated_string" => return Some(self.string(node)),
            "true" | "false" => return Some(Expr::int(node.kind() == "true", span)),
            "none" => return Some(Expr::none(span)),
            "ellipsis" => ExprKind::Name("Ellipsis".into()),
            // A star that the grammar attached to the first operand: `arguments` has seen it.
            "list_splat" => return Some(self.expression(first_child(node)?)),
            "parenthesized_expression" | "type" | "await" => {
                return Some(self.expression(first_child(node)?));
            }
            "attribute" => {
                let name = self.name(node.child_by_field_name("attribute")?);
                ExprKind::Attribute(self.boxed(node, "object"), name)
            }
            "subscript" => ExprKind::Index(self.boxed(node, "value"), Box::new(self.subscript(node)?)),
            "slice" => self.slice(node),
            "call" => {
                let callee = self.boxed(node, "function");
                let list = node.child_by_field_name("arguments")?;
                let items = if list.kind() == "argument_list" { children(list) } else { vec![list] };
                ExprKind::Call(callee, self.arguments(items))
            }
            "tuple" | "expression_list" | "pattern_list" => ExprKind::Tuple(self.arguments(children(node))),
            "list" => ExprKind::List(self.arguments(children(node))),
            "set" => {
                let items = ExprKind::Tuple(self.arguments(children(node))).at(span);
                return Some(Expr::builtin("builtins.set", [items], span));
            }
            "dictionary" => ExprKind::Dict(children(node).into_iter().map(|item| self.entry(item)).collect()),
            "pair" => return Some(Expr::tuple([self.field(node, "key"), self.field(node, "value")], span)),
            "list_comprehension" | "generator_expression" => self.comprehension(node)?,
            "set_comprehension" | "dictionary_comprehension" => {
                let builder =
                    if node.kind() == "set_comprehension" { "builtins.set" } else { "builtins.dict" };
                return Some(Expr::builtin(builder, [self.comprehension(node)?.at(span)], span));
            }
            "not_operator" => ExprKind::Unary(UnaryOp::Not, self.boxed(node, "argument")),
            "unary_operator" => match node.child_by_field_name("operator")?.kind() {
                "-" => ExprKind::Unary(UnaryOp::Negate, self.boxed(node, "argument")),
                "~" => ExprKind::Unary(UnaryOp::Invert, self.boxed(node, "argument")),
                _ => return Some(self.field(node, "argument")),
            },
            "binary_operator" => match node.child_by_field_name("operator")?.kind() {
                "&" => return self.bitwise(node),
                symbol => {
                    ExprKind::Binary(operator(symbol)?, self.boxed(node, "left"), self.boxed(node, "right"))
                }
            },
            "boolean_operator" => match node.child_by_field_name("operator")?.kind() {
                "and" => ExprKind::And(self.boxed(node, "left"), self.boxed(node, "right")),
                _ => ExprKind::Or(self.boxed(node, "left"), self.boxed(node, "right")),
            },
            "comparison_operator" => return self.comparison(node),
            "conditional_expression" => self.conditional(node)?,
            "lambda" => ExprKind::Lambda(self.lambda(node)),
            "named_expression" => self.assignment_value(node, "name", "value")?,
            "assignment" => self.assignment_value(node, "left", "right")?,
            "yield" => return Some(self.yielded(node)),
            "generic_type" | "union_type" | "member_type" => self.type_expression(node)?,
            _ => return None,
        };
        Some(kind.at(span))
    }

    fn assignment_value(&mut self, node: Node, target: &str, value: &str) -> Option<ExprKind> {
        let target = self.target(node.child_by_field_name(target)?);
        Some(ExprKind::Assign(Box::new(target), self.boxed(node, value)))
    }

    fn conditional(&mut self, node: Node) -> Option<ExprKind> {
        let [then, condition, otherwise] = children(node).try_into().ok()?;
        let (condition, otherwise) = (self.expression(condition), self.expression(otherwise));
        if then.kind() != "named_expression" {
            return Some(ExprKind::Conditional(Box::new([condition, self.expression(then), otherwise])));
        }
        // The grammar reads `x := a if c else b` as `(x := a) if c else b`.
        let value = ExprKind::Conditional(Box::new([condition, self.field(then, "value"), otherwise]));
        let target = self.target(then.child_by_field_name("name")?);
        Some(ExprKind::Assign(Box::new(target), Box::new(value.at(self.span(node)))))
    }

    /// The grammar binds `^` more tightly than `&`, and Python the other way round, so a run of
    /// the two is taken apart and put together again.
    fn bitwise(&mut self, node: Node) -> Option<Expr> {
        let mut terms = vec![Vec::new()];
        let mut pending = vec![node];
        while let Some(part) = pending.pop() {
            let symbol = part.child_by_field_name("operator");
            match symbol.filter(|symbol| matches!(symbol.kind(), "&" | "^")) {
                Some(symbol) => {
                    pending.extend([
                        part.child_by_field_name("right")?,
                        symbol,
                        part.child_by_field_name("left")?,
                    ]);
                }
                None if part.kind() == "^" => terms.push(Vec::new()),
                None if part.kind() == "&" => {}
                None => terms.last_mut()?.push(part),
            }
        }
        self.nested(node, terms.iter().map(Vec::len).sum(), |this| {
            let term = |factors: Vec<Node>| {
                chain(
                    BinOp::And,
                    factors.into_iter().map(|factor| (this.expression(factor), this.span(factor))),
                )
            };
            Some(chain(BinOp::Xor, terms.into_iter().filter_map(term))?.0)
        })?
    }

    fn comparison(&mut self, node: Node) -> Option<Expr> {
        let span = self.span(node);
        let symbols = fields(node, "operators");
        let operands = children(node);
        self.nested(node, symbols.len(), |this| {
            let mut left = this.expression(*operands.first()?);
            let mut result = None;
            for (index, (symbol, right)) in symbols.iter().zip(operands.iter().skip(1)).enumerate() {
                let mut right = this.expression(*right);
                let next = match right.kind {
                    ExprKind::Name(_) | ExprKind::Literal(_) => right.clone(),
                    _ if index + 1 == symbols.len() => Expr::none(span),
                    _ => {
                        let (keep, at) = (Box::new(Target::Bind(COMPARED.into(), span)), right.span);
                        right = ExprKind::Assign(keep, Box::new(right)).at(at);
                        ExprKind::Name(COMPARED.into()).at(at)
                    }
                };
                let mut test =
                    Expr::binary(operator(symbol.kind())?, std::mem::replace(&mut left, next), right, span);
                if symbol.kind().contains("not") {
                    test = ExprKind::Unary(UnaryOp::Not, Box::new(test)).at(span);
                }
                result = Some(match result {
                    Some(earlier) => ExprKind::And(Box::new(earlier), Box::new(test)).at(span),
                    None => test,
                });
            }
            result
        })?
    }

    fn subscript(&mut self, node: Node) -> Option<Expr> {
        let items = fields(node, "subscript");
        let span = self.span(*items.first()?).to(self.span(*items.last()?));
        Some(match items[..] {
            [only] if !has_token(node, ",") && !self.text(only).starts_with('*') => self.expression(only),
            _ => ExprKind::Tuple(self.arguments(items)).at(span),
        })
    }

    fn slice(&mut self, node: Node) -> ExprKind {
        let mut parts = [None, None, None];
        let mut colons = 0;
        for child in node.children(&mut node.walk()).filter(|child| !child.is_extra()) {
            match (child.kind(), parts.get_mut(colons)) {
                (":", _) => colons += 1,
                (_, Some(part)) => *part = Some(self.expression(child)),
                (_, None) => {}
            }
        }
        ExprKind::Slice(Box::new(parts))
    }

    fn arguments(&mut self, items: Vec<Node>) -> Vec<Argument> {
        let mut argument = |item: Node| match (item.kind(), item.child_by_field_name("name")) {
            ("keyword_argument", Some(name)) => {
                Argument { kind: ArgumentKind::Keyword(self.name(name)), value: self.field(item, "value") }
            }
            ("dictionary_splat", _) => {
                Argument { kind: ArgumentKind::SpreadKeywords, value: self.entry(item).1 }
            }
            // The parser may not have been shown the star: see `repair`.
            _ if self.text(item).starts_with('*')
                || self.text[..item.start_byte()].trim_end_matches(' ').ends_with('*') =>
            {
                Argument { kind: ArgumentKind::Spread, value: self.expression(item) }
            }
            _ => self.expression(item).into(),
        };
        items.into_iter().map(&mut argument).collect()
    }

    fn entry(&mut self, item: Node) -> (Option<Expr>, Expr) {
        match item.kind() {
            "pair" => (Some(self.field(item, "key")), self.field(item, "value")),
            _ => (None, self.expression(first_child(item).unwrap_or(item))),
        }
    }

    fn comprehension(&mut self, node: Node) -> Option<ExprKind> {
        let clauses = children(node);
        self.nested(node, clauses.len(), |this| {
            let mut clause = |clause: &Node| match clause.kind() {
                "for_in_clause" => Some(Clause::For(
                    this.target(clause.child_by_field_name("left")?),
                    this.field(*clause, "right"),
                )),
                _ => Some(Clause::If(this.expression(first_child(*clause)?))),
            };
            let clauses = clauses.iter().skip(1).map(&mut clause).collect::<Option<_>>()?;
            Some(ExprKind::Comprehension(this.boxed(node, "body"), clauses))
        })?
    }

    /// The grammar has nodes of its own for `a[b]`, `a | b` and `a.b` in an annotation.
    fn type_expression(&mut self, node: Node) -> Option<ExprKind> {
        let [left, right] = children(node).try_into().ok()?;
        let base = Box::new(self.expression(left));
        Some(match node.kind() {
            "member_type" => ExprKind::Attribute(base, self.text(right).into()),
            "union_type" => ExprKind::Binary(operator("|")?, base, Box::new(self.expression(right))),
            _ => match children(right)[..] {
                [only] => ExprKind::Index(base, Box::new(self.expression(only))),
                _ => {
                    let items = ExprKind::Tuple(self.arguments(children(right))).at(self.span(right));
                    ExprKind::Index(base, Box::new(items))
                }
            },
        })
    }

    pub(super) fn target(&mut self, node: Node) -> Target {
        self.nested(node, 1, |this| this.target_of_kind(node)).flatten().unwrap_or(Target::Discard)
    }

    fn target_of_kind(&mut self, node: Node) -> Option<Target> {
        let span = self.span(node);
        Some(match node.kind() {
            "identifier" => match self.text(node) {
                "_" => Target::Discard,
                name if self.scope.outer_names.iter().any(|outer| **outer == *name) => {
                    Target::Update(name.into(), span)
                }
                name => {
                    let name: Name = name.into();
                    let first = self.scope.bound.entry(name.clone()).or_insert(node.start_byte());
                    *first = node.start_byte().min(*first);
                    self.scope.assigned.push(name.clone());
                    Target::Bind(name, span)
                }
            },
            "attribute" => {
                let name = self.text(node.child_by_field_name("attribute")?);
                Target::Attribute(self.boxed(node, "object"), name.into(), span)
            }
            "subscript" => Target::Index(self.boxed(node, "value"), self.subscript(node)?.into(), span),
            "list_splat_pattern" | "list_splat" => Target::Rest(Box::new(self.target(first_child(node)?))),
            "as_pattern_target" | "parenthesized_expression" => self.target(first_child(node)?),
            "tuple_pattern" if !has_token(node, ",") => self.target(first_child(node)?),
            "pattern_list" | "tuple_pattern" | "list_pattern" | "tuple" | "list" | "expression_list" => {
                Target::Unpack(children(node).into_iter().map(|item| self.target(item)).collect())
            }
            _ => return None,
        })
    }
}
