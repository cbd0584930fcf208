//! What the GPU's instructions and memories do with layouts.
//!
//! An *atom* is one instruction, described by which thread holds which value. Tiling an atom gives a
//! plan for a block, and partitioning a tensor by that plan gives one thread's share of it.

pub(crate) mod banks;
mod copy_atom;
mod encoding;
pub(crate) mod epilogue;
pub(crate) mod limits;
pub(crate) mod linear;
pub(crate) mod literal;
mod mma_atom;
mod names;
mod partition;
pub(crate) mod remedy;
pub(crate) mod staging;
pub(crate) mod stream;
mod tensor_map;
#[cfg(test)]
mod tests;
mod tile;
mod tiled_copy;
mod tiled_mma;
pub(crate) mod tma;
pub(crate) mod tmem;
mod transfer;
pub(crate) mod vector;

pub(crate) use copy_atom::{CopyAtom, CopyOp, End, TmemAccess, Transport};
pub(crate) use encoding::{Encoding, Mma};
pub(crate) use linear::{Bases, Linear};
pub(crate) use mma_atom::{MmaAtom, Operand, Residence};
pub(crate) use names::{copy_named, mma_named};
pub(crate) use partition::{Partition, ThreadValueMap, Tiling};
pub(crate) use staging::{Major, SmemAtom};
pub(crate) use tensor_map::TensorMap;
pub(crate) use tile::{Filler, Memory, Padding, Tile, extents, strided};
pub(crate) use tiled_copy::{TiledCopy, layout_tv};
pub(crate) use tiled_mma::TiledMma;
pub(crate) use transfer::{Transfer, TransferKind};
