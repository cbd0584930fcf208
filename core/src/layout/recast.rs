//! The same memory seen as wider or narrower elements.

use super::algebra::Outcome;
use super::{Algebra, Cause, Dialect, Error, Layout, Mode, Refusal, Refutation, Scope, Stride, Subject};
use super::{Swizzled, Tree, Verdict};
use crate::num::{Int, gcd};

impl Algebra {
    /// The layout of the same memory in elements of `new_bits` instead of `old_bits`.
    ///
    /// ```
    /// use stridewise_core::layout::Algebra;
    ///
    /// let words = Algebra::default().recast(&"(8,64):(64,1)".parse()?, 16, 32)?;
    /// assert_eq!(words.to_string(), "(8,32):(32,1)");
    /// # Ok::<(), stridewise_core::layout::Error>(())
    /// ```
    pub fn recast(&mut self, layout: &Layout, old_bits: u32, new_bits: u32) -> Result<Layout, Error> {
        self.rescale(layout, old_bits, new_bits, true)
    }

    /// The layout in units of `factor` elements. Unlike [`Self::recast`], it may take in parts of a unit.
    pub fn upcast(&mut self, layout: &Layout, factor: u32) -> Result<Layout, Error> {
        self.named("upcast", |algebra| algebra.rescale(layout, 1, factor, false))
    }

    /// The layout with each element split into `factor`.
    pub fn downcast(&mut self, layout: &Layout, factor: u32) -> Result<Layout, Error> {
        self.named("downcast", |algebra| algebra.rescale(layout, factor, 1, true))
    }

    fn rescale(&mut self, layout: &Layout, from: u32, to: u32, must_cover: bool) -> Result<Layout, Error> {
        if from == 0 || to == 0 {
            return Err(Error::Invalid("an element cannot have a width of 0".into()));
        }
        if from == to {
            return Ok(layout.clone());
        }
        let unit = gcd(from.into(), to.into());
        let (wider, narrower) = (i128::from(to) / unit, i128::from(from) / unit);
        let scaled = |layout: &Layout| {
            let widened = layout.modes().map(|mode| widen(mode, wider));
            let result = layout.with_modes(widened.map(|mode| narrow(mode, narrower)))?;
            let outer = layout.swizzled().map(|outer| rescale_swizzle(outer, from, to)).transpose()?;
            Ok::<_, Error>((
                widened,
                outer.map_or_else(|| result.clone(), |outer| result.with_swizzle(outer)),
            ))
        };
        let (widened, result) = scaled(layout)?;
        let fault = |layout: &Layout, result: &Layout| {
            let truncated = truncated_stride(layout, wider);
            truncated.or_else(|| must_cover.then(|| miscount(layout, result, wider, narrower))?)
        };
        let refusal = match self.dialect() {
            Dialect::Dsl => None,
            _ => static_assertion(layout, &widened, wider, narrower),
        };
        let wrong = fault(layout, &result);
        let lawful = match (&wrong, layout.with_known_values()) {
            (None, _) => Some(result.clone()),
            (Some(_), Some(known)) => {
                Some(scaled(&known)?.1).filter(|result| fault(&known, result).is_none())
            }
            (Some(_), None) => None,
        };
        let verdict = wrong.map_or(Verdict::Proved, Verdict::Refuted);
        let toolchain = refusal.map_or(Ok(result), Err);
        self.record(
            Subject::Recast { layout: layout.clone(), from, to },
            Outcome { toolchain, lawful, verdict },
        )
    }
}

fn widen(mode: &Mode, factor: i128) -> Mode {
    let Mode { extent, stride } = mode;
    let rescaled = |scale: Int| Stride::new(scale, stride.basis);
    match stride.scale.static_value() {
        _ if factor == 1 => mode.clone(),
        Some(0) => mode.clone(),
        Some(scale) => {
            let (together, apart) = ((factor - 1) / scale.abs() + 1, (scale.abs() - 1) / factor + 1);
            let scale = Int::fixed_as(scale.signum() * apart, stride.scale.ty());
            Mode::new(extent.ceil_div(together), rescaled(scale))
        }
        None => Mode::new(extent, rescaled(stride.scale.div_trunc(factor))),
    }
}

fn narrow(mode: &Mode, factor: i128) -> Mode {
    match is_adjacent(mode) {
        true => Mode::new(&mode.extent * factor, mode.stride.clone()),
        false => Mode::new(&mode.extent, mode.stride.times(&Int::fixed(factor))),
    }
}

fn is_adjacent(mode: &Mode) -> bool {
    mode.stride.scale.static_value().is_some_and(|stride| stride.abs() == 1)
}

fn rescale_swizzle(outer: &Swizzled, from: u32, to: u32) -> Result<Swizzled, Error> {
    match outer.pointer_bits {
        Some(bits) => {
            let bits = u32::try_from(u64::from(bits) * u64::from(to) / u64::from(from)).unwrap_or(u32::MAX);
            Ok(Swizzled::for_pointer(outer.swizzle, bits))
        }
        None => {
            let swizzle = outer.swizzle.recast(from, to)?;
            let offset = match from > to {
                true => &outer.offset * (from / to),
                false => outer.offset.div_trunc(to / from),
            };
            Ok(Swizzled::new(swizzle, offset))
        }
    }
}

/// What C++ checks at compile time.
fn static_assertion(layout: &Layout, widened: &Tree<Mode>, wider: i128, narrower: i128) -> Option<Refusal> {
    let mut strides = layout.modes().leaves().filter_map(|mode| mode.stride.scale.static_value());
    let uneven = strides.find(|&stride| stride % wider != 0 && wider % stride != 0);
    let is_unit = |mode: &Mode| mode.stride.scale.static_value() == Some(1);
    let lacks_unit = narrower > 1 && !widened.leaves().any(is_unit);
    uneven.map(|stride| Refusal::Indivisible(wider, stride)).or(lacks_unit.then_some(Refusal::NoUnitStride))
}

/// A stride that ends part-way through a new element, and is not one that the toolchain gathers.
fn truncated_stride(layout: &Layout, wider: i128) -> Option<Box<Refutation>> {
    let mut moving = layout.modes().leaves().filter(|mode| mode.extent.known() != Some(1));
    let cause = moving.find_map(|Mode { stride, .. }| match stride.scale.known()? {
        scale if scale % wider == 0 || (wider % scale == 0 && stride.scale.is_static()) => None,
        1 => Some(Cause::NoUnitStride { hidden: true }),
        scale => Some(Cause::Indivisible(wider, scale)),
    })?;
    Some(Refutation::new(cause, None, Scope::Certain))
}

/// Whether the result holds another number of bits than the operand.
fn miscount(layout: &Layout, result: &Layout, wider: i128, narrower: i128) -> Option<Box<Refutation>> {
    let (before, after) = (layout.filter_zeros().size() * narrower, result.filter_zeros().size() * wider);
    if !layout.modes().leaves().any(is_adjacent) {
        let hidden = layout.modes().leaves().any(|mode| mode.stride.scale.known() == Some(1));
        // Code that wants only the first part of each element gets what it wants.
        return Some(Refutation::new(Cause::NoUnitStride { hidden }, None, Scope::Likely));
    }
    // Too few bits are certainly a loss. Too many may be deliberate, where the neighbours are padding.
    let scope = if narrower > wider { Scope::Certain } else { Scope::Likely };
    let (before, after) = (before.known()?, after.known()?);
    (before != after)
        .then(|| Refutation::new(Cause::Coverage(before / narrower, after / narrower), None, scope))
}
