//! `stridewise doctor`: what there is to run kernels with.

use serde_json::{Map, Value, json};
use stridewise_core::codegen::{Argument, Buffer, Job, Step};
use stridewise_core::{Gpu, RunError};
use stridewise_gpu::Worker;

use crate::device::WorkerArgs;
use crate::terminal::{self, BOLD, Format, printable};
use crate::{Outcome, Status};

const TEST_KERNEL: &str = r#"extern "C" __global__ void square(long long* x) { *x *= *x; }"#;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    worker: WorkerArgs,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// A machine without a GPU is no failure: everything but timing works on the CPU.
pub(crate) fn run(args: Args) -> Outcome {
    let mut worker = args.worker.worker()?;
    let command = args.worker.command()?.unwrap_or("this program".into());
    let mut rows = vec![("version".to_owned(), Ok(env!("CARGO_PKG_VERSION").to_owned()))];
    let inventory = worker.inventory(&());
    let is_broken = inventory.as_ref().is_err_and(|error| !matches!(error, RunError::Unavailable(_)));
    match inventory {
        Err(error) => rows.push(("worker".into(), Err(error.to_string()))),
        Ok(found) => {
            let card =
                found.driver.as_ref().map_or(Err("none can be used without a driver".into()), |_| found.card);
            let parts =
                [("worker", Ok(command)), ("driver", found.driver), ("nvrtc", found.nvrtc), ("card", card)];
            rows.extend(parts.map(|(label, part)| (label.to_owned(), part)));
            rows.extend(found.details.into_iter().map(|(label, text)| (label, Ok(text))));
        }
    }
    if rows.iter().all(|(_, part)| part.is_ok()) {
        rows.push(("test".into(), try_a_kernel(&mut worker).map_err(|error| error.to_string())));
    }
    let is_ready = rows.iter().all(|(_, part)| part.is_ok());
    terminal::print(&match args.format {
        Format::Text => text(&rows, is_ready, is_broken),
        Format::Json => {
            let part = |part: &Result<String, String>| json!({ "found": part.as_ref().ok(), "missing": part.as_ref().err() });
            let mut object: Map<_, _> =
                rows.iter().map(|(label, found)| (label.clone(), part(found))).collect();
            object.insert("ready".into(), is_ready.into());
            format!("{}\n", Value::from(object))
        }
    })?;
    Ok(Status::Clean)
}

fn try_a_kernel(worker: &mut Worker) -> Result<String, RunError> {
    let mut job = Job::default();
    job.sources.push(TEST_KERNEL.into());
    let number = job.allocate(Buffer::holding(vec![12]));
    let arguments = vec![Argument::Pointer(number)];
    job.push(Step::Launch {
        source: 0,
        kernel: "square".into(),
        blocks: 1,
        threads: 1,
        arguments,
        repeats: 1,
    });
    let read = job.push(Step::Read { from: number, words: 1 });
    match worker.execute(&job, &())?.words(read)? {
        [144] => Ok("a kernel compiled and ran".into()),
        [wrong] => Err(RunError::Failed(format!("a kernel squared 12 and got {wrong}"))),
    }
}

fn text(rows: &[(String, Result<String, String>)], is_ready: bool, is_broken: bool) -> String {
    let row = |(label, part): &(String, Result<String, String>)| match part {
        Ok(found) => format!("{:<14}{}\n", printable(label), printable(found)),
        Err(why) => format!("{:<14}{BOLD}missing:{BOLD:#} {}\n", printable(label), printable(why)),
    };
    let verdict = if is_ready {
        "`run` and `bench` will use the GPU."
    } else if is_broken {
        "`run` and `bench` will fail with this worker, unless given --device cpu."
    } else {
        "`run` and `bench` will use the CPU. To use another machine's GPU: --worker 'ssh HOST stridewise worker'"
    };
    format!("{}\n{verdict}\n", rows.iter().map(row).collect::<String>())
}
