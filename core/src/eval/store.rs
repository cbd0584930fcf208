//! Everything that can change: variables, fields and the items of lists.
//!
//! While a branch is being tried, writes go to a journal, so that they can be taken back and later
//! joined with those of the other branch. The cost is that of the writes, not of the whole state.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::Value;
use crate::ir::Name;

/// A scope, an object, a class, a module or a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TableId(u32);

pub(super) type Place = (TableId, Name);
pub(super) type Writes = IndexMap<Place, Value, FxBuildHasher>;

#[derive(Default)]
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
    /// Whether a closure refers to it, so that it outlives its call.
    is_captured: bool,
}

/// The start of a trial.
pub(super) struct Mark {
    journal: usize,
    /// Later tables belong to the trial alone, and need no undoing.
    tables: usize,
}

#[derive(Default)]
pub(super) struct Store {
    tables: Vec<Table>,
    journal: Vec<(Place, Option<Value>)>,
    open_trials: usize,
}

impl Store {
    pub(super) fn new_table(&mut self, parent: Option<TableId>) -> TableId {
        self.tables.push(Table { parent, ..Table::default() });
        TableId(self.tables.len() as u32 - 1)
    }

    pub(super) fn table(&self, id: TableId) -> &Table {
        &self.tables[id.0 as usize]
    }

    pub(super) fn table_mut(&mut self, id: TableId) -> &mut Table {
        &mut self.tables[id.0 as usize]
    }

    pub(super) fn get(&self, id: TableId, name: &str) -> Option<&Value> {
        self.table(id).entries.get(name)
    }

    pub(super) fn entries(&self, id: TableId) -> impl Iterator<Item = (&Name, &Value)> {
        self.table(id).entries.iter()
    }

    pub(super) fn set(&mut self, id: TableId, name: Name, value: Value) {
        let before = self.table_mut(id).entries.insert(name.clone(), value);
        if self.open_trials > 0 {
            self.journal.push(((id, name), before));
        }
    }

    /// Writes past the journal.
    pub(super) fn set_for_good(&mut self, id: TableId, name: Name, value: Value) {
        self.table_mut(id).entries.insert(name, value);
    }

    /// `scope` and the scopes around it, innermost first.
    pub(super) fn chain(&self, scope: TableId) -> impl Iterator<Item = TableId> {
        std::iter::successors(Some(scope), |&id| self.table(id).parent)
    }

    pub(super) fn capture(&mut self, scope: TableId) {
        for id in self.chain(scope).collect::<Vec<_>>() {
            self.table_mut(id).is_captured = true;
        }
    }

    /// Frees the variables of a scope that has ended.
    pub(super) fn release(&mut self, scope: TableId) {
        if !self.table(scope).is_captured {
            self.table_mut(scope).entries = IndexMap::default();
            self.table_mut(scope).constants = Vec::new();
        }
    }

    pub(super) fn begin(&mut self) -> Mark {
        self.open_trials += 1;
        Mark { journal: self.journal.len(), tables: self.tables.len() }
    }

    /// Ends a trial and takes its writes back. Returns the last value written to each place.
    pub(super) fn undo(&mut self, mark: Mark) -> Writes {
        self.open_trials -= 1;
        let mut writes = Writes::default();
        for ((id, name), before) in self.journal.drain(mark.journal..).rev() {
            if id.0 as usize >= mark.tables {
                continue;
            }
            let entries = &mut self.tables[id.0 as usize].entries;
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
