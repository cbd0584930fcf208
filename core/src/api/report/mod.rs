//! From the results of jobs to the facade's plain data.

mod bindings;
mod directives;
mod findings;
mod fixes;
mod kernels;
mod stated;
mod visit;

use std::collections::BTreeSet;
use std::sync::Arc;

pub(super) use bindings::put_in_order;
use rustc_hash::FxHashMap;

use self::kernels::Named;
use self::visit::Visit;
use super::places::Places;
use super::{Analysis, Answer, Configuration, Coverage, Kernel, Location, Options, Subject};
use crate::eval::{Limit, Mode, Obligation, Record, Toolchain};
use crate::instances::Run;
use crate::library;
use crate::num::Assignment;
use crate::source::{Source, Span};

pub(super) struct Reporter<'a> {
    own: &'a Run,
    callers: &'a [Arc<Run>],
    source: &'a Source,
    /// Those of the text's own run come first, and a parent before its children.
    visits: Vec<Visit<'a>>,
    instances: Vec<Named>,
    /// For each visit, the instances that it is, or that it launches as compiled host code.
    instances_of: Vec<Vec<usize>>,
    /// For each visit, whether it is on the way to an instance that was asked for.
    is_kept: Vec<bool>,
    toolchain: Toolchain,
    options: &'a Options,
    configuration: Option<&'a Configuration>,
}

impl<'a> Reporter<'a> {
    pub(super) fn new(
        own: &'a Run,
        callers: &'a [Arc<Run>],
        options: &'a Options,
        configuration: Option<&'a Configuration>,
    ) -> Self {
        let (source, mut visits) = (&own.texts[&own.file].source, Vec::new());
        for run in std::iter::once(own).chain(callers.iter().map(|run| &**run)) {
            Visit::add_all(run, own.file, &mut visits);
        }
        let mut instances = kernels::instances(&visits);
        for instance in &mut instances {
            instance.name.extend(configuration.map(|configuration| format!(" with {}", configuration.name)));
        }
        instances
            .retain(|instance| options.instance.as_ref().is_none_or(|text| instance.name.contains(text)));
        let (mut instances_of, mut is_kept) =
            (vec![Vec::new(); visits.len()], vec![options.instance.is_none(); visits.len()]);
        for (number, instance) in instances.iter().enumerate() {
            for at in instance
                .visits
                .iter()
                .flat_map(|&at| std::iter::successors(Some(at), |&at| visits[at].parent))
            {
                is_kept[at] = true;
                if visits[at].job.mode != Mode::Host && instances_of[at].last() != Some(&number) {
                    instances_of[at].push(number);
                }
            }
        }
        let toolchain = library::toolchain(source.language(), options.dialect);
        Reporter {
            own,
            callers,
            source,
            visits,
            instances,
            instances_of,
            is_kept,
            toolchain,
            options,
            configuration,
        }
    }

    pub(super) fn analysis(&self) -> Analysis {
        let own_visits = || self.visits.iter().take_while(|visit| std::ptr::eq(visit.run, self.own));
        let incomplete =
            own_visits().find_map(|visit| Some(self.limit_in_words(visit, visit.job.limit.as_ref()?)));
        let diagnostics = self.diagnostics(incomplete.is_some());
        let kernels = self.kernels();
        let layouts: Vec<(u32, bool)> = (self.kept())
            .flat_map(|(_, visit)| {
                visit
                    .job
                    .layouts
                    .iter()
                    .filter_map(|&(span, is_known)| Some((self.here(visit, span)?.start, is_known)))
            })
            .collect();
        let listed = self.listed(&kernels);
        let left_out: BTreeSet<_> =
            self.visits.iter().flat_map(|visit| &visit.job.left_out).map(|(name, _)| name).collect();
        let runs = std::iter::once(self.own).chain(self.callers.iter().map(|run| &**run));
        let dependencies: BTreeSet<_> =
            runs.flat_map(|run| &run.paths).filter(|path| *path != self.source.path()).collect();
        Analysis {
            source: self.source.clone(),
            subjects: self.subjects(&listed, &diagnostics),
            diagnostics,
            bindings: self.bindings(&listed),
            answers: self.answers(),
            coverage: coverage(&layouts, &kernels),
            kernels,
            dependencies: dependencies.into_iter().cloned().collect(),
            given_up: own_visits()
                .find_map(|visit| Some(self.limit_in_words(visit, visit.job.given_up.as_ref()?))),
            is_unrelated: !self.own.is_related,
            idle_assumptions: self.idle_assumptions(incomplete.is_some()),
            left_out: left_out.into_iter().map(|name| name.to_string()).collect(),
            callers_left_out: 0,
            is_provisional: self.own.top.is_provisional,
            calls_left_out: own_visits()
                .flat_map(|visit| &visit.job.left_out)
                .fold(0, |sum, it| sum.saturating_add(it.1)),
            incomplete,
            layouts,
        }
    }

    fn kept(&self) -> impl Iterator<Item = (usize, &Visit<'a>)> {
        self.visits.iter().enumerate().filter(|&(at, _)| self.is_kept[at])
    }

    /// A visit, then its parent, and so on.
    fn lineage(&self, visit: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(visit), |&at| self.visits[at].parent)
    }

    /// Where one of a job's spans is, if it is in the analysed text.
    fn here(&self, visit: &Visit, span: Span) -> Option<Span> {
        if span.file == self.own.file { visit.now(span) } else { None }
    }

    fn location(&self, span: Span) -> Location {
        Location { source: self.source.clone(), bytes: span.bytes() }
    }

    fn line(&self, span: Span) -> u32 {
        self.source.position(span.start as usize).line
    }

    fn names_of(&self, visit: usize) -> impl Iterator<Item = &String> {
        self.instances_of[visit].iter().map(|&instance| &self.instances[instance].name)
    }

    fn limit_in_words(&self, visit: &Visit, Limit { calls, reason }: &Limit) -> String {
        let own = calls.iter().rev().find_map(|&call| self.here(visit, call));
        let place = own.or_else(|| visit.calls.iter().copied().rfind(|call| call.file == self.own.file));
        match place {
            Some(place) => format!("line {}: {reason}", self.line(place)),
            None => reason.clone(),
        }
    }

    fn answers(&self) -> Vec<Answer> {
        let mut answers: Vec<_> = self.own.top.values.answers.iter().collect();
        answers.sort_by_key(|answer| answer.span);
        let answers = answers.into_iter().map(|answer| Answer {
            location: self.location(answer.span),
            value: answer.text.clone(),
            unknown: answer.unknown.as_ref().map(|unknown| unknown.reason().into()),
            subject: answer.subject.clone().map(|shown| self.value_subject(shown, answer.span)),
        });
        answers.collect()
    }

    fn places(&self, visit: &Visit) -> Places {
        let (file, now) = (self.own.file, self.own.texts[&self.own.file].clone());
        Places { file, then: visit.job.text(file).cloned(), now }
    }

    /// `visit` is the one whose memory accesses it goes with.
    fn subject(&self, record: Arc<Record>, visit: Option<&Visit>, place: Span) -> Subject {
        Subject {
            location: self.location(place),
            record,
            records: visit.map(|visit| visit.job.transfers.clone()).unwrap_or_default(),
            places: visit.map(|visit| self.places(visit)),
            dialect: self.toolchain.dialect,
            code: None,
            witness: Assignment::default(),
            reported: None,
        }
    }

    fn value_subject(&self, shown: Obligation, span: Span) -> Subject {
        self.subject(Arc::new(Record::unconditional(shown, span)), None, span)
    }
}

/// A place counts as determined, or as decided, if it is so on any way to it.
pub(super) fn coverage(layouts: &[(u32, bool)], kernels: &[Kernel]) -> Coverage {
    fn count<T: Eq + std::hash::Hash>(places: impl Iterator<Item = (T, bool)>) -> (usize, usize) {
        let mut distinct: FxHashMap<T, bool> = FxHashMap::default();
        places.for_each(|(place, is_known)| *distinct.entry(place).or_default() |= is_known);
        (distinct.values().filter(|is_known| **is_known).count(), distinct.len())
    }
    let (determined, met) = count(layouts.iter().copied());
    let instances = || kernels.iter().flat_map(|kernel| &kernel.instances);
    let (decided, accesses) = count(instances().flat_map(|instance| instance.places.iter().copied()));
    Coverage {
        determined,
        met,
        checked: kernels.iter().filter(|kernel| kernel.unchecked.is_none()).count(),
        kernels: kernels.len(),
        instances: instances().filter(|instance| instance.unchecked.is_none()).count(),
        decided,
        accesses,
    }
}
