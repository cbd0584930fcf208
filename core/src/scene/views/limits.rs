//! Numbers against what they may be: a launch against the GPU's limits, an address against its boundaries.

use crate::num::grouped;
use crate::scene::diagram::{Diagram, NOTE_FONT, Sheet, Tone};
use crate::scene::picture::{Body, Picture};
use crate::scene::shapes::{Align, Rect, Text};
use crate::scene::theme::Paint;

/// The cells of an axis that are drawn on each side of a gap.
const CELLS: i128 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Demand {
    AtMost(i128),
    Exactly(i128),
    MultipleOf(i128),
    /// From 0 up to this extent.
    Below(i128),
}

#[derive(Clone, Debug)]
pub(crate) struct Gauge {
    pub name: String,
    pub value: i128,
    pub demand: Demand,
}

impl Gauge {
    pub(crate) fn new(name: impl Into<String>, value: i128, demand: Demand) -> Self {
        Self { name: name.into(), value, demand }
    }

    pub(crate) fn holds(&self) -> bool {
        match self.demand {
            Demand::AtMost(most) => self.value <= most,
            Demand::Exactly(wanted) => self.value == wanted,
            Demand::MultipleOf(grain) => self.value.checked_rem(grain) == Some(0),
            Demand::Below(extent) => (0..extent).contains(&self.value),
        }
    }

    fn verdict(&self) -> String {
        let value = self.value;
        let apart = |other: i128| grouped(value.saturating_sub(other).saturating_abs());
        let verdict = match (self.demand, self.holds()) {
            (Demand::AtMost(most), true) => format!("of at most {}", grouped(most)),
            (Demand::AtMost(most), false) => {
                format!("is {} over the limit of {}", apart(most), grouped(most))
            }
            (Demand::Exactly(_), true) => "as it must be".into(),
            (Demand::Exactly(wanted), false) => {
                format!(
                    "is {} {} than {}",
                    apart(wanted),
                    if value < wanted { "less" } else { "more" },
                    grouped(wanted)
                )
            }
            (Demand::MultipleOf(grain), true) => format!("is a multiple of {grain}"),
            (Demand::MultipleOf(grain), false) => {
                format!("is {} past a multiple of {grain}", value.rem_euclid(grain.max(1)))
            }
            (Demand::Below(extent), holds) => {
                format!("is {} 0 to {}", if holds { "within" } else { "outside" }, grouped(extent - 1))
            }
        };
        format!("{} {verdict}", grouped(value))
    }

    fn paint(&self, sheet: &mut Sheet) {
        let (band, tone) = (sheet.band(66.0), if self.holds() { Tone::Plain } else { Tone::Fault });
        let (words, y) = (format!("{}: {}", self.name, self.verdict()), band.min[1] + 9.0);
        if !self.holds() {
            sheet.mark([band.min[0] + 5.0, y], tone);
        }
        let indent = if self.holds() { 0.0 } else { 16.0 };
        sheet.label([band.min[0] + indent, y], band.size()[0] - indent, &words, tone);
        let track = Rect::new([band.min[0], band.min[1] + 21.0], [band.size()[0], 18.0]);
        match self.demand {
            Demand::AtMost(limit) | Demand::Exactly(limit) => self.paint_bar(sheet, track, limit),
            Demand::MultipleOf(grain) => self.paint_boundaries(sheet, track, grain.max(1)),
            Demand::Below(extent) => self.paint_cells(sheet, track, extent),
        }
        sheet.region(band, &words, vec![words.clone()], None);
    }

    fn paint_bar(&self, sheet: &mut Sheet, track: Rect, limit: i128) {
        let (theme, longest) = (sheet.theme, self.value.max(limit).max(1) as f64);
        let x = |value: i128| {
            (track.min[0] + (value.max(0) as f64 / longest) as f32 * (track.size()[0] - 4.0)).round()
        };
        // One too many must still be seen.
        let mut fill = |from, to, paint| {
            let rect = Rect { min: [x(from), track.min[1]], max: [x(to).max(x(from) + 4.0), track.max[1]] };
            sheet.scene.fill(rect, theme.color(paint));
        };
        fill(0, limit, Paint::Muted);
        fill(0, self.value.min(limit), Paint::Amount(0.5));
        if !self.holds() {
            fill(
                self.value.min(limit),
                self.value.max(limit),
                if self.value > limit { Paint::Wrong } else { Paint::Harmless },
            );
        }
        tick(sheet, track, x(limit), &grouped(limit), Tone::Plain);
    }

    fn paint_boundaries(&self, sheet: &mut Sheet, track: Rect, grain: i128) {
        let (theme, first) = (sheet.theme, (self.value.div_euclid(grain) - 2).max(self.value.min(0)) * grain);
        let x = |value: i128| {
            (track.min[0] + (value - first) as f32 / (4 * grain) as f32 * (track.size()[0] - 4.0)).round()
        };
        let span = |from, to| Rect { min: [x(from), track.min[1]], max: [x(to), track.max[1]] };
        let whole = self.value - self.value.rem_euclid(grain);
        sheet.scene.fill(span(first, first + 4 * grain), theme.color(Paint::Muted));
        sheet.scene.fill(span(first, whole), theme.color(Paint::Amount(0.5)));
        sheet.scene.fill(span(whole, self.value), theme.fault);
        for boundary in (0..=4).map(|step| first + step * grain) {
            tick(sheet, track, x(boundary), &grouped(boundary), Tone::Weak);
        }
    }

    /// Both ends of the axis and the index, with gaps for what lies between them.
    fn paint_cells(&self, sheet: &mut Sheet, track: Rect, extent: i128) {
        let near = |from: i128| from..from.saturating_add(CELLS);
        let mut shown: Vec<i128> =
            near(0).chain(near(extent - CELLS)).filter(|at| (0..extent).contains(at)).collect();
        shown.extend(
            near(self.value - CELLS / 2)
                .filter(|&at| at >= self.value.min(0) && at <= self.value.max(extent)),
        );
        shown.sort_unstable();
        shown.dedup();
        let gaps = shown.windows(2).filter(|pair| pair[1] > pair[0] + 1).count();
        let width = (track.size()[0] / (shown.len() + gaps) as f32).min(64.0).floor();
        let (theme, mut left) = (sheet.theme, track.min[0]);
        for (position, &at) in shown.iter().enumerate() {
            if position > 0 && at > shown[position - 1] + 1 {
                sheet.note([left + width / 2.0, track.center()[1]], Align::Center, width, "…", Tone::Weak);
                left += width;
            }
            let rect = Rect::new([left, track.min[1]], [width - 1.0, track.size()[1] + 6.0]);
            let paint = match (0..extent).contains(&at) {
                true => Paint::Amount(0.5),
                false if at == self.value => Paint::Wrong,
                false => Paint::Muted,
            };
            sheet.scene.fill(rect, theme.color(paint));
            if Text::width(&at.to_string(), NOTE_FONT) + 4.0 <= width {
                sheet.scene.text(rect.center(), Align::Center, NOTE_FONT, at.to_string(), theme.ink(paint));
            }
            left += width;
        }
    }
}

fn tick(sheet: &mut Sheet, track: Rect, x: f32, label: &str, tone: Tone) {
    let line = Rect::new([x - 1.0, track.min[1] - 2.0], [1.5, track.size()[1] + 6.0]);
    sheet.scene.fill(line, tone.color(&sheet.theme));
    let half = Text::width(label, NOTE_FONT) / 2.0;
    let at = [x.min(track.max[0] - half).max(track.min[0] + half), track.max[1] + 12.0];
    sheet.note(at, Align::Center, track.size()[0], label, tone);
}

/// Those that fail come first.
pub(crate) fn limits(mut gauges: Vec<Gauge>, summary: &str) -> Picture {
    gauges.sort_by_key(Gauge::holds);
    Picture::new(
        summary,
        Body::Diagram(Diagram::new(move |sheet| gauges.iter().for_each(|gauge| gauge.paint(sheet)))),
    )
}
