//! `stridewise lsp`: the language server.

use crate::{Outcome, Status};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The command that starts the worker for "Run on GPU": 'ssh gpubox stridewise worker'
    #[arg(long, value_name = "COMMAND")]
    worker: Option<String>,
    /// Some editors pass this; standard input and output are the only transport
    #[arg(long, hide = true)]
    stdio: bool,
}

pub(crate) fn run(args: Args) -> Outcome {
    // The protocol asks for status 1 when the server ends without having been shut down.
    Ok(if stridewise_lsp::serve(args.worker)? { Status::Clean } else { Status::Found })
}
