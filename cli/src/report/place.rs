//! Places as the user knows them: under the path they typed, and in a notebook by cell.

use std::fmt;
use std::ops::Range;
use std::path::Path;

use stridewise_core::{Location, Position, Source};
use stridewise_host::Document;

use crate::terminal::one_line;

/// Names the places of one analysed text.
pub(crate) struct Places {
    name: String,
    source: Source,
    /// In order. Without any, the text is one piece.
    pieces: Vec<Piece>,
}

/// A part of the text with line numbers of its own.
#[derive(Clone)]
struct Piece {
    bytes: Range<usize>,
    first_line: u32,
    cell: Option<usize>,
}

/// A range in a file or a cell.
#[derive(Clone)]
pub(crate) struct Place<'a> {
    pub(crate) path: String,
    pub(crate) cell: Option<usize>,
    pub(crate) start: Position,
    pub(crate) end: Position,
    /// The text of the whole file or cell.
    pub(crate) text: &'a str,
    /// The number of that text's first line.
    first_line: u32,
    /// The range, within `text`.
    pub(crate) bytes: Range<usize>,
}

impl Places {
    pub(crate) fn of_document(path: &Path, document: &Document) -> Self {
        let cells = document.cells().into_iter().flatten();
        Places {
            name: path.to_string_lossy().into_owned(),
            source: document.source().clone(),
            pieces: cells.map(|(cell, bytes)| Piece { bytes, first_line: 1, cell: Some(cell) }).collect(),
        }
    }

    /// For a text made of `lines` that were given under these numbers.
    pub(crate) fn of_lines(name: &str, source: &Source, lines: Vec<(u32, Range<usize>)>) -> Self {
        let pieces = lines.into_iter().map(|(first_line, bytes)| Piece { bytes, first_line, cell: None });
        Places { name: name.to_owned(), source: source.clone(), pieces: pieces.collect() }
    }

    /// Whether `location` is in the analysed text.
    pub(crate) fn holds(&self, location: &Location) -> bool {
        location.source.path() == self.source.path()
    }

    /// The place of `location`, which may be in another file.
    pub(crate) fn find<'a>(&'a self, location: &'a Location) -> Place<'a> {
        if self.holds(location) {
            return self.of_bytes(location.bytes.clone());
        }
        let (path, here) = (location.source.path(), std::env::current_dir().unwrap_or_default());
        let name = path.strip_prefix(here).unwrap_or(path).to_string_lossy().into_owned();
        Place::new(name, &location.source, None, location.bytes.clone())
    }

    /// The place of some bytes of the analysed text.
    pub(crate) fn of_bytes(&self, bytes: Range<usize>) -> Place<'_> {
        let index = self.pieces.partition_point(|piece| piece.bytes.start <= bytes.start).saturating_sub(1);
        Place::new(self.name.clone(), &self.source, self.pieces.get(index).cloned(), bytes)
    }
}

impl<'a> Place<'a> {
    fn new(path: String, source: &'a Source, piece: Option<Piece>, bytes: Range<usize>) -> Self {
        let piece = piece.unwrap_or(Piece { bytes: 0..source.text().len(), first_line: 1, cell: None });
        let inside = |offset: usize| {
            source.text().floor_char_boundary(offset.clamp(piece.bytes.start, piece.bytes.end))
        };
        let (start, end) = (inside(bytes.start), inside(bytes.end.max(bytes.start)));
        let position = |offset| {
            let Position { line, column } = source.position(offset);
            Position { line: line - source.position(piece.bytes.start).line + piece.first_line, column }
        };
        Place {
            path,
            cell: piece.cell,
            start: position(start),
            end: position(end),
            text: &source.text()[piece.bytes.clone()],
            first_line: piece.first_line,
            bytes: start - piece.bytes.start..end - piece.bytes.start,
        }
    }

    /// The file, and the cell if there is one.
    pub(crate) fn origin(&self) -> String {
        let path = one_line(&self.path);
        self.cell.map_or(path.clone(), |cell| format!("{path}:cell {cell}"))
    }

    pub(crate) fn shares_text_with(&self, other: &Place) -> bool {
        (&self.path, self.cell, self.first_line) == (&other.path, other.cell, other.first_line)
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.origin(), self.start.line, self.start.column)
    }
}
