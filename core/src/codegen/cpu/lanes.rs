//! Machine arithmetic on all threads of a block at once. A lane holds a value sign- or zero-extended to 64 bits.

use crate::codegen::expr::{Op, Ty};

/// Sets each `$a` in `$left` to `$value`. The plain loop vectorises, and stays quick unoptimised.
macro_rules! each {
    ($left:ident, $right:ident, |$a:ident, $b:ident| $value:expr) => {{
        let count = $left.len().min($right.len());
        let mut lane = 0;
        while lane < count {
            let ($a, $b) = ($left[lane], $right[lane]);
            $left[lane] = $value;
            lane += 1;
        }
    }};
}

/// Applies `op` to operands of type `ty`, in place. Idle lanes hold anything, so nothing may trap.
pub(super) fn binary(op: Op, ty: Ty, left: &mut [i64], right: &[i64]) {
    match (op, ty) {
        (Op::Add, _) => each!(left, right, |a, b| a.wrapping_add(b)),
        (Op::Sub, _) => each!(left, right, |a, b| a.wrapping_sub(b)),
        (Op::Mul, _) => each!(left, right, |a, b| a.wrapping_mul(b)),
        (Op::Div, Ty::U32) => each!(left, right, |a, b| (a as u32).checked_div(b as u32).unwrap_or(0) as i64),
        (Op::Rem, Ty::U32) => each!(left, right, |a, b| (a as u32).checked_rem(b as u32).unwrap_or(0) as i64),
        (Op::Div, Ty::U64) => each!(left, right, |a, b| (a as u64).checked_div(b as u64).unwrap_or(0) as i64),
        (Op::Rem, Ty::U64) => each!(left, right, |a, b| (a as u64).checked_rem(b as u64).unwrap_or(0) as i64),
        (Op::Div, _) => each!(left, right, |a, b| a.checked_div(b).unwrap_or(0)),
        (Op::Rem, _) => each!(left, right, |a, b| a.checked_rem(b).unwrap_or(0)),
        (Op::And, _) => each!(left, right, |a, b| a & b),
        (Op::Or, _) => each!(left, right, |a, b| a | b),
        (Op::Xor, _) => each!(left, right, |a, b| a ^ b),
        (Op::Shl, _) => each!(left, right, |a, b| a << (b & 63)),
        (Op::Shr, Ty::U64) => each!(left, right, |a, b| (a as u64 >> (b & 63)) as i64),
        (Op::Shr, _) => each!(left, right, |a, b| a >> (b & 63)),
        (Op::Min, Ty::U64) => each!(left, right, |a, b| if (a as u64) < b as u64 { a } else { b }),
        (Op::Max, Ty::U64) => each!(left, right, |a, b| if (a as u64) < b as u64 { b } else { a }),
        (Op::Lt, Ty::U64) => each!(left, right, |a, b| ((a as u64) < b as u64) as i64),
        (Op::Le, Ty::U64) => each!(left, right, |a, b| (a as u64 <= b as u64) as i64),
        (Op::Min, _) => each!(left, right, |a, b| if a < b { a } else { b }),
        (Op::Max, _) => each!(left, right, |a, b| if a < b { b } else { a }),
        (Op::Lt, _) => each!(left, right, |a, b| (a < b) as i64),
        (Op::Le, _) => each!(left, right, |a, b| (a <= b) as i64),
        (Op::Eq, _) => each!(left, right, |a, b| (a == b) as i64),
        (Op::Ne, _) => each!(left, right, |a, b| (a != b) as i64),
    }
    if matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Shl) {
        truncate(ty, left);
    }
}

/// Keeps the bits that `ty` has. Results proved to fit are truncated too, so a wrong proof shows.
pub(super) fn truncate(ty: Ty, values: &mut [i64]) {
    match ty {
        Ty::I32 => each!(values, values, |a, _same| a as i32 as i64),
        Ty::U32 => each!(values, values, |a, _same| a as u32 as i64),
        Ty::Bool | Ty::I64 | Ty::U64 => {}
    }
}

/// Sets `values` to `new` in the lanes where `mask` is not zero.
pub(super) fn blend(values: &mut [i64], new: &[i64], mask: &[i64]) {
    let count = values.len().min(new.len()).min(mask.len());
    let mut lane = 0;
    while lane < count {
        values[lane] = if mask[lane] != 0 { new[lane] } else { values[lane] };
        lane += 1;
    }
}
