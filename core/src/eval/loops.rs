//! Loops. Short static ones are unrolled, and so is any loop over a tuple. The others are widened.

use super::induction::Induction;
use super::stall::Stall;
use super::stmt::Flow;
use super::widening::{Counter, Loop};
use super::{Count, Machine, Mode, Truth, Unknown, Value};
use crate::ir::{self, Expr, ExprKind, Node, Stmt, StmtKind, Target};
use crate::num::{BinOp, Input, InputKind, Int, IntType};
use crate::source::Span;
use crate::view::widened;

/// The most iterations to unroll: of one counted loop, and of all loops around a statement.
pub(super) const MAX_UNROLLED: usize = 64;
const MAX_UNROLLED_IN_ALL: usize = 256;
/// The steps after which a `while` is no longer unrolled, such as one that runs a benchmark for each size. Any other
/// loop may take as many while it shows nothing.
pub(super) const MAX_UNROLLED_STEPS: u64 = 20_000;

/// The loops around the current statement. A widened loop's first pass is usually thrown away, so the
/// loops inside that pass make only one each. Otherwise each level of nesting would double the work.
#[derive(Default)]
pub(super) struct Passes {
    /// How many of them are widened.
    pub(super) depth: usize,
    pub(super) is_first: bool,
    /// Whether a loop inside this pass wanted another one, so that this pass cannot be the last.
    pub(super) needs_another_pass: bool,
    pub(super) waiting: super::path::Waiting,
}

/// Whether it has neither a loop nor a call, so that many iterations cost little.
fn only_computes(body: &[Stmt]) -> bool {
    let mut is_plain = true;
    ir::walk(body, &mut |node| {
        is_plain &= match node {
            Node::Expr(expr) => !matches!(expr.kind, ExprKind::Call(..)) || expr.as_builtin_call().is_some(),
            Node::Stmt(stmt) => !matches!(stmt.kind, StmtKind::For(..) | StmtKind::While { .. }),
            _ => true,
        };
        is_plain
    });
    is_plain
}

impl Count {
    /// An unknown bound becomes an unknown run-time one, so that the counter keeps its type.
    pub(crate) fn between(start: &Value, stop: &Value, step: &Value) -> Result<Count, Unknown> {
        let start = start.as_int()?.clone();
        let bound = |value: &Value, least: i128| match value {
            Value::Int(int) => Ok(int.clone()),
            _ if start.is_static() => Err(value.is_not("an integer")),
            _ => Ok(Input::named("?", start.ty()).kind(InputKind::Opaque).limited_to(least, i128::MAX).int()),
        };
        let (stop, step) = (bound(stop, 0)?, bound(step, 1)?);
        if step.known() == Some(0) {
            return Err(Unknown::because("a range steps by 0"));
        }
        Ok(Count { start, stop, step })
    }

    /// The number of values. Computed in 64 bits, since it is not the user's arithmetic.
    pub(crate) fn length(&self) -> Int {
        let [start, stop, step] = [&self.start, &self.stop, &self.step].map(widened);
        let (distance, step) =
            if step.range().hi() < 0 { (start - stop, -&step) } else { (stop - start, step) };
        let length = (distance + (&step - 1)).binary(BinOp::DivFloor, &step, None);
        if length.range().lo() < 0 { length.maximum(0) } else { length }
    }

    /// The value after `steps` steps.
    pub(crate) fn at(&self, steps: &Int) -> Int {
        let value = widened(&self.start) + steps * widened(&self.step);
        if self.start.is_static() {
            value.cast(self.start.ty())
        } else {
            value.to_runtime(self.start.ty(), None)
        }
    }

    fn is_static(&self) -> bool {
        self.start.is_static() && self.stop.is_static() && self.step.is_static()
    }

    /// One value that stands for each of them, and the input that it is made from.
    fn counter(&self, name: &str, span: Span) -> (Int, Counter) {
        // A static counter is exact however large it gets, which a 64-bit one imitates.
        let ty = match (self.start.ty(), self.stop.ty()) {
            _ if self.is_static() => IntType::I64,
            (IntType::Unbounded, IntType::Unbounded) => IntType::I32,
            (IntType::Unbounded, ty) | (ty, _) => ty,
        };
        let first = self.start.constant().filter(|&first| first >= 0 && self.step.constant() == Some(1));
        let is_plain = first.is_some_and(|first| first == 0 || first < self.stop.range().hi());
        let steps = Input::named(&if is_plain { name.into() } else { format!("steps({name})") }, ty);
        let steps = steps.kind(InputKind::Loop).originating_at(span);
        let length = self.length();
        if is_plain {
            let first = first.unwrap_or(0);
            let input = steps.limited_to(first, i128::MAX).counting_below(&self.stop).build();
            return (input.clone().into(), Counter { input, first, length });
        }
        let counter = Counter { input: steps.counting_below(&length).build(), first: 0, length };
        ((widened(&self.start) + counter.steps() * widened(&self.step)).cast(ty), counter)
    }
}

impl Machine<'_> {
    pub(super) fn run_for(&mut self, target: &Target, source: &Value, body: &[Stmt], span: Span) -> Flow {
        let is_static =
            matches!(source, Value::Tuple(_)) || matches!(source, Value::Count(it) if it.start.is_static());
        if self.compiler.is_none() || is_static {
            return self.iterate(target, source, body, span);
        }
        // To a compiler, what a run-time loop defines ends with it.
        let before = self.fields(self.scope);
        let flow = self.iterate(target, source, body, span);
        for (at, (name, _)) in self.fields(self.scope).into_iter().enumerate() {
            match before.get(at) {
                None => self.store.set(self.scope, name, Value::unknown("it is defined only inside a loop")),
                Some((_, unknown @ Value::Unknown(_))) => self.store.set(self.scope, name, unknown.clone()),
                Some(_) => {}
            }
        }
        flow
    }

    fn iterate(&mut self, target: &Target, source: &Value, body: &[Stmt], span: Span) -> Flow {
        let turn = |machine: &mut Self, item: Value| {
            machine.assign(target, item);
            machine.rejoin(Flow::Continue, |machine| machine.execute_all(body))
        };
        let rest;
        let source = match source {
            Value::Count(count)
                if self.is_playing()
                    && self.passes.depth == 0
                    && !self.is_short(count, count.is_static()) =>
            {
                let mut left = None;
                let flow = self.run_loop(|machine| {
                    machine.play_count(count, turn, span).unwrap_or_else(|count| {
                        left = Some(count);
                        Flow::Next
                    })
                });
                let Some(left) = left else { return flow };
                rest = Value::Count(left.into());
                &rest
            }
            _ => source,
        };
        let (item, course) = match source {
            Value::Count(count) if !self.is_short(count, count.is_static()) => {
                let name =
                    if let Target::Bind(name, _) | Target::Update(name, _) = target { name } else { "i" };
                let ((item, counter), inductions) = (count.counter(name, span), self.inductions(body));
                self.assume_after(&inductions, &counter.steps(), count);
                if let Target::Bind(_, variable) | Target::Update(_, variable) = target {
                    self.step_must_not_wrap(&item, count, *variable);
                }
                let runs = Ok(Int::fixed(0).is_below(&counter.length));
                if self.compiler.is_some() {
                    // The counter is a new variable, whatever had its name before.
                    self.assign(target, item.clone().into());
                }
                let is_static = count.start.is_static();
                (
                    Value::Int(item),
                    Loop { counter: Some(counter), inductions, is_static, ..Loop::uncounted(runs, None) },
                )
            }
            _ => match self.items(source) {
                Ok(items) => return self.run_loop(|machine| machine.unroll(items, turn)),
                Err(unknown) => (unknown.derived().into(), Loop::uncounted(Err(unknown.derived()), None)),
            },
        };
        self.run_loop(|machine| machine.run_widened(course, |machine| turn(machine, item.clone())))
    }

    /// The step is taken before the test, so the value after the last one has to fit too.
    fn step_must_not_wrap(&mut self, value: &Int, count: &Count, site: Span) {
        if self.mode == Mode::Device && value.ty().bits() == Some(32) && count.step.range().hi() > 1 {
            let next = (widened(value) + widened(&count.step)).cast_at(value.ty(), Some(site));
            self.must_not_wrap(&next, super::Purpose::Counter, site);
        }
    }

    /// Whether loops are no longer run round by round, so that the job gets to its end.
    pub(super) fn has_grown_long(&self) -> bool {
        self.steps() > super::machine::MAX_STEPS / 10
    }

    /// How many iterations of one more loop may be unrolled.
    fn room(&self) -> usize {
        if self.has_grown_long() {
            return 1;
        }
        MAX_UNROLLED.min(MAX_UNROLLED_IN_ALL / self.unrolled).max(1)
    }

    fn is_short(&self, count: &Count, may_unroll: bool) -> bool {
        let most = if may_unroll { self.room() } else { 1 };
        count.length().constant().is_some_and(|length| length <= most as i128)
    }

    /// Gives each variable its value after `steps` iterations of a loop over `count`.
    fn assume_after(&mut self, inductions: &[Induction], steps: &Int, count: &Count) {
        for induction in inductions {
            let ty = match induction.start.ty() {
                IntType::Unbounded if count.is_static() => IntType::I64,
                IntType::Unbounded => IntType::holding(induction.start.range()),
                ty => ty,
            };
            let (table, name) = induction.place.clone();
            self.store.set(table, name, induction.after(steps, ty));
        }
    }

    fn unroll(&mut self, items: Vec<Value>, turn: impl Fn(&mut Self, Value) -> Flow) -> Flow {
        let outer = self.unrolled;
        self.unrolled = outer.saturating_mul(items.len().max(1));
        let (mut items, mut stall, mut flow) = (items.into_iter(), Stall::default(), Flow::Next);
        while flow == Flow::Next
            && !stall.is_reached(self, items.len())
            && let Some(item) = items.next()
        {
            flow = turn(self, item);
        }
        self.unrolled = outer;
        if flow == Flow::Next && items.len() > 0 { self.run_stalled(turn) } else { flow }
    }

    pub(super) fn run_while(&mut self, condition: &Expr, body: &[Stmt], step: &[Stmt]) -> Flow {
        let turn = |machine: &mut Self| match machine.rejoin(Flow::Continue, |it| it.execute_all(body)) {
            Flow::Next => machine.execute_all(step),
            exit => exit,
        };
        if self.is_playing() && self.passes.depth == 0 {
            let mut is_finished = true;
            let flow = self.run_loop(|machine| {
                let played =
                    machine.play_rounds(|it, _| it.evaluate(condition), |it, _| turn(it), condition.span);
                played.inspect_err(|_| is_finished = false).unwrap_or(Flow::Next)
            });
            if is_finished {
                return flow;
            }
        }
        // Whether it runs at all is left to the condition, which is a guard.
        let mut course = Loop::uncounted(Ok(Int::opaque("?", IntType::Bool)), Some(condition));
        let inductions = self.inductions(body.iter().chain(step));
        if let Some((count, bound)) = self.count_of(condition, &inductions)
            && !self.is_short(&count, count.is_static() || self.mode == Mode::Host)
        {
            let own = inductions.iter().find(|own| own.place == bound.variable);
            let (table, name) = bound.variable.clone();
            let (value, counter) = count.counter(&name, own.map_or(condition.span, |own| own.site));
            self.assume_after(&inductions, &counter.steps(), &count);
            self.step_must_not_wrap(&value, &count, own.map_or(condition.span, |own| own.site));
            self.store.set(table, name, value.into());
            course = Loop { counter: Some(counter), inductions, bound: Some(bound), ..course };
        }
        let may_be_capped = course.counter.is_none()
            && self.mode == Mode::Host
            && matches!(condition.kind, ExprKind::And(..))
            && only_computes(body);
        if may_be_capped && let Some(flow) = self.run_capped(condition, turn) {
            return flow;
        }
        self.run_loop(|machine| {
            let may_unroll = course.counter.is_none() && !(machine.is_playing() && machine.passes.depth == 0);
            let unrolled = may_unroll.then(|| machine.unroll_while(condition, turn)).flatten();
            unrolled.unwrap_or_else(|| machine.run_widened(course, turn))
        })
    }

    /// Unrolls a loop such as `while (n < size && n < 1024) n *= 2`, in which each iteration may be the last and
    /// one soon has to be. Does nothing if it does not end so.
    fn run_capped(&mut self, condition: &Expr, turn: impl Fn(&mut Self) -> Flow) -> Option<Flow> {
        let (checkpoint, leave) = (self.checkpoint(), [Stmt { kind: StmtKind::Break, span: condition.span }]);
        let (path, has_ended) = self.try_path(|machine| {
            let mut end = None;
            let flow = machine.run_loop(|machine| {
                for _ in 0..machine.room() {
                    let holds = machine.evaluate(condition);
                    let goes_on = match machine.truth(&holds) {
                        Truth::Unknown(_) => break,
                        Truth::Runtime(never) if never.truth() == Some(false) => false.into(),
                        _ => holds,
                    };
                    let flow = match machine.branch(&goes_on, &[], &leave) {
                        Flow::Next => turn(machine),
                        flow => flow,
                    };
                    if flow != Flow::Next {
                        return *end.insert(flow);
                    }
                }
                Flow::Next
            });
            (flow, end.is_some())
        });
        if !has_ended {
            self.rewind(checkpoint);
        }
        has_ended.then(|| self.follow(path))
    }

    /// Runs the first iterations, for as long as they are certain. Returns how the loop ended, if it did.
    fn unroll_while(&mut self, condition: &Expr, turn: impl Fn(&mut Self) -> Flow) -> Option<Flow> {
        let (outer, guards, start) = (self.unrolled, self.guards.len(), self.steps());
        for done in 0..self.room() {
            // The condition may have effects, as `n--` has, and the widened loop evaluates it again.
            let checkpoint = self.checkpoint();
            let (test, holds) = self.try_path(|machine| (Flow::Next, machine.evaluate(condition)));
            // A loop that may have been left is no longer known to get this far.
            let goes_on = self.guards.len() == guards && self.steps() - start < MAX_UNROLLED_STEPS;
            match self.test(&holds) {
                Truth::Known(false) => return Some(self.follow(test)),
                Truth::Known(true) if goes_on => self.follow(test),
                _ => {
                    self.rewind(checkpoint);
                    break;
                }
            };
            self.unrolled = outer.saturating_mul(done + 1).saturating_mul(4);
            let flow = turn(self);
            self.unrolled = outer;
            if flow != Flow::Next {
                return Some(flow);
            }
        }
        None
    }
}
