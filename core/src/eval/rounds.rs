//! The loops of a play, which run round by round. A long one is left for the widened loop to finish.

use super::stmt::Flow;
use super::{Count, Machine, Truth, Value};
use crate::flow::{Action, Event, Synchronisation, Timing};
use crate::ir::{Stmt, StmtKind};
use crate::num::Int;
use crate::source::Span;

/// Enough to fill two stages and come back to the first.
const LEAST_ROUNDS: usize = 3;
/// After those, a loop goes on until it has moved this many elements, about as many as one round of a large GEMM.
const ELEMENTS_FOR_A_LOOP: u64 = 1 << 18;
/// A step of evaluation takes about as long as moving so many.
const ELEMENTS_IN_A_STEP: u64 = 16;
/// How many times more a play may take if it is to be traced.
const WHOLE: u64 = 64;

impl Machine<'_> {
    /// How many loops' worth of work has been played.
    fn work(&self) -> u64 {
        self.play.as_ref().map_or(0, |play| {
            (play.elements + self.steps().saturating_mul(ELEMENTS_IN_A_STEP).min(1 << 60))
                / if play.is_whole { WHOLE } else { 1 }
        })
    }

    /// Runs `round` while `goes_on` holds for some thread. Returns how the loop ended, or else the rounds that it has had.
    pub(super) fn play_rounds(
        &mut self,
        goes_on: impl Fn(&mut Self, usize) -> Value,
        round: impl Fn(&mut Self, usize) -> Flow,
        span: Span,
    ) -> Result<Flow, usize> {
        let (start, leave) = (self.work(), [Stmt { kind: StmtKind::Break, span }]);
        let guards = self.guards.len();
        for done in 0.. {
            let condition = goes_on(self, done);
            let (condition, is_known) = match self.test(&condition) {
                Truth::Known(false) => break,
                Truth::Runtime(holds) => {
                    (holds.clone().into(), self.play.as_mut().is_some_and(|it| it.sample.knows(&holds)))
                }
                _ => (condition, true),
            };
            let may_have_left = !is_known
                || self.guards[guards..].iter().any(|guard| match (guard.condition(), &mut self.play) {
                    (Some(holds), Some(play)) => !play.sample.knows(holds),
                    _ => true,
                });
            // A long loop inside another has shown its rounds. Only its start is new, or each level would triple the work.
            let has_been_long = self.play.as_ref().is_some_and(|play| play.long_loops.contains(&span));
            let least = if has_been_long { 1 } else { LEAST_ROUNDS };
            let is_long = done >= least && self.work() - start > ELEMENTS_FOR_A_LOOP;
            if is_long && !has_been_long {
                self.play.iter_mut().for_each(|play| play.long_loops.push(span));
            }
            let is_late = self.has_grown_long() && self.play.as_ref().is_some_and(|play| !play.is_whole);
            if is_long || is_late || may_have_left && done >= LEAST_ROUNDS - 1 || self.is_spent() {
                return Err(done);
            }
            let count = self.trace.script.events.len();
            let flow = match self.branch(&condition, &[], &leave) {
                Flow::Next => round(self, done),
                flow => flow,
            };
            // A loop that does nothing but look at memory waits for another thread.
            let is_load = |event: &Event| match &event.action {
                Action::Move(moved) => moved.to.is_none() || moved.timing == Timing::Atomic,
                other => matches!(other, Action::Private),
            };
            if !is_known && self.trace.script.events.get(count..).unwrap_or_default().iter().all(is_load) {
                self.guarded_by_first(guards, |machine| machine.synchronise(Synchronisation::Unknown, span));
            }
            if flow != Flow::Next {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    fn guarded_by_first(&mut self, count: usize, run: impl FnOnce(&mut Self)) {
        let later = self.guards.split_off(count.min(self.guards.len()));
        run(self);
        self.guards.extend(later);
    }

    /// The same for a loop over `count`. What is left of it is a count too.
    pub(super) fn play_count(
        &mut self,
        count: &Count,
        round: impl Fn(&mut Self, Value) -> Flow,
        span: Span,
    ) -> Result<Flow, Count> {
        let length = count.length();
        let played = self.play_rounds(
            |_, done| Int::from(done).is_below(&length).into(),
            |machine, done| round(machine, count.at(&done.into()).into()),
            span,
        );
        played.map_err(|done| Count { start: count.at(&done.into()), ..count.clone() })
    }
}
