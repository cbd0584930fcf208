//! Tiles: the values of Triton and cuTile, which one program holds whole.
//!
//! A tile of integers is one formula with a *lane* for each axis, an input that stands for any position along
//! it. `arange(0, 4)[:, None] * 8 + arange(0, 8)` has the shape `[4,8]` and the formula `8*lane[-2] + lane`.
//! A tile of pointers is such a formula for the offset, and the memory that it leads into.

use std::sync::Arc;

use super::{Encoding, Linear};
use crate::layout::{Layout, Mode, Tree};
use crate::num::{Input, InputKind, Int, IntType};
use crate::source::Span;
use crate::view::{ElementType, Pointer};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tile {
    /// Constants to the compiler, though the code may not show them. A scalar has none.
    pub(crate) shape: Vec<Int>,
    /// For pointers, what they point to.
    pub(crate) element: Option<ElementType>,
    /// The value of any lane, if it is an integer. For pointers, how many elements they are past the start
    /// of their memory, in 64 bits.
    pub(crate) lane: Option<Int>,
    /// Set if it holds pointers.
    pub(crate) memory: Option<Arc<Memory>>,
    /// Which thread holds which lane, where Gluon states that.
    pub(crate) encoding: Option<Arc<Encoding>>,
    /// What is known of the lanes that lay past the end when it was loaded.
    pub(crate) padding: Vec<Padding>,
}

/// The lanes along one axis that a load filled up.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Padding {
    /// The condition that a lane is one of them.
    pub(crate) outside: Int,
    /// The array's, where the load has no mask and knows that itself.
    pub(crate) extent: Option<Int>,
    pub(crate) filler: Filler,
    pub(crate) load: Span,
}

/// What padding holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Filler {
    Number(f64),
    /// Something that depends on the data.
    Computed,
    Undefined,
}

impl Padding {
    /// The one lane that it depends on.
    pub(crate) fn lane(&self) -> Option<Input> {
        let mut lanes = self.outside.inputs().into_iter().filter(Input::is_lane);
        lanes.next().filter(|_| lanes.next().is_none())
    }

    /// How many axes come after its own.
    pub(crate) fn later_axes(&self) -> Option<usize> {
        let InputKind::Lane(later) = self.lane()?.kind() else { return None };
        Some(later.into())
    }
}

/// What a kernel was given a pointer to.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Memory {
    /// The parameter, or the expression that made the pointer.
    pub(crate) name: Arc<str>,
    /// Its first element. Two parameters alias if these share an allocation.
    pub(crate) start: Pointer,
    /// The extents and strides of the host's tensor, if the launch shows one. The kernel never sees them.
    pub(crate) layout: Option<Layout>,
    /// The condition that the caller passed `None` in its place, where the launch does not show that.
    pub(crate) is_absent: Option<Int>,
    /// Whether it is a gradient whose strides the host has neither read nor made.
    pub(crate) is_unchecked_gradient: bool,
}

impl Tile {
    /// A tile whose values are not followed.
    pub(crate) fn new(shape: Vec<Int>, element: Option<ElementType>) -> Tile {
        Tile { shape, element, lane: None, memory: None, encoding: None, padding: Vec::new() }
    }

    pub(crate) fn integers(shape: Vec<Int>, lane: Int) -> Tile {
        let element = ElementType::of_int(lane.ty());
        Tile { lane: Some(lane), ..Tile::new(shape, element) }
    }

    /// One pointer to the start of `memory`.
    pub(crate) fn pointer_to(memory: Memory) -> Tile {
        let start = Int::runtime(0, IntType::I64);
        let scalar = Tile::new(Vec::new(), memory.start.element);
        Tile { lane: Some(start), memory: Some(memory.into()), ..scalar }
    }

    pub(crate) fn linear(&self) -> Option<Linear> {
        self.encoding.as_ref()?.on(&self.shape.iter().map(Int::known).collect::<Option<Vec<_>>>()?).ok()
    }

    /// `i32[64,128]`, `*f16[BLOCK]`, or `i64` for a scalar.
    pub(crate) fn type_name(&self) -> String {
        let element = match self.element {
            Some(ElementType::Bool) => "i1".into(),
            element => element.map_or("?".into(), |element| element.to_string()),
        };
        let star = if self.memory.is_some() { "*" } else { "" };
        match &self.shape[..] {
            [] => format!("{star}{element}"),
            shape => format!("{star}{element}[{}]", extents(shape)),
        }
    }
}

/// The layout of a tile of this shape whose lanes hold `offset`, if each axis has one stride.
pub(crate) fn strided(shape: &[Int], offset: &Int) -> Option<Layout> {
    let inputs = offset.inputs();
    let mode = |(later, extent): (usize, &Int)| {
        let lane = inputs.iter().find(|input| input.kind() == InputKind::Lane(later as u8));
        Some(Mode::new(
            extent,
            lane.map_or(Some(Int::fixed(0)), |lane| offset.coefficient_of(lane, Input::is_lane))?,
        ))
    };
    let modes: Vec<Mode> = (0..shape.len()).rev().zip(shape).map(mode).collect::<Option<_>>()?;
    Layout::from_modes(Tree::flat(modes)).ok()
}

/// `64,BLOCK`
pub(crate) fn extents(shape: &[Int]) -> String {
    let text = |extent: &Int| extent.known().map_or_else(|| extent.formula(), |known| known.to_string());
    shape.iter().map(text).collect::<Vec<_>>().join(",")
}
