//! Pictures as plain data, shared by the explorer's window, by export and by hovers.
//!
//! A [`Subject`](crate::Subject) gives a [`Picture`] for each of its [`View`]s. A picture holds functions
//! from indices to cells, never the cells themselves; drawing it for a [`Camera`] and a viewport gives a
//! [`Scene`] of the rectangles and labels that are in sight.

mod diagram;
mod figure;
mod inputs;
mod map;
mod picture;
mod plot;
mod shapes;
mod svg;
mod theme;
pub(crate) mod views;

pub(crate) use diagram::Tone;
pub use diagram::{Diagram, Drawing, Region};
pub use figure::{Camera, Figure, Probe, Spot};
pub(crate) use inputs::Inputs;
pub(crate) use map::Map;
pub(crate) use picture::Controls;
pub use picture::{Body, Choices, Control, Picture, PictureError, View};
pub use plot::{Plot, Sample};
pub use shapes::{Align, Color, Layer, Point, Rect, Scene, Shape, Text};
pub use theme::Theme;
