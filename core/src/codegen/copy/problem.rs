//! A copy, and the simplest form of it that moves the same bytes.

use serde::{Deserialize, Serialize};

use crate::codegen::index::{Mapping, Mode};
use crate::codegen::ir::{Kernel, Mem};
use crate::codegen::job::Place;

/// The widest access of one thread, in bytes.
pub(super) const VECTOR: i64 = 16;

/// Every program of a copy allocates its two buffers first.
pub(super) const SRC: Place = Place { buffer: 0, offset: 0 };
pub(super) const DST: Place = Place { buffer: 1, offset: 0 };

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Side {
    Source,
    Destination,
}

/// A mode that both layouts share.
#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    pub extent: i64,
    pub src: i64,
    pub dst: i64,
}

impl Axis {
    pub fn stride(&self, side: Side) -> i64 {
        if side == Side::Source { self.src } else { self.dst }
    }

    /// Sorts axes as `side` holds them in memory, with those that it does not move along last.
    pub fn rank(&self, side: Side) -> i64 {
        if self.stride(side) == 0 { i64::MAX } else { self.stride(side).abs() }
    }
}

/// A copy between two mappings of equal size whose values are never negative. No two indices share
/// a place in the destination.
#[derive(Clone, Debug)]
pub(crate) struct Problem {
    /// The bytes of an element.
    pub(super) unit: i64,
    pub(super) src: Mapping,
    pub(super) dst: Mapping,
}

impl Problem {
    /// Each buffer starts at offset 0, or at the lowest offset if that is negative.
    pub fn new(unit: i64, src: Mapping, dst: Mapping) -> Self {
        let lifted = |mapping: Mapping| Mapping { base: mapping.base - mapping.bounds().0.min(0), ..mapping };
        Problem { unit, src: lifted(src), dst: lifted(dst) }
    }

    pub(super) fn side(&self, side: Side) -> &Mapping {
        if side == Side::Source { &self.src } else { &self.dst }
    }

    pub(super) fn size(&self) -> i64 {
        self.dst.size()
    }

    /// The size of a buffer: whole vectors, since a tile's rows are read in aligned ones.
    pub(super) fn bytes(&self, side: Side) -> i64 {
        ((self.side(side).bounds().1 + 1) * self.unit + VECTOR - 1) / VECTOR * VECTOR
    }

    pub fn largest_buffer(&self) -> i64 {
        self.bytes(Side::Source).max(self.bytes(Side::Destination))
    }

    /// Declares the `src` and `dst` parameters.
    pub(super) fn pointers(&self, kernel: &mut Kernel) -> (Mem, Mem) {
        (kernel.pointer("src", self.unit, SRC), kernel.pointer("dst", self.unit, DST))
    }

    /// The modes that both layouts split into, unless extents such as (2,3) and (3,2) forbid it.
    pub(super) fn axes(&self) -> Option<Vec<Axis>> {
        let [mut src, mut dst] = [&self.src, &self.dst].map(|mapping| mapping.coalesced().modes);
        let mut axes = Vec::new();
        while let (Some(a), Some(b)) = (src.first(), dst.first()) {
            let extent = a.extent.min(b.extent);
            if a.extent.max(b.extent) % extent != 0 {
                return None;
            }
            axes.push(Axis { extent, src: a.stride, dst: b.stride });
            for modes in [&mut src, &mut dst] {
                modes[0] = Mode { extent: modes[0].extent / extent, stride: modes[0].stride * extent };
                modes.retain(|mode| mode.extent > 1);
            }
        }
        Some(axes)
    }

    /// The same copy with its indices in the order in which `side` holds them, if it has axes.
    /// No offset is then negative before its swizzle, and a mapping without one has no base.
    pub(super) fn sorted(&self, side: Side) -> Option<Problem> {
        let mut axes = self.axes()?;
        let (mut src_moved, mut dst_moved) = (0, 0);
        for axis in axes.iter_mut().filter(|axis| axis.dst < 0) {
            src_moved += (axis.extent - 1) * axis.src;
            dst_moved += (axis.extent - 1) * axis.dst;
            (axis.src, axis.dst) = (-axis.src, -axis.dst);
        }
        axes.sort_by_key(|axis| axis.rank(side));
        let mapping = |side, moved: i64| {
            let Mapping { offset, swizzle, base, .. } = *self.side(side);
            // A swizzle commutes with a move by its period.
            let lowest = self.side(side).bounds().0 - base;
            let lift = swizzle.map_or(base, |swizzle| -(lowest.min(0) & -(swizzle.period() as i64)));
            let modes =
                axes.iter().map(|axis| Mode { extent: axis.extent, stride: axis.stride(side) }).collect();
            Mapping { modes, offset: offset + moved + lift, swizzle, base: base - lift }
        };
        Some(Problem {
            unit: self.unit,
            src: mapping(Side::Source, src_moved),
            dst: mapping(Side::Destination, dst_moved),
        })
    }

    /// The same copy in the destination's order, with elements as wide as the common run and the
    /// alignment allow.
    pub(super) fn simplified(&self) -> Problem {
        let mut problem = self.sorted(Side::Destination).unwrap_or_else(|| self.clone());
        (problem.src, problem.dst) = (problem.src.coalesced(), problem.dst.coalesced());
        while let (true, Some(src), Some(dst)) =
            (problem.unit < VECTOR, paired(&problem.src), paired(&problem.dst))
        {
            problem = Problem { unit: problem.unit * 2, src, dst };
        }
        problem
    }
}

/// The mapping of pairs of elements, if every pair of indices is an aligned pair in memory.
fn paired(mapping: &Mapping) -> Option<Mapping> {
    let (first, others) = mapping.modes.split_first()?;
    let even =
        others.iter().fold(first.extent | mapping.offset | mapping.base, |bits, mode| bits | mode.stride) % 2
            == 0;
    if first.stride != 1 || !even || mapping.swizzle.is_some_and(|swizzle| swizzle.base() == 0) {
        return None;
    }
    let halved = others.iter().map(|mode| Mode { stride: mode.stride / 2, ..*mode });
    let pairs = Mapping {
        modes: [Mode { extent: first.extent / 2, stride: 1 }].into_iter().chain(halved).collect(),
        offset: mapping.offset / 2,
        swizzle: mapping.swizzle.map(|swizzle| swizzle.recast(1, 2)).transpose().ok()?,
        base: mapping.base / 2,
    };
    Some(pairs.coalesced())
}
