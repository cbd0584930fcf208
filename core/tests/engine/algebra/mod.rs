//! The layout algebra: against brute force, and against the recorded answers of the real toolchains.

mod brute;
mod composition;
mod laws;
mod limits;
mod recorded;
mod runtime;
