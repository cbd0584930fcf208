//! The kernel instances among the jobs: naming them, and saying which were checked.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Reporter;
use super::visit::Visit;
use crate::api::kernel::ANY_LAUNCH;
use crate::api::overview::Inside;
use crate::api::{Flow, Instance, Kernel, Location, Severity};
use crate::eval::Mode;
use crate::instances::{self, Gap};
use crate::ir::Name;
use crate::source::Span;

/// A name has at least the one, if there are so many, and at most the other.
const LABELS: std::ops::RangeInclusive<usize> = 2..=4;

/// The visits that are one instance.
pub(super) struct Named {
    pub(super) name: String,
    pub(super) kernel: (Span, Name),
    pub(super) visits: Vec<usize>,
}

pub(super) fn instances(visits: &[Visit]) -> Vec<Named> {
    let mut kernels: IndexMap<(Span, Name), IndexMap<u64, Vec<usize>>> = IndexMap::new();
    for (at, visit) in visits.iter().enumerate().filter(|(_, visit)| visit.job.mode == Mode::Device) {
        if let Some((name, Some(span))) =
            visit.job.function.as_ref().map(|(name, span)| (name, visit.now(*span)))
        {
            kernels
                .entry((span, name.clone()))
                .or_default()
                .entry(visit.job.identity())
                .or_default()
                .push(at);
        }
    }
    let mut all = Vec::new();
    for (kernel, equal) in kernels {
        let firsts: Vec<&Visit> = equal.values().map(|same| &visits[same[0]]).collect();
        let (labels, mut counts) = (telling_labels(&firsts), FxHashMap::default());
        for (visit, same) in firsts.into_iter().zip(equal.into_values()) {
            let mut name = name_of(visit, &labels);
            let count = *counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
            name.extend((count > 1).then(|| format!(" #{count}")));
            all.push(Named { name, kernel: kernel.clone(), visits: same });
        }
    }
    all
}

fn label<'a>(visit: &'a Visit, name: &Name) -> Option<&'a str> {
    visit.job.labels.iter().find(|(own, _)| own == name).map(|(_, text)| text.as_str())
}

/// Few labels that tell as many of these instances apart as any do.
fn telling_labels<'a>(instances: &[&'a Visit]) -> Vec<&'a Name> {
    let mut seen = FxHashSet::default();
    let all = instances.iter().flat_map(|visit| &visit.job.labels).map(|(name, _)| name);
    let all: Vec<&Name> = all.filter(|name| seen.insert(*name)).collect();
    let distinct = |names: &[&Name]| {
        let texts =
            instances.iter().map(|visit| names.iter().map(|name| label(visit, name)).collect::<Vec<_>>());
        texts.collect::<FxHashSet<_>>().len()
    };
    let mut chosen: Vec<&Name> = Vec::new();
    while chosen.len() < *LABELS.end() && distinct(&chosen) < instances.len() {
        let with = |name| distinct(&[&chosen[..], &[name]].concat());
        match all.iter().copied().rev().max_by_key(|&name| with(name)) {
            Some(best) if with(best) > distinct(&chosen) => chosen.push(best),
            _ => break,
        }
    }
    let others =
        all.iter().filter(|name| !chosen.contains(name)).take(LABELS.start().saturating_sub(chosen.len()));
    let others: Vec<&Name> = others.copied().collect();
    all.into_iter().filter(|name| chosen.contains(name) || others.contains(name)).collect()
}

fn name_of(visit: &Visit, labels: &[&Name]) -> String {
    if visit.calls.is_empty() {
        return ANY_LAUNCH.into();
    }
    let mut words: Vec<&str> = labels.iter().filter_map(|name| label(visit, name)).collect();
    words.extend(visit.job.architecture.as_deref());
    words.dedup();
    let program =
        visit.run.texts[&visit.run.file].source.path().file_name().unwrap_or_default().to_string_lossy();
    // A run for another GPU is a top level of its own.
    let other =
        visit.run.top.children.iter().find(|own| own.step == visit.route[0] && own.result.function.is_none());
    let (top, first) =
        other.map_or((&visit.run.top, &visit.route[0]), |other| (&other.result, &visit.route[1]));
    let is_from_top_level = top.children.iter().any(|own| own.step == *first && !own.calls.is_empty());
    let origin = if is_from_top_level { &*program } else { &first.0 };
    if words.is_empty() { format!("from {origin}") } else { format!("{}, from {origin}", words.join(" ")) }
}

impl Reporter<'_> {
    pub(super) fn kernels(&self) -> Vec<Kernel> {
        let mut defined = self.own.kernels.clone();
        for Named { kernel: (span, name), .. } in
            self.instances.iter().filter(|it| it.kernel.0.file == self.own.file)
        {
            if !defined.iter().any(|own| (own.span, &own.name) == (*span, name)) {
                defined.push(instances::Kernel {
                    name: name.clone(),
                    span: *span,
                    start: span.start,
                    foreign: None,
                });
            }
        }
        defined.sort_by_key(|kernel| kernel.span);
        defined.iter().map(|kernel| self.kernel(kernel)).collect()
    }

    fn kernel(&self, instances::Kernel { name, span, start, foreign }: &instances::Kernel) -> Kernel {
        let mut named: Vec<&Named> =
            self.instances.iter().filter(|it| (it.kernel.0, &it.kernel.1) == (*span, name)).collect();
        let is_launched = |instance: &&Named| !self.visits[instance.visits[0]].calls.is_empty();
        let is_faulty = |instance: &&Named| self.has_faults(instance.visits[0]);
        let is_informed =
            |instance: &&Named| self.visits[instance.visits[0]].job.accesses.iter().any(|it| it.1.is_none());
        // A run on unknowns says nothing beside one on values.
        for is_better in [&is_launched as &dyn Fn(&&Named) -> bool, &is_informed] {
            if named.iter().any(is_better) {
                named.retain(|instance| is_better(instance) || is_faulty(instance));
            }
        }
        let mut instances: Vec<Instance> =
            named.into_iter().map(|instance| self.instance(instance)).collect();
        instances.sort_by_key(|own| (!own.has_faults, own.unchecked.is_some(), own.accesses - own.decided));
        let unchecked =
            match (foreign, instances.iter().find(|own| own.unchecked.is_none()).or(instances.first())) {
                (Some(language), _) => Some(format!("{language} is not read")),
                (None, Some(instance)) => instance.unchecked.clone(),
                (None, None) if self.options.instance.is_some() => {
                    Some("it has no instance of that name".into())
                }
                (None, None) => Some("nothing that was evaluated defines or launches it".into()),
            };
        let text = self.source.text().get(*start as usize..span.end as usize).unwrap_or("");
        let at = *start as usize + text.find(&**name).unwrap_or(0);
        let location =
            Location { source: self.source.clone(), bytes: at..(at + name.len()).min(span.end as usize) };
        Kernel { name: name.to_string(), location, bytes: span.bytes(), instances, unchecked }
    }

    /// Whether the job, or the compiled host code that launches it, has an error or a warning.
    fn has_faults(&self, visit: usize) -> bool {
        let mut visits =
            self.lineage(visit).map(|at| &self.visits[at]).take_while(|it| it.job.mode != Mode::Host);
        visits.any(|it| it.job.findings.iter().any(|found| it.severity_of(&found.finding) > Severity::Hint))
    }

    fn instance(&self, Named { name, kernel: (span, _), visits }: &Named) -> Instance {
        let visit = &self.visits[visits[0]];
        let accesses = &visit.job.accesses;
        let decided = accesses.iter().filter(|(_, doubt)| doubt.is_none()).count();
        let unread = self
            .own
            .top
            .findings
            .iter()
            .find(|found| found.code == "syntax-error" && span.contains(found.finding.span));
        let doubt = accesses.iter().find_map(|(_, doubt)| doubt.as_ref()).filter(|_| decided == 0);
        let unchecked = (visit.job.limit.as_ref().map(|limit| limit.reason.clone()))
            .or_else(|| unread.map(|found| format!("line {} cannot be read", self.line(found.finding.span))))
            .or_else(|| {
                visit.job.has_failed.then(|| "an assertion fails, or it raises, before its end".into())
            })
            .or_else(|| doubt.map(|doubt| format!("none of its accesses is decided: {}", doubt.reason())));
        let anchored = |(span, doubt): &(Span, Option<_>)| {
            Some((visit.job.text(span.file)?.pieces.anchor(*span), doubt.is_none()))
        };
        Instance {
            name: name.clone(),
            id: visit.id(),
            accesses: accesses.len(),
            decided,
            unchecked,
            unfollowed: visit.job.followed.gap.map(|gap| match gap {
                Gap::Block => "the size of its block is not known".into(),
                Gap::Steps => "playing one block takes too many steps".into(),
                Gap::Synchronisation(span) => match visit.location(span) {
                    Some(call) => {
                        let (file, line) =
                            (call.source.path().file_name().unwrap_or_default(), call.start().line);
                        format!("the call at {}:{line} may synchronise, and is not followed", file.display())
                    }
                    None => "a call may synchronise, and is not followed".into(),
                },
            }),
            flow: visit
                .job
                .followed
                .recording
                .clone()
                .map(|recording| Flow::new(recording, |span| visit.location(span))),
            has_faults: self.has_faults(visits[0]),
            places: accesses.iter().filter_map(anchored).collect(),
            inside: self.inside(visit),
        }
    }

    fn inside(&self, visit: &Visit) -> Option<Inside> {
        let siblings = &self.visits[visit.parent.filter(|_| !self.options.skip_values)?].job.children;
        Some(Inside {
            job: siblings.iter().find(|child| std::ptr::eq(&*child.result, visit.job))?.result.clone(),
            places: self.places(visit),
            dialect: self.toolchain.dialect,
            architecture: self.options.architecture.clone(),
        })
    }
}
