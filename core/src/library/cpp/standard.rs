//! The parts of the C and C++ libraries that sizes and pointers pass through.

use super::construct::{Fresh, instance};
use super::memory::{address_in, allocate, allocate_elements, must_hold};
use super::types::{Type, alignment_asked, unsized_element};
use super::vector::Vector;
use super::write;
use crate::eval::{
    Arguments, Call, Fingerprint, Machine, Model, Native, Outcome, Place, Purpose, Unknown, Value,
};
use crate::num::{Int, IntType};
use crate::source::Span;
use crate::view::{AddressSpace, Bytes, ElementType, SizeText};

pub(super) const TEMPLATES: &[Native] = &[
    Native::new("array", |call| Type::array(call, true)),
    Native::new("Array", |call| Type::array(call, true)),
    Native::new("array_subbyte", |call| Type::array(call, true)),
    Native::new("array_aligned", aligned_array),
    Native::new("ArrayEngine", aligned_array),
    Native::new("AlignedBuffer", aligned_array),
    Native::new("AlignedArray", aligned_array),
    Native::new("aligned_struct", |call| {
        let alignment = alignment_asked(call.machine, &call.required(0, "alignment")?);
        Type::Aligned(
            Value::model(Type::Array {
                element: ElementType::Bool.into(),
                length: Ok(0.into()),
                written: None,
                is_class: true,
            }),
            alignment.unwrap_or(1),
        )
        .value()
    }),
    Native::new("vector", |call| Type::Vector(call.required(0, "type")?, AddressSpace::Generic).value()),
    Native::new("host_vector", |call| Type::Vector(call.required(0, "type")?, AddressSpace::Generic).value()),
    Native::new("device_vector", on_device),
    Native::new("universal_vector", on_device),
    Native::new("DeviceAllocation", on_device),
    Native::new("device_memory.allocation", on_device),
    // A smart pointer is the pointer that it owns.
    Native::new("unique_ptr", owner),
    Native::new("shared_ptr", owner),
    Native::new("pair", |call| Ok(Value::tuple(call.arguments.positional.clone()))),
    Native::new("numeric_limits", |call| match call.required(0, "type")? {
        Value::Element(element) if let Some(ty) = element.int_type() => Ok(Value::model(Limits(ty))),
        _ => Err(Unknown::because("only integers are followed")),
    }),
];

fn owner(call: &mut Call) -> Outcome {
    let owned = call.required(0, "type")?;
    Type::Pointer(unsized_element(&owned).unwrap_or(&owned).clone()).value()
}

/// `make_unique<T[]>(count)`
fn owned_array(call: &mut Call) -> Outcome {
    let element = call.arguments.generics.first().and_then(unsized_element).cloned();
    let element = element.ok_or_else(|| Unknown::because("objects on the heap are not followed"))?;
    let (count, written) = (call.int(0, "count").ok(), Some(call.span_of(0)));
    Ok(allocate_elements(call.machine, &element, count.as_ref(), AddressSpace::Generic, written, call.span)
        .into())
}

fn on_device(call: &mut Call) -> Outcome {
    Type::Vector(call.required(0, "type")?, AddressSpace::Global).value()
}

fn aligned_array(call: &mut Call) -> Outcome {
    let array = Type::array(call, true)?;
    let usual = match call.name {
        "AlignedArray" => super::size_of(call.machine, &array).map_or(16, |size| size.bytes),
        _ => 16,
    };
    let alignment = call.given(2, "alignment").unwrap_or_else(|| Value::int(usual));
    Type::Aligned(array, alignment_asked(call.machine, &alignment).unwrap_or(16)).value()
}

#[derive(Debug)]
struct Limits(IntType);

impl Model for Limits {
    fn kind(&self) -> &'static str {
        "the limits of a type"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.data(self.0);
    }

    fn attribute(&self, _: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        let limit = match name {
            "max" => self.0.range().hi(),
            "min" | "lowest" => self.0.range().lo(),
            _ => return None,
        };
        Some(Ok(method_giving(Int::runtime(limit, self.0).into())))
    }
}

pub(super) const FUNCTIONS: &[Native] = &[
    Native::new("malloc", |call| Ok(allocated(call, 0, AddressSpace::Generic))),
    Native::new("aligned_alloc", |call| Ok(allocated(call, 1, AddressSpace::Generic))),
    Native::new("calloc", |call| {
        let [count, each] =
            [0, 1].map(|at| call.int(at, "size").ok().map(|it| it.to_runtime(IntType::U64, None)));
        count.iter().for_each(|count| call.machine.must_not_wrap(count, Purpose::AllocationSize, call.span));
        Ok(allocate(
            AddressSpace::Generic,
            count.zip(each).map(|(count, each)| Bytes(count * each)),
            None,
            call.span,
        )
        .into())
    }),
    Native::new("make_unique", owned_array),
    Native::new("memcpy", transfer),
    Native::new("memset", transfer),
    Native::new("atoi", |call| Ok(parsed(call, IntType::I32))),
    Native::new("stoi", |call| Ok(parsed(call, IntType::I32))),
    Native::new("atol", |call| Ok(parsed(call, IntType::I64))),
    Native::new("atoll", |call| Ok(parsed(call, IntType::I64))),
    Native::new("abs", |call| Ok(call.int(0, "value")?.abs().into())),
    Native::new("clamp", |call| {
        Ok(call.int(0, "value")?.maximum(call.int(1, "low")?).minimum(call.int(2, "high")?).into())
    }),
    Native::new("ceil", |call| rounded(call, f64::ceil)),
    Native::new("ceilf", |call| rounded(call, f64::ceil)),
    Native::new("floor", |call| rounded(call, f64::floor)),
    Native::new("move", identity),
    Native::new("make_optional", identity),
    Native::new("__builtin_assume_aligned", identity),
    Native::new("__cvta_shared_to_generic", |call| {
        let bytes = super::address::as_pointer(call.machine, &call.int(0, "address")?);
        Ok(bytes.unwrap_or_else(|| super::outside(AddressSpace::Shared, None)).into())
    }),
    Native::new("__cvta_generic_to_shared", |call| as_integer(call, ElementType::Unsigned(64))),
    Native::new("__cvta_generic_to_global", |call| as_integer(call, ElementType::Unsigned(64))),
    Native::new("cast_smem_ptr_to_uint", |call| as_integer(call, ElementType::Unsigned(32))),
    Native::new("forward", identity),
    Native::new("raw_pointer_cast", identity),
    Native::new("device_pointer_cast", identity),
    Native::new("make_pair", |call| Ok(Value::tuple(call.arguments.positional.clone()))),
    Native::new("declval", |call| {
        let ty = call
            .arguments
            .generics
            .first()
            .cloned()
            .ok_or_else(|| Unknown::because("`declval` has no type"))?;
        Ok(instance(call.machine, &ty, &Fresh::local("", call.span)))
    }),
    Native::new("swap", |call| {
        for (at, other) in [(0, 1), (1, 0)] {
            if let Some(place) = call.place_of(at) {
                let value = call.required(other, "value")?;
                place.write(call.machine, value);
            }
        }
        Ok(Value::None)
    }),
    Native::new("printf", |_| Ok(Value::None)),
    Native::new("fprintf", |_| Ok(Value::None)),
];

/// A method that gives `value`, whatever its arguments.
pub(crate) fn method_giving(value: Value) -> Value {
    Value::from(Native::new("method", identity)).bound_to(value)
}

fn identity(call: &mut Call) -> Outcome {
    call.required(0, "value")
}

fn as_integer(call: &mut Call, ty: ElementType) -> Outcome {
    let pointer = call.required(0, "pointer")?;
    Ok(super::convert(call.machine, &ty.into(), pointer, &Fresh::local("address", call.span)))
}

fn parsed(call: &Call, ty: IntType) -> Value {
    Int::opaque(&super::convert::label_at(call.machine, call.span), ty).into()
}

fn rounded(call: &Call, round: fn(f64) -> f64) -> Outcome {
    match call.required(0, "value")? {
        Value::Float(float) => Ok(Value::Float(round(float))),
        other => Ok(Value::Float(other.as_known()? as f64)),
    }
}

/// A buffer whose size in bytes is the argument at `position`.
pub(crate) fn allocated(call: &mut Call, position: usize, space: AddressSpace) -> Value {
    let written = call.span_of(position);
    let size = call.int(position, "size").ok().map(|size| size.to_runtime(IntType::U64, None));
    size.iter().for_each(|size| call.machine.must_not_wrap(size, Purpose::AllocationSize, written));
    allocate(space, size.map(Bytes), Some(SizeText::Bytes(written)), call.span).into()
}

/// `memcpy(to, from, bytes)` and its kin, of which `memset` has no second buffer.
pub(crate) fn transfer(call: &mut Call) -> Outcome {
    if let Ok(bytes) = call.int(2, "bytes") {
        call.machine.must_not_wrap(&bytes, Purpose::AllocationSize, call.span_of(2));
        for (at, end) in ["destination", "source"].into_iter().enumerate() {
            if let Some(buffer) = address_in(call.machine, &call.required(at, end)?) {
                let user = format!("the {end} of `{}`", call.name);
                must_hold(call.machine, &buffer, bytes.clone(), &user, call.span);
            }
        }
    }
    call.arguments.positional.truncate(1);
    forget_outputs(call);
    Ok(Int::runtime(0, IntType::I32).into())
}

/// A function that is not read may write through any address that it is given. It may also take a variable
/// by reference, which is suspected of a vector and of one that holds only a placeholder: 0 or -1.
pub(crate) fn forget_outputs(call: &mut Call) {
    let is_placeholder = |value: &Value| matches!(value, Value::Int(int) if !int.is_static() && matches!(int.constant(), Some(-1 | 0)));
    for (at, argument) in call.arguments.positional.clone().iter().enumerate() {
        // A dispatch macro or a timer, which may run the lambda that it is given.
        if matches!(argument, Value::Function(lambda) if lambda.function.parameters.is_empty()) {
            let (may_run, span) = (Value::unknown("a function that is not read may call it"), call.span);
            call.machine.choose(&may_run, |machine, runs| {
                if runs { machine.call(argument, Arguments::default(), span) } else { Value::None }
            });
        } else if let Some(vector) = argument.as_model::<Vector>() {
            vector.resize(call.machine, None, call.span);
        } else if let Value::Object(object) = argument {
            for (name, old) in
                call.machine.fields(object.fields).into_iter().filter(|(_, old)| is_placeholder(old))
            {
                let new = instance(call.machine, &old, &Fresh::local(&name, call.span));
                call.machine.set_field(object.fields, name, new);
            }
        }
        let place = match argument {
            _ if is_placeholder(argument) => {
                call.place_of(at).filter(|place| !place.is_constant(call.machine))
            }
            _ => argument.as_model::<Place>().cloned(),
        };
        if let Some(place) = place {
            write(
                call.machine,
                &place,
                Value::unknown(format!("`{}` is set by a function that is not read", place.name)),
                call.span,
            );
        }
    }
}
