//! The functions that make blocks, rearrange them, or work on each element.

use super::gluon::{laid_out, like};
use super::integers::{at_run_time, convert, is_constexpr};
use super::{computed, operand};
use crate::eval::{Call, Launch, Machine, Native, Outcome, Truth, Unknown, Value};
use crate::hardware::Tile;
use crate::library::python::{first_argument, nothing};
use crate::library::tile::{self, broadcast, constant, constants, mapped, mismatch, padding, refusal};
use crate::num::{InputKind, Int, IntType};
use crate::source::Span;
use crate::view::ElementType;

/// The most elements in a block.
const MAX_ELEMENTS: i128 = 1 << 20;

pub(super) const TABLE: &[Native] = &[
    Native::new("program_id", |call| along(call, |launch| &launch.block_index)),
    Native::new("num_programs", |call| along(call, |launch| &launch.grid)),
    Native::new("arange", arange),
    Native::new("full", |call| filled(call, call.required(1, "value")?, 2)),
    Native::new("zeros", |call| filled(call, Value::int(0), 1)),
    Native::new("zeros_like", |call| {
        let like = operand(call, 0, "input")?;
        let lane = like.lane.map(|lane| Int::runtime(0, lane.ty()));
        Ok(Tile { lane, padding: Vec::new(), ..like }.into())
    }),
    Native::new("broadcast_to", |call| {
        let (block, shape) =
            (Tile::of(&at_run_time(call.required(0, "input")?))?, shape_from(call, 1, "shape")?);
        tile::stretched(call.machine, &block, &shape, "block", call.span).map(Value::from)
    }),
    Native::new("broadcast", |call| {
        let mut blocks = [operand(call, 0, "input")?, operand(call, 1, "other")?];
        broadcast(call.machine, &mut blocks, call.span)?;
        Ok(Value::tuple(blocks.map(Value::from)))
    }),
    Native::new("expand_dims", expand),
    Native::new("unsqueeze", expand),
    Native::new("reshape", reshape),
    Native::new("view", reshape),
    Native::new("ravel", |call| {
        let block = operand(call, 0, "x")?;
        tile::reshaped(call.machine, &block, &[Int::fixed(-1)], call.span).map(Value::from)
    }),
    Native::new("trans", permute),
    Native::new("permute", permute),
    Native::new("flip", flip),
    Native::new("join", |call| joined(call).map(Value::from)),
    Native::new("interleave", |call| {
        let pairs = joined(call)?;
        let outer = pairs.shape.len().saturating_sub(2);
        let shape = [&pairs.shape[..outer], &[Int::fixed(-1)]].concat();
        tile::reshaped(call.machine, &pairs, &shape, call.span).map(Value::from)
    }),
    Native::new("split", split),
    Native::new("swizzle2d", swizzle),
    Native::new("abs", |call| {
        let block = operand(call, 0, "x")?;
        let result = Tile { lane: block.lane.as_ref().map(Int::abs), ..block }.into();
        Ok(padding::through(Some("abs"), &call.required(0, "x")?, result))
    }),
    Native::new("inline_asm_elementwise", |call| {
        let given = call.machine.items(&call.required(2, "args")?)?;
        let (shape, types) = (common(call, &given)?.shape, call.required(3, "dtype")?);
        let result =
            |ty: &Value| computed(call.machine, Tile::new(shape.clone(), ty.as_element()), call.span);
        Ok(if let Value::Tuple(types) = &types {
            Value::tuple(types.iter().map(result))
        } else {
            result(&types)
        })
    }),
    Native::new("rand", |call| random(call, ElementType::F32)),
    Native::new("randn", |call| random(call, ElementType::F32)),
    Native::new("randint", |call| random(call, ElementType::Unsigned(32))),
    Native::new("multiple_of", first_argument),
    Native::new("max_contiguous", first_argument),
    Native::new("max_constancy", first_argument),
    Native::new("assume", assume),
    Native::new("static_assert", assume),
    Native::new("device_assert", nothing),
    Native::new("static_print", nothing),
    Native::new("device_print", nothing),
    Native::new("debug_barrier", nothing),
];

/// Functions of floats whose result has the common shape of their positional arguments, and their common type.
#[rustfmt::skip]
const ELEMENTWISE: &[&str] = &[
    "ceil", "clamp", "cos", "div_rn", "erf", "exp", "exp2", "fdiv", "floor", "fma", "log", "log1p", "log2", "rsqrt",
    "sigmoid", "sin", "sqrt", "sqrt_rn", "tanh",
];

fn of_each(call: &mut Call) -> Outcome {
    let first = common(call, &call.arguments.positional.clone())?;
    // What a mix of types gives depends on the version.
    let mut blocks = call.arguments.positional.iter().filter_map(Value::as_model::<Tile>);
    let element = first.element.filter(|own| own.is_float() && blocks.all(|it| it.element == Some(*own)));
    let result = like(Tile::new(first.shape, element).into(), &call.arguments.positional);
    Ok(padding::through(Some(call.name), &call.required(0, "x")?, result))
}

pub(super) fn elementwise(name: &str) -> Option<Value> {
    ELEMENTWISE.iter().find(|own| **own == name).map(|name| Native::new(name, of_each).into())
}

/// Each function of NVIDIA's maths library works on each element. Those that are not listed may change the type.
pub(super) fn from_libdevice(name: &str) -> Value {
    let any = Native::new("libdevice", |call| {
        Ok(Tile::new(common(call, &call.arguments.positional.clone())?.shape, None).into())
    });
    elementwise(name).unwrap_or(any.into())
}

/// The first of `values`, stretched to the shape of all.
fn common(call: &mut Call, values: &[Value]) -> Result<Tile, Unknown> {
    let mut blocks: Vec<Tile> =
        values.iter().map(|value| Tile::of(&at_run_time(value.clone()))).collect::<Result<_, _>>()?;
    broadcast(call.machine, &mut blocks, call.span)?;
    blocks.into_iter().next().ok_or_else(|| Unknown::because("a function has no operand"))
}

fn along(call: &mut Call, part: fn(&Launch) -> &[Int; 3]) -> Outcome {
    let (launch, axis) = (call.machine.launch(IntType::I32), call.required(0, "axis")?.as_known()?);
    match usize::try_from(axis).ok().and_then(|axis| part(&launch).get(axis)) {
        Some(int) => Ok(int.clone().into()),
        None => {
            Err(refusal(call.machine, call.span, format!("a grid has the axes 0, 1 and 2, but not {axis}")))
        }
    }
}

/// A bound or an extent. The counter of `static_range` is a constexpr even where it is not unrolled here.
fn constexpr(call: &mut Call, value: &Value) -> Result<Int, Unknown> {
    let int = value.as_int()?;
    if !is_constexpr(value)
        && int.inputs().iter().all(|input| !matches!(input.kind(), InputKind::Loop | InputKind::Opaque))
    {
        let written = int.mention().map_or(int.formula(), |span| call.machine.snippet(span).into());
        let message = format!(
            "`{}` needs a constexpr, but `{written}` is a run-time value; a variable is one unless it is declared `tl.constexpr`",
            call.name
        );
        return Err(refusal(call.machine, call.span, message));
    }
    Ok(constant(int))
}

/// The extents that the arguments from `first` on give, one by one or as one sequence.
fn extents_from(call: &mut Call, first: usize, keyword: &str) -> Result<Vec<Int>, Unknown> {
    let given = match call.arguments.positional.get(first..) {
        Some(several @ [_, _, ..]) => Value::tuple(several.iter().cloned()),
        _ => call.required(first, keyword)?,
    };
    constants(call.machine, &given)
}

fn shape_from(call: &mut Call, first: usize, keyword: &str) -> Result<Vec<Int>, Unknown> {
    let shape = extents_from(call, first, keyword)?;
    checked(call, shape)
}

pub(super) fn checked(call: &mut Call, shape: Vec<Int>) -> Result<Vec<Int>, Unknown> {
    let shape = tile::checked_shape(call.machine, shape, call.span)?;
    within_limit(call.machine, &shape, call.span).map(|()| shape)
}

pub(super) fn within_limit(machine: &mut Machine, shape: &[Int], span: Span) -> Result<(), Unknown> {
    match shape.iter().filter_map(Int::known).fold(1, i128::saturating_mul) {
        ..=MAX_ELEMENTS => Ok(()),
        count => Err(refusal(
            machine,
            span,
            format!("a block has at most {MAX_ELEMENTS} elements, but this one would have {count}"),
        )),
    }
}

fn arange(call: &mut Call) -> Outcome {
    let (start, end) = (call.required(0, "start")?, call.required(1, "end")?);
    let (start, end) = (constexpr(call, &start)?, constexpr(call, &end)?);
    let shape = checked(call, vec![constant(&(&end - &start))])?;
    let lane = tile::lane(call.machine, 0, &shape[0]) + start.fitted(IntType::I32);
    Ok(laid_out(call, 2, Tile::integers(shape, lane)))
}

fn filled(call: &mut Call, value: Value, type_at: usize) -> Outcome {
    let given = call.required(0, "shape")?;
    let extents = tile::one_or_many(call.machine, &given)?;
    let shape = extents.iter().map(|extent| constexpr(call, extent)).collect::<Result<_, _>>()?;
    let (shape, ty) = (checked(call, shape)?, call.required(type_at, "dtype")?);
    let scalar = convert(call.machine, &value, &ty, call.span).and_then(|scalar| Tile::of(&scalar));
    let scalar = scalar.unwrap_or_else(|_| Tile::new(Vec::new(), call.dtype(type_at)));
    Ok(laid_out(call, type_at + 1, Tile { shape, ..scalar }))
}

fn expand(call: &mut Call) -> Outcome {
    let (block, axes) = (operand(call, 0, "input")?, call.required(1, "axis")?);
    let axes = constants(call.machine, &axes)?;
    tile::expanded(call.machine, &block, &axes, call.span).map(Value::from)
}

fn reshape(call: &mut Call) -> Outcome {
    let (block, shape) = (operand(call, 0, "input")?, extents_from(call, 1, "shape")?);
    tile::reshaped(call.machine, &block, &shape, call.span).map(Value::from)
}

fn permute(call: &mut Call) -> Outcome {
    let block = operand(call, 0, "input")?;
    let order = match (call.given(1, "dims"), block.shape.len()) {
        (Some(_), _) => extents_from(call, 1, "dims")?,
        (None, rank @ 2..) => (0..rank - 2).chain([rank - 1, rank - 2]).map(Int::from).collect(),
        (None, rank) => {
            return Err(mismatch(call.machine, call.span, |_| {
                format!("a block of rank {rank} cannot be transposed")
            }));
        }
    };
    tile::permuted(call.machine, &block, &order, call.span).map(Value::from)
}

fn flip(call: &mut Call) -> Outcome {
    let (block, axis) = (operand(call, 0, "x")?, call.optional(1, "dim").unwrap_or(Value::int(-1)));
    let axis = tile::axis_of(call.machine, axis.as_int()?, block.shape.len(), call.span)?;
    let flipped = mapped(call.machine, &block, block.shape.clone(), |lanes| {
        let mut source = lanes.to_vec();
        source[axis] = (&block.shape[axis] - 1).fitted(IntType::I32) - &lanes[axis];
        source
    });
    Ok(flipped.into())
}

/// The two operands side by side, along a new last axis.
fn joined(call: &mut Call) -> Result<Tile, Unknown> {
    let mut blocks = [operand(call, 0, "a")?, operand(call, 1, "b")?];
    broadcast(call.machine, &mut blocks, call.span)?;
    let shape = [&blocks[0].shape[..], &[Int::fixed(2)]].concat();
    let [a, b] = blocks.map(|block| mapped(call.machine, &block, shape.clone(), <[Int]>::to_vec));
    let is_second = tile::lane(call.machine, 0, &Int::fixed(2)).cast(IntType::Bool);
    let lane = a.lane.as_ref().zip(b.lane.as_ref()).filter(|_| a.memory == b.memory);
    Ok(Tile { lane: lane.map(|(a, b)| is_second.select(b, a)), padding: Vec::new(), ..a })
}

fn split(call: &mut Call) -> Outcome {
    let block = operand(call, 0, "a")?;
    let Some((_, shape)) =
        block.shape.split_last().filter(|(last, _)| !tile::differ(call.machine, last, &Int::fixed(2)))
    else {
        return Err(mismatch(call.machine, call.span, |words| {
            format!(
                "`split` needs a last extent of 2, but the block has the shape {}",
                words.shape(&block.shape)
            )
        }));
    };
    let half = |side| {
        mapped(call.machine, &block, shape.to_vec(), |lanes| {
            [lanes, &[Int::runtime(side, IntType::I32)]].concat()
        })
        .into()
    };
    Ok(Value::tuple([0, 1].map(half)))
}

/// Where the tile `(i, j)` goes if the grid is walked in bands of `size_g` rows.
fn swizzle(call: &mut Call) -> Outcome {
    let mut given = Vec::new();
    for (position, name) in ["i", "j", "size_i", "size_j", "size_g"].into_iter().enumerate() {
        given.push(at_run_time(call.required(position, name)?).as_int()?.clone());
    }
    let (position, band) = (&given[0] * &given[3] + &given[1], &given[4] * &given[3]);
    let (top, place) = (position.div_trunc(&band) * &given[4], position.rem_trunc(&band));
    let height = (&given[2] - &top).minimum(&given[4]);
    Ok(Value::tuple([top + place.rem_trunc(&height), place.div_trunc(&height)].map(Value::Int)))
}

fn random(call: &mut Call, element: ElementType) -> Outcome {
    Ok(computed(call.machine, Tile::new(operand(call, 1, "offset")?.shape, Some(element)), call.span))
}

/// The tuner passes over a configuration whose `static_assert` fails, so that is no fault.
fn assume(call: &mut Call) -> Outcome {
    match call.machine.truth(&call.required(0, "cond")?) {
        Truth::Runtime(condition) => call.machine.assume(condition),
        Truth::Known(false) => call.machine.abort(),
        _ => {}
    }
    Ok(Value::None)
}
