//! Diagnostics for people, in rustc's manner.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Patch, Renderer, Snippet};
use stridewise_core::{Diagnostic, Fix, Severity};

use super::{Place, Places, headline};
use crate::terminal::{BOLD, one_line, printable};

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
    let snippets =
        snippets(marks, |snippet, bytes, (kind, label)| snippet.annotation(kind.span(bytes).label(label)));
    let finding = level
        .primary_title(printable(&diagnostic.message))
        .id(diagnostic.code)
        .elements(snippets)
        .elements(diagnostic.notes.iter().map(|note| Level::NOTE.message(printable(note))));
    let mut groups = vec![finding];
    groups.extend(diagnostic.fixes.iter().map(|fix| suggestion(fix, places)));
    // In source lines the renderer disarms only the control characters of ASCII.
    let rendered = Renderer::styled().render(&groups);
    rendered.replace(|character: char| character.is_control() && !character.is_ascii(), "\u{fffd}") + "\n\n"
}

/// A snippet for each file or cell that has any of `marks`. It holds only the lines from the first mark to
/// the last, since rendering reads all that it is given, and a file may have thousands of findings.
fn snippets<'a, M, T: Clone>(
    mut marks: Vec<(Place<'a>, M)>,
    add: impl Fn(Snippet<'a, T>, Range<usize>, M) -> Snippet<'a, T>,
) -> Vec<Snippet<'a, T>> {
    let mut snippets = Vec::new();
    while let Some((head, _)) = marks.first() {
        let (head, text) = (head.clone(), head.text);
        let here: Vec<_> = marks.extract_if(.., |(place, _)| place.shares_text_with(&head)).collect();
        let top = here.iter().map(|(place, _)| place).min_by_key(|place| place.bytes.start).unwrap_or(&head);
        let last = here.iter().map(|(place, _)| place.bytes.end).max().unwrap_or(0);
        let start = text[..top.bytes.start].rfind('\n').map_or(0, |at| at + 1);
        let end = text[last..].find('\n').map_or(text.len(), |at| last + at + 1);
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
    format!(
        "{place}: {BOLD}{severity}[{}]{BOLD:#}: {}\n",
        diagnostic.code,
        one_line(&headline(diagnostic, places))
    )
}
