//! `stridewise values`: the layout of every name that is bound to one.

use std::fmt::Write;

use serde_json::{Map, Value, json};
use stridewise_core::{Binding, Fact, Subject};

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
    /// Also list each copy and access, with its width, sectors and bank conflicts
    #[arg(long, conflicts_with = "unknown")]
    accesses: bool,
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
        let is_wanted = |subject: &&Subject| match subject.kind() {
            Some("tiled-copy" | "tiled-mma") => !args.unknown,
            Some("access") => args.accesses,
            _ => false,
        };
        let named = bindings.map(|binding| match args.format {
            Format::Text => (&binding.location, text(binding, &places)),
            Format::Json => (&binding.location, format!("{}\n", object(binding, &places))),
        });
        let others = analysis.subjects.iter().filter(is_wanted);
        let mut lines: Vec<_> =
            named.chain(others.map(|it| (it.location(), other(it, &places, args.format)))).collect();
        lines.sort_by_key(|(location, _)| location.bytes.start);
        let listing: String = lines.into_iter().map(|(_, line)| line).collect();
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

/// A tiled copy, a tiled MMA or an access. It has no one layout, so its facts stand for it.
fn other(subject: &Subject, places: &Places, format: Format) -> String {
    let (at, facts) = (places.find(subject.location()), subject.facts());
    let name = subject.location().text().split_whitespace().collect::<Vec<_>>().join(" ");
    if format == Format::Text {
        let facts: Vec<_> = facts.iter().map(|fact| format!("{} {}", fact.name, fact.text)).collect();
        return format!(
            "{DIM}{at}:{DIM:#} {BOLD}{}{BOLD:#} has {}\n",
            printable(&name),
            printable(&facts.join("; "))
        );
    }
    let mut object = place(&at);
    (object["name"], object["kind"]) = (json!(name), json!(subject.kind()));
    (object["facts"], object["data"]) = (by_name(&facts), subject.data());
    (object["layout"], object["instance"], object["instances"]) =
        (object["data"]["layout"].clone(), Value::Null, json!([]));
    format!("{object}\n")
}

fn by_name(facts: &[Fact]) -> Value {
    facts.iter().map(|fact| (fact.name.into(), json!(fact.text))).collect::<Map<_, _>>().into()
}

fn object(binding: &Binding, places: &Places) -> Value {
    let mut object = place(&places.find(&binding.location));
    object["name"] = json!(binding.name);
    object["layout"] = json!(binding.layout.as_ref().ok());
    object["instance"] = json!(binding.instances.first());
    object["instances"] = json!(binding.instances);
    object["kind"] = json!(binding.subject.as_ref().and_then(Subject::kind));
    object["facts"] = by_name(&binding.facts);
    object["data"] = json!(binding.subject.as_ref().map(Subject::data));
    if let Err(unknown) = &binding.layout {
        object["unknown"] = json!(unknown.reason);
        object["missing"] = json!(unknown.missing);
        object["partial"] = json!(unknown.partial);
    }
    object
}
