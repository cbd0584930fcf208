//! Source texts and places in them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Which text of an analysis a [`Span`] lies in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FileId(pub(crate) u32);

/// A range of bytes in one text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Span {
    pub(crate) file: FileId,
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Span {
    pub(crate) fn new(file: FileId, bytes: std::ops::Range<usize>) -> Span {
        let clamp = |offset: usize| u32::try_from(offset).unwrap_or(u32::MAX);
        Span { file, start: clamp(bytes.start), end: clamp(bytes.end) }
    }

    pub(crate) fn bytes(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    /// From the start of `self` to the end of `last`.
    pub(crate) fn to(self, last: Span) -> Span {
        Span { end: last.end.max(self.end), ..self }
    }

    pub(crate) fn contains(self, inner: Span) -> bool {
        self.file == inner.file && self.start <= inner.start && inner.end <= self.end
    }
}

/// A language that stridewise reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Language {
    /// stridewise's own `.layout` files.
    Worksheet,
    /// CuTe DSL, cuTile and `cuda.lang`.
    Python,
    /// CuTe C++ and plain CUDA.
    Cpp,
    /// CUDA Fortran in free form.
    Fortran,
}

impl Language {
    /// The language that a file's extension stands for.
    pub fn of_path(path: &Path) -> Option<Language> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "layout" => Some(Language::Worksheet),
            "py" => Some(Language::Python),
            "cu" | "cuh" | "cpp" | "cc" | "cxx" | "hpp" | "h" | "inl" => Some(Language::Cpp),
            "cuf" | "f90" => Some(Language::Fortran),
            _ => None,
        }
    }

    /// What starts a comment that runs to the end of the line.
    pub fn line_comment(self) -> &'static str {
        match self {
            Language::Worksheet | Language::Python => "#",
            Language::Cpp => "//",
            Language::Fortran => "!",
        }
    }
}

/// A line and a column, both from 1. Columns count Unicode scalar values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
}

/// One text to analyse. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Source(Arc<SourceData>);

#[derive(Debug)]
struct SourceData {
    path: PathBuf,
    language: Language,
    text: String,
    line_starts: Vec<usize>,
}

impl Source {
    /// `path` names the text in results and anchors its imports; it need not exist.
    pub fn new(path: impl Into<PathBuf>, language: Language, text: impl Into<String>) -> Source {
        let text = text.into();
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Source(Arc::new(SourceData { path: path.into(), language, text, line_starts }))
    }

    /// The path given to [`Source::new`].
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// The text's language.
    pub fn language(&self) -> Language {
        self.0.language
    }

    /// The whole text.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// The line and column of a byte offset, which is clamped to the text.
    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text().floor_char_boundary(offset);
        let line = self.0.line_starts.partition_point(|&start| start <= offset);
        let column = self.text()[self.0.line_starts[line - 1]..offset].chars().count() + 1;
        Position { line: line as u32, column: column as u32 }
    }

    /// The bytes of a line (from 1), without its line end.
    pub fn line_bytes(&self, line: u32) -> Option<std::ops::Range<usize>> {
        let start = *self.0.line_starts.get((line as usize).checked_sub(1)?)?;
        let end = self.0.line_starts.get(line as usize).copied().unwrap_or(self.text().len());
        Some(start..start + self.text()[start..end].trim_end_matches(['\n', '\r']).len())
    }

    pub(crate) fn is_same(&self, other: &Source) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || (self.language(), self.text()) == (other.language(), other.text())
    }

    pub(crate) fn snippet(&self, span: Span) -> &str {
        self.text().get(span.bytes()).unwrap_or("")
    }
}
