//! A layout with numbers for all its entries, and the questions that pictures ask of it.

mod describe;
mod inverse;

use std::sync::Arc;

use inverse::Inverse;

use super::figure::{Axis, Fold, digits};
use super::picture::PictureError;
use crate::hardware::banks::bank_of;
use crate::layout::{Basis, Concrete, FlatMode, Layout, Mode, Stride, Tree};
use crate::num::{Assignment, Int};

/// The largest domain that is enumerated where structure does not answer.
pub(super) const SMALL: i128 = 1 << 16;

/// Cheap to clone.
#[derive(Clone)]
pub(crate) struct Map {
    data: Arc<Data>,
    /// The width of an element, if the layout is a tensor's.
    pub(crate) element_bits: Option<u32>,
    /// The byte of shared memory at which offset 0 lies, if the layout is over that.
    shared_start: Option<i128>,
}

struct Data {
    concrete: Concrete,
    shape: Tree<i128>,
    text: String,
    size: i128,
    range: (i128, i128),
    is_injective: Option<bool>,
    /// The axes of coordinate strides; none for plain ones.
    bases: Vec<Basis>,
    inverse: Inverse,
}

impl Map {
    pub(crate) fn new(layout: &Layout, at: &Assignment) -> Result<Self, PictureError> {
        let refusal = |why: &str| PictureError(format!("{} {why}", layout.formula()));
        let concrete =
            layout.concrete(at).ok_or_else(|| refusal("has a negative extent, or passes 2^63, here"))?;
        if concrete.size() == 0 {
            return Err(refusal("has no elements here"));
        }
        let number = |int: &Int| int.evaluate(at).unwrap_or_default();
        let stride = layout.stride().map(|stride| Stride::new(number(&stride.scale), stride.basis));
        let shape = layout.shape().map(number);
        let outer = concrete.swizzle().map(|(swizzle, base)| format!("{swizzle} o {base} o "));
        let mut bases: Vec<_> = concrete.modes().iter().map(|mode| mode.basis).collect();
        bases.retain(|basis| !basis.is_scalar());
        bases.sort_by(|one, other| one.path().cmp(other.path()));
        bases.dedup();
        let data = Data {
            text: format!("{}{shape}:{stride}", outer.unwrap_or_default()),
            size: concrete.size(),
            range: range(&concrete),
            is_injective: concrete.is_injective(),
            inverse: Inverse::new(&concrete),
            concrete,
            shape,
            bases,
        };
        Ok(Self { data: Arc::new(data), element_bits: None, shared_start: None })
    }

    /// The column-major layout of a matrix.
    pub(super) fn matrix([rows, columns]: [i128; 2]) -> Option<Self> {
        let modes = Tree::flat([Mode::new(rows, 1), Mode::new(columns, rows)]);
        Self::new(&Layout::from_modes(modes).ok()?, &Assignment::default()).ok()
    }

    pub(crate) fn of_elements(self, element_bits: Option<u32>) -> Self {
        Self { element_bits, ..self }
    }

    pub(crate) fn in_shared_memory(self, start: i128) -> Self {
        Self { shared_start: Some(start), ..self }
    }

    /// The byte in which the element at `offset` starts. Elements of unknown type count as a word.
    fn byte(&self, offset: i128) -> i128 {
        self.shared_start.unwrap_or(0) + (offset * i128::from(self.element_bits.unwrap_or(32))).div_euclid(8)
    }

    pub(super) fn bank(&self, offset: i128) -> i128 {
        bank_of(self.byte(offset))
    }

    pub(crate) fn text(&self) -> &str {
        &self.data.text
    }

    pub(crate) fn size(&self) -> i128 {
        self.data.size
    }

    pub(super) fn concrete(&self) -> &Concrete {
        &self.data.concrete
    }

    pub(super) fn at(&self, index: i128) -> i128 {
        self.data.concrete.at(index)
    }

    /// The least and the greatest offset. For a large swizzled layout they are bounds.
    pub(super) fn range(&self) -> (i128, i128) {
        self.data.range
    }

    pub(super) fn bases(&self) -> &[Basis] {
        &self.data.bases
    }

    /// The characters in the longest offset.
    pub(super) fn label_length(&self) -> usize {
        digits(self.range().0).max(digits(self.range().1))
    }

    /// Up to `limit` indices that map to `offset`, and whether there is no other.
    pub(super) fn indices_at(&self, offset: i128, limit: usize) -> (Vec<i128>, bool) {
        self.data.inverse.indices(offset, limit)
    }

    pub(crate) fn index_at(&self, offset: i128) -> Option<i128> {
        self.indices_at(offset, 1).0.pop()
    }

    pub(super) fn may_alias(&self) -> bool {
        self.data.is_injective != Some(true)
    }

    /// Whether two elements are known to lie at `offset`.
    pub(super) fn is_aliased(&self, offset: i128) -> bool {
        self.may_alias() && self.indices_at(offset, 2).0.len() > 1
    }

    /// The size of each top-level mode.
    pub(crate) fn extents(&self) -> Vec<i128> {
        self.data.shape.items().iter().map(|mode| mode.leaves().product()).collect()
    }

    /// The layout of its other top-level modes.
    pub(super) fn without_first_mode(&self) -> Option<Self> {
        let skipped = self.data.shape.items().first()?.leaves().count();
        let modes =
            self.concrete().modes().iter().skip(skipped).map(|mode| Mode::new(mode.extent, mode.stride));
        Self::new(&Layout::from_modes(Tree::flat(modes)).ok()?, &Assignment::default()).ok()
    }

    /// The offset of coordinate `at` of one top-level mode, whose last leaf runs on.
    pub(super) fn offset_of_mode(&self, mode: usize, mut at: i128) -> i128 {
        let counts = self.data.shape.items().iter().map(|mode| mode.leaves().count());
        let (skipped, count) = (counts.clone().take(mode).sum(), counts.clone().nth(mode).unwrap_or(0));
        let leaves = self.concrete().modes().iter().skip(skipped).take(count).enumerate();
        leaves.fold(0, |offset, (number, leaf)| {
            let digit = if number + 1 == count { at } else { at.rem_euclid(leaf.extent) };
            at = at.div_euclid(leaf.extent);
            offset.saturating_add(digit.saturating_mul(leaf.stride))
        })
    }

    /// Top-level modes `from..to` as one direction, with a border wherever a nested mode ends.
    pub(super) fn axis(&self, modes: std::ops::Range<usize>) -> Axis {
        let weight = self.extents().iter().take(modes.start).product();
        let leaves = self.data.shape.items().iter().take(modes.end).skip(modes.start).flat_map(Tree::leaves);
        let mut extent = 1;
        let mut borders: Vec<_> = leaves
            .map(|leaf| {
                extent *= leaf;
                extent
            })
            .collect();
        borders.dedup();
        borders.pop();
        Axis::new(extent, weight).with_borders(borders)
    }

    /// Every element in one grid: mode 0 down, and the others across. A lone mode runs in lines, of
    /// `line` cells or a little fewer if that makes them equally long.
    pub(super) fn fold(&self, line: i128) -> Fold {
        match self.extents().len() {
            0 | 1 if self.size() <= line => {
                Fold { axes: [self.axis(0..1), Axis::new(1, self.size())], base: 0, size: self.size() }
            }
            0 | 1 => {
                let even = (line / 2 + 1..=line).rev().find(|width| self.size() % width == 0);
                Fold::wrapped(self.size(), even.unwrap_or(line))
            }
            rank => Fold { axes: [self.axis(1..rank), self.axis(0..1)], base: 0, size: self.size() },
        }
    }

    /// The first index whose offset is outside `least..=most`.
    pub(super) fn first_outside(&self, least: i128, most: i128) -> Option<i128> {
        let outside = |index: &i128| !(least..=most).contains(&self.at(*index));
        if self.concrete().swizzle().is_some() {
            let tail = (self.size() - SMALL).max(SMALL)..self.size();
            return (0..self.size().min(SMALL)).chain(tail).find(outside);
        }
        // From the slowest mode down, take the least coordinate from which the faster ones still get there.
        let first_beyond = |sign: i128, limit: i128| {
            let gain = |mode: &FlatMode| (mode.extent - 1) * (sign * mode.stride).max(0);
            let mut reach: i128 = self.concrete().modes().iter().map(gain).sum();
            let (mut missing, mut index) = (sign * limit + 1, 0);
            for mode in self.concrete().modes().iter().rev() {
                reach -= gain(mode);
                let stride = (sign * mode.stride).max(1);
                let coordinate = ((missing - reach + stride - 1) / stride).clamp(0, mode.extent - 1);
                missing -= coordinate * sign * mode.stride;
                index = index * mode.extent + coordinate;
            }
            index
        };
        [first_beyond(1, most), first_beyond(-1, least)].into_iter().filter(outside).min()
    }
}

fn range(concrete: &Concrete) -> (i128, i128) {
    let reaches = || concrete.modes().iter().map(|mode| (mode.extent - 1) * mode.stride);
    let plain = (reaches().filter(|&reach| reach < 0).sum(), reaches().filter(|&reach| reach > 0).sum());
    match concrete.swizzle() {
        None => plain,
        Some(_) if concrete.size() <= SMALL => {
            concrete.offsets().fold((i128::MAX, i128::MIN), |(least, most), at| (least.min(at), most.max(at)))
        }
        Some((swizzle, base)) => {
            let below = swizzle.target_mask() | ((1 << swizzle.target_mask().max(1).ilog2()) - 1);
            ((plain.0 + base) & !below, (plain.1 + base) | below)
        }
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub fn map(text: &str) -> Map {
        Map::new(&text.parse().unwrap(), &Assignment::default()).unwrap()
    }

    fn random_map(random: &mut fastrand::Rng) -> Map {
        let rank = random.usize(1..5);
        let swizzled = random.u8(..4) == 0;
        let mut list = |from: i32, to: i32| {
            (0..rank).map(|_| random.i32(from..to).to_string()).collect::<Vec<_>>().join(",")
        };
        let (outer, least) = if swizzled { ("Sw<2,1,2> o 3 o ", 0) } else { ("", -9) };
        map(&format!("{outer}({}):({})", list(1, 5), list(least, 20)))
    }

    #[test]
    fn answers_agree_with_enumeration() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..400 {
            let map = random_map(&mut random);
            let offsets: Vec<_> = map.concrete().offsets().collect();
            let (least, most) = (*offsets.iter().min().unwrap(), *offsets.iter().max().unwrap());
            assert_eq!(map.range(), (least, most), "{}", map.text());
            for offset in least - 2..most + 2 {
                let expected: Vec<_> = (0..map.size()).filter(|&index| map.at(index) == offset).collect();
                assert_eq!(map.indices_at(offset, 1000), (expected, true), "{} at {offset}", map.text());
            }
            let allowed = random.i128(least - 1..=least + 3)..=random.i128(least..=most + 1);
            let expected = (0..map.size()).find(|&index| !allowed.contains(&map.at(index)));
            assert_eq!(
                map.first_outside(*allowed.start(), *allowed.end()),
                expected,
                "{} {allowed:?}",
                map.text()
            );
        }
    }

    #[test]
    fn a_huge_layout_is_inverted_from_its_structure() {
        let map = map("(1048576,1048576):(1048580,1)");
        assert_eq!(map.indices_at(7 * 1048580 + 9, 5), (vec![7 + (9 << 20)], true));
        assert_eq!(map.indices_at(1048578, 5), (vec![], true));
    }
}
