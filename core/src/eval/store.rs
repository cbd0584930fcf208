//! Everything that can change: variables, fields and the items of lists.
//!
//! While a branch is being tried, writes go to a journal, so that they can be taken back and later
//! joined with those of the other branch. The cost is that of the writes, not of the whole state.
//!
//! Tables are copied on write. So a job starts from a cheap copy of its maker's store, and the tables of
//! imported modules are frozen and shared by all.

use std::sync::{Arc, LazyLock, OnceLock};

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Value;
use crate::ir::Name;
use crate::source::FileId;

/// A scope, an object, a class, a module or a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TableId {
    heap: u32,
    index: u32,
}

/// The heap of a store that is never frozen.
const PRIVATE: u32 = u32::MAX;
/// The variables of imported modules, by file. Each table starts empty, and is filled as names are read.
const MODULES: u32 = u32::MAX - 1;

/// A scope that outlasts every call, named so that another evaluation can find it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Global {
    /// The top level of the program, or a namespace, by a hash of its path.
    Program(u64),
    Imported(FileId),
}

pub(super) type Place = (TableId, Name);
pub(super) type Writes = IndexMap<Place, Value, FxBuildHasher>;

#[derive(Clone, Default)]
pub(super) struct Table {
    entries: IndexMap<Name, Value, FxBuildHasher>,
    /// The enclosing scope.
    pub(super) parent: Option<TableId>,
    /// Modules and classes whose members are visible here.
    pub(super) opened: Vec<Value>,
    /// The entries that are declared never to change.
    pub(super) constants: Vec<Name>,
    /// Whether it is the scope of generic parameters, which are all constants.
    pub(super) holds_generics: bool,
    /// Set for the top level of the program and for a namespace.
    pub(super) path: Option<u64>,
    /// Whether a closure refers to it, so that it outlives its call.
    is_captured: bool,
}

impl Table {
    pub(super) fn get(&self, name: &str) -> Option<&Value> {
        self.entries.get(name)
    }

    /// Which global scope it is, if any, given its `id`.
    pub(super) fn global(&self, id: TableId) -> Option<Global> {
        id.module().map(Global::Imported).or(self.path.map(Global::Program))
    }
}

/// A table is `None` once its scope has ended.
type Heap = super::heap::Heap<Option<Arc<Table>>>;

/// The heaps that the imported modules of one program have filled.
#[derive(Default)]
pub(super) struct Frozen(boxcar::Vec<OnceLock<Heap>>);

/// The start of a trial.
pub(super) struct Mark {
    journal: usize,
    /// Later tables belong to the trial alone, and need no undoing.
    tables: usize,
}

pub(super) struct Store<'a> {
    heap: u32,
    own: Heap,
    frozen: &'a Frozen,
    /// This store's copies of the frozen tables that it has written to.
    changed: FxHashMap<TableId, Arc<Table>>,
    journal: Vec<(Place, Option<Value>)>,
    open_trials: usize,
}

impl TableId {
    pub(super) fn of_module(file: FileId) -> TableId {
        TableId { heap: MODULES, index: file.0 }
    }

    /// The imported file whose variables it holds.
    pub(crate) fn module(self) -> Option<FileId> {
        (self.heap == MODULES).then_some(FileId(self.index))
    }
}

impl<'a> Store<'a> {
    pub(super) fn new(frozen: &'a Frozen) -> Store<'a> {
        let (own, changed, journal) = Default::default();
        Store { heap: PRIVATE, own, frozen, changed, journal, open_trials: 0 }
    }

    /// A store whose tables others may read after [`freeze`](Self::freeze).
    pub(super) fn to_freeze(frozen: &'a Frozen) -> Store<'a> {
        Store { heap: frozen.0.push(OnceLock::new()) as u32, ..Store::new(frozen) }
    }

    pub(super) fn is_to_freeze(&self) -> bool {
        self.heap != PRIVATE
    }

    pub(super) fn freeze(self) {
        _ = self.frozen.0[self.heap as usize].set(self.own);
    }

    /// A copy as it is now, in no trial.
    pub(super) fn fork(&self) -> Store<'a> {
        Store {
            heap: self.heap,
            own: self.own.clone(),
            changed: self.changed.clone(),
            ..Store::new(self.frozen)
        }
    }

    pub(super) fn new_table(&mut self, parent: Option<TableId>) -> TableId {
        self.own.push(Some(Arc::new(Table { parent, ..Table::default() })));
        TableId { heap: self.heap, index: self.own.len() as u32 - 1 }
    }

    pub(super) fn table(&self, id: TableId) -> &Table {
        static EMPTY: LazyLock<Table> = LazyLock::new(Table::default);
        let table = match id.heap == self.heap {
            true => self.own.get(id.index as usize).and_then(Option::as_ref),
            false => self.changed.get(&id).or_else(|| self.frozen.table(id)),
        };
        table.map_or(&EMPTY, |table| table)
    }

    pub(super) fn table_mut(&mut self, id: TableId) -> &mut Table {
        Arc::make_mut(match id.heap == self.heap {
            true => self.own.at_mut(id.index as usize).get_or_insert_default(),
            false => {
                self.changed.entry(id).or_insert_with(|| self.frozen.table(id).cloned().unwrap_or_default())
            }
        })
    }

    pub(super) fn global(&self, id: TableId) -> Option<Global> {
        self.table(id).global(id)
    }

    pub(super) fn get(&self, id: TableId, name: &str) -> Option<&Value> {
        self.table(id).get(name)
    }

    pub(super) fn entries(&self, id: TableId) -> impl Iterator<Item = (&Name, &Value)> {
        self.table(id).entries.iter()
    }

    pub(super) fn set(&mut self, id: TableId, name: Name, value: Value) {
        if self.open_trials == 0 {
            return self.set_for_good(id, name, value);
        }
        let before = self.table_mut(id).entries.insert(name.clone(), value);
        self.journal.push(((id, name), before));
    }

    /// Writes past the journal.
    pub(super) fn set_for_good(&mut self, id: TableId, name: Name, value: Value) {
        self.table_mut(id).entries.insert(name, value);
    }

    pub(super) fn retain(&mut self, id: TableId, mut keep: impl FnMut(&Name) -> bool) {
        self.table_mut(id).entries.retain(|name, _| keep(name));
    }

    /// `scope` and the scopes around it, innermost first.
    pub(super) fn chain(&self, scope: TableId) -> impl Iterator<Item = TableId> {
        std::iter::successors(Some(scope), |&id| self.table(id).parent)
    }

    pub(super) fn capture(&mut self, scope: TableId) {
        let free = self.chain(scope).take_while(|&id| id.heap == self.heap && !self.table(id).is_captured);
        for id in free.collect::<Vec<_>>() {
            self.table_mut(id).is_captured = true;
        }
    }

    /// Frees the variables of a scope that has ended.
    pub(super) fn release(&mut self, scope: TableId) {
        if !self.table(scope).is_captured {
            *self.own.at_mut(scope.index as usize) = None;
        }
    }

    pub(super) fn begin(&mut self) -> Mark {
        self.open_trials += 1;
        Mark { journal: self.journal.len(), tables: self.own.len() }
    }

    /// Ends a trial and takes its writes back. Returns the last value written to each place.
    pub(super) fn undo(&mut self, mark: Mark) -> Writes {
        self.open_trials -= 1;
        let mut writes = Writes::default();
        while self.journal.len() > mark.journal
            && let Some(((id, name), before)) = self.journal.pop()
        {
            if id.heap == self.heap && id.index as usize >= mark.tables {
                continue;
            }
            let entries = &mut self.table_mut(id).entries;
            let after = match before {
                Some(before) => entries.insert(name.clone(), before),
                None => entries.shift_remove(&name),
            };
            if let Some(after) = after {
                writes.entry((id, name)).or_insert(after);
            }
        }
        writes.reverse();
        writes
    }

    pub(super) fn apply(&mut self, writes: Writes) {
        writes.into_iter().for_each(|((id, name), value)| self.set(id, name, value));
    }
}

impl Frozen {
    fn table(&self, id: TableId) -> Option<&Arc<Table>> {
        self.0.get(id.heap as usize)?.get()?.get(id.index as usize)?.as_ref()
    }
}
