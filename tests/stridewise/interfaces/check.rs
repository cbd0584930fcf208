//! `check`, `values`, `explain` and `completions`, as a user's CI calls them.

use std::process::Stdio;

use serde_json::{Value, json};

use super::project::{BINARY, COMPOSITION, NEEDS_WIDTH, Project, assert_has};

#[test]
fn the_status_tells_clean_from_faulty_from_failed() {
    let project = Project::new(&[
        ("clean.layout", "a = 4:1"),
        ("bad.py", COMPOSITION),
        ("notes.txt", ""),
        ("no/x", ""),
    ]);
    let clean = project.run(&["check", "clean.layout"]);
    assert_eq!((clean.status, clean.out.as_str()), (0, "No faults in 1 file; determined 1 of 1 layout.\n"));

    let faulty = project.run(&["check"]);
    assert_eq!(faulty.status, 1);
    for wanted in
        ["error[inadmissible-composition]: ", "--> bad.py:8:14", "8 |     broken =", "1 error in 2 files"]
    {
        assert_has(&faulty.out, wanted);
    }
    for (path, why) in [
        ("gone.py", "cannot read gone.py"),
        ("notes.txt", "cannot tell the language"),
        ("-", "--stdin-filename"),
    ] {
        let failed = project.run(&["check", path, "bad.py"]);
        assert_eq!(failed.status, 2);
        assert_has(&failed.err, why);
        assert_has(&failed.out, "bad.py:8:14");
    }
    assert_eq!(project.run(&["check", "no"]).status, 2, "checking nothing is no success");
}

#[test]
fn json_has_the_promised_fields() {
    let project = Project::new(&[("bad.py", COMPOSITION), ("open.py", NEEDS_WIDTH)]);
    let [found] = &project.run(&["check", "--format", "json", "bad.py"]).objects()[..] else { panic!() };
    let fields =
        ["path", "line", "column", "end_line", "end_column", "code", "severity"].map(|key| &found[key]);
    assert_eq!(json!(fields), json!(["bad.py", 8, 14, 8, 46, "inadmissible-composition", "error"]));
    assert_eq!(["index", "got", "expected"].map(|key| &found["witness"][key]), [2, 5, 11]);

    let values = project.run(&["values", "--format", "json"]).objects();
    assert_eq!(
        json!(["path", "line", "name", "layout"].map(|key| &values[1][key])),
        json!(["bad.py", 7, "thirds", "20:3"])
    );
    assert!(values[4]["layout"].is_null() && values[4]["unknown"].is_string(), "{values:#?}");
    assert!(project.run(&["values", "--unknown"]).out.starts_with("open.py:6:5: thirds is unknown: "));
}

#[test]
fn a_walk_skips_what_git_ignores_and_keeps_its_order() {
    let names = ["b.py", "a/z.py", "build/x.py", ".hidden/x.py", "env/x.py"];
    let project = Project::new(&names.map(|name| (name, COMPOSITION)));
    project.write(".gitignore", "build/");
    project.write("env/pyvenv.cfg", "");
    #[cfg(unix)]
    std::os::unix::fs::symlink("..", project.path("a/loop")).unwrap();

    let found = project.run(&["check", "--format", "json", ".", "b.py"]).objects();
    assert_eq!(found.iter().map(|it| &it["path"]).collect::<Vec<_>>(), ["a/z.py", "b.py"]);
    assert_eq!(project.findings(&["--no-ignore"]).len(), 5);
    assert_eq!(project.findings(&["build/x.py"]).len(), 1);
}

#[test]
fn ignore_files_nest_and_negate_and_stop_at_a_repository() {
    let names = ["a/x_gen.py", "a/keep_gen.py", "a/gen/x.py", "gen/x.py", "odd/in/x.py", "repo/x_gen.py"];
    let project = Project::new(&names.map(|name| (name, COMPOSITION)));
    for (name, text) in [(".", "*_gen.py\r\n"), ("a", "!keep_gen.py\n/gen\n"), ("odd", "a{\n")] {
        project.write(&format!("{name}/.gitignore"), text);
    }
    project.write("repo/.git/HEAD", "");
    let files = |folder| {
        let ran = project.run(&["check", "--format", "json", folder]);
        assert_eq!(ran.status, 1, "{}", ran.err);
        json!(Vec::from_iter(ran.objects().iter().map(|it| &it["path"])))
    };
    assert_eq!(files("."), json!(["a/keep_gen.py", "gen/x.py", "odd/in/x.py"]));
    assert_eq!(files("a"), json!(["a/keep_gen.py"]));
    assert_eq!(files("odd/in"), json!(["odd/in/x.py"]), "git passes over a bad pattern too");
    assert_eq!(files("repo"), json!(["repo/x_gen.py"]));
}

#[test]
fn a_fault_that_many_files_reach_is_shown_once_with_its_own_place() {
    let caller = "from kernel import tile\ntile(20)\n";
    let project = Project::new(&[("kernel.py", NEEDS_WIDTH), ("a.py", caller), ("b.py", caller)]);
    assert_eq!(project.findings(&["a.py", "b.py"]), ["7 inadmissible-composition"]);
    assert!(project.run(&["check", "--format", "short", "a.py"]).out.starts_with("kernel.py:7:12: error"));
    assert_has(&project.run(&["check", "a.py"]).out, "a.py:2:1");
}

#[test]
fn a_flag_that_would_do_nothing_is_refused() {
    let project = Project::new(&[("clean.layout", "a = 4:1"), ("pyproject.toml", "[project]")]);
    let piped = project.feed(&["check", "--stdin-filename", "kernel.py"], COMPOSITION.as_bytes());
    assert_has(&piped.out, "kernel.py:8:14");
    for (arguments, why) in [
        (&["check", "clean.layout", "--stdin-filename", "kernel.py"][..], "- must be among the paths"),
        (&["check", "--unsafe-fixes"], "--fix|--diff"),
        (&["check", "--settings", "pyproject.toml"], "there is no `[tool.stridewise]`"),
        (&["eval", "--configuration", "wide", "4:1"], "unknown configuration `wide`"),
    ] {
        let ran = project.run(arguments);
        assert_eq!(ran.status, 2, "{arguments:?}");
        assert_has(&ran.err, why);
    }
}

#[test]
#[cfg(unix)]
fn annotations_and_sarif_escape_the_users_text() {
    let project = Project::new(&[("a,b:50%\n::error::x.py", COMPOSITION)]);
    let github = project.run(&["check", "--format", "github"]).out;
    assert_eq!(github.lines().count(), 1);
    let start = "::error title=stridewise (inadmissible-composition),file=a%2Cb%3A50%25%0A%3A%3Aerror%3A%3Ax.py,line=8,col=14,";
    assert!(github.starts_with(start), "{github}");

    let sarif: Value =
        serde_json::from_str(&project.run(&["check", "--format", "sarif", ".", "gone.py"]).out).unwrap();
    let location = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(location["artifactLocation"]["uri"], "a%2Cb%3A50%25%0A%3A%3Aerror%3A%3Ax.py");
    assert_eq!(location["region"]["startLine"], 8);
    assert_eq!(sarif["runs"][0]["invocations"][0]["executionSuccessful"], false);

    for format in ["text", "short", "github"] {
        let ran = project.run(&["check", "--format", format, ".", "gone\n::error::.py"]);
        assert!(!(ran.out + &ran.err).contains("\n::error::"), "a name starts a line in {format}");
    }
    project.write("a.layout", "4:1  # stridewise: ignore[{0}[a]");
    let sarif = project.run(&["check", "--format", "sarif", "a.layout"]).out;
    assert_has(&sarif, r"there is no rule `{{0}}\\[a`");
}

#[test]
fn colour_is_only_for_those_who_want_it_and_never_from_the_file() {
    let project =
        Project::new(&[("bad.py", &COMPOSITION.replace("(square, thirds)", "(square, thirds)  # \x1b[2J"))]);
    let output = |variables: &[(&str, &str)]| {
        let output = project.command(BINARY, &["check"]).envs(variables.iter().copied()).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    assert!(!output(&[]).contains('\x1b'));
    assert!(!output(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]).contains('\x1b'));
    let coloured = output(&[("CLICOLOR_FORCE", "1")]);
    assert!(coloured.contains('\x1b') && !coloured.contains("\x1b[2J"));

    project.write("bad.layout", "4:1  # stridewise: ignore[\u{9b}2J\x1b(0\u{202e}]");
    for format in ["text", "short", "github"] {
        let printed = project.run(&["check", "--color", "always", "--format", format, "bad.layout"]).out;
        assert_has(&printed, "2J");
        assert!(!printed.contains(['\u{9b}', '\u{202e}']) && !printed.contains("\x1b("), "{printed:?}");
    }
}

/// Each command that prints, with its status on `bad.py`.
const PRINTING: [(&[&str], i32); 8] = [
    (&["check"], 1),
    (&["check", "--format", "sarif"], 1),
    (&["values"], 0),
    (&["eval", "4:1"], 0),
    (&["explain"], 0),
    (&["completions", "bash"], 0),
    (&["run", "--device", "cpu", "a.layout"], 0),
    (&["--help"], 0),
];

/// The status and the standard error of a command that prints to `output`.
fn print_to(output: impl Into<Stdio>, arguments: &[&str]) -> (Option<i32>, String) {
    let project = Project::new(&[("bad.py", COMPOSITION), ("a.layout", "composition(8:2, 4:1)")]);
    let ran = project.command(BINARY, arguments).stdout(output).stderr(Stdio::piped()).output().unwrap();
    (ran.status.code(), String::from_utf8(ran.stderr).unwrap())
}

#[test]
fn a_closed_pipe_is_no_error() {
    for (arguments, wanted) in PRINTING {
        let writer = std::io::pipe().unwrap().1;
        let (status, said) = print_to(writer, arguments);
        assert!(status == Some(wanted) && !said.contains("error:"), "{arguments:?}: {status:?} {said}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_a_failure() {
    for (arguments, _) in PRINTING {
        let (status, said) = print_to(std::fs::File::create("/dev/full").unwrap(), arguments);
        assert_eq!(status, Some(2), "{arguments:?}");
        assert_has(&said, "cannot write the output: No space left");
    }
}

#[test]
fn explain_and_completions_know_every_rule() {
    let project = Project::new(&[]);
    let script = project.run(&["completions", "bash"]).out;
    let list = project.run(&["explain"]).out;
    assert!(list.lines().count() >= 13);
    for code in list.lines().map(|line| line.split(' ').next().unwrap()) {
        assert!(project.run(&["explain", code]).out.starts_with(code));
        assert_has(&script, code);
    }
    let misspelt = project.run(&["explain", "index_overflow"]);
    assert_eq!(misspelt.status, 2);
    assert_has(&misspelt.err, "did you mean `index-overflow`?");
}

#[test]
fn the_summary_owns_up_to_launches_that_were_left_out() {
    let body = "s += 3 * s + M + N;".repeat(1000);
    let summary = |side: usize| {
        let launch = |at: usize| format!("run<{}, {}>();", at / side, at % side);
        let calls: String = (0..side * side).map(launch).collect();
        let text = format!(
            "template <int M, int N> __global__ void sum(int s) {{ {body} }}\n\
             template <int M, int N> void run() {{ sum<M, N><<<1, 1>>>(0); }}\n\
             #define ALL {calls}\nint main() {{ ALL }}\n"
        );
        Project::new(&[("a.cu", &text)]).run(&["check"]).out
    };
    assert_has(&summary(6), "Left out 25 calls of `sum`");
    assert_has(&summary(2), "Checked 1 of 1 kernel (4 instances)");
}

#[test]
fn distant_marks_are_both_quoted_and_an_endless_line_is_not() {
    let (kernel, launch) =
        ("__global__ void k(float* x) { x[int(blockIdx.x) * 65536] = 0; }", "k<<<70000, 1>>>(x);");
    let printed = |gap: &str| {
        let text = format!("{kernel}{}void run(float* x) {{ {launch} }}\n", gap.repeat(20_000));
        Project::new(&[("a.cu", &text)]).run(&["check"]).out
    };
    let (tall, wide) = (printed("\n"), printed(" "));
    assert!(tall.contains(kernel) && tall.contains(launch) && tall.contains("20001 |"), "{tall}");
    assert!(wide.starts_with("a.cu:1:33: warning[index-overflow]") && wide.len() < 400, "{wide}");
}

#[test]
fn a_limit_in_a_file_without_kernels_fails_only_a_check_that_names_it() {
    let deep = format!("n = {}1{}\n", "(".repeat(1000), ")".repeat(1000));
    let project = Project::new(&[("primes.py", &deep)]);
    for (arguments, status, word) in [(["check", "."], 0, "note: "), (["check", "primes.py"], 2, "error: ")] {
        let ran = project.run(&arguments);
        assert_eq!(ran.status, status);
        assert_has(&ran.err, &format!("{word}primes.py was not analysed to the end: line 1"));
    }
    project.write("primes.py", format!("import cutlass\n{deep}"));
    assert_eq!(project.run(&["check"]).status, 2);
}
