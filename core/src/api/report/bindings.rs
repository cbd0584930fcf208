//! The list of names and their values.

use rustc_hash::FxHashMap;

use super::Reporter;
use crate::api::provenance::Provenance;
use crate::api::stated::comment_fix;
use crate::api::{Binding, Coverage, Subject, Undetermined};
use crate::eval::{Bound, Files, Obligation};
use crate::layout::Spell;
use crate::source::{Language, Span};

impl Reporter<'_> {
    pub(super) fn bindings(&self, bounds: Vec<Bound>, uses: &[(Span, usize)]) -> Vec<Binding> {
        let (source, comments) = (self.texts.source(self.file), &self.module.comments);
        let provenance = Provenance { source, comments, bounds: &bounds, dialect: self.toolchain.dialect };
        let mut bindings: Vec<Option<Binding>> =
            bounds.iter().map(|bound| self.binding(bound, &provenance)).collect();
        for &(span, at) in uses {
            bindings[at].iter_mut().for_each(|binding| binding.uses.push(self.texts.location(span)));
        }
        let mut bindings: Vec<Binding> = bindings.into_iter().flatten().collect();
        put_in_order(&mut bindings);
        bindings
    }

    fn binding(&self, bound: &Bound, provenance: &Provenance) -> Option<Binding> {
        let Bound { name, span, is_parameter, value, .. } = bound.clone();
        let layout = match &value {
            Ok(shown) => Ok(shown.layout()?.display(self.toolchain.dialect).to_string()),
            Err(unknown) => Err(Undetermined {
                reason: unknown.reason().into(),
                missing: unknown.missing().iter().map(|name| name.to_string()).collect(),
                partial: unknown.partial().map(str::to_owned),
                fix: comment_fix(self.texts.source(self.file), bound.statement, unknown.missing()),
            }),
        };
        // A Fortran declaration already shows its shape; what it does not show is its size.
        let bytes = match (&value, self.toolchain.language) {
            (Ok(Obligation::Tensor(array)), Language::Fortran) => {
                array.bytes().map(|bytes| bytes.to_string())
            }
            _ => None,
        };
        let subject = value.ok().map(|shown| self.value_subject(shown, span));
        Some(Binding {
            name: name.to_string(),
            location: self.texts.location(span),
            is_parameter,
            uses: Vec::new(),
            hint: bytes.or(layout.clone().ok()).unwrap_or_default(),
            layout,
            facts: match self.options.skip_facts {
                true => Vec::new(),
                false => subject.iter().flat_map(Subject::facts).chain(provenance.facts(bound)).collect(),
            },
            subject,
        })
    }
}

/// Sorts the bindings, and keeps one of those that show the same value at the same place.
pub(in crate::api) fn put_in_order(bindings: &mut Vec<Binding>) {
    bindings.sort_by(|a, b| order(a).cmp(&order(b)));
    bindings.dedup_by(|later, earlier| {
        let is_repeat = order(later) == order(earlier);
        if is_repeat {
            earlier.uses.append(&mut later.uses);
        }
        is_repeat
    });
}

/// By position, with known values before unknown ones.
fn order(binding: &Binding) -> (usize, bool, Option<&String>) {
    (binding.location.bytes.start, binding.layout.is_err(), binding.layout.as_ref().ok())
}

/// A place counts as determined if any path to it gives it a value.
pub(in crate::api) fn coverage(bindings: &[Binding]) -> Coverage {
    let mut places: FxHashMap<usize, bool> = FxHashMap::default();
    for binding in bindings.iter().filter(|binding| !binding.is_parameter) {
        *places.entry(binding.location.bytes.start).or_default() |= binding.layout.is_ok();
    }
    Coverage { determined: places.values().filter(|is_known| **is_known).count(), met: places.len() }
}
