//! The menu bar, and the notices under it.

use egui::{Align, Button, Color32, Layout, MenuBar, Panel, RichText, Ui};

use super::Explorer;
use super::command::{self, Command, Destination};
use super::session::Session;
use super::style::{self, Palette};
use crate::document::ThemeChoice;

/// A menu item for a command that has a key.
fn item(ui: &mut Ui, wanted: Command, enabled: bool, commands: &mut Vec<Command>) {
    let Some((name, keys, _)) = command::bindings().into_iter().find(|(.., command)| *command == wanted)
    else {
        return;
    };
    if ui.add_enabled(enabled, Button::new(name).shortcut_text(ui.ctx().format_shortcut(&keys))).clicked() {
        commands.push(wanted);
    }
}

pub(super) fn bar(ui: &mut Ui, explorer: &Explorer, commands: &mut Vec<Command>) {
    let (palette, session) = (Palette::of(ui), explorer.session.as_ref());
    let editable = session.map(|session| &session.document).filter(|_| explorer.updates.is_none());
    let picture = session.and_then(|session| session.viewer.picture());
    MenuBar::new().ui(ui, |ui| {
        ui.spacing_mut().button_padding.x = 8.0;
        ui.spacing_mut().item_spacing.x = 2.0;
        ui.menu_button("File", |ui| {
            item(ui, Command::Leave(Destination::Worksheet(String::new())), true, commands);
            item(ui, Command::ChooseFile, true, commands);
            ui.add_enabled_ui(!explorer.preferences.recent.is_empty(), |ui| {
                ui.menu_button("Open recent", |ui| {
                    let clicked = explorer
                        .preferences
                        .recent
                        .iter()
                        .filter(|path| ui.button(path.display().to_string()).clicked());
                    commands.extend(clicked.map(|path| Command::Leave(Destination::File(path.clone()))));
                });
            });
            ui.separator();
            item(ui, Command::Save, editable.is_some(), commands);
            item(ui, Command::ChooseSaveAs, editable.is_some(), commands);
            item(ui, Command::ChooseExport, picture.is_some(), commands);
            ui.separator();
            item(ui, Command::Leave(Destination::Quit), true, commands);
        });
        ui.menu_button("Edit", |ui| {
            item(ui, Command::Undo, editable.is_some_and(|document| document.can_step(true)), commands);
            item(ui, Command::Redo, editable.is_some_and(|document| document.can_step(false)), commands);
        });
        ui.menu_button("View", |ui| {
            item(ui, Command::ShowOverview(None), session.is_some_and(Session::has_overview), commands);
            item(ui, Command::Search, session.is_some(), commands);
            item(ui, Command::GoToPlace, picture.is_some(), commands);
            item(
                ui,
                Command::GoToFault,
                picture.is_some_and(|picture| picture.first_fault.is_some()),
                commands,
            );
            ui.separator();
            let themes = [
                (ThemeChoice::System, "System theme"),
                (ThemeChoice::Light, "Light theme"),
                (ThemeChoice::Dark, "Dark theme"),
            ];
            let clicked = themes
                .into_iter()
                .filter(|(theme, name)| ui.radio(explorer.preferences.theme == *theme, *name).clicked());
            commands.extend(clicked.map(|(theme, _)| Command::SetTheme(theme)));
            ui.separator();
            item(ui, Command::ShowKeys, true, commands);
        });
        let Some(session) = session else { return };
        if ui.button("Gallery").clicked() {
            commands.push(Command::Leave(Destination::Gallery));
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.spacing_mut().item_spacing.x = 10.0;
            ui.spacing_mut().button_padding.x = 12.0;
            let run = ui.add_enabled(
                picture.is_some()
                    && !session.is_on_overview()
                    && !session.viewer.is_on_journey()
                    && !explorer.runner.is_busy(),
                style::primary(ui, "Run on GPU"),
            );
            commands.extend(run.clicked().then_some(Command::RunOnGpu));
            commands.extend(
                ui.add_enabled(picture.is_some(), Button::new("Export"))
                    .clicked()
                    .then_some(Command::ChooseExport),
            );
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                ui.add_space(16.0);
                ui.add(
                    egui::Label::new(RichText::new(session.document.name()).monospace().color(palette.text))
                        .truncate(),
                );
                let remarks = [
                    session.document.is_modified().then(|| "unsaved".to_owned()),
                    explorer.updates.is_some().then(|| "following your editor".to_owned()),
                    session.status(),
                    explorer
                        .message
                        .clone()
                        .filter(|(_, is_failure)| !is_failure)
                        .map(|(message, _)| message),
                ];
                let remarks: Vec<_> = remarks.into_iter().flatten().collect();
                ui.add(egui::Label::new(RichText::new(remarks.join("  ·  ")).weak()).truncate());
            });
        });
    });
}

/// A band of words and buttons across the window. Gives the position of the button that was clicked.
fn notice(ui: &mut Ui, id: &str, color: Color32, words: &str, buttons: &[&str]) -> Option<usize> {
    let palette = Palette::of(ui);
    let row = |ui: &mut Ui| {
        ui.label(style::prose(ui, words, palette.text));
        let clicked: Vec<_> = buttons.iter().map(|name| ui.button(*name).clicked()).collect();
        clicked.iter().position(|&clicked| clicked)
    };
    Panel::top(id)
        .frame(style::filled(palette.tint(color), 14, 6))
        .show(ui, |ui| ui.horizontal_wrapped(row).inner)
        .inner
}

pub(super) fn notices(ui: &mut Ui, explorer: &mut Explorer, commands: &mut Vec<Command>) {
    let palette = Palette::of(ui);
    if let Some(orphan) = explorer.orphans.first() {
        let words = format!(
            "A window that did not close properly left unsaved text of `{}`.",
            orphan.draft.path.display()
        );
        let choice = notice(ui, "orphan", palette.accent, &words, &["Restore", "Discard it"]);
        commands.extend(choice.map(|choice| {
            if choice == 0 { Command::Leave(Destination::Orphan(0)) } else { Command::DiscardOrphan(0) }
        }));
    }
    let session = explorer.session.as_ref();
    let in_conflict = session.filter(|session| session.document.in_conflict());
    if let Some(session) = in_conflict {
        let words =
            format!("`{}` has changed on disk, and you have unsaved changes.", session.document.name());
        let choice = notice(
            ui,
            "conflict",
            palette.warning,
            &words,
            &["Take the disk's version", "Overwrite it with mine"],
        );
        commands.extend(choice.map(|choice| if choice == 0 { Command::Reload } else { Command::Overwrite }));
    }
    if let Some(failure) = session.and_then(|session| session.failure.as_ref()) {
        notice(ui, "failure", palette.fault, failure, &[]);
    }
    if let Some(reason) = session.and_then(Session::shortfall) {
        notice(ui, "shortfall", palette.warning, &format!("Not all of this was evaluated: {reason}"), &[]);
    }
    if let Some((message, true)) = &explorer.message
        && notice(ui, "message", palette.fault, message, &["Dismiss"]).is_some()
    {
        explorer.message = None;
    }
}
