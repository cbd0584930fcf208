//! The views of the selected entry: their tabs and controls, the picture, and the line that reads it out.

use egui::{Align, ComboBox, Id, Layout, Panel, RichText, Slider, Ui};
use stridewise_core::scene::{Body, Choices, Control, Picture, Scene, Spot, Theme, View};
use stridewise_core::{Journeys, Subject, Workbench};

use super::canvas::{self, Canvas, Move};
use super::command::Command;
use super::style::{self, Palette};
use super::waker;
use crate::background::Latest;
use crate::outline::{Entry, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tab {
    View(View),
    Compare,
}

impl Tab {
    fn name(self) -> &'static str {
        match self {
            Tab::View(view) => view.name(),
            Tab::Compare => "Compare",
        }
    }
}

/// The elements of one view's subject that a run on some device found wrong.
pub(super) struct Mismatches {
    pub view: View,
    pub device: String,
    pub elements: Vec<i128>,
}

#[derive(Default)]
pub(super) struct Viewer {
    entry: Option<Entry>,
    tabs: Vec<Tab>,
    tab: Option<Tab>,
    choices: Choices,
    /// The other side of a comparison.
    other: Option<Entry>,
    picture: Option<Result<Picture, String>>,
    mismatches: Option<Mismatches>,
    canvas: Canvas,
    place: String,
    place_error: Option<String>,
    /// Words about what was last asked for, which last while this spot is selected.
    remark: Option<(String, Option<Spot>)>,
    /// Made when its view is first opened.
    workbench: Option<Workbench>,
    /// Each picture of a journey plays the block, so a thread makes them. It starts with the first.
    player: Option<Latest<(Journeys, Choices), Result<Picture, String>>>,
    /// Whether the journey on show is not yet the one that is asked for.
    must_play: bool,
}

const JOURNEY: Tab = Tab::View(View::Journey);

pub(super) fn place_id() -> Id {
    Id::unique("go to")
}

impl Viewer {
    pub fn entry(&self) -> Option<&Entry> {
        self.entry.as_ref()
    }

    pub fn picture(&self) -> Option<&Picture> {
        self.picture.as_ref()?.as_ref().ok()
    }

    /// The present view, and what it is of.
    pub fn subject(&self) -> Option<(View, Subject)> {
        let mut views = self.entry.as_ref()?.views().into_iter();
        views.find(|(view, _)| self.tab == Some(Tab::View(*view)))
    }

    /// The run-time values that the picture shows, so that a run tests what is seen.
    pub fn chosen_inputs(&self) -> Vec<(String, i128)> {
        let inputs = self
            .picture()
            .into_iter()
            .flat_map(|picture| &picture.controls)
            .filter(|control| control.is_input);
        inputs.map(|control| (control.name.clone(), control.value)).collect()
    }

    /// The layout that the selected one is being compared with.
    pub fn other(&self) -> Option<&Entry> {
        self.other.as_ref().filter(|_| self.tab == Some(Tab::Compare))
    }

    /// Shows an entry. If it `is_same` thing as before in a newer text, the view stays as it was.
    pub fn open(&mut self, entry: &Entry, entries: &[Entry], is_same: bool) {
        if !is_same {
            self.close();
        }
        let remembered = self
            .other
            .as_ref()
            .and_then(|other| Target { line: Some(other.line), ..Target::named(&other.label) }.find(entries));
        let is_another =
            |other: &&Entry| other.value.is_some() && other.finding.is_none() && other.line != entry.line;
        let size = |entry: &Entry| entry.value.as_ref()?.layout()?.size().known();
        let distance = |other: &&Entry| (size(other) != size(entry), other.line.abs_diff(entry.line));
        let nearest = || entries.iter().filter(is_another).min_by_key(distance);
        self.other = remembered.map(|at| &entries[at]).filter(is_another).or_else(nearest).cloned();
        self.tabs = entry.views().into_iter().map(|(view, _)| Tab::View(view)).collect();
        self.tabs.extend(entry.journeys.as_ref().map(|_| JOURNEY));
        self.tabs.extend(entry.overview.as_ref().map(|_| Tab::View(View::Overview)));
        self.tabs.extend((entry.value.is_some() && self.other.is_some()).then_some(Tab::Compare));
        self.workbench = None;
        let had_fault = self.picture().and_then(|picture| picture.first_fault);
        let kept = self.tab.filter(|tab| self.tabs.contains(tab));
        (self.entry, self.tab, self.mismatches) =
            (Some(entry.clone()), kept.or(self.tabs.first().copied()), None);
        self.redraw();
        let fault = self.picture().and_then(|picture| picture.first_fault);
        if kept.is_none() || fault != had_fault {
            self.canvas = Canvas::default();
            self.canvas.select(self.picture().and_then(Picture::focus));
        }
    }

    /// Forgets the entry and how it was looked at.
    pub fn close(&mut self) {
        let other = self.other.take().filter(|_| self.tab == Some(Tab::Compare));
        *self = Self { other, player: self.player.take(), ..Self::default() };
    }

    fn redraw(&mut self) {
        let (Some(entry), Some(tab)) = (&self.entry, self.tab) else { return self.picture = None };
        if let Some((View::Workbench, subject)) = self.subject().filter(|_| self.workbench.is_none()) {
            self.workbench = subject.workbench().ok();
        }
        (self.remark, self.must_play) = (None, tab == JOURNEY);
        if self.must_play {
            return;
        }
        self.canvas.forget_drawing();
        let mut picture = match (tab, &self.other) {
            (Tab::View(View::Workbench), _) if let Some(workbench) = &self.workbench => {
                workbench.picture(&self.choices).map_err(Into::into)
            }
            (Tab::View(view), _) => entry.picture(Some(view), &self.choices),
            (Tab::Compare, other) => entry.comparison(other.as_ref().unwrap_or(entry), &self.choices),
        };
        if let Ok(Picture { body: Body::Figure(figure), .. }) = &mut picture
            && let Some(found) = self.mismatches.as_ref().filter(|found| tab == Tab::View(found.view))
        {
            figure.mark_mismatches(&found.device, found.elements.clone());
        }
        self.picture = Some(picture.map_err(|error| error.to_string()));
    }

    pub fn is_on_journey(&self) -> bool {
        self.tab == Some(JOURNEY)
    }

    pub fn open_journey(&mut self) {
        self.tabs
            .iter()
            .position(|&tab| tab == JOURNEY)
            .into_iter()
            .for_each(|position| self.switch(position));
    }

    pub fn is_playing(&self) -> bool {
        self.is_on_journey() && (self.must_play || self.player.as_ref().is_some_and(Latest::is_busy))
    }

    fn journeys(&self) -> Option<&Journeys> {
        self.entry.as_ref()?.journeys.as_ref().filter(|_| self.is_on_journey())
    }

    /// Asks for the journey that the choices describe, and takes it in once it is drawn.
    fn play(&mut self, context: &egui::Context) {
        let Some(journeys) = self.journeys().cloned() else { return };
        let draw = |(journeys, choices): (Journeys, Choices)| {
            journeys.picture(&choices).map_err(|it| it.to_string())
        };
        let player = self.player.get_or_insert_with(|| Latest::start(draw, waker(context)));
        if std::mem::take(&mut self.must_play) {
            player.ask((journeys, self.choices.clone()));
        }
        if let Some(answer) = player.answer() {
            self.picture = Some(answer.unwrap_or_else(|panic| Err(panic.to_string())));
            self.canvas.select(self.picture().and_then(Picture::focus));
            // The summary was laid out earlier in this frame.
            context.request_repaint();
        }
    }

    pub fn mark_mismatches(&mut self, mismatches: Option<Mismatches>) {
        self.mismatches = mismatches;
        self.redraw();
    }

    /// Changes to the tab at `position`. The selected element stays selected.
    pub fn switch(&mut self, position: usize) {
        let Some(&tab) = self.tabs.get(position) else { return };
        let element = self.picture().and_then(|picture| self.canvas.element(picture));
        let element = element.filter(|_| !self.is_on_journey());
        let is_of_value = self.picture().is_some_and(|picture| picture.locate("0").is_ok());
        (self.tab, self.canvas, self.place_error) = (Some(tab), Canvas::default(), None);
        if let Some((journeys, index)) = self.journeys().zip(element).filter(|_| is_of_value) {
            self.choices = journeys.choices_at(&[index as i64]);
        }
        self.picture = None;
        self.redraw();
        let Some(picture) = self.picture() else { return };
        let kept = element
            .filter(|_| tab != Tab::View(View::Banks))
            .and_then(|index| picture.locate(&index.to_string()).ok());
        self.canvas.select(
            kept.filter(|spot| matches!((spot, &picture.body), (Spot::Cell(..), Body::Figure(_))))
                .or(picture.focus()),
        );
    }

    pub fn go_to_fault(&mut self) {
        if let Some(fault) = self.picture().and_then(|picture| picture.first_fault) {
            self.canvas.go_to(fault);
        }
    }

    fn go_to_place(&mut self) {
        if let Some(choices) = self.journeys().map(|journeys| journeys.choices_for(&self.place)) {
            self.place_error = choices.map(|choices| self.choices = choices).err().map(|it| it.to_string());
            return self.redraw();
        }
        match self.picture().map(|picture| picture.locate(&self.place)) {
            Some(Ok(spot)) => {
                // The place may lie outside the plane that is shown; the default plane holds everything.
                if self.choices.remove("rows").is_some() {
                    self.redraw();
                }
                self.place_error = None;
                self.canvas.go_to(spot);
                let remark = self.picture().and_then(|picture| picture.remark_on(&self.place));
                self.remark = remark.map(|remark| (remark, Some(spot)));
            }
            failure => self.place_error = failure.and_then(Result::err).map(|error| error.to_string()),
        }
    }

    /// What is in sight, under a heading, to export.
    pub fn sheet(&self, theme: &Theme) -> Option<Scene> {
        let picture = self.picture()?;
        Some(picture.sheet(&self.entry.as_ref()?.statement, self.canvas.scene(picture, theme), theme))
    }

    pub fn show(&mut self, ui: &mut Ui, entries: &[Entry], can_edit: bool, commands: &mut Vec<Command>) {
        let palette = Palette::of(ui);
        let Some(tab) = self.tab else {
            let words = match &self.entry {
                Some(entry) if entry.finding.is_some() => "This finding has no picture.".to_owned(),
                Some(entry) => format!("`{}` is {}", entry.label, entry.detail),
                None => {
                    "No layout yet. Type one such as `(4,8):(8,1)`, or paste what CuTe prints.".to_owned()
                }
            };
            return style::centred_note(ui, &words);
        };
        self.play(ui.ctx());
        if tab != Tab::View(View::Overview) {
            Panel::top("toolbar")
                .frame(style::filled(palette.page, 10, 5))
                .show(ui, |ui| self.toolbar(ui, tab));
        }
        let has_controls =
            tab == Tab::Compare || self.picture().is_some_and(|picture| !picture.controls.is_empty());
        if has_controls {
            let frame = style::filled(palette.page, 14, 4);
            Panel::top("controls")
                .frame(frame)
                .show_separator_line(false)
                .show(ui, |ui| self.controls(ui, entries, can_edit, commands));
        }
        let frame = style::filled(palette.page, 14, 5);
        Panel::bottom("readout").frame(frame).exact_size(46.0).show(ui, |ui| self.readout(ui, commands));
        match &self.picture {
            Some(Ok(picture)) => {
                let links = self
                    .entry
                    .as_ref()
                    .and_then(|entry| entry.overview.as_deref())
                    .map_or(&[][..], |it| &it.1);
                commands.extend(self.canvas.show(ui, picture, tab.name(), links).map(Command::Follow));
                // The Enter that ends a typed place also reaches the picture.
                let activated = self.canvas.activated().filter(|_| !self.must_play);
                if let Some(choices) = activated.and_then(|spot| picture.choices_for(spot)) {
                    self.choices = choices;
                    self.redraw();
                }
            }
            Some(Err(reason)) => {
                style::centred_note(ui, reason);
                // A slider can lead to values that have no picture, and must not strand the user there.
                if !self.choices.is_empty()
                    && ui.vertical_centered(|ui| ui.button("Reset the controls")).inner.clicked()
                {
                    self.choices.clear();
                    self.redraw();
                }
            }
            None if tab == JOURNEY => style::centred_note(ui, "Playing the first block…"),
            None => {}
        }
        if self.must_play {
            ui.ctx().request_repaint();
        }
    }

    fn toolbar(&mut self, ui: &mut Ui, current: Tab) {
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 3.0;
            for (position, tab) in self.tabs.clone().into_iter().enumerate() {
                if style::tab(ui, tab == current, tab.name()) {
                    self.switch(position);
                    ui.ctx().request_repaint();
                }
            }
            if self.picture().is_some_and(|picture| matches!(picture.body, Body::Diagram(_))) {
                return;
            }
            let width = ui.available_size_before_wrap().x;
            let room = egui::vec2(if width < 310.0 { ui.max_rect().width() } else { width }, 23.0);
            ui.allocate_ui_with_layout(room, Layout::right_to_left(Align::Center), |ui| {
                for (text, name, change) in [
                    ("1:1", "Legible size", Move::Legible),
                    ("Fit", "Fit", Move::Fit),
                    ("+", "Zoom in", Move::ZoomIn),
                    ("−", "Zoom out", Move::ZoomOut),
                ] {
                    if ui.button(text).accessible_name(name).on_hover_text(name).clicked() {
                        self.canvas.ask(change);
                    }
                }
                ui.add_space(6.0);
                let example = match current {
                    Tab::View(View::Mma) => "Go to A(5,7)",
                    JOURNEY => "Follow (5,17)",
                    _ => "Go to (2,3) or @40",
                };
                let field = style::field(ui, &mut self.place, example).id(place_id());
                let response = ui.add(field.desired_width(142.0)).accessible_name("Go to");
                if response.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter)) {
                    self.go_to_place();
                    let next = if self.place_error.is_some() { place_id() } else { canvas::id() };
                    ui.memory_mut(|memory| memory.request_focus(next));
                } else if !response.has_focus() {
                    self.place_error = None;
                }
            });
        });
    }

    fn controls(&mut self, ui: &mut Ui, entries: &[Entry], can_edit: bool, commands: &mut Vec<Command>) {
        let mut controls = self.picture().map(|picture| picture.controls.clone()).unwrap_or_default();
        // A slider must not spring back while its picture is being made.
        for control in controls.iter_mut().filter(|_| self.is_playing()) {
            control.value = self.choices.get(&control.name).copied().unwrap_or(control.value);
        }
        let mut changed = false;
        let is_workbench = self.tab == Some(Tab::View(View::Workbench));
        let slider = if is_workbench { 64.0 } else { ui.spacing().slider_width };
        ui.spacing_mut().slider_width = slider;
        ui.horizontal_wrapped(|ui| {
            if let Some(current) = self.other().map(|other| (other.label.clone(), other.bytes.clone())) {
                let label = ui.weak("with");
                let combo =
                    ComboBox::from_id_salt("other").selected_text(&current.0).truncate().show_ui(ui, |ui| {
                        for entry in
                            entries.iter().filter(|entry| entry.value.is_some() && entry.finding.is_none())
                        {
                            if ui.selectable_label(entry.bytes == current.1, &entry.label).clicked() {
                                (self.other, changed) = (Some(entry.clone()), true);
                            }
                        }
                    });
                combo.response.labelled_by(label.id);
            }
            for control in &controls {
                // A control is laid out as one piece, so that no line ends between it and its name.
                if ui.available_size_before_wrap().x < 115.0 + slider + 8.0 * control.name.len() as f32 {
                    ui.end_row();
                }
                let value = ui.horizontal(|ui| show_control(ui, control)).inner;
                if value != control.value {
                    self.choices.insert(control.name.clone(), value);
                    changed = true;
                }
            }
            if self.is_playing() {
                ui.weak("playing the block…");
            }
            let Some(workbench) = self.workbench.as_ref().filter(|_| is_workbench) else { return };
            if ui.button("Best").on_hover_text("Search all swizzles and paddings").clicked() {
                (self.choices, changed) = (workbench.best(), true);
            }
            if ui
                .add_enabled(can_edit, egui::Button::new("Apply"))
                .on_hover_text("Write it into the source")
                .clicked()
            {
                match workbench.fix(&self.choices) {
                    Ok(fix) => commands.push(Command::Apply(fix)),
                    Err(refusal) => self.remark = Some((refusal.to_string(), self.canvas.selected())),
                }
            }
        });
        if changed {
            self.mark_mismatches(None);
            self.canvas.follow_selection();
            // The properties and the summary were laid out earlier in this frame.
            ui.ctx().request_repaint();
        }
    }

    fn readout(&self, ui: &mut Ui, commands: &mut Vec<Command>) {
        let (palette, Some(picture)) = (Palette::of(ui), self.picture()) else { return };
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let wording = match self.tab {
                Some(Tab::Compare) => "First difference",
                Some(Tab::View(View::Overflow)) => "First wrap",
                _ => "First fault",
            };
            if picture.first_fault.is_some() && ui.button(wording).on_hover_text("F8").clicked() {
                commands.push(Command::GoToFault);
            }
            ui.with_layout(Layout::top_down(Align::Min), |ui| {
                ui.spacing_mut().item_spacing.y = 3.0;
                if let Some(error) = &self.place_error {
                    ui.label(style::prose(ui, error, palette.fault));
                    return;
                }
                let mut lines = self.canvas.readout(picture);
                match &self.remark {
                    Some((remark, spot)) if *spot == self.canvas.selected() => {
                        lines.insert(0, remark.clone())
                    }
                    _ => {}
                }
                match (lines.split_first(), &picture.body) {
                    (Some((first, rest)), _) => {
                        for line in [first.clone(), rest.join("  ·  ")] {
                            ui.add(egui::Label::new(RichText::new(line).monospace()).truncate());
                        }
                    }
                    (None, _) if self.tab == Some(Tab::View(View::Overview)) => {
                        ui.weak(
                            format!("{} Click a tensor, a copy or a finding to open it.", picture.summary)
                                .trim(),
                        );
                    }
                    (None, Body::Diagram(_)) => _ = ui.weak("Point at a part to read more."),
                    _ => {
                        _ = ui.weak(
                            "Point to see how a value comes about. Drag to pan, and Ctrl+scroll to zoom.",
                        )
                    }
                }
            });
        });
    }
}

/// Gives the control's value after the user has had a go at it.
fn show_control(ui: &mut Ui, control: &Control) -> i128 {
    let name = if control.is_input {
        RichText::new(&control.name).monospace()
    } else {
        RichText::new(&control.name).weak()
    };
    let label = ui.label(name);
    if let Some(current) = control.options.get(control.value as usize) {
        let mut chosen = control.value;
        let combo = ComboBox::from_id_salt(&control.name).selected_text(current).show_ui(ui, |ui| {
            for (value, option) in (0..).zip(&control.options) {
                ui.selectable_value(&mut chosen, value, option);
            }
        });
        combo.response.labelled_by(label.id);
        return chosen;
    }
    let mut value = control.value as f64;
    let slider = Slider::new(&mut value, control.least as f64..=control.most as f64)
        .integer()
        .step_by(control.step as f64);
    let slider =
        slider.logarithmic(control.most - control.least > 1024).clamping(egui::SliderClamping::Edits);
    if ui.label_inputs_by(label.id, |ui| ui.add(slider)).changed() { value as i128 } else { control.value }
}
