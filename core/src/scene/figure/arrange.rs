//! Shares a viewport among a figure's panes, at one scale.

use super::pane::{Labels, Pane, digits};
use super::ruler::Ruler;
use super::{Camera, Figure, legend};
use crate::scene::shapes::{Point, Rect, Text, characters_width};

pub(super) const MARGIN: f32 = 14.0;
pub(super) const TITLE_FONT: f32 = 12.5;
pub(super) const RULER_FONT: f32 = 10.0;
/// The font of a cell at scale 1.
pub(super) const CELL_FONT: f32 = 11.0;
/// The height of a pane's title and column ruler.
pub(super) const HEADER: f32 = 37.0;
/// The least scale at which cells carry their labels.
pub(super) const LEGIBLE: f64 = 0.76;
/// Fitting never enlarges beyond this scale.
const ROOMIEST: f64 = 2.2;
const GAP: f32 = 22.0;
/// However far out the view is, an axis keeps this many pixels, so that 2^29 rows of 4 are no hairline.
const SHORTEST_AXIS: f64 = 48.0;
/// A pane is widened for its title up to this many pixels.
const WIDEST_TITLE: f32 = 230.0;

/// A pane with its place on the screen.
pub(super) struct Placed {
    /// Where the title begins, and how wide it may be.
    pub title: (Point, f32),
    /// Across, then down.
    pub rulers: [Ruler; 2],
}

impl Placed {
    pub(super) fn rect(&self) -> Rect {
        let [across, down] = &self.rulers;
        Rect::new([across.start, down.start], [across.length, down.length])
    }

    /// The rectangle of one cell, enlarged if it would be too small to see.
    pub(super) fn cell_rect(&self, place: [i128; 2]) -> Rect {
        let [(left, right), (top, bottom)] = [0, 1].map(|axis| self.rulers[axis].span(place[axis], 1));
        Rect { min: [left, top], max: [right.max(left + 4.0), bottom.max(top + 4.0)] }
    }
}

pub(super) struct Arrangement {
    pub scale: f64,
    /// The scale at which everything is in sight.
    pub fit: f64,
    pub panes: Vec<Placed>,
    /// The band under the panes, for the memory strip or the bars.
    pub footer: Rect,
}

/// The figure's table of panes, as it is or mirrored so that a row of panes becomes a column.
#[derive(Clone, Copy)]
struct Table<'a> {
    figure: &'a Figure,
    stacked: bool,
}

impl<'a> Table<'a> {
    fn slot(self, pane: &Pane, axis: usize) -> usize {
        pane.slot[axis ^ usize::from(self.stacked)]
    }

    fn line(self, axis: usize, slot: usize) -> impl Iterator<Item = &'a Pane> {
        self.figure.panes.iter().filter(move |pane| self.slot(pane, axis) == slot)
    }

    fn cell(self, pane: &Pane, axis: usize, scale: f64) -> f64 {
        // A cell is wide only for its label's sake, so it turns square as the label goes.
        let [wide, tall] = self.figure.unit();
        let unit = if axis == 0 { tall + (wide - tall) * (scale / LEGIBLE).min(1.0).powi(2) } else { tall };
        let floor = (SHORTEST_AXIS / pane.fold.axes[axis].extent as f64).min(tall / 2.0);
        // Only pictures too large to show every cell are stretched; the rest keep their proportions.
        if unit * scale < 2.0 { (unit * scale).max(floor) } else { unit * scale }
    }

    /// The room before the cells of a column or row of panes, for rulers and titles.
    fn lead(self, axis: usize, slot: usize) -> f32 {
        let gutter = |pane: &Pane| {
            let rows = &pane.fold.axes[1];
            characters_width(digits((rows.extent - 1) * rows.label_scale), RULER_FONT).ceil() + 7.0
        };
        match axis {
            _ if self.figure.is_bare => 0.0,
            0 => self.line(axis, slot).map(gutter).fold(0.0, f32::max),
            _ => HEADER,
        }
    }

    fn grid_length(self, pane: &Pane, axis: usize, scale: f64) -> f32 {
        (self.cell(pane, axis, scale) * pane.fold.axes[axis].extent as f64).min(1e9) as f32
    }

    /// The pixels that each column or row of panes needs to show all of itself.
    fn wants(self, axis: usize, scale: f64) -> Vec<f32> {
        let count = self.figure.panes.iter().map(|pane| self.slot(pane, axis) + 1).max().unwrap_or(0);
        let title = |pane: &Pane| match axis {
            0 if !self.figure.is_bare => {
                (Text::width(&pane.name, TITLE_FONT) + Text::width(&pane.caption, CELL_FONT) + 10.0)
                    .min(WIDEST_TITLE)
            }
            _ => 0.0,
        };
        let want = |pane| self.grid_length(pane, axis, scale).max(title(pane));
        (0..count)
            .map(|slot| self.lead(axis, slot) + self.line(axis, slot).map(want).fold(0.0, f32::max))
            .collect()
    }

    fn total(self, axis: usize, scale: f64) -> f32 {
        self.wants(axis, scale).iter().map(|want| want + GAP).sum::<f32>() - GAP
    }

    /// The largest scale at which every pane shows all of itself in `room`.
    fn fit(self, room: Point) -> f64 {
        // A room too small for the titles alone must not drive the scale to nothing.
        let room = [0, 1].map(|axis| room[axis].max(self.total(axis, 0.0) + 1.0));
        let (mut low, mut high) = (-128.0, ROOMIEST.log2());
        for _ in 0..20 {
            let middle = f64::midpoint(low, high);
            let fits = (0..2).all(|axis| self.total(axis, middle.exp2()) <= room[axis]);
            *(if fits { &mut low } else { &mut high }) = middle;
        }
        low.exp2()
    }

    /// The start and length of each column or row: modest ones get what they want, the rest equal shares.
    fn share(self, axis: usize, scale: f64, room: f32) -> Vec<(f32, f32)> {
        let mut lengths = self.wants(axis, scale);
        let mut order: Vec<_> = (0..lengths.len()).collect();
        order.sort_by(|&one, &other| lengths[one].total_cmp(&lengths[other]));
        let mut left = room - GAP * (order.len() as f32 - 1.0);
        for (served, &slot) in order.iter().enumerate() {
            lengths[slot] = lengths[slot].min(left / (order.len() - served) as f32);
            left -= lengths[slot];
        }
        let mut next = MARGIN + left / 2.0;
        let place = |length: f32| {
            let start = next.round();
            next += length + GAP;
            (start, length)
        };
        lengths.into_iter().map(place).collect()
    }
}

impl Figure {
    /// The width and height of a cell at scale 1: what the longest label needs.
    fn unit(&self) -> [f64; 2] {
        let height = match self.labels {
            Labels::Single => 22.0,
            Labels::Stacked => 30.0,
            Labels::Inline => 14.0,
        };
        [f64::from(characters_width(self.label_length, CELL_FONT) + 7.0).max(height), height]
    }

    fn footer_height(&self) -> f32 {
        self.footer.as_ref().map_or(0.0, |footer| footer.height())
    }

    /// The room that a viewport leaves for panes.
    fn room(&self, size: Point) -> Point {
        let below = self.footer_height() + legend::height(&self.legend, size[0]);
        [(size[0] - 2.0 * MARGIN).max(60.0), (size[1] - 2.0 * MARGIN - below).max(60.0)]
    }

    /// The size that shows every cell with its label, or else as much as `limit` holds.
    pub fn natural_size(&self, limit: Point) -> Point {
        let sized = |stacked| {
            let table = Table { figure: self, stacked };
            let scale = table.fit(self.room(limit)).min(1.3);
            let scale = if scale < LEGIBLE && !self.overview { 1.0 } else { scale };
            let width = (table.total(0, scale) + 2.0 * MARGIN + 1.0).max(440.0).min(limit[0]).ceil();
            let below = self.footer_height() + legend::height(&self.legend, width);
            [width, (table.total(1, scale) + 2.0 * MARGIN + below + 1.0).min(limit[1]).ceil()]
        };
        sized(self.table(self.room(limit)).0.stacked)
    }

    /// Side by side, unless stacking gives clearly larger cells; and the scale that then fits.
    fn table(&self, room: Point) -> (Table<'_>, f64) {
        let [beside, stacked] = [false, true].map(|stacked| Table { figure: self, stacked });
        let fit = beside.fit(room);
        if self.aligned || self.panes.len() < 2 || fit >= 1.0 || stacked.total(1, 0.0) > room[1] {
            return (beside, fit);
        }
        match stacked.fit(room) {
            better if better > 1.15 * fit => (stacked, better),
            _ => (beside, fit),
        }
    }

    pub(super) fn arrange(&self, camera: &Camera, size: Point) -> Arrangement {
        let room = self.room(size);
        let (table, fit) = self.table(room);
        let whole = fit >= LEGIBLE || (self.overview && fit * self.unit()[1] >= 2.0);
        let scale = camera.scale.unwrap_or(if whole { fit } else { 1.0 }).max(fit.min(LEGIBLE));
        let scale = if camera.fitted { fit } else { scale };
        let shares = [0, 1].map(|axis| table.share(axis, scale, room[axis]));
        let place = |pane: &Pane| {
            let rooms = [0, 1].map(|axis| {
                let slot = table.slot(pane, axis);
                let ((start, length), lead) = (shares[axis][slot], table.lead(axis, slot));
                (start + lead, (length - lead).max(1.0))
            });
            let rulers = [0, 1].map(|axis| {
                let (start, room) = rooms[axis];
                let length = table.grid_length(pane, axis, scale).min(room);
                let (cell, origin) = (table.cell(pane, axis, scale), camera.origins[pane.tracks[axis]]);
                Ruler::new(start, length, cell, pane.fold.axes[axis].extent, origin)
            });
            let last = table.slot(pane, 0) + 1 == shares[0].len();
            let width = if last { size[0] - MARGIN - rooms[0].0 } else { rooms[0].1 + GAP / 2.0 };
            Placed { title: ([rooms[0].0, rooms[1].0 - HEADER + 8.0], width), rulers }
        };
        Arrangement {
            scale,
            fit,
            panes: self.panes.iter().map(place).collect(),
            footer: Rect::new([MARGIN, MARGIN + room[1]], [room[0], self.footer_height()]),
        }
    }
}
