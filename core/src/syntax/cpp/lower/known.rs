//! What one declaration of a file needs to know of those before it.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Meaning, Scope};
use crate::ir::Name;

/// The names in a class, for those that derive from it. They hold no places, and so never have to move.
#[derive(Debug)]
pub(super) struct Members {
    pub(super) scope: Scope,
    digest: u64,
}

impl Members {
    pub(super) fn new(mut scope: Scope) -> Arc<Members> {
        // Only a class's own constructor needs the type of a field.
        for meaning in scope.values_mut() {
            if let Meaning::Member(ty) = meaning {
                *ty = None;
            }
        }
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let digest =
            scope.iter().fold(0, |digest, (name, meaning)| digest ^ hasher.hash_one((name, meaning.code())));
        Arc::new(Members { scope, digest })
    }
}

/// What one declaration adds to [`Known`].
#[derive(Clone, Debug, Default)]
pub(in crate::syntax::cpp) struct Declared {
    pub(super) names: Scope,
    pub(super) classes: FxHashMap<Name, Arc<Members>>,
}

#[derive(Default)]
pub(in crate::syntax::cpp) struct Known {
    names: Scope,
    /// For each open namespace, what the names that it declares meant outside it.
    hidden: Vec<Vec<(Name, Option<Meaning>)>>,
    classes: FxHashMap<Name, Arc<Members>>,
}

impl Known {
    pub(super) fn meaning(&self, name: &str) -> Option<&Meaning> {
        self.names.get(name)
    }

    pub(super) fn class(&self, name: &str) -> Option<&Arc<Members>> {
        self.classes.get(name)
    }

    pub fn add(&mut self, declared: &Declared) {
        for (name, meaning) in &declared.names {
            let outer = self.names.insert(name.clone(), meaning.clone());
            if let Some(hidden) = self.hidden.last_mut() {
                hidden.push((name.clone(), outer));
            }
        }
        self.classes.extend(declared.classes.iter().map(|(name, members)| (name.clone(), members.clone())));
    }

    pub fn open_namespace(&mut self) {
        self.hidden.push(Vec::new());
    }

    pub fn close_namespace(&mut self) {
        for (name, outer) in self.hidden.pop().unwrap_or_default().into_iter().rev() {
            match outer {
                Some(meaning) => self.names.insert(name, meaning),
                None => self.names.remove(&name),
            };
        }
    }

    /// Adds to `key` all that is known of `word`.
    pub fn encode(&self, word: &str, key: &mut Vec<u8>) {
        let class = self.class(word);
        key.extend([self.meaning(word).map_or(0, Meaning::code), class.is_some().into()]);
        if let Some(class) = class {
            key.extend(class.digest.to_le_bytes());
        }
    }
}
