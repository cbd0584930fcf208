//! Scopes that are built up in parts: namespaces, and files that are pasted into the one that includes them.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::machine::with_stack;
use super::{Machine, TableId, Value};
use crate::ir::{Expr, Name, Stmt};
use crate::project::Imported;
use crate::source::Span;

impl Machine<'_> {
    pub(super) fn extend_namespace(&mut self, name: &Name, body: &[Stmt]) {
        let table = match self.field(self.scope, name) {
            Some(Value::Module(_, table)) => *table,
            _ => {
                let path = FxBuildHasher.hash_one((self.store.table(self.scope).path, name));
                let table = self.new_global(path, Some(self.scope));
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

    /// Runs a file's statements in the current scope, unless they have been run already.
    pub(super) fn paste(&mut self, path: &Name, span: Span) {
        if let Imported::File(file) = self.files.import(span.file, path)
            && !self.pasted.contains(&file)
        {
            self.pasted.push(file);
            with_stack(|| self.execute_leniently(&self.files.get(file).module.body));
        }
    }
}
