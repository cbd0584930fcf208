//! The operands of a call that is refused, side by side and to one scale.

use crate::scene::diagram::{Diagram, Sheet, Tone};
use crate::scene::picture::{Body, Picture};
use crate::scene::shapes::{Align, Rect};
use crate::scene::theme::Paint;

const TALLEST: f32 = 220.0;
const LARGEST_CELL: f32 = 22.0;
/// The room for the extent that stands to the left of a rectangle.
const GUTTER: f32 = 44.0;
const MOST_IN_A_ROW: usize = 4;

#[derive(Clone, Debug)]
pub(crate) struct Outline {
    pub name: String,
    /// Its shape or its value, in words.
    pub text: String,
    /// Those of its extents that are known, the others as 1. A number is drawn as a line of that length.
    pub extents: Vec<i128>,
}

impl Outline {
    /// The first extent runs down and all others across; a lone one runs across.
    fn sides(&self) -> [i128; 2] {
        let product =
            |extents: &[i128]| extents.iter().fold(1i128, |all, &extent| all.saturating_mul(extent.max(0)));
        match &self.extents[..] {
            [rows, rest @ ..] if !rest.is_empty() => [product(rest), (*rows).max(0)],
            all => [product(all), 1],
        }
    }
}

fn paint(sheet: &mut Sheet, outlines: &[Outline]) {
    let longest = |axis: usize| outlines.iter().map(|it| it.sides()[axis]).max().unwrap_or(1).max(1) as f32;
    let width = (sheet.room() / outlines.len().clamp(2, MOST_IN_A_ROW) as f32).floor();
    let scales =
        [(width - GUTTER - 12.0) / longest(0), TALLEST / longest(1)].map(|scale| scale.min(LARGEST_CELL));
    // Cells stay square unless that would leave a hairline.
    let square = scales[0].min(scales[1]);
    let scales = [0, 1].map(|axis| {
        if square * longest(axis) < 12.0 { scales[axis].min(60.0 / longest(axis)) } else { square }
    });
    for (row, outlines) in outlines.chunks(MOST_IN_A_ROW).enumerate() {
        let band = sheet.band(scales[1] * longest(1) + 74.0);
        for (column, outline) in outlines.iter().enumerate() {
            let place = Rect::new(
                [band.min[0] + column as f32 * width, band.min[1]],
                [width - 8.0, band.size()[1] - 8.0],
            );
            paint_one(sheet, outline, place, scales, Paint::group((row * MOST_IN_A_ROW + column) as i128));
        }
    }
}

fn paint_one(sheet: &mut Sheet, outline: &Outline, place: Rect, scales: [f32; 2], paint: Paint) {
    let (theme, sides, room) = (sheet.theme, outline.sides(), place.size()[0] - GUTTER);
    let [left, top] = [place.min[0] + GUTTER, place.min[1]];
    sheet.label([left, top + 9.0], room, &outline.name, Tone::Plain);
    sheet.note([left, top + 25.0], Align::Left, room, &outline.text, Tone::Weak);
    let words = format!("{}: {}", outline.name, outline.text);
    sheet.region(place, &words, vec![words.clone()], None);
    if outline.extents.is_empty() || sides.contains(&0) {
        return;
    }
    let rect = Rect::new(
        [left, top + 54.0],
        [0, 1].map(|axis| (sides[axis] as f32 * scales[axis]).round().max(2.0)),
    );
    sheet.scene.fill(rect, theme.color(paint));
    for axis in (0..2).filter(|&axis| scales[axis] >= 5.0) {
        for step in 1..sides[axis] {
            let mut seam = rect;
            seam.min[axis] = (rect.min[axis] + step as f32 * scales[axis]).round() - 1.0;
            seam.max[axis] = seam.min[axis] + 1.0;
            sheet.scene.fill(seam, theme.background);
        }
    }
    let across = outline.extents.iter().skip(usize::from(outline.extents.len() > 1)).map(i128::to_string);
    sheet.note([left, top + 45.0], Align::Left, room, &across.collect::<Vec<_>>().join(" x "), Tone::Plain);
    if outline.extents.len() > 1 {
        sheet.note(
            [left - 5.0, rect.center()[1]],
            Align::Right,
            GUTTER - 5.0,
            &sides[1].to_string(),
            Tone::Plain,
        );
    }
}

pub(crate) fn shapes(outlines: Vec<Outline>, summary: &str) -> Picture {
    Picture::new(summary, Body::Diagram(Diagram::new(move |sheet| paint(sheet, &outlines))))
}
