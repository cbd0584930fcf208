//! `stridewise trace`: the journey of one element through a kernel.

use std::fmt::Write;

use serde_json::json;
use stridewise_core::{Analysis, JourneyError, Space, Step};

use crate::Outcome;
use crate::batch::{Batch, FileArgs};
use crate::project::ProjectArgs;
use crate::report::{Places, json::place};
use crate::terminal::{self, BOLD, DIM, Format, printable};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    files: FileArgs,
    /// The tensor or pointer, as the kernel calls it
    #[arg(long, value_name = "TENSOR")]
    name: String,
    /// The element, such as 5,17
    #[arg(long, value_name = "COORDINATE", value_parser = coordinate)]
    at: Coordinate,
    /// The block to follow it through
    #[arg(long, value_name = "X,Y,Z", default_value = "0", value_parser = block)]
    block: [u32; 3],
    /// The kernel, if several have such a tensor
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// How to print steps
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    project: ProjectArgs,
}

#[derive(Clone)]
struct Coordinate(Vec<i64>);

fn coordinate(text: &str) -> Result<Coordinate, String> {
    let entries = text.trim().trim_start_matches('(').trim_end_matches(')').split(',');
    let entries = entries.map(|entry| entry.trim().parse().ok().filter(|&index| index >= 0));
    entries.collect::<Option<_>>().map(Coordinate).ok_or("expected whole numbers with commas between".into())
}

fn block(text: &str) -> Result<[u32; 3], String> {
    let mut indices = [0; 3];
    for (axis, index) in coordinate(text)?.0.into_iter().enumerate() {
        *indices.get_mut(axis).ok_or("a grid has three axes")? =
            index.try_into().map_err(|_| "no grid is that large")?;
    }
    Ok(indices)
}

pub(crate) fn run(args: Args) -> Outcome {
    let mut batch = Batch::gather(&args.files, &args.project)?;
    let listings = batch.run(|workspace, target, document| {
        let analysis = workspace.analyze(document.source(), |options| {
            args.project.adjust(options);
            (options.skip_values, options.traced_block) = (true, Some(args.block));
        })?;
        let places = Places::of_document(&target.path, &document);
        Ok((
            listing(&analysis, &args, &places).map_err(|why| format!("{}: {why}", target.path.display())),
            analysis,
        ))
    })?;
    terminal::print(&listings.into_iter().collect::<Result<String, _>>()?)?;
    Ok(batch.report_failures())
}

/// The journey in the first instance that has one.
fn listing(analysis: &Analysis, args: &Args, places: &Places) -> Result<String, String> {
    let kernels =
        analysis.kernels.iter().filter(|kernel| args.kernel.as_ref().is_none_or(|name| *name == kernel.name));
    let [x, y, z] = args.block;
    let (mut names, mut why) = (Vec::new(), None);
    for (kernel, instance) in kernels.flat_map(|kernel| kernel.instances.iter().map(move |it| (kernel, it))) {
        let Some(flow) = &instance.flow else { continue };
        match flow.journey(&args.name, &args.at.0) {
            Ok(steps) if steps.is_empty() => {
                why = Some(format!(
                    "block ({x},{y},{z}) is not seen to touch that element; `--block` chooses another"
                ));
            }
            Ok(steps) if args.format == Format::Json => {
                return Ok(steps.iter().map(|step| object(step, &instance.name, places)).collect());
            }
            Ok(steps) => {
                let heading = format!(
                    "{BOLD}{}{BOLD:#} {}, block ({x},{y},{z})\n",
                    printable(&kernel.name),
                    printable(&instance.name)
                );
                return Ok(steps.iter().fold(heading, |all, step| all + &text(step, places)));
            }
            Err(JourneyError::NoSuchTensor(_)) => names.extend(flow.names()),
            Err(error) => why = why.or(Some(error.to_string())),
        }
    }
    names.sort();
    names.dedup();
    Err(why.unwrap_or_else(|| match names.is_empty() {
        true => format!("no kernel is launched with a block ({x},{y},{z}) whose threads can be followed; see `stridewise kernels`"),
        false => format!("no kernel moves a tensor called `{}`; there are {}", args.name, names.join(", ")),
    }))
}

fn text(step: &Step, places: &Places) -> String {
    let mut element = step.name.clone().unwrap_or_default();
    if let Some(coordinate) = &step.coordinate {
        _ = write!(element, "({})", coordinate.iter().map(i64::to_string).collect::<Vec<_>>().join(","));
    }
    let mut facts = format!("thread {}", step.thread);
    if step.space == Space::Mma {
        _ = write!(facts, " (lane {})", step.thread % 32);
    }
    _ = write!(facts, ", value {}", step.value);
    let offset = step.offset.filter(|_| step.register.is_none());
    for (name, number) in
        [("offset", offset), ("bank", step.bank.map(i64::from)), ("register", step.register.map(i64::from))]
    {
        number.into_iter().for_each(|number| _ = write!(facts, ", {name} {number}"));
    }
    let verb = if step.is_read { "read" } else { "written" };
    format!(
        "{DIM}{}:{DIM:#} {:8} {BOLD}{}{BOLD:#} {verb} by {facts}\n",
        places.find(&step.location),
        step.space.name(),
        printable(&element)
    )
}

fn object(step: &Step, instance: &str, places: &Places) -> String {
    let mut object = place(&places.find(&step.location));
    object["name"] = json!(step.name);
    object["space"] = json!(step.space.name());
    object["access"] = json!(if step.is_read { "read" } else { "write" });
    object["coordinate"] = json!(step.coordinate);
    object["offset"] = json!(step.offset);
    object["thread"] = json!(step.thread);
    object["value"] = json!(step.value);
    object["bank"] = json!(step.bank);
    object["register"] = json!(step.register);
    object["instance"] = json!(instance);
    format!("{object}\n")
}
