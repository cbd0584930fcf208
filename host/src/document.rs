//! A file opened to be checked and perhaps fixed: a source file, a worksheet or a notebook.

use std::io::Read;
use std::ops::Range;
use std::path::Path;

use stridewise_core::{Edit, Fix, Language, Source};

use crate::notebook::{self, Cell};
use crate::paths::is_notebook;
use crate::{Error, JoinedCells, TextFile, absolute};

/// A file, and the text that the engine sees of it.
#[derive(Clone, Debug)]
pub struct Document {
    file: TextFile,
    source: Source,
    notebook: Option<Notebook>,
}

#[derive(Clone, Debug)]
struct Notebook {
    cells: Vec<Cell>,
    /// Each cell's code, with the fixes made so far.
    codes: Vec<String>,
    joined: JoinedCells,
}

impl Document {
    /// Reads the file at `path`, in the language of its extension.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::new(TextFile::read(path)?)
    }

    /// Reads a stream that goes by the name `path`.
    pub fn from_reader(path: &Path, reader: impl Read) -> Result<Self, Error> {
        Self::new(TextFile::from_reader(path, reader)?)
    }

    fn new(file: TextFile) -> Result<Self, Error> {
        let path = absolute(file.path());
        if is_notebook(&path) {
            let cells = notebook::code_cells(&file)?;
            let codes: Vec<String> = cells.iter().map(|cell| cell.code.clone()).collect();
            let joined = JoinedCells::new(codes.iter().map(String::as_str));
            let source = Source::new(path, Language::Python, joined.text());
            return Ok(Document { file, source, notebook: Some(Notebook { cells, codes, joined }) });
        }
        let language = Language::of_path(&path).ok_or_else(|| Error::UnknownLanguage(file.path().into()))?;
        Ok(Document { source: Source::new(path, language, file.text()), file, notebook: None })
    }

    /// The text to analyse, with the fixes made so far.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// The file as it was read.
    pub fn file(&self) -> &TextFile {
        &self.file
    }

    /// For a notebook, each code cell's number (from 1, among all cells) and its bytes in the source.
    pub fn cells(&self) -> Option<impl Iterator<Item = (usize, Range<usize>)>> {
        let Notebook { cells, joined, .. } = self.notebook.as_ref()?;
        Some(cells.iter().map(|cell| cell.number).zip(joined.cells().iter().cloned()))
    }

    /// Makes `fix`'s edits in memory.
    pub fn apply(&mut self, fix: &Fix) {
        let text = match &mut self.notebook {
            None => fix.apply(self.source.text()),
            Some(Notebook { codes, joined, .. }) => {
                for (index, code) in codes.iter_mut().enumerate() {
                    let mut here = fix.clone();
                    here.edits.retain_mut(|Edit { bytes, .. }| {
                        let cell;
                        (cell, *bytes) = joined.within_cell(bytes.clone());
                        cell == index
                    });
                    *code = here.apply(code);
                }
                *joined = JoinedCells::new(codes.iter().map(String::as_str));
                joined.text().to_owned()
            }
        };
        self.source = Source::new(self.source.path(), self.source.language(), text);
    }

    /// The file's whole text with the fixes made so far.
    pub fn fixed_text(&self) -> String {
        match &self.notebook {
            None => self.source.text().to_owned(),
            Some(Notebook { cells, codes, .. }) => notebook::with_code(self.file.text(), cells, codes),
        }
    }
}
