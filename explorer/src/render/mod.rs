//! From pictures to pixels and files.

pub(crate) mod chart;
mod png;
mod recorder;
pub(crate) mod screen;

use std::path::Path;

use stridewise_core::scene::{Body, Camera, Picture, Point, Scene, Spot, Theme};

use crate::Error;

/// The largest drawing that is made without being asked for.
const LARGEST_NATURAL_SIZE: Point = [2400.0, 1800.0];
const DIAGRAM_WIDTH: f32 = 960.0;

/// `picture` as it opens, with `spot` or else its first fault lit. Without a size, it is as large as its labels need.
pub(crate) fn opening_scene(
    picture: &Picture,
    spot: Option<Spot>,
    size: Option<Point>,
    whole: bool,
    theme: &Theme,
) -> Scene {
    match &picture.body {
        Body::Plot(plot) => chart::overflow(plot, plot.range, None, size.unwrap_or([760.0, 400.0]), theme),
        Body::Diagram(diagram) => diagram.draw(size.map_or(DIAGRAM_WIDTH, |[width, _]| width), theme).scene,
        Body::Figure(figure) => {
            let size = size.unwrap_or_else(|| figure.natural_size(LARGEST_NATURAL_SIZE));
            let probe = spot.or(picture.focus()).map(|spot| figure.probe(spot)).unwrap_or_default();
            let mut camera = if whole { Camera::fitted() } else { Camera::default() };
            figure.reveal(&mut camera, size, &probe, None);
            figure.draw(&camera, size, &probe, theme)
        }
    }
}

/// Writes `scene` to `path` in one step, as SVG or PNG by its extension.
pub(crate) fn write(scene: &Scene, path: &Path) -> Result<(), Error> {
    let bytes = match path.extension().map(|end| end.to_ascii_lowercase()) {
        Some(end) if end == "svg" => scene.to_svg().into_bytes(),
        Some(end) if end == "png" => png::encode(scene).map_err(|error| Error::Png(error.to_string()))?,
        _ => return Err(Error::UnknownFormat(path.to_owned())),
    };
    Ok(stridewise_host::write_atomically(path, &bytes)?)
}
