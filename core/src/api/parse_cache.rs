//! Parsed texts that outlive one analysis.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::ir::Module;
use crate::source::{FileId, Source};
use crate::syntax::{self, python};

/// A file's id is part of every span in its parsed form, so a path keeps its id for good.
#[derive(Debug, Default)]
pub(super) struct ParseCache {
    entries: Mutex<FxHashMap<PathBuf, Entry>>,
    /// For the Python texts analysed last, which in an editor come back with one more keystroke.
    recent: Mutex<IndexMap<FileId, python::Memory>>,
}

const MAX_RECENT: usize = 4;

#[derive(Clone, Debug)]
struct Entry {
    file: FileId,
    parsed: Option<(Source, u64, Arc<Module>)>,
}

impl ParseCache {
    fn entries(&self) -> MutexGuard<'_, FxHashMap<PathBuf, Entry>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn lower_python_again(&self, source: &Source, file: FileId) -> Module {
        let recent = || self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        let mut memory = recent().shift_remove(&file).unwrap_or_default();
        let module = syntax::within_limits(source, file, || python::lower_again(source, file, &mut memory));
        let mut recent = recent();
        recent.insert(file, memory);
        let oldest = (recent.len() > MAX_RECENT).then(|| recent.shift_remove_index(0));
        // Freeing a tree takes long enough to keep other threads waiting, so the lock goes first.
        drop((recent, oldest));
        module
    }

    /// Only imported files are worth keeping: an analysed one is met once, or has changed by then.
    /// `variant` tells apart the meanings that macros can give one text.
    pub(super) fn parse(
        &self,
        source: &Source,
        keep: bool,
        variant: u64,
        lower: impl FnOnce(FileId) -> Module,
    ) -> (FileId, Arc<Module>) {
        let Entry { file, parsed } = {
            let mut entries = self.entries();
            let file = FileId(entries.len() as u32 + 1);
            entries.entry(source.path().into()).or_insert(Entry { file, parsed: None }).clone()
        };
        let is_current = |old: &Source| old.language() == source.language() && old.text() == source.text();
        if let Some((.., module)) = parsed.filter(|(old, own, _)| *own == variant && is_current(old)) {
            return (file, module);
        }
        let module = Arc::new(lower(file));
        if keep {
            self.entries().insert(
                source.path().into(),
                Entry { file, parsed: Some((source.clone(), variant, module.clone())) },
            );
        }
        (file, module)
    }
}
