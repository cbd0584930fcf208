//! The texts of one program, and finding the files that they import.

use std::hash::BuildHasher;
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{LoadError, Loader, ParseCache, lock};
use crate::ir::{Index, Module, Name, Pieces, StmtKind};
use crate::source::{FileId, Language, Source, Span};
use crate::syntax;

/// One version of a file, parsed.
#[derive(Debug)]
pub(crate) struct File {
    pub(crate) id: FileId,
    /// No two parsed files have the same.
    pub(crate) version: u64,
    pub(crate) text: Arc<Text>,
    pub(crate) module: Module,
    index: OnceLock<Index>,
}

/// What it takes to report on a file, which is kept for longer than its code.
#[derive(Debug)]
pub(crate) struct Text {
    pub(crate) source: Source,
    pub(crate) pieces: Pieces,
    pub(crate) comments: Vec<Span>,
    /// Stands for its imports and includes, on which the spelling of a fix depends.
    pub(crate) imports: u64,
}

impl File {
    pub(super) fn new(id: FileId, source: &Source, mut module: Module) -> File {
        static VERSIONS: AtomicU64 = AtomicU64::new(0);
        let (pieces, comments) =
            (Pieces::of(&module.body, source.text()), std::mem::take(&mut module.comments));
        let imports =
            module.body.iter().filter(|stmt| matches!(stmt.kind, StmtKind::Import(_))).map(|stmt| stmt.span);
        let imports = imports.chain(module.includes.iter().map(|(span, _)| *span));
        let imports = FxBuildHasher.hash_one(imports.map(|span| source.snippet(span)).collect::<Vec<_>>());
        let text = Arc::new(Text { source: source.clone(), pieces, comments, imports });
        File { id, version: VERSIONS.fetch_add(1, Ordering::Relaxed), text, module, index: OnceLock::new() }
    }

    /// Whether other modules lie inside this one.
    pub(crate) fn is_package(&self) -> bool {
        self.text.source.path().ends_with("__init__.py")
    }

    pub(crate) fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::of(&self.module.body))
    }
}

#[derive(Clone)]
pub(crate) enum Imported {
    File(FileId),
    NotFound,
    Unreadable(String),
}

/// Where the files of an analysis come from.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    pub(crate) cache: &'a ParseCache,
    pub(crate) loader: &'a dyn Loader,
    pub(crate) search_paths: &'a [PathBuf],
    pub(crate) project: Option<&'a super::Project>,
    /// The text under analysis, which takes the place of whatever the loader has for its path.
    pub(crate) focus: &'a Source,
    /// The compute capability that C++ is preprocessed for.
    pub(crate) capability: Option<u32>,
    /// The macros that it starts with, as written after `-D`.
    pub(crate) defines: &'a [String],
}

/// The files of one program. Each is read once, so all that the program runs sees one version of it.
pub(crate) struct Files<'a> {
    pub(crate) around: Surroundings<'a>,
    all: boxcar::Vec<Arc<File>>,
    positions: Mutex<FxHashMap<FileId, usize>>,
    /// Every path that was asked for, with the answer.
    pub(super) loaded: Mutex<IndexMap<PathBuf, Result<FileId, LoadError>, FxBuildHasher>>,
    imports: Mutex<FxHashMap<(FileId, Name), Imported>>,
}

impl Surroundings<'_> {
    pub(crate) fn load(&self, path: &Path) -> Result<Source, LoadError> {
        if path == self.focus.path() { Ok(self.focus.clone()) } else { self.loader.load(path) }
    }

    /// The files that an `#include` in `from` may mean, the likeliest first.
    pub(super) fn headers(
        &self,
        from: &Source,
        include: &syntax::cpp::Include,
    ) -> impl Iterator<Item = PathBuf> {
        let on_the_paths = syntax::import_candidates(from, &include.name, self.search_paths);
        let elsewhere = self.project.filter(|_| include.quoted).into_iter();
        let elsewhere =
            elsewhere.filter_map(|project| project.nearest(from.path(), Path::new(&include.name)));
        on_the_paths.into_iter().map(|path| normalized(&path)).chain(elsewhere)
    }
}

impl<'a> Files<'a> {
    /// The id of a text that is no file, such as a configuration's assumptions.
    pub(crate) const UNSAVED: FileId = FileId(u32::MAX);

    pub(crate) fn new(around: Surroundings<'a>) -> Files<'a> {
        let (all, positions, loaded, imports) = Default::default();
        let files = Files { around, all, positions, loaded, imports };
        files.add_text(FileId::default(), String::new());
        files
    }

    /// Adds a text that has no path and no code, so that spans can lie in it.
    pub(crate) fn add_text(&self, id: FileId, text: String) {
        self.add(Arc::new(File::new(id, &Source::new("", Language::Worksheet, text), Module::default())));
    }

    pub(super) fn add(&self, file: Arc<File>) -> FileId {
        let id = file.id;
        lock(&self.positions).entry(id).or_insert_with(|| self.all.push(file));
        id
    }

    /// A file that has been loaded, or else an empty one.
    pub(crate) fn get(&self, id: FileId) -> &File {
        &self.all[lock(&self.positions).get(&id).copied().unwrap_or(0)]
    }

    pub(crate) fn source(&self, id: FileId) -> &Source {
        &self.get(id).text.source
    }

    /// Those that have been loaded.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &File> {
        self.all
            .iter()
            .map(|(_, file)| &**file)
            .filter(|file| ![FileId::default(), Files::UNSAVED].contains(&file.id))
    }

    pub(crate) fn load(&self, path: &Path) -> Result<&File, LoadError> {
        let path = if path == self.around.focus.path() { path.into() } else { normalized(path) };
        if let Some(known) = lock(&self.loaded).get(&path).cloned() {
            return known.map(|id| self.get(id));
        }
        let entry = self.around.load(&path).map(|source| self.add(self.parse(&source)));
        lock(&self.loaded).insert(path, entry.clone());
        entry.map(|id| self.get(id))
    }

    /// Loads a file that some other program has.
    pub(super) fn load_again(&self, id: FileId) -> Option<&File> {
        let is_loaded = lock(&self.positions).contains_key(&id);
        if is_loaded { Some(self.get(id)) } else { self.load(&self.around.cache.path_of(id)?).ok() }
    }

    fn parse(&self, source: &Source) -> Arc<File> {
        let cache = self.around.cache;
        match source.language() {
            Language::Cpp => self.parse_cpp(source),
            Language::Python if source.path() == self.around.focus.path() => {
                cache.parse(source, |file| cache.lower_python_again(source, file))
            }
            _ => cache.parse(source, |file| syntax::lower(source, file)),
        }
    }

    /// The file that `module`, as written in `from`, stands for.
    pub(crate) fn import(&self, from: FileId, module: &Name) -> Imported {
        let key = (from, module.clone());
        if let Some(known) = lock(&self.imports).get(&key) {
            return known.clone();
        }
        let candidates = syntax::import_candidates(self.source(from), module, self.around.search_paths);
        let found = candidates.iter().find_map(|path| match self.load(path) {
            Ok(file) => Some(Imported::File(file.id)),
            Err(LoadError::Unreadable(cause)) => Some(Imported::Unreadable(cause)),
            Err(LoadError::NotFound) => None,
        });
        lock(&self.imports).entry(key).or_insert(found.unwrap_or(Imported::NotFound)).clone()
    }

    /// The paths that were read or looked for.
    pub(crate) fn paths(&self) -> Vec<PathBuf> {
        lock(&self.loaded).keys().cloned().collect()
    }
}

/// Without `.` and `..`, so that one file reached in two ways is one module.
pub(crate) fn normalized(path: &Path) -> PathBuf {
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
