//! Analysing a text among the files around it: their settings, its imports, and the editor's unsaved texts.

use std::collections::{BTreeMap, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use stridewise_core::{Analysis, Engine, Language, LoadError, Loader, Options, Project, Source};

use crate::cache::{Cache, Stamp, lock};
use crate::compile_commands::{CompileCommands, PLACES};
use crate::paths::files_in;
use crate::project::Extent;
use crate::settings::FILE_NAMES;
use crate::{Baseline, Error, Settings, TextFile, absolute, environment};

/// The stack for a thread that analyses: as much as a main thread has, since the engine recurses over the
/// user's code.
pub const STACK_BYTES: usize = 8 << 20;

/// The engine, with the files and settings that it has read. Share one between threads, and keep it: a file
/// is read again only when it has changed.
#[derive(Debug, Default)]
pub struct Workspace {
    engine: Engine,
    sources: Cache<Source>,
    settings: Cache<Option<Arc<Settings>>>,
    baselines: Cache<Arc<Baseline>>,
    compile_commands: Cache<Arc<CompileCommands>>,
    /// Settings that take the place of any found beside the files.
    stated_settings: Option<Arc<Settings>>,
    /// Set if files are taken to stay as they are, so that analyses can share what they learn of a project.
    projects: Option<Mutex<HashMap<ProjectKey, Arc<Project>>>>,
    /// For a folder of an installed package, whether any of its files imports a kernel library.
    kernel_folders: Mutex<HashMap<PathBuf, bool>>,
    unsaved: Mutex<HashMap<PathBuf, (Stamp, Source)>>,
    edits: AtomicU64,
}

/// What a project is made of, with its drivers and its search paths.
type ProjectKey = (Extent, Option<Vec<PathBuf>>, Vec<PathBuf>);

/// The files that an analysis read or looked for, as they were then.
#[derive(Clone, Debug, Default)]
pub struct Inputs(BTreeMap<PathBuf, Stamp>);

impl Inputs {
    /// Adds those of another analysis.
    pub fn extend(&mut self, other: Inputs) {
        self.0.extend(other.0);
    }
}

impl Workspace {
    /// A workspace in which each file follows the nearest settings file above it.
    pub fn new() -> Self {
        Self::default()
    }

    /// A workspace in which every file follows the settings at `path`, read as if they lay in the current
    /// folder.
    pub fn with_settings(path: &Path) -> Result<Self, Error> {
        let settings = Settings::parse(&TextFile::read(path)?, &absolute(Path::new(".")))?;
        let settings =
            settings.ok_or_else(|| Error::malformed(path, "", 0, "there is no `[tool.stridewise]`"))?;
        Ok(Workspace { stated_settings: Some(Arc::new(settings)), ..Self::default() })
    }

    /// The same workspace, for one run over many files that nothing else changes meanwhile.
    #[must_use]
    pub fn for_one_run(self) -> Self {
        Workspace { projects: Some(Mutex::default()), ..self }
    }

    /// Analyses `source` under its project's settings, after `adjust` has had its say. Its path should come
    /// from [`absolute`], so that imports can be looked for above it.
    pub fn analyze(&self, source: &Source, adjust: impl FnOnce(&mut Options)) -> Result<Analysis, Error> {
        let reader = self.reader();
        let settings = reader.settings(source.path())?;
        let mut options = settings.options(source.path());
        options.project = self.project(source, &settings);
        adjust(&mut options);
        reader.analyze(source, &options)
    }

    /// The files among which the callers of `source` are looked for, if it can have any.
    pub fn project(&self, source: &Source, settings: &Settings) -> Option<Arc<Project>> {
        if !matches!(source.language(), Language::Python | Language::Cpp) {
            return None;
        }
        let extent = Extent::around(source.path());
        let new = || Arc::new(extent.project(settings.drivers.as_deref()));
        let Some(projects) = &self.projects else { return Some(new()) };
        let key = (extent.clone(), settings.drivers.clone(), settings.options(source.path()).search_paths);
        Some(lock(projects).entry(key).or_insert_with(new).clone())
    }

    /// The steps of [`analyze`](Self::analyze) one by one, with a record of what they read.
    pub fn reader(&self) -> Reader<'_> {
        Reader { workspace: self, inputs: Mutex::default(), installed: Mutex::default() }
    }

    /// Has imports of this path read `source`, whatever the disk holds.
    pub fn set_unsaved(&self, source: Source) {
        let stamp = Stamp::Unsaved(self.edits.fetch_add(1, Ordering::Relaxed));
        lock(&self.unsaved).insert(source.path().to_owned(), (stamp, source));
    }

    /// Has imports of `path` read the disk again.
    pub fn forget_unsaved(&self, path: &Path) {
        lock(&self.unsaved).remove(path);
    }

    /// Whether any of `inputs` has changed, appeared or gone.
    pub fn has_changed(&self, inputs: &Inputs) -> bool {
        inputs.0.iter().any(|(path, stamp)| self.stamp(path) != *stamp)
    }

    fn is_kernel_folder(&self, folder: &Path) -> bool {
        let imports_one = |path: &PathBuf| {
            let read = || TextFile::read(path).map(|file| Source::new(path, Language::Python, file.text()));
            Language::of_path(path) == Some(Language::Python)
                && read().is_ok_and(|it| self.engine.imports_kernel_library(&it))
        };
        *lock(&self.kernel_folders)
            .entry(folder.into())
            .or_insert_with(|| files_in(folder).iter().any(imports_one))
    }

    fn stamp(&self, path: &Path) -> Stamp {
        lock(&self.unsaved).get(path).map_or_else(|| Stamp::on_disk(path), |(stamp, _)| *stamp)
    }
}

/// Reads for one analysis, and remembers what it read.
#[derive(Debug)]
pub struct Reader<'a> {
    workspace: &'a Workspace,
    inputs: Mutex<Inputs>,
    /// The search paths that come from the Python environment, and not from the user.
    installed: Mutex<Vec<PathBuf>>,
}

impl Reader<'_> {
    /// The settings for the file at `path`: those of the nearest folder above it that has any.
    pub fn settings(&self, path: &Path) -> Result<Arc<Settings>, Error> {
        if let Some(settings) = &self.workspace.stated_settings {
            return Ok(settings.clone());
        }
        for folder in absolute(path).ancestors().skip(1) {
            for file in FILE_NAMES.map(|name| folder.join(name)) {
                let stamp = self.stamp(&file);
                let read = || Ok(Settings::parse(&TextFile::read(&file)?, folder)?.map(Arc::new));
                if stamp != Stamp::Missing
                    && let Some(settings) = self.workspace.settings.get::<Error>(&file, stamp, read)?
                {
                    return Ok(settings);
                }
            }
        }
        Ok(Arc::default())
    }

    /// The baseline at `path`.
    pub fn baseline(&self, path: &Path) -> Result<Arc<Baseline>, Error> {
        let whole = absolute(path);
        self.workspace.baselines.get(&whole, self.stamp(&whole), || Baseline::read(path).map(Arc::new))
    }

    /// Analyses `source`. A panic in the engine comes back as an error, so that one file cannot stop the rest.
    pub fn analyze(&self, source: &Source, options: &Options) -> Result<Analysis, Error> {
        let mut options = options.clone();
        if source.language() == Language::Python {
            let mut folders = environment::package_folders(source.path());
            folders.retain(|folder| !options.search_paths.contains(folder));
            options.search_paths.extend_from_slice(&folders);
            *lock(&self.installed) = folders;
        } else if source.language() == Language::Cpp
            && let Some(commands) = self.compile_commands(source.path())?
        {
            commands.apply(&absolute(source.path()), &mut options);
        }
        let analyze = || {
            #[cfg(debug_assertions)]
            if std::env::var("STRIDEWISE_TEST_PANIC").is_ok_and(|word| source.text().contains(&word)) {
                panic!("the test asked for a panic");
            }
            self.workspace.engine.analyze(source, &options, self)
        };
        match catch_unwind(AssertUnwindSafe(analyze)) {
            Ok(analysis) => Ok(analysis?),
            Err(panic) => {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let message = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
                Err(Error::Internal { path: source.path().to_owned(), message: message.to_owned() })
            }
        }
    }

    /// The nearest database above the file at `path`.
    fn compile_commands(&self, path: &Path) -> Result<Option<Arc<CompileCommands>>, Error> {
        let path = absolute(path);
        let mut files = path.ancestors().skip(1).flat_map(|folder| PLACES.map(|place| folder.join(place)));
        let Some(file) = files.find(|file| self.stamp(file) != Stamp::Missing) else { return Ok(None) };
        let read = || CompileCommands::read(&file).map(Arc::new);
        self.workspace.compile_commands.get(&file, self.stamp(&file), read).map(Some)
    }

    /// What has been read or looked for, to give to [`Workspace::has_changed`].
    pub fn into_inputs(self) -> Inputs {
        self.inputs.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// Of installed packages only those built on the CuTe DSL are read. Following the others would parse
    /// thousands of files that make no layouts.
    fn is_unrelated_package(&self, path: &Path) -> bool {
        let root = lock(&self.installed).iter().find(|folder| path.starts_with(folder)).cloned();
        root.zip(path.parent()).is_some_and(|(root, folder)| {
            !path.starts_with(root.join("cutlass")) && !self.workspace.is_kernel_folder(folder)
        })
    }

    /// Taken before the file is read, so that a change during the analysis shows afterwards.
    fn stamp(&self, path: &Path) -> Stamp {
        *lock(&self.inputs).0.entry(path.to_owned()).or_insert_with(|| self.workspace.stamp(path))
    }
}

impl Loader for Reader<'_> {
    fn load(&self, path: &Path) -> Result<Source, LoadError> {
        let path = absolute(path);
        let stamp = self.stamp(&path);
        if let Some((_, source)) = lock(&self.workspace.unsaved).get(&path) {
            return Ok(source.clone());
        }
        if stamp == Stamp::Missing || self.is_unrelated_package(&path) {
            return Err(LoadError::NotFound);
        }
        self.workspace.sources.get(&path, stamp, || {
            let file = TextFile::read(&path).map_err(|error| LoadError::Unreadable(error.to_string()))?;
            // Only `#include` can name a file with some other extension.
            Ok(Source::new(&path, Language::of_path(&path).unwrap_or(Language::Cpp), file.text()))
        })
    }
}
