//! `stridewise worker`: the process in which kernels run.

use std::io::{self, IsTerminal};

use crate::{Outcome, Status, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(Args {}: Args) -> Outcome {
    if io::stdin().is_terminal() {
        terminal::remark(
            "This is the GPU worker, which `run` and `bench` start. It reads JSON; Ctrl-D leaves.\n",
        );
    }
    stridewise_gpu::serve()?;
    Ok(Status::Clean)
}
