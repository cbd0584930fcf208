//! Statements.

use tree_sitter::Node;

use super::definitions::YIELDED;
use super::expressions::operator;
use super::{BROKEN_LINE, Lowering, children, fields, first_child};
use crate::ir::{Expr, ExprKind, MAX_NESTING, Name, Stmt, StmtKind, Target};
use crate::source::Span;

/// Holds what a `match` statement looks at.
const SUBJECT: &str = "<subject>";

/// `range` in the header of a loop is told apart, since the CuTe DSL compiles only that one.
fn as_loop_source(mut source: Expr) -> Expr {
    if let ExprKind::Call(callee, _) = &mut source.kind
        && matches!(&callee.kind, ExprKind::Name(name) if &**name == "range")
    {
        callee.kind = ExprKind::Builtin("python.loop_range".into());
    }
    source
}

/// Whether a condition goes through the DSL's `const_expr`.
fn says_constant(condition: &Expr) -> bool {
    match &condition.kind {
        ExprKind::Call(callee, _) => {
            matches!(&callee.kind, ExprKind::Name(name) | ExprKind::Attribute(_, name) if &**name == "const_expr")
        }
        ExprKind::And(a, b) | ExprKind::Or(a, b) | ExprKind::Binary(_, a, b) => {
            says_constant(a) || says_constant(b)
        }
        ExprKind::Unary(_, inner) => says_constant(inner),
        _ => false,
    }
}

impl Lowering<'_> {
    pub(super) fn block(&mut self, node: Node) -> Vec<Stmt> {
        let mut statements = Vec::new();
        self.nested(node, 1, |this| {
            for child in children(node) {
                if let Some(kind) = this.statement(child, &mut statements) {
                    statements.push(kind.at(this.span(child)));
                }
            }
        });
        statements.shrink_to_fit();
        statements
    }

    fn body(&mut self, node: Node, field: &str) -> Vec<Stmt> {
        node.child_by_field_name(field).map(|block| self.block(block)).unwrap_or_default()
    }

    /// One Python statement may be several: all but the last go straight `into` the block.
    fn statement(&mut self, node: Node, into: &mut Vec<Stmt>) -> Option<StmtKind> {
        if matches!(
            node.kind(),
            "return_statement" | "raise_statement" | "break_statement" | "continue_statement"
        ) {
            self.scope.exits += 1;
        }
        match node.kind() {
            "expression_statement" => return self.expression_statement(node, into),
            "function_definition" | "class_definition" | "decorated_definition" => {
                return self.definition(node);
            }
            "import_statement" | "import_from_statement" => self.import(node, into),
            "return_statement" if self.scope.yields => {
                return Some(StmtKind::Return(Some(ExprKind::Name(YIELDED.into()).at(self.span(node)))));
            }
            "return_statement" => {
                return Some(StmtKind::Return(first_child(node).map(|value| self.expression(value))));
            }
            "assert_statement" => return Some(StmtKind::Assert(self.expression(first_child(node)?))),
            "raise_statement" => return Some(StmtKind::Abort),
            "continue_statement" => return Some(StmtKind::Continue),
            "break_statement" => {
                self.scope.breaks = true;
                return Some(StmtKind::Break);
            }
            "global_statement" | "nonlocal_statement" => {
                let names: Vec<_> = children(node).into_iter().map(|name| self.text(name).into()).collect();
                self.scope.outer_names.extend(names);
            }
            "delete_statement" => return self.delete(node),
            "if_statement" => into.extend(self.if_statement(node)?),
            "match_statement" => self.match_statement(node, into)?,
            "for_statement" | "while_statement" => self.loop_statement(node, into)?,
            "try_statement" => self.try_statement(node, into),
            "with_statement" => self.with_statement(node, into)?,
            "ERROR" | "block" => into.extend(self.block(node)),
            _ => {}
        }
        None
    }

    fn expression_statement(&mut self, statement: Node, into: &mut Vec<Stmt>) -> Option<StmtKind> {
        let span = self.span(statement);
        let parts = children(statement);
        if self.is_in_hole(statement) {
            // The stand-in for a broken definition is not where its name was, so it is read apart.
            let target = match self.text.get(statement.start_byte()..)?.split_once(' ') {
                Some(("def" | "class", rest)) => {
                    Target::Bind(rest.trim_start().get(..statement.byte_range().len())?.into(), span)
                }
                _ if parts.len() == 1 => self.target(*parts.first()?),
                _ => Target::Unpack(parts.into_iter().map(|part| self.target(part)).collect()),
            };
            return Some(StmtKind::Assign(target, Expr::unknown(BROKEN_LINE, span)));
        }
        let [node] = parts[..] else {
            return Some(StmtKind::Expr(Expr::tuple(
                parts.into_iter().map(|part| self.expression(part)),
                span,
            )));
        };
        match node.kind() {
            "string" | "ellipsis" => None,
            "assignment" => {
                let left = node.child_by_field_name("left")?;
                let annotation =
                    node.child_by_field_name("type").map(|annotation| self.expression(annotation));
                // Outside a class, only Triton's `constexpr` changes what an assignment does.
                let matters = |it: &Expr| {
                    self.scope.is_class
                        || it
                            .path()
                            .is_some_and(|path| path.last().is_some_and(|last| &**last == "constexpr"))
                };
                if let Some(annotation) = annotation.filter(matters) {
                    into.push(StmtKind::Field(self.text(left).into(), annotation).at(span));
                }
                let value = self.expression(node.child_by_field_name("right")?);
                Some(StmtKind::Assign(self.target(left), value))
            }
            "augmented_assignment" => {
                let op = operator(node.child_by_field_name("operator")?.kind().trim_end_matches('='))?;
                let value = Expr::binary(op, self.field(node, "left"), self.field(node, "right"), span);
                Some(StmtKind::Assign(self.target(node.child_by_field_name("left")?), value))
            }
            _ => Some(StmtKind::Expr(self.expression(node))),
        }
    }

    /// Only `del container[key]` changes a value that can still be read.
    fn delete(&mut self, node: Node) -> Option<StmtKind> {
        let Target::Index(container, key, span) = self.target(first_child(node)?) else { return None };
        let (container, key) = (*container, *key);
        let pop = Box::new(ExprKind::Attribute(Box::new(container), "pop".into()).at(span));
        Some(StmtKind::Expr(ExprKind::Call(pop, vec![key.into()]).at(span)))
    }

    fn if_statement(&mut self, node: Node) -> Option<Vec<Stmt>> {
        let mut clauses = vec![node];
        clauses.extend(fields(node, "alternative"));
        let end = self.span(node);
        let (exits, first) = (self.scope.exits, self.scope.assigned.len());
        self.nested(node, clauses.len() - 1, |this| {
            clauses.into_iter().rev().fold(Vec::new(), |otherwise, clause| {
                if clause.kind() == "else_clause" {
                    return this.body(clause, "body");
                }
                let then = this.body(clause, "consequence");
                let (condition, span) = (this.field(clause, "condition"), this.span(clause).to(end));
                // The CuTe DSL compiles an `if` even where Python could decide it, unless it says
                // `const_expr` or leaves its block, so any other is told apart.
                if this.scope.exits > exits || says_constant(&condition) {
                    return vec![StmtKind::If(condition, then, otherwise).at(span)];
                }
                let written = condition.span;
                let condition = Expr::builtin("python.branch", [condition], written);
                let carried = this.carry(node, first, Some(Expr::none(written)));
                [carried.clone(), vec![StmtKind::If(condition, then, otherwise).at(span)], carried].concat()
            })
        })
    }

    /// Tells the library of each variable that the statement at `node` finds and changes: where that is
    /// compiled, it is no longer static. The assignments from `first` on are those of its body. The library
    /// is also told what a `for` runs over, and `None` for an `if`.
    fn carry(&self, node: Node, first: usize, source: Option<Expr>) -> Vec<Stmt> {
        let mut names: Vec<_> = self.scope.assigned.iter().skip(first).collect();
        names.retain(|name| self.scope.bound.get(*name).is_some_and(|&at| at < node.start_byte()));
        names.sort();
        names.dedup();
        let span = Span::new(self.file, node.start_byte()..node.start_byte());
        let carried = |name: &Name| {
            let arguments = std::iter::once(ExprKind::Name(name.clone()).at(span)).chain(source.clone());
            let value = Expr::builtin("python.loop_carried", arguments, span);
            StmtKind::Assign(Target::Bind(name.clone(), span), value).at(span)
        };
        names.into_iter().map(carried).collect()
    }

    fn loop_statement(&mut self, node: Node, into: &mut Vec<Stmt>) -> Option<()> {
        let span = self.span(node);
        let (outer_breaks, first) = (std::mem::take(&mut self.scope.breaks), self.scope.assigned.len());
        let body = self.body(node, "body");
        let breaks = std::mem::replace(&mut self.scope.breaks, outer_breaks);
        let (kind, carried) = match node.child_by_field_name("left") {
            Some(left) => {
                let start = Span::new(self.file, node.start_byte()..node.start_byte());
                let name: Name = format!("<source {}>", self.depth).into();
                let held = ExprKind::Name(name.clone()).at(start);
                let carried = self.carry(node, first, Some(held.clone()));
                let mut source = as_loop_source(self.field(node, "right"));
                if !carried.is_empty() {
                    let source = std::mem::replace(&mut source, held);
                    into.push(StmtKind::Assign(Target::Bind(name, start), source).at(span));
                }
                (StmtKind::For(self.target(left), source, body), carried)
            }
            None => {
                let condition = self.field(node, "condition");
                let carried =
                    if says_constant(&condition) { Vec::new() } else { self.carry(node, first, None) };
                (StmtKind::While { condition, body, step: Vec::new() }, carried)
            }
        };
        into.extend(carried.iter().cloned().chain([kind.at(span)]).chain(carried.iter().cloned()));
        let otherwise = self.body(node.child_by_field_name("alternative")?, "body");
        if breaks {
            let completed = Expr::unknown("whether the loop runs to its end is not followed", span);
            into.push(StmtKind::If(completed, otherwise, Vec::new()).at(span));
        } else {
            into.extend(otherwise);
        }
        Some(())
    }

    fn try_statement(&mut self, node: Node, into: &mut Vec<Stmt>) {
        let mut body = self.body(node, "body");
        let (mut handler, mut finally) = (None, Vec::new());
        for clause in children(node) {
            let Some(block) = children(clause).pop().filter(|last| last.kind() == "block") else { continue };
            match clause.kind() {
                "except_clause" if handler.is_none() => handler = Some(self.block(block)),
                "else_clause" => body.extend(self.block(block)),
                "finally_clause" => finally = self.block(block),
                _ => {}
            }
        }
        match handler {
            Some(handler) => into.push(StmtKind::Try { body, handler }.at(self.span(node))),
            None => into.extend(body),
        }
        into.extend(finally);
    }

    /// A manager that is given no name may decide who runs the block, as the DSL's `elect_one` does.
    fn with_statement(&mut self, node: Node, into: &mut Vec<Stmt>) -> Option<()> {
        let mut unnamed = Vec::new();
        for item in children(first_child(node)?) {
            let Some(value) = item.child_by_field_name("value") else { continue };
            let Some(alias) = value.child_by_field_name("alias") else {
                unnamed.push(self.expression(value));
                continue;
            };
            let span = self.span(item);
            let enter = ExprKind::Attribute(self.expression(first_child(value)?).into(), "__enter__".into());
            let entered = ExprKind::Call(enter.at(span).into(), Vec::new()).at(span);
            into.push(StmtKind::Assign(self.target(alias), entered).at(span));
        }
        let (span, body) = (self.span(node), self.body(node, "body"));
        into.push(StmtKind::If(Expr::builtin("python.enters", unnamed, span), body, Vec::new()).at(span));
        Some(())
    }

    fn match_statement(&mut self, node: Node, into: &mut Vec<Stmt>) -> Option<()> {
        let span = self.span(node);
        let subject = match fields(node, "subject")[..] {
            [only] => self.expression(only),
            ref several => Expr::tuple(several.iter().map(|part| self.expression(*part)), span),
        };
        into.push(StmtKind::Assign(Target::Bind(SUBJECT.into(), span), subject).at(span));
        let cases = fields(node.child_by_field_name("body")?, "alternative");
        let chain = self.nested(node, cases.len(), |this| {
            cases.into_iter().rev().fold(Vec::new(), |otherwise, case| {
                let span = this.span(case);
                let patterns: Vec<_> =
                    children(case).into_iter().filter(|part| part.kind() == "case_pattern").collect();
                let subject = ExprKind::Name(SUBJECT.into()).at(span);
                let mut condition = match patterns[..] {
                    [only] => this.pattern(only, &subject),
                    _ => this.sequence_pattern(&patterns, &subject),
                };
                if let Some(guard) = case.child_by_field_name("guard").and_then(first_child) {
                    condition = ExprKind::And(Box::new(condition), Box::new(this.expression(guard))).at(span);
                }
                vec![StmtKind::If(condition, this.body(case, "consequence"), otherwise).at(span)]
            })
        })?;
        into.extend(chain);
        Some(())
    }

    /// The condition that `subject` matches. It binds the names that the pattern captures.
    fn pattern(&mut self, node: Node, subject: &Expr) -> Expr {
        let span = self.span(node);
        let equals = |value| Some(Expr::binary(operator("==")?, subject.clone(), value, span));
        let parts = children(node);
        let condition = self.nested(node, 1 + parts.len(), |this| match (node.kind(), &parts[..]) {
            _ if this.text(node) == "_" => Some(Expr::int(true, span)),
            _ if this.text(node).contains('-') => None,
            ("case_pattern", [only]) => Some(this.pattern(*only, subject)),
            ("union_pattern", _) => {
                let options = parts.iter().map(|option| this.pattern(*option, subject));
                options.reduce(|a, b| ExprKind::Or(Box::new(a), Box::new(b)).at(span))
            }
            ("tuple_pattern", [only]) if !this.text(node).contains(',') => Some(this.pattern(*only, subject)),
            ("tuple_pattern" | "list_pattern", _) => Some(this.sequence_pattern(&parts, subject)),
            ("class_pattern", [class]) => Some(Expr::builtin(
                "builtins.isinstance",
                [subject.clone(), this.dotted(&children(*class))?],
                span,
            )),
            ("dotted_name", [name]) => {
                let capture = ExprKind::Assign(Box::new(this.target(*name)), Box::new(subject.clone()));
                // A tuple with an item is always true.
                Some(Expr::tuple([capture.at(span)], span))
            }
            ("dotted_name", _) => equals(this.dotted(&parts)?),
            ("integer" | "string" | "true" | "false" | "none", _) => equals(this.expression(node)),
            _ => None,
        });
        condition.flatten().unwrap_or_else(|| Expr::unknown("this kind of pattern is not followed", span))
    }

    fn dotted(&mut self, names: &[Node]) -> Option<Expr> {
        let (first, rest) = names.split_first().filter(|_| names.len() < MAX_NESTING / 4)?;
        Some(rest.iter().fold(self.expression(*first), |object, name| {
            let span = object.span.to(self.span(*name));
            ExprKind::Attribute(Box::new(object), self.text(*name).into()).at(span)
        }))
    }

    fn sequence_pattern(&mut self, items: &[Node], subject: &Expr) -> Expr {
        let span = subject.span;
        let unknown = Expr::unknown("this kind of pattern is not followed", span);
        let Some(&first) =
            items.first().filter(|_| items.iter().all(|item| !self.text(*item).starts_with('*')))
        else {
            return unknown;
        };
        let has_length =
            Expr::builtin("python.has_length", [subject.clone(), Expr::int(items.len(), span)], span);
        let conditions = self.nested(first, items.len(), |this| {
            items.iter().enumerate().fold(has_length, |earlier, (index, item)| {
                let part =
                    ExprKind::Index(Box::new(subject.clone()), Box::new(Expr::int(index, span))).at(span);
                ExprKind::And(Box::new(earlier), Box::new(this.pattern(*item, &part))).at(span)
            })
        });
        conditions.unwrap_or(unknown)
    }
}
