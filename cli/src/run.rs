//! `stridewise run`: tests what the analysis claims, on a GPU or on the CPU.

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;

use serde_json::{Map, Value, json};
use stridewise_core::{
    BankTiming, Check, Device, Location, Measurement, Report, RunError, RunOptions, Severity,
};
use stridewise_host::Document;

use crate::device::{self, DeviceArg, Progress, WorkerArgs};
use crate::project::ProjectArgs;
use crate::report::{Places, json::place};
use crate::terminal::{self, BOLD, DIM, Format, count, printable};
use crate::{Outcome, Status, run_banks};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Where to run
    #[arg(long, value_enum, default_value_t)]
    device: DeviceArg,
    #[command(flatten)]
    worker: WorkerArgs,
    /// How to print results
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    project: ProjectArgs,
}

/// Which checks of which file.
#[derive(clap::Args)]
pub(crate) struct Selection {
    /// A source file or a worksheet
    file: PathBuf,
    /// Only the checks of this line
    #[arg(long, value_name = "N")]
    line: Option<usize>,
    /// Give a run-time input a value: n=128
    #[arg(long, value_name = "NAME=VALUE", value_parser = device::value)]
    set: Vec<(String, i128)>,
    /// Visit at most this many indices of a check, around the predicted fault
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    limit: Option<u64>,
    /// Also test hints, with the sizes at which they become faults
    #[arg(long)]
    hints: bool,
}

/// The checks, the timings, their places, and how many checks cannot be run.
type Selected = (Vec<Check>, Vec<BankTiming>, Places, usize);

impl Selection {
    /// The checks that can run, and how many cannot. Those are named on standard error.
    pub(crate) fn checks(&self, project: &ProjectArgs) -> Result<Selected, Box<dyn Error>> {
        let document = Document::open(&self.file)?;
        let analysis = project.analyze(&project.workspace()?, document.source())?;
        let places = Places::of_document(&self.file, &document);
        let mut options = RunOptions::default();
        (options.values, options.limit, options.hints) = (self.set.clone(), self.limit, self.hints);
        let mut checks = analysis.checks(self.line, &options)?;
        let timings = analysis.bank_timings(self.line);
        let mut skipped = 0;
        let mut skip = |location: &Location, code: &str, why: &str| {
            terminal::remark(&format!(
                "{DIM}{}:{DIM:#} {code} is not run: {}\n",
                places.find(location),
                printable(why)
            ));
            skipped += 1;
        };
        for finding in analysis.diagnostics.iter().filter(|finding| finding.severity > Severity::Hint) {
            let has_check =
                finding.subject.as_ref().is_some_and(|subject| !subject.checks(&options).is_empty())
                    || finding.code == "bank-conflict";
            if !has_check && self.line.is_none_or(|line| line == finding.location.start().line as usize) {
                skip(&finding.location, finding.code, "no kernel tests this finding; see `stridewise check`");
            }
        }
        checks
            .retain(|check| check.obstacle().inspect(|why| skip(&check.location, check.code, why)).is_none());
        if checks.is_empty() && timings.is_empty() {
            let scope = self.line.map_or(String::new(), |line| format!("line {line} of "));
            let hint = "`stridewise check` and `stridewise values` show what is known";
            return Err(format!("nothing to run in {scope}{}; {hint}", self.file.display()).into());
        }
        Ok((checks, timings, places, skipped))
    }
}

pub(crate) fn run(args: Args) -> Outcome {
    let (checks, timings, places, mut skipped) = args.selection.checks(&args.project)?;
    let (mut worker, device) = (args.worker.worker()?, Device::from(args.device));
    let (mut status, mut fallback, mut failures) = (Status::Clean, None, 0);
    for check in &checks {
        let place = places.find(&check.location);
        let report = match check.run(device, &mut worker, &Progress::new(printable(&place.to_string()))) {
            Ok(report) => report,
            Err(RunError::Unavailable(why)) if device == Device::Gpu => {
                return Err(format!("cannot run on a GPU: {why}").into());
            }
            Err(error) => return Err(format!("{place}: {error}").into()),
        };
        if report.fallback.is_some() && report.fallback != fallback {
            fallback.clone_from(&report.fallback);
            fallback.as_deref().inspect(|why| device::note_fallback(why));
        }
        if !(report.passed() && report.agrees()) {
            (status, failures) = (Status::Found, failures + 1);
        }
        let shown = match args.format {
            Format::Text => text(check, &report, &places),
            Format::Json => format!("{}\n", object(check, &report, &places)),
        };
        if !terminal::print(&shown)? {
            return Ok(status);
        }
    }
    let mut ran = checks.len();
    for timing in &timings {
        let place = places.find(&timing.location);
        let timed = match device {
            Device::Cpu => Err(RunError::Unavailable("the CPU was asked for".into())),
            _ => timing.run(&mut worker, &Progress::new(printable(&place.to_string()))),
        };
        let report = match timed {
            Ok(report) => report,
            Err(RunError::Unavailable(why)) if device != Device::Gpu && !checks.is_empty() => {
                terminal::remark(&format!(
                    "{DIM}{place}:{DIM:#} bank-conflict is not run: only a GPU can time it, and {}\n",
                    printable(&why)
                ));
                skipped += 1;
                continue;
            }
            Err(RunError::Unavailable(why)) => {
                return Err(format!("{place}: only a GPU can time shared memory, and {why}").into());
            }
            Err(error) => return Err(format!("{place}: {error}").into()),
        };
        ran += 1;
        if report.lost_cycles() > 0 || !report.agrees() {
            (status, failures) = (Status::Found, failures + 1);
        }
        let shown = match args.format {
            Format::Text => run_banks::text(timing, &report, &places),
            Format::Json => format!("{}\n", run_banks::object(timing, &report, &places)),
        };
        if !terminal::print(&shown)? {
            return Ok(status);
        }
    }
    if args.format == Format::Text {
        let rest = if skipped > 0 { format!(" {skipped} could not be run.") } else { String::new() };
        terminal::remark(&format!(
            "Ran {}: {} passed, {failures} failed.{rest}\n",
            count(ran, "check"),
            ran - failures
        ));
    }
    Ok(status)
}

fn text(check: &Check, report: &Report, places: &Places) -> String {
    let verdict = report.verdict();
    let mut text =
        format!("{DIM}{}:{DIM:#} {BOLD}{}: {verdict}{BOLD:#}\n", places.find(&check.location), check.code);
    let mut row =
        |label: &str, value: &str| _ = writeln!(text, "  {DIM}{label:<10}{DIM:#}{}", printable(value));
    row("checking", &check.title);
    if !check.values.is_empty() {
        row(
            "with",
            &check
                .values
                .iter()
                .map(|(name, value)| format!("{name} = {value}"))
                .collect::<Vec<_>>()
                .join(", "),
        );
    }
    row("predicted", &report.prediction.text);
    row("CPU", &report.cpu.to_string());
    if let Some(gpu) = &report.gpu {
        row("GPU", &gpu.to_string());
        row("", &format!("{}, {:.3} ms", gpu.card.as_deref().unwrap_or_default(), gpu.milliseconds));
    }
    report.principal().notes.iter().for_each(|note| row("", note));
    text + "\n"
}

fn measurement(found: &Measurement) -> Value {
    let first = found.first_mismatch.as_ref();
    json!({
        "device": device::kind(found.card.as_deref()),
        "card": found.card,
        "mismatches": found.mismatches,
        "first_mismatch": first.map(|first| first.index),
        "got": first.map(|first| first.got),
        "expected": first.map(|first| first.expected),
        "checked": found.checked.end - found.checked.start,
        "size": found.size,
        "milliseconds": found.milliseconds,
        "fault": found.fault,
        "overrun_bytes": found.overrun_bytes,
        "corrected": found.corrected,
    })
}

fn object(check: &Check, report: &Report, places: &Places) -> Value {
    let values: Map<_, _> =
        check.values.iter().map(|(name, value)| (name.clone(), json!(*value as i64))).collect();
    let own = json!({
        "code": check.code,
        "message": report.summary(),
        "values": values,
        "predicted": { "faulty": report.prediction.is_faulty, "index": report.prediction.index },
        "reference": measurement(&report.cpu),
        "passed": report.passed(),
        "agrees": report.agrees(),
        "fallback": report.fallback,
    });
    let parts = [place(&places.find(&check.location)), measurement(report.principal()), own];
    parts.iter().filter_map(Value::as_object).flat_map(Map::clone).collect::<Map<_, _>>().into()
}
