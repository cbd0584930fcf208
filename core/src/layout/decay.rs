//! Slicing a swizzled layout.
//!
//! The fixed modes' offset is split in two: its bits in the swizzle's fields stay under the swizzle, and
//! the others move the pointer. If the remaining modes reach only one field, each of their bits is flipped
//! or not by the fixed bits alone, so the swizzle *decays* into signed strides. Row 3 of
//! `Sw<3,3,3> o (8,64):(64,1)` starts at 216 and has the plain layout `(8,4,2):(1,-8,32)`.
//!
//! All this assumes that adding offsets never carries into a field, which the toolchains do not check.

use super::algebra::Outcome;
use super::coalesce::Knowledge;
use super::compose::compose;
use super::{
    Algebra, Cause, Coord, Dialect, Error, IntTuple, Layout, Mode, Refusal, Refutation, Scope, Sliced,
};
use super::{Subject, Swizzle, Swizzled, Tree, Verdict, Witness, judge};
use crate::num::{Assignment, BinOp, Int, Op};

/// How many fixed coordinates, and how many points of each slice, are compared where structure proves nothing.
const TRIED_SLICES: i128 = 32;
const TRIED_POINTS: i128 = 1 << 10;

impl Algebra {
    pub(super) fn slice_swizzled(
        &mut self,
        layout: &Layout,
        outer: &Swizzled,
        coord: &Coord,
    ) -> Result<Sliced, Error> {
        let dialect = self.dialect();
        let offset = layout.plain().offset(coord, dialect)?;
        let slicer = Slicer {
            dialect,
            outer,
            kept: Layout::from_modes(layout.modes().slice(coord)?)?,
            fixed: Layout::from_modes(layout.modes().dice(coord)?)?,
        };
        let place = coord.dice(coord)?.map(|entry| entry.clone().unwrap_or(Int::fixed(0)));
        let unfolded =
            slicer.kept.with_swizzle(Swizzled::new(outer.swizzle, &outer.offset + offset.integer()?));
        let decayed = match dialect == Dialect::Dsl && !layout.plain().is_static() {
            true => Err(Refusal::RuntimeInDsl("a swizzled layout that is sliced")),
            false => slicer.decay(&place)?,
        };
        let verdict = match &decayed {
            Ok(_) if !slicer.is_carry_free(layout)? => slicer.compare(&place)?,
            _ => Verdict::Proved,
        };
        let toolchain = decayed.clone().map(|(part, _)| part);
        let lawful = match (&toolchain, &verdict) {
            (Ok(part), Verdict::Proved) => part.clone(),
            _ => unfolded.clone(),
        };
        let subject = Subject::SwizzledSlice { layout: layout.clone(), coord: coord.clone() };
        let part = self.record(subject, Outcome { toolchain, lawful: Some(lawful), verdict })?;
        let moved = decayed.ok().filter(|(decayed, _)| *decayed == part).map(|(_, moved)| moved);
        Ok(Sliced { layout: part, offset: offset.with_value(moved.unwrap_or(Int::fixed(0))) })
    }
}

struct Slicer<'a> {
    dialect: Dialect,
    outer: &'a Swizzled,
    kept: Layout,
    fixed: Layout,
}

/// Returns a refusal to the caller.
macro_rules! or_refuse {
    ($result:expr) => {
        match $result? {
            Ok(layout) => layout,
            Err(refusal) => return Ok(Err(refusal)),
        }
    };
}

impl Slicer<'_> {
    fn through(&self, outer: &Layout, inner: &Layout) -> Result<Result<Layout, Refusal>, Error> {
        compose(outer, inner, Knowledge::Static(self.dialect), &mut |_, _| {})
    }

    /// The slice at `place`, and how far it moves the pointer.
    fn decay(&self, place: &IntTuple) -> Result<Result<(Layout, Int), Refusal>, Error> {
        let swizzle = self.outer.swizzle;
        let in_fields = fields(swizzle, i128::from)?;
        let outside =
            or_refuse!(self.through(&fields(swizzle, |is_field| i128::from(!is_field))?, &self.fixed));
        let inside = or_refuse!(self.through(&in_fields, &self.fixed));
        let (under, open_bits) = or_refuse!(self.field_bits(&inside, place));
        let moved = outside.offset(&place.to_coord(), self.dialect)?.integer()?.clone();
        let reached = or_refuse!(self.through(&in_fields, &self.kept));
        let reached = reached.at(reached.size() - 1, Dialect::Exact)?.static_value();
        if reached.is_some_and(|bits| bits & !swizzle.apply(bits) != 0) {
            return Ok(Ok((self.kept.with_swizzle(Swizzled::new(swizzle, under)), moved)));
        }
        let part = or_refuse!(self.through(&as_strides(swizzle, &under, open_bits)?, &self.kept));
        Ok(Ok((part, swizzle.apply_to(&under) + moved)))
    }

    /// The bits of the offset under the swizzle, and a mask of those that the toolchain does not know.
    fn field_bits(&self, inside: &Layout, place: &IntTuple) -> Result<Result<(Int, i128), Refusal>, Error> {
        let offset = inside.offset(&place.to_coord(), Dialect::Exact)?;
        if self.dialect == Dialect::Dsl {
            let bits = &self.outer.offset ^ offset.integer()?;
            let step = bits.constant().map_or(bits.divisor(), |_| 1);
            let open_bits = if bits.is_static() { 0 } else { -(step & -step) };
            return Ok(Ok((bits, open_bits)));
        }
        let (mut bits, mut open_bits) = (self.outer.offset.clone(), runtime_bits(&self.outer.offset));
        for term in offset.terms {
            let span = (&term.mode.extent * &term.mode.stride.scale).static_value();
            let Some(span) = span else { return Ok(Err(Refusal::Runtime("the strides"))) };
            if span.count_ones() > 1 {
                return Ok(Err(Refusal::NotPowerOfTwo(span)));
            }
            let mask = (&term.mode.extent - 1) * &term.mode.stride.scale;
            open_bits |= if term.product.is_static() { 0 } else { mask.known().unwrap_or(-1) };
            bits = bits ^ (term.product & mask);
        }
        Ok(Ok((bits, open_bits)))
    }

    /// Whether the modes own disjoint bits below the end of the swizzle's fields, so that nothing carries.
    fn is_carry_free(&self, layout: &Layout) -> Result<bool, Error> {
        let swizzle = self.outer.swizzle;
        let fields = swizzle.source_mask() | swizzle.target_mask();
        let mut taken = match self.outer.offset.known() {
            Some(offset) => offset,
            None => runtime_bits(&self.outer.offset),
        };
        if !layout.plain().is_static() || taken & !fields != 0 {
            return Ok(false);
        }
        let low_bits = Layout::from_modes(Tree::flat([Mode::new(swizzle.period(), 1), Mode::new(1, 0)]))?;
        let low = judge::composition(&low_bits, &layout.plain(), Dialect::Exact)?.lawful;
        Ok(low.and_then(|low| low.concrete(&Assignment::default())).is_some_and(|low| {
            low.modes().iter().filter(|mode| mode.stride != 0).all(|mode| {
                let span = ((mode.extent * mode.stride).unsigned_abs()).next_power_of_two().cast_signed();
                let bits = span - mode.stride;
                // The toolchains read which bits a slice reaches off its last coordinate alone.
                let is_whole = mode.extent.count_ones() == 1 || bits & fields == 0;
                let is_own = mode.stride.count_ones() == 1 && taken & bits == 0 && is_whole;
                taken |= bits;
                is_own
            })
        }))
    }

    /// Compares the slice with the swizzled layout point by point: at `place`, or at the first few places.
    fn compare(&self, place: &IntTuple) -> Result<Verdict, Error> {
        let known = Assignment::default();
        let (Some(kept), Some(fixed), Some(base)) =
            (self.kept.concrete(&known), self.fixed.concrete(&known), self.outer.offset.known())
        else {
            return Ok(Verdict::Undecided(Vec::new()));
        };
        let given = place.crd2idx(&self.fixed.shape())?.known();
        for index in given.map_or(0..fixed.size().min(TRIED_SLICES), |index| index..index + 1) {
            let place = Tree::Leaf(Int::fixed(index)).idx2crd(&self.fixed.shape())?;
            let Ok((part, moved)) = self.decay(&place)? else { continue };
            let Some((part, moved)) = part.concrete(&known).zip(moved.known()) else { continue };
            let expected = |at| self.outer.swizzle.apply(base + fixed.at(index) + kept.at(at));
            let mut points = (0..kept.size().min(TRIED_POINTS))
                .map(|at| Witness::new(at, moved + part.at(at), expected(at)));
            if let Some(witness) = points.find(|point| point.got != point.expected) {
                let scope = if given.is_some() { Scope::Certain } else { Scope::Likely };
                return Ok(Verdict::Refuted(Refutation::new(
                    Cause::SwizzleCarry(index),
                    Some(witness),
                    scope,
                )));
            }
        }
        let is_exhaustive = kept.size() <= TRIED_POINTS && (given.is_some() || fixed.size() <= TRIED_SLICES);
        Ok(if is_exhaustive { Verdict::Proved } else { Verdict::Undecided(Vec::new()) })
    }
}

/// The layout that multiplies each group of an offset's bits by `keep`, which is told if it is a field.
fn fields(swizzle: Swizzle, keep: impl Fn(bool) -> i128) -> Result<Layout, Error> {
    let between = swizzle.shift().unsigned_abs() - swizzle.bits();
    let groups = [
        (swizzle.base(), false),
        (swizzle.bits(), true),
        (between, false),
        (swizzle.bits(), true),
        (0, false),
    ];
    let mut low = 0;
    Layout::from_modes(Tree::flat(groups.map(|(width, is_field)| {
        low += width;
        Mode::new(1i128 << width, keep(is_field) << (low - width))
    })))
}

/// The swizzle near the offset `under`, as one stride for each bit of its fields.
fn as_strides(swizzle: Swizzle, under: &Int, open_bits: i128) -> Result<Layout, Error> {
    let lowest = |mask: i128| mask & -mask;
    let (source, target) = (lowest(swizzle.source_mask()), lowest(swizzle.target_mask()));
    let if_set = |bit: i128, set: i128, clear: i128| {
        let known = if open_bits & bit == 0 { under.evaluate(&zeroed(under)) } else { None };
        match (known, under.known()) {
            (Some(bits), _) => Int::fixed(if bits & bit != 0 { set } else { clear }),
            (_, Some(bits)) => Int::runtime(if bits & bit != 0 { set } else { clear }, under.ty()),
            _ => (under & bit).select(&Int::fixed(set), &Int::fixed(clear)),
        }
    };
    let field = |low: i128| {
        (0..swizzle.bits()).map(move |at| {
            let (read, flipped) = (source << at, target << at);
            let stride = match low == target {
                true => if_set(read, -flipped, flipped),
                false => if_set(flipped, read - flipped, read + flipped),
            };
            Mode::new(2, stride)
        })
    };
    let (low, high) = (source.min(target), source.max(target));
    let between = low << swizzle.bits();
    let modes = [Mode::new(low, 1)].into_iter().chain(field(low)).chain([Mode::new(high / between, between)]);
    Layout::from_modes(Tree::flat(modes.chain(field(high)).chain([Mode::new(1, swizzle.period())])))
}

/// Any values for the inputs of `int` do for reading a bit that does not depend on them.
fn zeroed(int: &Int) -> Assignment {
    int.inputs().iter().fold(Assignment::default(), |at, input| at.with(input, 0))
}

/// The bits that an offset left by an earlier slice can have at run time.
fn runtime_bits(offset: &Int) -> i128 {
    match offset.op() {
        _ if offset.is_static() => 0,
        Some(Op::Binary(BinOp::Xor, a, b)) => runtime_bits(a) | runtime_bits(b),
        Some(Op::Binary(BinOp::And, a, mask)) => runtime_bits(a) & mask.static_value().unwrap_or(-1),
        _ => {
            let (step, range) = (offset.constant().map_or(offset.divisor(), |_| 1), offset.range());
            let above = if range.lo() < 0 { 0 } else { (range.hi() + 1).unsigned_abs().next_power_of_two() };
            above.cast_signed() - (step & -step)
        }
    }
}
