//! The values of a loop's counter.

use std::sync::Arc;

use super::assignment::converted;
use crate::eval::{Call, Count, Mode, Native, Outcome, Purpose, Unknown, Value};
use crate::num::{Int, IntType};
use crate::view::widened;

pub(super) const TABLE: &[Native] = &[
    Native::new("count", |call| Ok(Value::Count(Arc::new(count(call)?)))),
    Native::new("steps", steps),
    Native::new("after", after),
    Native::new("any_of", any_of),
];

/// Takes the counter or its type, the first value, the last one and the step.
fn count(call: &mut Call) -> Result<Count, Unknown> {
    let ty = match call.required(0, "counter")? {
        Value::Int(counter) => Some(counter.ty()),
        other => other.as_element().and_then(|element| element.int_type()),
    };
    let counter = Int::runtime(0, ty.unwrap_or(IntType::I32)).into();
    let first =
        converted(&counter, &call.required(1, "first")?, call.machine.snippet(call.span_of(1)), call.span);
    let (last, step) = (call.required(2, "last")?, call.required(3, "step")?);
    let stop = match (&last, &step) {
        (Value::Int(last), Value::Int(step)) => {
            call.machine.must_not_wrap(last, Purpose::Extent, call.span);
            (widened(last) + if step.range().hi() < 0 { -1 } else { 1 }).into()
        }
        _ => Value::unknown("the end of a loop is not known"),
    };
    Count::between(&first, &stop, &step)
}

/// The same, where the host is to take the iterations one by one if they are few.
fn steps(call: &mut Call) -> Outcome {
    let count = count(call)?;
    let fixed = |int: &Int| {
        Some(Int::fixed_as(int.known()?, int.ty())).filter(|own| own.ty().range().covers(own.range()))
    };
    let count = match (fixed(&count.start), fixed(&count.stop), fixed(&count.step)) {
        (Some(start), Some(stop), Some(step)) if call.machine.mode() == Mode::Host => {
            Count { start, stop, step }
        }
        _ => count,
    };
    Ok(Value::Count(Arc::new(count)))
}

/// What a counter holds once its loop has run to its end.
fn after(call: &mut Call) -> Outcome {
    let counter = call.required(0, "counter")?;
    let end = match call.required(1, "values")? {
        Value::Count(count) => count.at(&count.length()).into(),
        unknown => unknown,
    };
    Ok(converted(&counter, &end, call.machine.snippet(call.span), call.span))
}

fn any_of(call: &mut Call) -> Outcome {
    let conditions: Vec<&Int> =
        call.arguments.positional.iter().map(Value::as_int).collect::<Result<_, _>>()?;
    Ok(conditions.into_iter().fold(Int::from(false), |any, one| any | one).into())
}
