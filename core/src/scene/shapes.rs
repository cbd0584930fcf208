//! A finished drawing: coloured rectangles, lines and text in pixels, with y pointing down.
//!
//! All text is monospaced, so that its width is known here, where there is no font.

/// The advance of one character, as a share of the font size.
const CHARACTER_WIDTH: f32 = 0.602;

/// A position, or a width and a height, in pixels.
pub type Point = [f32; 2];

/// An sRGB colour with straight alpha: red, green, blue, alpha.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Color(pub [u8; 4]);

impl Color {
    /// The opaque colour written `0xRRGGBB`.
    pub const fn hex(rgb: u32) -> Self {
        let [_, red, green, blue] = rgb.to_be_bytes();
        Self([red, green, blue, 255])
    }

    /// The colour that lies `share` of the way from this one to `other`.
    pub fn mix(self, other: Self, share: f32) -> Self {
        Self(std::array::from_fn(|channel| {
            let (from, to) = (f32::from(self.0[channel]), f32::from(other.0[channel]));
            (from + (to - from) * share + 0.5) as u8
        }))
    }

    /// Relative luminance from 0 to 1, with a gamma of 2 standing in for sRGB's curve.
    pub(super) fn luminance(self) -> f32 {
        let linear = |channel: usize| (f32::from(self.0[channel]) / 255.0).powi(2);
        0.2126 * linear(0) + 0.7152 * linear(1) + 0.0722 * linear(2)
    }
}

/// A rectangle with its sides along the axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rect {
    /// The top left corner.
    pub min: Point,
    /// The bottom right corner.
    pub max: Point,
}

impl Rect {
    /// The rectangle of `size` whose top left corner is `min`.
    pub fn new(min: Point, size: Point) -> Self {
        Self { min, max: [min[0] + size[0], min[1] + size[1]] }
    }

    /// Its width and height.
    pub fn size(self) -> Point {
        [self.max[0] - self.min[0], self.max[1] - self.min[1]]
    }

    pub(super) fn center(self) -> Point {
        [self.min[0].midpoint(self.max[0]), self.min[1].midpoint(self.max[1])]
    }

    pub(super) fn contains(self, point: Point) -> bool {
        (0..2).all(|axis| self.min[axis] <= point[axis] && point[axis] < self.max[axis])
    }

    pub(super) fn grow(self, by: f32) -> Self {
        Self { min: self.min.map(|at| at - by), max: self.max.map(|at| at + by) }
    }
}

/// Which part of a text stands at its position. Vertically it is always the middle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    /// Its left end.
    Left,
    /// Its middle.
    Center,
    /// Its right end.
    Right,
}

/// One line of monospaced text.
#[derive(Clone, Debug, PartialEq)]
pub struct Text {
    /// Where it stands.
    pub at: Point,
    /// Which part of it stands there.
    pub align: Align,
    /// The font size in pixels.
    pub size: f32,
    /// What it says.
    pub text: String,
}

impl Text {
    /// The width of `text` at a font size.
    pub fn width(text: &str, size: f32) -> f32 {
        characters_width(text.chars().count(), size)
    }

    /// `text`, ending in an ellipsis where it would be wider than `width`.
    pub fn shortened(text: &str, size: f32, width: f32) -> String {
        let room = ((width + 0.5) / characters_width(1, size)) as usize;
        if text.chars().count() <= room {
            return text.to_owned();
        }
        text.chars().take(room.saturating_sub(1)).chain(['…']).collect()
    }

    /// The left end of its baseline.
    pub fn origin(&self) -> Point {
        let share = match self.align {
            Align::Left => 0.0,
            Align::Center => 0.5,
            Align::Right => 1.0,
        };
        [self.at[0] - share * Self::width(&self.text, self.size), self.at[1] + 0.36 * self.size]
    }
}

pub(super) fn characters_width(count: usize, size: f32) -> f32 {
    count as f32 * size * CHARACTER_WIDTH
}

/// The geometry of one thing to paint. Whoever paints a scene must handle every kind.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// A filled rectangle.
    Rect(Rect),
    /// A line through points, and its width.
    Line(Vec<Point>, f32),
    /// A filled convex polygon.
    Polygon(Vec<Point>),
    /// A text.
    Text(Text),
}

/// Shapes that are cut to one rectangle.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Layer {
    /// Nothing shows outside it.
    pub clip: Rect,
    /// The shapes, from back to front.
    pub shapes: Vec<(Shape, Color)>,
}

/// A drawing of a fixed size, which the window paints and export writes out.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scene {
    /// Its width and height.
    pub size: Point,
    /// The colour behind everything.
    pub background: Color,
    /// The layers, from back to front.
    pub layers: Vec<Layer>,
}

impl Scene {
    /// An empty drawing.
    pub fn new(size: Point, background: Color) -> Self {
        let mut scene = Self { size, background, layers: Vec::new() };
        scene.unclip();
        scene
    }

    /// Paints a shape over what is there.
    pub fn add(&mut self, shape: Shape, color: Color) {
        if let Some(layer) = self.layers.last_mut() {
            layer.shapes.push((shape, color));
        }
    }

    /// Paints a text over what is there.
    pub fn text(&mut self, at: Point, align: Align, size: f32, text: impl Into<String>, color: Color) {
        self.add(Shape::Text(Text { at, align, size, text: text.into() }), color);
    }

    /// Every text in the drawing, from back to front.
    pub fn texts(&self) -> impl Iterator<Item = &Text> {
        self.layers.iter().flat_map(|layer| &layer.shapes).filter_map(|(shape, _)| match shape {
            Shape::Text(text) => Some(text),
            _ => None,
        })
    }

    /// Paints `other`, `down` pixels from the top.
    pub(super) fn paste(&mut self, other: Scene, down: f32) {
        for mut layer in other.layers {
            let lower = |point: &mut Point| point[1] += down;
            [&mut layer.clip.min, &mut layer.clip.max].into_iter().for_each(lower);
            for (shape, _) in &mut layer.shapes {
                match shape {
                    Shape::Rect(rect) => [&mut rect.min, &mut rect.max].into_iter().for_each(lower),
                    Shape::Line(points, _) | Shape::Polygon(points) => points.iter_mut().for_each(lower),
                    Shape::Text(text) => lower(&mut text.at),
                }
            }
            self.layers.push(layer);
        }
        self.unclip();
    }

    pub(super) fn clip(&mut self, clip: Rect) {
        self.layers.push(Layer { clip, shapes: Vec::new() });
    }

    pub(super) fn unclip(&mut self) {
        self.clip(Rect::new([0.0; 2], self.size));
    }

    pub(super) fn fill(&mut self, rect: Rect, color: Color) {
        self.add(Shape::Rect(rect), color);
    }

    /// Four bars just inside `rect`: unlike a line's, their corners are sharp in every renderer.
    pub(super) fn frame(&mut self, rect: Rect, width: f32, color: Color) {
        let [across, down] = rect.size();
        self.fill(Rect::new(rect.min, [across, width]), color);
        self.fill(Rect::new([rect.min[0], rect.max[1] - width], [across, width]), color);
        self.fill(Rect::new(rect.min, [width, down]), color);
        self.fill(Rect::new([rect.max[0] - width, rect.min[1]], [width, down]), color);
    }
}
