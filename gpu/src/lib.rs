//! Compiles, runs and times stridewise's kernels in a worker process.
//!
//! An illegal address ruins CUDA for the rest of the process that made it, and some of these kernels
//! are meant to make one. So [`Worker`] starts a child, here or on another machine, and [`serve`] is
//! what that child runs. They exchange one JSON value a line.
//!
//! This crate is part of the `stridewise` binary. Its items may change in any release.

#![warn(missing_docs)]

mod cache;
mod client;
mod connection;
#[cfg(feature = "cuda")]
#[allow(unsafe_code, reason = "the CUDA driver and NVRTC are C libraries")]
mod cuda;
#[cfg(not(feature = "cuda"))]
#[path = "no_cuda.rs"]
mod cuda;
mod protocol;
mod serve;

pub use client::Worker;
pub use protocol::Inventory;
pub use serve::serve;
