//! What is shown of a Triton kernel, and the checks that confirm its findings.

use stridewise_core::scene::{Choices, View};
use stridewise_core::{Analysis, Device, Language, RunOptions, Subject};

use crate::support::{alarms, analyze, repository, worker};

fn example(name: &str) -> Analysis {
    analyze(Language::Python, &std::fs::read_to_string(repository("examples").join(name)).unwrap())
}

fn bound<'a>(analysis: &'a Analysis, name: &str) -> &'a Subject {
    analysis.bindings.iter().find(|binding| binding.name == name).unwrap().subject.as_ref().unwrap()
}

#[test]
fn a_hover_on_pointers_gives_their_layout_mask_and_limit() {
    let facts = bound(&example("triton_ragged_tiles.py"), "sources").facts();
    let lines: Vec<String> =
        facts.iter().map(|fact| format!("| {} | ``{}`` |\n", fact.name, fact.text)).collect();
    let manual = std::fs::read_to_string(repository("docs/languages/triton.md")).unwrap();
    assert!(manual.contains(&format!("|---|\n{}\n", lines.concat())), "\n{}", lines.concat());
}

#[test]
fn the_picture_of_a_fault_shows_the_program_that_commits_it() {
    let analysis = example("triton_ragged_tiles.py");
    let store = alarms(&analysis).next().unwrap().subject.as_ref().unwrap();
    let picture = store.picture(View::Programs, &Choices::new()).unwrap();
    // Of the last tile's 8 rows, 4 are below 20.
    let summary =
        "Program 11 of 12 touches `out_ptr` with 32 of its 64 lanes, not all of them inside the tensor.";
    assert_eq!((picture.summary.as_str(), picture.first_fault.is_some()), (summary, true));

    let load = bound(&analysis, "sources");
    assert!(load.picture(View::Programs, &Choices::new()).unwrap().first_fault.is_none());
    assert!(load.svg(false).unwrap().contains("x_ptr"));
}

#[test]
fn a_gluon_layout_is_drawn_by_thread() {
    let text = "held = to_linear_layout(BlockedLayout([1, 8], [4, 8], [4, 1], [1, 0]), [16, 64])";
    let analysis = analyze(Language::Worksheet, text);
    let picture = bound(&analysis, "held").picture(View::Threads, &Choices::new()).unwrap();
    assert!(picture.summary.contains("128 threads"), "{}", picture.summary);
}

#[test]
fn a_run_confirms_each_kind_of_finding() {
    let mut options = RunOptions::default();
    options.limit = Some(1000);
    for (name, code) in
        [("triton_ragged_tiles.py", "out-of-bounds"), ("triton_row_offset.py", "index-overflow")]
    {
        let analysis = example(name);
        let finding = alarms(&analysis).next().unwrap();
        let [check] = &finding.subject.as_ref().unwrap().checks(&options)[..] else { panic!() };
        let report = check.run(Device::Cpu, &mut worker(), &()).unwrap();
        assert!(check.code == code && report.agrees() && !report.passed(), "{name}: {report:?}");
    }
}
