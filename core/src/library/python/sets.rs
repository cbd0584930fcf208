//! Sets. Each is a list without repeats, marked so that operators tell it from other lists.

use crate::eval::{Call, Machine, Native, Outcome, Unknown, Value};
use crate::ir::Operator;
use crate::num::BinOp;

const MARK: &str = "is a set";

pub(super) const METHODS: &[Native] = &[
    Native::new("union", |call| with_argument(call, Operator::Basic(BinOp::Or))),
    Native::new("intersection", |call| with_argument(call, Operator::Basic(BinOp::And))),
    Native::new("difference", |call| with_argument(call, Operator::Basic(BinOp::Sub))),
    Native::new("issubset", |call| with_argument(call, Operator::Basic(BinOp::Le))),
    Native::new("issuperset", |call| with_argument(call, Operator::GreaterOrEqual)),
    Native::new("copy", |call| super::sequences::items(call, 0).and_then(|all| of(call.machine, all))),
    Native::new("update", |call| assign(call, Operator::Basic(BinOp::Or), call.required(1, "other")?)),
    Native::new("discard", |call| {
        assign(call, Operator::Basic(BinOp::Sub), Value::tuple([call.required(1, "item")?]))
    }),
];

pub(super) fn is_set(machine: &Machine, value: &Value) -> bool {
    matches!(value, Value::List(table) if machine.field(*table, MARK).is_some())
}

pub(super) fn of(machine: &mut Machine, items: Vec<Value>) -> Outcome {
    let mut distinct: Vec<Value> = Vec::new();
    for item in items {
        machine.spend(distinct.len() as u64 / 8)?;
        if !distinct.iter().any(|other| other.is_same(&item)) {
            distinct.push(item);
        }
    }
    Ok(of_distinct(machine, distinct))
}

pub(super) fn of_distinct(machine: &mut Machine, items: Vec<Value>) -> Value {
    let set = machine.new_list(items);
    if let Value::List(table) = set {
        machine.set_field(table, MARK, Value::None);
    }
    set
}

pub(super) fn binary(machine: &mut Machine, op: Operator, left: &Value, right: &Value) -> Option<Outcome> {
    let applies =
        is_set(machine, left) && is_set(machine, right) && !matches!(op, Operator::Is | Operator::In);
    applies.then(|| combine(machine, op, left, right))
}

fn with_argument(call: &mut Call, op: Operator) -> Outcome {
    if call.arguments.positional.len() != 2 {
        return Err(Unknown::because("a method of a set is modelled only for one other set"));
    }
    combine(call.machine, op, &call.required(0, "self")?, &call.required(1, "other")?)
}

fn assign(call: &mut Call, op: Operator, other: Value) -> Outcome {
    let own = call.required(0, "self")?;
    let changed = combine(call.machine, op, &own, &other).and_then(|set| call.machine.items(&set));
    super::containers::replace(call, changed).map(|()| Value::None)
}

fn combine(machine: &mut Machine, op: Operator, left: &Value, right: &Value) -> Outcome {
    let (left, right) = (machine.items(left)?, machine.items(right)?);
    machine.spend((left.len() * right.len()) as u64 / 8)?;
    let ([both, only_left], [_, only_right]) =
        (split(machine, &left, &right)?, split(machine, &right, &left)?);
    let (is_within, is_around) = (only_left.is_empty(), only_right.is_empty());
    let items = match op {
        Operator::Basic(BinOp::And) => both,
        Operator::Basic(BinOp::Or) => [left, only_right].concat(),
        Operator::Basic(BinOp::Sub) => only_left,
        Operator::Basic(BinOp::Xor) => [only_left, only_right].concat(),
        Operator::Basic(BinOp::Eq) => return Ok((is_within && is_around).into()),
        Operator::NotEqual => return Ok((!is_within || !is_around).into()),
        Operator::Basic(BinOp::Le) => return Ok(is_within.into()),
        Operator::Basic(BinOp::Lt) => return Ok((is_within && !is_around).into()),
        Operator::GreaterOrEqual => return Ok(is_around.into()),
        Operator::Greater => return Ok((is_around && !is_within).into()),
        _ => return Err(Unknown::mistake("this operator does not apply to sets")),
    };
    of(machine, items)
}

/// The `items` that are among the `others`, and those that are not.
fn split(machine: &mut Machine, items: &[Value], others: &[Value]) -> Result<[Vec<Value>; 2], Unknown> {
    let mut parts = [Vec::new(), Vec::new()];
    for item in items {
        let verdicts: Vec<_> = others.iter().map(|other| machine.are_equal(item, other)).collect();
        let is_among = verdicts.contains(&Some(true));
        if !is_among && verdicts.contains(&None) {
            let unknown = Value::first_unknown(others.iter().chain([item]));
            return Err(unknown.unwrap_or_else(|| Unknown::because("a comparison is not decided")));
        }
        parts[usize::from(!is_among)].push(item.clone());
    }
    Ok(parts)
}
