//! Composition as the toolchains compute it.
//!
//! Each mode of B is laid over A on its own, and they never ask whether B's modes interact.
//! [`super::judge`] says when the result is wrong.

use super::algebra::Outcome;
use super::coalesce::{Knowledge, Modes, coalesced, merged, unwrapped};
use super::walk::{Meeting, walk};
use super::{Algebra, Basis, Dialect, Error, Layout, Mode, Refusal, Stride, Subject, Swizzle, Swizzled};
use super::{Tile, Tiler, Tree, Verdict, judge};
use crate::num::Assignment;

/// A∘B as a toolchain with that knowledge computes it, telling `watch` of each step and of the part
/// of A that it is in.
pub(super) fn compose(
    outer: &Layout,
    inner: &Layout,
    knowledge: Knowledge,
    watch: &mut impl FnMut(Basis, Meeting<'_>),
) -> Result<Result<Layout, Refusal>, Error> {
    let whole = merged(outer.modes().leaves(), knowledge);
    let modes = inner.modes().try_expand(&mut |mode| {
        if mode.stride.basis.is_scalar() {
            return compose_mode(&whole, mode, knowledge, watch).map_err(Ok);
        }
        let part = merged(part_along(outer, mode.stride.basis).map_err(Err)?.leaves(), knowledge);
        if knowledge == Knowledge::Static(Dialect::Dsl) && !mode.extent.is_static() {
            return Err(Ok(Refusal::RuntimeInDsl("the extent of a mode with a coordinate stride")));
        }
        compose_mode(&part, mode, knowledge, watch).map_err(Ok)
    });
    match modes {
        Ok(modes) => Layout::from_modes(modes).map(Ok),
        Err(failure) => failure.map(Err),
    }
}

/// The mode of `outer` that a stride with this basis moves in.
pub(super) fn part_along(outer: &Layout, basis: Basis) -> Result<&Tree<Mode>, Error> {
    basis.path().try_fold(outer.modes(), |modes, at| modes.get(&[at]))
}

fn compose_mode(
    outer: &[Mode],
    mode: &Mode,
    knowledge: Knowledge,
    watch: &mut impl FnMut(Basis, Meeting<'_>),
) -> Result<Tree<Mode>, Refusal> {
    let Some((last, earlier)) = outer.split_last().filter(|_| !mode.stride.is_zero()) else {
        return Ok(Tree::Leaf(Mode::new(&mode.extent, 0)));
    };
    // A run-time stride whose sign nothing shows is taken to be positive.
    let is_reversed = mode.stride.scale.range().hi() < 0;
    let signed =
        |stride: Stride| if is_reversed { Stride::new(-&stride.scale, stride.basis) } else { stride };
    let (mut pieces, mut has_tail) = (Modes::new(), false);
    let (count, stride) = (mode.extent.clone(), signed(mode.stride.clone()).scale);
    let watch = &mut |meeting: Meeting<'_>| watch(mode.stride.basis, meeting);
    walk(
        earlier.iter().map(|mode| &mode.extent),
        count,
        stride,
        is_reversed,
        watch,
        &mut |at, extent, by| {
            has_tail = at == earlier.len();
            pieces.push(Mode { extent, stride: signed(earlier.get(at).unwrap_or(last).stride.times(&by)) });
        },
    )?;
    let is_coalesced = knowledge == Knowledge::Static(Dialect::Dsl) && has_tail && pieces.len() > 1;
    Ok(if is_coalesced { coalesced(&pieces, Dialect::Dsl) } else { unwrapped(&pieces) })
}

/// Whether some layout equals `outer`∘`inner` and has `inner`'s shape, perhaps nested more finely. `None`
/// if that depends on run-time values.
///
/// ```
/// use stridewise_core::layout::{Layout, is_composable};
///
/// let (a, b): (Layout, Layout) = ("(4,4):(3,5)".parse()?, "20:3".parse()?);
/// assert_eq!(is_composable(&a, &b), Some(false));
/// assert_eq!(is_composable(&b, &a), Some(true));
/// # Ok::<(), stridewise_core::layout::Error>(())
/// ```
pub fn is_composable(outer: &Layout, inner: impl Into<Tiler>) -> Option<bool> {
    let mut algebra = Algebra::new(Dialect::Exact);
    match algebra.composition(outer, inner) {
        Ok(_) => {
            let is_settled = |report: &std::sync::Arc<super::Report>| {
                report.lawful.is_some()
                    || report.refutation().is_some_and(|wrong| wrong.scope == super::Scope::Harmless)
            };
            algebra.reports().iter().all(is_settled).then_some(true)
        }
        Err(Error::Refused(report)) => report.refutation().map(|_| false),
        Err(Error::Mismatch(_)) => Some(false),
        Err(_) => None,
    }
}

impl Algebra {
    /// The layout R with R(i) = `outer`(`inner`(i)). A tuple composes mode by mode, and drops the modes of
    /// `outer` that it has no entry for.
    pub fn composition(&mut self, outer: &Layout, inner: impl Into<Tiler>) -> Result<Layout, Error> {
        fn covered(modes: &Tree<Mode>, tiler: &Tiler) -> Tree<Mode> {
            match tiler {
                Tree::Leaf(_) => modes.clone(),
                Tree::Tuple(tiles) => {
                    Tree::tuple(modes.items().iter().zip(tiles.iter()).map(|(mode, of)| covered(mode, of)))
                }
            }
        }
        let tiler = inner.into();
        if let Tree::Leaf(Tile::Layout(inner)) = &tiler {
            if let Some(Swizzled { swizzle, offset, .. }) = inner.swizzled() {
                if offset.static_value() != Some(0) {
                    inner.require_plain("the right operand of a composition once it has an offset")?;
                }
                return self.composition(&self.composition_with_swizzle(outer, *swizzle)?, inner.plain());
            } else if outer.swizzled().is_none() {
                return self.compose(outer, inner);
            }
        }
        let whole = self.by_tile(outer, &tiler, &|algebra, outer, tile| match tile {
            // Only here does C++ give a tile of one element the stride 1.
            Tile::Extent(extent) if algebra.dialect() != Dialect::Dsl => {
                algebra.compose(outer, &Layout::leaf(extent, 1))
            }
            _ => algebra.compose(outer, &tile.layout()?),
        })?;
        match tiler {
            Tree::Leaf(_) => Ok(whole),
            Tree::Tuple(_) => whole.with_modes(covered(whole.modes(), &tiler)),
        }
    }

    /// `outer`∘`swizzle`, as another swizzle applied after `outer`. That exists only where `outer` moves
    /// both of the swizzle's fields as wholes.
    pub(crate) fn composition_with_swizzle(&self, outer: &Layout, swizzle: Swizzle) -> Result<Layout, Error> {
        outer.require_plain("the left operand of a swizzle")?;
        let moved = outer.concrete(&Assignment::default()).and_then(|map| {
            let moved = Swizzle::from_masks(map.at(swizzle.source_mask()), map.at(swizzle.target_mask()))?;
            let agrees = |index| map.at(swizzle.apply(index)) == moved.apply(map.at(index));
            (0..map.size().min(1 << 16)).all(agrees).then_some(moved)
        });
        let missing = || Error::Invalid(format!("`{outer}` after `{swizzle}` is not a swizzled layout"));
        Ok(outer.with_swizzle(Swizzled::new(moved.ok_or_else(missing)?, 0)))
    }

    /// One composition of two plain layouts, with its report.
    pub(super) fn compose(&mut self, outer: &Layout, inner: &Layout) -> Result<Layout, Error> {
        let mut outcome = judge::composition(outer, inner, self.dialect())?;
        if self.dialect() == Dialect::Exact
            && outcome.verdict == Verdict::Proved
            && inner.has_coordinate_strides()
            && let Err(refusal) = compose(outer, inner, Knowledge::Static(Dialect::Dsl), &mut |_, _| {})?
        {
            outcome = Outcome::refused(outcome, refusal);
        }
        self.record(Subject::Composition { outer: outer.clone(), inner: inner.clone() }, outcome)
    }
}

impl Tile {
    /// The coordinates that the tile takes. `_` takes no part, so it counts as `1:0`.
    pub(super) fn layout(&self) -> Result<Layout, Error> {
        match self {
            Tile::Keep => Ok(Layout::unit()),
            Tile::Extent(extent) => Layout::compact(&Tree::Leaf(extent.clone())),
            Tile::Layout(layout) => layout.require_plain("a tile").map(|()| layout.clone()),
        }
    }
}
