//! The operations of the algebra proper. Those that take a layout first also take a tensor.

use super::build;
use super::convert::{self, generic_or, int_tuple, layout, tiler};
use super::operation::{algebra, rewritten, tiled};
use crate::eval::{Call, Native, Outcome, Unknown, Value};
use crate::layout::{Algebra, Error, Layout, Swizzle, Tiler};

macro_rules! tiled {
    ($name:ident) => {
        Native::new(stringify!($name), |call| {
            with_tiler(call, |algebra, layout, tiler| algebra.$name(layout, tiler))
        })
    };
}

pub(super) const TABLE: &[Native] = &[
    Native::new("composition", composition),
    tiled!(logical_divide),
    tiled!(zipped_divide),
    tiled!(tiled_divide),
    tiled!(flat_divide),
    tiled!(logical_product),
    tiled!(zipped_product),
    tiled!(tiled_product),
    tiled!(flat_product),
    Native::new("blocked_product", |call| with_layout(call, "tiler", Algebra::blocked_product)),
    Native::new("raked_product", |call| with_layout(call, "tiler", Algebra::raked_product)),
    Native::new("tile_to_shape", tile_to_shape),
    Native::new("complement", complement),
    Native::new("right_inverse", |call| inverse(call, Algebra::right_inverse)),
    Native::new("left_inverse", |call| inverse(call, Algebra::left_inverse)),
    Native::new("max_common_layout", max_common_layout),
    Native::new("max_common_vector", max_common_vector),
    Native::new("coalesce", coalesce),
    Native::new("filter", filter),
    Native::new("filter_zeros", filter_zeros),
    Native::new("nullspace", |call| {
        rewritten(call, &target(call)?, |algebra, layout| algebra.nullspace(layout))
    }),
    Native::new("upcast", |call| rescale(call, true)),
    Native::new("downcast", |call| rescale(call, false)),
    Native::new("recast_layout", recast_layout),
];

/// The first argument, under any of the names that the DSL gives it.
pub(super) fn target(call: &Call) -> Outcome {
    let named = ["input", "target", "block", "lhs", "atom", "a", "src", "t", "tensor"];
    named.iter().find_map(|name| call.given(0, name)).map_or_else(|| call.required(0, "layout"), Ok)
}

pub(super) fn with_tiler(
    call: &mut Call,
    operation: fn(&mut Algebra, &Layout, &Tiler) -> Result<Layout, Error>,
) -> Outcome {
    let target = target(call)?;
    layout(&target)?;
    let tiler = tiler(call.machine, &call.given(1, "rhs").map_or_else(|| call.required(1, "tiler"), Ok)?)?;
    tiled(call, &target, Some(tiler.clone()), |algebra, layout| operation(algebra, layout, &tiler))
}

fn with_layout(
    call: &mut Call,
    keyword: &str,
    operation: fn(&mut Algebra, &Layout, &Layout) -> Result<Layout, Error>,
) -> Outcome {
    let other = convert::layout_or_compact(call.machine, &call.required(1, keyword)?)?;
    tiled(call, &target(call)?, Some((&other).into()), |algebra, layout| operation(algebra, layout, &other))
}

fn composition(call: &mut Call) -> Outcome {
    match &call.arguments.positional.clone()[..] {
        [function, offset, layout] => build::composed(call, function, offset, layout),
        [Value::Swizzle(a), Value::Swizzle(b)] => Ok(a.merged_with(*b)?.into()),
        [swizzle @ Value::Swizzle(_), layout] => build::composed(call, swizzle, &Value::int(0), layout),
        [target, Value::Swizzle(swizzle)] => {
            rewritten(call, target, |algebra, layout| algebra.composition_with_swizzle(layout, *swizzle))
        }
        _ => with_tiler(call, |algebra, layout, tiler| algebra.composition(layout, tiler)),
    }
}

fn tile_to_shape(call: &mut Call) -> Outcome {
    let block = target(call)?;
    let shape = convert::shape(call.machine, &call.required(1, "trg_shape")?)?;
    let order = call.optional(2, "order").map(|order| build::order(call, &order, &shape.product_each()));
    let order = order.transpose()?;
    rewritten(call, &block, |algebra, block| algebra.tile_to_shape(block, &shape, order.as_ref()))
}

fn complement(call: &mut Call) -> Outcome {
    let cotarget = call.optional(1, "cotarget").map(|cotarget| convert::shape(call.machine, &cotarget));
    let cotarget = cotarget.transpose()?;
    rewritten(call, &target(call)?, |algebra, layout| algebra.complement(layout, cotarget.as_ref()))
}

fn inverse(call: &mut Call, invert: fn(&mut Algebra, &Layout) -> Result<Layout, Error>) -> Outcome {
    match target(call)? {
        own_inverse @ (Value::None | Value::Swizzle(_)) => Ok(own_inverse),
        other => rewritten(call, &layout(&other)?.clone().into(), invert),
    }
}

fn max_common_layout(call: &mut Call) -> Outcome {
    let (a, b) = (target(call)?, call.required(1, "b")?);
    let (a, b) = (layout(&a)?, layout(&b)?);
    Ok(algebra(call.machine, call.span, |algebra| algebra.max_common_layout(a, b))?.into())
}

fn max_common_vector(call: &mut Call) -> Outcome {
    let (a, b) = (target(call)?, call.required(1, "b")?);
    let (a, b) = (layout(&a)?, layout(&b)?);
    Ok(algebra(call.machine, call.span, |algebra| algebra.max_common_vector(a, b))?.into())
}

fn coalesce(call: &mut Call) -> Outcome {
    let target = target(call)?;
    if let Value::Tuple(_) | Value::Int(_) = target {
        return Ok((&int_tuple(call.machine, &target)?.coalesce()).into());
    }
    let profile = convert::parts(call.machine, &call.given(1, "target_profile").unwrap_or(Value::None))?;
    rewritten(call, &target, |algebra, layout| algebra.coalesce_by(layout, &profile))
}

fn filter(call: &mut Call) -> Outcome {
    let profile = convert::parts(call.machine, &call.given(1, "target_profile").unwrap_or(Value::None))?;
    rewritten(call, &target(call)?, |algebra, layout| algebra.coalesce_by(&layout.filter_zeros(), &profile))
}

/// With a profile, its zeros say which extents become 1, in place of the layout's own strides.
fn filter_zeros(call: &mut Call) -> Outcome {
    let (target, profile) = (target(call)?, call.optional(1, "target_profile"));
    if let Value::Tuple(_) | Value::Int(_) = target {
        let extents = int_tuple(call.machine, profile.as_ref().unwrap_or(&target))?;
        let filtered = extents.filter_zeros(&convert::strides(call.machine, &target)?);
        return Ok((&call.checked(filtered)?).into());
    }
    let profile = profile.map(|profile| convert::strides(call.machine, &profile)).transpose()?;
    rewritten(call, &target, |_, layout| match &profile {
        None => Ok(layout.filter_zeros()),
        Some(profile) => {
            let filtered = Layout::new(&layout.shape().filter_zeros(profile)?, &layout.stride())?;
            layout.with_modes(filtered.modes().clone())
        }
    })
}

/// A number of bits, or an element type's.
pub(super) fn bits(value: &Value) -> Result<u32, Unknown> {
    match value {
        Value::Element(element) => Ok(element.bits()),
        _ => {
            let number = value.as_known()?;
            u32::try_from(number)
                .map_err(|_| Unknown::mistake(format!("{number} is not a width or a factor")))
        }
    }
}

fn rescale(call: &mut Call, is_up: bool) -> Outcome {
    let factor = generic_or(call, 0, 1, "factor").map_or_else(|| call.required(1, "factor"), Ok)?;
    let factor = bits(&factor)?;
    match target(call)? {
        Value::Swizzle(swizzle) if is_up => Ok(swizzle.recast(1, factor)?.into()),
        Value::Swizzle(swizzle) => Ok(swizzle.recast(factor, 1)?.into()),
        other => rewritten(call, &layout(&other)?.clone().into(), |algebra, layout| match is_up {
            true => algebra.upcast(layout, factor),
            false => algebra.downcast(layout, factor),
        }),
    }
}

/// C++'s `recast_layout<Old, New>(layout)`, and the DSL's `recast_layout(new_bits, old_bits, layout)`.
fn recast_layout(call: &mut Call) -> Outcome {
    let (old, new, target) = match &call.arguments.generics[..] {
        [old, new] => (bits(old)?, bits(new)?, target(call)?),
        _ => {
            let (new, old) = (call.required(0, "new_type_bits")?, call.required(1, "old_type_bits")?);
            (bits(&old)?, bits(&new)?, call.required(2, "src_layout")?)
        }
    };
    match target {
        Value::Swizzle(swizzle) => Ok(Swizzle::recast(swizzle, old, new)?.into()),
        other => rewritten(call, &layout(&other)?.clone().into(), |algebra, layout| {
            algebra.recast(layout, old, new)
        }),
    }
}
