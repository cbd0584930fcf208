//! Paints a scene with egui.

use egui::{Color32, FontId, Mesh, Painter, Pos2, Stroke, vec2};
use stridewise_core::scene::{Color, Point, Rect, Scene, Shape};

pub(crate) fn color(Color([red, green, blue, alpha]): Color) -> Color32 {
    Color32::from_rgba_unmultiplied(red, green, blue, alpha)
}

/// Paints `scene` with its top left corner at `origin`, `scale` times its size.
pub(crate) fn paint(painter: &Painter, scene: &Scene, origin: Pos2, scale: f32) {
    let point = |[x, y]: Point| origin + vec2(x, y) * scale;
    let area = |rect: Rect| egui::Rect::from_min_max(point(rect.min), point(rect.max));
    for layer in &scene.layers {
        let painter = painter.with_clip_rect(area(layer.clip));
        // Cells go into one mesh, without the soft edges that would show as seams between them.
        let (mut shapes, mut cells, mut texts) = (Vec::new(), Mesh::default(), Vec::new());
        for (shape, paint) in &layer.shapes {
            let paint = color(*paint);
            let points = |points: &[Point]| points.iter().copied().map(point).collect();
            let smooth = match shape {
                Shape::Rect(rect) => {
                    cells.add_colored_rect(area(*rect), paint);
                    continue;
                }
                Shape::Text(text) => {
                    let galley = painter.layout_no_wrap(
                        text.text.clone(),
                        FontId::monospace(text.size * scale),
                        paint,
                    );
                    let corner = point([text.origin()[0], text.at[1]]) - vec2(0.0, galley.size().y / 2.0);
                    texts.push(egui::Shape::galley(corner, galley, paint));
                    continue;
                }
                Shape::Line(path, width) => {
                    egui::Shape::line(points(path), Stroke::new(width * scale, paint))
                }
                Shape::Polygon(corners) => egui::Shape::convex_polygon(points(corners), paint, Stroke::NONE),
            };
            shapes.extend([egui::Shape::mesh(std::mem::take(&mut cells)), smooth]);
        }
        painter.extend(shapes.into_iter().chain([egui::Shape::mesh(cells)]).chain(texts));
    }
}
