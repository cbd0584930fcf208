//! Values that are put together in an expression: `[a, b, (f(i), i = 1, n)]`.

use super::array::{Array, MAX_RANK, combined, from_one, listed, temporary};
use super::real::Real;
use crate::eval::{Arguments, Call, Native, Outcome, Unknown, Value};
use crate::num::{Input, InputKind, Int, IntType};
use crate::view::AddressSpace;

pub(super) const TABLE: &[Native] = &[
    Native::new("constructor", |call| concatenated(&call.arguments.positional)),
    Native::new("implied_loop", implied_loop),
    Native::new("convert", convert),
    Native::new("value", |call| value_of(&call.required(0, "array")?)),
];

/// The items may be arrays themselves.
fn concatenated(items: &[Value]) -> Outcome {
    let (mut lengths, mut contents) = (Vec::new(), Some(Vec::new()));
    for item in items {
        let (length, own) = match item {
            Value::Int(int) => (Int::fixed(1), Some(std::slice::from_ref(int))),
            Value::Tuple(_) => (Int::fixed(1), None),
            _ if item.as_model::<Real>().is_some() => (Int::fixed(1), None),
            _ => Array::of(item).map(|array| (array.size(), array.contents.as_deref()))?,
        };
        lengths.push(length);
        // Lists that are made of lists could double at each step.
        let own = own.filter(|own| own.len() <= MAX_RANK);
        contents = contents.zip(own).map(|(mut all, own)| {
            all.extend_from_slice(own);
            all
        });
    }
    contents.map_or_else(|| of_length(Int::sum(lengths)), listed)
}

fn of_length(length: Int) -> Outcome {
    temporary(&[from_one(length)], AddressSpace::Generic).map(Value::model)
}

/// Takes a function that gives the items for one value of the counter, and those values.
fn implied_loop(call: &mut Call) -> Outcome {
    let (function, values) = (call.required(0, "items")?, call.required(1, "values")?);
    let Value::Count(count) = &values else { return Err(values.is_not("the values of a counter")) };
    let mut items_at =
        |steps: &Int| call.machine.call(&function, Arguments::of([count.at(steps).into()]), call.span);
    let length = count.length();
    if let Some(length) = length.known().filter(|&length| length <= MAX_RANK as i128) {
        return concatenated(&(0..length).map(|steps| items_at(&Int::fixed(steps))).collect::<Vec<_>>());
    }
    let steps = Input::named("steps", IntType::I64).kind(InputKind::Loop).counting_below(&length).build();
    let each = Array::of(&items_at(&steps.clone().into()))?.size();
    if each.inputs().contains(&steps) {
        return Err(Unknown::because("the items of an implied loop differ in length"));
    }
    of_length(length * each)
}

/// `[integer(8) :: a, b]`
fn convert(call: &mut Call) -> Outcome {
    let ty = call.required(1, "type")?.as_element().and_then(|element| element.int_type());
    combined(&[call.required(0, "array")?], |item| match (&item[0], ty) {
        (Value::Int(int), Some(ty)) => int.cast(ty).into(),
        (Value::Int(_), None) => Real::of(None),
        (other, _) => other.clone(),
    })
}

/// An array as an expression gives it: counted from 1, and no variable.
pub(super) fn value_of(value: &Value) -> Outcome {
    let array = Array::of(value)?;
    let traits = array.reshaped(&array.shape())?.traits;
    let contents = array.contents.clone();
    Ok(Value::model(Array { traits, contents, ..Array::new("", array.tensor.clone(), &array.shape()) }))
}
