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
/// The C++ that stays parsed: a few large translation units with their headers. Its IR is ten times as large.
const MAX_BYTES_OF_VARIANTS: usize = 8 << 20;

/// A file's id is part of every span in its parsed form, so a path keeps its id for good.
#[derive(Debug, Default)]
pub(crate) struct ParseCache {
    entries: Mutex<IndexMap<PathBuf, Arc<Entry>, FxBuildHasher>>,
    /// The one that was asked for last comes last.
    variants: Mutex<Variants>,
    recent_python: Recent<python::Memory>,
    recent_cpp: Recent<cpp::Declarations>,
}

/// By the file, and a fingerprint of what the preprocessor made of it.
type Variants = IndexMap<(FileId, u64), (Source, Parsed), FxBuildHasher>;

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
    parsed: OnceLock<Arc<File>>,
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
                let (words, sections, parsed) = Default::default();
                let is_edited = earlier.is_some();
                let entry = Arc::new(Entry { source: source.clone(), is_edited, words, sections, parsed });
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

    /// For a text that has one meaning.
    pub(super) fn parse(&self, source: &Source, lower: impl FnOnce(FileId) -> Module) -> Arc<File> {
        let (id, entry) = self.entry(source);
        entry.parsed.get_or_init(|| Arc::new(File::new(id, source, lower(id)))).clone()
    }

    /// For C++, to which each file that includes it may give another meaning. `variant` tells those apart.
    pub(super) fn parse_variant(
        &self,
        source: &Source,
        variant: u64,
        lower: impl FnOnce(FileId) -> Module,
    ) -> Arc<File> {
        let id = self.entry(source).0;
        let mut variants = lock(&self.variants);
        let is_outdated =
            |key: &(FileId, u64), (own, _): &mut (Source, Parsed)| key.0 == id && !own.is_same(source);
        let mut dropped: Vec<_> = variants.extract_if(.., is_outdated).collect();
        let parsed = variants.shift_remove(&(id, variant)).map(|(_, parsed)| parsed).unwrap_or_default();
        let mut bytes = 0;
        let oldest = variants.values().rposition(|(own, _)| {
            bytes += own.text().len();
            bytes > MAX_BYTES_OF_VARIANTS
        });
        dropped.extend(variants.drain(..oldest.map_or(0, |at| at + 1)));
        variants.insert((id, variant), (source.clone(), parsed.clone()));
        drop((variants, dropped));
        parsed.get_or_init(|| Arc::new(File::new(id, source, lower(id)))).clone()
    }

    pub(crate) fn words(&self, source: &Source) -> Arc<Words> {
        self.entry(source).1.words.get_or_init(|| Arc::new(Words::of(source.text()))).clone()
    }
}
