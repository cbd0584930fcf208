//! The key to a figure's colours and marks, in lines along its bottom.

use super::arrange::MARGIN;
use super::paint::{corner, measured_mark};
use crate::scene::shapes::{Align, Point, Rect, Scene, Text};
use crate::scene::theme::{Paint, Theme};

const FONT: f32 = 10.5;
const LINE: f32 = 19.0;
const SWATCH: f32 = 12.0;
const SPACE: f32 = 18.0;

#[derive(Clone)]
pub(in crate::scene) enum Key {
    Swatch(Paint, String),
    /// The folded corner.
    Shared(&'static str),
    /// The ring around a cell.
    Outlined(&'static str),
    /// The diamond on a cell that a run found wrong.
    Measured(String),
    /// A run of colours, between what its two ends stand for.
    Scale(String, Vec<Paint>, String),
}

impl Key {
    pub const IN_SIGHT: &str = "offsets in sight";

    pub fn swatch(paint: Paint, meaning: impl Into<String>) -> Self {
        Self::Swatch(paint, meaning.into())
    }

    pub fn ramp(name: &str, (least, most): (i128, i128)) -> Self {
        let paints = (0..24).map(|step| Paint::amount(step, (0, 23))).collect();
        Self::Scale(format!("{name} {least}"), paints, most.to_string())
    }

    /// The colours of things numbered from 0 up to `count`, which come round again after `period`.
    pub fn numbered(name: &str, count: i128, period: i128, paint: impl Fn(i128) -> Paint) -> Self {
        let shown = count.min(period);
        let again = if count > period { ", then again" } else { "" };
        Self::Scale(format!("{name} 0"), (0..shown).map(paint).collect(), format!("{}{again}", shown - 1))
    }

    fn width(&self) -> f32 {
        let text = |text: &str| Text::width(text, FONT) + 5.0;
        match self {
            Self::Swatch(_, meaning) | Self::Measured(meaning) => SWATCH + text(meaning),
            Self::Shared(meaning) | Self::Outlined(meaning) => SWATCH + text(meaning),
            Self::Scale(first, paints, last) => text(first) + step(paints) * paints.len() as f32 + text(last),
        }
    }

    fn draw(&self, scene: &mut Scene, [mut x, y]: Point, theme: &Theme) {
        let swatch = Rect::new([x, y - SWATCH / 2.0], [SWATCH; 2]);
        let meaning = match self {
            Self::Swatch(paint, meaning) => {
                scene.fill(swatch, theme.color(*paint));
                if matches!(paint, Paint::Empty | Paint::Muted) {
                    scene.frame(swatch, 1.0, theme.weak_text.mix(theme.background, 0.4));
                }
                meaning.as_str()
            }
            Self::Shared(meaning) => {
                scene.fill(swatch, theme.color(Paint::Muted));
                corner(scene, swatch, theme);
                meaning
            }
            Self::Outlined(meaning) => {
                scene.frame(swatch, 2.0, theme.text);
                meaning
            }
            Self::Measured(meaning) => {
                measured_mark(scene, swatch.center(), 4.0, theme);
                meaning
            }
            Self::Scale(first, paints, last) => {
                scene.text([x, y], Align::Left, FONT, first, theme.weak_text);
                x = (x + Text::width(first, FONT) + 5.0).round();
                for &paint in paints {
                    scene.fill(Rect::new([x, swatch.min[1]], [step(paints), SWATCH]), theme.color(paint));
                    x += step(paints);
                }
                x -= SWATCH;
                last
            }
        };
        scene.text([x + SWATCH + 5.0, y], Align::Left, FONT, meaning, theme.weak_text);
    }
}

fn step(paints: &[Paint]) -> f32 {
    match paints.first() {
        Some(Paint::Amount(_)) => 3.0,
        _ if paints.len() > 8 => 6.0,
        _ => SWATCH,
    }
}

/// Each key's distance from the left and its line.
fn flow(keys: &[Key], width: f32) -> Vec<(f32, usize)> {
    let (mut x, mut line) = (MARGIN, 0);
    let place = |key: &Key| {
        if x > MARGIN && x + key.width() > width - MARGIN {
            (x, line) = (MARGIN, line + 1);
        }
        let start = x.round();
        x += key.width() + SPACE;
        (start, line)
    };
    keys.iter().map(place).collect()
}

pub(super) fn height(keys: &[Key], width: f32) -> f32 {
    flow(keys, width).last().map_or(0.0, |&(_, line)| (line + 1) as f32 * LINE + 6.0)
}

pub(super) fn draw(scene: &mut Scene, keys: &[Key], top: f32, theme: &Theme) {
    for (key, (x, line)) in keys.iter().zip(flow(keys, scene.size[0])) {
        key.draw(scene, [x, (top + 19.0 + line as f32 * LINE).round()], theme);
    }
}
