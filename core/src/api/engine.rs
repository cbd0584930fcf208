//! Running an analysis.

use std::path::Path;

use super::{Analysis, Coverage, Options};
use crate::source::Source;

/// Supplies the files that a text imports or includes, since the engine reads no disk itself.
pub trait Loader: Sync {
    /// The text at `path`.
    fn load(&self, path: &Path) -> Result<Source, LoadError>;
}

/// Why a [`Loader`] has no text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LoadError {
    /// There is no such file; the engine may try another place.
    NotFound,
    /// There is one, but it cannot be read, for this reason.
    Unreadable(String),
}

/// The loader for a text that stands alone.
#[derive(Clone, Copy, Debug)]
pub struct NoFiles;

impl Loader for NoFiles {
    fn load(&self, _: &Path) -> Result<Source, LoadError> {
        Err(LoadError::NotFound)
    }
}

/// The analysis was stopped through [`Options::cancel`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the analysis was cancelled")]
pub struct Cancelled;

/// Analyses texts, and remembers the parsed form of imported files. Share one between threads.
#[derive(Debug, Default)]
pub struct Engine {}

impl Engine {
    /// Evaluates `source` and judges what it does. The text is never executed.
    pub fn analyze(
        &self,
        source: &Source,
        options: &Options,
        _loader: &dyn Loader,
    ) -> Result<Analysis, Cancelled> {
        if options.cancel.is_cancelled() {
            return Err(Cancelled);
        }
        Ok(Analysis {
            source: source.clone(),
            diagnostics: Vec::new(),
            bindings: Vec::new(),
            answers: Vec::new(),
            subjects: Vec::new(),
            coverage: Coverage::default(),
            dependencies: Vec::new(),
            incomplete: Some("the evaluator is not connected".into()),
        })
    }
}
