//! Diagnostics in each output format, and the places that they name.

pub(crate) mod github;
pub(crate) mod json;
mod place;
pub(crate) mod sarif;
pub(crate) mod text;

pub(crate) use place::{Place, Places};
use stridewise_core::Diagnostic;

/// The message and its notes, for formats that have one field for both. A line of a notebook's cell is no
/// line of its file, so there the text names the place.
fn whole_message(diagnostic: &Diagnostic, places: &Places) -> String {
    let place = places.find(&diagnostic.location);
    let cell = place.cell.map(|cell| format!("cell {cell}, line {}: ", place.start.line));
    let notes: String = diagnostic
        .notes
        .iter()
        .chain(&diagnostic.instances_in_words())
        .map(|note| format!("\n{note}"))
        .collect();
    format!("{}{}{notes}", cell.unwrap_or_default(), diagnostic.message)
}
