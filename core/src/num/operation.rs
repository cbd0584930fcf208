//! What each binary operation does to values, ranges and divisors.

use super::Interval;
use super::interval::LIMIT;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum BinOp {
    Add,
    Sub,
    Mul,
    /// Rounds towards zero, as in C and Fortran.
    DivTrunc,
    /// Rounds down, as in Python.
    DivFloor,
    /// Has the sign of the dividend, as in C.
    RemTrunc,
    /// Has the sign of the divisor, as in Python.
    RemFloor,
    Min,
    Max,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    /// The least `b * 2^k` that is not below `a`. With `b` = 1 it is the next power of two.
    DoubledTo,
    Lt,
    Le,
    Eq,
}

pub(crate) fn gcd(a: i128, b: i128) -> i128 {
    let (mut a, mut b) = (a.abs(), b.abs());
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

/// Both as 64-bit integers, if they fit and neither is negative. Dividing those is many times quicker.
#[inline]
fn small(a: i128, b: i128) -> Option<(i64, i64)> {
    ((a | b) >> 63 == 0).then_some((a as i64, b as i64))
}

fn div_floor(a: i128, b: i128) -> i128 {
    a / b - i128::from(a % b != 0 && (a < 0) != (b < 0))
}

impl BinOp {
    pub(crate) fn is_comparison(self) -> bool {
        matches!(self, BinOp::Lt | BinOp::Le | BinOp::Eq)
    }

    pub(crate) fn symbol(self) -> &'static str {
        match self {
            BinOp::Add => "+",
            BinOp::Sub => "-",
            BinOp::Mul => "*",
            BinOp::DivTrunc | BinOp::DivFloor => "/",
            BinOp::RemTrunc | BinOp::RemFloor => "%",
            BinOp::Min => "min",
            BinOp::Max => "max",
            BinOp::And => "&",
            BinOp::Or => "|",
            BinOp::Xor => "^",
            BinOp::Shl => "<<",
            BinOp::Shr => ">>",
            BinOp::DoubledTo => "next_power_of_2",
            BinOp::Lt => "<",
            BinOp::Le => "<=",
            BinOp::Eq => "==",
        }
    }

    /// The exact result, or `None` if it is undefined or too large.
    #[inline]
    pub(crate) fn apply(self, a: i128, b: i128) -> Option<i128> {
        let result = match self {
            BinOp::Add => a.checked_add(b)?,
            BinOp::Sub => a.checked_sub(b)?,
            BinOp::Mul => {
                small(a, b).map(|(a, b)| i128::from(a) * i128::from(b)).or_else(|| a.checked_mul(b))?
            }
            BinOp::DivTrunc | BinOp::DivFloor if let Some((a, b @ 1..)) = small(a, b) => (a / b).into(),
            BinOp::RemTrunc | BinOp::RemFloor if let Some((a, b @ 1..)) = small(a, b) => (a % b).into(),
            BinOp::DivTrunc => a.checked_div(b)?,
            BinOp::RemTrunc => a.checked_rem(b)?,
            BinOp::DivFloor => a.checked_div(b).map(|_| div_floor(a, b))?,
            BinOp::RemFloor => a.checked_rem(b).map(|_| a - div_floor(a, b) * b)?,
            BinOp::Min => a.min(b),
            BinOp::Max => a.max(b),
            BinOp::And => a & b,
            BinOp::Or => a | b,
            BinOp::Xor => a ^ b,
            BinOp::Shl => a.checked_mul(2i128.checked_pow(u32::try_from(b).ok()?)?)?,
            BinOp::Shr => a >> u32::try_from(b).ok()?.min(127),
            BinOp::DoubledTo if b < 1 => return None,
            BinOp::DoubledTo => b.checked_mul(
                i128::try_from(((a.max(1) + b - 1) / b).unsigned_abs().next_power_of_two()).ok()?,
            )?,
            BinOp::Lt => i128::from(a < b),
            BinOp::Le => i128::from(a <= b),
            BinOp::Eq => i128::from(a == b),
        };
        (-LIMIT..=LIMIT).contains(&result).then_some(result)
    }

    /// A range that holds every defined result for operands in `a` and `b`.
    pub(crate) fn bound(self, a: Interval, b: Interval) -> Interval {
        if let Some(value) = a.single().zip(b.single()).and_then(|(a, b)| self.apply(a, b)) {
            return Interval::point(value);
        }
        let verdict = |always: bool, never: bool| Interval::new(i128::from(always), i128::from(!never));
        match self {
            BinOp::Add => Interval::new(a.lo() + b.lo(), a.hi() + b.hi()),
            BinOp::Sub => Interval::new(a.lo() - b.hi(), a.hi() - b.lo()),
            // Sizes and indices are not negative, and then the ends of a product are the products of the ends.
            BinOp::Mul if let Some((x, y)) = small(a.hi(), b.hi()).filter(|_| a.lo() >= 0 && b.lo() >= 0) => {
                Interval::new(a.lo() * b.lo(), i128::from(x) * i128::from(y))
            }
            BinOp::DivTrunc | BinOp::DivFloor
                if let Some((x, y)) = small(a.hi(), b.hi()).filter(|_| a.lo() >= 0 && b.lo() > 0) =>
            {
                Interval::new((a.lo() as i64 / y).into(), (x / b.lo() as i64).into())
            }
            BinOp::Mul => a.corners(b, i128::saturating_mul),
            BinOp::DivTrunc => quotient(a, b, |a, b| a / b),
            BinOp::DivFloor => quotient(a, b, div_floor),
            BinOp::RemTrunc | BinOp::RemFloor => self.remainder(a, b),
            BinOp::Min => Interval::new(a.lo().min(b.lo()), a.hi().min(b.hi())),
            BinOp::Max => Interval::new(a.lo().max(b.lo()), a.hi().max(b.hi())),
            BinOp::And | BinOp::Or | BinOp::Xor => self.bitwise(a, b),
            BinOp::Shl => BinOp::Mul.bound(a, powers_of_two(b)),
            BinOp::Shr => BinOp::DivFloor.bound(a, powers_of_two(b)),
            BinOp::DoubledTo => match b.single().filter(|&b| b > 0) {
                Some(b) => {
                    let doubled = |a| self.apply(a, b).unwrap_or(i128::MAX);
                    Interval::new(doubled(a.lo()), doubled(a.hi()))
                }
                None => Interval::new(1, i128::MAX),
            },
            BinOp::Lt => verdict(a.hi() < b.lo(), a.lo() >= b.hi()),
            BinOp::Le => verdict(a.hi() <= b.lo(), a.lo() > b.hi()),
            BinOp::Eq => verdict(false, a.intersect(b).is_none()),
        }
    }

    fn remainder(self, a: Interval, b: Interval) -> Interval {
        let largest = b.lo().abs().max(b.hi().abs()) - 1;
        if a.lo() < 0 || b.lo() < 0 {
            let negative = if self == BinOp::RemTrunc { a.lo() < 0 } else { b.lo() < 0 };
            return Interval::new(if negative { -largest } else { 0 }, largest);
        }
        match b.single() {
            Some(b) if b > 0 && a.is_bounded() && a.lo() / b == a.hi() / b => {
                Interval::new(a.lo() % b, a.hi() % b)
            }
            _ if a.hi() < b.lo() => a,
            _ => Interval::new(0, largest.min(a.hi())),
        }
    }

    fn bitwise(self, a: Interval, b: Interval) -> Interval {
        if Interval::BOOL.covers(a.hull(b)) && self != BinOp::Xor {
            return if self == BinOp::And { BinOp::Min } else { BinOp::Max }.bound(a, b);
        }
        let widest = a.hull(b).lo().abs().max(a.hull(b).hi());
        let ones = (1 << (128 - widest.leading_zeros())) - 1;
        match (self, a.lo() >= 0, b.lo() >= 0) {
            (BinOp::And, true, true) => Interval::new(0, a.hi().min(b.hi())),
            (BinOp::And, true, false) => Interval::new(0, a.hi()),
            (BinOp::And, false, true) => Interval::new(0, b.hi()),
            (_, true, true) => Interval::new(0, ones.min(a.hi() + b.hi())),
            _ => Interval::new(-ones - 1, ones),
        }
    }

    /// A divisor of the result, from divisors of the operands. Zero is divisible by everything.
    pub(super) fn divisor(self, a: i128, b: i128, constant_b: Option<i128>) -> i128 {
        let power_of_two = |n: i128| n & -n;
        match (self, constant_b) {
            (BinOp::Add | BinOp::Sub | BinOp::Min | BinOp::Max | BinOp::RemTrunc | BinOp::RemFloor, _) => {
                gcd(a, b)
            }
            (BinOp::Mul, _) => self.apply(a, b).unwrap_or(a),
            (BinOp::DivTrunc | BinOp::DivFloor, Some(by)) if by != 0 && a % by == 0 => (a / by).abs(),
            (BinOp::Shl, Some(by)) => self.apply(a, by).unwrap_or(a),
            (BinOp::Shr, Some(by)) if (0..120).contains(&by) && a % (1 << by) == 0 => a >> by,
            (BinOp::And, _) => power_of_two(a).max(power_of_two(b)),
            (BinOp::Or | BinOp::Xor, _) => power_of_two(gcd(a, b)),
            _ => 1,
        }
    }
}

fn quotient(a: Interval, b: Interval, divide: fn(i128, i128) -> i128) -> Interval {
    let by = |sign: Interval| {
        // A missing bound stays missing, however large the divisor.
        let missing = |a: i128, b: i128| if a.abs() > LIMIT { a * b.signum() } else { divide(a, b) };
        Some(a.corners(b.intersect(sign)?, missing))
    };
    let halves = [by(Interval::new(1, i128::MAX)), by(Interval::new(i128::MIN, -1))];
    halves.into_iter().flatten().reduce(Interval::hull).unwrap_or(Interval::ALL)
}

fn powers_of_two(exponents: Interval) -> Interval {
    Interval::new(1 << exponents.lo().clamp(0, 121), 1 << exponents.hi().clamp(0, 121))
}
