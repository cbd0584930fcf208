//! The state of one evaluation.

use std::any::{Any, TypeId};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use rustc_hash::FxHashMap;

use super::binding::BindingIndex;
use super::budget::{Account, Budget};
use super::function::Frame;
use super::stated::Statements;
use super::store::Store;
use super::uncalled::Definitions;
use super::{Files, Guard, Launch, Library, TableId, Toolchain, Trace, Unknown, Value};
use crate::ir::{Module, Name};
use crate::layout::Dialect;
use crate::num::IntType;
use crate::source::{FileId, Language, Span};

/// Where the code being evaluated runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mode {
    #[default]
    Host,
    /// Host code that is compiled rather than interpreted, such as a `@cute.jit` function.
    Traced,
    Device,
}

pub(crate) struct Machine<'a> {
    pub(crate) toolchain: Toolchain,
    pub(crate) files: &'a mut dyn Files,
    /// The target that the user named, such as `sm_90`.
    pub(crate) architecture: Option<&'a str>,
    pub(super) cancelled: &'a AtomicBool,
    /// The file whose names are listed.
    pub(super) focus: FileId,
    /// The files that are run as programs: the drivers, then the focus.
    pub(super) programs: Vec<FileId>,
    pub(super) store: Store,
    pub(super) scope: TableId,
    pub(super) frames: Vec<Frame>,
    pub(super) guards: Vec<Guard>,
    pub(super) mode: Mode,
    pub(super) launch: Option<Arc<Launch>>,
    pub(super) statement: Span,
    /// Set when an expression certainly ended its path; the statement around it then ends too.
    pub(super) has_aborted: bool,
    pub(super) is_speculative: bool,
    /// How many times the loops being unrolled repeat the current statement.
    pub(super) unrolled: usize,
    pub(super) passes: super::loops::Passes,
    pub(super) modules: FxHashMap<FileId, TableId>,
    pub(super) definitions: Definitions,
    pub(super) templates: super::generic::Templates,
    /// How many classes are being laid out, each for a field of the last.
    pub(crate) open_classes: usize,
    pub(super) stated: Statements,
    pub(super) trace: Trace,
    pub(super) record_counts: FxHashMap<Span, u32>,
    pub(super) binding_index: BindingIndex,
    pub(super) budget: Budget,
    library_state: FxHashMap<TypeId, Box<dyn Any>>,
}

impl<'a> Machine<'a> {
    pub(crate) fn new(
        toolchain: Toolchain,
        files: &'a mut dyn Files,
        cancelled: &'a AtomicBool,
    ) -> Machine<'a> {
        let mut store = Store::default();
        Machine {
            toolchain,
            files,
            architecture: None,
            cancelled,
            focus: FileId::default(),
            programs: Vec::new(),
            scope: store.new_table(None),
            store,
            frames: Vec::new(),
            guards: Vec::new(),
            mode: Mode::Host,
            launch: None,
            statement: Span::default(),
            has_aborted: false,
            is_speculative: false,
            unrolled: 1,
            passes: Default::default(),
            modules: FxHashMap::default(),
            definitions: Definitions::default(),
            templates: Default::default(),
            open_classes: 0,
            stated: Statements::default(),
            trace: Trace::default(),
            record_counts: FxHashMap::default(),
            binding_index: BindingIndex::default(),
            budget: Budget::default(),
            library_state: FxHashMap::default(),
        }
    }

    /// Runs `module` as a program, then the `drivers` that may call into it, and last each of its
    /// functions that nothing called.
    pub(crate) fn run(mut self, file: FileId, module: &Module, drivers: &[(FileId, Arc<Module>)]) -> Trace {
        self.focus = file;
        self.programs = drivers.iter().map(|(driver, _)| *driver).chain([file]).collect();
        self.run_module(file, module);
        for (driver, module) in drivers {
            match self.language() {
                Language::Cpp => self.run_includer(*driver, module),
                _ => _ = self.on_account(Account::Drivers, |machine| machine.run_module(*driver, module)),
            }
        }
        // Stated inputs say how the file is used, which a driver run on unknowns would only blur.
        if self.has_stated_inputs() && self.language() == Language::Python {
            self.run_uncalled(file);
        }
        if !self.has_used_stated_inputs() || self.language() != Language::Python {
            for program in self.programs.clone() {
                let is_driver = program != file && self.language() == Language::Python;
                let account = if is_driver { Account::Drivers } else { Account::Own };
                self.on_account(account, |machine| machine.run_uncalled(program));
            }
        }
        while self.run_unused_templates() {
            self.run_uncalled(file);
        }
        self.finish_stated();
        self.trace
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

    /// Whether `file` is run as a program, and not merely imported.
    pub(crate) fn is_program(&self, file: FileId) -> bool {
        self.programs.contains(&file)
    }

    /// Whether the way to `span` leads through the file whose names are listed.
    pub(crate) fn has_passed_focus(&self, span: Span) -> bool {
        self.frames.iter().map(|frame| frame.call).chain([span]).any(|place| place.file == self.focus)
    }

    /// Whether code in `file` may lead into the file whose names are listed.
    pub(crate) fn may_lead_to_focus(&self, file: FileId) -> bool {
        let name = self.files.source(self.focus).path().file_stem().and_then(|stem| stem.to_str());
        let mentions = |name: &str| {
            let text = self.files.source(file).text();
            let is_word = |c: char| c.is_alphanumeric() || c == '_';
            text.match_indices(name).any(|(at, _)| !text[at + name.len()..].starts_with(is_word))
        };
        file == self.focus || name.is_none_or(mentions)
    }

    /// The source text at `span`.
    pub(crate) fn snippet(&self, span: Span) -> &str {
        self.files.source(span.file).snippet(span)
    }

    /// The name to which the current statement assigns the expression at `span`, as in `m = f()`.
    pub(crate) fn assigned_name(&self, span: Span) -> Option<&str> {
        let before = self
            .statement
            .contains(span)
            .then(|| self.snippet(Span { end: span.start, ..self.statement }))?;
        let name = before.trim_end().strip_suffix('=')?.trim_end();
        name.chars().all(|c| c.is_alphanumeric() || c == '_').then_some(name)
    }

    /// The first answer of a library.
    pub(super) fn ask<T>(
        &mut self,
        mut question: impl FnMut(&dyn Library, &mut Self) -> Option<T>,
    ) -> Option<T> {
        self.toolchain.libraries.iter().find_map(|library| question(*library, self))
    }

    /// State that a library keeps for the whole evaluation. Branches do not take it back.
    pub(crate) fn state<T: Default + 'static>(&mut self) -> &mut T {
        let state = self.library_state.entry(TypeId::of::<T>()).or_insert_with(|| Box::new(T::default()));
        state.downcast_mut().expect("state is stored under its own type")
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

    /// Runs `body` as a kernel.
    pub(crate) fn launched<T>(&mut self, launch: Launch, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.launch.replace(Arc::new(launch));
        let result = self.in_mode(Mode::Device, body);
        self.launch = outer;
        result
    }

    /// The current launch. Device code that nothing launches gets one of unknown size.
    pub(crate) fn launch(&mut self, index_type: IntType) -> Arc<Launch> {
        let unknown = || Launch::new([None, None, None], [None, None, None], index_type, Span::default());
        self.launch.get_or_insert_with(|| Arc::new(unknown())).clone()
    }

    /// Ends the current path, as `sys.exit()` does.
    pub(crate) fn abort(&mut self) {
        self.has_aborted = true;
    }

    /// Notes that part of the code goes unevaluated.
    pub(super) fn give_up(&mut self, reason: String) -> Unknown {
        let unknown = Unknown::because(reason.as_str());
        if self.trace.incomplete.is_none() {
            let calls = self.frames.iter().rev().map(|frame| frame.call);
            let place = std::iter::once(self.statement).chain(calls).find(|place| place.file == self.focus);
            let line = place.map(|place| self.files.source(self.focus).position(place.start as usize).line);
            self.trace.incomplete = Some(match line.filter(|_| self.language() != Language::Worksheet) {
                Some(line) => format!("line {line}: {reason}"),
                None => reason,
            });
        }
        unknown
    }
}

/// Runs `body` with room for another level of recursion, whatever the thread's stack size.
pub(super) fn with_stack<T>(body: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(512 * 1024, 4 * 1024 * 1024, body)
}
