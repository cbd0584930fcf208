//! Where texts come from.

use std::path::Path;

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
