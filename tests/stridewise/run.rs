//! `run`, `bench`, `emit` and `doctor` as users call them, with no GPU.

use std::process::Command;

use serde_json::Value;

use crate::support::BINARY;

pub const COMPOSITION: &str = "tests/cases/founding/composition_breaks_its_law.py";

/// Each founding file, the lines on which a fault must be confirmed, and some that must pass.
pub const FOUNDING: [(&str, &[u64], &[u64]); 6] = [
    ("tests/cases/founding/array_slices.py", &[28, 33], &[7, 8, 10, 11, 18, 26, 27]),
    ("tests/cases/founding/mixed_extents.cuf", &[11, 13], &[9, 10, 12]),
    ("tests/cases/founding/composition_breaks_its_law.cpp", &[9], &[10]),
    ("tests/cases/founding/mixed_extents.cu", &[10], &[11]),
    (COMPOSITION, &[9], &[10]),
    ("tests/cases/founding/row_offset_wraps.py", &[16, 38], &[27]),
];

/// The exit status, standard output and standard error, with any card hidden and no settings of the user's.
pub fn stridewise(arguments: &[&str]) -> (i32, String, String) {
    let home = tempfile::tempdir().unwrap();
    let mut command = Command::new(BINARY);
    if !arguments.contains(&"gpu") {
        command.env("CUDA_VISIBLE_DEVICES", "");
    }
    let output = command.args(arguments).env("XDG_CONFIG_HOME", home.path()).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

fn objects(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn assert_founding(flags: &[&str], device: &str) {
    for (file, faulty, fine) in FOUNDING {
        let (status, output, errors) = stridewise(&[&["run", "--format", "json", file], flags].concat());
        let checks = objects(&output);
        assert!(
            status == 1 && checks.iter().all(|check| check["device"] == device && check["agrees"] == true),
            "{output}{errors}"
        );
        let lines = |failed: bool| -> Vec<u64> {
            let chosen = checks.iter().filter(|check| (check["mismatches"] != 0) == failed);
            chosen.map(|check| check["line"].as_u64().unwrap()).collect()
        };
        assert_eq!(lines(true), faulty, "{file}");
        assert!(fine.iter().all(|line| lines(false).contains(line)), "{file}: {:?} passed", lines(false));
    }
    // The size that an older flang gives a Fortran array is a hint, since the code is right.
    let file = "tests/cases/founding/mixed_extents.cuf";
    let (_, output, _) = stridewise(
        &[&["run", "--format=json", "--line=7", "--set=nx=10", "--set=nz=3", file], flags].concat(),
    );
    let checks = objects(&output);
    let check = checks.iter().find(|check| check["code"] == "allocation-too-small").unwrap();
    assert_eq!((&check["overrun_bytes"], &check["corrected"]), (&(4 * 10 * 5 * 3).into(), &true.into()));
}

#[test]
fn the_founding_faults_are_confirmed_in_their_own_languages() {
    assert_founding(&["--device", "cpu", "--limit", "100000"], "cpu");
}

#[test]
fn without_a_card_auto_says_so_and_gpu_fails() {
    let file = COMPOSITION;
    let (status, output, errors) = stridewise(&["run", file, "--line", "9", "--format", "json"]);
    let [check] = &objects(&output)[..] else { panic!("{output}") };
    assert_eq!((status, &check["device"], &check["first_mismatch"]), (1, &"cpu".into(), &2.into()));
    assert!(errors.contains("running on the CPU, because"), "{errors}");
    assert_eq!(stridewise(&["run", file, "--line", "10"]).0, 0);

    for command in [&["run", file][..], &["bench", "8:1", "8:1"]] {
        let (status, output, errors) = stridewise(&[command, &["--device=gpu"]].concat());
        assert!(status == 2 && output.is_empty() && errors.contains("cannot run on a GPU: "), "{errors}");
    }
    let (status, output, _) = stridewise(&["doctor", "--format", "json"]);
    assert!(
        status == 0
            && objects(&output)[0]["ready"] == false
            && objects(&output)[0]["card"]["missing"].is_string()
    );
}

#[test]
fn bench_verifies_on_the_cpu_and_says_whose_figures_they_are() {
    let (status, output, _) = stridewise(&[
        "bench",
        "--format=json",
        "--dtype=bf16",
        "--set=n=45",
        "(n,33):(33,1)",
        "(n,33):(1,n+2)",
    ]);
    let report = &objects(&output)[0];
    assert_eq!(
        (status, &report["device"], &report["verified"], &report["bytes"]),
        (0, &"cpu".into(), &true.into(), &2970.into())
    );
    assert!(report["gbps"].as_f64().unwrap() > 0.0 && report["copy_gbps"].as_f64().unwrap() > 0.0);
}

#[test]
fn bad_requests_name_their_cause() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("sizes.layout");
    std::fs::write(&path, "dyn nx: i32\n(nx,4):(4,1)\n").unwrap();
    let file = path.to_str().unwrap();
    for (arguments, cause) in [
        (&["bench", "(4,4):(1,4)", "(4,4):(1,3)"][..], "maps both (3,0) and (0,1) to offset 3"),
        (&["bench", "8:1", "9:1"], "the source has 8 elements and the destination 9"),
        (&["bench", "8:1", "(8:1"], "in `(8:1`"),
        (&["bench", "8:1", "7"], "`7` is not a layout"),
        (&["bench", "0:1", "0:1"], "no elements"),
        (&["bench", "?:1", "8:1"], "has no value"),
        (&["bench", "--dtype=i4", "8:1", "8:1"], "this has 4 bits"),
        (&["bench", "2:1099511627776", "2:1"], "spans more than 256 GiB"),
        (&["bench", "--device=cpu", "1073741824:1", "1073741824:1"], "1024 MiB needs a GPU"),
        (&["emit", "index", "(4,4):(1@0,1@1)"], "coordinates, not offsets"),
        (&["run", file, "--line", "1"], "nothing to run in line 1"),
        (&["run", file, "--set", "ny=3"], "called `ny`"),
        (&["run", file, "--set", "nx=5000000000"], "does not fit its type"),
        (&["run", file, "--set", "nx"], "NAME=INTEGER"),
    ] {
        let (status, output, errors) = stridewise(arguments);
        assert!(status == 2 && output.is_empty() && errors.contains(cause), "{arguments:?}: {errors}");
    }
}

#[test]
fn a_file_that_is_not_evaluated_to_the_end_does_not_pass() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("deep.py");
    std::fs::write(&path, format!("a = {}1{}", "(".repeat(3000), ")".repeat(3000))).unwrap();
    let (status, _, errors) = stridewise(&["run", path.to_str().unwrap()]);
    assert!(status == 2 && errors.contains("nested"), "{errors}");
}

#[test]
fn an_index_function_is_wide_only_where_it_must_be() {
    let function = |arguments: &[&str]| stridewise(&[&["emit", "index"], arguments].concat()).1;
    assert!(
        function(&["(4,8):(8,1)"])
            .contains("unsigned offset_of(unsigned i) {\n  return i % 4u * 8u + i / 4u;\n}")
    );
    assert!(function(&["(4,8):(2147483648,1)"]).contains("(unsigned long long)(i % 4u) * 2147483648ull"));
    let bounded = function(&["--dyn", "n: i32 in 1..1000", "(n,4):(4,1)"]);
    assert!(bounded.contains("offset_of(unsigned i, int n)") && !bounded.contains("long"), "{bounded}");
    assert!(function(&["--dyn", "n: i32", "(n,4):(4,1)"]).contains("long long"));
}

#[test]
fn a_copy_with_a_run_time_extent_starts_where_its_slice_does() {
    let source = "slice(tensor(f32, (8,n):(1,8)), axis=0, start=3, stop=7)";
    let (_, kernel, errors) =
        stridewise(&["emit", "copy", "--dyn", "n: i32 in 1..100", source, "(4,n):(1,4)"]);
    assert!(kernel.contains("src[i % 4u + i / 4u * 8u + 3u]"), "{kernel}{errors}");
}

#[test]
fn layouts_are_printed_as_cute_source() {
    assert_eq!(stridewise(&["emit", "dsl", "?:1"]).1, "cute.make_layout(entry1, stride=1)\n");
    let source =
        |language| stridewise(&["emit", language, "--dyn", "n", "Sw<3,3,3> o 0 o (n,(8,)):(8,(1,))"]).1;
    assert_eq!(
        source("cpp"),
        "make_composed_layout(Swizzle<3, 3, 3>{}, Int<0>{}, \
         make_layout(make_shape(n, make_shape(Int<8>{})), make_stride(Int<8>{}, make_stride(Int<1>{}))))\n"
    );
    assert_eq!(
        source("dsl"),
        "cute.make_composed_layout(cute.make_swizzle(3, 3, 3), 0, cute.make_layout((n, (8,)), stride=(8, (1,))))\n"
    );
}
