//! The texts of one analysis, and finding the files that they import.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::parse_cache::ParseCache;
use super::relevance::Survey;
use super::{LoadError, Loader, Location};
use crate::eval::{Files, Imported};
use crate::ir::Module;
use crate::source::{FileId, Language, Source, Span};
use crate::syntax;

pub(super) struct Texts<'a> {
    pub(super) cache: &'a ParseCache,
    pub(super) loader: &'a dyn Loader,
    pub(super) search_paths: &'a [PathBuf],
    pub(super) sources: FxHashMap<FileId, Source>,
    /// Every path that was asked for, with the answer.
    pub(super) loaded: IndexMap<PathBuf, Result<(FileId, Arc<Module>), LoadError>>,
    pub(super) includes: super::includes::Includes,
    /// Set if the analysed text has nothing to do with kernels: the paths that showed it. It then imports nothing.
    pub(super) unrelated: Option<Vec<PathBuf>>,
    nothing: Source,
}

impl<'a> Texts<'a> {
    pub(super) fn new(
        cache: &'a ParseCache,
        loader: &'a dyn Loader,
        search_paths: &'a [PathBuf],
    ) -> Texts<'a> {
        let nothing = Source::new("", Language::Worksheet, "");
        Texts {
            cache,
            loader,
            search_paths,
            sources: FxHashMap::default(),
            loaded: IndexMap::new(),
            includes: Default::default(),
            unrelated: None,
            nothing,
        }
    }

    /// Adds the text under analysis, which takes the place of whatever the loader has for its path.
    pub(super) fn open(&mut self, source: &Source) -> (FileId, Arc<Module>) {
        let parsed = self.parse(source, false);
        self.sources.insert(parsed.0, source.clone());
        self.loaded.insert(normalized(source.path()), Ok(parsed.clone()));
        parsed
    }

    /// Stops following imports, unless `source` or one of the `drivers` leads to a kernel library.
    pub(super) fn isolate_if_unrelated(&mut self, source: &Source, drivers: &[(FileId, Arc<Module>)]) {
        let mut survey = Survey::new(self.loader, self.search_paths);
        let mut programs = std::iter::once(source).chain(drivers.iter().map(|(file, _)| self.source(*file)));
        if source.language() == Language::Python && !programs.any(|program| survey.reaches_kernels(program)) {
            survey.paths.retain(|path| !self.loaded.contains_key(path));
            self.unrelated = Some(survey.paths.into_iter().collect());
        }
    }

    /// Adds a text that is no file, so that spans can lie in it. It has no path.
    pub(super) fn add_unsaved(&mut self, text: String) -> (FileId, Source) {
        let (file, source) = (FileId(u32::MAX), Source::new("", Language::Worksheet, text));
        self.sources.insert(file, source.clone());
        (file, source)
    }

    /// The texts that are files.
    pub(super) fn files(&self) -> impl Iterator<Item = (FileId, &Source)> {
        self.sources.iter().map(|(file, source)| (*file, source)).filter(|(file, _)| self.is_file(*file))
    }

    pub(super) fn is_file(&self, file: FileId) -> bool {
        file != FileId(u32::MAX)
    }

    pub(super) fn driver(&mut self, path: &Path) -> Option<(FileId, Arc<Module>)> {
        self.load(path).ok()
    }

    fn load(&mut self, path: &Path) -> Result<(FileId, Arc<Module>), LoadError> {
        let path = normalized(path);
        if let Some(entry) = self.loaded.get(&path) {
            return entry.clone();
        }
        let entry = self.loader.load(&path).map(|source| {
            let parsed = self.parse(&source, true);
            self.sources.entry(parsed.0).or_insert(source);
            parsed
        });
        self.loaded.insert(path, entry.clone());
        entry
    }

    fn parse(&mut self, source: &Source, keep: bool) -> (FileId, Arc<Module>) {
        match source.language() {
            Language::Cpp => self.parse_cpp(source, keep),
            Language::Python if !keep => {
                self.cache.parse(source, keep, 0, |file| self.cache.lower_python_again(source, file))
            }
            _ => self.cache.parse(source, keep, 0, |file| syntax::lower(source, file)),
        }
    }

    /// The paths, other than the analysed text's, that were read or looked for.
    pub(super) fn dependencies(&self) -> Vec<PathBuf> {
        self.loaded.keys().skip(1).chain(self.unrelated.iter().flatten()).cloned().collect()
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
        if self.unrelated.is_some() {
            return Imported::NotFound;
        }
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
pub(super) fn normalized(path: &Path) -> PathBuf {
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
