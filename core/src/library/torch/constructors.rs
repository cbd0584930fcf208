//! Functions of `torch` and `numpy` that make new arrays.

use super::array::{Array, Family, Sizes};
use super::copies::{self, Format};
use super::geometry::{self, Axis, MAX_RANK};
use super::methods::this;
use crate::eval::{Call, Count, Native, Outcome, Unknown, Value};
use crate::library::python::{MATH, first_argument, flag, range_bounds};
use crate::num::Int;
use crate::view::{AddressSpace, ElementType};

const WHOLE: ElementType = ElementType::Signed(64);

pub(super) fn torch(name: &str) -> Option<Native> {
    Some(match name {
        "empty" | "zeros" | "ones" | "rand" | "randn" | "distributed._symmetric_memory.empty" => {
            Native::new("torch.empty", |call| {
                Sizes::spread(call, 0, "size")
                    .and_then(|sizes| new(call, Family::Torch, sizes, ElementType::F32, usize::MAX))
            })
        }
        "full" => Native::new("torch.full", |call| {
            let is_whole = matches!(call.given(1, "fill_value"), Some(Value::Int(_)));
            let sizes = Sizes::of_one(call.machine, &call.required(0, "size")?)?;
            new(call, Family::Torch, sizes, if is_whole { WHOLE } else { ElementType::F32 }, usize::MAX)
        }),
        "randint" => Native::new("torch.randint", |call| {
            let sizes = call.required(
                if call.arguments.keyword("size").is_some() {
                    usize::MAX
                } else {
                    call.arguments.positional.len().saturating_sub(1)
                },
                "size",
            )?;
            Sizes::of_one(call.machine, &sizes)
                .and_then(|sizes| new(call, Family::Torch, sizes, WHOLE, usize::MAX))
        }),
        "empty_strided" => Native::new("torch.empty_strided", |call| {
            let (axes, doubt) = strided(call, 0)?;
            let element = element_option(call, usize::MAX).unwrap_or(Ok(ElementType::F32));
            Array::allocate(Family::Torch, element, space_option(call).unwrap_or_default(), axes, call.span)
                .doubting(doubt)
                .into_value()
        }),
        "arange" => Native::new("torch.arange", |call| counting(call, Family::Torch)),
        "randperm" => Native::new("torch.randperm", |call| {
            new(call, Family::Torch, Sizes::of(&[call.required(0, "n")?])?, WHOLE, usize::MAX)
        }),
        "tensor" => Native::new("torch.tensor", |call| from_items(call, Family::Torch, true)),
        "as_tensor" => Native::new("torch.as_tensor", |call| from_items(call, Family::Torch, false)),
        "nn.Parameter" | "nn.parameter.Parameter" => Native::new("Parameter", first_argument),
        "Size" => Native::new("torch.Size", |call| {
            call.machine.items(&call.required(0, "sizes")?).map(Value::tuple)
        }),
        "device" => Native::new("torch.device", |call| call.required(0, "type")),
        "is_tensor" => Native::new("torch.is_tensor", |call| {
            let value = call.required(0, "obj")?;
            value.unknown_part().map_or(Ok(value.as_model::<Array>().is_some().into()), Err)
        }),
        "cuda.is_available" => Native::new("torch.cuda.is_available", |_| Ok(true.into())),
        _ => return like(name),
    })
}

pub(super) fn numpy(name: &str) -> Option<Native> {
    Some(match name {
        "empty" | "zeros" | "ones" => Native::new("numpy.empty", |call| shaped(call, 1)),
        "full" => Native::new("numpy.full", |call| shaped(call, 2)),
        "random.rand" | "random.randn" => Native::new("numpy.random.rand", |call| {
            Sizes::spread(call, 0, "size")
                .and_then(|sizes| new(call, Family::Numpy, sizes, ElementType::F64, usize::MAX))
        }),
        "random.random" | "random.standard_normal" => {
            Native::new("numpy.random.random", |call| random(call, 0, ElementType::F64))
        }
        "random.uniform" | "random.normal" => {
            Native::new("numpy.random.uniform", |call| random(call, 2, ElementType::F64))
        }
        "random.randint" | "random.integers" => {
            Native::new("numpy.random.randint", |call| random(call, 2, WHOLE))
        }
        // A generator has the methods that the module has as functions.
        "random.default_rng" => Native::new("default_rng", |_| Ok(Value::External("numpy.random".into()))),
        "arange" => Native::new("numpy.arange", |call| counting(call, Family::Numpy)),
        "array" => Native::new("numpy.array", |call| from_items(call, Family::Numpy, true)),
        "asarray" => Native::new("numpy.asarray", |call| from_items(call, Family::Numpy, false)),
        "copy" => Native::new("copy", |call| copies::copy(call, None, Format::asked(call, 1, Format::Kept)?)),
        "ceil" | "floor" | "log2" | "sqrt" => {
            Native::new(MATH.iter().find(|own| own.name == name)?.name, of_number)
        }
        "dtype" => {
            Native::new("numpy.dtype", |call| element_of(&call.required(0, "dtype")?).map(Value::Element))
        }
        "prod" => Native::new("numpy.prod", |call| {
            let factors = Sizes::of_one(call.machine, &call.required(0, "a")?)?;
            factors.doubt.map_or(Ok(Int::product(factors.values).into()), Err)
        }),
        _ => return like(name),
    })
}

/// `numpy.ceil` and its like, which take a number as well as an array.
fn of_number(call: &mut Call) -> Outcome {
    let function = match this(call) {
        Ok(_) => super::methods::named(call.name),
        Err(_) => Native::find(MATH, call.name),
    };
    let function =
        function.ok_or_else(|| Unknown::because(format!("`numpy.{}` is not modelled", call.name)))?;
    Ok(call.machine.call(&function, call.arguments.clone(), call.span))
}

/// `array.new_empty` and its like: another shape, with the same type and device.
pub(super) fn beside(name: &str) -> Option<Value> {
    let function = Native::new("new_empty", |call| {
        let sizes = Sizes::spread(call, 1, "size")?;
        new_beside(call, sizes)
    });
    let filled = Native::new("new_full", |call| {
        let sizes = Sizes::of_one(call.machine, &call.required(1, "size")?)?;
        new_beside(call, sizes)
    });
    match name {
        "new_empty" | "new_zeros" | "new_ones" => Some(function.into()),
        _ => (name == "new_full").then_some(filled.into()),
    }
}

fn new_beside(call: &Call, sizes: Sizes) -> Outcome {
    let model = this(call)?;
    let element = element_option(call, usize::MAX).unwrap_or_else(|| model.element());
    let (space, axes) =
        (space_option(call).unwrap_or(model.pointer.space), geometry::contiguous(&sizes.values));
    Array::allocate(model.family, element, space, axes, call.span).doubting(sizes.doubt).into_value()
}

fn like(name: &str) -> Option<Native> {
    ["empty", "zeros", "ones", "full", "rand", "randn"].contains(&name.strip_suffix("_like")?).then_some(
        Native::new("empty_like", |call| {
            let model = this(call)?;
            let element = element_option(call, usize::MAX).unwrap_or_else(|| model.element());
            let space = space_option(call).unwrap_or(model.pointer.space);
            let axes = Format::asked(call, usize::MAX, Format::Kept)?.applied(model.family, &model.axes);
            model.converted(element, space, axes, call.span).into_value()
        }),
    )
}

pub(super) fn element_of(value: &Value) -> Result<ElementType, Unknown> {
    match value {
        Value::Element(element) => Some(*element),
        Value::Text(name) => ElementType::from_name(name),
        Value::Native(builtin) => match builtin.name {
            "int" => Some(WHOLE),
            "float" => Some(ElementType::F64),
            other => ElementType::from_name(other),
        },
        _ => None,
    }
    .ok_or_else(|| value.is_not("an element type"))
}

pub(super) fn element_option(call: &Call, position: usize) -> Option<Result<ElementType, Unknown>> {
    call.optional(position, "dtype").as_ref().map(element_of)
}

/// Any device but the CPU is taken to be a GPU.
pub(super) fn space_of(device: &Value) -> AddressSpace {
    if device.as_text().is_ok_and(|name| &**name == "cpu") {
        AddressSpace::Generic
    } else {
        AddressSpace::Global
    }
}

fn space_option(call: &Call) -> Option<AddressSpace> {
    call.optional(usize::MAX, "device").as_ref().map(space_of)
}

/// A packed array, of the type at `type_position` or else of the `usual` one.
fn new(call: &mut Call, family: Family, sizes: Sizes, usual: ElementType, type_position: usize) -> Outcome {
    let format = Format::asked(call, type_position.saturating_add(1), Format::RowMajor)?;
    let axes = format.applied(family, &geometry::contiguous(&sizes.values));
    let element = element_option(call, type_position).unwrap_or(Ok(usual));
    Array::allocate(family, element, space_option(call).unwrap_or_default(), axes, call.span)
        .doubting(sizes.doubt)
        .into_value()
}

fn shaped(call: &mut Call, type_position: usize) -> Outcome {
    let sizes = Sizes::of_one(call.machine, &call.required(0, "shape")?)?;
    new(call, Family::Numpy, sizes, ElementType::F64, type_position)
}

fn random(call: &mut Call, size_position: usize, usual: ElementType) -> Outcome {
    let sizes = call.optional(size_position, "size").ok_or_else(|| Unknown::because("a random number"))?;
    let sizes = Sizes::of_one(call.machine, &sizes)?;
    new(call, Family::Numpy, sizes, usual, size_position + 1)
}

/// The axes that the arguments `size` and `stride` spell out, from `position` on.
pub(super) fn strided(call: &mut Call, position: usize) -> Result<(Vec<Axis>, Option<Unknown>), Unknown> {
    let extents = Sizes::of_one(call.machine, &call.required(position, "size")?)?;
    let strides = Sizes::of_one(call.machine, &call.required(position + 1, "stride")?)?;
    let axes = extents.values.into_iter().zip(strides.values).map(|(extent, stride)| Axis { extent, stride });
    Ok((axes.collect(), extents.doubt.or(strides.doubt)))
}

fn counting(call: &mut Call, family: Family) -> Outcome {
    let [start, stop, step] = range_bounds(call)?;
    let length =
        Count::between(&start, &stop, &step).map_or_else(Value::Unknown, |count| count.length().into());
    new(call, family, Sizes::of(&[length])?, WHOLE, usize::MAX)
}

/// An array of the items of a sequence. Of another array, it keeps the order; unless it `copies`, the memory too.
fn from_items(call: &mut Call, family: Family, copies: bool) -> Outcome {
    let mut inner = call.required(0, "data")?;
    let type_position = if family == Family::Numpy { 1 } else { usize::MAX };
    if Array::of(&inner).is_ok() {
        let element = element_option(call, type_position);
        let format = Format::asked(call, usize::MAX, Format::Kept)?;
        let same = match family {
            Family::Torch => {
                call.arguments.keywords.push(("copy".into(), copies.into()));
                copies::changed(call, element, space_option(call))?
            }
            Family::Numpy if flag(call, usize::MAX, "copy", copies)? => copies::copy(call, element, format)?,
            Family::Numpy if format == Format::Either => copies::conform(call, element, Format::Kept)?,
            Family::Numpy => copies::conform(call, element, format)?,
        };
        return Array { family, ..Array::of(&same)?.clone() }.into_value();
    }
    let mut extents = Vec::new();
    while matches!(inner, Value::List(_) | Value::Tuple(_) | Value::Count(_)) && extents.len() <= MAX_RANK {
        let items = call.machine.items(&inner)?;
        extents.push(Value::int(items.len()));
        inner = items.into_iter().next().unwrap_or(Value::Float(0.0));
    }
    if let Ok(array) = Array::of(&inner) {
        extents.extend(array.axes.iter().map(|axis| array.plain(&axis.extent)));
    } else if extents.is_empty() {
        inner.unknown_part().map_or(Ok(()), Err)?;
    }
    let usual = match Array::of(&inner) {
        Ok(array) => array.element()?,
        Err(_) if matches!(inner, Value::Float(_)) => family.usual_float(),
        Err(_) => WHOLE,
    };
    new(call, family, Sizes::of(&extents)?, usual, type_position)
}
