//! Functions that measure a layout, a tensor or a tuple, or pick one of its modes.

use super::convert::{self, layout, mode_list, small};
use super::laws::{bits, target};
use super::operation::algebra;
use crate::eval::{Call, Machine, Native, Outcome, Purpose, Unknown, Value};
use crate::layout::{IntTuple, Layout, Swizzle, Tree};
use crate::num::Int;

pub(super) const TABLE: &[Native] = &[
    Native::new("get", picked),
    Native::new("tensor", picked),
    Native::new("layout", |call| Ok(layout(&picked(call)?)?.clone().into())),
    Native::new("shape", shape),
    Native::new("stride", |call| Ok((&layout(&picked(call)?)?.stride()).into())),
    Native::new("size", size),
    Native::new("cosize", cosize),
    Native::new("coshape", |call| Ok((&layout(&picked(call)?)?.coshape()).into())),
    Native::new("size_in_bytes", size_in_bytes),
    Native::new("rank", |call| Ok(Value::int(profile(call)?.rank()))),
    Native::new("depth", depth),
    Native::new("is_static", |call| {
        let value = target(call)?;
        value.unknown_part().map_or_else(|| Ok(is_static(call.machine, &value).into()), Err)
    }),
    Native::new("has_underscore", |call| {
        Ok(convert::coord(call.machine, &target(call)?)?.leaves().any(Option::is_none).into())
    }),
    Native::new("congruent", congruent),
    Native::new("is_congruent", congruent),
    Native::new("weakly_congruent", weakly_congruent),
    Native::new("is_weakly_congruent", weakly_congruent),
    Native::new("compatible", compatible),
    Native::new("evenly_divides", evenly_divides),
    Native::new("is_major", is_major),
    Native::new("leading_dim", |call| {
        let shape = convert::int_tuple(call.machine, &call.required(0, "shape")?)?;
        leading_dim(&Layout::new(&shape, &convert::strides(call.machine, &call.required(1, "stride")?)?)?)
    }),
    Native::new("max_alignment", max_alignment),
    Native::new("get_swizzle_portion", |call| {
        Ok(layout(&target(call)?)?.swizzled().map_or(Swizzle::IDENTITY, |outer| outer.swizzle).into())
    }),
    Native::new("get_nonswizzle_portion", |call| Ok(layout(&target(call)?)?.plain().into())),
];

/// The mode of the first argument that the call's mode list leads to.
fn picked(call: &mut Call) -> Outcome {
    let (mut value, path) = (target(call)?, mode_list(call)?);
    for (depth, &mode) in path.iter().enumerate() {
        if let Ok(whole) = layout(&value) {
            let part = call.checked(whole.get(&path[depth..]))?;
            return Ok(convert::with_layout(&value, part));
        }
        let parts = convert::parts(call.machine, &value)?;
        // A tuple that is too short is a fault of the host language, not of a layout.
        value = parts.get(&[mode])?.into();
    }
    Ok(value)
}

fn shape(call: &mut Call) -> Outcome {
    let value = picked(call)?;
    if let Value::Tuple(_) = value {
        let parts = convert::parts(call.machine, &value)?;
        return Ok((&parts
            .map(|part| layout(part).map_or_else(|_| part.clone(), |part| (&part.shape()).into())))
            .into());
    }
    Ok((&convert::shape(call.machine, &value)?).into())
}

fn size(call: &mut Call) -> Outcome {
    let value = picked(call)?;
    // An object that a library defines, such as a tiled copy, knows its own size.
    if let Value::Model(_) = value
        && let Some(size) = call.machine.find_attribute(&value, "size", call.span)
    {
        return size;
    }
    let size = convert::shape(call.machine, &value)?.product();
    call.machine.must_not_wrap(&size, Purpose::Extent, call.span);
    Ok(size.into())
}

fn cosize(call: &mut Call) -> Outcome {
    let cosize = layout(&picked(call)?)?.cosize();
    call.machine.must_not_wrap(&cosize, Purpose::Extent, call.span);
    Ok(cosize.into())
}

fn size_in_bytes(call: &mut Call) -> Outcome {
    let bits = bits(&call.required(0, "dtype")?)?;
    let Some(value) = call.optional(1, "layout") else { return Ok(Value::int(0)) };
    Ok((layout(&value)?.cosize() * bits).ceil_div(8).into())
}

/// The brackets of the mode that the call names.
fn profile(call: &mut Call) -> Result<Tree<Value>, Unknown> {
    let value = picked(call)?;
    convert::modes(call.machine, &value)
}

fn depth(call: &mut Call) -> Outcome {
    let profile = profile(call)?;
    Value::first_unknown(profile.leaves()).map_or(Ok(Value::int(profile.depth())), Err)
}

/// Whether every integer in the value is a compile-time constant.
fn is_static(machine: &Machine, value: &Value) -> bool {
    convert::parts(machine, value).is_ok_and(|parts| {
        parts.leaves().all(|leaf| match leaf {
            Value::Int(int) => int.is_static(),
            Value::Stride(stride) => stride.scale.is_static(),
            Value::Unknown(_) | Value::External(_) => false,
            _ => layout(leaf).ok().is_none_or(Layout::is_static),
        })
    })
}

fn two_profiles(call: &Call) -> Result<[Tree<Value>; 2], Unknown> {
    let (a, b) = (call.required(0, "a")?, call.required(1, "b")?);
    Value::first_unknown([&a, &b]).map_or(Ok(()), Err)?;
    Ok([convert::modes(call.machine, &a)?, convert::modes(call.machine, &b)?])
}

fn congruent(call: &mut Call) -> Outcome {
    two_profiles(call).map(|[a, b]| a.is_congruent(&b).into())
}

fn weakly_congruent(call: &mut Call) -> Outcome {
    two_profiles(call).map(|[a, b]| a.pair_with(&b).is_some().into())
}

fn two_shapes(call: &Call) -> Result<[IntTuple; 2], Unknown> {
    let shape = |position, name| convert::shape(call.machine, &call.required(position, name)?);
    Ok([shape(0, "a")?, shape(1, "b")?])
}

/// The condition that all of `conditions` hold.
pub(super) fn all(conditions: impl IntoIterator<Item = Int>) -> Value {
    conditions.into_iter().reduce(|all, next| all & next).unwrap_or(true.into()).into()
}

fn compatible(call: &mut Call) -> Outcome {
    let [a, b] = two_shapes(call)?;
    let Some(pairs) = a.pair_with(&b) else { return Ok(false.into()) };
    Ok(all(pairs.leaves().map(|(extent, part)| extent.is_equal_to(part.product()))))
}

fn evenly_divides(call: &mut Call) -> Outcome {
    fn condition(shape: &IntTuple, tiler: &IntTuple) -> Result<Value, Unknown> {
        Ok(match tiler {
            Tree::Tuple(tiles) if tiles.len() > shape.rank() => false.into(),
            Tree::Tuple(tiles) => {
                let each =
                    shape.items().iter().zip(tiles.iter()).map(|(a, b)| condition(a, b)?.as_int().cloned());
                all(each.collect::<Result<Vec<_>, _>>()?)
            }
            Tree::Leaf(tile) => shape.product().is_equal_to(tile * shape.ceil_div(tiler)?.product()).into(),
        })
    }
    let [shape, tiler] = two_shapes(call)?;
    condition(&shape, &tiler)
}

fn is_major(call: &mut Call) -> Outcome {
    let (mode, stride) = match call.arguments.generics.first() {
        Some(mode) => (small(mode)?, target(call)?),
        None => (small(&call.required(0, "mode")?)?, call.required(1, "stride")?),
    };
    let strides = convert::strides(call.machine, &stride)?;
    let first = strides.get(&[mode])?.leaves().next();
    Ok(first.is_some_and(|stride| *stride == 1.into()).into())
}

/// The place of the first mode with a static stride of 1 and more than one coordinate.
pub(super) fn leading_dim(layout: &Layout) -> Outcome {
    let places = Layout::identity(&layout.shape())?;
    let mut modes = layout.modes().leaves().zip(places.modes().leaves());
    let Some((_, place)) = modes.find(|(mode, _)| mode.stride == 1.into() && !mode.is_unit()) else {
        return Ok(Value::None);
    };
    let path: Vec<Value> = place.stride.basis.path().map(Value::int).collect();
    Ok(if path.len() > 1 { Value::tuple(path) } else { path.into_iter().next().unwrap_or(Value::int(0)) })
}

/// In elements for a layout or a swizzle, and in bits for a tensor.
pub(super) fn max_alignment(call: &mut Call) -> Outcome {
    let value = target(call)?;
    if let Value::Swizzle(swizzle) = value {
        return Ok(Value::int(1i128 << swizzle.base()));
    }
    let own = layout(&value)?;
    let elements = algebra(call.machine, call.span, |algebra| algebra.max_alignment(own))?;
    let Value::Tensor(tensor) = &value else { return Ok(Value::int(elements)) };
    let (pointer, element) =
        tensor.pointer().zip(tensor.element()).ok_or_else(|| value.is_not("a tensor in memory"))?;
    Ok(Value::int(crate::num::gcd(
        8 * i128::from(pointer.alignment()),
        elements * i128::from(element.bits()),
    )))
}
