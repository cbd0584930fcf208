//! Methods of arrays. Most are also functions of `torch` or `numpy` that take the array first.

use super::array::{Address, Array, Family, Sizes};
use super::copies::Format;
use super::geometry::{self, Axis, dimension, dimensions};
use crate::eval::{Call, Native, Outcome, Unknown, Value};
use crate::library::python::first_argument;
use crate::num::{Input, InputKind, Int, IntType};
use crate::view::{ElementType, Elements};

const METHODS: &[Native] = &[
    Native::new("size", |call| one_or_all(call, Array::shape)),
    Native::new("stride", |call| {
        this(call)?.note_look_at_strides(call.machine);
        one_or_all(call, Array::strides)
    }),
    Native::new("dim", |call| Ok(Value::int(this(call)?.axes.len()))),
    Native::new("numel", |call| this(call).map(|array| array.plain(&geometry::count(&array.axes)))),
    Native::new("element_size", |call| this(call)?.item_size().map(Value::Int)),
    Native::new("dim_order", |call| {
        Ok(Value::tuple(geometry::slowest_first(&this(call)?.axes).into_iter().map(Value::int)))
    }),
    Native::new("is_floating_point", |call| Ok(this(call)?.element()?.is_float().into())),
    Native::new("item", |call| match this(call)?.element()?.int_type() {
        Some(ty) if ty.bits() > Some(1) => {
            let (name, range) = (call.machine.assigned_name(call.span), ty.range());
            let item = Input::named(name.unwrap_or(call.machine.snippet(call.span)), IntType::Unbounded);
            Ok(item
                .kind(InputKind::Opaque)
                .limited_to(range.lo(), range.hi())
                .originating_at(call.span)
                .int()
                .into())
        }
        _ => Err(Unknown::because("the values in an array are not followed")),
    }),
    Native::new("storage_offset", |call| this(call).map(|array| array.plain(&array.pointer.offset().0))),
    Native::new("data_ptr", |call| Ok(Value::model(Address(this(call)?.pointer)))),
    Native::new("numpy", |call| Array { family: Family::Numpy, ..this(call)? }.into_value()),
    Native::new("from_numpy", |call| {
        // The new storage starts where the view does.
        let array = this(call)?;
        Array { family: Family::Torch, pointer: Address(array.pointer.clone()).start(), ..array }.into_value()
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
    Native::new("reshape", |call| match this(call)?.family {
        // `numpy.reshape(array, shape, order)`
        Family::Numpy
            if matches!(call.given(2, "order"), Some(Value::Text(_)))
                && call.arguments.positional.len() == 3 =>
        {
            let sizes = Sizes::of_one(call.machine, &call.required(1, "shape")?)?;
            reshape_in(call, sizes, Format::asked(call, 2, Format::RowMajor)?)
        }
        _ => Sizes::spread(call, 1, "shape").and_then(|sizes| reshape(call, sizes)),
    }),
    Native::new("view", |call| match call.given(1, "dtype") {
        Some(Value::Element(element)) => reinterpret(&this(call)?, element),
        _ => Sizes::spread(call, 1, "size").and_then(|sizes| reshape(call, sizes)),
    }),
    Native::new("flatten", flatten),
    Native::new("ravel", ravel),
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

/// They change the shape of the array itself.
const RESHAPING: &[Native] = crate::library::natives![
    reshape_in_place => "resize_" "resize_as_" "set_" "as_strided_" "squeeze_" "unsqueeze_" "transpose_" "t_",
];

fn reshape_in_place(call: &mut Call) -> Outcome {
    let reshaped = Value::unknown(format!("`{}` changes a tensor in place", call.name));
    call.machine.change_in_place(&call.required(0, "input")?, &reshaped);
    Ok(reshaped)
}

pub(super) fn named(name: &str) -> Option<Value> {
    let tables =
        [METHODS, RESHAPING, super::copies::METHODS, super::arithmetic::FUNCTIONS, super::parts::METHODS];
    let in_place =
        || IN_PLACE.iter().find(|own| **own == name).map(|own| Native::new(own, first_argument).into());
    tables
        .iter()
        .find_map(|table| Native::find(table, name))
        .or_else(|| super::constructors::beside(name))
        .or_else(in_place)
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

fn move_axis(call: &mut Call) -> Outcome {
    let mut array = this(call)?;
    let at = |position, keyword| dimension(known(call, position, keyword)?, array.axes.len());
    let (from, to) = (at(1, "source")?, at(2, "destination")?);
    let axis = array.axes.remove(from);
    array.axes.insert(to, axis);
    array.into_value()
}

fn add_axis(call: &mut Call, keyword: &str) -> Outcome {
    let array = this(call)?;
    let at = dimension(known(call, 1, keyword)?, array.axes.len() + 1)?;
    array.viewed(with_unit_axis(&array.axes, at)).into_value()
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
    reshape_in(call, sizes, Format::asked(call, usize::MAX, Format::RowMajor)?)
}

/// `format` is the order in which the elements are taken and put.
fn reshape_in(call: &mut Call, sizes: Sizes, format: Format) -> Outcome {
    let array = this(call)?.doubting(sizes.doubt);
    let (mut axes, mut wanted) = (array.axes.clone(), geometry::inferred(&array.axes, &sizes.values));
    if Int::product(&wanted).equals(&geometry::count(&axes)) == Some(false) {
        return Err(Unknown::because("an array is reshaped to another number of elements"));
    }
    let is_reversed =
        format == Format::ColumnMajor || format.order(&axes).first().is_some_and(|&slowest| slowest > 0);
    if is_reversed {
        axes.reverse();
        wanted.reverse();
    }
    let mut result = match geometry::reshaped(&axes, &wanted) {
        Some(axes) => array.viewed(axes),
        None => array.copied(geometry::contiguous(&wanted), call.span),
    };
    if is_reversed {
        result.axes.reverse();
    }
    result.into_value()
}

/// One contiguous row: a view if the array is already packed in the order asked for, and otherwise a copy.
fn ravel(call: &mut Call) -> Outcome {
    let (array, format) = (this(call)?, Format::asked(call, 1, Format::RowMajor)?);
    let row = [geometry::count(&array.axes)];
    match geometry::reshaped(&array.axes, &row) {
        Some(axes) if array.family == Family::Torch && geometry::is_contiguous(&array.axes) => {
            array.viewed(axes)
        }
        _ if geometry::is_packed(&array.axes, format.order(&array.axes).into_iter()) => {
            array.viewed(geometry::contiguous(&row))
        }
        _ => array.copied(geometry::contiguous(&row), call.span),
    }
    .into_value()
}

/// The same bytes as elements of another type. The last dimension takes up the change of width.
fn reinterpret(array: &Array, element: ElementType) -> Outcome {
    let (old, new) = (array.element()?.bits(), element.bits());
    let mut axes = array.axes.clone();
    if let Some((last, others)) = axes.split_last_mut().filter(|_| old != new) {
        *last = Axis { extent: (&last.extent * old).div_trunc(new), stride: 1.into() };
        others.iter_mut().for_each(|axis| axis.stride = (&axis.stride * old).div_trunc(new));
    }
    Array { pointer: array.pointer.recast(element), ..array.viewed(axes) }.into_value()
}

fn flatten(call: &mut Call) -> Outcome {
    let array = this(call)?;
    if array.family == Family::Numpy {
        return array.copied(geometry::contiguous(&[geometry::count(&array.axes)]), call.span).into_value();
    }
    let mut values = geometry::extents(&array.axes);
    let bound = |position, keyword, default| {
        dimension(call.given(position, keyword).map_or(Ok(default), |at| at.as_known())?, values.len())
    };
    let (first, last) = (bound(1, "start_dim", 0)?, bound(2, "end_dim", -1)?);
    if last <= first {
        return array.into_value();
    }
    let merged = Int::product(values.drain(first..=last));
    values.insert(first, merged);
    reshape(call, Sizes { values, doubt: None })
}

/// A new dimension of extent 1, just before `next`.
pub(super) fn unit_axis(next: Option<&Axis>) -> Axis {
    Axis { extent: 1.into(), stride: next.map_or(1.into(), |next| &next.extent * &next.stride) }
}

pub(super) fn with_unit_axis(axes: &[Axis], at: usize) -> Vec<Axis> {
    let mut axes = axes.to_vec();
    axes.insert(at, unit_axis(axes.get(at)));
    axes
}

fn squeeze(call: &mut Call) -> Outcome {
    let array = this(call)?;
    let only = match call.arguments.positional.get(1..) {
        Some(several @ [_, _, ..]) => Some(Value::tuple(several.iter().cloned())),
        _ => call.optional(1, "dim").or_else(|| call.optional(1, "axis")),
    };
    let only = only.map(|only| dimensions(call.machine, &only, array.axes.len())).transpose()?;
    let mut kept = Vec::new();
    for (at, axis) in array.axes.iter().enumerate() {
        if only.as_ref().is_some_and(|only| !only.contains(&at)) || array.plain(&axis.extent).as_known()? != 1
        {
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
