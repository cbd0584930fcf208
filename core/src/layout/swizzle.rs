//! Swizzles: permutations of offsets that XOR one field of bits into another.

use super::Error;

/// CuTe's `Swizzle<B,M,S>`: the `B` bits that start `S` places above bit `M` are XORed into the `B` bits
/// that start at bit `M`. A negative `S` exchanges the two fields' roles.
///
/// ```
/// use stridewise_core::layout::Swizzle;
///
/// let swizzle = Swizzle::new(3, 3, 3)?;
/// assert_eq!(swizzle.apply(64), 72);
/// assert_eq!(swizzle.apply(72), 64);
/// # Ok::<(), stridewise_core::layout::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Swizzle {
    bits: u32,
    base: u32,
    shift: i32,
}

/// Both fields must lie within a signed 64-bit offset.
const MAX_WIDTH: i128 = 62;

impl Swizzle {
    /// The swizzle that CuTe reports for a layout that has none.
    pub(crate) const IDENTITY: Self = Self { bits: 0, base: 4, shift: 3 };

    /// `Swizzle<bits, base, shift>`. The two fields must not overlap.
    pub fn new(bits: i128, base: i128, shift: i128) -> Result<Self, Error> {
        let invalid = |why| Error::Invalid(format!("`Swizzle<{bits},{base},{shift}>` {why}"));
        if bits < 0 || base < 0 {
            return Err(invalid("has a negative number of bits"));
        }
        let distance = shift.saturating_abs();
        if distance < bits {
            return Err(invalid("shifts by fewer bits than it moves, so its two fields overlap"));
        }
        if bits.saturating_add(base).saturating_add(distance) > MAX_WIDTH {
            return Err(invalid("reaches past a 64-bit offset"));
        }
        Ok(Self { bits: bits as u32, base: base as u32, shift: shift as i32 })
    }

    /// The swizzle that XORs the bits of `source` into those of `target`, if the masks are such fields.
    pub(crate) fn from_masks(source: i128, target: i128) -> Option<Self> {
        if source == 0 && target == 0 {
            return Some(Self { bits: 0, base: 0, shift: 0 });
        }
        let (from, to) = (i128::from(source.trailing_zeros()), i128::from(target.trailing_zeros()));
        let swizzle = Self::new(source.count_ones().into(), from.min(to), from - to).ok()?;
        (swizzle.source_mask() == source && swizzle.target_mask() == target).then_some(swizzle)
    }

    /// The one swizzle that does what both do, if their fields line up.
    pub(crate) fn merged_with(self, other: Self) -> Result<Self, Error> {
        let merged = Self::from_masks(
            self.source_mask() ^ other.source_mask(),
            self.target_mask() ^ other.target_mask(),
        );
        merged
            .filter(|_| self.shift == other.shift)
            .ok_or_else(|| Error::Invalid(format!("`{self}` after `{other}` is not one swizzle")))
    }

    /// `B`: the number of bits in each field.
    pub fn bits(self) -> u32 {
        self.bits
    }

    /// `M`: the number of low bits left alone.
    pub fn base(self) -> u32 {
        self.base
    }

    /// `S`: the distance between the fields.
    pub fn shift(self) -> i32 {
        self.shift
    }

    /// The bits that are read: CuTe's `yyy_msk`.
    pub(crate) fn source_mask(self) -> i128 {
        ((1 << self.bits) - 1) << (self.base + self.shift.max(0).unsigned_abs())
    }

    /// The bits that are flipped: CuTe's `zzz_msk`.
    pub(crate) fn target_mask(self) -> i128 {
        ((1 << self.bits) - 1) << (self.base + self.shift.min(0).unsigned_abs())
    }

    /// The length of the aligned blocks of offsets that the swizzle permutes, each in the same way.
    pub(crate) fn period(self) -> i128 {
        1 << (self.base + self.bits + self.shift.unsigned_abs())
    }

    /// The swizzled offset.
    pub fn apply(self, offset: i128) -> i128 {
        let (source, distance) = (offset & self.source_mask(), self.shift.unsigned_abs());
        offset ^ if self.shift >= 0 { source >> distance } else { source << distance }
    }

    /// The same permutation of memory for elements of `new_bits` instead of `old_bits`. Bits that fall
    /// inside one new element are lost.
    pub(crate) fn recast(self, old_bits: u32, new_bits: u32) -> Result<Self, Error> {
        let (narrow, wide) = (old_bits.min(new_bits), old_bits.max(new_bits));
        if narrow == 0 || wide % narrow != 0 || !(wide / narrow).is_power_of_two() {
            return Err(Error::Mismatch(format!(
                "a swizzle cannot be recast from {old_bits} to {new_bits} bits: \
                 their ratio is not a power of two"
            )));
        }
        let doublings = i128::from((wide / narrow).ilog2());
        let base = i128::from(self.base) + if new_bits > old_bits { -doublings } else { doublings };
        Self::new((i128::from(self.bits) + base.min(0)).max(0), base.max(0), self.shift.into())
    }
}
