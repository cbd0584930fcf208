//! Small programs, with what they print and where they go wrong when gfortran compiles them.
//!
//! `tools/fortran/record.py` records the answers.

use std::collections::BTreeMap;

use serde_json::Value;
use stridewise_core::{Language, Severity};

use crate::support::{alarms, analyze, repository};

/// No program prints this, so every value is outside an array that has only this subscript.
const ELSEWHERE: i64 = -987_654;

/// The value of each `print` statement that is reached, read from the finding for using it as a subscript.
fn values(text: &str) -> BTreeMap<String, Value> {
    let probe = |line: &str| match line.trim_start().strip_prefix("print *, ") {
        Some(shown) => {
            format!("block; real :: probe({ELSEWHERE}:{ELSEWHERE}); probe({shown}) = 0; end block\n")
        }
        None => format!("{line}\n"),
    };
    let analysis = analyze(Language::Fortran, &text.lines().map(probe).collect::<String>());
    let probes = alarms(&analysis)
        .filter(|found| found.severity == Severity::Error && found.message.contains("`probe`"));
    // A value that depends on an input is not the one value of the line.
    let certain = probes.filter(|found| !found.message.contains("when"));
    certain
        .map(|found| {
            let position = found.witness.as_ref().unwrap()["index"].to_string().replace('"', "");
            let value = i64::try_from(position.parse::<i128>().unwrap() + i128::from(ELSEWHERE)).unwrap();
            (found.location.start().line.to_string(), value.into())
        })
        .collect()
}

#[test]
fn values_and_faults_are_those_of_gfortran() {
    let recorded = std::fs::read_to_string(repository("tests/data/gfortran.jsonl")).unwrap();
    let mut report = String::new();
    for line in recorded.lines() {
        let program: Value = serde_json::from_str(line).unwrap();
        let (name, text) = (&program["name"], program["text"].as_str().unwrap());
        let (ours, theirs) = (Value::from_iter(values(text)), &program["values"]);
        if ours != *theirs {
            report += &format!("{name}: the values are {ours}, and gfortran's {theirs}\n");
        }
        let analysis = analyze(Language::Fortran, text);
        let unread = analysis.diagnostics.iter().filter(|found| found.code == "syntax-error");
        let faults: Vec<_> = alarms(&analysis).chain(unread).collect();
        let lines: Vec<u64> = faults.iter().map(|found| found.location.start().line.into()).collect();
        if lines != Vec::from_iter(program["fault"].as_u64()) || analysis.incomplete.is_some() {
            let messages: Vec<_> = faults.iter().map(|found| &found.message).collect();
            report +=
                &format!("{name}: {lines:?} {messages:?}, and gfortran stops at {}\n", program["fault"]);
        }
    }
    assert!(recorded.lines().count() > 100 && report.is_empty(), "\n{report}");
}
