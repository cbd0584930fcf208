//! A block's shared memory: which tensor lies where, and how much of the limit they take together.

use super::overview::Label;
use crate::num::grouped;
use crate::scene::diagram::{NOTE_FONT, Sheet, Tone};
use crate::scene::shapes::{Align, Rect, Text};
use crate::scene::theme::Paint;

const LANE: f32 = 20.0;

#[derive(Clone, Debug, Default)]
pub(crate) struct SharedMap {
    /// The bytes of each tensor. Those that overlap use the same memory.
    pub tensors: Vec<(std::ops::Range<i128>, Label)>,
    /// What the block takes, as far as that is known.
    pub bytes: i128,
    /// Whether it takes more besides.
    pub is_partial: bool,
    /// What may be taken, and where; the least first.
    pub limits: Vec<(i128, String)>,
}

/// `512 B`, `96 KiB`, `1.5 KiB`
pub(crate) fn size_in_words(bytes: i128) -> String {
    match bytes {
        ..1024 => format!("{bytes} B"),
        _ if bytes % 1024 == 0 => format!("{} KiB", grouped(bytes / 1024)),
        _ => format!("{:.1} KiB", bytes as f64 / 1024.0),
    }
}

impl SharedMap {
    pub(super) fn paint(&self, sheet: &mut Sheet) {
        let least = if self.is_partial { "at least " } else { "" };
        let mut caption = format!("{least}{} a block", size_in_words(self.bytes));
        if let [(limit, whose)] = &self.limits[..] {
            caption += &format!(", {}% of what {whose} allows", 100 * self.bytes / limit.max(&1));
        }
        sheet.heading("Shared memory", &caption);
        self.paint_tensors(sheet);
        self.paint_limits(sheet, caption);
    }

    fn paint_tensors(&self, sheet: &mut Sheet) {
        let (theme, scale) = (sheet.theme, sheet.room() / self.bytes.max(1) as f32);
        let mut lanes: Vec<(Rect, Vec<&std::ops::Range<i128>>)> = Vec::new();
        for (number, (bytes, label)) in self.tensors.iter().enumerate() {
            let is_free = |(_, taken): &(Rect, Vec<&std::ops::Range<i128>>)| {
                taken.iter().all(|other| other.end <= bytes.start || bytes.end <= other.start)
            };
            let lane = lanes.iter().position(is_free).unwrap_or_else(|| {
                let band = sheet.band(LANE + 2.0);
                lanes.push((Rect { max: [band.max[0], band.min[1] + LANE], ..band }, Vec::new()));
                if lanes.len() == 1 {
                    sheet.scene.fill(lanes[0].0, theme.color(Paint::Muted));
                }
                lanes.len() - 1
            });
            let (band, taken) = &mut lanes[lane];
            taken.push(bytes);
            let [left, right] = [bytes.start, bytes.end].map(|at| (band.min[0] + at as f32 * scale).round());
            let rect = Rect { min: [left, band.min[1]], max: [(right - 1.0).max(left + 2.0), band.max[1]] };
            let paint = Paint::Group { hue: 2, shade: 2 + number as u8 % 2 };
            sheet.scene.fill(rect, theme.color(paint));
            let whole = format!("{} {}", label.name, size_in_words(bytes.end - bytes.start));
            let fits = |text: &&String| Text::width(text, NOTE_FONT) + 4.0 <= rect.size()[0];
            if let Some(text) = [&whole, &label.name].into_iter().find(fits) {
                sheet.scene.text(rect.center(), Align::Center, NOTE_FONT, text, theme.ink(paint));
            }
            let place = format!("bytes {} to {}", grouped(bytes.start), grouped(bytes.end - 1));
            let lines = label.details.iter().take(1).cloned().chain([place]).collect();
            sheet.region(rect, whole, lines, label.part);
        }
    }

    fn paint_limits(&self, sheet: &mut Sheet, caption: String) {
        let Some((most, _)) = self.limits.last() else { return };
        let (theme, band) = (sheet.theme, sheet.band(30.0));
        let scale = band.size()[0] / self.bytes.max(*most) as f32;
        let x = |bytes: i128| (band.min[0] + bytes as f32 * scale).round();
        let bar = |from, to| Rect { min: [x(from), band.min[1] + 5.0], max: [x(to), band.min[1] + 12.0] };
        sheet.scene.fill(bar(0, *most), theme.color(Paint::Muted));
        sheet.scene.fill(bar(0, self.bytes.min(*most)), theme.color(Paint::Group { hue: 2, shade: 0 }));
        if self.bytes > *most {
            sheet.scene.fill(bar(*most, self.bytes), theme.fault);
        }
        let mut left = band.min[0];
        for (limit, whose) in &self.limits {
            let tone = match (self.bytes > *limit, limit == most) {
                (true, true) => Tone::Fault,
                _ => Tone::Weak,
            };
            let tick = Rect::new([x(*limit) - 1.0, band.min[1] + 2.0], [1.0, 14.0]);
            sheet.scene.fill(tick, tone.color(&theme));
            let text = format!("{whose} {}", size_in_words(*limit));
            sheet.note([x(*limit), band.min[1] + 23.0], Align::Right, x(*limit) - left - 6.0, &text, tone);
            left = x(*limit);
        }
        let limits = self.limits.iter().map(|(limit, whose)| format!("{whose} {}", size_in_words(*limit)));
        let lines = vec![caption, format!("limits: {}", limits.collect::<Vec<_>>().join("; "))];
        sheet.region(band, "limit of shared memory", lines, None);
    }
}
