//! C++ headers. They are read while the file that includes them is preprocessed, since their macros decide
//! what that file says, and its macros what they say.

use std::path::PathBuf;
use std::sync::Arc;

use super::{File, Files, LoadError, lock, normalized};
use crate::source::Source;
use crate::syntax::{self, cpp};

const MAX_DEPTH: usize = 64;
const MAX_HEADERS: usize = 2_000;

/// The reading of one file with all that it includes.
#[derive(Default)]
struct Inclusion {
    /// The files that are being preprocessed, the outermost first.
    open: Vec<PathBuf>,
    headers: usize,
}

impl Files<'_> {
    pub(super) fn parse_cpp(&self, source: &Source) -> Arc<File> {
        self.parse_with(
            source,
            &mut cpp::predefined(self.around.capability, self.around.defines),
            &mut Inclusion::default(),
        )
    }

    fn parse_with(&self, source: &Source, macros: &mut cpp::Macros, inclusion: &mut Inclusion) -> Arc<File> {
        inclusion.open.push(normalized(source.path()));
        let text = if syntax::is_too_long(source) { "" } else { source.text() };
        let cache = self.around.cache;
        let preprocessed = syntax::with_stack(|| {
            cpp::preprocess(text, &cache.sections(source), macros, &mut |include, macros| {
                self.include(source, include, macros, inclusion)
            })
        });
        inclusion.open.pop();
        cache.parse_variant(source, preprocessed.fingerprint(), |file| {
            cache.lower_cpp(source, preprocessed, file)
        })
    }

    fn include(
        &self,
        from: &Source,
        include: &cpp::Include,
        macros: &mut cpp::Macros,
        inclusion: &mut Inclusion,
    ) {
        if !include.is_followed() || inclusion.open.len() > MAX_DEPTH || inclusion.headers >= MAX_HEADERS {
            return;
        }
        for path in self.around.headers(from, include) {
            let known = lock(&self.loaded).get(&path).cloned();
            let entry = match known {
                _ if inclusion.open.contains(&path) => return,
                Some(entry) => entry,
                None => self.around.load(&path).map(|header| {
                    inclusion.headers += 1;
                    self.add(self.parse_with(&header, macros, inclusion))
                }),
            };
            let is_found = entry != Err(LoadError::NotFound);
            lock(&self.loaded).insert(path, entry);
            if is_found {
                return;
            }
        }
    }
}
