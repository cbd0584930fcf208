//! Tensors: a layout over memory, or over coordinates.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::{AddressSpace, Allocation, Bytes, ElementType, Elements, Pointer, Slice, reach, widened};
use crate::layout::{Coord, Dialect, Error, IntTuple, Layout, Spell, Swizzled, Tree};
use crate::num::Int;
use crate::source::Span;

/// What a tensor's offsets are added to: CuTe's engine.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Storage {
    /// An address.
    Memory(Pointer),
    /// A coordinate. The elements are coordinates too, as in an identity tensor.
    Coordinates(IntTuple),
}

/// A view: a layout and what it is laid over. Cheap to clone.
#[derive(Clone, Debug)]
pub(crate) struct Tensor(Arc<Parts>);

#[derive(Clone, Debug)]
struct Parts {
    storage: Storage,
    layout: Layout,
    /// The tensor that it was derived from by tiling and slicing. `None` if it is that tensor.
    root: Option<Tensor>,
    made_at: Option<Span>,
    /// Where the call that made it spells its layout.
    layout_text: Option<Span>,
    slice: Option<Slice>,
    /// A topic and a text, for a hover.
    remark: Option<(&'static str, String)>,
    owner: Option<Arc<Owner>>,
    picks: Vec<Arc<Pick>>,
    /// What messages call it, if the code has no layout here: a `memcpy`, or a struct.
    stands_for: Option<Arc<str>>,
}

/// The thread whose slice of a tiled copy a tensor is part of.
#[derive(Debug)]
pub(crate) struct Owner {
    pub(crate) thread: Int,
    /// The threads that the copy is laid out for.
    pub(crate) threads: i128,
    pub(crate) span: Span,
}

/// A coordinate that chose a slice on the way to a tensor, and may lie outside its mode.
#[derive(Debug)]
pub(crate) struct Pick {
    pub(crate) index: Int,
    pub(crate) extent: Int,
    /// What messages call the mode.
    pub(crate) label: Arc<str>,
    pub(crate) span: Span,
    /// Whether an unrolled loop was repeating the line.
    pub(crate) is_repeated: bool,
}

impl Tensor {
    /// `layout` over `pointer`. A swizzle that was waiting for a pointer moves to this one.
    pub(crate) fn new(pointer: Pointer, layout: Layout) -> Self {
        match layout.swizzled().filter(|outer| outer.pointer_bits.is_some()) {
            Some(outer) => Self::over(Storage::Memory(pointer.swizzled(outer.swizzle)), layout.plain()),
            None => Self::over(Storage::Memory(pointer), layout),
        }
    }

    /// `layout` over any storage.
    pub(crate) fn over(storage: Storage, layout: Layout) -> Self {
        Self(Arc::new(Parts {
            storage,
            layout,
            root: None,
            made_at: None,
            layout_text: None,
            slice: None,
            remark: None,
            owner: None,
            picks: Vec::new(),
            stands_for: None,
        }))
    }

    /// The tensor whose element at each coordinate of `shape` is that coordinate.
    pub(crate) fn identity(shape: &IntTuple) -> Result<Self, Error> {
        Ok(Self::over(Storage::Coordinates(shape.map(|_| Int::fixed(0))), Layout::identity(shape)?))
    }

    /// `layout` over a new allocation that just holds it, made by the call or the declaration at `span`.
    pub(crate) fn allocate_at(
        element: ElementType,
        space: AddressSpace,
        layout: Layout,
        span: impl Into<Option<Span>>,
    ) -> Self {
        let declared = span.into();
        let reach = reach(&layout).unwrap_or(Elements(0.into())..Elements(layout.size()));
        let before = Elements((-&reach.start.0).maximum(0));
        let is_empty = layout.size().known() == Some(0);
        let count = if is_empty { Elements(0.into()) } else { &before + &reach.end };
        let allocation = Allocation { declared, ..Allocation::new(space, count.size(element)) };
        let tensor = Self::new(Pointer::to(allocation, element).advanced(&before), layout);
        tensor.changed(|parts| parts.made_at = declared)
    }

    /// The same tensor, remembered as made by the call at `span`.
    pub(crate) fn made_at(self, span: Span) -> Self {
        self.changed(|parts| parts.made_at = Some(span))
    }

    /// The same tensor, whose layout is spelt at `span`.
    pub(crate) fn with_layout_text(self, span: Option<Span>) -> Self {
        self.changed(|parts| parts.layout_text = span)
    }

    pub(crate) fn layout_text(&self) -> Option<Span> {
        self.0.layout_text
    }

    pub(crate) fn standing_for(self, what: &str) -> Self {
        self.changed(|parts| parts.stands_for = Some(what.into()))
    }

    pub(crate) fn stands_for(&self) -> Option<&str> {
        self.0.stands_for.as_deref()
    }

    pub(crate) fn owned_by(self, owner: Owner) -> Self {
        self.changed(|parts| parts.owner = Some(Arc::new(owner)))
    }

    pub(crate) fn owner(&self) -> Option<&Owner> {
        self.0.owner.as_deref()
    }

    pub(crate) fn with_picks(self, picks: Vec<Arc<Pick>>) -> Self {
        self.changed(|parts| parts.picks = picks)
    }

    pub(crate) fn picks(&self) -> &[Arc<Pick>] {
        &self.0.picks
    }

    /// The same tensor, with something that only its language can say about it.
    pub(crate) fn remarked(self, topic: &'static str, text: impl Into<String>) -> Self {
        self.changed(|parts| parts.remark = Some((topic, text.into())))
    }

    pub(crate) fn remark(&self) -> Option<&(&'static str, String)> {
        self.0.remark.as_ref()
    }

    /// The size of its elements together, whatever their strides.
    pub(crate) fn bytes(&self) -> Option<Bytes> {
        let count = Int::product(self.layout().modes().leaves().map(|mode| widened(&mode.extent)));
        Some(Elements(count).size(self.element()?))
    }

    fn changed(mut self, change: impl FnOnce(&mut Parts)) -> Self {
        change(Arc::make_mut(&mut self.0));
        self
    }

    /// Its layout, without its pointer.
    pub(crate) fn layout(&self) -> &Layout {
        &self.0.layout
    }

    /// What its layout is laid over.
    pub(crate) fn storage(&self) -> &Storage {
        &self.0.storage
    }

    /// Its pointer, unless it is a tensor of coordinates.
    pub(crate) fn pointer(&self) -> Option<&Pointer> {
        if let Storage::Memory(pointer) = self.storage() { Some(pointer) } else { None }
    }

    /// The type of its elements, if they lie in memory and it is known.
    pub(crate) fn element(&self) -> Option<ElementType> {
        self.pointer()?.element
    }

    /// The memory that it lies in.
    pub(crate) fn space(&self) -> Option<AddressSpace> {
        self.pointer().map(|pointer| pointer.space)
    }

    /// The tensor that was first laid over the pointer, before any tiling or slicing. It may be this one.
    pub(crate) fn root(&self) -> &Tensor {
        self.0.root.as_ref().unwrap_or(self)
    }

    /// Whether the two are copies of one value, and not merely equal.
    pub(crate) fn is_identical(&self, other: &Tensor) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Where [`Self::root`] was made.
    pub(crate) fn origin(&self) -> Option<Span> {
        self.root().0.made_at
    }

    /// The slice that gave it, if one did.
    pub(crate) fn sliced_from(&self) -> Option<&Slice> {
        self.0.slice.as_ref()
    }

    /// Another view of the same root.
    pub(crate) fn derived(&self, storage: Storage, layout: Layout) -> Self {
        Self::over(storage, layout)
            .changed(|parts| (parts.root, parts.owner) = (Some(self.root().clone()), self.0.owner.clone()))
            .with_picks(self.0.picks.clone())
    }

    /// The same storage under another layout, as after a divide or a composition.
    pub(crate) fn with_layout(&self, layout: Layout) -> Self {
        self.derived(self.storage().clone(), layout)
    }

    /// `layout` over the storage `offset` further on, as after slicing by a coordinate or taking a tile.
    pub(crate) fn moved(&self, offset: &IntTuple, layout: Layout) -> Result<Self, Error> {
        let mut storage = self.storage().advanced(offset)?;
        if let Storage::Memory(pointer) = &mut storage {
            pointer.is_in_tile = true;
        }
        Ok(self.derived(storage, layout))
    }

    pub(super) fn with_slice(self, slice: Slice) -> Self {
        self.changed(|parts| parts.slice = Some(slice))
    }

    /// The address of the element at `coord`, or for a tensor of coordinates the element itself.
    pub(crate) fn at(&self, coord: &Coord, dialect: Dialect) -> Result<Storage, Error> {
        self.storage().advanced(&self.layout().offset(coord, dialect)?.value)
    }

    /// How far element `index` is from the start of the allocation, after the swizzles of both the
    /// layout and the pointer. `None` unless the elements lie in memory and their type is known.
    pub(crate) fn address(&self, index: impl Into<Int>, dialect: Dialect) -> Option<Bytes> {
        self.pointer()?.advanced(&Elements(self.layout().at(index, dialect).ok()?)).address()
    }

    /// From the first byte of its allocation that it touches to one past the last, if no extent is 0.
    pub(crate) fn bytes_touched(&self) -> Option<Range<Bytes>> {
        let (pointer, element) = (self.pointer()?, self.element()?);
        let mut base = pointer.byte_offset()?;
        let mut layout = self.layout().clone();
        // A swizzle of addresses is a swizzle of elements counted from the start of the allocation.
        if let Some(swizzle) = pointer.swizzle.and_then(|swizzle| swizzle.recast(8, element.bits()).ok())
            && layout.swizzled().is_none()
            && base.0.known().is_some()
        {
            layout = layout.with_swizzle(Swizzled::new(swizzle, base.capacity(element).0));
            base = Bytes(0.into());
        }
        let reach = reach(&layout)?;
        Some(&base + &reach.start.distance(element)..&base + &reach.end.size(element))
    }
}

impl Storage {
    /// The pointer, if it is one.
    pub(crate) fn into_pointer(self) -> Option<Pointer> {
        if let Storage::Memory(pointer) = self { Some(pointer) } else { None }
    }

    /// The storage `offset` further on.
    pub(crate) fn advanced(&self, offset: &IntTuple) -> Result<Self, Error> {
        match (self, offset) {
            (Storage::Coordinates(origin), _) => Ok(Storage::Coordinates(origin.plus(offset))),
            (Storage::Memory(pointer), Tree::Leaf(distance)) => {
                Ok(Storage::Memory(pointer.advanced(&Elements(distance.clone()))))
            }
            _ => Err(Error::Mismatch("a pointer cannot be moved by strides that are coordinates".into())),
        }
    }
}

/// Tensors are equal if they are the same view, however they were derived.
impl PartialEq for Tensor {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || (self.storage(), self.layout()) == (other.storage(), other.layout())
    }
}

/// As the DSL prints it, which worksheets read back.
impl Spell for Tensor {
    fn spell(&self, dialect: Dialect, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.storage() {
            Storage::Memory(pointer) => write!(out, "tensor<{pointer}")?,
            Storage::Coordinates(origin) => write!(out, "tensor<{}", origin.display(dialect))?,
        }
        write!(out, " o {}>", self.layout().display(dialect))
    }
}
