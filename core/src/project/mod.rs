//! The files around the one that is analysed: loading and parsing them, resolving imports and includes, and
//! knowing which of them call into which.

mod callers;
mod files;
mod includes;
mod loader;
mod parse_cache;
mod references;

pub use callers::Project;
pub(crate) use files::{File, Files, Imported, Surroundings, Text, normalized};
pub use loader::{LoadError, Loader, NoFiles};
pub(crate) use parse_cache::ParseCache;
pub(crate) use references::{ModuleKind, References};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// What a panic leaves behind in a cache is whole, so a poisoned lock is as good as any.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
