//! Diagnostics as the workflow commands that GitHub Actions turns into annotations.

use stridewise_core::{Diagnostic, Severity};

use super::{Places, whole_message};
use crate::terminal::printable;

pub(crate) fn annotation(diagnostic: &Diagnostic, places: &Places) -> String {
    let level = match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Hint => "notice",
    };
    let place = places.find(&diagnostic.location);
    let (start, end) = (place.start, place.end);
    let range = match (place.cell, start.line == end.line) {
        (Some(_), _) => String::new(),
        (None, true) => format!(",line={},col={},endColumn={}", start.line, start.column, end.column),
        // GitHub takes columns only within one line.
        (None, false) => format!(",line={},endLine={}", start.line, end.line),
    };
    let file = escape(&place.path).replace(':', "%3A").replace(',', "%2C");
    let message = escape(&whole_message(diagnostic, places));
    format!("::{level} title=stridewise ({}),file={file}{range}::{message}\n", diagnostic.code)
}

/// A line end in a file's name or text would otherwise start a command of that file's choosing.
fn escape(text: &str) -> String {
    printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"))
}
