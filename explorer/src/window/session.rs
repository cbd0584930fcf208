//! One open document, its analysis, and what is selected in it.

use egui::{CentralPanel, Context, Frame, Panel, Ui};
use stridewise_core::{Analysis, Cancel, Language, Source};
use stridewise_host::Workspace;

use super::command::Command;
use super::details::{Details, Scope};
use super::editor::{Editor, Marks};
use super::style::{self, Palette};
use super::viewer::Viewer;
use super::{list, waker};
use crate::background::{Latest, Watch};
use crate::document::Document;
use crate::outline::{self, Entry, Target};
use crate::runner::Runner;

type Analysed = Result<(Analysis, Vec<Entry>), stridewise_host::Error>;

pub(super) struct Session {
    pub document: Document,
    pub editor: Editor,
    pub viewer: Viewer,
    pub details: Details,
    analyst: Latest<(Source, Cancel), Analysed>,
    cancel: Cancel,
    watch: Watch,
    /// The revision of the document that was last sent to be analysed.
    requested: Option<u64>,
    analysis: Option<Analysis>,
    /// Why there is no analysis of the present text.
    pub failure: Option<String>,
    entries: Vec<Entry>,
    selected: Option<usize>,
    /// What to select once the present text is analysed, and whether to scroll the text to it.
    wanted: Option<(Target, bool)>,
    must_reveal: bool,
}

impl Session {
    pub fn new(context: &Context, document: Document, target: Target) -> Self {
        let workspace = Workspace::new();
        let analyse = move |(source, cancel): (Source, Cancel)| {
            let analysis = workspace
                .analyze(&source, |options| (options.cancel, options.search_for_fixes) = (cancel, true))?;
            let entries = outline::entries(&analysis);
            Ok((analysis, entries))
        };
        Self {
            document,
            editor: Editor::default(),
            viewer: Viewer::default(),
            details: Details::default(),
            analyst: Latest::start(analyse, waker(context)),
            cancel: Cancel::default(),
            watch: Watch::start(waker(context)),
            requested: None,
            analysis: None,
            failure: None,
            entries: Vec::new(),
            selected: None,
            wanted: Some((target, true)),
            must_reveal: false,
        }
    }

    pub fn is_busy(&self) -> bool {
        self.analyst.is_busy() || self.requested != Some(self.document.revision())
    }

    /// How much was determined, for the status line.
    pub fn status(&self) -> Option<String> {
        let coverage = self.analysis.as_ref()?.coverage;
        (coverage.determined < coverage.met)
            .then(|| format!("{} of {} layouts determined", coverage.determined, coverage.met))
    }

    /// Why part of the text was not evaluated.
    pub fn shortfall(&self) -> Option<&str> {
        self.analysis.as_ref()?.incomplete.as_deref()
    }

    /// Follows the disk, unless an editor supplies the text.
    pub fn follow_disk(&mut self, is_mirror: bool) -> Result<(), crate::Error> {
        if !self.watch.saw_a_change() {
            return Ok(());
        }
        if self.analysis.as_ref().is_none_or(|analysis| !analysis.dependencies.is_empty()) {
            self.requested = None;
        }
        if is_mirror { Ok(()) } else { self.document.follow_disk() }
    }

    /// Sends the text to be analysed, if it has changed.
    pub fn request_analysis(&mut self) {
        if self.requested.replace(self.document.revision()) != Some(self.document.revision()) {
            std::mem::take(&mut self.cancel).cancel();
            self.analyst.ask((self.document.source(), self.cancel.clone()));
        }
    }

    /// Takes in the analysis of the present text, if it has come back.
    pub fn receive_analysis(&mut self) {
        self.request_analysis();
        let Some(answer) = self.analyst.answer() else { return };
        let answer = answer
            .map_err(|panic| panic.to_string())
            .and_then(|answer| answer.map_err(|error| error.to_string()));
        self.failure = answer.as_ref().err().cloned();
        let (analysis, entries) = answer.ok().unzip();
        let dependencies = analysis.iter().flat_map(|analysis| analysis.dependencies.clone());
        self.watch.watch(self.document.path().map(Into::into).into_iter().chain(dependencies).collect());

        // Saving, or touching an import, changes nothing that is shown and must not end a run.
        let entries = entries.unwrap_or_default();
        let is_same_text = self
            .analysis
            .as_ref()
            .zip(analysis.as_ref())
            .is_some_and(|(old, new)| old.source.text() == new.source.text());
        let is_same = is_same_text
            && self.entries.iter().map(|entry| &entry.detail).eq(entries.iter().map(|entry| &entry.detail));
        (self.analysis, self.entries) = (analysis, entries);
        if !is_same || self.wanted.is_some() {
            self.reselect();
        }
    }

    /// Finds in a new analysis what was asked for, or else what was selected.
    fn reselect(&mut self) {
        let (wanted, jump) = self.wanted.take().unzip();
        let shown =
            self.viewer.entry().map(|entry| Target { line: Some(entry.line), ..Target::named(&entry.label) });
        let candidates = [wanted, shown, Some(Target::default())];
        self.selected = candidates.into_iter().flatten().find_map(|target| target.find(&self.entries));
        match self.selected {
            Some(position) => self.open(position, jump == Some(true)),
            None => (self.viewer, self.details) = Default::default(),
        }
    }

    fn open(&mut self, position: usize, jump: bool) {
        let entry = &self.entries[position];
        let is_same = self
            .viewer
            .entry()
            .is_some_and(|shown| shown.line == entry.line || (shown.label == entry.label && !jump));
        // While a line is half typed, its last picture is of more use than none.
        if !(is_same && entry.subjects.is_empty() && entry.finding.is_some()) {
            self.viewer.open(entry, &self.entries, is_same);
        }
        if jump {
            self.editor.jump_to(entry.bytes.start);
        }
        (self.selected, self.must_reveal) = (Some(position), true);
        self.details.forget_run();
    }

    pub fn select(&mut self, position: usize, jump: bool) {
        if position < self.entries.len() && self.selected != Some(position) {
            self.viewer.close();
            self.open(position, jump);
        }
    }

    pub fn select_neighbour(&mut self, by: isize) {
        self.select(self.selected.map_or(0, |position| position.saturating_add_signed(by)), true);
    }

    /// Selects `target` now, or when the analysis has caught up with the text.
    pub fn seek(&mut self, target: Target, jump: bool) {
        if self.is_busy() {
            self.wanted = Some((target, jump));
        } else if target.name.is_some() || target.line != self.selected_entry().map(|entry| entry.line) {
            target.find(&self.entries).into_iter().for_each(|position| self.select(position, jump));
        }
    }

    fn selected_entry(&self) -> Option<&Entry> {
        self.entries.get(self.selected?)
    }

    /// The drawer, with what it shows the details of.
    pub fn details<'a>(&'a mut self, runner: &'a mut Runner) -> Option<(&'a mut Details, Scope<'a>)> {
        let entry = self.entries.get(self.selected?)?;
        Some((&mut self.details, Scope { entry, entries: &self.entries, viewer: &mut self.viewer, runner }))
    }

    pub fn show(&mut self, ui: &mut Ui, runner: &mut Runner, read_only: bool, commands: &mut Vec<Command>) {
        let (palette, width) = (Palette::of(ui), ui.available_width());
        let left = Panel::left("document")
            .resizable(true)
            .default_size(446.0)
            .size_range(240.0..=(width - 520.0).max(240.0));
        left.frame(Frame::new().fill(palette.page)).show(ui, |ui| {
            let most = (ui.available_height() - 120.0).max(60.0);
            let list = Panel::bottom("list").resizable(true).default_size(200.0).size_range(60.0..=most);
            list.frame(style::filled(palette.panel, 6, 6)).show(ui, |ui| {
                list::show(ui, &self.entries, self.selected, std::mem::take(&mut self.must_reveal), commands);
            });
            let are_current =
                self.analysis.as_ref().is_some_and(|analysis| analysis.source.text() == self.document.text());
            let marks = Marks {
                entries: &self.entries,
                selected_line: self.selected_entry().map(|entry| entry.line),
                are_current,
            };
            self.editor.show(ui, &self.document, read_only, &marks, commands);
        });
        CentralPanel::no_frame().frame(Frame::new().fill(palette.page)).show(ui, |ui| {
            if let Some(entry) = self.selected_entry() {
                let wash = entry
                    .severity()
                    .map_or(palette.page, |severity| palette.tint(palette.severity(severity)));
                let can_fix = !read_only && !self.is_busy();
                Panel::top("header")
                    .frame(style::filled(wash, 14, 8))
                    .show(ui, |ui| self.header(ui, entry, can_fix, commands));
            }
            self.details.synchronise(&mut self.viewer, runner);
            if let Some((details, mut scope)) = self.details(runner) {
                details.show(ui, &mut scope, commands);
            }
            if self.analysis.is_none() {
                return;
            }
            if self.entries.is_empty() && self.document.language() != Language::Worksheet {
                style::centred_note(ui, "There is no layout and no finding to show.");
            } else {
                self.viewer.show(ui, &self.entries, commands);
            }
        });
    }

    fn header(&self, ui: &mut Ui, entry: &Entry, can_fix: bool, commands: &mut Vec<Command>) {
        let palette = Palette::of(ui);
        let Some(finding) = &entry.finding else {
            ui.add(egui::Label::new(egui::RichText::new(&entry.statement).monospace().size(14.0)).truncate());
            let summary = self.viewer.picture().map_or("", |picture| &picture.summary);
            ui.label(style::prose(ui, summary, palette.weak));
            return;
        };
        ui.horizontal(|ui| {
            style::severity_mark(ui, finding.severity);
            let name = format!("{}[{}]", finding.severity.name(), finding.code);
            ui.label(
                egui::RichText::new(name).monospace().size(13.0).color(palette.severity(finding.severity)),
            );
            let is_outdated = entry.subjects.is_empty() && self.viewer.picture().is_some();
            ui.weak(format!(
                "line {}{}",
                entry.line,
                if is_outdated { "; the picture is of its last value" } else { "" }
            ));
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                let Some(fix) = finding.fixes.first() else { return };
                let button = egui::Button::new(style::prose(ui, &fix.title, palette.text)).truncate();
                let caution = if fix.is_safe {
                    "Undo takes it back."
                } else {
                    "Check that this is what you meant. Undo takes it back."
                };
                if ui.add_enabled(can_fix, button).on_hover_text(caution).clicked() {
                    commands.push(Command::Apply(fix.clone()));
                }
            });
        });
        ui.label(style::prose(ui, &finding.message, palette.text));
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}
