//! What the user can ask for, and the keys that ask for it.

use std::path::PathBuf;

use egui::{Context, Key, KeyboardShortcut, Modifiers};
use stridewise_core::scene::Scene;
use stridewise_core::{Fix, InstanceId};

use crate::document::ThemeChoice;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Command {
    /// Leaves the document, after asking about unsaved text.
    Leave(Destination),
    /// Leaves it without asking.
    Abandon(Destination),
    ChooseFile,
    Save,
    ChooseSaveAs,
    SaveAs(PathBuf),
    /// Settles a conflict with the disk in favour of the disk.
    Reload,
    /// Settles it in favour of the window.
    Overwrite,
    ChooseExport,
    ChooseChartExport,
    Export(PathBuf, Scene),
    DiscardOrphan(usize),
    Typed(String),
    Paste(String),
    Apply(Fix),
    Undo,
    Redo,
    Select(usize),
    /// A part of the overview.
    Follow(usize),
    SelectLine(u32),
    SelectNeighbour(isize),
    /// Of the kernel at this position, or else of the present one.
    ShowOverview(Option<usize>),
    ChooseInstance(InstanceId),
    Search,
    SwitchTab(usize),
    GoToFault,
    GoToPlace,
    FocusEditor,
    FocusPicture,
    RunOnGpu,
    SetTheme(ThemeChoice),
    ShowKeys,
}

/// What takes the place of the document.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Destination {
    Gallery,
    /// A new worksheet with this text.
    Worksheet(String),
    File(PathBuf),
    Example(usize),
    Orphan(usize),
    Quit,
}

const CONTROL_SHIFT: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);

/// Each command that has a key, with its name. Keys with Shift come first, or the plain ones would match.
pub(super) fn bindings() -> Vec<(&'static str, KeyboardShortcut, Command)> {
    let key = KeyboardShortcut::new;
    vec![
        ("Save as…", key(CONTROL_SHIFT, Key::S), Command::ChooseSaveAs),
        ("Redo", key(CONTROL_SHIFT, Key::Z), Command::Redo),
        ("Undo", key(Modifiers::COMMAND, Key::Z), Command::Undo),
        ("Save", key(Modifiers::COMMAND, Key::S), Command::Save),
        (
            "New worksheet",
            key(Modifiers::COMMAND, Key::N),
            Command::Leave(Destination::Worksheet(String::new())),
        ),
        ("Open…", key(Modifiers::COMMAND, Key::O), Command::ChooseFile),
        ("Export picture…", key(Modifiers::COMMAND, Key::E), Command::ChooseExport),
        ("Quit", key(Modifiers::COMMAND, Key::Q), Command::Leave(Destination::Quit)),
        ("Run on GPU", key(Modifiers::COMMAND, Key::R), Command::RunOnGpu),
        ("Go to a coordinate or an offset", key(Modifiers::COMMAND, Key::G), Command::GoToPlace),
        ("Search the list", key(Modifiers::COMMAND, Key::F), Command::Search),
        ("Back to the overview", key(Modifiers::NONE, Key::F4), Command::ShowOverview(None)),
        ("Go to the first fault", key(Modifiers::NONE, Key::F8), Command::GoToFault),
        ("Next in the list", key(Modifiers::ALT, Key::ArrowDown), Command::SelectNeighbour(1)),
        ("Previous in the list", key(Modifiers::ALT, Key::ArrowUp), Command::SelectNeighbour(-1)),
        ("Focus the text", key(Modifiers::NONE, Key::F6), Command::FocusEditor),
        ("Focus the picture", key(Modifiers::NONE, Key::F7), Command::FocusPicture),
        ("Keyboard and mouse", key(Modifiers::NONE, Key::F1), Command::ShowKeys),
    ]
}

/// The commands whose keys were pressed, which no widget then sees.
pub(super) fn pressed(context: &Context, in_other_field: bool) -> Vec<Command> {
    let tabs = [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5, Key::Num6].into_iter().enumerate();
    let tabs =
        tabs.map(|(tab, key)| (KeyboardShortcut::new(Modifiers::COMMAND, key), Command::SwitchTab(tab)));
    let redo = (KeyboardShortcut::new(Modifiers::COMMAND, Key::Y), Command::Redo);
    let all = bindings().into_iter().map(|(_, keys, command)| (keys, command)).chain(tabs).chain([redo]);
    all.filter(|(_, command)| !(in_other_field && matches!(command, Command::Undo | Command::Redo)))
        .filter(|(keys, _)| context.input_mut(|input| input.consume_shortcut(keys)))
        .map(|(_, command)| command)
        .collect()
}
