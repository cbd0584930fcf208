//! The claims that code makes, which the rules then judge.

use std::sync::Arc;

use super::{Arguments, Machine, Value};
use crate::hardware::stream::Stream;
use crate::hardware::{TensorMap, Tiling, Transfer};
use crate::ir::Name;
use crate::layout::{self, Layout, Mode};
use crate::num::Int;
use crate::source::Span;
use crate::view::{ElementType, Pointer, Tensor};

/// A claim that the code makes by doing something. It is recorded whether it holds or not.
#[derive(Clone, Debug)]
pub(crate) enum Obligation {
    /// A layout, which claims nothing but can be drawn and run.
    Layout(Layout),
    /// A tensor, likewise.
    Tensor(Tensor),
    /// Each step of this call obeys its law, and the toolchain accepts it.
    Algebra(Arc<super::Operation>),
    /// The ranks, nestings or sizes of a call's operands do not fit together, for this reason.
    Mismatch(Name),
    /// The toolchain does not compile this call, for a reason that is not a step of the algebra.
    Refused(Name),
    /// This integer is computed without wrapping.
    Arithmetic(Arithmetic),
    /// A tiled copy or a tiled MMA, which claims nothing but can be drawn.
    Tiling(Tiling),
    /// Threads read or write memory.
    Transfer(Arc<Transfer>),
    /// An MMA adds the product of two operands to a third. It claims nothing.
    Product(Arc<Product>),
    /// The second tensor stands for the first, or is computed from it. It claims nothing.
    Handover(Arc<[Tensor; 2]>),
    /// A program reads or writes a tile's worth of elements.
    TileAccess(Arc<super::TileAccess>),
    /// The same by coordinates, of which the toolchain leaves out those past the array's end.
    ArrayAccess(Arc<super::ArrayAccess>),
    /// There are no such lanes in what a reduction or a product combines.
    Padding(Box<crate::hardware::Padding>),
    /// One of Gluon's layouts on a shape, which claims nothing either.
    Linear(Arc<crate::hardware::Linear>),
    /// A value of a kernel that is listed by its shape and type, and claims nothing.
    Block(crate::hardware::Tile),
    /// Each thread reads or writes an element of its own in global memory.
    GlobalElement(Stream),
    /// A kernel takes this many bytes of shared memory, in a static variable if the flag is set.
    SharedMemory(Int, bool),
    /// The driver accepts this launch.
    Launch(Box<super::LaunchRequest>),
    /// The kernel is compiled for blocks of at most this many threads.
    ThreadBound(Int),
    /// The driver accepts this TMA descriptor.
    TensorMap(Box<TensorMap>),
    /// TMA copies a box to or from this place in shared memory.
    TmaBox(Pointer),
    /// TMA copies to or from a tensor of this many elements, of so many bits each. It claims nothing.
    TmaTensor(Int, u32),
    /// Each phase of a barrier gets the bytes that it expects.
    Transaction(Transaction),
    /// What playing one block has found.
    Flow(Arc<crate::flow::Fault>),
    /// What comparing the blocks' addresses has found.
    Grid(Arc<crate::flow::GridFault>),
    /// A kernel allocates this many columns of tensor memory.
    TensorMemory(Option<i128>),
    /// This slice lies within its parent.
    Slicing(super::Slicing),
    /// The arguments of a slice make no sense, for this reason.
    MalformedSlice(Name),
    /// This tensor lies within its allocation, whose size is known.
    Placement(Tensor),
    /// This element lies within its tensor and its allocation.
    Subscripting(super::Subscripting),
    /// A worksheet's `assert`: its condition, and what to say if it fails.
    Assertion(Int, Option<Name>),
    /// A function or an operator was misused.
    Mistake(Name),
    /// A line of a worksheet cannot be read.
    Malformed(Name),
}

/// The kinds of obligation that can be drawn or run, in the order in which to offer them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum SubjectKind {
    Transfer,
    TileAccess,
    Tiling,
    Algebra,
    Slicing,
    Placement,
    Arithmetic,
    Subscripting,
    Value,
}

impl Obligation {
    /// `None` if it can be neither drawn nor run.
    pub(crate) fn subject_kind(&self) -> Option<SubjectKind> {
        match self {
            Obligation::Transfer(_) | Obligation::GlobalElement(_) => Some(SubjectKind::Transfer),
            Obligation::TileAccess(_) => Some(SubjectKind::TileAccess),
            Obligation::Tiling(_) => Some(SubjectKind::Tiling),
            Obligation::Algebra(_) => Some(SubjectKind::Algebra),
            Obligation::Slicing(_) => Some(SubjectKind::Slicing),
            Obligation::Placement(_) => Some(SubjectKind::Placement),
            Obligation::Arithmetic(_) => Some(SubjectKind::Arithmetic),
            Obligation::Subscripting(_) => Some(SubjectKind::Subscripting),
            Obligation::Layout(_) | Obligation::Tensor(_) | Obligation::Linear(_) => Some(SubjectKind::Value),
            _ => None,
        }
    }

    /// The layout to print for a name that is bound to it.
    pub(crate) fn layout(&self) -> Option<&Layout> {
        match self {
            Obligation::Layout(layout) => Some(layout),
            Obligation::Tensor(tensor) => Some(tensor.layout()),
            Obligation::Linear(linear) => linear.cute.as_ref(),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Product {
    /// `None` where each thread multiplies alone.
    pub(crate) mma: Option<Arc<crate::hardware::TiledMma>>,
    /// A, B and C.
    pub(crate) operands: [Tensor; 3],
}

/// Bytes that an mbarrier is told to expect, or that a copy delivers to it.
#[derive(Clone, Debug)]
pub(crate) struct Transaction {
    pub(crate) barrier: Barrier,
    pub(crate) is_expected: bool,
    pub(crate) bytes: Option<Int>,
    /// How many run-time loops are around it.
    pub(crate) loops: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Barrier {
    /// One that the kernel handles itself. These are not told apart.
    Plain,
    /// One of a pipeline, by its number in the kernel and the place that makes it.
    OfPipeline(usize, Span),
    /// It may be any.
    Unknown,
}

#[derive(Clone, Debug)]
pub(crate) struct Arithmetic {
    pub(crate) value: Int,
    pub(crate) purpose: Purpose,
    /// The products that a layout sums to an offset. A coordinate outside its extent is taken to be
    /// predicated away, so it is no witness of an overflow.
    pub(crate) terms: Vec<layout::Term>,
    /// What an offset counts.
    pub(crate) element: Option<ElementType>,
    /// The tensor that an offset leads into.
    pub(crate) tensor: Option<Tensor>,
    /// Or the pointer that it moves.
    pub(crate) pointer: Option<Pointer>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Offset,
    Extent,
    Stride,
    AllocationSize,
    /// The next value of a loop's variable.
    Counter,
}

impl Purpose {
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Purpose::Offset => "offset",
            Purpose::Extent => "extent",
            Purpose::Stride => "stride",
            Purpose::AllocationSize => "size",
            Purpose::Counter => "next index",
        }
    }
}

impl Arithmetic {
    pub(crate) fn new(value: Int, purpose: Purpose) -> Arithmetic {
        Arithmetic { value, purpose, terms: Vec::new(), element: None, tensor: None, pointer: None }
    }
}

impl Machine<'_> {
    pub(crate) fn transact(&mut self, barrier: Barrier, is_expected: bool, bytes: Option<Int>, span: Span) {
        let transaction = Transaction { barrier, is_expected, bytes, loops: self.passes.depth };
        self.oblige(Obligation::Transaction(transaction), span);
    }

    /// Records that `value` must not have wrapped, if it was computed at all.
    pub(crate) fn must_not_wrap(&mut self, value: &Int, purpose: Purpose, span: Span) {
        if value.op().is_some_and(|op| op.operands().next().is_some()) {
            self.oblige(Obligation::Arithmetic(Arithmetic::new(value.clone(), purpose)), span);
        }
    }

    /// Records the strides that a call made and that may be too large for their type: a 32-bit stride of
    /// 2^24, divided by a tile of 128, gives one of -2^31.
    pub(super) fn derived_strides_must_not_wrap(&mut self, result: &Value, given: &Arguments, span: Span) {
        fn modes(value: &Value) -> impl Iterator<Item = &Mode> {
            let layout = match value {
                Value::Layout(layout) => Some(layout),
                Value::Tensor(tensor) => Some(tensor.layout()),
                _ => None,
            };
            layout.into_iter().flat_map(|layout| layout.modes().leaves())
        }
        for Mode { extent, stride } in modes(result) {
            let stride = &stride.scale;
            let may_wrap =
                stride.op().is_some() && stride.is_shown() && !stride.ty().range().covers(stride.range());
            let is_new = || given.values().flat_map(modes).all(|old| old.stride.scale != *stride);
            if may_wrap && extent.range().hi() > 1 && is_new() {
                self.must_not_wrap(stride, Purpose::Stride, span);
            }
        }
    }
}
