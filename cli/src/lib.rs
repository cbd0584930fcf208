//! The stridewise command line: arguments and terminal output.
//!
//! Each command is one file, with an `Args` and a `run`. `report` words diagnostics in each output format.
//!
//! This crate is part of the `stridewise` binary. Its items may change in any release.

mod batch;
mod bench;
mod check;
mod completions;
mod device;
mod diff;
mod doctor;
#[cfg(feature = "explorer")]
mod draw;
mod emit;
mod eval;
mod explain;
#[cfg(feature = "explorer")]
mod explore;
mod fix;
mod kernels;
mod lsp;
mod operands;
mod project;
mod report;
mod run;
mod run_output;
mod selection;
mod terminal;
mod trace;
mod values;
mod worker;

use std::process::ExitCode;

use clap::{ColorChoice, Parser, Subcommand};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// Finds, proves and draws faults in GPU tensor layouts, without running or compiling your code
#[derive(Parser)]
#[command(name = "stridewise", version, after_help = EXIT_STATUS)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// When to colour the output; `auto` honours NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto", display_order = 900)]
    color: ColorChoice,
}

const EXIT_STATUS: &str = "Exit status: 0 nothing found, 1 an error or a warning, 2 could not do the job.";

#[derive(Subcommand)]
enum Command {
    /// Report faults in source files, notebooks and worksheets
    Check(check::Args),
    /// List each kernel's instances, and say which were checked
    Kernels(kernels::Args),
    /// List the layout of every name that is bound to one
    Values(values::Args),
    /// Follow one element through a kernel: who loads it, where it lands, and which lane multiplies it
    Trace(trace::Args),
    /// Evaluate layout expressions; interactive on a terminal
    Eval(eval::Args),
    /// Open the desktop explorer
    #[cfg(feature = "explorer")]
    Explore(explore::Args),
    /// Draw a layout or a finding to SVG or PNG
    #[cfg(feature = "explorer")]
    Draw(draw::Args),
    /// Test findings and layouts by running generated kernels, on a GPU if there is one
    Run(run::Args),
    /// Time the copy from one layout to another
    Bench(bench::Args),
    /// Print generated CUDA, or a layout as CuTe source
    Emit(emit::Args),
    /// Report the GPU, driver and compiler that were found
    Doctor(doctor::Args),
    /// Run kernels for another stridewise process, over standard input and output
    Worker(worker::Args),
    /// Describe a rule, or list them all
    Explain(explain::Args),
    /// Serve an editor over standard input and output
    Lsp(lsp::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
}

/// How a command ended. The discriminant is the exit status, and the greatest of several wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    #[default]
    Clean = 0,
    Found = 1,
    Failed = 2,
}

/// An error is printed, and ends the program with [`Status::Failed`].
type Outcome = Result<Status, Box<dyn std::error::Error>>;

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let outcome = match Cli::try_parse() {
        Ok(cli) => run(cli),
        Err(mistake) if mistake.use_stderr() => mistake.exit(),
        // clap's own way out ignores a failure to write the help.
        Err(help) => {
            terminal::print(&help.render().ansi().to_string()).map(|_| Status::Clean).map_err(Into::into)
        }
    };
    ExitCode::from(outcome.unwrap_or_else(|error| {
        terminal::error(error);
        Status::Failed
    }) as u8)
}

/// `STRIDEWISE_LOG=debug` tells standard error what each analysis does.
fn start_log() -> Result<(), String> {
    let Ok(filter) = std::env::var("STRIDEWISE_LOG") else { return Ok(()) };
    let filter: Targets = filter.parse().map_err(|error| format!("STRIDEWISE_LOG: {error}"))?;
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    tracing_subscriber::registry().with(lines).with(filter).init();
    Ok(())
}

fn run(cli: Cli) -> Outcome {
    terminal::set_color(cli.color);
    start_log()?;
    match cli.command {
        Command::Check(args) => check::run(args),
        Command::Kernels(args) => kernels::run(args),
        Command::Values(args) => values::run(args),
        Command::Trace(args) => trace::run(args),
        Command::Eval(args) => eval::run(args),
        #[cfg(feature = "explorer")]
        Command::Explore(args) => explore::run(args),
        #[cfg(feature = "explorer")]
        Command::Draw(args) => draw::run(args),
        Command::Run(args) => run::run(args),
        Command::Bench(args) => bench::run(args),
        Command::Emit(args) => emit::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::Worker(args) => worker::run(args),
        Command::Explain(args) => explain::run(args),
        Command::Lsp(args) => lsp::run(args),
        Command::Completions(args) => completions::run(args),
    }
}
