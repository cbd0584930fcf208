//! The list of a text's findings and layouts, each with all the ways to look at it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use stridewise_core::scene::{Choices, Picture, View};
use stridewise_core::{
    Analysis, Diagnostic, Instance, InstanceId, Journeys, Kernel, Language, Location, Overview, Part,
    PartKind, Severity, Subject,
};

use stridewise_host::unknown_word;

use crate::Error;

/// The parts of the list, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Group {
    Findings,
    /// All that a worksheet has, in the order of its text.
    Values,
    Copies,
    Global,
    Shared,
    Registers,
    TensorMemory,
    Blocks,
    Tilings,
    Layouts,
    Others,
    Arithmetic,
    Unknown,
    Hints,
}

impl Group {
    pub fn title(self) -> &'static str {
        match self {
            Group::Findings => "Findings",
            Group::Values => "Layouts and operations",
            Group::Copies => "Copies and accesses",
            Group::Global => "Global memory",
            Group::Shared => "Shared memory",
            Group::Registers => "Registers",
            Group::TensorMemory => "Tensor memory",
            Group::Blocks => "Blocks",
            Group::Tilings => "Tiled copies and MMAs",
            Group::Layouts => "Layouts",
            Group::Others => "Other tensors and operations",
            Group::Arithmetic => "Index arithmetic",
            Group::Unknown => "Not determined",
            Group::Hints => "Hints",
        }
    }

    fn of(subject: Option<&Subject>) -> Self {
        let Some(subject) = subject else { return Group::Unknown };
        match (subject.kind(), subject.space()) {
            _ if subject.location().source.language() == Language::Worksheet => Group::Values,
            (_, Some("global")) => Group::Global,
            (_, Some("shared")) => Group::Shared,
            (_, Some("register")) => Group::Registers,
            (_, Some("tensor")) => Group::TensorMemory,
            (Some("layout"), _) => Group::Layouts,
            (Some("block"), _) => Group::Blocks,
            (Some("access"), _) => Group::Copies,
            (Some("tiled-copy" | "tiled-mma"), _) => Group::Tilings,
            (None, _) if subject.views() == [View::Overflow] => Group::Arithmetic,
            _ => Group::Others,
        }
    }
}

/// One kernel, finding, name, expression or operation.
#[derive(Clone)]
pub(crate) struct Entry {
    /// The rule's code, the name, or the code itself.
    pub label: String,
    /// The message, the layout, or why there is none.
    pub detail: String,
    pub line: u32,
    pub bytes: Range<usize>,
    /// The line's code, as a title.
    pub statement: String,
    pub finding: Option<Diagnostic>,
    /// The layout or tensor itself, which is what can be compared.
    pub value: Option<Subject>,
    /// Its own subject, then the others on its line.
    pub subjects: Vec<Subject>,
    pub group: Group,
    /// The kernel that it belongs to, by its position in the analysis.
    pub kernel: Option<usize>,
    /// For a kernel: the overview of the instance on show, and the entry that each of its parts opens.
    pub overview: Option<Arc<(Overview, Vec<Option<usize>>)>>,
    /// For a tensor whose elements its kernel moves.
    pub journeys: Option<Journeys>,
}

impl Entry {
    fn new(label: &str, detail: &str, location: &Location, own: Option<&Subject>) -> Self {
        let (source, line) = (&location.source, location.start().line);
        let code = source.line_bytes(line).and_then(|bytes| source.text().get(bytes)).unwrap_or("");
        let code = code
            .split(source.language().line_comment())
            .next()
            .filter(|code| !code.trim().is_empty())
            .unwrap_or(code);
        // A call whose arguments are on the lines below goes on to them.
        let arguments = code.trim_end().ends_with('(').then(|| {
            let rest = source.line_bytes(line).and_then(|bytes| source.text().get(bytes.end..)).unwrap_or("");
            let indent = |line: &str| line.len() - line.trim_start().len();
            let lines = rest
                .lines()
                .filter(|line| !line.trim().is_empty())
                .take_while(|line| indent(line) > indent(code));
            let text = lines.take(8).map(str::trim).collect::<Vec<_>>().join(" ");
            format!("{}{} …", code.trim_end(), text.trim_end_matches(','))
        });
        let one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        Self {
            label: one_line(label),
            detail: one_line(detail),
            line,
            bytes: location.bytes.clone(),
            statement: one_line(arguments.as_deref().unwrap_or(code)),
            finding: None,
            value: None,
            subjects: own.cloned().into_iter().collect(),
            group: Group::of(own),
            kernel: None,
            overview: None,
            journeys: None,
        }
    }

    pub fn severity(&self) -> Option<Severity> {
        self.finding.as_ref().map(|finding| finding.severity)
    }

    /// Each view with the first subject that offers it; the most telling comes first.
    pub fn views(&self) -> Vec<(View, Subject)> {
        let mut views: Vec<(View, Subject)> = Vec::new();
        for subject in &self.subjects {
            for view in subject.views() {
                if views.iter().all(|(listed, _)| *listed != view) {
                    views.push((view, subject.clone()));
                }
            }
        }
        // A finding opens on its own evidence. Elsewhere a check that passes matters less than the layout.
        let own = self
            .subjects
            .first()
            .filter(|_| self.finding.is_some())
            .and_then(|own| own.views().first().copied());
        let rank = |view, subject: &Subject| match view {
            _ if Some(view) == own => 0,
            // By CuTe's custom, the name of a thread-value layout says so.
            View::Threads if self.label.split('_').any(|word| word.eq_ignore_ascii_case("tv")) => 2,
            View::Composition if subject.composes_on_the_way() => 5,
            View::Workbench => 6,
            View::Swizzle => 2,
            View::Map => 3,
            View::Overflow | View::Allocation | View::Threads => 4,
            _ => 1,
        };
        views.sort_by_key(|(view, subject)| rank(*view, subject));
        views
    }

    pub fn picture(&self, wanted: Option<View>, choices: &Choices) -> Result<Picture, Error> {
        if let Some((overview, _)) = self.overview.as_deref() {
            return Ok(overview.picture());
        }
        if let Some(journeys) = self.journeys.as_ref().filter(|_| wanted == Some(View::Journey)) {
            return Ok(journeys.picture(choices)?);
        }
        let views = self.views();
        match views.iter().find(|(view, _)| wanted.is_none_or(|wanted| wanted == *view)) {
            Some((view, subject)) => Ok(subject.picture(*view, choices)?),
            None if views.is_empty() => Err(self.has_no("picture")),
            None => {
                let names: Vec<_> = views.iter().map(|(view, _)| view.word()).collect();
                Err(Error::NotFound(format!(
                    "`{}` has no such view; it has {}",
                    self.label,
                    names.join(", ")
                )))
            }
        }
    }

    pub fn comparison(&self, other: &Self, choices: &Choices) -> Result<Picture, Error> {
        let [first, second] =
            [self, other].map(|entry| entry.value.as_ref().ok_or_else(|| entry.has_no("layout")));
        // A bare expression has no name, and its layout is in the caption already.
        let names = [(self, "first"), (other, "second")]
            .map(|(entry, place)| if entry.label.contains(['(', ':']) { place } else { &entry.label });
        Ok(first?.compared_with(second?, names, choices)?)
    }

    fn has_no(&self, thing: &str) -> Error {
        Error::NotFound(format!("`{}` has no {thing}: {}", self.label, self.detail))
    }
}

/// What an operation is, by the view that shows it.
fn operation(view: View) -> &'static str {
    match view {
        View::Overflow => "index arithmetic",
        View::Banks => "shared-memory access",
        View::Sectors => "global-memory access",
        View::Mma => "tiled MMA",
        View::Copy => "tiled copy",
        other => other.word(),
    }
}

/// Findings, hints last; then values and operations in the order of the text.
pub(crate) fn entries(analysis: &Analysis) -> Vec<Entry> {
    let named = analysis.bindings.iter().map(|binding| {
        let detail = binding.layout.clone().unwrap_or_else(|unknown| format!("unknown: {}", unknown.reason));
        let entry = Entry::new(&binding.name, &detail, &binding.location, binding.subject.as_ref());
        Entry { value: binding.subject.clone(), ..entry }
    });
    let bare = analysis.answers.iter().filter(|answer| answer.subject.is_some()).map(|answer| {
        let (location, value) = (&answer.location, answer.value.as_deref().unwrap_or(""));
        Entry {
            value: answer.subject.clone(),
            ..Entry::new(location.text(), value, location, answer.subject.as_ref())
        }
    });
    let mut values: Vec<Entry> = named.chain(bare).collect();

    let mut by_line: BTreeMap<u32, Vec<Subject>> = BTreeMap::new();
    for subject in &analysis.subjects {
        by_line.entry(subject.location().start().line).or_default().push(subject.clone());
    }
    let mut value_on: BTreeMap<u32, Option<Subject>> = BTreeMap::new();
    for entry in &values {
        value_on.entry(entry.line).or_insert_with(|| entry.value.clone());
    }
    let is_listed = |line: &u32| {
        value_on.contains_key(line)
            || analysis.diagnostics.iter().any(|found| found.location.start().line == *line)
    };
    for (_, subjects) in by_line.iter().filter(|(line, _)| !is_listed(line)) {
        let drawable = subjects.iter().filter_map(|subject| Some((subject, *subject.views().first()?)));
        if let Some((subject, view)) = drawable.min_by_key(|&(_, view)| view == View::Overflow) {
            let (location, group) = (subject.location(), Group::of(Some(subject)));
            // What host code computes is of interest only where a finding says so.
            if group != Group::Arithmetic || subject.is_in_kernel() || analysis.kernels.is_empty() {
                values.push(Entry { group, ..Entry::new(location.text(), operation(view), location, None) });
            }
        }
    }
    values.sort_by_key(|entry| entry.bytes.start);

    let finding = |finding: &Diagnostic| {
        let mut entry =
            Entry::new(finding.code, &finding.message, &finding.location, finding.subject.as_ref());
        entry.value = value_on.get(&entry.line).cloned().flatten();
        entry.subjects.extend(entry.value.clone());
        let group = if finding.severity == Severity::Hint { Group::Hints } else { Group::Findings };
        Entry { finding: Some(finding.clone()), group, ..entry }
    };
    let mut entries: Vec<Entry> = analysis.diagnostics.iter().map(finding).collect();
    entries.sort_by_key(|entry| entry.severity() == Some(Severity::Hint));
    entries.append(&mut values);
    for entry in &mut entries {
        entry.subjects.extend(by_line.get(&entry.line).into_iter().flatten().cloned());
        entry.kernel = analysis.kernels.iter().rposition(|kernel| kernel.bytes.contains(&entry.bytes.start));
    }
    entries
}

/// The instance of `kernel` that is on show: a chosen one, or else the most telling.
pub(crate) fn instance_of<'a>(kernel: &'a Kernel, chosen: &[InstanceId]) -> Option<&'a Instance> {
    let is_chosen = |id: &InstanceId| kernel.instances.iter().find(|own| own.id == *id);
    chosen.iter().find_map(is_chosen).or(kernel.instances.first())
}

/// Adds an entry for each kernel, and one for each part of its overview that has none yet.
pub(crate) fn add_overviews(analysis: &Analysis, chosen: &[InstanceId], entries: &mut Vec<Entry>) {
    let overviews = analysis.kernels.iter().enumerate().filter_map(|(number, kernel)| {
        let instance = instance_of(kernel, chosen)?;
        Some((number, instance, analysis.overview(kernel, instance)?))
    });
    let overviews: Vec<_> = overviews.collect();
    let parts = || overviews.iter().flat_map(|(.., overview)| &overview.parts);
    let is_copy_on =
        |line| parts().any(|part| part.kind == PartKind::Copy && part.location.start().line == line);
    entries.retain(|entry| entry.group != Group::Copies || !is_copy_on(entry.line));
    for (number, instance, overview) in overviews {
        let kernel = &analysis.kernels[number];
        let links = overview.parts.iter().map(|part| link(part, number, entries)).collect();
        let journeys = instance
            .flow
            .as_ref()
            .map(|flow| Journeys::all(flow, analysis.source.path()))
            .unwrap_or_default();
        for entry in
            entries.iter_mut().filter(|entry| entry.kernel == Some(number) && entry.finding.is_none())
        {
            entry.journeys = journeys.get(&entry.label).cloned();
        }
        entries.push(Entry {
            statement: format!("{}: {}", kernel.name, instance.name),
            kernel: Some(number),
            overview: Some(Arc::new((overview, links))),
            ..Entry::new(&kernel.name, &instance.name, &kernel.location, None)
        });
    }
}

/// The entry that a part of a kernel's overview opens, which is added if need be.
fn link(part: &Part, kernel: usize, entries: &mut Vec<Entry>) -> Option<usize> {
    let own = part.subjects.first();
    let is_it = |entry: &Entry| {
        let is_same_value = entry.value.as_ref().and_then(Subject::layout) == own.and_then(Subject::layout);
        (&entry.label, &entry.bytes) == (&part.label, &part.location.bytes)
            && (part.kind == PartKind::Finding || is_same_value && !entry.views().is_empty())
    };
    let known = entries.iter().position(is_it);
    if known.is_some() || own.is_none_or(|own| own.views().is_empty() && part.kind != PartKind::Copy) {
        return known;
    }
    let entry = Entry::new(&part.label, &part.detail, &part.location, own);
    let value = own.filter(|own| own.layout().is_some()).cloned();
    // A box that only an access stands for is no second copy.
    let group = if part.kind == PartKind::Value && entry.group == Group::Copies {
        Group::Others
    } else {
        entry.group
    };
    entries.push(Entry { group, kernel: Some(kernel), value, subjects: part.subjects.clone(), ..entry });
    Some(entries.len() - 1)
}

/// The overview of the kernel that `target` names or lies in, or else of the one that has most to show.
pub(crate) fn overview(analysis: &Analysis, entries: &[Entry], target: &Target) -> Result<usize, Error> {
    let all = entries.iter().enumerate().filter_map(|(at, entry)| {
        Some((at, &analysis.kernels[entry.kernel?], &entry.overview.as_deref()?.0))
    });
    let holds = |kernel: &Kernel, line| {
        let line_at = |byte| analysis.source.position(byte).line;
        (line_at(kernel.bytes.start)..=line_at(kernel.bytes.end)).contains(&line)
    };
    let wanted = all.clone().filter(|(_, kernel, _)| {
        target.name.as_ref().is_none_or(|name| kernel.name == *name)
            && target.line.is_none_or(|line| holds(kernel, line))
    });
    let best = wanted.min_by_key(|(_, kernel, overview)| {
        (!kernel.instances.iter().any(|own| own.has_faults), overview.is_empty())
    });
    let names: Vec<&str> = all.map(|(_, kernel, _)| kernel.name.as_str()).collect();
    best.map(|(at, ..)| at).ok_or_else(|| {
        Error::NotFound(match (&target.name, target.line) {
            _ if names.is_empty() => "there is no kernel with an instance, so there is no overview".into(),
            (Some(name), _) if !names.contains(&name.as_str()) => unknown_word("kernel", name, &names),
            (_, line) => format!("line {} is in no such kernel", line.unwrap_or_default()),
        })
    })
}

/// The tensor that `target` names, or else the first, of those whose elements a kernel moves.
pub(crate) fn journey(entries: &[Entry], target: &Target) -> Result<usize, Error> {
    let moved = entries.iter().enumerate().filter(|(_, entry)| entry.journeys.is_some());
    let mut names: Vec<&str> = moved.clone().map(|(_, entry)| entry.label.as_str()).collect();
    let wanted = moved.filter(|(_, entry)| target.name.as_ref().is_none_or(|name| entry.label == *name));
    let nearest = wanted.min_by_key(|(_, entry)| entry.line.abs_diff(target.line.unwrap_or(0)));
    names.sort_unstable();
    names.dedup();
    nearest.map(|(at, _)| at).ok_or_else(|| {
        Error::NotFound(match &target.name {
            Some(name) if !names.is_empty() => unknown_word("tensor with a journey", name, &names),
            _ => "no kernel with a known block moves a named tensor, so there is no journey".into(),
        })
    })
}

/// Picks something in a text. With neither a line nor a name it is the first error or warning, or else the
/// last layout.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Target {
    /// A line, from 1.
    pub line: Option<u32>,
    /// A name that is bound to a layout or a tensor, or the code of a rule.
    pub name: Option<String>,
}

impl Target {
    pub(crate) fn named(name: &str) -> Self {
        Self { line: None, name: Some(name.to_owned()) }
    }

    pub(crate) fn at(line: u32) -> Self {
        Self { line: Some(line), name: None }
    }

    /// The entry that it picks. A name wins over a line, since lines move as a text is edited.
    pub(crate) fn find(&self, entries: &[Entry]) -> Option<usize> {
        let listed = || entries.iter().enumerate();
        let is_fault = |entry: &Entry| entry.severity() > Some(Severity::Hint);
        let named = self.name.as_ref().and_then(|name| {
            let distance = |entry: &Entry| entry.line.abs_diff(self.line.unwrap_or(u32::MAX));
            listed().filter(|(_, entry)| entry.label == *name).min_by_key(|(_, entry)| distance(entry))
        });
        let on_line = |line| {
            let here = listed().filter(|(_, entry)| entry.line == line);
            here.min_by_key(|(_, entry)| entry.severity() == Some(Severity::Hint))
        };
        let found = match (&self.name, self.line) {
            (None, None) => {
                let fault = listed().find(|(_, entry)| is_fault(entry));
                let drawable = listed().filter(|(_, entry)| !entry.subjects.is_empty());
                let last = drawable.max_by_key(|(_, entry)| (entry.finding.is_none(), entry.bytes.start));
                fault.or(last).or(listed().next())
            }
            (_, line) => named.or_else(|| on_line(line?)),
        };
        found.map(|(position, _)| position)
    }

    pub(crate) fn require(&self, entries: &[Entry]) -> Result<usize, Error> {
        let found =
            self.find(entries).filter(|&at| self.name.as_ref().is_none_or(|name| entries[at].label == *name));
        found.ok_or_else(|| {
            Error::NotFound(match (&self.name, self.line) {
                (Some(name), _) => {
                    let names: Vec<&str> = entries.iter().map(|entry| entry.label.as_str()).collect();
                    let nearest = stridewise_host::nearest_word(name, &names);
                    let advice = nearest.map(|nearest| format!("; did you mean `{nearest}`?"));
                    format!("no layout or tensor is named `{name}`{}", advice.unwrap_or_default())
                }
                (None, Some(line)) => format!("line {line} has no layout and no finding"),
                (None, None) => "there is no layout to draw".into(),
            })
        })
    }
}
