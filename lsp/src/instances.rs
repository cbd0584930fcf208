//! Which instance of each kernel the editor shows, and the lenses and actions that switch it.
//!
//! Running every test that launches a file's kernels can take seconds. So an edit is first answered from the
//! file itself and the instances that are on show. Once typing pauses, a survey runs all callers, to find the
//! other instances and their faults.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;
use stridewise_core::{Analysis, Diagnostic, Instance, InstanceId, Kernel, Project};
use tower_lsp::lsp_types::{CodeLens, Command, Url};

use crate::commands::USE_INSTANCE;
use crate::snapshot::Snapshot;

/// A menu with more would hide the other actions. The lens steps through all.
const MAX_ACTIONS: usize = 12;

/// What the last survey found, perhaps in an older text.
#[derive(Default)]
pub(crate) struct Survey {
    pub(crate) project: Option<Arc<Project>>,
    kernels: Vec<Kernel>,
    /// The ways to its findings.
    origins: Vec<InstanceId>,
}

/// What a document's next analysis starts from.
#[derive(Clone, Default)]
pub(crate) struct Choices {
    pub(crate) survey: Arc<Survey>,
    /// The instances that the user has picked, by their kernels' names.
    pub(crate) picked: HashMap<String, InstanceId>,
}

/// The argument of the command that switches instances.
#[derive(Deserialize, Serialize)]
pub(crate) struct Switch {
    pub(crate) uri: Url,
    pub(crate) kernel: String,
    /// Without one, the next instance is shown.
    pub(crate) name: Option<String>,
}

impl Survey {
    pub(crate) fn new<'a>(
        project: Option<Arc<Project>>,
        analysis: &Analysis,
        shown: impl Iterator<Item = &'a Diagnostic>,
    ) -> Survey {
        let mut origins = Vec::new();
        for origin in shown.filter_map(|found| found.origin.as_ref()) {
            if !origins.contains(origin) {
                origins.push(origin.clone());
            }
        }
        Survey { project, kernels: analysis.kernels.clone(), origins }
    }

    pub(crate) fn has(&self, kernel: &str) -> bool {
        self.kernels.iter().any(|own| own.name == kernel)
    }
}

impl Choices {
    fn of<'a>(&self, kernel: &'a Kernel) -> Option<(usize, &'a Instance)> {
        let picked = self.picked.get(&kernel.name);
        let at = kernel.instances.iter().position(|own| Some(&own.id) == picked).unwrap_or(0);
        Some((at, kernel.instances.get(at)?))
    }

    /// The instances whose values are on show.
    pub(crate) fn shown(&self) -> Vec<InstanceId> {
        let mut kernels: Vec<&Kernel> = self.survey.kernels.iter().collect();
        // A helper that two kernels call shows the values of the one that the user cares for.
        kernels.sort_by_key(|kernel| !self.picked.contains_key(&kernel.name));
        kernels.into_iter().filter_map(|kernel| Some(self.of(kernel)?.1.id.clone())).collect()
    }

    /// What to run of other files at each edit, so that no hint or finding flickers.
    pub(crate) fn followed(&self) -> Vec<InstanceId> {
        [self.shown(), self.survey.origins.clone()].concat()
    }

    pub(crate) fn shows_the_same_as(&self, other: &Choices) -> bool {
        fn names(choices: &Choices) -> impl Iterator<Item = &String> {
            choices.survey.kernels.iter().flat_map(|kernel| &kernel.instances).map(|own| &own.name)
        }
        self.followed() == other.followed() && names(self).eq(names(other))
    }

    /// The instance that `switch` asks for.
    pub(crate) fn find(&self, Switch { kernel, name, .. }: &Switch) -> Option<&Instance> {
        let kernel = self.survey.kernels.iter().find(|own| own.name == *kernel)?;
        match name {
            Some(name) => kernel.instances.iter().find(|own| own.name == *name),
            None => kernel.instances.get((self.of(kernel)?.0 + 1) % kernel.instances.len()),
        }
    }
}

/// Each kernel of the text as it is now, with the same as the survey knows it.
fn kernels(snapshot: &Snapshot) -> impl Iterator<Item = (&Kernel, &Kernel)> {
    let all = snapshot.analysis.as_ref().map_or(&[][..], |analysis| &analysis.kernels);
    all.iter().enumerate().map(move |(at, now)| {
        let namesakes = all[..at].iter().filter(|other| other.name == now.name).count();
        let surveyed =
            snapshot.choices.survey.kernels.iter().filter(|own| own.name == now.name).nth(namesakes);
        (now, surveyed.unwrap_or(now))
    })
}

fn command(title: String, uri: &Url, kernel: &Kernel, name: Option<&String>) -> Command {
    let switch = Switch { uri: uri.clone(), kernel: kernel.name.clone(), name: name.cloned() };
    Command::new(title, USE_INSTANCE.into(), Some(vec![json!(switch)]))
}

pub(crate) fn lenses(snapshot: &Snapshot, uri: &Url) -> Vec<CodeLens> {
    let lens = |(now, kernel): (&Kernel, &Kernel)| {
        let (_, range) =
            snapshot.text.locate(now.location.bytes.clone()).filter(|(part, _)| part.uri == *uri)?;
        let (at, Instance { name, unchecked, .. }) = snapshot.choices.of(kernel)?;
        let mut title = name.clone();
        if kernel.instances.len() > 1 {
            title += &format!(" ({} of {})", at + 1, kernel.instances.len());
        }
        title.extend(unchecked.iter().map(|why| format!("; not checked: {why}")));
        Some(CodeLens { range, command: Some(command(title, uri, kernel, None)), data: None })
    };
    kernels(snapshot).filter_map(lens).collect()
}

/// The commands that show the other instances of the kernel at `lines`.
pub(crate) fn switches(snapshot: &Snapshot, uri: &Url, lines: &Range<usize>) -> Vec<Command> {
    let is_here = |(now, _): &(&Kernel, &Kernel)| now.bytes.start <= lines.end && lines.start < now.bytes.end;
    let Some((_, kernel)) = kernels(snapshot).find(is_here) else { return Vec::new() };
    let shown = snapshot.choices.of(kernel).map_or(0, |(at, _)| at);
    let others =
        kernel.instances.iter().cycle().skip(shown + 1).take(kernel.instances.len().saturating_sub(1));
    let switch =
        |own: &Instance| command(format!("Show instance {}", own.name), uri, kernel, Some(&own.name));
    others.take(MAX_ACTIONS).map(switch).collect()
}
