//! A window with no display, and the few things that tests do to it.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use egui::{Key, Modifiers, Role};
use egui_kittest::kittest::{NodeT, Queryable};
use egui_kittest::{Harness, HarnessBuilder};
use stridewise_core::{Analysis, Engine, Language, NoFiles, Options, Source};
use stridewise_explorer::{Explorer, Launch};
use tempfile::TempDir;

/// Long enough for a busy machine; a test that passes never waits for it.
const PATIENCE: Duration = Duration::from_secs(120);

pub fn analyze(path: &str, text: &str) -> Analysis {
    let source = Source::new(path, Language::of_path(path.as_ref()).unwrap(), text);
    Engine::default().analyze(&source, &Options::default(), &NoFiles).unwrap()
}

pub fn examples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples")
}

/// A folder with `sheet.layout` in it, and the launch that opens it and keeps its state there.
pub fn worksheet(text: &str) -> (TempDir, Launch) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("sheet.layout"), text).unwrap();
    let launch = launch_in(folder.path());
    (folder, launch)
}

pub fn launch_in(folder: &Path) -> Launch {
    let mut launch = Launch::default();
    launch.file = Some(folder.join("sheet.layout"));
    launch.state_folder = Some(folder.join("state"));
    launch.worker = Some("no-such-worker".into());
    launch
}

pub struct Window {
    pub harness: Harness<'static, Option<Explorer>>,
    _folder: Option<TempDir>,
}

impl Window {
    pub fn launch(launch: Launch) -> Self {
        Self::build(Harness::builder(), launch)
    }

    /// Any other window fails its test on a character that the fonts lack.
    pub fn launch_with_any_characters(launch: Launch) -> Self {
        Self::build(Harness::builder().allow_missing_glyphs(), launch)
    }

    fn build(builder: HarnessBuilder<Option<Explorer>>, launch: Launch) -> Self {
        let mut launch = Some(launch);
        let frame = move |ui: &mut egui::Ui, explorer: &mut Option<Explorer>| match explorer {
            Some(explorer) => explorer.show(ui),
            None => *explorer = Some(Explorer::new(ui.ctx(), launch.take().unwrap()).unwrap()),
        };
        Self::of(builder.with_size([1280.0, 720.0]).build_ui_state(frame, None))
    }

    fn of(harness: Harness<'static, Option<Explorer>>) -> Self {
        let mut window = Self { harness, _folder: None };
        window.settle();
        window
    }

    pub fn open(text: &str) -> Self {
        let (folder, launch) = worksheet(text);
        Self { _folder: Some(folder), ..Self::launch(launch) }
    }

    /// Opens a source file of this name, with `adjust` for the rest of the launch.
    pub fn open_as(name: &str, text: &str, adjust: impl FnOnce(&mut Launch)) -> Self {
        let (folder, mut launch) = worksheet("");
        std::fs::write(folder.path().join(name), text).unwrap();
        launch.file = Some(folder.path().join(name));
        adjust(&mut launch);
        Self { _folder: Some(folder), ..Self::launch(launch) }
    }

    pub fn wait_until(&mut self, holds: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        self.harness.step();
        while !holds(self) {
            assert!(start.elapsed() < PATIENCE, "still waiting, with: {:#?}", self.words());
            std::thread::sleep(Duration::from_millis(20));
            self.harness.step();
        }
    }

    /// Runs frames until no work is under way and the window asks for no more.
    pub fn settle(&mut self) {
        self.wait_until(|window| {
            let wants_a_frame = window
                .harness
                .output()
                .viewport_output
                .values()
                .any(|viewport| viewport.repaint_delay.is_zero());
            !wants_a_frame && !window.harness.state().as_ref().unwrap().is_busy()
        });
    }

    pub fn click(&mut self, label: &str) {
        let node =
            self.harness.query_all_by_label(label).find(|node| node.accesskit_node().role() != Role::Label);
        node.unwrap_or_else(|| panic!("no `{label}` among {:#?}", self.words())).click();
        self.settle();
    }

    pub fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.settle();
    }

    /// Replaces what a field holds.
    pub fn fill(&mut self, label: &str, text: &str) {
        self.click(label);
        self.press(Modifiers::COMMAND, Key::A);
        self.harness.event(egui::Event::Text(text.into()));
        self.settle();
    }

    pub fn enter(&mut self, label: &str, text: &str) {
        self.fill(label, text);
        self.press(Modifiers::NONE, Key::Enter);
    }

    pub fn source(&self) -> String {
        self.harness.get_by_label("Source text").value().unwrap_or_default()
    }

    /// Every label and name in the window.
    pub fn words(&self) -> Vec<String> {
        let nodes = self.harness.query_all_by(|node| node.role() != Role::TextRun);
        nodes.filter_map(|node| node.accesskit_node().label().or_else(|| node.value())).collect()
    }

    pub fn shows(&self, part: &str) -> bool {
        self.words().iter().any(|words| words.contains(part))
    }

    #[track_caller]
    pub fn expect(&self, part: &str) {
        assert!(self.shows(part), "no `{part}` among {:#?}", self.words());
    }

    /// Where a text is painted, such as a cell's label; of several, the first.
    pub fn painted(&self, text: &str) -> Option<egui::Pos2> {
        self.harness.output().shapes.iter().find_map(|clipped| match &clipped.shape {
            egui::Shape::Text(shape) if shape.galley.text() == text => {
                Some(shape.visual_bounding_rect().center())
            }
            _ => None,
        })
    }

    #[track_caller]
    pub fn point_at(&mut self, text: &str) {
        self.harness.hover_at(self.painted(text).unwrap_or_else(|| panic!("`{text}` is not painted")));
        self.settle();
    }
}
