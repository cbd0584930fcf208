//! Integer expressions that know their range, and so their width.
//!
//! `a * b` is exact: it is computed in 32 bits where the ranges of `a`, `b` and the product prove
//! that safe, and in 64 bits otherwise. [`Expr::wrapping`] instead keeps a width that the user wrote.

use std::ops::{Add, Div, Mul, Rem, Sub};
use std::sync::Arc;

/// The type of a scalar in a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ty {
    Bool,
    I32,
    U32,
    I64,
    U64,
}

impl Ty {
    pub fn range(self) -> Range {
        match self {
            Ty::Bool => Range::new(0, 1),
            Ty::I32 => Range::new(i32::MIN, i32::MAX),
            Ty::U32 => Range::new(0, u32::MAX),
            Ty::I64 => Range::new(i64::MIN, i64::MAX),
            Ty::U64 => Range::new(0, u64::MAX),
        }
    }

    /// The cheapest type that holds `range`. Unsigned comes first because it divides faster.
    pub fn holding(range: Range) -> Ty {
        [Ty::U32, Ty::I32, Ty::U64].into_iter().find(|ty| ty.range().contains(range)).unwrap_or(Ty::I64)
    }

    /// The number that this type makes of `bits`.
    pub fn wrap(self, bits: i64) -> i128 {
        match self {
            Ty::Bool => i128::from(bits != 0),
            Ty::I32 => i128::from(bits as i32),
            Ty::U32 => i128::from(bits as u32),
            Ty::I64 => i128::from(bits),
            Ty::U64 => i128::from(bits as u64),
        }
    }
}

/// Inclusive bounds on a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Range {
    pub low: i128,
    pub high: i128,
}

impl Range {
    pub fn new(low: impl Into<i128>, high: impl Into<i128>) -> Self {
        Range { low: low.into(), high: high.into() }
    }

    pub fn contains(self, other: Range) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    pub fn hull(self, other: Range) -> Range {
        Range::new(self.low.min(other.low), self.high.max(other.high))
    }

    fn magnitude(self) -> i128 {
        self.low.saturating_abs().max(self.high.saturating_abs())
    }

    fn corners(self, other: Range, apply: fn(i128, i128) -> i128) -> Range {
        let along = |a| {
            let (x, y) = (apply(a, other.low), apply(a, other.high));
            Range::new(x.min(y), x.max(y))
        };
        along(self.low).hull(along(self.high))
    }
}

/// A binary operation. Division truncates, as in C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Min,
    Max,
    Lt,
    Le,
    Eq,
    Ne,
}

impl Op {
    pub fn compares(self) -> bool {
        matches!(self, Op::Lt | Op::Le | Op::Eq | Op::Ne)
    }

    /// Bounds on the exact result.
    fn range(self, a: Range, b: Range) -> Range {
        let truth = |always: bool, never: bool| Range::new(always, !never);
        let apart = a.high < b.low || b.high < a.low;
        let same = a.low == a.high && a == b;
        let shift = Range::new(b.low.clamp(0, 63), b.high.clamp(0, 63));
        let points = a.low == a.high && b.low == b.high;
        match self {
            Op::Add => a.corners(b, i128::saturating_add),
            Op::Sub => a.corners(b, i128::saturating_sub),
            Op::Mul => a.corners(b, i128::saturating_mul),
            Op::Div if b.low > 0 || b.high < 0 => a.corners(b, i128::saturating_div),
            Op::Div if a.low >= 0 && b.low >= 0 => Range::new(0, a.high),
            Op::Div => Range::new(-a.magnitude(), a.magnitude()),
            Op::Rem if points && b.low > 0 => Range::new(a.low % b.low, a.low % b.low),
            Op::Rem => {
                let most = (b.magnitude() - 1).max(0);
                Range::new(a.low.clamp(-most, 0), a.high.clamp(0, most))
            }
            Op::And if points => Range::new(a.low & b.low, a.low & b.low),
            Op::Or if points => Range::new(a.low | b.low, a.low | b.low),
            Op::Xor if points => Range::new(a.low ^ b.low, a.low ^ b.low),
            Op::And if a.low >= 0 && b.low >= 0 => Range::new(0, a.high.min(b.high)),
            Op::And if b.low >= 0 => Range::new(0, b.high),
            Op::And | Op::Or | Op::Xor => {
                let both = a.hull(b);
                let ones = i128::MAX >> (both.high.max(!both.low).leading_zeros() - 1);
                Range::new(if both.low < 0 { !ones } else { 0 }, ones)
            }
            Op::Shl => a.corners(shift, |a, by| a.saturating_mul(1 << by)),
            Op::Shr => a.corners(shift, |a, by| a >> by),
            Op::Min => a.corners(b, i128::min),
            Op::Max => a.corners(b, i128::max),
            Op::Lt => truth(a.high < b.low, a.low >= b.high),
            Op::Le => truth(a.high <= b.low, a.low > b.high),
            Op::Eq => truth(same, apart),
            Op::Ne => truth(apart, same),
        }
    }
}

/// A variable of a kernel, by its place in `Kernel::variables`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Var(pub usize);

#[derive(Debug)]
pub(crate) enum Kind {
    Constant(i128),
    /// One word of a variable. Only loaded vectors have more than one.
    Word(Var, usize),
    Thread,
    Block,
    /// Both operands have one type. Where `wraps`, the result may not fit it.
    Binary {
        op: Op,
        wraps: bool,
        left: Expr,
        right: Expr,
    },
    Cast(Expr),
    Select(Expr, Expr, Expr),
}

/// A typed expression with no side effects.
#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub kind: Arc<Kind>,
    pub ty: Ty,
    pub range: Range,
}

impl Expr {
    pub fn new(kind: Kind, ty: Ty, range: Range) -> Self {
        Expr { kind: Arc::new(kind), ty, range }
    }

    pub fn typed(value: i128, ty: Ty) -> Self {
        let value = ty.wrap(value as i64);
        Expr::new(Kind::Constant(value), ty, Range::new(value, value))
    }

    pub fn truth(value: bool) -> Self {
        Expr::typed(value.into(), Ty::Bool)
    }

    /// The value, where the range leaves only one.
    pub fn value(&self) -> Option<i128> {
        (self.range.low == self.range.high).then_some(self.range.low)
    }

    /// Whether 64 bits are proved to hold the exact value.
    pub fn fits(&self) -> bool {
        self.ty.range().contains(self.range)
    }

    /// Converts as C does.
    pub fn cast(&self, ty: Ty) -> Expr {
        match *self.kind {
            _ if self.ty == ty => self.clone(),
            Kind::Constant(value) => Expr::typed(value, ty),
            _ if ty == Ty::Bool => self.differs(0),
            // Nothing was lost on the way to this type, so there is no need to go through it.
            Kind::Cast(ref inner) if self.ty.range().contains(inner.range) && inner.ty != Ty::Bool => {
                Expr { range: self.range, ..inner.clone() }.cast(ty)
            }
            _ => {
                let range = if ty.range().contains(self.range) { self.range } else { ty.range() };
                Expr::new(Kind::Cast(self.clone()), ty, range)
            }
        }
    }

    /// The same value in the cheapest type that holds it.
    pub fn narrowed(&self) -> Expr {
        if self.fits() { self.cast(Ty::holding(self.range)) } else { self.clone() }
    }

    /// The same value under tighter bounds, which the caller has proved.
    pub fn within(&self, low: i64, high: i64) -> Expr {
        Expr { range: Range::new(low, high), ..self.clone() }.narrowed()
    }

    /// The exact result of `op`.
    pub fn exact(&self, op: Op, right: impl Into<Expr>) -> Expr {
        let right = right.into();
        let range = op.range(self.range, right.range);
        let logical = self.ty == Ty::Bool && right.ty == Ty::Bool && matches!(op, Op::And | Op::Or);
        let inner = match op {
            _ if logical => Ty::Bool,
            // A shift by 32 or more is undefined in 32 bits, whatever the values.
            Op::Shl | Op::Shr if right.range.high >= 32 => Ty::holding(self.range.hull(range).hull(WIDE)),
            _ => Ty::holding(self.range.hull(right.range).hull(range)),
        };
        let ty = if op.compares() { Ty::Bool } else { inner };
        if range.low == range.high && ty.range().contains(range) {
            return Expr::typed(range.low, ty);
        }
        match (op, self.value(), right.value()) {
            (Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::Shr, _, Some(0)) => self.clone(),
            (Op::Mul | Op::Div, _, Some(1)) => self.clone(),
            (Op::Add | Op::Or, Some(0), _) | (Op::Mul, Some(1), _) => right,
            (Op::And, _, Some(1)) if logical => self.clone(),
            (Op::And, Some(1), _) if logical => right,
            (Op::Rem, _, Some(modulus)) if self.range.low >= 0 && self.range.high < modulus => self.clone(),
            _ => {
                let wraps = !inner.range().contains(range);
                let (left, right) = (self.cast(inner), right.cast(inner));
                Expr::new(Kind::Binary { op, wraps, left, right }, ty, range)
            }
        }
    }

    /// `op` on both operands converted to `ty`, wrapping as the machine does. Nothing is folded,
    /// so that it is the device and not this module that shows what happens.
    pub fn wrapping(&self, op: Op, right: impl Into<Expr>, ty: Ty) -> Expr {
        let (left, right) = (self.cast(ty), right.into().cast(ty));
        let result = if op.compares() { Ty::Bool } else { ty };
        Expr::new(Kind::Binary { op, wraps: true, left, right }, result, result.range())
    }

    /// The exact sum, difference, product or left shift, in 64 bits however small it is.
    pub fn wide(&self, op: Op, right: impl Into<Expr>) -> Expr {
        let (left, right) = (self.cast(Ty::I64), right.into().cast(Ty::I64));
        let range = op.range(left.range, right.range);
        let wraps = !Ty::I64.range().contains(range);
        Expr::new(
            Kind::Binary { op, wraps, left, right },
            Ty::I64,
            if wraps { Ty::I64.range() } else { range },
        )
    }

    pub fn lt(&self, right: impl Into<Expr>) -> Expr {
        self.exact(Op::Lt, right)
    }

    pub fn le(&self, right: impl Into<Expr>) -> Expr {
        self.exact(Op::Le, right)
    }

    pub fn equals(&self, right: impl Into<Expr>) -> Expr {
        self.exact(Op::Eq, right)
    }

    pub fn differs(&self, right: impl Into<Expr>) -> Expr {
        self.exact(Op::Ne, right)
    }

    pub fn and(&self, right: impl Into<Expr>) -> Expr {
        self.exact(Op::And, right)
    }

    pub fn or(&self, right: impl Into<Expr>) -> Expr {
        self.exact(Op::Or, right)
    }

    pub fn min(&self, right: impl Into<Expr>) -> Expr {
        self.exact(Op::Min, right)
    }

    /// `self ? then : otherwise`.
    pub fn select(&self, then: impl Into<Expr>, otherwise: impl Into<Expr>) -> Expr {
        let (then, otherwise) = (then.into(), otherwise.into());
        match self.value() {
            Some(0) => otherwise,
            Some(_) => then,
            None => {
                let range = then.range.hull(otherwise.range);
                let ty = Ty::holding(range);
                Expr::new(Kind::Select(self.cast(Ty::Bool), then.cast(ty), otherwise.cast(ty)), ty, range)
            }
        }
    }
}

/// A range that no 32-bit type holds.
const WIDE: Range = Range { low: 0, high: 1 << 32 };

impl From<i64> for Expr {
    fn from(value: i64) -> Self {
        Expr::typed(value.into(), Ty::holding(Range::new(value, value)))
    }
}

impl From<&Expr> for Expr {
    fn from(value: &Expr) -> Self {
        value.clone()
    }
}

macro_rules! exact_operators {
    ($($name:ident $method:ident),*) => {$(
        impl<R: Into<Expr>> $name<R> for &Expr {
            type Output = Expr;
            fn $method(self, right: R) -> Expr {
                self.exact(Op::$name, right)
            }
        }

        impl<R: Into<Expr>> $name<R> for Expr {
            type Output = Expr;
            fn $method(self, right: R) -> Expr {
                self.exact(Op::$name, right)
            }
        }
    )*};
}

exact_operators!(Add add, Sub sub, Mul mul, Div div, Rem rem);
