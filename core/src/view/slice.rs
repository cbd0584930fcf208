//! Slices: part of one axis of a tensor, as a view of the same memory.

use super::{Storage, Tensor};
use crate::layout::{Error, Layout, Mode, Stride, Swizzled, Tree};
use crate::num::Int;

/// How many slices of slices remember their parents. It bounds the recursion of dropping them.
const MAX_CHAIN: usize = 64;

/// Which part of which tensor a slice is.
#[derive(Clone, Debug)]
pub(crate) struct Slice {
    /// The tensor that was sliced.
    pub(crate) parent: Tensor,
    /// The top-level mode that was cut, from 0.
    pub(crate) axis: usize,
    /// The first coordinate taken, from 0.
    pub(crate) start: Int,
    /// How many coordinates are taken.
    pub(crate) count: Int,
    /// How far apart they are.
    pub(crate) step: Int,
    /// `start` times the axis's stride, in the type of those two.
    pub(crate) distance: Int,
}

impl Tensor {
    /// The view of `count` coordinates along `axis`, from `start` and `step` apart. The bounds are not checked.
    pub(crate) fn section(&self, axis: usize, start: &Int, count: &Int, step: &Int) -> Result<Tensor, Error> {
        if count.known().is_some_and(|count| count < 0) {
            return Err(Error::Invalid("the slice ends before it starts".into()));
        }
        let modes = self.layout().modes();
        let (cut, distance) = cut(modes.get(&[axis])?, start, count, step)?;
        let modes = if modes.as_leaf().is_some() { cut } else { modes.replace(axis, &cut)? };
        let layout = self.layout().with_modes(modes)?;
        let (storage, layout): (Storage, Layout) = match layout.swizzled() {
            // A swizzle does not commute with a move, so the move goes under it.
            Some(outer) => {
                let moved = Swizzled::new(outer.swizzle, &outer.offset + &distance.scale);
                (self.storage().clone(), layout.with_swizzle(moved))
            }
            None => (self.storage().advanced(&distance.to_tuple())?, layout),
        };
        let ancestors = std::iter::successors(self.sliced_from(), |slice| slice.parent.sliced_from());
        let parent = if ancestors.count() < MAX_CHAIN {
            self.clone()
        } else {
            self.with_layout(self.layout().clone())
        };
        let (start, count, step) = (start.clone(), count.clone(), step.clone());
        let slice = Slice { parent, axis, start, count, step, distance: distance.scale };
        Ok(self.derived(storage, layout).with_slice(slice))
    }
}

/// The part of `mode` that is taken, and how far on it starts.
fn cut(mode: &Tree<Mode>, start: &Int, count: &Int, step: &Int) -> Result<(Tree<Mode>, Stride), Error> {
    if let Tree::Leaf(leaf) = mode {
        return Ok((Tree::Leaf(Mode::new(count, leaf.stride.times(step))), leaf.stride.times(start)));
    }
    // Only whole runs of a nested mode's faster parts are still a layout.
    let Some((slowest, faster)) = mode.items().split_last() else {
        return Err(Error::Invalid("an empty mode cannot be sliced".into()));
    };
    let run = Int::product(faster.iter().flat_map(Tree::leaves).map(|leaf| &leaf.extent));
    let is_whole = |int: &Int| int.is_multiple_of(&run) == Some(true);
    if !(is_whole(start) && is_whole(count) && step.known() == Some(1)) {
        let run = run.formula();
        return Err(Error::Invalid(format!("this nested mode can be sliced only at multiples of {run}")));
    }
    let (cut, distance) = cut(slowest, &start.div_trunc(&run), &count.div_trunc(&run), step)?;
    Ok((mode.replace(faster.len(), &cut)?, distance))
}
