//! The window: a menu bar and notices over either the gallery or one open document.

mod actions;
mod canvas;
mod command;
mod details;
mod dialog;
mod editor;
mod highlight;
mod home;
mod list;
mod menu;
mod picker;
mod results;
mod session;
mod style;
mod viewer;

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, TryRecvError};

use command::{Command, Destination};
use dialog::Dialog;
use egui::{Context, Event, Panel, Ui, ViewportCommand};
use home::Home;
use session::Session;
use stridewise_core::Language;
use style::Palette;

use crate::background::{self, Update};
use crate::document::{Document, Drafts, Orphan, Preferences};
use crate::runner::Runner;
use crate::{Error, Launch, Target};

/// The explorer, for a window that someone else has opened. [`explore`](crate::explore) opens its own.
pub struct Explorer {
    context: Context,
    /// Nothing while the gallery is shown.
    session: Option<Session>,
    home: Home,
    runner: Runner,
    dialog: Option<Dialog>,
    /// The outcome of the last command, and whether it is a failure.
    message: Option<(String, bool)>,
    state_folder: Option<PathBuf>,
    preferences: Preferences,
    drafts: Option<Drafts>,
    /// The revision of the document that the draft was last brought up to.
    drafted: Option<u64>,
    orphans: Vec<Orphan>,
    /// The editor that supplies the text, while it does.
    updates: Option<Receiver<serde_json::Result<Update>>>,
    /// Where to go once the document is saved.
    after_saving: Option<Destination>,
    title: String,
    may_close: bool,
}

/// Lets another thread ask for a frame.
fn waker(context: &Context) -> impl Fn() + Send + Sync + Clone + 'static {
    let context = context.clone();
    move || context.request_repaint()
}

fn unreadable_drafts(paths: &[PathBuf]) -> String {
    let names: Vec<_> = paths.iter().map(|path| format!("`{}`", path.display())).collect();
    format!("Unsaved text that is damaged, or from a later stridewise, is left in {}.", names.join(", "))
}

impl Explorer {
    /// Styles `context` and opens what `launch` names.
    pub fn new(context: &Context, launch: Launch) -> Result<Self, Error> {
        let Launch { file, target, updates, state_folder, worker } = launch;
        // A new worksheet is often begun by naming it; a source file that is missing is a slip.
        let may_be_new = |path| updates.is_some() || Language::of_path(path) == Some(Language::Worksheet);
        let open = |path| if may_be_new(path) { Document::open_or_start(path) } else { Document::open(path) };
        let document = file.as_deref().map(open).transpose()?;
        let document =
            document.or_else(|| updates.is_some().then(|| Document::untitled(actions::UNTITLED, "")));
        if let Some(folder) = &state_folder {
            // Earlier releases left it open to all. If this fails, so does the first write, with a message.
            _ = stridewise_host::make_private(folder);
        }
        let (orphans, unreadable) = state_folder.as_deref().map(Orphan::all).unwrap_or_default();
        style::install(context);
        let mut explorer = Self {
            context: context.clone(),
            session: None,
            home: Home::new(context),
            runner: Runner::new(worker, waker(context)),
            dialog: None,
            message: (!unreadable.is_empty()).then(|| (unreadable_drafts(&unreadable), true)),
            preferences: state_folder.as_deref().map(Preferences::load).unwrap_or_default(),
            drafts: state_folder.as_deref().map(|folder| Drafts::new(folder, waker(context))),
            drafted: None,
            orphans,
            state_folder,
            updates: updates.map(|input| background::follow(input, waker(context))),
            after_saving: None,
            title: String::new(),
            may_close: false,
        };
        explorer.apply_theme();
        if let Some(document) = document {
            explorer.start_session(document, (target != Target::default()).then_some(target));
        }
        Ok(explorer)
    }

    /// Whether an analysis or a run is under way, after which the window will change by itself.
    pub fn is_busy(&self) -> bool {
        let is_busy = |session: &Session| session.is_busy() || session.viewer.is_playing();
        self.runner.is_busy() || self.session.as_ref().map_or(self.home.is_busy(), is_busy)
    }

    /// Draws one frame into `ui`, and acts on its input.
    pub fn show(&mut self, ui: &mut Ui) {
        self.take_news();
        let mut commands = self.input();
        let palette = Palette::of(ui);
        Panel::top("menu")
            .frame(style::filled(palette.panel, 10, 6))
            .show(ui, |ui| menu::bar(ui, self, &mut commands));
        menu::notices(ui, self, &mut commands);
        match &mut self.session {
            Some(session) => session.show(ui, &mut self.runner, self.updates.is_some(), &mut commands),
            None => self.home.show(ui, &self.preferences.recent, &mut commands),
        }
        self.show_dialog(&mut commands);

        if !commands.is_empty() {
            self.context.request_repaint();
        }
        for command in commands {
            if let Err(error) = self.perform(command) {
                (self.message, self.after_saving) = (Some((error.to_string(), true)), None);
            }
        }
        self.session.iter_mut().for_each(Session::request_analysis);
        self.keep_draft();
        let title = match self.session.as_ref().map(|session| &session.document) {
            Some(document) => {
                format!("{}{} - stridewise", document.name(), if document.is_modified() { "*" } else { "" })
            }
            None => "stridewise".into(),
        };
        if title != self.title {
            self.context.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }

    /// Commands that come from keys, the clipboard, dropped files and the window manager.
    fn input(&self) -> Vec<Command> {
        let mut commands = Vec::new();
        if self.context.input(|input| input.viewport().close_requested()) && !self.may_close {
            self.context.send_viewport_cmd(ViewportCommand::CancelClose);
            commands.push(Command::Leave(Destination::Quit));
        }
        if self.dialog.is_some() {
            return commands;
        }
        let in_editor = self.context.memory(|memory| memory.has_focus(editor::id()));
        let in_field = self.context.text_edit_focused();
        commands.extend(command::pressed(&self.context, in_field && !in_editor));
        self.context.input_mut(|input| {
            for event in &mut input.events {
                match event {
                    Event::Paste(text) if !in_field => {
                        commands.push(Command::Paste(actions::without_tables(text)))
                    }
                    Event::Paste(text) if in_editor => *text = actions::without_tables(text),
                    _ => {}
                }
            }
            let dropped = input.raw.dropped_files.first().map(|file| file.path().to_owned());
            commands.extend(dropped.map(|path| Command::Leave(Destination::File(path))));
        });
        commands
    }

    /// Takes in what the editor, the disk and the analysis have to say.
    fn take_news(&mut self) {
        let Some(session) = &mut self.session else { return };
        while let Some(updates) = &self.updates {
            match updates.try_recv() {
                Ok(Ok(Update { text, line, name })) => {
                    text.inspect(|text| session.document.mirror(text));
                    if line.is_some() || name.is_some() {
                        session.seek(Target { line, name }, true);
                    }
                }
                Ok(Err(error)) => {
                    self.message = Some((format!("an update from the editor is malformed: {error}"), true))
                }
                Err(TryRecvError::Empty) => break,
                Err(TryRecvError::Disconnected) => self.updates = None,
            }
        }
        if let Err(error) = session.follow_disk(self.updates.is_some()) {
            self.message = Some((error.to_string(), true));
        }
        if let Err(error) = session.receive_analysis() {
            self.message = Some((error.to_string(), true));
        }
    }

    fn keep_draft(&mut self) {
        let Some(drafts) = &mut self.drafts else { return };
        let document = self.session.as_ref().map(|session| &session.document);
        let revision = document.map(Document::revision);
        if std::mem::replace(&mut self.drafted, revision) != revision {
            drafts.keep(document.and_then(Document::draft));
        }
        if let Some(error) = drafts.failure() {
            self.message = Some((format!("unsaved text will not survive a crash: {error}"), true));
        }
    }
}

impl eframe::App for Explorer {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.show(ui);
    }
}
