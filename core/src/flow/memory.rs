//! What a cell holds, and the registers of all threads.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Operand, Script};
use crate::view::Allocation;

/// More than any GPU's block has of shared memory, or of registers.
pub(super) const MAX_BYTES: i64 = 1 << 19;

/// Where a value came from. Arithmetic on single elements keeps that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Content {
    #[default]
    Unknown,
    Constant(u64),
    /// What global memory has at this byte.
    Element {
        view: u16,
        byte: i64,
    },
    /// An MMA's sum over a row of A and a row of B, with the event that made it.
    Product {
        event: u32,
        rows: [Option<Row>; 2],
    },
}

/// The elements of a global tensor that have `index` in one mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Row {
    pub(super) view: u16,
    pub(super) mode: u8,
    pub(super) index: i32,
}

impl Content {
    /// What lies this many bytes further on in the same value.
    #[inline]
    pub(super) fn further(self, bytes: i64) -> Content {
        match self {
            Content::Element { view, byte } => Content::Element { view, byte: byte.wrapping_add(bytes) },
            other => other,
        }
    }

    /// Whether both are certainly the same value.
    pub(super) fn equals(self, other: Content) -> bool {
        self == other && matches!(self, Content::Constant(_) | Content::Element { .. })
    }

    /// Whether both are followed, and come from different places.
    pub(super) fn differs_from(self, other: Content) -> bool {
        self != other && self != Content::Unknown && other != Content::Unknown
    }
}

pub(super) fn key_of(allocation: &Arc<Allocation>) -> usize {
    Arc::as_ptr(allocation).addr()
}

/// For each buffer, the bytes of the narrowest element that it is accessed by. That is the size of its cells.
pub(super) fn cell_sizes(script: &Script) -> FxHashMap<usize, i64> {
    let mut sizes = FxHashMap::default();
    let width =
        |operand: &Operand| Some((key_of(operand.allocation()?), operand.tensor.element()?.bits() / 8));
    for (buffer, width) in script.events.iter().flat_map(|event| event.operands()).filter_map(width) {
        // A power of two, so that it divides every width.
        let width = 1i64 << width.max(1).trailing_zeros();
        sizes.entry(buffer).and_modify(|size: &mut i64| *size = width.min(*size)).or_insert(width);
    }
    sizes
}

/// One array in the registers of each thread.
pub(super) struct Registers {
    /// The bytes of a cell, as a power of two.
    shift: u32,
    threads: usize,
    cells: Vec<Content>,
    /// How many of them hold anything that is followed.
    followed: usize,
    /// Whether some may hold an element or a constant.
    has_copies: bool,
    /// Whether anything has been copied out since an MMA last added to it.
    pub(super) was_read: bool,
}

impl Registers {
    pub(super) fn new(cell_size: i64, threads: usize) -> Registers {
        Registers {
            shift: cell_size.trailing_zeros(),
            threads,
            cells: Vec::new(),
            followed: 0,
            has_copies: false,
            was_read: false,
        }
    }

    pub(super) fn is_blank(&self) -> bool {
        self.followed == 0
    }

    pub(super) fn cell_size(&self) -> i64 {
        1 << self.shift
    }

    #[inline]
    fn position(&self, thread: u16, byte: i64) -> Option<usize> {
        let is_inside = (0..MAX_BYTES / self.threads as i64 * 4).contains(&byte);
        is_inside.then(|| (byte >> self.shift) as usize * self.threads + usize::from(thread))
    }

    #[inline]
    pub(super) fn get(&self, thread: u16, byte: i64) -> Content {
        self.position(thread, byte).and_then(|at| self.cells.get(at)).copied().unwrap_or_default()
    }

    #[inline]
    pub(super) fn set(&mut self, thread: u16, byte: i64, content: Content) {
        let Some(at) = self.position(thread, byte) else { return };
        if at >= self.cells.len() && content != Content::Unknown {
            self.cells.resize(at + self.threads, Content::Unknown);
        }
        if let Some(cell) = self.cells.get_mut(at) {
            self.followed += usize::from(content != Content::Unknown);
            self.has_copies |= matches!(content, Content::Constant(_) | Content::Element { .. });
            self.followed -= usize::from(std::mem::replace(cell, content) != Content::Unknown);
        }
    }

    pub(super) fn keep_only_products(&mut self) {
        if !std::mem::take(&mut self.has_copies) {
            return;
        }
        let others = self.cells.iter_mut().filter(|cell| !matches!(cell, Content::Product { .. }));
        self.followed -= others.map(std::mem::take).filter(|&was| was != Content::Unknown).count();
        if self.is_blank() {
            self.forget();
        }
    }

    pub(super) fn forget(&mut self) {
        self.cells.clear();
        self.followed = 0;
    }
}
