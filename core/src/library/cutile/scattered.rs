//! Accesses with an index for each lane: `gather`, `scatter`, the atomics, and offsets into raw memory.

use super::array::{Array, touch};
use super::elements::check_rank;
use super::shapes::loaded;
use super::tile::{lane_of, together};
use crate::eval::{
    AccessKind, Arithmetic, Call, Guard, Machine, Model, Native, Obligation, Outcome, Purpose, Subscript,
    Unknown, Value,
};
use crate::hardware::Tile;
use crate::layout::{Mode, Term};
use crate::library::python::flag;
use crate::library::tile::{one_or_many, stretched};
use crate::num::{Int, IntType};
use crate::source::Span;
use crate::view::widened;

pub(super) const TABLE: &[Native] = &[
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

pub(super) const METHODS: &[Native] = &[Native::new("get_raw_memory", |call| {
    // Anything may be done to it from here on.
    let array = Array::of(call.machine, &call.required(0, "self")?).ok();
    touch(call, array.as_ref(), AccessKind::Atomic, None);
    Ok(Value::model(RawMemory))
})];

/// The memory of an array, which is addressed by offsets that the kernel computes.
#[derive(Debug)]
struct RawMemory;

impl Model for RawMemory {
    fn kind(&self) -> &'static str {
        "the memory of an array"
    }

    fn attribute(&self, this: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        let access = if name.starts_with("store") {
            Native::new("store", by_offset)
        } else {
            Native::new("load", by_offset)
        };
        name.ends_with("_offset").then(|| Ok(Value::from(access).bound_to(this.clone())))
    }
}

fn by_offset(call: &mut Call) -> Outcome {
    let offsets = Tile::of(&call.required(1, "offset")?)?;
    let mask = beside(call, &offsets.shape)?;
    if let Some(offset) = &offsets.lane {
        call.machine.guarded(mask, |machine| machine.must_not_wrap(offset, Purpose::Offset, call.span));
    }
    Ok(if call.name == "store" { Value::None } else { Tile::new(offsets.shape, None).into() })
}

/// Checks that the values, the padding and the mask stretch to the `shape` of the indices. Gives the mask as a guard.
fn beside(call: &mut Call, shape: &[Int]) -> Result<Vec<Guard>, Unknown> {
    let values = call.arguments.positional.iter().skip(2).map(|value| ("value", value));
    let padding = call.arguments.keyword("padding_value").map(|value| ("padding", value));
    for (what, value) in values.chain(padding) {
        Tile::of(value)
            .iter()
            .try_for_each(|tile| stretched(call.machine, tile, shape, what, call.span).map(drop))?;
    }
    let Some(mask) = call.optional(usize::MAX, "mask") else { return Ok(Vec::new()) };
    let mask = match Tile::of(&mask) {
        Ok(mask) => lane_of(&stretched(call.machine, &mask, shape, "mask", call.span)?.into()),
        Err(unknown) => Err(unknown),
    };
    Ok(vec![mask.map_or_else(Guard::Opaque, |mask| Guard::Holds(mask.cast(IntType::Bool)))])
}

/// One element for each lane of the index tiles. Lanes outside the array are masked unless
/// `check_bounds` is off, but a lane whose index has wrapped is lost or lands elsewhere all the same.
fn scattered(call: &mut Call) -> Outcome {
    let array = Array::of(call.machine, &call.required(0, "array")?).ok();
    let kind = match call.name {
        "gather" => AccessKind::Read,
        "scatter" => AccessKind::Write,
        _ => AccessKind::Atomic,
    };
    touch(call, array.as_ref(), kind, None);
    let given = one_or_many(call.machine, &call.required(1, "indices")?)?;
    array
        .iter()
        .try_for_each(|array| check_rank(call.machine, array, given.len(), "the index", call.span))?;
    // An index that is not known may be what gives the others their shape.
    let lacking = Value::first_unknown(&given);
    let known: Vec<Value> =
        given
            .iter()
            .map(|index| {
                if index.unknown_part().is_some() {
                    Tile::new(Vec::new(), None).into()
                } else {
                    index.clone()
                }
            })
            .collect();
    let indices = together(call.machine, &known, call.span)?;
    let shape = indices.first().map(|index| index.shape.clone()).unwrap_or_default();
    let mask = match &lacking {
        Some(unknown) => {
            Vec::from_iter(call.optional(usize::MAX, "mask").map(|_| Guard::Opaque(unknown.clone())))
        }
        None => beside(call, &shape)?,
    };
    let (is_checked, span) = (flag(call, usize::MAX, "check_bounds", true).unwrap_or(true), call.span);
    call.machine.guarded(mask, |machine| {
        for (axis, index) in (0..).zip(&indices) {
            let Some(index) = &index.lane else { continue };
            let mode = array.as_ref().and_then(|array| array.axis(axis).ok());
            must_not_wrap(machine, index, mode.as_ref(), span);
            if let Some(mode) = mode.filter(|_| !is_checked) {
                let subscript = Subscript::from_zero(index, mode.extent, format!("axis {axis}"));
                machine.must_be_within(array.as_ref().and_then(Array::tensor), vec![subscript], span);
            }
        }
    });
    match lacking {
        _ if call.name == "scatter" => Ok(Value::None),
        Some(unknown) => Err(unknown),
        None => loaded(call, shape, array.and_then(|array| array.element())),
    }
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
