//! Machine types and the promotion rule that C and the CuTe DSL share.

use super::Interval;

/// The machine type of an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum IntType {
    /// No machine type: a Python integer or a worksheet literal. It never wraps.
    Unbounded,
    /// A condition: 0 or 1.
    Bool,
    /// Signed, 8 bits.
    I8,
    /// Signed, 16 bits.
    I16,
    /// Signed, 32 bits.
    I32,
    /// Signed, 64 bits.
    I64,
    /// Unsigned, 8 bits.
    U8,
    /// Unsigned, 16 bits.
    U16,
    /// Unsigned, 32 bits.
    U32,
    /// Unsigned, 64 bits.
    U64,
}

impl IntType {
    /// The width, or `None` for [`IntType::Unbounded`].
    pub(crate) fn bits(self) -> Option<u32> {
        match self {
            IntType::Unbounded => None,
            IntType::Bool => Some(1),
            IntType::I8 | IntType::U8 => Some(8),
            IntType::I16 | IntType::U16 => Some(16),
            IntType::I32 | IntType::U32 => Some(32),
            IntType::I64 | IntType::U64 => Some(64),
        }
    }

    /// Whether it holds negative values.
    pub(crate) fn is_signed(self) -> bool {
        matches!(self, IntType::Unbounded | IntType::I8 | IntType::I16 | IntType::I32 | IntType::I64)
    }

    /// The values that it holds.
    pub(crate) fn range(self) -> Interval {
        match self.bits() {
            None => Interval::ALL,
            Some(bits) if self.is_signed() => Interval::new(-(1 << (bits - 1)), (1 << (bits - 1)) - 1),
            Some(bits) => Interval::new(0, (1 << bits) - 1),
        }
    }

    /// What is left of `value` in this type.
    pub(crate) fn wrap(self, value: i128) -> i128 {
        match self.bits() {
            None => value,
            Some(bits) if self.is_signed() => (value << (128 - bits)) >> (128 - bits),
            Some(bits) => value & ((1 << bits) - 1),
        }
    }

    /// The narrower of `I32` and `I64` that holds every value of `range`.
    pub(crate) fn holding(range: Interval) -> IntType {
        if IntType::I32.range().covers(range) { IntType::I32 } else { IntType::I64 }
    }

    /// The wider type wins, and at equal width the unsigned one.
    pub(crate) fn promote(self, other: IntType) -> IntType {
        let rank = |ty: IntType| (ty.bits(), !ty.is_signed());
        if rank(self) >= rank(other) { self } else { other }
    }
}

impl std::fmt::Display for IntType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self, self.bits()) {
            (IntType::Bool, _) => f.write_str("bool"),
            (_, None) => f.write_str("int"),
            (_, Some(bits)) => write!(f, "{}{bits}", if self.is_signed() { 'i' } else { 'u' }),
        }
    }
}
