//! One version of an open file or notebook, and the way between its offsets and the editor's places.

use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;

use stridewise_core::{Edit, Language, Location, Source};
use stridewise_host::{JoinedCells, normalize_line_ends};
use tower_lsp::lsp_types::{self, Position, TextDocumentContentChangeEvent, TextEdit, Url};

use crate::position::Encoding;

/// What the editor calls a text document: a file, or one cell of a notebook. Its line ends are LF.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub(crate) uri: Url,
    pub(crate) version: i32,
    pub(crate) source: Source,
    /// False for a notebook's prose, and its cells in other languages.
    pub(crate) is_code: bool,
}

impl Part {
    pub(crate) fn new(uri: Url, version: i32, path: PathBuf, language: Language, text: &str) -> Self {
        Part { uri, version, source: Source::new(path, language, normalize_line_ends(text)), is_code: true }
    }

    pub(crate) fn edit(
        &mut self,
        version: i32,
        changes: &[TextDocumentContentChangeEvent],
        encoding: Encoding,
    ) {
        self.version = version;
        for change in changes {
            let old = self.source.text();
            let bytes = change.range.map_or(0..old.len(), |range| encoding.offsets(&self.source, range));
            let new = [&old[..bytes.start], &normalize_line_ends(&change.text), &old[bytes.end..]].concat();
            self.source = Source::new(self.source.path(), self.source.language(), new);
        }
    }
}

/// The text that is analysed as one.
#[derive(Debug)]
pub(crate) struct Text {
    pub(crate) source: Source,
    pub(crate) parts: Vec<Part>,
    pub(crate) encoding: Encoding,
    cells: Option<JoinedCells>,
}

impl Text {
    pub(crate) fn of_file(part: Part, encoding: Encoding) -> Self {
        Text { source: part.source.clone(), parts: vec![part], encoding, cells: None }
    }

    pub(crate) fn of_notebook(path: PathBuf, parts: Vec<Part>, encoding: Encoding) -> Self {
        let cells =
            JoinedCells::new(parts.iter().map(|part| if part.is_code { part.source.text() } else { "" }));
        Text {
            source: Source::new(path, Language::Python, cells.text()),
            parts,
            encoding,
            cells: Some(cells),
        }
    }

    pub(crate) fn has(&self, uri: &Url) -> bool {
        self.parts.iter().any(|part| part.uri == *uri)
    }

    pub(crate) fn offset(&self, uri: &Url, position: Position) -> Option<usize> {
        let index = self.parts.iter().position(|part| part.uri == *uri && part.is_code)?;
        let start = self.cells.as_ref().map_or(0, |joined| joined.cells()[index].start);
        Some(start + self.encoding.offset(&self.parts[index].source, position))
    }

    /// The bytes of the whole lines that `range` touches.
    pub(crate) fn lines(&self, uri: &Url, range: lsp_types::Range) -> Option<Range<usize>> {
        let (start, end) = (Position::new(range.start.line, 0), Position::new(range.end.line, u32::MAX));
        Some(self.offset(uri, start)?..self.offset(uri, end)?)
    }

    /// The bytes of the line that holds `offset`, without its end.
    pub(crate) fn line_at(&self, offset: usize) -> Range<usize> {
        self.source.line_bytes(self.source.position(offset).line).unwrap_or(offset..offset)
    }

    /// Where the editor has these bytes. `None` only in a notebook without cells.
    pub(crate) fn locate(&self, bytes: Range<usize>) -> Option<(&Part, lsp_types::Range)> {
        let (index, bytes) =
            self.cells.as_ref().map_or((0, bytes.clone()), |joined| joined.within_cell(bytes));
        let part = self.parts.get(index)?;
        Some((part, self.encoding.range(&part.source, bytes)))
    }

    /// Like [`locate`](Self::locate), for a place that may be in another file.
    pub(crate) fn location(&self, location: &Location) -> Option<lsp_types::Location> {
        let (source, bytes) = (&location.source, location.bytes.clone());
        if source.path() == self.source.path() {
            self.locate(bytes).map(|(part, range)| lsp_types::Location::new(part.uri.clone(), range))
        } else {
            let uri = Url::from_file_path(source.path()).ok()?;
            Some(lsp_types::Location::new(uri, self.encoding.range(source, bytes)))
        }
    }

    /// With `versioned`, the editor refuses the edits if the text has changed since.
    pub(crate) fn workspace_edit(&self, edits: &[Edit], versioned: bool) -> lsp_types::WorkspaceEdit {
        let mut changes: HashMap<Url, Vec<TextEdit>> = HashMap::new();
        for edit in edits {
            if let Some((part, range)) = self.locate(edit.bytes.clone()) {
                changes.entry(part.uri.clone()).or_default().push(TextEdit::new(range, edit.text.clone()));
            }
        }
        if !versioned {
            return lsp_types::WorkspaceEdit::new(changes);
        }
        let edits = self.parts.iter().filter_map(|Part { uri, version, .. }| {
            Some(lsp_types::TextDocumentEdit {
                text_document: lsp_types::OptionalVersionedTextDocumentIdentifier::new(uri.clone(), *version),
                edits: changes.remove(uri)?.into_iter().map(lsp_types::OneOf::Left).collect(),
            })
        });
        let document_changes = Some(lsp_types::DocumentChanges::Edits(edits.collect()));
        lsp_types::WorkspaceEdit { document_changes, ..Default::default() }
    }
}
