//! Conditions: following one branch where they are decided, and both where they are not.

use super::stmt::Flow;
use super::store::Writes;
use super::{Guard, Machine, Unknown, Value};
use crate::ir::{ParameterKind, Stmt};
use crate::num::{Int, IntType};

pub(crate) enum Truth {
    Known(bool),
    /// A condition on run-time values. The toolchain compiles both branches even where the values
    /// in the code decide it, so both are evaluated, and a dead one gets a guard that cannot hold.
    Runtime(Int),
    Unknown(Unknown),
}

/// What one branch did.
struct Side<T> {
    flow: Flow,
    result: T,
    writes: Writes,
    /// What holds at its end, its own condition first.
    guards: Vec<Guard>,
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
            // In C++ it can only be an element of a tensor of predicates that are computed from coordinates.
            Value::Tuple(_) if self.language() == crate::source::Language::Cpp => {
                Truth::Unknown(Unknown::because("a predicate is not followed"))
            }
            Value::Tuple(items) => Truth::Known(!items.is_empty()),
            Value::List(table) | Value::Dict(table) => self.truth(&self.contents(*table)),
            Value::Unknown(_) | Value::External(_) => Truth::Unknown(value.is_not("a condition")),
            Value::Pointer(_) => Truth::Unknown(Unknown::because("a pointer may be null")),
            Value::Model(model) if model.may_be_false() => Truth::Runtime(Int::opaque("?", IntType::Bool)),
            _ => Truth::Known(true),
        }
    }

    pub(super) fn branch(&mut self, condition: &Value, then: &[Stmt], otherwise: &[Stmt]) -> Flow {
        let run = |machine: &mut Self, holds: bool| machine.execute_all(if holds { then } else { otherwise });
        let condition = match self.truth(condition) {
            Truth::Known(holds) => return run(self, holds),
            Truth::Runtime(condition) => Ok(condition),
            Truth::Unknown(unknown) => Err(unknown),
        };
        let sides =
            [true, false].map(|holds| self.try_side(&condition, holds, |machine| (run(machine, holds), ())));
        self.merge(&condition, sides)
    }

    /// The value that `side` gives for whichever way `condition` goes.
    pub(crate) fn choose(
        &mut self,
        condition: &Value,
        mut side: impl FnMut(&mut Self, bool) -> Value,
    ) -> Value {
        let condition = match self.truth(condition) {
            Truth::Known(holds) => return side(self, holds),
            Truth::Runtime(condition) => Ok(condition),
            Truth::Unknown(unknown) => Err(unknown),
        };
        let had_aborted = std::mem::take(&mut self.has_aborted);
        let sides = [true, false].map(|holds| {
            self.try_side(&condition, holds, |machine| {
                let value = side(machine, holds);
                (if std::mem::take(&mut machine.has_aborted) { Flow::Abort } else { Flow::Next }, value)
            })
        });
        let value = match (sides[0].flow, sides[1].flow) {
            (Flow::Abort, _) => sides[1].result.clone(),
            (_, Flow::Abort) => sides[0].result.clone(),
            _ => self.join(&condition, &sides[0].result, &sides[1].result),
        };
        self.has_aborted = self.merge(&condition, sides) == Flow::Abort || had_aborted;
        value
    }

    fn try_side<T>(
        &mut self,
        condition: &Result<Int, Unknown>,
        holds: bool,
        run: impl FnOnce(&mut Self) -> (Flow, T),
    ) -> Side<T> {
        let (mark, outer) = (self.store.begin(), self.guards.len());
        self.guards.push(match condition {
            Ok(condition) => Guard::Holds(if holds { condition.clone() } else { condition.negated() }),
            Err(unknown) => Guard::Opaque(unknown.clone()),
        });
        let (flow, result) = run(self);
        Side { flow, result, writes: self.store.undo(mark), guards: self.guards.split_off(outer) }
    }

    fn merge<T>(&mut self, condition: &Result<Int, Unknown>, [then, otherwise]: [Side<T>; 2]) -> Flow {
        let flow = then.flow.min(otherwise.flow);
        match (then.flow == flow, otherwise.flow == flow) {
            (true, true) if then.guards.len() + otherwise.guards.len() == 2 => {}
            (true, true) => {
                self.guards.push(match (conjunction(&then.guards), conjunction(&otherwise.guards)) {
                    (Ok(a), Ok(b)) => Guard::Holds(a | b),
                    (Err(unknown), _) | (_, Err(unknown)) => Guard::Opaque(unknown),
                })
            }
            (goes_on, _) => {
                let (stays, leaves) = if goes_on { (&then, &otherwise) } else { (&otherwise, &then) };
                // Raising on an unknown condition validates inputs; it predicates nothing.
                let validates = leaves.flow == Flow::Abort && condition.is_err();
                self.guards.extend(stays.guards.iter().skip(usize::from(validates)).cloned());
            }
        }
        match (self.lasting(then, flow), self.lasting(otherwise, flow)) {
            (Some(then), Some(otherwise)) => self.join_writes(condition, then, otherwise),
            (Some(only), None) | (None, Some(only)) => self.store.apply(only),
            (None, None) => {}
        }
        flow
    }

    /// The writes of a side that later code can see, if it can see any.
    fn lasting<T>(&self, mut side: Side<T>, overall: Flow) -> Option<Writes> {
        if side.flow == Flow::Return && overall != Flow::Return {
            let function = self.frames.last().map_or(self.scope, |frame| frame.scope);
            let locals: Vec<_> = self
                .store
                .chain(self.scope)
                .take_while(|&scope| scope != function)
                .chain([function])
                .collect();
            let parameters = self.frames.last().map_or(&[][..], |frame| &frame.function.parameters);
            let is_reference =
                |name| parameters.iter().any(|own| own.kind == ParameterKind::Reference && own.name == name);
            side.writes.retain(|(table, name), _| {
                !locals.contains(table) || *table == function && is_reference(name.clone())
            });
            return Some(side.writes).filter(|writes| !writes.is_empty());
        }
        (side.flow != Flow::Abort).then_some(side.writes)
    }

    /// A place that exists after one side only keeps that side's value: on the other, nothing reads it.
    pub(super) fn join_writes(
        &mut self,
        condition: &Result<Int, Unknown>,
        then: Writes,
        mut otherwise: Writes,
    ) {
        let mut pairs: Vec<_> =
            then.into_iter().map(|(place, a)| (otherwise.swap_remove(&place), Some(a), place)).collect();
        pairs.extend(otherwise.into_iter().map(|(place, b)| (Some(b), None, place)));
        for (b, a, (table, name)) in pairs {
            let before = || self.store.get(table, &name).cloned();
            let joined = match (a.or_else(before), b.or_else(before)) {
                (Some(a), Some(b)) => self.join(condition, &a, &b),
                (Some(only), None) | (None, Some(only)) => only,
                (None, None) => continue,
            };
            self.store.set(table, name, joined);
        }
    }

    /// What has come to hold since there were `count` guards.
    pub(super) fn condition_since(&self, count: usize) -> Result<Int, Unknown> {
        conjunction(&self.guards[count.min(self.guards.len())..])
    }

    /// From here to the end of the enclosing branch or function, `condition` holds.
    pub(crate) fn assume(&mut self, condition: Int) {
        self.guards.push(Guard::Holds(condition));
    }
}

fn conjunction(guards: &[Guard]) -> Result<Int, Unknown> {
    let mut conditions = guards.iter().map(|guard| match guard {
        Guard::Holds(condition) => Ok(condition.clone()),
        Guard::Opaque(unknown) => Err(unknown.clone()),
    });
    let first = conditions.next().unwrap_or(Ok(true.into()))?;
    conditions.try_fold(first, |all, condition| Ok(all & condition?))
}
