//! `stridewise run`: tests what the analysis claims, on a GPU or on the CPU.

use stridewise_core::{Device, RunError};

use crate::device::{self, DeviceArg, Progress, WorkerArgs};
use crate::project::ProjectArgs;
use crate::selection::{Selected, Selection, note_skipped};
use crate::terminal::{self, Format, count, printable};
use crate::{Outcome, Status, run_output};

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

pub(crate) fn run(args: Args) -> Outcome {
    let Selected { checks, timings, trials, places, mut skipped, is_complete } =
        args.selection.select(&args.project)?;
    let (mut worker, device) = (args.worker.worker()?, Device::from(args.device));
    let (mut passes, mut fallback) = (Vec::new(), None);
    let status = |passes: &[bool]| match (is_complete, passes.contains(&false)) {
        (false, _) => Status::Failed,
        (true, true) => Status::Found,
        (true, false) => Status::Clean,
    };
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
        passes.push(report.passed() && report.agrees());
        if !terminal::print(&run_output::check(check, &report, &place, args.format))? {
            return Ok(status(&passes));
        }
    }
    for timing in &timings {
        let place = places.find(&timing.location);
        let timed = match device {
            Device::Cpu => Err(RunError::Unavailable("the CPU was asked for".into())),
            _ => timing.run(&mut worker, &Progress::new(printable(&place.to_string()))),
        };
        let report = match timed {
            Ok(report) => report,
            Err(RunError::Unavailable(why)) if device != Device::Gpu && !checks.is_empty() => {
                let why = format!("only a GPU can time it, and {why}");
                note_skipped(&places, &timing.location, "bank-conflict", &why);
                skipped += 1;
                continue;
            }
            Err(RunError::Unavailable(why)) => {
                return Err(format!("{place}: only a GPU can time shared memory, and {why}").into());
            }
            Err(error) => return Err(format!("{place}: {error}").into()),
        };
        passes.push(report.lost_cycles() == 0 && report.agrees());
        if !terminal::print(&run_output::timing(timing, &report, &place, args.format))? {
            return Ok(status(&passes));
        }
    }
    let mut unobserved = 0;
    for trial in &trials {
        let place = places.find(&trial.location);
        let tried = match device {
            Device::Cpu => Err(RunError::Unavailable("the CPU was asked for".into())),
            _ => trial.run(&mut worker, &Progress::new(printable(&place.to_string()))),
        };
        let report = match tried {
            Ok(report) => report,
            Err(RunError::Unavailable(why)) if device != Device::Gpu && !passes.is_empty() => {
                note_skipped(
                    &places,
                    &trial.location,
                    trial.code,
                    &format!("only a GPU can show it, and {why}"),
                );
                skipped += 1;
                continue;
            }
            Err(RunError::Unavailable(why)) => {
                return Err(format!("{place}: only a GPU can show this, and {why}").into());
            }
            Err(error) => return Err(format!("{place}: {error}").into()),
        };
        passes.push(false);
        unobserved += usize::from(report.agrees() && !report.written.is_wrong);
        if !terminal::print(&run_output::trial(trial, &report, &place, args.format))? {
            return Ok(status(&passes));
        }
    }
    if args.format == Format::Text {
        let (ran, passed) = (passes.len(), passes.iter().filter(|&&passed| passed).count());
        let rest = if skipped > 0 { format!(" {skipped} could not be run.") } else { String::new() };
        let failed = ran - passed - unobserved;
        let unseen = if unobserved > 0 { format!(", {unobserved} not observed") } else { String::new() };
        terminal::remark(&format!(
            "Ran {}: {passed} passed, {failed} failed{unseen}.{rest}\n",
            count(ran, "check")
        ));
    }
    Ok(status(&passes))
}
