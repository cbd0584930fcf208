//! Which checks of a file `run` and `emit check` are to take.

use std::error::Error;
use std::path::PathBuf;

use stridewise_core::{BankTiming, Check, Location, RunOptions, Severity, Trial};
use stridewise_host::Document;

use crate::device;
use crate::project::ProjectArgs;
use crate::report::Places;
use crate::terminal::{self, DIM, printable};

#[derive(clap::Args)]
pub(crate) struct Selection {
    /// A source file or a worksheet
    file: PathBuf,
    /// Only the checks of this line
    #[arg(long, value_name = "N")]
    pub(crate) line: Option<usize>,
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

pub(crate) struct Selected {
    pub(crate) checks: Vec<Check>,
    pub(crate) timings: Vec<BankTiming>,
    pub(crate) trials: Vec<Trial>,
    pub(crate) places: Places,
    /// How many cannot be run.
    pub(crate) skipped: usize,
    /// Whether the whole file was evaluated.
    pub(crate) is_complete: bool,
}

/// Says on standard error why a check is left out.
pub(crate) fn note_skipped(places: &Places, location: &Location, code: &str, why: &str) {
    let place = printable(&places.find(location).to_string());
    terminal::remark(&format!("{DIM}{place}:{DIM:#} {code} is not run: {}\n", printable(why)));
}

impl Selection {
    pub(crate) fn select(&self, project: &ProjectArgs) -> Result<Selected, Box<dyn Error>> {
        let document = Document::open(&self.file)?;
        let analysis = project.analyze(&project.workspace()?, document.source())?;
        if let Some(why) = &analysis.incomplete {
            terminal::error(format_args!("{} was not evaluated to the end: {why}", self.file.display()));
        }
        let places = Places::of_document(&self.file, &document);
        let mut options = RunOptions::default();
        (options.values, options.limit, options.hints) = (self.set.clone(), self.limit, self.hints);
        let mut checks = analysis.checks(self.line, &options)?;
        let timings = analysis.bank_timings(self.line);
        let mut trials = analysis.trials(self.line, self.hints);
        let mut skipped = 0;
        let mut skip = |location: &Location, code: &str, why: &str| {
            note_skipped(&places, location, code, why);
            skipped += 1;
        };
        for finding in analysis.diagnostics.iter().filter(|finding| finding.severity > Severity::Hint) {
            let has_check = finding
                .subject
                .as_ref()
                .is_some_and(|subject| !subject.checks(&options).is_empty() || subject.trial().is_some())
                || finding.code == "bank-conflict";
            if !has_check && self.line.is_none_or(|line| line == finding.location.start().line as usize) {
                skip(&finding.location, finding.code, "no kernel tests this finding; see `stridewise check`");
            }
        }
        checks
            .retain(|check| check.obstacle().inspect(|why| skip(&check.location, check.code, why)).is_none());
        trials
            .retain(|trial| trial.obstacle().inspect(|why| skip(&trial.location, trial.code, why)).is_none());
        if checks.is_empty() && timings.is_empty() && trials.is_empty() {
            let scope = self.line.map_or(String::new(), |line| format!("line {line} of "));
            let hint = "`stridewise check` and `stridewise values` show what is known";
            return Err(format!("nothing to run in {scope}{}; {hint}", self.file.display()).into());
        }
        Ok(Selected { checks, timings, trials, places, skipped, is_complete: analysis.incomplete.is_none() })
    }
}
