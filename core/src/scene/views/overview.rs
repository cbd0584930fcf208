//! A kernel at a glance: the routes that its data takes from one kind of memory to the next.
//!
//! Each kind of memory is a column, and each route a row, in the order of the code. A tensor that lies on several
//! routes is drawn once on each, so no arrows cross:
//!
//! ```text
//! mA ──▶ sA ──▶ tCrA ──▶ ┌─────┐
//! mB ──▶ sB ──▶ tCrB ──▶ │ MMA │
//! mC ◀───────── tCrC ◀── └─────┘
//! ```

use std::collections::BTreeSet;
use std::sync::Arc;

use super::shared_map::SharedMap;
use crate::scene::diagram::{Diagram, MARGIN, NAME_FONT, NOTE_FONT, Sheet, Tone};
use crate::scene::picture::{Body, Picture};
use crate::scene::shapes::{Align, Rect, Text};
use crate::scene::theme::Paint;

const ROW: f32 = 58.0;
const BOX_HEIGHT: f32 = 40.0;
const MOST_FINDINGS: usize = 4;

/// Where data is, in the order in which it comes to an MMA.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Stage {
    Global,
    Shared,
    Registers,
    TensorMemory,
    Mma,
}

impl Stage {
    pub(crate) fn title(self) -> &'static str {
        match self {
            Stage::Global => "global memory",
            Stage::Shared => "shared memory",
            Stage::Registers => "registers",
            Stage::TensorMemory => "tensor memory",
            Stage::Mma => "MMA",
        }
    }

    pub(super) fn paint(self) -> Paint {
        Paint::group([0, 2, 3, 5, 6][self as usize])
    }
}

/// What a box, an arrow or a finding says and leads to.
#[derive(Clone, Debug, Default)]
pub(crate) struct Label {
    pub name: String,
    /// A few words each, which are drawn.
    pub notes: Vec<(String, Tone)>,
    /// Whole lines, for when it is pointed at.
    pub details: Vec<String>,
    /// That of the gravest finding here.
    pub mark: Option<Tone>,
    pub part: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Chart {
    pub findings: Vec<Label>,
    pub boxes: Vec<(Stage, Label)>,
    /// From one box to another, of another stage.
    pub arrows: Vec<([usize; 2], Label)>,
    pub shared: Option<SharedMap>,
    /// What the chart leaves out.
    pub remark: Option<String>,
}

impl Chart {
    /// Each route is a run of arrows that go one way.
    fn routes(&self) -> Vec<Vec<usize>> {
        let ends = |arrow: usize| self.arrows[arrow].0;
        let is_inward = |arrow: usize| self.boxes[ends(arrow)[0]].0 < self.boxes[ends(arrow)[1]].0;
        let leads_to = |one, next| ends(one)[1] == ends(next)[0] && is_inward(one) == is_inward(next);
        let mut routes: Vec<Vec<usize>> = Vec::new();
        for arrow in 0..self.arrows.len() {
            let before = routes.iter().position(|route| leads_to(route[route.len() - 1], arrow));
            let after = routes.iter().position(|route| leads_to(arrow, route[0]));
            match (before, after) {
                (Some(before), Some(after)) => {
                    let rest = std::mem::take(&mut routes[after]);
                    routes[before].extend([arrow].into_iter().chain(rest));
                    routes.remove(after);
                }
                (Some(before), None) => routes[before].push(arrow),
                (None, Some(after)) => routes[after].insert(0, arrow),
                (None, None) => routes.push(vec![arrow]),
            }
        }
        routes
    }

    fn paint(&self, sheet: &mut Sheet) {
        for finding in self.findings.iter().take(MOST_FINDINGS) {
            paint_finding(sheet, finding);
        }
        if let Some(rest @ 1..) = self.findings.len().checked_sub(MOST_FINDINGS) {
            sheet.paragraph(&format!("and {rest} more, in the list"), Tone::Weak);
        }
        if !self.findings.is_empty() {
            sheet.band(8.0);
        }
        if let Some(shared) = &self.shared {
            shared.paint(sheet);
            sheet.band(10.0);
        }
        self.paint_routes(sheet);
        if let Some(remark) = &self.remark {
            sheet.paragraph(remark, Tone::Weak);
        }
    }

    fn paint_routes(&self, sheet: &mut Sheet) {
        let used = self.arrows.iter().flat_map(|(ends, _)| ends.map(|end| self.boxes[end].0));
        let stages: Vec<Stage> = used.collect::<BTreeSet<_>>().into_iter().collect();
        if stages.len() < 2 {
            return;
        }
        let count = stages.len() as f32;
        let width = (sheet.room() * 0.47 / count).min(190.0).round();
        let gap = ((sheet.room() - width * count) / (count - 1.0)).floor();
        let left =
            |stage: Stage| MARGIN + stages.partition_point(|&other| other < stage) as f32 * (width + gap);
        let y = sheet.band(16.0).center()[1];
        for &stage in &stages {
            sheet.note([left(stage) + width / 2.0, y], Align::Center, width + gap, stage.title(), Tone::Weak);
        }

        let mut placed: Vec<(usize, Rect)> = Vec::new();
        for route in self.routes() {
            let y = sheet.band(ROW).center()[1].round() - 2.0;
            let first = self.arrows[route[0]].0[0];
            for end in std::iter::once(first).chain(route.iter().map(|&arrow| self.arrows[arrow].0[1])) {
                let rect = Rect::new([left(self.boxes[end].0), y - BOX_HEIGHT / 2.0], [width, BOX_HEIGHT]);
                let is_above =
                    |(own, above): &&mut (usize, Rect)| *own == end && above.max[1] + ROW >= rect.max[1];
                match placed.iter_mut().find(is_above) {
                    Some((_, above)) => above.max = rect.max,
                    None => placed.push((end, rect)),
                }
            }
            for (ends, label) in route.iter().map(|&arrow| &self.arrows[arrow]) {
                let [from, to] = ends.map(|end| left(self.boxes[end].0));
                let span = if from < to { [from + width, to] } else { [from, to + width] };
                let [source, destination] = ends.map(|end| &self.boxes[end].1.name);
                paint_arrow(sheet, span, y, label, format!("{source} → {destination}"));
            }
        }
        for (end, rect) in placed {
            paint_box(sheet, rect, self.boxes[end].0, &self.boxes[end].1);
        }
    }
}

fn paint_finding(sheet: &mut Sheet, finding: &Label) {
    let (band, tone) = (sheet.band(21.0), finding.mark.unwrap_or_default());
    let (y, band) = (band.center()[1].floor(), band.grow(-1.0));
    sheet.scene.fill(band, sheet.theme.background.mix(tone.color(&sheet.theme), 0.13));
    sheet.mark([band.min[0] + 11.0, y], tone);
    let mut left = band.min[0] + 24.0;
    for (text, tone) in std::iter::once(&(finding.name.clone(), tone)).chain(&finding.notes) {
        sheet.note([left, y], Align::Left, band.max[0] - left - 4.0, text, *tone);
        left += Text::width(text, NOTE_FONT) + 10.0;
    }
    sheet.region(band, &finding.name, finding.details.clone(), finding.part);
}

fn paint_arrow(sheet: &mut Sheet, [from, to]: [f32; 2], y: f32, label: &Label, name: String) {
    let color = label.mark.unwrap_or(Tone::Weak).color(&sheet.theme);
    sheet.arrow(from, to, y, color);
    let (middle, room) = (from.midpoint(to), (to - from).abs() - 10.0);
    sheet.note([middle, y - 10.0], Align::Center, room, &label.name, Tone::Plain);
    for ((text, tone), below) in label.notes.iter().zip([11.0, 23.0]) {
        sheet.note([middle, y + below], Align::Center, room, text, *tone);
    }
    if let Some(tone) = label.mark {
        sheet.mark([from + 12.0 * (to - from).signum(), y], tone);
    }
    let rect = Rect { min: [from.min(to) + 2.0, y - 20.0], max: [from.max(to) - 2.0, y + 31.0] };
    sheet.region(rect, name, label.details.clone(), label.part);
}

fn paint_box(sheet: &mut Sheet, rect: Rect, stage: Stage, label: &Label) {
    let theme = sheet.theme;
    let hue = theme.color(stage.paint());
    sheet.scene.fill(rect, theme.background.mix(hue, 0.2));
    sheet.scene.frame(rect, 1.0, theme.background.mix(hue, 0.8));
    let ([x, y], room) = (rect.center().map(f32::round), rect.size()[0] - 6.0);
    let notes = &label.notes[..label.notes.len().min(if rect.size()[1] > ROW { 3 } else { 1 })];
    let top = y - 7.0 * notes.len() as f32;
    let name = Text::shortened(&label.name, NAME_FONT, room);
    sheet.scene.text([x, top], Align::Center, NAME_FONT, name, theme.text);
    for (line, (text, tone)) in notes.iter().enumerate() {
        sheet.note([x, top + 15.0 + 14.0 * line as f32], Align::Center, room, text, *tone);
    }
    if let Some(tone) = label.mark {
        sheet.mark([rect.max[0] - 2.0, rect.min[1] + 1.0], tone);
    }
    sheet.region(rect, format!("{} in {}", label.name, stage.title()), label.details.clone(), label.part);
}

pub(crate) fn overview(chart: Arc<Chart>, summary: &str) -> Picture {
    Picture::new(summary, Body::Diagram(Diagram::new(move |sheet| chart.paint(sheet))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_route_is_joined_up_in_whatever_order_the_code_has_its_steps() {
        let stages = [Stage::Global, Stage::Shared, Stage::Registers, Stage::Mma, Stage::Registers];
        let chart = Chart {
            boxes: stages.map(|stage| (stage, Label::default())).into(),
            arrows: [[2, 3], [0, 1], [3, 4], [1, 2], [4, 0]].map(|ends| (ends, Label::default())).into(),
            ..Chart::default()
        };
        assert_eq!(chart.routes(), [vec![1, 3, 0], vec![2, 4]]);
    }
}
