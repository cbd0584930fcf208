//! Scopes that are built up in parts: namespaces, and files that are pasted into the one that includes them.

use std::collections::hash_map::Entry;

use super::machine::with_stack;
use super::{Imported, Machine, TableId, Value};
use crate::ir::{Expr, Module, Name, Stmt};
use crate::source::{FileId, Span};

impl Machine<'_> {
    pub(super) fn extend_namespace(&mut self, name: &Name, body: &[Stmt]) {
        let table = match self.field(self.scope, name) {
            Some(Value::Module(_, table)) => *table,
            _ => {
                let table = self.store.new_table(Some(self.scope));
                self.store.capture(table);
                if let Some(Value::External(_)) = self.library_item(name, self.statement) {
                    self.templates.library_namespaces.push(table);
                }
                self.set_field(self.scope, name.clone(), Value::Module(name.clone(), table));
                table
            }
        };
        let outer = std::mem::replace(&mut self.scope, table);
        self.execute_leniently(body);
        self.scope = outer;
    }

    /// A library's names are visible in any case, after the user's own.
    pub(super) fn use_namespace(&mut self, namespace: &Expr) {
        if let members @ Value::Module(..) = self.evaluate(namespace) {
            self.open(members);
        }
    }

    /// A member of a library's namespace that the user's additions to it do not define.
    pub(super) fn library_member(
        &mut self,
        namespace: &Name,
        table: TableId,
        name: &str,
        span: Span,
    ) -> Option<Value> {
        self.templates
            .library_namespaces
            .contains(&table)
            .then(|| self.attribute(&Value::External(namespace.clone()), name, span))
    }

    /// Runs a file that includes the one under analysis, whose scope it therefore shares.
    pub(super) fn run_includer(&mut self, file: FileId, module: &Module) {
        let Some(&scope) = self.modules.get(&self.focus) else { return };
        let outer = std::mem::replace(&mut self.scope, scope);
        self.run_once(file, module);
        self.scope = outer;
        self.run_uncalled(file);
    }

    /// Runs a file's statements in the current scope, unless they have been run already.
    pub(super) fn paste(&mut self, path: &str, span: Span) {
        if let Imported::File(file, module) = self.files.import(span.file, path) {
            self.run_once(file, &module);
        }
    }

    fn run_once(&mut self, file: FileId, module: &Module) {
        if let Entry::Vacant(entry) = self.modules.entry(file) {
            entry.insert(self.scope);
            with_stack(|| self.execute_leniently(&module.body));
        }
    }
}
