//! The words of a text, found without parsing it. A name that is not among them is nowhere in its code.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

/// By their ids, in order. Two words may share an id.
#[derive(Debug, Default)]
pub(crate) struct Words(Box<[u32]>);

impl Words {
    /// Stands for `import *`, which takes names without spelling them.
    pub(crate) const STAR_IMPORT: u32 = 0;

    pub(crate) fn of(text: &str) -> Words {
        let mut ids = FxHashSet::default();
        for word in Words::split(text) {
            ids.insert(Words::id(word));
            let after = || &text[word.as_ptr().addr() - text.as_ptr().addr() + word.len()..];
            if word == "import" && after().trim_start().starts_with('*') {
                ids.insert(Words::STAR_IMPORT);
            }
        }
        let mut ids = Vec::from_iter(ids);
        ids.sort_unstable();
        Words(ids.into())
    }

    /// Each name or number in a text.
    pub(crate) fn split(text: &str) -> impl Iterator<Item = &str> {
        text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
    }

    pub(crate) fn id(word: &str) -> u32 {
        FxBuildHasher.hash_one(word) as u32
    }

    pub(crate) fn has(&self, id: u32) -> bool {
        self.0.binary_search(&id).is_ok()
    }
}
