//! `stridewise eval`: a worksheet, one line at a time.

use std::error::Error;
use std::io::{self, BufRead, IsTerminal, Read};
use std::path::Path;

use rustyline::error::ReadlineError;
use serde_json::json;
use stridewise_core::{Language, Location, Severity, Source};
use stridewise_host::{TextFile, Workspace, absolute};

use crate::project::ProjectArgs;
use crate::report::{self, Places};
use crate::terminal::{self, DIM, Format, printable};
use crate::{Outcome, Status};

const GREETING: &str = "Type a layout or an expression, such as composition((4,4):(3,5), 20:3).\n\
                        `name = ...` keeps a value. Ctrl-D leaves.\n";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Worksheet lines; without any, they are read from standard input
    #[arg(value_name = "EXPR", allow_negative_numbers = true)]
    expressions: Vec<String>,
    /// How to print values
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    project: ProjectArgs,
}

pub(crate) fn run(args: Args) -> Outcome {
    let workspace = args.project.workspace()?;
    let mut sheet = Sheet { args: &args, workspace, kept: Vec::new(), entries: 0, status: Status::Clean };
    if !args.expressions.is_empty() {
        for expression in &args.expressions {
            sheet.enter(expression)?;
        }
    } else if io::stdin().is_terminal() {
        converse(&mut sheet)?;
        return Ok(Status::Clean);
    } else {
        read_lines(&mut sheet)?;
    }
    Ok(sheet.status)
}

/// Answers each line as it comes, so that another program can hold a conversation over pipes.
fn read_lines(sheet: &mut Sheet) -> Result<(), Box<dyn Error>> {
    let mut stdin = io::stdin().lock();
    loop {
        // UTF-16 cannot be cut at a byte that looks like a line end, so it is read whole.
        let whole = match stdin.fill_buf()? {
            [] => return Ok(()),
            waiting => waiting.starts_with(b"\xff\xfe") || waiting.starts_with(b"\xfe\xff"),
        };
        let mut bytes = Vec::new();
        let mut limited = stdin.by_ref().take(stridewise_host::MAX_FILE_BYTES as u64 + 1);
        if whole { limited.read_to_end(&mut bytes) } else { limited.read_until(b'\n', &mut bytes) }?;
        for line in TextFile::from_reader(Path::new("standard input"), bytes.as_slice())?.text().lines() {
            if !sheet.enter(line)? {
                return Ok(());
            }
        }
    }
}

fn converse(sheet: &mut Sheet) -> Result<(), Box<dyn Error>> {
    let mut editor = rustyline::DefaultEditor::new()?;
    terminal::remark(&format!("{DIM}{GREETING}{DIM:#}"));
    loop {
        match editor.readline(">> ") {
            Ok(line) if matches!(line.trim(), "exit" | "quit") => return Ok(()),
            Ok(line) if line.trim() == "help" => terminal::remark(GREETING),
            Ok(lines) => {
                editor.add_history_entry(&lines)?;
                for line in lines.lines() {
                    sheet.enter(line)?;
                }
            }
            Err(ReadlineError::Interrupted) => {}
            Err(ReadlineError::Eof) => return Ok(()),
            Err(error) => return Err(error.into()),
        }
    }
}

/// Each entry is analysed by itself after the statements kept so far, so a malformed one harms no other.
struct Sheet<'a> {
    args: &'a Args,
    workspace: Workspace,
    /// The entries that later ones may depend on, each with its number.
    kept: Vec<(u32, String)>,
    entries: u32,
    status: Status,
}

impl Sheet<'_> {
    /// Evaluates `entry` and prints the outcome. False if nobody reads the output any more.
    fn enter(&mut self, entry: &str) -> Result<bool, Box<dyn Error>> {
        self.entries = self.entries.saturating_add(1);
        self.kept.push((self.entries, entry.to_owned()));
        let (mut text, mut pieces) = (String::new(), Vec::new());
        for (number, statement) in &self.kept {
            pieces.push((*number, text.len()..text.len() + statement.len()));
            text.extend([statement, "\n"]);
        }
        let start = text.len() - entry.len() - 1;
        let is_new = |location: &Location| location.bytes.start >= start;

        let source = Source::new(absolute(Path::new("input.layout")), Language::Worksheet, text);
        let analysis = self.args.project.analyze_for_fixes(&self.workspace, &source)?;
        let places = Places::of_lines("<input>", &source, pieces);
        let diagnostics: Vec<_> =
            analysis.diagnostics.iter().filter(|found| is_new(&found.location)).collect();
        let answer = analysis.answers.iter().rfind(|answer| is_new(&answer.location));
        let bound = analysis.bindings.iter().rfind(|binding| is_new(&binding.location));
        let value = match answer {
            Some(answer) => answer.value.as_deref(),
            None => bound.and_then(|binding| binding.layout.as_deref().ok()),
        };
        let unknown = match answer {
            Some(answer) => answer.unknown.as_deref(),
            None => bound.and_then(|binding| Some(binding.layout.as_ref().err()?.reason.as_str())),
        };
        // A finding or a limit already says why there is no value.
        let is_explained = analysis.incomplete.is_some()
            || diagnostics.iter().any(|found| found.severity == Severity::Error);
        let unknown = unknown.filter(|_| value.is_none() && !is_explained);
        let shown = match self.args.format {
            Format::Json => {
                let found = diagnostics.iter().map(|found| report::json::diagnostic(found, &places));
                let mut object = json!({ "value": value, "diagnostics": Vec::from_iter(found) });
                for (key, why) in [("unknown", unknown), ("incomplete", analysis.incomplete.as_deref())] {
                    if let Some(why) = why {
                        object[key] = json!(why);
                    }
                }
                format!("{object}\n")
            }
            Format::Text => {
                diagnostics.iter().for_each(|found| terminal::remark(&report::text::full(found, &places)));
                if let Some(why) = unknown {
                    terminal::remark(&format!("{DIM}unknown: {}{DIM:#}\n", printable(why)));
                }
                value.filter(|_| answer.is_some()).map_or(String::new(), |value| printable(value) + "\n")
            }
        };

        if diagnostics.iter().any(|found| found.severity != Severity::Hint) {
            self.status = self.status.max(Status::Found);
        }
        if let Some(why) = &analysis.incomplete {
            terminal::error(format_args!("line {} was not evaluated to the end: {why}", self.entries));
            self.status = Status::Failed;
        }
        let is_expression = answer.is_some() && !entry.contains('\n');
        if is_expression || analysis.incomplete.is_some() || entry.trim().is_empty() {
            self.kept.pop();
        }
        Ok(terminal::print(&shown)?)
    }
}
