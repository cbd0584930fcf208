//! Checks: each turns one claim of the code into kernels that can refute it.

mod agreement;
mod allocation;
mod bounds;
mod complement;
mod composition;
mod coverage;
mod layout;
mod result;
mod setting;
mod slice;
mod space;
mod width;

use std::ops::Range;

pub(crate) use agreement::experiment as agreement;
pub(crate) use layout::index_function;
pub use result::{Measurement, Mismatch, Prediction};
pub(crate) use setting::{Setting, inputs_of, mapping, named};

use super::job::{Monitor, Outcome, RunError, refuse};
use super::program::{Executor, Program};
use crate::eval::{Obligation, Purpose};
use crate::flow::{Fault, GridFault};
use crate::layout::{Dialect, Layout, Report, Spell, Subject};

/// The most indices that a check can number, and the largest offset in a buffer that it lays out.
const MOST_INDICES: i128 = 1 << 62;
const MOST_BYTES: i128 = 1 << 36;

/// The rule that `obligation` falls under and the check of it, if it is of a kind that kernels can test.
pub(crate) fn of(
    obligation: &Obligation,
    setting: &Setting,
) -> Option<(&'static str, Result<Experiment, RunError>)> {
    let is_asked_for = setting.witness.is_some() || setting.is_strict;
    let (code, experiment) = match obligation {
        // One made-up size says nothing about a size's width.
        Obligation::Arithmetic(size)
            if size.purpose != Purpose::Offset && !size.value.is_shown() && !is_asked_for =>
        {
            return None;
        }
        Obligation::Arithmetic(arithmetic) => ("index-overflow", width::experiment(arithmetic, setting)),
        Obligation::Algebra(operation) => {
            let report = operation.principal();
            match &report.subject {
                Subject::Composition { .. } => {
                    ("inadmissible-composition", composition::experiment(report, setting))
                }
                Subject::LeftInverse(_) | Subject::RightInverse(_) => {
                    ("inadmissible-inverse", composition::experiment(report, setting))
                }
                Subject::Complement { layout, cotarget } if complement::applies(report) => {
                    let experiment = complement::experiment(report, layout, &cotarget.product(), setting);
                    ("inadmissible-complement", experiment)
                }
                _ => return None,
            }
        }
        Obligation::Slicing(slicing) => ("invalid-slice", slice::experiment(slicing.view.as_ref(), setting)),
        Obligation::Placement(tensor) => ("allocation-too-small", allocation::experiment(tensor, setting)),
        Obligation::Subscripting(access) => {
            let subscripts = Some(bounds::subscripts(access)).filter(|all| !all.is_empty())?;
            ("out-of-bounds", bounds::experiment(subscripts, setting))
        }
        Obligation::TileAccess(access) => {
            ("out-of-bounds", bounds::experiment(vec![(access.offset.clone(), access.bounds()?)], setting))
        }
        Obligation::Flow(fault) => {
            let Fault::Swizzles { write, swizzles, .. } = &**fault else { return None };
            let [written, read] = swizzles.map(|swizzle| write.spot.under(swizzle));
            return Some(("layout-disagreement", agreement::experiment([&written?, &read?])));
        }
        Obligation::Grid(fault) => {
            let GridFault::Hole { write, index, reach, element, .. } = &**fault else { return None };
            ("incomplete-coverage", coverage::experiment(write, index, [*reach, *element], setting))
        }
        other => ("layout", layout::experiment(other.layout()?, setting)),
    };
    // A failure for values that were made up here, or that a predicate may rule out, is no fault of the code.
    let unfounded = |experiment: &Experiment| experiment.prediction.is_faulty == Some(true) && !is_asked_for;
    Some((
        code,
        experiment.and_then(|experiment| {
            if unfounded(&experiment) {
                refuse("it fails only in a case that is at most a hint; `--hints` or `--set` runs it")
            } else {
                Ok(experiment)
            }
        }),
    ))
}

/// Makes a measurement of the outcome of a program.
type Reader<'a> = Box<dyn FnOnce(&Outcome) -> Result<Measurement, RunError> + 'a>;

/// The kernels of one kind of check.
trait Kernels: Send + Sync {
    /// Adds those that check the indices in `window`.
    fn add<'a>(&'a self, program: &mut Program, window: Range<i64>) -> Reader<'a>;
}

/// A check that is ready to run on either device.
pub(crate) struct Experiment {
    /// What is compared, in a few words.
    pub title: String,
    /// The values that run-time inputs were given.
    pub values: Vec<(String, i128)>,
    pub prediction: Prediction,
    /// Whether the CPU takes so much longer over an index that it should visit fewer.
    pub is_heavy: bool,
    size: i64,
    /// The index to stay around if there are too many to visit.
    focus: i64,
    kernels: Box<dyn Kernels>,
}

impl Experiment {
    /// At most `limit` consecutive indices.
    fn window(&self, limit: u64) -> Range<i64> {
        let length = self.size.min(i64::try_from(limit.max(1)).unwrap_or(i64::MAX));
        // Round ends let a thread take many indices at once.
        let start = ((self.focus - length / 2) / (length / 64).max(1) * (length / 64).max(1))
            .clamp(0, self.size - length);
        start..start + length
    }

    /// Adds the kernels to a program that is only to be read.
    pub fn print(&self, program: &mut Program, heading: &str, limit: u64) {
        let first = program.job.sources.len();
        drop(self.kernels.add(program, self.window(limit)));
        program.job.sources[first].insert_str(0, &format!("// ---- {heading} ----\n\n"));
    }

    pub fn measure(
        &self,
        executor: &mut Executor,
        limit: u64,
        monitor: &dyn Monitor,
    ) -> Result<Measurement, RunError> {
        let card = executor.card(monitor)?;
        let (mut program, window) = (Program::default(), self.window(limit));
        let read = self.kernels.add(&mut program, window.clone());
        let measurement = read(&program.run(executor, monitor)?)?;
        Ok(Measurement {
            card,
            checked: window.start as u64..window.end as u64,
            size: self.size as u64,
            ..measurement
        })
    }
}

/// The result of a step to test: the toolchain's if a rule has found fault with it.
fn result_of(report: &Report, setting: &Setting) -> Result<Layout, RunError> {
    let toolchain = report.toolchain.as_ref().ok();
    let suspect = toolchain.filter(|_| setting.witness.is_some());
    match suspect.or(report.result()).or(report.lawful.as_ref()).or(toolchain) {
        Some(result) => Ok(result.clone()),
        None => refuse("the toolchain refuses it and no lawful result exists, so there is no layout to test"),
    }
}

/// A layout for a title: with formulas for its run-time entries, unless they are long.
fn brief(layout: &Layout) -> String {
    Some(layout.formula())
        .filter(|text| text.len() <= 60)
        .unwrap_or_else(|| layout.display(Dialect::Exact).to_string())
}
