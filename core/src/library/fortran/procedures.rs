//! What goes into a procedure and what comes out of it.

use super::array::Array;
use super::constructors::value_of;
use super::locations::{Extent, Link, Writer, loaded};
use crate::eval::{Call, Model, Native, Outcome, Value};
use crate::num::{Input, Int, IntType};

pub(super) const TABLE: &[Native] = &[
    Native::new("part", super::access::part),
    Native::new("is_present", is_present),
    Native::new("if_present", if_present),
    Native::new("result", result),
    Native::new("for_each_element", for_each_element),
    Native::new("returned", returned),
    Native::new("first", |call| call.required(0, "value")),
];

/// An optional argument that is passed on, with the condition that it is present.
#[derive(Debug)]
struct MaybeAbsent(Int);

impl Model for MaybeAbsent {
    fn kind(&self) -> &'static str {
        "an argument that may be absent"
    }
}

fn is_present(call: &mut Call) -> Outcome {
    let given = call.required(0, "argument")?;
    let either = || Input::named("present", IntType::Bool).int();
    let has_target = Array::in_variable(&given).map(|array| array.is_allocated);
    // What is not allocated or associated is absent, unless the dummy is allocatable or a pointer too.
    let has_target = has_target.or(given.as_model::<Link>().map(|link| link.is_associated));
    Ok(Value::Int(match &given {
        Value::None => Int::runtime(0, IntType::Bool),
        Value::Unknown(_) if call.machine.current_call().is_none() => either(),
        _ if let Some(MaybeAbsent(condition)) = given.as_model() => condition.clone(),
        _ if has_target.is_some_and(|has_target| has_target != Some(true)) => either(),
        _ => Int::runtime(1, IntType::Bool),
    }))
}

fn if_present(call: &mut Call) -> Outcome {
    let is_present = call.int(1, "presence")?;
    Ok(match is_present.truth() {
        Some(true) => call.required(0, "argument")?,
        Some(false) => Value::None,
        None => Value::model(MaybeAbsent(is_present)),
    })
}

/// The value of a function whose result variable holds this.
fn result(call: &mut Call) -> Outcome {
    let held = loaded(call.machine, &call.required(0, "variable")?);
    match Array::in_variable(&held) {
        Some(array) if !array.traits.is_pointer => value_of(&held),
        _ => Ok(held),
    }
}

/// Takes the result of an elemental function for one element, and the arguments that it was given.
fn for_each_element(call: &mut Call) -> Outcome {
    for argument in call.machine.items(&call.required(1, "arguments")?)? {
        let argument = loaded(call.machine, &argument);
        if Array::in_variable(&argument).is_some() || matches!(argument, Value::Unknown(_)) {
            return Array::of(&argument)?.elementwise();
        }
    }
    call.required(0, "result")
}

/// Takes what a procedure returned, the targets of pointers, the variables of the file, and the location of each
/// actual argument. Copies out what the procedure left in its dummies, and gives its result.
fn returned(call: &mut Call) -> Outcome {
    let (outcome, file_variables) = (call.required(0, "outcome")?, call.required(2, "variables")?);
    let actuals = call.arguments.clone();
    let mut writer = Writer::of(call, 1);
    let Value::Tuple(parts) = &outcome else {
        writer.forget(&Value::tuple(actuals.values().skip(3).cloned()), Extent::Everything);
        writer.forget(&file_variables, Extent::Everything);
        return Ok(outcome);
    };
    if let [_, Value::Tuple(entry), Value::Tuple(at_end)] = &parts[..]
        && let [Value::Tuple(names), Value::Tuple(at_start)] = &entry[..]
    {
        for (at, ((name, before), after)) in names.iter().zip(at_start.iter()).zip(at_end.iter()).enumerate()
        {
            if let Some(location) = actuals.positional.get(3 + at).or(actuals.keyword(name.as_text()?)) {
                copy_out(&mut writer, location, before, after);
            }
        }
    }
    Ok(parts.first().cloned().unwrap_or(Value::None))
}

fn copy_out(writer: &mut Writer, location: &Value, before: &Value, after: &Value) {
    // `intent(out)` has deallocated it on entry.
    let is_reset = before.as_model::<Array>().is_some_and(|array| array.is_allocated == Some(false));
    match (location, before, after) {
        (Value::Tuple(parts), Value::Tuple(before), Value::Tuple(after)) => {
            for ((part, before), after) in parts.iter().zip(before.iter()).zip(after.iter()) {
                copy_out(writer, part, before, after);
            }
        }
        (_, Value::None, _) => {}
        _ if before.as_model::<Array>().is_some_and(|array| !array.traits.is_deferred) => {
            writer.fill(location, after)
        }
        _ if after.is_same(before) && !is_reset => {}
        _ => writer.put(location, after),
    }
}
