//! The protocol's positions, in the column unit agreed with the editor, and byte offsets.

use std::ops::Range;

use stridewise_core::Source;
use tower_lsp::lsp_types::{self, ClientCapabilities, Position, PositionEncodingKind};

/// What a column counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Encoding {
    Utf8,
    #[default]
    Utf16,
}

impl Encoding {
    pub(crate) fn agree(editor: &ClientCapabilities) -> Self {
        let offered = editor.general.as_ref().and_then(|general| general.position_encodings.as_ref());
        if offered.is_some_and(|kinds| kinds.contains(&PositionEncodingKind::UTF8)) {
            Encoding::Utf8
        } else {
            Encoding::Utf16
        }
    }

    pub(crate) fn kind(self) -> PositionEncodingKind {
        match self {
            Encoding::Utf8 => PositionEncodingKind::UTF8,
            Encoding::Utf16 => PositionEncodingKind::UTF16,
        }
    }

    /// The number of columns that `text` takes.
    pub(crate) fn width(self, text: &str) -> u32 {
        match self {
            Encoding::Utf8 => text.len() as u32,
            Encoding::Utf16 => text.encode_utf16().count() as u32,
        }
    }

    /// A position past the end of its line or of the text means that end, as the protocol says.
    pub(crate) fn offset(self, source: &Source, position: Position) -> usize {
        let Some(line) = source.line_bytes(position.line.saturating_add(1)) else {
            return source.text().len();
        };
        let mut column = 0;
        let length = source.text()[line.clone()].find(|character: char| {
            column += self.width(character.encode_utf8(&mut [0; 4]));
            column > position.character
        });
        length.map_or(line.end, |length| line.start + length)
    }

    pub(crate) fn offsets(self, source: &Source, range: lsp_types::Range) -> Range<usize> {
        let (start, end) = (self.offset(source, range.start), self.offset(source, range.end));
        start.min(end)..start.max(end)
    }

    pub(crate) fn position(self, source: &Source, offset: usize) -> Position {
        let offset = source.text().floor_char_boundary(offset);
        let line = source.position(offset).line;
        let start = source.line_bytes(line).map_or(offset, |bytes| bytes.start);
        Position::new(line - 1, self.width(&source.text()[start..offset]))
    }

    pub(crate) fn range(self, source: &Source, bytes: Range<usize>) -> lsp_types::Range {
        lsp_types::Range::new(self.position(source, bytes.start), self.position(source, bytes.end))
    }
}

#[cfg(test)]
mod tests {
    use stridewise_core::Language;

    use super::*;

    #[test]
    fn columns_count_the_agreed_unit_and_stop_at_the_ends() {
        let source = Source::new("a.py", Language::Python, "a\né𝛼x\n");
        for (encoding, column) in [(Encoding::Utf8, 6), (Encoding::Utf16, 3)] {
            assert_eq!(encoding.position(&source, 8), Position::new(1, column));
            assert_eq!(encoding.offset(&source, Position::new(1, column)), 8);
            assert_eq!(encoding.offset(&source, Position::new(1, column - 1)), 4, "inside a character");
            assert_eq!(encoding.offset(&source, Position::new(0, 99)), 1);
            assert_eq!(encoding.offset(&source, Position::new(u32::MAX, 0)), 10);
        }
    }
}
