//! Putting each record before each rule, and keeping one diagnostic for each fault.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Reporter;
use crate::api::{Diagnostic, Edit, Fix, Level, Related, Severity, Subject};
use crate::eval::{Record, SubjectKind};
use crate::rules::{Context, Finding, RULES, Repair, Rule};
use crate::source::Span;

/// More errors and warnings than anyone would read, which cost time and memory to word.
const MAX_ALARMS: usize = 2_000;

impl Reporter<'_> {
    /// Where in the analysed text to show something at `span`: there, or at the call that led there.
    fn place(&self, span: Span, record: &Record) -> Option<Span> {
        let places = std::iter::once(span).chain([record.span]).chain(record.calls.iter().rev().copied());
        places.into_iter().find(|place| place.file == self.file)
    }

    pub(super) fn judge(
        &self,
        records: &Arc<[Arc<Record>]>,
        incomplete: &mut Option<String>,
    ) -> (Vec<Diagnostic>, Vec<Subject>) {
        let context = Context {
            files: self.texts,
            language: self.toolchain.language,
            dialect: self.toolchain.dialect,
            architecture: self.options.architecture.as_deref(),
            search_for_fixes: self.options.search_for_fixes,
            records,
            looked_at: RefCell::default(),
            first_uses: RefCell::default(),
            advice: Default::default(),
        };
        let rules: Vec<_> =
            RULES.iter().filter(|rule| self.options.levels.get(rule.code) != Some(&Level::Off)).collect();
        let mut found: BTreeMap<(u32, &str), (Diagnostic, Option<Span>)> = BTreeMap::new();
        let mut subjects: BTreeMap<(Span, SubjectKind), Subject> = BTreeMap::new();
        let mut settled: FxHashMap<Span, Vec<&str>> = FxHashMap::default();
        for record in records.iter().take_while(|_| !self.options.cancel.is_cancelled()) {
            if settled.len() >= MAX_ALARMS {
                incomplete.get_or_insert(format!("there are faults in {MAX_ALARMS} places, the limit"));
                break;
            }
            let Some(place) = self.place(record.span, record) else { continue };
            if let Some(kind) = record.obligation.subject_kind().filter(|_| record.span.file == self.file) {
                subjects.entry((place, kind)).or_insert_with(|| self.subject(record.clone(), records, place));
            }
            // Once a place has its error or warning from a rule, other paths to it add nothing.
            let done = settled.get(&record.span).cloned().unwrap_or_default();
            for rule in rules.iter().filter(|rule| !done.contains(&rule.code)) {
                let Some(finding) = (rule.check)(record, &context) else { continue };
                let cause = finding.cause;
                let Some(diagnostic) = self.diagnostic(rule, finding, record, records) else { continue };
                if diagnostic.severity > Severity::Hint {
                    settled.entry(record.span).or_default().push(rule.code);
                    if let Some((kind, subject)) =
                        record.obligation.subject_kind().zip(diagnostic.subject.clone())
                    {
                        subjects.insert((place, kind), subject);
                    }
                }
                let key = (diagnostic.location.bytes.start as u32, rule.code);
                if found.get(&key).is_none_or(|(earlier, _)| earlier.severity < diagnostic.severity) {
                    found.insert(key, (diagnostic, cause));
                }
            }
        }
        (one_for_each_cause(found.into_values().collect()), subjects.into_values().collect())
    }

    fn diagnostic(
        &self,
        rule: &Rule,
        mut finding: Finding,
        record: &Arc<Record>,
        records: &Arc<[Arc<Record>]>,
    ) -> Option<Diagnostic> {
        let place = self.place(finding.span, record)?;
        if place != finding.span {
            finding.related.insert(0, (finding.span, "it happens here".into()));
        }
        let severity = match (finding.severity, self.options.levels.get(rule.code)) {
            (Severity::Hint, _) | (_, Some(Level::Hint)) => Severity::Hint,
            _ if record.is_speculative => Severity::Hint,
            (_, Some(Level::Warning)) => Severity::Warning,
            (_, Some(Level::Error)) => Severity::Error,
            (own, _) => own,
        };
        let related = finding
            .related
            .into_iter()
            .filter(|(span, _)| span.start < span.end && *span != place && self.texts.is_file(span.file));
        let subject = Subject {
            code: Some(rule.code),
            witness: finding.at,
            ..self.subject(record.clone(), records, place)
        };
        Some(Diagnostic {
            code: rule.code,
            severity,
            location: self.texts.location(place),
            happens_at: (place != finding.span && self.texts.is_file(finding.span.file))
                .then(|| self.texts.location(finding.span)),
            message: finding.message,
            label: finding.label,
            notes: finding.notes,
            related: related
                .map(|(span, message)| Related { location: self.texts.location(span), message })
                .collect(),
            witness: finding.witness,
            fixes: finding.repairs.into_iter().filter_map(|repair| self.fix(repair)).collect(),
            subject: record.obligation.subject_kind().map(|_| subject),
        })
    }

    /// A repair that would change another file is not offered.
    fn fix(&self, Repair { title, edits, is_safe }: Repair) -> Option<Fix> {
        let edit = |(span, text): (Span, String)| {
            (span.file == self.file).then(|| Edit { bytes: span.bytes(), text })
        };
        Some(Fix { title, edits: edits.into_iter().map(edit).collect::<Option<_>>()?, is_safe })
    }
}

/// Of the findings of one rule that share a cause, keeps the first of the gravest.
fn one_for_each_cause(found: Vec<(Diagnostic, Option<Span>)>) -> Vec<Diagnostic> {
    let mut kept: FxHashMap<(&str, Span), (Severity, usize)> = FxHashMap::default();
    for (at, (diagnostic, cause)) in found.iter().enumerate() {
        let Some(cause) = cause else { continue };
        let best = kept.entry((diagnostic.code, *cause)).or_insert((diagnostic.severity, at));
        if diagnostic.severity > best.0 {
            *best = (diagnostic.severity, at);
        }
    }
    let is_kept =
        |at: usize, code, cause: Option<Span>| cause.is_none_or(|cause| kept[&(code, cause)].1 == at);
    let found = found.into_iter().enumerate();
    found
        .filter(|(at, (diagnostic, cause))| is_kept(*at, diagnostic.code, *cause))
        .map(|(_, found)| found.0)
        .collect()
}
