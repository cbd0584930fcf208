//! Functions that build tuples and compute with tuples of integers.

use super::convert::{self, generic_or, int_tuple, parts, small};
use super::laws::target;
use super::operation::algebra;
use super::query::all;
use crate::eval::{Arguments, Call, Mode, Native, Outcome, Unknown, Value};
use crate::layout::{Error, IntTuple, Tree};
use crate::num::{BinOp, Input, Int, gcd};
use crate::source::Language;

pub(super) const TABLE: &[Native] = &[
    Native::new("make_shape", make_tuple),
    Native::new("make_stride", make_tuple),
    Native::new("make_coord", make_tuple),
    Native::new("make_step", make_tuple),
    Native::new("make_tile", make_tuple),
    Native::new("make_tuple", make_tuple),
    Native::new("tuple_cat", tuple_cat),
    Native::new("repeat", |call| repeat(call, false)),
    Native::new("repeat_as_tuple", |call| repeat(call, true)),
    Native::new("tuple_repeat", |call| repeat(call, true)),
    Native::new("repeat_like", repeat_like),
    Native::new("product", |call| Ok(first(call)?.product().into())),
    Native::new("product_each", product_each),
    Native::new("product_like", product_like),
    Native::new("sum", |call| Ok(Int::sum(first(call)?.leaves()).into())),
    Native::new("inner_product", |call| {
        pairwise(call, |a, b| Ok(Tree::Leaf(Int::sum(paired(a, b)?.into_iter().map(|(a, b)| a * b)))))
    }),
    Native::new("elem_scale", |call| {
        pairwise(call, |a, b| {
            let pairs = a.pair_with(b).ok_or_else(|| Error::nesting("tuple", a, b))?;
            Ok(pairs.map(|&(a, b)| a * b.product()))
        })
    }),
    Native::new("ceil_div", ceil_div),
    Native::new("round_up", |call| pairwise(call, IntTuple::round_up)),
    Native::new("shape_div", |call| pairwise(call, IntTuple::shape_div)),
    Native::new("safe_div", |call| Ok(call.int(0, "a")?.div_trunc(call.int(1, "b")?).into())),
    Native::new("idx2crd", idx2crd),
    Native::new("elem_less", |call| compare(call, |a, b| a.is_below(b))),
    Native::new("elem_leq", |call| compare(call, |a, b| a.is_at_most(b))),
    Native::new("min", |call| fold(call, |a, b| Ok(a.minimum(b)))),
    Native::new("max", |call| fold(call, |a, b| Ok(a.maximum(b)))),
    Native::new("gcd", |call| {
        fold(call, common_divisor).or_else(|unknown| some_divisor(call).ok_or(unknown))
    }),
    Native::new("transform", |call| transform(call, false)),
    Native::new("transform_leaf", |call| transform(call, true)),
    Native::new("for_each", |call| transform(call, false).map(|_| Value::None)),
    Native::new("basis_value", |call| match target(call)? {
        Value::Stride(stride) => Ok(stride.scale.into()),
        other => Ok(other),
    }),
];

fn first(call: &Call) -> Result<IntTuple, Unknown> {
    convert::shape(call.machine, &target(call)?)
}

pub(crate) fn make_tuple(call: &mut Call) -> Outcome {
    call.arguments.rest.clone().map_or_else(|| Ok(Value::tuple(call.arguments.positional.clone())), Err)
}

fn tuple_cat(call: &mut Call) -> Outcome {
    let mut items = Vec::new();
    for value in &call.arguments.positional {
        items.extend(parts(call.machine, value)?.items().iter().map(Value::from));
    }
    Ok(Value::tuple(items))
}

/// One copy is not a tuple, unless that is asked for.
fn repeat(call: &mut Call, is_tuple: bool) -> Outcome {
    let count = small(&generic_or(call, 0, 1, "n").map_or_else(|| call.required(1, "n"), Ok)?)?;
    let item = call.required(0, "x")?;
    Ok(if count == 1 && !is_tuple { item } else { Value::tuple(vec![item; count]) })
}

/// C++ takes the tuple first, and the DSL last.
fn repeat_like(call: &mut Call) -> Outcome {
    let (mut model, mut item) = (call.required(0, "x")?, call.required(1, "target")?);
    if call.machine.language() == Language::Python {
        std::mem::swap(&mut model, &mut item);
    }
    Ok((&convert::modes(call.machine, &model)?.map(|_| item.clone())).into())
}

fn product_each(call: &mut Call) -> Outcome {
    let modes = convert::modes(call.machine, &target(call)?)?;
    let size = |mode: &Tree<Value>| convert::shape(call.machine, &mode.into()).map(|shape| shape.product());
    Ok(Value::tuple(modes.items().iter().map(|mode| size(mode).map_or_else(Value::Unknown, Value::Int))))
}

fn product_like(call: &mut Call) -> Outcome {
    let (shape, profile) = (first(call)?, parts(call.machine, &call.required(1, "target_profile")?)?);
    let pairs =
        call.checked(profile.pair_with(&shape).ok_or_else(|| Error::nesting("profile", &profile, &shape)))?;
    Ok((&pairs.map(|(_, part)| part.product())).into())
}

fn second(call: &Call) -> Outcome {
    ["tiler", "rhs", "shape"]
        .iter()
        .find_map(|name| call.given(1, name))
        .map_or_else(|| call.required(1, "b"), Ok)
}

fn pairwise(call: &mut Call, compute: fn(&IntTuple, &IntTuple) -> Result<IntTuple, Error>) -> Outcome {
    let (a, b) = (first(call)?, convert::shape(call.machine, &second(call)?)?);
    Ok((&call.checked(compute(&a, &b))?).into())
}

/// The leaves of two tuples that are nested alike, side by side.
fn paired<'a>(a: &'a IntTuple, b: &'a IntTuple) -> Result<Vec<(&'a Int, &'a Int)>, Error> {
    match a.is_congruent(b) {
        true => Ok(a.leaves().zip(b.leaves()).collect()),
        false => Err(Error::nesting("first tuple", a, b)),
    }
}

fn ceil_div(call: &mut Call) -> Outcome {
    match (target(call)?, second(call)?) {
        // The shape of the tiles that a layout leaves.
        (whole, Value::Layout(tile)) => {
            let whole = convert::shape(call.machine, &whole)?;
            let rest = algebra(call.machine, call.span, |algebra| algebra.complement(&tile, Some(&whole)))?;
            Ok((&rest.shape()).into())
        }
        // Mode by mode, so that one unknown extent does not hide the others.
        (Value::Tuple(extents), Value::Tuple(tiles)) if tiles.len() <= extents.len() => {
            let (function, span) = (Native::new("ceil_div", ceil_div).into(), call.span);
            let mut divide = |(extent, tile): (&Value, &Value)| {
                call.machine.call(&function, Arguments::of([extent.clone(), tile.clone()]), span)
            };
            let divided: Vec<Value> = extents.iter().zip(tiles.iter()).map(&mut divide).collect();
            Ok(Value::tuple(divided.into_iter().chain(extents.iter().skip(tiles.len()).cloned())))
        }
        _ => pairwise(call, IntTuple::ceil_div),
    }
}

/// With strides, the coordinate that has that offset; without, the one that has that index.
fn idx2crd(call: &mut Call) -> Outcome {
    let index = int_tuple(call.machine, &call.required(0, "idx")?)?;
    let shape = second(call)?;
    let coord = match call.optional(2, "stride") {
        Some(stride) => {
            let layout = super::build::laid_out(call, &shape, Some(&stride))?;
            layout.coordinate_of(
                &index.as_leaf().cloned().ok_or_else(|| Value::from(&index).is_not("an integer"))?,
            )
        }
        None => index.idx2crd(&convert::shape(call.machine, &shape)?),
    };
    Ok((&call.checked(coord)?).into())
}

/// Whether each entry of the first tuple passes the test against the same entry of the second.
fn compare(call: &mut Call, test: fn(&Int, &Int) -> Int) -> Outcome {
    let (a, b) = (first(call)?, convert::shape(call.machine, &second(call)?)?);
    // A coordinate may have fewer modes than the shape.
    let b = if a.as_leaf().is_none() && a.rank() < b.rank() { b.take(0, a.rank())? } else { b };
    let pairs = a.pair_with(&b).ok_or_else(|| Unknown::because("the two tuples are not nested alike"))?;
    Ok(all(pairs.leaves().map(|(a, b)| test(a, &b.product()))))
}

fn fold(call: &mut Call, combine: fn(&Int, &Int) -> Result<Int, Unknown>) -> Outcome {
    let entries = make_tuple(call)?;
    let entries = int_tuple(call.machine, &entries)?;
    let mut leaves = entries.leaves();
    let start = leaves.next().ok_or_else(|| Unknown::mistake(format!("`{}` needs an integer", call.name)))?;
    leaves.try_fold(start.clone(), |so_far, next| combine(&so_far, next)).map(Value::Int)
}

fn common_divisor(a: &Int, b: &Int) -> Result<Int, Unknown> {
    let divisor = gcd(Value::int(a).as_known()?, Value::int(b).as_known()?);
    let ty = (a + b).ty();
    Ok(if a.is_static() && b.is_static() { Int::fixed_as(divisor, ty) } else { Int::runtime(divisor, ty) })
}

/// For sizes that the host code does not show, as in the choice of a vector's width: some number that divides them.
fn some_divisor(call: &mut Call) -> Option<Value> {
    let given: Vec<Int> =
        call.arguments.positional.iter().filter_map(|it| it.as_int().ok().cloned()).collect();
    let size = given.iter().find(|it| it.depends_on(Input::is_data) && !it.is_shown())?;
    (call.machine.mode() == Mode::Host && call.machine.language() == Language::Cpp).then_some(())?;
    let most = given.iter().map(|it| it.range().hi()).min()?;
    let divisor = Input::named(call.machine.snippet(call.span), size.ty());
    let divisor = divisor.limited_to(1, most).int();
    for int in &given {
        call.machine.assume(int.binary(BinOp::RemTrunc, &divisor, None).is_equal_to(0));
    }
    Some(divisor.into())
}

/// Calls a function on the modes, or the leaves, of one or more tuples. The DSL takes the function first.
fn transform(call: &mut Call, is_deep: bool) -> Outcome {
    let mut tuples = call.arguments.positional.clone();
    let is_first = call.machine.language() == Language::Python && !tuples.is_empty();
    let function = if is_first { Some(tuples.remove(0)) } else { tuples.pop() };
    let function = function.ok_or_else(|| Unknown::mistake(format!("`{}` needs a function", call.name)))?;
    apply_to_modes(call, &function, tuples, if is_deep { usize::MAX } else { 1 })
}

fn apply_to_modes(call: &mut Call, function: &Value, tuples: Vec<Value>, depth: usize) -> Outcome {
    let items = match tuples.first() {
        Some(Value::Tuple(items)) if depth > 0 => items.clone(),
        Some(unknown @ Value::Unknown(_)) if depth > 0 => return Err(unknown.is_not("a tuple")),
        _ => return Ok(call.machine.call(function, Arguments::of(tuples), call.span)),
    };
    let results = (0..items.len()).map(|at| {
        let column = tuples.iter().map(|tuple| Ok(parts(call.machine, tuple)?.get(&[at])?.into()));
        let column = column.collect::<Result<_, Unknown>>()?;
        apply_to_modes(call, function, column, depth - 1)
    });
    results.collect::<Result<Vec<_>, _>>().map(Value::tuple)
}
