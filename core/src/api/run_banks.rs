//! Measuring bank conflicts: the worst instruction of an access is repeated on a GPU and timed.

use super::{Analysis, Location, Subject};
use crate::codegen::{Argument, Buffer, Gpu, Job, Monitor, RunError, Step};
use crate::hardware::banks::{Instruction, ROW_BYTES, WarpAccess};
use crate::layout::{Layout, Spell};
use crate::rules::{Advice, Pattern};

const KERNEL: &str = include_str!("../hardware/bank_timing.cu");

/// A timing of one access to shared memory, and of the same access after the suggested fix.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BankTiming {
    /// Where the code makes the access.
    pub location: Location,
    /// The instruction, such as `ldmatrix.x4` or `4-byte store`.
    pub instruction: String,
    /// What is predicted for the code as it is.
    pub before: BankCost,
    /// What is predicted with the suggested fix, if there is a conflict and a fix.
    pub after: Option<BankCost>,
}

/// What one instruction of one warp costs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BankCost {
    /// The layout of the tile.
    pub layout: String,
    /// The predicted degree of the conflict; 1 is none.
    pub degree: u32,
    /// The predicted cycles.
    pub cycles: u32,
    /// The cycles that it would take with no conflict.
    pub ideal_cycles: u32,
    /// The cycles that a GPU took. `None` in a prediction.
    pub measured: Option<f64>,
    access: WarpAccess,
}

/// The predictions of a [`BankTiming`] with their measurements.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BankReport {
    /// The GPU.
    pub card: String,
    /// The code as it is.
    pub before: BankCost,
    /// With the suggested fix.
    pub after: Option<BankCost>,
}

#[doc(hidden)]
impl Subject {
    /// The timing of its worst access to shared memory, if it makes one whose banks are known.
    pub fn bank_timing(&self) -> Option<BankTiming> {
        let (pattern, fixed) = self.worst_access().ok()?;
        let cost = |(access, layout): (WarpAccess, Layout)| BankCost {
            layout: layout.display(self.dialect).to_string(),
            degree: access.degree(),
            cycles: access.cycles(),
            ideal_cycles: access.ideal_cycles(),
            measured: None,
            access,
        };
        Some(BankTiming {
            location: self.location.clone(),
            instruction: pattern.worst.instruction.to_string(),
            after: fixed.map(cost),
            before: cost((pattern.worst, pattern.stream.tensor.root().layout().clone())),
        })
    }

    /// Its access with the worst conflict, and the same instruction and the tile after the suggested fix.
    pub(super) fn worst_access(&self) -> Result<(Pattern, Option<(WarpAccess, Layout)>), String> {
        let (known, unknown): (Vec<_>, Vec<_>) =
            Pattern::all(&self.record, &self.records).into_iter().partition(Result::is_ok);
        let Some(pattern) = known.into_iter().flatten().max_by_key(|pattern| pattern.worst.degree()) else {
            let reason = unknown.into_iter().find_map(Result::err);
            return Err(reason.unwrap_or_else(|| "no thread makes this access".into()));
        };
        let advice = (pattern.worst.degree() > 1).then(|| Advice::new(&pattern, &self.records)).flatten();
        let fixed = advice.and_then(|advice| advice.after(&pattern.worst));
        Ok((pattern, fixed))
    }
}

#[doc(hidden)]
impl Analysis {
    /// The timings of every reported bank conflict, or of every access on one line counted from 1.
    pub fn bank_timings(&self, line: Option<usize>) -> Vec<BankTiming> {
        let is_wanted = |subject: &&Subject| match line {
            Some(line) => {
                (subject.location.start().line..=subject.location.end().line).any(|own| own as usize == line)
            }
            None => subject.code == Some("bank-conflict"),
        };
        let reported = self.diagnostics.iter().filter(|found| found.code == "bank-conflict");
        let subjects = reported
            .filter_map(|found| found.subject.as_ref())
            .chain(self.subjects.iter().filter(|_| line.is_some()));
        let mut timings: Vec<BankTiming> =
            subjects.filter(is_wanted).filter_map(Subject::bank_timing).collect();
        timings.sort_by_key(|timing| timing.location.bytes.start);
        timings.dedup_by_key(|timing| timing.location.bytes.start);
        timings
    }
}

impl BankTiming {
    /// The kernel, as CUDA C++.
    pub fn cuda(&self) -> String {
        let (operation, width) = match self.before.access.instruction {
            Instruction::Load(bytes) => (0, bytes),
            Instruction::Store(bytes) => (1, bytes),
            Instruction::LoadMatrix(count) => (2, count),
            Instruction::StoreMatrix(count) => (3, count),
        };
        format!("#define OPERATION {operation}\n#define WIDTH {width}\n{KERNEL}")
    }

    /// Times it, and blocks until that is done. Only a GPU can: no CPU stands in.
    pub fn run(&self, gpu: &mut dyn Gpu, monitor: &dyn Monitor) -> Result<BankReport, RunError> {
        let card = gpu.name(monitor)?;
        let mut job = Job { sources: vec![self.cuda()], ..Job::default() };
        let mut add = |cost: &BankCost| {
            let lanes = job.allocate(Buffer::holding(lane_table(&cost.access)));
            let out = job.allocate(Buffer::filled(16, 0));
            let arguments = vec![Argument::Pointer(lanes), Argument::Pointer(out)];
            job.push(Step::Launch {
                source: 0,
                kernel: "bank_timing".into(),
                blocks: 1,
                threads: 1024,
                arguments,
                repeats: 2,
            });
            job.push(Step::Read { from: out, words: 2 })
        };
        let (before, after) = (add(&self.before), self.after.as_ref().map(add));
        let outcome = gpu.execute(&job, monitor)?;
        let measured = |cost: &BankCost, step: usize| {
            let [cycles, instructions] = outcome.words(step)?;
            Ok::<_, RunError>(BankCost {
                measured: Some(cycles as f64 / instructions.max(1) as f64),
                ..cost.clone()
            })
        };
        let after = self.after.as_ref().zip(after).map(|(cost, step)| measured(cost, step)).transpose()?;
        Ok(BankReport { card, before: measured(&self.before, before)?, after })
    }
}

impl BankReport {
    /// Whether each measurement rounds to its prediction.
    pub fn agrees(&self) -> bool {
        std::iter::once(&self.before)
            .chain(&self.after)
            .all(|cost| cost.measured.map(f64::round) == Some(cost.cycles.into()))
    }

    /// The whole cycles that the GPU lost to conflicts in each instruction of the code as it is.
    pub fn lost_cycles(&self) -> u32 {
        (self.before.measured.unwrap_or(0.0).round() as u32).saturating_sub(self.before.ideal_cycles)
    }
}

/// The kernel's first argument. Unused rows of banks are left out, so that any tile fits its buffer.
fn lane_table(access: &WarpAccess) -> Vec<i64> {
    let mut rows: Vec<u32> = access.addresses.iter().flatten().map(|at| at / ROW_BYTES).collect();
    rows.sort_unstable();
    rows.dedup();
    let (bytes, named) = (access.instruction.bytes(), access.instruction.lanes());
    let offset = |(lane, address): (usize, &Option<u32>)| match address {
        Some(at) => {
            let row = rows.partition_point(|&row| row < at / ROW_BYTES) as u32;
            i64::from(row * ROW_BYTES + at % ROW_BYTES / bytes * bytes)
        }
        // Every lane must issue a matrix instruction, whether or not it names a row.
        None if lane >= named
            || !matches!(access.instruction, Instruction::Load(_) | Instruction::Store(_)) =>
        {
            0
        }
        None => -1,
    };
    access.addresses.iter().enumerate().map(offset).chain([0]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lane_table_keeps_the_conflicts_of_a_large_tile() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..200 {
            let (step, instruction) = (16 << random.u32(0..9), Instruction::Load(1 << random.u32(2..5)));
            let addresses = std::array::from_fn(|_| (random.u8(..8) > 0).then(|| step * random.u32(0..40)));
            let access = WarpAccess { instruction, addresses };
            let table = lane_table(&access);
            assert!(table.iter().all(|&offset| offset < 4096));
            let moved = WarpAccess {
                instruction,
                addresses: std::array::from_fn(|lane| table[lane].try_into().ok()),
            };
            assert_eq!(moved.wavefronts(), access.wavefronts());
        }
    }
}
