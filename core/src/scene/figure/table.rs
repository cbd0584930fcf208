//! Rows of words and numbers under a figure's panes.

use super::arrange::{CELL_FONT, RULER_FONT};
use crate::scene::diagram::Tone;
use crate::scene::shapes::{Align, Rect, Scene, Text};
use crate::scene::theme::Theme;

const ROW: f32 = 16.0;
const GAP: f32 = 16.0;

/// One text for each column.
pub(in crate::scene) type Row = Vec<(String, Tone)>;

pub(in crate::scene) struct Table {
    pub header: Vec<&'static str>,
    /// Those that are shown unless a probe brings its own.
    pub rows: Vec<Row>,
    /// How many rows it has room for. That is fixed, so that the grids stay where they are.
    pub room: usize,
}

impl Table {
    pub(super) fn height(&self) -> f32 {
        (self.room + 1) as f32 * ROW + 14.0
    }

    pub(super) fn draw(&self, scene: &mut Scene, band: Rect, rows: &[Row], theme: &Theme) {
        let shown = if rows.len() > self.room { &rows[..self.room.saturating_sub(1)] } else { rows };
        let y = |row: usize| (band.min[1] + 20.0 + row as f32 * ROW).round();
        scene.fill(Rect::new([band.min[0], y(0) + 7.0], [band.size()[0], 1.0]), theme.rule);
        let mut left = band.min[0];
        for (column, name) in self.header.iter().enumerate() {
            let cells = || shown.iter().map(|row| &row[column]);
            let widest = cells().map(|(text, _)| Text::width(text, CELL_FONT)).fold(0.0, f32::max);
            let width = widest.max(Text::width(name, RULER_FONT)).min(band.max[0] - left);
            if width < CELL_FONT {
                break;
            }
            let name = Text::shortened(name, RULER_FONT, width);
            scene.text([left, y(0)], Align::Left, RULER_FONT, name, theme.weak_text);
            for (row, (text, tone)) in cells().enumerate().filter(|(_, (text, _))| !text.is_empty()) {
                let text = Text::shortened(text, CELL_FONT, width);
                scene.text([left, y(row + 1) + 1.0], Align::Left, CELL_FONT, text, tone.color(theme));
            }
            left = (left + width + GAP).round();
        }
        if shown.len() < rows.len() {
            let rest = format!("and {} more", rows.len() - shown.len());
            scene.text([band.min[0], y(shown.len() + 1)], Align::Left, CELL_FONT, rest, theme.weak_text);
        }
    }
}
