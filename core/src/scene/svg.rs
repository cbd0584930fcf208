//! Writes a scene as SVG.

use std::fmt::{self, Display, Formatter};

use super::shapes::{Align, Color, Point, Rect, Scene, Shape};

const FONTS: &str = "Hack,'DejaVu Sans Mono',Menlo,Consolas,monospace";

impl Scene {
    /// The drawing as a self-contained SVG document.
    pub fn to_svg(&self) -> String {
        Document(self).to_string()
    }
}

struct Document<'a>(&'a Scene);

impl Display for Document<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let scene = self.0;
        let [width, height] = scene.size.map(tidy);
        writeln!(
            out,
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="{FONTS}" xml:space="preserve">"#
        )?;
        write_shape(out, &Shape::Rect(Rect::new([0.0; 2], scene.size)), scene.background)?;
        for (number, layer) in scene.layers.iter().filter(|layer| !layer.shapes.is_empty()).enumerate() {
            writeln!(out, r#"<clipPath id="c{number}"><rect {}/></clipPath>"#, place(layer.clip))?;
            writeln!(out, r#"<g clip-path="url(#c{number})">"#)?;
            for (shape, color) in &layer.shapes {
                write_shape(out, shape, *color)?;
            }
            writeln!(out, "</g>")?;
        }
        writeln!(out, "</svg>")
    }
}

fn write_shape(out: &mut Formatter, shape: &Shape, color: Color) -> fmt::Result {
    let fill = paint("fill", color);
    match shape {
        Shape::Rect(rect) => writeln!(out, "<rect {} {fill}/>", place(*rect)),
        Shape::Polygon(corners) => writeln!(out, r#"<polygon points="{}" {fill}/>"#, points(corners)),
        Shape::Line(path, width) => writeln!(
            out,
            r#"<polyline points="{}" fill="none" {} stroke-width="{}" stroke-linejoin="round"/>"#,
            points(path),
            paint("stroke", color),
            tidy(*width)
        ),
        Shape::Text(text) => {
            let anchor = match text.align {
                Align::Left => "start",
                Align::Center => "middle",
                Align::Right => "end",
            };
            writeln!(
                out,
                r#"<text x="{}" y="{}" font-size="{}" text-anchor="{anchor}" {fill}>{}</text>"#,
                tidy(text.at[0]),
                tidy(text.origin()[1]),
                tidy(text.size),
                escape(&text.text)
            )
        }
    }
}

fn tidy(pixels: f32) -> f32 {
    (pixels * 10.0).round() / 10.0
}

fn place(rect: Rect) -> String {
    let ([x, y], [width, height]) = (rect.min.map(tidy), rect.size().map(|side| tidy(side.max(0.0))));
    format!(r#"x="{x}" y="{y}" width="{width}" height="{height}""#)
}

fn points(points: &[Point]) -> String {
    points.iter().map(|&[x, y]| format!("{},{}", tidy(x), tidy(y))).collect::<Vec<_>>().join(" ")
}

fn paint(attribute: &str, Color([red, green, blue, alpha]): Color) -> String {
    let opaque = format!(r##"{attribute}="#{red:02x}{green:02x}{blue:02x}""##);
    match alpha {
        255 => opaque,
        _ => format!(r#"{opaque} {attribute}-opacity="{:.2}""#, f32::from(alpha) / 255.0),
    }
}

fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            // XML has no way to write these, not even as references.
            '\0'..='\x1f' | '\u{fffe}' | '\u{ffff}' => escaped.push(' '),
            other => escaped.push(other),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_become_markup() {
        let mut scene = Scene::new([100.0, 20.0], Color::hex(0xffffff));
        scene.text([0.0, 10.0], Align::Left, 10.0, "</text><script>a && \"b\"\x07", Color::hex(0));
        let svg = scene.to_svg();
        assert!(svg.contains(">&lt;/text&gt;&lt;script&gt;a &amp;&amp; &quot;b&quot; </text>"), "{svg}");
    }
}
