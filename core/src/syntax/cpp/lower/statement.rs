//! Statements. Every loop that merely counts becomes a counted loop, so that its variable has a range.

use tree_sitter::Node;

use super::expr::{arithmetic, unary};
use super::name::{number, variable};
use super::{Lowerer, Meaning, child_of_kind, children, field};
use crate::ir::{Expr, ExprKind, Name, Operator, Stmt, StmtKind, Target, UnaryOp};
use crate::num::{BinOp, IntType};
use crate::source::Span;

const SWITCHED: &str = "<switch>";

/// How many labels a `switch` may fall through, since the statements after each are lowered again.
const MAX_FALL_THROUGH: usize = 4;

const NEVER_RETURN: [&str; 7] =
    ["exit", "_Exit", "abort", "terminate", "__trap", "__builtin_trap", "__builtin_unreachable"];

const LEAVING_ASSEMBLY: [&str; 2] = ["\"exit;\"", "\"trap;\""];

/// Statements that a `break` can leave.
fn once(body: Vec<Stmt>, span: Span) -> StmtKind {
    StmtKind::For(Target::Discard, Expr::tuple([Expr::none(span)], span), body)
}

fn leaves(body: &[Stmt]) -> bool {
    body.iter().any(|statement| match &statement.kind {
        StmtKind::Break | StmtKind::Continue => true,
        StmtKind::Block(inner) => leaves(inner),
        StmtKind::If(_, then, otherwise) => leaves(then) || leaves(otherwise),
        _ => false,
    })
}

/// Takes the `break` off the end of a case. Returns whether control never runs on into the next one.
fn close_case(body: &mut Vec<Stmt>) -> bool {
    match body.last_mut().map(|last| &mut last.kind) {
        Some(StmtKind::Break) => body.pop().is_some(),
        Some(StmtKind::Block(inner)) => close_case(inner),
        last => matches!(last, Some(StmtKind::Return(_) | StmtKind::Abort | StmtKind::Continue)),
    }
}

impl<'t> Lowerer<'t> {
    pub(super) fn statements(&mut self, nodes: &[Node<'t>]) -> Vec<Stmt> {
        let mut out = Vec::new();
        let end = nodes.last().map_or(0, |&last| self.parsed.token_range(last).end);
        let outer = std::mem::replace(&mut self.block_end, end);
        nodes.iter().for_each(|&node| self.statement(node, &mut out));
        self.block_end = outer;
        out.shrink_to_fit();
        out
    }

    pub(super) fn statement(&mut self, node: Node<'t>, out: &mut Vec<Stmt>) {
        if self.nested(self.span(node), |this| this.try_statement(node, out)).flatten().is_none() {
            self.unreadable(self.tokens(node), out);
        }
    }

    fn body(&mut self, node: Node<'t>) -> Vec<Stmt> {
        self.scoped(|this| this.statements(&[node]))
    }

    fn try_statement(&mut self, node: Node<'t>, out: &mut Vec<Stmt>) -> Option<()> {
        let span = self.span(node);
        let kind = match node.kind() {
            "expression_statement" => match node.named_child(0) {
                Some(expression) => self.effect(expression),
                None => return Some(()),
            },
            "compound_statement" => StmtKind::Block(self.scoped(|this| this.statements(&children(node)))),
            "if_statement" => self.scoped(|this| this.branch(node, span))?,
            "switch_statement" => self.scoped(|this| this.switch(node, span))?,
            "for_statement" => self.scoped(|this| this.for_loop(node, span))?,
            "for_range_loop" => self.scoped(|this| {
                let items = this.expr_at(node, "right")?;
                let target = this.range_variable(node)?;
                Some(StmtKind::Block(vec![
                    StmtKind::For(target, items, this.body(field(node, "body")?)).at(span),
                ]))
            })?,
            "while_statement" => {
                let condition = self.expr_at(field(node, "condition")?, "value")?;
                StmtKind::While { condition, body: self.body(field(node, "body")?), step: Vec::new() }
            }
            "do_statement" => self.do_loop(node, span)?,
            "return_statement" => StmtKind::Return(node.named_child(0).map(|value| {
                let value = self.expr(value);
                match self.result.clone() {
                    Some(ty) => Expr::builtin("cpp.convert", [ty, value], span),
                    None => value,
                }
            })),
            "break_statement" => StmtKind::Break,
            "continue_statement" => StmtKind::Continue,
            // A jump is not followed, which can only lose findings.
            "throw_statement" | "goto_statement" => StmtKind::Abort,
            "try_statement" => StmtKind::Try { body: self.body(field(node, "body")?), handler: Vec::new() },
            "labeled_statement" | "init_statement" => return self.try_statement(children(node).pop()?, out),
            _ => return self.declaration(node, out),
        };
        out.push(kind.at(span));
        Some(())
    }

    /// `a, b, c` in the head of a `for`.
    fn effects(&mut self, mut list: Node<'t>) -> Vec<Stmt> {
        let mut parts = Vec::new();
        while let ("comma_expression", Some(first), Some(rest)) =
            (list.kind(), field(list, "left"), field(list, "right"))
        {
            parts.push(first);
            list = rest;
        }
        parts.into_iter().chain([list]).map(|part| self.effect(part).at(self.span(part))).collect()
    }

    /// An expression whose value is not used.
    fn effect(&mut self, node: Node<'t>) -> StmtKind {
        if node.kind() == "call_expression"
            && let (Some(function), Some(arguments)) = (field(node, "function"), field(node, "arguments"))
        {
            match (self.text(function).trim_start_matches("std::"), arguments.named_child(0)) {
                ("assert" | "__builtin_assume" | "__assume", Some(condition)) => {
                    return StmtKind::Assert(self.expr(condition));
                }
                (name, _) if NEVER_RETURN.contains(&name) => return StmtKind::Abort,
                _ => {}
            }
        }
        let lowered = match node.kind() {
            "update_expression" => self.update(node, self.span(node), false),
            "binary_expression" => self.streamed(node, true),
            "gnu_asm_expression" if self.tokens(node).iter().any(|text| text.is_any(&LEAVING_ASSEMBLY)) => {
                return StmtKind::Abort;
            }
            _ => None,
        };
        match lowered.unwrap_or_else(|| self.expr(node)) {
            Expr { kind: ExprKind::Assign(target, value), .. } => StmtKind::Assign(*target, *value),
            other => StmtKind::Expr(other),
        }
    }

    /// The value in the brackets of an `if` or a `switch`, after any declarations there.
    fn condition(&mut self, statement: Node<'t>, out: &mut Vec<Stmt>) -> Option<Expr> {
        let clause = field(statement, "condition")?;
        if let Some(initializer) = field(clause, "initializer") {
            self.statement(initializer, out);
        }
        let value = field(clause, "value")?;
        if value.kind() != "declaration" {
            return Some(self.expr(value));
        }
        self.statement(value, out);
        match &out.last()?.kind {
            StmtKind::Assign(Target::Bind(name, span), _) => Some(variable(name, *span)),
            _ => None,
        }
    }

    fn branch(&mut self, node: Node<'t>, span: Span) -> Option<StmtKind> {
        let mut before = Vec::new();
        let mut condition = self.condition(node, &mut before)?;
        if self.tokens(node).get(1).is_some_and(|word| word.is("constexpr")) {
            let at = condition.span;
            condition = Expr::builtin("cpp.if_constexpr", [condition], at);
        }
        let then = self.body(field(node, "consequence")?);
        let otherwise = field(node, "alternative").and_then(|clause| clause.named_child(0));
        let branch =
            StmtKind::If(condition, then, otherwise.map_or_else(Vec::new, |otherwise| self.body(otherwise)));
        if before.is_empty() {
            return Some(branch);
        }
        before.push(branch.at(span));
        Some(StmtKind::Block(before))
    }

    /// A flat run of `if`s, one for each group of labels. Their conditions exclude one another.
    fn switch(&mut self, node: Node<'t>, span: Span) -> Option<StmtKind> {
        let mut out = Vec::new();
        let value = self.condition(node, &mut out)?;
        out.push(StmtKind::Assign(Target::Bind(SWITCHED.into(), span), value).at(span));
        // Only the outermost switch copies its cases, or nested ones would multiply.
        let most = if self.meaning(SWITCHED).is_none() { MAX_FALL_THROUGH } else { 1 };
        self.declare(&SWITCHED.into(), Meaning::Variable);
        let mut cases = Vec::new();
        for case in children(field(node, "body")?) {
            // What stands before the first label is never run, but it may declare names.
            if case.kind() != "case_statement" {
                self.statement(case, &mut out);
                continue;
            }
            let label = field(case, "value");
            let test = label.map(|label| {
                Expr::binary(
                    Operator::Basic(BinOp::Eq),
                    variable(SWITCHED, span),
                    self.expr(label),
                    self.span(label),
                )
            });
            let nodes = children(case).split_off(usize::from(label.is_some()));
            let mut body = self.statements(&nodes);
            let is_closed = close_case(&mut body);
            cases.push((test, body, is_closed));
        }
        let either = |a, b| Expr::binary(Operator::Basic(BinOp::Or), a, b, span);
        let any = balanced(cases.iter().filter_map(|case| case.0.clone()).collect(), &either);
        let unmatched = unary(UnaryOp::Not, any.unwrap_or_else(|| number(0, IntType::Bool, span)), span);
        let mut tests = Vec::new();
        for (at, (test, body, is_closed)) in cases.iter().enumerate() {
            tests.push(test.clone().unwrap_or_else(|| unmatched.clone()));
            if body.is_empty() && !is_closed {
                continue;
            }
            let reached = cases[at..].split_inclusive(|case| case.2).next().unwrap_or_default();
            let mut body: Vec<Stmt> = reached.iter().take(most).flat_map(|case| case.1.clone()).collect();
            body.extend((reached.len() > most).then(|| StmtKind::Abort.at(span)));
            let continues = matches!(body.last(), Some(Stmt { kind: StmtKind::Continue, .. }));
            let body = if leaves(&body) && !continues { vec![once(body, span).at(span)] } else { body };
            out.push(StmtKind::If(balanced(std::mem::take(&mut tests), &either)?, body, Vec::new()).at(span));
        }
        Some(StmtKind::Block(out))
    }

    fn do_loop(&mut self, node: Node<'t>, span: Span) -> Option<StmtKind> {
        let (body, condition) = (self.body(field(node, "body")?), field(node, "condition")?);
        if matches!(self.tokens(condition), [_, never, _] if never.is_any(&["0", "false"])) {
            return Some(if leaves(&body) { once(body, span) } else { StmtKind::Block(body) });
        }
        let step =
            vec![StmtKind::If(self.expr(condition), Vec::new(), vec![StmtKind::Break.at(span)]).at(span)];
        Some(StmtKind::While { condition: number(1, IntType::Bool, span), body, step })
    }

    fn for_loop(&mut self, node: Node<'t>, span: Span) -> Option<StmtKind> {
        let mut out = Vec::new();
        match field(node, "initializer") {
            Some(declaration) if declaration.kind() == "declaration" => self.statement(declaration, &mut out),
            Some(expression) => out.extend(self.effects(expression)),
            None => {}
        }
        let counted = self.counted(node, span);
        let body = self.body(field(node, "body")?);
        let lowered = match counted {
            Some((target, count)) => StmtKind::For(target, count, body),
            None => {
                let condition =
                    self.expr_at(node, "condition").unwrap_or_else(|| number(1, IntType::Bool, span));
                let step = field(node, "update").map_or_else(Vec::new, |update| self.effects(update));
                StmtKind::While { condition, body, step }
            }
        };
        out.push(lowered.at(span));
        out.shrink_to_fit();
        Some(StmtKind::Block(out))
    }

    /// Recognises `for (...; i < stop; i += step)` where the body changes neither `i`, `stop` nor `step`.
    fn counted(&mut self, node: Node<'t>, span: Span) -> Option<(Target, Expr)> {
        let (condition, update) = (field(node, "condition")?, field(node, "update")?);
        let (counter, bound) = (field(condition, "left")?, field(condition, "right")?);
        let name: Name = self.text(counter).into();
        let declared_here = matches!(self.scopes.last()?.get(&name), Some(Meaning::Variable));
        let is_pointer =
            child_of_kind(field(field(node, "initializer")?, "declarator")?, "pointer_declarator").is_some();
        if self.in_constexpr
            || !declared_here
            || is_pointer
            || self.text(field(update, "argument").or(field(update, "left"))?) != &*name
        {
            return None;
        }
        let (body, amount) = (self.parsed.token_range(field(node, "body")?), field(update, "right"));
        let mut read =
            [Some(counter), Some(bound), amount].into_iter().flatten().flat_map(|part| self.tokens(part));
        if read.any(|word| self.meaning(&word.text).is_some() && self.is_written(&word.text, body.clone())) {
            return None;
        }
        let one = || number(1, IntType::I32, span);
        let (beyond, is_rising) =
            match (self.text(field(condition, "operator")?), self.text(field(update, "operator")?)) {
                ("<", "++" | "+=") | ("!=", "++") => (None, true),
                ("<=", "++" | "+=") => (Some(BinOp::Add), true),
                (">", "--" | "-=") | ("!=", "--") => (None, false),
                (">=", "--" | "-=") => (Some(BinOp::Sub), false),
                _ => return None,
            };
        let (step, bound) = (amount.map_or_else(one, |amount| self.expr(amount)), self.expr(bound));
        let stop = match beyond {
            Some(op) => arithmetic(Operator::Basic(op), bound, one(), span),
            None => bound,
        };
        let step = if is_rising { step } else { unary(UnaryOp::Negate, step, span) };
        let at = self.span(counter);
        Some((
            Target::Bind(name.clone(), at),
            ExprKind::Count(Box::new([variable(&name, at), stop, step])).at(span),
        ))
    }
}

/// Joins the items as a shallow tree.
fn balanced(mut items: Vec<Expr>, join: &impl Fn(Expr, Expr) -> Expr) -> Option<Expr> {
    if items.len() <= 1 {
        return items.pop();
    }
    let later = items.split_off(items.len() / 2);
    Some(join(balanced(items, join)?, balanced(later, join)?))
}
