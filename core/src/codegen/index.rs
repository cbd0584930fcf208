//! Layouts as index arithmetic.

use super::expr::{Expr, Op};
use super::ir::Kernel;
use crate::layout::Swizzle;

/// An index, `inner + radix * outer`, that is being split into coordinates. While the extents divide
/// the radix the two parts stay apart, so that a loop over `inner` repeats no work on `outer`.
#[derive(Clone)]
pub(crate) struct Digits {
    inner: Expr,
    radix: i64,
    outer: Expr,
}

impl From<Expr> for Digits {
    fn from(index: Expr) -> Self {
        Digits::new(0.into(), 1, index)
    }
}

impl Digits {
    pub fn new(inner: Expr, radix: i64, outer: Expr) -> Self {
        Digits { inner, radix, outer }
    }

    pub fn whole(&self) -> Expr {
        &self.inner + &self.outer * self.radix
    }

    /// Splits off the fastest coordinate.
    fn take(&mut self, kernel: &mut Kernel, extent: &Expr) -> Expr {
        let mut split = |part: &mut Expr, extent: Expr| {
            let whole = kernel.bind("rest", part.clone());
            *part = (&whole / &extent).narrowed();
            (whole % extent).narrowed()
        };
        match extent.value().and_then(|extent| i64::try_from(extent).ok()).filter(|&extent| extent > 0) {
            Some(extent) if self.radix % extent == 0 => {
                self.radix /= extent;
                split(&mut self.inner, extent.into())
            }
            Some(extent) if extent % self.radix == 0 => {
                let low = &self.inner + split(&mut self.outer, (extent / self.radix).into()) * self.radix;
                *self = self.outer.clone().into();
                low
            }
            _ => {
                *self = self.whole().into();
                split(&mut self.outer, extent.clone())
            }
        }
    }

    /// One coordinate for each extent. The last runs on past its extent, as in CuTe.
    pub fn coordinates(mut self, kernel: &mut Kernel, extents: &[Expr]) -> Vec<Expr> {
        let Some((_, inner)) = extents.split_last() else { return Vec::new() };
        let mut coordinates: Vec<_> = inner.iter().map(|extent| self.take(kernel, extent)).collect();
        coordinates.push(self.whole());
        coordinates
    }
}

pub(crate) fn sum(terms: impl IntoIterator<Item = Expr>) -> Expr {
    terms.into_iter().fold(0.into(), |total, term| total + term)
}

pub(crate) fn swizzled(kernel: &mut Kernel, offset: Expr, swizzle: Option<Swizzle>) -> Expr {
    let Some(swizzle) = swizzle else { return offset };
    let offset = kernel.bind("unswizzled", offset);
    let toward = if swizzle.shift() >= 0 { Op::Shr } else { Op::Shl };
    let moved =
        offset.exact(Op::And, swizzle.source_mask() as i64).exact(toward, i64::from(swizzle.shift().abs()));
    offset.exact(Op::Xor, moved)
}

/// A flat layout whose entries may be run-time values: `swizzle(offset + Σ coordinate * stride)`.
pub(crate) struct Function {
    pub extents: Vec<Expr>,
    pub strides: Vec<Expr>,
    pub offset: Expr,
    pub swizzle: Option<Swizzle>,
}

impl Function {
    pub fn at(&self, kernel: &mut Kernel, index: impl Into<Digits>) -> Expr {
        let coordinates = index.into().coordinates(kernel, &self.extents);
        let terms = coordinates.iter().zip(&self.strides).map(|(coordinate, stride)| coordinate * stride);
        swizzled(kernel, sum(terms) + &self.offset, self.swizzle)
    }

    pub fn size(&self) -> Expr {
        self.extents.iter().fold(1.into(), |size, extent| size * extent)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mode {
    pub extent: i64,
    pub stride: i64,
}

/// A flat layout of known entries over a buffer: `base + swizzle(offset + Σ coordinate * stride)`.
/// Its size and its offsets are far enough below 2^63 that arithmetic on them cannot overflow.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Mapping {
    pub modes: Vec<Mode>,
    pub offset: i64,
    pub swizzle: Option<Swizzle>,
    pub base: i64,
}

impl Mapping {
    pub fn plain(modes: impl IntoIterator<Item = (i64, i64)>) -> Self {
        let modes = modes.into_iter().map(|(extent, stride)| Mode { extent, stride }).collect();
        Mapping { modes, ..Mapping::default() }
    }

    pub fn size(&self) -> i64 {
        self.modes.iter().map(|mode| mode.extent).product()
    }

    /// Bounds on its values, both included. Without a swizzle both are reached.
    pub fn bounds(&self) -> (i64, i64) {
        let reach = |pick: fn(i64, i64) -> i64| {
            self.offset + self.modes.iter().map(|mode| pick(0, (mode.extent - 1) * mode.stride)).sum::<i64>()
        };
        let flipped = self.swizzle.map_or(0, |swizzle| swizzle.target_mask() as u64);
        let block = (flipped + 1).next_power_of_two() as i64 - 1;
        (self.base + (reach(i64::min) & !block), self.base + (reach(i64::max) | block))
    }

    /// The same values with no mode of extent 1, and none that continues the one before it.
    pub fn coalesced(&self) -> Self {
        let mut modes: Vec<Mode> = Vec::new();
        for &mode in self.modes.iter().filter(|mode| mode.extent != 1) {
            match modes.last_mut() {
                Some(last) if last.extent * last.stride == mode.stride => last.extent *= mode.extent,
                _ => modes.push(mode),
            }
        }
        Mapping { modes, ..*self }
    }

    /// Its value at an index inside its size.
    pub fn value(&self, mut index: i64) -> i64 {
        let mut offset = self.offset;
        for mode in &self.modes {
            offset += index % mode.extent * mode.stride;
            index /= mode.extent;
        }
        self.base + self.swizzle.map_or(offset, |swizzle| swizzle.apply(offset.into()) as i64)
    }

    /// The flat coordinate of an index, as text.
    pub fn coordinate(&self, mut index: i64) -> String {
        let digits = self.modes.iter().map(|mode| {
            let digit = index % mode.extent;
            index /= mode.extent;
            digit.to_string()
        });
        format!("({})", digits.collect::<Vec<_>>().join(","))
    }

    /// [`Mapping::value`] in a kernel.
    pub fn at(&self, kernel: &mut Kernel, index: impl Into<Digits>) -> Expr {
        let function = Function {
            extents: self.modes.iter().map(|mode| mode.extent.into()).collect(),
            strides: self.modes.iter().map(|mode| mode.stride.into()).collect(),
            offset: self.offset.into(),
            swizzle: self.swizzle,
        };
        function.at(kernel, index) + self.base
    }
}
