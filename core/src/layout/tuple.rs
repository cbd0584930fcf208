//! Arithmetic on tuples of integers.

use super::error::modes;
use super::{Coord, Error, IntTuple, Stride, Tree};
use crate::num::Int;

impl IntTuple {
    /// The product of all entries: the size of a shape.
    pub fn product(&self) -> Int {
        match self {
            Tree::Leaf(int) => int.clone(),
            Tree::Tuple(items) => Int::product(items.iter().map(Self::product)),
        }
    }

    /// The product of each top-level mode, as a tuple.
    pub fn product_each(&self) -> Self {
        Tree::flat(self.items().iter().map(Self::product))
    }

    /// The extents, with 1 wherever `strides` has a static 0.
    pub(crate) fn filter_zeros(&self, strides: &Tree<Stride>) -> Result<Self, Error> {
        let pairs = strides.pair_with(self).ok_or_else(|| Error::nesting("profile", strides, self))?;
        Ok(pairs.expand(&mut |&(stride, part)| {
            if stride.is_zero() { part.map(|_| Int::fixed(1)) } else { part.clone() }
        }))
    }

    /// The same entries as a coordinate with no `_`.
    pub fn to_coord(&self) -> Coord {
        self.map(|int| Some(int.clone()))
    }

    /// The sum entry by entry. Missing entries count as 0, and an integer beside a tuple is added to its
    /// first entry.
    pub(crate) fn plus(&self, other: &Self) -> Self {
        match (self, other) {
            (Tree::Leaf(a), _) if a.static_value() == Some(0) => other.clone(),
            (_, Tree::Leaf(b)) if b.static_value() == Some(0) => self.clone(),
            (Tree::Leaf(a), Tree::Leaf(b)) => Tree::Leaf(a + b),
            _ => {
                let (ours, theirs) = (self.items(), other.items());
                let shared = ours.iter().zip(theirs).map(|(a, b)| a.plus(b));
                let rest = ours.iter().skip(theirs.len()).chain(theirs.iter().skip(ours.len()));
                Tree::tuple(shared.chain(rest.cloned()))
            }
        }
    }

    /// CuTe's `ceil_div`: mode by mode for a tuple `divisor`, while an integer uses up one mode after another.
    pub(crate) fn ceil_div(&self, divisor: &Self) -> Result<Self, Error> {
        self.divide(divisor, &|a, b| Ok(a.ceil_div(b)))
    }

    /// Like [`Self::ceil_div`], but of two static integers one must divide the other.
    pub(crate) fn shape_div(&self, divisor: &Self) -> Result<Self, Error> {
        self.divide(divisor, &|a, b| match (a.static_value(), b.static_value()) {
            (Some(a), Some(b)) if a != 0 && b != 0 && a % b != 0 && b % a != 0 => {
                Err(Error::Mismatch(format!("neither of {a} and {b} divides the other")))
            }
            _ => Ok(a.ceil_div(b)),
        })
    }

    /// Each mode rounded up to a multiple of the same mode of `unit`.
    pub(crate) fn round_up(&self, unit: &Self) -> Result<Self, Error> {
        match (self, unit) {
            (Tree::Leaf(a), Tree::Leaf(b)) => Ok(Tree::Leaf(a.ceil_div(b) * b)),
            (Tree::Tuple(_), Tree::Tuple(_)) => self.by_mode(unit, "divisor", Self::round_up),
            _ => Err(Error::nesting("divisor", unit, self)),
        }
    }

    fn divide(
        &self,
        divisor: &Self,
        quotient: &impl Fn(&Int, &Int) -> Result<Int, Error>,
    ) -> Result<Self, Error> {
        match (self, divisor) {
            (Tree::Leaf(int), _) => quotient(int, &divisor.product()).map(Tree::Leaf),
            (_, Tree::Tuple(_)) => self.by_mode(divisor, "divisor", |a, b| a.divide(b, quotient)),
            (Tree::Tuple(items), Tree::Leaf(divisor)) => {
                let mut rest = divisor.clone();
                Tree::try_tuple(items.iter().map(|item| {
                    let next = quotient(&rest, &item.product())?;
                    item.divide(&Tree::Leaf(std::mem::replace(&mut rest, next)), quotient)
                }))
            }
        }
    }

    /// The coordinate, nested like `shape`, of an index or of a coarser coordinate: CuTe's `idx2crd`.
    /// The last mode runs on.
    pub fn idx2crd(&self, shape: &Self) -> Result<Self, Error> {
        let pairs = self.pair_with(shape).ok_or_else(|| Error::nesting("coordinate", self, shape))?;
        Ok(pairs.expand(&mut |&(index, shape)| split(index, shape)))
    }

    /// The index of this coordinate within `shape`, first mode fastest: CuTe's `crd2idx(coord, shape)`.
    pub fn crd2idx(&self, shape: &Self) -> Result<Int, Error> {
        let pairs = self.pair_with(shape).ok_or_else(|| Error::nesting("coordinate", self, shape))?;
        let digits: Vec<_> = pairs.leaves().collect();
        let index = digits.into_iter().rev().fold(None, |slower: Option<Int>, &(digit, shape)| {
            Some(slower.map_or_else(|| digit.clone(), |slower| digit + shape.product() * slower))
        });
        Ok(index.unwrap_or(Int::fixed(0)))
    }
}

impl<T: Clone> Tree<T> {
    /// Applies `change` to each top-level mode that `guide`, a tiler or the like, has a mode for, and
    /// keeps the others.
    pub(super) fn by_mode<U>(
        &self,
        guide: &Tree<U>,
        role: &str,
        mut change: impl FnMut(&Self, &Tree<U>) -> Result<Self, Error>,
    ) -> Result<Self, Error> {
        if guide.rank() > self.rank() {
            let (ours, theirs) = (modes(self.rank()), modes(guide.rank()));
            return Err(Error::Mismatch(format!(
                "the {role} has {theirs} but what it applies to has {ours}"
            )));
        }
        let changed = self.items().iter().zip(guide.items()).map(|(mode, guide)| change(mode, guide));
        Self::try_tuple(changed.chain(self.items().iter().skip(guide.rank()).cloned().map(Ok)))
    }
}

/// `index` as one digit for each leaf of `shape`.
fn split(index: &Int, shape: &IntTuple) -> IntTuple {
    let Tree::Tuple(items) = shape else { return Tree::Leaf(index.clone()) };
    let mut rest = index.clone();
    Tree::tuple(items.iter().enumerate().map(|(at, item)| {
        if at + 1 == items.len() {
            return split(&rest, item);
        }
        let size = item.product();
        let digit = rest.rem_trunc(&size);
        rest = rest.div_trunc(size);
        split(&digit, item)
    }))
}
