//! Running one file as a program, and remembering the last run of each.

use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::devices::device_of;
use super::scheduler::{Earlier, Results, Scheduler};
use super::{Assumptions, JobResult, Kernel, Lists, Step, kernels};
use crate::eval::{Answered, Device, Limit, Machine, Obligation, Program, Record, Statements, Targets};
use crate::hardware::limits;
use crate::ir::{Stmt, StmtKind};
use crate::layout::Dialect;
use crate::library;
use crate::project::{File, Files, Project, Surroundings, Text, lock};
use crate::source::{FileId, Language, Span};

/// The options that results depend on.
#[derive(Debug, Hash)]
pub(crate) struct Settings {
    pub(crate) dialect: Dialect,
    pub(crate) architecture: Option<String>,
    pub(crate) device_memory: Option<u64>,
    pub(crate) rules_off: Vec<&'static str>,
    pub(crate) searches_for_fixes: bool,
    pub(crate) fixes_hints: bool,
    /// Whether values are kept to be listed and drawn, and not only counted.
    pub(crate) keeps_values: bool,
    /// Whether this is the editor's answer to a keystroke, which must not wait for checks of a whole kernel.
    /// The full pass follows once typing pauses.
    pub(crate) is_quick: bool,
    /// The block to keep a recording of.
    pub(crate) traced_block: Option<[u32; 3]>,
}

#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub(crate) path: &'a Path,
    pub(crate) around: Surroundings<'a>,
    pub(crate) project: &'a Project,
    pub(crate) settings: &'a Settings,
    pub(crate) cancelled: &'a AtomicBool,
    /// The file whose `assume` comments count, with further lists of assumptions.
    pub(crate) stating: (&'a Path, Lists<'a>),
    /// If set, only the jobs on the way to these are run.
    pub(crate) routes: Option<&'a [&'a [Step]]>,
    /// The instances on show, if their kernels' other instances may keep the results of the last run.
    pub(crate) shown: &'a [&'a [Step]],
}

#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) file: FileId,
    /// Those of all its files, which are current.
    pub(crate) texts: FxHashMap<FileId, Arc<Text>>,
    pub(crate) top: JobResult,
    pub(crate) kernels: Vec<Kernel>,
    pub(crate) assumptions: Assumptions,
    /// Whether anything in it leads to a kernel library. Otherwise none of it was run.
    pub(crate) is_related: bool,
    /// The paths that were read or looked for.
    pub(crate) paths: Vec<PathBuf>,
    project: u64,
}

impl Run {
    /// The places in `file` at which it determines a layout.
    pub(crate) fn determined_in(&self, file: FileId) -> impl Iterator<Item = Span> {
        let layouts = self.top.subtree().into_iter().flat_map(|job| &job.layouts);
        layouts.filter(move |(span, is_known)| *is_known && span.file == file).map(|(span, _)| *span)
    }
}

/// The latest run of each program under each of the settings. They keep the results of their jobs alive.
#[derive(Debug, Default)]
pub(crate) struct Runs {
    latest: Mutex<FxHashMap<(PathBuf, u64), Arc<Run>>>,
    results: Results,
}

impl Runs {
    /// `None` if the file cannot be read.
    pub(crate) fn get(&self, request: Request) -> Option<Arc<Run>> {
        let Request { path, around, project, settings, stating, routes, shown, .. } = request;
        let key = (
            path.to_owned(),
            FxBuildHasher.hash_one((
                settings,
                stating,
                around.search_paths,
                around.defines,
                routes.is_some(),
            )),
        );
        let is_current = |text: &Arc<Text>| match text.source.path() == around.focus.path()
            || path == around.focus.path()
        {
            true => around.load(text.source.path()).is_ok_and(|now| now.is_same(&text.source)),
            // A project takes its other files to stay as they are.
            false => true,
        };
        let earlier = lock(&self.latest).get(&key).cloned();
        if let Some(run) = earlier.as_ref().filter(|run| run.project == project.serial && routes.is_none())
            && (!run.top.is_provisional || !shown.is_empty())
            && run.texts.values().all(is_current)
        {
            return Some(run.clone());
        }
        let run = Arc::new(self.run(request, earlier.as_deref())?);
        if !request.cancelled.load(Ordering::Relaxed) {
            let replaced = lock(&self.latest).insert(key, run.clone());
            drop(replaced);
        }
        Some(run)
    }

    fn run(&self, request: Request, earlier: Option<&Run>) -> Option<Run> {
        let Request { path, around, project, settings, cancelled, stating: (stating, lists), routes, shown } =
            request;
        let _span = tracing::info_span!("program", path = %path.display()).entered();
        let files = Files::new(around);
        let file = files.load(path).ok()?;
        let language = file.text.source.language();
        let program_in = |language, stated, device| Program {
            device,
            toolchain: library::toolchain(language, settings.dialect),
            files: &files,
            file: file.id,
            architecture: settings.architecture.as_deref(),
            cancelled,
            notes_uses: settings.keeps_values,
            follows_data: !settings.is_quick || settings.traced_block.is_some(),
            stated,
            modules: Default::default(),
        };
        let stating = files.load(stating).ok()?;
        let (mut assumptions, stated) = Assumptions::read(&files, stating, lists);
        let worksheet = program_in(Language::Worksheet, Statements::default(), Device::new(0, true));
        let program_for =
            |device| program_in(language, Machine::new(&worksheet).state(stating.id, stated.clone()), device);
        let implied = (library::toolchain(language, settings.dialect).implied_target)(file)
            .and_then(limits::capability);
        let program = program_for(Device::new(implied.or(Targets::all().most_usual())?, true));

        // In a file that names no kernel library, only what leads to one is worth running.
        let references = project.references(&files, library::module_kind);
        let wants_all = language != Language::Python
            || (stating.id == file.id && !program.stated.all.is_empty())
            || references.imports_kernel_library(file);
        let statements = (0..).zip(&file.module.body).filter(|_| !wants_all);
        let leading = statements.filter(|&(at, _)| {
            !file.index().statements[at as usize].is_import && references.leads_to_kernels(file, at)
        });
        let leading: Vec<Span> = leading.map(|(_, stmt)| stmt.span).collect();
        let is_related = wants_all || !leading.is_empty();

        let mut machine = Machine::new(&program);
        if !is_related {
            tracing::info!("nothing in it leads to a kernel library");
        } else if !routes.is_some_and(|routes| routes.iter().all(|route| device_of(route).is_some())) {
            machine.run_top_level();
        }
        report_unread(file, is_related, machine.trace_mut());
        let (settings_key, routes) = (settings_key(settings, &program), routes.map(<[_]>::to_vec));
        let kernels = kernels::defined_in(file);
        let progress = super::progress::Progress::new(kernels.is_empty());
        let scheduler = Scheduler {
            progress: &progress,
            program: &program,
            settings,
            results: &self.results,
            settings_key,
            routes,
            earlier: earlier.filter(|_| !shown.is_empty()).map(|run| Earlier { top: &run.top, shown }),
        };
        // The helpers in a file of tests are for those alone, and take no other calls.
        let tests = if kernels.is_empty() { tests_in(file) } else { Vec::new() };
        let is_in = |statements: &[Span], function| statements.iter().any(|own| own.contains(function));
        let wanted = |function: Span| {
            (wants_all || is_in(&leading, function)) && (tests.is_empty() || is_in(&tests, function))
        };
        let alike = machine.targets();
        let (top, mut children) = scheduler.finish(machine, file.id, &[], &wanted);
        children.extend(scheduler.for_other_devices(alike, &children, &top, &program_for, &wanted));
        tracing::info!(steps = top.steps, jobs = children.len(), limit = ?top.limit, "evaluated");

        assumptions.look_over(&program.stated, &files);
        Some(Run {
            file: file.id,
            top: scheduler.complete(top, children),
            texts: files.iter().map(|file| (file.id, file.text.clone())).collect(),
            kernels,
            assumptions,
            is_related,
            paths: if settings.keeps_values { files.paths() } else { Vec::new() },
            project: project.serial,
        })
    }
}

/// The top-level statements that are or hold tests, if it is a file in which pytest looks for them.
pub(crate) fn tests_in(file: &File) -> Vec<Span> {
    if !library::holds_tests(file.text.source.path()) {
        return Vec::new();
    }
    let is_test =
        |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Function(it) if library::is_test_name(&it.name));
    let holds_test = |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Class(it) if it.body.iter().any(is_test));
    file.module.body.iter().filter(|stmt| is_test(stmt) || holds_test(stmt)).map(|stmt| stmt.span).collect()
}

fn report_unread(file: &File, is_related: bool, trace: &mut crate::eval::Trace) {
    for (span, message) in file.module.errors.iter().filter(|_| is_related) {
        trace.records.push(Record::unconditional(Obligation::Malformed(message.as_str().into()), *span));
        trace.answers.push(Answered { span: *span, ..Answered::default() });
    }
    if let Some((span, reason)) = &file.module.refusal {
        trace.limit = Some(Limit { calls: vec![*span], reason: reason.clone() });
    }
}

fn settings_key(settings: &Settings, program: &Program) -> u64 {
    let mut key = DefaultHasher::new();
    settings.hash(&mut key);
    for stated in &program.stated.all {
        let function = stated.function.map(|span| program.files.get(span.file).text.pieces.anchor(span));
        let value = program.files.source(stated.value.span.file).snippet(stated.value.span);
        (program.stated.file, &stated.name, value, function).hash(&mut key);
    }
    key.finish()
}
