//! Builtins on numbers, and `math`.

use std::sync::Arc;

use super::objects::call_special;
use crate::eval::{Arguments, Call, Count, Native, Outcome, Unknown, Value};
use crate::ir::Operator;
use crate::num::{BinOp, Int, gcd};

pub(super) const BUILTINS: &[Native] = &[
    Native::new("int", int),
    Native::new("float", |call| match call.required(0, "x")? {
        Value::Text(text) => text.trim().parse().map(Value::Float).map_err(|_| not_a_number(&text)),
        _ => real(call, 0).map(Value::Float),
    }),
    Native::new("abs", |call| match call.required(0, "x")? {
        Value::Float(float) => Ok(Value::Float(float.abs())),
        other => Ok(other.as_int()?.abs().into()),
    }),
    Native::new("min", |call| extreme(call, BinOp::Min)),
    Native::new("max", |call| extreme(call, BinOp::Max)),
    Native::new("sum", |call| fold(call, BinOp::Add, 0)),
    Native::new("pow", |call| operate(call, Operator::Power)),
    Native::new("divmod", |call| {
        let parts = [BinOp::DivFloor, BinOp::RemFloor].map(|op| operate(call, Operator::Basic(op)));
        Ok(Value::tuple(parts.map(|part| part.unwrap_or_else(Value::Unknown))))
    }),
    Native::new("round", |call| match call.optional(1, "ndigits") {
        None => whole(real(call, 0)?.round_ties_even()),
        Some(_) => Err(Unknown::because("rounding to digits is not followed")),
    }),
    Native::new("range", range),
];

pub(super) const INTEGER_METHODS: &[Native] = &[
    Native::new("bit_length", |call| Ok(Value::int(128 - known(call, 0)?.abs().leading_zeros()))),
    Native::new("bit_count", |call| Ok(Value::int(known(call, 0)?.abs().count_ones()))),
];

pub(in crate::library) const MATH: &[Native] = &[
    Native::new("ceil", |call| whole(real(call, 0)?.ceil())),
    Native::new("floor", |call| whole(real(call, 0)?.floor())),
    Native::new("sqrt", |call| Ok(Value::Float(real(call, 0)?.sqrt()))),
    Native::new("isqrt", |call| {
        let root = known(call, 0)?.checked_isqrt();
        root.map(Value::int).ok_or_else(|| Unknown::because("the root of a negative number"))
    }),
    Native::new("exp", |call| Ok(Value::Float(real(call, 0)?.exp()))),
    Native::new("pow", |call| Ok(Value::Float(real(call, 0)?.powf(real(call, 1)?)))),
    Native::new("log2", |call| Ok(Value::Float(real(call, 0)?.log2()))),
    Native::new("log", |call| {
        let base = if call.given(1, "base").is_some() { real(call, 1)?.ln() } else { 1.0 };
        Ok(Value::Float(real(call, 0)?.ln() / base))
    }),
    Native::new("prod", |call| fold(call, BinOp::Mul, 1)),
    Native::new("gcd", |call| {
        call.arguments.positional.iter().try_fold(0, |all, one| Ok(gcd(all, one.as_known()?))).map(Value::int)
    }),
    Native::new("lcm", |call| {
        let least = call.arguments.positional.iter().try_fold(Int::fixed(1), |all, one| {
            let one = one.as_known()?.abs();
            Ok(&all * (one / gcd(all.known().unwrap_or(1), one).max(1)))
        });
        least.map(Value::Int)
    }),
];

fn known(call: &Call, position: usize) -> Result<i128, Unknown> {
    call.required(position, "x")?.as_known()
}

fn real(call: &Call, position: usize) -> Result<f64, Unknown> {
    match call.required(position, "x")? {
        Value::Float(float) => Ok(float),
        other => Ok(other.as_known()? as f64),
    }
}

fn whole(float: f64) -> Outcome {
    if float.is_finite() { Ok(Value::int(float as i128)) } else { Err(not_a_number(&float.to_string())) }
}

fn not_a_number(text: &str) -> Unknown {
    Unknown::because(format!("`{text}` is not a number of the kind needed"))
}

fn int(call: &mut Call) -> Outcome {
    match call.given(0, "x").unwrap_or(Value::int(0)) {
        Value::Float(float) => whole(float.trunc()),
        Value::Text(text) if call.given(1, "base").is_none() => {
            text.trim().replace('_', "").parse::<i128>().map(Value::int).map_err(|_| not_a_number(&text))
        }
        object @ Value::Object(_) => call_special(call.machine, &object, "__int__", [], call.span)
            .unwrap_or_else(|| Err(object.is_not("a number"))),
        Value::Int(int) if int.ty() == crate::num::IntType::Unbounded => Ok(int.into()),
        other => other.as_known().map(Value::int),
    }
}

pub(super) fn operate(call: &mut Call, op: Operator) -> Outcome {
    let (left, right) = (call.required(0, "a")?, call.required(1, "b")?);
    Ok(call.machine.binary(op, &left, &right, call.span))
}

fn fold(call: &mut Call, op: BinOp, neutral: i32) -> Outcome {
    let start = call.given(1, "start").unwrap_or(Value::int(neutral));
    let items = call.machine.items(&call.required(0, "iterable")?)?;
    Ok(items.iter().fold(start, |all, item| call.machine.binary(Operator::Basic(op), &all, item, call.span)))
}

/// `min` or `max`, of several arguments or of the items of one.
pub(in crate::library) fn extreme(call: &mut Call, op: BinOp) -> Outcome {
    call.arguments.rest.clone().map_or(Ok(()), Err)?;
    let mut items = match &call.arguments.positional[..] {
        [only] => call.machine.items(&only.clone())?,
        several => several.to_vec(),
    };
    if let Some(key) = call.arguments.keyword("key").cloned() {
        let sign = if op == BinOp::Min { 1 } else { -1 };
        let mut rank =
            |item: &Value| call.machine.call(&key, Arguments::of([item.clone()]), call.span).as_known();
        let ranks = items.iter().map(&mut rank).collect::<Result<Vec<_>, _>>()?;
        items = items
            .into_iter()
            .zip(ranks)
            .min_by_key(|(_, rank)| sign * rank)
            .map(|best| best.0)
            .into_iter()
            .collect();
    }
    let best = items.into_iter().reduce(|a, b| call.machine.binary(Operator::Basic(op), &a, &b, call.span));
    best.or_else(|| call.arguments.keyword("default").cloned())
        .ok_or_else(|| Unknown::because(format!("`{}` is given no items", call.name)))
}

/// The start, stop and step of a call that is written like `range`.
pub(in crate::library) fn range_bounds(call: &Call) -> Result<[Value; 3], Unknown> {
    let first = call.given(0, "start").or_else(|| call.given(0, "stop"));
    let first = first.ok_or_else(|| Unknown::mistake("a range needs a bound"))?;
    let step = call.given(2, "step").unwrap_or(Value::int(1));
    Ok(match call.given(1, "stop").filter(|_| call.given(0, "start").is_some()) {
        Some(stop) => [first, stop, step],
        None => [Value::int(0), first, step],
    })
}

pub(in crate::library) fn range(call: &mut Call) -> Outcome {
    let [start, stop, step] = range_bounds(call)?;
    Ok(Value::Count(Arc::new(Count::between(&start, &stop, &step)?)))
}
