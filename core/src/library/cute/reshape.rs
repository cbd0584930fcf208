//! Functions that rearrange modes. Each applies alike to a tuple, a layout and a tensor.

use super::convert::{self, generic_or, layout, mode_list, small};
use super::laws::target;
use crate::eval::{Call, Native, Outcome, Unknown, Value};
use crate::layout::{Error, Layout, Tree};
use crate::source::Language;

type Modes = Tree<Value>;

pub(super) const TABLE: &[Native] = &[
    Native::new("flatten", |call| rearrange(call, |modes| Ok(modes.flatten()))),
    Native::new("flatten_to_tuple", |call| rearrange(call, |modes| Ok(Tree::flat(modes.leaves().cloned())))),
    Native::new("get_leaves", |call| rearrange(call, |modes| Ok(Tree::flat(modes.leaves().cloned())))),
    Native::new("unflatten", unflatten),
    Native::new("select", |call| {
        let list = mode_list(call)?;
        rearrange(call, |modes| modes.select(&list))
    }),
    Native::new("take", |call| in_range(call, Tree::take)),
    Native::new("group", |call| in_range(call, Tree::group)),
    Native::new("group_modes", |call| in_range(call, Tree::group)),
    Native::new("append", |call| extend(call, Tree::append, call.given(1, "elem"), 2)),
    Native::new("prepend", |call| extend(call, Tree::prepend, call.given(1, "elem"), 2)),
    Native::new("append_ones", |call| extend(call, Tree::append, None, 1)),
    Native::new("prepend_ones", |call| extend(call, Tree::prepend, None, 1)),
    Native::new("replace", |call| splice(call, 1, true)),
    Native::new("insert", |call| splice(call, 0, true)),
    Native::new("remove", |call| splice(call, 1, false)),
    Native::new("reverse", |call| {
        rearrange(call, |modes| match modes {
            Tree::Leaf(_) => Ok(modes.clone()),
            Tree::Tuple(items) => Ok(Tree::tuple(items.iter().rev().cloned())),
        })
    }),
    Native::new("wrap", |call| rearrange(call, |modes| Ok(Tree::Tuple(modes.items().into())))),
    Native::new("unwrap", |call| rearrange(call, |modes| Ok(unwrap(modes).clone()))),
    Native::new("front", |call| rearrange(call, |modes| Ok(end_leaf(modes.leaves().next(), modes)))),
    Native::new("back", |call| rearrange(call, |modes| Ok(end_leaf(modes.leaves().last(), modes)))),
    Native::new("zip", zip),
    Native::new("dice", dice),
];

/// The first argument, with its modes rearranged by `change`.
fn rearrange(call: &mut Call, change: impl FnOnce(&Modes) -> Result<Modes, Error>) -> Outcome {
    rearranged(call, &target(call)?, change)
}

pub(super) fn rearranged(
    call: &mut Call,
    value: &Value,
    change: impl FnOnce(&Modes) -> Result<Modes, Error>,
) -> Outcome {
    let modes = convert::modes(call.machine, value)?;
    let changed = change(&modes);
    // The host language reports a misuse of a plain tuple, and its parts may not all be understood.
    let changed = match layout(value) {
        Ok(_) => call.checked(changed)?,
        Err(_) => changed.map_err(|error| Value::first_unknown(modes.leaves()).unwrap_or(error.into()))?,
    };
    convert::with_modes(value, &changed)
}

fn unwrap(modes: &Modes) -> &Modes {
    match modes {
        Tree::Tuple(items) if items.len() == 1 => unwrap(&items[0]),
        _ => modes,
    }
}

fn end_leaf(leaf: Option<&Value>, otherwise: &Modes) -> Modes {
    leaf.map_or_else(|| otherwise.clone(), |leaf| Tree::Leaf(leaf.clone()))
}

fn unflatten(call: &mut Call) -> Outcome {
    let profile = convert::parts(call.machine, &call.required(1, "profile")?)?;
    rearrange(call, |modes| {
        let mut items = modes.items().iter();
        let nested = profile.try_expand(&mut |_| items.next().cloned().ok_or(())).ok();
        nested.filter(|_| items.next().is_none()).ok_or_else(|| {
            Error::Mismatch(format!(
                "{} modes cannot fill a profile of {}",
                modes.rank(),
                profile.leaves().count()
            ))
        })
    })
}

/// `f<begin, end>(x)` or `f(x, begin, end)`. A negative bound counts from the end; in C++, -1 is the end.
fn in_range(call: &mut Call, change: fn(&Modes, usize, usize) -> Result<Modes, Error>) -> Outcome {
    let bound = |at, name| generic_or(call, at, at + 1, name).map(|bound| bound.as_known()).transpose();
    let (begin, end) = (bound(0, "begin")?.unwrap_or(0), bound(1, "end")?);
    let past = i128::from(call.machine.language() == Language::Cpp);
    rearrange(call, |modes| {
        let rank = modes.rank() as i128;
        let place = |at: i128| {
            usize::try_from(if at < 0 { (at + rank + past).max(0) } else { at }).unwrap_or(usize::MAX)
        };
        change(modes, place(begin), place(end.unwrap_or(rank)))
    })
}

/// Adds one mode, or as many as it takes to reach a rank. The default is `1:0`, or 1 for a tuple.
fn extend(
    call: &mut Call,
    change: fn(&Modes, &Modes, usize) -> Modes,
    mode: Option<Value>,
    rank_position: usize,
) -> Outcome {
    let rank = generic_or(call, 0, rank_position, "up_to_rank").map(|rank| small(&rank)).transpose()?;
    let is_layout = layout(&target(call)?).is_ok();
    let mode = match mode {
        None | Some(Value::None) if is_layout => Layout::unit().into(),
        Some(Value::None) if call.machine.language() == Language::Python => Value::int(1),
        mode => mode.unwrap_or(Value::int(1)),
    };
    rearrange(call, |modes| {
        Ok(change(modes, &Tree::Leaf(mode), rank.map_or(1, |rank| rank.saturating_sub(modes.rank()))))
    })
}

/// `f<at>(x, mode)` or `f(x, at, mode)`: takes `removed` modes out at that place, and may put one in.
fn splice(call: &mut Call, removed: usize, inserts: bool) -> Outcome {
    let at = small(&generic_or(call, 0, 1, "index").map_or_else(|| call.required(1, "index"), Ok)?)?;
    let position = 2 - call.arguments.generics.len().min(1);
    let mode = inserts.then(|| call.required(position, "mode").map(Tree::Leaf)).transpose()?;
    rearrange(call, |modes| match (modes, mode) {
        (Tree::Leaf(_), Some(mode)) if (at, removed) == (0, 1) => Ok(mode),
        (_, mode) => {
            let (before, after) = (modes.take(0, at)?, modes.take(at + removed, modes.rank())?);
            Ok(Tree::tuple(before.items().iter().cloned().chain(mode).chain(after.items().iter().cloned())))
        }
    })
}

/// `zip(x)` zips the modes of `x`, and `zip(a, b, ...)` its arguments.
fn zip(call: &mut Call) -> Outcome {
    let (first, values) = (target(call)?, call.arguments.positional.clone());
    let rows: Result<Vec<_>, Unknown> =
        values.iter().map(|value| convert::modes(call.machine, value)).collect();
    let rows = rows?;
    rearranged(call, &first, |modes| if rows.len() > 1 { Tree::tuple(rows).zip() } else { modes.zip() })
}

/// The operand and the coordinate of a slice or a dice. C++ puts the coordinate first and the DSL last;
/// worksheets take a layout in either place.
pub(super) fn operand_and_coordinate(call: &Call) -> Result<(Value, Value), Unknown> {
    let second = call.given(1, "dicer").map_or_else(|| call.required(1, "coord"), Ok)?;
    let first = target(call)?;
    let is_operand_first = match call.machine.language() {
        Language::Cpp => false,
        Language::Python => true,
        _ => layout(&first).is_ok() || (call.name == "slice_" && layout(&second).is_err()),
    };
    Ok(if is_operand_first { (first, second) } else { (second, first) })
}

/// Where a coordinate has `_`. What its other entries are does not matter.
pub(super) fn pattern(call: &Call, coord: &Value) -> Result<Tree<Option<()>>, Unknown> {
    Ok(convert::parts(call.machine, coord)?.map(|entry| (!matches!(entry, Value::None)).then_some(())))
}

fn dice(call: &mut Call) -> Outcome {
    let (operand, coord) = operand_and_coordinate(call)?;
    let pattern = pattern(call, &coord)?;
    rearranged(call, &operand, |modes| modes.dice(&pattern))
}
