//! Gluon's layouts. Each is a rule that gives a [linear layout](super::Linear) for any shape.
//!
//! A rule says what a register, a lane or a warp number *takes*: to take 4 along an axis is to get two more
//! bases along it, each twice the last on that axis. A larger tensor takes more registers, and in a smaller one
//! the bases that lie outside become zeros.

use std::sync::Arc;

use super::linear::{Bases, Basis, Linear};

/// The most elements along one axis that one TMA instruction moves.
const MAX_BOX: i128 = 256;

/// The fields are the constructors' arguments. Every count is a power of two.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Encoding {
    Blocked {
        size_per_thread: Vec<i128>,
        threads_per_warp: Vec<i128>,
        warps_per_cta: Vec<i128>,
        order: Vec<usize>,
    },
    Slice {
        dim: usize,
        parent: Arc<Encoding>,
    },
    Mma(Mma),
    DotOperand {
        is_b: bool,
        parent: Mma,
        k_width: i128,
    },
    Swizzled {
        vec: i128,
        per_phase: i128,
        max_phase: i128,
        order: Vec<usize>,
    },
    MmaShared {
        swizzle_bytes: i128,
        element_bits: i128,
        is_transposed: bool,
    },
    /// Bases as they are written, which fit one shape only.
    Written(Bases),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Mma {
    /// Whether it is Hopper's, of a group of warps, and not Ampere's.
    pub(crate) is_version_3: bool,
    pub(crate) warps_per_cta: [i128; 2],
    /// The columns of one instruction.
    pub(crate) columns: i128,
}

/// Hands out bases: for each axis, the next power of two.
struct Axes<'a> {
    shape: &'a [i128],
    next: Vec<i128>,
}

impl Axes<'_> {
    /// `count` along each `axis` in turn.
    fn take(&mut self, steps: impl IntoIterator<Item = (i128, usize)>) -> Vec<Basis> {
        let mut bases = Vec::new();
        for (count, axis) in steps {
            for _ in 0..count.max(1).ilog2() {
                let mut basis = vec![0; self.shape.len()];
                if self.next[axis] < self.shape[axis] {
                    basis[axis] = self.next[axis];
                    self.next[axis] *= 2;
                }
                bases.push(basis);
            }
        }
        bases
    }

    /// All that is left of the shape.
    fn rest(&mut self, order: impl IntoIterator<Item = usize>) -> Vec<Basis> {
        order.into_iter().flat_map(|axis| self.take([(self.shape[axis] / self.next[axis], axis)])).collect()
    }
}

fn is_copy(basis: &Basis) -> bool {
    basis.iter().all(|&at| at == 0)
}

impl Encoding {
    /// How many axes a tensor in it has, unless any number will do.
    pub(crate) fn rank(&self) -> Option<usize> {
        match self {
            Encoding::Blocked { order, .. } | Encoding::Swizzled { order, .. } => Some(order.len()),
            Encoding::Slice { parent, .. } => parent.rank()?.checked_sub(1),
            Encoding::Mma(_) | Encoding::DotOperand { .. } | Encoding::MmaShared { .. } => Some(2),
            Encoding::Written(Bases::Shared { offset: bases } | Bases::Distributed { lane: bases, .. }) => {
                bases.first().map(Vec::len)
            }
        }
    }

    /// Whether the compiler may move it by `ldmatrix` and `stmatrix`.
    pub(crate) fn is_of_an_mma(&self) -> bool {
        match self {
            Encoding::Slice { parent, .. } => parent.is_of_an_mma(),
            _ => !matches!(self, Encoding::Blocked { .. }),
        }
    }

    /// The layout of a tensor of this shape, or why there is none.
    pub(crate) fn on(&self, shape: &[i128]) -> Result<Linear, String> {
        if let Some(rank) = self.rank().filter(|&rank| rank != shape.len()) {
            return Err(format!("a layout of rank {rank} does not fit the shape {shape:?}"));
        } else if shape.iter().any(|&extent| extent < 1 || extent.count_ones() != 1)
            || shape.iter().map(|extent| extent.ilog2()).sum::<u32>() > 40
        {
            return Err(format!(
                "the extents of {shape:?} must be powers of two, with a product of at most 2^40"
            ));
        }
        Ok(Linear::new(shape.to_vec(), self.bases(shape)?))
    }

    fn bases(&self, shape: &[i128]) -> Result<Bases, String> {
        let mut axes = Axes { shape, next: vec![1; shape.len()] };
        Ok(match self {
            Encoding::Blocked { size_per_thread, threads_per_warp, warps_per_cta, order } => {
                let [mut register, lane, warp] = [size_per_thread, threads_per_warp, warps_per_cta]
                    .map(|counts| axes.take(order.iter().map(|&axis| (counts[axis], axis))));
                register.retain(|basis| !is_copy(basis));
                register.extend(axes.rest(order.iter().copied()));
                Bases::Distributed { register, lane, warp }
            }
            Encoding::Slice { dim, parent } => {
                let whole = [&shape[..*dim], &[1], &shape[*dim..]].concat();
                let Bases::Distributed { mut register, mut lane, mut warp } = parent.bases(&whole)? else {
                    return Err("a layout of shared memory has no slices".into());
                };
                register
                    .iter_mut()
                    .chain(&mut lane)
                    .chain(&mut warp)
                    .for_each(|basis| _ = basis.remove(*dim));
                register.retain(|basis| !is_copy(basis));
                Bases::Distributed { register, lane, warp }
            }
            Encoding::Mma(mma) => {
                let (mut register, lane) = (axes.take([(2, 1)]), axes.take([(4, 1), (8, 0)]));
                register.extend(axes.take([(2, 0), (mma.columns / 8, 1)]));
                let warp = axes.take(mma.warp_order().map(|axis| (mma.warps_per_cta[axis], axis)));
                register.extend(axes.rest([1, 0]));
                Bases::Distributed { register, lane, warp }
            }
            Encoding::DotOperand { is_b, parent, k_width } => {
                let (outer, k) = if *is_b { (1, 0) } else { (0, 1) };
                let (mut register, lane) = (axes.take([(*k_width, k)]), axes.take([(4, k), (8, outer)]));
                register.extend(axes.take([(if *is_b { 1 } else { 2 }, outer), (2, k)]));
                // The warps along the other operand's axis all hold the same.
                let warps = |axis: usize| match parent.warps_per_cta[axis] {
                    count if axis == outer => axes.take([(count, axis)]),
                    count => vec![vec![0, 0]; count.ilog2() as usize],
                };
                let warp = parent.warp_order().into_iter().flat_map(warps).collect();
                register.extend(axes.rest([k, outer]));
                Bases::Distributed { register, lane, warp }
            }
            Encoding::Swizzled { vec, per_phase, max_phase, order } => {
                let mut offset = axes.rest(order.iter().copied());
                if let [column, row, ..] = order[..] {
                    for basis in offset.iter_mut().filter(|basis| basis[row] > 0) {
                        basis[column] = vec * (basis[row] / per_phase % max_phase) % shape[column];
                    }
                }
                Bases::Shared { offset }
            }
            &Encoding::MmaShared { swizzle_bytes, element_bits, is_transposed } => {
                let (row, column) = if is_transposed { (1, 0) } else { (0, 1) };
                let width = if swizzle_bytes == 0 {
                    shape[column].min(MAX_BOX)
                } else {
                    8 * swizzle_bytes / element_bits
                };
                if swizzle_bytes > 0 && (shape[column] < width || shape[row] < 8) {
                    return Err(format!(
                        "a swizzle of {swizzle_bytes} bytes needs 8 rows of {width} elements, but the shape is {shape:?}"
                    ));
                }
                let mut offset = axes.take([(width, column), (shape[row].min(MAX_BOX), row)]);
                for basis in offset.iter_mut().filter(|basis| swizzle_bytes > 0 && basis[row] > 0) {
                    basis[column] =
                        128 / element_bits * (basis[row] * swizzle_bytes / 128 % (swizzle_bytes / 16));
                }
                offset.extend(axes.rest(if swizzle_bytes == 0 { [row, column] } else { [0, 1] }));
                Bases::Shared { offset }
            }
            Encoding::Written(bases) => {
                let all = match bases {
                    Bases::Distributed { register, lane, warp } => [&register[..], lane, warp].concat(),
                    Bases::Shared { offset } => offset.clone(),
                };
                let fits = |basis: &Basis| {
                    basis.len() == shape.len()
                        && basis.iter().zip(shape).all(|(at, &extent)| (0..extent).contains(at))
                };
                match all.iter().find(|basis| !fits(basis)) {
                    Some(basis) => {
                        return Err(format!("the basis {basis:?} lies outside the shape {shape:?}"));
                    }
                    None => bases.clone(),
                }
            }
        })
    }
}

impl Mma {
    fn warp_order(&self) -> [usize; 2] {
        if self.is_version_3 { [0, 1] } else { [1, 0] }
    }
}
