//! The drawer under the picture: properties, explanation, runs and their CUDA.

use egui::{Align, ComboBox, Layout, Panel, ProgressBar, ScrollArea, Ui};
use stridewise_core::scene::{Scene, Theme, View};
use stridewise_core::{Device, Language, RunError, RunOptions};

use super::command::Command;
use super::highlight::highlight;
use super::results;
use super::style::{self, Palette};
use super::viewer::{Mismatches, Viewer};
use crate::outline::Entry;
use crate::render::chart;
use crate::runner::{Finished, Outcome, Runner, Task};

const EXPORTED_CHART_WIDTH: f32 = 760.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Page {
    #[default]
    Properties,
    Explanation,
    Run,
    Speed,
    Cuda,
}

#[derive(Default)]
pub(super) struct Details {
    page: Page,
    /// What was last started, and for which values.
    task: Option<(Task, Vec<(String, i128)>)>,
    finished: Option<Finished>,
    /// The labels of the layouts whose copies are to be timed, besides the selected one.
    rivals: Vec<String>,
    /// The bytes in an element of those copies; nothing until it is chosen.
    element_bytes: Option<u32>,
}

/// What the drawer shows the details of, and what it may change.
pub(super) struct Scope<'a> {
    pub entry: &'a Entry,
    pub entries: &'a [Entry],
    pub viewer: &'a mut Viewer,
    pub runner: &'a mut Runner,
}

impl Details {
    /// A result is about one text and one entry, and must not outlive them.
    pub fn forget_run(&mut self) {
        (self.task, self.finished) = (None, None);
        if matches!(self.page, Page::Run | Page::Cuda) {
            self.page = Page::Properties;
        }
    }

    /// Runs the selected check; in a comparison, times the copies out of both layouts.
    pub fn run_on_gpu(&mut self, scope: &mut Scope) {
        if let Some(other) = scope.viewer.other().filter(|other| !self.rivals.contains(&other.label)) {
            self.rivals.push(other.label.clone());
        }
        let mut options = RunOptions::default();
        options.values = scope.viewer.chosen_inputs();
        let task = if scope.viewer.other().is_some() || self.page == Page::Speed {
            let rivals = self.rivals.iter().filter(|label| **label != scope.entry.label);
            let rivals = rivals.filter_map(|label| scope.entries.iter().find(|entry| entry.label == *label));
            let named = [scope.entry]
                .into_iter()
                .chain(rivals)
                .filter_map(|entry| Some((entry.label.clone(), entry.value.clone()?)));
            self.page = Page::Speed;
            Task::Copies(named.collect(), self.element_bytes(scope.entry), options)
        } else {
            self.page = Page::Run;
            let trial = scope.entry.finding.as_ref().and_then(|finding| finding.subject.as_ref()?.trial());
            match scope.viewer.subject() {
                _ if let Some(trial) = trial => Task::Trial(trial),
                Some((View::Banks | View::Workbench, access)) => Task::Banks(access),
                shown => {
                    let shown = shown.map(|(view, subject)| (Some(view), subject));
                    let others = scope.entry.subjects.iter().map(|subject| (None, subject.clone()));
                    Task::Check(shown.into_iter().chain(others).collect(), options)
                }
            }
        };
        self.start(task, Device::Gpu, scope);
    }

    fn element_bytes(&self, entry: &Entry) -> u32 {
        let own =
            entry.value.as_ref().and_then(|value| value.element()).map(|element| element.bits().div_ceil(8));
        self.element_bytes.or(own).unwrap_or(4)
    }

    fn start(&mut self, task: Task, device: Device, scope: &mut Scope) {
        (self.task, self.finished) = (Some((task.clone(), scope.viewer.chosen_inputs())), None);
        scope.viewer.mark_mismatches(None);
        scope.runner.start(task, device);
    }

    /// Takes in a finished run, and stops one that is no longer wanted.
    pub fn synchronise(&mut self, viewer: &mut Viewer, runner: &mut Runner) {
        if self.task.as_ref().is_some_and(|(_, values)| *values != viewer.chosen_inputs()) {
            self.forget_run();
        }
        if self.task.is_none() {
            runner.cancel();
        }
        let Some(finished) = runner.finished() else { return };
        // Only in these views is a cell's index the index that the check counts.
        if let Ok(Outcome::Checked { report, view: Some(view), .. }) = &finished.outcome
            && matches!(view, View::Composition | View::Map | View::Swizzle | View::Allocation)
        {
            let found = report.principal();
            let device = found.card.clone().unwrap_or_else(|| "the CPU".into());
            let elements = found.positions.iter().map(|&index| index.into()).collect();
            viewer.mark_mismatches(Some(Mismatches { view: *view, device, elements }));
        }
        self.finished = Some(finished);
    }

    /// The last run's chart, to export.
    pub fn chart(&self, theme: &Theme) -> Option<Scene> {
        let bars = results::bars(self.finished.as_ref()?.outcome.as_ref().ok()?)?;
        Some(chart::bars(&bars, [EXPORTED_CHART_WIDTH, 90.0 + 60.0 * bars.groups.len() as f32], theme))
    }

    pub fn show(&mut self, ui: &mut Ui, scope: &mut Scope, commands: &mut Vec<Command>) {
        let explanation = explanation(scope);
        let is_check = matches!(self.task, Some((Task::Check(..) | Task::Banks(_) | Task::Trial(_), _)));
        let pages = [
            (Page::Properties, "Properties", true),
            (Page::Explanation, "Explanation", !explanation.is_empty()),
            (Page::Speed, "Speed", scope.entry.value.is_some() && scope.entry.finding.is_none()),
            (Page::Run, "Result", is_check),
            (Page::Cuda, "CUDA", self.finished.as_ref().is_some_and(|finished| finished.cuda.is_some())),
        ];
        if !pages.iter().any(|&(page, _, is_offered)| page == self.page && is_offered) {
            self.page = Page::Properties;
        }
        let height = match self.page {
            Page::Properties => 88.0,
            Page::Explanation => 170.0,
            Page::Run | Page::Cuda => 218.0,
            Page::Speed => 280.0,
        };
        let most = (ui.available_height() - 190.0).max(88.0);
        let panel = Panel::bottom(("details", self.page))
            .resizable(true)
            .default_size(height)
            .size_range(88.0..=most);
        panel.frame(style::filled(Palette::of(ui).panel, 10, 5)).show(ui, |ui| {
            ui.horizontal(|ui| {
                ui.spacing_mut().item_spacing.x = 3.0;
                for (page, name, _) in pages.into_iter().filter(|&(.., is_offered)| is_offered) {
                    if style::tab(ui, page == self.page, name) {
                        self.page = page;
                    }
                }
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| self.page_buttons(ui, commands));
            });
            ui.add_space(2.0);
            ScrollArea::vertical().id_salt(self.page).auto_shrink(false).min_scrolled_height(0.0).show(
                ui,
                |ui| {
                    style::filled(egui::Color32::TRANSPARENT, 8, 0).show(ui, |ui| match self.page {
                        Page::Properties => properties(ui, scope.viewer),
                        Page::Explanation => explanation
                            .iter()
                            .for_each(|line| _ = ui.label(style::prose(ui, line, Palette::of(ui).text))),
                        Page::Run => self.run(ui, scope),
                        Page::Speed => self.speed(ui, scope, commands),
                        Page::Cuda => _ = ui.label(highlight(self.cuda(), Language::Cpp, &Palette::of(ui))),
                    });
                },
            );
        });
    }

    fn cuda(&self) -> &str {
        self.finished.as_ref().and_then(|finished| finished.cuda.as_deref()).unwrap_or("")
    }

    fn page_buttons(&self, ui: &mut Ui, commands: &mut Vec<Command>) {
        let outcome = self.finished.as_ref().and_then(|finished| finished.outcome.as_ref().ok());
        match self.page {
            Page::Cuda if ui.button("Copy the CUDA").clicked() => ui.ctx().copy_text(self.cuda().to_owned()),
            Page::Run | Page::Speed
                if outcome.and_then(results::bars).is_some() && ui.button("Export the chart").clicked() =>
            {
                commands.push(Command::ChooseChartExport);
            }
            _ => {}
        }
    }

    fn speed(&mut self, ui: &mut Ui, scope: &mut Scope, commands: &mut Vec<Command>) {
        ui.horizontal(|ui| {
            let label = ui.label(style::prose(ui, "Copy out of this layout and", Palette::of(ui).text));
            let others =
                format!("{} more", self.rivals.iter().filter(|label| **label != scope.entry.label).count());
            let stay_open = egui::PopupCloseBehavior::CloseOnClickOutside;
            let rivals = ComboBox::from_id_salt("rivals")
                .selected_text(others)
                .close_behavior(stay_open)
                .show_ui(ui, |ui| {
                    let is_rival = |entry: &&Entry| {
                        entry.value.is_some() && entry.finding.is_none() && entry.label != scope.entry.label
                    };
                    for entry in scope.entries.iter().filter(is_rival) {
                        let mut is_chosen = self.rivals.contains(&entry.label);
                        if ui.checkbox(&mut is_chosen, &entry.label).changed() {
                            self.rivals.retain(|label| *label != entry.label);
                            self.rivals.extend(is_chosen.then(|| entry.label.clone()));
                        }
                    }
                });
            rivals.response.labelled_by(label.id);
            let (label, bytes) = (ui.label("in elements of"), self.element_bytes(scope.entry));
            let widths = ComboBox::from_id_salt("element")
                .width(70.0)
                .selected_text(format!("{bytes} B"))
                .show_ui(ui, |ui| {
                    let clicked = [1, 2, 4, 8, 16]
                        .into_iter()
                        .filter(|&width| ui.selectable_label(width == bytes, format!("{width} B")).clicked());
                    self.element_bytes = clicked.last().or(self.element_bytes);
                });
            widths.response.labelled_by(label.id);
            if ui.add_enabled(!scope.runner.is_busy(), egui::Button::new("Time the copies")).clicked() {
                commands.push(Command::RunOnGpu);
            }
        });
        if matches!(self.task, Some((Task::Copies(..), _))) {
            self.run(ui, scope);
        } else {
            ui.weak("Each layout is copied into a compact column-major buffer, by a naive kernel and by a tuned one, and set beside the card's plain copy. Layouts of some hundred MiB give figures that mean something.");
        }
    }

    fn run(&mut self, ui: &mut Ui, scope: &mut Scope) {
        if let Some((stage, done)) = scope.runner.progress() {
            ui.label(format!("Running: {stage}"));
            ui.horizontal(|ui| {
                ui.add(
                    ProgressBar::new(done as f32)
                        .desired_width(320.0)
                        .desired_height(8.0)
                        .fill(Palette::of(ui).accent),
                );
                if ui.button("Cancel").clicked() {
                    scope.runner.cancel();
                    self.finished = Some(Finished { outcome: Err(RunError::Cancelled), cuda: None });
                }
            });
            return;
        }
        let (palette, Some(finished)) = (Palette::of(ui), &self.finished) else { return };
        match &finished.outcome {
            Ok(outcome) => results::show(ui, outcome),
            Err(RunError::Cancelled) => _ = ui.weak("The run was cancelled."),
            Err(error @ RunError::Refused(_)) => {
                _ = ui.label(style::prose(ui, &format!("This cannot be run: {error}"), palette.text))
            }
            Err(error) => {
                ui.label(style::prose(ui, &format!("No result from a GPU: {error}"), palette.warning));
                let task = self.task.as_ref().map(|(task, _)| task.clone());
                let device =
                    alternatives(ui, matches!(task, Some(Task::Check(..))), &mut scope.runner.worker);
                if let Some((task, device)) = task.zip(device) {
                    self.start(task, device, scope);
                }
            }
        }
    }
}

/// The ways to go on without a local GPU. Gives the device that was chosen.
fn alternatives(ui: &mut Ui, cpu_will_do: bool, worker: &mut String) -> Option<Device> {
    let chosen = ui.horizontal_wrapped(|ui| {
        let on_cpu = cpu_will_do && ui.add(style::primary(ui, "Run on the CPU")).clicked();
        let label = ui.label(if cpu_will_do { "or on another machine:" } else { "On another machine:" });
        let field =
            style::field(ui, worker, "ssh gpubox stridewise worker").font(style::CODE).desired_width(230.0);
        let entered = ui.add(field).labelled_by(label.id).lost_focus()
            && ui.input(|input| input.key_pressed(egui::Key::Enter));
        let remotely =
            ui.add_enabled(!worker.trim().is_empty(), egui::Button::new("Run there")).clicked() || entered;
        on_cpu.then_some(Device::Cpu).or(remotely.then_some(Device::Gpu))
    });
    if let Some(path) = stridewise_host::UserSettings::path() {
        let words = format!("To keep a worker's command, write `worker = \"…\"` in `{}`.", path.display());
        ui.label(style::prose(ui, &words, Palette::of(ui).weak));
    }
    chosen.inner
}

/// The picture's steps, then the finding's notes and related places.
fn explanation(scope: &Scope) -> Vec<String> {
    let steps = scope.viewer.picture().map_or(&[][..], |picture| &picture.steps);
    let mut lines: Vec<_> = (1..).zip(steps).map(|(number, step)| format!("{number}.  {step}")).collect();
    if let Some(finding) = &scope.entry.finding {
        lines.extend(
            finding.notes.iter().filter(|note| !steps.contains(note)).map(|note| format!("•  {note}")),
        );
        lines.extend(finding.related.iter().map(|related| {
            let place = &related.location;
            let file = if place.source.path() == finding.location.source.path() {
                "line ".into()
            } else {
                format!("{}:", place.source.path().display())
            };
            format!("•  {file}{}: {}", place.start().line, related.message)
        }));
    }
    lines
}

fn properties(ui: &mut Ui, viewer: &Viewer) {
    let palette = Palette::of(ui);
    let properties = viewer.picture().map_or(&[][..], |picture| &picture.properties);
    if properties.is_empty() {
        ui.weak("There is no layout here to describe.");
    }
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 26.0;
        for (name, value) in properties {
            let mut job = egui::text::LayoutJob::default();
            job.append(
                &format!("{name}\n"),
                0.0,
                egui::TextFormat::simple(egui::FontId::proportional(12.5), palette.weak),
            );
            let value_format = egui::TextFormat::simple(egui::FontId::monospace(14.0), palette.text);
            job.append(value, 0.0, egui::TextFormat { line_height: Some(20.0), ..value_format });
            let galley = ui.fonts_mut(|fonts| fonts.layout_job(job));
            ui.add(egui::Label::new(galley));
        }
    });
}
