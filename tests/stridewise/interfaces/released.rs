//! Files that were written for version 0.1.0 open whole. Never change `tests/data/version_1`: its `values.txt` is
//! what that release printed. The explorer's own tests hold its stored state.

use super::project::{COMPOSITION, NEEDS_WIDTH, Project, assert_has};
use crate::support::repository;

fn released(name: &str) -> String {
    std::fs::read_to_string(repository("tests/data/version_1").join(name)).unwrap()
}

#[test]
fn worksheets_keep_their_values() {
    let project = Project::new(&[
        ("manual.layout", &released("manual.layout")),
        ("tour.layout", &released("tour.layout")),
    ]);
    let mut values = project.run(&["values", "--format", "json"]).objects();
    // These were not listed then.
    values.retain(|value| !value["kind"].as_str().is_some_and(|kind| kind.starts_with("tiled-")));
    let line = |it: &serde_json::Value| {
        format!("{} {} {} {}", it["path"], it["line"], it["name"], it["layout"]).replace('"', "")
    };
    assert_eq!(Vec::from_iter(values.iter().map(line)), Vec::from_iter(released("values.txt").lines()));
    assert_eq!(project.findings(&["--select", "syntax-error,invalid-expression", "--hints"]), [""; 0]);
}

#[test]
fn every_setting_keeps_its_effect() {
    let alone = released("stridewise.toml");
    let in_table = format!("[tool.stridewise]\n{}", alone.replace("\n[", "\n[tool.stridewise."));
    for settings in [("stridewise.toml", &*alone), ("pyproject.toml", &in_table)] {
        let project = Project::new(&[
            settings,
            ("big.layout", "tile = tensor(f32, (256,128):(128,1), smem)"),
            ("driven.py", NEEDS_WIDTH),
            ("ci/wide.py", "from driven import tile\nfrom sizes import N\ntile(N)\n"),
            ("lib/sizes.py", "N = 20"),
            ("kernel.py", NEEDS_WIDTH),
            ("third_party/a.py", COMPOSITION),
        ]);
        let ran = project.run(&[
            "check",
            "--format",
            "short",
            "big.layout",
            "driven.py",
            "kernel.py",
            "third_party",
        ]);
        assert_has(&ran.out, "`sm_86` allows");
        assert_has(&ran.out, "driven.py:7:12: warning[inadmissible-composition]");
        assert_has(&ran.out, "kernel.py:7:12: warning[inadmissible-composition]");
        assert_has(&ran.out, "1 error, 2 warnings in 3 files (1 excluded");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_users_worker_is_still_started() {
    let project = Project::new(&[(".config/stridewise/user.toml", &released("user.toml"))]);
    let ran = project.run(&["doctor"]);
    assert_has(&(ran.out + &ran.err), "no-such-worker");
}
