//! `stridewise bench`: the speed of the copy from one layout to another.

use std::fmt::Write;

use clap::ValueEnum;
use serde_json::{Value, json};
use stridewise_core::{BenchOptions, BenchReport, RunError, Tuning};

use crate::device::{self, DeviceArg, Progress, WorkerArgs};
use crate::operands::CopyArgs;
use crate::terminal::{self, BOLD, DIM, Format, printable};
use crate::{Outcome, Status};

/// Below this, both buffers stay in the L2 cache of a large card.
const CACHED_BYTES: u64 = 64 << 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    copy: CopyArgs,
    /// Where to run
    #[arg(long, value_enum, default_value_t)]
    device: DeviceArg,
    /// How hard to look for the fastest kernel
    #[arg(long, value_enum, default_value_t)]
    tune: TuneArg,
    /// The timed launches of which each figure is the median
    #[arg(long, value_name = "N", default_value_t = BenchOptions::default().repeats, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    repeats: u32,
    /// Also print the kernel that was chosen
    #[arg(long)]
    cuda: bool,
    #[command(flatten)]
    worker: WorkerArgs,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum TuneArg {
    /// Use the planner's first choice
    Off,
    /// Time a few dozen plans, once for each copy and card
    #[default]
    Quick,
    /// Time every plan
    Thorough,
}

pub(crate) fn run(args: Args) -> Outcome {
    let copy = args.copy.copy()?;
    if let Some(name) = copy.unstated.first() {
        return Err(format!("`{name}` has no value; name it in the layout and give it one with --set").into());
    }
    let mut options = BenchOptions::default();
    options.repeats = args.repeats;
    options.tuning = match args.tune {
        TuneArg::Off => Tuning::Off,
        TuneArg::Quick => Tuning::Quick,
        TuneArg::Thorough => Tuning::Thorough,
    };
    let report = match copy.run(
        args.device.into(),
        &mut args.worker.worker()?,
        &options,
        &Progress::new("bench".into()),
    ) {
        Err(RunError::Unavailable(why)) if matches!(args.device, DeviceArg::Gpu) => {
            return Err(format!("cannot run on a GPU: {why}").into());
        }
        report => report?,
    };
    report.fallback.as_deref().inspect(|why| device::note_fallback(why));
    terminal::print(&match args.format {
        Format::Text if args.cuda => format!("{}\n{}", text(&report), report.cuda),
        Format::Text => text(&report),
        Format::Json => format!("{}\n", object(&report, args.cuda)),
    })?;
    Ok(if report.verified { Status::Clean } else { Status::Found })
}

fn text(report: &BenchReport) -> String {
    let device = report.card.as_deref().unwrap_or("The CPU executor, whose speeds say nothing about any GPU");
    let verdict =
        if report.verified { "every element verified" } else { "THE COPY IS WRONG (please report this)" };
    let mut text =
        format!("{BOLD}{}{BOLD:#}\n{}, {verdict}\n", printable(device), indicatif::HumanBytes(report.bytes));
    let decimals = if report.copy_gbps < 100.0 { 3 } else { 0 };
    for (label, gbps) in
        [("generated", report.gbps), ("naive", report.naive_gbps), ("plain copy", report.copy_gbps)]
    {
        let share = if report.copy_gbps > 0.0 {
            format!("{:>5.0}%", 100.0 * gbps / report.copy_gbps)
        } else {
            String::new()
        };
        _ = writeln!(text, "  {label:<11}{gbps:>7.decimals$} GB/s{share}");
    }
    let tuning = if report.candidates.is_empty() {
        String::new()
    } else {
        format!(" (fastest of {})", report.candidates.len())
    };
    _ = writeln!(text, "{DIM}{}{tuning}{DIM:#}", report.plan);
    if report.card.is_some() && report.bytes < CACHED_BYTES {
        text += "A copy this small measures the cache and the launch more than the memory.\n";
    }
    text
}

fn object(report: &BenchReport, with_cuda: bool) -> Value {
    let candidates =
        report.candidates.iter().map(|candidate| json!({ "plan": candidate.plan, "gbps": candidate.gbps }));
    json!({
        "device": device::kind(report.card.as_deref()),
        "card": report.card,
        "gbps": report.gbps,
        "copy_gbps": report.copy_gbps,
        "naive_gbps": report.naive_gbps,
        "verified": report.verified,
        "bytes": report.bytes,
        "plan": report.plan,
        "candidates": candidates.collect::<Vec<_>>(),
        "fallback": report.fallback,
        "cuda": with_cuda.then_some(&report.cuda),
    })
}
