//! Diagnostics in each output format, and the places that they name.

pub(crate) mod github;
pub(crate) mod json;
mod place;
pub(crate) mod sarif;
pub(crate) mod text;

pub(crate) use place::{Place, Places};
use stridewise_core::Diagnostic;

/// The message, for formats that do not show the related places.
fn headline(diagnostic: &Diagnostic, places: &Places) -> String {
    let fault = diagnostic.happens_at.as_ref().map(|fault| format!(" (at {})", places.find(fault)));
    diagnostic.message.clone() + &fault.unwrap_or_default()
}

/// The message and its notes, for formats that have one field for both. A line of a notebook's cell is no
/// line of its file, so there the text names the place.
fn whole_message(diagnostic: &Diagnostic, places: &Places) -> String {
    let place = places.find(&diagnostic.location);
    let cell = place.cell.map(|cell| format!("cell {cell}, line {}: ", place.start.line));
    let notes: String = diagnostic.notes.iter().flat_map(|note| ["\n", note]).collect();
    format!("{}{}{notes}", cell.unwrap_or_default(), headline(diagnostic, places))
}
