//! The texts of one analysis: finding imported files, and parsing each only once.

use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::{LoadError, Loader, Location};
use crate::eval::{Files, Imported};
use crate::ir::Module;
use crate::source::{FileId, Language, Source, Span};
use crate::syntax;

/// A file's id is part of every span in its parsed form, so a path keeps its id for good.
#[derive(Debug, Default)]
pub(super) struct ParseCache(Mutex<FxHashMap<PathBuf, Entry>>);

#[derive(Clone, Debug)]
struct Entry {
    file: FileId,
    parsed: Option<(Source, Arc<Module>)>,
}

impl ParseCache {
    fn entries(&self) -> MutexGuard<'_, FxHashMap<PathBuf, Entry>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Only imported files are worth keeping: an analysed one is met once, or has changed by then.
    fn parse(&self, source: &Source, keep: bool) -> (FileId, Arc<Module>) {
        let Entry { file, parsed } = {
            let mut entries = self.entries();
            let file = FileId(entries.len() as u32 + 1);
            entries.entry(source.path().into()).or_insert(Entry { file, parsed: None }).clone()
        };
        let is_current = |old: &Source| old.language() == source.language() && old.text() == source.text();
        if let Some((_, module)) = parsed.filter(|(old, _)| is_current(old)) {
            return (file, module);
        }
        let module = Arc::new(syntax::lower(source, file));
        if keep {
            self.entries()
                .insert(source.path().into(), Entry { file, parsed: Some((source.clone(), module.clone())) });
        }
        (file, module)
    }
}

pub(super) struct Texts<'a> {
    cache: &'a ParseCache,
    loader: &'a dyn Loader,
    search_paths: &'a [PathBuf],
    sources: FxHashMap<FileId, Source>,
    /// Every path that was asked for, with the answer.
    loaded: IndexMap<PathBuf, Result<(FileId, Arc<Module>), LoadError>>,
    nothing: Source,
}

impl<'a> Texts<'a> {
    pub(super) fn new(
        cache: &'a ParseCache,
        loader: &'a dyn Loader,
        search_paths: &'a [PathBuf],
    ) -> Texts<'a> {
        let nothing = Source::new("", Language::Worksheet, "");
        Texts { cache, loader, search_paths, sources: FxHashMap::default(), loaded: IndexMap::new(), nothing }
    }

    /// Adds the text under analysis, which takes the place of whatever the loader has for its path.
    pub(super) fn open(&mut self, source: &Source) -> (FileId, Arc<Module>) {
        let parsed = self.cache.parse(source, false);
        self.sources.insert(parsed.0, source.clone());
        self.loaded.insert(normalized(source.path()), Ok(parsed.clone()));
        parsed
    }

    pub(super) fn driver(&mut self, path: &Path) -> Option<(FileId, Arc<Module>)> {
        self.load(path).ok()
    }

    fn load(&mut self, path: &Path) -> Result<(FileId, Arc<Module>), LoadError> {
        let entry = self.loaded.entry(normalized(path)).or_insert_with_key(|path| {
            let source = self.loader.load(path)?;
            let parsed = self.cache.parse(&source, true);
            self.sources.entry(parsed.0).or_insert(source);
            Ok(parsed)
        });
        entry.clone()
    }

    /// The paths, other than the analysed text's, that were read or looked for.
    pub(super) fn dependencies(&self) -> Vec<PathBuf> {
        self.loaded.keys().skip(1).cloned().collect()
    }

    pub(super) fn location(&self, span: Span) -> Location {
        Location { source: self.source(span.file).clone(), bytes: span.bytes() }
    }
}

impl Files for Texts<'_> {
    fn source(&self, file: FileId) -> &Source {
        self.sources.get(&file).unwrap_or(&self.nothing)
    }

    fn import(&mut self, from: FileId, module: &str) -> Imported {
        for path in syntax::import_candidates(self.source(from), module, self.search_paths) {
            match self.load(&path) {
                Ok((file, module)) => return Imported::File(file, module),
                Err(LoadError::Unreadable(cause)) => return Imported::Unreadable(cause),
                Err(LoadError::NotFound) => {}
            }
        }
        Imported::NotFound
    }
}

/// Without `.` and `..`, so that one file reached in two ways is one module.
fn normalized(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components().filter(|component| *component != Component::CurDir) {
        if component == Component::ParentDir && result.file_name().is_some() {
            result.pop();
        } else {
            result.push(component);
        }
    }
    result
}
