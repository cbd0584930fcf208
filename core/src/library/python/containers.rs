//! The methods of tuples, lists, sets and dictionaries.

use super::sequences::{items, sorted, update};
use crate::eval::{Call, Machine, Native, Outcome, Unknown, Value};
use crate::source::Span;

pub(super) const SEQUENCE_METHODS: &[Native] = &[
    Native::new("append", |call| edit(call, |call, all| call.required(1, "item").map(|item| all.push(item)))),
    Native::new("add", |call| {
        edit(call, |call, all| {
            let item = call.required(1, "item")?;
            all.retain(|other| !other.is_same(&item));
            all.push(item);
            Ok(())
        })
    }),
    Native::new("extend", |call| edit(call, |call, all| items(call, 1).map(|more| all.extend(more)))),
    Native::new("insert", |call| {
        edit(call, |call, all| {
            let at = from_either_end(call.required(1, "index")?.as_known()?, all.len());
            all.insert(at.clamp(0, all.len() as i128) as usize, call.required(2, "item")?);
            Ok(())
        })
    }),
    Native::new("pop", |call| {
        let mut taken = Value::unknown("an item is taken from a list that is not known");
        edit(call, |call, all| {
            let at = from_either_end(call.given(1, "index").map_or(Ok(-1), |at| at.as_known())?, all.len());
            let at = usize::try_from(at).ok().filter(|&at| at < all.len());
            taken = all.remove(at.ok_or_else(|| Unknown::because("an index is outside its list"))?);
            Ok(())
        })?;
        Ok(taken)
    }),
    Native::new("remove", |call| edit(call, |call, all| first_match(call).map(|at| drop(all.remove(at))))),
    Native::new("reverse", |call| {
        edit(call, |_, all| {
            all.reverse();
            Ok(())
        })
    }),
    Native::new("sort", |call| edit(call, |call, all| sorted(call).map(|ordered| *all = ordered))),
    Native::new("clear", clear),
    Native::new("copy", |call| items(call, 0).map(|all| call.machine.new_list(all))),
    Native::new("index", |call| first_match(call).map(Value::int)),
    Native::new("count", |call| {
        Ok(Value::int(matches(call)?.into_iter().filter(|&is_equal| is_equal).count()))
    }),
];

pub(super) const FROM_KEYS: Native = Native::new("fromkeys", |call| {
    let (all, value) = (call.machine.new_dict([]), call.given(1, "value").unwrap_or(Value::None));
    items(call, 0)?.iter().for_each(|key| call.machine.store_item(&all, key, value.clone(), call.span));
    Ok(all)
});

pub(super) const DICTIONARY_METHODS: &[Native] = &[
    Native::new("get", |call| Ok(look_up(call)?.or_else(|| call.given(2, "default")).unwrap_or(Value::None))),
    Native::new("keys", |call| items(call, 0).map(|keys| super::sets::of_distinct(call.machine, keys))),
    Native::new("values", |call| listed(call, |_, value| value)),
    Native::new("items", |call| listed(call, |key, value| Value::tuple([key, value]))),
    Native::new("copy", |call| entries(call).map(|entries| call.machine.new_dict(entries))),
    Native::new("clear", clear),
    Native::new("update", |call| {
        let dictionary = call.required(0, "self")?;
        update(call, &dictionary, 1).or_else(|unknown| replace(call, Err(unknown)))?;
        Ok(Value::None)
    }),
    Native::new("setdefault", |call| {
        let value = look_up(call)?.or_else(|| call.given(2, "default")).unwrap_or(Value::None);
        call.machine.store_item(
            &call.required(0, "self")?,
            &call.required(1, "key")?,
            value.clone(),
            call.span,
        );
        Ok(value)
    }),
    Native::new("pop", |call| {
        let taken = look_up(call)?.or_else(|| call.given(2, "default"));
        let kept = entries(call)?.into_iter().zip(matches(call)?).filter(|(_, is_taken)| !is_taken);
        replace(call, Ok(kept.map(|((key, value), _)| Value::tuple([key, value])).collect()))?;
        taken.ok_or_else(|| Unknown::because("a key is not known"))
    }),
];

fn from_either_end(index: i128, length: usize) -> i128 {
    if index < 0 { index + length as i128 } else { index }
}

/// Changes a list in place. If the change cannot be followed, the list's items become unknown.
fn edit(call: &mut Call, change: impl FnOnce(&mut Call, &mut Vec<Value>) -> Result<(), Unknown>) -> Outcome {
    let changed = items(call, 0).and_then(|mut all| change(call, &mut all).map(|()| all));
    replace(call, changed).map(|()| Value::None)
}

/// `left | right`, if both are dictionaries.
pub(super) fn merged(machine: &mut Machine, left: &Value, right: &Value, span: Span) -> Option<Outcome> {
    let (Value::Dict(_), Value::Dict(_)) = (left, right) else { return None };
    Some(machine.entries(left).and_then(|entries| {
        let both = machine.new_dict(entries);
        machine
            .entries(right)?
            .into_iter()
            .for_each(|(key, value)| machine.store_item(&both, &key, value, span));
        Ok(both)
    }))
}

pub(super) fn replace(call: &mut Call, contents: Result<Vec<Value>, Unknown>) -> Result<(), Unknown> {
    match call.required(0, "self")? {
        Value::List(table) | Value::Dict(table) => {
            call.machine
                .set_contents(table, contents.map_or_else(|unknown| unknown.derived().into(), Value::tuple));
            Ok(())
        }
        other => Err(other.is_not("a list")),
    }
}

fn clear(call: &mut Call) -> Outcome {
    replace(call, Ok(Vec::new())).map(|()| Value::None)
}

/// For each item or key of the receiver, whether it equals the argument.
fn matches(call: &mut Call) -> Result<Vec<bool>, Unknown> {
    let wanted = call.required(1, "value")?;
    let undecided = |item: &Value| {
        Value::first_unknown([&wanted, item])
            .unwrap_or_else(|| Unknown::because("a comparison is not decided"))
    };
    items(call, 0)?
        .iter()
        .map(|item| call.machine.are_equal(item, &wanted).ok_or_else(|| undecided(item)))
        .collect()
}

fn first_match(call: &mut Call) -> Result<usize, Unknown> {
    matches(call)?
        .into_iter()
        .position(|is_equal| is_equal)
        .ok_or_else(|| Unknown::because("an item is not in its list"))
}

fn entries(call: &mut Call) -> Result<Vec<(Value, Value)>, Unknown> {
    call.machine.entries(&call.required(0, "self")?)
}

fn look_up(call: &mut Call) -> Result<Option<Value>, Unknown> {
    Ok(entries(call)?
        .into_iter()
        .zip(matches(call)?)
        .find(|(_, is_equal)| *is_equal)
        .map(|((_, value), _)| value))
}

fn listed(call: &mut Call, part: fn(Value, Value) -> Value) -> Outcome {
    let entries = entries(call)?;
    Ok(call.machine.new_list(entries.into_iter().map(|(key, value)| part(key, value))))
}
