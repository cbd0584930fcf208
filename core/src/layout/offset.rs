//! The offset of a coordinate, as typed arithmetic in the order and the widths that each toolchain uses.
//!
//! A term is as wide as the wider of its coordinate and its stride. Terms are added from left to right,
//! nested modes first, each sum as wide as its wider operand. The DSL also folds constants back to static
//! values, treats unsigned coordinates as signed, and adds all static terms apart, in 64 bits.

use super::{Coord, Dialect, Error, IntTuple, Layout, Mode, Stride, Swizzle, Tree};
use crate::num::{Int, IntType};

/// Where a coordinate lands.
#[derive(Clone, Debug)]
pub struct Offset {
    /// An integer, or a tuple for a layout with coordinate strides.
    pub value: IntTuple,
    /// One term for each leaf mode that the coordinate fixes, left to right.
    pub(crate) terms: Vec<Term>,
}

impl Offset {
    /// The value, unless it is a coordinate.
    pub fn integer(&self) -> Result<&Int, Error> {
        self.value.as_leaf().ok_or_else(|| Error::Invalid("the layout gives coordinates, not offsets".into()))
    }

    pub(super) fn with_value(self, value: Int) -> Self {
        Self { value: Tree::Leaf(value), ..self }
    }
}

/// One coordinate times one stride.
#[derive(Clone, Debug)]
pub(crate) struct Term {
    /// The coordinate within the leaf mode.
    pub(crate) coordinate: Int,
    /// The mode, whose extent the coordinate should stay below.
    pub(crate) mode: Mode,
    /// The multiplication as the toolchain does it.
    pub(crate) product: Int,
}

impl Layout {
    /// The offset of `coord`, swizzled if the layout is: CuTe's `crd2idx`. Each `_` counts as 0.
    ///
    /// ```
    /// use stridewise_core::layout::{Dialect, Layout, Tree};
    ///
    /// let layout: Layout = "(4,(2,8)):(2,(1,8))".parse()?;
    /// let offset = layout.offset(&Tree::flat([Some(3.into()), Some(5.into())]), Dialect::Exact)?;
    /// assert_eq!(offset.value.to_string(), "23");
    /// # Ok::<(), stridewise_core::layout::Error>(())
    /// ```
    pub fn offset(&self, coord: &Coord, dialect: Dialect) -> Result<Offset, Error> {
        let pairs = coord.pair_with(self.modes());
        let pairs = pairs.ok_or_else(|| Error::nesting("coordinate", coord, self.modes()))?;
        let mut sum = Sum { dialect, terms: Vec::new(), apart: Int::fixed(0) };
        let value = sum.coordinate(&pairs);
        let value = match value {
            Tree::Leaf(int) if sum.apart.static_value() != Some(0) && !int.is_static() => {
                Tree::Leaf(int + sum.apart.cast(IntType::I64))
            }
            _ => value.plus(&Tree::Leaf(sum.apart)),
        };
        let value = match (self.swizzled(), value) {
            (Some(outer), Tree::Leaf(int)) => Tree::Leaf(outer.swizzle.apply_to(&(&outer.offset + int))),
            (_, value) => value,
        };
        value.leaves().try_for_each(|int| Error::unless_valid("the offset", int))?;
        Ok(Offset { value, terms: sum.terms })
    }

    /// The offset of an index, for a layout with integer strides.
    pub fn at(&self, index: impl Into<Int>, dialect: Dialect) -> Result<Int, Error> {
        self.offset(&Tree::Leaf(Some(index.into())), dialect)?.integer().cloned()
    }
}

impl Swizzle {
    /// The swizzled offset, as run-time arithmetic.
    pub(crate) fn apply_to(self, offset: &Int) -> Int {
        if self.bits() == 0 {
            return offset.clone();
        }
        let (source, distance) = (offset & self.source_mask(), self.shift().unsigned_abs());
        offset ^ if self.shift() >= 0 { source >> distance } else { source << distance }
    }
}

struct Sum {
    dialect: Dialect,
    terms: Vec<Term>,
    /// The static terms that the DSL keeps out of the run-time sum.
    apart: Int,
}

impl Sum {
    fn coordinate(&mut self, pairs: &Tree<(&Option<Int>, &Tree<Mode>)>) -> IntTuple {
        match pairs {
            Tree::Leaf((Some(index), modes)) => self.index(&self.operand(index), modes),
            Tree::Leaf((None, modes)) => {
                let origin = |mode: &Mode| Stride::new(0, mode.stride.basis).to_tuple();
                modes.leaves().map(origin).fold(zero(), |sum, origin| sum.plus(&origin))
            }
            Tree::Tuple(items) => items.iter().fold(zero(), |sum, item| sum.plus(&self.coordinate(item))),
        }
    }

    /// Splits one integer over nested modes. C++ adds these terms from the right, the DSL from the left.
    fn index(&mut self, index: &Int, modes: &Tree<Mode>) -> IntTuple {
        let items = match modes {
            Tree::Leaf(mode) => return self.term(index, mode),
            Tree::Tuple(items) => items,
        };
        let mut rest = index.clone();
        let mut parts = Vec::with_capacity(items.len());
        for (at, item) in items.iter().enumerate() {
            let mut digit = rest.clone();
            if at + 1 < items.len() {
                let size = super::modes::size_of(item);
                (digit, rest) = (rest.rem_trunc(&size), rest.div_trunc(&size));
            }
            if self.dialect == Dialect::Dsl && !index.is_static() && !digit.is_static() {
                digit = digit.cast(index.ty());
            }
            parts.push(self.index(&digit, item));
        }
        match self.dialect {
            Dialect::Dsl => parts.iter().fold(zero(), |sum, part| sum.plus(part)),
            _ => parts.iter().rfold(zero(), |sum, part| part.plus(&sum)),
        }
    }

    fn term(&mut self, coordinate: &Int, mode: &Mode) -> IntTuple {
        let product = coordinate * self.operand(&mode.stride.scale);
        self.terms.push(Term {
            coordinate: coordinate.clone(),
            mode: mode.clone(),
            product: product.clone(),
        });
        if self.dialect == Dialect::Dsl && product.is_static() && mode.stride.basis.is_scalar() {
            self.apart = &self.apart + product;
            return zero();
        }
        Stride::new(product, mode.stride.basis).to_tuple()
    }

    /// A coordinate or a stride as the toolchain's arithmetic receives it.
    fn operand(&self, int: &Int) -> Int {
        match (self.dialect, int.constant(), int.ty()) {
            (Dialect::Dsl, Some(value), _) => Int::fixed(value),
            (Dialect::Dsl, _, IntType::U32) => int.cast(IntType::I32),
            (Dialect::Dsl, _, IntType::U64) => int.cast(IntType::I64),
            _ => int.clone(),
        }
    }
}

fn zero() -> IntTuple {
    Tree::Leaf(Int::fixed(0))
}
