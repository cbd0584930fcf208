//! Where the user's Python environment keeps its packages. No interpreter is asked, since none is ever run.

use std::path::{Path, PathBuf};

use crate::absolute;

/// The CuTe DSL's wheel keeps `cutlass` here, below `site-packages`.
const DSL_FOLDER: &str = "nvidia_cutlass_dsl/dsl_packages";

/// The folders of installed packages for the file at `path`: those of the active virtual environment, the
/// nearest `.venv` or the active conda environment. One that has the DSL goes first, since tools such as
/// pre-commit activate an environment of their own.
pub(crate) fn package_folders(path: &Path) -> Vec<PathBuf> {
    let active = |name| std::env::var_os(name).filter(|root| !root.is_empty()).map(PathBuf::from);
    let nearest = path.ancestors().skip(1).map(|folder| folder.join(".venv")).find(|root| root.is_dir());
    let roots = [active("VIRTUAL_ENV"), nearest, active("CONDA_PREFIX")];
    let folders: Vec<PathBuf> = roots.iter().flatten().filter_map(|root| site_packages(root)).collect();
    match folders.iter().find(|folder| folder.join(DSL_FOLDER).is_dir()) {
        Some(folder) => vec![folder.join(DSL_FOLDER), folder.clone()],
        None => folders.into_iter().take(1).collect(),
    }
}

fn site_packages(root: &Path) -> Option<PathBuf> {
    // `lib` of a conda environment has thousands of entries, so the versions are tried by name.
    let versions = (9..20).rev().map(|minor| format!("lib/python3.{minor}/site-packages"));
    let mut places = versions.chain(["Lib/site-packages".into()]).map(|place| absolute(&root.join(place)));
    places.find(|place| place.is_dir())
}
