//! Static layouts written as Rust tuples, so that the atoms' data reads as CuTe prints it.

use crate::layout::{Error, IntTuple, Layout, Tree};
use crate::num::Int;

/// An integer, or a tuple of such things.
pub(crate) trait Nested {
    fn tree(self) -> IntTuple;
}

impl Nested for i128 {
    fn tree(self) -> IntTuple {
        Tree::Leaf(Int::fixed(self))
    }
}

impl Nested for IntTuple {
    fn tree(self) -> IntTuple {
        self
    }
}

macro_rules! nested_tuples {
    ($(($($item:ident $at:tt),+))+) => {$(
        impl<$($item: Nested),+> Nested for ($($item,)+) {
            fn tree(self) -> IntTuple {
                Tree::tuple([$(self.$at.tree()),+])
            }
        }
    )+};
}
nested_tuples!((A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));

/// The layout `shape:stride`.
pub(crate) fn layout(shape: impl Nested, stride: impl Nested) -> Result<Layout, Error> {
    Layout::new(&shape.tree(), &stride.tree())
}

/// `make_layout(shape)`.
pub(super) fn compact(shape: impl Nested) -> Result<Layout, Error> {
    Layout::compact(&shape.tree())
}

/// These `(extent, stride)` modes without those of extent 1, bracketed only if several remain.
pub(super) fn squeezed(modes: &[(i128, i128)]) -> Result<Layout, Error> {
    let kept: Vec<Layout> = modes
        .iter()
        .filter(|mode| mode.0 != 1)
        .map(|&(extent, stride)| Layout::leaf(extent, stride))
        .collect();
    match kept.as_slice() {
        [] => Ok(Layout::unit()),
        [only] => Ok(only.clone()),
        several => Layout::tuple(several),
    }
}

/// The value of an integer that the hardware needs at compile time. It is small enough that a few
/// can be multiplied.
pub(crate) fn count(int: &Int, what: &str) -> Result<i128, Error> {
    match int.static_value() {
        Some(value @ 1..=0xff_ffff) => Ok(value),
        Some(value) => Err(Error::Invalid(format!("{what} cannot be {value}"))),
        None => Err(Error::Invalid(format!("{what} must be static"))),
    }
}

/// The static size of the mode that `path` leads to.
pub(crate) fn extent(shape: &IntTuple, path: &[usize]) -> Result<i128, Error> {
    count(&shape.get(path)?.product(), "an extent of the tile")
}
