//! SVG and PNG, from the window and without one.

use std::fs;

use stridewise_core::scene::View;
use stridewise_explorer::Export;

use crate::support::{Window, analyze};

fn export(text: &str, name: &str, adjust: impl FnOnce(&mut Export)) -> Result<Vec<u8>, String> {
    let (folder, mut export) = (tempfile::tempdir().unwrap(), Export::default());
    adjust(&mut export);
    let path = folder.path().join(name);
    export.write(&analyze("sheet.layout", text), &path).map_err(|error| error.to_string())?;
    Ok(fs::read(path).unwrap())
}

#[test]
fn the_users_text_is_escaped_in_an_svg() {
    let svg = String::from_utf8(export("s = Sw<1,0,1> o 0 o 4:1", "a.svg", |_| ()).unwrap()).unwrap();
    assert!(svg.contains(">s = Sw&lt;1,0,1&gt; o 0 o 4:1</text>") && !svg.contains("Sw<"), "{svg}");
}

#[test]
fn a_plot_becomes_a_png_of_twice_the_width() {
    let text = "dyn row: i32 in 0..536870913\ndomain_offset((row, 0), tensor(bf16, (536870913,4):(4,1)))";
    let file = export(text, "a.PNG", |export| export.size = Some([320.0, 200.0])).unwrap();
    assert_eq!(png::Decoder::new(std::io::Cursor::new(file)).read_info().unwrap().info().width, 640);
}

#[test]
fn controls_are_set_by_name_and_mistakes_name_what_there_is() {
    let text = "dyn n: i32 in 1..100\nmake_layout((n, 2))";
    let set = |name: &str, value: &str| {
        export(text, "a.svg", |export| export.settings = vec![(name.into(), value.into())])
    };
    assert!(String::from_utf8(set("n", "13").unwrap()).unwrap().contains("26 elements"));
    assert_eq!(set("n", "0").unwrap_err(), "`n` is a whole number from 1 to 99, not `0`");
    assert_eq!(set("m", "1").unwrap_err(), "this picture has no control `m`; it has `n`, `colour`");
    assert!(
        export(text, "a.svg", |export| export.view = Some(View::Banks)).unwrap_err().ends_with("it has map")
    );
    assert!(export(text, "a.pdf", |_| ()).unwrap_err().ends_with("end its name in .svg or .png"));
}

#[test]
fn the_window_exports_what_is_in_sight() {
    let (folder, mut window) = (tempfile::tempdir().unwrap(), Window::open("(1000,1000):(1000,1)"));
    let path = folder.path().join("far.svg");
    window.enter("Go to", "(777,555)");
    window.click("Export");
    window.enter("File name", path.to_str().unwrap());
    assert!(fs::read_to_string(path).unwrap().contains(">777555</text>"));
}
