//! Scopes that are built up in parts: namespaces, and files that are pasted into the one that includes them.

use super::machine::with_stack;
use super::{Imported, Machine, Value};
use crate::ir::{Expr, Name, Stmt};
use crate::source::Span;

impl Machine<'_> {
    pub(super) fn extend_namespace(&mut self, name: &Name, body: &[Stmt]) {
        let table = match self.field(self.scope, name) {
            Some(Value::Module(_, table)) => *table,
            _ => {
                let table = self.store.new_table(Some(self.scope));
                self.store.capture(table);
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

    /// Runs a file's statements in the current scope, unless they have been run already.
    pub(super) fn paste(&mut self, path: &str, span: Span) {
        let Imported::File(file, module) = self.files.import(span.file, path) else { return };
        match self.modules.get(&file) {
            Some(&table) if self.store.chain(self.scope).any(|scope| scope == table) => {}
            // It is the file under analysis, and a driver includes it.
            Some(&table) => self.open(Value::Module(path.into(), table)),
            None => {
                self.modules.insert(file, self.scope);
                with_stack(|| self.execute_leniently(&module.body));
            }
        }
    }
}
