//! `stridewise emit`: prints generated CUDA, or a layout as source code.

use clap::Subcommand;
use stridewise_core::layout::Dialect;

use crate::operands::{CopyArgs, Inputs};
use crate::project::ProjectArgs;
use crate::selection::{Selected, Selection};
use crate::terminal::{self, printable};
use crate::{Outcome, Status};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    what: What,
}

#[derive(Subcommand)]
enum What {
    /// A CUDA function from an index of a layout to its offset
    Index {
        #[command(flatten)]
        layout: LayoutArgs,
        /// What to call the function
        #[arg(long, default_value = "offset_of")]
        name: String,
    },
    /// The CUDA kernels that `run` would launch
    Check {
        #[command(flatten)]
        selection: Selection,
        #[command(flatten)]
        project: ProjectArgs,
    },
    /// The CUDA kernel for dst[DST(i)] = src[SRC(i)], with its launch
    Copy(CopyArgs),
    /// A layout as CuTe C++
    Cpp(LayoutArgs),
    /// A layout as CuTe DSL
    Dsl(LayoutArgs),
}

#[derive(clap::Args)]
struct LayoutArgs {
    /// A worksheet expression
    #[arg(value_name = "EXPR")]
    expression: String,
    #[command(flatten)]
    inputs: Inputs,
}

pub(crate) fn run(args: Args) -> Outcome {
    let subject = |args: &LayoutArgs| args.inputs.evaluate([&args.expression]).map(|[subject]| subject);
    let source = |args, dialect| {
        subject(args).map(|subject| subject.layout().map(|layout| layout.to_source(dialect) + "\n"))
    };
    let text = match &args.what {
        What::Index { layout, name } => subject(layout)?.index_function(name)?,
        What::Copy(copy) => copy.copy()?.cuda()?,
        What::Cpp(layout) => source(layout, Dialect::Cpp)?.unwrap_or_default(),
        What::Dsl(layout) => source(layout, Dialect::Dsl)?.unwrap_or_default(),
        What::Check { selection, project } => {
            let Selected { checks, timings, trials, .. } = selection.select(project)?;
            // The kernels of timings and trials are configured by macros, so one file can hold only one.
            let timing = timings.first().filter(|_| checks.is_empty()).map(|timing| timing.cuda());
            let trial = trials.iter().find_map(|trial| trial.cuda());
            match trial.filter(|_| checks.is_empty() || selection.line.is_some()).or(timing) {
                Some(cuda) => cuda,
                None => stridewise_core::Check::cuda_of(&checks)?,
            }
        }
    };
    terminal::print(&printable(&text))?;
    Ok(Status::Clean)
}
