//! Nested tuples: the form of every shape, stride, coordinate and tiler.

use std::fmt;
use std::slice;
use std::sync::Arc;

use smallvec::SmallVec;

use super::Error;
use super::error::modes;

/// A value or a tuple of trees, such as `(4,(2,8))`. Cloning one copies no items.
///
/// As in CuTe, a leaf has rank 1 and is its own mode 0, but `8` and `(8)` are different trees.
///
/// ```
/// use stridewise_core::layout::Tree;
///
/// let shape = Tree::tuple([Tree::Leaf(4), Tree::flat([2, 8])]);
/// assert_eq!((shape.rank(), shape.depth()), (2, 2));
/// assert_eq!(shape.flatten().to_string(), "(4,2,8)");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Tree<T> {
    /// A single value.
    Leaf(T),
    /// Any number of subtrees.
    Tuple(Arc<[Tree<T>]>),
}

impl<T> Tree<T> {
    /// A tuple of subtrees.
    pub fn tuple(items: impl IntoIterator<Item = Self>) -> Self {
        Self::Tuple(items.into_iter().collect())
    }

    /// A tuple of leaves.
    pub fn flat(leaves: impl IntoIterator<Item = T>) -> Self {
        Self::tuple(leaves.into_iter().map(Self::Leaf))
    }

    /// A tuple of subtrees, or the first error among them.
    pub fn try_tuple<E>(items: impl IntoIterator<Item = Result<Self, E>>) -> Result<Self, E> {
        items.into_iter().collect::<Result<_, _>>().map(Self::Tuple)
    }

    /// The value, if this is a leaf.
    pub fn as_leaf(&self) -> Option<&T> {
        match self {
            Self::Leaf(leaf) => Some(leaf),
            Self::Tuple(_) => None,
        }
    }

    /// The top-level modes. A leaf is its own only mode.
    pub fn items(&self) -> &[Self] {
        match self {
            Self::Leaf(_) => slice::from_ref(self),
            Self::Tuple(items) => items,
        }
    }

    /// The number of top-level modes.
    pub fn rank(&self) -> usize {
        self.items().len()
    }

    /// The number of brackets around the deepest leaf.
    pub fn depth(&self) -> usize {
        match self {
            Self::Leaf(_) => 0,
            Self::Tuple(items) => 1 + items.iter().map(Self::depth).max().unwrap_or(0),
        }
    }

    /// The leaves, left to right.
    pub fn leaves(&self) -> impl Iterator<Item = &T> {
        let mut current = self.items().iter();
        let mut parents = SmallVec::<[slice::Iter<'_, Self>; 4]>::new();
        std::iter::from_fn(move || {
            loop {
                match current.next() {
                    Some(Self::Leaf(leaf)) => return Some(leaf),
                    Some(Self::Tuple(items)) => parents.push(std::mem::replace(&mut current, items.iter())),
                    None => current = parents.pop()?,
                }
            }
        })
    }

    /// The subtree that `path` leads to: `[1, 0]` is the first mode of the second mode.
    pub fn get(&self, path: &[usize]) -> Result<&Self, Error> {
        path.iter().try_fold(self, |tree, &index| {
            tree.items().get(index).ok_or_else(|| {
                Error::Mismatch(format!("there is no mode {index}: the rank is {}", tree.rank()))
            })
        })
    }

    /// The same nesting with each leaf replaced, left to right.
    pub fn map<U>(&self, mut change: impl FnMut(&T) -> U) -> Tree<U> {
        self.expand(&mut |leaf| Tree::Leaf(change(leaf)))
    }

    /// The tree with each leaf replaced by a subtree, left to right.
    pub(crate) fn expand<U>(&self, change: &mut impl FnMut(&T) -> Tree<U>) -> Tree<U> {
        match self {
            Self::Leaf(leaf) => change(leaf),
            Self::Tuple(items) => Tree::tuple(items.iter().map(|item| item.expand(change))),
        }
    }

    /// Like [`Self::expand`], stopping at the first error.
    pub(crate) fn try_expand<U, E>(
        &self,
        change: &mut impl FnMut(&T) -> Result<Tree<U>, E>,
    ) -> Result<Tree<U>, E> {
        match self {
            Self::Leaf(leaf) => change(leaf),
            Self::Tuple(items) => Tree::try_tuple(items.iter().map(|item| item.try_expand(change))),
        }
    }

    /// Pairs each leaf with the subtree of `other` in the same place, if `other` is nested at least as
    /// finely. This is CuTe's weak congruence.
    pub(crate) fn pair_with<'a, U>(&'a self, other: &'a Tree<U>) -> Option<Tree<(&'a T, &'a Tree<U>)>> {
        match (self, other) {
            (Self::Leaf(leaf), _) => Some(Tree::Leaf((leaf, other))),
            (Self::Tuple(ours), Tree::Tuple(theirs)) if ours.len() == theirs.len() => {
                let pairs = ours.iter().zip(theirs.iter()).map(|(a, b)| a.pair_with(b));
                pairs.collect::<Option<_>>().map(Tree::Tuple)
            }
            _ => None,
        }
    }

    /// Whether the two trees are nested alike.
    pub fn is_congruent<U>(&self, other: &Tree<U>) -> bool {
        match (self, other) {
            (Self::Leaf(_), Tree::Leaf(_)) => true,
            (Self::Tuple(ours), Tree::Tuple(theirs)) => {
                ours.len() == theirs.len() && ours.iter().zip(theirs.iter()).all(|(a, b)| a.is_congruent(b))
            }
            _ => false,
        }
    }

    /// Writes the tree as CuTe prints it, with `leaf` writing each leaf.
    pub(crate) fn write(
        &self,
        out: &mut fmt::Formatter<'_>,
        leaf: &impl Fn(&T, &mut fmt::Formatter<'_>) -> fmt::Result,
    ) -> fmt::Result {
        match self {
            Self::Leaf(value) => leaf(value, out),
            Self::Tuple(items) => {
                out.write_str("(")?;
                for (index, item) in items.iter().enumerate() {
                    out.write_str(if index == 0 { "" } else { "," })?;
                    item.write(out, leaf)?;
                }
                out.write_str(")")
            }
        }
    }
}

impl<T: Clone> Tree<T> {
    /// The leaves in one tuple. A leaf stays a leaf.
    pub fn flatten(&self) -> Self {
        match self {
            Self::Leaf(_) => self.clone(),
            Self::Tuple(_) => Self::flat(self.leaves().cloned()),
        }
    }

    /// The modes `begin..end`, as a tuple.
    pub fn take(&self, begin: usize, end: usize) -> Result<Self, Error> {
        let taken = self.items().get(begin..end).ok_or_else(|| {
            Error::Mismatch(format!("there are no modes {begin}..{end}: the rank is {}", self.rank()))
        })?;
        Ok(Self::Tuple(taken.into()))
    }

    /// The given modes in the given order, as a tuple.
    pub fn select(&self, modes: &[usize]) -> Result<Self, Error> {
        Self::try_tuple(modes.iter().map(|&mode| self.get(&[mode]).cloned()))
    }

    /// The tree with the modes `begin..end` bracketed into one.
    pub fn group(&self, begin: usize, end: usize) -> Result<Self, Error> {
        let group = self.take(begin, end)?;
        let items = self.items().iter().cloned();
        Ok(Self::tuple(items.clone().take(begin).chain([group]).chain(items.skip(end))))
    }

    /// The tree with `count` copies of `mode` after its own modes. With none it is unchanged.
    pub fn append(&self, mode: &Self, count: usize) -> Self {
        match count {
            0 => self.clone(),
            _ => Self::tuple(self.items().iter().chain(std::iter::repeat_n(mode, count)).cloned()),
        }
    }

    /// The tree with `count` copies of `mode` before its own modes. With none it is unchanged.
    pub fn prepend(&self, mode: &Self, count: usize) -> Self {
        match count {
            0 => self.clone(),
            _ => Self::tuple(std::iter::repeat_n(mode, count).chain(self.items()).cloned()),
        }
    }

    /// The tree with mode `index` replaced.
    pub(crate) fn replace(&self, index: usize, mode: &Self) -> Result<Self, Error> {
        self.get(&[index])?;
        if self.as_leaf().is_some() {
            return Ok(mode.clone());
        }
        let items = self.items().iter().enumerate();
        Ok(Self::tuple(items.map(|(at, item)| if at == index { mode } else { item }.clone())))
    }

    /// The modes where `coord` has `_`, in one tuple. A bare `_` keeps the tree as it is.
    pub fn slice<U>(&self, coord: &Tree<Option<U>>) -> Result<Self, Error> {
        self.pick(coord, false)
    }

    /// The modes where `coord` does not have `_`: those that [`Self::slice`] drops.
    pub fn dice<U>(&self, coord: &Tree<Option<U>>) -> Result<Self, Error> {
        self.pick(coord, true)
    }

    fn pick<U>(&self, coord: &Tree<Option<U>>, fixed: bool) -> Result<Self, Error> {
        if coord.as_leaf().is_some_and(|entry| entry.is_some() == fixed) {
            return Ok(self.clone());
        }
        let pairs = coord.pair_with(self).ok_or_else(|| Error::nesting("coordinate", coord, self))?;
        let picked = pairs.leaves().filter(|(entry, _)| entry.is_some() == fixed);
        Ok(Self::tuple(picked.map(|&(_, mode)| mode.clone())))
    }

    /// Turns `((a,b),(c,d),(e,f))` into `((a,c,e),(b,d,f))`. A tuple of leaves becomes a single mode.
    pub(crate) fn zip(&self) -> Result<Self, Error> {
        let Self::Tuple(rows) = self else { return Ok(self.clone()) };
        let Some(Self::Tuple(first)) = rows.first() else { return Ok(Self::tuple([self.clone()])) };
        if let Some(row) = rows.iter().find(|row| row.as_leaf().is_some() || row.rank() != first.len()) {
            let other = row.as_leaf().map_or(format!("one of {}", row.rank()), |_| "a bare mode".into());
            return Err(Error::Mismatch(format!(
                "a tuple of {} cannot be zipped with {other}",
                modes(first.len())
            )));
        }
        let column = |at| Self::try_tuple(rows.iter().map(|row| row.get(&[at]).cloned()));
        Self::try_tuple((0..first.len()).map(column))
    }
}

impl<T: fmt::Display> fmt::Display for Tree<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(out, &|leaf, out| leaf.fmt(out))
    }
}
