//! Looking names up: in the scopes around the current one, in what they have opened, and in the libraries.

use super::{Machine, TableId, Unknown, Value};
use crate::ir::{Expr, Name};
use crate::source::Span;

impl Machine<'_> {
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

    /// The same at the top level of the file that is running, past any local variable of that name.
    pub(crate) fn look_up_global(&mut self, name: &str, span: Span) -> Option<Value> {
        let top = self.store.chain(self.scope).last()?;
        self.visible_in(top, name, span, &mut Vec::new())
    }

    /// A variable of `table` itself or of something opened in it. `seen` breaks cycles.
    pub(super) fn visible_in(
        &mut self,
        table: TableId,
        name: &str,
        span: Span,
        seen: &mut Vec<TableId>,
    ) -> Option<Value> {
        let own = self.store.table(table);
        let (value, is_closed) = (own.get(name).cloned(), own.opened.is_empty());
        if let Some(global) = own.global(table) {
            self.note_variable_read(global, name);
        }
        if value.is_some() {
            return value;
        } else if let Some(file) = table.module() {
            return self.imported_variable(file, name, seen);
        } else if is_closed || seen.contains(&table) {
            return None;
        }
        seen.push(table);
        let opened = self.store.table(table).opened.clone();
        opened.iter().rev().find_map(|opened| self.member_of_opened(opened, name, span, seen))
    }

    pub(super) fn member_of_opened(
        &mut self,
        opened: &Value,
        name: &str,
        span: Span,
        seen: &mut Vec<TableId>,
    ) -> Option<Value> {
        match opened {
            Value::Module(_, inner) => self.visible_in(*inner, name, span, seen),
            Value::External(path) => self.library_item(&format!("{path}.{name}"), span),
            Value::Class(class) => self.class_member(class.lineage(), name),
            Value::Object(object) => self.defined_member(object, name, span),
            _ => None,
        }
    }

    /// Makes the members of a module, a class or an object visible in the current scope.
    pub(crate) fn open(&mut self, members: Value) {
        let opened = &mut self.store.table_mut(self.scope).opened;
        if !opened.iter().any(|other| other.is_same(&members)) {
            opened.push(members);
        }
    }

    /// Evaluates `expr` as if it stood in `scope`.
    pub(crate) fn evaluate_in(&mut self, scope: TableId, expr: &Expr) -> Value {
        let outer = std::mem::replace(&mut self.scope, scope);
        let value = self.evaluate(expr);
        self.scope = outer;
        value
    }

    pub(crate) fn library_item(&mut self, path: &str, span: Span) -> Option<Value> {
        self.ask(|library, machine| library.item(machine, path, span))
    }

    /// The scopes of the function being run, innermost first.
    pub(super) fn local_scopes(&self) -> Vec<TableId> {
        let function = self.frames.last().map_or(self.scope, |frame| frame.scope);
        self.store.chain(self.scope).take_while(|&scope| scope != function).chain([function]).collect()
    }

    /// Every name in scope, for suggestions.
    pub(crate) fn names_in_scope(&self) -> Vec<Name> {
        let entries = self.store.chain(self.scope).flat_map(|id| self.store.entries(id));
        entries.map(|(name, _)| name.clone()).collect()
    }

    pub(super) fn undefined(&mut self, name: &str, span: Span) -> Unknown {
        Unknown::mistake(format!("`{name}` is not defined")).also_lacking(&Unknown::input(name, span))
    }
}
