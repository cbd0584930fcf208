//! Arithmetic inside a kernel, whose rules are neither Python's nor C's.
//!
//! - Constexprs among themselves are Python's exact integers. Here they are the integers with no machine type.
//! - Beside a run-time value, a constexpr takes that value's type and never widens it.
//! - Of two run-time types the wider wins, and nothing is promoted to 32 bits.
//! - Each `+` on a pointer is a 64-bit step of its own.

use std::sync::Arc;

use super::blocks::within_limit;
use super::gluon::like;
use super::types::{self, PointerType};
use super::{computed, operand};
use crate::eval::{Call, Count, Machine, Native, Outcome, Purpose, Unknown, Value, on_integers};
use crate::hardware::{Memory, Tile};
use crate::ir::{Operator, UnaryOp};
use crate::library::python::{range, range_bounds};
use crate::library::tile::{broadcast, loaded_integer, padding, refusal};
use crate::num::{BinOp, InputKind, Int, IntType, Op};
use crate::source::Span;
use crate::view::{AddressSpace, ElementType, Pointer, widened};

pub(super) const TABLE: &[Native] = &[
    Native::new("cast", |call| {
        convert(call.machine, &call.required(0, "input")?, &call.required(1, "dtype")?, call.span)
    }),
    Native::new("range", counted),
    Native::new("static_range", range),
    Native::new("cdiv", |call| {
        let (x, div, span) = (call.required(0, "x")?, call.required(1, "div")?, call.span);
        let mut apply = |op, a: &Value, b: &Value| call.machine.binary(Operator::Basic(op), a, b, span);
        let almost = apply(BinOp::Sub, &div, &Value::int(1));
        let sum = apply(BinOp::Add, &x, &almost);
        Ok(apply(BinOp::DivFloor, &sum, &div))
    }),
    Native::new("add", |call| operate(call, BinOp::Add)),
    Native::new("sub", |call| operate(call, BinOp::Sub)),
    Native::new("mul", |call| operate(call, BinOp::Mul)),
    Native::new("minimum", |call| operate(call, BinOp::Min)),
    Native::new("maximum", |call| operate(call, BinOp::Max)),
    Native::new("where", |call| Ok(like(choose(call)?, &call.arguments.positional))),
];

/// `x.to(type)`, which a constexpr does not have.
pub(super) const TO: Native = Native::new("to", |call| {
    let value = call.required(0, "self")?;
    if is_constexpr(&value) && value.as_known().is_ok() {
        let message = "a constexpr has no method `to`, and an argument whose value is 1 is a constexpr; `tl.cast` takes both";
        return Err(refusal(call.machine, call.span, message));
    }
    convert(call.machine, &value, &call.required(1, "dtype")?, call.span)
});

/// Python's `int`, which takes only constexprs.
pub(super) const INT: Native = Native::new("int", |call| match call.required(0, "x")? {
    Value::Float(float) if float.is_finite() => Ok(Value::int(float as i128)),
    value if is_constexpr(&value) => Ok(value.as_int()?.cast(IntType::Unbounded).into()),
    value => Err(value.is_not("a constexpr")),
});

/// Whether the compiler knows `int`. A choice between constexprs has a machine type here, but is one too.
fn is_constant(int: &Int) -> bool {
    match int.op() {
        _ if int.ty() == IntType::Unbounded => true,
        None => int.is_static() && int.ty() == IntType::Bool,
        Some(Op::Select(condition, then, otherwise)) => {
            [condition, then, otherwise].into_iter().all(is_constant)
        }
        Some(op @ Op::Binary(..)) => int.ty() == IntType::Bool && op.operands().all(is_constant),
        _ => false,
    }
}

pub(super) fn is_constexpr(value: &Value) -> bool {
    matches!(value, Value::Float(_)) || value.as_int().is_ok_and(is_constant)
}

pub(super) fn as_constexpr(value: &Value) -> Value {
    match value {
        Value::Int(int) if int.ty() == IntType::Bool => int.truth().map_or(value.clone(), Value::from),
        Value::Int(int) => crate::library::tile::constant(int).into(),
        Value::Tuple(items) => Value::tuple(items.iter().map(as_constexpr)),
        _ => value.clone(),
    }
}

/// The type that a constexpr gets when it stands alone. One that the code does not show is taken to be small.
fn type_by_size(int: &Int) -> IntType {
    let holds = |ty: &IntType| int.known().is_none_or(|value| ty.range().contains(value));
    match int.ty() {
        IntType::Bool => IntType::Bool,
        _ => [IntType::I32, IntType::U32, IntType::I64].into_iter().find(holds).unwrap_or(IntType::U64),
    }
}

/// What a variable holds after a plain assignment, which ends constexpr-ness.
pub(super) fn at_run_time(value: Value) -> Value {
    match &value {
        Value::Int(int) if is_constant(int) => int.fitted(type_by_size(int)).into(),
        Value::Float(_) => Tile::new(Vec::new(), Some(ElementType::F32)).into(),
        Value::Tuple(items) => Value::tuple(items.iter().cloned().map(at_run_time)),
        _ => value,
    }
}

/// The two integers as the run-time values that they are combined as.
fn converted(
    machine: &mut Machine,
    pair: [&Int; 2],
    is_lenient: bool,
    span: Span,
) -> Result<[Int; 2], Unknown> {
    let mut one = |own: &Int, other: &Int| {
        if !is_constant(own) {
            return Ok(own.clone());
        } else if is_constant(other) || other.ty() == IntType::Bool {
            return Ok(own.fitted(type_by_size(own)));
        }
        match own.known().filter(|&value| !other.ty().range().contains(value)) {
            None => Ok(own.fitted(other.ty())),
            Some(_) if is_lenient => Ok(own.fitted(type_by_size(own))),
            Some(value) => Err(refusal(
                machine,
                span,
                format!(
                    "the constant {value} does not fit the {} beside it, and does not widen it",
                    other.ty()
                ),
            )),
        }
    };
    Ok([one(pair[0], pair[1])?, one(pair[1], pair[0])?])
}

fn on_lanes(machine: &mut Machine, op: Operator, a: &Int, b: &Int, span: Span) -> Result<Int, Unknown> {
    // Triton 3.6 takes an oversized constant in these.
    let is_lenient = op.is_comparison() || matches!(op, Operator::Basic(BinOp::Min | BinOp::Max));
    let [a, b] = converted(machine, [a, b], is_lenient, span)?;
    let are_masks = a.ty() == IntType::Bool && b.ty() == IntType::Bool;
    let op = match op {
        Operator::Basic(BinOp::DivFloor | BinOp::RemFloor) if a.ty().is_signed() != b.ty().is_signed() => {
            return Err(refusal(
                machine,
                span,
                format!("a {} cannot be divided by a {}: their signedness differs", a.ty(), b.ty()),
            ));
        }
        Operator::Basic(BinOp::DivFloor) => Operator::Basic(BinOp::DivTrunc),
        Operator::Basic(BinOp::RemFloor) => Operator::Basic(BinOp::RemTrunc),
        Operator::Basic(BinOp::Add | BinOp::Sub) if are_masks => Operator::Basic(BinOp::Xor),
        Operator::Basic(BinOp::Mul | BinOp::Min) if are_masks => Operator::Basic(BinOp::And),
        Operator::Basic(BinOp::Max) if are_masks => Operator::Basic(BinOp::Or),
        op => op,
    };
    let result = on_integers(op, &a, &b, span)?.as_int()?.clone();
    Ok(result.to_runtime(result.ty(), None))
}

/// An argument that the launch does not show is taken for an `i32`, and may be wider, or a float.
pub(super) fn has_certain_type(block: &Tile) -> bool {
    fn is_guessed(int: &Int) -> bool {
        match int.op() {
            _ if int.ty() != IntType::I32 => false,
            Some(Op::Cast(inner)) => {
                int.site().is_none()
                    && inner.depends_on(|input| input.kind() == InputKind::Parameter && !input.is_shown())
            }
            Some(Op::Input(input)) => input.kind() == InputKind::Opaque && input.origin().is_none(),
            op => op.is_some_and(|op| op.operands().any(is_guessed)),
        }
    }
    block.lane.as_ref().is_none_or(|lane| !is_guessed(lane))
}

/// The type of a result that is no integer, or may be none. `is_literal` marks the constexprs, which adapt.
fn float_type([a, b]: [&Tile; 2], is_literal: [bool; 2], divides: bool) -> Option<ElementType> {
    use ElementType::{BF16, F16, F32, F64};
    let float = |block: &Tile| block.element.filter(|element| element.is_float());
    Some(match (float(a), float(b)) {
        (Some(F64), _) | (_, Some(F64)) => F64,
        (Some(F32), _) | (_, Some(F32)) => F32,
        _ if [(a, is_literal[0]), (b, is_literal[1])]
            .iter()
            .any(|(block, is_literal)| block.element.is_none() && !is_literal) =>
        {
            return None;
        }
        _ if divides => F32,
        (None, None) => F32,
        (Some(own), Some(other)) if own == other => own,
        (Some(own), Some(other)) => {
            if own == F16 || other == F16 || (own != BF16 && other != BF16) {
                F16
            } else {
                F32
            }
        }
        (Some(own), None) | (None, Some(own)) if is_literal.contains(&true) => own,
        (Some(own), None) | (None, Some(own)) => {
            return (has_certain_type(a) && has_certain_type(b)).then_some(if own == BF16 {
                F32
            } else {
                own
            });
        }
    })
}

/// `pointers + steps` or `pointers - steps`, which have one shape.
fn moved(op: BinOp, pointers: Tile, steps: &Tile, span: Span) -> Value {
    let lane = pointers.lane.as_ref().zip(steps.lane.as_ref()).map(|(offset, step)| {
        let step = if is_constant(step) {
            step.fitted(if step.known().is_some() { type_by_size(step) } else { IntType::I64 })
        } else {
            step.clone()
        };
        // A step back is negated in its own type, so an unsigned one moves forward.
        let step = if op == BinOp::Sub {
            Int::runtime(0, step.ty()).binary(BinOp::Sub, &step, Some(span))
        } else {
            step
        };
        offset.binary(BinOp::Add, &widened(&step), None)
    });
    Tile { lane, ..pointers }.into()
}

/// `None` where Python's own rules hold.
pub(super) fn binary(
    machine: &mut Machine,
    op: Operator,
    left: &Value,
    right: &Value,
    span: Span,
) -> Option<Outcome> {
    if let Some(answer) = against_a_setting(machine, op, left, right, span) {
        return Some(Ok(answer));
    }
    // `x != x` finds NaNs.
    if let (Operator::NotEqual | Operator::Basic(BinOp::Eq), Value::Unknown(block)) = (op, left) {
        return Some(Err(block.derived()));
    }
    let is_literal = [left, right].map(is_constexpr);
    if is_literal == [true, true] {
        let [Ok(a), Ok(b)] = [left, right].map(Value::as_int) else { return None };
        let exact =
            |int: &Int| if int.ty() == IntType::Bool { int.clone() } else { int.cast(IntType::Unbounded) };
        let is_logical =
            a.ty() == b.ty() && matches!(op, Operator::Basic(BinOp::And | BinOp::Or | BinOp::Xor));
        let [a, b] = [a, b].map(|int| if is_logical { exact(int) } else { int.cast(IntType::Unbounded) });
        return Some(on_integers(op, &a, &b, span));
    }
    let mut blocks = [Tile::of(left).ok()?, Tile::of(right).ok()?];
    if matches!(op, Operator::Is | Operator::In | Operator::MatrixMultiply) {
        return None;
    }
    let checked =
        broadcast(machine, &mut blocks, span).and_then(|()| within_limit(machine, &blocks[0].shape, span));
    let result = checked.and_then(|()| on_blocks(machine, op, blocks, is_literal, span));
    Some(result.map(|result| padding::combined(op, [left, right], result)))
}

/// `MODE == "sum"` or `SCALE is None`, where the launch does not show the argument.
fn against_a_setting(
    machine: &mut Machine,
    op: Operator,
    left: &Value,
    right: &Value,
    span: Span,
) -> Option<Value> {
    let int = left.as_int().ok().filter(|int| !int.is_shown())?;
    let is_setting = |value: &Value| matches!(value, Value::Text(_) | Value::Element(_) | Value::None);
    let compares = match (op, right) {
        (Operator::In, Value::Tuple(items)) => items.iter().any(is_setting),
        (Operator::Is | Operator::NotEqual | Operator::Basic(BinOp::Eq), _) => is_setting(right),
        _ => false,
    };
    let is_argument = matches!(int.inputs()[..], [ref only] if matches!(only.kind(), InputKind::Parameter | InputKind::Constant));
    (compares && is_argument).then(|| loaded_integer(machine, IntType::Bool, span).into())
}

fn on_blocks(
    machine: &mut Machine,
    op: Operator,
    [a, b]: [Tile; 2],
    is_literal: [bool; 2],
    span: Span,
) -> Outcome {
    let truths = |machine: &mut Machine| {
        Ok(computed(machine, Tile::new(a.shape.clone(), Some(ElementType::Bool)), span))
    };
    match (op, a.memory.is_some(), b.memory.is_some()) {
        (_, false, false) => {}
        (Operator::Basic(op @ (BinOp::Add | BinOp::Sub)), true, false) => return Ok(moved(op, a, &b, span)),
        (Operator::Basic(BinOp::Add), false, true) => return Ok(moved(BinOp::Add, b, &a, span)),
        _ if op.is_comparison() => return truths(machine),
        // A parameter that was taken for a pointer may be none.
        _ if [&a, &b].iter().flat_map(|block| &block.memory).any(|memory| memory.layout.is_none()) => {
            return Err(Unknown::because("an operand may not be a pointer"));
        }
        _ => {
            return Err(refusal(
                machine,
                span,
                "an integer can be added to a pointer or taken from it, and no more",
            ));
        }
    }
    match (&a.lane, &b.lane) {
        _ if op == Operator::Power => Err(refusal(machine, span, "`**` takes only constexprs")),
        (Some(x), Some(y)) if op != Operator::FloatDivide => {
            let lane = on_lanes(machine, op, x, y, span)?;
            let is_typed = op.is_comparison()
                || [&a, &b]
                    .iter()
                    .zip(is_literal)
                    .all(|(block, is_literal)| is_literal || block.element.is_some());
            let block = Tile::integers(a.shape, lane);
            Ok(Tile { element: block.element.filter(|_| is_typed), ..block }.into())
        }
        _ if op.is_comparison() => truths(machine),
        _ => {
            let divides = matches!(op, Operator::FloatDivide | Operator::Basic(BinOp::RemFloor));
            let are_integers = [&a, &b].iter().all(|block| block.element.is_some_and(|own| !own.is_float()));
            let element =
                if are_integers && !divides { None } else { float_type([&a, &b], is_literal, divides) };
            Ok(Tile::new(a.shape, element).into())
        }
    }
}

pub(super) fn unary(machine: &mut Machine, op: UnaryOp, operand: &Value, span: Span) -> Option<Outcome> {
    let block = Tile { padding: Vec::new(), ..Tile::of(operand).ok().filter(|_| !is_constexpr(operand))? };
    let lane = match (op, block.integer_lane()) {
        (UnaryOp::Not | UnaryOp::Invert, Ok(lane)) if op == UnaryOp::Not || lane.ty() == IntType::Bool => {
            return Some(Ok(Tile::integers(block.shape.clone(), lane.cast(IntType::Bool).negated()).into()));
        }
        (UnaryOp::Not, _) => {
            return Some(Ok(computed(machine, Tile::new(block.shape, Some(ElementType::Bool)), span)));
        }
        (UnaryOp::Negate, Ok(lane)) => Int::runtime(0, lane.ty()).binary(BinOp::Sub, lane, Some(span)),
        (UnaryOp::Invert, Ok(lane)) => Int::runtime(lane.ty().wrap(-1), lane.ty()) - lane,
        _ => return Some(Ok(block.into())),
    };
    Some(Ok(Tile { lane: Some(lane), ..block }.into()))
}

/// `tl.minimum(x, y)` and its like, whose result is a run-time value even if both are constexprs.
fn operate(call: &mut Call, op: BinOp) -> Outcome {
    let (x, y) = (call.required(0, "x")?, call.required(1, "y")?);
    Ok(at_run_time(call.machine.binary(Operator::Basic(op), &x, &y, call.span)))
}

/// `tl.where`, which guards nothing: its operands have been computed.
fn choose(call: &mut Call) -> Outcome {
    let is_literal = [call.required(1, "x")?, call.required(2, "y")?].map(|value| is_constexpr(&value));
    let mut blocks = [operand(call, 0, "condition")?, operand(call, 1, "x")?, operand(call, 2, "y")?];
    broadcast(call.machine, &mut blocks, call.span)?;
    let [condition, x, y] = blocks.map(|block| Tile { padding: Vec::new(), ..block });
    if x.memory != y.memory {
        return Err(Unknown::because("it points into either of two tensors"));
    }
    let Some((then, otherwise)) = x.lane.as_ref().zip(y.lane.as_ref()) else {
        let is_integer =
            |block: &Tile| block.lane.is_some() || block.element.is_some_and(|own| !own.is_float());
        let float = float_type([&x, &y], is_literal, false).filter(|_| !is_integer(&x) || !is_integer(&y));
        let element = if x.memory.is_some() { x.element } else { float };
        return Ok(Tile { element, lane: None, ..x }.into());
    };
    let [then, otherwise] = converted(call.machine, [then, otherwise], true, call.span)?;
    let holds = condition.lane.unwrap_or_else(|| loaded_integer(call.machine, IntType::Bool, call.span));
    let lane = holds.cast(IntType::Bool).select(&then, &otherwise).cast(then.ty().promote(otherwise.ty()));
    let is_typed =
        [&x, &y].iter().zip(is_literal).all(|(block, is_literal)| is_literal || block.element.is_some());
    let element =
        if x.memory.is_some() { x.element } else { ElementType::of_int(lane.ty()).filter(|_| is_typed) };
    Ok(Tile { element, lane: Some(lane), ..x }.into())
}

pub(super) fn convert(machine: &mut Machine, value: &Value, ty: &Value, span: Span) -> Outcome {
    Ok(padding::through(None, value, like(in_type(machine, value, ty, span)?, [value])))
}

fn in_type(machine: &mut Machine, value: &Value, ty: &Value, span: Span) -> Outcome {
    let block = Tile::of(&at_run_time(value.clone()))?;
    if let Some(&PointerType(element)) = ty.as_model() {
        if block.memory.is_some()
            && element.is_some()
            && element.map(ElementType::bits) == block.element.map(ElementType::bits)
        {
            return Ok(Tile { element, ..block }.into());
        }
        // Offsets count other elements from here on, so it is the start of a memory of its own.
        block.lane.iter().for_each(|lane| machine.must_not_wrap(lane, Purpose::Offset, span));
        let (name, start) = (machine.snippet(span).into(), Pointer::outside(AddressSpace::Global, element));
        let start = Tile::pointer_to(Memory {
            name,
            start,
            layout: None,
            is_absent: None,
            is_unchecked_gradient: false,
        });
        let lane = if block.shape.is_empty() {
            start.lane
        } else {
            Some(loaded_integer(machine, IntType::I64, span))
        };
        return Ok(Tile { shape: block.shape, lane, ..start }.into());
    }
    let element = types::annotated(ty);
    let wanted = element.map_or(Some(IntType::I64), ElementType::int_type);
    Ok(match (block.integer_lane(), wanted) {
        (_, None) => Tile::new(block.shape, element).into(),
        (Ok(lane), Some(wanted)) => {
            // An exact constexpr must not pass through the type that it would have alone.
            let lane = value
                .as_int()
                .ok()
                .filter(|int| is_constant(int) && int.known().is_none())
                .map_or_else(|| lane.to_runtime(wanted, Some(span)), |int| int.fitted(wanted));
            Tile { lane: Some(lane), ..Tile::new(block.shape, element) }.into()
        }
        _ if element.is_none() => Tile::new(block.shape, None).into(),
        _ => computed(machine, Tile::new(block.shape, element), span),
    })
}

/// `range` and `tl.range`. The counter is a run-time value of the promoted type of the three bounds.
fn counted(call: &mut Call) -> Outcome {
    let bounds = range_bounds(call)?.map(|bound| match Tile::of(&at_run_time(bound.clone())) {
        Ok(Tile { lane: Some(lane), memory: None, .. }) => lane.into(),
        _ => bound,
    });
    let ty = bounds.iter().filter_map(|bound| bound.as_int().ok()).map(Int::ty).reduce(IntType::promote);
    let ty = ty.filter(|&ty| ty != IntType::Bool).unwrap_or(IntType::I32);
    let start = bounds[0].as_int().map_or_else(|_| Int::opaque("?", ty), |start| start.to_runtime(ty, None));
    Ok(Value::Count(Arc::new(Count::between(&start.into(), &bounds[1], &bounds[2])?)))
}
