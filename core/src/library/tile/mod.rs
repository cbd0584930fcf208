//! What Triton and cuTile share: how a [`Tile`] is a value, its lanes, and the rules for its shape.

mod lanes;
pub(super) mod padding;
mod shapes;

pub(super) use lanes::{lane, lanes, mapped};
pub(super) use shapes::{
    axis_of, broadcast, checked_shape, common_shape, differ, expanded, permuted, reduced_shape, reshaped,
    stretched, with_new_axes,
};

use crate::eval::{Fingerprint, Machine, Model, Obligation, Outcome, Unknown, Value};
use crate::hardware::{Tile, extents};
use crate::layout::{Layout, Mode, Tree};
use crate::num::{Input, Int, IntType};
use crate::source::Span;
use crate::view::ElementType;

/// Far beyond any tile that compiles. They keep products of extents within range.
const MAX_RANK: usize = 16;
const MAX_LANES: i128 = 1 << 40;

impl From<Tile> for Value {
    fn from(tile: Tile) -> Value {
        let mut known = tile.shape.iter().filter_map(Int::known);
        let lanes = known.try_fold(1i128, |lanes, extent| lanes.checked_mul(extent));
        let is_integer = |lane: &Int| tile.memory.is_none() && tile.element == ElementType::of_int(lane.ty());
        match &tile.lane {
            _ if tile.shape.len() > MAX_RANK || lanes.is_none_or(|lanes| lanes > MAX_LANES) => {
                Value::unknown("the tile is too large")
            }
            Some(lane) if lane.is_invalid() => Value::unknown("a division by zero, or a value beyond 2^120"),
            Some(scalar) if tile.shape.is_empty() && is_integer(scalar) => scalar.clone().into(),
            _ => Value::model(tile),
        }
    }
}

impl Tile {
    /// A number is a tile of rank 0.
    pub(super) fn of(value: &Value) -> Result<Tile, Unknown> {
        match value {
            Value::Int(int) => Ok(Tile::integers(Vec::new(), int.clone())),
            Value::Float(_) => Ok(Tile::new(Vec::new(), None)),
            _ => value.as_model().cloned().ok_or_else(|| value.is_not("a tile")),
        }
    }

    /// What the code at `span` reads from memory, or computes from what it has read.
    pub(super) fn loaded(
        machine: &Machine,
        shape: Vec<Int>,
        element: Option<ElementType>,
        span: Span,
    ) -> Tile {
        let lane = element.and_then(ElementType::int_type).map(|ty| loaded_integer(machine, ty, span));
        Tile { lane, ..Tile::new(shape, element) }
    }

    pub(super) fn integer_lane(&self) -> Result<&Int, Unknown> {
        let lane = self.lane.as_ref().filter(|_| self.memory.is_none());
        lane.ok_or_else(|| Unknown::because("the values of a tile are not known"))
    }
}

pub(super) fn loaded_integer(machine: &Machine, ty: IntType, span: Span) -> Int {
    let name = machine.assigned_name(span).unwrap_or(machine.snippet(span));
    Input::named(name, ty).loaded_at(span).int()
}

impl Model for Tile {
    fn kind(&self) -> &'static str {
        "a tile"
    }

    fn attribute(&self, _: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        Some(match name {
            "shape" => Ok(Value::tuple(self.shape.iter().map(Value::int))),
            "ndim" => Ok(Value::int(self.shape.len())),
            "dtype" if self.memory.is_none() => {
                self.element.map(Value::Element).ok_or_else(|| Unknown::because("its type is not known"))
            }
            _ => return None,
        })
    }

    fn may_be_false(&self) -> bool {
        true
    }

    fn is_same(&self, other: &Value) -> bool {
        other.as_model() == Some(self)
    }

    fn integer(&self) -> Option<&Int> {
        self.lane.as_ref()
    }

    fn with_integer(&self, lane: Int) -> Option<Value> {
        let is_typed = self.memory.is_none() && self.element.is_some();
        let element = if is_typed { ElementType::of_int(lane.ty()) } else { self.element };
        Some(Value::model(Tile { element, lane: Some(lane), ..self.clone() }))
    }

    fn covering(&self, other: &Value) -> Option<Value> {
        let other = other
            .as_model::<Tile>()
            .filter(|other| (&other.shape, &other.memory) == (&self.shape, &self.memory))?;
        Some(Value::model(Tile {
            element: self.element.filter(|_| self.element == other.element),
            lane: None,
            padding: padding::common(self, other),
            encoding: self.encoding.clone().filter(|_| self.encoding == other.encoding),
            ..self.clone()
        }))
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.data((self.element, self.memory.as_ref().map(|memory| &memory.name)));
        into.plain(&self.encoding);
        into.ints(&self.shape);
        into.ints(&self.lane);
        if let Some(memory) = &self.memory {
            into.pointer(&memory.start);
            into.ints(&memory.is_absent);
            into.plain(&memory.is_unchecked_gradient);
            memory.layout.iter().for_each(|layout| into.layout(layout));
        }
    }

    /// A tile has no strides of its own. These give the order in which `reshape` takes its elements.
    fn subject(&self) -> Option<Obligation> {
        let is_data = self.memory.is_none() && !self.shape.is_empty();
        is_data.then(|| row_major(&self.shape).ok().map(Obligation::Layout))?
    }
}

/// Row-major, keeping the stride of an extent of 1.
pub(super) fn row_major(extents: &[Int]) -> Result<Layout, Unknown> {
    let mode = |(at, extent): (usize, &Int)| Mode::new(extent, Int::product(&extents[at + 1..]));
    Ok(Layout::from_modes(Tree::flat(extents.iter().enumerate().map(mode)))?)
}

/// How the language of the running kernel speaks of tiles.
pub(super) struct Words {
    pub(super) noun: &'static str,
    brackets: [char; 2],
}

impl Words {
    pub(super) fn of(machine: &Machine) -> Words {
        match machine.compiler() {
            Some(_) => Words { noun: "block", brackets: ['[', ']'] },
            None => Words { noun: "tile", brackets: ['(', ')'] },
        }
    }

    pub(super) fn shape(&self, shape: &[Int]) -> String {
        format!("{}{}{}", self.brackets[0], extents(shape), self.brackets[1])
    }
}

/// Reports shapes that the compiler refuses, and gives the unknown result.
pub(super) fn mismatch(machine: &mut Machine, span: Span, message: impl FnOnce(&Words) -> String) -> Unknown {
    let message = message(&Words::of(machine));
    machine.oblige(Obligation::Mismatch(message.into()), span);
    Unknown::because("the shapes of its operands do not fit")
}

/// Reports anything else that the compiler refuses.
pub(super) fn refusal(machine: &mut Machine, span: Span, message: impl Into<String>) -> Unknown {
    machine.oblige(Obligation::Refused(message.into().into()), span);
    Unknown::because("the compiler refuses it")
}

/// The items of an argument that is one value or a tuple of them.
pub(super) fn one_or_many(machine: &mut Machine, value: &Value) -> Result<Vec<Value>, Unknown> {
    match value {
        Value::Tuple(_) | Value::List(_) | Value::Unknown(_) | Value::External(_) => machine.items(value),
        _ => Ok(vec![value.clone()]),
    }
}

/// The extents or the axes that an argument lists.
pub(super) fn constants(machine: &mut Machine, value: &Value) -> Result<Vec<Int>, Unknown> {
    let items = one_or_many(machine, value)?;
    if items.len() > MAX_RANK {
        return Err(Unknown::because("the tile is too large"));
    }
    items.iter().map(|item| item.as_int().map(constant)).collect()
}

/// One spelling for each extent, so that equal shapes compare equal.
pub(super) fn constant(int: &Int) -> Int {
    int.known().map_or_else(|| int.cast(IntType::Unbounded), Int::fixed)
}
