//! Where NVRTC may be: in a CUDA toolkit, or in one of NVIDIA's wheels in a Python environment.

use std::env::{self, consts};
use std::path::{Path, PathBuf};

/// Names the library's file, and turns the search off.
pub(super) const OVERRIDE: &str = "STRIDEWISE_NVRTC";

/// The entries of `folder` whose names start with `prefix`, last in order first.
pub(super) fn entries(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix))
        .map(|entry| entry.path())
        .collect();
    paths.sort_by(|a, b| b.cmp(a));
    paths
}

fn libraries(folder: &Path) -> Vec<PathBuf> {
    let mut paths = entries(folder, if cfg!(windows) { "nvrtc64_" } else { "libnvrtc.so" });
    paths.retain(|path| !path.to_string_lossy().contains(".alt."));
    paths
}

/// The folders under an installation prefix that may hold the library.
fn folders(prefix: &Path) -> Vec<PathBuf> {
    let pythons = entries(&prefix.join("lib"), "python").into_iter().chain([prefix.join("Lib")]);
    let packages =
        pythons.flat_map(|python| ["site-packages", "dist-packages"].map(|name| python.join(name)));
    let wheels = packages.flat_map(|packages| entries(&packages.join("nvidia"), "cu"));
    let inside = if cfg!(windows) { ["bin", "bin/x64", "bin/x86_64"].as_slice() } else { &["lib64", "lib"] };
    wheels
        .chain([prefix.to_owned()])
        .flat_map(|root| inside.iter().map(move |name| root.join(name)))
        .collect()
}

/// Paths to try, best first. A bare name is left to the system's loader.
pub(super) fn candidates() -> Vec<PathBuf> {
    if let Some(path) = env::var_os(OVERRIDE).filter(|path| !path.is_empty()) {
        return vec![path.into()];
    }
    let named = ["CUDA_HOME", "CUDA_PATH", "VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(env::var_os);
    let own = env::current_exe().ok().and_then(|program| Some(program.parent()?.to_owned()));
    let path = env::var_os("PATH").unwrap_or_default();
    let programs =
        own.into_iter().chain(env::split_paths(&path)).filter_map(|bin| Some(bin.parent()?.to_owned()));
    let usual = ["/usr/local/cuda", "/opt/cuda"].map(PathBuf::from).into_iter();
    let user = dirs::home_dir().map(|home| home.join(".local"));
    // A relative prefix would load code from whatever folder is open.
    let prefixes = named
        .map(PathBuf::from)
        .chain(programs)
        .chain(usual)
        .chain(user)
        .filter(|prefix| prefix.is_absolute());
    let found = prefixes.flat_map(|prefix| folders(&prefix)).flat_map(|folder| libraries(&folder));
    let names = if consts::OS == "windows" {
        ["nvrtc64_130_0.dll", "nvrtc64_120_0.dll"]
    } else {
        ["libnvrtc.so.13", "libnvrtc.so.12"]
    };
    found.chain(names.map(PathBuf::from)).collect()
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn finds_wheels_and_toolkits_under_a_prefix() {
        let prefix = tempfile::tempdir().unwrap();
        let wanted = [
            "lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12",
            "lib/python3.12/site-packages/nvidia/cu13/lib/libnvrtc.so.13",
            "lib64/libnvrtc.so.12",
        ];
        for file in wanted.iter().chain(&["lib64/libnvrtc-builtins.so.12", "lib64/stubs/libnvrtc.so"]) {
            let path = prefix.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, "").unwrap();
        }
        let found: Vec<_> = folders(prefix.path()).iter().flat_map(|folder| libraries(folder)).collect();
        assert_eq!(found, wanted.map(|file| prefix.path().join(file)));
    }
}
