//! Moving tiles between arrays and a block: `load`, `store`, `gather` and `scatter`.

use std::sync::Arc;

use super::array::Array;
use super::elements::check_rank;
use super::tile::{Tile, broadcast, lane_of, shape_argument};
use super::{mismatch, one_or_many};
use crate::eval::{
    Arguments, Arithmetic, Call, Machine, Model, Native, Obligation, Outcome, Purpose, Subscript, Unknown,
    Value,
};
use crate::layout::{Mode, Term};
use crate::num::{Int, IntType};
use crate::source::Span;
use crate::view::widened;

pub(super) const TABLE: &[Native] = &[
    Native::new("load", load),
    Native::new("store", store),
    Native::new("num_tiles", num_tiles),
    Native::new("gather", scattered),
    Native::new("scatter", scattered),
    Native::new("atomic_add", scattered),
    Native::new("atomic_and", scattered),
    Native::new("atomic_cas", scattered),
    Native::new("atomic_max", scattered),
    Native::new("atomic_min", scattered),
    Native::new("atomic_or", scattered),
    Native::new("atomic_xchg", scattered),
    Native::new("atomic_xor", scattered),
];

pub(super) const METHODS: &[Native] = &[
    Native::new("tiled_view", |call| {
        // With steps of its own, tiles overlap or leave gaps, which is not modelled.
        match call.optional(usize::MAX, "traversal_steps") {
            Some(_) => Err(Unknown::because("`traversal_steps` is not modelled")),
            None => Ok(Value::model(TiledView(call.required(0, "self")?, call.required(1, "tile_shape")?))),
        }
    }),
    Native::new("get_raw_memory", |_| Ok(Value::model(RawMemory))),
];

/// The memory of an array, which is addressed by offsets that the kernel computes.
#[derive(Debug)]
struct RawMemory;

impl Model for RawMemory {
    fn kind(&self) -> &'static str {
        "the memory of an array"
    }

    fn attribute(&self, _: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        let access = Native::new("access", |call| {
            let offsets = Tile::of(&call.required(0, "offset")?)?;
            if let Some(offset) = &offsets.lane {
                where_unmasked(call, |machine, span| machine.must_not_wrap(offset, Purpose::Offset, span));
            }
            Ok(Tile::new(offsets.shape, None).into())
        });
        name.ends_with("_offset").then(|| Ok(access.into()))
    }
}

/// An array and the shape of its tiles.
#[derive(Debug)]
struct TiledView(Value, Value);

impl Model for TiledView {
    fn kind(&self) -> &'static str {
        "a tiled view"
    }

    fn attribute(&self, _: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        if name == "tile_shape" {
            return Some(Ok(self.1.clone()));
        }
        let function = Native::find(TABLE, name)?;
        let mut arguments = Arguments::of([self.0.clone()]);
        arguments.keywords.push(("shape".into(), self.1.clone()));
        Some(Ok(Value::Applied(Arc::new((function, arguments)))))
    }
}

/// The axis of the array that axis `at` of a tile of rank `rank` runs along.
fn array_axis(call: &mut Call, position: usize, at: usize, rank: usize) -> Result<i128, Unknown> {
    match call.optional(position, "order") {
        Some(Value::Text(order)) if &*order == "F" => Ok(rank.saturating_sub(at + 1) as i128),
        None | Some(Value::Text(_)) => Ok(at as i128),
        Some(order) => call.machine.index(&order, &Value::int(at), call.span).as_known(),
    }
}

/// A tile may hang over the end of its array, but one that lies wholly outside is undefined.
fn check_tile_index(call: &mut Call, shape: &[i128]) -> Result<Option<Array>, Unknown> {
    let array = Array::of(call.machine, &call.required(0, "array")?).ok();
    let Ok(indices) = one_or_many(call.machine, &call.required(1, "index")?) else { return Ok(array) };
    if !shape.is_empty() && shape.len() != indices.len() {
        let message = format!("the tile has rank {}, but its index has rank {}", shape.len(), indices.len());
        return Err(mismatch(call.machine, call.span, message));
    }
    let mut subscripts = Vec::new();
    if let Some(array) = &array {
        check_rank(call.machine, array, indices.len(), call.span)?;
    }
    for (at, index) in indices.iter().enumerate() {
        let Value::Int(index) = index else { continue };
        call.machine.must_not_wrap(index, Purpose::Offset, call.span);
        if let Some((array, axis)) = array.as_ref().zip(array_axis(call, usize::MAX, at, indices.len()).ok())
        {
            let tiles = widened(&array.axis(axis)?.extent).ceil_div(shape.get(at).copied().unwrap_or(1));
            subscripts.push(Subscript::from_zero(index, tiles, format!("axis {axis} of the grid of tiles")));
        }
    }
    call.machine.must_be_within(array.as_ref().and_then(Array::tensor), subscripts, call.span);
    Ok(array)
}

fn load(call: &mut Call) -> Outcome {
    let shape = shape_argument(call, 2).map_err(Unknown::into_layout)?;
    let array = check_tile_index(call, &shape)?;
    Ok(Tile::loaded(call, shape, array.and_then(|array| array.element())))
}

fn store(call: &mut Call) -> Outcome {
    match Tile::of(&call.required(2, "tile")?) {
        Ok(tile) => drop(check_tile_index(call, &tile.shape)?),
        // How many tiles there are is not known, but the index still must not wrap.
        Err(_) => {
            let indices = one_or_many(call.machine, &call.required(1, "index")?)?;
            for index in indices.iter().filter_map(|index| index.as_int().ok()) {
                call.machine.must_not_wrap(index, Purpose::Offset, call.span);
            }
        }
    }
    Ok(Value::None)
}

fn num_tiles(call: &mut Call) -> Outcome {
    let (array, shape) = (Array::of(call.machine, &call.required(0, "array")?)?, shape_argument(call, 2)?);
    let at = call.required(1, "axis")?.as_known()?.rem_euclid(shape.len().max(1) as i128) as usize;
    let extent = array.axis(array_axis(call, 3, at, shape.len())?)?.extent;
    Ok(widened(&extent).ceil_div(shape.get(at).copied().unwrap_or(1)).to_runtime(IntType::I32, None).into())
}

/// One element for each lane of the index tiles. Lanes outside the array are masked unless
/// `check_bounds` is off, but a lane whose index has wrapped is lost or lands elsewhere all the same.
fn scattered(call: &mut Call) -> Outcome {
    let indices = one_or_many(call.machine, &call.required(1, "indices")?)?;
    let array = Array::of(call.machine, &call.required(0, "array")?).ok();
    if let Some(array) = &array {
        check_rank(call.machine, array, indices.len(), call.span)?;
    }
    let is_unchecked = call
        .optional(usize::MAX, "check_bounds")
        .is_some_and(|flag| flag.as_known().is_ok_and(|flag| flag == 0));
    where_unmasked(call, |machine, span| {
        for (axis, index) in (0..).zip(&indices) {
            let Ok(index) = lane_of(index) else { continue };
            let mode = array.as_ref().and_then(|array| array.axis(axis).ok());
            must_not_wrap(machine, &index, mode.as_ref(), span);
            if let Some(mode) = mode.filter(|_| is_unchecked) {
                let subscript = Subscript::from_zero(&index, mode.extent, format!("axis {axis}"));
                machine.must_be_within(array.as_ref().and_then(Array::tensor), vec![subscript], span);
            }
        }
    });
    let shape = broadcast(call.machine, &indices, call.span)?;
    Ok(Tile::loaded(call, shape, array.and_then(|array| array.element())))
}

/// Runs `access` for the lanes that the call's `mask` leaves on.
fn where_unmasked(call: &mut Call, access: impl Fn(&mut Machine, Span)) {
    let mask = call.optional(usize::MAX, "mask").map_or(Ok(Int::from(true)), |mask| lane_of(&mask));
    call.machine.choose(&mask.map_or_else(Value::Unknown, Value::Int), |machine, is_on| {
        if is_on {
            access(machine, call.span);
        }
        Value::None
    });
}

/// Records that an index along `axis` must not wrap. An axis that is too long for 32 bits shows how far the
/// index goes, even if it is read from memory.
pub(super) fn must_not_wrap(machine: &mut Machine, index: &Int, axis: Option<&Mode>, span: Span) {
    let is_long = |axis: &&Mode| axis.extent.known().is_some_and(|extent| extent > 1 << 31);
    let Some(axis) = axis.filter(is_long) else { return machine.must_not_wrap(index, Purpose::Offset, span) };
    let term = Term { coordinate: index.clone(), mode: axis.clone(), product: widened(index) };
    let arithmetic = Arithmetic { terms: vec![term], ..Arithmetic::new(index.clone(), Purpose::Offset) };
    machine.oblige(Obligation::Arithmetic(arithmetic), span);
}
