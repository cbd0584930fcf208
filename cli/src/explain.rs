//! `stridewise explain`: a rule's entry in the manual.

use std::fmt::Write;

use stridewise_core::{RuleInfo, rule, rules};
use stridewise_host::unknown_word;

use crate::terminal::{self, BOLD};
use crate::{Outcome, Status};

const COLUMNS: usize = 80;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A rule's code, such as index-overflow; without one, all rules are listed
    code: Option<String>,
}

pub(crate) fn run(args: Args) -> Outcome {
    let rules = rules();
    let text = match args.code {
        Some(code) => {
            let codes: Vec<&str> = rules.iter().map(|rule| rule.code).collect();
            entry(rule(&code).ok_or_else(|| unknown_word("rule", &code, &codes))?)
        }
        None => {
            let width = rules.iter().map(|rule| rule.code.len()).max().unwrap_or(0);
            rules
                .iter()
                .map(|rule| format!("{BOLD}{:width$}{BOLD:#}  {}\n", rule.code, rule.summary))
                .collect()
        }
    };
    terminal::print(&text)?;
    Ok(Status::Clean)
}

/// The rule's Markdown, with bold headings and with indented code in place of fences.
fn entry(rule: RuleInfo) -> String {
    let mut text = format!("{BOLD}{}{BOLD:#}: {}\n\n", rule.code, rule.summary);
    let mut in_code = false;
    for line in rule.explanation.trim().lines() {
        if line.starts_with("```") {
            in_code = !in_code;
        } else if in_code && !line.is_empty() {
            _ = writeln!(text, "    {line}");
        } else if line.starts_with('#') {
            _ = writeln!(text, "{BOLD}{}{BOLD:#}", line.trim_start_matches(['#', ' ']));
        } else {
            _ = writeln!(text, "{}", wrapped(line));
        }
    }
    text
}

fn wrapped(paragraph: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in paragraph.split(' ') {
        match lines.last_mut().filter(|line| line.chars().count() + word.chars().count() < COLUMNS) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.to_owned()),
        }
    }
    lines.join("\n")
}
