//! The calls that are errors, against those that the CuTe DSL refuses: see `tools/refusals/record_dsl.py`.

use std::collections::BTreeSet;

use stridewise_core::{Language, Severity};

use crate::support::{analyze, repository};

#[test]
fn no_call_that_the_dsl_accepts_is_refused_and_most_others_are() {
    let data = std::fs::read_to_string(repository("tests/data/refusals_dsl.jsonl")).unwrap();
    let (program, families) = data.split_once('\n').unwrap();
    let program: String = serde_json::from_str(program).unwrap();
    let first_line = program.lines().position(|line| line.contains("CASE")).unwrap() as u32 + 1;
    let (mut wrongly, mut missed, mut all) = (Vec::new(), Vec::new(), 0);
    for family in families.lines() {
        let (right, mut accepted, refused): (String, Vec<String>, Vec<String>) =
            serde_json::from_str(family).unwrap();
        accepted.push(right);
        let calls = [&accepted[..], &refused[..]].concat();
        let analysis = analyze(Language::Python, &program.replace("CASE", &calls.join("\n    ")));
        let errors = analysis.diagnostics.iter().filter(|found| found.severity == Severity::Error);
        let lines: Vec<_> =
            errors.map(|found| (found.location.start().line - first_line, found.code)).collect();
        let failing: BTreeSet<_> = lines.iter().map(|(line, _)| *line as usize).collect();
        let is_refused = |at: usize| lines.contains(&(at as u32, "toolchain-rejects"));
        wrongly.extend((0..accepted.len()).filter(|&at| is_refused(at)).map(|at| calls[at].clone()));
        missed.extend(
            (accepted.len()..calls.len()).filter(|at| !failing.contains(at)).map(|at| calls[at].clone()),
        );
        all += refused.len();
    }
    assert_eq!(wrongly, [""; 0]);
    println!("{} of {all} refused calls are errors. The others:\n{}", all - missed.len(), missed.join("\n"));
    assert!(8 * missed.len() < all);
}
