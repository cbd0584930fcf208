//! The DSL's `PipelineState`, which only a play follows.

use crate::eval::{Machine, Model, Native, Outcome, TableId, Unknown, Value};
use crate::num::{Int, IntType};
use crate::source::Span;

/// Its table has the stage that it is at, and its count.
#[derive(Debug)]
struct State {
    stages: Int,
    table: TableId,
}

pub(super) const MAKE: Native = Native::new("make_pipeline_state", |call| {
    let stages = call.int(1, "stages").ok();
    first(call.machine, stages)
});

pub(super) fn first(machine: &mut Machine, stages: Option<Int>) -> Outcome {
    let stages = stages.filter(|_| machine.is_playing()).ok_or_else(not_followed)?;
    let table = machine.new_table();
    for name in ["index", "count"] {
        machine.set_field(table, name, Int::runtime(0, IntType::I32).into());
    }
    Ok(Value::model(State { stages, table }))
}

/// Runs the method `how` of the state `this`.
pub(super) fn change(machine: &mut Machine, this: &Value, how: &str) -> Outcome {
    let State { stages, table } = this.as_model().ok_or_else(not_followed)?;
    let mut fields = machine.fields(*table);
    let table = if how == "clone" { machine.new_table() } else { *table };
    for (name, value) in &mut fields {
        match (how, &**name, value.as_int()) {
            ("advance", "index", Ok(index)) => *value = (index + 1).rem_trunc(stages).into(),
            ("advance", _, Ok(count)) => *value = (count + 1).into(),
            ("reset_count", "count", _) => *value = Int::runtime(0, IntType::I32).into(),
            _ => {}
        }
        machine.set_field(table, name.clone(), value.clone());
    }
    Ok(Value::model(State { stages: stages.clone(), table }))
}

impl Model for State {
    fn kind(&self) -> &'static str {
        "the state of a pipeline"
    }

    fn attribute(&self, this: &Value, machine: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        const CHANGES: &[Native] = crate::library::natives![|call| change(call.machine, &call.required(0, "self")?, call.name) => "advance" "clone" "reset_count",];
        if let Some(method) = Native::find(CHANGES, name) {
            return Some(Ok(method.bound_to(this.clone())));
        } else if !["index", "count", "phase", "stages"].contains(&name) {
            // Any other member may be what changes it.
            self.set_attribute(machine, &name.into(), Value::None);
        }
        Some(machine.field(self.table, name).cloned().ok_or_else(not_followed))
    }

    fn set_attribute(&self, machine: &mut Machine, _: &crate::ir::Name, _: Value) {
        for name in ["index", "count"] {
            machine.set_field(self.table, name, Int::opaque(name, IntType::I32).into());
        }
    }

    fn is_same(&self, other: &Value) -> bool {
        other.as_model::<State>().is_some_and(|other| other.table == self.table)
    }
}

pub(super) fn not_followed() -> Unknown {
    Unknown::because("the state of a pipeline is not followed")
}
