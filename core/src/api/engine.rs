//! Running an analysis.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexSet;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::report::Reporter;
use super::{Analysis, Configuration, Level, Options, configurations};
use crate::instances::{Request, Run, Runs, Settings};
use crate::library;
use crate::project::{File, Files, Loader, NoFiles, ParseCache, Project, Surroundings};
use crate::rules::RULES;
use crate::source::{Language, Source};

/// What the files that call into one and determine nothing new in it may take together. The nearest come first, a few
/// side by side.
const MAX_STEPS_OF_CALLERS: u64 = 3_000_000;
const CALLERS_AT_ONCE: usize = 4;

/// The analysis was stopped through [`Options::cancel`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the analysis was cancelled")]
pub struct Cancelled;

/// Analyses texts, and remembers the files that it has parsed and the kernels that it has judged.
/// Share one between threads.
///
/// ```
/// use stridewise_core::{Engine, Language, NoFiles, Options, Source};
///
/// let source = Source::new("scratch.layout", Language::Worksheet, "tile = (4,8):(8,1)");
/// let analysis = Engine::default().analyze(&source, &Options::default(), &NoFiles)?;
/// assert_eq!(analysis.bindings[0].layout.as_deref(), Ok("(4,8):(8,1)"));
/// # Ok::<(), stridewise_core::Cancelled>(())
/// ```
#[derive(Debug, Default)]
pub struct Engine {
    cache: ParseCache,
    runs: Runs,
}

impl Engine {
    /// Evaluates `source` and judges what it does. The text is never executed.
    pub fn analyze(
        &self,
        source: &Source,
        options: &Options,
        loader: &dyn Loader,
    ) -> Result<Analysis, Cancelled> {
        let with = |configuration| self.analyze_with(source, options, configuration, loader);
        let each = options.configurations.iter().map(|own| Ok((own.name.as_str(), with(Some(own))?)));
        configurations::merged(each.collect::<Result<_, _>>()?).map_or_else(|| with(None), Ok)
    }

    fn analyze_with(
        &self,
        source: &Source,
        options: &Options,
        configuration: Option<&Configuration>,
        loader: &dyn Loader,
    ) -> Result<Analysis, Cancelled> {
        let is_off = |code: &&str| options.levels.get(*code) == Some(&Level::Off);
        let settings = Settings {
            dialect: options.dialect,
            architecture: options.architecture.clone(),
            device_memory: options.device_memory,
            rules_off: RULES.iter().map(|rule| rule.code).filter(is_off).collect(),
            searches_for_fixes: options.search_for_fixes,
            fixes_hints: !options.skip_fixes_of_hints,
            keeps_values: !options.skip_values,
            is_quick: options.only.is_some(),
            traced_block: options.traced_block,
        };
        let capability =
            options.architecture.as_deref().map(|name| name.trim_matches(|c: char| !c.is_ascii_digit()));
        let capability = capability.and_then(|number| number.parse().ok());
        let around = Surroundings {
            cache: &self.cache,
            loader,
            search_paths: &options.search_paths,
            project: options.project.as_deref(),
            focus: source,
            capability,
            defines: &options.defines,
        };
        let project = options.project.clone().unwrap_or_else(|| Arc::new(Project::new([])));
        let request = Request {
            path: source.path(),
            around,
            project: &project,
            settings: &settings,
            cancelled: options.cancel.flag(),
            stating: (source.path(), configuration.map_or(&[], |own| &own.assume)),
            routes: None,
            shown: &[],
        };
        let shown = options.only.iter().flatten().filter(|_| options.may_be_provisional);
        let shown: Vec<_> = shown.map(|instance| &*instance.route).collect();
        let own =
            self.runs.get(Request { shown: &shown, ..request }).expect("the analysed text is always at hand");
        let callers: Vec<PathBuf> = callers(&own, request, options).into_iter().collect();
        let run_caller = |path: &PathBuf| {
            let wanted = options.only.iter().flatten().filter(|instance| instance.program == *path);
            let routes: Vec<_> = wanted.map(|instance| &*instance.route).collect();
            // Under the file's stated inputs a caller's run is of no use to any other file.
            let stating = if own.assumptions.all.is_empty() { (&**path, &[][..]) } else { request.stating };
            self.runs.get(Request {
                path,
                stating,
                routes: options.only.as_ref().map(|_| &*routes),
                ..request
            })
        };
        let (mut runs, mut left_out) = (Vec::<Arc<Run>>::new(), callers.len());
        let (mut determined, mut wasted) = (FxHashSet::from_iter(own.determined_in(own.file)), 0u64);
        for some in callers.chunks(CALLERS_AT_ONCE) {
            if wasted > MAX_STEPS_OF_CALLERS && options.only.is_none() {
                break;
            }
            let done = runs.len();
            runs.par_extend(some.par_iter().with_max_len(1).filter_map(run_caller));
            for run in &runs[done..] {
                let before = determined.len();
                determined.extend(run.determined_in(own.file));
                wasted = wasted.saturating_add(if determined.len() == before { run.top.steps } else { 0 });
            }
            left_out -= some.len();
        }
        if options.cancel.is_cancelled() {
            return Err(Cancelled);
        }
        Ok(Analysis {
            callers_left_out: left_out,
            ..Reporter::new(&own, &runs, options, configuration).analysis()
        })
    }

    /// Parses `source` and nothing more, as a baseline for timings. Returns its number of statements.
    #[doc(hidden)]
    pub fn parse(&self, source: &Source) -> usize {
        self.alone(source).load(source.path()).map_or(0, |file| file.module.body.len())
    }

    /// Whether `source` is Python that imports a library in which kernels are written.
    #[doc(hidden)]
    pub fn imports_kernel_library(&self, source: &Source) -> bool {
        let (files, project) = (self.alone(source), Project::new([]));
        let references = project.references(&files, library::module_kind);
        library::KERNEL_PACKAGES
            .iter()
            .any(|package| self.cache.words(source).has(crate::syntax::Words::id(package)))
            && files.load(source.path()).is_ok_and(|file| references.imports_kernel_library(file))
    }

    /// `source` with no other file around it.
    fn alone<'a>(&'a self, source: &'a Source) -> Files<'a> {
        Files::new(Surroundings {
            cache: &self.cache,
            loader: &NoFiles,
            search_paths: &[],
            project: None,
            focus: source,
            capability: None,
            defines: &[],
        })
    }
}

/// The other programs that may run the code of the analysed one.
fn callers(
    own: &Run,
    Request { path, around, project, .. }: Request,
    options: &Options,
) -> IndexSet<PathBuf> {
    let language = around.focus.language();
    // Stated inputs say how the file is used, which its tests would only blur.
    if !own.is_related
        || (language == Language::Python && own.top.subtree().iter().any(|job| !job.stated.is_empty()))
    {
        return IndexSet::new();
    }
    let is_translation_unit = |path: &Path| {
        path.extension().is_some_and(|it| ["cu", "cpp", "cc", "cxx"].iter().any(|own| it == *own))
    };
    let mut callers = match (&options.only, language) {
        (Some(instances), _) => instances.iter().map(|instance| instance.program.clone()).collect(),
        (None, Language::Python) => {
            let files = Files::new(around);
            let references = project.references(&files, library::module_kind);
            let callers = files.load(path).map(|file| project.importers(file, &references));
            let (tests, others): (Vec<_>, Vec<_>) =
                callers.into_iter().flatten().partition(|it| files.load(it).is_ok_and(has_tests));
            // Tests show values and the library's own code shows every path, so they take turns.
            let turns = (0..tests.len().max(others.len())).flat_map(|at| [others.get(at), tests.get(at)]);
            turns.flatten().cloned().collect()
        }
        (None, Language::Cpp) if !is_translation_unit(path) => varied_first(project.includers(path, &around)),
        _ => IndexSet::new(),
    };
    callers.extend(options.drivers.iter().filter(|_| options.only.is_none()).cloned());
    callers.retain(|caller| caller != path && project.may_drive(caller));
    tracing::info!(path = %path.display(), ?callers);
    callers
}

fn has_tests(file: &File) -> bool {
    !crate::instances::tests_in(file).is_empty()
}

/// Generated files of instantiations differ by a word of their names: `fwd_hdim64_fp16.cu`. Not all may be run,
/// so those come first that bring the most new words.
fn varied_first(mut paths: IndexSet<PathBuf>) -> IndexSet<PathBuf> {
    fn words(path: &Path) -> impl Iterator<Item = &str> {
        path.file_stem()
            .and_then(|stem| stem.to_str())
            .unwrap_or_default()
            .split(|c: char| !c.is_alphanumeric())
    }
    let mut first = IndexSet::<PathBuf>::new();
    loop {
        let is_new = |word: &&str| !first.iter().any(|path| words(path).any(|own| own == *word));
        let counts = paths.iter().map(|path| words(path).filter(is_new).count()).enumerate();
        match counts.rev().max_by_key(|&(_, count)| count).filter(|_| first.len() < 2 * CALLERS_AT_ONCE) {
            Some((at, 1..)) => first.extend(paths.shift_remove_index(at)),
            _ => return first.into_iter().chain(paths).collect(),
        }
    }
}
