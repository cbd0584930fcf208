//! `random`. Each draw is taken to give the last value that it can, which is one real run.

use super::numbers::range;
use super::sequences::items;
use crate::eval::{Native, Unknown, Value};

pub(super) const MODULE: &[Native] = &[
    Native::new("randint", |call| call.required(1, "b")),
    Native::new("randrange", |call| match range(call)? {
        Value::Count(count) => Ok(count.at(&(count.length() - 1)).into()),
        other => Ok(other),
    }),
    Native::new("choice", |call| {
        items(call, 0)?.pop().ok_or_else(|| Unknown::because("there is nothing to choose from"))
    }),
];
