//! What lies under a figure's panes: a strip of memory, bars that compare lengths, or a table.

use super::Camera;
use super::arrange::CELL_FONT;
use super::paint;
use super::pane::Cell;
use super::ruler::Ruler;
use crate::scene::shapes::{Align, Rect, Scene, Text, characters_width};
use crate::scene::theme::{Paint, Theme};

const STRIP_HEIGHT: f32 = 22.0;
/// A strip is never sampled, since a hole is one cell wide: it scrolls instead.
pub(super) const THINNEST_STRIP_CELL: f64 = 4.0;
const BAR_PITCH: f32 = 40.0;

pub(in crate::scene) enum Footer {
    Strip(Strip),
    Bars(Vec<Bar>),
    Table(super::Table),
}

/// Memory in address order, one cell for each offset.
pub(in crate::scene) struct Strip {
    pub caption: String,
    /// The least and the greatest offset.
    pub range: (i128, i128),
    pub label_length: usize,
    pub cell: Box<dyn Fn(i128) -> Cell + Send + Sync>,
}

/// A length from zero, made of stretches. All the bars of a figure have one scale.
pub(in crate::scene) struct Bar {
    pub name: &'static str,
    pub caption: String,
    /// Each stretch's length, colour and label.
    pub stretches: Vec<(i128, Paint, String)>,
}

impl Footer {
    pub(super) fn height(&self) -> f32 {
        match self {
            Self::Strip(_) => 76.0,
            Self::Bars(bars) => bars.len() as f32 * BAR_PITCH + 12.0,
            Self::Table(table) => table.height(),
        }
    }
}

impl Strip {
    fn labelled_cell(&self) -> f64 {
        f64::from(characters_width(self.label_length, 9.0) + 3.0)
    }

    pub(super) fn ruler(&self, band: Rect, camera: &Camera) -> Ruler {
        let extent = self.range.1 - self.range.0 + 1;
        let fit = f64::from(band.size()[0]) / extent as f64;
        let unzoomed =
            if fit >= THINNEST_STRIP_CELL { fit.min(40.0) } else { self.labelled_cell().max(16.0) };
        let cell = camera.strip_cell.unwrap_or(unzoomed);
        let length = (cell * extent as f64).min(band.size()[0].into()) as f32;
        Ruler::new(band.min[0], length, cell, extent, camera.strip_origin)
    }

    /// The rectangle that its cells fill.
    pub(super) fn rect(band: Rect, ruler: &Ruler) -> Rect {
        Rect::new([ruler.start, (band.max[1] - STRIP_HEIGHT - 4.0).round()], [ruler.length, STRIP_HEIGHT])
    }

    /// `ramp` is the range of offsets that the ramp spans, where that is not all of them.
    pub(super) fn draw(
        &self,
        scene: &mut Scene,
        (band, camera): (Rect, &Camera),
        lit: &[i128],
        ramp: Option<(i128, i128)>,
        theme: &Theme,
    ) {
        let ruler = self.ruler(band, camera);
        let rect = Self::rect(band, &ruler);
        let cell_rect = |cell| {
            let (left, right) = ruler.span(cell, 1);
            Rect { min: [left, rect.min[1]], max: [right, rect.max[1]] }
        };
        paint::heading(
            scene,
            [band.min[0], rect.min[1] - 27.0],
            band.size()[0],
            "Memory",
            &self.caption,
            theme,
        );
        paint::numbers(scene, &ruler, 0, rect.min[1], (self.range.0, 1), theme);
        paint::thumb(scene, &ruler, 0, rect.max[1], theme);
        scene.clip(rect);
        let font = (ruler.cell >= self.labelled_cell()).then_some(9.0);
        for cell in ruler.multiples(1) {
            let mut inside = cell_rect(cell);
            inside.max = inside.max.map(|at| at - 1.0);
            let offset = self.range.0 + cell;
            let mut cell = (self.cell)(offset);
            if let (Paint::Amount(_), Some(range)) = (cell.paint, ramp) {
                cell.paint = Paint::amount(offset, range);
            }
            paint::cell(scene, inside, cell, font, theme);
        }
        scene.clip(rect.grow(3.0));
        for offset in lit.iter().filter(|offset| (self.range.0..=self.range.1).contains(offset)) {
            paint::highlight(scene, cell_rect(offset - self.range.0), theme);
        }
        scene.unclip();
    }
}

pub(super) fn draw_bars(scene: &mut Scene, bars: &[Bar], band: Rect, theme: &Theme) {
    let length = |bar: &Bar| bar.stretches.iter().map(|stretch| stretch.0 as f64).sum::<f64>();
    let longest = bars.iter().map(length).fold(1.0, f64::max);
    let width = band.size()[0];
    for (number, bar) in bars.iter().enumerate() {
        let top = (band.min[1] + 14.0 + number as f32 * BAR_PITCH).round();
        paint::heading(scene, [band.min[0], top + 7.0], width, bar.name, &bar.caption, theme);
        let mut left = band.min[0];
        for (length, paint, label) in bar.stretches.iter().filter(|stretch| stretch.0 > 0) {
            // One byte too many must still be seen.
            let pixels = ((*length as f64 / longest) as f32 * (width - 3.0)).max(3.0).round();
            let rect = Rect::new([left, top + 17.0], [pixels, 18.0]);
            scene.fill(rect, theme.color(*paint));
            if Text::width(label, CELL_FONT) + 8.0 < pixels {
                scene.text(rect.center(), Align::Center, CELL_FONT, label, theme.ink(*paint));
            }
            left += pixels;
        }
    }
}
