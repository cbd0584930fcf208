//! Choosing which findings are reported, how they are counted, and which of them fail.

use serde_json::{Value, json};

use super::project::{COMPOSITION, NEEDS_WIDTH, OVERFLOW, Project, TWO_WIDTHS, assert_has};

fn three_faults() -> Project {
    Project::new(&[("a.py", COMPOSITION), ("b.py", OVERFLOW), ("tests/c.py", OVERFLOW)])
}

#[test]
fn rules_are_selected_and_ignored() {
    let project = three_faults();
    assert_eq!(project.findings(&["--select", "index-overflow"]), ["9 index-overflow"; 2]);
    assert_eq!(project.findings(&["--ignore", "index-overflow,narrow-copy"]), ["8 inadmissible-composition"]);
    assert_has(&project.run(&["check", "--select", "index-overflw"]).err, "did you mean `index-overflow`?");
    project.write("stridewise.toml", "rules.index-overflow = 'off'");
    assert_eq!(project.findings(&["--select", "index-overflow"]).len(), 2);
}

#[test]
fn levels_go_by_path_and_decide_the_status() {
    let project = three_faults();
    let settings = "rules.index-overflow = 'off'\n\
                    [[overrides]]\nfiles = ['tests/', 'b.py']\nrules.index-overflow = 'hint'\n\
                    [[overrides]]\nfiles = ['tests/']\nrules.index-overflow = 'warning'";
    project.write("stridewise.toml", settings);
    let status = |path, level| project.run(&["check", "--hints", path, "--fail-on", level]).status;
    for (path, wanted) in
        [("a.py", [1, 1, 0]), ("tests", [0, 1, 0]), ("b.py", [0, 0, 0]), ("gone.py", [2; 3])]
    {
        assert_eq!(["error", "warning", "never"].map(|level| status(path, level)), wanted, "{path}");
    }
    project.write("stridewise.toml", settings.replace("index-overflow = 'hint'", "overflow = 'hint'"));
    assert_has(&project.run(&["check"]).err, "4:7: unknown rule `overflow`");
}

#[test]
fn statistics_count_by_rule() {
    let project = three_faults();
    let ran = project.run(&["check", "--statistics"]);
    assert_eq!(ran.status, 1);
    assert_has(
        &ran.out,
        "     2  error    index-overflow (2 fixable)\n     1  error    inadmissible-composition\n",
    );
    let objects = project.run(&["check", "--statistics", "--format", "json"]).objects();
    assert_eq!(
        objects[0],
        json!({ "code": "index-overflow", "severity": "error", "count": 2, "fixable": 2 })
    );
}

#[test]
fn sarif_fingerprints_are_distinct_and_survive_a_move() {
    let twice = COMPOSITION.replace("(thirds, square)", "(square, thirds)");
    let project = Project::new(&[("a.py", &twice), ("b.py", COMPOSITION)]);
    let fingerprints = |path: &str| {
        let log: Value =
            serde_json::from_str(&project.run(&["check", "--format", "sarif", path]).out).unwrap();
        let results = log["runs"][0]["results"].as_array().unwrap().iter();
        Vec::from_iter(
            results.map(|it| it["partialFingerprints"]["stridewise/v1"].as_str().unwrap().to_owned()),
        )
    };
    let before = fingerprints(".");
    assert_eq!(std::collections::BTreeSet::from_iter(&before).len(), 3);
    assert_eq!(before[0], "958aedb0e7e71afa:1", "services keep these across releases");
    project.write("a.py", format!("\n{twice}"));
    assert_eq!(fingerprints(project.path("").to_str().unwrap()), before);
}

#[test]
fn a_comment_that_hides_nothing_is_reported() {
    let with = |codes: &str| {
        COMPOSITION.replace("(square, thirds)", &format!("(square, thirds)  # stridewise: ignore{codes}"))
    };
    let project = Project::new(&[("a.py", &with("[inadmissible-composition, narrow-copy]"))]);
    assert_has(
        &project.run(&["check"]).out,
        "warning[unused-suppression]: this comment hides no `narrow-copy`",
    );
    assert_eq!(project.findings(&["--ignore", "narrow-copy"]), [""; 0]);
    project.write("a.py", with("[inadmissible-composition, narrow-copy, unused-suppression]"));
    assert_eq!(project.findings(&[]), [""; 0]);
    project.write("a.py", with("").replace("20", "2"));
    assert_eq!(project.findings(&[]), ["8 unused-suppression"]);
}

#[test]
fn a_comment_is_of_use_if_any_configuration_or_caller_needs_it() {
    let kernel = NEEDS_WIDTH.replace("thirds)", "thirds)  # stridewise: ignore[inadmissible-composition]");
    let project = Project::new(&[("kernel.py", &kernel), ("stridewise.toml", TWO_WIDTHS)]);
    assert_eq!(project.findings(&[]), [""; 0]);
    assert_eq!(project.findings(&["--configuration", "narrow"]), [""; 0]);
    project.write("stridewise.toml", "");
    project.write("test_kernel.py", "from kernel import tile\ntile(20)\n");
    assert_eq!(project.findings(&[]), [""; 0]);
}

#[test]
fn an_assumption_that_no_file_uses_is_named() {
    let project = Project::new(&[("a.py", COMPOSITION), ("kernel.py", NEEDS_WIDTH)]);
    for command in ["check", "values", "kernels"] {
        let said = project.run(&[command, "--assume", "width = 2, square = 4"]).err;
        assert_has(&said, "`--assume` has no effect on `square`");
        assert!(!said.contains("width"), "{said}");
    }
    assert_has(&project.run(&["check", "a.py", "--assume", "width = 2"]).err, "has no effect on `width`");
    assert_has(&project.run(&["check", "kernel.py", "--assume", "widht = 2"]).out, "did you mean `width`?");
}
