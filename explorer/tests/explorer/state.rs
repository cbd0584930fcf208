//! Stored state: what each release wrote must still open, and what cannot be read must not be lost.

use std::fs;
use std::path::Path;

use crate::support::{Window, worksheet};

/// Add a folder for each new version of the format, and never change an old one.
#[test]
fn the_state_that_version_1_wrote_opens() {
    let (folder, mut launch) = worksheet("");
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/state_v1");
    fs::create_dir_all(folder.path().join("state/drafts")).unwrap();
    for name in ["explorer.json", "drafts/1798214400000000000-4242.json"] {
        fs::copy(fixture.join(name), folder.path().join("state").join(name)).unwrap();
    }
    launch.file = None;

    let mut window = Window::launch(launch);
    assert_eq!(window.harness.ctx.theme(), egui::Theme::Light);
    window.expect("attention.py");
    window.click("Restore");
    assert_eq!(window.source(), "tile = (2,9):(9,1)\n");
}

#[test]
fn damaged_and_later_files_are_kept_and_a_draft_among_them_is_named() {
    let (folder, launch) = worksheet("4:1");
    let state = folder.path().join("state");
    let (cut_short, later) = (r#"{"version": 1, "text": "a = 4"#, r#"{"version": 2, "texts": ["b = 8:1"]}"#);
    fs::create_dir_all(state.join("drafts")).unwrap();
    for (name, text) in [("explorer.json", cut_short), ("drafts/a.json", cut_short), ("drafts/b.json", later)]
    {
        fs::write(state.join(name), text).unwrap();
    }

    let window = Window::launch(launch);
    ["size\n4", "a.json", "b.json"].into_iter().for_each(|words| window.expect(words));
    drop(window);

    let kept = ["explorer.damaged", "drafts/a.json", "drafts/b.json"];
    assert_eq!(kept.map(|name| fs::read_to_string(state.join(name)).unwrap()), [cut_short, cut_short, later]);
    assert!(fs::read_to_string(state.join("explorer.json")).unwrap().contains("sheet.layout"));
}

#[test]
#[cfg(unix)]
fn state_that_was_left_open_to_others_is_closed() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let (folder, launch) = worksheet("4:1");
    let at = |name: &str| folder.path().join(name);
    let mode = |name: &str| fs::metadata(at(name)).unwrap().permissions().mode() & 0o777;
    fs::create_dir_all(at("state/drafts")).unwrap();
    fs::write(at("state/drafts/a.json"), "{}").unwrap();
    symlink(at("sheet.layout"), at("state/link")).unwrap();
    for name in ["state", "state/drafts", "state/drafts/a.json", "sheet.layout"] {
        fs::set_permissions(at(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    drop(Window::launch(launch));

    assert_eq!(["state", "state/drafts", "state/drafts/a.json"].map(mode), [0o700; 3]);
    assert_eq!((mode("state/explorer.json"), mode("sheet.layout")), (0o600, 0o755));
}
