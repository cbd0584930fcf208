//! Methods of arrays. Most are also functions of `torch` or `numpy` that take the array first.

use super::array::{Address, Array, Family, Sizes};
use super::constructors::{element_option, space_of};
use super::geometry::{self, Axis, dimension};
use crate::eval::{Call, Native, Outcome, Unknown, Value};
use crate::library::python::first_argument;
use crate::num::Int;
use crate::view::{AddressSpace, ElementType, Elements};

const METHODS: &[Native] = &[
    Native::new("size", |call| one_or_all(call, Array::shape)),
    Native::new("stride", |call| one_or_all(call, Array::strides)),
    Native::new("dim", |call| Ok(Value::int(this(call)?.axes.len()))),
    Native::new("numel", |call| this(call).map(|array| array.plain(&geometry::count(&array.axes)))),
    Native::new("element_size", |call| this(call)?.item_size().map(Value::Int)),
    Native::new("is_contiguous", |call| Ok(geometry::is_contiguous(&this(call)?.axes).into())),
    Native::new("dim_order", |call| {
        Ok(Value::tuple(geometry::slowest_first(&this(call)?.axes).into_iter().map(Value::int)))
    }),
    Native::new("is_floating_point", |call| Ok(this(call)?.element()?.is_float().into())),
    Native::new("storage_offset", |call| this(call).map(|array| array.plain(&array.pointer.offset().0))),
    Native::new("data_ptr", |call| Ok(Value::model(Address(this(call)?.pointer)))),
    Native::new("to", convert),
    Native::new("type", convert),
    Native::new("astype", convert),
    Native::new("cuda", |call| changed(call, None, Some(AddressSpace::Global))),
    Native::new("cpu", |call| changed(call, None, Some(AddressSpace::Generic))),
    Native::new("float", |call| changed(call, Some(Ok(ElementType::F32)), None)),
    Native::new("half", |call| changed(call, Some(Ok(ElementType::F16)), None)),
    Native::new("bfloat16", |call| changed(call, Some(Ok(ElementType::BF16)), None)),
    Native::new("int", |call| changed(call, Some(Ok(ElementType::Signed(32))), None)),
    Native::new("long", |call| changed(call, Some(Ok(ElementType::Signed(64))), None)),
    Native::new("numpy", |call| Array { family: Family::Numpy, ..this(call)? }.into_value()),
    Native::new("from_numpy", |call| Array { family: Family::Torch, ..this(call)? }.into_value()),
    Native::new("contiguous", contiguous),
    Native::new("ascontiguousarray", contiguous),
    Native::new("copy", |call| ordered_copy(call, "C")),
    Native::new("asfortranarray", |call| {
        let array = this(call)?;
        array
            .copied(geometry::packed(&geometry::extents(&array.axes), (0..array.axes.len()).rev()), call.span)
            .into_value()
    }),
    Native::new("permute", permute),
    Native::new("transpose", |call| match this(call)? {
        array if array.family == Family::Torch => {
            swapped(&array, known(call, 1, "dim0")?, known(call, 2, "dim1")?)
        }
        _ if call.optional(1, "axes").is_some() => permute(call),
        array => array.viewed(array.axes.iter().rev().cloned().collect()).into_value(),
    }),
    Native::new("swapaxes", |call| swapped(&this(call)?, known(call, 1, "axis1")?, known(call, 2, "axis2")?)),
    Native::new("t", |call| swapped(&this(call)?, 0, -1)),
    Native::new("reshape", |call| Sizes::spread(call, 1, "shape").and_then(|sizes| reshape(call, sizes))),
    Native::new("view", |call| match call.given(1, "dtype") {
        Some(Value::Element(element)) => reinterpret(&this(call)?, element),
        _ => Sizes::spread(call, 1, "size").and_then(|sizes| reshape(call, sizes)),
    }),
    Native::new("flatten", flatten),
    Native::new("ravel", |call| reshape(call, Sizes::of(&[Value::int(-1)])?)),
    Native::new("unflatten", |call| {
        let array = this(call)?;
        let (at, mut sizes) =
            (dimension(known(call, 1, "dim")?, array.axes.len())?, Sizes::spread(call, 2, "sizes")?);
        let mut extents = geometry::extents(&array.axes);
        extents.splice(at..=at, sizes.values.drain(..));
        reshape(call, Sizes { values: extents, ..sizes })
    }),
    Native::new("view_as", reshape_as),
    Native::new("reshape_as", reshape_as),
    Native::new("movedim", move_axis),
    Native::new("moveaxis", move_axis),
    Native::new("expand_dims", |call| add_axis(call, "axis")),
    Native::new("unsqueeze", |call| add_axis(call, "dim")),
    Native::new("squeeze", squeeze),
    Native::new("expand", expand),
    Native::new("broadcast_to", expand),
    Native::new("as_strided", |call| {
        let (mut array, (axes, doubt)) = (this(call)?, super::constructors::strided(call, 1)?);
        if let Some(offset) = call.optional(3, "storage_offset") {
            array.pointer = array.pointer.with_offset(Elements(offset.as_known()?.into()));
        }
        array.viewed(axes).doubting(doubt).into_value()
    }),
];

/// They give the same array, whatever they do to its values.
#[rustfmt::skip]
const IN_PLACE: &[&str] = &[
    "add_", "clamp_", "copy_", "detach", "div_", "fill_", "masked_fill_", "mul_", "normal_", "pin_memory",
    "random_", "requires_grad_", "sub_", "uniform_", "zero_",
];

/// They give a new array of the same shape and type.
const ELEMENTWISE: &[&str] = &[
    "abs",
    "clamp",
    "clone",
    "cumsum",
    "exp",
    "masked_fill",
    "neg",
    "softplus",
    "floor",
    "gelu",
    "silu",
    "softmax",
    "tril",
    "triu",
    "relu",
    "round",
    "sigmoid",
    "sqrt",
    "tanh",
];

pub(super) fn named(name: &str) -> Option<Value> {
    let among = |names: &[&'static str], run| {
        names.iter().find(|own| **own == name).map(|own| Native::new(own, run).into())
    };
    Native::find(METHODS, name)
        .or_else(|| Native::find(super::arithmetic::FUNCTIONS, name))
        .or_else(|| Native::find(super::parts::METHODS, name))
        .or_else(|| super::constructors::beside(name))
        .or_else(|| among(IN_PLACE, first_argument))
        .or_else(|| {
            among(ELEMENTWISE, |call| {
                let array = this(call)?;
                let element = element_option(call, usize::MAX).unwrap_or_else(|| array.element());
                array
                    .converted(element, array.pointer.space, formatted(call, &array.axes)?, call.span)
                    .into_value()
            })
        })
}

pub(super) fn this(call: &Call) -> Result<Array, Unknown> {
    Array::of(&call.required(0, "input")?).cloned()
}

pub(super) fn known(call: &Call, position: usize, keyword: &str) -> Result<i128, Unknown> {
    call.required(position, keyword)?.as_known()
}

fn one_or_all(call: &mut Call, all: fn(&Array) -> Value) -> Outcome {
    let all = all(&this(call)?);
    Ok(call.optional(1, "dim").map_or(all.clone(), |at| call.machine.index(&all, &at, call.span)))
}

/// The array with another element type or in another memory; itself if neither changes.
pub(super) fn changed(
    call: &mut Call,
    element: Option<Result<ElementType, Unknown>>,
    space: Option<AddressSpace>,
) -> Outcome {
    let array = this(call)?;
    let (element, space) = (element.unwrap_or_else(|| array.element()), space.unwrap_or(array.pointer.space));
    let has_format = call.arguments.keyword("memory_format").is_some();
    if element.as_ref().ok() == array.pointer.element.as_ref() && space == array.pointer.space && !has_format
    {
        return array.into_value();
    }
    array.converted(element, space, formatted(call, &array.axes)?, call.span).into_value()
}

fn convert(call: &mut Call) -> Outcome {
    let (mut element, mut space) =
        (element_option(call, usize::MAX), call.arguments.keyword("device").map(space_of));
    for argument in call.arguments.positional.iter().skip(1) {
        match argument {
            Value::Element(own) => element = Some(Ok(*own)),
            Value::Text(_) if call.name != "astype" => space = Some(space_of(argument)),
            other => element = element.or(Some(Err(other.is_not("an element type or a device")))),
        }
    }
    if call.arguments.keyword("order").is_some() {
        return Err(Unknown::because("converting to another order is not modelled"));
    }
    changed(call, element, space)
}

/// The axes of a copy, in the `memory_format` that the call asks for.
pub(super) fn formatted(call: &Call, axes: &[Axis]) -> Result<Vec<Axis>, Unknown> {
    let extents = geometry::extents(axes);
    match call.arguments.keyword("memory_format") {
        None => Ok(geometry::like(axes)),
        Some(Value::External(format)) if &**format == "torch.preserve_format" => Ok(geometry::like(axes)),
        Some(Value::External(format)) if &**format == "torch.contiguous_format" => {
            Ok(geometry::contiguous(&extents))
        }
        Some(Value::External(format)) if format.starts_with("torch.channels_last") => {
            Ok(geometry::packed(&extents, [0].into_iter().chain(2..axes.len()).chain([1])))
        }
        Some(other) => Err(other.is_not("a memory format")),
    }
}

fn contiguous(call: &mut Call) -> Outcome {
    match this(call)? {
        array if call.arguments.keyword("memory_format").is_some() => {
            array.copied(formatted(call, &array.axes)?, call.span).into_value()
        }
        array if geometry::is_contiguous(&array.axes) => array.into_value(),
        array => array.copied(geometry::contiguous(&geometry::extents(&array.axes)), call.span).into_value(),
    }
}

/// numpy's copy, in the `order` that the call asks for or else in the `usual` one.
pub(super) fn ordered_copy(call: &mut Call, usual: &str) -> Outcome {
    let (array, order) = (this(call)?, call.optional(usize::MAX, "order"));
    let element = element_option(call, usize::MAX).unwrap_or_else(|| array.element());
    let order = order
        .or_else(|| call.optional(1, "order").filter(|order| call.name == "copy" && order.as_text().is_ok()));
    let extents = geometry::extents(&array.axes);
    let axes = match order.as_ref().map_or(Ok(usual), |order| order.as_text().map(|order| &**order))? {
        "C" => geometry::contiguous(&extents),
        "F" => geometry::packed(&extents, (0..extents.len()).rev()),
        "K" => geometry::like(&array.axes),
        other => return Err(Unknown::because(format!("the order `{other}` is not modelled"))),
    };
    array.converted(element, array.pointer.space, axes, call.span).into_value()
}

fn move_axis(call: &mut Call) -> Outcome {
    let mut array = this(call)?;
    let at = |position, keyword| dimension(known(call, position, keyword)?, array.axes.len());
    let (from, to) = (at(1, "source")?, at(2, "destination")?);
    let axis = array.axes.remove(from);
    array.axes.insert(to, axis);
    array.into_value()
}

fn add_axis(call: &mut Call, keyword: &str) -> Outcome {
    let mut array = this(call)?;
    let at = dimension(known(call, 1, keyword)?, array.axes.len() + 1)?;
    array.axes.insert(at, unit_axis(array.axes.get(at)));
    array.into_value()
}

fn reshape_as(call: &mut Call) -> Outcome {
    let other = Array::of(&call.required(1, "other")?)?.clone();
    reshape(call, Sizes { values: geometry::extents(&other.axes), doubt: other.doubt })
}

pub(super) fn permuted(array: &Array, order: &Sizes) -> Outcome {
    let axis = |at: &Int| Ok(array.axes[dimension(Value::int(at).as_known()?, array.axes.len())?].clone());
    order.doubt.clone().map_or(Ok(()), Err)?;
    array.viewed(order.values.iter().map(axis).collect::<Result<_, Unknown>>()?).into_value()
}

fn permute(call: &mut Call) -> Outcome {
    let keyword = if this(call)?.family == Family::Torch { "dims" } else { "axes" };
    permuted(&this(call)?, &Sizes::spread(call, 1, keyword)?)
}

pub(super) fn swapped(array: &Array, a: i128, b: i128) -> Outcome {
    let mut axes = array.axes.clone();
    axes.swap(dimension(a, array.axes.len())?, dimension(b, array.axes.len())?);
    array.viewed(axes).into_value()
}

fn reshape(call: &mut Call, sizes: Sizes) -> Outcome {
    let array = this(call)?.doubting(sizes.doubt);
    let wanted = geometry::inferred(&array.axes, &sizes.values);
    if call.arguments.keyword("order").is_some() {
        return Err(Unknown::because("reshaping in another order is not modelled"));
    }
    if Int::product(&wanted).equals(&geometry::count(&array.axes)) == Some(false) {
        return Err(Unknown::because("an array is reshaped to another number of elements"));
    }
    match geometry::reshaped(&array.axes, &wanted) {
        Some(axes) => array.viewed(axes),
        None => array.copied(geometry::contiguous(&wanted), call.span),
    }
    .into_value()
}

/// The same bytes as elements of another type. The last dimension takes up the change of width.
fn reinterpret(array: &Array, element: ElementType) -> Outcome {
    let (old, new) = (array.element()?.bits(), element.bits());
    let mut axes = array.axes.clone();
    if let Some((last, others)) = axes.split_last_mut() {
        last.extent = (&last.extent * old).div_trunc(new);
        others.iter_mut().for_each(|axis| axis.stride = (&axis.stride * old).div_trunc(new));
    }
    Array { pointer: array.pointer.recast(element), ..array.viewed(axes) }.into_value()
}

fn flatten(call: &mut Call) -> Outcome {
    let mut values = geometry::extents(&this(call)?.axes);
    let bound = |position, keyword, default| {
        dimension(call.given(position, keyword).map_or(Ok(default), |at| at.as_known())?, values.len())
    };
    let (first, last) = (bound(1, "start_dim", 0)?, bound(2, "end_dim", -1)?);
    let merged = Int::product(values.drain(first..=last.max(first)));
    values.insert(first, merged);
    reshape(call, Sizes { values, doubt: None })
}

/// A new dimension of extent 1, just before `next`.
pub(super) fn unit_axis(next: Option<&Axis>) -> Axis {
    Axis { extent: 1.into(), stride: next.map_or(1.into(), |next| &next.extent * &next.stride) }
}

fn squeeze(call: &mut Call) -> Outcome {
    let array = this(call)?;
    let only = call.optional(1, "dim").or_else(|| call.optional(1, "axis"));
    let only = only.map(|at| dimension(at.as_known()?, array.axes.len())).transpose()?;
    let mut kept = Vec::new();
    for (at, axis) in array.axes.iter().enumerate() {
        if only.is_some_and(|only| only != at) || array.plain(&axis.extent).as_known()? != 1 {
            kept.push(axis.clone());
        }
    }
    array.viewed(kept).into_value()
}

fn expand(call: &mut Call) -> Outcome {
    let (array, sizes) = (this(call)?, Sizes::spread(call, 1, "size")?);
    let mut own = array.axes.iter().rev();
    let mut axes = Vec::new();
    for extent in sizes.values.into_iter().rev() {
        axes.push(match own.next() {
            Some(axis)
                if extent.known() == Some(-1) || axis.extent == extent || axis.extent.known() != Some(1) =>
            {
                axis.clone()
            }
            None if extent.known() == Some(1) => unit_axis(axes.last()),
            _ => Axis { extent, stride: 0.into() },
        });
    }
    axes.reverse();
    array.viewed(axes).doubting(sizes.doubt).into_value()
}
