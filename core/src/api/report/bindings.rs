//! The list of names and their values.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;
use indexmap::map::Entry;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Reporter;
use super::stated::comment_fix;
use super::visit::Visit;
use crate::api::provenance::Provenance;
use crate::api::{Binding, Diagnostic, InstanceId, Kernel, Severity, Subject, Undetermined};
use crate::eval::{Bound, Obligation, Record};
use crate::layout::Spell;
use crate::source::{Language, Span};

/// The visits whose values are listed, in order, each with the definitions for which it gives them, if not all.
pub(super) type Listed = Vec<(usize, Option<FxHashSet<u64>>)>;

impl Reporter<'_> {
    pub(super) fn listed(&self, kernels: &[Kernel]) -> Listed {
        let has_values =
            |at: usize| self.visits[at].job.text(self.own.file).is_some() && !self.options.skip_values;
        let all = self.kept().map(|(at, _)| at).filter(|&at| has_values(at));
        let Some(shown) = &self.options.shown else { return all.map(|at| (at, None)).collect() };
        let wanted =
            shown.iter().chain(kernels.iter().filter_map(|kernel| Some(&kernel.instances.first()?.id)));
        let visit_of =
            |id: &InstanceId| self.visits.iter().position(|it| it.route == id.route && it.id() == *id);
        let first = wanted.filter_map(visit_of).flat_map(|at| self.lineage(at)).filter(|&at| has_values(at));
        let pieces_of = |at: usize| {
            let values = &self.visits[at].job.values;
            let bound = values.bindings.iter().map(|bound| bound.span);
            let spans = bound.chain(values.subjects.iter().map(|record| record.span));
            spans.filter_map(move |span| self.piece(at, span))
        };
        let mut taken = FxHashSet::default();
        let mut listed: Listed = first
            .map(|at| (at, Some(pieces_of(at).filter(|&piece| taken.insert(piece)).collect())))
            .collect();
        // Code that no instance on show runs has all its values, first those of the job that knows most.
        let mut others: Vec<usize> = all.collect();
        others
            .sort_by_key(|&at| self.visits[at].job.layouts.iter().filter(|(_, is_known)| !is_known).count());
        let rest = |at| (at, Some(pieces_of(at).filter(|piece| !taken.contains(piece)).collect()));
        listed.extend(others.into_iter().map(rest));
        listed
    }

    /// The definition that a span of a job lies in, if it is in the analysed text.
    fn piece(&self, visit: usize, span: Span) -> Option<u64> {
        let text = self.visits[visit].job.text(span.file).filter(|_| span.file == self.own.file)?;
        Some(text.pieces.anchor(span).piece())
    }

    /// Where to list a value that a job has at `span`, if at all.
    fn listed_at(&self, (visit, pieces): &(usize, Option<FxHashSet<u64>>), span: Span) -> Option<Span> {
        let is_listed = pieces
            .as_ref()
            .is_none_or(|pieces| self.piece(*visit, span).is_some_and(|it| pieces.contains(&it)));
        if is_listed { self.here(&self.visits[*visit], span) } else { None }
    }

    pub(super) fn bindings(&self, listed: &Listed) -> Vec<Binding> {
        let (mut all, comments) = (Vec::new(), &self.own.texts[&self.own.file].comments);
        let mut firsts: FxHashMap<(Span, &str, Option<String>), usize> = FxHashMap::default();
        for entry in listed {
            let visit = &self.visits[entry.0];
            let values = &visit.job.values;
            let now = |span| self.here(visit, span);
            let provenance = Provenance {
                source: self.source,
                comments,
                bounds: &values.bindings,
                dialect: self.toolchain.dialect,
                now: &now,
            };
            let mut positions = vec![None; values.bindings.len()];
            for (bound, position) in values.bindings.iter().zip(&mut positions) {
                let Some(span) = self.listed_at(entry, bound.span) else { continue };
                let text = match bound.value.as_ref().map(Obligation::layout) {
                    Ok(Some(layout)) => Some(layout.display(self.toolchain.dialect).to_string()),
                    Ok(None) => match &bound.value {
                        Ok(Obligation::Block(block)) => Some(block.type_name()),
                        Ok(Obligation::Linear(linear)) => Some(linear.to_string()),
                        _ => continue,
                    },
                    Err(_) => None,
                };
                let at = *firsts.entry((span, &bound.name, text.clone())).or_insert_with(|| {
                    all.push(self.binding(bound, span, text, &provenance, visit));
                    all.len() - 1
                });
                all[at].instances.extend(self.names_of(entry.0).cloned());
                *position = Some(at);
            }
            for (span, at) in values.uses.iter().filter_map(|&(span, at)| Some((now(span)?, positions[at]?)))
            {
                all[at].uses.push(self.location(span));
            }
        }
        // A run on unknowns has nothing to add to a place that real values have reached.
        let known: FxHashSet<usize> =
            all.iter().filter(|it| it.layout.is_ok()).map(|it| it.location.bytes.start).collect();
        all.retain(|binding| binding.layout.is_ok() || !known.contains(&binding.location.bytes.start));
        put_in_order(&mut all);
        all
    }

    /// The operations of the text, where one that has a fault stands for the others at its place.
    pub(super) fn subjects(&self, listed: &Listed, diagnostics: &[Diagnostic]) -> Vec<Subject> {
        let (mut operations, mut drawable) = (BTreeMap::new(), BTreeMap::new());
        let faults =
            diagnostics.iter().filter(|found| found.severity > Severity::Hint && !self.options.skip_values);
        for subject in faults.filter_map(|found| found.subject.as_ref()) {
            let place = Span::new(self.own.file, subject.location.bytes.clone());
            operations.insert((place, subject.record.obligation.subject_kind()), subject.clone());
        }
        for entry in listed {
            let job = self.visits[entry.0].job;
            for record in &job.values.subjects {
                let Some(place) = self.listed_at(entry, record.span) else { continue };
                let subject = || self.subject(Arc::clone(record), Some(&self.visits[entry.0]), place);
                operations.entry((place, record.obligation.subject_kind())).or_insert_with(subject);
            }
            // A tiled copy or MMA has no one layout to list among the bindings, but it can be drawn.
            for bound in job.values.bindings.iter().filter(|bound| !bound.is_parameter) {
                if let Some(shown) = bound.value.as_ref().ok().filter(|shown| {
                    shown.layout().is_none() && !matches!(shown, Obligation::Block(_) | Obligation::Linear(_))
                }) && let Some(place) = self.listed_at(entry, bound.span)
                {
                    drawable.entry(place).or_insert_with(|| self.value_subject(shown.clone(), place));
                }
            }
        }
        let mut subjects: Vec<Subject> = operations.into_values().chain(drawable.into_values()).collect();
        subjects.sort_by_key(|subject| subject.location.bytes.start);
        subjects
    }

    fn binding(
        &self,
        bound: &Bound,
        span: Span,
        text: Option<String>,
        provenance: &Provenance,
        visit: &Visit,
    ) -> Binding {
        let Bound { name, is_parameter, value, .. } = bound.clone();
        let layout = match &value {
            Ok(_) => Ok(text.unwrap_or_default()),
            Err(unknown) => Err(Undetermined {
                reason: unknown.reason().into(),
                missing: unknown.missing().iter().map(|name| name.to_string()).collect(),
                partial: unknown.partial().map(str::to_owned),
                fix: (provenance.now)(bound.statement)
                    .and_then(|statement| comment_fix(self.source, statement, unknown.missing())),
            }),
        };
        // A Fortran declaration already shows its shape; what it does not show is its size.
        let bytes = match (&value, self.toolchain.language) {
            (Ok(Obligation::Tensor(array)), Language::Fortran) => {
                array.bytes().map(|bytes| bytes.to_string())
            }
            _ => None,
        };
        let subject = value
            .ok()
            .map(|shown| self.subject(Arc::new(Record::unconditional(shown, span)), Some(visit), span));
        Binding {
            name: name.to_string(),
            location: self.location(span),
            instances: Vec::new(),
            is_parameter,
            uses: Vec::new(),
            hint: bytes.or(layout.clone().ok()).unwrap_or_default(),
            layout,
            facts: match self.options.skip_facts {
                true => Vec::new(),
                false => subject.iter().flat_map(Subject::facts).chain(provenance.facts(bound)).collect(),
            },
            subject,
        }
    }
}

/// Sorts the bindings by position, with known values first, and keeps one of those that show the same value at
/// the same place. Values of one place stay in the order of their jobs, so that the first ones belong together.
pub(in crate::api) fn put_in_order(bindings: &mut Vec<Binding>) {
    let mut distinct: IndexMap<(usize, Option<String>), Binding> = IndexMap::new();
    for mut binding in bindings.drain(..) {
        match distinct.entry((binding.location.bytes.start, binding.layout.clone().ok())) {
            Entry::Vacant(entry) => _ = entry.insert(binding),
            Entry::Occupied(mut earlier) => {
                earlier.get_mut().uses.append(&mut binding.uses);
                earlier.get_mut().instances.append(&mut binding.instances);
            }
        }
    }
    bindings.extend(distinct.into_values());
    bindings.sort_by_key(|binding| (binding.location.bytes.start, binding.layout.is_err()));
    for binding in bindings {
        binding.uses.sort_by_key(|place| place.bytes.start);
        binding.uses.dedup_by_key(|place| place.bytes.start);
        binding.instances.dedup();
    }
}
