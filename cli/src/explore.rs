//! `stridewise explore`: the desktop explorer.

use std::io::BufReader;
use std::path::PathBuf;

use stridewise_explorer::{Launch, Target};
use stridewise_host::UserSettings;

use crate::{Outcome, Status};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A worksheet or a source file; without one, a gallery of examples opens
    file: Option<PathBuf>,
    #[command(flatten)]
    target: TargetArgs,
    /// Take an editor's unsaved text and selection from standard input, one JSON object a line
    #[arg(long)]
    follow_stdin: bool,
    /// The command that starts the GPU worker: 'ssh gpubox stridewise worker'
    #[arg(long, value_name = "COMMAND")]
    worker: Option<String>,
}

#[derive(clap::Args)]
pub(crate) struct TargetArgs {
    /// Select what is on this line
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    line: Option<u32>,
    /// Select the layout, tensor or kernel of this name
    #[arg(long)]
    name: Option<String>,
}

impl From<TargetArgs> for Target {
    fn from(args: TargetArgs) -> Target {
        let mut target = Target::default();
        (target.line, target.name) = (args.line, args.name);
        target
    }
}

pub(crate) fn run(args: Args) -> Outcome {
    let mut launch = Launch::default();
    launch.file = args.file;
    launch.target = args.target.into();
    launch.state_folder = stridewise_host::state_dir();
    launch.worker = if args.worker.is_some() { args.worker } else { UserSettings::load()?.worker };
    if args.follow_stdin {
        launch.updates = Some(Box::new(BufReader::new(std::io::stdin())));
    }
    stridewise_explorer::explore(launch)?;
    Ok(Status::Clean)
}
