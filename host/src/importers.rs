//! Which files import which: finds the tests and programs (drivers) that give a kernel its values.
//!
//! Only the lines that import are looked at, which is cheap enough for every test of a large project.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use stridewise_core::{Language, Source};

use crate::TextFile;
use crate::cache::{Cache, Stamp, lock};
use crate::paths::{files_in, walk};
use crate::settings::FILE_NAMES;

/// Each driver is evaluated with the file, so their number bounds the cost.
const MAX_DRIVERS: usize = 4;
const MAX_INCLUDE_STEPS: usize = 3;
const TEST_FOLDERS: [&str; 3] = ["tests", "test", "benchmarks"];
/// A folder is listed again after this long, and not at every keystroke.
const LISTING_LIFE: Duration = Duration::from_secs(5);
/// A file that has none of these has no kernel for a driver to build.
const KERNEL_WORDS: [&str; 3] = ["cute", "cuda", "__global__"];

/// What one file imports.
#[derive(Debug, Default)]
struct Importer {
    path: PathBuf,
    /// Python modules by the parts of their names, and headers by their file names.
    imports: Vec<String>,
    /// Whether it is a test, has a `main`, or is a CUDA translation unit.
    is_program: bool,
}

type Listing = Arc<[Arc<Importer>]>;
/// A folder, whether its subfolders are included, and the language of the files to list.
type Scope = (PathBuf, bool, Language);

#[derive(Debug, Default)]
pub(crate) struct ImportIndex {
    importers: Cache<Arc<Importer>>,
    listings: Mutex<HashMap<Scope, (Instant, Listing)>>,
}

impl ImportIndex {
    /// The drivers of `source`: among `stated` files and folders if the settings name any, and otherwise
    /// beside it and in its project's test folders.
    pub(crate) fn drivers(&self, source: &Source, stated: Option<&[PathBuf]>) -> Vec<PathBuf> {
        let path = source.path();
        let name = match source.language() {
            Language::Python => path.file_stem(),
            Language::Cpp => path.file_name(),
            _ => None,
        };
        let Some(name) = name.filter(|_| KERNEL_WORDS.iter().any(|word| source.text().contains(word))) else {
            return Vec::new();
        };
        let mut found = Vec::new();
        let mut search = |folder: &Path, deep: bool, programs_only: bool| {
            let listing = self.listing(folder, deep, source.language());
            let names = reaching(&listing, name, source.language());
            let importers = listing
                .iter()
                .filter(|file| file.imports.iter().any(|import| names.contains(OsStr::new(import))));
            found.extend(
                importers.filter(|file| file.is_program || !programs_only).map(|file| file.path.clone()),
            );
        };
        let (folders, mut files): (Vec<_>, Vec<_>) =
            stated.into_iter().flatten().cloned().partition(|it| it.is_dir());
        folders.iter().for_each(|folder| search(folder, true, false));
        if stated.is_none() {
            path.parent().into_iter().for_each(|folder| search(folder, false, true));
            test_folders(path).iter().for_each(|folder| search(folder, true, true));
        }

        let limit = files.len() + MAX_DRIVERS;
        for driver in found {
            if files.len() < limit && !files.contains(&driver) {
                files.push(driver);
            }
        }
        files.retain(|driver| driver != path && Language::of_path(driver) == Some(source.language()));
        files
    }

    /// Whether any Python file directly in `folder` imports `module`.
    pub(crate) fn any_imports(&self, folder: &Path, module: &str) -> bool {
        self.listing(folder, false, Language::Python)
            .iter()
            .any(|file| file.imports.iter().any(|import| import == module))
    }

    fn listing(&self, folder: &Path, deep: bool, language: Language) -> Listing {
        let key = (folder.to_owned(), deep, language);
        // The lock is held throughout, so that a folder is read once however many threads want it.
        let mut listings = lock(&self.listings);
        if let Some((_, listing)) = listings.get(&key).filter(|(made, _)| made.elapsed() < LISTING_LIFE) {
            return listing.clone();
        }
        let paths = if deep { walk(folder, false).flatten().collect() } else { files_in(folder) };
        let read = |path: PathBuf| {
            let importer = || TextFile::read(&path).map(|file| Arc::new(Importer::new(&file)));
            self.importers.get(&path, Stamp::on_disk(&path), importer).ok()
        };
        let may_drive = |path: &PathBuf| Language::of_path(path) == Some(language);
        let listing: Listing = paths.into_iter().filter(may_drive).filter_map(read).collect();
        listings.insert(key, (Instant::now(), listing.clone()));
        listing
    }
}

/// `name`, and for a header those that include it in turn: a kernel is often two includes from its launch.
fn reaching<'a>(listing: &'a Listing, name: &'a OsStr, language: Language) -> HashSet<&'a OsStr> {
    let mut names = HashSet::from([name]);
    for _ in 0..if language == Language::Cpp { MAX_INCLUDE_STEPS } else { 0 } {
        let includes_one =
            |file: &&Arc<Importer>| file.imports.iter().any(|import| names.contains(OsStr::new(import)));
        let more: Vec<_> =
            listing.iter().filter(includes_one).filter_map(|file| file.path.file_name()).collect();
        names.extend(more);
    }
    names
}

/// The test folders from the file's own folder up to its project's root. A file in no project has none.
fn test_folders(path: &Path) -> Vec<PathBuf> {
    let is_root = |folder: &Path| FILE_NAMES.iter().chain(&[".git"]).any(|name| folder.join(name).exists());
    let depth = path.ancestors().skip(1).position(is_root).map_or(0, |index| index + 1);
    let folders =
        path.ancestors().skip(1).take(depth).flat_map(|folder| TEST_FOLDERS.map(|name| folder.join(name)));
    folders.filter(|folder| folder.is_dir()).collect()
}

impl Importer {
    fn new(file: &TextFile) -> Self {
        let (path, text) = (file.path().to_owned(), file.text());
        let mut imports = Vec::new();
        let mut in_list = false;
        for line in text.lines().map(str::trim_start) {
            if let Some(header) = line.strip_prefix("#include") {
                let named = header.split(['"', '<', '>']).nth(1);
                imports.extend(named.and_then(|header| header.rsplit('/').next()).map(str::to_owned));
            } else if in_list || line.starts_with("import ") || line.starts_with("from ") {
                let words = line.split(|character: char| !character.is_alphanumeric() && character != '_');
                imports.extend(words.filter(|word| !word.is_empty()).map(str::to_owned));
                in_list = (in_list || line.contains(" import (")) && !line.contains(')');
            }
        }
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let is_test = stem.starts_with("test") || stem.ends_with("_test") || stem.starts_with("bench");
        let is_script =
            text.lines().any(|line| line.contains("compile(") && !line.starts_with([' ', '\t', '#']));
        let is_compiled = path.extension().is_some_and(|extension| extension == "cu");
        let is_program =
            is_test || is_compiled || is_script || text.contains("__main__") || text.contains("int main(");
        Importer { imports, is_program, path }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drivers_are_the_programs_that_import_the_file() {
        let project = tempfile::tempdir().unwrap();
        let at = |name: &str| project.path().join(name);
        for (name, text) in [
            ("pyproject.toml", ""),
            ("lib/run.py", "from gemm import Gemm\nif __name__ == '__main__': pass"),
            ("lib/other_kernel.py", "import gemm"),
            ("tests/unit/test_a.py", "from lib import (\n    norm,\n    gemm,\n)"),
            ("tests/test_b.py", "from lib import norm\ngemm = 1"),
        ] {
            std::fs::create_dir_all(at(name).parent().unwrap()).unwrap();
            std::fs::write(at(name), text).unwrap();
        }
        let kernel = Source::new(at("lib/gemm.py"), Language::Python, "import cutlass.cute");
        let find = |stated| ImportIndex::default().drivers(&kernel, stated);

        assert_eq!(find(None), [at("lib/run.py"), at("tests/unit/test_a.py")]);
        let stated = [at("lib"), at("tests/test_b.py")];
        assert_eq!(find(Some(&stated)), [at("tests/test_b.py"), at("lib/other_kernel.py"), at("lib/run.py")]);
        assert!(find(Some(&[])).is_empty());
    }
}
