//! What a program's calls of compiled code have reached so far, so that a large suite of tests stays affordable.
//!
//! A suite may compile one kernel a thousand times, and each takes as long as a whole small program. So once a
//! program has taken [`MAX_STEPS_IN_FULL`], a call is run only if it gives some [setting](Job::settings) a new
//! value. If it then reaches no new place, those settings are not varied again:
//!
//! ```text
//! d=64  causal=False  heads=6    the first call
//! d=128 causal=True   heads=6    reaches the code of the mask
//! d=128 causal=True   heads=8    reaches nothing new
//! d=64  causal=True   heads=3    is left out, and counted
//! ```
//!
//! The calls of one function that reach nothing new may take that many steps too.
//!
//! In a file of tests, those that reach nothing new may take that many steps more than those that do, for each GPU.
//! The rest of the tests are then left out.
//!
//! The choice depends on what ran before, so such jobs run one after another.

use std::hash::BuildHasher;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::JobResult;
use crate::eval::{Job, Mode};
use crate::project::lock;
use crate::rules::Severity;
use crate::source::Span;

const MAX_STEPS_IN_FULL: u64 = 500_000;

/// One for all the runs of a program.
pub(super) struct Progress {
    /// Tells it from that of any other program, or of this one at another time.
    pub(super) serial: u64,
    /// Whether the program defines no kernel, so that its own functions only lead to others.
    is_driver: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    steps: u64,
    /// Keys of the functions that were entered, and of the places that have a value or a fault.
    reached: FxHashSet<u64>,
    left_out: usize,
    /// The steps of the functions that nothing calls, in the run for this GPU: those that reached nothing new, and the others.
    wasted: u64,
    well_spent: u64,
    compiled: FxHashMap<Span, Tried>,
}

/// The calls of one function.
#[derive(Default)]
pub(super) struct Tried {
    calls: usize,
    values: FxHashSet<(u64, u64)>,
    /// The settings of which a new value reached nothing new.
    exhausted: FxHashSet<u64>,
    /// The steps of the calls that did so.
    wasted: u64,
}

impl Progress {
    pub(super) fn new(is_driver: bool) -> Progress {
        static SERIALS: AtomicU64 = AtomicU64::new(1);
        Progress { serial: SERIALS.fetch_add(1, Ordering::Relaxed), is_driver, state: Mutex::default() }
    }

    pub(super) fn is_sparing(&self) -> bool {
        lock(&self.state).steps > MAX_STEPS_IN_FULL
    }

    pub(super) fn start_another_device(&self) {
        let mut state = lock(&self.state);
        (state.wasted, state.well_spent) = (0, 0);
    }

    /// How many calls it has left out.
    pub(super) fn left_out(&self) -> usize {
        lock(&self.state).left_out
    }

    /// Has `run` run `job` if that is worthwhile, and returns whether it did. Compiled code is compared with all
    /// calls of it in the program, and host code, such as a case of a test, with its `siblings`.
    pub(super) fn offer(
        &self,
        job: &Job,
        siblings: &mut Tried,
        run: impl FnOnce() -> std::sync::Arc<JobResult>,
    ) -> bool {
        let (settings, is_sparing) = (job.settings(), self.is_sparing());
        let mut with_tried = |state: &mut State, work: &mut dyn FnMut(&mut Tried)| match job.mode() {
            Mode::Host => work(siblings),
            _ => work(state.compiled.entry(job.function.span).or_default()),
        };
        let (mut state, mut varied, mut is_first) = (lock(&self.state), Vec::new(), false);
        with_tried(&mut state, &mut |tried| {
            let is_new = |setting: &&(u64, u64)| {
                !tried.values.contains(setting)
                    && !tried.exhausted.contains(&setting.0)
                    && tried.wasted <= MAX_STEPS_IN_FULL
            };
            (varied, is_first) =
                (settings.iter().filter(is_new).map(|setting| setting.0).collect(), tried.calls == 0);
        });
        let is_test = self.is_driver && job.calls.is_empty();
        let is_hopeless = is_test && state.wasted > state.well_spent.saturating_add(MAX_STEPS_IN_FULL);
        if is_hopeless || (is_sparing && !is_first && varied.is_empty()) {
            state.left_out += 1;
            return false;
        }
        let (steps, reached) = (state.steps, state.reached.len());
        drop(state);

        let result = run();
        let mut state = lock(&self.state);
        state.steps = state.steps.max(steps.saturating_add(result.steps));
        result
            .subtree()
            .into_iter()
            .filter(|own| own.mode != Mode::Host)
            .for_each(|own| state.reached.extend(places(own)));
        let is_futile = is_sparing && !is_first && state.reached.len() == reached;
        if is_test {
            let account =
                if state.reached.len() == reached { &mut state.wasted } else { &mut state.well_spent };
            *account = account.saturating_add(result.steps);
        }
        // A case that skips itself says nothing of its values.
        if !result.has_failed
            || job.mode() != Mode::Host
            || !result.children.is_empty()
            || !result.left_out.is_empty()
        {
            with_tried(&mut state, &mut |tried| {
                tried.calls += 1;
                tried.wasted = tried.wasted.saturating_add(if is_futile { result.steps } else { 0 });
                tried.values.extend(&settings);
                tried.exhausted.extend(varied.iter().filter(|_| is_futile));
            });
        }
        true
    }
}

fn places(result: &JobResult) -> impl Iterator<Item = u64> {
    let layouts = result.layouts.iter().filter(|(_, is_known)| *is_known).map(|(span, _)| (*span, "layout"));
    let accesses =
        result.accesses.iter().filter(|(_, doubt)| doubt.is_none()).map(|(span, _)| (*span, "access"));
    let faults = result.findings.iter().filter(|found| found.finding.severity > Severity::Hint);
    let spans = layouts.chain(accesses).chain(faults.map(|found| (found.finding.span, found.code)));
    spans
        .map(|place| FxBuildHasher.hash_one(place))
        .chain(result.entered.iter().map(|anchor| FxBuildHasher.hash_one(anchor)))
}
