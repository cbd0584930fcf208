//! What an operation's toolchain returns, what its law demands, and whether the two agree. Plain data.

use super::{Basis, Coord, Dialect, IntTuple, Layout};
use crate::num::{Assignment, Int};

/// The record of one step of the algebra that has a law to obey.
///
/// A divide makes two reports for each mode that it tiles: one for the complement of the tile, one for the
/// composition. `Display` gives the outcome in a sentence, and [`Report::steps`] the working.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// CuTe's name for the operation that the step is part of.
    pub operation: &'static str,
    /// The dialect that was asked for.
    pub dialect: Dialect,
    /// The mode of the left operand that the step concerns. Empty unless the tiler is a tuple.
    pub mode: Vec<usize>,
    /// The step and its operands.
    pub subject: Subject,
    /// What the toolchain makes of it. [`Dialect::Exact`] asks CuTe C++, and records a refusal by either.
    pub toolchain: Result<Layout, Refusal>,
    /// A result that obeys the law, if one is known. Where the toolchain refuses, it may rest on
    /// [`Self::conditions`].
    pub lawful: Option<Layout>,
    /// Whether the toolchain's result obeys the law. Where it refuses: whether a lawful result exists.
    pub verdict: Verdict,
}

/// A step of the algebra, with its operands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Subject {
    /// The result R must have R(i) = A(B(i)) wherever B(i) is in A's domain.
    #[non_exhaustive]
    Composition {
        /// A, without its swizzle.
        outer: Layout,
        /// B.
        inner: Layout,
    },
    /// The result must fill the gaps between the layout's offsets without touching them.
    #[non_exhaustive]
    Complement {
        /// The layout.
        layout: Layout,
        /// What the two must cover together.
        cotarget: IntTuple,
    },
    /// The result R must have R(L(i)) = i, apart from modes of stride 0.
    LeftInverse(Layout),
    /// The result R must have L(R(i)) = i.
    RightInverse(Layout),
    /// The result R must have a(R(i)) = b(R(i)) = i.
    CommonLayout(Layout, Layout),
    /// The result must cover the same bits with elements of another width.
    #[non_exhaustive]
    Recast {
        /// The layout.
        layout: Layout,
        /// The width of its elements, in any unit.
        from: u32,
        /// The width of the new elements, in the same unit.
        to: u32,
    },
    /// The result must repeat the block so as to have exactly the target's extents.
    #[non_exhaustive]
    TileToShape {
        /// The block.
        block: Layout,
        /// The target.
        shape: IntTuple,
    },
    /// The result, moved by its offset, must give the offsets of that part of the swizzled layout.
    #[non_exhaustive]
    SwizzledSlice {
        /// The layout.
        layout: Layout,
        /// The part.
        coord: Coord,
    },
}

/// Why a toolchain has no result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// A stride of B is larger than the extent of A that it meets, and not a multiple of it.
    #[non_exhaustive]
    StrideDivisibility {
        /// What is left of the stride.
        stride: i128,
        /// The extent.
        extent: i128,
    },
    /// A mode of B runs past an extent of A, and cannot be cut there into equal pieces.
    #[non_exhaustive]
    ShapeDivisibility {
        /// The coordinates of the mode that are left.
        count: i128,
        /// How many of them fit in that extent.
        room: i128,
    },
    /// A mode starts before the one with the next smaller stride has ended.
    NotInjective,
    /// A stride is not a multiple of what it has to be divided by, or of the next smaller stride.
    Indivisible(i128, i128),
    /// A stride is negative.
    NegativeStride,
    /// It needs this to be known at compile time.
    Runtime(&'static str),
    /// The DSL needs this to be known at compile time, though C++ does not.
    RuntimeInDsl(&'static str),
    /// No stride is a compile-time 1.
    NoUnitStride,
    /// A mode that is sliced away ends part-way through a bit that the swizzle uses.
    NotPowerOfTwo(i128),
}

/// The answer to whether a law holds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// It holds at every point, for the values in the code.
    Proved,
    /// It fails.
    Refuted(Box<Refutation>),
    /// It holds if all these conditions on run-time values do. With none, it was beyond the engine's limits.
    Undecided(Vec<Condition>),
}

/// How a law fails.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refutation {
    /// Why.
    pub cause: Cause,
    /// The first index at which it does. Where the toolchain refuses, `got` is what the only layout that
    /// could have been lawful gives.
    pub witness: Option<Witness>,
    /// How much the failure matters.
    pub scope: Scope,
    /// The values that were chosen for run-time entries that the code leaves open.
    pub example: Assignment,
    /// The conditions under which the law would hold. The example breaks the first.
    pub conditions: Vec<Condition>,
}

impl Refutation {
    pub(super) fn new(cause: Cause, witness: Option<Witness>, scope: Scope) -> Box<Self> {
        Box::new(Self { cause, witness, scope, example: Assignment::default(), conditions: Vec::new() })
    }
}

/// How much a failure matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Scope {
    /// It is certain for the values in the code.
    Certain,
    /// It happens for values that the code allows, or its harm depends on how the result is used.
    Likely,
    /// It happens for some sizes, and nothing shows which sizes occur.
    Possible,
    /// It shows only outside the operand's domain, or only leaves offsets unused.
    Harmless,
}

/// A point at which a law fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Witness {
    /// The index.
    pub index: i128,
    /// What the result gives there.
    pub got: i128,
    /// What the law demands there.
    pub expected: i128,
    /// For coordinate strides, the axis that both values lie along.
    pub axis: Basis,
}

impl Witness {
    pub(super) fn new(index: i128, got: i128, expected: i128) -> Self {
        Self { index, got, expected, axis: Basis::SCALAR }
    }
}

/// The reason that a law fails. Modes are given as `(extent, stride)`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// A mode of B crosses an extent of A with a stride that neither divides it nor is a multiple of it.
    #[non_exhaustive]
    Stride {
        /// The mode of B.
        mode: (i128, i128),
        /// What is left of its stride on reaching that extent.
        stride: i128,
        /// The extent of A.
        extent: i128,
    },
    /// A mode of B crosses an extent of A and cannot be cut there into equal pieces.
    #[non_exhaustive]
    Extent {
        /// The mode of B.
        mode: (i128, i128),
        /// Its coordinates that are left on reaching that extent.
        count: i128,
        /// How many of them fit in it.
        room: i128,
    },
    /// Modes of B stay within an extent of A alone, but their sum carries into A's next mode.
    #[non_exhaustive]
    Carry {
        /// The modes of B, each with its part of the sum.
        parts: Vec<((i128, i128), i128)>,
        /// The index of A at which its next mode starts.
        boundary: i128,
    },
    /// Two indices share an offset.
    #[non_exhaustive]
    Collision {
        /// The two indices.
        indices: (i128, i128),
        /// The offset.
        offset: i128,
    },
    /// The second mode starts before the first has ended, though no offset was found twice.
    Interleaved((i128, i128), (i128, i128)),
    /// The span of the first mode does not divide the stride of the second, so this offset is never reached.
    Gap((i128, i128), (i128, i128), i128),
    /// The first number has to divide the second, and does not.
    Indivisible(i128, i128),
    /// A stride is negative.
    NegativeStride(i128),
    /// No mode is known to hold adjacent elements. There may be a run-time stride that is 1.
    #[non_exhaustive]
    NoUnitStride {
        /// Whether there is.
        hidden: bool,
    },
    /// The result holds the second number of units where the operand holds the first.
    Coverage(i128, i128),
    /// In the slice with this index, the modes do not line up with the bits that the swizzle uses.
    SwizzleCarry(i128),
}

/// Something that run-time values must satisfy.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Condition {
    /// The first divides the second.
    Divides(Int, Int),
    /// One of the two divides the other.
    EitherDivides(Int, Int),
    /// The first is at least the second, or divides it.
    HoldsOrDivides(Int, Int),
    /// The first is at most the second.
    AtMost(Int, Int),
}

impl Condition {
    /// Whether it always holds, or never does.
    pub(super) fn decide(&self) -> Option<bool> {
        let either = |a: Option<bool>, b: Option<bool>| match (a, b) {
            (Some(true), _) | (_, Some(true)) => Some(true),
            _ => a.and(b),
        };
        match self {
            Self::Divides(a, b) => b.is_multiple_of(a),
            Self::EitherDivides(a, b) => either(b.is_multiple_of(a), a.is_multiple_of(b)),
            Self::HoldsOrDivides(a, b) => {
                // Both are extents, so a multiple is no smaller.
                either(b.at_most(a), b.is_multiple_of(a)).or(a.is_multiple_of(b).filter(|&holds| holds))
            }
            Self::AtMost(a, b) => a.at_most(b),
        }
    }

    /// The condition as run-time arithmetic: 1 where it holds, and 0 elsewhere.
    pub fn holds(&self) -> Int {
        let divides = |a: &Int, b: &Int| b.rem_trunc(a).is_equal_to(0);
        match self {
            Self::Divides(a, b) => divides(a, b),
            Self::EitherDivides(a, b) => divides(a, b) | divides(b, a),
            Self::HoldsOrDivides(a, b) => b.is_at_most(a) | divides(a, b),
            Self::AtMost(a, b) => a.is_at_most(b),
        }
    }
}

impl Report {
    /// How the law fails, if it is known to.
    pub fn refutation(&self) -> Option<&Refutation> {
        match &self.verdict {
            Verdict::Refuted(refutation) => Some(refutation),
            _ => None,
        }
    }

    /// What run-time values must satisfy for the toolchain's result to be lawful.
    pub fn conditions(&self) -> &[Condition] {
        match &self.verdict {
            Verdict::Proved => &[],
            Verdict::Refuted(wrong) => &wrong.conditions,
            Verdict::Undecided(conditions) => conditions,
        }
    }

    /// Whether the toolchain gives a result and it is proved lawful.
    pub fn is_clean(&self) -> bool {
        self.toolchain.is_ok() && self.verdict == Verdict::Proved
    }

    /// Whether [`Dialect::Exact`] goes on with the lawful result where the toolchain has none.
    pub(crate) fn is_mended(&self) -> bool {
        let is_harmless =
            self.toolchain.is_ok() && self.refutation().is_none_or(|wrong| wrong.scope > Scope::Likely);
        self.dialect == Dialect::Exact && self.lawful.is_some() && !is_harmless
    }

    /// What the step gives in its dialect.
    pub fn result(&self) -> Option<&Layout> {
        let toolchain = self.toolchain.as_ref().ok();
        if self.dialect != Dialect::Exact {
            return toolchain;
        }
        let is_wrong = self.refutation().is_some_and(|refutation| refutation.scope == Scope::Certain);
        self.lawful.as_ref().or(toolchain.filter(|_| !is_wrong))
    }
}
