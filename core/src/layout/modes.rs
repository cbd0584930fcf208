//! [`Layout`] itself, and the operations that only rearrange its modes.

use std::sync::Arc;

use super::{Error, IntTuple, Stride, Swizzle, Tree};
use crate::num::Int;

/// The most leaf modes that a layout may have.
pub(crate) const MAX_MODES: usize = 256;
/// The most brackets around one mode.
pub(crate) const MAX_DEPTH: usize = 32;

/// One leaf of a layout: `extent` coordinates, `stride` apart.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Mode {
    /// The number of coordinates.
    pub extent: Int,
    /// The distance between neighbours.
    pub stride: Stride,
}

impl Mode {
    /// The mode `extent:stride`.
    pub fn new(extent: impl Into<Int>, stride: impl Into<Stride>) -> Self {
        Self { extent: extent.into(), stride: stride.into() }
    }

    /// `1:0`, which stands in for a missing mode.
    pub(crate) fn unit() -> Self {
        Self::new(1, 0)
    }

    /// Whether the toolchain knows its extent to be 1.
    pub(crate) fn is_unit(&self) -> bool {
        self.extent.static_value() == Some(1)
    }
}

/// What a swizzled layout does to each offset of its modes: it adds `offset`, then applies `swizzle`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Swizzled {
    /// The permutation.
    pub swizzle: Swizzle,
    /// What is added first.
    pub offset: Int,
    /// For C++'s `smem_ptr_flag_bits`: the width of the elements. Such a swizzle is meant for byte
    /// addresses, and moves to the pointer when a tensor is made.
    pub(crate) pointer_bits: Option<u32>,
}

impl Swizzled {
    /// `swizzle`, applied after adding `offset`.
    pub fn new(swizzle: Swizzle, offset: impl Into<Int>) -> Self {
        Self { swizzle, offset: offset.into(), pointer_bits: None }
    }

    /// `swizzle`, waiting for a pointer to elements of `bits` bits.
    pub(crate) fn for_pointer(swizzle: Swizzle, bits: u32) -> Self {
        Self { pointer_bits: Some(bits), ..Self::new(swizzle, 0) }
    }
}

/// A function from coordinates to offsets: nested modes, optionally followed by a swizzle.
///
/// Static and run-time integers mix freely. Cloning is cheap, and `==` compares structure.
///
/// ```
/// use stridewise_core::layout::Layout;
///
/// let layout: Layout = "(4,(2,8)):(2,(1,8))".parse()?;
/// assert_eq!(layout.size().known(), Some(64));
/// assert_eq!(layout.get(&[1])?.to_string(), "(2,8):(1,8)");
/// # Ok::<(), stridewise_core::layout::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Layout(Arc<Parts>);

#[derive(Debug, PartialEq, Eq, Hash)]
struct Parts {
    modes: Tree<Mode>,
    swizzled: Option<Arc<Swizzled>>,
}

impl Layout {
    fn of(modes: Tree<Mode>, swizzled: Option<Arc<Swizzled>>) -> Self {
        Self(Arc::new(Parts { modes, swizzled }))
    }

    /// The layout `shape:stride`. The two must be nested alike, and no extent may be negative.
    pub fn new<S: Clone + Into<Stride>>(shape: &IntTuple, stride: &Tree<S>) -> Result<Self, Error> {
        if !shape.is_congruent(stride) {
            return Err(Error::nesting("stride", stride, shape));
        }
        if let Some(extent) = shape.leaves().filter_map(Int::static_value).find(|&extent| extent < 0) {
            return Err(Error::Invalid(format!("the extent {extent} is negative")));
        }
        let mut strides = stride.leaves().cloned().map(Into::into);
        Self::from_modes(shape.map(|extent| Mode::new(extent, strides.next().unwrap_or_else(|| 0.into()))))
    }

    /// The layout of one mode, `extent:stride`.
    pub(crate) fn leaf(extent: impl Into<Int>, stride: impl Into<Stride>) -> Self {
        Self::of(Tree::Leaf(Mode::new(extent, stride)), None)
    }

    /// `1:0`, the layout of a single element.
    pub fn unit() -> Self {
        static UNIT: std::sync::LazyLock<Layout> = std::sync::LazyLock::new(|| Layout::leaf(1, 0));
        UNIT.clone()
    }

    /// The layout with these modes, if it is within the engine's limits.
    pub fn from_modes(modes: Tree<Mode>) -> Result<Self, Error> {
        check(&modes, 0, &mut 0)?;
        Ok(Self::of(modes, None))
    }

    /// The layout whose top-level modes are these layouts: CuTe's `make_layout(a, b, ...)`.
    pub fn tuple<'a>(modes: impl IntoIterator<Item = &'a Self>) -> Result<Self, Error> {
        let plain =
            |mode: &Self| mode.require_plain("a mode of another layout").map(|()| mode.modes().clone());
        Self::from_modes(Tree::try_tuple(modes.into_iter().map(plain))?)
    }

    /// Part of a layout that has already been checked.
    pub(super) fn part(modes: &Tree<Mode>) -> Self {
        Self::of(modes.clone(), None)
    }

    /// Its modes, without the swizzle.
    pub fn modes(&self) -> &Tree<Mode> {
        &self.0.modes
    }

    /// Other modes under the same swizzle. With the methods of [`Tree`] this gives CuTe's `take`,
    /// `select`, `group`, `append`, `prepend` and `dice`.
    ///
    /// ```
    /// use stridewise_core::layout::Layout;
    ///
    /// let layout: Layout = "(2,3,4):(1,2,6)".parse()?;
    /// assert_eq!(layout.with_modes(layout.modes().group(0, 2)?)?.to_string(), "((2,3),4):((1,2),6)");
    /// assert_eq!(layout.with_modes(layout.modes().select(&[2, 0])?)?.to_string(), "(4,2):(6,1)");
    /// # Ok::<(), stridewise_core::layout::Error>(())
    /// ```
    pub fn with_modes(&self, modes: Tree<Mode>) -> Result<Self, Error> {
        check(&modes, 0, &mut 0)?;
        Ok(Self::of(modes, self.0.swizzled.clone()))
    }

    /// Its swizzle and the offset under it, if it has them.
    pub fn swizzled(&self) -> Option<&Swizzled> {
        self.0.swizzled.as_deref()
    }

    /// The same modes under `swizzled` instead of any swizzle that they had.
    pub fn with_swizzle(&self, swizzled: Swizzled) -> Self {
        Self::of(self.0.modes.clone(), Some(Arc::new(swizzled)))
    }

    /// The same modes with no swizzle.
    pub fn plain(&self) -> Self {
        if self.swizzled().is_some() { Self::part(self.modes()) } else { self.clone() }
    }

    /// Fails if it is swizzled, which a layout in that `role` cannot be.
    pub(super) fn require_plain(&self, role: &str) -> Result<(), Error> {
        match self.0.swizzled {
            None => Ok(()),
            Some(_) => Err(Error::Invalid(format!("a swizzled layout is not understood as {role}"))),
        }
    }

    /// Its extents.
    pub fn shape(&self) -> IntTuple {
        self.0.modes.map(|mode| mode.extent.clone())
    }

    /// Its strides.
    pub fn stride(&self) -> Tree<Stride> {
        self.0.modes.map(|mode| mode.stride.clone())
    }

    /// The number of top-level modes.
    pub fn rank(&self) -> usize {
        self.0.modes.rank()
    }

    /// The number of brackets around its deepest mode.
    pub fn depth(&self) -> usize {
        self.0.modes.depth()
    }

    /// The number of coordinates.
    pub fn size(&self) -> Int {
        size_of(&self.0.modes)
    }

    /// [`Self::cosize`] along each axis, for coordinate strides.
    pub(crate) fn coshape(&self) -> IntTuple {
        let reach = self.0.modes.leaves().fold(Tree::Leaf(Int::fixed(0)), |sum, mode| {
            let span = Stride::new((&mode.extent - 1) * mode.stride.scale.abs(), mode.stride.basis);
            sum.plus(&span.to_tuple())
        });
        reach.map(|last| last + 1)
    }

    /// One more than the largest offset, with each stride taken as positive. As in CuTe, the swizzle plays
    /// no part.
    pub fn cosize(&self) -> Int {
        self.coshape().product()
    }

    /// Whether every extent and stride is a compile-time constant.
    pub fn is_static(&self) -> bool {
        self.integers().all(Int::is_static)
    }

    /// Whether any stride is a coordinate such as `1@0`.
    pub fn has_coordinate_strides(&self) -> bool {
        self.0.modes.leaves().any(|mode| !mode.stride.basis.is_scalar())
    }

    /// Every extent and stride, and the offset under the swizzle.
    pub fn integers(&self) -> impl Iterator<Item = &Int> {
        let modes = self.0.modes.leaves().flat_map(|mode| [&mode.extent, &mode.stride.scale]);
        modes.chain(self.swizzled().map(|swizzled| &swizzled.offset))
    }

    /// The mode that `path` leads to, under the same swizzle.
    pub fn get(&self, path: &[usize]) -> Result<Self, Error> {
        Ok(Self::of(self.0.modes.get(path)?.clone(), self.0.swizzled.clone()))
    }

    /// The same modes with no nesting.
    pub fn flatten(&self) -> Self {
        Self::of(self.0.modes.flatten(), self.0.swizzled.clone())
    }

    /// The layout with `1:0` modes appended until it has `rank` modes: CuTe's `append<rank>`.
    pub(crate) fn padded_to(&self, rank: usize) -> Result<Self, Error> {
        let missing = rank.saturating_sub(self.rank()).min(MAX_MODES + 1);
        self.with_modes(self.0.modes.append(&Tree::Leaf(Mode::unit()), missing))
    }

    /// The layout with an extent of 1 wherever the stride is a static 0.
    pub fn filter_zeros(&self) -> Self {
        let filter = |mode: &Mode| match mode.stride.is_zero() {
            true => Mode::new(1, mode.stride.clone()),
            false => mode.clone(),
        };
        Self::of(self.0.modes.map(filter), self.0.swizzled.clone())
    }
}

/// The product of the extents, nested modes first.
pub(super) fn size_of(modes: &Tree<Mode>) -> Int {
    match modes {
        Tree::Leaf(mode) => mode.extent.clone(),
        Tree::Tuple(items) => Int::product(items.iter().map(size_of)),
    }
}

/// Counts as it goes, since shared subtrees can make a tree far larger than its memory.
fn check(modes: &Tree<Mode>, depth: usize, count: &mut usize) -> Result<(), Error> {
    *count += usize::from(modes.as_leaf().is_some() || modes.rank() == 0);
    if *count > MAX_MODES || depth > MAX_DEPTH {
        return Err(Error::Limit(format!("a layout may have {MAX_MODES} modes, nested {MAX_DEPTH} deep")));
    }
    match modes {
        Tree::Leaf(mode) => {
            Error::unless_valid("an extent", &mode.extent)?;
            Error::unless_valid("a stride", &mode.stride.scale)
        }
        Tree::Tuple(items) => items.iter().try_for_each(|item| check(item, depth + 1, count)),
    }
}
