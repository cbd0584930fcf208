//! The DSL's tile schedulers. Which tile comes next is not followed, only that its coordinate is three
//! `Int32`s.

use std::sync::Arc;

use crate::eval::{Call, Class, Machine, Model, Native, Outcome, Value};
use crate::library::python::{inherits, method, nothing};
use crate::num::{Input, InputKind, Int, IntType};
use crate::source::Span;

pub(super) const CREATE: Native = Native::new("create", |_| Ok(Value::model(Scheduler)));

const METHODS: &[Native] = &[
    Native::new("initial_work_tile_info", |_| Ok(Value::model(WorkTile))),
    Native::new("get_current_work", |_| Ok(Value::model(WorkTile))),
    Native::new("advance_to_next_work", nothing),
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

#[derive(Debug)]
struct Scheduler;

impl Model for Scheduler {
    fn kind(&self) -> &'static str {
        "a tile scheduler"
    }

    fn attribute(&self, this: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        if name == "num_tiles_executed" { Some(Ok(count(name))) } else { method(METHODS, this, name) }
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
