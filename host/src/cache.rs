//! Keeping what was made from a file for as long as the file stays the same.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

/// One state of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stamp {
    Missing,
    Disk { modified: Option<SystemTime>, length: u64 },
    Unsaved(u64),
}

impl Stamp {
    /// Only plain files count: reading a pipe or a device that is named like a module might never end.
    pub(crate) fn on_disk(path: &Path) -> Self {
        match path.metadata() {
            Ok(file) if file.is_file() => Stamp::Disk { modified: file.modified().ok(), length: file.len() },
            _ => Stamp::Missing,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Cache<T>(Mutex<HashMap<PathBuf, (Stamp, T)>>);

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Cache(Mutex::default())
    }
}

impl<T: Clone> Cache<T> {
    /// What was made from `path` in the state `stamp`, or else what `make` makes of it.
    pub(crate) fn get<E>(
        &self,
        path: &Path,
        stamp: Stamp,
        make: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        if let Some((_, value)) = lock(&self.0).get(path).filter(|(known, _)| *known == stamp) {
            return Ok(value.clone());
        }
        let value = make()?;
        lock(&self.0).insert(path.to_owned(), (stamp, value.clone()));
        Ok(value)
    }
}

/// What a panic leaves behind in this crate's maps is whole, so a poisoned lock is as good as any.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
