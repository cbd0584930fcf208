//! Imported modules, which are evaluated name by name.
//!
//! Reading `tuning.STEP` runs only the statements of `tuning` that bind or change `STEP`, on a machine of their
//! own. Those read other names in the same way, as they stood at that statement. The result is frozen, and
//! every job of the program shares it.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::machine::with_stack;
use super::store::Store;
use super::{Machine, TableId, Unknown, Value};
use crate::ir::{Import, ImportKind, Name};
use crate::project::{File, Imported, lock};
use crate::source::{FileId, Span};
use crate::syntax::submodule;

/// What working out one name may take. A library may build large tables, which no layout depends on.
pub(super) const MAX_STEPS: u64 = 100_000;
const MAX_DEPTH: usize = 200;

/// Starts the path of a [`Value::External`] that no library models and no file holds.
pub(super) const NOT_FOUND: char = '?';

/// Some statements of a module, in order.
type Statements = (FileId, Vec<u32>);

#[derive(Clone)]
struct Variables {
    values: Arc<FxHashMap<Name, Value>>,
    /// Whether working them out has asked for the GPU.
    has_asked_device: bool,
}

/// The variables that each list of statements has left.
#[derive(Default)]
pub(super) struct Imports(Mutex<FxHashMap<Statements, Result<Variables, Unknown>>>);

pub(super) struct Importing {
    /// What is being run, each for the one before it.
    open: Vec<Statements>,
    /// The current statement of the last of them.
    position: u32,
}

impl Machine<'_> {
    pub(super) fn import(&mut self, import: &Import, span: Span) {
        match &import.kind {
            ImportKind::Pasted => self.paste(&import.module, span),
            ImportKind::Module(name) => {
                let module = self.module(&import.module, span);
                self.store.set(self.scope, name.clone(), module);
            }
            ImportKind::Members(members) => {
                let module = self.module(&import.module, span);
                for (member, name) in members {
                    let value = self.attribute(&module, member, span);
                    self.store.set(self.scope, name.clone(), value);
                }
            }
            ImportKind::Everything => {
                let module = self.module(&import.module, span);
                self.open(module);
            }
        }
    }

    pub(super) fn is_modelled(&self, module: &str) -> bool {
        self.toolchain.libraries.iter().any(|library| library.owns_module(module))
    }

    /// The module that `path` stands for where `span` is.
    pub(crate) fn module(&mut self, path: &Name, span: Span) -> Value {
        if self.is_modelled(path) {
            return Value::External(path.clone());
        }
        self.note_import_read(span.file, path);
        match self.files.import(span.file, path) {
            Imported::File(file) => Value::Module(path.clone(), TableId::of_module(file)),
            Imported::NotFound if self.toolchain.has_packages => {
                Value::External(format!("{NOT_FOUND}{path}").into())
            }
            Imported::NotFound => Value::External(path.clone()),
            Imported::Unreadable(cause) => Value::unknown(format!("`{path}` cannot be read: {cause}")),
        }
    }

    /// The module `name` of the package whose variables are `table`.
    pub(super) fn submodule_of(&mut self, package: &str, table: TableId, name: &str, span: Span) -> Value {
        let found = match table.module().map(|file| self.files.get(file)).filter(|file| file.is_package()) {
            Some(file) => self.module(&submodule(".", name), Span { file: file.id, ..Span::default() }),
            None => self.module(&submodule(package, name), span),
        };
        match found {
            Value::External(_) => Value::unknown(format!("`{}` was not found", submodule(package, name))),
            found => found,
        }
    }

    /// The variable `name` of an imported file.
    pub(super) fn imported_variable(
        &mut self,
        file: FileId,
        name: &str,
        seen: &mut Vec<TableId>,
    ) -> Option<Value> {
        let (file, table) = (self.files.get(file), TableId::of_module(file));
        let value = self.value_of(file, name).or_else(|| {
            if seen.contains(&table) {
                return None;
            }
            seen.push(table);
            let span = Span { file: file.id, ..Span::default() };
            file.index().opened.iter().rev().find_map(|module| {
                let module = self.module(module, span);
                self.member_of_opened(&module, name, span, seen)
            })
        })?;
        self.store.set_for_good(table, name.into(), value.clone());
        Some(value)
    }

    fn value_of(&mut self, file: &File, name: &str) -> Option<Value> {
        let mut statements = file.index().statements_of(name);
        let open = self.importing.as_ref().map_or(&[][..], |importing| &importing.open);
        if let Some(importing) = &self.importing
            && open.last().is_some_and(|(own, _)| *own == file.id)
        {
            statements = &statements[..statements.partition_point(|&at| at < importing.position)];
        }
        let (mut needed, mut is_immutable) = (Vec::new(), None);
        for &at in statements {
            if !file.index().statements[at as usize].lends.iter().any(|own| **own == *name) {
                is_immutable = None;
            } else if *is_immutable.get_or_insert_with(|| {
                self.value_after(file, name, needed.clone()).is_some_and(|value| value.is_immutable())
            }) {
                continue;
            }
            needed.push(at);
        }
        self.value_after(file, name, needed)
    }

    fn value_after(&mut self, file: &File, name: &str, statements: Vec<u32>) -> Option<Value> {
        let open = self.importing.as_ref().map_or(&[][..], |importing| &importing.open);
        let key = (file.id, statements);
        // In a cycle of imports a name is not there yet, and may well be a module of the package.
        if key.1.is_empty() || open.contains(&key) {
            return None;
        } else if open.len() >= MAX_DEPTH {
            return Some(Value::unknown(format!(
                "imported names depend on each other more than {MAX_DEPTH} deep"
            )));
        }
        let Imports(known) = &self.program.modules.values;
        let earlier = lock(known).get(&key).cloned();
        let variables = earlier.unwrap_or_else(|| {
            let variables =
                with_stack(|| self.run_imported(file, [open, std::slice::from_ref(&key)].concat()));
            // Another job may have been quicker, and all must see the same objects.
            lock(known).entry(key).or_insert(variables).clone()
        });
        self.has_asked_device |= variables.as_ref().is_ok_and(|variables| variables.has_asked_device);
        variables.map_or_else(|unknown| Some(unknown.into()), |variables| variables.values.get(name).cloned())
    }

    /// Runs the last of `open`.
    fn run_imported(&self, file: &File, open: Vec<Statements>) -> Result<Variables, Unknown> {
        let statements = open.last().map(|(_, statements)| statements.clone()).unwrap_or_default();
        let mut machine = Machine::over(self.program, Store::to_freeze(&self.program.modules.heaps));
        let (table, index) = (TableId::of_module(file.id), file.index());
        (machine.scope, machine.max_steps) = (table, MAX_STEPS);
        machine.target = (self.toolchain.implied_target)(file);
        machine.importing = Some(Importing { open, position: 0 });
        for (done, &position) in statements.iter().enumerate() {
            // Another name has its value from these statements only if no others have touched it.
            machine.store.retain(table, |name| {
                index.statements_of(name).iter().take_while(|&&at| at < position).eq(&statements[..done])
            });
            machine.importing.iter_mut().for_each(|importing| importing.position = position);
            // A branch that binds a name is joined with what the name held before.
            for name in &index.statements[position as usize].names {
                if machine.field(table, name).is_none()
                    && let Some(before) = machine.value_of(file, name)
                {
                    machine.store.set(table, name.clone(), before);
                }
            }
            machine.execute_leniently(&file.module.body[position as usize..][..1]);
        }
        tracing::debug!(file = %file.text.source.path().display(), statements = ?statements.first(), steps = machine.steps(), "imported");
        if machine.is_spent() {
            let path = file.text.source.path().file_name().unwrap_or_default().display();
            return Err(Unknown::because(format!("a value in `{path}` takes more than {MAX_STEPS} steps")));
        }
        let values = Arc::new(machine.fields(table).into_iter().collect());
        machine.store.freeze();
        Ok(Variables { values, has_asked_device: machine.has_asked_device })
    }
}
