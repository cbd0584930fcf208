//! Conditions: following one branch where they are decided, and both where they are not.

use super::path::{Path, conjunction};
use super::stmt::Flow;
use super::{Guard, Machine, Unknown, Value};
use crate::ir::{Stmt, UnaryOp};
use crate::num::{Int, IntType, Search, Sizes, find_quickly};

pub(crate) enum Truth {
    Known(bool),
    /// A condition on run-time values. The toolchain compiles both branches even where the values
    /// in the code decide it, so both are evaluated, and a dead one gets a guard that cannot hold.
    Runtime(Int),
    Unknown(Unknown),
}

impl Machine<'_> {
    pub(crate) fn truth(&self, value: &Value) -> Truth {
        match value {
            Value::Int(int) => match int.truth() {
                Some(holds) if int.is_static() || int.constant().is_some() => Truth::Known(holds),
                _ => Truth::Runtime(int.cast(IntType::Bool)),
            },
            Value::None => Truth::Known(false),
            Value::Float(float) => Truth::Known(*float != 0.0),
            Value::Text(text) => Truth::Known(!text.is_empty()),
            Value::Tuple(items) => Truth::Known(!items.is_empty()),
            Value::List(table) | Value::Dict(table) => self.truth(&self.contents(*table)),
            Value::Unknown(_) | Value::External(_) => Truth::Unknown(value.is_not("a condition")),
            Value::Pointer(_) => Truth::Unknown(Unknown::because("a pointer may be null")),
            Value::Model(model) if model.may_be_false() => Truth::Runtime(Int::opaque("?", IntType::Bool)),
            _ => Truth::Known(true),
        }
    }

    /// How `condition` sends control. A library may know that a tuple only stands in for one.
    pub(super) fn test(&mut self, condition: &Value) -> Truth {
        let span = self.statement;
        if let Value::Tuple(_) = condition
            && let Some(Err(unknown)) =
                self.ask(|library, machine| library.unary(machine, UnaryOp::Not, condition, span))
        {
            return self.played(Truth::Unknown(unknown));
        }
        self.played(self.truth(condition))
    }

    pub(super) fn branch(&mut self, condition: &Value, then: &[Stmt], otherwise: &[Stmt]) -> Flow {
        let run = |machine: &mut Self, holds: bool| machine.execute_all(if holds { then } else { otherwise });
        let condition = match self.test(condition) {
            Truth::Known(holds) => return run(self, holds),
            Truth::Runtime(condition) => Ok(condition),
            Truth::Unknown(unknown) => Err(unknown),
        };
        let [(then, ()), (otherwise, ())] =
            [true, false].map(|holds| self.try_side(&condition, holds, |machine| (run(machine, holds), ())));
        let both = self.join_paths(&condition, then, otherwise);
        self.follow(both)
    }

    /// The value that `side` gives for whichever way `condition` goes.
    pub(crate) fn choose(
        &mut self,
        condition: &Value,
        mut side: impl FnMut(&mut Self, bool) -> Value,
    ) -> Value {
        let condition = match self.test(condition) {
            Truth::Known(holds) => return side(self, holds),
            Truth::Runtime(condition) => Ok(condition),
            Truth::Unknown(unknown) => Err(unknown),
        };
        let had_aborted = std::mem::take(&mut self.has_aborted);
        let [(then, first), (otherwise, second)] = [true, false].map(|holds| {
            self.try_side(&condition, holds, |machine| {
                let value = side(machine, holds);
                (if std::mem::take(&mut machine.has_aborted) { Flow::Abort } else { Flow::Next }, value)
            })
        });
        let value = match (then.flow, otherwise.flow) {
            (Flow::Abort, _) => second,
            (_, Flow::Abort) => first,
            _ => self.join(&condition, &first, &second),
        };
        let both = self.join_paths(&condition, then, otherwise);
        self.has_aborted = self.follow(both) == Flow::Abort || had_aborted;
        value
    }

    fn try_side<T>(
        &mut self,
        condition: &Result<Int, Unknown>,
        holds: bool,
        run: impl FnOnce(&mut Self) -> (Flow, T),
    ) -> (Path, T) {
        let (mut path, (learnt, result)) = self.try_path(|machine| {
            let learnt = match condition {
                Ok(condition) => machine.learn(if holds { condition.clone() } else { condition.negated() }),
                Err(unknown) => {
                    machine.guards.push(Guard::Opaque(unknown.clone()));
                    Default::default()
                }
            };
            let (flow, result) = run(machine);
            (flow, (learnt, result))
        });
        path.set_apart(learnt);
        (path, result)
    }

    /// Whether `condition` can hold here, as far as the code shows.
    pub(crate) fn may_hold(&self, condition: &Int) -> bool {
        condition.decide().unwrap_or_else(|| {
            let guards: Vec<Int> = self.guards.iter().filter_map(Guard::condition).cloned().collect();
            !matches!(
                find_quickly(&guards, std::slice::from_ref(condition), Sizes::AsInCode),
                Search::Impossible
            )
        })
    }

    /// What has come to hold since there were `count` guards.
    pub(super) fn condition_since(&self, count: usize) -> Result<Int, Unknown> {
        conjunction(&self.guards[count.min(self.guards.len())..])
    }

    /// What is known to hold here.
    pub(crate) fn conditions(&self) -> impl Iterator<Item = &Int> {
        self.guards.iter().filter_map(Guard::condition)
    }

    /// From here to the end of the enclosing branch or function, `condition` holds.
    pub(crate) fn assume(&mut self, condition: Int) {
        self.note_loss();
        self.learn(condition);
    }
}
