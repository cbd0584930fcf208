//! A tensor on the host, of which even the rank may be the caller's choice.
//!
//! Every fact about an argument `x` starts as an input: `x.dim()`, `x.numel()`, `x.size(0)`, `x.stride(-1)`.
//! The checks that have been passed tie them together. After `x.dim() == 2 && x.is_contiguous()`,
//! `x.numel()` is `x.size(0) * x.size(1)` and `x.stride(0)` is `x.size(1)`.

use std::sync::Arc;

use super::{dtype, methods};
use crate::eval::{Fingerprint, Machine, Model, Native, Outcome, Unknown, Value};
use crate::ir::Name;
use crate::library::cpp;
use crate::library::torch::{self, Axis};
use crate::num::{BinOp, Input, InputBuilder, InputKind, Int, IntType, Op};
use crate::source::Span;
use crate::view::{AddressSpace, ElementType, Elements, HostTensor, Pointer};

/// The dimensions of a tensor of unknown rank that have inputs, counted from the front and from the back.
const LEADING: i128 = 6;
const TRAILING: i128 = 4;

#[derive(Clone, Debug)]
pub(in crate::library) struct Tensor {
    pub(super) name: Name,
    pub(super) span: Span,
    pub(super) memory: Pointer,
    /// The number of its `ScalarType`.
    pub(super) dtype: Int,
    pub(super) rank: Int,
    pub(super) count: Int,
    /// All of them if the rank is a constant. Otherwise the leading ones, and then the trailing ones.
    pub(super) axes: Vec<Axis>,
    pub(super) is_contiguous: Int,
}

pub(super) fn size(value: i128) -> Int {
    Int::runtime(value, IntType::I64)
}

fn input(tensor: &str, fact: std::fmt::Arguments, ty: IntType, most: i128, span: Span) -> InputBuilder {
    Input::named(&format!("{tensor}.{fact}"), ty)
        .kind(InputKind::Extent)
        .limited_to(0, most)
        .originating_at(span)
}

/// One extent stays below 2^31, although a count of elements need not.
pub(super) fn open_extent(tensor: &str, dimension: i128, span: Span) -> Int {
    input(tensor, format_args!("size({dimension})"), IntType::I64, i32::MAX.into(), span)
        .inner(dimension != 0)
        .int()
}

fn open_stride(tensor: &str, dimension: i128, span: Span) -> Int {
    input(tensor, format_args!("stride({dimension})"), IntType::I64, i64::MAX.into(), span).int()
}

impl Tensor {
    /// A tensor of which nothing is known.
    pub(in crate::library) fn symbolic(name: &str, span: Span) -> Tensor {
        let axis = |at| Axis { extent: open_extent(name, at, span), stride: open_stride(name, at, span) };
        Tensor {
            name: name.into(),
            span,
            memory: cpp::outside(AddressSpace::Generic, None),
            dtype: input(name, format_args!("scalar_type()"), IntType::I32, dtype::LAST, span).int(),
            rank: input(name, format_args!("dim()"), IntType::I64, 64, span).int(),
            count: input(name, format_args!("numel()"), IntType::I64, i64::MAX.into(), span).int(),
            axes: (0..LEADING).chain(-TRAILING..0).map(axis).collect(),
            is_contiguous: input(name, format_args!("is_contiguous()"), IntType::Bool, 1, span).int(),
        }
    }

    pub(super) fn of(value: &Value) -> Result<&Tensor, Unknown> {
        value.as_model().ok_or_else(|| value.is_not("a tensor"))
    }

    /// Its memory seen along other axes.
    pub(super) fn viewed(self, axes: Vec<Axis>) -> Tensor {
        let count = axes.iter().fold(size(1), |count, axis| count * &axis.extent);
        let is_contiguous =
            input(&self.name, format_args!("is_contiguous()"), IntType::Bool, 1, self.span).int();
        Tensor { rank: size(axes.len() as i128), count, axes, is_contiguous, ..self }
    }

    /// Its memory under another shape. The strides follow from that only if it is contiguous.
    pub(super) fn reshaped(self, extents: Vec<Int>) -> Tensor {
        let axis = |(extent, at)| Axis { extent, stride: open_stride(&self.name, at, self.span) };
        let (axes, is_contiguous) =
            (extents.into_iter().zip(0..).map(axis).collect(), self.is_contiguous.clone());
        Tensor { is_contiguous, ..self.viewed(axes) }
    }

    pub(super) fn packed(self) -> Tensor {
        Tensor { is_contiguous: Int::runtime(1, IntType::Bool), ..self }
    }

    /// Its shape over memory of its own, which the call at `span` allocates.
    pub(super) fn allocated(mut self, machine: &Machine, name: &str, span: Span) -> Tensor {
        self = self.settled(machine);
        let element = self.dtype.constant().and_then(dtype::element);
        let bytes = element.map(|element| Elements(self.count.clone()).size(element));
        if self.is_contiguous.constant() != Some(1) {
            let own = Tensor::symbolic(name, span);
            let dimensions = self.dimensions();
            self.axes
                .iter_mut()
                .zip(dimensions)
                .for_each(|(axis, at)| axis.stride = open_stride(name, at, span));
            self.is_contiguous = own.is_contiguous;
        }
        Tensor {
            name: name.into(),
            span,
            memory: cpp::allocate(AddressSpace::Generic, bytes, None, span),
            ..self
        }
    }

    fn dimensions(&self) -> Vec<i128> {
        match self.rank.constant() {
            Some(rank) => (0..rank).collect(),
            None => (0..LEADING).chain(-TRAILING..0).collect(),
        }
    }

    pub(super) fn ranked_axes(&self) -> Result<&[Axis], Unknown> {
        let open = || Unknown::because(format!("the rank of `{}` is not known", self.name));
        self.rank.constant().map(|_| &self.axes[..]).ok_or_else(open)
    }

    /// `dimension` may count from the end, also as `x.dim() - 1`.
    pub(super) fn axis(&self, dimension: &Value) -> Result<&Axis, Unknown> {
        let given = dimension.as_int()?.without_casts();
        let written = match given.op() {
            Some(Op::Binary(BinOp::Sub, rank, back)) if *rank.without_casts() == self.rank => {
                back.known().map(|back| -back)
            }
            _ => given.known(),
        };
        let written = written.ok_or_else(|| Unknown::because("it is not known which dimension is meant"))?;
        if self.rank.constant().is_none() && !(-TRAILING..LEADING).contains(&written) {
            self.ranked_axes()?;
        }
        Ok(&self.axes[torch::dimension(written, self.axes.len())?])
    }

    /// It with all that the conditions on the way here say about it.
    pub(super) fn settled(&self, machine: &Machine) -> Tensor {
        let mut equalities = Equalities::default();
        machine.conditions().for_each(|condition| equalities.add(condition, true));
        let mut tensor = self.clone();
        if let (None, Some(rank @ 0..=LEADING)) =
            (self.rank.constant(), equalities.simplest(&self.rank).constant())
        {
            let (leading, trailing) = self.axes.split_at(LEADING as usize);
            let mut axes = leading[..rank as usize].to_vec();
            for (axis, from_back) in axes.iter_mut().rev().zip(trailing.iter().rev()) {
                equalities.0.push((axis.extent.clone(), from_back.extent.clone()));
                equalities.0.push((axis.stride.clone(), from_back.stride.clone()));
            }
            (tensor.rank, tensor.axes) = (size(rank), axes);
        }
        let sizes = tensor.axes.iter_mut().flat_map(|axis| [&mut axis.extent, &mut axis.stride]);
        for fact in sizes.chain([&mut tensor.dtype, &mut tensor.is_contiguous, &mut tensor.count]) {
            *fact = equalities.simplest(fact);
        }
        let is_ranked = tensor.rank.constant().is_some();
        if is_ranked && tensor.count.constant().is_none() {
            tensor.count = tensor.axes.iter().fold(size(1), |count, axis| count * &axis.extent);
        }
        if tensor.is_contiguous.constant() == Some(1) {
            let mut next = size(1);
            for axis in tensor.axes.iter_mut().skip(if is_ranked { 0 } else { LEADING as usize }).rev() {
                axis.stride = next.clone();
                next = next * &axis.extent;
            }
        }
        tensor
    }

    /// Its `data_ptr()`, with no type yet. The call may say what its `element` is.
    pub(super) fn start(&self, element: Option<ElementType>, copied_at: Option<[Span; 2]>) -> Pointer {
        let tensor = HostTensor {
            element: element.or(self.dtype.constant().and_then(dtype::element)),
            copied_at,
            name: self.name.clone(),
            count: self.count.clone(),
            axes: self.axes.iter().map(|axis| (axis.extent.clone(), axis.stride.clone())).collect(),
            is_ranked: self.rank.constant().is_some(),
        };
        let mut start = self.memory.clone();
        start.host_tensor = Some(Arc::new(tensor));
        start
    }
}

impl Model for Tensor {
    fn kind(&self) -> &'static str {
        "a torch tensor"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.pointer(&self.start(None, None));
        into.ints([&self.dtype, &self.rank, &self.is_contiguous]);
    }

    fn attribute(&self, this: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        Some(Ok(Native::find(methods::METHODS, name)?.bound_to(this.clone())))
    }

    /// Of `x` and `x.contiguous()` the shape is known. Of any other two, nothing is.
    fn covering(&self, other: &Value) -> Option<Value> {
        let other: &Tensor = other.as_model()?;
        let mut either = Tensor::symbolic(&self.name, self.span);
        if self.axes.iter().map(|axis| &axis.extent).eq(other.axes.iter().map(|axis| &axis.extent)) {
            let axis = |(own, at): (&Axis, _)| Axis {
                extent: own.extent.clone(),
                stride: open_stride(&self.name, at, self.span),
            };
            either.axes = self.axes.iter().zip(self.dimensions()).map(axis).collect();
            (either.rank, either.count) = (self.rank.clone(), self.count.clone());
        }
        Some(Value::model(either))
    }
}

/// Pairs of inputs and constants that some conditions make equal.
#[derive(Default)]
struct Equalities(Vec<(Int, Int)>);

impl Equalities {
    fn add(&mut self, condition: &Int, holds: bool) {
        let is_plain = |int: &Int| matches!(int.op(), None | Some(Op::Input(_)));
        match condition.op() {
            Some(Op::Input(_)) if condition.ty() == IntType::Bool => {
                self.0.push((condition.clone(), Int::runtime(holds.into(), IntType::Bool)));
            }
            Some(Op::Binary(op @ (BinOp::And | BinOp::Or), a, b))
                if condition.ty() == IntType::Bool && holds == (*op == BinOp::And) =>
            {
                [a, b].into_iter().for_each(|part| self.add(part, holds));
            }
            Some(Op::Binary(BinOp::Eq, a, b)) if a.ty() == IntType::Bool && b.constant() == Some(0) => {
                self.add(a, !holds);
            }
            Some(Op::Binary(BinOp::Eq, a, b))
                if holds && is_plain(a.without_casts()) && is_plain(b.without_casts()) =>
            {
                self.0.push((a.without_casts().clone(), b.without_casts().clone()));
            }
            _ => {}
        }
    }

    /// The constant that `int` equals, or else the first input to be made that does.
    fn simplest(&self, int: &Int) -> Int {
        let mut equal = vec![int];
        let mut done = 0;
        while let Some(&next) = equal.get(done) {
            for (a, b) in self.0.iter().flat_map(|(a, b)| [(a, b), (b, a)]) {
                if a == next && next.op().is_some() && !equal.contains(&b) {
                    equal.push(b);
                }
            }
            done += 1;
        }
        let age = |int: &&Int| match int.op() {
            Some(Op::Input(input)) => Some((input.kind() != InputKind::Extent, input.id())),
            _ => None,
        };
        equal.into_iter().min_by_key(age).unwrap_or(int).to_runtime(int.ty(), None)
    }
}
