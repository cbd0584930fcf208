//! Which of the calls that one place in the code makes are worth running, where there are many.
//!
//! A dispatch over six flags launches 64 kernels from one line. Seven of them show both values of every flag,
//! and those are run first. The others follow if they are cheap. The cases of a test
//! share one budget.

use rustc_hash::FxHashSet;

use super::JobResult;
use crate::eval::{HOST_STEPS, Mode};

/// What the calls from one place that show nothing new may take together.
const MAX_STEPS_OF_REPEATS: u64 = 100_000;

/// For each call, given as the keys of its arguments, whether it gives some parameter a value that no earlier
/// one did.
pub(super) fn covering<'a>(calls: impl Iterator<Item = &'a [u64]>) -> Vec<bool> {
    let mut seen = FxHashSet::default();
    let is_new = |(at, arguments): (usize, &[u64])| {
        let before = seen.len();
        seen.extend(arguments.iter().copied().enumerate());
        at == 0 || seen.len() > before
    };
    calls.enumerate().map(is_new).collect()
}

/// Whether this many more calls are run, of which each may take these `steps`.
pub(super) fn are_affordable(count: usize, steps: u64) -> bool {
    steps.saturating_mul(count as u64) <= MAX_STEPS_OF_REPEATS
}

/// Whether another case of a test follows these, or another instance of a kernel in another file. Only a test that
/// has come to a kernel gets the whole budget of host code.
pub(super) fn may_go_on<'a>(mode: Mode, cases: impl Iterator<Item = &'a JobResult>) -> bool {
    let (steps, has_claims) =
        cases.fold((0, false), |(steps, any), it| (it.steps.saturating_add(steps), any || it.has_claims));
    steps <= if has_claims && mode == Mode::Host { HOST_STEPS } else { MAX_STEPS_OF_REPEATS }
}
