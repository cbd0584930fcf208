//! Allocations, and pointers into them.

use std::fmt;
use std::sync::Arc;

use super::{Bytes, ElementType, Elements, widened};
use crate::layout::Swizzle;
use crate::num::{Input, Int};
use crate::source::Span;

/// Which memory something lies in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum AddressSpace {
    /// Not stated, or the host's.
    #[default]
    Generic,
    /// The device's main memory.
    Global,
    /// A block's shared memory.
    Shared,
    /// A thread's registers.
    Register,
    /// Blackwell's tensor memory. Its addresses are lanes and columns, not bytes.
    Tensor,
}

impl AddressSpace {
    /// Every space.
    pub(crate) const ALL: [Self; 5] =
        [Self::Generic, Self::Global, Self::Shared, Self::Register, Self::Tensor];

    /// CuTe's name for it, such as `smem`.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Generic => "generic",
            Self::Global => "gmem",
            Self::Shared => "smem",
            Self::Register => "rmem",
            Self::Tensor => "tmem",
        }
    }

    /// The space that CuTe calls `name`.
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|space| space.name() == name)
    }
}

impl fmt::Display for AddressSpace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// One buffer. Pointers share it, and two are the same buffer only if they are the same `Arc`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Allocation {
    /// Its size, if the code shows it.
    pub(crate) size: Option<Bytes>,
    /// Where it lies.
    pub(crate) space: AddressSpace,
    /// The call or the declaration that makes it.
    pub(crate) declared: Option<Span>,
    /// The expression that a fix would replace to resize it.
    pub(crate) size_text: Option<SizeText>,
    /// The faulty compiler that gives it this size, where the code asks for another.
    pub(crate) sized_by_compiler: Option<&'static str>,
    /// Whether it is a C++ array.
    pub(crate) is_declared_array: bool,
    /// What the declaration of such an array says, if its elements are known.
    pub(crate) array: Option<DeclaredArray>,
    /// Whether it is what `nullptr` points to.
    pub(crate) is_null: bool,
    /// Whether it is one field of a struct, taken alone.
    pub(crate) is_field: bool,
}

/// `T name[length]`, or a class such as `std::array` that holds no more than that.
#[derive(Clone, Debug)]
pub(crate) struct DeclaredArray {
    pub(crate) element: ElementType,
    pub(crate) length: Option<Int>,
    /// What `alignas` asks for.
    pub(crate) alignment: Option<u64>,
    pub(crate) is_class: bool,
    /// Whether it is a field of a struct.
    pub(crate) is_member: bool,
    /// The integers that it starts with, as far as they are known.
    pub(crate) constants: Option<Arc<[Int]>>,
    /// The integers in its braces, if it is no constant. Any call may have changed them, so a load does not give them.
    pub(crate) listed: Option<Arc<[Int]>>,
}

/// The tensor whose `data_ptr()` a pointer is, as its host code knows it.
#[derive(Debug)]
pub(crate) struct HostTensor {
    pub(crate) name: Arc<str>,
    /// Its number of elements.
    pub(crate) count: Int,
    pub(crate) element: Option<ElementType>,
    /// Extents and strides. Unless it `is_ranked`, they are those of the first few dimensions and then of the
    /// last few, of which any may be missing or be the same as another.
    pub(crate) axes: Vec<(Int, Int)>,
    pub(crate) is_ranked: bool,
    /// Where the host code has made a contiguous copy of it, and where it then takes this pointer all the same.
    pub(crate) copied_at: Option<[Span; 2]>,
}

impl HostTensor {
    /// Its number of elements in terms of the `sizes` that a kernel goes by. Where its rank is open, one that takes
    /// only the first extents has taken it to have no others.
    pub(crate) fn count_in(&self, sizes: &[Input]) -> Int {
        let is_used = |int: &Int| int.as_input().is_some_and(|input| sizes.contains(input));
        let used: Vec<&Int> =
            self.axes.iter().map(|(extent, _)| extent).take_while(|it| is_used(it)).collect();
        if self.is_ranked || is_used(&self.count) || used.is_empty() {
            return self.count.clone();
        }
        Int::product(used.into_iter().cloned())
    }
}

/// Where the size of an allocation is written, and in which unit.
#[derive(Clone, Copy, Debug)]
pub(crate) enum SizeText {
    Bytes(Span),
    Elements(Span, ElementType),
}

impl Allocation {
    /// A buffer of `size` bytes.
    pub(crate) fn new(space: AddressSpace, size: Bytes) -> Self {
        Self { size: Some(size), space, ..Self::default() }
    }

    pub(crate) fn declared_at(self, span: Span) -> Self {
        Self { declared: Some(span), ..self }
    }

    pub(crate) fn sized_by(self, text: SizeText) -> Self {
        Self { size_text: Some(text), ..self }
    }
}

/// A place in an allocation, and the type of what is there.
#[derive(Clone, Debug)]
pub(crate) struct Pointer {
    /// The buffer. Of a pointer that comes from outside, nothing is known but its identity.
    pub(crate) allocation: Arc<Allocation>,
    /// What it points to, if that is known.
    pub(crate) element: Option<ElementType>,
    /// The memory that the code says it points to.
    pub(crate) space: AddressSpace,
    /// What the start of the allocation is promised to be a multiple of, in bytes.
    pub(crate) base_alignment: u64,
    /// A swizzle of byte addresses.
    pub(crate) swizzle: Option<Swizzle>,
    /// How far it had moved when its element type last changed. `None` if that is not known.
    recast_at: Option<Bytes>,
    /// How far it has moved since.
    offset: Elements,
    /// Whether a layout moved it to a tile, which may rightly hang over the end of the allocation.
    pub(crate) is_in_tile: bool,
    /// Whether the DSL's `recast_ptr` gave it, or a cast of a field to bytes, which is how kernels reuse a run of allocations.
    pub(crate) is_reused: bool,
    /// Whether a C++ type says that each element is aligned to its size: `float4`, but not `Array<float,4>`.
    pub(crate) has_whole_elements: bool,
    /// Whether its `element` is unknown because it is up to a template's parameter that nothing gives a value.
    pub(crate) has_open_type: bool,
    /// The length of the row of a C array of arrays that it is the start of.
    pub(crate) row_length: Option<Int>,
    /// The field of a `cute.struct` that it is the start of. The first tensor that is laid over it must fit there.
    pub(crate) field: Option<Arc<Allocation>>,
    /// The tensor that starts at offset 0.
    pub(crate) host_tensor: Option<Arc<HostTensor>>,
}

impl Pointer {
    /// The start of a new allocation, aligned as its elements are.
    pub(crate) fn to(allocation: Allocation, element: impl Into<Option<ElementType>>) -> Self {
        let element = element.into();
        Self {
            space: allocation.space,
            allocation: Arc::new(allocation),
            element,
            base_alignment: element.map_or(1, ElementType::natural_alignment),
            swizzle: None,
            recast_at: Some(Bytes(0.into())),
            offset: Elements(0.into()),
            is_in_tile: false,
            is_reused: false,
            has_whole_elements: false,
            has_open_type: false,
            row_length: None,
            field: None,
            host_tensor: None,
        }
    }

    /// A pointer into a buffer of unknown size.
    pub(crate) fn outside(space: AddressSpace, element: impl Into<Option<ElementType>>) -> Self {
        Self::to(Allocation { space, ..Allocation::default() }, element)
    }

    /// The same pointer, with the start of its allocation promised to be a multiple of `bytes`.
    pub(crate) fn aligned(self, bytes: u64) -> Self {
        Self { base_alignment: bytes.max(1), ..self }
    }

    /// The same pointer, said to lie in `space`: CuTe's `make_smem_ptr`.
    pub(crate) fn in_space(self, space: AddressSpace) -> Self {
        Self { space, ..self }
    }

    /// The same pointer with this swizzle of byte addresses, or with none.
    pub(crate) fn swizzled(self, swizzle: impl Into<Option<Swizzle>>) -> Self {
        Self { swizzle: swizzle.into(), ..self }
    }

    /// `self + distance`. The distance keeps its own width; the sum is as wide as an address.
    pub(crate) fn advanced(&self, distance: &Elements) -> Self {
        Self { offset: &self.offset + distance, row_length: None, field: None, ..self.clone() }
    }

    /// The same pointer with another [`Self::offset`].
    pub(crate) fn with_offset(&self, offset: Elements) -> Self {
        Self { offset, ..self.clone() }
    }

    /// The same address, read as another type.
    pub(crate) fn recast(&self, element: impl Into<Option<ElementType>>) -> Self {
        let element = element.into();
        if element.map(ElementType::bits) == self.element.map(ElementType::bits) {
            return Self { element, has_whole_elements: false, ..self.clone() };
        }
        Self {
            element,
            recast_at: self.byte_offset(),
            offset: Elements(0.into()),
            has_whole_elements: false,
            has_open_type: false,
            row_length: None,
            ..self.clone()
        }
    }

    /// The declared array that it is the start of.
    pub(crate) fn array(&self) -> Option<&DeclaredArray> {
        let is_start = self.byte_offset().is_some_and(|Bytes(offset)| offset.constant() == Some(0));
        self.allocation.array.as_ref().filter(|array| is_start && self.element == Some(array.element))
    }

    /// `self[index]`, if it points into an array of constants.
    pub(crate) fn constant_at(&self, index: i128) -> Option<Int> {
        let constants = self.with_offset(Elements(0.into())).array()?.constants.clone()?;
        let position = self.offset.0.known()?.checked_add(index)?;
        constants.get(usize::try_from(position).ok()?).cloned()
    }

    /// How far it has moved since its element type last changed.
    pub(crate) fn offset(&self) -> &Elements {
        &self.offset
    }

    /// How far it is from the start of its allocation, before any swizzle. `None` if it has moved by
    /// elements of unknown width.
    pub(crate) fn byte_offset(&self) -> Option<Bytes> {
        match self.element {
            _ if self.offset.0.static_value() == Some(0) => self.recast_at.clone(),
            element => Some(self.recast_at.as_ref()? + &self.offset.distance(element?)),
        }
    }

    /// How far the byte that it really reads is from the start of its allocation: after the swizzle,
    /// for an allocation that is aligned to the swizzle's period.
    pub(crate) fn address(&self) -> Option<Bytes> {
        let Bytes(offset) = self.byte_offset()?;
        Some(Bytes(self.swizzle.map_or(offset.clone(), |swizzle| swizzle.apply_to(&widened(&offset)))))
    }

    /// Whether a cast may have left it between two boundaries of its elements, each of which is read whole.
    pub(crate) fn may_straddle(&self) -> bool {
        let bytes = self.element.map_or(0, |element| i128::from(element.bits() / 8));
        let is_off = |Bytes(start): &Bytes| start.divisor() % bytes != 0;
        matches!(bytes, 2 | 4 | 8 | 16)
            && self.has_whole_elements
            && self.recast_at.as_ref().is_some_and(is_off)
    }

    /// What its address is known to be a multiple of, in bytes, whatever values run-time inputs take.
    pub(crate) fn alignment(&self) -> u64 {
        let moved = self.byte_offset().map_or(1, |Bytes(offset)| Int::divisor(&offset));
        let natural = self.element.map_or(1, ElementType::natural_alignment);
        (1u64 << moved.trailing_zeros().min(32))
            .min(self.base_alignment)
            .max(natural.min(self.base_alignment))
    }
}

/// Pointers are equal if they are the same place in the same allocation, seen in the same way.
impl PartialEq for Pointer {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.allocation, &other.allocation)
            && (self.element, self.space, self.swizzle) == (other.element, other.space, other.swizzle)
            && (&self.recast_at, &self.offset) == (&other.recast_at, &other.offset)
    }
}

/// As the DSL prints it: `ptr<f16, smem, align<16>, S<3,4,3>>`.
impl fmt::Display for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let element = self.element.map_or("?".into(), |element| element.to_string());
        write!(f, "ptr<{element}, {}, align<{}>", self.space, self.alignment())?;
        if let Some(swizzle) = self.swizzle {
            write!(f, ", {swizzle}")?;
        }
        f.write_str(">")
    }
}
