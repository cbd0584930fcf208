//! Generated kernels: one small IR, printed as CUDA C++ or run on the CPU.
//!
//! Checks and copies are written once against the IR, so the CPU executor tests the very arithmetic
//! that a GPU runs. What is public here is the [`Job`] that a [`Gpu`] takes.

pub(crate) mod check;
pub(crate) mod copy;
mod cpu;
mod cuda;
mod expr;
pub(crate) mod index;
mod ir;
mod job;
mod lower;
pub(crate) mod program;
mod prune;
mod sweep;
#[cfg(test)]
mod tests;
pub(crate) mod trial;

pub(crate) use job::refuse;
pub use job::{
    Argument, Buffer, Descriptor, Gpu, Job, LaunchShape, Monitor, Outcome, Place, RunError, Step, StepResult,
};
