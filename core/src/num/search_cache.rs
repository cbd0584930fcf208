//! Remembers the long searches.
//!
//! They are most of the time that an analysis takes, and an editor asks for the same ones after every
//! keystroke. A search is known by a hash of everything that its course depends on, so no result changes.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

#[derive(Clone)]
pub(super) enum Outcome {
    /// The value of each input, in the order in which the conditions name them.
    Found(Box<[i128]>),
    Impossible,
    Undecided,
}

/// More than this are forgotten all at once.
const MAX_SEARCHES: usize = 50_000;

fn known() -> MutexGuard<'static, FxHashMap<u64, Outcome>> {
    static KNOWN: LazyLock<Mutex<FxHashMap<u64, Outcome>>> = LazyLock::new(Mutex::default);
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn recall(key: u64) -> Option<Outcome> {
    known().get(&key).cloned()
}

/// Returns `outcome`, having kept it if there is a key.
pub(super) fn remember(key: Option<u64>, outcome: Outcome) -> Outcome {
    if let Some(key) = key {
        let mut known = known();
        if known.len() >= MAX_SEARCHES {
            known.clear();
        }
        known.insert(key, outcome.clone());
    }
    outcome
}
