//! What the commands that run kernels share: the choice of device, the worker, and a progress bar.

use std::error::Error;
use std::time::Duration;

use clap::ValueEnum;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use stridewise_core::{Device, Monitor};
use stridewise_gpu::Worker;
use stridewise_host::UserSettings;

use crate::terminal::{self, BOLD, printable};

#[derive(clap::Args)]
pub(crate) struct WorkerArgs {
    /// The command that starts the GPU worker: 'ssh gpubox stridewise worker'
    #[arg(long, value_name = "COMMAND")]
    worker: Option<String>,
    /// Stop a worker that stays silent for this long
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
}

impl WorkerArgs {
    pub(crate) fn command(&self) -> Result<Option<String>, Box<dyn Error>> {
        Ok(if self.worker.is_some() { self.worker.clone() } else { UserSettings::load()?.worker })
    }

    pub(crate) fn worker(&self) -> Result<Worker, Box<dyn Error>> {
        Ok(Worker::new(self.command()?.as_deref()).with_timeout(Duration::from_secs(self.timeout)))
    }
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub(crate) enum DeviceArg {
    /// The GPU if there is one, else the CPU
    #[default]
    Auto,
    /// The GPU, or fail
    Gpu,
    /// The CPU executor
    Cpu,
}

impl From<DeviceArg> for Device {
    fn from(device: DeviceArg) -> Device {
        match device {
            DeviceArg::Auto => Device::Auto,
            DeviceArg::Gpu => Device::Gpu,
            DeviceArg::Cpu => Device::Cpu,
        }
    }
}

/// The `device` field of JSON output.
pub(crate) fn kind(card: Option<&str>) -> &'static str {
    if card.is_some() { "gpu" } else { "cpu" }
}

pub(crate) fn note_fallback(why: &str) {
    terminal::remark(&format!("{BOLD}note{BOLD:#}: running on the CPU, because {}\n", printable(why)));
}

/// Reads `--set n=128`.
pub(crate) fn value(text: &str) -> Result<(String, i128), String> {
    let (name, number) = text.rsplit_once('=').ok_or("expected NAME=INTEGER, such as n=128")?;
    let number: i64 =
        number.trim().replace('_', "").parse().map_err(|_| format!("`{number}` is not a 64-bit integer"))?;
    Ok((name.trim().to_owned(), number.into()))
}

/// A bar on standard error if that is a terminal, cleared when it is dropped.
pub(crate) struct Progress(ProgressBar);

impl Progress {
    pub(crate) fn new(subject: String) -> Self {
        let style = ProgressStyle::with_template("{prefix}: {msg} {bar:24} {elapsed}")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        Progress(
            ProgressBar::new(1000)
                .with_style(style)
                .with_prefix(subject)
                .with_finish(ProgressFinish::AndClear),
        )
    }
}

impl Monitor for Progress {
    fn progress(&self, stage: &str, done: f64) {
        if self.0.elapsed() > Duration::from_millis(300) {
            self.0.set_message(printable(stage));
            self.0.set_position((done * 1000.0) as u64);
        }
    }

    /// Ctrl-C ends this process, and the worker ends with its input.
    fn cancelled(&self) -> bool {
        false
    }
}
