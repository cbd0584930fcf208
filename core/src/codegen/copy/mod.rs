//! Kernels for the copy `dst[DST(i)] = src[SRC(i)]`.
//!
//! Take `(4096,4096):(4096,1)` to `(4096,4096):(1,4096)`. The order of `i` does not matter, so the
//! two layouts become one list of axes, each with an extent and two strides ([`Problem`]). Here the
//! source is contiguous along one axis and the destination along the other, so a block reads a box
//! of them in the source's order into shared memory, and writes it out in the destination's
//! ([`tile`], [`staged`]). Where both are contiguous along the same axis, threads copy vectors
//! straight across ([`direct`]). Which box, how many threads and which order of blocks are best
//! depends on the card, so several plans are timed ([`plan`], [`bench`]).

mod bench;
mod collision;
mod direct;
mod general;
mod plan;
mod problem;
mod staged;
#[cfg(test)]
mod tests;
mod tile;
mod verify;

pub use bench::{BenchOptions, BenchReport, Tuning};
pub(crate) use bench::{bench, source};
pub(crate) use collision::collision;
pub(crate) use general::general_source;
pub(crate) use problem::Problem;
