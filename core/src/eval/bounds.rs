//! The claims that views make: a slice lies within its axis, a tensor within its allocation, an
//! element within its tensor. Libraries record them through the methods here.

use std::sync::Arc;

use super::{Machine, Obligation, Purpose, Unknown};
use crate::ir::Name;
use crate::layout::{Coord, Layout, Term};
use crate::num::{Int, IntType};
use crate::source::Span;
use crate::view::{AddressSpace, Allocation, Pick, Pointer, Tensor, widened};

/// Part of one axis is taken.
#[derive(Clone, Debug)]
pub(crate) struct Slicing {
    pub(crate) parent: Tensor,
    /// The mode of `parent`, from 0.
    pub(crate) axis: usize,
    /// What messages call the axis: `axis 0`, `dimension 2`.
    pub(crate) label: Name,
    pub(crate) range: SliceRange,
    /// The result, unless the bounds give none.
    pub(crate) view: Option<Tensor>,
    /// Whether the line is being repeated by an unrolled loop.
    pub(crate) is_repeated: bool,
}

/// The bounds of a slice as the user wrote them.
#[derive(Clone, Debug)]
pub(crate) enum SliceRange {
    /// Needs `0 <= start < N` and `start <= stop <= N`.
    HalfOpen { start: Int, stop: Int },
    /// Fortran's `first:last:step`, along an axis that counts from `lower`. An empty one is always valid.
    Triplet { first: Int, last: Int, step: Int, lower: Int },
}

impl SliceRange {
    /// The first coordinate taken, counted from 0, the number taken, and the distance between them.
    pub(crate) fn taken(&self) -> [Int; 3] {
        match self {
            SliceRange::HalfOpen { start, stop } => [start.clone(), stop - start, Int::fixed(1)],
            SliceRange::Triplet { first, last, step, lower } => {
                let count = (last - first + step).div_trunc(step);
                [first - lower, not_below_zero(&count), step.clone()]
            }
        }
    }
}

/// A count that is 0 if it comes out negative. One that nothing shows to be negative is left simple.
pub(crate) fn not_below_zero(count: &Int) -> Int {
    if count.is_shown() && count.range().lo() < 0 { count.maximum(0) } else { count.clone() }
}

/// An element is read or written, or a part is picked by its coordinate.
#[derive(Clone, Debug)]
pub(crate) struct Subscripting {
    /// What is subscripted, unless it is a bare pointer or has no layout.
    pub(crate) tensor: Option<Tensor>,
    pub(crate) subscripts: Vec<Subscript>,
    /// The element, where it may lie outside the allocation although every subscript is in range.
    pub(crate) address: Option<Pointer>,
    /// Whether only a view is made, which code may rightly do one step ahead and never use.
    pub(crate) is_view: bool,
    /// Whether the line is being repeated by an unrolled loop.
    pub(crate) is_repeated: bool,
}

/// `lower <= index < lower + extent`
#[derive(Clone, Debug)]
pub(crate) struct Subscript {
    pub(crate) index: Int,
    pub(crate) lower: Int,
    pub(crate) extent: Int,
    /// What messages call the axis: `mode 1`, `dimension 2`.
    pub(crate) label: Name,
}

impl Subscript {
    pub(crate) fn from_zero(index: &Int, extent: Int, label: impl Into<Name>) -> Subscript {
        Subscript { index: index.clone(), lower: Int::fixed(0), extent, label: label.into() }
    }

    /// The index counted from 0, in a width that does not wrap.
    pub(crate) fn position(&self) -> Int {
        widened(&self.index) - widened(&self.lower)
    }
}

impl Machine<'_> {
    /// `layout` over `pointer`, which claims that the allocation holds it: CuTe's `make_tensor`.
    pub(crate) fn lay_over(&mut self, mut pointer: Pointer, layout: Layout, span: Span) -> Tensor {
        if let Some(field) = pointer.field.take().filter(|_| layout.is_static()) {
            let mut alone = Pointer::to(Allocation::clone(&field), pointer.element).swizzled(pointer.swizzle);
            alone.is_reused = pointer.is_reused;
            self.place(Tensor::new(alone, layout.clone()), span);
        }
        self.place(Tensor::new(pointer, layout), span)
    }

    /// Claims that its allocation holds `tensor`, which is made at `span`.
    pub(crate) fn place(&mut self, tensor: Tensor, span: Span) -> Tensor {
        let tensor = tensor.made_at(span);
        let is_bounded = |it: &Pointer| it.allocation.size.is_some() || it.space == AddressSpace::Tensor;
        if tensor.pointer().is_some_and(is_bounded) {
            self.oblige(Obligation::Placement(tensor.clone()), span);
        }
        tensor
    }

    /// Records that `tensor[coord]` is an element, or with a `_` a slice, of the tensor. Returns what a
    /// slice has to remember, since it is only wrong to use one that lies outside.
    pub(crate) fn must_be_inside(&mut self, tensor: &Tensor, coord: &Coord, span: Span) -> Vec<Arc<Pick>> {
        let mut picks = tensor.picks().to_vec();
        // A tensor of coordinates is there to be asked about places outside the real one.
        let Some(pointer) = tensor.pointer() else { return picks };
        let Some(pairs) = coord.pair_with(tensor.layout().modes()) else { return picks };
        let mut subscripts = Vec::new();
        for (at, mode) in pairs.items().iter().enumerate() {
            for (index, modes) in mode.leaves() {
                let Some(index) =
                    index.as_ref().filter(|_| modes.leaves().any(|mode| !mode.stride.is_zero()))
                else {
                    continue;
                };
                let extent = Int::product(modes.leaves().map(|mode| widened(&mode.extent)));
                let label = match (&pairs.as_leaf(), mode.as_leaf()) {
                    (Some(_), _) => "the tensor".into(),
                    (None, Some(_)) => format!("mode {at}"),
                    (None, None) => format!("a part of mode {at}"),
                };
                subscripts.push(Subscript::from_zero(index, extent, label));
            }
        }
        let is_view = coord.leaves().any(Option::is_none);
        // `make_tensor(p, 1)[i]` is how a bare pointer is read in the DSL.
        let is_bare_pointer = tensor.root().layout().size().static_value() == Some(1);
        subscripts.retain(|_| !is_bare_pointer);
        let may_leave =
            !is_view && pointer.allocation.size.is_some() && (pointer.is_in_tile || is_bare_pointer);
        let address = may_leave.then(|| tensor.at(coord, self.dialect()).ok()?.into_pointer()).flatten();
        for Subscript { index, extent, label, .. } in subscripts.iter().filter(|_| is_view).cloned() {
            if index.range().lo() < 0 || index.range().hi() >= extent.range().lo() {
                picks.push(Arc::new(Pick { index, extent, label, span, is_repeated: self.unrolled > 1 }));
            }
        }
        let tensor = Some(tensor.clone());
        self.subscript(Subscripting { tensor, subscripts, address, is_view, is_repeated: false }, span);
        picks
    }

    /// Records that the tile whose offset is the sum of `terms` is one of those that cover `tensor`.
    pub(crate) fn must_be_a_tile(&mut self, tensor: &Tensor, terms: &[Term], span: Span) {
        let moving = terms.iter().filter(|term| tensor.pointer().is_some() && !term.mode.stride.is_zero());
        let subscript = |term: &Term| {
            Subscript::from_zero(&term.coordinate, term.mode.extent.clone(), "its mode of the grid of tiles")
        };
        let (tensor, subscripts) = (Some(tensor.clone()), moving.map(subscript).collect());
        self.subscript(
            Subscripting { tensor, subscripts, address: None, is_view: true, is_repeated: false },
            span,
        );
    }

    /// Records that the element at `pointer` is read or written.
    pub(crate) fn must_point_inside(&mut self, pointer: &Pointer, span: Span) {
        let address =
            (pointer.allocation.size.is_some() || pointer.host_tensor.is_some()).then(|| pointer.clone());
        let subscripts = Vec::new();
        self.subscript(
            Subscripting { tensor: None, subscripts, address, is_view: false, is_repeated: false },
            span,
        );
    }

    /// Records that each subscript lies within its axis.
    pub(crate) fn must_be_within(&mut self, tensor: Option<&Tensor>, subscripts: Vec<Subscript>, span: Span) {
        let tensor = tensor.cloned();
        self.subscript(
            Subscripting { tensor, subscripts, address: None, is_view: false, is_repeated: false },
            span,
        );
    }

    fn subscript(&mut self, claim: Subscripting, span: Span) {
        let uses_a_slice = !claim.is_view && claim.tensor.as_ref().is_some_and(|it| !it.picks().is_empty());
        if !claim.subscripts.is_empty() || claim.address.is_some() || uses_a_slice {
            self.oblige(
                Obligation::Subscripting(Subscripting { is_repeated: self.unrolled > 1, ..claim }),
                span,
            );
        }
    }

    /// The view of `range` along mode `axis` of `parent`. It is unknown where the bounds are certainly
    /// wrong, so that one fault is not reported again by all that follows from it.
    pub(crate) fn slice(
        &mut self,
        parent: &Tensor,
        axis: usize,
        label: impl Into<Name>,
        range: SliceRange,
        span: Span,
    ) -> Result<Tensor, Unknown> {
        let [start, count, step] = range.taken();
        let view = parent.section(axis, &start, &count, &step);
        let (parent, is_repeated) = (parent.clone(), self.unrolled > 1);
        let claim =
            Slicing { parent, axis, label: label.into(), range, view: view.clone().ok(), is_repeated };
        let is_wrong = claim.requirements().iter().any(|requirement| requirement.is_broken());
        self.oblige(Obligation::Slicing(claim), span);
        if is_wrong {
            return Err(Unknown::because("the slice is invalid").into_layout());
        }
        let view = view.map_err(|error| Unknown::mistake(error.to_string()).into_layout())?;
        self.must_not_wrap(&count, Purpose::Extent, span);
        Ok(view)
    }

    /// Reports a slice whose arguments make no sense, and gives its unknown result.
    pub(crate) fn refuse_slice(&mut self, reason: String, span: Span) -> Unknown {
        self.oblige(Obligation::MalformedSlice(reason.into()), span);
        Unknown::because("the slice is invalid").into_layout()
    }
}

/// One thing that a slice needs: `lesser <= greater`, if it takes anything at all.
pub(crate) struct Requirement {
    pub(crate) kind: RequirementKind,
    pub(crate) lesser: Int,
    pub(crate) greater: Int,
    pub(crate) applies: Int,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RequirementKind {
    StartNotBefore,
    StartNotPast,
    Ordered,
    EndNotBefore,
    EndNotPast,
    NotLonger,
}

impl Requirement {
    fn is_broken(&self) -> bool {
        self.applies.decide() == Some(true) && self.lesser.at_most(&self.greater) == Some(false)
    }
}

impl Slicing {
    pub(crate) fn extent(&self) -> Int {
        let mode = self.parent.layout().modes().items().get(self.axis);
        Int::product(mode.iter().flat_map(|mode| mode.leaves()).map(|mode| widened(&mode.extent)))
    }

    pub(crate) fn requirements(&self) -> Vec<Requirement> {
        use RequirementKind::{EndNotBefore, EndNotPast, NotLonger, Ordered, StartNotBefore, StartNotPast};
        let (zero, extent) = (Int::fixed(0), self.extent());
        let (applies, pairs) = match &self.range {
            SliceRange::HalfOpen { start, stop } => {
                let (start, stop) = (widened(start), widened(stop));
                let pairs = vec![
                    (StartNotBefore, zero.clone(), start.clone()),
                    (EndNotBefore, zero, stop.clone()),
                    (Ordered, start.clone(), stop.clone()),
                    (EndNotPast, stop.clone(), extent.clone()),
                    (StartNotPast, &start + 1, extent.clone()),
                    // It follows from the others, but can be certain where none of them is.
                    (NotLonger, stop - start, extent),
                ];
                (Int::fixed_as(1, IntType::Bool), pairs)
            }
            SliceRange::Triplet { .. } => {
                let [start, count, step] = self.range.taken().each_ref().map(widened);
                let end = &start + (&count - 1) * step;
                let pairs = vec![
                    (StartNotBefore, zero.clone(), start.clone()),
                    (StartNotPast, start + 1, extent.clone()),
                    (EndNotPast, &end + 1, extent),
                    (EndNotBefore, zero.clone(), end),
                ];
                (zero.is_below(count), pairs)
            }
        };
        let require =
            |(kind, lesser, greater)| Requirement { kind, lesser, greater, applies: applies.clone() };
        pairs.into_iter().map(require).collect()
    }
}
