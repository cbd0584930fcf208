//! Paths through the code that part and meet again.
//!
//! The two sides of an `if` meet at its end. A side that ends in `continue` meets the other at the end of
//! the iteration, and one that ends in `break` after the loop. Until then it waits, with what it wrote:
//!
//! ```text
//! x = 0
//! for i in (0, 1):
//!     if c: break     # waits, with x = 0
//!     x = 5           # runs under the guard `not c`
//! x                   # 0 if c else 5, under no guard
//! ```

use super::stmt::Flow;
use super::store::{Mark, Writes};
use super::{Guard, Machine, TableId, Unknown};
use crate::ir::ParameterKind;
use crate::num::{Input, Int};

/// What some code did, since taken back.
pub(super) struct Path {
    pub(super) flow: Flow,
    pub(super) writes: Writes,
    /// What has come to hold at its end. For a side of a branch, its own condition is first.
    pub(super) guards: Vec<Guard>,
    /// The paths that left it by `break` or `continue`, in order, each from the same start.
    pub(super) exits: Vec<Path>,
    /// Values that its condition only revealed. They are of use if no other path goes on.
    learnt: Writes,
}

/// The exits that wait for the end of their loop or iteration.
#[derive(Default)]
pub(super) struct Waiting {
    /// Each batch opens a trial, which tells what was written after it left. Its guards are all that held.
    batches: Vec<(Mark, Vec<Path>)>,
    /// The scope of the innermost loop, and the number of calls around it.
    innermost: Option<(TableId, usize)>,
    /// How often a guard has come from a path that never meets the others again, as one that returns.
    pub(super) losses: usize,
}

impl Path {
    pub(super) fn empty() -> Path {
        let (writes, learnt) = Default::default();
        Path { flow: Flow::Next, writes, guards: Vec::new(), exits: Vec::new(), learnt }
    }

    /// Starts it from before `earlier` was written.
    fn precede(&mut self, earlier: &Writes) {
        let later = std::mem::replace(&mut self.writes, earlier.clone());
        self.writes.extend(later);
        self.exits.iter_mut().for_each(|exit| exit.precede(earlier));
    }

    /// Takes what was only `learnt` out of its writes.
    pub(super) fn set_apart(&mut self, mut learnt: Writes) {
        learnt.retain(|place, value| self.writes.get(place).is_some_and(|last| last.is_same(value)));
        self.writes.retain(|place, _| !learnt.contains_key(place));
        self.learnt = learnt;
    }
}

impl Machine<'_> {
    /// Runs code and takes it back.
    pub(super) fn try_path<T>(&mut self, run: impl FnOnce(&mut Self) -> (Flow, T)) -> (Path, T) {
        let (guards, batches) = (self.guards.len(), self.passes.waiting.batches.len());
        let (whole, start) = (self.store.begin(), self.store.begin());
        let (flow, result) = run(self);
        let mut path = self.take_back(flow, guards, batches);
        path.precede(&self.store.undo(start));
        if !path.exits.is_empty() {
            // An exit's own trial knows nothing of which tables belong to this path alone.
            self.store.apply(path.writes);
            path.writes = self.store.undo(whole);
        } else {
            self.store.undo(whole);
        }
        (path, result)
    }

    /// The path since the first exit after `batches`, with the guards after the first `guards`.
    fn take_back(&mut self, flow: Flow, guards: usize, batches: usize) -> Path {
        let mut path = Path { flow, guards: self.guards.split_off(guards), ..Path::empty() };
        for (mark, mut exits) in self.passes.waiting.batches.split_off(batches).into_iter().rev() {
            path.precede(&self.store.undo(mark));
            exits.iter_mut().for_each(|exit| drop(exit.guards.drain(..guards)));
            path.exits.splice(..0, exits);
        }
        path
    }

    /// Does what `path` did.
    pub(super) fn follow(&mut self, mut path: Path) -> Flow {
        if !path.exits.is_empty() {
            path.exits.iter_mut().for_each(|exit| drop(exit.guards.splice(..0, self.guards.clone())));
            self.passes.waiting.batches.push((self.store.begin(), path.exits));
        }
        self.store.apply(path.learnt);
        self.store.apply(path.writes);
        self.guards.extend(path.guards);
        path.flow
    }

    /// `then` where `condition` holds, and `otherwise` elsewhere.
    pub(super) fn join_paths(
        &mut self,
        condition: &Result<Int, Unknown>,
        mut then: Path,
        mut otherwise: Path,
    ) -> Path {
        let mut both = Path { flow: then.flow.min(otherwise.flow), ..Path::empty() };
        both.exits.extend(then.exits.drain(..).chain(otherwise.exits.drain(..)));
        if then.flow == otherwise.flow {
            if then.guards.len() + otherwise.guards.len() > 2 {
                both.guards.push(match (conjunction(&then.guards), conjunction(&otherwise.guards)) {
                    (Ok(a), Ok(b)) => Guard::Holds(a | b),
                    (Err(unknown), _) | (_, Err(unknown)) => Guard::Opaque(unknown),
                });
            }
            if both.flow != Flow::Abort {
                both.writes = self.join_writes(condition, then.writes, otherwise.writes);
            }
            return both;
        }
        let is_then = then.flow == both.flow;
        let (stays, leaves) = if is_then { (then, otherwise) } else { (otherwise, then) };
        // Raising on an unknown condition validates inputs; it predicates nothing.
        let validates = leaves.flow == Flow::Abort && matches!(stays.guards.first(), Some(Guard::Opaque(_)));
        if leaves.flow > Flow::Break && !validates {
            self.note_loss();
        }
        both.guards.extend(stays.guards.into_iter().skip(usize::from(validates)));
        (both.writes, both.learnt) = (stays.writes, stays.learnt);
        match leaves.flow {
            Flow::Continue | Flow::Break if self.is_in_loop() => both.exits.push(leaves),
            Flow::Return => {
                let lasting = self.seen_by_caller(leaves.writes);
                if !lasting.is_empty() {
                    let (a, b) = if is_then { (both.writes, lasting) } else { (lasting, both.writes) };
                    both.writes = self.join_writes(condition, a, b);
                }
            }
            _ => {}
        }
        both
    }

    pub(super) fn note_loss(&mut self) {
        self.passes.waiting.losses += usize::from(self.is_in_loop());
    }

    fn is_in_loop(&self) -> bool {
        self.passes.waiting.innermost.is_some_and(|(scope, calls)| {
            calls == self.frames.len() && self.store.chain(self.scope).any(|own| own == scope)
        })
    }

    fn seen_by_caller(&self, mut writes: Writes) -> Writes {
        let function = self.frames.last().map_or(self.scope, |frame| frame.scope);
        let locals = self.local_scopes();
        let parameters = self.frames.last().map_or(&[][..], |frame| &frame.function.parameters);
        let is_reference =
            |name| parameters.iter().any(|own| own.kind == ParameterKind::Reference && own.name == name);
        writes.retain(|(table, name), _| {
            !locals.contains(table) || *table == function && is_reference(name.clone())
        });
        writes
    }

    /// A place that exists after one side only keeps that side's value: on the other, nothing reads it.
    pub(super) fn join_writes(
        &mut self,
        condition: &Result<Int, Unknown>,
        then: Writes,
        mut otherwise: Writes,
    ) -> Writes {
        let mut pairs: Vec<_> =
            then.into_iter().map(|(place, a)| (otherwise.swap_remove(&place), Some(a), place)).collect();
        pairs.extend(otherwise.into_iter().map(|(place, b)| (Some(b), None, place)));
        let joined = pairs.into_iter().filter_map(|(b, a, place)| {
            let before = || self.store.get(place.0, &place.1).cloned();
            let joined = match (a.or_else(before), b.or_else(before)) {
                (Some(a), Some(b)) => {
                    let refusal = condition
                        .as_ref()
                        .ok()
                        .and_then(|condition| self.refusal_to_join(&place.1, [&a, &b], Some(condition)));
                    refusal.into_iter().for_each(|(refusal, span)| self.oblige(refusal, span));
                    self.join(condition, &a, &b)
                }
                // To a compiler, what only one side of a run-time branch defines ends there.
                _ if self.compiler.is_some()
                    && condition.as_ref().is_ok_and(|it| it.depends_on(Input::is_index)) =>
                {
                    return None;
                }
                (a, b) => a.or(b)?,
            };
            Some((place, joined))
        });
        joined.collect()
    }

    /// Runs a loop, at whose end the paths that broke out of it meet the others.
    pub(super) fn run_loop(&mut self, run: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let outer = self.passes.waiting.innermost.replace((self.scope, self.frames.len()));
        let losses = self.passes.waiting.losses;
        let flow = self.rejoin(Flow::Break, run);
        self.passes.waiting.innermost = outer;
        if !self.is_in_loop() {
            self.passes.waiting.losses = losses;
        }
        flow
    }

    /// Runs code, at whose end the paths that left by `exit` meet the one that got there.
    pub(super) fn rejoin(&mut self, exit: Flow, run: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let (guards, batches) = (self.guards.len(), self.passes.waiting.batches.len());
        let losses = self.passes.waiting.losses;
        let flow = run(self);
        let flow = if flow == exit { Flow::Next } else { flow };
        let mut waiting = self.passes.waiting.batches[batches..].iter().flat_map(|(_, exits)| exits);
        if waiting.all(|path| path.flow != exit) {
            return flow;
        }
        let mut path = self.take_back(flow, guards, batches);
        let arriving: Vec<Path> = path.exits.extract_if(.., |path| path.flow == exit).collect();
        for earlier in arriving.into_iter().rev() {
            path = self.join_paths(&conjunction(&earlier.guards), Path { flow: Flow::Next, ..earlier }, path);
        }
        if path.exits.is_empty() && self.passes.waiting.losses == losses {
            path.guards.clear();
        }
        self.follow(path)
    }
}

pub(super) fn conjunction(guards: &[Guard]) -> Result<Int, Unknown> {
    let mut conditions = guards.iter().map(|guard| match guard {
        Guard::Holds(condition) => Ok(condition.clone()),
        Guard::Opaque(unknown) => Err(unknown.clone()),
    });
    let first = conditions.next().unwrap_or(Ok(true.into()))?;
    conditions.try_fold(first, |all, condition| Ok(all & condition?))
}
