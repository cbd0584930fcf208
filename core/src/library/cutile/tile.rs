//! Operators and functions that work on each element of a tile.

use super::shapes;
use crate::eval::{Call, Machine, Native, Outcome, Unknown, Value};
use crate::hardware::Tile;
use crate::ir::{Operator, UnaryOp};
use crate::library::tile::{broadcast, checked_shape, constants, padding};
use crate::num::{BinOp, Int};
use crate::source::Span;
use crate::view::ElementType;

pub(super) fn lane_of(value: &Value) -> Result<Int, Unknown> {
    Tile::of(value)?.integer_lane().cloned()
}

pub(super) fn shape_argument(call: &mut Call, position: usize, keyword: &str) -> Result<Vec<Int>, Unknown> {
    let shape = constants(call.machine, &call.required(position, keyword)?)?;
    checked_shape(call.machine, shape, call.span)
}

/// The operands, stretched to one shape.
pub(super) fn together(machine: &mut Machine, operands: &[Value], span: Span) -> Result<Vec<Tile>, Unknown> {
    let mut tiles: Vec<Tile> = operands.iter().map(Tile::of).collect::<Result<_, _>>()?;
    broadcast(machine, &mut tiles, span)?;
    Ok(tiles)
}

pub(super) fn binary(
    machine: &mut Machine,
    op: Operator,
    left: &Value,
    right: &Value,
    span: Span,
) -> Outcome {
    if op == Operator::MatrixMultiply {
        return shapes::product(machine, left, right, span).map(|shape| Tile::new(shape, None).into());
    }
    let mut tiles = [Tile::of(left)?, Tile::of(right)?];
    broadcast(machine, &mut tiles, span)?;
    let (operands, [left, right]) = ([left, right], tiles);
    let lanes = left.lane.zip(right.lane).map(|(a, b)| machine.binary(op, &a.into(), &b.into(), span));
    let keeps_type =
        matches!(op, Operator::Basic(op) if !op.is_comparison()) && left.element == right.element;
    let result = match lanes {
        Some(Value::Int(lane)) => Tile::integers(left.shape, lane),
        _ => Tile::new(left.shape, left.element.filter(|_| keeps_type)),
    };
    Ok(padding::combined(op, operands, result.into()))
}

/// `op tile`
pub(super) fn unary(machine: &mut Machine, op: UnaryOp, tile: &Tile, span: Span) -> Value {
    let op = if op == UnaryOp::Invert && tile.element == Some(ElementType::Bool) { UnaryOp::Not } else { op };
    let lane =
        tile.lane.clone().and_then(|lane| machine.unary(op, &lane.into(), span).as_int().ok().cloned());
    Tile { lane, padding: Vec::new(), ..tile.clone() }.into()
}

fn operate(call: &mut Call, op: Operator) -> Outcome {
    binary(call.machine, op, &call.required(0, "x")?, &call.required(1, "y")?, call.span)
}

fn basic(call: &mut Call, op: BinOp) -> Outcome {
    operate(call, Operator::Basic(op))
}

fn choose(call: &mut Call) -> Outcome {
    let operands = [call.required(0, "cond")?, call.required(1, "x")?, call.required(2, "y")?];
    let tiles = together(call.machine, &operands, call.span)?;
    let shape = tiles[0].shape.clone();
    Ok(match [0, 1, 2].map(|at| tiles[at].lane.as_ref()) {
        [Some(condition), Some(then), Some(otherwise)] => {
            Tile::integers(shape, condition.select(then, otherwise))
        }
        _ => Tile::new(shape, None),
    }
    .into())
}

const OPERATORS: &[Native] = &[
    Native::new("add", |call| basic(call, BinOp::Add)),
    Native::new("sub", |call| basic(call, BinOp::Sub)),
    Native::new("mul", |call| basic(call, BinOp::Mul)),
    Native::new("floordiv", |call| basic(call, BinOp::DivFloor)),
    Native::new("mod", |call| basic(call, BinOp::RemFloor)),
    Native::new("minimum", |call| basic(call, BinOp::Min)),
    Native::new("maximum", |call| basic(call, BinOp::Max)),
    Native::new("bitwise_and", |call| basic(call, BinOp::And)),
    Native::new("bitwise_or", |call| basic(call, BinOp::Or)),
    Native::new("bitwise_xor", |call| basic(call, BinOp::Xor)),
    Native::new("bitwise_lshift", |call| basic(call, BinOp::Shl)),
    Native::new("bitwise_rshift", |call| basic(call, BinOp::Shr)),
    Native::new("less", |call| basic(call, BinOp::Lt)),
    Native::new("less_equal", |call| basic(call, BinOp::Le)),
    Native::new("equal", |call| basic(call, BinOp::Eq)),
    Native::new("greater", |call| operate(call, Operator::Greater)),
    Native::new("greater_equal", |call| operate(call, Operator::GreaterOrEqual)),
    Native::new("not_equal", |call| operate(call, Operator::NotEqual)),
    Native::new("where", choose),
];

/// Functions whose result has the common shape of their positional arguments.
#[rustfmt::skip]
const ELEMENTWISE: &[&str] = &[
    "abs", "atan2", "bitwise_not", "ceil", "cos", "cosh", "exp", "exp2", "floor", "isnan", "log", "log2",
    "negative", "pow", "rsqrt", "sin", "sinh", "sqrt", "tan", "tanh", "truediv", "wrapping_add",
    "wrapping_mul", "wrapping_sub",
];

pub(super) fn function(name: &str) -> Option<Value> {
    let elementwise = |call: &mut Call| {
        let tiles = together(call.machine, &call.arguments.positional, call.span)?;
        let result = Tile::new(tiles.into_iter().next().map(|tile| tile.shape).unwrap_or_default(), None);
        // `isnan` is how code finds what is undefined.
        let operand = call.given(0, "x").filter(|_| call.name != "isnan").unwrap_or(Value::None);
        Ok(padding::through(Some(call.name), &operand, result.into()))
    };
    let listed = ELEMENTWISE.iter().find(|own| **own == name);
    Native::find(OPERATORS, name).or_else(|| listed.map(|name| Native::new(name, elementwise).into()))
}
