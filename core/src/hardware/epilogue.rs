//! How the CuTe DSL moves Blackwell accumulators out: the tile, the load and the store that it picks.

use super::literal::{compact, layout};
use super::{Major, TmemAccess};
use crate::layout::{Algebra, Error, Layout};

/// A matrix that the epilogue writes or reads.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Output {
    pub(crate) major: Major,
    pub(crate) bits: u32,
}

/// How the four epilogue warps share a block's accumulators: `[down, across]`.
pub(crate) fn warps(block_rows: i128, is_pair: bool) -> [i128; 2] {
    if block_rows == 64 && is_pair { [2, 2] } else { [4, 1] }
}

/// The rows and the columns that are moved at a time. `source` is the matrix added to the product.
pub(crate) fn tile(
    algebra: &mut Algebra,
    [m, n]: [i128; 2],
    [down, across]: [i128; 2],
    output: Output,
    source: Option<Output>,
) -> Result<[Layout; 2], Error> {
    let rows = m.min(32 * down);
    let mut preferred = match source.map(|source| source.bits.max(output.bits)) {
        None => (if output.bits == 4 { 8192 } else { 4096 } / rows).max(1),
        Some(32) if m > 64 && n <= 128 => 16,
        Some(32) => 32,
        Some(16) if n <= 128 => 32,
        Some(_) => 64,
    };
    while n % preferred != 0 {
        preferred /= 2;
    }
    // Each warp must store at least 16 bytes of a row, or eight columns.
    let least = |matrix: Output| match (matrix.major, matrix.bits) {
        (Major::Mn, _) => 8 * across,
        (Major::K, 6) => 128 * across,
        (Major::K, bits) => i128::from(128 / bits) * across,
    };
    let least = least(output).max(source.map_or(8 * across, least));
    if n < least {
        return Err(Error::Invalid(format!("the epilogue needs a tile of at least {least} columns")));
    }
    let columns = Some(preferred.max(least)).filter(|columns| n % columns == 0).unwrap_or(n);
    Ok([compact(rows)?, algebra.coalesce(&layout((columns / across, across), (1, n / across))?)?])
}

/// The load of one warp's `[lanes, columns]` of accumulators that suits the store after it.
pub(crate) fn load(
    [lanes, columns]: [i128; 2],
    accumulator_bits: u32,
    output: Output,
) -> Result<TmemAccess, Error> {
    let unsupported = || Error::Invalid("no tensor-memory load suits this tile and these types".into());
    let by_columns = output.major == Major::Mn;
    let (lanes, bits) = match (accumulator_bits, output.bits, lanes, by_columns) {
        (32, 32 | 6 | 4, 32, _) | (32, 16 | 8, 32, false) | (16, 16, 32, false) => (32, 32),
        (32, 32, 16, false) | (16, 16, 16 | 32, _) => (16, 128),
        (32, 8, 16, false) => (16, 32),
        (32, 32 | 16 | 8, 16 | 32, _) => (16, 256),
        _ => return Err(unsupported()),
    };
    let step = if (lanes, bits) == (16, 32) { 64 } else { bits };
    let divides = |repeat: &i128| columns * i128::from(accumulator_bits) % (step * repeat) == 0;
    let repeat = (0..8).rev().map(|power| 1 << power).filter(|repeat| repeat * bits <= 8192).find(divides);
    Ok(TmemAccess {
        lanes,
        bits,
        repeat: repeat.ok_or_else(unsupported)?,
        packed: accumulator_bits == 16,
        is_load: true,
    })
}

/// How many matrices one `stmatrix` can store from the registers that `load` fills, if it can at all.
pub(crate) fn matrices_stored(load: TmemAccess, accumulator_bits: u32, output: Output) -> Option<u32> {
    let per_repeat = match (accumulator_bits, output.bits, load.bits, load.packed, output.major) {
        (32, 32, 128, false, Major::K) | (32, 16, 256, false, _) | (16, 16, 128, true, _) => 2,
        (32, 8, 256, false, Major::Mn) => 1,
        _ => return None,
    };
    u32::try_from((per_repeat * load.repeat).min(4)).ok()
}
