//! A kernel's accesses and barriers in the order of its text, the same for every language.

use std::sync::Arc;

use crate::hardware::{CopyAtom, MmaAtom};

use crate::num::Int;
use crate::source::Span;
use crate::view::{AddressSpace, Allocation, Tensor};

#[derive(Clone, Debug, Default)]
pub(crate) struct Script {
    pub(crate) events: Vec<Event>,
    /// The tensors that have a name, in the order in which they got it. A pointer is a tensor of one element.
    pub(crate) names: Vec<(Arc<str>, Tensor)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Event {
    pub(crate) action: Action,
    pub(crate) span: Span,
    /// A thread takes part if all of them hold for it.
    pub(crate) conditions: Arc<[Int]>,
    /// Whether there is a further condition that was not understood.
    pub(crate) is_doubtful: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Action {
    Move(Box<Move>),
    Multiply(Box<Multiply>),
    Synchronise(Synchronisation),
    /// Code that is not followed may read and write this buffer, or else any.
    Lose(Option<Arc<Allocation>>),
    /// A copy into this tile tells a stage's barrier when it has landed. The copy itself is another event.
    Fill(Box<(Stage, Operand)>),
    /// A load that no other thread can tell of. Most events are such, so a play does not keep their operands.
    Private,
}

/// One thread's part of some memory.
#[derive(Clone, Debug)]
pub(crate) struct Operand {
    pub(crate) tensor: Tensor,
    pub(crate) span: Span,
    /// The bits that are swizzled by the TMA descriptor through which it is reached, whatever its own swizzle is.
    pub(crate) descriptor: Option<u32>,
}

impl Operand {
    pub(crate) fn new(tensor: Tensor, span: Span) -> Operand {
        Operand { tensor, span, descriptor: None }
    }

    pub(crate) fn allocation(&self) -> Option<&Arc<Allocation>> {
        Some(&self.tensor.pointer()?.allocation)
    }

    /// A tensor of coordinates stands for the global one that TMA copies.
    pub(crate) fn space(&self) -> AddressSpace {
        let Some(pointer) = self.tensor.pointer() else { return AddressSpace::Global };
        match (pointer.space, pointer.allocation.space) {
            (AddressSpace::Generic, AddressSpace::Generic) if pointer.allocation.is_declared_array => {
                AddressSpace::Register
            }
            (AddressSpace::Generic, AddressSpace::Generic) => AddressSpace::Global,
            (AddressSpace::Generic, space) | (space, _) => space,
        }
    }
}

/// A copy, a load or a store.
#[derive(Clone, Debug)]
pub(crate) struct Move {
    pub(crate) from: Source,
    /// `None` for a load into a variable.
    pub(crate) to: Option<Operand>,
    /// Set if its lanes exchange what they read, as in `ldmatrix`.
    pub(crate) exchange: Option<Arc<CopyAtom>>,
    pub(crate) timing: Timing,
    pub(crate) predicate: Predicate,
}

impl Move {
    pub(crate) fn new(from: Source, to: Option<Operand>) -> Move {
        Move { from, to, exchange: None, timing: Timing::AtOnce, predicate: Predicate::None }
    }

    pub(crate) fn read(&self) -> Option<&Operand> {
        if let Source::Memory(operand) = &self.from { Some(operand) } else { None }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Source {
    Memory(Operand),
    /// Equal for equal values.
    Constant(u64),
    Computed,
}

/// When a write lands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Timing {
    AtOnce,
    Atomic,
    /// `cp.async`: by the time that its thread has waited for its group.
    InGroup,
    /// TMA: by the time that an mbarrier has been waited for.
    OnBarrier,
}

#[derive(Clone, Debug)]
pub(crate) enum Predicate {
    None,
    /// A condition for each equal run of the elements.
    Each(Vec<Int>),
    Unknown,
}

/// `d = a * b + d`, each as (values, tiles, tiles).
#[derive(Clone, Debug)]
pub(crate) struct Multiply {
    /// `None` where each thread multiplies alone.
    pub(crate) atom: Option<Arc<MmaAtom>>,
    pub(crate) a: Operand,
    pub(crate) b: Operand,
    pub(crate) d: Operand,
}

#[derive(Clone, Debug)]
pub(crate) enum Synchronisation {
    /// All threads of the block meet.
    Block,
    /// The threads for which this number is equal meet, perhaps with others that are in another branch.
    Named(Int),
    /// The lanes of each warp meet.
    Warp,
    /// Ends a group of `cp.async`.
    Commit,
    /// Waits until no more than this many groups are on their way.
    WaitForGroups(u32),
    /// Ends a group of a warp group's MMAs.
    CommitProducts,
    /// Waits until no more than this many of those groups are running.
    WaitForProducts(u32),
    /// The same two for a thread's TMA stores.
    CommitStores,
    WaitForStores(u32),
    /// A method of a pipeline. For all but its own stages, it may order anything.
    Stage(Turn, Stage),
    /// Waits on an mbarrier. That may order anything but the thread's own groups of MMAs and of TMA stores.
    WaitForBarrier,
    /// It may order anything: a lock, or a call that is not followed.
    Unknown,
}

impl Synchronisation {
    /// Whether a thread may wait there for another warp.
    pub(super) fn may_wait(&self) -> bool {
        matches!(self, Self::Block | Self::Named(_)) || self.is_open()
    }

    /// Whether it may order more than is known.
    pub(crate) fn is_open(&self) -> bool {
        matches!(self, Self::Unknown | Self::WaitForBarrier | Self::Stage(..) | Self::WaitForProducts(_))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Stage {
    /// Its number among the kernel's pipelines.
    pub(crate) pipeline: usize,
    /// How many stages that has.
    pub(crate) count: Option<i128>,
    pub(crate) index: Option<Int>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Turn {
    /// The producer waits until the stage is empty.
    Acquire,
    /// A consumer waits until it is full.
    Wait,
    /// A consumer lets the producer fill it again.
    Release,
    /// It neither takes a full stage nor gives one back, as a commit or a try.
    Signal,
    /// A member that is not modelled.
    Unknown,
}

impl Event {
    pub(crate) fn operands(&self) -> impl Iterator<Item = &Operand> {
        let operands = match &self.action {
            Action::Move(moved) => [moved.read(), moved.to.as_ref(), None],
            Action::Multiply(product) => [Some(&product.a), Some(&product.b), Some(&product.d)],
            Action::Synchronise(_) | Action::Lose(_) | Action::Fill(_) | Action::Private => [None; 3],
        };
        operands.into_iter().flatten()
    }

    pub(crate) fn forget_if_private(&mut self) {
        let is_private =
            |read: &Operand| read.space() != AddressSpace::Shared && read.tensor.picks().is_empty();
        if matches!(&self.action, Action::Move(moved) if moved.to.is_none() && moved.read().is_some_and(is_private))
        {
            self.action = Action::Private;
        }
    }
}

impl Script {
    /// Whether threads have anything to do with each other's data.
    pub(crate) fn shares_data(&self) -> bool {
        self.events.iter().any(|event| {
            matches!(event.action, Action::Multiply(_))
                || event.operands().any(|operand| operand.space() == AddressSpace::Shared)
        })
    }

    /// The first name of the whole tensor that `part` belongs to.
    pub(crate) fn name_of(&self, part: &Tensor) -> Option<Arc<str>> {
        let root = part.root();
        let is_same_buffer = |own: &Tensor| {
            let pointers = own.pointer().zip(root.pointer());
            pointers.is_some_and(|(own, other)| Arc::ptr_eq(&own.allocation, &other.allocation))
        };
        let is_bare = root.layout().size().known() == Some(1);
        let found = self.names.iter().find(|(_, own)| match root.pointer() {
            Some(_) if is_bare => is_same_buffer(own),
            Some(_) => own == root,
            None => own.is_identical(root),
        });
        found.map(|(name, _)| name.clone())
    }
}
