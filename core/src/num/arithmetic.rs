//! Building integers from integers. Nothing here wraps or panics: what has no value is invalid.

use super::int::Flaw;
use super::{BinOp, Int, IntType, Interval, Op, gcd};
use crate::source::Span;

/// The type in which `a op b` is computed. An untyped operand is 32-bit if it fits and else 64-bit.
#[inline]
fn common_type(a: &Int, b: &Int) -> IntType {
    let beside = |untyped: &Int, ty: IntType| match IntType::holding(untyped.range()) {
        IntType::I32 if ty != IntType::Bool && ty.range().covers(untyped.range()) => ty,
        own => own.promote(ty),
    };
    match (a.ty(), b.ty()) {
        (x, y) if x == y => x,
        (IntType::Unbounded, ty) => beside(a, ty),
        (ty, IntType::Unbounded) => beside(b, ty),
        (x, y) => x.promote(y),
    }
}

impl Int {
    /// `self op other`; `site` is where the user wrote it.
    #[inline]
    pub(crate) fn binary(&self, op: BinOp, other: &Int, site: Option<Span>) -> Int {
        let ty = match common_type(self, other) {
            _ if op.is_comparison() => IntType::Bool,
            IntType::Bool if !matches!(op, BinOp::And | BinOp::Or | BinOp::Xor) => IntType::I32,
            ty => ty,
        };
        if let (Some(a), Some(b)) = (self.constant(), other.constant()) {
            let Some(value) = op.apply(a, b) else {
                let is_undefined = b == 0 || (b < 0 && matches!(op, BinOp::Shl | BinOp::Shr));
                return Int::flawed(if is_undefined { Flaw::Undefined } else { Flaw::TooLarge });
            };
            // A result that does not fit stays an operation, so that it can be reported.
            if ty == IntType::Unbounded || ty.range().contains(value) {
                let is_static = (self.is_static() && other.is_static()) || self.absorbs(op, other);
                return Int::new_constant(value, ty, is_static);
            }
        }
        self.runtime_binary(op, other, ty, site)
    }

    /// Whether a static operand makes the result a static 0, as it does in CuTe.
    #[inline]
    fn absorbs(&self, op: BinOp, other: &Int) -> bool {
        let [a, b] = [self, other].map(|operand| operand.constant().filter(|_| operand.is_static()));
        match op {
            BinOp::Mul | BinOp::And => a == Some(0) || b == Some(0),
            BinOp::DivTrunc | BinOp::DivFloor => a == Some(0),
            BinOp::RemTrunc | BinOp::RemFloor => a == Some(0) || b == Some(1),
            _ => false,
        }
    }

    fn runtime_binary(&self, op: BinOp, other: &Int, ty: IntType, site: Option<Span>) -> Int {
        if self.absorbs(op, other) {
            let zero = if self.is_static() { self } else { other };
            return Int::fixed_as(0, zero.ty());
        }
        let reduces = matches!(op, BinOp::Shr | BinOp::Xor | BinOp::RemTrunc | BinOp::RemFloor);
        if reduces && !self.ty().is_signed() && self.is_shown() && !self.ty().range().covers(self.range()) {
            // A hash or a ring counter is meant to wrap, so its exact reading has to wrap as well.
            return (self & Int::fixed_as(self.ty().range().hi(), self.ty())).binary(op, other, site);
        }
        let modulus = match (op, other.constant()) {
            (BinOp::RemTrunc, modulus) => modulus,
            (BinOp::And, mask) => mask.map(|mask| mask + 1),
            _ => None,
        };
        if let Some(modulus) = modulus.filter(|modulus| *modulus > 0 && modulus.count_ones() == 1)
            && let Some(offset) = self.without_aligned_start(modulus)
        {
            return offset.cast(ty).binary(BinOp::And, &Int::runtime(modulus - 1, ty), site);
        }
        let unchanged = match (op, self.constant(), other.constant()) {
            (BinOp::Add, Some(0), _) | (BinOp::Mul, Some(1), _) => Some(other),
            (BinOp::Add | BinOp::Sub | BinOp::Shl | BinOp::Shr | BinOp::Xor | BinOp::Or, _, Some(0)) => {
                Some(self)
            }
            (BinOp::Mul | BinOp::DivTrunc | BinOp::DivFloor, _, Some(1)) => Some(self),
            _ => None,
        };
        if let Some(operand) = unchanged.filter(|operand| operand.ty() == ty && !operand.is_static()) {
            return operand.clone();
        }
        let range = match op {
            BinOp::Lt | BinOp::Le | BinOp::Eq => op.bound(self.compared_range(), other.compared_range()),
            _ => op.bound(self.range(), other.range()),
        };
        let divisor = op.divisor(self.divisor(), other.divisor(), other.constant());
        Int::new_node(Op::Binary(op, self.clone(), other.clone()), ty, site, range, divisor)
    }

    /// If it is an address in an allocation that is aligned to `modulus`, a value with the same remainder.
    fn without_aligned_start(&self, modulus: i128) -> Option<Int> {
        match self.op().filter(|_| !self.is_shown())? {
            Op::Input(input)
                if input.kind() == super::InputKind::Address && input.divisor() % modulus == 0 =>
            {
                Some(Int::runtime(0, self.ty()))
            }
            Op::Cast(inner) => Some(inner.without_aligned_start(modulus)?.cast(self.ty())),
            Op::Binary(op @ (BinOp::Add | BinOp::Sub | BinOp::Or | BinOp::Xor), a, b) => {
                let [left, right] = [a, b].map(|operand| operand.without_aligned_start(modulus));
                left.as_ref().or(right.as_ref())?;
                Some(left.as_ref().unwrap_or(a).binary(*op, right.as_ref().unwrap_or(b), self.site()))
            }
            _ => None,
        }
    }

    /// A branch follows what the machine holds, which for a known value may have wrapped.
    fn compared_range(&self) -> Interval {
        self.known()
            .map_or(self.range(), |exact| Interval::point(self.held().unwrap_or(self.ty().wrap(exact))))
    }

    /// The same value in another machine type.
    pub fn cast(&self, ty: IntType) -> Int {
        self.cast_at(ty, None)
    }

    pub(crate) fn cast_at(&self, ty: IntType, site: Option<Span>) -> Int {
        match self.constant() {
            _ if self.ty() == ty => self.clone(),
            _ if ty == IntType::Bool => self.is_equal_to(0).negated(),
            Some(value) if ty.range().contains(value) => Int::new_constant(value, ty, self.is_static())
                .mentioned_at(self.mention().unwrap_or_default()),
            _ => Int::new_node(Op::Cast(self.clone()), ty, site, self.range(), self.divisor()),
        }
    }

    /// The same value as a run-time integer of type `ty`, even if it was static.
    pub(crate) fn to_runtime(&self, ty: IntType, site: Option<Span>) -> Int {
        match self.static_value() {
            Some(value) if self.op().is_none() => Int::runtime(value, self.ty()).cast_at(ty, site),
            // A static result that overflowed: adding a run-time 0 keeps the operation in the graph.
            Some(_) => self.binary(BinOp::Add, &Int::runtime(0, self.ty()), None).cast_at(ty, site),
            None => self.cast_at(ty, site),
        }
    }

    /// The same value as a run-time integer of a type that was chosen to hold it, so that nothing wraps here.
    pub(crate) fn fitted(&self, ty: IntType) -> Int {
        let fitted = match (self.constant(), self.range().intersect(ty.range())) {
            (None, Some(range)) if self.ty() != ty => {
                Int::new_node(Op::Cast(self.clone()), ty, None, range, self.divisor())
            }
            _ => self.to_runtime(ty, None),
        };
        fitted.mentioned_at(self.mention().unwrap_or_default())
    }

    /// The least power of two that is not below it.
    pub(crate) fn next_power_of_two(&self) -> Int {
        self.binary(BinOp::DoubledTo, &Int::fixed(1), None)
    }

    /// The same value, promised to be a multiple of `divisor`.
    pub(crate) fn assume_divisible(&self, divisor: i128) -> Int {
        let own = self.divisor();
        if self.is_static() || divisor <= 0 || own % divisor == 0 {
            return self.clone();
        }
        let both = BinOp::Mul.apply(own / gcd(own, divisor), divisor).unwrap_or(divisor);
        Int::new_node(Op::Cast(self.clone()), self.ty(), None, self.range(), both)
    }

    /// `then` where `self` is non-zero, and `otherwise` elsewhere.
    pub(crate) fn select(&self, then: &Int, otherwise: &Int) -> Int {
        match self.constant() {
            Some(0) => return otherwise.clone(),
            Some(_) => return then.clone(),
            None if then == otherwise => return then.clone(),
            None => {}
        }
        let range = select_range(self.range(), then.range(), otherwise.range());
        let ty = match common_type(then, otherwise) {
            // A choice that the interpreter makes, by its own integers, is one of those.
            IntType::Unbounded if self.depends_on(|input| input.ty() != IntType::Unbounded) => {
                IntType::holding(then.range().hull(otherwise.range()))
            }
            ty => ty,
        };
        let op = Op::Select(self.clone(), then.clone(), otherwise.clone());
        Int::new_node(op, ty, None, range, gcd(then.divisor(), otherwise.divisor()))
    }

    /// The quotient, rounded up, of a value that is not negative.
    pub(crate) fn ceil_div(&self, divisor: impl Into<Int>) -> Int {
        let divisor = divisor.into();
        match divisor.static_value() {
            Some(by) if by > 0 && self.divisor() % by == 0 => self.div_trunc(divisor),
            _ => (self + (&divisor - 1)).div_trunc(divisor),
        }
    }

    /// Its magnitude.
    pub(crate) fn abs(&self) -> Int {
        if self.range().lo() >= 0 { self.clone() } else { self.maximum(-self) }
    }

    /// The condition that this condition does not hold.
    pub(crate) fn negated(&self) -> Int {
        match self.op() {
            Some(Op::Binary(BinOp::Lt, a, b)) => b.is_at_most(a),
            Some(Op::Binary(BinOp::Le, a, b)) => b.is_below(a),
            Some(Op::Binary(BinOp::And, a, b)) if self.ty() == IntType::Bool => a.negated() | b.negated(),
            Some(Op::Binary(BinOp::Or, a, b)) if self.ty() == IntType::Bool => a.negated() & b.negated(),
            Some(Op::Binary(BinOp::Eq, a, b)) if a.ty() == IntType::Bool && b.static_value() == Some(0) => {
                a.clone()
            }
            _ => self.is_equal_to(0),
        }
    }

    /// Whether it is certainly non-zero, or certainly zero, for the values in the code.
    pub(crate) fn truth(&self) -> Option<bool> {
        self.compared_range().truth()
    }

    /// The sum, added from the left; a static 0 if there is no term.
    pub(crate) fn sum<T: Into<Int>>(terms: impl IntoIterator<Item = T>) -> Int {
        terms.into_iter().map(Into::into).reduce(|sum, term| sum + term).unwrap_or(Int::fixed(0))
    }

    /// The product, multiplied from the left; a static 1 if there is no factor.
    pub(crate) fn product<T: Into<Int>>(factors: impl IntoIterator<Item = T>) -> Int {
        factors
            .into_iter()
            .map(Into::into)
            .reduce(|product, factor| product * factor)
            .unwrap_or(Int::fixed(1))
    }
}

pub(super) fn select_range(condition: Interval, then: Interval, otherwise: Interval) -> Interval {
    match condition.truth() {
        Some(true) => then,
        Some(false) => otherwise,
        None => then.hull(otherwise),
    }
}

macro_rules! methods {
    ($($(#[$doc:meta])* $name:ident = $op:ident;)*) => {
        impl Int {$(
            $(#[$doc])*
            #[inline]
            pub(crate) fn $name(&self, other: impl Into<Int>) -> Int {
                self.binary(BinOp::$op, &other.into(), None)
            }
        )*}
    };
}

methods! {
    /// The quotient, rounded towards zero.
    div_trunc = DivTrunc;
    /// The remainder of [`Int::div_trunc`].
    rem_trunc = RemTrunc;
    /// The lesser of the two.
    minimum = Min;
    /// The greater of the two.
    maximum = Max;
    /// The condition `self < other`.
    is_below = Lt;
    /// The condition `self <= other`.
    is_at_most = Le;
    /// The condition `self == other`.
    is_equal_to = Eq;
}

macro_rules! operators {
    ($($operator:ident $method:ident $op:ident),*) => {$(
        impl<T: Into<Int>> std::ops::$operator<T> for &Int {
            type Output = Int;
            #[inline]
            fn $method(self, other: T) -> Int {
                self.binary(BinOp::$op, &other.into(), None)
            }
        }

        impl<T: Into<Int>> std::ops::$operator<T> for Int {
            type Output = Int;
            #[inline]
            fn $method(self, other: T) -> Int {
                self.binary(BinOp::$op, &other.into(), None)
            }
        }
    )*};
}

operators!(Add add Add, Sub sub Sub, Mul mul Mul, BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);
operators!(Shl shl Shl, Shr shr Shr);

impl std::ops::Neg for &Int {
    type Output = Int;
    fn neg(self) -> Int {
        Int::fixed(0) - self
    }
}
