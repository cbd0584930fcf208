//! Trials: faults that only a GPU or its driver can show, such as a refused launch or a barrier that never ends.
//!
//! Each runs one small kernel twice, with the numbers as the code has them and with corrected ones. The second
//! run is the control: if it goes wrong too, the trial says nothing about the code.

mod alignment;
mod barrier;
mod coalescing;
mod launch;
mod race;
mod tensor_map;

pub(crate) use alignment::alignment;
pub(crate) use barrier::barrier;
pub(crate) use coalescing::coalescing;
pub(crate) use launch::launch;
pub(crate) use race::{First, lost_update, race};
pub(crate) use tensor_map::{box_start, tensor_map};

use super::{Argument, Buffer, Job, Outcome, RunError, Step, refuse};

/// What one run showed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Observation {
    /// Whether it went wrong.
    pub is_wrong: bool,
    /// What happened, in words.
    pub text: String,
}

impl Observation {
    fn new(is_wrong: bool, text: impl Into<String>) -> Self {
        Self { is_wrong, text: text.into() }
    }
}

type Judge = dyn Fn([&Outcome; 2]) -> Result<[Observation; 2], RunError> + Send + Sync;

/// A trial that is ready to run.
pub(crate) struct Plan {
    pub(crate) title: String,
    pub(crate) prediction: String,
    /// How the control differs.
    pub(crate) control: String,
    /// Whether timing decides if the fault shows, so that a clean run proves nothing.
    pub(crate) is_by_chance: bool,
    /// As written, and the control.
    pub(crate) jobs: [Job; 2],
    pub(crate) judge: Box<Judge>,
}

/// Judges each of the two runs alone.
fn each(judge: impl Fn(&Outcome) -> Result<Observation, RunError> + Send + Sync + 'static) -> Box<Judge> {
    Box::new(move |[written, control]| Ok([judge(written)?, judge(control)?]))
}

/// `kernel`, after a `#define` for each of `numbers`.
fn source(kernel: &str, numbers: &[(&str, i128)]) -> String {
    numbers
        .iter()
        .map(|(name, value)| format!("#define {name} {value}\n"))
        .chain([kernel.to_owned()])
        .collect()
}

/// The steps of [`launch_once`].
const LAUNCH: usize = 0;
const RESULT: usize = 1;
const RESULT_WORDS: usize = 4;

/// Launches the kernel `trial` on `buffers` and last on a few zeroed words, which are then read.
fn launch_once(source: String, [blocks, threads]: [u32; 2], buffers: Vec<Buffer>) -> Job {
    let mut job = Job { sources: vec![source], ..Job::default() };
    let mut arguments: Vec<_> =
        buffers.into_iter().map(|buffer| Argument::Pointer(job.allocate(buffer))).collect();
    let result = job.allocate(Buffer::filled(8 * RESULT_WORDS as u64, 0));
    arguments.push(Argument::Pointer(result));
    job.push(Step::Launch { source: 0, kernel: "trial".into(), blocks, threads, arguments, repeats: 1 });
    job.push(Step::Read { from: result, words: RESULT_WORDS });
    job
}

/// What a kernel answers in its first word where its instructions do not exist.
const UNSUPPORTED: i64 = -1;

fn needs(card: &str) -> RunError {
    RunError::Unavailable(format!("this takes {card} or a later GPU"))
}
