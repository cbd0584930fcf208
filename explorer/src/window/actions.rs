//! Carries out commands. This is the only place where the document changes at the user's wish.

use egui::{ThemePreference, ViewportCommand};
use stridewise_core::Language;
use stridewise_core::scene::Theme;
use stridewise_examples::EXAMPLES;

use super::command::{Command, Destination};
use super::dialog::{Chooser, Dialog, Purpose};
use super::session::Session;
use super::{Explorer, canvas, editor, list, viewer};
use crate::document::{Document, Preferences, ThemeChoice};
use crate::{Error, Target, render};

pub(super) const UNTITLED: &str = "untitled.layout";

/// `text` without the grids that CuTe's `print_layout` draws under each layout.
pub(super) fn without_tables(text: &str) -> String {
    if !text.lines().any(|line| line.trim_start().starts_with("+--")) {
        return text.to_owned();
    }
    let is_table = |line: &str| {
        !line.trim().is_empty() && line.chars().all(|c| c.is_ascii_digit() || " +-|".contains(c))
    };
    text.lines().filter(|line| !is_table(line)).flat_map(|line| [line, "\n"]).collect()
}

impl Explorer {
    pub(super) fn apply_theme(&self) {
        self.context.set_theme(match self.preferences.theme {
            ThemeChoice::System => ThemePreference::System,
            ThemeChoice::Light => ThemePreference::Light,
            ThemeChoice::Dark => ThemePreference::Dark,
        });
    }

    fn prefer(&mut self, change: impl Fn(&mut Preferences)) {
        change(&mut self.preferences);
        if let Some(Err(error)) =
            self.state_folder.as_deref().map(|folder| Preferences::update(folder, change))
        {
            self.message = Some((error.to_string(), true));
        }
    }

    fn remember_file(&mut self) {
        let path =
            self.session.as_ref().and_then(|session| session.document.path()).filter(|path| path.exists());
        if let Some(path) = path.map(ToOwned::to_owned) {
            self.prefer(|preferences| preferences.remember(&path));
        }
    }

    /// With no target, a file of kernels opens on an overview.
    pub(super) fn start_session(&mut self, document: Document, target: Option<Target>) {
        self.session = Some(Session::new(&self.context, document, target));
        self.drafted = None;
        self.remember_file();
    }

    /// Goes to `destination`, whatever becomes of the document.
    fn leave(&mut self, destination: Destination) -> Result<(), Error> {
        let document = match &destination {
            Destination::Gallery | Destination::Quit => None,
            Destination::File(path) => Some(Document::open(path)?),
            Destination::Example(number) => {
                EXAMPLES.get(*number).map(|example| Document::untitled(example.file, example.text))
            }
            Destination::Orphan(number) => {
                self.orphans.get(*number).map(|orphan| Document::restore(&orphan.draft))
            }
            Destination::Worksheet(text) => {
                let mut document = Document::untitled(UNTITLED, "");
                document.replace(text);
                self.context.memory_mut(|memory| memory.request_focus(editor::id()));
                Some(document)
            }
        };
        self.runner.cancel();
        (self.session, self.updates, self.message) = (None, None, None);
        if let Some(document) = document {
            // An example opens on what its card shows.
            self.start_session(
                document,
                matches!(destination, Destination::Example(_)).then(Target::default),
            );
        }
        self.keep_draft();
        match destination {
            Destination::Quit => {
                self.may_close = true;
                self.context.send_viewport_cmd(ViewportCommand::Close);
            }
            Destination::Orphan(number) => {
                // The old draft goes only once this window's own is safe.
                self.drafts.as_mut().map_or(Ok(()), |drafts| drafts.flush())?;
                self.perform(Command::DiscardOrphan(number))?;
            }
            _ => {}
        }
        Ok(())
    }

    fn choose(&mut self, purpose: Purpose, name: String) {
        let document = self.session.as_ref().and_then(|session| session.document.path());
        let near =
            document.or(self.preferences.recent.first().map(AsRef::as_ref)).and_then(|path| path.parent());
        self.dialog = Some(Dialog::Choose(Chooser::new(purpose, near, name)));
    }

    fn theme(&self) -> Theme {
        if self.context.theme() == egui::Theme::Dark { Theme::DARK } else { Theme::LIGHT }
    }

    pub(super) fn perform(&mut self, command: Command) -> Result<(), Error> {
        let document = self.session.as_ref().map(|session| &session.document);
        let takes_pastes = self.updates.is_none()
            && document.is_some_and(|document| document.language() == Language::Worksheet);
        match command {
            Command::Leave(destination) if document.is_some_and(Document::is_modified) => {
                self.dialog = Some(Dialog::Unsaved(destination));
            }
            Command::Leave(destination) | Command::Abandon(destination) => self.leave(destination)?,
            Command::Paste(text) if !takes_pastes => {
                self.perform(Command::Leave(Destination::Worksheet(text)))?
            }
            Command::ChooseFile => self.choose(Purpose::Open, String::new()),
            Command::DiscardOrphan(number) if number < self.orphans.len() => {
                self.orphans.remove(number).discard()
            }
            Command::SetTheme(theme) => {
                self.prefer(|preferences| preferences.theme = theme);
                self.apply_theme();
            }
            Command::ShowKeys => self.dialog = Some(Dialog::Keys),
            Command::Export(path, scene) => {
                render::write(&scene, &path)?;
                self.message = Some((format!("Exported {}", path.display()), false));
            }
            command => self.perform_on_document(command)?,
        }
        Ok(())
    }

    fn perform_on_document(&mut self, command: Command) -> Result<(), Error> {
        let (theme, is_mirror) = (self.theme(), self.updates.is_some());
        let Some(session) = &mut self.session else { return Ok(()) };
        let focus = |id| self.context.memory_mut(|memory| memory.request_focus(id));
        let document = &mut session.document;
        match command {
            Command::Select(position) => session.select(position, true),
            Command::Follow(position) => session.follow(position),
            Command::SelectLine(line) => session.seek(Target::at(line), false),
            Command::SelectNeighbour(by) => session.select_neighbour(by),
            Command::ShowOverview(kernel) => session.show_overview(kernel),
            Command::ChooseInstance(instance) => session.choose(instance),
            Command::Search => focus(list::search_id()),
            Command::SwitchTab(position) => session.viewer.switch(position),
            Command::GoToFault => session.viewer.go_to_fault(),
            Command::GoToPlace => focus(viewer::place_id()),
            Command::FocusEditor => focus(editor::id()),
            Command::FocusPicture => focus(canvas::id()),
            Command::RunOnGpu => {
                if let Some((details, mut scope)) = session.details(&mut self.runner) {
                    details.run_on_gpu(&mut scope);
                }
            }
            Command::ChooseExport | Command::ChooseChartExport => {
                let sheet = if command == Command::ChooseExport {
                    session.viewer.sheet(&theme)
                } else {
                    session.details.chart(&theme)
                };
                let sheet = sheet.ok_or_else(|| Error::NotFound("there is no picture to export".into()))?;
                let name = std::path::Path::new(&document.name()).with_extension("svg").display().to_string();
                self.choose(Purpose::Export(sheet), name);
            }
            // The editor that is being followed owns the text and its file.
            _ if is_mirror => {}
            Command::Typed(text) => {
                document.typed(&text);
                self.message.take_if(|(_, is_failure)| !*is_failure);
            }
            Command::Apply(fix) => document.replace(&fix.apply(document.text())),
            Command::Paste(text) => {
                let gap =
                    if document.text().is_empty() || document.text().ends_with('\n') { "" } else { "\n" };
                document.replace(&format!("{}{gap}{}\n", document.text(), text.trim_end()));
                let last = document.text().lines().count() as u32;
                session.seek(Target::at(last), true);
            }
            Command::Undo | Command::Redo => {
                document.step(command == Command::Undo).inspect(|&byte| session.editor.jump_to(byte));
            }
            Command::Reload => document.reload()?,
            Command::Save if document.path().is_some() => document.save().and_then(|()| self.saved())?,
            Command::Overwrite => document.overwrite().and_then(|()| self.saved())?,
            Command::SaveAs(path) => document.save_as(&path).and_then(|()| self.saved())?,
            Command::Save | Command::ChooseSaveAs => {
                let name = document.name();
                self.choose(Purpose::SaveAs, name);
            }
            _ => {}
        }
        Ok(())
    }

    fn saved(&mut self) -> Result<(), Error> {
        self.message = Some(("Saved".into(), false));
        self.remember_file();
        self.after_saving.take().map_or(Ok(()), |destination| self.leave(destination))
    }
}

#[cfg(test)]
mod tests {
    use super::without_tables;

    #[test]
    fn a_printed_table_leaves_its_layout_and_other_text_is_untouched() {
        let printed = "(_2,_2):(_1,_2)\n      0   1 \n    +---+---+\n 0  | 0 | 2 |\n    +---+---+\n";
        assert_eq!(without_tables(printed), "(_2,_2):(_1,_2)\n");
        assert_eq!(without_tables("n = 4\n1 + 2"), "n = 4\n1 + 2");
    }
}
