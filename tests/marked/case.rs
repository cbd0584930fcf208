//! A marked text. Comments at the end of a line say what must be found there: `expect: CODE` for an error or a
//! warning, `hint: CODE` for a hint, `value: LAYOUT` for a value. Any finding that is not marked is a failure.

use std::path::Path;

use regex_lite::Regex;
use stridewise_core::{Diagnostic, Language, Severity};

use crate::fenced::Block;
use crate::support::{alarms, analyze, repository};

pub struct Case {
    pub name: String,
    pub language: Language,
    /// The text without its marks.
    pub text: String,
    marks: Vec<Mark>,
}

struct Mark {
    line: u32,
    kind: String,
    wanted: String,
}

impl Mark {
    /// A finding counts on its own line, and on those of its related places.
    fn is_met_by(&self, found: &Diagnostic) -> bool {
        let related = found.related.iter().map(|related| &related.location);
        self.kind == kind_of(found)
            && self.wanted == found.code
            && [&found.location].into_iter().chain(related).any(|place| place.start().line == self.line)
    }
}

fn kind_of(found: &Diagnostic) -> &'static str {
    if found.severity == Severity::Hint { "hint" } else { "expect" }
}

impl Case {
    pub fn read(path: &Path) -> Option<Case> {
        let language = Language::of_path(path)?;
        let name = path.strip_prefix(repository("tests/cases")).unwrap().display().to_string();
        Some(Case::new(name, language, &std::fs::read_to_string(path).unwrap()))
    }

    pub fn in_manual(block: &Block) -> Option<Case> {
        let language = block.language().filter(|_| !block.is_of_a_rule())?;
        Some(Case::new(block.place(), language, &block.text))
    }

    fn new(name: String, language: Language, marked: &str) -> Case {
        let opening = Regex::new(&format!(r"\s*{} (expect|hint|value): ", language.line_comment())).unwrap();
        let mut case = Case { name, language, text: String::new(), marks: Vec::new() };
        for (text, line) in marked.lines().zip(1..) {
            let mut parts = opening.split(text);
            case.text.extend([parts.next().unwrap_or(""), "\n"]);
            for (kind, wanted) in opening.captures_iter(text).zip(parts) {
                case.marks.push(Mark { line, kind: kind[1].into(), wanted: wanted.replace(' ', "") });
            }
        }
        case
    }

    pub fn misses(&self) -> Vec<String> {
        let analysis = analyze(self.language, &self.text);
        let mut misses = Vec::from_iter(analysis.incomplete.clone());
        for mark @ Mark { line, kind, wanted } in &self.marks {
            if kind == "value" {
                let here = analysis.bindings.iter().filter(|it| it.location.start().line == *line);
                let found: Vec<String> = here
                    .map(|it| {
                        it.layout.as_deref().map_or_else(|why| why.reason.clone(), |it| it.replace(' ', ""))
                    })
                    .collect();
                misses.extend(
                    (!found.contains(wanted))
                        .then(|| format!("line {line}: wanted {wanted}, found {found:?}")),
                );
            } else if !analysis.diagnostics.iter().any(|found| mark.is_met_by(found)) {
                misses.push(format!("line {line}: no {kind}: {wanted}"));
            }
        }
        for found in
            analysis.diagnostics.iter().filter(|it| !self.marks.iter().any(|mark| mark.is_met_by(it)))
        {
            let line = found.location.start().line;
            misses.push(format!(
                "line {line}: unmarked {}: {}: {}",
                kind_of(found),
                found.code,
                found.message
            ));
        }
        misses
    }

    pub fn fixes_that_leave_their_finding(&self) -> Vec<String> {
        let analysis = analyze(self.language, &self.text);
        let mut failures = Vec::new();
        for (alarm, fix) in
            alarms(&analysis).flat_map(|alarm| alarm.fixes.iter().map(move |fix| (alarm, fix)))
        {
            let lines = |text: &str| text.matches('\n').count() as i32;
            let above = fix.edits.iter().filter(|edit| edit.bytes.end <= alarm.location.bytes.start);
            let added: i32 =
                above.map(|edit| lines(&edit.text) - lines(&self.text[edit.bytes.clone()])).sum();
            let line = alarm.location.start().line;
            let is_same = |left: &Diagnostic| {
                left.code == alarm.code && left.location.start().line == line.saturating_add_signed(added)
            };
            if alarms(&analyze(self.language, &fix.apply(&self.text))).any(is_same) {
                failures.push(format!("line {line}: {:?} leaves {}", fix.title, alarm.code));
            }
        }
        failures
    }
}
