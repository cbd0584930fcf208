//! What host code asks of the driver when it launches a kernel.

use super::{GridWords, Machine, Obligation};
use crate::ir::Name;
use crate::num::Int;
use crate::source::Span;

/// A size that is `None` is not known, or not the user's to choose.
#[derive(Clone, Debug)]
pub(crate) struct LaunchRequest {
    pub(crate) grid: [Option<Int>; 3],
    pub(crate) grid_limits: [i128; 3],
    pub(crate) block: [Option<Int>; 3],
    pub(crate) cluster: [Option<Int>; 3],
    /// Set where dynamic shared memory past 48 KiB has to be asked for.
    pub(crate) opt_in: Option<OptIn>,
    /// Whether the launcher multiplies the grid's axes in 32 bits, and skips the launch unless that is positive.
    pub(crate) counts_in_32_bits: bool,
}

impl Default for LaunchRequest {
    fn default() -> Self {
        let (grid, block, cluster) = Default::default();
        LaunchRequest {
            grid,
            grid_limits: GridWords::CUDA.limits,
            block,
            cluster,
            opt_in: None,
            counts_in_32_bits: false,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct OptIn {
    pub(crate) kernel: Name,
    /// The dynamic shared memory of the launch.
    pub(crate) bytes: Int,
    /// What the job has allowed this kernel so far, and where.
    pub(crate) allowed: Vec<(Int, Span)>,
}

impl Machine<'_> {
    pub(crate) fn request_launch(&mut self, request: LaunchRequest, span: Span) {
        self.oblige(Obligation::Launch(Box::new(request)), span);
    }
}
