//! Diagnostics for people, in rustc's manner.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Patch, Renderer, Snippet};
use stridewise_core::{Diagnostic, Fix, Severity};

use super::{Place, Places};
use crate::terminal::{BOLD, one_line, printable};

/// Rendering reads all that it is given, and a file may have thousands of findings. So a longer line is not
/// quoted, and marks further apart get separate snippets.
const MAX_LINE_BYTES: usize = 4096;
const MAX_BYTES_APART: usize = 16_384;

/// The finding with its source lines, notes and fixes, and a blank line after it.
pub(crate) fn full(diagnostic: &Diagnostic, places: &Places) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Hint => Level::INFO.with_name("hint"),
    };
    let place = places.find(&diagnostic.location);
    let label = Some(printable(&diagnostic.label)).filter(|label| !label.is_empty());
    let mut marks = vec![(place, (AnnotationKind::Primary, label))];
    let related = diagnostic.related.iter();
    marks.extend(
        related
            .map(|it| (places.find(&it.location), (AnnotationKind::Context, Some(printable(&it.message))))),
    );
    if marks.iter().any(|(place, _)| {
        lines_around(place.text, place.bytes.start..place.bytes.start).len() > MAX_LINE_BYTES
    }) {
        return short(diagnostic, places) + "\n";
    }
    let snippets =
        snippets(marks, |snippet, bytes, (kind, label)| snippet.annotation(kind.span(bytes).label(label)));
    let finding =
        level.primary_title(printable(&diagnostic.message)).id(diagnostic.code).elements(snippets).elements(
            diagnostic
                .notes
                .iter()
                .chain(&diagnostic.instances_in_words())
                .map(|note| Level::NOTE.message(printable(note))),
        );
    let mut groups = vec![finding];
    groups.extend(diagnostic.fixes.iter().map(|fix| suggestion(fix, places)));
    // In source lines the renderer disarms only the control characters of ASCII.
    let rendered = Renderer::styled().render(&groups);
    rendered.replace(|character: char| character.is_control() && !character.is_ascii(), "\u{fffd}") + "\n\n"
}

/// The whole lines that `bytes` touch.
fn lines_around(text: &str, bytes: Range<usize>) -> Range<usize> {
    let start = text[..bytes.start].rfind('\n').map_or(0, |at| at + 1);
    start..text[bytes.end..].find('\n').map_or(text.len(), |at| bytes.end + at + 1)
}

/// A snippet for each group of `marks` that lie near one another, from its first line to its last.
fn snippets<'a, M, T: Clone>(
    mut marks: Vec<(Place<'a>, M)>,
    add: impl Fn(Snippet<'a, T>, Range<usize>, M) -> Snippet<'a, T>,
) -> Vec<Snippet<'a, T>> {
    let mut snippets = Vec::new();
    while let Some((head, _)) = marks.first() {
        let (head, text) = (head.clone(), head.text);
        let is_near = |place: &Place| {
            place.shares_text_with(&head) && place.bytes.start.abs_diff(head.bytes.start) <= MAX_BYTES_APART
        };
        let here: Vec<_> = marks.extract_if(.., |(place, _)| is_near(place)).collect();
        let top = here.iter().map(|(place, _)| place).min_by_key(|place| place.bytes.start).unwrap_or(&head);
        let last = here.iter().map(|(place, _)| place.bytes.end).max().unwrap_or(0);
        let Range { start, end } = lines_around(text, top.bytes.start..last);
        let lines =
            Snippet::source(&text[start..end]).path(head.origin()).line_start(top.start.line as usize);
        let marked = |lines, (place, mark): (Place, M)| {
            add(lines, place.bytes.start - start..place.bytes.end - start, mark)
        };
        snippets.push(here.into_iter().fold(lines, marked));
    }
    snippets
}

fn suggestion<'a>(fix: &Fix, places: &'a Places) -> Group<'a> {
    let edits = fix.edits.iter().map(|edit| (places.of_bytes(edit.bytes.clone()), printable(&edit.text)));
    let patched = snippets(edits.collect(), |snippet, bytes, text| snippet.patch(Patch::new(bytes, text)));
    Level::HELP.secondary_title(printable(&fix.title)).elements(patched)
}

/// One line, in the form that editors' quickfix lists read.
pub(crate) fn short(diagnostic: &Diagnostic, places: &Places) -> String {
    let (place, severity) = (places.find(&diagnostic.location), diagnostic.severity.name());
    format!("{place}: {BOLD}{severity}[{}]{BOLD:#}: {}\n", diagnostic.code, one_line(&diagnostic.message))
}
