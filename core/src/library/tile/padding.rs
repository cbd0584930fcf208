//! What the lanes past the end of a tensor hold, from the load that fills them to the sum that counts them.
//!
//! Each claim is certain, so an operation that is not modelled here drops it and nothing is reported.

use crate::eval::{Machine, Obligation, Value};
use crate::hardware::{Filler, Padding, Tile};
use crate::ir::Operator;
use crate::num::{BinOp, Int};
use crate::source::Span;

/// The number that a literal stands for.
pub(in crate::library) fn literal(value: &Value) -> Option<Filler> {
    match value {
        Value::Float(float) => Some(Filler::Number(*float)),
        _ => value.as_int().ok()?.constant().map(|int| Filler::Number(int as f64)),
    }
}

/// `value` with these claims about its padding. Integers may be masked by arithmetic, and get none.
pub(in crate::library) fn padded(value: Value, mut padding: Vec<Padding>) -> Value {
    padding.retain(|it| it.lane().is_some() && it.outside.truth().is_none());
    let may_be_floats = |tile: &&Tile| tile.element.is_none_or(|element| element.is_float());
    match value.as_model::<Tile>().filter(may_be_floats) {
        Some(tile) if tile.padding != padding => Tile { padding, ..tile.clone() }.into(),
        _ => value,
    }
}

/// What a load under `mask` gives, which puts `filler` in the other lanes.
pub(in crate::library) fn masked(loaded: Value, mask: &Int, filler: Filler, load: Span) -> Value {
    let padding = |test: Int| Padding { outside: test.negated(), extent: None, filler, load };
    padded(loaded, mask.conjuncts().into_iter().map(padding).collect())
}

fn claims(value: &Value) -> &[Padding] {
    value.as_model::<Tile>().map_or(&[], |tile| &tile.padding)
}

/// The `result` of the function of each element of `operand` that has this `name`, or of a conversion.
pub(in crate::library) fn through(name: Option<&str>, operand: &Value, result: Value) -> Value {
    let claim = |padding: &Padding| {
        let filler = match (name, padding.filler) {
            (None, filler) | (_, filler @ Filler::Undefined) => filler,
            (Some("exp" | "exp2" | "abs"), Filler::Computed) => Filler::Computed,
            (Some("exp"), Filler::Number(number)) => Filler::Number(number.exp()),
            (Some("exp2"), Filler::Number(number)) => Filler::Number(number.exp2()),
            (Some("abs"), Filler::Number(number)) => Filler::Number(number.abs()),
            _ => return None,
        };
        Some(Padding { filler, ..padding.clone() })
    };
    padded(result, claims(operand).iter().filter_map(claim).collect())
}

/// What `operand` holds in the lanes that `padding` is about.
fn filler_of(operand: &Value, padding: &Padding) -> Option<Filler> {
    let own = claims(operand).iter().find(|own| own.outside == padding.outside).map(|own| own.filler);
    own.or_else(|| literal(operand)).or_else(|| {
        let (shape, later) = (Tile::of(operand).ok()?.shape, padding.later_axes()?);
        let is_broadcast = shape.iter().rev().nth(later).is_none_or(|extent| extent.known() == Some(1));
        is_broadcast.then_some(Filler::Computed)
    })
}

/// The `result` of `left op right`.
pub(in crate::library) fn combined(op: Operator, [left, right]: [&Value; 2], result: Value) -> Value {
    let mut all: Vec<Padding> = Vec::new();
    for padding in claims(left).iter().chain(claims(right)) {
        let filler = filled_by(op, filler_of(left, padding), filler_of(right, padding));
        let is_new = all.iter().all(|own| own.outside != padding.outside);
        all.extend(filler.filter(|_| is_new).map(|filler| Padding { filler, ..padding.clone() }));
    }
    padded(result, all)
}

/// Data is taken to be finite. What is undefined may be a NaN, which not even a factor of 0 removes.
fn filled_by(op: Operator, left: Option<Filler>, right: Option<Filler>) -> Option<Filler> {
    use Filler::{Computed, Number, Undefined};
    let (apply, is_sum): (fn(f64, f64) -> f64, _) = match op {
        Operator::Basic(BinOp::Add) => (|a, b| a + b, true),
        Operator::Basic(BinOp::Sub) => (|a, b| a - b, true),
        Operator::Basic(BinOp::Mul) => (|a, b| a * b, false),
        Operator::FloatDivide => (|a, b| a / b, false),
        _ => return None,
    };
    match (left, right) {
        (Some(Undefined), _) | (_, Some(Undefined)) => Some(Undefined),
        (Some(Number(a)), Some(Number(b))) => Some(apply(a, b)).filter(|it| !it.is_nan()).map(Number),
        (Some(Number(0.0)), _) if !is_sum => Some(Number(0.0)),
        (_, Some(Number(0.0))) if !is_sum => (op != Operator::FloatDivide).then_some(Number(0.0)),
        (Some(Number(a)), _) if a.is_infinite() => is_sum.then_some(Number(a)),
        (_, Some(Number(b))) if b.is_infinite() => is_sum.then_some(Number(apply(0.0, b))),
        (Some(_), Some(_)) => Some(Computed),
        _ => None,
    }
}

/// The claims that hold whichever of two tiles a branch gives.
pub(super) fn common(one: &Tile, other: &Tile) -> Vec<Padding> {
    let both = |own: &Padding| {
        let other = other.padding.iter().find(|it| (it.filler, it.lane()) == (own.filler, own.lane()))?;
        let is_covered = own.outside.conjuncts().contains(&other.outside);
        Some(if is_covered {
            own.clone()
        } else {
            Padding { outside: &own.outside & &other.outside, ..own.clone() }
        })
    };
    one.padding.iter().filter_map(both).collect()
}

/// Claims that no padding counts in a reduction of `tile` along `axes`. Unless it `is_a_sum`, any number may do.
pub(in crate::library) fn must_not_count(
    machine: &mut Machine,
    tile: &Tile,
    axes: Option<&[Int]>,
    is_a_sum: bool,
    span: Span,
) {
    let rank = tile.shape.len() as i128;
    let is_reduced = |later: usize| {
        let is_it =
            |axis: &Int| axis.known().is_some_and(|axis| rank - 1 - axis.rem_euclid(rank) == later as i128);
        axes.is_none_or(|axes| axes.iter().any(is_it))
    };
    for padding in tile.padding.iter().filter(|it| it.later_axes().is_some_and(is_reduced)) {
        if padding.filler == Filler::Undefined || is_a_sum && padding.filler != Filler::Number(0.0) {
            machine.oblige(Obligation::Padding(Box::new(padding.clone())), span);
        }
    }
}

/// The same for the axis that a product of matrices sums over.
pub(in crate::library) fn must_not_be_multiplied(machine: &mut Machine, factors: [&Tile; 2], span: Span) {
    let depths = [0, usize::from(factors[1].shape.len() > 1)];
    for (factor, later) in factors.into_iter().zip(depths) {
        let is_summed = |it: &&Padding| it.filler == Filler::Undefined && it.later_axes() == Some(later);
        for padding in factor.padding.iter().filter(is_summed) {
            machine.oblige(Obligation::Padding(Box::new(padding.clone())), span);
        }
    }
}
