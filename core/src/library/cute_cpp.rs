//! What CuTe C++ has beyond the shared model: layouts as types, its traits, and tagged pointers.

use super::cpp::{self, Fresh, of_type, of_value};
use super::cute;
use crate::eval::{
    Arguments, Call, Fit, Generic, Library, Machine, Native, Outcome, Purpose, Unknown, Value,
};
use crate::layout::Swizzled;
use crate::num::{Int, IntType};
use crate::source::Span;
use crate::view::{AddressSpace, ElementType, Pointer, Storage, Tensor};

pub(super) struct CuteCpp;

const TUPLES: [&str; 9] =
    ["Shape", "Stride", "Step", "Coord", "Tile", "tuple", "seq", "int_sequence", "index_sequence"];

impl Library for CuteCpp {
    fn item(&self, _: &mut Machine, path: &str, _: Span) -> Option<Value> {
        let name = path.strip_prefix("cute.")?;
        let named = name.strip_prefix('_').and_then(|digits| digits.replacen('m', "-", 1).parse().ok());
        match name {
            "_" | "X" | "Underscore" => Some(Value::None),
            _ if let Some(value) = named => Some(Int::fixed_as(value, IntType::I32).into()),
            _ => Generic::find(TEMPLATES, name).or_else(|| Native::find(FUNCTIONS, name)),
        }
    }
}

/// Calls a function of the shared model.
pub(super) fn call(machine: &mut Machine, name: &str, arguments: Arguments, span: Span) -> Value {
    let function = cute::function(name).unwrap_or_else(|| Value::External(name.into()));
    machine.call(&function, arguments, span)
}

/// Calls a function of the shared model on a value of each of the types that a template was given.
fn on_instances(own: &mut Call, name: &str) -> Outcome {
    own.arguments.rest.clone().map_or(Ok(()), Err)?;
    let (types, span) = (own.arguments.positional.clone(), own.span);
    let values: Vec<_> = types.iter().map(|ty| filled(own.machine, ty, span)).collect();
    Ok(call(own.machine, name, Arguments::of(values), span))
}

/// Gives each `int` in a tuple type a value.
fn filled(machine: &mut Machine, ty: &Value, span: Span) -> Value {
    match ty {
        Value::Tuple(items) => Value::tuple(items.iter().map(|item| filled(machine, item, span))),
        Value::Element(_) => cpp::instance(machine, ty, &Fresh::local("", span)),
        _ => ty.clone(),
    }
}

/// `Int<v>` is an `int`, and `C<v>` has the type of `v`.
fn static_integer(call: &mut Call) -> Outcome {
    let value = call.required(0, "value")?;
    let ty = if call.name == "Int" { IntType::I32 } else { value.as_int()?.ty() };
    let known = value.as_int()?.wrapped_by_definition().known().ok_or_else(|| {
        value
            .open_constant()
            .unwrap_or_else(|| Unknown::because("a template's argument is not a known constant"))
    })?;
    if ty.range().contains(known) {
        Ok(Int::fixed_as(known, ty).into())
    } else {
        Err(Unknown::because(format!("{known} does not fit in the type of `{}<>`", call.name)))
    }
}

/// `cosize_v<L>`, `rank_v<T>` and the like.
fn measure(call: &mut Call, function: &str) -> Outcome {
    let measured = on_instances(call, function)?.as_known()?;
    of_value(call, measured, IntType::I32)
}

fn is_kind(call: &mut Call) -> Outcome {
    let ty = call.required(0, "type")?;
    if let Value::Unknown(_) | Value::External(_) = ty {
        return Err(ty.is_not("a type"));
    }
    let space = || match &ty {
        Value::Tensor(tensor) => tensor.space(),
        _ => None,
    };
    let holds = match call.name.trim_end_matches("_v") {
        "is_tuple" => matches!(ty, Value::Tuple(_)),
        "is_layout" => matches!(ty, Value::Layout(_)),
        "is_tensor" => matches!(ty, Value::Tensor(_)),
        "is_composed_layout" => matches!(&ty, Value::Layout(layout) if layout.swizzled().is_some()),
        "is_underscore" => matches!(ty, Value::None),
        name => {
            let space = space().filter(|space| *space != AddressSpace::Generic);
            name.ends_with(space.ok_or_else(|| Unknown::because("a tensor's memory is not known"))?.name())
        }
    };
    of_value(call, holds.into(), IntType::Bool)
}

fn is_static(call: &mut Call) -> Outcome {
    measure(call, "is_static")
        .map(|answer| answer.as_int().map_or(answer.clone(), |int| int.cast(IntType::Bool).into()))
}

fn is_constant(call: &mut Call) -> Outcome {
    let (wanted, ty) = (call.required(0, "value")?.as_known()?, call.required(1, "type")?);
    ty.unknown_part().map_or(Ok(()), Err)?;
    of_value(call, matches!(ty, Value::Int(int) if int.static_value() == Some(wanted)).into(), IntType::Bool)
}

fn tuple_element(call: &mut Call) -> Outcome {
    let item = call.machine.index(&call.required(1, "tuple")?, &call.required(0, "index")?, call.span);
    of_type(call, item)
}

const TEMPLATES: &[Native] = &[
    Native::new("Int", static_integer),
    Native::new("C", static_integer),
    Native::new("Shape", cute::make_tuple),
    Native::new("Stride", cute::make_tuple),
    Native::new("Step", cute::make_tuple),
    Native::new("Coord", cute::make_tuple),
    Native::new("Tile", cute::make_tuple),
    Native::new("tuple", cute::make_tuple),
    Native::new("Layout", |call| match call.arguments.positional.as_slice() {
        [layout @ Value::Layout(_)] => Ok(layout.clone()),
        _ => on_instances(call, "make_layout"),
    }),
    Native::new("ComposedLayout", composed_layout),
    Native::new("Swizzle", |call| {
        // The shift is the number of bits unless it is given.
        let shift = call.given(0, "bits").filter(|_| call.given(2, "shift").is_none());
        call.arguments.positional.extend(shift);
        on_instances(call, "make_swizzle")
    }),
    Native::new("E", |own| {
        cute::make_tuple(own).map(|path| call(own.machine, "E", Arguments::of([path]), own.span))
    }),
    Native::new("Tensor", |own| match own.arguments.positional.as_slice() {
        [tensor @ Value::Tensor(_)] => Ok(tensor.clone()),
        _ => {
            let parts = [Value::unknown("a tensor's engine is not followed"), own.required(1, "layout")?];
            Ok(call(own.machine, "make_tensor", Arguments::of(parts), own.span))
        }
    }),
    Native::new("smem_ptr_flag_bits", |call| {
        let bits =
            u32::try_from(call.required(0, "bits")?.as_known()?).ok().filter(|bits| (1..=256).contains(bits));
        Ok(ElementType::Opaque(bits.ok_or_else(|| Unknown::because("no element has that width"))?).into())
    }),
    Native::new("cosize_v", |call| measure(call, "cosize")),
    Native::new("rank_v", |call| measure(call, "rank")),
    Native::new("depth_v", |call| measure(call, "depth")),
    Native::new("tuple_size", |call| measure(call, "rank")),
    Native::new("tuple_size_v", |call| measure(call, "rank")),
    Native::new("tuple_element", tuple_element),
    Native::new("tuple_element_t", tuple_element),
    Native::new("is_static", is_static),
    Native::new("is_static_v", is_static),
    Native::new("is_constant", is_constant),
    Native::new("is_constant_v", is_constant),
    Native::new("is_tuple", is_kind),
    Native::new("is_tuple_v", is_kind),
    Native::new("is_layout", is_kind),
    Native::new("is_tensor", is_kind),
    Native::new("is_composed_layout", is_kind),
    Native::new("is_underscore", is_kind),
    Native::new("is_gmem", is_kind),
    Native::new("is_gmem_v", is_kind),
    Native::new("is_smem", is_kind),
    Native::new("is_smem_v", is_kind),
    Native::new("is_rmem", is_kind),
    Native::new("is_rmem_v", is_kind),
    Native::new("make_int_sequence", sequence),
    Native::new("make_seq", sequence),
    Native::new("make_index_sequence", sequence),
    Native::new("seq", listed_sequence),
    Native::new("int_sequence", listed_sequence),
    Native::new("index_sequence", listed_sequence),
];

/// An offset of `smem_ptr_flag_bits<N>` says that the swizzle is for a pointer to elements of N bits.
fn composed_layout(call: &mut Call) -> Outcome {
    if let [Value::Swizzle(swizzle), Value::Element(element), Value::Layout(layout)] =
        call.arguments.positional.as_slice()
    {
        return Ok(layout.with_swizzle(Swizzled::for_pointer(*swizzle, element.bits())).into());
    }
    on_instances(call, "make_composed_layout")
}

fn listed_sequence(call: &mut Call) -> Outcome {
    call.arguments.rest.clone().map_or(Ok(()), Err)?;
    let items = call.arguments.values().map(|item| Ok(Int::fixed_as(item.as_known()?, IntType::I32).into()));
    Ok(Value::Tuple(items.collect::<Result<_, Unknown>>()?))
}

fn sequence(call: &mut Call) -> Outcome {
    let length = call.required(0, "length")?.as_known()?;
    if length > 256 {
        return Err(Unknown::because("a sequence is too long to follow"));
    }
    Ok(Value::tuple((0..length).map(|at| Int::fixed_as(at, IntType::I32).into())))
}

const FUNCTIONS: &[Native] = &[
    Native::new("make_shape", |call| checked_tuple(call, Purpose::Extent)),
    Native::new("make_stride", |call| checked_tuple(call, Purpose::Stride)),
    Native::new("make_gmem_ptr", |call| tagged(call, AddressSpace::Global)),
    Native::new("make_smem_ptr", |call| tagged(call, AddressSpace::Shared)),
    Native::new("make_rmem_ptr", |call| tagged(call, AddressSpace::Register)),
    Native::new("lazy.transform", transformed),
    Native::new("as_position_independent_swizzle_tensor", position_independent),
    Native::new("print", |_| Ok(Value::None)),
    Native::new("conditional_return", |call| {
        let condition = call.arguments.generics.first().cloned().or_else(|| call.arguments.shift());
        call.required(usize::from(condition.unwrap_or(Value::None).as_known()? == 0), "value")
    }),
    Native::new("log_2", |call| {
        let power = call
            .required(0, "value")?
            .as_known()?
            .checked_ilog2()
            .ok_or_else(|| Unknown::because("`log_2` needs a positive value"))?;
        Ok(Int::runtime(power.into(), IntType::I32).into())
    }),
    Native::new("apply", |call| {
        let items = call.machine.items(&call.required(0, "tuple")?)?;
        Ok(call.machine.call(&call.required(1, "function")?, Arguments::of(items), call.span))
    }),
];

/// Its elements are computed, so only its layout is known.
fn transformed(call: &mut Call) -> Outcome {
    let source = call.required(0, "tensor")?;
    let tensor = source.as_tensor().map_err(Unknown::into_layout)?;
    Ok(match tensor.storage() {
        Storage::Memory(_) => {
            Tensor::new(Pointer::outside(AddressSpace::Register, None), tensor.layout().clone()).into()
        }
        Storage::Coordinates(_) => source.clone(),
    })
}

/// Moves a swizzle of byte addresses from the pointer to the layout, where it counts elements.
fn position_independent(call: &mut Call) -> Outcome {
    let source = call.required(0, "tensor")?;
    let tensor = source.as_tensor()?;
    let Some((pointer, swizzle)) = tensor.pointer().and_then(|pointer| Some((pointer, pointer.swizzle?)))
    else {
        return Ok(source);
    };
    let element =
        pointer.element.ok_or_else(|| Unknown::because("the tensor's element type is not known"))?;
    let layout = match swizzle.bits() {
        0 => tensor.layout().clone(),
        _ => tensor.layout().with_swizzle(Swizzled::new(swizzle.recast(8, element.bits())?, 0)),
    };
    Ok(tensor.derived(Storage::Memory(pointer.clone().swizzled(None)), layout).into())
}

/// A shape or a stride often goes to a library that is not read, so it is checked where it is made.
fn checked_tuple(call: &mut Call, purpose: Purpose) -> Outcome {
    for entry in call.arguments.positional.iter().filter_map(|entry| entry.as_int().ok()) {
        call.machine.must_not_wrap(entry, purpose, call.span);
    }
    cute::make_tuple(call)
}

/// `make_smem_ptr(p)`, `make_smem_ptr<T>(p)` or `make_smem_ptr(p, swizzle)`.
fn tagged(call: &mut Call, space: AddressSpace) -> Outcome {
    let given = call.required(0, "pointer")?;
    let mut pointer =
        cpp::address_in(call.machine, &given).unwrap_or_else(|| cpp::outside(space, None)).in_space(space);
    if let Some(ty) = call.arguments.generics.first().cloned() {
        pointer = cpp::recast(call.machine, &pointer, &ty);
    }
    Ok(match call.given(1, "swizzle") {
        Some(Value::Swizzle(swizzle)) => pointer.swizzled(swizzle).into(),
        _ => pointer.into(),
    })
}

/// `&tensor(coordinate)`
pub(super) fn element_address(
    machine: &mut Machine,
    tensor: &Tensor,
    coordinate: &Value,
    span: Span,
) -> Outcome {
    let offset = tensor.layout().offset(&cute::coord(machine, coordinate)?, machine.dialect())?;
    cute::record_offset(machine, &offset, Some(tensor), span);
    match tensor.moved(&offset.value, tensor.layout().clone())?.storage() {
        Storage::Memory(pointer) => Ok(pointer.clone().into()),
        Storage::Coordinates(_) => Err(Unknown::because("a coordinate has no address")),
    }
}

/// The arguments from which the template `name` makes `ty`.
pub(super) fn arguments_of(name: &str, ty: &Value) -> Result<Vec<Value>, Fit> {
    Ok(match (name, ty) {
        (_, Value::Tuple(items)) if TUPLES.contains(&name) => items.to_vec(),
        ("Int" | "C", Value::Int(int)) => vec![cpp::constant(int)],
        ("integral_constant" | "constant", Value::Int(int)) => {
            vec![Value::unknown("a constant's type is not followed"), cpp::constant(int)]
        }
        ("Layout", Value::Layout(layout)) if layout.swizzled().is_none() => {
            vec![(&layout.shape()).into(), (&layout.stride()).into()]
        }
        ("ComposedLayout", Value::Layout(layout)) if let Some(outer) = layout.swizzled() => {
            vec![outer.swizzle.into(), Value::int(&outer.offset), layout.plain().into()]
        }
        ("Swizzle", Value::Swizzle(swizzle)) => {
            [swizzle.bits().into(), swizzle.base().into(), swizzle.shift().into()]
                .map(|field: i128| Value::int(field))
                .into()
        }
        // A tensor stands for its engine too, which is asked only for its memory and its `value_type`.
        ("Tensor", Value::Tensor(tensor)) => vec![ty.clone(), tensor.layout().clone().into()],
        ("Int" | "C" | "Layout" | "ComposedLayout" | "Swizzle" | "Tensor", _) => return Err(Fit::No),
        _ => return Err(if TUPLES.contains(&name) { Fit::No } else { Fit::Maybe }),
    })
}
