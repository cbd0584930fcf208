//! Loads, stores and atomics of whole tiles, each recorded as one formula over its lanes.

use std::ops::Range;
use std::sync::Arc;

use super::{Arithmetic, Guard, Machine, Obligation, Purpose, Subscript, Unknown};
use crate::hardware::Memory;
use crate::num::{InputKind, Int};
use crate::source::Span;
use crate::view::{Pointer, reach};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AccessKind {
    Read,
    Write,
    /// A read and a write that no other program can come between.
    Atomic,
}

/// Each lane for which `mask` holds touches the element `offset` of `memory`.
#[derive(Clone, Debug)]
pub(crate) struct TileAccess {
    pub(crate) kind: AccessKind,
    pub(crate) memory: Arc<Memory>,
    /// A 64-bit sum with a term for each step that the pointer took. Each term keeps the type it was computed in.
    pub(crate) offset: Int,
    pub(crate) shape: Vec<Int>,
    /// For each axis, the input that runs along it, or 0 where the extent is 1. Other accesses use the same
    /// inputs, so to compare two lanes, rename those of one side.
    pub(crate) lanes: Vec<Int>,
    /// It is also the last guard of the record. `None` if the access has no mask.
    pub(crate) mask: Option<Int>,
    /// For a block pointer or a descriptor: the coordinate along each axis of the shape that the code states.
    pub(crate) coordinates: Vec<Subscript>,
}

#[derive(Clone, Debug)]
pub(crate) struct ArrayAccess {
    pub(crate) kind: AccessKind,
    pub(crate) name: Option<Arc<str>>,
    pub(crate) start: Pointer,
    /// Each lane's coordinate along each axis of the whole array, with that axis's extent, if all are known.
    pub(crate) coordinates: Option<Vec<(Int, Int)>>,
}

impl TileAccess {
    /// The offsets that the host's tensor spans, if the launch shows it.
    pub(crate) fn bounds(&self) -> Option<Range<Int>> {
        reach(self.memory.layout.as_ref()?).map(|reach| reach.start.0..reach.end.0)
    }
}

/// Whether the analysis followed how `int` comes about. What is read from memory has that place as its origin.
fn is_followed(int: &Int) -> bool {
    int.inputs().iter().all(|input| input.kind() != InputKind::Opaque || input.origin().is_some())
}

impl Machine<'_> {
    /// Records an access, and that its offset must not wrap. `unread` is a mask that was not understood.
    pub(crate) fn access_tile(&mut self, access: TileAccess, unread: Option<Unknown>, span: Span) {
        let is_lost =
            !is_followed(&access.offset) || access.mask.as_ref().is_some_and(|mask| !is_followed(mask));
        let lost =
            is_lost.then(|| Unknown::because("a value that a loop or a branch changes is not followed"));
        self.note_access(span, unread.clone().or(lost));
        let guards = unread.map(Guard::Opaque).into_iter().chain(access.mask.clone().map(Guard::Holds));
        self.guarded(guards.collect(), |machine| {
            let offset = Arithmetic::new(access.offset.clone(), Purpose::Offset);
            let offset = Arithmetic {
                element: access.memory.start.element,
                pointer: Some(access.memory.start.clone()),
                ..offset
            };
            if access.offset.op().is_some() {
                machine.oblige(Obligation::Arithmetic(offset), span);
            }
            machine.oblige(Obligation::TileAccess(Arc::new(access)), span);
        });
    }

    /// Runs `body`, which is no code of the user's, where `guards` hold.
    pub(crate) fn guarded<T>(&mut self, guards: Vec<Guard>, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.guards.len();
        self.guards.extend(guards);
        let result = body(self);
        self.guards.truncate(outer);
        result
    }

    /// From here to the end of the job, something that is not known may be what makes each line safe.
    pub(crate) fn doubt(&mut self, reason: Unknown) {
        self.guards.push(Guard::Opaque(reason));
    }
}
