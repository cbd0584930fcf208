//! What an operator in the user's code makes of operands that are known: `-1 / 2u` divides 4294967295.
//!
//! Sums and products keep their exact values, so that an overflow can be reported where it reaches an
//! address. The other operators do not commute with wrapping, and need the values that the machine holds.

use super::{BinOp, Int, IntType};
use crate::source::Span;

impl Int {
    /// `self op other`, as the user wrote it at `site`.
    pub(crate) fn operate(&self, op: BinOp, other: &Int, site: Span) -> Int {
        let ty = self.ty().promote(other.ty());
        if !is_machine_word(ty) || self.ty() == IntType::Unbounded || other.ty() == IntType::Unbounded {
            return self.binary(op, other, Some(site));
        }
        match op {
            BinOp::Add
                if let Some(amount) = other.stands_for_minus(ty).filter(|_| self.known().is_none()) =>
            {
                self.binary(BinOp::Sub, &amount, Some(site))
            }
            BinOp::Add | BinOp::Sub | BinOp::Mul | BinOp::Shl => {
                self.modular(op, other, ty).unwrap_or_else(|| self.binary(op, other, Some(site)))
            }
            _ => self.as_operand(op, ty).binary(op, &other.as_operand(op, ty), Some(site)),
        }
    }

    /// What adding this constant takes away, if it lies so near the end of the unsigned `ty` that it is a negative one.
    fn stands_for_minus(&self, ty: IntType) -> Option<Int> {
        let (end, held) = (ty.range().hi() + 1, self.held()?);
        (!ty.is_signed() && held > end / 4 * 3).then(|| Int::runtime(end - held, ty))
    }

    /// The result of known unsigned arithmetic that can only be meant to wrap: a hash, or the sum with a
    /// constant that stands for a negative one. No size comes near 2^64.
    fn modular(&self, op: BinOp, other: &Int, ty: IntType) -> Option<Int> {
        if ty.is_signed() || self.is_static() && other.is_static() {
            return None;
        }
        let (a, b) = (self.known()?, other.known()?);
        let limit = if op == BinOp::Add && a.min(b) <= ty.range().hi() / 4 && a.max(b) <= ty.range().hi() {
            ty.range().hi()
        } else {
            IntType::U64.range().hi()
        };
        if op.apply(a, b).is_some_and(|exact| exact.abs() <= limit) {
            return None;
        }
        let (a, b) = (self.held()?, other.held()?);
        let result = match op {
            BinOp::Mul => a.wrapping_mul(b),
            BinOp::Shl => a.checked_shl(u32::try_from(b).ok()?)?,
            _ => op.apply(a, b)?,
        };
        Some(Int::runtime(ty.wrap(result), ty))
    }

    /// The operand as `op` sees it when it computes in `ty`.
    fn as_operand(&self, op: BinOp, ty: IntType) -> Int {
        let Some(exact) = self.known() else { return self.clone() };
        // A size that has overflowed is still reported when it is divided.
        let is_size = matches!(op, BinOp::DivTrunc | BinOp::DivFloor) && exact > self.ty().range().hi();
        let held = if op.is_comparison() { self.held() } else { self.wrapped_by_definition().constant() };
        match held.map(|held| ty.wrap(held)) {
            Some(value) if value != exact && !is_size => Int::new_constant(value, ty, self.is_static()),
            _ => self.clone(),
        }
    }
}

/// Narrower operands are promoted first, which changes no value.
fn is_machine_word(ty: IntType) -> bool {
    ty.bits().is_some_and(|bits| bits >= 32)
}
