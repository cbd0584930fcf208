//! `stridewise kernels`: each kernel's instances, and why any was not checked.

use std::fmt::Write;

use serde_json::json;
use stridewise_core::{Instance, Kernel};

use crate::Outcome;
use crate::batch::{Batch, FileArgs};
use crate::project::ProjectArgs;
use crate::report::{Places, json::place};
use crate::terminal::{self, BOLD, DIM, Format, count, printable};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    files: FileArgs,
    /// How to print instances
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    project: ProjectArgs,
}

pub(crate) fn run(args: Args) -> Outcome {
    let mut batch = Batch::gather(&args.files, &args.project)?;
    let listings = batch.run(|workspace, target, document| {
        let analysis = workspace.analyze(document.source(), |options| {
            args.project.adjust(options);
            options.skip_values = true;
        })?;
        let places = Places::of_document(&target.path, &document);
        let list = if let Format::Json = args.format { objects } else { text };
        Ok((analysis.kernels.iter().map(|kernel| list(kernel, &places)).collect::<String>(), analysis))
    })?;
    terminal::print(&listings.concat())?;
    Ok(batch.report_failures())
}

fn text(kernel: &Kernel, places: &Places) -> String {
    let mut text =
        format!("{DIM}{}:{DIM:#} {BOLD}{}{BOLD:#}\n", places.find(&kernel.location), printable(&kernel.name));
    for Instance { name, accesses, decided, unchecked, unfollowed, .. } in &kernel.instances {
        let outcome = match unchecked {
            Some(why) => format!("not checked: {why}"),
            None => format!("decided {decided} of {}", count(*accesses, "access")),
        };
        _ = writeln!(text, "  {}: {}", printable(name), printable(&outcome));
        if let Some(why) = unfollowed.as_ref().filter(|_| unchecked.is_none()) {
            _ = writeln!(text, "    {DIM}races may be missed: {}{DIM:#}", printable(why));
        }
    }
    if let Some(why) = kernel.unchecked.as_ref().filter(|_| kernel.instances.is_empty()) {
        _ = writeln!(text, "  not checked: {}", printable(why));
    }
    text
}

fn objects(kernel: &Kernel, places: &Places) -> String {
    let line = |instance: Option<&Instance>| {
        let mut object = place(&places.find(&kernel.location));
        object["name"] = json!(kernel.name);
        object["instance"] = json!(instance.map(|own| &own.name));
        object["accesses"] = json!(instance.map_or(0, |own| own.accesses));
        object["decided"] = json!(instance.map_or(0, |own| own.decided));
        object["unchecked"] = json!(instance.map_or(&kernel.unchecked, |own| &own.unchecked));
        object["unfollowed"] = json!(instance.and_then(|own| own.unfollowed.as_ref()));
        format!("{object}\n")
    };
    if kernel.instances.is_empty() {
        line(None)
    } else {
        kernel.instances.iter().map(Some).map(line).collect()
    }
}
