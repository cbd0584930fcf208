//! A plotters backend that draws into a scene, so that one chart serves the window, SVG and PNG.

use std::convert::Infallible;

use plotters::style::RGBColor;
use plotters_backend::text_anchor::{HPos, VPos};
use plotters_backend::{
    BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind,
};
use stridewise_core::scene::{Align, Color, Point, Rect, Scene, Shape, Text};

pub(super) struct Recorder<'a>(pub &'a mut Scene);

type Drawn<T = ()> = Result<T, DrawingErrorKind<Infallible>>;

pub(super) fn rgb(Color([red, green, blue, _]): Color) -> RGBColor {
    RGBColor(red, green, blue)
}

fn color(BackendColor { alpha, rgb: (red, green, blue) }: BackendColor) -> Color {
    Color([red, green, blue, (alpha * 255.0) as u8])
}

fn point((x, y): BackendCoord) -> Point {
    [x as f32, y as f32]
}

impl Recorder<'_> {
    fn add(&mut self, shape: Shape, paint: BackendColor) -> Drawn {
        if paint.alpha > 0.0 {
            self.0.add(shape, color(paint));
        }
        Ok(())
    }
}

impl DrawingBackend for Recorder<'_> {
    type ErrorType = Infallible;

    fn get_size(&self) -> (u32, u32) {
        (self.0.size[0] as u32, self.0.size[1] as u32)
    }

    fn ensure_prepared(&mut self) -> Drawn {
        Ok(())
    }

    fn present(&mut self) -> Drawn {
        Ok(())
    }

    fn draw_pixel(&mut self, at: BackendCoord, paint: BackendColor) -> Drawn {
        self.add(Shape::Rect(Rect::new(point(at), [1.0; 2])), paint)
    }

    fn draw_line<S: BackendStyle>(&mut self, from: BackendCoord, to: BackendCoord, style: &S) -> Drawn {
        self.draw_path([from, to], style)
    }

    fn draw_rect<S: BackendStyle>(
        &mut self,
        min: BackendCoord,
        max: BackendCoord,
        style: &S,
        fill: bool,
    ) -> Drawn {
        if fill {
            return self.add(Shape::Rect(Rect { min: point(min), max: point(max) }), style.color());
        }
        self.draw_path([min, (max.0, min.1), max, (min.0, max.1), min], style)
    }

    fn draw_path<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        path: I,
        style: &S,
    ) -> Drawn {
        // Through the middles of pixels, a thin line is sharp.
        let path = path.into_iter().map(|at| point(at).map(|at| at + 0.5)).collect();
        self.add(Shape::Line(path, style.stroke_width() as f32), style.color())
    }

    fn fill_polygon<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        corners: I,
        style: &S,
    ) -> Drawn {
        self.add(Shape::Polygon(corners.into_iter().map(point).collect()), style.color())
    }

    fn draw_text<S: BackendTextStyle>(&mut self, text: &str, style: &S, at: BackendCoord) -> Drawn {
        let (size, [x, y]) = (style.size() as f32, point(at));
        let align = match style.anchor().h_pos {
            HPos::Left => Align::Left,
            HPos::Center => Align::Center,
            HPos::Right => Align::Right,
        };
        let middle = match style.anchor().v_pos {
            VPos::Top => y + size / 2.0,
            VPos::Center => y,
            VPos::Bottom => y - size / 2.0,
        };
        self.add(Shape::Text(Text { at: [x, middle], align, size, text: text.to_owned() }), style.color())
    }

    fn estimate_text_size<S: BackendTextStyle>(&self, text: &str, style: &S) -> Drawn<(u32, u32)> {
        Ok((Text::width(text, style.size() as f32).ceil() as u32, style.size() as u32))
    }
}
