//! A memory access as the rules see it: a copy, a fill, or the use of one element.

use std::sync::Arc;

use super::stream::Stream;
use super::vector::Vector;
use super::{End, Transport};
use crate::view::Tensor;

#[derive(Clone, Debug)]
pub(crate) struct Transfer {
    pub(crate) kind: TransferKind,
    /// One thread's shares, ordered so that each instruction takes the next elements.
    pub(crate) source: Option<Tensor>,
    pub(crate) destination: Option<Tensor>,
    /// Never [`Transport::Automatic`]: the width has been chosen.
    pub(crate) transport: Transport,
    /// Whether a predicate may leave some elements out.
    pub(crate) is_predicated: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum TransferKind {
    /// A copy by the instruction of this name.
    Atom(Arc<str>),
    /// A copy whose width the toolchain chose.
    Automatic(Vector),
    /// Every element in turn, as in a fill.
    Sweep,
    Element,
}

impl Transfer {
    pub(crate) fn tensor(&self, end: End) -> Option<&Tensor> {
        if end == End::Source { self.source.as_ref() } else { self.destination.as_ref() }
    }

    /// Whether an element that its predicate leaves out is still written.
    pub(crate) fn fills_with_zeros(&self) -> bool {
        matches!(&self.kind, TransferKind::Atom(name) if name.ends_with("_ZFILL") || name.contains("CopyG2S"))
    }

    pub(crate) fn tensors(&self) -> impl Iterator<Item = (End, &Tensor)> {
        [End::Source, End::Destination].into_iter().filter_map(|end| Some((end, self.tensor(end)?)))
    }

    /// Its ends at which threads name addresses.
    pub(crate) fn streams(&self) -> impl Iterator<Item = (End, Stream)> {
        let stream = |(end, tensor): (End, &Tensor)| {
            Some((end, Stream::new(tensor.clone(), self.transport, end == End::Destination)?))
        };
        self.tensors().filter_map(stream)
    }
}
