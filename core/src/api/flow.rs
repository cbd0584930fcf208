//! The journeys of elements through one block of a kernel.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Location;
use crate::flow::{Hop, Recording};
use crate::layout::{IntTuple, Tree};
use crate::num::Int;
use crate::source::Span;
use crate::view::AddressSpace;

const BANKS: i64 = 32;
const BANK_BYTES: i64 = 4;

/// How data moves through one block of a kernel instance. Each question plays the block anew, so keep its answer.
#[derive(Clone, Debug)]
pub struct Flow {
    pub(super) recording: Arc<Recording>,
    pub(super) places: Arc<FxHashMap<Span, Location>>,
}

/// Where an element is during one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// The GPU's main memory.
    Global,
    /// The block's shared memory.
    Shared,
    /// One thread's registers.
    Register,
    /// Blackwell's tensor memory.
    Tensor,
    /// An MMA takes it as an operand, or gives it as a result.
    Mma,
}

impl Space {
    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Space::Global => "global",
            Space::Shared => "shared",
            Space::Register => "register",
            Space::Tensor => "tensor",
            Space::Mma => "mma",
        }
    }
}

/// One thread reads or writes one element.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// The copy, the access or the MMA.
    pub location: Location,
    /// The whole tensor that the element is part of, if that has a name.
    pub name: Option<String>,
    /// Which memory that lies in.
    pub space: Space,
    /// Whether the element is read here, and not written.
    pub is_read: bool,
    /// Its coordinate in that tensor, with an entry for each top-level mode.
    pub coordinate: Option<Vec<i64>>,
    /// In elements from the start of its buffer, after any swizzle. TMA names an element by its coordinate alone.
    pub offset: Option<i64>,
    /// The thread's position in its block. Its lane is this modulo 32.
    pub thread: u32,
    /// Which of the values that the thread names on this line it is.
    pub value: usize,
    /// Its bank, in shared memory.
    pub bank: Option<u32>,
    /// Which of the tensor's 32-bit registers holds it, in registers.
    pub register: Option<u32>,
}

/// Why an element has no journey.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum JourneyError {
    /// The kernel moves no tensor of that name.
    #[error("the kernel moves no tensor called `{0}`")]
    NoSuchTensor(String),
    /// The tensor has no such element.
    #[error("`{name}` has the extents ({extents}), and so no element there")]
    Outside {
        /// The tensor.
        name: String,
        /// The sizes of its top-level modes, with commas between.
        extents: String,
    },
    /// It depends on values that are not known.
    #[error("it is not known where that element of `{0}` lies")]
    Unknown(String),
}

impl Flow {
    /// See [`touched_by`](Self::touched_by).
    pub const MOST_TOUCHES: usize = 1 << 13;

    pub(super) fn new(recording: Arc<Recording>, locate: impl Fn(Span) -> Option<Location>) -> Flow {
        let mut places = FxHashMap::default();
        for event in &recording.script.events {
            if !places.contains_key(&event.span) {
                places.extend(locate(event.span).map(|place| (event.span, place)));
            }
        }
        Flow { recording, places: places.into() }
    }

    /// The number of threads in the block.
    pub fn threads(&self) -> u32 {
        self.recording.sample.threads() as u32
    }

    /// The tensors and pointers whose elements the kernel moves, in the order in which they get their names.
    pub fn names(&self) -> Vec<String> {
        self.recording.names().map(|(name, _)| name.to_string()).collect()
    }

    /// Each step of one element, in order: from global memory, through shared memory and registers, to the MMA or
    /// back. It is empty if the block never touches the element.
    ///
    /// The coordinate has an entry for each top-level mode, and 0 for those that it leaves out. One entry alone
    /// counts through the whole tensor. A thread's own part of a tensor is that of thread 0.
    pub fn journey(&self, name: &str, coordinate: &[i64]) -> Result<Vec<Step>, JourneyError> {
        let named = self.recording.names().find(|(own, _)| **own == *name);
        let (_, tensor) = named.ok_or_else(|| JourneyError::NoSuchTensor(name.into()))?;
        let is_pointer = tensor.root().layout().size().known() == Some(1);
        let layout =
            if is_pointer { crate::layout::Layout::leaf(i64::MAX, 1) } else { tensor.layout().clone() };
        let modes = layout.shape().product_each();
        let extents: Vec<Int> =
            if coordinate.len() == 1 { vec![layout.size()] } else { modes.leaves().cloned().collect() };
        let is_inside = |(&index, extent): (&i64, &Int)| {
            index >= 0 && extent.known().is_none_or(|it| i128::from(index) < it)
        };
        if coordinate.len() > extents.len() || !coordinate.iter().zip(&extents).all(is_inside) {
            let extents = if is_pointer {
                "?".into()
            } else {
                crate::hardware::extents(&modes.leaves().cloned().collect::<Vec<_>>())
            };
            return Err(JourneyError::Outside { name: name.into(), extents });
        }
        let entries = (0..extents.len()).map(|mode| Int::from(coordinate.get(mode).copied().unwrap_or(0)));
        let place: IntTuple =
            if extents.len() == 1 { Tree::Leaf(Int::sum(entries)) } else { Tree::flat(entries) };
        let hops = self.recording.journey(&tensor.with_layout(layout), &place.to_coord());
        Ok(self.steps(hops.ok_or_else(|| JourneyError::Unknown(name.into()))?))
    }

    /// Each element of global or shared memory that `thread` reads or writes, in order. A place in the code that
    /// reads or writes more than [`MOST_TOUCHES`](Self::MOST_TOUCHES) has only its first ones.
    pub fn touched_by(&self, thread: u32) -> Vec<Step> {
        u16::try_from(thread).map_or_else(
            |_| Vec::new(),
            |thread| self.steps(self.recording.touched_by(thread, Self::MOST_TOUCHES)),
        )
    }

    fn steps(&self, hops: Vec<Hop>) -> Vec<Step> {
        let step = |Hop { span, space, is_read, thread, value, byte, spot }| {
            let (word, home) = (byte / BANK_BYTES, spot.tensor.pointer().map(|it| it.space));
            let is_in = |wanted| space.or(home) == Some(wanted);
            Some(Step {
                location: self.places.get(&span)?.clone(),
                name: spot.name.map(|name| name.to_string()),
                space: match space {
                    None => Space::Mma,
                    Some(AddressSpace::Shared) => Space::Shared,
                    Some(AddressSpace::Register) => Space::Register,
                    Some(AddressSpace::Tensor) => Space::Tensor,
                    Some(AddressSpace::Global | AddressSpace::Generic) => Space::Global,
                },
                is_read,
                coordinate: spot.coordinate,
                offset: home.map(|_| spot.offset),
                thread: thread.into(),
                value,
                bank: is_in(AddressSpace::Shared).then_some((word % BANKS) as u32),
                register: is_in(AddressSpace::Register).then_some(word as u32),
            })
        };
        hops.into_iter().filter_map(step).collect()
    }
}
