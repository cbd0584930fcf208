//! What playing a block finds, as data for the rules to word.

use std::sync::Arc;

use crate::layout::{Layout, Swizzle, Swizzled};
use crate::source::Span;
use crate::view::{Pick, Tensor};

/// One element of a whole tensor.
#[derive(Clone, Debug)]
pub(crate) struct Spot {
    pub(crate) name: Option<Arc<str>>,
    /// A bare pointer is a tensor of one element.
    pub(crate) tensor: Tensor,
    /// By top-level mode, if the tensor has an element there.
    pub(crate) coordinate: Option<Vec<i64>>,
    /// In elements from the start of the allocation.
    pub(crate) offset: i64,
}

impl Spot {
    /// Its tile under a swizzle of bytes, in place of its own.
    pub(crate) fn under(&self, swizzle: Option<Swizzle>) -> Option<Layout> {
        let (plain, bits) = (self.tensor.layout().plain(), self.tensor.element()?.bits());
        Some(match swizzle {
            Some(swizzle) => plain.with_swizzle(Swizzled::new(swizzle.recast(8, bits).ok()?, 0)),
            None => plain,
        })
    }
}

/// One thread's access to one element.
#[derive(Clone, Debug)]
pub(crate) struct Touch {
    pub(crate) span: Span,
    /// Its `threadIdx`, without the axes that the block lacks.
    pub(crate) thread: Vec<i128>,
    pub(crate) is_write: bool,
    pub(crate) spot: Spot,
}

/// What should lie between two accesses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lack {
    Barrier,
    /// The two threads are lanes of one warp.
    WarpBarrier,
    WaitForGroup,
    WaitForBarrier,
    /// An MMA is still running.
    WaitForProduct,
    /// So is a TMA store.
    WaitForStore,
}

/// How a consumer reads a stage that the producer may be filling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Breach {
    NotAwaited,
    Released,
    /// It is released while an MMA reads it.
    StillMultiplied,
}

#[derive(Clone, Debug)]
pub(crate) enum Fault {
    /// For a stage that is not awaited, `release` is where the warp last synchronised.
    Stage { breach: Breach, read: Touch, stage: i64, fill: Span, release: Span },
    /// Nothing orders the two, and the first in the text comes first here. If they `may_meet`, no branch
    /// that holds both leaves a thread out.
    Race { first: Touch, second: Touch, lack: Lack, may_meet: bool },
    /// `thread` uses a slice that was taken at `index`, outside its mode. A loop that is not unrolled may get there.
    Outside { span: Span, thread: u16, pick: Arc<Pick>, index: i64, extent: i64 },
    /// Nothing ever writes what is read. `unread` is a write that nothing reads in turn, if there is one.
    Unwritten { read: Touch, write: Span, unread: Option<Touch> },
    /// One cell is written and read through these two swizzles.
    Swizzles { write: Touch, read: Touch, swizzles: [Option<Swizzle>; 2] },
    /// Or as two types of one width.
    Elements { write: Touch, read: Touch },
    /// An operand of an MMA has `found` where its rows and columns imply `expected`.
    Scrambled { span: Span, operand: char, expected: Spot, found: Spot },
    /// An MMA multiplies these two, whose k differ.
    Depths { span: Span, a: Spot, b: Spot },
    /// The product of a row of A and a row of B is stored elsewhere. Each has its tensor's name and the index.
    Misplaced { store: Touch, multiplied: Span, factors: [Option<(Option<Arc<str>>, i64)>; 2] },
}

impl Fault {
    /// Where to report it.
    pub(crate) fn span(&self) -> Span {
        match self {
            Fault::Stage { breach: Breach::StillMultiplied, release, .. } => *release,
            Fault::Race { second: touch, .. }
            | Fault::Stage { read: touch, .. }
            | Fault::Unwritten { read: touch, .. }
            | Fault::Swizzles { read: touch, .. }
            | Fault::Elements { read: touch, .. }
            | Fault::Misplaced { store: touch, .. } => touch.span,
            Fault::Outside { span, .. } | Fault::Scrambled { span, .. } | Fault::Depths { span, .. } => *span,
        }
    }
}
