//! Tiles: a constant shape, and for integers one value that stands for any of the lanes.

use super::array::row_major;
use super::{mismatch, one_or_many, shapes};
use crate::eval::{Call, Machine, Model, Native, Obligation, Outcome, Unknown, Value};
use crate::ir::{Operator, UnaryOp};
use crate::library::python::method;
use crate::num::{BinOp, Int};
use crate::source::Span;
use crate::view::ElementType;

/// Far beyond any tile that compiles. They keep products of extents within range.
const MAX_RANK: usize = 16;
const MAX_LANES: i128 = 1 << 40;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Tile {
    pub(super) shape: Vec<i128>,
    pub(super) element: Option<ElementType>,
    pub(super) lane: Option<Int>,
}

impl From<Tile> for Value {
    fn from(tile: Tile) -> Value {
        let lanes = tile.shape.iter().try_fold(1i128, |lanes, &extent| lanes.checked_mul(extent));
        match tile.lane {
            _ if tile.shape.len() > MAX_RANK || lanes.is_none_or(|lanes| lanes > MAX_LANES) => {
                Value::unknown("the tile is too large")
            }
            Some(scalar) if tile.shape.is_empty() => scalar.into(),
            _ => Value::model(tile),
        }
    }
}

impl Tile {
    pub(super) fn new(shape: Vec<i128>, element: Option<ElementType>) -> Tile {
        Tile { shape, element, lane: None }
    }

    /// What `call` reads from memory.
    pub(super) fn loaded(call: &Call, shape: Vec<i128>, element: Option<ElementType>) -> Value {
        let lane = element
            .and_then(ElementType::int_type)
            .map(|ty| Int::opaque(call.machine.snippet(call.span), ty));
        Tile { shape, element, lane }.into()
    }

    /// A number is a tile of rank 0.
    pub(super) fn of(value: &Value) -> Result<Tile, Unknown> {
        match value {
            Value::Int(int) => Ok(Tile {
                shape: Vec::new(),
                element: ElementType::of_int(int.ty()),
                lane: Some(int.clone()),
            }),
            Value::Float(_) => Ok(Tile::new(Vec::new(), None)),
            _ => value.as_model().cloned().ok_or_else(|| value.is_not("a tile")),
        }
    }

    pub(super) fn shaped(&self, shape: Vec<i128>) -> Value {
        Tile { shape, ..self.clone() }.into()
    }
}

impl Model for Tile {
    fn kind(&self) -> &'static str {
        "a tile"
    }

    fn attribute(&self, this: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        Some(match name {
            "shape" => Ok(Value::tuple(self.shape.iter().map(|&extent| Value::int(extent)))),
            "ndim" => Ok(Value::int(self.shape.len())),
            "dtype" => {
                self.element.map(Value::Element).ok_or_else(|| Unknown::because("its type is not known"))
            }
            _ => return method(shapes::TABLE, this, name),
        })
    }

    fn is_same(&self, other: &Value) -> bool {
        other.as_model() == Some(self)
    }

    fn covering(&self, other: &Value) -> Option<Value> {
        let other = other.as_model::<Tile>().filter(|other| other.shape == self.shape)?;
        Some(Tile::new(self.shape.clone(), self.element.filter(|_| self.element == other.element)).into())
    }

    /// A tile has no strides of its own. These give the order in which `reshape` takes its elements.
    fn subject(&self) -> Option<Obligation> {
        let extents: Vec<Int> = self.shape.iter().map(|&extent| extent.into()).collect();
        row_major(&extents).ok().filter(|_| !extents.is_empty()).map(Obligation::Layout)
    }
}

pub(super) fn lane_of(value: &Value) -> Result<Int, Unknown> {
    Tile::of(value)?.lane.ok_or_else(|| Unknown::because("the values of a tile are not known"))
}

pub(super) fn spelt(shape: &[i128]) -> String {
    format!("({})", shape.iter().map(i128::to_string).collect::<Vec<_>>().join(","))
}

pub(super) fn constants(machine: &mut Machine, value: &Value) -> Result<Vec<i128>, Unknown> {
    let items = one_or_many(machine, value)?;
    if items.len() > MAX_RANK {
        return Err(Unknown::because("the tile is too large"));
    }
    items.iter().map(Value::as_known).collect()
}

/// Every extent of a tile is a power of two.
pub(super) fn checked_shape(call: &mut Call, shape: Vec<i128>) -> Result<Vec<i128>, Unknown> {
    match shape.iter().find(|&&extent| extent < 1 || extent.count_ones() != 1) {
        Some(extent) => {
            let message = format!(
                "the tile would have the shape {}, but {extent} is not a power of two",
                spelt(&shape)
            );
            Err(mismatch(call.machine, call.span, message))
        }
        None => Ok(shape),
    }
}

pub(super) fn shape_argument(call: &mut Call, position: usize) -> Result<Vec<i128>, Unknown> {
    let shape = constants(call.machine, &call.required(position, "shape")?)?;
    checked_shape(call, shape)
}

/// The shape that both stretch to, by numpy's rule.
pub(super) fn common_shape(a: &[i128], b: &[i128]) -> Option<Vec<i128>> {
    let extent = |shape: &[i128], from_end: usize| shape.iter().rev().nth(from_end).copied().unwrap_or(1);
    let pairs = (0..a.len().max(b.len())).rev().map(|at| (extent(a, at), extent(b, at)));
    pairs.map(|(a, b)| (a == b || a == 1 || b == 1).then_some(a.max(b))).collect()
}

pub(super) fn broadcast(machine: &mut Machine, operands: &[Value], span: Span) -> Result<Vec<i128>, Unknown> {
    operands.iter().try_fold(Vec::new(), |so_far, operand| {
        let shape = Tile::of(operand)?.shape;
        let message = || {
            format!(
                "tiles of the shapes {} and {} cannot be broadcast together",
                spelt(&so_far),
                spelt(&shape)
            )
        };
        common_shape(&so_far, &shape).ok_or_else(|| mismatch(machine, span, message()))
    })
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
    let shape = broadcast(machine, &[left.clone(), right.clone()], span)?;
    let (left, right) = (Tile::of(left)?, Tile::of(right)?);
    let lanes = left.lane.zip(right.lane).map(|(a, b)| machine.binary(op, &a.into(), &b.into(), span));
    let lane = lanes.and_then(|lane| lane.as_int().ok().cloned());
    let keeps_type =
        matches!(op, Operator::Basic(op) if !op.is_comparison()) && left.element == right.element;
    let element =
        lane.as_ref().map_or(left.element.filter(|_| keeps_type), |lane| ElementType::of_int(lane.ty()));
    Ok(Tile { shape, element, lane }.into())
}

/// `op tile`
pub(super) fn unary(machine: &mut Machine, op: UnaryOp, tile: &Tile, span: Span) -> Value {
    let op = if op == UnaryOp::Invert && tile.element == Some(ElementType::Bool) { UnaryOp::Not } else { op };
    let lane =
        tile.lane.clone().and_then(|lane| machine.unary(op, &lane.into(), span).as_int().ok().cloned());
    Tile { lane, ..tile.clone() }.into()
}

fn operate(call: &mut Call, op: Operator) -> Outcome {
    binary(call.machine, op, &call.required(0, "x")?, &call.required(1, "y")?, call.span)
}

fn basic(call: &mut Call, op: BinOp) -> Outcome {
    operate(call, Operator::Basic(op))
}

fn choose(call: &mut Call) -> Outcome {
    let operands = [call.required(0, "cond")?, call.required(1, "x")?, call.required(2, "y")?];
    let shape = broadcast(call.machine, &operands, call.span)?;
    let lane = match operands.each_ref().map(lane_of) {
        [Ok(condition), Ok(then), Ok(otherwise)] => Some(condition.select(&then, &otherwise)),
        _ => None,
    };
    Ok(Tile { shape, element: lane.as_ref().and_then(|lane| ElementType::of_int(lane.ty())), lane }.into())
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
    let elementwise = Native::new("elementwise", |call| {
        Ok(Tile::new(broadcast(call.machine, &call.arguments.positional, call.span)?, None).into())
    });
    Native::find(OPERATORS, name).or_else(|| ELEMENTWISE.contains(&name).then(|| elementwise.into()))
}
