//! The functions that make tiles or change their shapes.

use super::tile::{Tile, checked_shape, common_shape, constants, lane_of, shape_argument, spelt};
use super::{element_type, mismatch, one_or_many};
use crate::eval::{Call, Machine, Native, Outcome, Subscript, Unknown, Value};
use crate::num::{Input, InputKind, Int};
use crate::source::Span;
use crate::view::ElementType;

pub(super) const TABLE: &[Native] = &[
    Native::new("arange", arange),
    Native::new("full", |call| filled(call, call.required(1, "fill_value")?, 2)),
    Native::new("zeros", |call| filled(call, Value::int(0), 1)),
    Native::new("ones", |call| filled(call, Value::int(1), 1)),
    Native::new("astype", |call| Ok(converted(operand(call)?, element_type(call, 1), call.span))),
    Native::new("bitcast", |call| Ok(Tile::loaded(call, operand(call)?.shape, element_type(call, 1)))),
    Native::new("cumsum", scan),
    Native::new("cumprod", scan),
    Native::new("scan", scan),
    Native::new("insert", insert),
    Native::new("reshape", reshape),
    Native::new("item", |call| Ok(operand(call)?.shaped(Vec::new()))),
    Native::new("permute", permute),
    Native::new("transpose", transpose),
    Native::new("expand_dims", expand_dims),
    Native::new("broadcast_to", broadcast_to),
    Native::new("cat", cat),
    Native::new("extract", extract),
    Native::new("matmul", matmul),
    Native::new("mma", matmul),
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

fn refuse(call: &mut Call, message: String) -> Outcome {
    Err(mismatch(call.machine, call.span, message))
}

/// `axis` counted from 0.
fn axis_of(call: &mut Call, axis: i128, rank: usize) -> Result<usize, Unknown> {
    match rank as i128 {
        rank if (-rank..rank).contains(&axis) => Ok(axis.rem_euclid(rank) as usize),
        _ => Err(mismatch(call.machine, call.span, format!("a tile of rank {rank} has no axis {axis}"))),
    }
}

fn axis_argument(call: &mut Call, position: usize, name: &str, rank: usize) -> Result<usize, Unknown> {
    axis_of(call, call.required(position, name)?.as_known()?, rank)
}

fn arange(call: &mut Call) -> Outcome {
    let size = call.required(0, "size")?.as_known()?;
    let (shape, element) = (checked_shape(call, vec![size])?, element_type(call, usize::MAX));
    let lane = element.and_then(ElementType::int_type).and_then(|ty| {
        let given = |name, default: i32| {
            call.optional(usize::MAX, name).map_or(Ok(default.into()), |int| lane_of(&int)).ok()
        };
        let lane = Input::named("lane", ty)
            .kind(InputKind::Loop)
            .counting_below(&size.into())
            .originating_at(call.span);
        Some(lane.int() * given("step", 1)?.cast(ty) + given("start", 0)?.cast(ty))
    });
    Ok(Tile { shape, element, lane }.into())
}

fn filled(call: &mut Call, value: Value, type_at: usize) -> Outcome {
    let (shape, element) = (shape_argument(call, 0)?, element_type(call, type_at));
    let lane = lane_of(&value)
        .ok()
        .zip(element.and_then(ElementType::int_type))
        .map(|(lane, ty)| lane.to_runtime(ty, None));
    Ok(Tile { shape, element, lane }.into())
}

pub(super) fn converted(tile: Tile, element: Option<ElementType>, span: Span) -> Value {
    let lane = tile.lane.zip(element.and_then(ElementType::int_type));
    Tile { shape: tile.shape, element, lane: lane.map(|(lane, ty)| lane.to_runtime(ty, Some(span))) }.into()
}

fn scan(call: &mut Call) -> Outcome {
    let tile = operand(call)?;
    if call.given(1, "axis").is_some() {
        axis_argument(call, 1, "axis", tile.shape.len())?;
    }
    Ok(Tile::loaded(call, tile.shape, tile.element))
}

fn reshape(call: &mut Call) -> Outcome {
    let (tile, mut shape) = (operand(call)?, constants(call.machine, &call.required(1, "shape")?)?);
    let lanes: i128 = tile.shape.iter().product();
    let product = |shape: &[i128]| {
        shape.iter().filter(|&&extent| extent != -1).fold(1, |all: i128, &extent| all.saturating_mul(extent))
    };
    let (asked, given) = (spelt(&shape), product(&shape));
    if shape.iter().filter(|&&extent| extent == -1).count() > 1 {
        return refuse(call, format!("only one extent of the shape {asked} can be left open"));
    }
    if let Some(open) = shape.iter_mut().find(|extent| **extent == -1).filter(|_| given > 0) {
        *open = lanes / given;
    }
    if product(&shape) != lanes {
        return refuse(
            call,
            format!(
                "a tile of the shape {} has {lanes} elements, which do not make the shape {asked}",
                spelt(&tile.shape)
            ),
        );
    }
    Ok(tile.shaped(checked_shape(call, shape)?))
}

fn permute(call: &mut Call) -> Outcome {
    let (tile, written) = (operand(call)?, constants(call.machine, &call.required(1, "axes")?)?);
    let axes: Vec<usize> =
        written.iter().map(|&axis| axis_of(call, axis, tile.shape.len())).collect::<Result<_, _>>()?;
    if axes.len() != tile.shape.len() || (0..axes.len()).any(|axis| !axes.contains(&axis)) {
        return refuse(
            call,
            format!("{} does not name each axis of the shape {} once", spelt(&written), spelt(&tile.shape)),
        );
    }
    Ok(tile.shaped(axes.into_iter().map(|axis| tile.shape[axis]).collect()))
}

fn transpose(call: &mut Call) -> Outcome {
    let tile = operand(call)?;
    let (mut shape, rank) = (tile.shape.clone(), tile.shape.len());
    match call.optional(1, "axis0") {
        None if rank == 2 => shape.reverse(),
        None => return refuse(call, format!("to transpose a tile of rank {rank}, name the two axes")),
        Some(_) => shape.swap(axis_argument(call, 1, "axis0", rank)?, axis_argument(call, 2, "axis1", rank)?),
    }
    Ok(tile.shaped(shape))
}

fn expand_dims(call: &mut Call) -> Outcome {
    let mut tile = operand(call)?;
    tile.shape.insert(axis_argument(call, 1, "axis", tile.shape.len() + 1)?, 1);
    Ok(tile.into())
}

/// `tile[:, None]`
pub(super) fn with_new_axes(tile: &Tile, index: &Value) -> Outcome {
    let items = if let Value::Tuple(items) = index { &items[..] } else { std::slice::from_ref(index) };
    let mut extents = tile.shape.iter().copied();
    let extent = |item: &Value| match item {
        Value::None => Some(1),
        Value::Slice(parts) if parts.iter().all(|part| matches!(part, Value::None)) => extents.next(),
        _ => None,
    };
    let shape: Option<Vec<i128>> = items.iter().map(extent).collect();
    let shape = shape.ok_or_else(|| Unknown::because("this subscript of a tile is not modelled"))?;
    Ok(tile.shaped(shape.into_iter().chain(extents).collect()))
}

fn broadcast_to(call: &mut Call) -> Outcome {
    let (tile, shape) = (operand(call)?, shape_argument(call, 1)?);
    if common_shape(&tile.shape, &shape).as_ref() != Some(&shape) {
        return refuse(
            call,
            format!("a tile of the shape {} cannot be broadcast to {}", spelt(&tile.shape), spelt(&shape)),
        );
    }
    Ok(tile.shaped(shape))
}

fn cat(call: &mut Call) -> Outcome {
    let tiles = call.machine.items(&call.required(0, "tiles")?)?;
    let (first, second) = match &tiles[..] {
        [only] => return Ok(only.clone()),
        [first, second] => (Tile::of(first)?, Tile::of(second)?),
        _ => return refuse(call, format!("`cat` joins one or two tiles, not {}", tiles.len())),
    };
    let axis = axis_argument(call, 1, "axis", first.shape.len())?;
    let differs = |&at: &usize| at != axis && first.shape.get(at) != second.shape.get(at);
    let shapes = format!(
        "tiles of the shapes {} and {} cannot be joined along axis {axis}",
        spelt(&first.shape),
        spelt(&second.shape)
    );
    if first.shape.len() != second.shape.len() {
        return refuse(call, format!("{shapes}: their ranks differ"));
    }
    if let Some(other) = (0..first.shape.len()).find(differs) {
        return refuse(call, format!("{shapes}: they differ along axis {other}"));
    }
    let mut shape = first.shape;
    shape[axis] += second.shape[axis];
    Ok(Tile::new(checked_shape(call, shape)?, first.element).into())
}

fn extract(call: &mut Call) -> Outcome {
    let (tile, shape) = (operand(call)?, shape_argument(call, 2)?);
    check_part(call, &tile, &shape)?;
    Ok(Tile::loaded(call, shape, tile.element))
}

fn insert(call: &mut Call) -> Outcome {
    let (tile, part) = (operand(call)?, Tile::of(&call.required(2, "value")?)?);
    check_part(call, &tile, &part.shape)?;
    Ok(Tile::loaded(call, tile.shape, tile.element))
}

/// The argument `index` counts parts of `tile` that have this shape, not elements.
fn check_part(call: &mut Call, tile: &Tile, shape: &[i128]) -> Outcome {
    let part = if shape.is_empty() { vec![1; tile.shape.len()] } else { shape.to_vec() };
    if part.len() != tile.shape.len() || tile.shape.iter().zip(&part).any(|(whole, part)| whole % part != 0) {
        return refuse(
            call,
            format!("the shape {} does not divide a tile of the shape {}", spelt(shape), spelt(&tile.shape)),
        );
    }
    if let Ok(indices) = one_or_many(call.machine, &call.required(1, "index")?) {
        if indices.len() != part.len() {
            return refuse(
                call,
                format!("the tile has rank {}, but the index has rank {}", part.len(), indices.len()),
            );
        }
        let subscript = |(axis, index): (usize, &Value)| {
            let parts = Int::fixed(tile.shape[axis] / part[axis]);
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

/// The shape of a product of matrices, or of batches of them.
pub(super) fn product(
    machine: &mut Machine,
    left: &Value,
    right: &Value,
    span: Span,
) -> Result<Vec<i128>, Unknown> {
    let (left, right) = (Tile::of(left)?.shape, Tile::of(right)?.shape);
    let ([ours @ .., rows, inner], [theirs @ .., other_inner, columns]) = (&left[..], &right[..]) else {
        return Err(Unknown::because("a product with a vector is not modelled"));
    };
    match common_shape(ours, theirs).filter(|_| inner == other_inner) {
        Some(batch) => Ok([&batch[..], &[*rows, *columns]].concat()),
        None => Err(mismatch(
            machine,
            span,
            format!("tiles of the shapes {} and {} cannot be multiplied", spelt(&left), spelt(&right)),
        )),
    }
}

fn matmul(call: &mut Call) -> Outcome {
    let (left, right, accumulator) =
        (call.required(0, "x")?, call.required(1, "y")?, call.optional(2, "acc"));
    let shape = product(call.machine, &left, &right, call.span);
    match (shape, accumulator.as_ref().map(Tile::of)) {
        (Ok(shape), Some(Ok(sum))) if sum.shape != shape => refuse(
            call,
            format!(
                "the product has the shape {}, but the accumulator has {}",
                spelt(&shape),
                spelt(&sum.shape)
            ),
        ),
        (_, Some(Ok(sum))) => Ok(Tile::new(sum.shape, sum.element).into()),
        (shape, _) => Ok(Tile::new(shape?, None).into()),
    }
}

fn reduce(call: &mut Call) -> Outcome {
    let tile = operand(call)?;
    let rank = tile.shape.len();
    let axes = call
        .optional(1, "axis")
        .map_or(Ok((0..rank as i128).collect()), |axes| constants(call.machine, &axes))?;
    let axes: Vec<usize> =
        axes.into_iter().map(|axis| axis_of(call, axis, rank)).collect::<Result<_, _>>()?;
    let keeps = call.optional(usize::MAX, "keepdims").map_or(Ok(0), |flag| flag.as_known())? != 0;
    let extent = |(axis, &extent): (usize, &i128)| {
        if axes.contains(&axis) { keeps.then_some(1) } else { Some(extent) }
    };
    let element = if call.name.starts_with("arg") { Some(ElementType::Signed(32)) } else { tile.element };
    Ok(Tile::loaded(call, tile.shape.iter().enumerate().filter_map(extent).collect(), element))
}
