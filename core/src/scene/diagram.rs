//! A diagram: boxes, arrows and bars, laid out for a width and as tall as they need.
//!
//! Unlike a figure it is small enough to be drawn whole, so whoever shows it keeps the drawing and scrolls.

use super::shapes::{Align, Color, Point, Rect, Scene, Shape, Text};
use super::theme::Theme;

pub(super) const MARGIN: f32 = 14.0;
pub(super) const NAME_FONT: f32 = 12.5;
pub(super) const NOTE_FONT: f32 = 10.5;
/// Any narrower viewport scrolls sideways.
const NARROWEST: f32 = 600.0;

/// How much attention a few words deserve.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Tone {
    Weak,
    #[default]
    Plain,
    Good,
    Warning,
    Fault,
}

impl Tone {
    pub(super) fn color(self, theme: &Theme) -> Color {
        match self {
            Tone::Weak => theme.weak_text,
            Tone::Plain => theme.text,
            Tone::Good => theme.accent,
            Tone::Warning => theme.warning,
            Tone::Fault => theme.fault,
        }
    }
}

/// A piece of a drawing that can be pointed at.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Region {
    /// Where it is.
    pub rect: Rect,
    /// What it is called.
    pub name: String,
    /// What there is to say about it.
    pub lines: Vec<String>,
    /// The part of an [`Overview`](crate::Overview) that a click opens.
    pub part: Option<usize>,
}

/// A diagram at one width and in one theme.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Drawing {
    /// What to paint.
    pub scene: Scene,
    /// What can be pointed at.
    pub regions: Vec<Region>,
}

type Painter = dyn Fn(&mut Sheet) + Send + Sync;

/// Boxes, arrows and bars.
pub struct Diagram(Box<Painter>);

impl Diagram {
    pub(super) fn new(paint: impl Fn(&mut Sheet) + Send + Sync + 'static) -> Self {
        Self(Box::new(paint))
    }

    /// All of it, at `width` unless that is too narrow.
    pub fn draw(&self, width: f32, theme: &Theme) -> Drawing {
        let width = width.max(NARROWEST).floor();
        let scene = Scene::new([width, 0.0], theme.background);
        let mut sheet = Sheet { scene, regions: Vec::new(), theme: *theme, top: MARGIN };
        (self.0)(&mut sheet);
        let Sheet { mut scene, regions, top, .. } = sheet;
        scene.size[1] = (top + MARGIN).ceil();
        scene.layers[0].clip = Rect::new([0.0; 2], scene.size);
        Drawing { scene, regions }
    }
}

/// A drawing in the making, which is filled from the top down.
pub(super) struct Sheet {
    pub scene: Scene,
    pub theme: Theme,
    /// Where the next thing goes.
    pub top: f32,
    regions: Vec<Region>,
}

impl Sheet {
    /// The width between the margins.
    pub fn room(&self) -> f32 {
        self.scene.size[0] - 2.0 * MARGIN
    }

    /// Takes the next band of this height, between the margins.
    pub fn band(&mut self, height: f32) -> Rect {
        let band = Rect::new([MARGIN, self.top], [self.room(), height]);
        self.top += height;
        band
    }

    pub fn heading(&mut self, name: &str, caption: &str) {
        let band = self.band(24.0);
        let at = [band.min[0], band.min[1] + 10.0];
        super::figure::heading(&mut self.scene, at, band.size()[0], name, caption, &self.theme);
    }

    /// Lines of prose, broken to fit.
    pub fn paragraph(&mut self, text: &str, tone: Tone) {
        let room = self.room();
        for line in super::picture::wrap(text, (room / Text::width(" ", NOTE_FONT)) as usize) {
            let at = [MARGIN, self.band(15.0).center()[1]];
            self.note(at, Align::Left, room, &line, tone);
        }
    }

    /// Small text, cut to `width`.
    pub fn note(&mut self, at: Point, align: Align, width: f32, text: &str, tone: Tone) {
        let text = Text::shortened(text, NOTE_FONT, width);
        self.scene.text(at.map(f32::round), align, NOTE_FONT, text, tone.color(&self.theme));
    }

    /// A name, cut to `width`.
    pub fn label(&mut self, at: Point, width: f32, text: &str, tone: Tone) {
        let text = Text::shortened(text, NAME_FONT, width);
        self.scene.text(at.map(f32::round), Align::Left, NAME_FONT, text, tone.color(&self.theme));
    }

    /// A level arrow, which points at `to`.
    pub fn arrow(&mut self, from: f32, to: f32, y: f32, color: Color) {
        let back = to - 8.0 * (to - from).signum();
        self.scene.fill(Rect { min: [from.min(back), y - 1.0], max: [from.max(back), y + 1.0] }, color);
        self.scene.add(Shape::Polygon(vec![[to, y], [back, y - 4.5], [back, y + 4.5]]), color);
    }

    /// A disc for an error and a triangle for a warning, as in the list of findings.
    pub fn mark(&mut self, [x, y]: Point, tone: Tone) {
        let corner = |step: u8| {
            let (sine, cosine) = (f32::from(step) * std::f32::consts::TAU / 12.0).sin_cos();
            [x + 5.0 * cosine, y + 5.0 * sine]
        };
        let corners = match tone {
            Tone::Fault => (0..12).map(corner).collect(),
            _ => vec![[x, y - 5.5], [x + 6.0, y + 5.0], [x - 6.0, y + 5.0]],
        };
        self.scene.add(Shape::Polygon(corners), tone.color(&self.theme));
    }

    pub fn region(&mut self, rect: Rect, name: impl Into<String>, lines: Vec<String>, part: Option<usize>) {
        self.regions.push(Region { rect, name: name.into(), lines, part });
    }
}
