//! How much of other people's code is understood, and at what cost.
//!
//! `cargo bench --no-default-features --bench coverage -- [--settings FILE] PATH...`
//!
//! Prints the share of layouts determined, the commonest reasons for the rest, every error and
//! warning, and the time on one thread against that of parsing alone.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use stridewise_core::{Analysis, Engine, Severity};
use stridewise_host::{Document, Workspace, absolute, walk};

const REASONS_SHOWN: usize = 25;

#[derive(Default)]
struct Totals {
    determined: usize,
    met: usize,
    /// How often each reason is given, and the first place.
    reasons: BTreeMap<String, (usize, String)>,
    findings: Vec<String>,
    parsing: Duration,
    checking: Duration,
    slowest: (Duration, PathBuf),
}

impl Totals {
    fn add(&mut self, path: &Path, analysis: &Analysis) {
        self.determined += analysis.coverage.determined;
        self.met += analysis.coverage.met;
        // A place's known values come before its unknown ones.
        let mut seen = BTreeSet::new();
        for binding in analysis.bindings.iter().filter(|binding| !binding.is_parameter) {
            if let (true, Err(why)) = (seen.insert(binding.location.bytes.start), &binding.layout) {
                let place = || (0, format!("{}:{}", path.display(), binding.location.start().line));
                self.reasons.entry(why.reason.clone()).or_insert_with(place).0 += 1;
            }
        }
        for found in analysis.diagnostics.iter().filter(|found| found.severity > Severity::Hint) {
            let line = found.location.start().line;
            self.findings.push(format!("{}:{line}: {}: {}", path.display(), found.code, found.message));
        }
        self.findings
            .extend(analysis.incomplete.iter().map(|why| format!("{}: incomplete: {why}", path.display())));
    }

    fn print(&self) {
        let share = 100.0 * self.determined as f64 / self.met.max(1) as f64;
        println!(
            "determined {} of {} layouts ({share:.1}%)\n\ncommonest reasons:",
            self.determined, self.met
        );
        let mut reasons: Vec<_> = self.reasons.iter().collect();
        reasons.sort_by_key(|(_, (count, _))| std::cmp::Reverse(*count));
        for (reason, (count, place)) in reasons.into_iter().take(REASONS_SHOWN) {
            println!("{count:6}  {reason}  ({place})");
        }
        println!("\n{} findings:", self.findings.len());
        self.findings.iter().for_each(|finding| println!("  {finding}"));
        let ratio = self.checking.as_secs_f64() / self.parsing.as_secs_f64();
        println!("\nparsing {:.2?}, checking {:.2?}: {ratio:.1} times", self.parsing, self.checking);
        println!("slowest: {} in {:.2?}", self.slowest.1.display(), self.slowest.0);
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments: Vec<PathBuf> =
        std::env::args_os().skip(1).filter(|word| word != "--bench").map(Into::into).collect();
    let workspace = match &arguments[..] {
        [flag, settings, ..] if flag == "--settings" => Workspace::with_settings(settings)?,
        _ => Workspace::new(),
    };
    if arguments.first().is_some_and(|flag| flag == "--settings") {
        arguments.drain(..2);
    }
    if arguments.is_empty() {
        arguments.push("examples".into());
    }

    let (mut totals, mut files, mut lines) = (Totals::default(), 0, 0);
    for path in arguments.iter().flat_map(|argument| walk(argument, false)) {
        let path = path?;
        let document = Document::open(&absolute(&path))?;
        let start = Instant::now();
        Engine::default().parse(document.source());
        totals.parsing += start.elapsed();

        let start = Instant::now();
        let analysis = workspace.analyze(document.source(), |options| options.search_for_fixes = true)?;
        let time = start.elapsed();
        totals.checking += time;
        totals.slowest = totals.slowest.max((time, path.clone()));
        totals.add(&path, &analysis);
        (files, lines) = (files + 1, lines + document.source().text().lines().count());
    }
    println!("{files} files, {lines} lines");
    totals.print();
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    if let Some(peak) = status.lines().find_map(|line| line.strip_prefix("VmHWM:")) {
        println!("peak memory: {}", peak.trim());
    }
    Ok(())
}
