//! Runs a program on the CPU: blocks in parallel, the threads of a block in lockstep.

mod block;
mod lanes;
mod memory;

use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};
use std::time::Instant;

use self::block::Block;
use self::memory::Pages;
use super::ir::Kernel;
use super::job::{Argument, Monitor, Outcome, Place, RunError, Step};
use super::program::Program;

/// Why a step ended early.
enum Stop {
    Fault(String),
    Error(RunError),
}

pub(crate) fn execute(program: &Program, monitor: &dyn Monitor) -> Result<Outcome, RunError> {
    let buffers = program.job.buffers.iter().map(Pages::new).collect::<Result<Vec<_>, _>>()?;
    let mut outcome = Outcome::default();
    let steps = program.job.steps.len() as f64;
    for (done, step) in program.job.steps.iter().enumerate() {
        let progress = |part: f64| monitor.progress("running on the CPU", (done as f64 + part) / steps);
        let started = Instant::now();
        let words = match step {
            Step::Launch { source, arguments, .. } => {
                launch(&program.kernels[*source], arguments, &buffers, monitor, &progress)
                    .map(|()| Vec::new())
            }
            Step::TryLaunch { .. } | Step::TryTensorMap { .. } => {
                return Err(RunError::Refused("only a driver can refuse this".into()));
            }
            Step::Copy { from, to, bytes, .. } => copy(&buffers, *from, *to, *bytes).map(|()| Vec::new()),
            Step::Read { from, words } => (0..*words as i64)
                .map(|word| buffers[from.buffer].load(from.offset as i64 + 8 * word, 8))
                .collect(),
        };
        match words {
            Ok(words) => outcome.record(started.elapsed().as_secs_f64() * 1e3, words),
            Err(Stop::Error(error)) => return Err(error),
            Err(Stop::Fault(fault)) => return Ok(Outcome { fault: Some(fault), ..outcome }),
        }
    }
    Ok(outcome)
}

fn copy(buffers: &[Pages], from: Place, to: Place, bytes: u64) -> Result<(), Stop> {
    let width = 1 << (from.offset | to.offset | bytes | 8).trailing_zeros();
    (0..bytes).step_by(width as usize).try_for_each(|at| {
        let value = buffers[from.buffer].load((from.offset + at) as i64, width)?;
        buffers[to.buffer].store((to.offset + at) as i64, width, value)
    })
}

fn launch(
    kernel: &Kernel,
    arguments: &[Argument],
    buffers: &[Pages],
    monitor: &dyn Monitor,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<(), Stop> {
    let (next, stopped) = (AtomicI64::new(0), AtomicBool::new(false));
    let work = || {
        let mut block = Block::new(kernel, arguments, buffers, monitor);
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            if index >= kernel.blocks || stopped.load(Ordering::Relaxed) {
                return Ok(());
            }
            if index % (kernel.blocks / 128 + 1) == 0 {
                progress(index as f64 / kernel.blocks as f64);
            }
            block.run(index).inspect_err(|_| stopped.store(true, Ordering::Relaxed))?;
        }
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..cores.min(kernel.blocks as usize)).map(|_| scope.spawn(work)).collect();
        let own = work();
        helpers.into_iter().fold(own, |result, helper| {
            result.and(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    })
}
