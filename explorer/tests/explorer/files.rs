//! Editing, saving, and not losing anything.

use std::fs;
use std::io::{BufReader, Write};

use egui::{Event, Key, Modifiers};
use egui_kittest::kittest::Queryable;
use stridewise_explorer::Launch;

use crate::support::{Window, launch_in, worksheet};

#[test]
fn typing_is_evaluated_saved_with_the_files_line_ends_and_undone() {
    let (folder, launch) = worksheet("a = 4:1\r\n");
    let mut window = Window::launch(launch);
    window.fill("Source text", "a = 4:1\nb = (3,5):(5,1)\n");
    window.click("b, line 2");
    window.expect("size\n15");

    window.press(Modifiers::COMMAND, Key::S);
    assert_eq!(
        fs::read_to_string(folder.path().join("sheet.layout")).unwrap(),
        "a = 4:1\r\nb = (3,5):(5,1)\r\n"
    );
    window.press(Modifiers::COMMAND, Key::Z);
    assert_eq!(window.source(), "a = 4:1\n");
    window.expect("unsaved");
}

#[test]
fn a_change_on_disk_is_followed_but_never_at_the_cost_of_edits() {
    let (folder, launch) = worksheet("4:1");
    let (mut window, path) = (Window::launch(launch), folder.path().join("sheet.layout"));
    fs::write(&path, "(6,7):(1,6)").unwrap();
    window.wait_until(|window| window.shows("size\n42"));

    window.fill("Source text", "5:1");
    fs::write(&path, "99:1").unwrap();
    window.press(Modifiers::COMMAND, Key::S);
    window.expect("has changed on disk");
    assert_eq!(fs::read_to_string(&path).unwrap(), "99:1");
    window.click("Overwrite it with mine");
    assert_eq!(fs::read_to_string(&path).unwrap(), "5:1");
}

#[test]
fn unsaved_text_outlives_a_window_that_does_not_close_properly() {
    let (folder, launch) = worksheet("4:1");
    Window::launch(launch).fill("Source text", "(2,9):(9,1)");

    let mut window = Window::launch(launch_in(folder.path()));
    window.click("Restore");
    assert_eq!(window.source(), "(2,9):(9,1)");
    window.press(Modifiers::COMMAND, Key::Q);
    window.click("Discard changes");
    drop(window);

    assert!(!Window::launch(launch_in(folder.path())).shows("Restore"));
    assert_eq!(fs::read_to_string(folder.path().join("sheet.layout")).unwrap(), "4:1");
}

#[test]
fn pasted_output_becomes_a_worksheet_that_is_saved_and_listed_as_recent() {
    let (folder, mut launch) = worksheet("older");
    launch.file = None;
    let mut window = Window::launch(launch);
    window.harness.event(Event::Paste(
        "(_2,_3):(_1,_2)\n      0   1   2\n    +---+---+---+\n 0  | 0 | 2 | 4 |\n".into(),
    ));
    window.settle();
    window.expect("size\n6");

    window.click("Gallery");
    window.click("Save changes");
    let path = folder.path().join("sheet.layout");
    window.enter("File name", path.to_str().unwrap());
    assert_eq!(fs::read_to_string(&path).unwrap(), "older");
    window.click("Replace");
    window.click("sheet.layout");
    assert_eq!(window.source(), "(_2,_3):(_1,_2)\n");
}

#[test]
fn an_editors_selection_follows_its_name_through_unsaved_edits() {
    let (reader, mut editor) = std::io::pipe().unwrap();
    let mut launch = Launch::default();
    launch.file = Some("nowhere.layout".into());
    launch.updates = Some(Box::new(BufReader::new(reader)));
    let mut window = Window::launch(launch);

    writeln!(editor, r#"{{"text": "a = 3:1\nb = 5:1", "line": 1, "name": "a"}}"#).unwrap();
    window.wait_until(|window| window.shows("size\n3"));
    writeln!(editor, r#"{{"text": "z = 2:1\n\na = 7:1\nb = 5:1"}}"#).unwrap();
    window.wait_until(|window| window.shows("size\n7"));
    writeln!(editor, "nonsense").unwrap();
    window.wait_until(|window| window.shows("an update from the editor is malformed"));
    drop(editor);
    window.wait_until(|window| !window.shows("following your editor"));
}

#[test]
fn the_theme_is_remembered() {
    let (folder, launch) = worksheet("4:1");
    let mut window = Window::launch(launch);
    window.click("View");
    window.click("Light theme");
    drop(window);
    assert_eq!(Window::launch(launch_in(folder.path())).harness.ctx.theme(), egui::Theme::Light);
}

#[test]
fn saving_keeps_a_files_encoding_and_its_undecodable_bytes() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for (before, after) in [
        (utf16("\u{feff}a = 4:1 # é\r\n"), utf16("\u{feff}a = 6:1 # é\r\n")),
        ("\u{feff}a = 4:1\r\n".into(), "\u{feff}a = 6:1\r\n".into()),
        (b"a = 4:1 # caf\xe9".into(), b"a = 6:1 # caf\xe9".into()),
    ] {
        let (folder, launch) = worksheet("");
        fs::write(folder.path().join("sheet.layout"), before).unwrap();
        let mut window = Window::launch_with_any_characters(launch);
        window.expect("size\n4");
        window.fill("Source text", &window.source().replace('4', "6"));
        window.press(Modifiers::COMMAND, Key::S);
        assert_eq!(fs::read(folder.path().join("sheet.layout")).unwrap(), after);
    }
}

#[test]
fn a_hostile_file_is_refused_by_its_cause_and_the_window_goes_on() {
    let (folder, launch) = worksheet("4:1");
    let mut window = Window::launch(launch);
    let open = |window: &mut Window, name: &str| {
        window.press(Modifiers::COMMAND, Key::O);
        window.enter("File name", name);
    };
    for (name, text, causes) in [
        ("binary.py", "\x7fELF\0".to_owned(), &["binary file"][..]),
        ("deep.py", format!("a = {}1{}", "(".repeat(3000), ")".repeat(3000)), &["nested"]),
        ("huge.py", "a = 1\n".repeat(800_000), &["4 MiB", "the most that the window shows"]),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
        open(&mut window, name);
        causes.iter().for_each(|cause| window.expect(cause));
    }
    open(&mut window, "sheet.layout");
    window.expect("size\n4");
}

#[test]
fn a_long_line_neither_wraps_nor_widens_its_panel() {
    let sizes = |text: &str| {
        let window = Window::open(text);
        let line = window.harness.output().shapes.iter().find_map(|clipped| match &clipped.shape {
            egui::Shape::Text(shape) if shape.galley.text() == text => Some(shape.galley.rows.len()),
            _ => None,
        });
        (line, window.harness.get_by_label("Search").rect().width())
    };
    assert_eq!(sizes(&format!("a = make_layout(({}2))", "1, ".repeat(100))), sizes("a = 4:1"));
}
