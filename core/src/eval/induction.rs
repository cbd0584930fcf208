//! Variables that a loop moves by the same amount each time, as `row += blocks` does.
//!
//! Widening would leave nothing known of one. Instead it is guessed, from the text of the body, to be
//! `start + k * step` in iteration `k`. Each run of the body then confirms the guess or refutes it.

use super::store::{Place, Writes};
use super::{Count, Machine, Mode, Truth, Value};
use crate::ir::{Expr, ExprKind, Name, Operator, Stmt, StmtKind, Target};
use crate::num::{BinOp, Int, IntType, Op};
use crate::source::Span;
use crate::view::widened;

pub(super) struct Induction {
    pub(super) place: Place,
    pub(super) start: Int,
    /// What the variable holds before the loop and after a step. Where it is a pointer, `start` is its offset.
    pub(super) first: Value,
    moved: Value,
    step: Int,
    /// The statement that moves it.
    pub(super) site: Span,
}

impl Induction {
    /// Its value after `steps` iterations.
    pub(super) fn after(&self, steps: &Int, ty: IntType) -> Value {
        self.moved.with_integer(
            (widened(&self.start) + widened(steps) * &self.step).to_runtime(ty, Some(self.site)),
        )
    }
}

/// What a `while` compares a variable with, which is taken to stay as it is.
pub(super) struct Bound<'e> {
    pub(super) variable: Place,
    written: &'e Expr,
    value: Int,
}

/// Whether `value` has the form `name + ...` or `name - ...`, under any conversions.
fn moves(value: &Expr, name: &str) -> bool {
    match &value.kind {
        ExprKind::Binary(Operator::Basic(BinOp::Add | BinOp::Sub), left, _) => {
            is_variable(left, name) || moves(left, name)
        }
        ExprKind::Call(callee, arguments) if matches!(callee.kind, ExprKind::Builtin(_)) => {
            arguments.iter().any(|argument| moves(&argument.value, name))
        }
        _ => false,
    }
}

/// Whether `value` has the form `f(name, ...)` or `name.f(...)`.
fn is_call_on(value: &Expr, name: &str) -> bool {
    let ExprKind::Call(callee, arguments) = &value.kind else { return false };
    matches!(&callee.kind, ExprKind::Attribute(object, _) if is_variable(object, name))
        || arguments.first().is_some_and(|first| is_variable(&first.value, name))
}

fn is_variable(expr: &Expr, name: &str) -> bool {
    match &expr.kind {
        ExprKind::Name(own) => **own == *name,
        ExprKind::Unary(crate::ir::UnaryOp::Promote, inner) => is_variable(inner, name),
        _ => false,
    }
}

/// What was added to `before` to give `after`.
fn difference(after: &Int, before: &Int) -> Option<Int> {
    match after.op()? {
        Op::Cast(inner) => difference(inner, before),
        Op::Binary(BinOp::Add, left, right) if left == before => Some(widened(right)),
        Op::Binary(BinOp::Sub, left, right) if left == before => Some(-&widened(right)),
        Op::Binary(op @ (BinOp::Add | BinOp::Sub), left, right) => {
            Some(difference(left, before)?.binary(*op, &widened(right), None))
        }
        _ => None,
    }
}

impl Machine<'_> {
    /// The guesses for a loop with these statements. Those under a run-time condition are not looked at.
    pub(super) fn inductions<'s>(&mut self, body: impl IntoIterator<Item = &'s Stmt>) -> Vec<Induction> {
        let mut found = Vec::new();
        for stmt in body {
            match &stmt.kind {
                StmtKind::Block(inner) => found.extend(self.inductions(inner.as_slice())),
                StmtKind::Assign(Target::Bind(name, _) | Target::Update(name, _), value)
                    if moves(value, name) || self.compiler.is_some() && is_call_on(value, name) =>
                {
                    found.extend(self.induction(name, value, stmt.span));
                }
                StmtKind::If(condition, then, otherwise) if self.compiler.is_some() => {
                    let condition = self.without_effects(|machine| machine.evaluate(condition));
                    if let Truth::Known(holds) = self.truth(&condition) {
                        found.extend(self.inductions(if holds { then } else { otherwise }.as_slice()));
                    }
                }
                _ => {}
            }
        }
        found
    }

    fn induction(&mut self, name: &Name, moved: &Expr, site: Span) -> Option<Induction> {
        let table = self.store.chain(self.scope).find(|&scope| self.field(scope, name).is_some())?;
        let first = self.field(table, name)?.clone();
        let start = first.integer()?.clone();
        let ty = match start.ty() {
            // No machine type would stand for Python's own integer.
            IntType::Unbounded if self.mode == Mode::Host => return None,
            IntType::Unbounded => IntType::I64,
            ty => ty,
        };
        let before = Int::opaque(name, ty);
        let moved = self.without_effects(|machine| {
            machine.store.set(table, name.clone(), first.with_integer(before.clone()));
            machine.evaluate(moved)
        });
        let after = moved.integer()?.clone();
        let step = difference(&after, &before)
            .filter(|step| !step.inputs().iter().any(|own| before == own.clone().into()))?;
        (after.ty() == ty && step.known() != Some(0)).then(|| Induction {
            place: (table, name.clone()),
            start,
            first,
            moved,
            step,
            site,
        })
    }

    /// The values of the variable that `condition` compares with a bound, if it is among `inductions`.
    pub(super) fn count_of<'e>(
        &mut self,
        condition: &'e Expr,
        inductions: &[Induction],
    ) -> Option<(Count, Bound<'e>)> {
        let ExprKind::Binary(op, left, right) = &condition.kind else { return None };
        let find = |side| inductions.iter().position(|induction| is_variable(side, &induction.place.1));
        let (at, op, written) = match (find(left), op) {
            (Some(at), _) => (at, *op, right),
            (None, Operator::Greater) => (find(right)?, Operator::Basic(BinOp::Lt), left),
            (None, Operator::GreaterOrEqual) => (find(right)?, Operator::Basic(BinOp::Le), left),
            _ => return None,
        };
        let Induction { place, start, step, first: Value::Int(_), .. } = &inductions[at] else { return None };
        let Value::Int(bound) = self.without_effects(|machine| machine.evaluate(written)) else {
            return None;
        };
        let stop = match (op, step.range().hi() > 0) {
            (Operator::Basic(BinOp::Lt), true) | (Operator::Greater, false) => bound.clone(),
            (Operator::Basic(BinOp::Le), true) => widened(&bound) + 1,
            (Operator::GreaterOrEqual, false) => widened(&bound) - 1,
            _ => return None,
        };
        let count = Count { start: start.clone(), stop, step: step.clone() };
        Some((count, Bound { variable: place.clone(), written, value: bound }))
    }

    /// Whether the bound is still what it was. One that was not followed claims nothing.
    pub(super) fn is_unmoved(&mut self, Bound { written, value, .. }: &Bound) -> bool {
        value.is_opaque()
            || self.without_effects(|machine| machine.evaluate(written)).is_same(&value.clone().into())
    }

    /// Whether an iteration that made these `writes` moved the variable as guessed.
    pub(super) fn confirms(&self, Induction { place, step, .. }: &Induction, writes: &Writes) -> bool {
        let (Some(old), Some(new)) = (self.field(place.0, &place.1), writes.get(place)) else { return false };
        let (Some(before), Some(after)) = (old.integer(), new.integer()) else { return false };
        old.with_integer(after.clone()).is_same(new)
            && difference(after, before)
                .is_some_and(|moved| moved == *step || moved.equals(step) == Some(true))
    }

    pub(super) fn without_effects(&mut self, run: impl FnOnce(&mut Self) -> Value) -> Value {
        let (mark, checkpoint, guards) = (self.store.begin(), self.checkpoint(), self.guards.len());
        let had_aborted = std::mem::take(&mut self.has_aborted);
        let value = run(self);
        self.store.undo(mark);
        self.rewind(checkpoint);
        self.guards.truncate(guards);
        self.has_aborted = had_aborted;
        value
    }
}
