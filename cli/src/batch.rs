//! Doing one job on many files, on all cores, so that a file that fails does not stop the others.

use std::collections::{BTreeSet, HashSet};
use std::error::Error;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use stridewise_core::Analysis;
use stridewise_host::{Document, STACK_BYTES, Workspace, absolute, walk};

use crate::project::{ProjectArgs, warn_of_idle};
use crate::{Status, terminal};

/// A shorter run shows no progress bar.
const PROGRESS_DELAY: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub(crate) struct FileArgs {
    /// Files and folders, or - for standard input [default: the current folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Read standard input under this name, which gives its language, imports and settings
    #[arg(long, value_name = "PATH")]
    stdin_filename: Option<PathBuf>,
    /// Also read hidden files and those that a .gitignore names
    #[arg(long)]
    no_ignore: bool,
}

/// One file to work on.
pub(crate) struct Target {
    /// As the user named it.
    pub(crate) path: PathBuf,
    pub(crate) is_stdin: bool,
    /// Whether it was only found in a folder.
    is_found: bool,
}

impl Target {
    /// The file itself, whichever link led to it.
    pub(crate) fn real_path(&self) -> PathBuf {
        self.path.canonicalize().unwrap_or_else(|_| absolute(&self.path))
    }
}

/// The files that the arguments name, and what went wrong with any of them.
pub(crate) struct Batch {
    pub(crate) workspace: Workspace,
    pub(crate) excluded: usize,
    targets: Vec<Target>,
    failures: Vec<String>,
    /// The limits met by files that nobody named and that hold no kernel code, which fail nothing.
    notes: Vec<String>,
    /// Of the names in `--assume`, those that have had no effect on any file so far.
    idle_assumptions: Vec<String>,
}

impl FileArgs {
    pub(crate) fn reads_stdin(&self) -> bool {
        self.paths().contains(&Path::new("-"))
    }

    fn paths(&self) -> Vec<&Path> {
        match self.paths.as_slice() {
            [] => vec![Path::new(if self.stdin_filename.is_some() { "-" } else { "." })],
            paths => paths.iter().map(PathBuf::as_path).collect(),
        }
    }

    fn targets(&self, path: &Path) -> Vec<Result<Target, Box<dyn Error>>> {
        if path == Path::new("-") {
            let unnamed = "standard input needs --stdin-filename, such as kernel.py, to tell its language";
            let path = self.stdin_filename.clone().ok_or_else(|| unnamed.into());
            return vec![path.map(|path| Target { path, is_stdin: true, is_found: false })];
        }
        if !path.is_dir() {
            return vec![Ok(Target { path: path.to_owned(), is_stdin: false, is_found: false })];
        }
        let tidy = |file: PathBuf| file.strip_prefix(".").map_or(file.clone(), Path::to_owned);
        let found = walk(path, self.no_ignore)
            .map(|file| Ok(Target { path: tidy(file?), is_stdin: false, is_found: true }));
        found.collect()
    }
}

impl Batch {
    pub(crate) fn gather(files: &FileArgs, project: &ProjectArgs) -> Result<Self, Box<dyn Error>> {
        if files.stdin_filename.is_some() && !files.reads_stdin() {
            return Err("--stdin-filename names standard input, so - must be among the paths".into());
        }
        let workspace = project.workspace()?.for_one_run();
        let (mut targets, mut failures, mut excluded) = (Vec::new(), Vec::new(), 0);
        let (mut seen, mut configurations) = (HashSet::new(), BTreeSet::new());
        let reader = workspace.reader();
        for target in files.paths().into_iter().flat_map(|path| files.targets(path)) {
            match target.and_then(|target| Ok((reader.settings(&target.path)?, target))) {
                // Standard input is never excluded: `--fix` must give it back.
                Ok((settings, target)) if !target.is_stdin && settings.excludes(&target.path) => {
                    excluded += 1
                }
                Ok((_, target)) if !seen.insert((target.is_stdin, target.real_path())) => {}
                Ok((settings, target)) => {
                    configurations.extend(settings.configuration_names().map(str::to_owned));
                    targets.push(target);
                }
                Err(error) => failures.push(error.to_string()),
            }
        }
        if targets.is_empty() && failures.is_empty() && excluded == 0 {
            return Err("found no file to read; --no-ignore also reads hidden and ignored ones".into());
        }
        if !targets.is_empty() {
            project.check_configuration(configurations.iter().map(String::as_str))?;
        }
        let idle_assumptions = project.assumed_names();
        Ok(Batch { workspace, excluded, targets, failures, notes: Vec::new(), idle_assumptions })
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.targets.iter().map(|target| &*target.path)
    }

    /// The results of `job`, in the order of the files. It also returns the file's analysis, of which only
    /// whether it was cut short is kept, so that memory does not grow with the number of files.
    pub(crate) fn run<T: Send>(
        &mut self,
        job: impl Fn(&Workspace, &Target, Document) -> Result<(T, Analysis), stridewise_host::Error> + Sync,
    ) -> Result<Vec<T>, Box<dyn Error>> {
        let progress = progress_bar(self.targets.len())?;
        let idle = Mutex::new(&mut self.idle_assumptions);
        let one = |target: &Target| {
            let path = &target.path;
            let document =
                if target.is_stdin { Document::from_reader(path, io::stdin()) } else { Document::open(path) };
            let outcome = match document.and_then(|document| job(&self.workspace, target, document)) {
                Ok((result, analysis)) => {
                    idle.lock()
                        .unwrap_or_else(PoisonError::into_inner)
                        .retain(|name| analysis.idle_assumptions.contains(name));
                    let stopped = |why| format!("{} was not analysed to the end: {why}", path.display());
                    let matters = !(target.is_found && analysis.is_unrelated);
                    (Some(result), analysis.incomplete.map(|why| (stopped(why), matters)))
                }
                Err(error) => (None, Some((error.to_string(), true))),
            };
            progress(path);
            outcome
        };
        let outcomes: Vec<_> = if let [target] = self.targets.as_slice() {
            vec![one(target)]
        } else {
            let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build()?;
            pool.install(|| self.targets.par_iter().with_max_len(1).map(one).collect())
        };
        let (results, failures): (Vec<_>, Vec<_>) = outcomes.into_iter().unzip();
        for (failure, matters) in failures.into_iter().flatten() {
            if matters { &mut self.failures } else { &mut self.notes }.push(failure);
        }
        Ok(results.into_iter().flatten().collect())
    }

    /// Prints each distinct failure once: a broken settings file fails every file under it.
    pub(crate) fn report_failures(&self) -> Status {
        for note in &self.notes {
            terminal::remark(&format!("note: {}; it uses no kernel library\n", terminal::one_line(note)));
        }
        if self.failures.is_empty() {
            warn_of_idle(&self.idle_assumptions);
        }
        let mut seen = HashSet::new();
        for failure in self.failures.iter().filter(|failure| seen.insert(*failure)) {
            terminal::error(terminal::one_line(failure));
        }
        if self.failures.is_empty() { Status::Clean } else { Status::Failed }
    }

    pub(crate) fn failures(&self) -> &[String] {
        &self.failures
    }
}

/// A function to call after each file. The bar shows only on a terminal, and clears when it is dropped.
fn progress_bar(files: usize) -> Result<impl Fn(&Path) + Sync, Box<dyn Error>> {
    let style = ProgressStyle::with_template("[{bar:24}] {pos}/{len} {wide_msg}")?.progress_chars("=> ");
    let bar = ProgressBar::new(files as u64).with_style(style);
    let done = AtomicU64::new(1);
    Ok(move |path: &Path| {
        let done = done.fetch_add(1, Ordering::Relaxed);
        if bar.elapsed() > PROGRESS_DELAY {
            bar.set_position(done);
            bar.set_message(terminal::one_line(&path.to_string_lossy()));
        }
    })
}
