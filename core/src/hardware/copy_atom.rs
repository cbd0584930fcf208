//! Copy instructions: which thread names which bits at the source and at the destination.
//!
//! Each layout of a [`CopyOp`] maps `(thread, bit)` to a bit of the data that one instruction moves.
//! A [`CopyAtom`] is the same in units of some element.

use std::sync::Arc;

use super::literal::{layout, squeezed};
use super::tmem::LANE_BITS;
use crate::layout::{Algebra, Error, Layout};
use crate::view::ElementType;

/// One side of a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum End {
    Source,
    Destination,
}

impl std::fmt::Display for End {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if *self == End::Source { "source" } else { "destination" })
    }
}

/// How a copy reaches memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Transport {
    /// Each thread loads and stores this many consecutive bits.
    Vector(u32),
    /// The toolchain picks the width, up to this many bits.
    Automatic(u32),
    /// `ldmatrix` of this many 8-row matrices.
    LoadMatrix(u32),
    /// `stmatrix` of this many 8-row matrices.
    StoreMatrix(u32),
    /// A load from tensor memory, or a store to it.
    TensorMemory(TmemAccess),
    /// A copy engine or a shuffle moves the data, so no thread's address matters.
    Engine,
}

/// The form of a `tcgen05.ld` or `tcgen05.st`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TmemAccess {
    /// 16 or 32 of tensor memory's lanes.
    pub(crate) lanes: i128,
    /// The bits of each lane in one repetition, as in the instruction's name.
    pub(crate) bits: i128,
    pub(crate) repeat: i128,
    /// Whether it uses the low 16 bits of each column only.
    pub(crate) packed: bool,
    pub(crate) is_load: bool,
}

/// One copy instruction, in bits.
#[derive(Clone, Debug, PartialEq, Hash)]
pub(crate) struct CopyOp {
    pub(crate) name: Arc<str>,
    pub(crate) transport: Transport,
    pub(crate) threads: Layout,
    pub(crate) source: Layout,
    pub(crate) destination: Layout,
    /// The end whose threads and values a tiled copy's layout speaks of.
    pub(crate) reference: End,
    /// For tensor memory: from a bit of the data to its address there.
    pub(crate) footprint: Option<Layout>,
}

impl CopyOp {
    /// Each of `threads` threads or blocks names all of `bits` consecutive bits.
    pub(crate) fn contiguous(
        name: &str,
        transport: Transport,
        threads: i128,
        bits: i128,
    ) -> Result<Self, Error> {
        let step = if threads == 1 { 0 } else { bits };
        let run = layout((threads, bits), (step, i128::from(bits > 1)))?;
        Ok(Self::new(name, transport, squeezed(&[(threads, 1)])?, run.clone(), run, End::Source))
    }

    /// An instruction of no fixed width, which is described as moving one element.
    pub(crate) fn single(name: &str, transport: Transport) -> Result<Self, Error> {
        let one = layout((1, 1), (0, 0))?;
        Ok(Self::new(name, transport, Layout::unit(), one.clone(), one, End::Source))
    }

    /// `ldmatrix` or `stmatrix` of `count` 8x8 matrices of 16-bit values.
    pub(crate) fn matrices(name: &str, is_load: bool, count: u32, transposed: bool) -> Result<Self, Error> {
        let more = (i128::from(count), 1024);
        let registers = match transposed {
            false => Layout::tuple([&Layout::leaf(32, 32), &squeezed(&[(32, 1), more])?])?,
            true => Layout::tuple([&layout((4, 8), (256, 16))?, &squeezed(&[(16, 1), (2, 128), more])?])?,
        };
        Self::rows_and_registers(name, is_load, count, registers)
    }

    /// The transposing `stmatrix` of `count` 16x8 matrices of bytes.
    pub(crate) fn store_byte_matrices(name: &str, count: u32) -> Result<Self, Error> {
        let values = squeezed(&[(8, 1), (2, 128), (2, 64), (count.into(), 1024)])?;
        Self::rows_and_registers(name, false, count, Layout::tuple([&layout((4, 8), (256, 8))?, &values])?)
    }

    /// The transposing `ldmatrix` of `count` 16x8 matrices of bytes, two at a time.
    pub(crate) fn load_byte_half_matrices(name: &str, count: u32) -> Result<Self, Error> {
        let registers = Self::store_byte_matrices(name, count)?.source;
        let source = layout(((2, 2, 4, 2), 128), ((128, 1024, 256, if count == 4 { 2048 } else { 0 }), 1))?;
        Ok(Self { source, ..Self::rows_and_registers(name, true, count, registers)? })
    }

    /// The transposing `ldmatrix` of `count` 16x16 matrices of bytes.
    pub(crate) fn load_byte_matrices(name: &str, count: u32) -> Result<Self, Error> {
        let values = squeezed(&[(8, 1), (4, 128), (2, 64), (count.into(), 2048)])?;
        let registers = Layout::tuple([&layout((4, 8), (512, 8))?, &values])?;
        Self::rows_and_registers(name, true, count.saturating_mul(2), registers)
    }

    /// In memory, each of the first `8 * count` lanes names a 128-bit row.
    fn rows_and_registers(name: &str, is_load: bool, count: u32, registers: Layout) -> Result<Self, Error> {
        if !matches!(count, 1 | 2 | 4) {
            return Err(Error::Invalid(format!("`{name}` cannot move that many matrices")));
        }
        let lanes = 8 * i128::from(count);
        let rows = Layout::tuple([&squeezed(&[(lanes, 128), (32 / lanes, 0)])?, &Layout::leaf(128, 1)])?;
        let warp = Layout::leaf(32, 1);
        Ok(match is_load {
            true => Self::new(name, Transport::LoadMatrix(count), warp, rows, registers, End::Destination),
            false => Self::new(name, Transport::StoreMatrix(count), warp, registers, rows, End::Source),
        })
    }

    /// `tcgen05.ld` or `tcgen05.st`. Every lane names the whole block of tensor memory.
    pub(crate) fn tensor_memory(name: &str, access: TmemAccess) -> Result<Self, Error> {
        let TmemAccess { lanes, bits, repeat, packed, is_load } = access;
        let no_such_form = || Error::Invalid(format!("`{name}` cannot be repeated {repeat} times"));
        if !(1..=128).contains(&repeat) || repeat.count_ones() != 1 {
            return Err(no_such_form());
        }
        let row = repeat * if (lanes, bits) == (16, 32) { 64 } else { bits };
        let (threads, values) = match (lanes, bits) {
            (32, 32) => (Layout::leaf(32, row), squeezed(&[(row, 1)])?),
            (16, 32) => (layout((16, 2), (row, row / 2))?, squeezed(&[(row / 2, 1)])?),
            (16, 64) => (layout((2, 2, 8), (8 * row, 32, row))?, squeezed(&[(32, 1), (repeat, 64)])?),
            (16, 128 | 256) => {
                (layout((4, 8), (bits / 4, row))?, squeezed(&[(bits / 4, 1), (2, 8 * row), (repeat, bits)])?)
            }
            _ => return Err(no_such_form()),
        };
        let (block, registers) = (layout((32, lanes * row), (0, 1))?, Layout::tuple([&threads, &values])?);
        let columns = if packed { layout((16, row / 16), (1, 32))? } else { Layout::leaf(row, 1) };
        let (transport, warp) = (Transport::TensorMemory(access), Layout::leaf(32, 1));
        let op = match is_load {
            true => Self::new(name, transport, warp, block, registers, End::Source),
            false => Self::new(name, transport, warp, registers, block, End::Destination),
        };
        Ok(Self { footprint: Some(Layout::tuple([&columns, &Layout::leaf(lanes, LANE_BITS)])?), ..op })
    }

    /// `tcgen05.cp.32x128b.warpx4`: 32 rows of 128 bits, sent to each quarter of tensor memory.
    pub(crate) fn broadcast_to_tensor_memory(name: &str, blocks: i128) -> Result<Self, Error> {
        let source = layout((blocks, (32, 128, 4)), (0, (1, 32, 0)))?;
        let (threads, target) = (squeezed(&[(blocks, 1)])?, layout((blocks, 16384), (0, 1))?);
        let op = Self::new(name, Transport::Engine, threads, source, target, End::Destination);
        Ok(Self { footprint: Some(layout((32, 128, 4), (LANE_BITS, 1, 32 * LANE_BITS))?), ..op })
    }

    fn new(
        name: &str,
        transport: Transport,
        threads: Layout,
        source: Layout,
        destination: Layout,
        reference: End,
    ) -> Self {
        Self { name: name.into(), transport, threads, source, destination, reference, footprint: None }
    }
}

/// A copy instruction in units of one element type.
#[derive(Clone, Debug, PartialEq, Hash)]
pub(crate) struct CopyAtom {
    pub(crate) op: CopyOp,
    pub(crate) element: ElementType,
    source: Layout,
    destination: Layout,
}

impl CopyAtom {
    pub(crate) fn new(algebra: &mut Algebra, op: CopyOp, element: ElementType) -> Result<Self, Error> {
        if let Transport::Vector(bits) = op.transport
            && bits % element.bits() != 0
        {
            return Err(Error::Mismatch(format!(
                "a {bits}-bit copy does not hold whole `{element}` elements"
            )));
        }
        let source = algebra.recast(&op.source, 1, element.bits())?;
        let destination = algebra.recast(&op.destination, 1, element.bits())?;
        Ok(Self { op, element, source, destination })
    }

    /// From `(thread, value)` at one end to an element of the data.
    pub(crate) fn layout(&self, end: End) -> &Layout {
        match end {
            End::Source => &self.source,
            End::Destination => &self.destination,
        }
    }

    pub(crate) fn reference(&self) -> &Layout {
        self.layout(self.op.reference)
    }
}
