//! Functions that make layouts, swizzles and coordinate strides.

use super::convert::{self, int_tuple, small};
use super::operation::algebra;
use crate::eval::{Call, Native, Outcome, Purpose, Unknown, Value};
use crate::layout::{Basis, Dialect, IntTuple, Layout, Spell, Stride, Swizzle, Swizzled, Tree};
use crate::num::Int;

pub(super) const TABLE: &[Native] = &[
    Native::new("make_layout", make_layout),
    Native::new("make_ordered_layout", make_ordered_layout),
    Native::new("make_identity_layout", |call| Ok(Layout::identity(&shape(call)?)?.into())),
    Native::new("make_layout_like", |call| {
        Ok(convert::layout(&call.required(0, "input")?)?.compact_like()?.into())
    }),
    Native::new("make_composed_layout", make_composed_layout),
    Native::new("make_swizzle", make_swizzle),
    Native::new("make_basis_like", |call| Ok((&Layout::identity(&shape(call)?)?.stride()).into())),
    Native::new("compact_col_major", |call| Ok((&Layout::compact(&shape(call)?)?.stride()).into())),
    Native::new("compact_row_major", |call| Ok((&Layout::row_major(&shape(call)?)?.stride()).into())),
    Native::new("compact_order", |call| Ok((&convert::layout(&make_ordered_layout(call)?)?.stride()).into())),
    Native::new("E", |call| scaled_basis(call, Int::fixed(1), 0)),
    Native::new("ScaledBasis", |call| scaled_basis(call, call.int(0, "value")?, 1)),
];

const LEFT: &str = "LayoutLeft";
const RIGHT: &str = "LayoutRight";

/// The tags that stand for an order of strides.
pub(super) fn tag(name: &str) -> Option<Value> {
    match name {
        "LayoutLeft" | "GenColMajor" => Some(Value::Text(LEFT.into())),
        "LayoutRight" | "GenRowMajor" => Some(Value::Text(RIGHT.into())),
        _ => None,
    }
}

fn shape(call: &Call) -> Result<IntTuple, Unknown> {
    convert::shape(call.machine, &call.required(0, "shape")?)
}

/// An order for the modes of `shape`, written out or as a tag.
pub(super) fn order(call: &Call, value: &Value, shape: &IntTuple) -> Result<IntTuple, Unknown> {
    let mut place = 0;
    let mut counted = |step: i32| {
        shape.map(|_| {
            place += step;
            Int::from(place)
        })
    };
    match value {
        Value::Text(tag) if &**tag == LEFT => Ok(counted(1)),
        Value::Text(tag) if &**tag == RIGHT => Ok(counted(-1)),
        // A mode that is given `_` comes last, as one with a run-time place does.
        _ => Ok(convert::coord(call.machine, value)?
            .map(|place| place.clone().unwrap_or(Int::fixed(i64::MAX.into())))),
    }
}

fn make_layout(call: &mut Call) -> Outcome {
    let first = call.required(0, "shape")?;
    let modes = match &first {
        Value::Layout(_) => call.arguments.positional.clone(),
        Value::Tuple(_) | Value::List(_) => call.machine.items(&first)?,
        _ => Vec::new(),
    };
    if matches!(modes.first(), Some(Value::Layout(_))) {
        let modes: Result<Vec<_>, _> = modes.iter().map(convert::layout).collect();
        return Ok(Layout::tuple(modes?)?.into());
    }
    laid_out(call, &first, call.optional(1, "stride").as_ref()).map(Value::Layout)
}

/// The layout of a shape with strides, with a tag, or with neither.
pub(super) fn laid_out(call: &mut Call, shape: &Value, stride: Option<&Value>) -> Result<Layout, Unknown> {
    let shape = int_tuple(call.machine, shape)
        .map_err(|unknown| unknown.outlined(super::partial::extents(call.machine, shape)))?;
    let layout = match stride {
        None => Layout::compact(&shape),
        Some(Value::Text(tag)) if &**tag == LEFT => Layout::compact(&shape),
        Some(Value::Text(tag)) if &**tag == RIGHT => Layout::row_major(&shape),
        Some(stride) => {
            let dialect = call.machine.dialect();
            let stride = convert::strides(call.machine, stride)
                .map_err(|unknown| unknown.knowing(format!("shape {}", shape.display(dialect))))?;
            Layout::new(&shape, &stride)
        }
    };
    let layout = call.checked(layout)?;
    check_arithmetic(call, &layout);
    Ok(layout)
}

/// Extents and strides that were computed must not have wrapped.
fn check_arithmetic(call: &mut Call, layout: &Layout) {
    for mode in layout.modes().leaves() {
        call.machine.must_not_wrap(&mode.extent, Purpose::Extent, call.span);
        call.machine.must_not_wrap(&mode.stride.scale, Purpose::Stride, call.span);
    }
}

fn make_ordered_layout(call: &mut Call) -> Outcome {
    let shape = shape(call)?;
    let order = order(call, &call.required(1, "order")?, &shape)?;
    let layout = call.checked(Layout::ordered(&shape, &order))?;
    check_arithmetic(call, &layout);
    Ok(layout.into())
}

fn make_swizzle(call: &mut Call) -> Outcome {
    let field = |position, name| call.required(position, name)?.as_known();
    Ok(Swizzle::new(field(0, "b")?, field(1, "m")?, field(2, "s")?)?.into())
}

fn make_composed_layout(call: &mut Call) -> Outcome {
    let (inner, offset) = (call.required(0, "inner")?, call.required(1, "offset")?);
    composed(call, &inner, &offset, &call.required(2, "outer")?)
}

/// `function o offset o layout`, where the function is a swizzle or, with no offset, a layout.
pub(super) fn composed(call: &mut Call, function: &Value, offset: &Value, layout: &Value) -> Outcome {
    let (offset, layout) = (offset.as_int()?, convert::layout(layout)?);
    let is_centred = offset.static_value() == Some(0);
    match function {
        _ if layout.swizzled().is_some() => {
            Err(Unknown::because("a swizzle of a swizzled layout is not modelled"))
        }
        Value::Swizzle(swizzle)
            if swizzle.bits() == 0 && is_centred && call.machine.dialect() != Dialect::Dsl =>
        {
            Ok(layout.clone().into())
        }
        Value::Swizzle(swizzle) => Ok(layout.with_swizzle(Swizzled::new(*swizzle, offset)).into()),
        Value::Layout(outer) if is_centred && call.machine.dialect() == Dialect::Exact => {
            Ok(algebra(call.machine, call.span, |algebra| algebra.composition(outer, layout))?.into())
        }
        _ => Err(function.unknown_part().unwrap_or_else(|| {
            Unknown::because("a composed layout whose outer function is not a swizzle is not modelled")
        })),
    }
}

fn scaled_basis(call: &Call, scale: Int, position: usize) -> Outcome {
    let path = convert::tree(call.machine, &call.required(position, "mode")?, &small)?;
    let basis = Basis::new(&path.leaves().copied().collect::<Vec<_>>())?;
    Ok((&Tree::Leaf(Stride::new(scale, basis))).into())
}
