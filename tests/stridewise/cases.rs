//! Every marked file under `tests/cases`, and every example of source code in the manual.
//!
//! A comment at the end of a line says what must be found there: `expect: CODE` for an error or a
//! warning, `hint: CODE` for a hint, `value: LAYOUT` for a value. Other lines must raise no alarm.
//! Bank conflicts are marked, and so judged, only in the files named after them.

use std::path::Path;

use stridewise_core::{Analysis, Language, Severity};

use crate::fenced::Block;
use crate::support::{alarms, analyze, files_below, repository};

struct Case {
    name: String,
    language: Language,
    /// The text without its marks.
    text: String,
    marks: Vec<(u32, &'static str, String)>,
}

impl Case {
    fn read(path: &Path) -> Option<Case> {
        let language = Language::of_path(path)?;
        let name = path.strip_prefix(repository("tests/cases")).unwrap().display().to_string();
        Some(Case::new(name, language, &std::fs::read_to_string(path).unwrap()))
    }

    fn in_manual(block: &Block) -> Option<Case> {
        let language = block.language().filter(|_| !block.is_of_a_rule())?;
        Some(Case::new(block.place(), language, &block.text))
    }

    fn new(name: String, language: Language, marked: &str) -> Case {
        let mut case = Case { name, language, text: String::new(), marks: Vec::new() };
        for (line, number) in marked.lines().zip(1..) {
            let mut code = line;
            for kind in ["expect", "hint", "value"] {
                if let Some((before, wanted)) =
                    line.rsplit_once(&format!("{} {kind}: ", language.line_comment()))
                {
                    case.marks.push((number, kind, wanted.trim().into()));
                    code = before.trim_end();
                }
            }
            case.text.extend([code, "\n"]);
        }
        case
    }

    fn misses(&self, analysis: &Analysis) -> Vec<String> {
        let mut misses = Vec::from_iter(analysis.incomplete.clone());
        for (line, kind, wanted) in &self.marks {
            let found: Vec<String> = if *kind == "value" {
                let here = analysis.bindings.iter().filter(|binding| binding.location.start().line == *line);
                here.map(|binding| binding.layout.as_deref().map_or_else(|why| why.reason.clone(), normal))
                    .collect()
            } else {
                let here = analysis.diagnostics.iter().filter(|found| found.location.start().line == *line);
                let of_kind = here.filter(|found| (found.severity == Severity::Hint) == (*kind == "hint"));
                of_kind.map(|found| found.code.into()).collect()
            };
            if !found.contains(&normal(wanted)) {
                misses.push(format!("line {line}: wanted {kind} {wanted}, found {found:?}"));
            }
        }
        let is_judged = |code: &str| code != "bank-conflict" || self.name.contains("bank_conflict");
        for alarm in alarms(analysis).filter(|alarm| is_judged(alarm.code)) {
            let line = alarm.location.start().line;
            if !self.marks.iter().any(|mark| (mark.0, mark.1) == (line, "expect")) {
                misses.push(format!("line {line}: false alarm {}: {}", alarm.code, alarm.message));
            }
        }
        misses
    }
}

/// One spelling for what C++, the DSL and worksheets print.
fn normal(layout: &str) -> String {
    let outside_braces: String = layout.split('{').map(|part| part.rsplit('}').next().unwrap()).collect();
    outside_braces.replace([' ', '_'], "").replace("Sw<", "S<")
}

fn assert_none(failures: impl Fn(&Case) -> Vec<String>) {
    let mut cases: Vec<Case> =
        files_below(&repository("tests/cases")).iter().filter_map(|path| Case::read(path)).collect();
    let files = cases.len();
    cases.extend(Block::all_in_manual().iter().filter_map(Case::in_manual));
    assert!(files > 0 && cases.len() > files);
    let named = |case: &Case| {
        failures(case).iter().map(|failure| format!("{}: {failure}\n", case.name)).collect::<String>()
    };
    let report: String = cases.iter().map(named).collect();
    assert!(report.is_empty(), "\n{report}");
}

#[test]
fn marked_lines_are_found_and_the_rest_are_quiet() {
    assert_none(|case| case.misses(&analyze(case.language, &case.text)));
}

#[test]
fn each_fix_clears_its_finding() {
    assert_none(|case| {
        let analysis = analyze(case.language, &case.text);
        let fixes = alarms(&analysis).flat_map(|alarm| alarm.fixes.iter().map(move |fix| (alarm, fix)));
        let failing = fixes.filter(|(alarm, fix)| {
            let fixed = fix.apply(&case.text);
            let above = fix.edits.iter().filter(|edit| edit.bytes.end <= alarm.location.bytes.start);
            let added: isize = above
                .map(|edit| {
                    edit.text.matches('\n').count() as isize
                        - case.text[edit.bytes.clone()].matches('\n').count() as isize
                })
                .sum();
            let line = alarm.location.start().line.saturating_add_signed(added as i32);
            alarms(&analyze(case.language, &fixed))
                .any(|left| left.code == alarm.code && left.location.start().line == line)
        });
        failing
            .map(|(alarm, fix)| {
                format!("line {}: {:?} leaves {}", alarm.location.start().line, fix.title, alarm.code)
            })
            .collect()
    });
}
