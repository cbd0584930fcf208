//! What the test modules share.

use std::path::{Path, PathBuf};

use stridewise_core::{Analysis, Diagnostic, Engine, Language, NoFiles, Options, Severity, Source};

pub const BINARY: &str = env!("CARGO_BIN_EXE_stridewise");

/// The binary's own GPU worker, which starts only if it is used.
pub fn worker() -> stridewise_gpu::Worker {
    stridewise_gpu::Worker::new(Some(&format!("'{BINARY}' worker")))
}

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Every file below `folder`, sorted.
pub fn files_below(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    entries.into_iter().flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

/// The analysis of a text that stands alone.
pub fn analyze(language: Language, text: &str) -> Analysis {
    let mut options = Options::default();
    options.search_for_fixes = true;
    Engine::default().analyze(&Source::new("input", language, text), &options, &NoFiles).unwrap()
}

/// The errors and warnings.
pub fn alarms(analysis: &Analysis) -> impl Iterator<Item = &Diagnostic> {
    analysis.diagnostics.iter().filter(|diagnostic| diagnostic.severity > Severity::Hint)
}
