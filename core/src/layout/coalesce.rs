//! Merging neighbouring modes that continue one another, and dropping those of extent 1.

use smallvec::SmallVec;

use super::construct::compact_strides;
use super::{Algebra, Dialect, Error, IntTuple, Layout, Mode, Tree};
use crate::num::Int;

pub(super) type Modes = SmallVec<[Mode; 4]>;

/// What may be relied on in deciding that one mode continues another.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Knowledge {
    /// Only what that toolchain knows at compile time.
    Static(Dialect),
    /// Everything that the code shows of run-time values too.
    Values,
}

impl Knowledge {
    fn is_unit(self, mode: &Mode) -> bool {
        mode.is_unit() || (self == Self::Values && mode.extent.known() == Some(1))
    }

    fn continues(self, first: &Mode, next: &Mode) -> bool {
        if first.stride.basis != next.stride.basis {
            return false;
        }
        let Self::Static(dialect) = self else {
            return (&first.extent * &first.stride.scale).equals(&next.stride.scale) == Some(true);
        };
        let end = match (first.extent.static_value(), first.stride.scale.static_value()) {
            (Some(extent), Some(stride)) => extent.checked_mul(stride),
            (None, Some(0)) if dialect != Dialect::Dsl => Some(0),
            _ => None,
        };
        next.extent.is_static() && end.is_some() && end == next.stride.scale.static_value()
    }
}

/// The leaves with neighbours merged. A last mode of extent 1 stays, as it says how the layout runs on.
pub(super) fn merged<'a>(leaves: impl IntoIterator<Item = &'a Mode>, knowledge: Knowledge) -> Modes {
    let mut modes = Modes::new();
    for mode in leaves {
        if modes.last().is_some_and(|last| knowledge.is_unit(last)) {
            modes.pop();
        }
        match modes.last_mut() {
            Some(last) if knowledge.continues(last, mode) => last.extent = &last.extent * &mode.extent,
            _ => modes.push(mode.clone()),
        }
    }
    modes
}

/// The fewest flat modes that give the same function: a leaf if there is only one.
pub(super) fn coalesced<'a>(leaves: impl IntoIterator<Item = &'a Mode>, dialect: Dialect) -> Tree<Mode> {
    let mut modes = merged(leaves, Knowledge::Static(dialect));
    if modes.last().is_some_and(Mode::is_unit) {
        modes.pop();
    }
    unwrapped(&modes)
}

/// No modes as `1:0`, one as a leaf, and more as a tuple.
pub(super) fn unwrapped(modes: &[Mode]) -> Tree<Mode> {
    match modes {
        [] => Tree::Leaf(Mode::unit()),
        [mode] => Tree::Leaf(mode.clone()),
        _ => Tree::flat(modes.iter().cloned()),
    }
}

impl IntTuple {
    /// CuTe's `coalesce` of a shape: neighbours that are both static, or both not, are multiplied.
    pub(crate) fn coalesce(&self) -> Self {
        let mut extents: Vec<Int> = Vec::new();
        for extent in self.leaves() {
            match extents.last_mut() {
                Some(last) if last.is_static() == extent.is_static() => *last = &*last * extent,
                _ => extents.push(extent.clone()),
            }
        }
        if extents.len() > 1 { Tree::flat(extents) } else { Tree::Leaf(Int::product(extents)) }
    }
}

impl Algebra {
    /// The same function with the fewest modes that the toolchain can see to be enough.
    ///
    /// ```
    /// use stridewise_core::layout::Algebra;
    ///
    /// let merged = Algebra::default().coalesce(&"(2,(1,6)):(1,(6,2))".parse()?)?;
    /// assert_eq!(merged.to_string(), "12:1");
    /// # Ok::<(), stridewise_core::layout::Error>(())
    /// ```
    pub fn coalesce(&self, layout: &Layout) -> Result<Layout, Error> {
        self.coalesce_by(layout, &Tree::Leaf(()))
    }

    /// Coalesces each mode that is a leaf of `profile`, on its own.
    pub fn coalesce_by<T>(&self, layout: &Layout, profile: &Tree<T>) -> Result<Layout, Error> {
        fn by_profile<T>(
            modes: &Tree<Mode>,
            profile: &Tree<T>,
            dialect: Dialect,
        ) -> Result<Tree<Mode>, Error> {
            match profile {
                Tree::Leaf(_) => Ok(coalesced(modes.leaves(), dialect)),
                Tree::Tuple(_) => modes.by_mode(profile, "profile", |mode, of| by_profile(mode, of, dialect)),
            }
        }
        layout.with_modes(by_profile(layout.modes(), profile, self.dialect())?)
    }

    /// The layout without its modes of stride 0, coalesced.
    pub fn filter(&self, layout: &Layout) -> Result<Layout, Error> {
        self.coalesce(&layout.filter_zeros())
    }

    /// The layout of the indices that only move along modes of stride 0.
    pub fn nullspace(&self, layout: &Layout) -> Result<Layout, Error> {
        let weights = compact_strides(&layout.shape(), Int::fixed(1));
        let modes = layout.modes().leaves().zip(weights.leaves()).filter(|(mode, _)| mode.stride.is_zero());
        let modes: Modes = modes.map(|(mode, weight)| Mode::new(&mode.extent, weight)).collect();
        Layout::from_modes(unwrapped(&modes))
    }
}
