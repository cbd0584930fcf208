//! Generating and timing the copy from one layout to another.

use super::{Device, RunOptions, Subject};
use crate::codegen::check::{Setting, inputs_of, mapping, named};
use crate::codegen::copy::{self, BenchOptions, BenchReport, Problem};
use crate::codegen::index::Mapping;
use crate::codegen::program::Executor;
use crate::codegen::{Gpu, Monitor, RunError, refuse};
use crate::layout::{Error, Layout};
use crate::num::{Assignment, Int};

/// More than any card holds. It also keeps the planner's arithmetic far from overflow.
const MOST_BYTES: i128 = 1 << 38;
/// The CPU executor keeps both buffers in memory, and interprets every access to them.
const MOST_CPU_BYTES: i64 = 1 << 30;

/// The copy `dst[DST(i)] = src[SRC(i)]`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CopyBench {
    /// The values that run-time entries are given.
    pub values: Vec<(String, i128)>,
    /// The names among them that neither the code nor the caller gave a value, so that a small one was chosen.
    pub unstated: Vec<String>,
    element_bytes: i64,
    layouts: [Layout; 2],
    origins: [Int; 2],
    problem: Problem,
}

fn refused(error: Error) -> RunError {
    RunError::Refused(error.to_string())
}

impl CopyBench {
    /// The copy between two layouts or tensors of equal size. A tensor's offset into its buffer counts.
    pub fn new(
        element_bytes: u32,
        src: &Subject,
        dst: &Subject,
        options: &RunOptions,
    ) -> Result<Self, RunError> {
        let layouts = [src.require_layout()?.clone(), dst.require_layout()?.clone()];
        CopyBench::between(element_bytes, layouts, [src.origin(), dst.origin()], options)
    }

    /// The copy from a layout or a tensor to the column-major layout of its shape.
    pub fn to_compact(element_bytes: u32, src: &Subject, options: &RunOptions) -> Result<Self, RunError> {
        let layout = src.require_layout()?;
        let layouts = [layout.clone(), Layout::compact(&layout.shape()).map_err(refused)?];
        CopyBench::between(element_bytes, layouts, [src.origin(), None], options)
    }

    fn between(
        element_bytes: u32,
        layouts: [Layout; 2],
        origins: [Option<&Int>; 2],
        options: &RunOptions,
    ) -> Result<Self, RunError> {
        if ![1, 2, 4, 8, 16].contains(&element_bytes) {
            return refuse(format!("a copy's elements have 1, 2, 4, 8 or 16 bytes, not {element_bytes}"));
        }
        let setting = Setting { values: options.values.clone(), ..Setting::default() };
        let [src, dst] = &layouts;
        let ints: Vec<Int> =
            src.integers().chain(dst.integers()).chain(origins.into_iter().flatten()).cloned().collect();
        let at = setting
            .choose(&ints, &[src.size().is_equal_to(dst.size()), Int::fixed(0).is_below(src.size())])?;
        let [from, to] = [(src, origins[0]), (dst, origins[1])]
            .map(|(layout, origin)| placed(layout, origin, &at, element_bytes));
        let (from, to) = (from?, to?);
        if from.size() != to.size() {
            return refuse(format!(
                "the source has {} elements and the destination {}",
                from.size(),
                to.size()
            ));
        }
        require_injective(&to)?;
        let inputs = inputs_of(&ints);
        let unstated = inputs.iter().filter(|input| setting.given(input).or(input.value()).is_none());
        Ok(CopyBench {
            values: named(&inputs, &at),
            unstated: unstated.map(|input| input.name().to_owned()).collect(),
            element_bytes: element_bytes.into(),
            problem: Problem::new(element_bytes.into(), from, to),
            origins: origins.map(|origin| origin.cloned().unwrap_or(Int::fixed(0))),
            layouts,
        })
    }

    /// The kernel that the planner chooses without timing, with its launch. Entries that have no stated
    /// value become its parameters.
    pub fn cuda(&self) -> Result<String, RunError> {
        if self.unstated.is_empty() {
            copy::source(&self.problem)
        } else {
            Ok(copy::general_source(self.element_bytes, &self.layouts, &self.origins))
        }
    }

    /// Tunes, times and verifies the copy, and blocks until that is done.
    pub fn run(
        &self,
        device: Device,
        gpu: &mut dyn Gpu,
        options: &BenchOptions,
        monitor: &dyn Monitor,
    ) -> Result<BenchReport, RunError> {
        let bench = |mut executor| copy::bench(&self.problem, &mut executor, options, monitor);
        device.try_gpu(|| bench(Executor::Gpu(gpu)))?.or_else(|fallback| {
            if self.problem.largest_buffer() > MOST_CPU_BYTES {
                let why = fallback.map_or(String::new(), |why| format!(", and {why}"));
                return refuse(format!(
                    "a buffer of more than {} MiB needs a GPU{why}",
                    MOST_CPU_BYTES >> 20
                ));
            }
            Ok(BenchReport { fallback, ..bench(Executor::Cpu)? })
        })
    }
}

fn placed(
    layout: &Layout,
    origin: Option<&Int>,
    at: &Assignment,
    element_bytes: u32,
) -> Result<Mapping, RunError> {
    let (mapping, base) = (mapping(layout, at)?, origin.and_then(|origin| origin.evaluate(at)).unwrap_or(0));
    let (low, high) = mapping.bounds();
    let reach = (i128::from(high).abs() + i128::from(low).abs() + base.abs()).max(mapping.size().into());
    if reach * i128::from(element_bytes) > MOST_BYTES {
        return refuse(format!("{} spans more than {} GiB", layout.formula(), MOST_BYTES >> 30));
    }
    Ok(Mapping { base: base as i64, ..mapping })
}

fn require_injective(destination: &Mapping) -> Result<(), RunError> {
    let Some(indices) = copy::collision(destination)? else { return Ok(()) };
    let [first, second] = indices.map(|index| destination.coordinate(index));
    let offset = destination.value(indices[0]) - destination.base;
    refuse(format!(
        "the destination maps both {first} and {second} to offset {offset}, so the copy has no one result"
    ))
}
