//! The state of one evaluation.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustc_hash::FxHashMap;

use super::binding::BindingIndex;
use super::function::Frame;
use super::generic::Templates;
use super::import::{Importing, Imports};
use super::inputs::Reads;
use super::stated::Statements;
use super::store::{Frozen, Store};
use super::uncalled::Definitions;
use super::{Compiler, Guard, Job, Launch, Library, Limit, TableId, Toolchain, Trace, Unknown, Value};
use crate::ir::{Name, StmtKind};
use crate::layout::Dialect;
use crate::num::IntType;
use crate::project::Files;
use crate::source::{FileId, Language, Span};

/// Expressions and statements that one job may evaluate, with all that it calls.
pub(super) const MAX_STEPS: u64 = 10_000_000;

/// Where the code being evaluated runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Mode {
    #[default]
    Host,
    /// Host code that is compiled rather than interpreted, such as a `@cute.jit` function.
    Traced,
    Device,
}

/// What all the jobs of one program share. None of them can change what another sees of it.
pub(crate) struct Program<'a> {
    pub(crate) toolchain: Toolchain,
    pub(crate) files: &'a Files<'a>,
    /// The file that is run.
    pub(crate) file: FileId,
    /// The target that the user named, such as `sm_90`.
    pub(crate) architecture: Option<&'a str>,
    /// The GPU that code finds if it asks, where the user named none.
    pub(crate) device: super::Device,
    pub(crate) cancelled: &'a AtomicBool,
    /// Whether to note the values of parameters, and where names are read.
    pub(crate) notes_uses: bool,
    /// Whether kernels leave a script of their accesses and barriers.
    pub(crate) follows_data: bool,
    pub(crate) stated: Statements,
    pub(crate) modules: Modules,
}

/// The imported modules, as far as anything has asked for them.
#[derive(Default)]
pub(crate) struct Modules {
    pub(super) heaps: Frozen,
    pub(super) values: Imports,
    pub(super) calls: super::cached::Calls,
    pub(super) reads: super::inputs::SharedReads,
}

pub(crate) struct Machine<'a> {
    pub(crate) toolchain: Toolchain,
    pub(crate) files: &'a Files<'a>,
    pub(super) program: &'a Program<'a>,
    pub(super) store: Store<'a>,
    pub(super) scope: TableId,
    /// The top level of the program and its namespaces, by their paths.
    pub(super) globals: Arc<FxHashMap<u64, TableId>>,
    /// What libraries note for the length of one job.
    notes: TableId,
    pub(super) frames: Vec<Frame>,
    pub(super) guards: Vec<Guard>,
    pub(super) mode: Mode,
    pub(super) compiler: Option<&'static dyn Compiler>,
    pub(super) launch: Option<Arc<Launch>>,
    /// The target that the code which made this job is written for.
    pub(super) target: Option<&'static str>,
    /// Whether that code or this job has asked for the GPU, which is then the target.
    pub(super) has_asked_device: bool,
    pub(super) statement: Span,
    /// The expression that the current statement assigns to a variable, and that variable.
    pub(super) assigning: Option<(Span, Name)>,
    /// Set when an expression certainly ended its path; the statement around it then ends too.
    pub(super) has_aborted: bool,
    /// Whether a call in the present statement outside any function has met the limit of depth.
    pub(super) is_unwinding: bool,
    pub(super) is_speculative: bool,
    /// Whether some argument was [made up](super::retries) to get here.
    pub(super) is_made_up: bool,
    /// Set while a stated value is worked out, which must not ask for itself.
    pub(super) is_stating: bool,
    /// How many times the loops being unrolled repeat the current statement.
    pub(super) unrolled: usize,
    pub(super) passes: super::loops::Passes,
    /// The headers that have been run.
    pub(super) pasted: Vec<FileId>,
    /// Set if this machine only works out a name of an imported module.
    pub(super) importing: Option<Importing>,
    pub(super) definitions: Definitions,
    /// Set while a function that nothing calls is run to learn about its parameters.
    pub(super) survey: Option<Box<super::Survey>>,
    /// Set while such a function is run with an example.
    pub(super) needed: Option<Box<super::retries::Needed>>,
    pub(super) templates: Templates,
    /// How many classes are being laid out, each for a field of the last.
    pub(crate) open_classes: usize,
    pub(super) trace: Trace,
    pub(super) play: Option<Box<super::script::Play>>,
    /// The variables that lie in shared memory, each with its scope.
    pub(super) shared_variables: Vec<(TableId, Name, crate::view::Tensor)>,
    pub(super) jobs: Vec<Job<'a>>,
    /// If there are any, the job ends once it has left these: each a function, and how many calls of it come before.
    pub(super) awaited: Vec<(Name, u32)>,
    pub(super) reads: Reads,
    /// The machine as it was before its job, which is what those reads were of.
    pub(super) start: Option<Box<Machine<'a>>>,
    pub(super) binding_index: BindingIndex,
    pub(super) max_steps: u64,
    /// The steps that had been taken when the current statement outside any function began.
    pub(super) host_start: u64,
}

impl Program<'_> {
    pub(crate) fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }
}

impl<'a> Machine<'a> {
    pub(crate) fn new(program: &'a Program<'a>) -> Machine<'a> {
        let mut machine = Machine::over(program, Store::new(&program.modules.heaps));
        machine.scope = machine.new_global(0, None);
        machine
    }

    pub(super) fn over(program: &'a Program<'a>, mut store: Store<'a>) -> Machine<'a> {
        let notes = store.new_table(None);
        Machine {
            toolchain: program.toolchain,
            files: program.files,
            program,
            store,
            scope: notes,
            globals: Arc::default(),
            notes,
            frames: Vec::new(),
            guards: Vec::new(),
            mode: Mode::Host,
            compiler: None,
            launch: None,
            target: None,
            has_asked_device: false,
            statement: Span::default(),
            assigning: None,
            has_aborted: false,
            is_unwinding: false,
            is_speculative: false,
            is_made_up: false,
            is_stating: false,
            unrolled: 1,
            passes: Default::default(),
            pasted: Vec::new(),
            importing: None,
            definitions: Definitions::default(),
            survey: None,
            needed: None,
            templates: Templates::default(),
            open_classes: 0,
            trace: Trace::default(),
            play: None,
            shared_variables: Vec::new(),
            jobs: Vec::new(),
            awaited: Vec::new(),
            reads: Reads::default(),
            start: None,
            binding_index: BindingIndex::default(),
            max_steps: MAX_STEPS,
            host_start: 0,
        }
    }

    /// A machine that sees all that this one does now, and shares nothing with it that can change.
    pub(super) fn fork(&self) -> Machine<'a> {
        Machine {
            scope: self.scope,
            globals: self.globals.clone(),
            mode: self.mode,
            compiler: self.compiler,
            launch: self.launch.clone(),
            target: self.implied_target(),
            has_asked_device: self.has_asked_device,
            is_speculative: self.is_speculative,
            is_made_up: self.is_made_up,
            templates: self.templates.fork(),
            ..Machine::over(self.program, self.store.fork())
        }
    }

    /// Runs the top level of the program's file.
    pub(crate) fn run_top_level(&mut self) {
        let file = self.files.get(self.program.file);
        self.definitions.are_noted = true;
        self.target = (self.toolchain.implied_target)(file);
        self.pasted.push(file.id);
        for stmt in &file.module.body {
            let has_failed = self.execute_alone(stmt) == super::stmt::Flow::Abort;
            // One failing statement must not hide the rest, unless it says that the program is not for this GPU.
            let is_for_others =
                has_failed && self.has_asked_device && self.targets() != super::Targets::all();
            if is_for_others && matches!(stmt.kind, StmtKind::Assert(_) | StmtKind::If(..)) {
                self.definitions = Definitions::default();
                break;
            }
        }
    }

    pub(super) fn new_global(&mut self, path: u64, parent: Option<TableId>) -> TableId {
        let table = self.store.new_table(parent);
        self.store.table_mut(table).path = Some(path);
        self.store.capture(table);
        Arc::make_mut(&mut self.globals).insert(path, table);
        table
    }

    pub(crate) fn dialect(&self) -> Dialect {
        self.toolchain.dialect
    }

    pub(crate) fn language(&self) -> Language {
        self.toolchain.language
    }

    pub(crate) fn mode(&self) -> Mode {
        self.mode
    }

    pub(crate) fn compiler(&self) -> Option<&'static dyn Compiler> {
        self.compiler
    }

    /// The target that the user named, or else the GPU that the code has asked for, or the one that it is written for.
    pub(crate) fn architecture(&self) -> Option<&'a str> {
        let asked = self.has_asked_device.then_some(&*self.program.device.name);
        self.program.architecture.or(asked).or_else(|| self.implied_target())
    }

    /// The outermost code that has a target decides, since a helper may serve several.
    pub(super) fn implied_target(&self) -> Option<&'static str> {
        let mut files = self.frames.iter().map(|frame| self.files.get(frame.function.span.file));
        self.target.or_else(|| files.find_map(self.toolchain.implied_target))
    }

    /// The GPUs for which this job, as far as it has run, would go the same way.
    pub(crate) fn targets(&self) -> super::Targets {
        let alike = self.reads.values().filter_map(|read| {
            if let super::inputs::Read::Device(alike) = read { Some(*alike) } else { None }
        });
        alike.fold(super::Targets::all(), super::Targets::intersection)
    }

    /// Whether the code at `span` is being run as a program, and not merely imported.
    pub(crate) fn is_program(&self, span: Span) -> bool {
        span.file == self.program.file && self.importing.is_none()
    }

    /// Differs for each time that the code at `span` is run, and is the same in each run of the program.
    pub(crate) fn key_of_this_moment(&self, span: Span) -> u64 {
        let mut key = super::Fingerprint::new(self);
        self.calls().chain([span]).for_each(|call| key.code(call));
        key.data(self.steps());
        key.finish().meaning
    }

    /// The source text at `span`, for a label.
    pub(crate) fn snippet(&self, span: Span) -> &'a str {
        self.files.source(span.file).snippet(span)
    }

    /// The name to which the current statement assigns the expression at `span`, as in `m = f()`.
    pub(crate) fn assigned_name(&self, span: Span) -> Option<&str> {
        self.assigning
            .as_ref()
            .filter(|(value, _)| value.contains(span) && value.start == span.start)
            .map(|(_, name)| &**name)
    }

    /// Whether `span` lies in the value that is being assigned to the variable `name`.
    pub(crate) fn is_part_of(&self, name: &str, span: Span) -> bool {
        self.assigning.as_ref().is_some_and(|(value, own)| value.contains(span) && **own == *name)
    }

    /// The first answer of a library.
    pub(super) fn ask<T>(
        &mut self,
        mut question: impl FnMut(&dyn Library, &mut Self) -> Option<T>,
    ) -> Option<T> {
        let compiler = self.compiler.map(|compiler| compiler as &dyn Library);
        compiler
            .into_iter()
            .chain(self.toolchain.libraries.iter().copied())
            .find_map(|library| question(library, self))
    }

    /// What a library has noted under `name` in this job.
    pub(crate) fn noted(&self, name: &str) -> Option<&Value> {
        self.store.get(self.notes, name)
    }

    /// Notes `value` for the rest of the job. Branches do not take it back.
    pub(crate) fn note(&mut self, name: impl Into<Name>, value: Value) {
        self.store.set_for_good(self.notes, name.into(), value);
    }

    /// A table for a library's mutable object. Branches and loops join what is written to it.
    pub(crate) fn new_table(&mut self) -> TableId {
        self.store.new_table(None)
    }

    pub(crate) fn field(&self, table: TableId, name: &str) -> Option<&Value> {
        self.store.get(table, name)
    }

    pub(crate) fn fields(&self, table: TableId) -> Vec<(Name, Value)> {
        self.store.entries(table).map(|(name, value)| (name.clone(), value.clone())).collect()
    }

    pub(crate) fn set_field(&mut self, table: TableId, name: impl Into<Name>, value: Value) {
        self.store.set(table, name.into(), value);
    }

    /// Runs `body` as code of another mode.
    pub(crate) fn in_mode<T>(&mut self, mode: Mode, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.mode, mode);
        let result = body(self);
        self.mode = outer;
        result
    }

    pub(crate) fn without_compiler<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let compiler = self.compiler.take();
        let result = run(self);
        self.compiler = compiler;
        result
    }

    /// The current launch. Device code that nothing launches gets one of unknown size.
    pub(crate) fn launch(&mut self, index_type: IntType) -> Arc<Launch> {
        let unknown = || Launch::new([None, None, None], [None, None, None], index_type, Span::default());
        let launch = self.launch.get_or_insert_with(|| Arc::new(unknown())).clone();
        if let Some(play) = &mut self.play {
            play.sample.take_as_width(&launch.block[0]);
        }
        launch
    }

    /// Ends the current path, as `sys.exit()` does.
    pub(crate) fn abort(&mut self) {
        self.has_aborted = true;
    }

    /// Whether the expression being evaluated has ended the current path.
    pub(crate) fn has_aborted(&self) -> bool {
        self.has_aborted
    }

    /// Runs code that a library calls at some later time. What it writes, checks or raises does not reach the caller.
    pub(crate) fn aside(&mut self, run: impl FnOnce(&mut Self)) {
        let had_aborted = self.has_aborted;
        self.try_path(|machine| (super::stmt::Flow::Next, run(machine)));
        self.has_aborted = had_aborted;
    }

    /// Runs code whose exceptions the language catches. `None` if it certainly raises one.
    pub(crate) fn unless_it_raises<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let had_aborted = std::mem::take(&mut self.has_aborted);
        let result = run(self);
        (!std::mem::replace(&mut self.has_aborted, had_aborted)).then_some(result)
    }

    /// Whether this job has launched a kernel or entered compiled code.
    pub(crate) fn has_left_jobs(&self) -> bool {
        !self.jobs.is_empty()
    }

    /// The steps that this job has taken.
    pub(super) fn steps(&self) -> u64 {
        self.trace.steps
    }

    /// Whether the steps have run out. Values are then no longer to be trusted, so nothing more is recorded.
    pub(super) fn is_spent(&self) -> bool {
        self.steps() > self.max_steps || self.is_past_host_budget()
    }

    /// Pays for `steps` of work. An error means that the job must wind down.
    pub(crate) fn spend(&mut self, steps: u64) -> Result<(), Unknown> {
        self.trace.steps =
            if self.program.is_cancelled() { u64::MAX } else { self.steps().saturating_add(steps) };
        if self.steps() > self.max_steps {
            return Err(
                self.give_up(format!("evaluation took more than {} steps, the limit", self.max_steps))
            );
        } else if self.is_past_host_budget() {
            return Err(self.give_up_host_code());
        }
        Ok(())
    }

    /// Notes that part of the code goes unevaluated.
    pub(super) fn give_up(&mut self, reason: String) -> Unknown {
        let unknown = Unknown::because(reason.as_str());
        if self.trace.limit.is_none() && self.max_steps > 0 {
            self.trace.limit = Some(Limit { calls: self.calls().chain([self.statement]).collect(), reason });
        }
        unknown
    }

    /// The calls in this job that led here, outermost first.
    pub(super) fn calls(&self) -> impl Iterator<Item = Span> {
        self.frames.iter().filter(|frame| !frame.starts_job).map(|frame| frame.call)
    }
}

/// Runs `body` with room for another level of recursion, whatever the thread's stack size.
pub(super) fn with_stack<T>(body: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(512 * 1024, 4 * 1024 * 1024, body)
}
