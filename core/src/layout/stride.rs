//! Strides: plain integers, or steps along one axis of a coordinate such as `2@1`.

use super::{Error, IntTuple, Tree};
use crate::num::Int;

/// The place in a nested coordinate that a stride moves: mode 1 for `2@1`, none for a plain integer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Basis([u8; 8]);

impl Basis {
    /// The basis of a plain integer.
    pub const SCALAR: Self = Self([0; 8]);

    /// The basis that `path` leads to, outermost mode first: `[1, 0]` is what CuTe prints as `@0@1`.
    pub fn new(path: &[usize]) -> Result<Self, Error> {
        path.iter().try_fold(Self::SCALAR, |basis, &mode| basis.then(mode))
    }

    /// The basis of mode `mode` within this one. Each step is stored plus one, so 0 ends the path.
    pub(super) fn then(mut self, mode: usize) -> Result<Self, Error> {
        let step = u8::try_from(mode).ok().and_then(|mode| mode.checked_add(1));
        let (slot, step) = self.0.iter_mut().find(|slot| **slot == 0).zip(step).ok_or_else(|| {
            Error::Limit("a coordinate stride may be 8 levels deep and name modes up to 254".into())
        })?;
        *slot = step;
        Ok(self)
    }

    /// The modes that lead to it, outermost first.
    pub fn path(self) -> impl DoubleEndedIterator<Item = usize> {
        self.0.into_iter().filter_map(|step| usize::from(step).checked_sub(1))
    }

    /// Its outermost mode, and the basis within that mode.
    pub(super) fn split_first(self) -> Option<(usize, Self)> {
        let mut rest = self.0;
        rest[0] = 0;
        rest.rotate_left(1);
        Some((self.path().next()?, Self(rest)))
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
    pub fn as_int(&self) -> Option<&Int> {
        self.basis.is_scalar().then_some(&self.scale)
    }

    /// `factor` times this stride.
    pub fn times(&self, factor: &Int) -> Self {
        Self { scale: factor * &self.scale, basis: self.basis }
    }

    /// Whether the toolchain knows it to be 0.
    pub(crate) fn is_zero(&self) -> bool {
        self.scale.static_value() == Some(0)
    }

    /// The stride as a coordinate: `2@1` is `(0,2)`.
    pub fn to_tuple(&self) -> IntTuple {
        self.basis.path().rev().fold(Tree::Leaf(self.scale.clone()), |inner, mode| {
            Tree::tuple(std::iter::repeat_n(Tree::Leaf(Int::fixed(0)), mode).chain([inner]))
        })
    }
}

impl<T: Into<Int>> From<T> for Stride {
    fn from(scale: T) -> Self {
        Self::new(scale, Basis::SCALAR)
    }
}
