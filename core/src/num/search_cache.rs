//! Remembers the long searches that found nothing.
//!
//! They are most of the time that an analysis takes, and an editor asks for the same ones after every
//! keystroke. A search is known by a hash of everything that its course depends on, so no result changes.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use super::Search;

/// More than this are forgotten all at once.
const MAX_SEARCHES: usize = 10_000;

fn known() -> MutexGuard<'static, FxHashMap<u64, Search>> {
    static KNOWN: LazyLock<Mutex<FxHashMap<u64, Search>>> = LazyLock::new(Mutex::default);
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn recall(key: u64) -> Option<Search> {
    known().get(&key).cloned()
}

/// Returns `outcome`, having kept it if there is a key.
pub(super) fn remember(key: Option<u64>, outcome: Search) -> Search {
    if let Some(key) = key {
        let mut known = known();
        if known.len() >= MAX_SEARCHES {
            known.clear();
        }
        known.insert(key, outcome.clone());
    }
    outcome
}
