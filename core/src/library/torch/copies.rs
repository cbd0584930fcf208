//! Copies and conversions: when they give the array itself, and how they lay out a new one.

use super::array::{Array, Family};
use super::constructors::{element_of, element_option, space_of};
use super::geometry::{self, Axis};
use super::methods::this;
use super::order;
use crate::eval::{Call, Native, Outcome, Unknown, Value};
use crate::library::python::flag;
use crate::view::{AddressSpace, ElementType};

pub(super) const METHODS: &[Native] = &[
    Native::new("to", convert),
    Native::new("type", convert),
    Native::new("cuda", |call| changed(call, None, Some(AddressSpace::Global))),
    Native::new("cpu", |call| changed(call, None, Some(AddressSpace::Generic))),
    Native::new("float", |call| changed(call, Some(Ok(ElementType::F32)), None)),
    Native::new("half", |call| changed(call, Some(Ok(ElementType::F16)), None)),
    Native::new("bfloat16", |call| changed(call, Some(Ok(ElementType::BF16)), None)),
    Native::new("int", |call| changed(call, Some(Ok(ElementType::Signed(32))), None)),
    Native::new("long", |call| changed(call, Some(Ok(ElementType::Signed(64))), None)),
    Native::new("clone", |call| copy(call, None, Format::asked(call, usize::MAX, Format::Kept)?)),
    Native::new("copy", |call| copy(call, None, Format::asked(call, 1, Format::RowMajor)?)),
    Native::new("contiguous", |call| conform(call, None, Format::asked(call, usize::MAX, Format::RowMajor)?)),
    Native::new("ascontiguousarray", |call| conform(call, element_option(call, 1), Format::RowMajor)),
    Native::new("asfortranarray", |call| conform(call, element_option(call, 1), Format::ColumnMajor)),
    Native::new("astype", |call| {
        let (element, format) = (element_option(call, 1), Format::asked(call, 2, Format::Kept)?);
        if flag(call, usize::MAX, "copy", true)? {
            copy(call, element, format)
        } else {
            conform(call, element, format)
        }
    }),
    Native::new("is_contiguous", |call| {
        this(call)?.note_look_at_strides(call.machine);
        Ok(Format::asked(call, usize::MAX, Format::RowMajor)?.holds_for(&this(call)?.axes).into())
    }),
];

/// A type that is asked for, unless it is to stay as it is.
type Wanted = Option<Result<ElementType, Unknown>>;

/// torch's `memory_format` and numpy's `order`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Kept,
    RowMajor,
    ColumnMajor,
    /// Column-major if the array is, and row-major otherwise.
    Either,
    ChannelsLast,
}

impl Format {
    /// What the call asks for. `position` is that of numpy's `order`.
    pub(super) fn asked(call: &Call, position: usize, usual: Format) -> Result<Format, Unknown> {
        let Some(given) =
            call.arguments.keyword("memory_format").cloned().or_else(|| call.optional(position, "order"))
        else {
            return Ok(usual);
        };
        let (Value::External(name) | Value::Text(name)) = &given else {
            return Err(given.is_not("a memory format"));
        };
        Ok(match &**name {
            "torch.preserve_format" | "K" => Format::Kept,
            "torch.contiguous_format" | "C" => Format::RowMajor,
            "F" => Format::ColumnMajor,
            "A" => Format::Either,
            "torch.channels_last" | "torch.channels_last_3d" => Format::ChannelsLast,
            _ => return Err(given.is_not("a memory format")),
        })
    }

    /// The order of the axes, slowest first, of a copy of an array with these.
    pub(super) fn order(self, axes: &[Axis]) -> Vec<usize> {
        let row_major = (0..axes.len()).collect();
        match self {
            Format::Kept => order::kept(axes),
            Format::RowMajor => row_major,
            Format::Either if geometry::is_contiguous(axes) || !order::is_column_major(axes) => row_major,
            Format::ColumnMajor | Format::Either => (0..axes.len()).rev().collect(),
            Format::ChannelsLast => order::channels_last(axes.len()).unwrap_or(row_major),
        }
    }

    /// The axes of a copy.
    pub(super) fn applied(self, family: Family, axes: &[Axis]) -> Vec<Axis> {
        if self == Format::Kept {
            return order::like(family, axes);
        }
        geometry::packed(&geometry::extents(axes), self.order(axes).into_iter())
    }

    fn holds_for(self, axes: &[Axis]) -> bool {
        self == Format::Kept || geometry::is_packed(axes, self.order(axes).into_iter())
    }
}

pub(super) fn copy(call: &Call, element: Wanted, format: Format) -> Outcome {
    let array = this(call)?;
    let (element, axes) =
        (element.unwrap_or_else(|| array.element()), format.applied(array.family, &array.axes));
    array.converted(element, array.pointer.space, axes, call.span).into_value()
}

fn keeps_type(array: &Array, element: &Wanted) -> bool {
    element.as_ref().is_none_or(|wanted| wanted.as_ref().ok() == array.pointer.element.as_ref())
}

/// The array itself if it has this type and this format, and otherwise a copy that has.
pub(super) fn conform(call: &Call, element: Wanted, format: Format) -> Outcome {
    let array = this(call)?;
    if keeps_type(&array, &element) && format.holds_for(&array.axes) {
        Array { is_gradient: false, ..array }.into_value()
    } else {
        copy(call, element, format)
    }
}

/// A tensor with another element type or in another memory; itself if neither changes.
pub(super) fn changed(call: &Call, element: Wanted, space: Option<AddressSpace>) -> Outcome {
    let (array, format) = (this(call)?, Format::asked(call, usize::MAX, Format::Kept)?);
    let space = space.unwrap_or(array.pointer.space);
    // Here torch goes by the order of the strides alone, so it may leave gaps.
    let present =
        if order::suggests_channels_last(&array.axes) { Format::ChannelsLast } else { Format::RowMajor };
    let is_as_wanted = keeps_type(&array, &element)
        && space == array.pointer.space
        && [Format::Kept, present].contains(&format);
    if is_as_wanted && !flag(call, usize::MAX, "copy", false)? {
        return array.into_value();
    }
    let (element, axes) =
        (element.unwrap_or_else(|| array.element()), format.applied(array.family, &array.axes));
    array.converted(element, space, axes, call.span).into_value()
}

fn convert(call: &mut Call) -> Outcome {
    let (mut element, mut space) =
        (element_option(call, usize::MAX), call.arguments.keyword("device").map(space_of));
    for argument in call.arguments.positional.iter().skip(1) {
        match (argument, argument.as_model::<Array>()) {
            (_, Some(other)) => (element, space) = (Some(other.element()), Some(other.pointer.space)),
            (Value::Text(_), _) => space = Some(space_of(argument)),
            (Value::Element(_), _) => element = Some(element_of(argument)),
            (other, _) => element = element.or(Some(Err(other.is_not("an element type or a device")))),
        }
    }
    changed(call, element, space)
}
