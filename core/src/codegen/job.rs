//! What a device is asked to do and what it answers: CUDA source, buffers, launches and timings.
//!
//! These types are the body of the worker's JSON protocol. A job stands alone: its buffers last
//! only as long as it runs.

use serde::{Deserialize, Serialize};

/// Work for a device.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Job {
    /// CUDA C++ translation units. Kernels must be `extern "C"`.
    pub sources: Vec<String>,
    /// Device memory, which steps name by position.
    pub buffers: Vec<Buffer>,
    /// What to do, in order.
    pub steps: Vec<Step>,
}

impl Job {
    /// Adds a buffer and returns its start.
    pub fn allocate(&mut self, buffer: Buffer) -> Place {
        self.buffers.push(buffer);
        Place { buffer: self.buffers.len() - 1, offset: 0 }
    }

    /// Adds a step and returns its position, which is also that of its result.
    pub fn push(&mut self, step: Step) -> usize {
        self.steps.push(step);
        self.steps.len() - 1
    }
}

/// Device memory, aligned to at least 256 bytes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Buffer {
    /// Its size.
    pub bytes: u64,
    /// The value of every byte after `words`.
    pub fill: u8,
    /// Its first 64-bit words.
    pub words: Vec<i64>,
    /// Bytes of address space left unmapped on each side, so that a stray access faults and does
    /// not land in other memory. They take no memory.
    pub fence: u64,
}

impl Buffer {
    /// `bytes` bytes that all hold `fill`.
    pub fn filled(bytes: u64, fill: u8) -> Self {
        Buffer { bytes, fill, ..Buffer::default() }
    }

    /// Exactly these words.
    pub fn holding(words: Vec<i64>) -> Self {
        Buffer { bytes: 8 * words.len() as u64, words, ..Buffer::default() }
    }
}

/// A byte of a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    /// The buffer's position in the job.
    pub buffer: usize,
    /// Bytes from its start.
    pub offset: u64,
}

/// An argument of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Argument {
    /// A pointer.
    Pointer(Place),
    /// An integer of up to 64 bits. A narrower parameter takes the low bytes.
    Integer(i64),
}

/// One thing that a device does. With `repeats` above 1 it is warmed up and then timed that often.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Step {
    /// Runs a kernel over a one-dimensional grid.
    Launch {
        /// The position of its source in the job.
        source: usize,
        /// Its name.
        kernel: String,
        /// Blocks in the grid.
        blocks: u32,
        /// Threads in a block.
        threads: u32,
        /// Its arguments.
        arguments: Vec<Argument>,
        /// How often to time it.
        repeats: u32,
    },
    /// Runs a kernel once, unless the driver refuses. That is then the step's result, and the job goes on.
    TryLaunch {
        /// The position of its source in the job.
        source: usize,
        /// Its name.
        kernel: String,
        /// What to ask of the driver.
        shape: LaunchShape,
        /// Its arguments.
        arguments: Vec<Argument>,
    },
    /// Makes a TMA descriptor, unless the driver refuses.
    TryTensorMap {
        /// The first element of the tensor.
        tensor: Place,
        /// What to ask of the driver.
        descriptor: Descriptor,
        /// Where its 128 bytes go.
        into: Place,
    },
    /// The device's own copy of consecutive bytes.
    Copy {
        /// The first byte read.
        from: Place,
        /// The first byte written.
        to: Place,
        /// How many.
        bytes: u64,
        /// How often to time it.
        repeats: u32,
    },
    /// Sends 64-bit words back.
    Read {
        /// The first, aligned to 8 bytes.
        from: Place,
        /// How many.
        words: usize,
    },
}

/// The sizes of a launch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LaunchShape {
    /// Blocks along x, y and z.
    pub grid: [u32; 3],
    /// Threads along x, y and z.
    pub block: [u32; 3],
    /// Dynamic shared memory.
    pub shared_bytes: u32,
    /// The dynamic shared memory that the kernel opts in to first.
    pub opted_in: Option<u32>,
}

impl Default for LaunchShape {
    fn default() -> Self {
        Self { grid: [1; 3], block: [1; 3], shared_bytes: 0, opted_in: None }
    }
}

/// What `cuTensorMapEncodeTiled` is given. Dimension 0 is the contiguous one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Descriptor {
    /// 1, 2, 4 or 8.
    pub element_bytes: u32,
    /// Those of the tensor.
    pub extents: Vec<u64>,
    /// Of all dimensions but the first, in bytes.
    pub strides: Vec<u64>,
    /// The extents of the box.
    pub tile: Vec<u32>,
    /// 32, 64 or 128, or 0 for no swizzle.
    pub swizzle_bytes: u32,
}

/// What one step gave.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StepResult {
    /// The median time of a launch or a copy.
    pub milliseconds: f64,
    /// What a read found.
    pub words: Vec<i64>,
    /// Why the driver refused a step that was only to be tried.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refusal: Option<String>,
}

/// What a job gave.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outcome {
    /// One result for each step that finished.
    pub steps: Vec<StepResult>,
    /// What stopped the next step, if a kernel faulted.
    pub fault: Option<String>,
}

impl Outcome {
    /// Records a finished step.
    pub fn record(&mut self, milliseconds: f64, words: Vec<i64>) {
        self.steps.push(StepResult { milliseconds, words, refusal: None });
    }

    /// Records a step that was tried and refused.
    pub fn refuse(&mut self, why: String) {
        self.steps.push(StepResult { refusal: Some(why), ..StepResult::default() });
    }

    /// The result of a step that was not expected to fault.
    pub fn step(&self, step: usize) -> Result<&StepResult, RunError> {
        self.steps.get(step).ok_or_else(|| {
            RunError::Failed(match &self.fault {
                Some(fault) => format!("a kernel faulted: {fault}"),
                None => "the device left out a result".to_owned(),
            })
        })
    }

    /// The `N` words that a step read.
    pub fn words<const N: usize>(&self, step: usize) -> Result<[i64; N], RunError> {
        let words = self.step(step)?.words.as_slice().try_into();
        words.map_err(|_| RunError::Failed("the device read the wrong number of words".to_owned()))
    }
}

/// Why a job gave no outcome.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RunError {
    /// The driver, NVRTC, the card or enough memory is missing. Another device may still do.
    #[error("{0}")]
    Unavailable(String),
    /// The request cannot be carried out on any device.
    #[error("{0}")]
    Refused(String),
    /// Something broke on the way.
    #[error("{0}")]
    Failed(String),
    /// The worker did not answer within this many seconds, and was stopped.
    #[error("the worker did not answer within {0} s and was stopped")]
    TimedOut(u64),
    /// The caller asked to stop.
    #[error("cancelled")]
    Cancelled,
}

pub(crate) fn refuse<T>(why: impl Into<String>) -> Result<T, RunError> {
    Err(RunError::Refused(why.into()))
}

/// Follows a run and may stop it. `()` does neither.
pub trait Monitor: Sync {
    /// The stage that the run is in, and how much of that stage is done, from 0 to 1.
    fn progress(&self, stage: &str, done: f64);

    /// Whether to stop. It is asked many times a second.
    fn cancelled(&self) -> bool;
}

impl Monitor for () {
    fn progress(&self, _: &str, _: f64) {}

    fn cancelled(&self) -> bool {
        false
    }
}

/// A GPU, wherever it is.
pub trait Gpu {
    /// The card's name.
    fn name(&mut self, monitor: &dyn Monitor) -> Result<String, RunError>;

    /// Compiles and runs `job`. After a fault or an error the next job still works.
    fn execute(&mut self, job: &Job, monitor: &dyn Monitor) -> Result<Outcome, RunError>;

    /// What [`Gpu::remember`] last stored under `key`, in this process or an earlier one.
    fn recall(&self, key: &str) -> Option<String>;

    /// Keeps the result of tuning, if it can.
    fn remember(&self, key: &str, value: &str);
}
