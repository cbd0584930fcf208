//! `stridewise values`: the layout of every name that is bound to one.

use std::fmt::Write;

use serde_json::{Map, Value, json};
use stridewise_core::Binding;

use crate::Outcome;
use crate::batch::{Batch, FileArgs};
use crate::project::ProjectArgs;
use crate::report::{Places, json::place};
use crate::terminal::{self, BOLD, DIM, Format, printable};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    files: FileArgs,
    /// How to print values
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// List only the layouts that are not determined, with the reasons
    #[arg(long)]
    unknown: bool,
    #[command(flatten)]
    project: ProjectArgs,
}

pub(crate) fn run(args: Args) -> Outcome {
    let mut batch = Batch::gather(&args.files, &args.project)?;
    let listings = batch.run(|workspace, target, document| {
        let analysis = workspace.analyze(document.source(), |options| args.project.adjust(options))?;
        let places = Places::of_document(&target.path, &document);
        let bindings =
            analysis.bindings.iter().filter(|it| !it.is_parameter && (!args.unknown || it.layout.is_err()));
        let listing: String = match args.format {
            Format::Text => bindings.map(|binding| text(binding, &places)).collect(),
            Format::Json => bindings.map(|binding| format!("{}\n", object(binding, &places))).collect(),
        };
        Ok((listing, analysis))
    })?;
    terminal::print(&listings.concat())?;
    Ok(batch.report_failures())
}

fn text(binding: &Binding, places: &Places) -> String {
    let value = match &binding.layout {
        Ok(layout) => format!("= {layout}"),
        Err(unknown) => {
            let mut text = format!("is unknown: {}", unknown.reason);
            if !unknown.missing.is_empty() {
                _ = write!(text, " (needs {})", unknown.missing.join(", "));
            }
            if let Some(partial) = &unknown.partial {
                _ = write!(text, "; known: {partial}");
            }
            text
        }
    };
    let place = places.find(&binding.location);
    format!("{DIM}{place}:{DIM:#} {BOLD}{}{BOLD:#} {}\n", printable(&binding.name), printable(&value))
}

fn object(binding: &Binding, places: &Places) -> Value {
    let facts: Map<_, _> = binding.facts.iter().map(|fact| (fact.name.into(), json!(fact.text))).collect();
    let mut object = place(&places.find(&binding.location));
    object["name"] = json!(binding.name);
    object["layout"] = json!(binding.layout.as_ref().ok());
    object["instance"] = json!(binding.instances.first());
    object["instances"] = json!(binding.instances);
    object["facts"] = facts.into();
    if let Err(unknown) = &binding.layout {
        object["unknown"] = json!(unknown.reason);
        object["missing"] = json!(unknown.missing);
        object["partial"] = json!(unknown.partial);
    }
    object
}
