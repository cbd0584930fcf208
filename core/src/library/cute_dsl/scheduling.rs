//! The DSL's tile schedulers. Which tile comes next is not followed, only that its coordinate is three
//! `Int32`s.

use std::sync::Arc;

use crate::eval::{Call, Class, Machine, Model, Native, Outcome, TableId, Value};
use crate::library::python::{inherits, method};
use crate::num::{Input, InputKind, Int, IntType};
use crate::source::Span;

pub(super) const CREATE: Native = Native::new("create", |call| {
    let table = call.machine.new_table();
    call.machine.set_field(table, EXECUTED, Int::runtime(0, IntType::I32).into());
    Ok(Value::model(Scheduler(table)))
});

const EXECUTED: &str = "num_tiles_executed";

const METHODS: &[Native] = &[
    Native::new("initial_work_tile_info", |_| Ok(Value::model(WorkTile))),
    Native::new("get_current_work", |_| Ok(Value::model(WorkTile))),
    Native::new("advance_to_next_work", |call| {
        let Scheduler(table) = call.model(0, "self", "a tile scheduler")?;
        if let Some(Value::Int(executed)) =
            call.machine.field(table, EXECUTED).filter(|_| call.machine.is_playing())
        {
            call.machine.set_field(table, EXECUTED, (executed + 1).into());
        }
        Ok(Value::None)
    }),
];

/// Whether `class` names one of them. Those for grouped problems give more than a coordinate.
pub(super) fn is_scheduler(class: &str) -> bool {
    class.ends_with("TileScheduler") && !class.contains("Group")
}

/// An object of a user's class that inherits the constructor of `WorkTileInfo`.
pub(super) fn work_tile(class: &Arc<Class>, call: &mut Call) -> Option<Outcome> {
    let has_own = call.machine.class_member(class.lineage(), "__init__").is_some();
    (!has_own && inherits(class, &["WorkTileInfo"])).then(|| {
        let object = call.machine.new_object(class);
        for (at, name) in ["tile_idx", "is_valid_tile"].into_iter().enumerate() {
            let value = call.required(at, name)?;
            call.machine.set_field(object.fields, format!("_{name}"), value.clone());
            call.machine.set_field(object.fields, name, value);
        }
        Ok(Value::Object(object))
    })
}

/// A play counts its tiles, since they choose the buffers of an epilogue.
#[derive(Clone, Debug)]
struct Scheduler(TableId);

impl Model for Scheduler {
    fn kind(&self) -> &'static str {
        "a tile scheduler"
    }

    fn attribute(&self, this: &Value, machine: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        let played = machine.field(self.0, EXECUTED).filter(|_| machine.is_playing()).cloned();
        if name == EXECUTED {
            Some(Ok(played.unwrap_or_else(|| count(name))))
        } else {
            method(METHODS, this, name)
        }
    }
}

fn count(name: &str) -> Value {
    Input::named(name, IntType::I32).kind(InputKind::Opaque).limited_to(0, i128::MAX).int().into()
}

/// Each reading gives new inputs, so one value stands for every tile.
#[derive(Debug)]
struct WorkTile;

impl Model for WorkTile {
    fn kind(&self) -> &'static str {
        "a tile of work"
    }

    fn attribute(&self, _: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        match name {
            "tile_idx" => Some(Ok(Value::tuple(["tile_idx[0]", "tile_idx[1]", "tile_idx[2]"].map(count)))),
            "is_valid_tile" => Some(Ok(Int::opaque(name, IntType::Bool).into())),
            _ => None,
        }
    }

    fn is_same(&self, other: &Value) -> bool {
        other.as_model::<WorkTile>().is_some()
    }
}
