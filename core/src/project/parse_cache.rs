//! Parsed texts that outlive one analysis.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{File, lock};
use crate::ir::Module;
use crate::source::{FileId, Source};
use crate::syntax::{self, Words, python};

const MAX_RECENT: usize = 4;

/// A file's id is part of every span in its parsed form, so a path keeps its id for good.
#[derive(Debug, Default)]
pub(crate) struct ParseCache {
    entries: Mutex<IndexMap<PathBuf, Entry, FxBuildHasher>>,
    /// For the Python texts analysed last, which in an editor come back with one more keystroke.
    recent: Mutex<IndexMap<FileId, python::Memory>>,
}

#[derive(Clone, Debug, Default)]
struct Entry {
    parsed: Option<(u64, Arc<File>)>,
    words: Option<(Source, Arc<Words>)>,
}

impl ParseCache {
    fn entry(&self, path: &Path) -> (FileId, Entry) {
        let mut entries = lock(&self.entries);
        let at = entries
            .get_index_of(path)
            .unwrap_or_else(|| entries.insert_full(path.into(), Entry::default()).0);
        (FileId(at as u32 + 1), entries[at].clone())
    }

    pub(super) fn path_of(&self, file: FileId) -> Option<PathBuf> {
        Some(lock(&self.entries).get_index((file.0 as usize).checked_sub(1)?)?.0.clone())
    }

    pub(super) fn lower_python_again(&self, source: &Source, file: FileId) -> Module {
        let mut memory = lock(&self.recent).shift_remove(&file).unwrap_or_default();
        let module = syntax::within_limits(source, file, || python::lower_again(source, file, &mut memory));
        let mut recent = lock(&self.recent);
        recent.insert(file, memory);
        let oldest = (recent.len() > MAX_RECENT).then(|| recent.shift_remove_index(0));
        // Freeing a tree takes long enough to keep other threads waiting, so the lock goes first.
        drop((recent, oldest));
        module
    }

    /// `variant` tells apart the meanings that macros can give one text.
    pub(super) fn parse(
        &self,
        source: &Source,
        variant: u64,
        lower: impl FnOnce(FileId) -> Module,
    ) -> Arc<File> {
        let (id, entry) = self.entry(source.path());
        match entry.parsed {
            Some((own, file)) if own == variant && file.text.source.is_same(source) => file,
            _ => {
                let file = Arc::new(File::new(id, source, lower(id)));
                lock(&self.entries)[source.path()].parsed = Some((variant, file.clone()));
                file
            }
        }
    }

    pub(crate) fn words(&self, source: &Source) -> Arc<Words> {
        match self.entry(source.path()).1.words {
            Some((old, words)) if old.is_same(source) => words,
            _ => {
                let words = Arc::new(Words::of(source.text()));
                lock(&self.entries)[source.path()].words = Some((source.clone(), words.clone()));
                words
            }
        }
    }
}
