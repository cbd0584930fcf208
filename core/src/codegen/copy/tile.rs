//! The box of elements that one block moves, and where it sits in shared memory.
//!
//! Each side sees the box as rows of one contiguous run. Rows need not be aligned: the tile keeps
//! every source row at its global address modulo the vector, so that whole aligned vectors can be
//! read in and an element's place in the tile is still linear in its coordinates.
//!
//! Two blocks that write parts of one sector cost much more than one that writes all of it. So where
//! destination rows are not aligned, boxes may overlap, and each row is cut at an aligned address.

use serde::{Deserialize, Serialize};

use super::problem::{Axis, Problem, Side, VECTOR};
use crate::codegen::index::Mapping;
use crate::hardware::banks::{Instruction, ROW_BYTES, WARP, WarpAccess};
use crate::layout::Swizzle;

/// The static shared memory that every CUDA card gives a block.
const SHARED_BYTES: i64 = 48 * 1024;
const SECTOR_BYTES: i64 = 32;
const LINE_BYTES: i64 = 128;

/// The box as one side walks it.
pub(super) struct Walk {
    pub side: Side,
    /// The axes of the contiguous run, fastest first. Only the last may be cut short by the box.
    pub run: Vec<usize>,
    /// The other axes that this side moves along, by stride.
    pub rows: Vec<usize>,
    /// The elements in the run.
    pub length: i64,
    /// The elements in one access.
    pub vector: i64,
    /// The largest power of two, up to a cache line of elements, that every row starts on.
    alignment: i64,
    /// Whether every row starts on a vector.
    pub aligned: bool,
    /// Whether every row's length is a multiple of the vector.
    pub whole: bool,
}

/// Moves each boundary between tiles back to an aligned address of the destination, row by row.
#[derive(Clone, Copy)]
pub(super) struct Skew {
    /// The last axis of the destination's run.
    pub axis: usize,
    /// How far the box reaches back along it, into the tile before.
    pub overlap: i64,
    /// In elements.
    pub alignment: i64,
}

/// What a plan chooses about a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Sizing {
    /// About how large it is.
    pub bytes: i64,
    /// The destination's runs are about 2^bias times as long as the source's.
    pub bias: u32,
    /// The widest store.
    pub store_bytes: i64,
    /// What to cut unaligned destination rows at, or 0 to cut them where the box ends.
    pub skew_bytes: i64,
    /// What L2 fetches at once where source rows are not whole cache lines, or 0 for its default.
    pub prefetch_bytes: i64,
}

pub(super) struct Tile {
    pub unit: i64,
    pub axes: Vec<Axis>,
    /// The box's extent along each axis.
    pub shape: Vec<i64>,
    /// The distance between boxes along each axis: their extent without the overlap.
    pub steps: Vec<i64>,
    pub skew: Option<Skew>,
    pub prefetch_bytes: i64,
    pub load: Walk,
    pub store: Walk,
    /// The stride of each axis in shared memory, before the swizzle.
    pub strides: Vec<i64>,
    pub swizzle: Option<Swizzle>,
    /// The elements of shared memory.
    pub length: i64,
}

impl Tile {
    /// `problem` must be sorted.
    pub fn new(problem: &Problem, sizing: Sizing) -> Option<Tile> {
        let (unit, axes) = (problem.unit, problem.axes()?);
        let steps = grow(&axes, unit, sizing);
        let walk = |side, bytes: i64, skew| {
            // A swizzle keeps only the runs below its lowest bit together.
            let Mapping { offset, swizzle, base, .. } = *problem.side(side);
            let intact = swizzle.map_or(0, |swizzle| base | 1 << swizzle.base());
            Walk::new(
                &axes,
                &steps,
                skew,
                side,
                offset,
                1 << (intact | (bytes / unit).max(1)).trailing_zeros(),
            )
        };
        let skew = walk(Side::Destination, VECTOR, None).skew(&axes, &steps, sizing.skew_bytes / unit);
        let (load, store) =
            (walk(Side::Source, VECTOR, skew), walk(Side::Destination, sizing.store_bytes, skew));
        let line = LINE_BYTES / unit;
        let is_in_lines = load.alignment >= line && load.length % line == 0;
        let prefetch_bytes = if is_in_lines { 0 } else { sizing.prefetch_bytes };
        let shape = (0..axes.len()).map(|axis| steps[axis] + overlap(skew, axis)).collect();
        let mut tile = Tile {
            unit,
            axes,
            shape,
            steps,
            skew,
            prefetch_bytes,
            load,
            store,
            strides: Vec::new(),
            swizzle: None,
            length: 0,
        };

        // A swizzle moves whole vectors, so rows can still be read in as vectors.
        let base = i128::from((VECTOR / unit).ilog2());
        let swizzles = [None].into_iter().chain((3..10).map(|shift| Swizzle::new(3, base, shift).ok()));
        let arrangements =
            [0, 1].into_iter().flat_map(|padding| swizzles.clone().map(move |swizzle| (padding, swizzle)));
        let (padding, swizzle) = arrangements.min_by_key(|&(padding, swizzle)| {
            tile.arrange(padding, swizzle);
            // Swizzling costs instructions, so it must save more than a little.
            tile.wavefronts() * if swizzle.is_some() { 5 } else { 4 }
        })?;
        tile.arrange(padding, swizzle);
        (tile.length * unit <= SHARED_BYTES).then_some(tile)
    }

    /// Lays the source rows out, `padding` vectors apart, so that no two share a vector.
    fn arrange(&mut self, padding: i64, swizzle: Option<Swizzle>) {
        let Walk { length, vector, aligned, .. } = self.load;
        self.strides = vec![0; self.axes.len()];
        for &axis in &self.load.run {
            self.strides[axis] = self.axes[axis].src;
        }
        let mut span = length + if aligned { 0 } else { vector - 1 } + padding * vector;
        for &axis in &self.load.rows {
            self.strides[axis] = span + (self.axes[axis].src - span).rem_euclid(vector);
            span = self.strides[axis] * self.shape[axis];
        }
        let bank_row = i64::from(ROW_BYTES) / self.unit;
        self.length = (span + if aligned { 0 } else { vector } + bank_row - 1) / bank_row * bank_row;
        self.swizzle = swizzle;
    }

    /// Maps an index over `axes` of the box to its offset in shared memory, before the swizzle.
    pub fn shared(&self, axes: &[usize]) -> Mapping {
        Mapping::plain(axes.iter().map(|&axis| (self.shape[axis], self.strides[axis]))).coalesced()
    }

    /// How many tiles there are along `axis`.
    pub fn count(&self, axis: usize) -> i64 {
        (self.axes[axis].extent + self.shape[axis] - 1) / self.steps[axis]
    }

    /// The most whole vectors that a block writes to one destination row.
    pub fn vectors_per_row(&self) -> i64 {
        let skewed = |skew: Skew| {
            let length = self.steps[skew.axis] * self.axes[skew.axis].dst;
            (length + skew.alignment - 1) / skew.alignment * skew.alignment
        };
        self.skew.map_or(self.store.length, skewed) / self.store.vector
    }

    pub fn rows(&self, walk: &Walk) -> i64 {
        walk.rows.iter().map(|&axis| self.shape[axis]).product()
    }

    /// What the first warps pay in bank conflicts to gather their vectors for the destination.
    fn wavefronts(&self) -> u32 {
        let store = &self.store;
        let (run, rows) = (self.shared(&store.run), self.shared(&store.rows));
        let starts = Mapping::plain(store.rows.iter().map(|&axis| (self.shape[axis], self.axes[axis].dst)));
        let per_row = self.vectors_per_row();
        let address = |slot: i64, element: i64| {
            let row = slot / per_row % rows.size();
            let position =
                (-starts.value(row)).rem_euclid(store.vector) + slot % per_row * store.vector + element;
            let offset = i128::from(rows.value(row) + run.value(position % store.length));
            Some((self.swizzle.map_or(offset, |swizzle| swizzle.apply(offset)) as i64 * self.unit) as u32)
        };
        let warp = |(warp, element): (usize, i64)| WarpAccess {
            instruction: Instruction::Load(self.unit as u32),
            addresses: std::array::from_fn(|lane| address((warp * WARP + lane) as i64, element)),
        };
        (0..6).map(|index| warp((index, index as i64 % store.vector)).wavefronts()).sum()
    }
}

fn overlap(skew: Option<Skew>, axis: usize) -> i64 {
    skew.filter(|skew| skew.axis == axis).map_or(0, |skew| skew.overlap)
}

/// The axes that `side` moves along, from the smallest stride up.
pub(super) fn ordered(axes: &[Axis], side: Side) -> Vec<usize> {
    let mut order: Vec<_> = (0..axes.len()).filter(|&axis| axes[axis].stride(side) != 0).collect();
    order.sort_by_key(|&axis| axes[axis].rank(side));
    order
}

/// Grows a box from one element, always lengthening the side whose run is shorter. Short axes are
/// taken whole, and the run goes on along the next.
fn grow(axes: &[Axis], unit: i64, Sizing { bytes, bias, .. }: Sizing) -> Vec<i64> {
    let mut shape = vec![1; axes.len()];
    let sides = [(Side::Destination, 0), (Side::Source, bias)];
    let orders = sides.map(|(side, handicap)| (ordered(axes, side), handicap));
    while 4 * unit * shape.iter().product::<i64>() < 3 * bytes {
        let fronts = orders.iter().filter_map(|(order, handicap)| {
            let front = order.iter().position(|&axis| shape[axis] < axes[axis].extent)?;
            Some((order[..=front].iter().map(|&axis| shape[axis]).product::<i64>() << handicap, order[front]))
        });
        let Some((_, axis)) = fronts.min_by_key(|&(run, _)| run) else { break };
        shape[axis] = if axes[axis].extent <= 3 * shape[axis] { axes[axis].extent } else { 2 * shape[axis] };
    }
    // Even out the tiles of a ragged axis, in steps that keep them on sector boundaries.
    for (axis, size) in axes.iter().zip(&mut shape).filter(|(axis, size)| **size < axis.extent) {
        let step = (SECTOR_BYTES >> ((axis.src | axis.dst) * unit).trailing_zeros().min(5)).min(*size);
        let count = (axis.extent + *size - 1) / *size;
        *size = ((axis.extent + count - 1) / count + step - 1) / step * step;
    }
    shape
}

impl Walk {
    fn new(axes: &[Axis], steps: &[i64], skew: Option<Skew>, side: Side, base: i64, widest: i64) -> Walk {
        let mut rows: Vec<_> = ordered(axes, side).into_iter().filter(|&axis| steps[axis] > 1).collect();
        let (mut run, mut length) = (Vec::new(), 1);
        // What the lengths of rows are made of, ORed together, so that their common power of two shows.
        let mut lengths = 1;
        while let Some(&axis) = rows.first().filter(|&&axis| axes[axis].stride(side) == length) {
            run.push(rows.remove(0));
            lengths = (length * axes[axis].extent) | (length * steps[axis]) | (length * overlap(skew, axis));
            length *= steps[axis] + overlap(skew, axis);
            if steps[axis] < axes[axis].extent {
                break;
            }
        }
        // Likewise every distance between two starts of a run, in this tile or another.
        let distances = axes.iter().enumerate().map(|(index, axis)| match run.contains(&index) {
            true if steps[index] == axis.extent => 0,
            true => (axis.stride(side) * steps[index]) | (axis.stride(side) * overlap(skew, index)),
            false => axis.stride(side),
        });
        let starts = distances.fold(base, |bits, distance| bits | distance);
        // A short run that is not made of whole vectors would be all edge.
        let least_vectors = if side == Side::Source { 1 } else { 3 };
        let mut vector = widest;
        while (starts | lengths) % vector != 0 && length < least_vectors * vector {
            vector /= 2;
        }
        let alignment = 1 << starts.trailing_zeros().min(7);
        Walk {
            side,
            run,
            rows,
            length,
            vector,
            alignment,
            aligned: starts % vector == 0,
            whole: lengths % vector == 0,
        }
    }

    /// The skew that cuts these rows at multiples of `alignment`, if they are cut at all and need one.
    fn skew(&self, axes: &[Axis], steps: &[i64], alignment: i64) -> Option<Skew> {
        let axis = *self.run.last()?;
        let overlap = (alignment - self.alignment + axes[axis].dst - 1) / axes[axis].dst;
        let is_cut = 1 < steps[axis] && steps[axis] < axes[axis].extent;
        (is_cut && self.alignment < alignment && 2 * alignment <= self.length).then_some(Skew {
            axis,
            overlap,
            alignment,
        })
    }
}
