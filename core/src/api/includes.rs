//! C++ headers. They are read while the file that includes them is preprocessed, since their macros decide
//! what that file says, and its macros what they say.

use std::sync::Arc;

use super::LoadError;
use super::files::{Texts, normalized};
use crate::ir::Module;
use crate::source::{FileId, Source};
use crate::syntax::{self, cpp};

const MAX_DEPTH: usize = 64;
const MAX_HEADERS: usize = 2_000;

/// The state of the preprocessor across the files of one analysis.
#[derive(Default)]
pub(super) struct Includes {
    pub(super) capability: Option<u32>,
    /// The macros of the texts read so far, for a driver that includes some of them again.
    macros: Option<cpp::Macros>,
    depth: usize,
    count: usize,
}

impl Texts<'_> {
    pub(super) fn parse_cpp(&mut self, source: &Source, keep: bool) -> (FileId, Arc<Module>) {
        let fresh = || cpp::predefined(self.includes.capability);
        let mut macros = self.includes.macros.clone().unwrap_or_else(fresh);
        let parsed = self.parse_with(source, keep, &mut macros);
        self.includes.macros = Some(macros);
        parsed
    }

    fn parse_with(&mut self, source: &Source, keep: bool, macros: &mut cpp::Macros) -> (FileId, Arc<Module>) {
        // Until it is parsed, a header that includes it in turn finds it taken.
        self.loaded.insert(normalized(source.path()), Err(LoadError::NotFound));
        let text = if syntax::is_too_long(source) { "" } else { source.text() };
        let preprocessed = syntax::with_stack(|| {
            cpp::preprocess(text, macros, &mut |include, macros| self.include(source, include, macros))
        });
        let variant = preprocessed.fingerprint();
        self.cache.parse(source, keep, variant, |file| {
            syntax::within_limits(source, file, || cpp::lower(preprocessed, file))
        })
    }

    fn include(&mut self, from: &Source, include: &cpp::Include, macros: &mut cpp::Macros) {
        if !include.is_followed() || self.includes.depth >= MAX_DEPTH || self.includes.count >= MAX_HEADERS {
            return;
        }
        for path in syntax::import_candidates(from, &include.name, self.search_paths) {
            let path = normalized(&path);
            let entry = match self.loaded.get(&path) {
                Some(Err(LoadError::NotFound)) => continue,
                Some(_) => return,
                None => self.loader.load(&path).map(|header| {
                    self.includes.depth += 1;
                    self.includes.count += 1;
                    let parsed = self.parse_with(&header, true, macros);
                    self.includes.depth -= 1;
                    self.sources.entry(parsed.0).or_insert(header);
                    parsed
                }),
            };
            let is_found = !matches!(entry, Err(LoadError::NotFound));
            self.loaded.insert(path, entry);
            if is_found {
                return;
            }
        }
    }
}
