//! Loops. Short static ones are unrolled. Any other is run once with a counter that stands for every
//! iteration, after widening whatever the body changes to a value that covers them all.

use super::induction::Induction;
use super::stmt::Flow;
use super::{Count, Guard, Machine, Mode, Truth, Unknown, Value};
use crate::ir::{Expr, Stmt, Target};
use crate::num::{BinOp, Input, InputKind, Int, IntType};
use crate::source::Span;
use crate::view::widened;

/// The most iterations to unroll: of one counted loop, and of all loops around a statement.
const MAX_UNROLLED: usize = 64;
const MAX_UNROLLED_IN_ALL: usize = 256;
/// A change can take this many passes to spread through the variables of a body.
const MAX_PASSES: usize = 4;
/// The steps after which a `while` is no longer unrolled, such as one that runs a benchmark for each size.
const MAX_UNROLLED_STEPS: u64 = 20_000;

/// The widened loops around the current statement. A loop's first pass is usually thrown away, so the
/// loops inside that pass make only one each. Otherwise each level of nesting would double the work.
#[derive(Clone, Copy, Default)]
pub(super) struct Passes {
    pub(super) depth: usize,
    is_first: bool,
    /// Whether a loop inside this pass wanted another one, so that this pass cannot be the last.
    needs_another_pass: bool,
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

    /// One value that stands for each of them, and the number of steps that lead to it.
    fn counter(&self, name: &str, span: Span) -> (Int, Int) {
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
        if is_plain {
            let first = first.unwrap_or(0);
            let counter = steps.limited_to(first, i128::MAX).counting_below(&self.stop).int();
            return (counter.clone(), widened(&counter) - first);
        }
        let steps = steps.counting_below(&self.length()).int();
        ((widened(&self.start) + widened(&steps) * widened(&self.step)).cast(ty), steps)
    }
}

impl Machine<'_> {
    pub(super) fn run_for(&mut self, target: &Target, source: &Value, body: &[Stmt], span: Span) -> Flow {
        let (item, runs, inductions) = match source {
            Value::Count(count) if !self.is_short(count, count.is_static()) => {
                let name =
                    if let Target::Bind(name, _) | Target::Update(name, _) = target { name } else { "i" };
                let ((counter, steps), inductions) = (count.counter(name, span), self.inductions(body));
                self.assume_after(&inductions, &steps, count);
                (Value::Int(counter), Ok(Int::fixed(0).is_below(count.length())), inductions)
            }
            _ => match self.items(source) {
                Ok(items) => return self.unroll(target, items, body),
                Err(unknown) => (unknown.derived().into(), Err(unknown.derived()), Vec::new()),
            },
        };
        self.run_widened(&runs, inductions, |machine, _| {
            machine.assign(target, item.clone());
            machine.execute_all(body)
        })
    }

    /// How many iterations of one more loop may be unrolled.
    fn room(&self) -> usize {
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
            self.store.set(table, name, induction.after(steps, ty).into());
        }
    }

    fn unroll(&mut self, target: &Target, items: Vec<Value>, body: &[Stmt]) -> Flow {
        let outer = self.unrolled;
        self.unrolled = outer.saturating_mul(items.len().max(1));
        let mut flows = items.into_iter().map(|item| {
            self.assign(target, item);
            self.iteration(|machine| machine.execute_all(body))
        });
        let exit = flows.find(|flow| *flow > Flow::Continue);
        self.unrolled = outer;
        exit.filter(|flow| *flow != Flow::Break).unwrap_or(Flow::Next)
    }

    /// Runs one iteration. A guard left by a `break` or a `return` holds in later iterations too; one
    /// left by a `continue` does not. They are not told apart, so all are kept, but as opaque.
    fn iteration(&mut self, run: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let outer = self.guards.len();
        let flow = run(self);
        if self.guards.len() > outer {
            let cause = self.condition_since(outer).err();
            self.guards.truncate(outer);
            if !matches!(self.guards.last(), Some(Guard::Opaque(_))) {
                self.guards.push(Guard::Opaque(
                    cause.unwrap_or_else(|| Unknown::because("a loop may have been left early")),
                ));
            }
        }
        flow
    }

    pub(super) fn run_while(&mut self, condition: &Expr, body: &[Stmt], step: &[Stmt]) -> Flow {
        let turn = |machine: &mut Self| match machine.execute_all(body) {
            Flow::Next | Flow::Continue => machine.execute_all(step),
            exit => exit,
        };
        let inductions = self.inductions(body.iter().chain(step));
        let counted = self.count_of(condition, &inductions);
        let counted =
            counted.filter(|(count, _)| !self.is_short(count, count.is_static() || self.mode == Mode::Host));
        let any_turn = |machine: &mut Self, is_counted: bool| {
            if !is_counted {
                machine
                    .guards
                    .push(Guard::Opaque(Unknown::because("a loop runs an unknown number of times")));
            }
            let holds = machine.evaluate(condition);
            match machine.truth(&holds) {
                Truth::Known(false) => return Flow::Break,
                Truth::Known(true) => {}
                Truth::Runtime(holds) => machine.assume(holds),
                Truth::Unknown(unknown) => machine.guards.push(Guard::Opaque(unknown)),
            }
            turn(machine)
        };
        // Whether it runs at all is left to the condition, which is a guard.
        let may_run = Ok(Int::opaque("?", IntType::Bool));
        if let Some((count, at)) = counted {
            let (table, name) = inductions[at].place.clone();
            let (counter, steps) = count.counter(&name, inductions[at].site);
            self.assume_after(&inductions, &steps, &count);
            self.store.set(table, name, counter.into());
            return self.run_widened(&may_run, inductions, any_turn);
        }
        let (outer, guards) = (self.unrolled, self.guards.len());
        let start = self.steps();
        for done in 0..self.room() {
            let holds = self.evaluate(condition);
            match self.truth(&holds) {
                Truth::Known(false) => return Flow::Next,
                // A loop that may have been left is no longer known to get this far.
                Truth::Known(true)
                    if self.guards.len() == guards && self.steps() - start < MAX_UNROLLED_STEPS => {}
                _ => break,
            }
            self.unrolled = outer.saturating_mul(done + 1).saturating_mul(4);
            let flow = self.iteration(turn);
            self.unrolled = outer;
            match flow {
                Flow::Break => return Flow::Next,
                Flow::Return | Flow::Abort => return flow,
                Flow::Next | Flow::Continue => {}
            }
        }
        self.run_widened(&may_run, Vec::new(), any_turn)
    }

    /// `runs` is the condition that there is at least one iteration. `body` is told whether there are
    /// `inductions` and all of them still stand.
    fn run_widened(
        &mut self,
        runs: &Result<Int, Unknown>,
        mut inductions: Vec<Induction>,
        mut body: impl FnMut(&mut Self, bool) -> Flow,
    ) -> Flow {
        let guards = self.guards.len();
        let returns = self.frames.last().map_or(0, |frame| frame.returns.len());
        let mut widened = Vec::new();
        for pass in 1..=MAX_PASSES {
            let (mark, checkpoint) = (self.store.begin(), self.checkpoint());
            self.guards.extend(runs.clone().err().map(Guard::Opaque));
            let outer = self.passes;
            self.passes = Passes {
                depth: outer.depth + 1,
                is_first: outer.is_first || pass == 1,
                needs_another_pass: false,
            };
            let flow = body(self, !inductions.is_empty());
            let needs_another_pass = std::mem::replace(&mut self.passes, outer).needs_another_pass;
            self.guards.truncate(guards);
            let writes = self.store.undo(mark);

            let mut is_stable =
                flow > Flow::Continue || inductions.iter().all(|own| self.confirms(own, &writes));
            if !is_stable {
                for Induction { place: (table, name), start, .. } in inductions.drain(..) {
                    self.store.set(table, name, start.into());
                }
            }
            let is_guessed = |place| inductions.iter().any(|own| own.place == place);
            for (place @ (table, name), after) in writes.iter().filter(|_| flow <= Flow::Continue) {
                if is_guessed(place.clone()) {
                    continue;
                }
                let before = self.store.get(*table, name).cloned();
                let was_widened = widened.contains(place);
                if let Some(wider) = before.and_then(|before| self.widen(name, &before, after, was_widened)) {
                    self.store.set(*table, name.clone(), wider);
                    widened.push(place.clone());
                    is_stable = false;
                }
            }
            is_stable &= !needs_another_pass;
            self.passes.needs_another_pass |= outer.is_first && !is_stable;
            if is_stable || outer.is_first || pass == MAX_PASSES {
                // After the loop, nothing is kept of how far a variable has got.
                for Induction { place, start, .. } in inductions {
                    let start = Value::Int(start);
                    let wider = writes.get(&place).and_then(|last| self.widen(&place.1, &start, last, false));
                    self.store.set(place.0, place.1.clone(), wider.unwrap_or(start));
                    widened.push(place);
                }
                let always_runs = runs.as_ref().is_ok_and(|runs| runs.truth() == Some(true));
                if flow > Flow::Break {
                    return if always_runs { flow } else { Flow::Next };
                }
                // Widened places already cover the last iteration; the others are new or unchanged.
                self.store.apply(writes.into_iter().filter(|(place, _)| !widened.contains(place)).collect());
                break;
            }
            self.rewind(checkpoint);
            if let Some(frame) = self.frames.last_mut() {
                frame.returns.truncate(returns);
            }
        }
        Flow::Next
    }
}
