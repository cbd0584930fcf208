//! Loops that go on for long and show nothing, such as one that builds a table or a benchmark's list of options.
//!
//! ```python
//! table = [encode(i) for i in range(4096)]    # the rest runs once, for any `i`, and `table` is unknown
//! ```

use super::loops::MAX_UNROLLED_STEPS;
use super::stmt::Flow;
use super::widening::Loop;
use super::{Machine, Unknown, Value};

/// Widening usually takes this many passes, so no more iterations than that are cheaper unrolled.
const USUAL_PASSES: usize = 3;

/// Tells when a loop has come to no new record, access, job or function for [`MAX_UNROLLED_STEPS`].
#[derive(Default)]
pub(super) struct Stall {
    shown: Option<usize>,
    since: u64,
}

impl Stall {
    /// Asked before each iteration, with the number that are `left`.
    pub(super) fn is_reached(&mut self, machine: &Machine, left: usize) -> bool {
        let trace = &machine.trace;
        let claims = trace.records.len() + trace.accesses.len() + trace.script.events.len();
        let shown = claims + trace.entered.len() + machine.jobs.len();
        if self.shown.replace(shown) != Some(shown) {
            self.since = machine.steps();
        }
        left > USUAL_PASSES && machine.steps() - self.since > MAX_UNROLLED_STEPS
    }
}

impl Machine<'_> {
    /// Runs the rest of a loop once, for any item.
    pub(super) fn run_stalled(&mut self, turn: impl Fn(&mut Self, Value) -> Flow) -> Flow {
        let course = Loop::uncounted(Err(stalled()), None);
        self.run_widened(course, |machine| turn(machine, stalled().into()))
    }
}

pub(super) fn stalled() -> Unknown {
    Unknown::because(format!("a loop takes more than {MAX_UNROLLED_STEPS} steps"))
}
