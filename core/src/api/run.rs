//! Testing what the analysis claims, by running generated kernels.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Analysis, Location, Severity, Subject};
use crate::codegen::check::{self, Experiment, Measurement, Prediction, Setting};
use crate::codegen::program::{Executor, Program};
use crate::codegen::{Gpu, Monitor, RunError};
use crate::eval::Obligation;
use crate::layout::Layout;

/// The most indices that are visited unless [`RunOptions::limit`] says otherwise.
const GPU_LIMIT: u64 = 1 << 38;
const CPU_LIMIT: u64 = 1 << 30;
/// For the CPU beside a GPU, and for checks that go through memory.
const REFERENCE_LIMIT: u64 = 1 << 22;

/// Where to run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Device {
    /// On the GPU, or on the CPU if something that the GPU needs is missing.
    #[default]
    Auto,
    /// On the GPU, or not at all.
    Gpu,
    /// On the CPU executor alone.
    Cpu,
}

impl Device {
    /// The result of `run` on the GPU, or else why the CPU stands in: `None` if it was asked for.
    pub(super) fn try_gpu<T>(
        self,
        run: impl FnOnce() -> Result<T, RunError>,
    ) -> Result<Result<T, Option<String>>, RunError> {
        match (self != Device::Cpu).then(run) {
            None => Ok(Err(None)),
            Some(Err(RunError::Unavailable(why))) if self == Device::Auto => Ok(Err(Some(why))),
            Some(result) => result.map(Ok),
        }
    }
}

/// What to run with.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// Values for run-time inputs, by name. They come before those of the code and of a witness.
    pub values: Vec<(String, i128)>,
    /// The most indices of one check to visit. A larger domain is checked around the predicted fault.
    pub limit: Option<u64>,
    /// Whether [`Analysis::checks`] tests hints too, with the sizes at which they become faults.
    pub hints: bool,
}

/// A test of one claim. Cheap to clone.
#[derive(Clone)]
#[non_exhaustive]
pub struct Check {
    /// Where the code makes the claim.
    pub location: Location,
    /// The rule that it tests, or `layout` for the index function of a plain value.
    pub code: &'static str,
    /// What is compared, in a few words.
    pub title: String,
    /// The values that run-time inputs are given.
    pub values: Vec<(String, i128)>,
    experiment: Result<Arc<Experiment>, RunError>,
    limit: Option<u64>,
}

/// A prediction beside what the devices found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// What the analysis expected.
    pub prediction: Prediction,
    /// What the CPU executor found. Beside a GPU it visits only part of a large domain.
    pub cpu: Measurement,
    /// What the GPU found, if it ran.
    pub gpu: Option<Measurement>,
    /// Why the GPU did not run, if [`Device::Auto`] wanted it to.
    pub fallback: Option<String>,
}

#[doc(hidden)]
impl Analysis {
    /// The checks of the whole text, or of one line counted from 1, in order of position.
    pub fn checks(&self, line: Option<usize>, options: &RunOptions) -> Result<Vec<Check>, RunError> {
        let covers = |location: &Location| {
            line.is_none_or(|line| {
                (location.start().line as usize..=location.end().line as usize).contains(&line)
            })
        };
        let findings =
            self.diagnostics.iter().filter(|found| options.hints || found.severity > Severity::Hint);
        let findings =
            findings.filter(|found| covers(&found.location)).filter_map(|found| found.subject.as_ref());
        let has_finding =
            |own: &Subject| findings.clone().any(|found| Arc::ptr_eq(&found.record, &own.record));
        let operations =
            self.subjects.iter().filter(|subject| covers(&subject.location) && !has_finding(subject));
        let mut checks = BTreeMap::new();
        for check in findings.clone().chain(operations).flat_map(|subject| subject.checks(options)) {
            checks.entry((check.location.bytes.start, check.location.bytes.end, check.code)).or_insert(check);
        }
        let mut checks: Vec<Check> = checks.into_values().collect();

        // A line that claims nothing still has an index function to test.
        let bound = self
            .bindings
            .iter()
            .filter(|binding| !binding.is_parameter)
            .filter_map(|binding| binding.subject.as_ref());
        for value in bound.chain(self.answers.iter().filter_map(|answer| answer.subject.as_ref())) {
            let line = value.location.start().line;
            let is_taken = |location: &Location| location.start().line == line;
            let has_finding = self
                .diagnostics
                .iter()
                .any(|found| found.severity > Severity::Hint && is_taken(&found.location));
            if covers(&value.location)
                && !has_finding
                && !checks.iter().any(|check| is_taken(&check.location))
            {
                checks.extend(value.checks(options));
            }
        }
        checks.sort_by_key(|check| check.location.bytes.start);

        let names: Vec<&String> =
            checks.iter().flat_map(|check| &check.values).map(|(name, _)| name).collect();
        let is_blocked = checks.iter().any(|check| check.obstacle().is_some());
        match options.values.iter().find(|(name, _)| !names.contains(&name) && !is_blocked) {
            Some((name, _)) => {
                Err(RunError::Refused(format!("no check here has a run-time input called `{name}`")))
            }
            None => Ok(checks),
        }
    }
}

#[doc(hidden)]
impl Subject {
    /// The checks that test it.
    pub fn checks(&self, options: &RunOptions) -> Vec<Check> {
        let of_rows = self.code.zip(self.strided_rows().map(|rows| check::agreement(rows.each_ref())));
        let Some((code, experiment)) =
            of_rows.or_else(|| check::of(&self.record.obligation, &self.setting(options)))
        else {
            return Vec::new();
        };
        let experiment = experiment.map(Arc::new);
        vec![Check {
            location: self.location.clone(),
            code,
            title: experiment
                .as_ref()
                .map_or_else(|_| "cannot be run".into(), |experiment| experiment.title.clone()),
            values: experiment.as_ref().map(|experiment| experiment.values.clone()).unwrap_or_default(),
            limit: options.limit,
            experiment,
        }]
    }

    /// CUDA C++ for a function called `name` from an index of its layout to the offset.
    pub fn index_function(&self, name: &str) -> Result<String, RunError> {
        check::index_function(self.require_layout()?, name)
    }

    pub(super) fn require_layout(&self) -> Result<&Layout, RunError> {
        self.layout().ok_or_else(|| {
            RunError::Refused(format!("`{}` is not a layout or a tensor", self.location.text()))
        })
    }

    /// How many elements its pointer is past the start of its buffer.
    pub(super) fn origin(&self) -> Option<&crate::num::Int> {
        let Obligation::Tensor(tensor) = &self.record.obligation else { return None };
        Some(&tensor.pointer()?.offset().0)
    }

    fn setting(&self, options: &RunOptions) -> Setting {
        Setting {
            guards: self.record.conditions(),
            values: options.values.clone(),
            is_strict: options.hints || !options.values.is_empty(),
            wishes: Vec::new(),
            witness: self.code.map(|_| self.witness.clone()),
        }
    }
}

impl Check {
    /// Its [`values`](Self::values) as `n = 4, m = 2`, if it has any.
    pub fn values_in_words(&self) -> Option<String> {
        let values: Vec<_> = self.values.iter().map(|(name, value)| format!("{name} = {value}")).collect();
        (!values.is_empty()).then(|| values.join(", "))
    }

    /// Why it cannot be run, if it cannot.
    pub fn obstacle(&self) -> Option<String> {
        self.experiment.as_ref().err().map(RunError::to_string)
    }

    /// Its kernels as CUDA C++, each with its launch.
    pub fn cuda(&self) -> Result<String, RunError> {
        Check::cuda_of(std::slice::from_ref(self))
    }

    /// The kernels of several checks, as one file.
    pub fn cuda_of(checks: &[Check]) -> Result<String, RunError> {
        let mut program = Program::default();
        for check in checks {
            let heading = format!("Line {}: {}", check.location.start().line, check.code);
            check.experiment.clone()?.print(&mut program, &heading, check.limit.unwrap_or(GPU_LIMIT));
        }
        Ok(program.source())
    }

    /// Runs it, and blocks until it is done. With [`Device::Cpu`], `gpu` is left alone.
    pub fn run(&self, device: Device, gpu: &mut dyn Gpu, monitor: &dyn Monitor) -> Result<Report, RunError> {
        let experiment = self.experiment.clone()?;
        let on_gpu = device.try_gpu(|| {
            experiment.measure(&mut Executor::Gpu(gpu), self.limit.unwrap_or(GPU_LIMIT), monitor)
        })?;
        let limit = match (&on_gpu, self.limit) {
            (Ok(_), limit) => limit.unwrap_or(u64::MAX).min(REFERENCE_LIMIT),
            (Err(_), limit) => limit.unwrap_or(if experiment.is_heavy { REFERENCE_LIMIT } else { CPU_LIMIT }),
        };
        Ok(Report {
            prediction: experiment.prediction.clone(),
            cpu: experiment.measure(&mut Executor::Cpu, limit, monitor)?,
            fallback: on_gpu.as_ref().err().cloned().flatten(),
            gpu: on_gpu.ok(),
        })
    }
}

impl Report {
    /// The GPU's measurement, or else the CPU's.
    pub fn principal(&self) -> &Measurement {
        self.gpu.as_ref().unwrap_or(&self.cpu)
    }

    /// Whether no device found anything wrong.
    pub fn passed(&self) -> bool {
        self.cpu.passed() && self.principal().passed()
    }

    /// Whether the prediction and the devices bear each other out. If not, stridewise has a bug.
    pub fn agrees(&self) -> bool {
        let first = |found: &Measurement| found.first_mismatch.as_ref().map(|mismatch| mismatch.index);
        let as_predicted = |found: &Measurement| match (self.prediction.is_faulty, self.prediction.index) {
            _ if found.corrected == Some(false) => false,
            // A witness in a large domain need not be the first.
            (_, Some(index)) => first(found).is_some_and(|first| first <= index),
            (Some(true), None) => !found.passed() || !found.is_complete(),
            (Some(false), None) => found.passed(),
            (None, None) => true,
        };
        let (cpu, gpu) = (&self.cpu, self.principal());
        let is_same = (cpu.mismatches, &cpu.first_mismatch, &cpu.positions, cpu.overrun_bytes)
            == (gpu.mismatches, &gpu.first_mismatch, &gpu.positions, gpu.overrun_bytes);
        as_predicted(cpu)
            && as_predicted(gpu)
            && (is_same || cpu.checked != gpu.checked && cpu.mismatches <= gpu.mismatches)
    }

    /// `passed`, `fault confirmed` or `not as predicted`.
    pub fn verdict(&self) -> &'static str {
        match (self.agrees(), self.passed()) {
            (false, _) => "not as predicted",
            (true, true) => "passed",
            (true, false) => "fault confirmed",
        }
    }

    /// The outcome in one line, with the device that gave it.
    pub fn summary(&self) -> String {
        let found = self.principal();
        format!("{} on {}: {found}", self.verdict(), found.card.as_deref().unwrap_or("the CPU"))
    }
}
