//! Worksheets against what CuTe C++ 4.2 and the CuTe DSL 4.9 printed. `tools/algebra` records the two
//! files that have run-time entries.

use serde_json::Value;
use stridewise_core::layout::{Dialect, Layout};
use stridewise_core::{Engine, Language, NoFiles, Options, Severity, Source};

use super::brute::image;

const TOOLCHAINS: [(Dialect, &str); 2] = [(Dialect::Cpp, "cpp"), (Dialect::Dsl, "dsl")];

struct Answer {
    value: Option<String>,
    /// The code of each error, and the index of its witness.
    errors: Vec<(&'static str, Option<i64>)>,
}

/// Each line of `data` with the answer to its `expr`.
fn evaluate(data: &str, dialect: Dialect) -> Vec<(Value, Answer)> {
    let rows: Vec<Value> = data.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let text: String = rows.iter().map(|row| format!("{}\n", row["expr"].as_str().unwrap())).collect();
    let mut options = Options::default();
    options.dialect = dialect;
    let analysis =
        Engine::default().analyze(&Source::new("input", Language::Worksheet, text), &options, &NoFiles);
    let analysis = analysis.unwrap();
    let mut answers: Vec<_> = analysis
        .answers
        .into_iter()
        .map(|answer| Answer { value: answer.value, errors: Vec::new() })
        .collect();
    assert_eq!(answers.len(), rows.len());
    for error in analysis.diagnostics.iter().filter(|found| found.severity == Severity::Error) {
        let index = error.witness.as_ref().and_then(|witness| witness["index"].as_i64());
        answers[error.location.start().line as usize - 1].errors.push((error.code, index));
    }
    rows.into_iter().zip(answers).collect()
}

fn bare(text: &Option<String>) -> Option<String> {
    text.as_ref().map(|text| text.replace('_', ""))
}

#[test]
fn static_expressions_are_spelt_as_each_toolchain_spells_them() {
    for (dialect, name) in TOOLCHAINS {
        for (row, answer) in evaluate(include_str!("../../data/algebra.jsonl"), dialect) {
            assert_eq!(bare(&answer.value).as_deref(), row[name].as_str(), "{name}: {row}");
            assert_eq!(answer.errors, [], "{name}: {row}");
        }
    }
}

#[test]
fn awkward_compositions_get_the_lawful_result() {
    for (row, answer) in evaluate(include_str!("../../data/composition.jsonl"), Dialect::Exact) {
        let offsets = |text: &str| image(&text.parse::<Layout>().unwrap());
        assert_eq!(answer.value.as_deref().map(offsets), row["exact"].as_str().map(offsets), "{row}");
        let codes: Vec<_> = answer.errors.iter().map(|error| error.0).collect();
        assert_eq!(
            codes,
            Vec::from_iter(row["exact"].is_null().then_some("inadmissible-composition")),
            "{row}"
        );
    }
}

#[test]
fn awkward_compositions_get_each_toolchains_result_and_its_first_wrong_index() {
    for (dialect, name) in TOOLCHAINS {
        for (row, answer) in evaluate(include_str!("../../data/composition.jsonl"), dialect) {
            assert_eq!(bare(&answer.value).as_deref(), row[name]["result"].as_str(), "{name}: {row}");
            if row[name].is_null() {
                let code =
                    if row["exact"].is_null() { "inadmissible-composition" } else { "toolchain-rejects" };
                assert_eq!(
                    answer.errors.iter().map(|error| error.0).collect::<Vec<_>>(),
                    [code],
                    "{name}: {row}"
                );
            } else {
                let wrong =
                    row[name]["wrong_at"].as_i64().map(|index| ("inadmissible-composition", Some(index)));
                assert_eq!(answer.errors, Vec::from_iter(wrong), "{name}: {row}");
            }
        }
    }
}

/// In C++ this compares which entries are static, and the values of the others. The DSL prints no values,
/// and its divisors are left out, since it forgets some that the engine keeps.
#[test]
fn calls_with_run_time_entries_agree_with_both_toolchains() {
    let without_braces =
        |text: &str| text.split('{').filter_map(|part| part.rsplit('}').next()).collect::<String>();
    let recordings =
        [include_str!("../../data/algebra_cpp.jsonl"), include_str!("../../data/algebra_dsl.jsonl")];
    for ((dialect, name), data) in TOOLCHAINS.into_iter().zip(recordings) {
        for (row, answer) in evaluate(data, dialect) {
            let recorded = row["answer"].as_str();
            assert_eq!(
                answer.value.as_deref().map(without_braces),
                recorded.map(without_braces),
                "{name}: {row}"
            );
            assert!(recorded.is_some() || !answer.errors.is_empty(), "{name}: a refusal has no error: {row}");
        }
    }
}
