//! Diagnostics for people, in rustc's manner.

use annotate_snippets::{AnnotationKind, Group, Level, Patch, Renderer, Snippet};
use stridewise_core::{Diagnostic, Fix, Severity};

use super::{Place, Places};
use crate::terminal::{BOLD, printable};

/// The finding with its source lines, notes and fixes, and a blank line after it.
pub(crate) fn full(diagnostic: &Diagnostic, places: &Places) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Hint => Level::INFO.with_name("hint"),
    };
    let place = places.find(&diagnostic.location);
    let label = Some(printable(&diagnostic.label)).filter(|label| !label.is_empty());
    let mut main = snippet(&place).annotation(AnnotationKind::Primary.span(place.bytes.clone()).label(label));
    let mut elsewhere = Vec::new();
    for related in &diagnostic.related {
        let there = places.find(&related.location);
        let mark = AnnotationKind::Context.span(there.bytes.clone()).label(printable(&related.message));
        if there.shares_text_with(&place) {
            main = main.annotation(mark);
        } else {
            elsewhere.push(snippet(&there).annotation(mark));
        }
    }
    let finding = level
        .primary_title(printable(&diagnostic.message))
        .id(diagnostic.code)
        .element(main)
        .elements(elsewhere)
        .elements(diagnostic.notes.iter().map(|note| Level::NOTE.message(printable(note))));
    let mut groups = vec![finding];
    groups.extend(diagnostic.fixes.iter().map(|fix| suggestion(fix, places)));
    Renderer::styled().render(&groups) + "\n\n"
}

fn snippet<'a, T: Clone>(place: &Place<'a>) -> Snippet<'a, T> {
    Snippet::source(place.text).path(place.origin()).line_start(place.first_line as usize)
}

fn suggestion<'a>(fix: &'a Fix, places: &'a Places) -> Group<'a> {
    let edits: Vec<_> =
        fix.edits.iter().map(|edit| (places.of_bytes(edit.bytes.clone()), &edit.text)).collect();
    let snippets = edits.chunk_by(|(a, _), (b, _)| a.shares_text_with(b)).filter_map(|edits| {
        let patches = edits.iter().map(|(place, text)| Patch::new(place.bytes.clone(), printable(text)));
        Some(snippet(&edits.first()?.0).patches(patches))
    });
    Level::HELP.secondary_title(printable(&fix.title)).elements(snippets)
}

/// One line, in the form that editors' quickfix lists read.
pub(crate) fn short(diagnostic: &Diagnostic, places: &Places) -> String {
    let (place, severity) = (places.find(&diagnostic.location), diagnostic.severity.name());
    format!("{place}: {BOLD}{severity}[{}]{BOLD:#}: {}\n", diagnostic.code, printable(&diagnostic.message))
}
