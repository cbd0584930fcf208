//! Whole tensors, as the way back from an address to a coordinate.

use smallvec::SmallVec;

use super::addresses::unit_of;
use super::{Sample, Script, Spot};
use crate::layout::{Swizzle, Tree};
use crate::view::Tensor;

/// One entry for each top-level mode.
pub(crate) type Coordinate = SmallVec<[i64; 4]>;

#[derive(Clone, Debug)]
struct Leaf {
    extent: i64,
    stride: i64,
    mode: usize,
    /// What one step adds to the coordinate of its mode.
    weight: i64,
}

#[derive(Clone, Debug)]
pub(super) struct View {
    pub(super) root: Tensor,
    /// Of its top-level modes. There are none if addresses cannot be told apart by coordinates.
    pub(super) extents: Vec<i64>,
    pub(super) is_guess: bool,
    /// The bytes of one element.
    pub(super) width: i64,
    start: i64,
    /// By falling stride.
    leaves: Vec<Leaf>,
}

impl View {
    pub(super) fn new(root: &Tensor, sample: &mut Sample) -> View {
        let width = root.element().map_or(1, |element| i64::from(element.bits() / 8).max(1));
        let opaque = View {
            root: root.clone(),
            extents: Vec::new(),
            is_guess: false,
            width,
            start: 0,
            leaves: Vec::new(),
        };
        opaque.clone().with_modes(sample).unwrap_or(opaque)
    }

    fn with_modes(mut self, sample: &mut Sample) -> Option<View> {
        let mut value = |int| i64::try_from(sample.value(int)?).ok();
        let start = self.root.pointer().map(|pointer| pointer.byte_offset());
        if let Some(start) = &start {
            self.start = value(&start.as_ref()?.0)?;
        }
        let modes: &Tree<_> = self.root.layout().modes();
        for (mode, tree) in modes.items().iter().enumerate() {
            let mut weight = 1i64;
            for leaf in tree.leaves() {
                let extent = value(&leaf.extent)?;
                let stride = if extent > 1 {
                    value(&leaf.stride.scale)?.checked_mul(unit_of(leaf.stride.basis)?)?
                } else {
                    0
                };
                self.leaves.extend((stride != 0).then_some(Leaf { extent, stride, mode, weight }));
                weight = weight.checked_mul(extent)?;
            }
            self.extents.push(weight);
        }
        self.is_guess = self.root.layout().integers().any(|int| sample.column(int).is_guess);
        self.leaves.sort_by_key(|leaf| -leaf.stride);
        let mut span = 0i64;
        for leaf in self.leaves.iter().rev() {
            if leaf.stride <= span {
                return None;
            }
            span = span.checked_add(leaf.stride.checked_mul(leaf.extent - 1)?)?;
        }
        (!self.leaves.is_empty()).then_some(self)
    }

    /// The swizzle of byte addresses that it applies, whether its pointer or its layout has it.
    pub(super) fn swizzle(&self) -> Option<Swizzle> {
        let of_layout = || self.root.layout().swizzled()?.swizzle.recast(8 * self.width as u32, 8).ok();
        self.root.pointer()?.swizzle.or_else(of_layout).filter(|swizzle| swizzle.bits() > 0)
    }

    /// Of the element at `byte` of the allocation, if the tensor has one there.
    pub(super) fn coordinate(&self, byte: i64) -> Option<Coordinate> {
        if self.leaves.is_empty() {
            return None;
        }
        // A swizzle undoes itself.
        let of_pointer = self.root.pointer().and_then(|pointer| pointer.swizzle);
        let byte = of_pointer.map_or(byte, |swizzle| swizzle.apply(byte.into()) as i64);
        let mut rest = byte.checked_sub(self.start)?.div_euclid(self.width);
        if let Some(outer) = self.root.layout().swizzled() {
            rest = (outer.swizzle.apply(rest.into()) - outer.offset.known()?) as i64;
        }
        let mut coordinate: Coordinate = smallvec::smallvec![0; self.extents.len()];
        for leaf in &self.leaves {
            let steps = rest.div_euclid(leaf.stride);
            if !(0..leaf.extent).contains(&steps) {
                return None;
            }
            coordinate[leaf.mode] += steps * leaf.weight;
            rest -= steps * leaf.stride;
        }
        (rest == 0).then_some(coordinate)
    }

    pub(super) fn spot(&self, script: &Script, byte: i64) -> Spot {
        Spot {
            name: script.name_of(&self.root),
            tensor: self.root.clone(),
            coordinate: self.coordinate(byte).map(|coordinate| coordinate.to_vec()),
            offset: byte.div_euclid(self.width),
        }
    }

    /// Whether the two cut the same tile out of memory, perhaps transposed or with other stages.
    pub(super) fn has_tile_of(&self, other: &View) -> bool {
        let tile = |view: &View| {
            let (first, second) = (*view.extents.first()?, *view.extents.get(1)?);
            Some((first.min(second), first.max(second), view.width, view.start))
        };
        tile(self).is_some() && tile(self) == tile(other)
    }
}

/// The views that have been met, each under a small number.
#[derive(Default)]
pub(super) struct Views(Vec<View>);

impl Views {
    pub(super) fn number(&mut self, part: &Tensor, sample: &mut Sample) -> u16 {
        // Two descriptors of one shape give equal tensors of coordinates.
        let is_it = |view: &View| match part.pointer() {
            Some(_) => view.root == *part.root(),
            None => view.root.is_identical(part.root()),
        };
        let known = self.0.iter().rposition(is_it);
        let at = known.unwrap_or_else(|| {
            self.0.push(View::new(part.root(), sample));
            self.0.len() - 1
        });
        at as u16
    }
}

impl std::ops::Index<u16> for Views {
    type Output = View;

    fn index(&self, number: u16) -> &View {
        &self.0[usize::from(number)]
    }
}
