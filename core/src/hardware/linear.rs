//! Linear layouts, by which Triton's compiler describes which thread holds what and where it lies in shared memory.
//!
//! Each bit of a register, lane or warp number has a *basis*, which is a coordinate. A value's coordinate is the
//! XOR of the bases of its set bits. With the lane bases `[1] [2] [4] [0] [0]`, lane 5 holds element 5, and so do
//! lanes 13, 21 and 29: a basis of zeros means copies. In shared memory the bits are those of an element's offset.

use std::fmt;

use crate::layout::{Algebra, Dialect, Layout, Mode, Swizzle, Swizzled, Tree};

pub(crate) type Basis = Vec<i128>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Linear {
    pub(crate) shape: Vec<i128>,
    pub(crate) bases: Bases,
    /// The same layout in CuTe's terms, if it has one: from (thread, value) to the column-major index of an
    /// element, or from a coordinate to an offset.
    pub(crate) cute: Option<Layout>,
}

/// The bases of each number, lowest bit first.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Bases {
    Distributed { register: Vec<Basis>, lane: Vec<Basis>, warp: Vec<Basis> },
    Shared { offset: Vec<Basis> },
}

impl Linear {
    pub(crate) fn new(shape: Vec<i128>, bases: Bases) -> Linear {
        let cute = match &bases {
            Bases::Distributed { register, lane, warp } => {
                thread_values(&shape, &[&lane[..], warp].concat(), register)
            }
            Bases::Shared { offset } => offsets(&shape, offset),
        };
        Linear { shape, bases, cute }
    }

    /// Each list of bases with its name.
    pub(crate) fn named_bases(&self) -> Vec<(&'static str, String)> {
        let text = |bases: &[Basis]| format!("{bases:?}").replace(' ', "");
        match &self.bases {
            Bases::Distributed { register, lane, warp } => {
                vec![("register", text(register)), ("lane", text(lane)), ("warp", text(warp))]
            }
            Bases::Shared { offset } => vec![("offset", text(offset))],
        }
    }
}

/// `register=[[1]] lane=[[2],[4],[8],[16],[32]] warp=[]`
impl fmt::Display for Linear {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<String> =
            self.named_bases().into_iter().map(|(name, text)| format!("{name}={text}")).collect();
        f.write_str(&parts.join(" "))
    }
}

/// The column-major index of a coordinate. Extents are powers of two, so XOR of coordinates is XOR of indices.
pub(crate) fn index_of(shape: &[i128], basis: &[i128]) -> i128 {
    shape.iter().zip(basis).rev().fold(0, |index, (extent, at)| index * extent + at)
}

/// One mode with an extent of 2 for each stride, merged as far as they follow on.
pub(crate) fn of_bits(strides: impl IntoIterator<Item = i128>) -> Option<Layout> {
    let modes = strides.into_iter().map(|stride| Mode::new(2, stride)).chain([Mode::new(1, 0)]);
    Algebra::new(Dialect::Exact).coalesce(&Layout::from_modes(Tree::flat(modes)).ok()?).ok()
}

/// XOR is a sum only while no two bases share a bit.
fn thread_values(shape: &[i128], thread: &[Basis], value: &[Basis]) -> Option<Layout> {
    let strides = |bases: &[Basis]| bases.iter().map(|basis| index_of(shape, basis)).collect::<Vec<_>>();
    let (thread, value) = (strides(thread), strides(value));
    thread.iter().chain(&value).try_fold(0, |used, stride| (used & stride == 0).then_some(used | stride))?;
    Layout::tuple([&of_bits(thread)?, &of_bits(value)?]).ok()
}

/// Each bit of an offset brings in one new bit of the coordinate. Any other bits that it flips are the swizzle.
fn offsets(shape: &[i128], bases: &[Basis]) -> Option<Layout> {
    let indices: Vec<i128> = bases.iter().map(|basis| index_of(shape, basis)).collect();
    let mut owned: Vec<i128> =
        indices.iter().map(|&index| if index.count_ones() == 1 { index } else { 0 }).collect();
    let plain = owned.iter().fold(0, |all, bit| all | bit);
    for (own, index) in owned.iter_mut().zip(&indices).filter(|(own, _)| **own == 0) {
        *own = index & !plain;
    }
    let stride = |bit: i128| owned.iter().position(|&own| own == bit).map(|at| 1i128 << at);
    let unswizzled = |index: i128| {
        (0..64).map(|at| 1 << at).filter(|bit| index & bit != 0).map(stride).sum::<Option<i128>>()
    };
    let flips: Vec<i128> =
        indices.iter().zip(&owned).map(|(index, own)| unswizzled(index ^ own)).collect::<Option<_>>()?;
    let source = (0..).zip(&flips).filter(|(_, flip)| **flip != 0).map(|(at, _)| 1i128 << at).sum();
    let swizzle = Swizzle::from_masks(source, flips.iter().fold(0, |all, flip| all | flip))?;
    (0..)
        .zip(&indices)
        .all(|(at, &index)| unswizzled(index).map(|plain| swizzle.apply(plain)) == Some(1 << at))
        .then_some(())?;

    let mut weight = 1;
    let mode = |&extent: &i128| {
        let first = weight;
        weight *= extent;
        of_bits((0..extent.ilog2()).map(|bit| stride(first << bit)).collect::<Option<Vec<_>>>()?)
    };
    let layout = Layout::tuple(&shape.iter().map(mode).collect::<Option<Vec<_>>>()?).ok()?;
    Some(if swizzle.bits() == 0 { layout } else { layout.with_swizzle(Swizzled::new(swizzle, 0)) })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hardware::Encoding;
    use crate::num::Assignment;

    /// The column-major index that the bases give to `number`.
    fn by_xor(shape: &[i128], bases: &[Basis], number: i128) -> i128 {
        (0..)
            .zip(bases)
            .filter(|(bit, _)| number >> bit & 1 == 1)
            .fold(0, |index, (_, basis)| index ^ index_of(shape, basis))
    }

    #[test]
    fn the_cute_layout_is_the_same_function() {
        let mut swizzled = 0;
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut power = |most: u32| 1i128 << random.u32(0..=most);
            let (shape, order) = ([power(5), power(5)], if power(1) == 1 { vec![0, 1] } else { vec![1, 0] });
            let across = power(5);
            let blocked = Encoding::Blocked {
                size_per_thread: vec![power(2), power(2)],
                threads_per_warp: vec![across, 32 / across],
                warps_per_cta: vec![power(1), power(1)],
                order: order.clone(),
            };
            let shared =
                Encoding::Swizzled { vec: power(3), per_phase: power(2), max_phase: power(3), order };
            for linear in [blocked, shared].map(|encoding| encoding.on(&shape).unwrap()) {
                let cute = linear.cute.as_ref().unwrap();
                swizzled += usize::from(cute.swizzled().is_some());
                let cute = cute.concrete(&Assignment::default()).unwrap();
                for number in 0..cute.size() {
                    match &linear.bases {
                        Bases::Shared { offset } => {
                            assert_eq!(cute.at(by_xor(&shape, offset, number)), number, "{linear}")
                        }
                        Bases::Distributed { register, lane, warp } => {
                            let all = [&lane[..], warp, register].concat();
                            assert_eq!(cute.at(number), by_xor(&shape, &all, number), "{linear}");
                        }
                    }
                }
            }
        }
        assert!(swizzled > 30);
    }
}
