//! Where the user's Python environment keeps its packages. No interpreter is asked, since none is ever run.

use std::path::{Path, PathBuf};

use crate::absolute;

/// The CuTe DSL's wheel keeps `cutlass` here, below `site-packages`.
const DSL_FOLDER: &str = "nvidia_cutlass_dsl/dsl_packages";

/// The folders of installed packages for the file at `path`: those of the active virtual environment, or
/// else of the nearest `.venv`, or else of the active conda environment.
pub(crate) fn package_folders(path: &Path) -> Vec<PathBuf> {
    let active = |name| std::env::var_os(name).filter(|root| !root.is_empty()).map(PathBuf::from);
    let nearest = || path.ancestors().skip(1).map(|folder| folder.join(".venv")).find(|root| root.is_dir());
    let Some(root) = active("VIRTUAL_ENV").or_else(nearest).or_else(|| active("CONDA_PREFIX")) else {
        return Vec::new();
    };
    // `lib` of a conda environment has thousands of entries, so the versions are tried by name.
    let versions = (9..20).rev().map(|minor| format!("lib/python3.{minor}/site-packages"));
    let mut places = versions.chain(["Lib/site-packages".into()]).map(|place| absolute(&root.join(place)));
    let packages = places.find(|place| place.is_dir()).into_iter();
    packages.flat_map(|folder| [folder.join(DSL_FOLDER), folder]).filter(|folder| folder.is_dir()).collect()
}
