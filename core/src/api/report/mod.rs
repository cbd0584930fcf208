//! From the trace of an evaluation to the facade's plain data.

mod bindings;
mod findings;

use std::sync::Arc;

pub(super) use bindings::{coverage, put_in_order};

use super::files::Texts;
use super::suppression::Suppressions;
use super::{Analysis, Answer, Options, Subject};
use crate::eval::{Answered, Files, Obligation, Record, Toolchain, Trace};
use crate::ir::Module;
use crate::num::Assignment;
use crate::source::{FileId, Span};

pub(super) struct Reporter<'a> {
    pub(super) texts: &'a Texts<'a>,
    pub(super) file: FileId,
    pub(super) module: Arc<Module>,
    pub(super) toolchain: Toolchain,
    pub(super) options: &'a Options,
}

impl Reporter<'_> {
    pub(super) fn analysis(&self, trace: Trace) -> Analysis {
        let Trace { records, bindings, uses, mut answers, mut incomplete, left_out, .. } = trace;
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
            is_unrelated: self.texts.unrelated.is_some(),
            left_out: left_out.iter().map(|name| name.to_string()).collect(),
        }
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
}
