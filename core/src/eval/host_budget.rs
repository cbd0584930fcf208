//! Host code is run only to learn how kernels are launched. Where it goes on for long, as a benchmark does that
//! tries every option of its command line, it is given up, and that is said.

use super::{Limit, Machine, Mode, Unknown, Value};
use crate::ir::{Node, Stmt, Target};

/// For a function that is run alone, such as a test, and for each statement outside any function.
pub(crate) const HOST_STEPS: u64 = 400_000;

impl Machine<'_> {
    pub(super) fn is_past_host_budget(&self) -> bool {
        self.steps().saturating_sub(self.host_start) > HOST_STEPS && self.mode == Mode::Host
    }

    pub(super) fn give_up_host_code(&mut self) -> Unknown {
        let reason = format!("host code took more than {HOST_STEPS} steps");
        if self.trace.given_up.is_none() {
            let calls = self.calls().chain([self.statement]).collect();
            self.trace.given_up = Some(Limit { calls, reason: reason.clone() });
        }
        Unknown::because(reason)
    }

    /// Goes on after a statement outside any function was given up. All that it may have changed is unknown.
    pub(super) fn resume_after(&mut self, stmt: &Stmt) {
        let unknown = Value::from(self.give_up_host_code());
        let is_data = |value: &Value| match value {
            Value::List(_) | Value::Dict(_) | Value::Object(_) => true,
            other => matches!(other, Value::Tuple(_)) && !other.is_immutable(),
        };
        let mut names: Vec<_> = self
            .store
            .entries(self.scope)
            .filter(|(_, value)| is_data(value))
            .map(|(name, _)| name.clone())
            .collect();
        Node::Stmt(stmt).walk(&mut |node| {
            if let Node::Target(Target::Bind(name, _) | Target::Update(name, _)) = node {
                names.push(name.clone());
            }
            true
        });
        // A function that it calls may assign any variable that some function of the file does.
        crate::ir::walk(&self.files.get(stmt.span.file).module.body, &mut |node| {
            if let Node::Target(Target::Update(name, _)) = node {
                names.extend(self.store.get(self.scope, name).map(|_| name.clone()));
            }
            true
        });
        names.into_iter().for_each(|name| self.store.set(self.scope, name, unknown.clone()));
    }
}
