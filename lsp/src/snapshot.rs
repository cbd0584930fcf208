//! The analysis of one version of a document, and what lies at a place in it.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use stridewise_core::{Analysis, Binding, Cancel, Diagnostic, Location, Options, Severity, Source, Subject};
use stridewise_host::{Baseline, Error, Inputs, Reader, Workspace, select_configuration};

use crate::editor::Preferences;
use crate::instances::{Choices, Survey};
use crate::text::Text;

pub(crate) struct Snapshot {
    pub(crate) text: Arc<Text>,
    pub(crate) preferences: Preferences,
    pub(crate) choices: Choices,
    /// `None` for an excluded file, and after a panic.
    pub(crate) analysis: Option<Analysis>,
    /// The names of the configurations that apply to the file.
    pub(crate) configurations: Vec<String>,
    /// A mistake in the settings, or a panic.
    pub(crate) problem: Option<String>,
    pub(crate) inputs: Inputs,
    options: Options,
    baseline: Option<Arc<Baseline>>,
    /// These two cost a second analysis, which is made on request and not at each keystroke.
    with_all_fixes: OnceLock<Option<Vec<Diagnostic>>>,
    with_facts: OnceLock<Option<Vec<Binding>>>,
}

impl Snapshot {
    /// Analyses `text`, and of its callers only what the `choices` follow. With broken settings it goes on under the default ones.
    pub(crate) fn take(
        workspace: &Workspace,
        text: Arc<Text>,
        preferences: Preferences,
        choices: Choices,
        cancel: Cancel,
        may_be_provisional: bool,
    ) -> Self {
        let (reader, path) = (workspace.reader(), text.source.path());
        let mut problem = None;
        let settings = reader.settings(path).unwrap_or_else(|error| {
            problem = Some(error.to_string());
            Arc::default()
        });
        let mut options = settings.options(path);
        let configurations = options.configurations.iter().map(|it| it.name.clone()).collect();
        if let Some(name) = &preferences.configuration {
            select_configuration(&mut options, name);
        }
        options.cancel = cancel;
        (options.skip_facts, options.may_be_provisional) = (true, may_be_provisional);
        (options.only, options.shown) = (Some(choices.followed()), Some(choices.shown()));
        options.project = choices.survey.project.clone();
        let baseline = settings.baseline().map(|file| reader.baseline(file));
        let baseline = baseline.and_then(|it| it.map_err(|error| problem = Some(error.to_string())).ok());
        let analysis =
            (!settings.excludes(path)).then(|| analyze(&reader, &text.source, &options, baseline.as_deref()));
        let analysis = analysis.and_then(|it| it.map_err(|error| problem = Some(error.to_string())).ok());
        let (inputs, with_all_fixes, with_facts) = (reader.into_inputs(), OnceLock::new(), OnceLock::new());
        Snapshot {
            text,
            preferences,
            choices,
            analysis,
            configurations,
            problem,
            inputs,
            options,
            baseline,
            with_all_fixes,
            with_facts,
        }
    }

    /// The same text once all its callers have been run, as `check` runs them.
    pub(crate) fn surveyed(&self, workspace: &Workspace) -> Option<Snapshot> {
        let (reader, source) = (workspace.reader(), &self.analysis.as_ref()?.source);
        let mut options = self.options.clone();
        (options.only, options.shown, options.skip_values) = (None, None, true);
        options.project = workspace.project(source, &reader.settings(source.path()).unwrap_or_default());
        let whole = analyze(&reader, source, &options, self.baseline.as_deref()).ok()?;
        let survey =
            Survey::new(options.project, &whole, whole.diagnostics.iter().filter(|found| self.shows(found)));
        let choices = Choices { survey: Arc::new(survey), picked: self.choices.picked.clone() };
        let (text, preferences) = (self.text.clone(), self.preferences.clone());
        let mut snapshot =
            Snapshot::take(workspace, text, preferences, choices, self.options.cancel.clone(), false);
        snapshot.analysis.as_mut()?.diagnostics = whole.diagnostics;
        // The oldest state of each file goes last, so that a change since the first analysis is still noticed.
        snapshot.inputs.extend(reader.into_inputs());
        // The survey ran under the settings as they were at first, so a change since then must still be noticed.
        snapshot.inputs.extend(self.inputs.clone());
        Some(snapshot)
    }

    /// Whether a newer analysis has been started, or the document closed.
    pub(crate) fn is_stale(&self) -> bool {
        self.options.cancel.is_cancelled()
    }

    /// The configuration shown, if one of the file's is selected.
    pub(crate) fn active_configuration(&self) -> Option<&String> {
        self.preferences.configuration.as_ref().filter(|name| self.configurations.contains(name))
    }

    pub(crate) fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.analysis.iter().flat_map(|analysis| &analysis.diagnostics).filter(|found| self.shows(found))
    }

    /// The diagnostics with the fixes that take a search too.
    pub(crate) fn diagnostics_with_all_fixes(&self, workspace: &Workspace) -> Vec<&Diagnostic> {
        let search = || Some(self.again(workspace, |options| options.search_for_fixes = true)?.diagnostics);
        let searched = self.with_all_fixes.get_or_init(search);
        match searched {
            Some(diagnostics) => diagnostics.iter().filter(|found| self.shows(found)).collect(),
            None => self.diagnostics().collect(),
        }
    }

    /// Like [`bindings_at`](Self::bindings_at), with their facts.
    pub(crate) fn described_at(&self, offset: usize, workspace: &Workspace) -> Vec<(&Binding, &Location)> {
        if self.bindings_at(offset).is_empty() {
            return Vec::new();
        }
        let describe = || Some(self.again(workspace, |options| options.skip_facts = false)?.bindings);
        named_at(self.with_facts.get_or_init(describe).as_deref().unwrap_or(self.bindings()), offset)
    }

    fn again(&self, workspace: &Workspace, adjust: impl FnOnce(&mut Options)) -> Option<Analysis> {
        let mut options = self.options.clone();
        options.may_be_provisional = false;
        adjust(&mut options);
        analyze(&workspace.reader(), &self.text.source, &options, self.baseline.as_deref()).ok()
    }

    fn shows(&self, diagnostic: &Diagnostic) -> bool {
        self.preferences.hints || diagnostic.severity != Severity::Hint
    }

    pub(crate) fn bindings(&self) -> &[Binding] {
        self.analysis.as_ref().map_or(&[], |analysis| &analysis.bindings)
    }

    /// Each value of the name that is bound or read at `offset`, with that place.
    fn bindings_at(&self, offset: usize) -> Vec<(&Binding, &Location)> {
        named_at(self.bindings(), offset)
    }

    /// The innermost operation or worksheet expression at `offset`.
    pub(crate) fn operation_at(&self, offset: usize) -> Option<&Subject> {
        let analysis = self.analysis.as_ref()?;
        let answers = analysis.answers.iter().filter_map(|answer| answer.subject.as_ref());
        let around =
            analysis.subjects.iter().chain(answers).filter(|it| touches(it.location(), &(offset..offset)));
        around.min_by_key(|subject| subject.location().bytes.len())
    }

    /// What "Open in explorer" and "Run on GPU" act on at `offset`: the name there, or else the finding or
    /// the operation there, or else the first of these on the line.
    pub(crate) fn target(&self, offset: usize) -> Option<Target<'_>> {
        fn of_binding(binding: &Binding) -> Option<Target<'_>> {
            let Binding { location, name, subject, .. } = binding;
            subject.is_some().then_some(Target { location, name: Some(name) })
        }
        let of_subject = |subject| Target { location: Subject::location(subject), name: None };
        let finding = |bytes: &Range<usize>| {
            let there = self.diagnostics().filter(|found| touches(&found.location, bytes));
            there.filter_map(|found| found.subject.as_ref()).next().map(of_subject)
        };
        let line = self.text.line_at(offset);
        let on_line = |location: &Location| line.contains(&location.bytes.start);
        (self.bindings_at(offset).into_iter().find_map(|(binding, _)| of_binding(binding)))
            .or_else(|| finding(&(offset..offset)))
            .or_else(|| self.operation_at(offset).map(of_subject))
            .or_else(|| finding(&line))
            .or_else(|| self.bindings().iter().filter(|it| on_line(&it.location)).find_map(of_binding))
            .or_else(|| {
                self.analysis.as_ref()?.subjects.iter().find(|it| on_line(it.location())).map(of_subject)
            })
    }
}

fn analyze(
    reader: &Reader,
    source: &Source,
    options: &Options,
    baseline: Option<&Baseline>,
) -> Result<Analysis, Error> {
    let mut analysis = reader.analyze(source, options)?;
    if let Some(baseline) = baseline {
        baseline.leave_out(&mut analysis.diagnostics, source.path());
    }
    Ok(analysis)
}

fn named_at(bindings: &[Binding], offset: usize) -> Vec<(&Binding, &Location)> {
    let here = |location: &&Location| touches(location, &(offset..offset));
    bindings
        .iter()
        .filter_map(|it| Some((it, [&it.location].into_iter().chain(&it.uses).find(here)?)))
        .collect()
}

/// A value or an operation to draw or run.
pub(crate) struct Target<'a> {
    pub(crate) location: &'a Location,
    pub(crate) name: Option<&'a str>,
}

/// Ends count, since a cursor just after a name is still on it.
pub(crate) fn touches(location: &Location, bytes: &Range<usize>) -> bool {
    location.bytes.start <= bytes.end && bytes.start <= location.bytes.end
}
