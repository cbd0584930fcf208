//! What needs NVRTC or a card. All of it is ignored unless asked for:
//!
//!     cargo test --release --test stridewise gpu:: -- --ignored --test-threads 1 --nocapture
//!     cargo test --test stridewise gpu::nvrtc -- --ignored

use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use stridewise_core::codegen::{Argument, Buffer, Job, Step};
use stridewise_core::{Device, Gpu, Language, RunError, RunOptions};
use stridewise_gpu::Worker;

use crate::checks::{assert_random_layouts, cases};
use crate::run::{FOUNDING, assert_founding};
use crate::support::{BINARY, analyze, worker};
use crate::trials::trials;

/// One copy for each path of the planner, as arguments of `bench` and `emit copy`.
const COPIES: [[&str; 3]; 12] = [
    ["bf16", "(256,384):(384,1)", "(256,384):(1,256)"],
    ["f32", "(191,193):(193,1)", "(191,193):(1,191)"],
    ["u8", "(67,57,31):(1767,31,1)", "(67,57,31):(57,1,3819)"],
    ["u8", "(5,3,7,9,11):(2079,693,99,11,1)", "(5,3,7,9,11):(1,5,15,105,945)"],
    ["bf16", "(25,40,33):(1,25,1000)", "(25,40,33):(1,825,25)"],
    ["f64", "(70,90):(-93,1)", "(70,90):(1,75)"],
    ["u128", "(50,(6,7)):(1,(0,50))", "(50,(6,7)):(42,(1,6))"],
    ["bf16", "(64,9,30):(1,64,576)", "(64,9,30):(1,1920,64)"],
    ["f32", "(60,70):(70,1)", "(70,60):(60,1)"],
    ["bf16", "Sw<3,3,3> o 0 o (64,320):(1,64)", "(64,320):(320,1)"],
    ["u8", "(300,100):(200,2)", "(300,100):(3,900)"],
    ["f32", "slice(tensor(f32, (99,80):(1,99)), axis=0, start=3, stop=90)", "(87,80):(80,1)"],
];

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [text, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{command:?}\n{text}{errors}");
    text
}

fn stridewise(arguments: &[&str]) -> String {
    output(Command::new(BINARY).args(arguments))
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_compiles_every_kind_of_kernel() {
    let mut sources: Vec<_> =
        cases().iter().map(|case| case.check(&RunOptions::default()).cuda().unwrap()).collect();
    sources.extend(COPIES.map(|copy| stridewise(&[&["emit", "copy", "--dtype"], &copy[..]].concat())));
    sources.push(stridewise(&["emit", "copy", "--dyn", "n, m", "(n,m):(m,1)", "(n,m):(1,n)"]));
    sources.push(stridewise(&["emit", "index", "--dyn", "n, int", "Sw<2,2,2> o 0 o (n,4,int):(4,1,-4*n)"]));
    for (file, ..) in FOUNDING {
        sources.push(stridewise(&["emit", "check", file]));
    }
    sources.extend(trials().iter().filter_map(|(_, trial)| trial.cuda()));
    let sizes = worker().compile(&sources, 90, &()).unwrap_or_else(|error| panic!("{error}"));
    assert!(sizes.len() == sources.len() && sizes.iter().all(|&bytes| bytes > 0));
    // Before Ampere, a tile is read with ordinary loads.
    worker().compile(&sources[cases().len()..][..1], 75, &()).unwrap();

    let refusal = worker().compile(&["nonsense".into()], 90, &()).unwrap_err().to_string();
    assert!(refusal.contains("NVRTC refused") && refusal.contains("nonsense"), "{refusal}");
}

#[test]
#[ignore = "needs NVRTC 12 and 13"]
fn nvrtc_is_chosen_by_the_architecture() {
    let source = [stridewise(&[&["emit", "copy", "--dtype"], &COPIES[0][..]].concat())];
    let mut worker = worker();
    // Only CUDA 12 has the first, and only CUDA 13 the second.
    for architecture in [70, 110] {
        worker.compile(&source, architecture, &()).unwrap_or_else(|error| panic!("{error}"));
    }
    for (architecture, package) in [(20, "nvidia-cuda-nvrtc-cu12`"), (990, "--upgrade nvidia-cuda-nvrtc`")] {
        let Err(RunError::Unavailable(why)) = worker.compile(&source, architecture, &()) else { panic!() };
        assert!(
            why.contains(&format!("cannot compile for sm_{architecture}")) && why.contains(package),
            "{why}"
        );
    }
}

#[test]
#[ignore = "needs a GPU"]
fn the_founding_faults_are_confirmed_and_their_corrections_pass() {
    assert_founding(&["--device", "gpu"], "gpu");
}

#[test]
#[ignore = "needs a GPU with 12 GiB"]
#[cfg(unix)]
fn the_manuals_gpu_commands_print_what_their_pages_show() {
    crate::interfaces::manual::assert_transcripts(true);
}

#[test]
#[ignore = "needs a GPU"]
fn every_kind_of_check_runs_and_a_fault_does_not_harm_the_next() {
    let mut worker = worker();
    let faults = cases().into_iter().filter_map(|case| case.assert(Device::Gpu, &mut worker).gpu?.fault);
    assert_eq!(faults.filter(|fault| fault.contains("ILLEGAL_ADDRESS")).count(), 2);
}

#[test]
#[ignore = "needs Hopper or a later GPU"]
fn every_kind_of_trial_bears_out_its_finding() {
    let (mut worker, mut wrong) = (worker(), Vec::new());
    for (case, trial) in trials() {
        let report = trial.run(&mut worker, &());
        println!("{case}:{}: {report:?}", trial.location.start().line);
        wrong.extend((!report.is_ok_and(|report| report.agrees())).then_some(case));
    }
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
#[ignore = "needs a GPU"]
fn random_layouts_agree_with_brute_force() {
    thread::scope(|scope| {
        for part in 0..8 {
            scope.spawn(move || assert_random_layouts(64 * part..64 * (part + 1), Device::Gpu));
        }
    });
}

#[test]
#[ignore = "needs a GPU"]
fn sweeps_cover_four_billion_coordinates() {
    let access = |[a, b, c, d]: [i64; 4]| {
        let inputs =
            format!("dyn a: i32 in 0..{a}\ndyn b: i32 in 0..{b}\ndyn c: i32 in 0..{c}\ndyn d: i32 in 0..{d}");
        format!("{inputs}\nL = ({a},{b},{c},{d}):({},{},{d},1)\nL(a,b,c,d)", b * c * d, c * d)
    };
    let square = "(256,256,256,256):(16777216,65536,256,1)";
    let mut worker = worker();
    for (text, code, size, mismatches) in [
        (square.to_owned(), "layout", 1 << 32, 0),
        (
            access([251, 257, 255, 262]),
            "index-overflow",
            251 * 257 * 255 * 262,
            251 * 257 * 255 * 262 - (1 << 31),
        ),
        (access([256; 4]), "index-overflow", 1 << 32, 1 << 31),
        (format!("composition({square}, {square})"), "inadmissible-composition", 1 << 32, 0),
    ] {
        let checks =
            analyze(Language::Worksheet, &text).checks(Some(text.lines().count()), &RunOptions::default());
        let check = checks.unwrap().into_iter().find(|check| check.code == code).unwrap();
        let report = check.run(Device::Gpu, &mut worker, &()).unwrap();
        let found = report.principal();
        println!("{:.2} ms for {}: {}", found.milliseconds, check.title, report.summary());
        assert!(report.agrees(), "{}", report.summary());
        assert_eq!((&found.checked, found.mismatches), (&(0..size), mismatches));
    }
}

#[test]
#[ignore = "needs a GPU with 12 GiB"]
fn copies_of_more_than_four_billion_elements_are_verified() {
    let text = stridewise(&[
        "bench",
        "--device=gpu",
        "--repeats=3",
        "--dtype=u8",
        "(70001,70003):(70003,1)",
        "(70001,70003):(1,70001)",
    ]);
    println!("{text}");
    assert!(text.contains("every element verified"));
}

#[test]
#[ignore = "needs a GPU and compute-sanitizer"]
fn compute_sanitizer_finds_nothing_in_correct_kernels() {
    let folder = tempfile::tempdir().unwrap();
    let command = |tool: &str, log: &str| {
        format!(
            "compute-sanitizer --tool {tool} --log-file '{}' '{BINARY}' worker",
            folder.path().join(log).display()
        )
    };
    let assert_clean = |log: &str| {
        let log = std::fs::read_to_string(folder.path().join(log)).unwrap();
        assert!(log.contains("SUMMARY: 0 "), "{log}");
    };
    thread::scope(|scope| {
        scope.spawn(|| {
            let mut worker = Worker::new(Some(&command("memcheck", "checks")));
            for case in cases().iter().filter(|case| !case.is_faulty()) {
                case.assert(Device::Gpu, &mut worker);
            }
            drop(worker);
            assert_clean("checks");
        });
        for tool in ["memcheck", "racecheck"] {
            for (half, copies) in COPIES.chunks(4).enumerate() {
                scope.spawn(move || {
                    for copy in copies {
                        let log = format!("{tool}{half}");
                        // Tuning runs every plan that it tries under the sanitizer, if nothing is cached.
                        let cache = tempfile::tempdir().unwrap();
                        let mut bench = Command::new(BINARY);
                        bench.args([
                            "bench",
                            "--device=gpu",
                            "--repeats=1",
                            "--worker",
                            &command(tool, &log),
                            "--dtype",
                        ]);
                        output(bench.args(copy).env("XDG_CACHE_HOME", cache.path()));
                        assert_clean(&log);
                    }
                });
            }
        }
    });
}

#[test]
#[ignore = "needs a GPU"]
#[cfg(target_os = "linux")]
fn killing_either_process_in_mid_run_leaves_nothing_behind() {
    let is_running = |pid: &str| {
        std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
    };
    let start = || {
        let mut bench = Command::new(BINARY);
        bench.args([
            "bench",
            "--device=gpu",
            "--tune=off",
            "--repeats=10000",
            "(32768,32768):(32768,1)",
            "(32768,32768):(1,32768)",
        ]);
        let folder = tempfile::tempdir().unwrap();
        let script = format!("sh -c 'echo $$ > pid; exec \"$0\" worker' '{BINARY}'");
        let child = bench
            .args(["--worker", &script])
            .current_dir(folder.path())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        thread::sleep(Duration::from_secs(2));
        let pid = std::fs::read_to_string(folder.path().join("pid")).unwrap().trim().to_owned();
        assert!(is_running(&pid));
        (child, pid)
    };

    let (client, worker) = start();
    output(Command::new("sh").args(["-c", &format!("kill -9 {worker}")]));
    let ended = client.wait_with_output().unwrap();
    let message = String::from_utf8(ended.stderr).unwrap();
    println!("{message}");
    assert!(ended.status.code() == Some(2) && message.contains("SIGKILL") && !is_running(&worker));

    let (mut client, worker) = start();
    client.kill().and_then(|()| client.wait()).unwrap();
    let has_ended = (0..50).any(|_| {
        thread::sleep(Duration::from_millis(100));
        !is_running(&worker)
    });
    assert!(has_ended);
}

#[test]
#[ignore = "needs a GPU"]
fn a_slow_kernel_times_out_and_too_much_memory_is_refused() {
    let mut worker = worker().with_timeout(Duration::from_secs(3));
    let mut job = Job::default();
    job.sources.push(r#"extern "C" __global__ void spin(long long* x) { for (auto t = clock64(); clock64() - t < *x;) {} }"#.into());
    let arguments = vec![Argument::Pointer(job.allocate(Buffer::holding(vec![12_000_000_000])))];
    job.push(Step::Launch { source: 0, kernel: "spin".into(), blocks: 1, threads: 1, arguments, repeats: 1 });
    assert_eq!(worker.execute(&job, &()), Err(RunError::TimedOut(3)));

    job.buffers[0] = Buffer::filled(1 << 42, 0);
    let refusal = worker.execute(&job, &()).unwrap_err();
    assert!(matches!(&refusal, RunError::Unavailable(why) if why.contains("of GPU memory")), "{refusal}");

    job.buffers[0] = Buffer::holding(vec![0]);
    assert_eq!(worker.execute(&job, &()).unwrap().steps.len(), 1);
}
