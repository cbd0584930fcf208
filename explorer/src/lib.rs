//! The stridewise desktop explorer, and the export of its pictures.
//!
//! The window keeps three things apart: the document, the analysis that a thread derives from it, and the
//! state of the views. Panels change none of the first two themselves; they queue commands.
//!
//! This crate is part of the `stridewise` binary. Its items may change in any release.

#![warn(missing_docs)]

mod background;
mod document;
mod outline;
mod render;
mod runner;
mod window;

use std::io::BufRead;
use std::path::{Path, PathBuf};

pub use outline::Target;
use stridewise_core::Analysis;
use stridewise_core::scene::{Choices, PictureError, Point, Theme, View};
pub use window::Explorer;

/// Why the explorer or an export could not do its job.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] stridewise_host::Error),
    /// A file's extension names no language.
    #[error("{} is not a worksheet (.layout) or a Python, C++, CUDA or Fortran source file", .0.display())]
    UnknownLanguage(PathBuf),
    /// A picture's extension names no format.
    #[error("cannot tell the format of {}: end its name in .svg or .png", .0.display())]
    UnknownFormat(PathBuf),
    /// Rasterising failed.
    #[error("cannot make the PNG: {0}")]
    Png(String),
    /// The subject has no such picture.
    #[error(transparent)]
    Picture(#[from] PictureError),
    /// What was asked for is not in the text.
    #[error("{0}")]
    NotFound(String),
    /// No window could be opened.
    #[error(
        "cannot open a window: {0}. `stridewise draw` writes the same pictures to SVG or PNG with no display"
    )]
    NoWindow(String),
}

/// What the window opens with. Start from `Launch::default()`, which shows the gallery.
#[derive(Default)]
#[non_exhaustive]
pub struct Launch {
    /// The file to open. A worksheet, or a file whose text an editor supplies, need not exist yet.
    pub file: Option<PathBuf>,
    /// What to select in it.
    pub target: Target,
    /// An editor's updates, one JSON object a line, with the optional fields `text`, `line` and `name`.
    pub updates: Option<Box<dyn BufRead + Send>>,
    /// Where preferences and unsaved text are kept. Without it nothing outlives the window.
    pub state_folder: Option<PathBuf>,
    /// The command that starts a GPU worker, in place of this program's own.
    pub worker: Option<String>,
}

/// Opens the window, and returns when it is closed.
pub fn explore(launch: Launch) -> Result<(), Error> {
    let has_display = ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"]
        .into_iter()
        .any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()));
    if cfg!(all(unix, not(target_os = "macos"))) && !has_display {
        return Err(Error::NoWindow(
            "there is no display, since neither DISPLAY nor WAYLAND_DISPLAY is set".into(),
        ));
    }
    let context = egui::Context::default();
    let explorer = Explorer::new(&context, launch)?;
    let viewport = egui::ViewportBuilder::default()
        .with_app_id("stridewise")
        .with_inner_size([1280.0, 720.0])
        .with_min_inner_size([900.0, 560.0]);
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    eframe::run_native_ext("stridewise", options, Some(context), Box::new(|_| Ok(Box::new(explorer))))
        .map_err(|error| {
            // winit puts a place in its own source before the cause.
            let text = error.to_string();
            let cause = text.split_once("os error at ").and_then(|(_, rest)| rest.split_once(": "));
            Error::NoWindow(cause.map_or(&*text, |(_, cause)| cause).to_owned())
        })
}

/// Which picture to export, and how. Start from `Export::default()`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Export {
    /// What to draw.
    pub target: Target,
    /// How to look at it; by default in its most telling view.
    pub view: Option<View>,
    /// The name of a layout to compare it with, in place of a view.
    pub against: Option<String>,
    /// Values for controls, each a name and a number or one of the control's words.
    pub settings: Vec<(String, String)>,
    /// The cell to light, as [`Picture::locate`](stridewise_core::scene::Picture::locate) reads it.
    pub place: Option<String>,
    /// The size of the drawing under its heading; by default what its labels need.
    pub size: Option<Point>,
    /// Whether to show all of a large layout, rather than a legible part.
    pub whole: bool,
    /// Whether to use the dark theme.
    pub dark: bool,
}

impl Export {
    /// Draws a picture from `analysis` to `path`, as SVG or PNG by its extension.
    pub fn write(&self, analysis: &Analysis, path: &Path) -> Result<(), Error> {
        let mut entries = outline::entries(analysis);
        let with_cause = |error| match &analysis.incomplete {
            Some(reason) => Error::NotFound(format!("{error}; not all of the text was evaluated: {reason}")),
            None => error,
        };
        if matches!(self.view, Some(View::Overview | View::Journey)) {
            outline::add_overviews(analysis, &[], &mut entries);
        }
        let found = match self.view {
            Some(View::Overview) => outline::overview(analysis, &entries, &self.target),
            Some(View::Journey) => outline::journey(&entries, &self.target),
            _ => self.target.require(&entries),
        };
        let entry = &entries[found.map_err(with_cause)?];
        let other = self.against.as_ref().map(|name| Target::named(name).require(&entries)).transpose()?;
        let picture = |choices: &Choices| match other {
            Some(other) => entry.comparison(&entries[other], choices),
            None => entry.picture(self.view, choices),
        };
        // One choice can bring up another control, so they are made in order.
        let (mut choices, mut place) = (Choices::new(), self.place.as_deref());
        if let Some(journeys) = entry.journeys.as_ref().filter(|_| self.view == Some(View::Journey)) {
            choices = place.take().map(|place| journeys.choices_for(place)).transpose()?.unwrap_or_default();
        }
        for (name, word) in &self.settings {
            let controls = picture(&choices)?.controls;
            let control = controls.iter().find(|control| control.name == *name).ok_or_else(|| {
                let names: Vec<_> = controls.iter().map(|control| format!("`{}`", control.name)).collect();
                let offered = if names.is_empty() { "none".into() } else { names.join(", ") };
                Error::NotFound(format!("this picture has no control `{name}`; it has {offered}"))
            })?;
            choices.insert(name.clone(), control.parse(word)?);
        }
        let (picture, theme) = (picture(&choices)?, if self.dark { Theme::DARK } else { Theme::LIGHT });
        let spot = place.map(|place| picture.locate(place)).transpose()?;
        let drawing = render::opening_scene(&picture, spot, self.size, self.whole, &theme);
        render::write(&picture.sheet(&entry.statement, drawing, &theme), path)
    }
}
