//! Names from outside a scope: enclosing scopes, other files and libraries.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::budget::Account;
use super::{Machine, Mode, TableId, Unknown, Value};
use crate::ir::{Import, ImportKind, Module, Name, Stmt};
use crate::source::{FileId, Language, Source, Span};

const MAX_MODULES: usize = 2_000;
const MAX_STEPS_PER_IMPORTED_STATEMENT: u64 = 50_000;

/// The texts of one analysis.
pub(crate) trait Files {
    fn source(&self, file: FileId) -> &Source;

    /// The file that `module`, as written in `from`, stands for.
    fn import(&mut self, from: FileId, module: &str) -> Imported;
}

#[derive(Clone)]
pub(crate) enum Imported {
    File(FileId, Arc<Module>),
    NotFound,
    Unreadable(String),
}

/// Answers that do not change during an evaluation, and are asked for again and again.
#[derive(Default)]
struct Resolved {
    files: FxHashMap<(FileId, Name), Imported>,
    /// The members of each module of a Python library.
    members: FxHashMap<Name, FxHashMap<Name, Value>>,
}

impl Machine<'_> {
    /// Runs a module's statements, once. In a cycle, the second importer sees what exists so far.
    pub(super) fn run_module(&mut self, file: FileId, module: &Module) -> TableId {
        if let Some(&table) = self.modules.get(&file) {
            return table;
        }
        let table = self.store.new_table(None);
        self.modules.insert(file, table);
        let outer = (std::mem::replace(&mut self.scope, table), self.statement);
        let (guards, frames) = (std::mem::take(&mut self.guards), std::mem::take(&mut self.frames));
        let class = self.definitions.open_class.take();
        self.in_mode(Mode::Host, |machine| {
            match machine.is_program(file) || machine.language() != Language::Python {
                true => machine.execute_leniently(&module.body),
                false => {
                    machine.on_account(Account::Imports, |machine| machine.execute_imported(&module.body))
                }
            }
        });
        (self.scope, self.statement) = outer;
        (self.guards, self.frames, self.definitions.open_class) = (guards, frames, class);
        table
    }

    /// A Python library may build large tables when it is imported. Such a statement is left out whole, so that
    /// the steps go to the user's own file.
    fn execute_imported(&mut self, body: &[Stmt]) {
        let (outer, start) = (self.budget.allowance, self.steps());
        for stmt in body.chunks(1) {
            self.budget.allowance = self.steps() + MAX_STEPS_PER_IMPORTED_STATEMENT;
            let mark = self.store.begin();
            self.execute_leniently(stmt);
            let writes = self.store.undo(mark);
            if self.steps() <= self.budget.allowance {
                self.store.apply(writes);
            }
        }
        // The statement that imports this module does not pay for it.
        self.budget.allowance = outer.saturating_add(self.steps() - start);
    }

    pub(super) fn import(&mut self, import: &Import, span: Span) {
        if matches!(import.kind, ImportKind::Pasted) {
            return self.paste(&import.module, span);
        }
        match &import.kind {
            ImportKind::Module(name) => {
                let module = self.module(&import.module, span);
                self.store.set(self.scope, name.clone(), module);
            }
            ImportKind::Members(members) => {
                for (member, name) in members {
                    let value = self.unlisted_submodule(&import.module, member, span).unwrap_or_else(|| {
                        let module = self.module(&import.module, span);
                        self.attribute(&module, member, span)
                    });
                    self.store.set(self.scope, name.clone(), value);
                }
            }
            ImportKind::Everything | ImportKind::Pasted => {
                let module = self.module(&import.module, span);
                let opened = &mut self.store.table_mut(self.scope).opened;
                if !opened.iter().any(|other| other.is_same(&module)) {
                    opened.push(module);
                }
            }
        }
    }

    /// A module of a Python package whose `__init__.py` cannot define that name. Not running that file
    /// saves importing, in many libraries, all the rest.
    fn unlisted_submodule(&mut self, package: &Name, name: &str, span: Span) -> Option<Value> {
        (!self.is_modelled(package)).then_some(())?;
        let Imported::File(file, _) = self.imported(package, span) else { return None };
        let source = self.files.source(file);
        let may_define = || [name, "import *"].iter().any(|text| source.text().contains(text));
        (source.path().ends_with("__init__.py") && !may_define()).then_some(())?;
        Some(self.module(&super::member::submodule(package, name).into(), span))
            .filter(|module| matches!(module, Value::Module(..)))
    }

    fn imported(&mut self, module: &Name, span: Span) -> Imported {
        let key = (span.file, module.clone());
        if let Some(imported) = self.state::<Resolved>().files.get(&key) {
            return imported.clone();
        }
        let imported = self.files.import(span.file, module);
        self.state::<Resolved>().files.insert(key, imported.clone());
        imported
    }

    /// `module.name`, if `module` belongs to a Python library that is modelled. What it is depends on the
    /// path alone.
    pub(super) fn modelled_member(&mut self, module: &Name, name: &str, span: Span) -> Option<Value> {
        if let Some(known) = self.state::<Resolved>().members.get(module).and_then(|all| all.get(name)) {
            return Some(known.clone());
        }
        let path = format!("{module}.{name}");
        (self.is_modelled(module) && self.is_modelled(&path)).then_some(())?;
        let member = self.library_item(&path, span).unwrap_or_else(|| Value::External(path.into()));
        let members = self.state::<Resolved>().members.entry(module.clone()).or_default();
        members.insert(name.into(), member.clone());
        Some(member)
    }

    fn is_modelled(&self, module: &str) -> bool {
        self.toolchain.libraries.iter().any(|library| library.owns_module(module))
    }

    /// The module that `path` stands for where `span` is.
    pub(crate) fn module(&mut self, path: &Name, span: Span) -> Value {
        if self.is_modelled(path) {
            return Value::External(path.clone());
        }
        if self.modules.len() >= MAX_MODULES {
            return self.give_up(format!("more than {MAX_MODULES} files are imported, the limit")).into();
        }
        match self.imported(path, span) {
            Imported::File(file, module) => match self.budget.refusal(Account::Imports) {
                Some(refusal) if !self.modules.contains_key(&file) => refusal.into(),
                _ => Value::Module(path.clone(), self.run_module(file, &module)),
            },
            Imported::NotFound => Value::External(path.clone()),
            Imported::Unreadable(cause) => Value::unknown(format!("`{path}` cannot be read: {cause}")),
        }
    }

    /// The value of a name in the current scope.
    pub(crate) fn look_up(&mut self, name: &str, span: Span) -> Option<Value> {
        let (mut next, mut seen) = (Some(self.scope), Vec::new());
        while let Some(scope) = next {
            if let Some(value) = self.visible_in(scope, name, span, &mut seen) {
                return Some(value);
            }
            next = self.store.table(scope).parent;
        }
        self.library_item(name, span)
    }

    /// A variable of `table` itself or of something opened in it. `seen` breaks cycles.
    pub(super) fn visible_in(
        &mut self,
        table: TableId,
        name: &str,
        span: Span,
        seen: &mut Vec<TableId>,
    ) -> Option<Value> {
        if let Some(value) = self.store.get(table, name) {
            return Some(value.clone());
        }
        if self.store.table(table).opened.is_empty() || seen.contains(&table) {
            return None;
        }
        seen.push(table);
        self.store.table(table).opened.clone().iter().rev().find_map(|opened| match opened {
            Value::Module(_, inner) => self.visible_in(*inner, name, span, seen),
            Value::External(path) => self.library_item(&format!("{path}.{name}"), span),
            Value::Class(class) => self.class_member(class.lineage(), name),
            Value::Object(object) => self.defined_member(object, name, span),
            _ => None,
        })
    }

    /// Makes the members of a module, a class or an object visible in the current scope.
    pub(crate) fn open(&mut self, members: Value) {
        self.store.table_mut(self.scope).opened.push(members);
    }

    pub(crate) fn library_item(&mut self, path: &str, span: Span) -> Option<Value> {
        self.ask(|library, machine| library.item(machine, path, span))
    }

    /// Every name in scope, for suggestions.
    pub(crate) fn names_in_scope(&self) -> Vec<Name> {
        self.store
            .chain(self.scope)
            .flat_map(|id| self.store.entries(id))
            .map(|(name, _)| name.clone())
            .collect()
    }

    pub(super) fn undefined(&mut self, name: &str, span: Span) -> Unknown {
        Unknown::mistake(format!("`{name}` is not defined")).also_lacking(&Unknown::input(name, span))
    }
}
