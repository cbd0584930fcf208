//! The journeys of elements, against what CuTe computes.

use serde_json::{Value, json};
use stridewise_core::{Engine, Flow, JourneyError, Language, NoFiles, Options, Source, Space};

use crate::support::repository;

fn gemm() -> Flow {
    let text = std::fs::read_to_string(repository("tests/cases/kernels/quiet_gemm_sm80.cu")).unwrap();
    let mut options = Options::default();
    options.traced_block = Some([0; 3]);
    let analysis = Engine::default().analyze(&Source::new("input", Language::Cpp, text), &options, &NoFiles);
    analysis.unwrap().kernels[0].instances[0].flow.clone().unwrap()
}

/// Compares one element in `every`.
fn agrees_with_cute(name: &str, every: usize) {
    let recorded = std::fs::read_to_string(repository("tests/data/journeys.jsonl")).unwrap();
    let mut lines = recorded.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let (recorded, flow) = (lines.find(|line| line["name"] == name).unwrap(), gemm());
    let sorted = |steps: Vec<Value>| {
        let mut steps: Vec<String> = steps.iter().map(Value::to_string).collect();
        steps.sort();
        steps
    };
    for (at, expected) in (0..).zip(recorded["steps"].as_array().unwrap()).step_by(every) {
        let steps = flow.journey(name, &[at % 32, at / 32]).unwrap();
        let found = steps.iter().map(|step| json!([step.space.name(), step.thread, step.offset])).collect();
        assert_eq!(sorted(found), sorted(expected.as_array().unwrap().clone()), "element {at}");
    }
}

#[test]
fn elements_go_where_cute_puts_them() {
    ["mA", "mB", "mC"].into_iter().for_each(|name| agrees_with_cute(name, 37));
}

#[test]
#[ignore = "it plays the block twice for each of 2048 elements"]
fn every_element_goes_where_cute_puts_it() {
    ["mA", "mB", "mC"].into_iter().for_each(|name| agrees_with_cute(name, 1));
}

#[test]
fn a_cell_of_a_shared_tile_leads_back_to_global_memory() {
    let steps = gemm().journey("sA", &[5, 9]).unwrap();
    let spaces: Vec<Space> = steps.iter().map(|step| step.space).collect();
    assert_eq!(
        spaces,
        [Space::Global, Space::Shared, Space::Register, Space::Register, Space::Mma, Space::Mma]
    );
    assert_eq!((steps[0].name.as_deref(), steps[0].coordinate.as_deref()), (Some("mA"), Some(&[5, 9][..])));
    // Row 5 has its two halves exchanged: 5 * 16 + 1.
    assert_eq!((steps[1].offset, steps[1].bank), (Some(81), Some(8)));
}

#[test]
fn an_element_that_is_not_there_is_an_error() {
    assert!(matches!(gemm().journey("mA", &[32, 0]), Err(JourneyError::Outside { .. })));
    assert!(matches!(gemm().journey("mA", &[0, 0, 0]), Err(JourneyError::Outside { .. })));
    assert!(matches!(gemm().journey("nothing", &[0]), Err(JourneyError::NoSuchTensor(_))));
}
