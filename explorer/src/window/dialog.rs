//! Questions that must be answered before anything else: which file, and what of unsaved text.

use std::path::{Path, PathBuf};

use egui::{Align, Button, Grid, Id, Key, Layout, Modal, ScrollArea, Ui};
use stridewise_core::Language;
use stridewise_core::scene::Scene;

use super::Explorer;
use super::command::{self, Command, Destination};
use super::style::{self, Palette};

const GESTURES: [(&str, &str); 7] = [
    ("Switch between the views", "Ctrl+1 … Ctrl+6"),
    ("Pan", "drag, or scroll"),
    ("Zoom", "Ctrl+scroll, + and -"),
    ("Show everything", "F"),
    ("Legible size", "0"),
    ("Select a cell", "click, arrows, Page Up/Down"),
    ("Explore what CuTe printed", "Ctrl+V"),
];

pub(super) enum Dialog {
    Choose(Chooser),
    Unsaved(Destination),
    Keys,
}

pub(super) enum Purpose {
    Open,
    SaveAs,
    Export(Scene),
}

/// A file chooser of the window's own, which needs no desktop portal and so works over ssh.
pub(super) struct Chooser {
    purpose: Purpose,
    folder: PathBuf,
    /// Folders first; each name with whether it is one.
    listing: std::io::Result<Vec<(bool, String)>>,
    /// A name in the folder, or any path.
    name: String,
    /// The user has been told that the file exists.
    is_warned: bool,
}

impl Chooser {
    pub fn new(purpose: Purpose, near: Option<&Path>, name: String) -> Self {
        let folder = near
            .filter(|folder| folder.is_dir())
            .map_or_else(|| std::env::current_dir().unwrap_or_default(), Into::into);
        let mut chooser =
            Self { purpose, folder: PathBuf::new(), listing: Ok(Vec::new()), name, is_warned: false };
        chooser.enter(folder);
        chooser
    }

    fn enter(&mut self, folder: PathBuf) {
        let fits = |path: &Path| match self.purpose {
            Purpose::Export(_) => path.extension().is_some_and(|end| end == "svg" || end == "png"),
            _ => Language::of_path(path).is_some(),
        };
        self.listing = std::fs::read_dir(&folder).map(|entries| {
            let paths =
                entries.flatten().map(|entry| entry.path()).filter(|path| path.is_dir() || fits(path));
            let named =
                paths.filter_map(|path| Some((path.is_dir(), path.file_name()?.to_str()?.to_owned())));
            let mut listing: Vec<_> = named.filter(|(_, name)| !name.starts_with('.')).collect();
            listing.sort_by_key(|(is_folder, name)| (!is_folder, name.to_lowercase()));
            listing.splice(..0, folder.parent().map(|_| (true, "..".to_owned())));
            listing
        });
        (self.folder, self.is_warned) = (folder, false);
    }

    /// Lists the folder. Gives whether a file was chosen outright.
    fn browse(&mut self, ui: &mut Ui) -> bool {
        let listing = match &self.listing {
            Ok(listing) => listing,
            Err(error) => {
                ui.weak(format!("cannot list this folder: {error}"));
                return false;
            }
        };
        let mut picked = None;
        ScrollArea::vertical().max_height(250.0).min_scrolled_height(250.0).auto_shrink(false).show_rows(
            ui,
            23.0,
            listing.len(),
            |ui, rows| {
                ui.with_layout(Layout::top_down_justified(Align::Min), |ui| {
                    for (is_folder, name) in &listing[rows] {
                        let text = if *is_folder { format!("{name}/") } else { name.clone() };
                        let response = ui.add(Button::selectable(*name == self.name, text).truncate());
                        if response.clicked() {
                            picked = Some((*is_folder, name.clone(), response.double_clicked()));
                        }
                    }
                });
            },
        );
        match picked {
            Some((true, name, _)) => self.enter(stridewise_host::absolute(&self.folder.join(name))),
            Some((false, name, outright)) => {
                (self.name, self.is_warned) = (name, false);
                return outright;
            }
            None => {}
        }
        false
    }

    /// Gives the command, once a file is chosen.
    fn show(&mut self, ui: &mut Ui) -> Option<Command> {
        let (title, verb) = match self.purpose {
            Purpose::Open => ("Open a worksheet or a source file", "Open"),
            Purpose::SaveAs => ("Save as", "Save"),
            Purpose::Export(_) => ("Export as .svg or .png", "Export"),
        };
        ui.heading(title);
        ui.add(egui::Label::new(egui::RichText::new(self.folder.display().to_string()).weak()).truncate());
        let mut is_chosen =
            style::filled(Palette::of(ui).page, 4, 4).corner_radius(5).show(ui, |ui| self.browse(ui)).inner;
        let field = ui.add(style::field(ui, &mut self.name, "a name or a path").desired_width(f32::INFINITY));
        let field = field.accessible_name("File name");
        self.is_warned &= !field.changed();
        is_chosen |= field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        if ui.memory(|memory| memory.focused().is_none()) {
            field.request_focus();
        }
        buttons(ui, |ui| {
            is_chosen |= ui.add(style::primary(ui, if self.is_warned { "Replace" } else { verb })).clicked();
            if ui.button("Cancel").clicked() {
                ui.close();
            }
            if self.is_warned {
                ui.colored_label(Palette::of(ui).warning, "That file exists.");
            }
        });

        let typed = self.name.trim();
        let at_home = typed.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
        let path = at_home.unwrap_or_else(|| self.folder.join(typed));
        match &self.purpose {
            _ if !is_chosen || typed.is_empty() => {}
            _ if path.is_dir() => {
                self.enter(stridewise_host::absolute(&path));
                self.name.clear();
            }
            Purpose::Open => return Some(Command::Leave(Destination::File(path))),
            _ if path.exists() && !self.is_warned => self.is_warned = true,
            Purpose::SaveAs => return Some(Command::SaveAs(path)),
            Purpose::Export(scene) => return Some(Command::Export(path, scene.clone())),
        }
        None
    }
}

/// A row of buttons, from the right.
fn buttons(ui: &mut Ui, add: impl FnOnce(&mut Ui)) {
    ui.add_space(6.0);
    ui.horizontal(|ui| ui.with_layout(Layout::right_to_left(Align::Center), add));
}

fn keys(ui: &mut Ui) {
    ui.heading("Keyboard and mouse");
    let bound = command::bindings()
        .into_iter()
        .map(|(name, keys, _)| (name.trim_end_matches('…'), ui.ctx().format_shortcut(&keys)));
    let rows: Vec<_> = bound.chain(GESTURES.map(|(name, keys)| (name, keys.to_owned()))).collect();
    Grid::new("keys").min_row_height(15.0).spacing([24.0, 3.0]).show(ui, |ui| {
        for (name, keys) in rows {
            ui.label(name);
            ui.monospace(keys);
            ui.end_row();
        }
    });
    buttons(ui, |ui| {
        if ui.button("Close").clicked() {
            ui.close();
        }
    });
}

impl Explorer {
    pub(super) fn show_dialog(&mut self, commands: &mut Vec<Command>) {
        let Some(mut dialog) = self.dialog.take() else { return };
        let name = self.session.as_ref().map(|session| session.document.name()).unwrap_or_default();
        let frame = egui::Frame::popup(&self.context.global_style()).inner_margin(16);
        let modal = Modal::new(Id::unique("dialog")).frame(frame).show(&self.context, |ui| {
            ui.set_width(480.0);
            let mut answer = None;
            match &mut dialog {
                Dialog::Choose(chooser) => answer = chooser.show(ui),
                Dialog::Keys => keys(ui),
                Dialog::Unsaved(destination) => {
                    ui.heading(format!("Save the changes to {name}?"));
                    buttons(ui, |ui| {
                        if ui.add(style::primary(ui, "Save changes")).clicked() {
                            (answer, self.after_saving) = (Some(Command::Save), Some(destination.clone()));
                        }
                        if ui.button("Cancel").clicked() {
                            ui.close();
                        }
                        if ui.button("Discard changes").clicked() {
                            answer = Some(Command::Abandon(destination.clone()));
                        }
                    });
                }
            }
            answer
        });
        if modal.should_close() {
            self.after_saving = None;
            self.context.request_repaint();
        } else if modal.inner.is_none() {
            self.dialog = Some(dialog);
        }
        commands.extend(modal.inner);
    }
}
