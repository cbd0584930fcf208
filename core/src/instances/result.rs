//! What is kept of a job.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Judged;
use crate::eval::{Answered, Bound, Inputs, Key, Limit, Mode, Record, Unknown};
use crate::ir::{Anchor, Name};
use crate::project::{Files, Text};
use crate::source::{FileId, Span};

/// A job among those that one other has left: its function, and how many calls of that came before it.
pub(crate) type Step = (Name, u32);

/// Its spans lie in its own [`texts`](Self::texts), which may be older than those of an analysis that reuses it.
#[derive(Debug, Default)]
pub(crate) struct JobResult {
    /// Its function. The top level of a file has none.
    pub(crate) function: Option<(Name, Span)>,
    pub(crate) mode: Mode,
    pub(crate) labels: Vec<(Name, String)>,
    pub(crate) architecture: Option<String>,
    pub(crate) texts: Vec<(FileId, Arc<Text>)>,
    pub(crate) findings: Vec<Judged>,
    /// The memory accesses: a remedy for one must suit the others.
    pub(crate) transfers: Arc<[Arc<Record>]>,
    /// Each place that binds a layout, and whether it is determined.
    pub(crate) layouts: Vec<(Span, bool)>,
    /// Each place that touches memory, with the reason if it is not decided.
    pub(crate) accesses: Vec<(Span, Option<Unknown>)>,
    pub(crate) values: Values,
    pub(crate) followed: super::flow::Followed,
    /// The inputs that its unknown layouts lack.
    pub(crate) missing: Vec<Name>,
    pub(crate) stated: FxHashSet<(usize, bool)>,
    pub(crate) limit: Option<Limit>,
    pub(crate) given_up: Option<Limit>,
    pub(crate) has_untyped_loads: bool,
    /// The functions of which some calls were not run, with the number of those.
    pub(crate) left_out: Vec<(Name, usize)>,
    pub(crate) children: Vec<Child>,
    /// Whether it certainly raises.
    pub(crate) has_failed: bool,
    pub(super) key: Key,
    pub(super) inputs: Inputs,
    pub(super) entered: Vec<Anchor>,
    pub(super) entered_blindly: Vec<Anchor>,
    /// Whether it, or a job below it, is compiled code or has anything to judge.
    pub(super) has_claims: bool,
    /// With those of its children.
    pub(crate) steps: u64,
    /// Whether it holds wherever its arguments were written, since no finding mentions those places.
    pub(super) is_portable: bool,
    /// Whether some result below it is [old](Child::is_old).
    pub(crate) is_provisional: bool,
}

/// What an analysis that only wants findings leaves empty.
#[derive(Debug, Default)]
pub(crate) struct Values {
    pub(crate) bindings: Vec<Bound>,
    pub(crate) uses: Vec<(Span, usize)>,
    pub(crate) answers: Vec<Answered>,
    /// The first record of each kind at each place.
    pub(crate) subjects: Vec<Arc<Record>>,
}

#[derive(Debug)]
pub(crate) struct Child {
    pub(crate) step: Step,
    /// The calls in the parent that led to it.
    pub(crate) calls: Vec<Span>,
    pub(crate) result: Arc<JobResult>,
    /// Whether it is that of an earlier text, and stands in until typing pauses.
    pub(super) is_old: bool,
}

impl JobResult {
    /// Equal for equal instances.
    pub(crate) fn identity(&self) -> u64 {
        self.key.meaning ^ self.inputs.key()
    }

    pub(crate) fn text(&self, file: FileId) -> Option<&Arc<Text>> {
        self.texts.iter().find(|(own, _)| *own == file).map(|(_, text)| text)
    }

    /// Whether the files that its fixes would change still have the imports that those were written for.
    pub(super) fn has_current_fixes(&self, files: &Files) -> bool {
        let mut edits =
            self.findings.iter().flat_map(|found| &found.finding.repairs).flat_map(|repair| &repair.edits);
        edits.all(|(span, _)| {
            self.text(span.file).is_some_and(|old| old.imports == files.get(span.file).text.imports)
        })
    }

    /// The result that `route` leads to from this one.
    pub(super) fn below(&self, route: &[Step]) -> Option<&Arc<JobResult>> {
        let (step, rest) = route.split_first()?;
        let result = &self.children.iter().find(|child| child.step == *step)?.result;
        if rest.is_empty() { Some(result) } else { result.below(rest) }
    }

    /// This one and all below it, each once, parents first.
    pub(crate) fn subtree(&self) -> Vec<&JobResult> {
        let (mut all, mut seen, mut next) = (vec![self], FxHashSet::default(), 0);
        while let Some(&job) = all.get(next) {
            let new = job.children.iter().filter(|child| seen.insert(Arc::as_ptr(&child.result)));
            all.extend(new.map(|child| &*child.result));
            next += 1;
        }
        all
    }
}
