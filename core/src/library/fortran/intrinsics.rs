//! The elemental intrinsic functions that sizes and subscripts are made of.

use super::array::{Array, combined};
use super::kinds::{self, result_type};
use super::real::{self, Real, Rounding};
use super::{c_pointers, inquiries, transformations};
use crate::eval::{Call, Native, Outcome, Value};
use crate::ir::Operator;
use crate::num::{BinOp, Int, IntType};
use crate::source::Span;
use crate::view::ElementType;

const TABLE: &[Native] = &[
    Native::new("power", power),
    Native::new("int", |call| to_integer(call, Rounding::TowardsZero)),
    Native::new("nint", |call| to_integer(call, Rounding::ToNearest)),
    Native::new("floor", |call| to_integer(call, Rounding::Down)),
    Native::new("ceiling", |call| to_integer(call, Rounding::Up)),
    Native::new("real", to_real),
    Native::new("float", to_real),
    Native::new("dble", to_real),
    Native::new("sqrt", square_root),
    Native::new("min", |call| extreme(call, BinOp::Min)),
    Native::new("min0", |call| extreme(call, BinOp::Min)),
    Native::new("max", |call| extreme(call, BinOp::Max)),
    Native::new("max0", |call| extreme(call, BinOp::Max)),
    Native::new("mod", |call| operate(call, ["a", "p"], BinOp::RemTrunc)),
    Native::new("modulo", |call| operate(call, ["a", "p"], BinOp::RemFloor)),
    Native::new("abs", |call| on_integers(call, ["a"], |[a], _| Some(a.abs()))),
    Native::new("iabs", |call| on_integers(call, ["a"], |[a], _| Some(a.abs()))),
    Native::new("sign", sign),
    Native::new("isign", sign),
    Native::new("dim", |call| on_integers(call, ["x", "y"], |[x, y], _| Some((x - y).maximum(0)))),
    Native::new("merge", merge),
    Native::new("iand", |call| operate(call, ["i", "j"], BinOp::And)),
    Native::new("ior", |call| operate(call, ["i", "j"], BinOp::Or)),
    Native::new("ieor", |call| operate(call, ["i", "j"], BinOp::Xor)),
    Native::new("not", |call| on_integers(call, ["i"], |[i], _| Some(-i - 1))),
    Native::new("shiftl", |call| on_integers(call, ["i", "shift"], |[i, by], at| shifted_left(i, by, at))),
    Native::new("lshift", |call| on_integers(call, ["i", "shift"], |[i, by], at| shifted_left(i, by, at))),
    Native::new("shiftr", |call| on_integers(call, ["i", "shift"], |[i, by], _| shifted_right(i, by))),
    Native::new("shifta", |call| {
        on_integers(call, ["i", "shift"], |[i, by], _| Some((i >> by).cast(i.ty())))
    }),
    Native::new("rshift", |call| {
        on_integers(call, ["i", "shift"], |[i, by], _| Some((i >> by).cast(i.ty())))
    }),
    Native::new("ishft", |call| on_integers(call, ["i", "shift"], shifted)),
    Native::new("btest", |call| {
        on_integers(call, ["i", "pos"], |[i, at], _| Some(((i >> at) & 1).is_equal_to(1)))
    }),
    Native::new("ibset", |call| on_integers(call, ["i", "pos"], |[i, at], _| Some(i | bit(i, at)))),
    Native::new("ibclr", |call| on_integers(call, ["i", "pos"], |[i, at], _| Some(i - (i & bit(i, at))))),
    Native::new("ibits", |call| {
        on_integers(call, ["i", "pos", "len"], |[i, at, length], _| {
            Some((i >> at).cast(i.ty()) & (bit(i, length) - 1))
        })
    }),
    Native::new("popcnt", |call| count_bits(call, |bits, _| bits.count_ones())),
    Native::new("leadz", |call| count_bits(call, |bits, width| bits.leading_zeros() - (u128::BITS - width))),
    Native::new("trailz", |call| count_bits(call, |bits, width| bits.trailing_zeros().min(width))),
];

/// Functions that apply to each element of an array, and give no integer.
const ELEMENTAL: &[&str] = &[
    "acos", "aimag", "aint", "anint", "asin", "atan", "atan2", "cmplx", "conjg", "cos", "cosh", "erf", "exp",
    "hypot", "log", "log10", "sin", "sinh", "tan", "tanh",
];

pub(super) fn named(name: &str) -> Option<Value> {
    let tables = [TABLE, inquiries::TABLE, transformations::TABLE, c_pointers::RUNTIME];
    let modelled = tables.iter().find_map(|table| Native::find(table, name));
    modelled.or_else(|| ELEMENTAL.contains(&name).then(|| Native::new("elemental", elemental).into()))
}

fn elemental(call: &mut Call) -> Outcome {
    combined(&call.arguments.values().cloned().collect::<Vec<_>>(), some_real)
}

/// The result of a function of real scalars that is not followed.
fn some_real(operands: &[Value]) -> Value {
    match operands.iter().find(|operand| Real::operand(operand).is_none()) {
        // It may be an array.
        Some(other) => other.is_not("a number").derived().into(),
        None => Real::of(None),
    }
}

/// A function of the arguments with these `keywords`. `of_integers` is also given the place of the call.
fn on_integers<const N: usize>(
    call: &mut Call,
    keywords: [&str; N],
    of_integers: impl Fn([&Int; N], Span) -> Option<Int>,
) -> Outcome {
    let operands = keywords.iter().enumerate().map(|(at, keyword)| call.required(at, keyword));
    combined(&operands.collect::<Result<Vec<_>, _>>()?, |operands| {
        let integers: Option<Vec<&Int>> = operands.iter().map(|operand| operand.as_int().ok()).collect();
        let Some(integers) = integers.and_then(|all| <[&Int; N]>::try_from(all).ok()) else {
            return some_real(operands);
        };
        let name = call.machine.snippet(call.span);
        of_integers(integers, call.span).unwrap_or_else(|| Int::opaque(name, integers[0].ty())).into()
    })
}

fn operate(call: &mut Call, keywords: [&str; 2], op: BinOp) -> Outcome {
    on_integers(call, keywords, |[a, b], span| Some(a.binary(op, b, Some(span))))
}

/// `min` and `max`, to which the order of the arguments is of no account.
fn extreme(call: &mut Call, op: BinOp) -> Outcome {
    let operands: Vec<Value> = call.arguments.values().cloned().collect();
    combined(&operands, |operands| {
        let pairwise = |a: Value, b: Value| call.machine.binary(Operator::Basic(op), &a, &b, call.span);
        operands.iter().cloned().reduce(pairwise).unwrap_or_else(|| Value::unknown("it has no arguments"))
    })
}

fn power(call: &mut Call) -> Outcome {
    combined(&[call.required(0, "base")?, call.required(1, "exponent")?], |operands| match operands {
        // 1 / base**-exponent, in integers.
        [Value::Int(base), Value::Int(exponent)] if let Some(exponent @ ..0) = exponent.known() => {
            let of_one = if exponent % 2 == 0 { Int::fixed_as(1, base.ty()) } else { base.clone() };
            base.abs().is_equal_to(1).select(&of_one, &Int::fixed_as(0, base.ty())).into()
        }
        _ => call.machine.binary(Operator::Power, &operands[0], &operands[1], call.span),
    })
}

fn to_integer(call: &mut Call, rounding: Rounding) -> Outcome {
    let ty = result_type(call, 1)?;
    combined(&[call.required(0, "a")?], |operand| match (&operand[0], operand[0].as_model::<Real>()) {
        (Value::Int(int), _) => int.cast_at(ty, Some(call.span)).into(),
        (_, Some(real)) => real
            .rounded(rounding, ty)
            .map_or_else(|| Value::unknown("real numbers are not followed"), Value::Int),
        (other, None) => other.is_not("a number").derived().into(),
    })
}

fn to_real(call: &mut Call) -> Outcome {
    let operand = call.required(0, "a")?;
    let Some(Real { element: own, .. }) = Real::operand(&operand) else {
        return Array::of(&operand)?.elementwise();
    };
    let element = match (call.optional(1, "kind"), own) {
        (Some(kind), _) => kind.as_known().and_then(|kind| kinds::element("real", Some(kind))).ok(),
        _ if call.name == "dble" => Some(ElementType::F64),
        // The real part of a complex number has that number's kind.
        (None, own) if matches!(operand, Value::Int(_)) || own.is_some_and(ElementType::is_float) => {
            Some(ElementType::F32)
        }
        (None, _) => None,
    };
    Ok(Real::converted(&operand, element))
}

fn square_root(call: &mut Call) -> Outcome {
    let operand = call.required(0, "x")?;
    let Some(real) = operand.as_model::<Real>() else { return elemental(call) };
    Ok(Real::known(real::common_type([&operand]), real.value.map(f64::sqrt), None))
}

fn sign(call: &mut Call) -> Outcome {
    on_integers(call, ["a", "b"], |[a, b], _| Some(b.is_below(0).select(&-&a.abs(), &a.abs())))
}

fn merge(call: &mut Call) -> Outcome {
    let operands = [call.required(0, "tsource")?, call.required(1, "fsource")?, call.required(2, "mask")?];
    combined(&operands, |operands| match operands {
        [Value::Int(then), Value::Int(otherwise), Value::Int(mask)] => mask.select(then, otherwise).into(),
        _ => some_real(operands),
    })
}

/// The bits of a known integer, and how many it has.
fn bits_of(int: &Int) -> Option<(u128, u32)> {
    let width = int.ty().bits()?;
    Some(((int.known()? & ((1 << width) - 1)) as u128, width))
}

/// 2 to the power `position`, in the type of `like`.
fn bit(like: &Int, position: &Int) -> Int {
    let power = (Int::fixed_as(1, like.ty()) << position).cast(like.ty());
    power.known().map_or(power, |known| Int::fixed_as(like.ty().wrap(known), like.ty()))
}

fn shifted_left(int: &Int, by: &Int, span: Span) -> Option<Int> {
    Some(int.binary(BinOp::Shl, &by.cast(int.ty()), Some(span)))
}

/// Zeros come in from the left. A number of which nothing is shown is taken not to be negative.
fn shifted_right(int: &Int, by: &Int) -> Option<Int> {
    if !int.is_shown() || int.range().lo() >= 0 {
        return Some(int >> by.cast(int.ty()));
    }
    let shifted = bits_of(int)?.0.checked_shr(u32::try_from(by.known()?).ok()?)?;
    Some(Int::fixed_as(int.ty().wrap(shifted as i128), int.ty()))
}

fn shifted([int, by]: [&Int; 2], span: Span) -> Option<Int> {
    match (by.range().lo(), by.range().hi()) {
        (0.., _) => shifted_left(int, by, span),
        (_, ..=0) => shifted_right(int, &-by),
        _ => None,
    }
}

fn count_bits(call: &mut Call, count: fn(u128, u32) -> u32) -> Outcome {
    on_integers(call, ["i"], |[int], _| {
        let (bits, width) = bits_of(int)?;
        Some(Int::fixed_as(count(bits, width).into(), IntType::I32))
    })
}
