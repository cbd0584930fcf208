//! The Run on GPU button, with and without a GPU.

use egui_kittest::kittest::Queryable;

use crate::support::{Window, worksheet};

const WRONG: &str = "composition((4,4):(3,5), 20:3)";

/// A window whose worker is the command in `STRIDEWISE_TEST_WORKER`, or else an installed stridewise.
fn with_gpu(text: &str) -> (tempfile::TempDir, Window) {
    let (folder, mut launch) = worksheet(text);
    launch.worker =
        Some(std::env::var("STRIDEWISE_TEST_WORKER").unwrap_or_else(|_| "stridewise worker".into()));
    (folder, Window::launch(launch))
}

#[test]
fn without_a_gpu_it_says_why_and_the_cpu_is_not_passed_off_as_one() {
    let mut window = Window::open(WRONG);
    window.click("Run on GPU");
    window.expect("no-such-worker");
    window.click("Run on the CPU");
    window.expect("Fault confirmed on the CPU");
    window.expect("not run");
    assert!(window.painted("mismatch on the CPU").is_some());
    window.click("CUDA");
    window.expect("__global__");

    window.fill("Source text", "composition(20:3, (4,4):(3,5))");
    assert!(!window.shows("__global__") && window.painted("mismatch on the CPU").is_none());
}

#[cfg(unix)]
#[test]
fn a_worker_that_never_answers_leaves_the_window_alive_and_can_be_cancelled() {
    let (_folder, mut launch) = worksheet(WRONG);
    launch.worker = Some("sleep 600".into());
    let mut window = Window::launch(launch);
    window.harness.get_by_label("Run on GPU").click();
    window.wait_until(|window| window.shows("Running: "));
    window.harness.run_steps(3);
    window.click("Cancel");
    window.expect("The run was cancelled.");
}

#[test]
#[ignore = "needs a GPU"]
fn a_gpu_confirms_the_founding_faults() {
    for text in [
        WRONG,
        "dyn row: i32 in 0..536870913\ndomain_offset((row, 0), tensor(bf16, (536870913,4):(4,1)))",
        "slice(tensor(f32, (6,10):(10,1)), 1, 7, 12)",
        "t = tensor(f32, (4,4):(1,4), on=alloc(40))",
    ] {
        let (_folder, mut window) = with_gpu(text);
        window.click("Run on GPU");
        window.expect("Fault confirmed on NVIDIA");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_gpu_times_a_bank_conflict_and_the_copies_out_of_two_layouts() {
    let (_folder, mut window) = with_gpu("lane = thread_index(32)\ntensor(f32, (32,4):(4,1), smem)[lane, 0]");
    window.click("Run on GPU");
    window.expect("As predicted on NVIDIA");

    let (_folder, mut window) = with_gpu("a = (4096,4096):(1,4096)\nb = (4096,4096):(4096,1)");
    window.click("Compare");
    window.click("Run on GPU");
    window.expect("GB/s read and written on NVIDIA");
    assert!(!window.shows("gave wrong data"));
}
