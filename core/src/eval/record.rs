//! What an evaluation leaves behind, as plain data that can cross threads.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Bound, Launch, Machine, Obligation, Unknown, Value};
use crate::ir::Name;
use crate::num::Int;
use crate::source::Span;

/// How often one place is recorded. Unrolled loops and many callers would otherwise fill the memory.
const MAX_RECORDS_PER_PLACE: u32 = 64;
/// Judging a record costs far more than the steps that made it.
const MAX_RECORDS: usize = 50_000;

/// Something that holds on the way to a line.
#[derive(Clone, Debug)]
pub(crate) enum Guard {
    Holds(Int),
    /// A condition that the analysis could not follow. It may be the very predicate that makes the
    /// line safe.
    Opaque(Unknown),
}

impl Guard {
    fn may_discard(&self) -> bool {
        matches!(self, Guard::Opaque(condition) if condition.decides_what_is_compiled())
    }
}

/// An obligation, with how the evaluation got there.
#[derive(Clone, Debug)]
pub(crate) struct Record {
    pub(crate) obligation: Obligation,
    pub(crate) span: Span,
    pub(crate) guards: Vec<Guard>,
    /// The calls that led here, outermost first.
    pub(crate) calls: Vec<Span>,
    pub(crate) launch: Option<Arc<Launch>>,
    /// Whether the code was run with values that it may never be run with.
    pub(crate) is_speculative: bool,
}

impl Record {
    /// A record that no path through the code leads to.
    pub(crate) fn unconditional(obligation: Obligation, span: Span) -> Record {
        Record {
            obligation,
            span,
            guards: Vec::new(),
            calls: Vec::new(),
            launch: None,
            is_speculative: false,
        }
    }

    /// The conditions that hold at this line, for `num::find`.
    pub(crate) fn conditions(&self) -> Vec<Int> {
        self.guards
            .iter()
            .filter_map(|guard| if let Guard::Holds(c) = guard { Some(c.clone()) } else { None })
            .collect()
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
    pub(crate) bindings: Vec<Bound>,
    /// Places where a name is read, each with the index of its binding.
    pub(crate) uses: Vec<(Span, usize)>,
    pub(crate) answers: Vec<Answered>,
    /// The stated inputs, with what became of each.
    pub(crate) stated: Vec<super::Stated>,
    /// Why the evaluation stopped short.
    pub(crate) incomplete: Option<String>,
    /// The functions of which some calls were left out to save steps.
    pub(crate) left_out: BTreeSet<Name>,
}

/// The lengths of a trace, to return to when a loop is run again.
pub(super) struct Checkpoint([usize; 3]);

impl Machine<'_> {
    /// Records that the code at `span` makes this claim.
    pub(crate) fn oblige(&mut self, obligation: Obligation, span: Span) {
        let count = self.record_counts.entry(span).or_default();
        if *count >= MAX_RECORDS_PER_PLACE {
            return;
        }
        if self.trace.records.len() >= MAX_RECORDS {
            return self.halt(format!("there are more than {MAX_RECORDS} operations to check, the limit"));
        }
        *count += 1;
        // The next statement notices if this was the last step.
        _ = self.spend(self.guards.len() as u64 / 4);
        self.trace.records.push(Record {
            obligation,
            span,
            guards: self.guards.clone(),
            calls: self.frames.iter().map(|frame| frame.call).collect(),
            launch: self.launch.clone(),
            is_speculative: self.is_speculative || self.guards.iter().any(Guard::may_discard),
        });
    }

    /// What has been recorded so far.
    pub(crate) fn records(&self) -> &[Record] {
        &self.trace.records
    }

    /// The value of an outcome. A misuse is recorded here, once.
    pub(crate) fn settle(&mut self, outcome: super::Outcome, span: Span) -> Value {
        self.settle_limited(outcome.and_then(Value::within_limits), span)
    }

    /// The same, for an outcome that is known to be within the limits.
    pub(super) fn settle_limited(&mut self, outcome: super::Outcome, span: Span) -> Value {
        match outcome {
            Ok(Value::Unknown(unknown)) | Err(unknown) if unknown.is_mistake() => {
                self.oblige(Obligation::Mistake(unknown.reason().into()), span);
                unknown.reported().into()
            }
            outcome => outcome.unwrap_or_else(Value::Unknown),
        }
    }

    pub(super) fn checkpoint(&self) -> Checkpoint {
        Checkpoint([self.trace.records.len(), self.trace.bindings.len(), self.trace.uses.len()])
    }

    pub(super) fn rewind(&mut self, Checkpoint([records, bindings, uses]): Checkpoint) {
        for record in self.trace.records.drain(records..) {
            self.record_counts.entry(record.span).and_modify(|count| *count -= 1);
        }
        self.forget_bindings(bindings, uses);
    }
}
