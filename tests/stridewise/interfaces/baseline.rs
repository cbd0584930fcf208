//! Accepting today's findings, so that only new ones fail.

use serde_json::json;

use super::client::Client;
use super::project::{COMPOSITION, OVERFLOW, Project, assert_has};

const SETTING: (&str, &str) = ("stridewise.toml", "baseline = 'ci/known.jsonl'");
const FAULT: &str = "    broken = cute.composition(square, thirds)\n";

fn recorded(files: &[(&str, &str)]) -> Project {
    let project = Project::new(&[&[SETTING, ("ci/README", "")], files].concat());
    assert_eq!(project.run(&["check", "--update-baseline"]).status, 0);
    project
}

fn baseline(project: &Project) -> String {
    String::from_utf8(project.read("ci/known.jsonl")).unwrap()
}

#[test]
fn it_is_sorted_and_holds_no_line_numbers() {
    let project = recorded(&[("b.py", COMPOSITION), ("a.py", COMPOSITION)]);
    let entry = |name| {
        format!(
            r#"{{"path":"../{name}","in":"main","rule":"inadmissible-composition","code":"cute.composition(square, thirds)"}}"#
        )
    };
    assert_eq!(
        baseline(&project),
        format!("{{\"stridewise-baseline\":1}}\n{}\n{}\n", entry("a.py"), entry("b.py"))
    );
    let ran = project.run(&["check"]);
    assert_eq!(ran.status, 0);
    assert_has(&ran.out, "No new faults in 2 files");
    assert_has(&ran.out, "hides 2 findings.");
    assert_eq!(project.findings(&["--no-baseline"]).len(), 2);
}

#[test]
fn a_finding_that_moves_stays_hidden() {
    let project = recorded(&[("a.py", COMPOSITION)]);
    for moved in [
        format!("\n\n{COMPOSITION}"),
        COMPOSITION.replace("(square, thirds)", "(\n        square,\n        thirds,\n    )"),
        COMPOSITION.replace("main", "renamed"),
    ] {
        project.write("a.py", &moved);
        assert_eq!(project.findings(&[]), [""; 0], "{moved}");
    }
    project.write("src/b.py", COMPOSITION);
    assert_eq!(project.findings(&["src"]).len(), 1, "a copy is new");
    std::fs::remove_file(project.path("a.py")).unwrap();
    assert_eq!(project.findings(&["src"]), [""; 0]);
}

#[test]
fn a_second_like_it_is_shown() {
    let project = recorded(&[("a.py", COMPOSITION)]);
    project.write("a.py", COMPOSITION.replace(FAULT, &FAULT.repeat(2)));
    assert_eq!(project.findings(&[]), ["9 inadmissible-composition"]);
    project.write("a.py", COMPOSITION.replace("main", "earlier") + COMPOSITION);
    assert_eq!(project.findings(&[]), ["8 inadmissible-composition"], "the one in the new function");
    assert_eq!(project.run(&["check"]).status, 1);
}

#[test]
fn an_update_keeps_what_the_run_did_not_look_for() {
    let project = recorded(&[("a.py", COMPOSITION), ("b.py", OVERFLOW), ("c.py", COMPOSITION)]);
    let before = baseline(&project);
    for narrower in [&["a.py"][..], &["--select", "index-overflow"]] {
        project.run(&[&["check", "--update-baseline"], narrower].concat());
        assert_eq!(baseline(&project), before);
    }
    project.write("a.py", "");
    std::fs::remove_file(project.path("c.py")).unwrap();
    assert_has(&project.run(&["check"]).out, "drops 2 that it no longer needs");
    assert_has(&project.run(&["check", "--update-baseline", "a.py"]).out, "Recorded 1 finding in");
    assert_has(&baseline(&project), "index-overflow");
}

#[test]
fn the_flag_wins_over_the_setting_and_fix_leaves_recorded_findings() {
    let project = recorded(&[("a.py", OVERFLOW)]);
    assert_has(&project.run(&["check", "--fix"]).out, "Made 0 fixes");
    assert_has(&project.run(&["check", "--baseline", "other"]).err, "there is no baseline at other");
    project.write("other", "{\"stridewise-baseline\":1}\r\n");
    assert_has(&project.run(&["check", "--fix", "--baseline", "other"]).out, "Made 1 fix");
    project.write("stridewise.toml", "");
    assert_has(&project.run(&["check", "--update-baseline"]).err, "needs --baseline FILE");
}

#[test]
fn a_damaged_or_later_one_is_an_error_and_is_kept() {
    let project = recorded(&[("a.py", COMPOSITION)]);
    let good = baseline(&project);
    for (text, wanted) in [
        (good.replace(":1}", ":2}"), "1:1: this baseline has version 2"),
        (format!("{good}<<<<<<< HEAD\n"), "3:1: this line of the baseline is damaged"),
        (good[..good.len() - 9].to_owned(), "2:1: this line of the baseline is damaged"),
        ("import torch\n".into(), "this is not a stridewise baseline"),
    ] {
        project.write("ci/known.jsonl", &text);
        for arguments in [&["check"][..], &["check", "--update-baseline"]] {
            let ran = project.run(arguments);
            assert_eq!((ran.status, baseline(&project)), (2, text.clone()));
            assert_has(&ran.err, wanted);
        }
    }
}

#[test]
fn the_editor_follows_it() {
    let project = recorded(&[("a.py", COMPOSITION)]);
    let mut client = Client::start(&project);
    client.open("a.py", COMPOSITION);
    assert_eq!(client.findings("a.py"), [""; 0]);
    client.change("a.py", 2, json!({ "text": COMPOSITION.replace(FAULT, &FAULT.repeat(2)) }));
    assert_eq!(client.findings("a.py"), ["9 inadmissible-composition"]);
    stridewise_host::write_atomically(&project.path("ci/known.jsonl"), b"?").unwrap();
    assert_has(&client.shown_message(), "not a stridewise baseline");
    assert_eq!(client.findings("a.py").len(), 2);
}
