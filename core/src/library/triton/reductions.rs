//! The functions that combine the lanes of a block: reductions, scans and `dot`.

use std::sync::Arc;

use super::{computed, operand};
use crate::eval::{Call, Native, Outcome, Unknown, Value};
use crate::hardware::{Encoding, Tile};
use crate::library::python::flag;
use crate::library::tile::{self, differ, mismatch, refusal};
use crate::num::{Input, InputKind, Int, IntType};
use crate::view::ElementType::{self, BF16, Bool, F32, F64, Signed, Unsigned};

pub(super) const TABLE: &[Native] = &[
    Native::new("sum", |call| {
        let element = call.dtype(3).or(operand(call, 0, "input")?.element.map(summed));
        reduced(call, 2, element)
    }),
    Native::new("xor_sum", |call| reduced(call, 2, operand(call, 0, "input")?.element)),
    Native::new("max", extreme),
    Native::new("min", extreme),
    Native::new("argmax", |call| position(call, 3)),
    Native::new("argmin", |call| position(call, 3)),
    Native::new("reduce", |call| {
        each(call, |call, block| {
            let shape = shape_after(call, &block, 3)?;
            Ok(computed(call.machine, Tile::new(shape, block.element), call.span))
        })
    }),
    Native::new("associative_scan", |call| {
        each(call, |call, block| Ok(computed(call.machine, block, call.span)))
    }),
    Native::new("cumsum", |call| {
        let block = operand(call, 0, "input")?;
        let axis = call.given(1, "axis").unwrap_or(Value::int(0));
        tile::axis_of(call.machine, axis.as_int()?, block.shape.len(), call.span)?;
        let element = call.dtype(3).or(block.element.map(summed));
        Ok(computed(call.machine, Tile::new(block.shape, element), call.span))
    }),
    Native::new("cumprod", alike),
    Native::new("softmax", alike),
    Native::new("sort", alike),
    Native::new("umulhi", alike),
    Native::new("gather", |call| {
        let (source, index) = (operand(call, 0, "src")?, operand(call, 1, "index")?);
        Ok(computed(call.machine, Tile::new(index.shape, source.element), call.span))
    }),
    Native::new("histogram", |call| {
        let bins = tile::constant(&call.int(1, "num_bins")?);
        Ok(computed(call.machine, Tile::new(vec![bins], Some(Signed(32))), call.span))
    }),
    Native::new("dot", dot),
];

/// A sum of masks is unsigned.
fn summed(element: ElementType) -> ElementType {
    match element {
        Signed(..32) => Signed(32),
        Bool | Unsigned(..32) => Unsigned(32),
        _ => element,
    }
}

/// Other values in a block of the same shape and type.
fn alike(call: &mut Call) -> Outcome {
    Ok(computed(call.machine, operand(call, 0, "input")?, call.span))
}

/// Applies `one` to the first argument, or to each block of a tuple.
fn each(call: &mut Call, one: fn(&mut Call, Tile) -> Outcome) -> Outcome {
    match call.required(0, "input")? {
        Value::Tuple(blocks) => blocks
            .iter()
            .map(|block| one(call, Tile::of(block)?))
            .collect::<Result<Vec<_>, _>>()
            .map(Value::tuple),
        block => one(call, Tile::of(&block)?),
    }
}

fn shape_after(call: &mut Call, block: &Tile, keep_at: usize) -> Result<Vec<Int>, Unknown> {
    let axes = call.optional(1, "axis").map(|axis| tile::constants(call.machine, &axis)).transpose()?;
    let keeps_axes = flag(call, keep_at, "keep_dims", false)?;
    tile::padding::must_not_count(call.machine, block, axes.as_deref(), call.name == "sum", call.span);
    tile::reduced_shape(call.machine, block, axes, keeps_axes, call.span)
}

fn reduced(call: &mut Call, keep_at: usize, element: Option<ElementType>) -> Outcome {
    let block = operand(call, 0, "input")?;
    let shape = shape_after(call, &block, keep_at)?;
    let axis = call
        .optional(1, "axis")
        .and_then(|axis| axis.as_known().ok())
        .filter(|_| !shape.is_empty() && shape.len() < block.shape.len());
    let slice = |(parent, axis): (_, i128)| {
        Arc::new(Encoding::Slice { dim: axis.rem_euclid(block.shape.len() as i128) as usize, parent })
    };
    let encoding = block.encoding.clone().zip(axis).map(slice);
    Ok(computed(call.machine, Tile { encoding, ..Tile::new(shape, element) }, call.span))
}

fn extreme(call: &mut Call) -> Outcome {
    let element = operand(call, 0, "input")?.element;
    if flag(call, 2, "return_indices", false)? {
        return Ok(Value::tuple([reduced(call, 4, element)?, position(call, 4)?]));
    }
    let widened = |element: ElementType| match element.bits() {
        32.. => element,
        _ if element.is_float() => F32,
        _ => Signed(32),
    };
    reduced(call, 4, element.map(widened))
}

/// `argmax` and its like give a position along the axis.
fn position(call: &mut Call, keep_at: usize) -> Outcome {
    let block = operand(call, 0, "input")?;
    let (shape, most) = (shape_after(call, &block, keep_at)?, Int::product(&block.shape).range().hi());
    let lane = Input::named(call.machine.snippet(call.span), IntType::I32).kind(InputKind::Opaque);
    Ok(Tile::integers(shape, lane.limited_to(0, most - 1).originating_at(call.span).int()).into())
}

/// The fewest terms that a product sums over. For wider types it is 16 in Triton 3.6, and less in 3.9.
fn least_depth(element: ElementType) -> i128 {
    256 / i128::from(element.bits())
}

fn dot(call: &mut Call) -> Outcome {
    let sum = call.optional(2, "acc").and_then(|sum| Tile::of(&sum).ok());
    let (a, b) = match (operand(call, 0, "input"), operand(call, 1, "other"), &sum) {
        (Ok(a), Ok(b), _) => (a, b),
        (.., Some(sum)) => return Ok(Tile::new(sum.shape.clone(), sum.element).into()),
        (Err(unknown), ..) | (_, Err(unknown), _) => return Err(unknown),
    };
    let (machine, span) = (&mut *call.machine, call.span);
    let (shape, depth) = match (&a.shape[..], &b.shape[..]) {
        ([ours @ .., rows, depth], [theirs @ .., other_depth, columns])
            if ours.len() == theirs.len()
                && ours
                    .iter()
                    .zip(theirs)
                    .chain([(depth, other_depth)])
                    .all(|(a, b)| !differ(machine, a, b)) =>
        {
            ([ours, &[rows.clone(), columns.clone()]].concat(), depth)
        }
        _ => {
            return Err(mismatch(machine, span, |words| {
                format!(
                    "blocks of the shapes {} and {} cannot be multiplied",
                    words.shape(&a.shape),
                    words.shape(&b.shape)
                )
            }));
        }
    };
    if let Some(sum) = sum.as_ref().filter(|sum| {
        sum.shape.len() != shape.len() || sum.shape.iter().zip(&shape).any(|(a, b)| differ(machine, a, b))
    }) {
        return Err(mismatch(machine, span, |words| {
            format!(
                "the product has the shape {}, but the accumulator has {}",
                words.shape(&shape),
                words.shape(&sum.shape)
            )
        }));
    }
    if let Some((own, other)) =
        a.element.zip(b.element).filter(|(own, other)| own != other && own.bits().max(other.bits()) > 8)
    {
        return Err(refusal(
            machine,
            span,
            format!("`dot` needs operands of one type, but has {own} and {other}"),
        ));
    }
    let element = a.element.or(b.element);
    let least = least_depth(element.unwrap_or(F64));
    if let Some(depth) = depth.known().filter(|&depth| depth < least) {
        let of = element.map_or(String::new(), |element| format!(" of {element}"));
        return Err(refusal(
            machine,
            span,
            format!("a `dot`{of} must sum over at least {least} terms, but this one has {depth}"),
        ));
    }
    let result = match element {
        Some(Signed(_) | Unsigned(_)) => Some(Signed(32)),
        Some(F64) => Some(F64),
        Some(F32 | BF16) => Some(F32),
        None => sum.and_then(|sum| sum.element),
        _ => {
            call.given(6, "out_dtype").map_or(sum.map_or(Some(F32), |sum| sum.element), |ty| ty.as_element())
        }
    };
    Ok(Tile::loaded(call.machine, shape, result, span).into())
}
