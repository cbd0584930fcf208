//! The trials of findings that only a GPU can show. `gpu.rs` runs them on one.

use std::process::Command;

use stridewise_core::codegen::{Job, Outcome};
use stridewise_core::{Gpu, Language, Monitor, RunError, Trial};

use crate::support::{BINARY, analyze, repository};

/// Between them they have every kind of trial.
const CASES: [&str; 20] = [
    "kernels/alignment.cu",
    "kernels/barrier_expects_both_stages.cu",
    "kernels/barrier_expects_two_tiles_and_gets_one.cu",
    "kernels/launch_block_of_2048_threads.cu",
    "kernels/launch_bounds_clusters_and_hidden_sizes.cu",
    "kernels/launch_opt_ins.cu",
    "kernels/launch_rows_on_grid_y_past_65535.cu",
    "kernels/pipeline_bytes_and_storage.py",
    "kernels/race_copy_not_waited_for.cu",
    "kernels/race_split_sum_without_atomics.cu",
    "kernels/race_tile_refilled_while_read.cu",
    "kernels/race_transpose_without_barrier.cu",
    "kernels/race_zeroing_and_warp_sums_without_barrier.cu",
    "kernels/shared_storage.py",
    "kernels/tma_pitch_not_a_multiple_of_16_bytes.cu",
    "kernels/tma_rows_not_16_bytes_apart.py",
    "kernels/tma_stage_not_on_128_byte_boundary.py",
    "kernels/uncoalesced_threads_along_rows.cu",
    "semantics/recast_of_a_misaligned_tensor.cu",
    "triton/launch_heads_on_second_axis.py",
];

fn trials_of(case: &str) -> Vec<Trial> {
    let path = repository("tests/cases").join(case);
    analyze(Language::of_path(&path).unwrap(), &std::fs::read_to_string(&path).unwrap()).trials(None, false)
}

/// Those that can be run, each with its case.
pub fn trials() -> Vec<(&'static str, Trial)> {
    let all = CASES.into_iter().flat_map(|case| trials_of(case).into_iter().map(move |trial| (case, trial)));
    all.filter(|(_, trial)| trial.obstacle().is_none()).collect()
}

/// Answers every step of each job in turn with a time, and with a first word of 1.
struct Scripted(Vec<f64>);

impl Gpu for Scripted {
    fn name(&mut self, _: &dyn Monitor) -> Result<String, RunError> {
        Ok("a stand-in".into())
    }

    fn execute(&mut self, job: &Job, _: &dyn Monitor) -> Result<Outcome, RunError> {
        let (mut outcome, milliseconds) = (Outcome::default(), self.0.remove(0));
        job.steps.iter().for_each(|_| outcome.record(milliseconds, vec![1]));
        Ok(outcome)
    }

    fn recall(&self, _: &str) -> Option<String> {
        None
    }

    fn remember(&self, _: &str, _: &str) {}
}

#[test]
fn holes_and_disagreeing_layouts_are_borne_out_by_generated_kernels() {
    for (case, line, found) in [
        (
            "contiguous_heads_assumed_for_sliced_query.cu",
            "8",
            "the read of element 1 gets what was never written",
        ),
        ("coverage_grid_rounded_down.cu", "7", "232 mismatches in 525,056; element 768 is never written"),
        (
            "layout_swizzle_dropped_from_view.py",
            "15",
            "992 mismatches in 1024; the read of element 1 gets element 33",
        ),
    ] {
        let path = repository("tests/cases/kernels").join(case);
        let output = Command::new(BINARY)
            .arg("run")
            .arg(path)
            .args(["--device", "cpu", "--line", line])
            .output()
            .unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        assert!(text.contains("fault confirmed") && text.contains(found), "{text}");
    }
}

#[test]
fn a_fault_that_does_not_show_has_not_passed() {
    let verdict =
        |case, times: [f64; 2]| trials_of(case)[0].run(&mut Scripted(times.into()), &()).unwrap().verdict();
    assert_eq!(verdict("kernels/uncoalesced_threads_along_rows.cu", [1.0, 3.0]), "fault confirmed");
    assert_eq!(verdict("kernels/uncoalesced_threads_along_rows.cu", [1.0, 1.05]), "not observed");
    assert_eq!(verdict("kernels/launch_block_of_2048_threads.cu", [1.0, 1.0]), "not as predicted");
}

#[test]
fn each_case_has_a_trial_that_can_be_run() {
    let trials = trials();
    for case in CASES {
        assert!(trials.iter().any(|(own, _)| *own == case), "{case}");
    }
}

#[test]
fn no_cpu_stands_in_for_a_trial() {
    let case = repository("tests/cases/kernels/barrier_expects_both_stages.cu");
    let output =
        Command::new(BINARY).args(["run", "--device", "cpu", "--line", "21"]).arg(case).output().unwrap();
    let errors = String::from_utf8(output.stderr).unwrap();
    assert!(errors.contains("only a GPU can show") && output.stdout.is_empty(), "{errors}");
    assert_eq!(output.status.code(), Some(2));
}
