//! Rasterises a scene with plotters, and encodes it as PNG.

use std::error::Error;

use ab_glyph::{Font, FontRef, PxScale};
use plotters::backend::BitMapBackend;
use plotters::style::Color as _;
use plotters::style::RGBAColor;
use plotters_backend::{BackendColor, DrawingBackend};
use stridewise_core::scene::{Color, Point, Rect, Scene, Shape, Text};

/// Pixels for each unit of the scene, so that small labels stay sharp.
const DENSITY: f32 = 2.0;

type Outcome<T = ()> = Result<T, Box<dyn Error + Send + Sync>>;

fn pixel(point: Point) -> (i32, i32) {
    ((point[0] * DENSITY).round() as i32, (point[1] * DENSITY).round() as i32)
}

pub(super) fn encode(scene: &Scene) -> Outcome<Vec<u8>> {
    let (width, height) = pixel(scene.size);
    let (width, height) = (u32::try_from(width)?, u32::try_from(height)?);
    let mut pixels = vec![0; 3 * width as usize * height as usize];
    let mut canvas = Canvas {
        bitmap: BitMapBackend::with_buffer(&mut pixels, (width, height)),
        font: FontRef::try_from_slice(epaint_default_fonts::HACK_REGULAR)?,
        clip: Rect::new([0.0; 2], scene.size),
    };
    canvas.shape(&Shape::Rect(canvas.clip), scene.background)?;
    for layer in &scene.layers {
        canvas.clip = layer.clip;
        layer.shapes.iter().try_for_each(|(shape, color)| canvas.shape(shape, *color))?;
    }
    drop(canvas);

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    writer.finish()?;
    Ok(file)
}

struct Canvas<'a> {
    bitmap: BitMapBackend<'a>,
    font: FontRef<'static>,
    clip: Rect,
}

impl Canvas<'_> {
    fn clipped(&self, point: Point) -> (i32, i32) {
        pixel([0, 1].map(|axis| point[axis].min(self.clip.max[axis]).max(self.clip.min[axis])))
    }

    fn shape(&mut self, shape: &Shape, Color([red, green, blue, alpha]): Color) -> Outcome {
        let color = RGBAColor(red, green, blue, f64::from(alpha) / 255.0);
        match shape {
            Shape::Rect(rect) => {
                let (min, max) = (self.clipped(rect.min), self.clipped(rect.max));
                if min.0 < max.0 && min.1 < max.1 {
                    self.bitmap.draw_rect(min, max, &color, true)?;
                }
            }
            Shape::Line(points, width) => {
                let path: Vec<_> = points.iter().map(|&point| self.clipped(point)).collect();
                self.bitmap.draw_path(path, &color.stroke_width((width * DENSITY).round() as u32))?;
            }
            Shape::Polygon(points) => {
                let corners: Vec<_> = points.iter().map(|&point| self.clipped(point)).collect();
                self.bitmap.fill_polygon(corners, &color)?;
            }
            Shape::Text(text) => self.text(text, color.to_backend_color())?,
        }
        Ok(())
    }

    /// Glyphs are placed here, because plotters' own text drops their side bearings and cannot be clipped.
    fn text(&mut self, text: &Text, color: BackendColor) -> Outcome {
        let em = self.font.units_per_em().unwrap_or(1.0);
        let scale = PxScale::from(text.size * DENSITY * self.font.height_unscaled() / em);
        let ([left, baseline], advance) = (text.origin(), Text::width(" ", text.size));
        let (min, max) = (pixel(self.clip.min), pixel(self.clip.max));
        let mut dots = Vec::new();
        for (number, character) in text.text.chars().enumerate() {
            let at = ((left + number as f32 * advance) * DENSITY, (baseline * DENSITY).round());
            let glyph = self.font.glyph_id(character).with_scale_and_position(scale, at);
            let Some(outline) = self.font.outline_glyph(glyph) else { continue };
            let corner = outline.px_bounds().min;
            outline.draw(|x, y, cover| {
                dots.push((corner.x as i32 + x as i32, corner.y as i32 + y as i32, cover))
            });
        }
        for (x, y, cover) in dots {
            if (min.0..max.0).contains(&x) && (min.1..max.1).contains(&y) {
                let alpha = color.alpha * f64::from(cover.min(1.0));
                self.bitmap.draw_pixel((x, y), BackendColor { alpha, ..color })?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rectangle_covers_exactly_its_pixels() {
        let mut scene = Scene::new([4.0, 3.0], Color::hex(0xffffff));
        scene.add(Shape::Rect(Rect::new([1.0, 1.0], [2.0, 1.0])), Color::hex(0x000000));

        let mut reader =
            png::Decoder::new(std::io::Cursor::new(encode(&scene).unwrap())).read_info().unwrap();
        let mut pixels = vec![0; 8 * 6 * 3];
        reader.next_frame(&mut pixels).unwrap();

        let dark: Vec<_> =
            pixels.chunks(3).enumerate().filter(|(_, rgb)| rgb[0] == 0).map(|(at, _)| at).collect();
        assert_eq!(dark, [18, 19, 20, 21, 26, 27, 28, 29]);
    }
}
