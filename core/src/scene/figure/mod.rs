//! A figure: linked grids over a memory strip and a legend, drawn for one viewport at a time.
//!
//! Cells are computed on demand from their index, and only for what the viewport shows, so a frame of a
//! 2^40-element layout costs what a frame of a small one does.

mod arrange;
mod camera;
mod footer;
mod legend;
mod paint;
mod pane;
mod ruler;
mod table;

pub use camera::Camera;
pub(super) use footer::{Bar, Footer, Strip};
pub(super) use legend::Key;
pub(super) use paint::heading;
pub(super) use pane::{Axis, Cell, Fold, Labels, Pane, digits};
pub(super) use table::{Row, Table};

use super::shapes::{Point, Scene};
use super::theme::Theme;

/// Something in a figure that can be pointed at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Spot {
    /// A cell, by its grid and its index there. Grid 0 shows the figure's subject.
    Cell(usize, i128),
    /// An offset in the memory strip, or a coordinate of a plot.
    Offset(i128),
}

/// What belongs to a spot, all over the figure.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Probe {
    /// The spots that are the same element.
    pub lit: Vec<Spot>,
    /// How its value comes about, in words and sums.
    pub lines: Vec<String>,
    /// Arrows lead from the first of each pair to the second.
    pub(super) arrows: Vec<[Spot; 2]>,
    /// What the figure's table says of it.
    pub(super) rows: Vec<Row>,
}

impl Probe {
    pub(super) fn new(lit: Vec<Spot>, lines: Vec<String>) -> Self {
        Self { lit, lines, ..Self::default() }
    }

    /// The index of the element in the figure's subject, which every view of that subject shares.
    pub fn element(&self) -> Option<i128> {
        self.lit.iter().find_map(|spot| match spot {
            Spot::Cell(0, index) => Some(*index),
            _ => None,
        })
    }
}

/// Grids whose cells are linked to each other.
pub struct Figure {
    pub(super) panes: Vec<Pane>,
    pub(super) footer: Option<Footer>,
    pub(super) legend: Vec<Key>,
    /// The characters in the longest label of a cell.
    pub(super) label_length: usize,
    pub(super) labels: Labels,
    /// The ramp spans only the offsets in sight, since a window on a large layout would be of one colour.
    pub(super) has_local_ramp: bool,
    /// The pattern matters more than the labels, so the figure opens with everything in sight.
    pub(super) overview: bool,
    /// The panes line up with each other, and may not be rearranged to fill the viewport.
    pub(super) aligned: bool,
    /// Cells that are outlined whatever is pointed at.
    pub(super) pinned: Vec<Spot>,
    /// Only the cells are drawn.
    is_bare: bool,
    /// Elements of the subject that a run found wrong.
    measured: Vec<i128>,
    probe: Box<dyn Fn(Spot) -> Option<Probe> + Send + Sync>,
}

impl Figure {
    pub(super) fn new(
        panes: Vec<Pane>,
        label_length: usize,
        probe: impl Fn(Spot) -> Option<Probe> + Send + Sync + 'static,
    ) -> Self {
        Self {
            panes,
            footer: None,
            legend: Vec::new(),
            label_length,
            labels: Labels::Single,
            has_local_ramp: false,
            overview: false,
            aligned: false,
            pinned: Vec::new(),
            is_bare: false,
            measured: Vec::new(),
            probe: Box::new(probe),
        }
    }

    /// Marks the elements of the subject at which a run on `device` found a mismatch.
    pub fn mark_mismatches(&mut self, device: &str, elements: Vec<i128>) {
        self.legend.retain(|key| !matches!(key, Key::Measured(_)));
        if !elements.is_empty() {
            self.legend.push(Key::Measured(format!("mismatch on {device}")));
        }
        self.measured = elements;
    }

    /// Leaves only the grids, for a thumbnail.
    pub fn strip_down(&mut self) {
        (self.is_bare, self.footer, self.legend) = (true, None, Vec::new());
    }

    /// What belongs to `spot`; nothing if the figure has no such spot.
    pub fn probe(&self, spot: Spot) -> Probe {
        let exists = match (spot, &self.footer) {
            (Spot::Cell(pane, index), _) => {
                self.panes.get(pane).is_some_and(|pane| (0..pane.fold.size).contains(&index))
            }
            (Spot::Offset(offset), Some(Footer::Strip(strip))) => {
                (strip.range.0..=strip.range.1).contains(&offset)
            }
            (Spot::Offset(_), _) => false,
        };
        exists.then(|| (self.probe)(spot)).flatten().unwrap_or_default()
    }

    /// Draws what `camera` sees in a viewport of `size`, with `probe` lit.
    pub fn draw(&self, camera: &Camera, size: Point, probe: &Probe, theme: &Theme) -> Scene {
        let mut scene = Scene::new(size, theme.background);
        let arrangement = self.arrange(camera, size);
        let (font, mut in_sight) = (paint::font(arrangement.scale), None);
        for (pane, placed) in self.panes.iter().zip(&arrangement.panes) {
            if !self.is_bare {
                paint::surroundings(&mut scene, pane, placed, theme);
            }
            let mut cells = paint::visible_cells(pane, placed);
            if self.has_local_ramp {
                in_sight = paint::spread_ramp(&mut cells);
            }
            scene.clip(placed.rect());
            for (rect, cell) in cells {
                paint::cell(&mut scene, rect, cell, font, theme);
            }
            for (axis, along) in pane.fold.axes.iter().enumerate() {
                paint::borders(&mut scene, placed, axis, along, theme);
            }
            scene.unclip();
        }
        let band = arrangement.footer;
        match &self.footer {
            Some(Footer::Strip(strip)) => {
                let offset = |spot: &Spot| if let Spot::Offset(offset) = spot { Some(*offset) } else { None };
                let lit: Vec<_> = probe.lit.iter().filter_map(offset).collect();
                strip.draw(&mut scene, (band, camera), &lit, in_sight, theme);
            }
            Some(Footer::Bars(bars)) => footer::draw_bars(&mut scene, bars, band, theme),
            Some(Footer::Table(table)) => {
                table.draw(
                    &mut scene,
                    band,
                    if probe.rows.is_empty() { &table.rows } else { &probe.rows },
                    theme,
                );
            }
            None => {}
        }
        let mut keys = self.legend.clone();
        if let Some((first, range)) = keys.first_mut().zip(in_sight) {
            *first = Key::ramp(Key::IN_SIGHT, range);
        }
        legend::draw(&mut scene, &keys, band.max[1], theme);

        let visible = |spot: Spot| {
            let Spot::Cell(pane, index) = spot else { return None };
            let placed = arrangement.panes.get(pane)?;
            let rect = placed.cell_rect(self.panes.get(pane)?.fold.place(index)?);
            placed.rect().grow(3.0).contains(rect.center()).then_some((rect, placed.rect()))
        };
        for (rect, _) in probe.lit.iter().chain(&self.pinned).filter_map(|&spot| visible(spot)) {
            paint::highlight(&mut scene, rect, theme);
        }
        for (rect, _) in self.measured.iter().filter_map(|&index| visible(Spot::Cell(0, index))) {
            let reach = (rect.size()[1] / 10.0).clamp(2.0, 4.0);
            paint::measured_mark(&mut scene, rect.min.map(|at| at + reach + 1.0), reach, theme);
        }
        for &[from, to] in &probe.arrows {
            if let (Some(from), Some((to, _))) = (visible(from), visible(to)) {
                paint::arrow(&mut scene, from, to, theme);
            }
        }
        scene
    }
}
