//! `stridewise check`: reports faults, and fixes them on request.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use stridewise_core::{Analysis, Coverage, Diagnostic, Related, Severity};
use stridewise_host::{Document, Error, Workspace};

use crate::batch::{Batch, FileArgs, Target};
use crate::project::ProjectArgs;
use crate::report::{self, Places};
use crate::terminal::{self, BOLD, count, one_line};
use crate::{Outcome, Status, diff, fix};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    files: FileArgs,
    /// How to print findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Also report hints: findings that depend on sizes the code does not state
    #[arg(long)]
    hints: bool,
    /// Apply the safe fixes; standard input is written to standard output
    #[arg(long, group = "fixing")]
    fix: bool,
    /// Print what --fix would change, and change nothing
    #[arg(long, group = "fixing", conflicts_with = "format")]
    diff: bool,
    /// With --fix or --diff, also take the fixes that may change what the code means
    #[arg(long, requires = "fixing")]
    unsafe_fixes: bool,
    #[command(flatten)]
    project: ProjectArgs,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum Format {
    /// With the source lines
    #[default]
    Text,
    /// One line each
    Short,
    /// One object a line
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

/// What one file adds to the output.
#[derive(Default)]
struct Checked {
    findings: Vec<Finding>,
    /// A diff, or standard input with its fixes: bytes in the file's own encoding.
    contents: Vec<u8>,
    fixed: usize,
    coverage: Coverage,
    left_out: Vec<String>,
    calls_left_out: usize,
}

/// A diagnostic in the chosen format, with what the summary needs of it.
struct Finding {
    /// Empty if it is only counted.
    text: String,
    severity: Severity,
    is_fixable: bool,
    /// The rule, and the file and offset of the fault itself.
    site: (&'static str, PathBuf, usize),
    /// Whether that is in another file than the one that was checked.
    is_elsewhere: bool,
}

#[derive(Clone, Copy)]
struct Tally {
    errors: usize,
    warnings: usize,
    hints: usize,
    fixed: usize,
    fixable: usize,
    /// The statements that could not be read.
    unread: usize,
    coverage: Coverage,
}

pub(crate) fn run(args: Args) -> Outcome {
    let mut batch = Batch::gather(&args.files, &args.project)?;
    let checked = batch.run(|workspace, target, document| args.check(workspace, target, document))?;

    let findings = one_for_each_fault(&checked);
    let tally = Tally::of(&checked, &findings);
    let findings = findings.iter().map(|found| found.text.as_str()).filter(|text| !text.is_empty());
    let findings: String = match args.format {
        Format::Sarif => report::sarif::log(findings, batch.failures()),
        _ => findings.collect(),
    };
    let stdout_is_taken = args.diff || (args.fix && args.files.reads_stdin());
    for file in &checked {
        terminal::print_bytes(&file.contents)?;
    }
    if stdout_is_taken {
        terminal::remark(&findings);
    } else {
        terminal::print(&findings)?;
    }
    let status = batch.report_failures();

    if !checked.is_empty() || status == Status::Clean {
        let summary = args.summary(tally, checked.len(), &batch) + &left_out(&checked);
        if matches!(args.format, Format::Text | Format::Short) && !stdout_is_taken {
            terminal::print(&summary)?;
        } else {
            terminal::remark(&summary);
        }
    }
    Ok(status.max(if tally.errors + tally.warnings > 0 { Status::Found } else { Status::Clean }))
}

/// Many files may meet one fault, in a file that they import or in the settings. It is shown at its own line
/// if that was checked, and otherwise for the first file that meets it.
fn one_for_each_fault(checked: &[Checked]) -> Vec<&Finding> {
    let all = || checked.iter().flat_map(|file| &file.findings);
    let mut shown: HashSet<_> =
        all().filter(|found| !found.is_elsewhere).map(|it| (&it.site, it.severity)).collect();
    all().filter(|found| !found.is_elsewhere || shown.insert((&found.site, found.severity))).collect()
}

/// The engine marks a fault of another file at the call that leads to it, and a configuration's mistakes at the
/// top of the file. Here each becomes a finding at its own place.
fn where_written<'a>(diagnostic: &'a Diagnostic, met_in: &Path) -> Vec<Cow<'a, Diagnostic>> {
    if let Some(fault) = &diagnostic.happens_at {
        let mut moved = diagnostic.clone();
        moved.related[0].location = std::mem::replace(&mut moved.location, fault.clone());
        moved.related[0].message = "through this call".into();
        return vec![Cow::Owned(moved)];
    } else if diagnostic.code != "invalid-directive" || diagnostic.related.is_empty() {
        return vec![Cow::Borrowed(diagnostic)];
    }
    let moved = |mistake: &Related| {
        let mut moved = diagnostic.clone();
        (moved.location, moved.message) = (mistake.location.clone(), mistake.message.clone());
        (moved.related, moved.notes) =
            (Vec::new(), vec![format!("met in {}", one_line(&met_in.to_string_lossy()))]);
        Cow::Owned(moved)
    };
    diagnostic.related.iter().map(moved).collect()
}

impl Args {
    fn check(
        &self,
        workspace: &Workspace,
        target: &Target,
        mut document: Document,
    ) -> Result<(Checked, Analysis), Error> {
        let analyze = |document: &Document| {
            workspace.analyze(document.source(), |options| {
                self.project.adjust(options);
                options.search_for_fixes = true;
                options.skip_values = true;
            })
        };
        let mut analysis = analyze(&document)?;
        let mut checked = Checked::default();
        if self.fix || self.diff {
            let wanted = |diagnostic: &Diagnostic| self.shows(diagnostic);
            let (fixed, after) =
                fix::fix(&mut document, analysis.clone(), analyze, wanted, self.unsafe_fixes)?;
            checked.fixed = fixed;
            if self.diff {
                checked.contents = diff::diff(&target.real_path(), &document);
            } else {
                analysis = after;
                if target.is_stdin {
                    checked.contents = document.file().encode(&document.fixed_text());
                } else if fixed > 0 {
                    document.file().clone().save(&document.fixed_text())?;
                }
            }
        }

        let places = Places::of_document(&target.path, &document);
        let diagnostics = analysis.diagnostics.iter().flat_map(|found| where_written(found, &target.path));
        checked.findings = diagnostics.map(|found| self.finding(&found, &places)).collect();
        checked.coverage = analysis.coverage;
        checked.calls_left_out = analysis.calls_left_out;
        checked.left_out = analysis.left_out.clone();
        Ok((checked, analysis))
    }

    fn finding(&self, diagnostic: &Diagnostic, places: &Places) -> Finding {
        let text = match self.format {
            _ if self.diff || !self.shows(diagnostic) => String::new(),
            Format::Text => report::text::full(diagnostic, places),
            Format::Short => report::text::short(diagnostic, places),
            Format::Json => format!("{}\n", report::json::diagnostic(diagnostic, places)),
            Format::Sarif => report::sarif::result(diagnostic, places),
            Format::Github => report::github::annotation(diagnostic, places),
        };
        let fault = &diagnostic.location;
        Finding {
            is_fixable: !text.is_empty() && diagnostic.fixes.iter().any(|fix| fix.is_safe),
            site: (diagnostic.code, fault.source.path().to_owned(), fault.bytes.start),
            is_elsewhere: !places.holds(fault),
            severity: diagnostic.severity,
            text,
        }
    }

    fn shows(&self, diagnostic: &Diagnostic) -> bool {
        self.hints || diagnostic.severity != Severity::Hint
    }

    fn summary(&self, tally: Tally, files: usize, batch: &Batch) -> String {
        let shown_hints = if self.hints { tally.hints } else { 0 };
        let kinds = [(tally.errors, "error"), (tally.warnings, "warning"), (shown_hints, "hint")];
        let found: Vec<_> = kinds.iter().filter(|(n, _)| *n > 0).map(|&(n, kind)| count(n, kind)).collect();
        let Coverage { determined, met, checked, kernels, instances, decided, accesses, .. } = tally.coverage;
        let found = match found.is_empty() {
            true if checked < kernels || tally.unread > 0 => "No faults in what was checked of".into(),
            true => "No faults in".into(),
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
fn left_out(files: &[Checked]) -> String {
    let names: BTreeSet<&String> = files.iter().flat_map(|file| &file.left_out).collect();
    let Some(first) = names.first().map(|name| terminal::printable(name)) else { return String::new() };
    let others = match names.len() - 1 {
        0 => String::new(),
        more => format!(" and of {}", count(more, "other function")),
    };
    let calls = match files.iter().fold(0, |sum: usize, file| sum.saturating_add(file.calls_left_out)) {
        0 => "some calls".into(),
        calls => count(calls, "call"),
    };
    format!("Left out {calls} of `{first}`{others}: each of their arguments was checked in another.\n")
}

impl Tally {
    fn of(files: &[Checked], findings: &[&Finding]) -> Tally {
        let having = |severity| findings.iter().filter(|found| found.severity == severity).count();
        Tally {
            errors: having(Severity::Error),
            warnings: having(Severity::Warning),
            hints: having(Severity::Hint),
            fixed: files.iter().map(|file| file.fixed).sum(),
            fixable: findings.iter().filter(|found| found.is_fixable).count(),
            unread: findings
                .iter()
                .filter(|found| found.site.0 == "syntax-error" && found.severity == Severity::Hint)
                .count(),
            coverage: files.iter().map(|file| file.coverage).sum(),
        }
    }
}
