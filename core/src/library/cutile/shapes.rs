//! The functions that make tiles or change their shapes.

use super::tile::{lane_of, shape_argument};
use crate::eval::{Call, Machine, Native, Outcome, Subscript, Unknown, Value};
use crate::hardware::Tile;
use crate::library::python::flag;
use crate::library::tile::{
    self, Words, checked_shape, common_shape, constant, constants, differ, mismatch, one_or_many, padding,
};
use crate::num::Int;
use crate::source::Span;
use crate::view::ElementType;

pub(super) const TABLE: &[Native] = &[
    Native::new("arange", arange),
    Native::new("full", |call| filled(call, call.required(1, "fill_value")?, 2)),
    Native::new("zeros", |call| filled(call, Value::int(0), 1)),
    Native::new("ones", |call| filled(call, Value::int(1), 1)),
    Native::new("astype", |call| Ok(converted(operand(call)?, call.dtype(1), call.span))),
    Native::new("bitcast", |call| loaded(call, operand(call)?.shape, call.dtype(1))),
    Native::new("cumsum", scan),
    Native::new("cumprod", scan),
    Native::new("scan", scan),
    Native::new("insert", insert),
    Native::new("reshape", |call| {
        let (tile, shape) = (operand(call)?, constants(call.machine, &call.required(1, "shape")?)?);
        tile::reshaped(call.machine, &tile, &shape, call.span).map(Value::from)
    }),
    Native::new("item", |call| {
        tile::reshaped(call.machine, &operand(call)?, &[], call.span).map(Value::from)
    }),
    Native::new("permute", |call| {
        let (tile, order) = (operand(call)?, constants(call.machine, &call.required(1, "axes")?)?);
        tile::permuted(call.machine, &tile, &order, call.span).map(Value::from)
    }),
    Native::new("transpose", transpose),
    Native::new("expand_dims", |call| {
        let (tile, axis) = (operand(call)?, call.int(1, "axis")?);
        tile::expanded(call.machine, &tile, &[axis], call.span).map(Value::from)
    }),
    Native::new("broadcast_to", |call| {
        let (tile, shape) = (operand(call)?, shape_argument(call, 1, "shape")?);
        tile::stretched(call.machine, &tile, &shape, "tile", call.span).map(Value::from)
    }),
    Native::new("cat", cat),
    Native::new("extract", extract),
    Native::new("matmul", |call| {
        let (left, right) = (call.required(0, "x")?, call.required(1, "y")?);
        Ok(Tile::new(product(call.machine, &left, &right, call.span)?, None).into())
    }),
    Native::new("mma", accumulate),
    Native::new("sum", reduce),
    Native::new("prod", reduce),
    Native::new("max", reduce),
    Native::new("min", reduce),
    Native::new("argmax", reduce),
    Native::new("argmin", reduce),
];

fn operand(call: &Call) -> Result<Tile, Unknown> {
    Tile::of(&call.required(0, "x")?)
}

/// What `call` reads from memory, or computes from what was read.
pub(super) fn loaded(call: &Call, shape: Vec<Int>, element: Option<ElementType>) -> Outcome {
    Ok(Tile::loaded(call.machine, shape, element, call.span).into())
}

fn refuse(call: &mut Call, message: impl FnOnce(&Words) -> String) -> Outcome {
    Err(mismatch(call.machine, call.span, message))
}

fn axis_argument(call: &mut Call, position: usize, name: &str, rank: usize) -> Result<usize, Unknown> {
    tile::axis_of(call.machine, &call.int(position, name)?, rank, call.span)
}

fn arange(call: &mut Call) -> Outcome {
    let size = constant(&call.int(0, "size")?);
    let (shape, element) = (checked_shape(call.machine, vec![size], call.span)?, call.dtype(usize::MAX));
    let position = tile::lane(call.machine, 0, &shape[0]);
    let lane = element.and_then(ElementType::int_type).and_then(|ty| {
        let given = |name, default: i32| {
            call.optional(usize::MAX, name).map_or(Ok(default.into()), |int| lane_of(&int)).ok()
        };
        Some(position.cast(ty) * given("step", 1)?.cast(ty) + given("start", 0)?.cast(ty))
    });
    Ok(Tile { lane, ..Tile::new(shape, element) }.into())
}

fn filled(call: &mut Call, value: Value, type_at: usize) -> Outcome {
    let (shape, element) = (shape_argument(call, 0, "shape")?, call.dtype(type_at));
    let lane = lane_of(&value)
        .ok()
        .zip(element.and_then(ElementType::int_type))
        .map(|(lane, ty)| lane.to_runtime(ty, None));
    Ok(Tile { lane, ..Tile::new(shape, element) }.into())
}

pub(super) fn converted(tile: Tile, element: Option<ElementType>, span: Span) -> Value {
    let lane = tile.lane.zip(element.and_then(ElementType::int_type));
    let lane = lane.map(|(lane, ty)| lane.to_runtime(ty, Some(span)));
    padding::padded(Tile { lane, ..Tile::new(tile.shape, element) }.into(), tile.padding)
}

fn scan(call: &mut Call) -> Outcome {
    let tile = operand(call)?;
    if call.given(1, "axis").is_some() {
        axis_argument(call, 1, "axis", tile.shape.len())?;
    }
    loaded(call, tile.shape, tile.element)
}

fn transpose(call: &mut Call) -> Outcome {
    let tile = operand(call)?;
    let rank = tile.shape.len();
    let mut order: Vec<Int> = (0..rank).map(Int::from).collect();
    match call.optional(1, "axis0") {
        _ if rank < 2 => return refuse(call, |_| format!("a tile of rank {rank} cannot be transposed")),
        None if rank == 2 => order.reverse(),
        None => return refuse(call, |_| format!("to transpose a tile of rank {rank}, name the two axes")),
        Some(_) => order.swap(axis_argument(call, 1, "axis0", rank)?, axis_argument(call, 2, "axis1", rank)?),
    }
    tile::permuted(call.machine, &tile, &order, call.span).map(Value::from)
}

fn cat(call: &mut Call) -> Outcome {
    let tiles = call.machine.items(&call.required(0, "tiles")?)?;
    let (first, second) = match &tiles[..] {
        [only] => return Ok(only.clone()),
        [first, second] => (Tile::of(first)?, Tile::of(second)?),
        _ => return refuse(call, |_| format!("`cat` joins one or two tiles, not {}", tiles.len())),
    };
    let axis = axis_argument(call, 1, "axis", first.shape.len())?;
    let mut pairs = first.shape.iter().zip(&second.shape).enumerate();
    let why = match pairs.find(|&(at, (a, b))| at != axis && differ(call.machine, a, b)) {
        _ if first.shape.len() != second.shape.len() => "their ranks differ".into(),
        Some((other, _)) => format!("they differ along axis {other}"),
        None => {
            let mut shape = first.shape;
            shape[axis] = constant(&(&shape[axis] + &second.shape[axis]));
            return Ok(Tile::new(checked_shape(call.machine, shape, call.span)?, first.element).into());
        }
    };
    refuse(call, |words| {
        let (first, second) = (words.shape(&first.shape), words.shape(&second.shape));
        format!("tiles of the shapes {first} and {second} cannot be joined along axis {axis}: {why}")
    })
}

fn extract(call: &mut Call) -> Outcome {
    let (tile, shape) = (operand(call)?, shape_argument(call, 2, "shape")?);
    check_part(call, &tile, &shape)?;
    loaded(call, shape, tile.element)
}

fn insert(call: &mut Call) -> Outcome {
    let (tile, part) = (operand(call)?, Tile::of(&call.required(2, "value")?)?);
    check_part(call, &tile, &part.shape)?;
    loaded(call, tile.shape, tile.element)
}

/// The argument `index` counts parts of `tile` that have this shape, not elements.
fn check_part(call: &mut Call, tile: &Tile, shape: &[Int]) -> Outcome {
    let part = if shape.is_empty() { vec![Int::fixed(1); tile.shape.len()] } else { shape.to_vec() };
    if part.len() != tile.shape.len()
        || tile.shape.iter().zip(&part).any(|(whole, part)| whole.is_multiple_of(part) == Some(false))
    {
        return refuse(call, |words| {
            format!(
                "the shape {} does not divide a tile of the shape {}",
                words.shape(shape),
                words.shape(&tile.shape)
            )
        });
    }
    if let Ok(indices) = one_or_many(call.machine, &call.required(1, "index")?) {
        if indices.len() != part.len() {
            return refuse(call, |_| {
                format!("the tile has rank {}, but the index has rank {}", part.len(), indices.len())
            });
        }
        let subscript = |(axis, index): (usize, &Value)| {
            let parts = tile.shape[axis].div_trunc(&part[axis]);
            Some(Subscript::from_zero(
                index.as_int().ok()?,
                parts,
                format!("axis {axis} of the grid of parts"),
            ))
        };
        call.machine.must_be_within(
            None,
            indices.iter().enumerate().filter_map(subscript).collect(),
            call.span,
        );
    }
    Ok(Value::None)
}

/// The shape of a product of matrices, or of batches of them. A vector has no rows, or no columns.
pub(super) fn product(
    machine: &mut Machine,
    left: &Value,
    right: &Value,
    span: Span,
) -> Result<Vec<Int>, Unknown> {
    let (left, right) = (Tile::of(left)?, Tile::of(right)?);
    padding::must_not_be_multiplied(machine, [&left, &right], span);
    let (left, right) = (left.shape, right.shape);
    let (ours, own) = left.split_at(left.len().saturating_sub(2));
    let (theirs, other) = right.split_at(right.len().saturating_sub(2));
    let shape =
        own.split_last().zip(other.split_first()).and_then(|((depth, rows), (other_depth, columns))| {
            let batch =
                common_shape(machine, ours, theirs).filter(|_| !differ(machine, depth, other_depth))?;
            Some([&batch[..], rows, columns].concat())
        });
    shape.ok_or_else(|| {
        mismatch(machine, span, |words| {
            format!(
                "tiles of the shapes {} and {} cannot be multiplied",
                words.shape(&left),
                words.shape(&right)
            )
        })
    })
}

fn accumulate(call: &mut Call) -> Outcome {
    let (left, right, sum) =
        (call.required(0, "x")?, call.required(1, "y")?, Tile::of(&call.required(2, "acc")?));
    if [&left, &right].iter().any(|operand| Tile::of(operand).is_ok_and(|tile| tile.shape.len() < 2)) {
        return refuse(call, |_| "`mma` takes matrices, and no vector".into());
    }
    match (product(call.machine, &left, &right, call.span), sum) {
        (Ok(shape), Ok(sum))
            if sum.shape.len() != shape.len()
                || shape.iter().zip(&sum.shape).any(|(a, b)| differ(call.machine, a, b)) =>
        {
            refuse(call, |words| {
                format!(
                    "the product has the shape {}, but the accumulator has {}",
                    words.shape(&shape),
                    words.shape(&sum.shape)
                )
            })
        }
        (_, Ok(sum)) => Ok(Tile::new(sum.shape, sum.element).into()),
        (shape, _) => Ok(Tile::new(shape?, None).into()),
    }
}

fn reduce(call: &mut Call) -> Outcome {
    let tile = operand(call)?;
    let axes = call.optional(1, "axis").map(|axes| constants(call.machine, &axes)).transpose()?;
    let keeps_axes = flag(call, usize::MAX, "keepdims", false)?;
    padding::must_not_count(call.machine, &tile, axes.as_deref(), call.name == "sum", call.span);
    let shape = tile::reduced_shape(call.machine, &tile, axes, keeps_axes, call.span)?;
    loaded(
        call,
        shape,
        if call.name.starts_with("arg") { Some(ElementType::Signed(32)) } else { tile.element },
    )
}
