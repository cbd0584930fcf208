//! `stridewise completions`: a script that completes commands, flags and rule codes.

use clap::CommandFactory;
use clap::builder::PossibleValuesParser;
use clap_complete::Shell;

use crate::{Cli, Outcome, Status, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The shell that will read the script
    shell: Shell,
}

pub(crate) fn run(args: Args) -> Outcome {
    let codes = PossibleValuesParser::new(stridewise_core::rules().iter().map(|rule| rule.code));
    let mut command = Cli::command()
        .mut_subcommand("explain", |explain| explain.mut_arg("code", |code| code.value_parser(codes)));
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "stridewise", &mut script);
    terminal::print_bytes(&script)?;
    Ok(Status::Clean)
}
