//! Parsed texts that outlive one analysis.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{File, lock};
use crate::ir::Module;
use crate::source::{FileId, Source};
use crate::syntax::{self, Words, cpp, python};

const MAX_RECENT: usize = 4;
/// The meanings that are kept of one header, to which each file that includes it may give another.
const MAX_VARIANTS: usize = 4;

/// A file's id is part of every span in its parsed form, so a path keeps its id for good.
#[derive(Debug, Default)]
pub(crate) struct ParseCache {
    entries: Mutex<IndexMap<PathBuf, Arc<Entry>, FxBuildHasher>>,
    recent_python: Recent<python::Memory>,
    recent_cpp: Recent<cpp::Declarations>,
}

/// Whoever asks first parses, and the others wait for that.
type Parsed = Arc<OnceLock<Arc<File>>>;

/// What is known of the latest text at one path.
#[derive(Debug)]
struct Entry {
    source: Source,
    /// Whether another text stood there before.
    is_edited: bool,
    words: OnceLock<Arc<Words>>,
    sections: Arc<cpp::Sections>,
    /// The one that was asked for last comes last.
    variants: Mutex<IndexMap<u64, Parsed, FxBuildHasher>>,
}

/// For the texts lowered last, which in an editor come back with one more keystroke.
#[derive(Debug, Default)]
struct Recent<Memory>(Mutex<IndexMap<FileId, Memory>>);

impl<Memory: Default> Recent<Memory> {
    fn lower(&self, source: &Source, file: FileId, lower: impl FnOnce(&mut Memory) -> Module) -> Module {
        let mut memory = lock(&self.0).shift_remove(&file).unwrap_or_default();
        let module = syntax::within_limits(source, file, || lower(&mut memory));
        let mut recent = lock(&self.0);
        recent.insert(file, memory);
        let oldest = (recent.len() > MAX_RECENT).then(|| recent.shift_remove_index(0));
        // Freeing a tree takes long enough to keep other threads waiting, so the lock goes first.
        drop((recent, oldest));
        module
    }
}

impl ParseCache {
    fn entry(&self, source: &Source) -> (FileId, Arc<Entry>) {
        let mut entries = lock(&self.entries);
        let (at, entry) = match entries.get_full(source.path()) {
            Some((at, _, entry)) if entry.source.is_same(source) => (at, entry.clone()),
            earlier => {
                let (words, sections, variants) = Default::default();
                let is_edited = earlier.is_some();
                let entry = Arc::new(Entry { source: source.clone(), is_edited, words, sections, variants });
                (entries.insert_full(source.path().into(), entry.clone()).0, entry)
            }
        };
        (FileId(at as u32 + 1), entry)
    }

    pub(super) fn path_of(&self, file: FileId) -> Option<PathBuf> {
        Some(lock(&self.entries).get_index((file.0 as usize).checked_sub(1)?)?.0.clone())
    }

    pub(super) fn lower_python_again(&self, source: &Source, file: FileId) -> Module {
        self.recent_python.lower(source, file, |memory| python::lower_again(source, file, memory))
    }

    /// Keeping a file's declarations costs a copy of each, so it starts with the first edit.
    pub(super) fn lower_cpp(&self, source: &Source, preprocessed: cpp::Preprocessed, file: FileId) -> Module {
        if self.entry(source).1.is_edited {
            self.recent_cpp.lower(source, file, |memory| cpp::lower(preprocessed, file, Some(memory)))
        } else {
            syntax::within_limits(source, file, || cpp::lower(preprocessed, file, None))
        }
    }

    pub(super) fn sections(&self, source: &Source) -> Arc<cpp::Sections> {
        self.entry(source).1.sections.clone()
    }

    /// `variant` tells apart the meanings that macros can give one text.
    pub(super) fn parse(
        &self,
        source: &Source,
        variant: u64,
        lower: impl FnOnce(FileId) -> Module,
    ) -> Arc<File> {
        let (id, entry) = self.entry(source);
        let mut variants = lock(&entry.variants);
        let parsed = variants.shift_remove(&variant).unwrap_or_default();
        variants.insert(variant, parsed.clone());
        let oldest = (variants.len() > MAX_VARIANTS).then(|| variants.shift_remove_index(0));
        drop((variants, oldest));
        parsed.get_or_init(|| Arc::new(File::new(id, source, lower(id)))).clone()
    }

    pub(crate) fn words(&self, source: &Source) -> Arc<Words> {
        self.entry(source).1.words.get_or_init(|| Arc::new(Words::of(source.text()))).clone()
    }
}
