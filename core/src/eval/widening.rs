//! A loop that is not unrolled runs once, with a counter that stands for every iteration.
//!
//! First whatever the body changes is widened to a value that covers all iterations. That takes passes
//! over the body until one changes nothing more. Then variables that only go round are narrowed again.

use std::sync::Arc;

use indexmap::IndexMap;

use super::induction::{Bound, Induction};
use super::join::Widened;
use super::path::{Path, conjunction};
use super::recurrence::{self, Recurrence};
use super::stmt::Flow;
use super::store::{Place, Writes};
use super::{Guard, Machine, Truth, Unknown, Value};
use crate::ir::Expr;
use crate::num::{Input, InputKind, Int, IntType, Op};
use crate::view::widened;

/// What is known of how a loop runs.
pub(super) struct Loop<'e> {
    /// The condition that there is at least one iteration.
    pub(super) runs: Result<Int, Unknown>,
    pub(super) counter: Option<Counter>,
    pub(super) inductions: Vec<Induction>,
    /// The condition of a `while`.
    pub(super) test: Option<&'e Expr>,
    /// What the counter of a `while` rests on.
    pub(super) bound: Option<Bound<'e>>,
    /// Whether the toolchain unrolls it, so that each iteration may give a variable another type.
    pub(super) is_static: bool,
}

impl<'e> Loop<'e> {
    pub(super) fn uncounted(runs: Result<Int, Unknown>, test: Option<&'e Expr>) -> Loop<'e> {
        Loop { runs, counter: None, inductions: Vec::new(), test, bound: None, is_static: test.is_none() }
    }
}

/// An input that takes `length` values in turn, from `first` on.
pub(super) struct Counter {
    pub(super) input: Input,
    pub(super) first: i128,
    pub(super) length: Int,
}

impl Counter {
    /// How many iterations came before.
    pub(super) fn steps(&self) -> Int {
        widened(&self.input.clone().into()) - self.first
    }

    /// The condition that `condition` held in the first `count` iterations, if it can be written.
    fn held_for(&self, count: &Int, condition: &Int) -> Option<Int> {
        let held = condition.throughout(&self.input, &self.first.into(), &(count + (self.first - 1)))?;
        Some(count.is_at_most(0) | held)
    }

    /// `int` as it is in iteration `steps`.
    fn at(&self, steps: &Int, int: &Int) -> Int {
        if !int.depends_on(|input| *input == self.input) {
            return int.clone();
        }
        let counter = (steps + self.first).to_runtime(self.input.ty(), None);
        int.replace_inputs(&|input| (*input == self.input).then(|| counter.clone()))
    }

    fn move_to(&self, steps: &Int, value: &mut Value) {
        if let Some(int) = value.integer() {
            *value = value.with_integer(self.at(steps, int));
        }
    }
}

/// One run of the body.
struct Pass {
    path: Path,
    /// What the loop's test wrote, which it also does when it fails.
    tested: Writes,
    /// How many of the path's guards say only that the loop is running.
    premises: usize,
    has_moved_bound: bool,
    /// Whether some path through it never gets past the loop.
    has_losses: bool,
    needs_another_pass: bool,
}

impl Pass {
    /// The condition that the loop runs to its end, or is left by a `break`.
    fn gets_past(&self, course: &Loop) -> Result<Int, Unknown> {
        let own = |path: &Path| conjunction(path.guards.get(self.premises..).unwrap_or_default());
        let stays = if self.path.flow == Flow::Next { own(&self.path)? } else { false.into() };
        let paths = self.path.exits.iter().chain([&self.path]);
        let breaks = paths.filter(|path| path.flow == Flow::Break).map(own).collect::<Result<Vec<_>, _>>()?;
        let breaks = breaks.into_iter().fold(Int::from(false), |any, one| any | one);
        let Some(counter) = &course.counter else {
            return Ok(course.runs.clone()?.negated() | stays | breaks);
        };
        let held_for = |count: &Int| {
            counter.held_for(count, &stays).ok_or_else(|| Unknown::because("a loop may not get to its end"))
        };
        let steps = any_count(counter.length.range().hi() - 1);
        let breaks = steps.is_below(&counter.length) & held_for(&steps)? & counter.at(&steps, &breaks);
        Ok(held_for(&counter.length)? | breaks)
    }
}

/// A variable that the loop changes.
struct Carried {
    start: Value,
    widened: Widened,
    /// Once it is narrowed: its value after the loop.
    end: Option<Int>,
}

type Variables = IndexMap<Place, Carried, rustc_hash::FxBuildHasher>;

impl Machine<'_> {
    pub(super) fn run_widened(&mut self, mut course: Loop, body: impl Fn(&mut Self) -> Flow) -> Flow {
        let (records, returns) =
            (self.trace.records.len(), self.frames.last().map_or(0, |frame| frame.returns.len()));
        // A play has no value for the counter, so it gains nothing from narrowing.
        let (mut carried, mut is_first, mut is_narrowed) = (Variables::default(), true, self.is_playing());
        let mut refusals = None;
        let pass = loop {
            let checkpoint = self.checkpoint();
            let pass = self.pass(&course, std::mem::take(&mut is_first), &body);
            let mut is_stable = !pass.needs_another_pass;
            if pass.path.flow == Flow::Next {
                let refusal = |((table, name), after): (&Place, &Value)| {
                    self.refusal_to_join(name, [self.field(*table, name)?, after], None)
                };
                let is_checked = self.compiler.is_some() && !course.is_static;
                refusals.get_or_insert_with(|| {
                    pass.path.writes.iter().filter(|_| is_checked).filter_map(refusal).collect::<Vec<_>>()
                });
                is_stable &= self.confirm(&mut course, &pass);
                is_stable &= self.widen_all(&course, &pass.path.writes, &mut carried);
            }
            if self.passes.is_first {
                self.passes.needs_another_pass |= !is_stable || !carried.is_empty();
                break pass;
            }
            if is_stable && (is_narrowed || !self.narrow_all(&course, &pass.path, &mut carried)) {
                break pass;
            }
            is_narrowed |= is_stable;
            self.rewind(checkpoint);
            if let Some(frame) = self.frames.last_mut() {
                frame.returns.truncate(returns);
            }
        };
        refusals.into_iter().flatten().for_each(|(refusal, span)| self.oblige(refusal, span));
        let stays = match pass.path.flow {
            Flow::Next => pass.path.guards[pass.premises..].to_vec(),
            _ => vec![Guard::Holds(false.into())],
        };
        if let Some(counter) = &course.counter {
            self.guard_later_iterations(records, counter, &stays);
        }
        self.leave(course, pass, carried, returns)
    }

    fn pass(&mut self, course: &Loop, is_first: bool, body: impl Fn(&mut Self) -> Flow) -> Pass {
        let passes = &mut self.passes;
        let losses = passes.waiting.losses;
        let outer = (passes.is_first, std::mem::take(&mut passes.needs_another_pass));
        (passes.depth, passes.is_first) = (passes.depth + 1, passes.is_first || is_first);
        let (guards, mut tested, mut has_moved_bound) = (self.guards.len(), Writes::default(), false);
        let is_a_branch = course.counter.as_ref().is_some_and(|counter| counter.length.range().hi() <= 1);
        let (path, premises) = self.try_path(|machine| {
            match &course.runs {
                Ok(runs)
                    if (runs.is_shown() || machine.is_playing() || is_a_branch)
                        && runs.truth() != Some(true) =>
                {
                    machine.guards.push(Guard::Holds(runs.clone()))
                }
                Ok(_) => {}
                Err(unknown) => machine.guards.push(Guard::Opaque(unknown.clone())),
            }
            if let Some(test) = course.test {
                let (path, holds) = machine.try_path(|machine| (Flow::Next, machine.evaluate(test)));
                tested.clone_from(&path.writes);
                machine.follow(path);
                match machine.test(&holds) {
                    Truth::Known(false) => return (Flow::Break, 0),
                    Truth::Known(true) => {}
                    Truth::Runtime(holds) => machine.guards.push(Guard::Holds(holds)),
                    Truth::Unknown(unknown) => machine.guards.push(Guard::Opaque(unknown)),
                }
            }
            let premises = machine.guards.len() - guards;
            let flow = body(machine);
            has_moved_bound = course.bound.as_ref().is_some_and(|bound| !machine.is_unmoved(bound));
            (flow, premises)
        });
        let passes = &mut self.passes;
        let needs_another_pass = passes.needs_another_pass;
        (passes.depth, passes.is_first, passes.needs_another_pass) = (passes.depth - 1, outer.0, outer.1);
        let has_losses = passes.waiting.losses > losses || path.flow > Flow::Break;
        Pass { path, tested, premises, has_moved_bound, has_losses, needs_another_pass }
    }

    /// Drops the guesses that `pass` refutes. Returns whether all stand.
    fn confirm(&mut self, course: &mut Loop, pass: &Pass) -> bool {
        let is_refuted = |own: &mut Induction| !self.confirms(own, &pass.path.writes);
        let mut refuted: Vec<_> = course.inductions.extract_if(.., is_refuted).collect();
        let counts_wrongly = |bound: &mut Bound| {
            pass.has_moved_bound || refuted.iter().any(|induction| induction.place == bound.variable)
        };
        if course.bound.take_if(counts_wrongly).is_some() {
            course.counter = None;
            refuted.append(&mut course.inductions);
        }
        let stands = refuted.is_empty();
        for Induction { place: (table, name), first, .. } in refuted {
            self.store.set(table, name, first);
        }
        stands
    }

    /// Makes each variable cover what a pass wrote to it. Returns whether all did already.
    fn widen_all(&mut self, course: &Loop, writes: &Writes, carried: &mut Variables) -> bool {
        let mut is_stable = true;
        for (place @ (table, name), after) in writes {
            let is_settled = course.inductions.iter().any(|own| own.place == *place)
                || carried.get(place).is_some_and(|own| own.end.is_some());
            let Some(before) = self.field(*table, name).filter(|_| !is_settled).cloned() else { continue };
            let fresh = || Carried { start: before.clone(), widened: Widened::default(), end: None };
            let own = carried.entry(place.clone()).or_insert_with(fresh);
            if let Some(wider) = self.widen(name, &before, after, &mut own.widened) {
                self.store.set(*table, name.clone(), wider);
                is_stable = false;
            }
        }
        carried.retain(|_, own| own.widened.times > 0);
        is_stable
    }

    /// Reads off a stable pass which variables keep to a few values. Returns whether any was narrowed.
    fn narrow_all(&mut self, course: &Loop, path: &Path, carried: &mut Variables) -> bool {
        let recurrence = |(place, own): (&Place, &Carried)| {
            let Op::Input(current) = self.field(place.0, &place.1)?.as_int().ok()?.op()? else { return None };
            let (start, next) = (own.start.as_int().ok()?, path.writes.get(place)?.as_int().ok()?);
            Some((
                place.clone(),
                Recurrence { start: start.clone(), current: current.clone(), next: next.clone() },
            ))
        };
        let (places, recurrences): (Vec<_>, Vec<_>) = carried.iter().filter_map(recurrence).unzip();
        if path.flow != Flow::Next || places.is_empty() {
            return false;
        }
        let steps = course.counter.as_ref().map_or_else(|| any_count(i128::MAX), Counter::steps);
        let total = match &course.counter {
            Some(counter) if path.exits.is_empty() => counter.length.clone(),
            Some(counter) => any_count(counter.length.range().hi()),
            None => any_count(i128::MAX),
        };
        let mut is_narrowed = false;
        for (place, values) in places.into_iter().zip(recurrence::solve(&recurrences, &steps, &total)) {
            let Some(values) = values else { continue };
            carried[&place].end = Some(values.after);
            if let Some(during) = values.during {
                self.store.set(place.0, place.1, during.into());
                is_narrowed = true;
            }
        }
        is_narrowed
    }

    /// An iteration runs only if the loop `stays` in each before it. That is known once the body has run.
    fn guard_later_iterations(&mut self, records: usize, counter: &Counter, stays: &[Guard]) {
        let steps = counter.steps();
        let reached = |guard: &Guard| {
            let held = guard.condition().and_then(|condition| counter.held_for(&steps, condition));
            held.unwrap_or_else(|| steps.is_at_most(0) | Int::opaque("?", IntType::Bool))
        };
        let added: Vec<Guard> =
            stays.iter().map(reached).filter(|it| it.truth() != Some(true)).map(Guard::Holds).collect();
        let later = self.trace.records.get_mut(records..).filter(|_| !added.is_empty()).unwrap_or_default();
        for alike in later.chunk_by_mut(|a, b| Arc::ptr_eq(&a.guards, &b.guards)) {
            let guards: Arc<[Guard]> = alike[0].guards.iter().chain(&added).cloned().collect();
            alike.iter_mut().for_each(|record| record.guards = guards.clone());
        }
    }

    /// Gives the variables their values after the loop, whose last pass was `pass`.
    fn leave(&mut self, course: Loop, pass: Pass, carried: Variables, returns: usize) -> Flow {
        let gets_past = pass.has_losses.then(|| pass.gets_past(&course));
        let Pass { mut path, tested, .. } = pass;
        let goes_round = path.flow == Flow::Next;
        let some_iteration = || Err(Unknown::because("a loop may be left early"));
        let mut exits = std::mem::take(&mut path.exits);
        if let Some(counter) = &course.counter {
            let any = if goes_round { any_count(counter.length.range().hi() - 1) } else { 0.into() };
            let last = if goes_round && exits.is_empty() { &counter.length - 1 } else { any.clone() };
            path.writes.values_mut().for_each(|value| counter.move_to(&last, value));
            let returned = self.frames.last_mut().into_iter().flat_map(|frame| &mut frame.returns[returns..]);
            let written = exits.iter_mut().flat_map(|exit| exit.writes.values_mut());
            returned.map(|(_, value)| value).chain(written).for_each(|value| counter.move_to(&any, value));
        }
        if let Some(frame) = self.frames.last_mut() {
            frame.returns[returns..].iter_mut().for_each(|(taken, _)| *taken = some_iteration());
        }
        // After an early way out, nothing is kept of how far an induction has got.
        let total = course.counter.as_ref().filter(|_| goes_round && exits.is_empty());
        for induction in course.inductions {
            let end = total.map(|counter| induction.after(&counter.length, induction.start.ty()));
            let Induction { place, first, .. } = induction;
            let (start, last) = (first, path.writes.shift_remove(&place));
            let moved = last.as_ref().map_or(Value::int(Int::opaque("?", IntType::I32)), Value::clone);
            let wider = end.or_else(|| self.widen(&place.1, &start, &moved, &mut Widened::default()));
            self.store.set(place.0, place.1, wider.unwrap_or(start));
        }
        let always_runs = course.runs.as_ref().is_ok_and(|runs| runs.truth() == Some(true));
        match path.flow {
            // The widened places cover the last iteration already; the others are new or unchanged.
            Flow::Next => {
                path.writes.retain(|place, _| !carried.contains_key(place));
                self.store.apply(path.writes);
            }
            Flow::Break if always_runs => self.store.apply(path.writes),
            Flow::Break => exits.push(path),
            flow if always_runs && exits.is_empty() => return flow,
            _ => {}
        }
        for ((table, name), own) in carried {
            // The test runs once more than the body, and the widened value need not cover that.
            let again = tested.get(&(table, name.clone())).cloned();
            let last = own.end.filter(|_| again.is_none()).map(Value::Int);
            let last = last.or_else(|| self.widen(&name, &own.start, &again?, &mut Widened::anything()));
            last.into_iter().for_each(|last| self.store.set(table, name.clone(), last));
        }
        for exit in exits {
            let joined = self.join_writes(&some_iteration(), exit.writes, Writes::default());
            self.store.apply(joined);
        }
        if let Some(condition) = gets_past {
            self.note_loss();
            self.guards.push(condition.map_or_else(Guard::Opaque, Guard::Holds));
        }
        Flow::Next
    }
}

/// Some number of iterations, up to `most`.
fn any_count(most: i128) -> Int {
    Input::named("iterations", IntType::I64).kind(InputKind::Opaque).limited_to(0, most.max(0)).int()
}
