//! Strides: plain integers, or steps along one axis of a coordinate such as `2@1`.

use super::{Error, IntTuple, Tree};
use crate::num::Int;

/// The place in a nested coordinate that a stride moves: mode 1 for `2@1`, none for a plain integer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Basis {
    steps: [u8; 8],
    /// A stride counts in `2^-halvings` of a coordinate. TMA needs that for `1/2@0`.
    halvings: u8,
}

impl Basis {
    /// The basis of a plain integer.
    pub const SCALAR: Self = Self { steps: [0; 8], halvings: 0 };

    /// The basis that `path` leads to, outermost mode first: `[1, 0]` is what CuTe prints as `@0@1`.
    pub fn new(path: &[usize]) -> Result<Self, Error> {
        path.iter().try_fold(Self::SCALAR, |basis, &mode| basis.then(mode))
    }

    /// The basis of mode `mode` within this one. Each step is stored plus one, so 0 ends the path.
    pub(super) fn then(mut self, mode: usize) -> Result<Self, Error> {
        let step = u8::try_from(mode).ok().and_then(|mode| mode.checked_add(1));
        let (slot, step) = self.steps.iter_mut().find(|slot| **slot == 0).zip(step).ok_or_else(|| {
            Error::Limit("a coordinate stride may be 8 levels deep and name modes up to 254".into())
        })?;
        *slot = step;
        Ok(self)
    }

    /// The modes that lead to it, outermost first.
    pub fn path(self) -> impl DoubleEndedIterator<Item = usize> {
        self.steps.into_iter().filter_map(|step| usize::from(step).checked_sub(1))
    }

    /// Its outermost mode, and the basis within that mode.
    pub(super) fn split_first(self) -> Option<(usize, Self)> {
        let mut rest = self.steps;
        rest[0] = 0;
        rest.rotate_left(1);
        Some((self.path().next()?, Self { steps: rest, ..self }))
    }

    /// The same direction, in steps of `2^-halvings`.
    pub(crate) fn halved(self, halvings: u8) -> Self {
        Self { halvings: halvings.min(16), ..self }
    }

    /// Whether it is the basis of a plain integer.
    pub fn is_scalar(self) -> bool {
        self == Self::SCALAR
    }
}

/// How far one step along a mode moves: `scale` along `basis`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Stride {
    /// The distance.
    pub scale: Int,
    /// The direction.
    pub basis: Basis,
}

impl Stride {
    /// `scale` steps along `basis`.
    pub fn new(scale: impl Into<Int>, basis: Basis) -> Self {
        Self { scale: scale.into(), basis }
    }

    /// The stride, if it is a plain integer.
    pub(crate) fn as_int(&self) -> Option<&Int> {
        self.basis.is_scalar().then_some(&self.scale)
    }

    /// `factor` times this stride.
    pub(crate) fn times(&self, factor: &Int) -> Self {
        Self { scale: factor * &self.scale, basis: self.basis }
    }

    /// Whether the toolchain knows it to be 0.
    pub(crate) fn is_zero(&self) -> bool {
        self.scale.static_value() == Some(0)
    }

    /// Its scale in whole coordinates, as a numerator and a denominator in lowest terms.
    pub(super) fn fraction(&self) -> (Int, i128) {
        if self.basis.halvings == 0 {
            return (self.scale.clone(), 1);
        }
        let common = self.scale.divisor().trailing_zeros().min(self.basis.halvings.into());
        (self.scale.div_trunc(1 << common), 1 << (u32::from(self.basis.halvings) - common))
    }

    /// The stride as a coordinate: `2@1` is `(0,2)`.
    pub(crate) fn to_tuple(&self) -> IntTuple {
        let whole = match self.fraction() {
            (whole, 1) => whole,
            (numerator, denominator) => numerator.div_trunc(denominator),
        };
        self.basis.path().rev().fold(Tree::Leaf(whole), |inner, mode| {
            Tree::tuple(std::iter::repeat_n(Tree::Leaf(Int::fixed(0)), mode).chain([inner]))
        })
    }
}

impl<T: Into<Int>> From<T> for Stride {
    fn from(scale: T) -> Self {
        Self::new(scale, Basis::SCALAR)
    }
}
