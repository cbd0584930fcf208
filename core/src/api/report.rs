//! From the trace of an evaluation to the facade's plain data.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::files::Texts;
use super::provenance::Provenance;
use super::stated::comment_fix;
use super::suppression::Suppressions;
use super::{Analysis, Answer, Binding, Coverage, Diagnostic, Edit, Fix, Level, Options, Related};
use super::{Severity, Subject, Undetermined};
use crate::eval::{Answered, Bound, Exhibit, Files, Obligation, Record, Toolchain, Trace};
use crate::ir::Module;
use crate::layout::Spell;
use crate::num::Assignment;
use crate::rules::{Context, Finding, RULES, Repair, Rule};
use crate::source::{FileId, Language, Span};

/// More errors and warnings than anyone would read, which cost time and memory to word.
const MAX_ALARMS: usize = 2_000;

pub(super) struct Report<'a> {
    pub(super) texts: &'a Texts<'a>,
    pub(super) file: FileId,
    pub(super) module: Arc<Module>,
    pub(super) toolchain: Toolchain,
    pub(super) options: &'a Options,
}

impl Report<'_> {
    pub(super) fn analysis(&self, trace: Trace) -> Analysis {
        let Trace { records, bindings, uses, mut answers, mut incomplete, .. } = trace;
        let source = self.texts.source(self.file);
        let mut suppressions = Suppressions::read(source, &self.module.comments);
        let records = records.into_iter().chain(suppressions.mistakes.drain(..));
        let records: Arc<[Arc<Record>]> = records.map(Arc::new).collect();

        let (mut diagnostics, mut subjects) = self.judge(&records, &mut incomplete);
        // A tiled copy or MMA has no one layout to list among the bindings, but it can be drawn.
        let drawable = bindings.iter().filter(|bound| !bound.is_parameter).filter_map(|bound| {
            let shown = bound.value.as_ref().ok().filter(|shown| shown.layout().is_none())?;
            Some(self.value_subject(shown.clone(), bound.span))
        });
        subjects.extend(drawable);
        subjects.sort_by_key(|subject| subject.location.bytes.start);
        diagnostics.retain(|found| !suppressions.covers(found.location.start().line, found.code));
        let bindings = self.bindings(bindings, &uses);
        answers.sort_by_key(|answer| answer.span);
        let answers = answers.into_iter().map(|Answered { span, text, unknown, subject }| Answer {
            location: self.texts.location(span),
            value: text,
            unknown: unknown.map(|unknown| unknown.reason().into()),
            subject: subject.map(|shown| self.value_subject(shown, span)),
        });
        Analysis {
            source: source.clone(),
            diagnostics,
            coverage: coverage(&bindings),
            bindings,
            answers: answers.collect(),
            subjects,
            dependencies: self.texts.dependencies(),
            incomplete,
        }
    }

    /// Where in the analysed text to show something at `span`: there, or at the call that led there.
    fn place(&self, span: Span, record: &Record) -> Option<Span> {
        let places = std::iter::once(span).chain([record.span]).chain(record.calls.iter().rev().copied());
        places.into_iter().find(|place| place.file == self.file)
    }

    fn judge(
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
        let mut subjects: BTreeMap<(Span, Exhibit), Subject> = BTreeMap::new();
        let mut settled: FxHashMap<Span, Vec<&str>> = FxHashMap::default();
        for record in records.iter().take_while(|_| !self.options.cancel.is_cancelled()) {
            if settled.len() >= MAX_ALARMS {
                incomplete.get_or_insert(format!("there are faults in {MAX_ALARMS} places, the limit"));
                break;
            }
            let Some(place) = self.place(record.span, record) else { continue };
            if let Some(kind) = record.obligation.exhibit().filter(|_| record.span.file == self.file) {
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
                    if let Some((kind, subject)) = record.obligation.exhibit().zip(diagnostic.subject.clone())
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
            subject: record.obligation.exhibit().map(|_| subject),
        })
    }

    /// A repair that would change another file is not offered.
    fn fix(&self, Repair { title, edits, is_safe }: Repair) -> Option<Fix> {
        let edit = |(span, text): (Span, String)| {
            (span.file == self.file).then(|| Edit { bytes: span.bytes(), text })
        };
        Some(Fix { title, edits: edits.into_iter().map(edit).collect::<Option<_>>()?, is_safe })
    }

    fn subject(&self, record: Arc<Record>, records: &Arc<[Arc<Record>]>, place: Span) -> Subject {
        let (location, dialect) = (self.texts.location(place), self.toolchain.dialect);
        Subject {
            location,
            record,
            records: records.clone(),
            dialect,
            code: None,
            witness: Assignment::default(),
        }
    }

    fn value_subject(&self, shown: Obligation, span: Span) -> Subject {
        self.subject(Arc::new(Record::unconditional(shown, span)), &Arc::default(), span)
    }

    fn bindings(&self, bounds: Vec<Bound>, uses: &[(Span, usize)]) -> Vec<Binding> {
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
pub(super) fn put_in_order(bindings: &mut Vec<Binding>) {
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
pub(super) fn coverage(bindings: &[Binding]) -> Coverage {
    let mut places: FxHashMap<usize, bool> = FxHashMap::default();
    for binding in bindings.iter().filter(|binding| !binding.is_parameter) {
        *places.entry(binding.location.bytes.start).or_default() |= binding.layout.is_ok();
    }
    Coverage { determined: places.values().filter(|is_known| **is_known).count(), met: places.len() }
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
