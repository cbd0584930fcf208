//! Blackwell's tensor memory: 128 lanes of 512 32-bit columns.
//!
//! An address holds the lane from bit 16 up and the column below, so a layout over `f32` steps from
//! lane to lane by 65536. Fragments are first laid out on a plain grid, with the lane fastest, and
//! then given those addresses.

use super::literal::{Nested, compact, extent, layout};
use super::{MmaAtom, Operand, Residence};
use crate::layout::{Algebra, Error, IntTuple, Layout, Tree};

/// The distance between lanes, in bits.
pub(super) const LANE_BITS: i128 = 1 << 21;

/// The distance between lanes, in elements of this width.
pub(super) fn lane_stride(bits: u32) -> i128 {
    LANE_BITS / i128::from(bits.next_power_of_two())
}

/// The layout of an operand of `atom` that is partitioned as `((rows, columns), tiles...)`.
pub(crate) fn fragment(
    algebra: &mut Algebra,
    atom: &MmaAtom,
    operand: Operand,
    shape: &IntTuple,
) -> Result<Layout, Error> {
    let (rows, columns) = (extent(shape, &[0, 0])?, extent(shape, &[0, 1])?);
    let mut tiles = Layout::compact(&shape.take(1, shape.rank())?)?;
    let grid = match (atom.threads.size().known(), rows, operand) {
        (Some(1), 64, _) => {
            // Half of the lanes stay free. The next tile takes them unless A is in tensor memory too.
            if atom.residences[0] == Residence::TensorMemory {
                tiles = Layout::new(&tiles.shape(), &tiles.stride().map(|stride| stride.times(&2.into())))?;
            }
            layout(((16, 4), columns), ((1, 32), 128))?
        }
        (Some(2), 64, Operand::C) => layout((64, (columns / 2, 2)), (1, (128, 64)))?,
        (_, 64 | 128, _) => layout((128, columns), (1, 128))?,
        _ => return Err(Error::Invalid(format!("tensor memory holds tiles of 64 or 128 rows, not {rows}"))),
    };
    let bits = atom.elements[operand as usize].bits();
    // An accumulator takes a whole column, however narrow it is.
    let column_stride = if operand == Operand::C { (32 / bits).max(1) } else { 1 };
    place(algebra, &grid, &tiles, bits, column_stride.into())
}

/// The layout of one-byte scale factors whose layout in shared memory has this shape. Each quarter
/// of the lanes holds a copy.
pub(crate) fn scale_factors(algebra: &mut Algebra, shape: &IntTuple) -> Result<Layout, Error> {
    let (rows, run, runs) = (extent(shape, &[0, 0])?, extent(shape, &[0, 1, 0])?, extent(shape, &[0, 1, 1])?);
    let grid =
        layout((((32, rows / 32), 4), (run, runs)), (((1, 512), 32), (0, if runs == 1 { 0 } else { 128 })))?;
    place(algebra, &grid, &compact(shape.take(1, shape.rank())?)?, 8, 1)
}

fn place(
    algebra: &mut Algebra,
    grid: &Layout,
    tiles: &Layout,
    bits: u32,
    column_stride: i128,
) -> Result<Layout, Error> {
    let addresses = Layout::new(&(128, 16384).tree(), &Tree::flat([lane_stride(bits), column_stride]))?;
    let tiled = algebra.tiled_product(grid, tiles)?;
    algebra.composition(&addresses, tiled)
}

/// The columns that a tensor of `bits`-bit elements spans.
pub(crate) fn columns(algebra: &mut Algebra, layout: &Layout, bits: u32) -> Result<crate::num::Int, Error> {
    Ok(algebra.recast(layout, bits, 32)?.cosize() & 0xffff)
}

/// The last column that a tensor touches, counted from the start of its allocation.
pub(crate) fn last_column(tensor: &crate::view::Tensor) -> Option<i128> {
    let bits = i128::from(tensor.element()?.bits().next_power_of_two());
    let mut last = tensor.pointer()?.byte_offset()?.0.known()?.checked_mul(8)?.rem_euclid(LANE_BITS);
    for mode in tensor.layout().modes().leaves() {
        let step = mode.stride.scale.known().filter(|&stride| stride >= 0)?.checked_mul(bits)? % LANE_BITS;
        last = last.checked_add(step.checked_mul(mode.extent.known()? - 1)?)?;
    }
    (last < LANE_BITS).then_some(last / 32)
}
