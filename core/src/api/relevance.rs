//! Whether a Python file has anything to do with kernels.
//!
//! Most files of a large project have not, and evaluating all that each of them imports would take
//! seconds. This looks only at the text, which takes no parsing.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::Loader;
use super::files::normalized;
use crate::source::Source;
use crate::syntax::import_candidates;

/// A test reaches its kernel through a package's `__init__.py` or a wrapper.
const MAX_IMPORTS_AWAY: usize = 2;
const SIGNS: [&str; 6] = ["cutlass", " cute.", "cuda.tile", "cuda.lang", "from cuda import", "stridewise:"];

pub(super) struct Survey<'a> {
    loader: &'a dyn Loader,
    search_paths: &'a [PathBuf],
    /// The paths that were read or looked for.
    pub(super) paths: FxHashSet<PathBuf>,
}

impl<'a> Survey<'a> {
    pub(super) fn new(loader: &'a dyn Loader, search_paths: &'a [PathBuf]) -> Self {
        Survey { loader, search_paths, paths: FxHashSet::default() }
    }

    /// Whether `source`, or a file that it imports in a few steps, names a kernel library.
    pub(super) fn reaches_kernels(&mut self, source: &Source) -> bool {
        let mut ring = vec![source.clone()];
        for _ in 0..MAX_IMPORTS_AWAY {
            if ring.iter().any(names_a_library) {
                return true;
            }
            ring = ring.iter().flat_map(|source| self.imported_by(source)).collect();
        }
        ring.iter().any(names_a_library)
    }

    /// Leaves out those that were met before.
    fn imported_by(&mut self, source: &Source) -> Vec<Source> {
        let mut found = Vec::new();
        for (module, members) in imports(source.text()) {
            let candidates = import_candidates(source, module, self.search_paths);
            found.extend(candidates.iter().find_map(|path| self.read(path)));
            // A member may be a module of the package, which needs no `__init__.py`.
            let folders = candidates
                .iter()
                .filter(|path| path.ends_with("__init__.py"))
                .filter_map(|path| path.parent());
            for member in members {
                found.extend(
                    folders.clone().find_map(|folder| self.read(&folder.join(format!("{member}.py")))),
                );
            }
        }
        found
    }

    fn read(&mut self, path: &Path) -> Option<Source> {
        let path = normalized(path);
        self.paths.insert(path.clone()).then(|| self.loader.load(&path).ok())?
    }
}

fn names_a_library(source: &Source) -> bool {
    SIGNS.iter().any(|sign| source.text().contains(sign))
}

/// Each imported module, with the members that are taken from it.
fn imports(text: &str) -> Vec<(&str, Vec<&str>)> {
    fn names(list: &str) -> impl Iterator<Item = &str> {
        let code = list.split('#').next().unwrap_or("");
        code.split([',', '(', ')', ';']).filter_map(|item| item.split_whitespace().next())
    }
    let (mut imports, mut lines) = (Vec::new(), text.lines().map(str::trim_start));
    while let Some(line) = lines.next() {
        if let Some(list) = line.strip_prefix("import ") {
            imports.extend(names(list).map(|module| (module, Vec::new())));
        } else if let Some((module, mut list)) =
            line.strip_prefix("from ").and_then(|rest| rest.split_once(" import"))
        {
            let (mut members, is_bracketed) = (Vec::from_iter(names(list)), list.contains('('));
            while if is_bracketed { !list.contains(')') } else { list.ends_with('\\') } {
                list = lines.next().unwrap_or(")");
                members.extend(names(list));
            }
            imports.push((module.trim(), members));
        }
    }
    imports
}
