//! Naming files, and finding the ones to check in a folder.

use std::io;
use std::path::{Component, Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};
use stridewise_core::Language;

use crate::Error;

/// The one name under which `path` is known: absolute, and without `.` or `..`. It need not exist.
pub fn absolute(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for part in std::path::absolute(path).as_deref().unwrap_or(path).components() {
        if part == Component::ParentDir {
            if result.is_symlink() {
                result = result.canonicalize().unwrap_or(result);
            }
            result.pop();
        } else {
            result.push(part);
        }
    }
    result
}

pub(crate) fn is_notebook(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ipynb"))
}

/// The files directly in `folder`, in order of name.
pub(crate) fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.path()).filter(|path| path.is_file()).collect();
    files.sort();
    files
}

/// The files under `folder` in a language that stridewise reads, in order of name.
///
/// Hidden entries, Python environments and what git ignores are skipped unless `everything` is set. Links to
/// folders are not followed, so a loop of them does no harm.
pub fn walk(folder: &Path, everything: bool) -> impl Iterator<Item = Result<PathBuf, Error>> {
    let is_environment = |entry: &DirEntry| {
        entry.file_type().is_some_and(|kind| kind.is_dir())
            && ["pyvenv.cfg", "conda-meta"].iter().any(|mark| entry.path().join(mark).exists())
    };
    // A `.gitignore` counts outside a repository too, but none from above a repository counts inside it.
    let in_repository = absolute(folder).ancestors().any(|above| above.join(".git").exists());
    WalkBuilder::new(folder)
        .standard_filters(!everything)
        .require_git(in_repository)
        .filter_entry(move |entry| everything || !is_environment(entry))
        .sort_by_file_name(Ord::cmp)
        .build()
        .filter_map(move |entry| match entry {
            Ok(entry) => {
                let path = entry.into_path();
                let wanted = (Language::of_path(&path).is_some() || is_notebook(&path)) && path.is_file();
                wanted.then_some(Ok(path))
            }
            // Like git, pass over a pattern that cannot be read.
            Err(error) if !error.is_io() => None,
            Err(error) => Some(Err(Error::Read { path: folder.to_owned(), source: io::Error::other(error) })),
        })
}
