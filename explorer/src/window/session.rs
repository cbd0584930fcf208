//! One open document, its analysis, and what is selected in it.

use egui::{CentralPanel, Context, Frame, Panel, Ui};
use stridewise_core::{Analysis, Cancel, Configuration, InstanceId, Language, Source};
use stridewise_host::Workspace;

use super::command::Command;
use super::details::{Details, Scope};
use super::editor::{Editor, Marks};
use super::list::{List, Listed};
use super::picker::Picker;
use super::style::{self, Palette};
use super::viewer::Viewer;
use super::waker;
use crate::Error;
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
    analyst: Latest<(Source, Vec<InstanceId>, String, Cancel), Analysed>,
    cancel: Cancel,
    watch: Watch,
    /// The revision of the document that was last sent to be analysed.
    requested: Option<u64>,
    analysis: Option<Analysis>,
    /// Why there is no analysis of the present text.
    pub failure: Option<String>,
    entries: Vec<Entry>,
    list: List,
    selected: Option<usize>,
    /// The kernel that the picker names.
    kernel: Option<usize>,
    /// The instances that were picked, the latest first.
    chosen: Vec<InstanceId>,
    /// Values for inputs, as they would follow `stridewise: assume`, and as they stand in their field.
    stated: String,
    being_stated: String,
    /// What the window was opened with, until that has been looked for.
    opened_with: Option<Target>,
    /// What to select once the present text is analysed, and whether to scroll the text to it.
    wanted: Option<(Target, bool)>,
    must_reveal: bool,
    /// The window's width in the last frame, and the text's share of it.
    widths: Option<[f32; 2]>,
}

impl Session {
    pub fn new(context: &Context, document: Document, target: Option<Target>) -> Self {
        let workspace = Workspace::new();
        let analyse = move |(source, chosen, stated, cancel): (Source, Vec<InstanceId>, String, Cancel)| {
            let analysis = workspace.analyze(&source, |options| {
                (options.cancel, options.search_for_fixes, options.skip_facts) = (cancel, true, true);
                (options.shown, options.traced_block) = (Some(chosen.clone()), Some([0; 3]));
                if !stated.trim().is_empty() {
                    let stand_in = || Configuration::new("Assume", Vec::new());
                    options.configurations.extend(options.configurations.is_empty().then(stand_in));
                    options.configurations.iter_mut().for_each(|it| it.assume.push(stated.clone()));
                }
            })?;
            let mut entries = outline::entries(&analysis);
            outline::add_overviews(&analysis, &chosen, &mut entries);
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
            list: List::default(),
            selected: None,
            kernel: None,
            chosen: Vec::new(),
            stated: String::new(),
            being_stated: String::new(),
            wanted: target.clone().map(|target| (target, true)),
            opened_with: target.filter(|target| *target != Target::default()),
            must_reveal: false,
            widths: None,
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
    pub fn follow_disk(&mut self, is_mirror: bool) -> Result<(), Error> {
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
            self.analyst.ask((
                self.document.source(),
                self.chosen.clone(),
                self.stated.clone(),
                self.cancel.clone(),
            ));
        }
    }

    /// Takes in the analysis of the present text, if it has come back. It fails if the window was opened
    /// on something that the text lacks.
    pub fn receive_analysis(&mut self) -> Result<(), Error> {
        self.request_analysis();
        let Some(answer) = self.analyst.answer() else { return Ok(()) };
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
        let asked = self.opened_with.take().filter(|_| self.analysis.is_some() && !self.entries.is_empty());
        asked.map_or(Ok(()), |target| target.require(&self.entries).map(drop))
    }

    /// Finds in a new analysis what was asked for, or else what was selected.
    fn reselect(&mut self) {
        let (wanted, jump) = self.wanted.take().unzip();
        let shown =
            self.viewer.entry().map(|entry| Target { line: Some(entry.line), ..Target::named(&entry.label) });
        let jump =
            jump.or(self.viewer.entry().is_none().then_some(self.document.language() != Language::Worksheet));
        let overview = || outline::overview(self.analysis.as_ref()?, &self.entries, &Target::default()).ok();
        let overview = overview().filter(|&at| {
            self.entries[at].overview.as_ref().is_some_and(|it| !it.0.is_empty() || !it.0.missing.is_empty())
        });
        let known = [wanted, shown].into_iter().flatten().find_map(|target| target.find(&self.entries));
        self.selected = known.or(overview).or_else(|| Target::default().find(&self.entries));
        let kernels =
            self.entries.iter().filter(|entry| entry.overview.is_some()).filter_map(|entry| entry.kernel);
        self.kernel = kernels.clone().find(|&own| Some(own) == self.kernel).or(kernels.min());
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
        (self.selected, self.must_reveal) = (Some(position), entry.overview.is_none());
        self.kernel = entry.kernel.filter(|&kernel| self.overview_of(kernel).is_some()).or(self.kernel);
        self.details.forget_run();
    }

    pub fn select(&mut self, position: usize, jump: bool) {
        if position < self.entries.len() && self.selected != Some(position) {
            self.viewer.close();
            self.open(position, jump);
        }
    }

    /// Opens a part of the overview, on its journey if it has one.
    pub fn follow(&mut self, position: usize) {
        self.select(position, true);
        self.viewer.open_journey();
    }

    pub fn select_neighbour(&mut self, by: isize) {
        let order =
            self.list.order(&Listed { entries: &self.entries, selected: self.selected, kernel: self.kernel });
        let row = order.iter().position(|&position| Some(position) == self.selected);
        if let Some(&position) = order.get(row.map_or(0, |row| row.saturating_add_signed(by))) {
            self.select(position, true);
        }
    }

    fn overview_of(&self, kernel: usize) -> Option<usize> {
        self.entries.iter().position(|entry| entry.overview.is_some() && entry.kernel == Some(kernel))
    }

    pub fn has_overview(&self) -> bool {
        self.kernel.is_some()
    }

    pub fn is_on_overview(&self) -> bool {
        self.selected_entry().is_some_and(|entry| entry.overview.is_some())
    }

    /// Of this kernel, or else of the present one.
    pub fn show_overview(&mut self, kernel: Option<usize>) {
        if let Some(position) = kernel.or(self.kernel).and_then(|kernel| self.overview_of(kernel)) {
            self.select(position, true);
        }
    }

    /// Takes all values from this instance, wherever it has them.
    pub fn choose(&mut self, instance: InstanceId) {
        self.chosen.retain(|other| *other != instance);
        self.chosen.insert(0, instance);
        self.requested = None;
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
        let entry = self
            .entries
            .get(self.selected?)
            .filter(|entry| entry.overview.is_none() && !self.viewer.is_on_journey())?;
        Some((&mut self.details, Scope { entry, entries: &self.entries, viewer: &mut self.viewer, runner }))
    }

    pub fn show(&mut self, ui: &mut Ui, runner: &mut Runner, read_only: bool, commands: &mut Vec<Command>) {
        let (palette, width) = (Palette::of(ui), ui.available_width());
        let left = Panel::left("document")
            .resizable(true)
            .default_size((width * 0.35).round())
            .size_range(240.0..=(width - 520.0).max(240.0));
        // The text keeps its share of a window that is resized.
        let left = match self.widths {
            Some([window, share]) if window != width => {
                left.exact_size((share * width).round().min(width - 520.0).max(240.0))
            }
            _ => left,
        };
        left.frame(Frame::new().fill(palette.page)).show(ui, |ui| {
            let is_kept = |&[window, share]: &[f32; 2]| {
                window != width || (share * width - ui.available_width()).abs() < 3.0
            };
            self.widths = Some([
                width,
                self.widths.filter(is_kept).map_or(ui.available_width() / width, |[_, share]| share),
            ]);
            let most = (ui.available_height() - 120.0).max(60.0);
            let share = if self.document.language() == Language::Worksheet { 0.33 } else { 0.42 };
            let height = (ui.available_height() * share).round();
            let list = Panel::bottom("list").resizable(true).default_size(height).size_range(60.0..=most);
            list.frame(style::filled(palette.panel, 6, 6)).show(ui, |ui| {
                let listed = Listed { entries: &self.entries, selected: self.selected, kernel: self.kernel };
                self.list.show(ui, &listed, std::mem::take(&mut self.must_reveal), commands);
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
            let can_fix = !read_only && !self.is_busy();
            if let Some((analysis, kernel)) = self.analysis.as_ref().zip(self.kernel) {
                let (kernels, is_on_overview) = (&analysis.kernels, self.is_on_overview());
                let picker = Picker { kernels, kernel, chosen: &self.chosen, is_on_overview };
                Panel::top("picker")
                    .frame(style::filled(palette.panel, 10, 5))
                    .show(ui, |ui| picker.show(ui, commands));
            }
            self.ask_for_inputs(ui);
            if let Some(entry) = self.selected_entry().filter(|entry| entry.overview.is_none()) {
                let wash = entry
                    .severity()
                    .map_or(palette.page, |severity| palette.tint(palette.severity(severity)));
                Panel::top("header")
                    .frame(style::filled(wash, 14, 8))
                    .show(ui, |ui| self.header(ui, entry, can_fix, commands));
            }
            self.details.synchronise(&mut self.viewer, runner);
            if let Some((details, mut scope)) = self.details(runner) {
                details.show(ui, &mut scope, commands);
            }
            if self.analysis.is_none() {
                if self.is_busy() && self.document.language() != Language::Worksheet {
                    style::centred_note(ui, "Following the file and the code that launches its kernels…");
                }
                return;
            }
            if self.entries.is_empty() && self.document.language() != Language::Worksheet {
                style::centred_note(ui, "There is no layout and no finding to show.");
            } else {
                self.viewer.show(ui, &self.entries, can_fix, commands);
            }
        });
    }

    /// Over an overview that lacks some: a field for their values, which changes no file.
    fn ask_for_inputs(&mut self, ui: &mut Ui) {
        let missing =
            self.selected_entry().and_then(|entry| Some(entry.overview.as_deref()?.0.missing.clone()));
        let Some(missing) = missing.filter(|missing| !missing.is_empty() || !self.stated.is_empty()) else {
            return;
        };
        let palette = Palette::of(ui);
        Panel::top("inputs").frame(style::filled(palette.page, 14, 6)).show(ui, |ui| {
            if !missing.is_empty() {
                let words = format!("Nothing gives a value to `{}`.", missing.join("`, `"));
                ui.label(style::prose(ui, &words, palette.text));
            }
            ui.horizontal(|ui| {
                let label = ui.weak("Assume");
                let field =
                    style::field(ui, &mut self.being_stated, "head_dim = 128, dtype = cutlass.Float16");
                let field = ui.add(field.desired_width(f32::INFINITY)).labelled_by(label.id);
                if field.lost_focus() && self.stated != self.being_stated {
                    (self.stated, self.requested) = (self.being_stated.clone(), None);
                }
            });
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
