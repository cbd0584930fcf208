//! One diagnostic for each fault, however many jobs have it.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Reporter;
use super::visit::Visit;
use crate::api::subject::Reported;
use crate::api::suppression::Suppressions;
use crate::api::{Diagnostic, Edit, Fix, Level, Related, Severity, Subject};
use crate::instances::Judged;
use crate::library::{is_private_name, is_test_name};
use crate::source::{FileId, Span};

impl Reporter<'_> {
    pub(super) fn diagnostics(&self, is_incomplete: bool) -> Vec<Diagnostic> {
        let mut suppressions: FxHashMap<FileId, Suppressions> = FxHashMap::default();
        let mut is_suppressed = |visit: &Visit, span: Span, code: &str| {
            let Some(text) = visit.run.texts.get(&span.file) else { return false };
            let comments = suppressions
                .entry(span.file)
                .or_insert_with(|| Suppressions::read(&text.source, &text.comments));
            comments.hide(text.source.position(span.start as usize).line, code)
        };
        let mut found: BTreeMap<(u32, &str), (Diagnostic, Option<Span>)> = BTreeMap::new();
        for (at, visit) in self.kept() {
            for judged in &visit.job.findings {
                let Some(fault) = visit.now(judged.finding.span) else { continue };
                let Some(place) = self.place(visit, judged) else { continue };
                // A fault in another file is the business of this one only where its own code leads there.
                let is_others = ![fault.file, judged.record.span.file].contains(&self.own.file)
                    && !std::ptr::eq(visit.run, self.own);
                if is_others
                    || is_suppressed(visit, fault, judged.code) | is_suppressed(visit, place, judged.code)
                {
                    continue;
                }
                let is_weak = judged.finding.may_be_up_to_callers && self.has_other_callers(visit)
                    || judged.finding.assumes_a_type && self.has_typed_instance(visit);
                let severity = if is_weak { Severity::Hint } else { visit.severity_of(&judged.finding) };
                let (key, severity) = ((place.start, judged.code), self.severity(judged.code, severity));
                if found.get(&key).is_none_or(|(earlier, _)| earlier.severity < severity) {
                    let kernel = visit
                        .job
                        .function
                        .as_ref()
                        .map(|(_, span)| *span)
                        .filter(|_| judged.finding.is_one_for_its_kernel);
                    let cause = kernel.or(judged.finding.cause).and_then(|cause| visit.now(cause));
                    found.insert(key, (self.diagnostic(visit, judged, [place, fault], severity), cause));
                }
                if let Some((diagnostic, cause)) =
                    found.get_mut(&key).filter(|(own, _)| own.severity == severity)
                {
                    // Each caller that gets it wrong has to be mended.
                    let own = judged.finding.cause.and_then(|cause| visit.now(cause));
                    let is_other_caller = judged.finding.is_up_to_its_caller && own != *cause;
                    // So has each place in the file that makes a size too narrow.
                    let is_other_size =
                        judged.finding.is_one_for_its_kernel && std::ptr::eq(visit.run, self.own);
                    if is_other_caller || is_other_size {
                        let other = match is_other_caller {
                            true => self.diagnostic(visit, judged, [place, fault], severity).related,
                            false => self.related(visit, &judged.finding.related),
                        };
                        let is_new = |it: &Related| {
                            let mut shown = diagnostic
                                .related
                                .iter()
                                .map(|own| &own.location)
                                .chain([&diagnostic.location]);
                            shown.all(|own| own.bytes != it.location.bytes)
                        };
                        let new: Vec<_> = other.into_iter().filter(is_new).collect();
                        diagnostic.related.extend(new);
                    }
                    let new: Vec<_> = self
                        .names_of(at)
                        .filter(|name| !diagnostic.instances.contains(name))
                        .cloned()
                        .collect();
                    diagnostic.instances.extend(new);
                }
            }
        }
        let mut diagnostics = one_for_each_cause(found.into_values().collect());
        let own = suppressions.remove(&self.own.file);
        let own =
            own.unwrap_or_else(|| Suppressions::read(self.source, &self.own.texts[&self.own.file].comments));
        diagnostics.extend(self.directives(own, is_incomplete));
        diagnostics.sort_by_key(|found| (found.location.bytes.start, found.code));
        diagnostics
    }

    /// Whether the job's outermost function is not how users get to it: it is private, or code in another file, and
    /// not a test, gets there too.
    fn has_other_callers(&self, visit: &Visit) -> bool {
        let starts =
            |visit: &Visit, test: fn(&str) -> bool| visit.route.first().is_some_and(|(name, _)| test(name));
        let is_caller = |other: &Visit| {
            !std::ptr::eq(other.run, visit.run)
                && other.function() == visit.function()
                && !starts(other, is_test_name)
        };
        starts(visit, is_private_name) || self.visits.iter().any(is_caller)
    }

    /// A template's indices are taken to be narrow only until some file chooses their type.
    fn has_typed_instance(&self, visit: &Visit) -> bool {
        let mut instances = self.visits.iter().filter(|other| other.job.mode == visit.job.mode);
        instances.any(|other| !other.job.has_untyped_loads && other.function() == visit.function())
    }

    /// Where in the analysed text to show a finding: at the fault, or at the call that led there.
    fn place(&self, visit: &Visit, Judged { finding, record, .. }: &Judged) -> Option<Span> {
        let mut own = [finding.span, record.span].into_iter().chain(record.calls.iter().rev().copied());
        let outer = || visit.calls.iter().copied().rfind(|call| call.file == self.own.file);
        own.find_map(|span| self.here(visit, span)).or_else(outer)
    }

    pub(super) fn severity(&self, code: &str, own: Severity) -> Severity {
        match (own, self.options.levels.get(code)) {
            (Severity::Hint, _) | (_, Some(Level::Hint)) => Severity::Hint,
            (_, Some(Level::Warning)) => Severity::Warning,
            (_, Some(Level::Error)) => Severity::Error,
            _ => own,
        }
    }

    /// Those of the `places` that lie in the analysed text.
    fn related(&self, visit: &Visit, places: &[(Span, String)]) -> Vec<Related> {
        let own = |(span, message): &(Span, String)| {
            let span = self.here(visit, *span).filter(|span| span.start < span.end)?;
            Some(Related { location: self.location(span), message: message.clone() })
        };
        places.iter().filter_map(own).collect()
    }

    fn diagnostic(
        &self,
        visit: &Visit,
        judged: &Judged,
        [place, fault]: [Span; 2],
        severity: Severity,
    ) -> Diagnostic {
        let Judged { code, finding, record } = judged;
        let mut related: Vec<(Span, &str)> =
            Vec::from_iter((place != fault).then_some((fault, "it happens here")));
        related.extend(
            finding.related.iter().filter_map(|(span, message)| Some((visit.now(*span)?, &**message))),
        );
        let inner =
            record.calls.iter().filter(|call| call.start < call.end).filter_map(|&call| visit.now(call));
        let caller = visit.calls.iter().copied().chain(inner).next();
        related.extend(
            caller
                .filter(|call| related.iter().all(|(span, _)| span != call))
                .map(|call| (call, "called from here")),
        );
        let related = related.into_iter().filter(|(span, _)| span.start < span.end && *span != place);
        let subject = Subject {
            code: Some(code),
            witness: finding.at.clone(),
            reported: Some(
                Reported { message: finding.message.clone(), numbers: finding.witness.clone() }.into(),
            ),
            ..self.subject(record.clone(), Some(visit), place)
        };
        let is_of_use = record.obligation.subject_kind().is_some() || !subject.views().is_empty();
        Diagnostic {
            code,
            severity,
            location: self.location(place),
            happens_at: visit.location(fault).filter(|_| place != fault),
            definition: visit.run.texts[&fault.file].pieces.definition_at(fault.start),
            instances: Vec::new(),
            origin: (!std::ptr::eq(visit.job, &self.own.top)).then(|| visit.id()),
            message: finding.message.clone(),
            label: finding.label.clone(),
            notes: finding.notes.clone(),
            related: related
                .filter_map(|(span, message)| {
                    Some(Related { location: visit.location(span)?, message: message.into() })
                })
                .collect(),
            witness: finding.witness.clone(),
            fixes: self.fixes(visit, judged),
            subject: is_of_use.then_some(subject),
        }
    }
}

/// Of the findings of one rule that share a cause, keeps the first of the gravest. Its equals become related places.
fn one_for_each_cause(found: Vec<(Diagnostic, Option<Span>)>) -> Vec<Diagnostic> {
    let (mut kept, mut firsts) = (Vec::<Diagnostic>::new(), FxHashMap::default());
    for (diagnostic, cause) in found {
        match cause
            .map(|cause| *firsts.entry((diagnostic.code, cause)).or_insert(kept.len()))
            .and_then(|at| kept.get_mut(at))
        {
            None => kept.push(diagnostic),
            Some(first) if first.severity < diagnostic.severity => *first = diagnostic,
            Some(first) if first.severity == diagnostic.severity => {
                if let (Some(whole), Some(part)) = (first.fixes.first_mut(), diagnostic.fixes.first()) {
                    extend(whole, part);
                }
                first
                    .related
                    .push(Related { location: diagnostic.location, message: "it also happens here".into() });
            }
            Some(_) => {}
        }
    }
    kept
}

/// Makes `whole` mend the place of `part` too, unless their edits collide.
fn extend(whole: &mut Fix, part: &Fix) {
    let new: Vec<&Edit> = part.edits.iter().filter(|edit| !whole.edits.contains(edit)).collect();
    let touch = |a: &Edit, b: &Edit| a.bytes.start <= b.bytes.end && b.bytes.start <= a.bytes.end;
    if !new.iter().any(|new| whole.edits.iter().any(|old| touch(old, new))) {
        whole.is_safe &= part.is_safe;
        whole.edits.extend(new.into_iter().cloned());
    }
}
