//! The picture itself: pointing, panning and zooming, by mouse and by keyboard.

use egui::{
    Event, EventFilter, Id, Key, Modifiers, PointerButton, Response, Role, ScrollArea, Sense, Ui, Vec2,
    WidgetInfo,
};
use stridewise_core::scene::{
    Body, Camera, Diagram, Drawing, Figure, Picture, Plot, Point, Probe, Scene, Spot, Theme,
};

use super::style::Palette;
use crate::render::{chart, screen};

const ZOOM_STEP: f32 = 1.4;
const PAGE: i128 = 16;

/// A change of view that a button or a key asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Move {
    ZoomIn,
    ZoomOut,
    Fit,
    Legible,
}

impl Move {
    fn factor(self) -> f32 {
        if self == Move::ZoomIn { ZOOM_STEP } else { 1.0 / ZOOM_STEP }
    }
}

#[derive(Default)]
pub(super) struct Canvas {
    camera: Camera,
    /// The stretch of a plot that is in sight, if it is not all of it.
    stretch: Option<(i128, i128)>,
    /// What was clicked or gone to. A plot's coordinate counts as an offset.
    selected: Option<Spot>,
    /// What the pointer is on, which is shown in preference.
    pointed: Option<Spot>,
    must_reveal: bool,
    asked: Option<Move>,
    size: Point,
    /// A diagram as it was last drawn, with the width and the theme that it was drawn for.
    drawing: Option<(Drawing, f32, Theme)>,
    /// The region of it that is pointed at.
    region: Option<usize>,
    /// Whether the selection was clicked in this frame, or Enter pressed on it.
    is_activated: bool,
}

pub(super) fn id() -> Id {
    Id::unique("picture")
}

/// What the user did to the canvas in this frame, in its own pixels.
struct Gestures {
    pointer: Option<Point>,
    /// Where a pan or a zoom takes hold.
    anchor: Point,
    pan: Point,
    zoom: f32,
    clicked: bool,
    /// Columns and rows by which the arrow keys move the selection.
    step: [i128; 2],
}

impl Canvas {
    pub fn select(&mut self, spot: Option<Spot>) {
        (self.selected, self.pointed, self.must_reveal) = (spot, None, true);
    }

    /// Selects `spot`, near enough to read it.
    pub fn go_to(&mut self, spot: Spot) {
        if self.camera == Camera::fitted() {
            self.camera = Camera::legible();
        }
        self.stretch = None;
        self.select(Some(spot));
    }

    /// Keeps the selection in sight in a picture that has changed.
    pub fn follow_selection(&mut self) {
        self.must_reveal = true;
    }

    pub fn forget_drawing(&mut self) {
        (self.drawing, self.region) = (None, None);
    }

    pub fn selected(&self) -> Option<Spot> {
        self.selected
    }

    pub fn activated(&self) -> Option<Spot> {
        self.selected.filter(|_| self.is_activated)
    }

    pub fn ask(&mut self, change: Move) {
        self.asked = Some(change);
    }

    /// The selected element of the picture's subject.
    pub fn element(&self, picture: &Picture) -> Option<i128> {
        match &picture.body {
            Body::Figure(figure) => figure.probe(self.selected?).element(),
            Body::Plot(_) | Body::Diagram(_) => None,
        }
    }

    fn probe(&self, figure: &Figure) -> Probe {
        self.pointed.or(self.selected).map(|spot| figure.probe(spot)).unwrap_or_default()
    }

    fn coordinate(&self) -> Option<i128> {
        if let Spot::Offset(at) = self.pointed.or(self.selected)? { Some(at) } else { None }
    }

    /// The words for what is pointed at or selected.
    pub fn readout(&self, picture: &Picture) -> Vec<String> {
        match &picture.body {
            Body::Figure(figure) => self.probe(figure).lines,
            Body::Plot(plot) => self.coordinate().map(|at| plot.describe(at)).unwrap_or_default(),
            Body::Diagram(_) => {
                let region = self
                    .drawing
                    .as_ref()
                    .zip(self.region)
                    .and_then(|((drawing, ..), at)| drawing.regions.get(at));
                region.map(|region| region.lines.clone()).unwrap_or_default()
            }
        }
    }

    /// What is in sight.
    pub fn scene(&self, picture: &Picture, theme: &Theme) -> Scene {
        match &picture.body {
            Body::Figure(figure) => figure.draw(&self.camera, self.size, &self.probe(figure), theme),
            Body::Diagram(diagram) => diagram.draw(self.size[0], theme).scene,
            Body::Plot(plot) => {
                chart::overflow(plot, self.stretch.unwrap_or(plot.range), self.coordinate(), self.size, theme)
            }
        }
    }

    /// `links` has an entry for each part of an overview. Gives the one that was clicked.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        picture: &Picture,
        name: &str,
        links: &[Option<usize>],
    ) -> Option<usize> {
        let rect = ui.available_rect_before_wrap();
        let sense =
            if matches!(picture.body, Body::Diagram(_)) { Sense::hover() } else { Sense::click_and_drag() };
        let response = ui.interact(rect, id(), sense);
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, format!("{name} picture")));
        let size = [rect.width().floor(), rect.height().floor()];
        self.must_reveal |= std::mem::replace(&mut self.size, size) != size;
        let before = (self.pointed, self.selected);
        let gestures = self.gestures(ui, &response);
        self.is_activated = response.clicked();
        match &picture.body {
            Body::Figure(figure) => self.steer_figure(figure, &gestures),
            Body::Plot(plot) => self.steer_plot(plot, &gestures),
            Body::Diagram(diagram) => return self.show_diagram(ui, diagram, links),
        }
        if before != (self.pointed, self.selected) {
            // The readout was laid out earlier in this frame.
            ui.ctx().request_repaint();
        }
        let scene = self.scene(picture, &Palette::of(ui).picture);
        screen::paint(&ui.painter_at(rect), &scene, rect.min.round(), 1.0);
        None
    }

    fn show_diagram(&mut self, ui: &mut Ui, diagram: &Diagram, links: &[Option<usize>]) -> Option<usize> {
        let (palette, width) = (Palette::of(ui), self.size[0] - ui.spacing().scroll.allocated_width());
        self.drawing.take_if(|(_, drawn, theme)| (*drawn, *theme) != (width, palette.picture));
        let fresh = || (diagram.draw(width, &palette.picture), width, palette.picture);
        let (drawing, mut pointed, mut clicked) = (&self.drawing.get_or_insert_with(fresh).0, None, None);
        ScrollArea::both().id_salt("diagram").auto_shrink(false).animated(false).show(ui, |ui| {
            let origin = ui.allocate_space(drawing.scene.size.into()).1.min.round();
            screen::paint(ui.painter(), &drawing.scene, origin, 1.0);
            for (number, region) in drawing.regions.iter().enumerate() {
                let rect = egui::Rect::from_min_max(region.rect.min.into(), region.rect.max.into())
                    .translate(origin.to_vec2());
                let link = region.part.and_then(|part| *links.get(part)?);
                let (role, sense) = if link.is_some() {
                    (Role::Button, Sense::click())
                } else {
                    (Role::Image, Sense::hover())
                };
                let response = ui.interact(rect, id().with(number), sense);
                response.widget_info(|| WidgetInfo::labeled(role, true, &region.name));
                if response.hovered() || response.has_focus() {
                    let color = if link.is_some() { palette.accent } else { palette.rule };
                    ui.painter().rect_stroke(rect, 3.0, (1.5, color), egui::StrokeKind::Outside);
                    pointed = Some(number);
                }
                if response.gained_focus() {
                    response.scroll_to_me(None);
                }
                if link.is_some() && response.on_hover_cursor(egui::CursorIcon::PointingHand).clicked() {
                    clicked = link;
                }
            }
        });
        if std::mem::replace(&mut self.region, pointed) != pointed {
            ui.ctx().request_repaint();
        }
        clicked
    }

    fn gestures(&mut self, ui: &Ui, response: &Response) -> Gestures {
        let local = |at: egui::Pos2| -> Point { (at - response.rect.min.round()).into() };
        // Enter counts as a click on a focused widget, but points at nothing.
        let clicked = response.clicked_by(PointerButton::Primary);
        let pointer = response.hover_pos().map(local);
        let held = ui.input(|input| input.pointer.press_origin()).filter(|_| response.dragged()).map(local);
        let (wheel, zoom) = match pointer {
            Some(_) => ui.input(|input| (input.smooth_scroll_delta(), input.zoom_delta())),
            None => (Vec2::ZERO, 1.0),
        };
        if clicked || response.drag_started() {
            response.request_focus();
        }
        let mut step = [0; 2];
        if response.has_focus() {
            let filter = EventFilter { horizontal_arrows: true, vertical_arrows: true, ..Default::default() };
            ui.memory_mut(|memory| memory.set_focus_lock_filter(id(), filter));
            let presses =
                |key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)) as i128;
            step[0] = presses(Key::ArrowRight) - presses(Key::ArrowLeft);
            step[1] = presses(Key::ArrowDown) - presses(Key::ArrowUp)
                + PAGE * (presses(Key::PageDown) - presses(Key::PageUp));
            let keys = [
                (Key::Plus, Move::ZoomIn),
                (Key::Equals, Move::ZoomIn),
                (Key::Minus, Move::ZoomOut),
                (Key::F, Move::Fit),
                (Key::Num0, Move::Legible),
            ];
            self.asked =
                keys.into_iter().find(|(key, _)| presses(*key) > 0).map(|(_, change)| change).or(self.asked);
        }
        // A resting pointer must not take the readout back from the keyboard.
        let stirred = ui
            .input(|input| input.events.iter().any(|event| matches!(event, Event::PointerMoved(_))))
            || clicked
            || self.pointed.is_some();
        Gestures {
            pointer: pointer.filter(|_| stirred && held.is_none()),
            anchor: held.or(pointer).unwrap_or(self.size.map(|side| side / 2.0)),
            pan: (response.drag_delta() + wheel).into(),
            zoom,
            clicked,
            step,
        }
    }

    fn steer_figure(&mut self, figure: &Figure, gestures: &Gestures) {
        let size = self.size;
        if gestures.pan != [0.0; 2] {
            figure.pan(&mut self.camera, size, gestures.anchor, gestures.pan);
        }
        if gestures.zoom != 1.0 {
            figure.zoom(&mut self.camera, size, gestures.anchor, gestures.zoom);
        }
        if let Some(change) = self.asked.take() {
            match change {
                Move::Fit => self.camera = Camera::fitted(),
                Move::Legible => self.camera = Camera::legible(),
                zoom => figure.zoom(&mut self.camera, size, size.map(|side| side * 0.4), zoom.factor()),
            }
            self.must_reveal = change != Move::Fit;
        }
        let pointed = gestures.pointer.and_then(|at| figure.spot_at(&self.camera, size, at));
        if std::mem::replace(&mut self.pointed, pointed) != pointed && pointed.is_some() {
            let probe = self.probe(figure);
            figure.reveal(&mut self.camera, size, &probe, pointed);
        }
        if gestures.clicked {
            self.selected = pointed;
        }
        if gestures.step != [0; 2] {
            self.select(
                self.selected.map_or(Some(Spot::Cell(0, 0)), |spot| figure.neighbour(spot, gestures.step)),
            );
        }
        if std::mem::take(&mut self.must_reveal)
            && let Some(spot) = self.selected
        {
            figure.reveal(&mut self.camera, size, &figure.probe(spot), None);
        }
    }

    fn steer_plot(&mut self, plot: &Plot, gestures: &Gestures) {
        let (from, to) = self.stretch.unwrap_or(plot.range);
        let coordinate = |x: f32| {
            from + (chart::share_at(plot, (from, to), self.size, x) * (to - from) as f64).round() as i128
        };
        let (mut zoom, mut pivot) = (gestures.zoom, coordinate(gestures.anchor[0]));
        match self.asked.take() {
            Some(Move::Fit | Move::Legible) => return self.stretch = None,
            Some(change) => {
                (zoom, pivot) = (change.factor().powi(3), self.coordinate().unwrap_or(from.midpoint(to)))
            }
            None => {}
        }
        if zoom != 1.0 || gestures.pan != [0.0; 2] {
            let span = (((to - from) as f64 / f64::from(zoom)).ceil() as i128)
                .max(8)
                .min(plot.range.1 - plot.range.0);
            let dragged = coordinate(0.0) - coordinate(gestures.pan[0] + gestures.pan[1]);
            let start =
                pivot - ((pivot - from) as f64 * span as f64 / (to - from).max(1) as f64) as i128 + dragged;
            let start = start.min(plot.range.1 - span).max(plot.range.0);
            self.stretch = Some((start, start + span));
        }
        self.pointed = gestures
            .pointer
            .map(|[x, _]| coordinate(x))
            .filter(|at| (from..=to).contains(at))
            .map(Spot::Offset);
        if gestures.clicked {
            self.selected = self.pointed;
        }
        if gestures.step[0] != 0 {
            self.pointed = None;
            self.selected =
                Some(Spot::Offset((self.coordinate().unwrap_or(from) + gestures.step[0]).clamp(from, to)));
        }
    }
}
