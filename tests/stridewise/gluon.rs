//! Gluon's layouts, against what Triton 3.9 says of them.
//!
//! `gluon.jsonl` has usual layouts, and `tools/record_gluon.py` records random ones.

use serde_json::Value;
use stridewise_core::Language;

use crate::support::{alarms, analyze, repository};

fn rows() -> Vec<Value> {
    let read = |name| std::fs::read_to_string(repository(name)).unwrap();
    let recorded = read("tests/data/gluon.jsonl") + &read("tests/data/gluon_random.jsonl");
    recorded.lines().map(|row| serde_json::from_str(row).unwrap()).collect()
}

#[test]
fn bases_are_those_of_the_compiler() {
    let rows: Vec<Value> = rows().into_iter().filter(|row| row["shared"].is_null()).collect();
    let line =
        |row: &Value| format!("to_linear_layout({}, {})\n", row["layout"].as_str().unwrap(), row["shape"]);
    let analysis = analyze(Language::Worksheet, &rows.iter().map(line).collect::<String>());
    assert!(rows.len() > 400 && analysis.answers.len() == rows.len());
    let mut report = String::new();
    for (row, answer) in rows.iter().zip(&analysis.answers) {
        let named = ["register", "lane", "warp", "offset"].into_iter().filter(|name| !row[name].is_null());
        let wanted = named.map(|name| format!("{name}={}", row[name])).collect::<Vec<_>>().join(" ");
        if answer.value.as_ref() != Some(&wanted) {
            report += &format!(
                "{}  is {wanted}\n not {:?}\n",
                line(row),
                answer.value.as_ref().or(answer.unknown.as_ref())
            );
        }
    }
    assert!(report.is_empty(), "\n{report}");
}

/// The compiler counts in its own way how much a conflict costs, so only whether there is one is compared.
#[test]
fn bank_conflicts_are_those_that_the_compiler_counts() {
    let (mut report, mut conflicts) = (String::new(), 0);
    for row in rows().iter().filter(|row| !row["shared"].is_null()) {
        let [layout, shared] = ["layout", "shared"].map(|name| row[name].as_str().unwrap());
        let text =
            format!("allocate_shared_memory(i{}, {}, {shared}).load({layout})\n", row["bits"], row["shape"]);
        let analysis = analyze(Language::Worksheet, &text);
        let codes: Vec<&str> = alarms(&analysis).map(|alarm| alarm.code).collect();
        conflicts += codes.len();
        let is_judged =
            analysis.subjects.iter().any(|subject| subject.views().iter().any(|view| view.word() == "banks"));
        if codes != Vec::from_iter((is_judged && row["conflicts"] != 0).then_some("bank-conflict")) {
            report +=
                &format!("{row}: {:?}\n", alarms(&analysis).map(|alarm| &alarm.message).collect::<Vec<_>>());
        }
    }
    assert!(report.is_empty() && conflicts > 50, "\n{report}");
}
