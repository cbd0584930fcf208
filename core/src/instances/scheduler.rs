//! Running jobs: each alone, side by side, and not at all if an equal one has been run.

use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, Weak};

use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::progress::{Progress, Tried};
use super::result::{Child, JobResult, Step};
use super::{Settings, choice, judge};
use crate::eval::{Job, Machine, Mode, Program};
use crate::ir::{Anchor, Name};
use crate::project::lock;
use crate::source::{FileId, Span};

/// Jobs within jobs. Only a kernel that launches itself gets this far.
const MAX_DEPTH: usize = 6;

/// The results that some program still holds, by the key of their job and the settings.
#[derive(Debug, Default)]
pub(super) struct Results(Mutex<Table>);

#[derive(Debug, Default)]
struct Table {
    by_key: FxHashMap<(u64, u64), Vec<Weak<JobResult>>>,
    /// How many keys there were after the dead ones were last swept away.
    swept_at: usize,
}

impl Results {
    fn get(&self, key: (u64, u64)) -> Vec<Arc<JobResult>> {
        lock(&self.0).by_key.get(&key).into_iter().flatten().filter_map(Weak::upgrade).collect()
    }

    fn add(&self, key: (u64, u64), result: &Arc<JobResult>) {
        let is_alive = |result: &Weak<JobResult>| result.strong_count() > 0;
        let mut table = lock(&self.0);
        let same = table.by_key.entry(key).or_default();
        same.retain(is_alive);
        same.push(Arc::downgrade(result));
        if table.by_key.len() > 2 * table.swept_at {
            table.by_key.retain(|_, same| same.iter().any(is_alive));
            table.swept_at = table.by_key.len();
        }
    }
}

/// A kernel of another file than its caller's has other callers too, so this one need not show all its instances.
fn is_foreign_kernel(job: &Job, home: FileId) -> bool {
    job.mode() == Mode::Device && job.function.span.file != home
}

/// The jobs of one program.
pub(super) struct Scheduler<'a> {
    pub(super) program: &'a Program<'a>,
    pub(super) settings: &'a Settings,
    pub(super) results: &'a Results,
    /// Stands for all else that a result depends on: the settings and the stated inputs.
    pub(super) settings_key: u64,
    pub(super) progress: &'a Progress,
    /// If set, only the jobs on the way to these are run.
    pub(super) routes: Option<Vec<&'a [Step]>>,
    pub(super) earlier: Option<Earlier<'a>>,
}

/// The program's last run. A keystroke waits for the instances on show, and this has results for the others.
#[derive(Clone, Copy)]
pub(super) struct Earlier<'a> {
    pub(super) top: &'a JobResult,
    pub(super) shown: &'a [&'a [Step]],
}

impl Earlier<'_> {
    /// What stands in for the instance at `route`, if another one of its kernel is on show.
    fn instance(&self, route: &[Step]) -> Option<Arc<JobResult>> {
        let kernel = |route: &[Step]| route.last().map(|(name, _)| name.clone());
        if self.shown.contains(&route) || !self.shown.iter().any(|own| kernel(own) == kernel(route)) {
            return None;
        }
        self.top.below(route).filter(|result| result.mode == Mode::Device).cloned()
    }
}

/// A job with its place among those that its parent left.
struct Pending<'a> {
    step: Step,
    job: Job<'a>,
}

impl<'a> Scheduler<'a> {
    /// Runs the jobs that `machine` has left after code of the file `home`, and then the `wanted` functions that it defined and nothing entered.
    pub(super) fn finish(
        &self,
        mut machine: Machine<'a>,
        home: FileId,
        route: &[Step],
        wanted: &dyn Fn(Span) -> bool,
    ) -> (JobResult, Vec<Child>) {
        let (mut children, mut entered) = (Vec::new(), FxHashSet::<Anchor>::default());
        let mut counts: FxHashMap<Name, u32> = FxHashMap::default();
        let mut jobs = machine.take_jobs();
        // A kernel that launches itself would meet its limit again at every depth, while this run holds its memory.
        if machine.mode() == Mode::Device && machine.trace_mut().limit.is_some() {
            jobs.drain(..).for_each(|job| machine.leave_out(job.function.name.clone(), 1));
        }
        loop {
            let number = |job: Job<'a>| {
                let count = counts.entry(job.function.name.clone()).or_default();
                Pending { step: (job.function.name.clone(), std::mem::replace(count, *count + 1)), job }
            };
            let pending =
                jobs.into_iter().map(number).filter(|own| self.is_on_a_route(route, &own.step)).collect();
            let done = self.run_some(pending, home, route, &mut machine);
            let below = done.iter().flat_map(|child| child.result.subtree());
            let seen =
                below.flat_map(|own| own.entered.iter().filter(|at| !own.entered_blindly.contains(at)));
            entered.extend(seen.filter(|at| at.file() == self.program.file));
            children.extend(done);
            jobs = machine.uncalled(&entered, wanted);
            jobs.extend(machine.take_jobs());
            if jobs.is_empty() || self.program.is_cancelled() {
                break;
            }
        }
        let (trace, inputs) = machine.into_trace();
        (JobResult { inputs, ..judge::judge(trace, self.program, self.settings) }, children)
    }

    fn is_on_a_route(&self, route: &[Step], step: &Step) -> bool {
        let leads_on = |wanted: &&[Step]| wanted.starts_with(route) && wanted.get(route.len()) == Some(step);
        self.routes.as_ref().is_none_or(|routes| routes.iter().any(leads_on))
    }

    /// Runs those that [`choice`] picks. `parent` is told of the others.
    fn run_some(
        &self,
        jobs: Vec<Pending<'a>>,
        home: FileId,
        route: &[Step],
        parent: &mut Machine,
    ) -> Vec<Child> {
        // Equal jobs stay together, so that the first one's result is there for the others.
        let mut places: IndexMap<_, IndexMap<u64, Vec<&Pending>>> = IndexMap::new();
        for pending in &jobs {
            let Job { function, calls, key, .. } = &pending.job;
            let calls: &[Span] = if is_foreign_kernel(&pending.job, home) { &[] } else { calls };
            places.entry((function.span, calls)).or_default().entry(key.meaning).or_default().push(pending);
        }
        let places: Vec<Vec<Vec<&Pending>>> =
            places.into_values().map(|place| place.into_values().collect()).collect();
        // Only tests in an interpreted language reach one kernel so often that `Progress` has to choose.
        let is_paced =
            self.program.toolchain.has_packages && parent.mode() == Mode::Host && self.routes.is_none();
        let run = |place: &Vec<Vec<&Pending<'a>>>| self.run_place(place, home, route, is_paced);
        let outcomes: Vec<_> = if is_paced {
            places.iter().map(run).collect()
        } else {
            places.par_iter().with_max_len(1).map(run).collect()
        };
        let mut children = Vec::new();
        for (place, (done, left_out)) in places.iter().zip(outcomes) {
            if done.iter().any(|child| child.is_old) {
                parent.trace_mut().entered.insert(place[0][0].job.function.span);
            }
            children.extend(done);
            if left_out > 0 {
                parent.leave_out(place[0][0].step.0.clone(), left_out);
            }
        }
        children
    }

    /// The results of the calls from one place, and how many were left out.
    fn run_place(
        &self,
        calls: &[Vec<&Pending<'a>>],
        home: FileId,
        route: &[Step],
        is_paced: bool,
    ) -> (Vec<Child>, usize) {
        if route.len() >= MAX_DEPTH {
            return (Vec::new(), calls.len());
        }
        let (mut siblings, mut left_out) = (Tried::default(), 0);
        let mut run_all = |calls: &[&Vec<&Pending<'a>>]| -> Vec<Child> {
            let run_equal =
                |equal: &&Vec<&Pending<'a>>| equal.iter().map(|own| self.run(own, route)).collect::<Vec<_>>();
            if !is_paced {
                return calls.par_iter().with_max_len(1).flat_map_iter(run_equal).collect();
            }
            let mut children = Vec::new();
            for equal in calls {
                let is_run = self.progress.offer(&equal[0].job, &mut siblings, || {
                    children.extend(run_equal(equal));
                    children[children.len() - 1].result.clone()
                });
                left_out += usize::from(!is_run);
            }
            children
        };
        let is_new = choice::covering(calls.iter().map(|equal| &*equal[0].job.arguments));
        let [first, rest] = [true, false].map(|wanted| {
            calls
                .iter()
                .zip(&is_new)
                .filter(|(_, is_new)| **is_new == wanted)
                .map(|(equal, _)| equal)
                .collect::<Vec<_>>()
        });
        let mut children: Vec<Child> = Vec::new();
        let job = &calls[0][0].job;
        if (job.mode() == Mode::Host || is_foreign_kernel(job, home)) && self.routes.is_none() {
            for (done, case) in first.iter().enumerate() {
                if !choice::may_go_on(job.mode(), children.iter().map(|child| &*child.result)) {
                    return (children, calls.len() - done);
                }
                children.extend(run_all(&[case]));
            }
        } else {
            children = run_all(&first);
        }
        let steps = children.iter().map(|child| child.result.steps).max().unwrap_or(0);
        if self.routes.is_none() && !choice::are_affordable(rest.len(), steps) {
            tracing::debug!(
                function = &*calls[0][0].step.0,
                count = rest.len(),
                "calls that show no new value are left out"
            );
            return (children, left_out + rest.len());
        }
        children.extend(run_all(&rest));
        (children, left_out)
    }

    fn run(&self, Pending { step, job }: &Pending<'a>, route: &[Step]) -> Child {
        let _span = tracing::debug_span!("job", function = &*step.0, call = step.1).entered();
        let route = [route, std::slice::from_ref(step)].concat();
        // The result of a job on the way to an instance has only the children on that way.
        let ways =
            self.routes.as_ref().filter(|_| job.mode() != Mode::Device).map(|_| self.routes_after(&route));
        let key = (job.key.meaning, FxBuildHasher.hash_one((self.settings_key, ways)));
        // What was left out for the sake of other jobs holds only beside those.
        let (own_key, left_out) = ((key.0, key.1 ^ self.progress.serial), self.progress.left_out());
        let holds = |result: &Arc<JobResult>| {
            (result.is_portable || result.key == job.key)
                && job.sees(result.subtree().iter().map(|own| &own.inputs))
                && result.subtree().iter().all(|own| own.has_current_fixes(self.program.files))
        };
        let cached = self
            .results
            .get(key)
            .into_iter()
            .chain(self.results.get(own_key))
            .find(holds)
            .inspect(|_| tracing::debug!("an equal job has been run"));
        let old = self.earlier.filter(|_| cached.is_none()).and_then(|earlier| earlier.instance(&route));
        let is_old = old.is_some();
        let result = cached.or(old).unwrap_or_else(|| {
            let result = Arc::new(stacker::maybe_grow(1 << 20, 8 << 20, || self.evaluate(job, &route)));
            if !result.is_provisional && !self.program.is_cancelled() {
                self.results.add(if self.progress.left_out() > left_out { own_key } else { key }, &result);
            }
            result
        });
        Child { step: step.clone(), calls: job.calls.clone(), result, is_old }
    }

    /// The routes that go on from `route`, or end there.
    fn routes_after(&self, route: &[Step]) -> Vec<&'a [Step]> {
        self.routes.iter().flatten().filter_map(|whole| whole.strip_prefix(route)).collect()
    }

    /// The jobs after which `job` may stop, if it is in another file and is run only for their sake.
    fn awaited(&self, job: &Job, route: &[Step]) -> Vec<Step> {
        let files = self.program.files;
        if job.mode() == Mode::Device
            || files.source(job.function.span.file).path() == files.around.focus.path()
        {
            return Vec::new();
        }
        let next: Option<Vec<Step>> =
            self.routes_after(route).iter().map(|rest| rest.first().cloned()).collect();
        next.unwrap_or_default()
    }

    fn evaluate(&self, job: &Job<'a>, route: &[Step]) -> JobResult {
        let mut machine = job.run(self.awaited(job, route));
        let is_followed = self.program.follows_data && job.mode() == Mode::Device;
        let followed = is_followed.then(|| super::flow::follow(job, machine.trace_mut(), self.settings));
        let has_failed = machine.has_aborted();
        let (result, children) = self.finish(machine, job.function.span.file, route, &|_| true);
        let function = Some((job.function.name.clone(), job.function.span));
        let (labels, architecture) = (job.labels(), job.architecture().map(str::to_owned));
        tracing::debug!(mode = ?job.mode(), steps = result.steps, jobs = children.len(), limit = ?result.limit, ?labels, "evaluated");
        self.complete(
            JobResult {
                function,
                mode: job.mode(),
                labels,
                architecture,
                has_failed,
                followed: followed.unwrap_or_default(),
                key: job.key,
                ..result
            },
            children,
        )
    }

    /// Adds the children to a result, and all that follows from them and from its findings.
    pub(super) fn complete(&self, mut result: JobResult, children: Vec<Child>) -> JobResult {
        let files = self.program.files;
        let calls = children.iter().flat_map(|child| child.calls.iter().copied());
        let mentioned: Vec<Span> =
            result.findings.iter().flat_map(|found| found.spans()).chain(calls).collect();
        let entered: FxHashSet<u64> = result.entered.iter().map(|anchor| anchor.piece()).collect();
        let is_own = |span: &Span| {
            span.start == span.end
                || entered.contains(&files.get(span.file).text.pieces.anchor(*span).piece())
        };
        result.is_portable =
            mentioned.iter().all(is_own) && children.iter().all(|child| child.result.is_portable);

        let bound = result
            .layouts
            .iter()
            .map(|(span, _)| span)
            .chain(result.values.bindings.iter().map(|bound| &bound.span));
        let others = result
            .limit
            .iter()
            .flat_map(|limit| &limit.calls)
            .chain(result.function.iter().map(|(_, span)| span));
        let spans = mentioned
            .iter()
            .chain(bound)
            .chain(others)
            .chain(result.values.subjects.iter().map(|record| &record.span));
        let used: FxHashSet<_> =
            spans.map(|span| span.file).chain(result.entered.iter().map(|anchor| anchor.file())).collect();
        result.texts = used.into_iter().map(|file| (file, files.get(file).text.clone())).collect();
        result.steps =
            children.iter().map(|child| child.result.steps).fold(result.steps, u64::saturating_add);
        result.is_provisional = children.iter().any(|child| child.is_old || child.result.is_provisional);
        result.has_claims |= result.mode != Mode::Host || children.iter().any(|it| it.result.has_claims);
        JobResult { children, ..result }
    }
}
