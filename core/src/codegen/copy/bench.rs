//! Tunes a copy, times it beside the device's own copy, and verifies it.

use std::hash::{BuildHasher, RandomState};

use super::plan::{Built, Plan};
use super::problem::{DST, Problem, SRC, Side};
use super::verify;
use crate::codegen::cuda;
use crate::codegen::job::{Gpu, Monitor, Place, RunError, Step};
use crate::codegen::program::Executor;

const TUNING_REPEATS: u32 = 7;
/// Rounds of quick tuning: the openings, then twice the neighbours of the best so far.
const ROUNDS: usize = 3;

/// How hard to look for the fastest plan.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tuning {
    /// Uses the planner's first choice.
    Off,
    /// Uses the winner of an earlier run on this kind of card, or else times a few dozen plans.
    #[default]
    Quick,
    /// Times every plan, which can be over a thousand.
    Thorough,
}

/// How to time a copy.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BenchOptions {
    /// How to choose the plan. The CPU executor always takes the first.
    pub tuning: Tuning,
    /// The timed launches of which each figure is the median.
    pub repeats: u32,
}

impl Default for BenchOptions {
    fn default() -> Self {
        BenchOptions { tuning: Tuning::default(), repeats: 50 }
    }
}

/// A plan that was timed while tuning.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Candidate {
    /// The plan in words.
    pub plan: String,
    /// Its speed.
    pub gbps: f64,
}

/// How fast a copy is. Speeds are bytes read plus bytes written, in 10^9 a second.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BenchReport {
    /// The GPU's name. `None` for the CPU executor, whose speeds say nothing about any GPU.
    pub card: Option<String>,
    /// Why the CPU stood in for the GPU, if it did.
    pub fallback: Option<String>,
    /// The bytes of the elements copied.
    pub bytes: u64,
    /// The speed of the chosen kernel.
    pub gbps: f64,
    /// The speed with one element a thread, in the order of the layouts as written.
    pub naive_gbps: f64,
    /// The speed of the device's own copy of consecutive bytes: the ceiling.
    pub copy_gbps: f64,
    /// Whether every element arrived and nothing else changed.
    pub verified: bool,
    /// The chosen plan in words.
    pub plan: String,
    /// The chosen kernel.
    pub cuda: String,
    /// The plans that were timed to choose it, fastest first. Empty if there was no need.
    pub candidates: Vec<Candidate>,
}

fn gbps(bytes: i64, milliseconds: f64) -> f64 {
    2.0 * bytes as f64 / milliseconds.max(1e-6) / 1e6
}

fn built(plans: impl IntoIterator<Item = Plan>, problem: &Problem) -> Result<Built, RunError> {
    let first = plans.into_iter().chain(Plan::openings(problem)).find_map(|plan| plan.build(problem));
    first.ok_or_else(|| RunError::Failed("no plan applies to this copy".to_owned()))
}

/// The kernel that the planner chooses without timing.
pub(crate) fn source(problem: &Problem) -> Result<String, RunError> {
    Ok(cuda::emit(&mut built(None, problem)?.kernel))
}

pub(crate) fn bench(
    problem: &Problem,
    executor: &mut Executor,
    options: &BenchOptions,
    monitor: &dyn Monitor,
) -> Result<BenchReport, RunError> {
    let mut tuner = Tuner { problem, monitor, timed: Vec::new() };
    let card = executor.card(monitor)?;
    let plan = match executor {
        Executor::Cpu => None,
        Executor::Gpu(gpu) => tuner.choose(*gpu, options.tuning)?,
    };
    let (mut chosen, naive) = (built(plan, problem)?, built([Plan::Naive], problem)?);
    let bytes = problem.size() * problem.unit;
    // A broadcast source is too small to copy from, so the ceiling is measured inside the destination.
    let (from, copied) = match problem.bytes(Side::Source) {
        enough if enough >= bytes => (SRC, bytes),
        _ => (Place { offset: bytes as u64 / 32 * 16, ..DST }, bytes / 32 * 16),
    };

    let mut program = verify::prepared(problem, RandomState::new().hash_one(0) as i64);
    let cuda = cuda::emit(&mut chosen.kernel);
    let tuned = program.time(chosen.kernel, options.repeats);
    let verification = verify::add(&mut program, problem);
    let plain =
        program.job.push(Step::Copy { from, to: DST, bytes: copied as u64, repeats: options.repeats });
    let naive = program.time(naive.kernel, options.repeats.min(3));
    let outcome = program.run(executor, monitor)?;
    Ok(BenchReport {
        card,
        fallback: None,
        bytes: bytes as u64,
        gbps: gbps(bytes, outcome.step(tuned)?.milliseconds),
        naive_gbps: gbps(bytes, outcome.step(naive)?.milliseconds),
        copy_gbps: gbps(copied, outcome.step(plain)?.milliseconds),
        verified: verification.mismatches(&outcome)? == 0,
        plan: chosen.description,
        cuda,
        candidates: tuner.timed.into_iter().map(|(_, candidate)| candidate).collect(),
    })
}

struct Tuner<'a> {
    problem: &'a Problem,
    monitor: &'a dyn Monitor,
    /// Fastest first.
    timed: Vec<(Plan, Candidate)>,
}

impl Tuner<'_> {
    fn best(&self) -> Option<Plan> {
        self.timed.first().map(|(plan, _)| *plan)
    }

    fn choose(&mut self, gpu: &mut dyn Gpu, tuning: Tuning) -> Result<Option<Plan>, RunError> {
        let version = env!("CARGO_PKG_VERSION");
        let key = format!("copy plan {version} {} {:?}", gpu.name(self.monitor)?, self.problem.simplified());
        match tuning {
            Tuning::Off => return Ok(None),
            Tuning::Thorough => self.time(gpu, Plan::all(self.problem))?,
            Tuning::Quick => {
                let recalled = gpu.recall(&key).and_then(|text| serde_json::from_str(&text).ok());
                if let Some(plan) = recalled.filter(|plan| Plan::all(self.problem).contains(plan)) {
                    return Ok(Some(plan));
                }
                for _ in 0..ROUNDS {
                    self.time(
                        gpu,
                        self.best().map_or_else(|| Plan::openings(self.problem), Plan::neighbours),
                    )?;
                }
            }
        }
        if let Some(text) = self.best().and_then(|plan| serde_json::to_string(&plan).ok()) {
            gpu.remember(&key, &text);
        }
        Ok(self.best())
    }

    /// Times those of `plans` whose kernels are new.
    fn time(&mut self, gpu: &mut dyn Gpu, plans: Vec<Plan>) -> Result<(), RunError> {
        let mut program = verify::prepared(self.problem, 0);
        let mut steps: Vec<(Plan, String, usize)> = Vec::new();
        for Built { plan, description, kernel } in
            plans.into_iter().filter_map(|plan| plan.build(self.problem))
        {
            let mut known =
                (self.timed.iter().map(|(_, timed)| &timed.plan)).chain(steps.iter().map(|step| &step.1));
            if known.all(|other| *other != description) {
                steps.push((plan, description, program.time(kernel, TUNING_REPEATS)));
            }
        }
        if steps.is_empty() {
            return Ok(());
        }
        let outcome = gpu.execute(&program.job, self.monitor)?;
        for (plan, description, step) in steps {
            let gbps = gbps(self.problem.size() * self.problem.unit, outcome.step(step)?.milliseconds);
            self.timed.push((plan, Candidate { plan: description, gbps }));
        }
        self.timed.sort_by(|a, b| b.1.gbps.total_cmp(&a.1.gbps));
        Ok(())
    }
}
