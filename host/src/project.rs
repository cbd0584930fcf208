//! The files among which the callers of a file are looked for.

use std::path::{Path, PathBuf};

use stridewise_core::Project;

use crate::paths::{files_in, walk};
use crate::settings::FILE_NAMES;

const TEST_FOLDERS: [&str; 3] = ["tests", "test", "benchmarks"];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Extent {
    Tree(PathBuf),
    /// A folder in no project, with its test folders. It may be a home folder, whose tree is huge.
    Folder(PathBuf),
}

impl Extent {
    /// A repository may hold several Python packages that share its tests, so a `pyproject.toml` counts last.
    pub(crate) fn around(path: &Path) -> Extent {
        let [own_settings, pyproject] = FILE_NAMES;
        let nearest = |marks: &[&str]| {
            path.ancestors().skip(1).find(|folder| marks.iter().any(|mark| folder.join(mark).exists()))
        };
        match nearest(&[own_settings, ".git"]).or_else(|| nearest(&[pyproject])) {
            Some(root) => Extent::Tree(root.into()),
            None => Extent::Folder(path.parent().unwrap_or(path).into()),
        }
    }

    /// Its files, of which only the `drivers` are run as callers if the settings name any.
    pub(crate) fn project(&self, drivers: Option<&[PathBuf]>) -> Project {
        let (mut files, mut trees) = match self {
            Extent::Tree(root) => (Vec::new(), vec![root.clone()]),
            Extent::Folder(folder) => (files_in(folder), TEST_FOLDERS.map(|name| folder.join(name)).into()),
        };
        trees.extend_from_slice(drivers.unwrap_or_default());
        files.extend(trees.iter().flat_map(|tree| walk(tree, false)).flatten());
        files.sort();
        files.dedup();
        let project = Project::new(files);
        match drivers {
            Some(drivers) => project.with_drivers(drivers.to_vec()),
            None => project,
        }
    }
}
