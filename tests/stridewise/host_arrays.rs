//! The shapes, strides and types that PyTorch and NumPy give the results of operations on strided arrays.
//!
//! `tools/record_host_arrays.py` records the answers.

use serde_json::Value;
use stridewise_core::Language;

use crate::support::{analyze, repository};

const HEADER: &str = "import numpy, torch\nimport cutlass.cute as cute\n";

/// The extents and the strides of a flat layout.
fn numbers(layout: &str) -> Vec<Vec<i64>> {
    let list = |text: &str| text.split(['(', ',', ')']).filter_map(|number| number.parse().ok()).collect();
    layout.split(':').map(list).collect()
}

/// What is wrong with our answer to a row, if anything. A last mode carries the offset, and whether the type is right.
fn disagreement(row: &Value) -> Option<String> {
    let (text, ty) = (row["text"].as_str().unwrap(), row["type"].as_str().unwrap());
    let is_torch = ty.starts_with("torch");
    let strides =
        if is_torch { "*x.stride(), x.storage_offset()" } else { "*[s // x.itemsize for s in x.strides], 0" };
    let program = format!(
        "{HEADER}x = {text}\nshown = cute.make_layout((*x.shape, 3 if x.dtype == {ty} else 2), stride=({strides}))\n"
    );
    let analysis = analyze(Language::Python, &program);
    let shown = analysis.bindings.iter().find(|binding| binding.name == "shown").unwrap();
    let mut ours = match &shown.layout {
        Ok(layout) => numbers(layout),
        Err(why) => return Some(format!("{row}: {}\n", why.reason)),
    };
    let recorded = |field: &str, last| -> Vec<i64> {
        row[field].as_array().unwrap().iter().map(|size| size.as_i64().unwrap()).chain([last]).collect()
    };
    let theirs = [recorded("shape", 3), recorded("strides", row["offset"].as_i64().unwrap_or(0))];
    // NumPy leaves the stride of an extent of 1 unspecified.
    for at in (0..theirs[0].len())
        .filter(|&at| !is_torch && theirs[0][at] == 1 && ours[0] == theirs[0])
        .collect::<Vec<_>>()
    {
        ours[1][at] = theirs[1][at];
    }
    (ours != theirs).then(|| format!("{text}: {ours:?}, but is {theirs:?} of {ty}\n"))
}

#[test]
fn results_are_laid_out_as_by_pytorch_and_numpy() {
    let recorded = std::fs::read_to_string(repository("tests/data/host_arrays.jsonl")).unwrap();
    let report: String =
        recorded.lines().filter_map(|row| disagreement(&serde_json::from_str(row).unwrap())).collect();
    assert!(recorded.lines().count() > 1000 && report.is_empty(), "\n{report}");
}
