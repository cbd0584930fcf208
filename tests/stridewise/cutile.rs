//! The shapes that cuTile's own compiler gives the results of operations on tiles, and what it refuses.
//!
//! `tools/record_cutile.py` records the answers.

use serde_json::Value;
use stridewise_core::Language;

use crate::support::{alarms, analyze, repository};

const HEADER: &str = "import torch\nimport cuda.tile as ct\n@ct.kernel\ndef kernel(a1, a2, a3):\n";
const HEADER_LINES: usize = 4;
const LAUNCH: &str = "ct.launch(None, (1,), kernel, [torch.zeros((64,) * rank) for rank in (1, 2, 3)])\n";

/// What is wrong with our answers to some rows, which are the lines of one kernel.
fn disagreements(rows: &[Value]) -> Vec<String> {
    // An added axis shows the shape of a scalar too.
    let line = |row: &Value| match row["shape"] {
        Value::Array(_) => {
            format!("    shown = ct.zeros((1, *({}).shape), ct.int32)\n", row["text"].as_str().unwrap())
        }
        _ => format!("    {}\n", row["text"].as_str().unwrap()),
    };
    let analysis =
        analyze(Language::Python, &[HEADER, &rows.iter().map(line).collect::<String>(), LAUNCH].concat());
    let disagreement = |(at, row): (usize, &Value)| {
        let line = (HEADER_LINES + at + 1) as u32;
        let refusal =
            alarms(&analysis).find(|alarm| alarm.location.start().line == line).map(|alarm| &alarm.message);
        let shown = analysis.bindings.iter().find(|binding| binding.location.start().line == line);
        let shape = shown.and_then(|shown| shown.layout.as_ref().ok()?.split(':').next());
        let wanted = row["shape"]
            .as_array()
            .map(|shape| shape.iter().fold("(1".to_owned(), |all, extent| format!("{all},{extent}")) + ")");
        let agrees = refusal.is_some() == row["refused"].is_string() && shape == wanted.as_deref();
        (!agrees).then(|| format!("{row}: we have {shape:?} and {refusal:?}\n"))
    };
    rows.iter().enumerate().filter_map(disagreement).collect()
}

#[test]
fn shapes_and_refusals_are_those_of_the_compiler() {
    let recorded = std::fs::read_to_string(repository("tests/data/cutile.jsonl")).unwrap();
    let rows: Vec<Value> = recorded.lines().map(|row| serde_json::from_str(row).unwrap()).collect();
    let report: String = rows.chunks(100).flat_map(disagreements).collect();
    assert!(rows.len() > 1000 && report.is_empty(), "\n{report}");
}
