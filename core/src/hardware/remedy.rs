//! The search for a swizzle or a padding under which none of a tile's accesses has a bank conflict.
//!
//! Every access is first taken back to the offsets that it would have with no swizzle. A candidate
//! then moves those offsets. It may only move whole vectors, so each access keeps its width.

use std::sync::Arc;

use super::banks::{ROW_BYTES, WarpAccess};
use crate::layout::{Layout, Mode, Stride, Swizzle, Swizzled};
use crate::num::{Assignment, gcd};
use crate::view::{Allocation, Tensor};

/// A tile in shared memory, as it was first laid over its pointer.
pub(crate) struct SharedTile {
    allocation: Arc<Allocation>,
    layout: Layout,
    pub(crate) element_bytes: u32,
    /// Where it starts in its allocation, and how many bytes its layout spans.
    start: u32,
    span: u32,
    /// Its present swizzle, of byte addresses.
    pub(crate) swizzle: Option<Swizzle>,
    pub(crate) is_swizzled_by_pointer: bool,
}

/// Another way to store a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Remedy {
    /// This swizzle of byte offsets, in place of any other.
    Swizzle(Swizzle),
    /// No swizzle, and `extra` unused bytes after every `pitch`.
    Padding { pitch: u32, extra: u32 },
}

impl SharedTile {
    /// `None` unless its layout is static and its elements are whole bytes.
    pub(crate) fn new(root: &Tensor) -> Option<Self> {
        let (pointer, layout, bits) = (root.pointer()?, root.layout(), root.element()?.bits());
        let is_simple =
            layout.is_static() && layout.modes().leaves().all(|mode| mode.stride.scale.range().lo() >= 0);
        let swizzle = match (layout.swizzled(), pointer.swizzle) {
            (None, swizzle) => swizzle,
            (Some(outer), None) if outer.offset.known() == Some(0) => {
                Some(outer.swizzle.recast(bits, 8).ok()?)
            }
            _ => return None,
        };
        let span = u32::try_from(layout.cosize().known()?.checked_mul((bits / 8).into())?).ok()?;
        let start = u32::try_from(pointer.byte_offset()?.0.evaluate(&Assignment::default())?).ok()?;
        let (element_bytes, is_swizzled_by_pointer) = (bits / 8, pointer.swizzle.is_some());
        (is_simple && bits >= 8 && bits.is_power_of_two() && (1..1 << 22).contains(&span)).then(|| Self {
            allocation: pointer.allocation.clone(),
            layout: layout.plain(),
            element_bytes,
            start,
            span,
            swizzle,
            is_swizzled_by_pointer,
        })
    }

    /// Whether `root` is this tile, or another view of it under the same swizzle.
    pub(crate) fn is_viewed_by(&self, root: &Tensor) -> bool {
        root.pointer().is_some_and(|pointer| Arc::ptr_eq(&pointer.allocation, &self.allocation))
            && Self::new(root).is_some_and(|other| (other.start, other.swizzle) == (self.start, self.swizzle))
    }

    /// The first swizzle and the least padding that free all `accesses` of conflicts, as far as there
    /// are any. Put a conflicting access first: most candidates are then dropped at once.
    pub(crate) fn remedies(&self, accesses: &[WarpAccess]) -> Vec<Remedy> {
        let widest =
            accesses.iter().map(|access| access.instruction.bytes()).fold(self.element_bytes, u32::max);
        let works = |remedy: &Remedy| accesses.iter().all(|access| self.after(*remedy, access).degree() <= 1);
        let swizzle = self.swizzles(widest).find(works);
        let padding = self.paddings(widest).into_iter().find(works);
        swizzle.into_iter().chain(padding).collect()
    }

    /// Every swizzle and padding that keeps vectors of `widest` bytes whole.
    pub(crate) fn candidates(&self, widest: u32) -> impl Iterator<Item = Remedy> {
        self.swizzles(widest).chain(self.paddings(widest))
    }

    /// Whether a swizzle leaves every element inside the tile.
    pub(crate) fn holds(&self, remedy: Remedy) -> bool {
        let Remedy::Swizzle(swizzle) = remedy else { return true };
        swizzle.bits() == 0 || self.span.is_multiple_of(1 << (swizzle.base() + swizzle.bits()))
    }

    /// Fewest bits first. The field that is flipped lies in the bank number, and must not take an
    /// offset past the tile's end.
    fn swizzles(&self, widest: u32) -> impl Iterator<Item = Remedy> {
        let (bank_end, end) = (ROW_BYTES.ilog2(), self.span.next_power_of_two().ilog2());
        (1..=5).flat_map(move |bits| {
            let bases = (widest.ilog2().max(2)..=bank_end - bits)
                .filter(move |base| self.span.is_multiple_of(1 << (base + bits)));
            let shifts =
                move |base: u32| (bits..=end.saturating_sub(base + bits)).map(move |shift| (base, shift));
            let swizzle =
                move |(base, shift): (u32, u32)| Swizzle::new(bits.into(), base.into(), shift.into()).ok();
            bases.flat_map(shifts).filter_map(swizzle).map(Remedy::Swizzle)
        })
    }

    /// The strides, in bytes, that the smaller strides stay within and the larger ones are multiples of.
    pub(crate) fn pitches(&self) -> Vec<u32> {
        let mut pitches = self.pitches_by_mode();
        pitches.retain(|&pitch| pitch > self.element_bytes);
        pitches.sort_unstable();
        pitches.dedup();
        pitches
    }

    fn pitches_by_mode(&self) -> Vec<u32> {
        let Some(concrete) = self.layout.concrete(&Assignment::default()) else { return Vec::new() };
        let modes = || concrete.modes().iter().filter(|mode| mode.extent > 1);
        let is_pitch = |&pitch: &i128| {
            let inside: i128 =
                modes().filter(|mode| mode.stride < pitch).map(|mode| (mode.extent - 1) * mode.stride).sum();
            inside < pitch && modes().all(|mode| mode.stride < pitch || gcd(mode.stride, pitch) == pitch)
        };
        modes()
            .map(|mode| mode.stride)
            .filter(is_pitch)
            .map(|pitch| pitch as u32 * self.element_bytes)
            .collect()
    }

    /// Least memory first.
    fn paddings(&self, widest: u32) -> Vec<Remedy> {
        let mut pairs: Vec<(u32, u32)> = self
            .pitches_by_mode()
            .into_iter()
            .filter(|pitch| pitch.is_multiple_of(widest))
            .flat_map(|pitch| {
                (0..=pitch.min(ROW_BYTES - 1)).step_by(widest as usize).map(move |extra| (pitch, extra))
            })
            .collect();
        pairs.sort_by_key(|&(pitch, extra)| self.span.div_ceil(pitch) * extra);
        pairs.into_iter().map(|(pitch, extra)| Remedy::Padding { pitch, extra }).collect()
    }

    /// What `access` becomes.
    pub(crate) fn after(&self, remedy: Remedy, access: &WarpAccess) -> WarpAccess {
        access.moved(|at| self.moved(self.swizzled(self.swizzle, at), remedy))
    }

    /// Where the element at `offset` of the unswizzled layout starts: under `remedy`, or as it is.
    pub(crate) fn byte(&self, offset: i128, remedy: Option<Remedy>) -> u32 {
        let plain = self.start.wrapping_add(offset as u32 * self.element_bytes);
        remedy.map_or_else(|| self.swizzled(self.swizzle, plain), |remedy| self.moved(plain, remedy))
    }

    fn moved(&self, plain: u32, remedy: Remedy) -> u32 {
        match remedy {
            Remedy::Swizzle(swizzle) => self.swizzled(Some(swizzle), plain),
            Remedy::Padding { pitch, extra } => {
                plain.wrapping_add(plain.saturating_sub(self.start) / pitch * extra)
            }
        }
    }

    /// A pointer's swizzle counts from the start of the allocation, and a layout's from the tile's.
    fn swizzled(&self, swizzle: Option<Swizzle>, at: u32) -> u32 {
        let origin = if self.is_swizzled_by_pointer { 0 } else { self.start };
        swizzle
            .map_or(at, |swizzle| (swizzle.apply(at.wrapping_sub(origin).into()) as u32).wrapping_add(origin))
    }

    /// The tile's layout under `remedy`, with a swizzle in the units of the present one: bytes on a
    /// pointer, and otherwise elements.
    pub(crate) fn layout_after(&self, remedy: Remedy) -> Option<Layout> {
        match remedy {
            Remedy::Swizzle(swizzle) => {
                let unit = if self.is_swizzled_by_pointer { 1 } else { self.element_bytes };
                Some(self.layout.with_swizzle(Swizzled::new(swizzle.recast(8, 8 * unit).ok()?, 0)))
            }
            Remedy::Padding { pitch, extra } => {
                let [pitch, extra] = [pitch, extra].map(|bytes| i128::from(bytes / self.element_bytes));
                let padded = |mode: &Mode| {
                    let stride = &mode.stride.scale;
                    Mode::new(&mode.extent, Stride::from(stride + stride.div_trunc(pitch) * extra))
                };
                self.layout.with_modes(self.layout.modes().map(padded)).ok()
            }
        }
    }
}
