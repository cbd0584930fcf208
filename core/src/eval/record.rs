//! What an evaluation leaves behind, as plain data that can cross threads.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Bound, Launch, Machine, Obligation, Unknown, Value};
use crate::ir::Name;
use crate::num::Int;
use crate::source::Span;

/// Judging a record costs far more than a step does, and it takes memory.
const STEPS_PER_RECORD: u64 = 10;

/// Something that holds on the way to a line.
#[derive(Clone, Debug)]
pub(crate) enum Guard {
    Holds(Int),
    /// A condition that the analysis could not follow. It may be the very predicate that makes the
    /// line safe.
    Opaque(Unknown),
}

impl PartialEq for Guard {
    fn eq(&self, other: &Guard) -> bool {
        match (self, other) {
            (Guard::Holds(a), Guard::Holds(b)) => a == b,
            (Guard::Opaque(a), Guard::Opaque(b)) => a.is_same(b),
            _ => false,
        }
    }
}

impl Guard {
    fn may_discard(&self) -> bool {
        matches!(self, Guard::Opaque(condition) if condition.decides_what_is_compiled())
    }

    pub(crate) fn condition(&self) -> Option<&Int> {
        if let Guard::Holds(condition) = self { Some(condition) } else { None }
    }
}

/// An obligation, with how the evaluation got there.
#[derive(Clone, Debug)]
pub(crate) struct Record {
    pub(crate) obligation: Obligation,
    pub(crate) span: Span,
    /// Neighbouring records share them, since a large kernel has a hundred around each of its accesses.
    pub(crate) guards: Arc<[Guard]>,
    /// The calls in its job that led here, outermost first.
    pub(crate) calls: Vec<Span>,
    pub(crate) mode: super::Mode,
    pub(crate) launch: Option<Arc<Launch>>,
    /// Whether the code was run with values that it may never be run with.
    pub(crate) is_speculative: bool,
    /// Whether sizes were made up for a function that takes any.
    pub(crate) is_made_up: bool,
    /// What a call that is refused was given.
    pub(crate) operands: Option<Arc<Vec<super::Shaped>>>,
}

impl Record {
    /// A record that no path through the code leads to.
    pub(crate) fn unconditional(obligation: Obligation, span: Span) -> Record {
        Record {
            obligation,
            span,
            guards: Arc::default(),
            calls: Vec::new(),
            mode: super::Mode::Host,
            launch: None,
            is_speculative: false,
            is_made_up: false,
            operands: None,
        }
    }

    /// The conditions that hold at this line, for `num::find`.
    pub(crate) fn conditions(&self) -> Vec<Int> {
        self.guards.iter().filter_map(Guard::condition).cloned().collect()
    }

    pub(crate) fn shares_launch_with(&self, other: &Record) -> bool {
        self.launch
            .as_ref()
            .zip(other.launch.as_ref())
            .is_some_and(|(ours, theirs)| Arc::ptr_eq(ours, theirs))
    }

    /// The extents of the block that runs this line, if its launch shows them.
    pub(crate) fn block(&self) -> Option<[i128; 3]> {
        let [x, y, z] = &self.launch.as_ref()?.block;
        Some([x.known()?, y.known()?, z.known()?])
    }

    pub(crate) fn has_opaque_guard(&self) -> bool {
        self.guards.iter().any(|guard| matches!(guard, Guard::Opaque(_)))
    }
}

/// A worksheet's bare expression.
#[derive(Debug, Default)]
pub(crate) struct Answered {
    pub(crate) span: Span,
    pub(crate) text: Option<String>,
    /// Why it has no text.
    pub(crate) unknown: Option<Unknown>,
    pub(crate) subject: Option<Obligation>,
}

#[derive(Debug, Default)]
pub(crate) struct Trace {
    pub(crate) records: Vec<Record>,
    pub(crate) script: crate::flow::Script,
    pub(crate) bindings: Vec<Bound>,
    /// Places where a name is read, each with the index of its binding.
    pub(crate) uses: Vec<(Span, usize)>,
    pub(crate) answers: Vec<Answered>,
    /// Where a kernel touches memory, with the reason if the access is not decided.
    pub(crate) accesses: Vec<(Span, Option<Unknown>)>,
    /// The functions and templates that were run.
    pub(crate) entered: FxHashSet<Span>,
    /// The public ones among them that got only first arguments of which nothing is known. Such a run shows
    /// less than one with any call.
    pub(crate) entered_blindly: FxHashSet<Span>,
    /// The stated inputs that were asked for, by their positions, and whether each had a value.
    pub(crate) stated: FxHashSet<(usize, bool)>,
    /// The functions of which a library made no job for some calls, with the number of those.
    pub(crate) left_out: Vec<(Name, usize)>,
    pub(crate) limit: Option<Limit>,
    /// The first place at which host code was given up.
    pub(crate) given_up: Option<Limit>,
    /// Whether it reads from the GPU's main memory through a pointer whose type is not known.
    pub(crate) has_untyped_loads: bool,
    pub(crate) steps: u64,
    /// How many calls have got as far as a function's body.
    pub(crate) bodies_run: u64,
}

/// Why a job stopped short, or lost a layout.
#[derive(Clone, Debug)]
pub(crate) struct Limit {
    /// The calls that led there, and last the statement.
    pub(crate) calls: Vec<Span>,
    pub(crate) reason: String,
}

/// The lengths of a trace, to return to when a loop is run again.
pub(super) struct Checkpoint([usize; 6]);

impl Machine<'_> {
    /// Records that the code at `span` makes this claim.
    pub(crate) fn oblige(&mut self, obligation: Obligation, span: Span) {
        if self.is_playing()
            || self.spend(STEPS_PER_RECORD + self.guards.len() as u64 / 4).is_err()
            || self.importing.is_some()
        {
            return;
        }
        let guards = match self.trace.records.last() {
            Some(last) if *last.guards == *self.guards => last.guards.clone(),
            _ => self.guards.as_slice().into(),
        };
        self.trace.records.push(Record {
            obligation,
            span,
            guards,
            calls: self.calls().collect(),
            mode: self.mode,
            launch: self.launch.clone(),
            is_speculative: self.is_speculative || self.guards.iter().any(Guard::may_discard),
            is_made_up: self.is_made_up,
            operands: None,
        });
    }

    /// What has been recorded so far.
    pub(crate) fn records(&self) -> &[Record] {
        &self.trace.records
    }

    /// The value of an outcome. A misuse is recorded here, once.
    pub(crate) fn settle(&mut self, outcome: super::Outcome, span: Span) -> Value {
        match outcome.and_then(Value::within_limits) {
            Ok(Value::Unknown(unknown)) | Err(unknown) if unknown.is_mistake() => {
                if self.toolchain.reports_mistakes {
                    self.oblige(Obligation::Mistake(unknown.reason().into()), span);
                }
                unknown.reported().into()
            }
            outcome => outcome.unwrap_or_else(Value::Unknown),
        }
    }

    /// Notes that this many calls of `function` are not checked.
    pub(crate) fn leave_out(&mut self, function: Name, count: usize) {
        self.trace.left_out.push((function, count));
    }

    pub(super) fn checkpoint(&self) -> Checkpoint {
        let Trace { records, bindings, uses, accesses, script, .. } = &self.trace;
        Checkpoint([
            records.len(),
            bindings.len(),
            uses.len(),
            accesses.len(),
            self.jobs.len(),
            script.events.len(),
        ])
    }

    pub(super) fn rewind(
        &mut self,
        Checkpoint([records, bindings, uses, accesses, jobs, events]): Checkpoint,
    ) {
        self.trace.script.events.truncate(events);
        self.trace.records.truncate(records);
        self.trace.accesses.truncate(accesses);
        self.jobs.truncate(jobs);
        self.forget_bindings(bindings, uses);
    }
}
