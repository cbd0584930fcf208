//! The complement: the layout that fills the gaps between another's offsets and then repeats the whole.
//!
//! With its modes sorted by stride, `(4,2):(1,8)` leaves room for 8/4 copies of the first mode before the
//! second starts, and ends at 16. Its complement in 32 is `(2,2):(4,16)`.

use super::algebra::Outcome;
use super::coalesce::{Modes, coalesced};
use super::concrete::{Collision, collision, flatten, offset_along};
use super::construct::compact_strides;
use super::judge::{examine, unproved};
use super::{Algebra, Basis, Cause, Condition, Dialect, Error, FlatMode, IntTuple, Layout, Mode, Refusal};
use super::{Refutation, Scope, Stride, Subject, Tree, Verdict};
use crate::num::{Assignment, Int};

/// What a complement is for, which decides whether gaps that it cannot fill matter.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Itself,
    /// The elements in a gap belong to no tile.
    Divide,
    /// Gaps are padding.
    Product,
}

impl Algebra {
    /// The layout that, beside `layout`, covers the offsets below `cotarget`; by default, its cosize.
    ///
    /// ```
    /// use stridewise_core::layout::{Algebra, Tree};
    ///
    /// let rest = Algebra::default().complement(&"(4,2):(1,8)".parse()?, Some(&Tree::Leaf(32.into())))?;
    /// assert_eq!(rest.to_string(), "(2,2):(4,16)");
    /// # Ok::<(), stridewise_core::layout::Error>(())
    /// ```
    pub fn complement(&mut self, layout: &Layout, cotarget: Option<&IntTuple>) -> Result<Layout, Error> {
        layout.require_plain("the operand of a complement")?;
        match cotarget {
            Some(cotarget) => self.complement_for(Purpose::Itself, layout, cotarget),
            None => self.complement_for(Purpose::Itself, layout, &self.filter(layout)?.coshape()),
        }
    }

    pub(super) fn complement_for(
        &mut self,
        purpose: Purpose,
        layout: &Layout,
        cotarget: &IntTuple,
    ) -> Result<Layout, Error> {
        if layout.has_coordinate_strides() {
            return self.complement_by_axis(purpose, layout, cotarget);
        }
        let dialect = self.dialect();
        let filtered = self.filter(layout)?;
        let mut modes: Modes = filtered.modes().leaves().cloned().collect();
        modes.sort_by_key(|mode| mode.stride.scale.known());
        let can_sort = modes.len() == 1 || modes.iter().all(|mode| mode.stride.scale.is_static());
        // The DSL looks at the strides before it drops the modes that do not matter.
        let dsl_cannot_sort = dialect == Dialect::Dsl
            && layout.modes().leaves().nth(1).is_some()
            && layout.modes().leaves().any(|mode| !mode.stride.scale.is_static());
        let result = fill(&modes, cotarget, dialect);
        let check = |at: &Assignment| check(layout, purpose, &cotarget.product(), at);
        let verdict = match check(&Assignment::default()) {
            Some(verdict) => verdict,
            None if can_sort => examine([layout], conditions(&modes, purpose), check),
            None => Verdict::Undecided(Vec::new()),
        };
        let is_wrong = matches!(&verdict, Verdict::Refuted(wrong) if wrong.scope == Scope::Certain);
        let toolchain = match result {
            _ if !can_sort || dsl_cannot_sort => Err(Refusal::Runtime("the strides")),
            // Only when asked for the complement itself does the DSL return one with an extent of 0.
            _ if leaves_no_room(&modes) && (dialect, purpose) != (Dialect::Dsl, Purpose::Itself) => {
                Err(Refusal::NotInjective)
            }
            Err(_) if is_wrong => Err(Refusal::NotInjective),
            result => Ok(result?),
        };
        let lawful = match (&toolchain, &verdict) {
            (Ok(result), Verdict::Proved) => Some(result.clone()),
            (Ok(_), _) if !is_wrong => None,
            _ => by_magnitudes(layout, purpose, cotarget),
        };
        let subject = Subject::Complement { layout: layout.clone(), cotarget: cotarget.clone() };
        self.record(subject, Outcome { toolchain, lawful, verdict })
    }

    /// One mode for each mode of `cotarget`: the complement of what `layout` does along that axis.
    fn complement_by_axis(
        &mut self,
        purpose: Purpose,
        layout: &Layout,
        cotarget: &IntTuple,
    ) -> Result<Layout, Error> {
        let components = layout.components()?;
        cotarget.get(&[components.len().saturating_sub(1)])?;
        let modes = cotarget.items().iter().enumerate().map(|(axis, target)| {
            let rest =
                self.complement_for(purpose, components.get(axis).unwrap_or(&Layout::unit()), target)?;
            rest.modes().try_expand(&mut |Mode { extent, stride }| {
                let path: Vec<_> = [axis].into_iter().chain(stride.basis.path()).collect();
                let basis = if stride.is_zero() { Basis::SCALAR } else { Basis::new(&path)? };
                Ok(Tree::Leaf(Mode::new(extent, Stride::new(&stride.scale, basis))))
            })
        });
        Layout::from_modes(Tree::try_tuple(modes)?)
    }
}

impl Layout {
    /// For coordinate strides: one layout for each top-level axis, with stride 0 along the others.
    pub(super) fn components(&self) -> Result<Vec<Self>, Error> {
        if self.modes().leaves().any(|mode| mode.stride.basis.is_scalar() && !mode.stride.is_zero()) {
            return Err(Error::Invalid(format!("`{self}` mixes integer and coordinate strides")));
        }
        let last = self.modes().leaves().filter_map(|mode| mode.stride.basis.path().next()).max();
        let component = |axis| {
            Layout::from_modes(self.modes().map(|mode| match mode.stride.basis.split_first() {
                Some((first, rest)) if first == axis => {
                    Mode::new(&mode.extent, Stride::new(&mode.stride.scale, rest))
                }
                _ => Mode::new(&mode.extent, 0),
            }))
        };
        (0..last.map_or(0, |last| last + 1)).map(component).collect()
    }

    /// The same layout with every entry static, if the code gives all their values.
    pub(super) fn with_known_values(&self) -> Option<Self> {
        let fixed = |Mode { extent, stride }: &Mode| {
            let (extent, scale) = extent.known().zip(stride.scale.known()).ok_or(())?;
            Ok::<_, ()>(Tree::Leaf(Mode::new(extent, Stride::new(scale, stride.basis))))
        };
        self.with_modes(self.modes().try_expand(&mut { fixed }).ok()?).ok()
    }
}

/// The complement of modes that are sorted by stride.
fn fill(sorted: &[Mode], cotarget: &IntTuple, dialect: Dialect) -> Result<Layout, Error> {
    let (mut modes, mut end) = (Modes::new(), Int::fixed(1));
    if sorted.iter().all(|mode| mode.stride.is_zero()) {
        return Layout::compact(&cotarget.coalesce());
    }
    for Mode { extent, stride } in sorted {
        modes.push(Mode::new(stride.scale.div_trunc(&end), &end));
        end = &stride.scale * extent;
    }
    let repeats = cotarget.ceil_div(&Tree::Leaf(end.clone()))?.coalesce();
    let strides = compact_strides(&repeats, end);
    modes.extend(repeats.leaves().zip(strides.leaves()).map(|(extent, stride)| Mode::new(extent, stride)));
    Layout::from_modes(coalesced(&modes, dialect))
}

/// Whether the toolchain can see that a mode starts before the previous one ends.
fn leaves_no_room(sorted: &[Mode]) -> bool {
    sorted.array_windows().any(|[first, next]| {
        next.stride.scale.div_trunc(&first.extent * &first.stride.scale).static_value() == Some(0)
    })
}

fn conditions(sorted: &[Mode], purpose: Purpose) -> Vec<Condition> {
    let between = |[first, next]: &[Mode; 2]| {
        let (end, start) = (&first.extent * &first.stride.scale, next.stride.scale.clone());
        if purpose == Purpose::Divide {
            Condition::Divides(end, start)
        } else {
            Condition::AtMost(end, start)
        }
    };
    unproved(sorted.array_windows().map(between).collect())
}

/// Whether the layout, with these values, has a complement that the toolchains' method finds.
fn check(layout: &Layout, purpose: Purpose, cotarget: &Int, at: &Assignment) -> Option<Verdict> {
    let all = flatten(layout.modes().leaves(), at)?;
    let mut modes = all.clone();
    modes.retain(|mode| mode.extent > 1 && mode.stride != 0);
    modes.sort_by_key(|mode| mode.stride.abs());
    let pair = |mode: &FlatMode| (mode.extent, mode.stride);
    let refuted = |cause, scope| Some(Verdict::Refuted(Refutation::new(cause, None, scope)));
    let end = |mode: &FlatMode| mode.extent * mode.stride.abs();
    if let Some([first, next]) = modes.array_windows().find(|[first, next]| next.stride.abs() < end(first)) {
        let cause = overlap(&all).unwrap_or(Cause::Interleaved(pair(first), pair(next)));
        return refuted(cause, Scope::Certain);
    }
    if let Some(mode) = modes.iter().find(|mode| mode.stride < 0) {
        return refuted(Cause::NegativeStride(mode.stride), Scope::Certain);
    }
    if let Some([first, next]) = modes.array_windows().find(|[first, next]| next.stride % end(first) != 0) {
        let missing = next.stride - next.stride % end(first);
        if purpose != Purpose::Product && cotarget.evaluate(at).is_none_or(|size| missing < size) {
            let scope = if purpose == Purpose::Divide { Scope::Likely } else { Scope::Harmless };
            return refuted(Cause::Gap(pair(first), pair(next), missing), scope);
        }
    }
    Some(Verdict::Proved)
}

/// Two indices that share an offset without moving along a mode of stride 0.
pub(super) fn overlap(modes: &[FlatMode]) -> Option<Cause> {
    // Each broadcast mode gets an axis of its own, where it keeps its place in the index but meets nothing.
    let apart = |(at, mode): (usize, &FlatMode)| match mode.stride {
        0 => FlatMode { stride: 1, basis: Basis::new(&[at / 128, at % 128]).unwrap_or_default(), ..*mode },
        _ => *mode,
    };
    match collision(&modes.iter().enumerate().map(apart).collect::<Vec<_>>()) {
        Collision::At(first, second) => {
            let offset = offset_along(modes, first, Basis::SCALAR);
            Some(Cause::Collision { indices: (first, second), offset })
        }
        _ => None,
    }
}

/// The complement from the entries' values and the strides' magnitudes, if that one is lawful.
fn by_magnitudes(layout: &Layout, purpose: Purpose, cotarget: &IntTuple) -> Option<Layout> {
    let known = layout.with_known_values()?;
    let forward = known.modes().map(|mode| Mode::new(&mode.extent, mode.stride.scale.abs()));
    let forward = Layout::from_modes(forward).ok()?;
    match check(&forward, purpose, &cotarget.product(), &Assignment::default())? {
        Verdict::Refuted(wrong) if wrong.scope == Scope::Certain => None,
        _ => {
            let mut modes: Modes = forward.filter_zeros().modes().leaves().cloned().collect();
            modes.retain(|mode| !mode.is_unit());
            modes.sort_by_key(|mode| mode.stride.scale.known());
            fill(&modes, cotarget, Dialect::Exact).ok()
        }
    }
}
