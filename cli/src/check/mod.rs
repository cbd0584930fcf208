//! `stridewise check`: reports faults, and fixes them on request.

mod baseline;
mod summary;

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use stridewise_core::{Analysis, Coverage, Diagnostic, Level, Options, Related, Severity};
use stridewise_host::{Document, Error, Fingerprint, Workspace, rule_code};

use self::baseline::Baselines;
use self::summary::{Tally, callers_left_out, given_up, left_out, statistics};
use crate::batch::{Batch, FileArgs, Target};
use crate::project::ProjectArgs;
use crate::report::{self, Places};
use crate::terminal::{self, one_line};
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
    /// Report only these rules, even if the settings turn them off
    #[arg(long, value_name = "RULES", value_delimiter = ',', value_parser = rule_code)]
    select: Vec<&'static str>,
    /// Do not report these rules
    #[arg(long, value_name = "RULES", value_delimiter = ',', value_parser = rule_code)]
    ignore: Vec<&'static str>,
    /// The least severity that makes the exit status 1
    #[arg(long, value_enum, value_name = "LEVEL", default_value_t)]
    fail_on: FailOn,
    /// Print the number of findings of each rule, in place of the findings
    #[arg(long, conflicts_with = "diff")]
    statistics: bool,
    /// Leave out the findings that this file records
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Record today's errors and warnings in the baseline
    #[arg(long, conflicts_with_all = ["fixing", "instance", "configuration"])]
    update_baseline: bool,
    /// Also report what the settings' baseline records
    #[arg(long, conflicts_with_all = ["baseline", "update_baseline"])]
    no_baseline: bool,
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

#[derive(Clone, Copy, Default, ValueEnum)]
enum FailOn {
    Error,
    #[default]
    Warning,
    Never,
}

/// What one file adds to the output.
#[derive(Default)]
struct Checked {
    path: PathBuf,
    /// Whether it was analysed to the end.
    is_whole: bool,
    findings: Vec<Finding>,
    /// A diff, or standard input with its fixes: bytes in the file's own encoding.
    contents: Vec<u8>,
    fixed: usize,
    coverage: Coverage,
    left_out: Vec<String>,
    calls_left_out: usize,
    callers_left_out: usize,
    /// Where and why some of its host code was given up.
    given_up: Option<String>,
}

/// A diagnostic in the chosen format, with what the summary needs of it.
struct Finding {
    /// Empty if it is only counted.
    text: String,
    severity: Severity,
    is_fixable: bool,
    code: &'static str,
    /// The file and offset of the fault itself.
    site: (PathBuf, usize),
    /// Whether that is in another file than the one that was checked.
    is_elsewhere: bool,
    /// The baseline that may record it, and how.
    entry: Option<(PathBuf, Fingerprint)>,
}

pub(crate) fn run(args: Args) -> Outcome {
    if args.statistics && matches!(args.format, Format::Sarif | Format::Github) {
        return Err("--statistics prints text or JSON".into());
    }
    let mut batch = Batch::gather(&args.files, &args.project)?;
    let baselines = Baselines::read(&args, &batch)?;
    let checked =
        batch.run(|workspace, target, document| args.check(workspace, &baselines, target, document))?;

    let mut findings = one_for_each_fault(&checked);
    let all = findings.len();
    let of_baselines = baselines.apply(&args, &checked, &mut findings)?;
    let tally = Tally::of(&checked, &findings, findings.len() < all);
    let has_failed = findings.iter().any(|found| match args.fail_on {
        FailOn::Error => found.severity >= Severity::Error,
        FailOn::Warning => found.severity >= Severity::Warning,
        FailOn::Never => false,
    });
    let texts = findings.iter().map(|found| found.text.as_str()).filter(|text| !text.is_empty());
    let findings: String = match args.format {
        _ if args.statistics => statistics(&findings, &args),
        Format::Sarif => report::sarif::log(texts, batch.failures()),
        _ => texts.collect(),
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
        let summary = args.summary(tally, checked.len(), &batch)
            + &left_out(&checked)
            + &callers_left_out(&checked)
            + &given_up(&checked)
            + &of_baselines;
        if matches!(args.format, Format::Text | Format::Short) && !stdout_is_taken {
            terminal::print(&summary)?;
        } else {
            terminal::remark(&summary);
        }
    }
    Ok(status.max(if has_failed { Status::Found } else { Status::Clean }))
}

/// Many files may meet one fault, in a file that they import or in the settings. It is shown at its own line
/// if that was checked, and otherwise for the first file that meets it.
fn one_for_each_fault(checked: &[Checked]) -> Vec<&Finding> {
    let all = || checked.iter().flat_map(|file| &file.findings);
    let mut shown: HashSet<_> =
        all().filter(|found| !found.is_elsewhere).map(|it| (it.code, &it.site, it.severity)).collect();
    all()
        .filter(|found| !found.is_elsewhere || shown.insert((found.code, &found.site, found.severity)))
        .collect()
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
        baselines: &Baselines,
        target: &Target,
        mut document: Document,
    ) -> Result<(Checked, Analysis), Error> {
        let analyze = |document: &Document| {
            workspace.analyze(document.source(), |options| {
                self.project.adjust(options);
                self.choose_rules(options);
                options.search_for_fixes = true;
                options.skip_fixes_of_hints = !self.hints;
                options.skip_values = true;
            })
        };
        let mut analysis = analyze(&document)?;
        let mut checked = Checked { path: document.source().path().into(), ..Checked::default() };
        let baseline = baselines.of(&checked.path);
        if self.fix || self.diff {
            let wanted = |analysis: &Analysis| {
                let mut wanted = analysis.diagnostics.clone();
                wanted.retain(|found| self.shows(found.severity));
                if let Some((_, baseline)) = baseline {
                    baseline.leave_out(&mut wanted, analysis.source.path());
                }
                wanted
            };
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
        for found in diagnostics {
            let entry =
                baseline.and_then(|(path, baseline)| Some((path.clone(), baseline.fingerprint(&found)?)));
            checked.findings.push(Finding { entry, ..self.finding(&found, &places) });
        }
        checked.is_whole = analysis.incomplete.is_none();
        checked.coverage = analysis.coverage;
        checked.calls_left_out = analysis.calls_left_out;
        checked.callers_left_out = analysis.callers_left_out;
        checked.given_up = analysis.given_up.as_ref().map(|why| format!("{}, {why}", target.path.display()));
        checked.left_out = analysis.left_out.clone();
        Ok((checked, analysis))
    }

    fn finding(&self, diagnostic: &Diagnostic, places: &Places) -> Finding {
        let text = match self.format {
            _ if self.diff || !self.shows(diagnostic.severity) => String::new(),
            Format::Text => report::text::full(diagnostic, places),
            Format::Short => report::text::short(diagnostic, places),
            Format::Json => format!("{}\n", report::json::diagnostic(diagnostic, places)),
            Format::Sarif => report::sarif::result(diagnostic, places),
            Format::Github => report::github::annotation(diagnostic, places),
        };
        let fault = &diagnostic.location;
        Finding {
            is_fixable: !text.is_empty() && diagnostic.fixes.iter().any(|fix| fix.is_safe),
            code: diagnostic.code,
            entry: None,
            site: (fault.source.path().to_owned(), fault.bytes.start),
            is_elsewhere: !places.holds(fault),
            severity: diagnostic.severity,
            text,
        }
    }

    fn shows(&self, severity: Severity) -> bool {
        self.hints || severity != Severity::Hint
    }

    /// Whether `--select` and `--ignore` let the rule through.
    fn wants(&self, code: &str) -> bool {
        (self.select.is_empty() || self.select.contains(&code)) && !self.ignore.contains(&code)
    }

    fn choose_rules(&self, options: &mut Options) {
        options.levels.retain(|code, level| *level != Level::Off || !self.select.contains(&code.as_str()));
        for rule in stridewise_core::rules().iter().filter(|rule| !self.wants(rule.code)) {
            options.levels.insert(rule.code.into(), Level::Off);
        }
    }
}
