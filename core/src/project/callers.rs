//! Finding the files that call into a file, and so give its kernels their values.
//!
//! Parsing a whole project to check one file of it would take seconds. So a file is parsed only if it has the
//! [`Words`] that any such caller must have: the name of a module that leads there, and a name that this
//! module offers. Whether it is a caller is then decided on its code.

use std::cmp::Reverse;
use std::collections::{BTreeSet, VecDeque};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::references::Known;
use super::{File, Files, Imported, ModuleKind, References, Surroundings};
use crate::source::Language;
use crate::syntax::{self, Words, cpp};

/// The files among which the callers of a text are looked for, and what has been learnt of them.
///
/// It takes all files but the analysed one to stay as they are. Share one between the analyses of a run
/// that have the same search paths, and make another when files have changed.
#[derive(Debug)]
pub struct Project {
    pub(crate) serial: u64,
    members: Vec<Member>,
    /// The positions of the members, by their file names.
    namesakes: OnceLock<FxHashMap<OsString, Vec<usize>>>,
    references: Known,
    /// The files and folders to which callers are confined, if they are.
    drivers: Option<Vec<PathBuf>>,
}

#[derive(Debug)]
struct Member {
    path: PathBuf,
    language: Option<Language>,
    words: OnceLock<Arc<Words>>,
    includes: OnceLock<Vec<PathBuf>>,
}

impl Project {
    /// A project of these files.
    pub fn new(paths: impl IntoIterator<Item = PathBuf>) -> Project {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        let member = |path: PathBuf| Member {
            language: Language::of_path(&path),
            path,
            words: OnceLock::new(),
            includes: OnceLock::new(),
        };
        let serial = SERIALS.fetch_add(1, Ordering::Relaxed);
        Project {
            serial,
            members: paths.into_iter().map(member).collect(),
            namesakes: OnceLock::new(),
            references: Known::default(),
            drivers: None,
        }
    }

    /// The same, where only these files, and those in these folders, are run as callers.
    #[must_use]
    pub fn with_drivers(self, drivers: Vec<PathBuf>) -> Project {
        Project { drivers: Some(drivers), ..self }
    }

    pub(crate) fn may_drive(&self, path: &Path) -> bool {
        self.drivers.as_ref().is_none_or(|drivers| drivers.iter().any(|driver| path.starts_with(driver)))
    }

    pub(crate) fn references<'a>(
        &'a self,
        files: &'a Files<'a>,
        kind_of: fn(&str) -> ModuleKind,
    ) -> References<'a> {
        References { known: &self.references, files, kind_of }
    }

    /// The member whose path ends in `name` and that lies nearest to `from`, unless two are as near.
    pub(super) fn nearest(&self, from: &Path, name: &Path) -> Option<PathBuf> {
        let namesakes = self.namesakes.get_or_init(|| {
            let mut all = FxHashMap::<OsString, Vec<usize>>::default();
            for (at, member) in self.members.iter().enumerate() {
                all.entry(member.path.file_name().unwrap_or_default().into()).or_default().push(at);
            }
            all
        });
        let paths = namesakes.get(name.file_name()?)?.iter().map(|&at| &self.members[at].path);
        let distance = |path: &Path| (Reverse(shared_folders(path, from)), path.components().count());
        let mut found: Vec<_> = paths.filter(|it| it.ends_with(name)).map(|it| (distance(it), it)).collect();
        found.sort();
        let [(least, path), others @ ..] = &found[..] else { return None };
        others.first().is_none_or(|(next, _)| next != least).then(|| path.to_path_buf())
    }

    fn members_in(&self, language: Language) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(move |member| member.language == Some(language))
    }

    /// The Python files with a statement that leads to a definition of `callee`, the nearest first.
    pub(crate) fn importers(&self, callee: &File, references: &References) -> IndexSet<PathBuf> {
        let files = references.files;
        let own = (0..).zip(&callee.index().statements).filter(|(_, statement)| !statement.is_import);
        let mut reaching: FxHashSet<_> = own.clone().map(|(at, _)| (callee.id, at)).collect();
        let mut names: BTreeSet<_> =
            own.flat_map(|(_, statement)| &statement.names).map(|it| Words::id(it)).collect();
        names.insert(Words::STAR_IMPORT);
        // Only a file with one of the names that the last round found can have more.
        let mut fresh = names.clone();
        let mut offering = vec![callee];
        let mut callers = IndexSet::new();
        loop {
            // What a round finds counts only in the next, so that callers come in order of their distance.
            let (before, reached) = ((reaching.len(), offering.len()), reaching.clone());
            let sought = std::mem::take(&mut fresh);
            let paths: Vec<&Path> = offering.iter().map(|file| file.text.source.path()).collect();
            let modules: BTreeSet<_> = paths.iter().map(|path| Words::id(module_name(path))).collect();
            // `from . import name` does not name its package.
            let packages: Vec<_> =
                paths.iter().filter(|it| it.ends_with("__init__.py")).flat_map(|it| it.parent()).collect();
            let mut found = Vec::new();
            for member in self.members_in(Language::Python) {
                let words = member.words(&files.around);
                let may_import = || {
                    modules.iter().any(|&module| words.has(module))
                        || packages.iter().any(|package| member.path.starts_with(package))
                };
                if !may_import() || !sought.iter().any(|&name| words.has(name)) {
                    continue;
                }
                let Some(file) = files.load(&member.path).ok().filter(|file| file.id != callee.id) else {
                    continue;
                };
                let is_offered = |id| offering.iter().any(|other| other.id == id);
                let opens_one =
                    |module| matches!(files.import(file.id, module), Imported::File(id) if is_offered(id));
                let mut offers = file.index().opened.iter().any(opens_one);
                if offers && !is_offered(file.id) {
                    fresh.extend(&names);
                }
                for (at, statement) in (0..).zip(&file.index().statements) {
                    if !reaching.contains(&(file.id, at))
                        && references
                            .edges(file, at)
                            .statements
                            .iter()
                            .any(|to| reached.contains(to) || (to.0 == file.id && reaching.contains(to)))
                    {
                        reaching.insert((file.id, at));
                        fresh.extend(statement.names.iter().map(|name| Words::id(name)));
                        found.extend((!statement.is_import).then_some(&member.path));
                        offers = true;
                    }
                }
                if offers && !is_offered(file.id) {
                    offering.push(file);
                }
            }
            // Of those that are equally near, the library's own files come first, and then those that call it most.
            let mut counts: Vec<_> =
                found.chunk_by(|a, b| a == b).map(|same| (same[0], same.len())).collect();
            counts.sort_by_key(|&(path, count)| {
                Reverse((shared_folders(path, callee.text.source.path()), count))
            });
            callers.extend(counts.into_iter().map(|(path, _)| path.clone()));
            fresh.insert(Words::STAR_IMPORT);
            names.extend(&fresh);
            if before == (reaching.len(), offering.len()) {
                return callers;
            }
        }
    }

    /// The C++ files that include the one at `header`, or one that does.
    pub(crate) fn includers(&self, header: &Path, around: &Surroundings) -> IndexSet<PathBuf> {
        let (mut found, mut pending) = (IndexSet::new(), VecDeque::from([header]));
        while let Some(included) = pending.pop_front() {
            let name = Words::id(module_name(included));
            for member in self.members_in(Language::Cpp).filter(|member| member.words(around).has(name)) {
                if member.path != header
                    && member.includes(around).iter().any(|path| path == included)
                    && found.insert(member.path.clone())
                {
                    pending.push_back(&member.path);
                }
            }
        }
        found
    }
}

impl Member {
    fn words(&self, around: &Surroundings) -> &Words {
        self.words.get_or_init(|| {
            around.load(&self.path).map(|source| around.cache.words(&source)).unwrap_or_default()
        })
    }

    fn includes(&self, around: &Surroundings) -> &[PathBuf] {
        self.includes.get_or_init(|| {
            let Some(source) = around.load(&self.path).ok().filter(|it| !syntax::is_too_long(it)) else {
                return vec![];
            };
            let resolve = |include: &cpp::Include| {
                around.headers(&source, include).find(|path| around.load(path).is_ok())
            };
            cpp::includes(source.text(), &around.cache.sections(&source))
                .iter()
                .filter(|include| include.is_followed())
                .filter_map(resolve)
                .collect()
        })
    }
}

fn shared_folders(a: &Path, b: &Path) -> usize {
    a.components().zip(b.components()).take_while(|(a, b)| a == b).count()
}

/// The word by which other files name the one at `path`.
fn module_name(path: &Path) -> &str {
    let named = if path.ends_with("__init__.py") { path.parent().unwrap_or(path) } else { path };
    named.file_name().and_then(|name| Words::split(name.to_str()?).next()).unwrap_or("")
}
