//! Running an analysis.

use std::path::Path;
use std::sync::Arc;

use super::files::Texts;
use super::parse_cache::ParseCache;
use super::report::Reporter;
use super::stated::{self, Assumptions};
use super::{Analysis, Configuration, Options};
use crate::eval::{Answered, Machine, Obligation, Record};
use crate::library;
use crate::source::Source;

/// Supplies the files that a text imports or includes, since the engine reads no disk itself.
pub trait Loader: Sync {
    /// The text at `path`.
    fn load(&self, path: &Path) -> Result<Source, LoadError>;
}

/// Why a [`Loader`] has no text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LoadError {
    /// There is no such file; the engine may try another place.
    NotFound,
    /// There is one, but it cannot be read, for this reason.
    Unreadable(String),
}

/// The loader for a text that stands alone.
#[derive(Clone, Copy, Debug)]
pub struct NoFiles;

impl Loader for NoFiles {
    fn load(&self, _: &Path) -> Result<Source, LoadError> {
        Err(LoadError::NotFound)
    }
}

/// The analysis was stopped through [`Options::cancel`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the analysis was cancelled")]
pub struct Cancelled;

/// Analyses texts, and remembers the parsed form of imported files. Share one between threads.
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
        stated::merged(each.collect::<Result<_, _>>()?).map_or_else(|| with(None), Ok)
    }

    fn analyze_with(
        &self,
        source: &Source,
        options: &Options,
        configuration: Option<&Configuration>,
        loader: &dyn Loader,
    ) -> Result<Analysis, Cancelled> {
        let mut texts = Texts::new(&self.cache, loader, &options.search_paths);
        texts.includes.capability = options
            .architecture
            .as_deref()
            .and_then(|name| name.trim_matches(|c: char| !c.is_ascii_digit()).parse().ok());
        let (file, module) = texts.open(source);
        let drivers: Vec<_> = options.drivers.iter().filter_map(|path| texts.driver(path)).collect();
        if configuration.is_none() {
            texts.isolate_if_unrelated(source, &drivers);
        }
        let mut toolchain = library::toolchain(source.language(), options.dialect);
        if texts.unrelated.is_some() {
            // Its `complement` or `Tensor` is not CuTe's.
            toolchain.gives_layout = |_| false;
        }
        let mut assumptions = Assumptions::read(&mut texts, file, &module, configuration);

        let mut machine = Machine::new(toolchain, &mut texts, options.cancel.flag());
        machine.architecture =
            options.architecture.as_deref().or_else(|| library::implied_architecture(source));
        machine.take_stated(std::mem::take(&mut assumptions.stated));
        let mut trace = machine.run(file, &module, &drivers);
        let in_settings = assumptions.report(&mut trace, &texts, &module);
        for (span, message) in module.errors.iter().filter(|_| texts.unrelated.is_none()) {
            trace.records.push(Record::unconditional(Obligation::Malformed(message.as_str().into()), *span));
            trace.answers.push(Answered { span: *span, ..Answered::default() });
        }
        if let Some((span, reason)) = &module.refusal {
            trace.incomplete = Some(format!("line {}: {reason}", source.position(span.start as usize).line));
        }

        let reporter = Reporter { texts: &texts, file, module: Arc::clone(&module), toolchain, options };
        let mut analysis = reporter.analysis(trace);
        let mut at_the_top = analysis.diagnostics.iter_mut().filter(|found| found.location.bytes == (0..0));
        if let Some(found) = at_the_top.find(|found| found.code == "invalid-directive") {
            found.related = in_settings;
        }
        if options.cancel.is_cancelled() { Err(Cancelled) } else { Ok(analysis) }
    }

    /// Parses `source` and nothing more, as a baseline for timings. Returns its number of statements.
    #[doc(hidden)]
    pub fn parse(&self, source: &Source) -> usize {
        Texts::new(&self.cache, &NoFiles, &[]).open(source).1.body.len()
    }
}
