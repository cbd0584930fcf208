//! The jobs that bear on the analysed text, with their spans brought up to date.

use std::sync::Arc;

use crate::api::{InstanceId, Location};
use crate::instances::{JobResult, Run, Step};
use crate::library::is_test_name;
use crate::rules::{Finding, Severity};
use crate::source::{FileId, Span};

/// A job's result, as one program came to it.
pub(super) struct Visit<'a> {
    pub(super) run: &'a Run,
    pub(super) job: &'a JobResult,
    pub(super) parent: Option<usize>,
    pub(super) route: Vec<Step>,
    /// The calls that led to it, outermost first.
    pub(super) calls: Vec<Span>,
}

impl<'a> Visit<'a> {
    /// Adds the jobs of `run` that ran code of `file` or were called from it, and those on the way to them.
    pub(super) fn add_all(run: &'a Run, file: FileId, visits: &mut Vec<Visit<'a>>) {
        Visit { run, job: &run.top, parent: None, route: Vec::new(), calls: Vec::new() }.add(file, visits);
    }

    fn add(self, file: FileId, visits: &mut Vec<Visit<'a>>) {
        let (at, Visit { run, job, .. }) = (visits.len(), &self);
        let (run, job) = (*run, *job);
        let bears =
            run.file == file || job.text(file).is_some() || self.calls.iter().any(|call| call.file == file);
        visits.push(self);
        for child in &job.children {
            let parent = &visits[at];
            let own =
                child.calls.iter().filter(|call| call.start < call.end).filter_map(|&call| parent.now(call));
            let calls = parent.calls.iter().copied().chain(own).collect();
            let route = [&parent.route[..], std::slice::from_ref(&child.step)].concat();
            Visit { run, job: &child.result, parent: Some(at), route, calls }.add(file, visits);
        }
        if !bears && visits.len() == at + 1 {
            visits.pop();
        }
    }

    /// Where one of the job's spans is in the current text.
    pub(super) fn now(&self, span: Span) -> Option<Span> {
        let current = self.run.texts.get(&span.file)?;
        match self.job.text(span.file) {
            Some(old) if !Arc::ptr_eq(old, current) && !old.source.is_same(&current.source) => {
                current.pieces.find(old.pieces.anchor(span))
            }
            _ => Some(span),
        }
    }

    /// Where the job's function is in the current text.
    pub(super) fn function(&self) -> Option<Span> {
        self.now(self.job.function.as_ref()?.1)
    }

    /// A file that calls its own kernel with sizes, outside a test, is judged on those sizes.
    pub(super) fn severity_of(&self, finding: &Finding) -> Severity {
        let is_test = self.route.first().is_some_and(|(function, _)| is_test_name(function));
        let is_closed = finding.span.file == self.run.file && !is_test;
        if finding.outgrows_examples && is_closed { Severity::Hint } else { finding.severity }
    }

    /// The place of a current span.
    pub(super) fn location(&self, span: Span) -> Option<Location> {
        Some(Location { source: self.run.texts.get(&span.file)?.source.clone(), bytes: span.bytes() })
    }

    pub(super) fn id(&self) -> InstanceId {
        InstanceId { program: self.run.texts[&self.run.file].source.path().into(), route: self.route.clone() }
    }
}
