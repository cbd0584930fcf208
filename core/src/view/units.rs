//! Counts of elements and of bytes, kept apart so that one is never taken for the other.

use std::fmt;

use super::ElementType;
use crate::num::{Int, IntType};

/// A number of elements, or a distance in elements.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Elements(pub(crate) Int);

/// A number of bytes, or a distance in bytes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Bytes(pub(crate) Int);

/// `int` in the width of an address, so that sums and products of it are not the user's overflow.
pub(crate) fn widened(int: &Int) -> Int {
    if int.ty() == IntType::Unbounded { int.clone() } else { int.cast(IntType::I64) }
}

impl Elements {
    /// The bytes that this many elements take. A partly used byte counts.
    pub(crate) fn size(&self, element: ElementType) -> Bytes {
        match element.bits() {
            bits if bits % 8 == 0 => self.distance(element),
            bits => Bytes((widened(&self.0) * bits).ceil_div(8)),
        }
    }

    /// How far away the byte is in which the element this far away starts.
    pub(crate) fn distance(&self, element: ElementType) -> Bytes {
        match element.bits() {
            bits if bits % 8 == 0 => Bytes(widened(&self.0) * (bits / 8)),
            bits => Bytes((widened(&self.0) * bits) >> 3),
        }
    }
}

impl Bytes {
    /// The number of whole elements that fit.
    pub(crate) fn capacity(&self, element: ElementType) -> Elements {
        match element.bits() {
            bits if bits % 8 == 0 => Elements(widened(&self.0).div_trunc(bits / 8)),
            bits => Elements((widened(&self.0) * 8).div_trunc(bits)),
        }
    }
}

macro_rules! unit {
    ($unit:ident, $name:literal) => {
        impl std::ops::Add for &$unit {
            type Output = $unit;
            fn add(self, other: &$unit) -> $unit {
                $unit(widened(&self.0) + widened(&other.0))
            }
        }

        impl std::ops::Sub for &$unit {
            type Output = $unit;
            fn sub(self, other: &$unit) -> $unit {
                $unit(widened(&self.0) - widened(&other.0))
            }
        }

        /// The number or the formula, and the unit.
        impl fmt::Display for $unit {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self.0.known() {
                    Some(1) => write!(f, "1 {}", $name),
                    Some(count) => write!(f, "{} {}s", crate::num::grouped(count), $name),
                    None => write!(f, "{} {}s", self.0.formula(), $name),
                }
            }
        }
    };
}
unit!(Elements, "element");
unit!(Bytes, "byte");
