//! What `check` prints after its findings, or in their place.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use serde_json::json;
use stridewise_core::{Coverage, Severity};

use super::{Args, Checked, Finding, Format};
use crate::batch::Batch;
use crate::terminal::{self, BOLD, count};

#[derive(Clone, Copy)]
pub(super) struct Tally {
    errors: usize,
    warnings: usize,
    hints: usize,
    fixed: usize,
    fixable: usize,
    /// The statements that could not be read.
    unread: usize,
    coverage: Coverage,
    /// Whether a baseline has taken any findings out.
    has_hidden: bool,
}

impl Args {
    pub(super) fn summary(&self, tally: Tally, files: usize, batch: &Batch) -> String {
        let shown_hints = if self.hints { tally.hints } else { 0 };
        let kinds = [(tally.errors, "error"), (tally.warnings, "warning"), (shown_hints, "hint")];
        let found: Vec<_> = kinds.iter().filter(|(n, _)| *n > 0).map(|&(n, kind)| count(n, kind)).collect();
        let Coverage { determined, met, checked, kernels, instances, decided, accesses, .. } = tally.coverage;
        let faults = if tally.has_hidden { "new faults" } else { "faults" };
        let found = match found.is_empty() {
            true if checked < kernels || tally.unread > 0 => format!("No {faults} in what was checked of"),
            true => format!("No {faults} in"),
            false => format!("{} in", found.join(", ")),
        };
        let mut text = format!("{BOLD}{found} {}{BOLD:#}", count(files, "file"));
        if batch.excluded > 0 {
            _ = write!(text, " ({} excluded by the settings)", batch.excluded);
        }
        if !batch.failures().is_empty() {
            _ = write!(text, " ({} could not be checked in full)", batch.failures().len());
        }
        _ = writeln!(text, "; determined {} of {}.", determined, count(met, "layout"));
        if kernels > 0 {
            let (kernels, instances) = (count(kernels, "kernel"), count(instances, "instance"));
            _ = writeln!(
                text,
                "Checked {checked} of {kernels} ({instances}); decided {decided} of {}.",
                count(accesses, "access")
            );
        }
        if tally.unread > 0 {
            _ = writeln!(text, "Could not read {}; `--hints` shows where.", count(tally.unread, "statement"));
        }
        if self.fix || self.diff {
            _ = writeln!(
                text,
                "{} {}.",
                if self.fix { "Made" } else { "Would make" },
                count(tally.fixed, "fix")
            );
        } else if tally.fixable > 0 {
            _ = writeln!(text, "`--fix` can fix {}.", count(tally.fixable, "finding"));
        }
        if tally.hints > shown_hints {
            _ = writeln!(text, "`--hints` shows {}.", count(tally.hints, "hint"));
        }
        if checked < kernels {
            text.push_str("`stridewise kernels` says why the other kernels were not checked.\n");
        }
        if determined < met {
            text.push_str("`stridewise values --unknown` says why the other layouts could not be checked.\n");
        }
        text
    }
}

/// The line that owns up to the calls that were not checked, if there are any.
pub(super) fn left_out(files: &[Checked]) -> String {
    let names: BTreeSet<&String> = files.iter().flat_map(|file| &file.left_out).collect();
    let Some(first) = names.first().map(|name| terminal::printable(name)) else { return String::new() };
    let others = match names.len() - 1 {
        0 => String::new(),
        more => format!(" and of {}", count(more, "other function")),
    };
    let calls = match files.iter().fold(0, |sum: usize, file| sum.saturating_add(file.calls_left_out)) {
        0 => "some calls".into(),
        // Such a count is that of all combinations of the parameters' values.
        100_000.. => "many calls".into(),
        calls => count(calls, "call"),
    };
    format!("Left out {calls} of `{first}`{others} to save time.\n")
}

pub(super) fn callers_left_out(files: &[Checked]) -> String {
    match files.iter().filter(|file| file.callers_left_out > 0).count() {
        0 => String::new(),
        some => {
            format!("Ran only the nearest callers of {}. Checking a caller runs it.\n", count(some, "file"))
        }
    }
}

pub(super) fn given_up(files: &[Checked]) -> String {
    let places: Vec<&String> = files.iter().flat_map(|file| &file.given_up).collect();
    let Some(first) = places.first().map(|place| terminal::one_line(place)) else { return String::new() };
    format!("Gave up on part of {}, first {first}.\n", count(places.len(), "file"))
}

impl Tally {
    pub(super) fn of(files: &[Checked], findings: &[&Finding], has_hidden: bool) -> Tally {
        let having = |severity| findings.iter().filter(|found| found.severity == severity).count();
        Tally {
            errors: having(Severity::Error),
            warnings: having(Severity::Warning),
            hints: having(Severity::Hint),
            fixed: files.iter().map(|file| file.fixed).sum(),
            fixable: findings.iter().filter(|found| found.is_fixable).count(),
            unread: findings
                .iter()
                .filter(|found| found.code == "syntax-error" && found.severity == Severity::Hint)
                .count(),
            coverage: files.iter().map(|file| file.coverage).sum(),
            has_hidden,
        }
    }
}

/// A line for each rule and severity, the most frequent first.
pub(super) fn statistics(findings: &[&Finding], args: &Args) -> String {
    let mut groups: BTreeMap<(&str, Severity), (usize, usize)> = BTreeMap::new();
    for found in findings.iter().filter(|found| args.shows(found.severity)) {
        let (all, fixable) = groups.entry((found.code, found.severity)).or_default();
        *all += 1;
        *fixable += usize::from(found.is_fixable);
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|(_, (all, _))| std::cmp::Reverse(*all));
    let mut text = String::new();
    for ((code, severity), (all, fixable)) in groups {
        let severity = severity.name();
        _ = match (args.format, fixable) {
            (Format::Json, _) => {
                writeln!(
                    text,
                    "{}",
                    json!({ "code": code, "severity": severity, "count": all, "fixable": fixable })
                )
            }
            (_, 0) => writeln!(text, "{all:>6}  {severity:<7}  {code}"),
            _ => writeln!(text, "{all:>6}  {severity:<7}  {code} ({fixable} fixable)"),
        };
    }
    text
}
