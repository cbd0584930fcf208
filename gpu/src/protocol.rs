//! The messages between a client and a worker.

use serde::{Deserialize, Serialize};
use stridewise_core::codegen::{Job, Outcome, RunError};

/// Raised whenever a worker could misread a client of another version, or the reverse.
pub(crate) const VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Request {
    Probe,
    /// Compiles for a compute capability such as 90, with no need of a card.
    Compile {
        sources: Vec<String>,
        architecture: u32,
    },
    Run(Job),
}

/// A worker says `hello` once, and answers each request with any number of `progress` and one other reply.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reply {
    Hello { protocol: u32 },
    Progress { stage: String, done: f64 },
    Found(Inventory),
    Compiled { bytes: Vec<usize> },
    Done(Outcome),
    Error(RunError),
}

/// What a worker found on its machine. Each part is described, or else says what is missing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Inventory {
    /// NVIDIA's driver.
    pub driver: Result<String, String>,
    /// The name of the card that would be used.
    pub card: Result<String, String>,
    /// The run-time compiler.
    pub nvrtc: Result<String, String>,
    /// What else is worth knowing, each with its label.
    pub details: Vec<(String, String)>,
}
