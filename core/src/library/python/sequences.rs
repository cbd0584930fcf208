//! Builtins that make or take sequences, and `itertools`. An iterator is the list of its items.

use super::objects::call_special;
use crate::eval::{Arguments, Call, Native, Outcome, Truth, Unknown, Value};
use crate::ir::UnaryOp;
use crate::num::Int;

pub(super) const BUILTINS: &[Native] = &[
    Native::new("len", length),
    Native::new("tuple", |call| items_or_none(call).map(Value::tuple)),
    Native::new("list", list),
    Native::new("iter", list),
    Native::new("next", next),
    Native::new("set", set),
    Native::new("frozenset", set),
    Native::new("dict", |call| {
        let dictionary = call.machine.new_dict([]);
        update(call, &dictionary, 0)?;
        Ok(dictionary)
    }),
    Native::new("slice", |call| {
        let [first, second, step] = [0, 1, 2].map(|at| call.given(at, "").unwrap_or(Value::None));
        let is_stop_only = call.arguments.positional.len() == 1;
        Ok(Value::Slice(if is_stop_only { [second, first, step] } else { [first, second, step] }.into()))
    }),
    Native::new("reversed", |call| {
        let items = items(call, 0)?;
        Ok(call.machine.new_list(items.into_iter().rev()))
    }),
    Native::new("sorted", |call| sorted(call).map(|items| call.machine.new_list(items))),
    Native::new("enumerate", |call| {
        let start = call.given(1, "start").map_or(Ok(0), |start| start.as_known())?;
        let items = (start..).zip(items(call, 0)?);
        Ok(call.machine.new_list(items.map(|(at, item)| Value::tuple([Value::int(at), item]))))
    }),
    Native::new("zip", |call| {
        let rows = zipped(call, 0)?;
        Ok(call.machine.new_list(rows.into_iter().map(Value::tuple)))
    }),
    Native::new("map", |call| {
        let function = call.required(0, "function")?;
        let rows = zipped(call, 1)?.into_iter();
        let results: Vec<_> =
            rows.map(|row| call.machine.call(&function, Arguments::of(row), call.span)).collect();
        Ok(call.machine.new_list(results))
    }),
    Native::new("filter", filter),
    Native::new("bool", |call| {
        let value = call.given(0, "x").unwrap_or(false.into());
        let negated = call.machine.unary(UnaryOp::Not, &value, call.span);
        Ok(call.machine.unary(UnaryOp::Not, &negated, call.span))
    }),
    Native::new("all", |call| quantify(call, false)),
    Native::new("any", |call| quantify(call, true)),
];

pub(super) const ITERTOOLS: &[Native] = &[
    Native::new("chain", |call| {
        let parts = each_argument(call, 0)?;
        Ok(call.machine.new_list(parts.concat()))
    }),
    Native::new("product", product),
    Native::new("accumulate", |call| {
        let function = call.optional(1, "func").or_else(|| super::standard::item("operator", "add"));
        let mut totals: Vec<Value> = call.optional(usize::MAX, "initial").into_iter().collect();
        for item in items(call, 0)? {
            totals.push(match totals.last().zip(function.as_ref()) {
                Some((total, function)) => {
                    call.machine.call(function, Arguments::of([total.clone(), item]), call.span)
                }
                None => item,
            });
        }
        Ok(call.machine.new_list(totals))
    }),
];

pub(super) fn items(call: &mut Call, position: usize) -> Result<Vec<Value>, Unknown> {
    call.machine.items(&call.required(position, "iterable")?)
}

fn items_or_none(call: &mut Call) -> Result<Vec<Value>, Unknown> {
    call.given(0, "iterable").map_or(Ok(Vec::new()), |given| call.machine.items(&given))
}

fn each_argument(call: &mut Call, first: usize) -> Result<Vec<Vec<Value>>, Unknown> {
    call.arguments.rest.clone().map_or(Ok(()), Err)?;
    (first..call.arguments.positional.len()).map(|position| items(call, position)).collect()
}

fn length(call: &mut Call) -> Outcome {
    let value = call.required(0, "object")?;
    call_special(call.machine, &value, "__len__", [], call.span).unwrap_or_else(|| match &value {
        Value::Count(count) => Ok(count.length().into()),
        Value::Unknown(input) => Ok(input.length().into()),
        Value::Model(_) => {
            let shape = call.machine.attribute(&value, "shape", call.span);
            Ok(call.machine.index(&shape, &Value::int(0), call.span))
        }
        _ => Ok(Value::int(call.machine.items(&value)?.len())),
    })
}

fn list(call: &mut Call) -> Outcome {
    items_or_none(call).map(|items| call.machine.new_list(items))
}

fn next(call: &mut Call) -> Outcome {
    let iterator = call.required(0, "iterator")?;
    let mut items = call.machine.items(&iterator)?.into_iter();
    let first = items.next().or_else(|| call.given(1, "default"));
    if let Value::List(table) = iterator {
        call.machine.set_contents(table, Value::tuple(items));
    }
    first.ok_or_else(|| Unknown::because("an iterator has no more items"))
}

fn set(call: &mut Call) -> Outcome {
    items_or_none(call).and_then(|items| super::sets::of(call.machine, items))
}

/// Stores the mapping or the pairs at `position`, and then the keyword arguments.
pub(super) fn update(call: &mut Call, dictionary: &Value, position: usize) -> Result<(), Unknown> {
    call.arguments.rest.clone().map_or(Ok(()), Err)?;
    let mut entries = match call.given(position, "") {
        None => Vec::new(),
        Some(mapping @ Value::Dict(_)) => call.machine.entries(&mapping)?,
        Some(pairs) => {
            let pairs = call.machine.items(&pairs)?;
            let mut split = |pair: &Value| match <[Value; 2]>::try_from(call.machine.items(pair)?) {
                Ok([key, value]) => Ok((key, value)),
                Err(_) => Err(pair.is_not("a key and a value")),
            };
            pairs.iter().map(&mut split).collect::<Result<_, _>>()?
        }
    };
    entries.extend(
        call.arguments.keywords.iter().map(|(name, value)| (Value::Text(name.clone()), value.clone())),
    );
    for (key, value) in entries {
        call.machine.spend(1)?;
        call.machine.store_item(dictionary, &key, value, call.span);
    }
    Ok(())
}

/// Where a value comes in Python's order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Number(i128),
    Text(crate::ir::Name),
    Tuple(Vec<Rank>),
    /// A later item of a tuple, which has no order and decides nothing unless the earlier ones are equal.
    Unordered,
}

impl Rank {
    fn of(value: &Value) -> Result<Rank, Unknown> {
        Ok(match value {
            Value::Text(text) => Rank::Text(text.clone()),
            Value::Tuple(parts) => {
                Rank::Tuple(parts.iter().map(|it| Rank::of(it).unwrap_or(Rank::Unordered)).collect())
            }
            _ => Rank::Number(value.as_known()?),
        })
    }

    /// `None` if a part without an order would decide.
    fn compare(&self, other: &Rank) -> Option<std::cmp::Ordering> {
        match (self, other) {
            (Rank::Unordered, _) | (_, Rank::Unordered) => None,
            (Rank::Tuple(a), Rank::Tuple(b)) => {
                let mut parts = a.iter().zip(b).map(|(a, b)| a.compare(b));
                parts.find(|order| order.is_none_or(|it| it.is_ne())).unwrap_or(Some(a.len().cmp(&b.len())))
            }
            _ => Some(self.cmp(other)),
        }
    }
}

/// The items of the first argument in order.
pub(super) fn sorted(call: &mut Call) -> Result<Vec<Value>, Unknown> {
    let key = call.arguments.keyword("key").cloned();
    let is_reversed = super::flag(call, usize::MAX, "reverse", false)?;
    let mut ranked = Vec::new();
    for item in items(call, 0)? {
        let rank =
            match key.as_ref().map(|key| call.machine.call(key, Arguments::of([item.clone()]), call.span)) {
                Some(rank) => rank,
                None => item.clone(),
            };
        ranked.push((Rank::of(&rank)?, item));
    }
    ranked.sort_by(|(a, _), (b, _)| if is_reversed { b.cmp(a) } else { a.cmp(b) });
    if let Some(pair) = ranked.windows(2).find(|pair| pair[0].0.compare(&pair[1].0).is_none()) {
        let unknown = Value::first_unknown([&pair[0].1, &pair[1].1]);
        return Err(unknown.unwrap_or_else(|| Unknown::because("an order is not decided")));
    }
    Ok(ranked.into_iter().map(|(_, item)| item).collect())
}

fn zipped(call: &mut Call, first: usize) -> Result<Vec<Vec<Value>>, Unknown> {
    let columns = each_argument(call, first)?;
    let length = columns.iter().map(Vec::len).min().unwrap_or(0);
    Ok((0..length).map(|at| columns.iter().map(|column| column[at].clone()).collect()).collect())
}

fn filter(call: &mut Call) -> Outcome {
    let test = call.optional(0, "function");
    let mut kept = Vec::new();
    for item in items(call, 1)? {
        let verdict = match &test {
            Some(test) => call.machine.call(test, Arguments::of([item.clone()]), call.span),
            None => item.clone(),
        };
        match call.machine.truth(&verdict) {
            Truth::Known(holds) => kept.extend(holds.then_some(item)),
            _ => return Err(verdict.is_not("a condition that is decided")),
        }
    }
    Ok(call.machine.new_list(kept))
}

/// `any` if `decisive` is true, and `all` if it is false.
fn quantify(call: &mut Call, decisive: bool) -> Outcome {
    let mut so_far = Ok(Int::from(!decisive));
    for item in items(call, 0)? {
        match call.machine.truth(&item) {
            Truth::Known(holds) if holds == decisive => return Ok(decisive.into()),
            Truth::Known(_) => {}
            Truth::Runtime(holds) => {
                so_far = so_far.map(|all| if decisive { all | holds } else { all & holds })
            }
            Truth::Unknown(unknown) => so_far = so_far.and(Err(unknown)),
        }
    }
    so_far.map(Value::Int)
}

fn product(call: &mut Call) -> Outcome {
    let times = call.arguments.keyword("repeat").map_or(Ok(1), Value::as_known)?;
    let times =
        u8::try_from(times).map_err(|_| Unknown::because("a product of sequences is too long to follow"))?;
    let factors = vec![each_argument(call, 0)?; times.into()].concat();
    let count = factors.iter().fold(1u64, |count, factor| count.saturating_mul(factor.len() as u64));
    if count > 4096 {
        return Err(Unknown::because("a product of sequences is too long to follow"));
    }
    call.machine.spend(count * factors.len() as u64)?;
    let rows = factors.iter().fold(vec![Vec::new()], |rows, factor| {
        let extend = |row: &Vec<Value>| {
            factor.iter().map(|item| [&row[..], std::slice::from_ref(item)].concat()).collect::<Vec<_>>()
        };
        if count == 0 { Vec::new() } else { rows.iter().flat_map(extend).collect() }
    });
    Ok(call.machine.new_list(rows.into_iter().map(Value::tuple)))
}
