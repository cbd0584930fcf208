//! The types that are not values of another kind, and the sizes of all types.

use super::construct::{Fresh, without_values};
use super::{memory, record};
use crate::eval::{Absent, Call, Fingerprint, Machine, Model, Native, Outcome, Overloads, Unknown, Value};
use crate::library::torch_cpp::{self, Accessor, AccessorType};
use crate::num::{Int, IntType};
use crate::source::Span;
use crate::view::{AddressSpace, ElementType};

/// Types that nest more deeply than this are not followed.
pub(super) const MAX_DEPTH: usize = 12;

#[derive(Clone, Debug)]
pub(crate) enum Type {
    Void,
    Pointer(Value),
    Array {
        element: Value,
        length: Result<Int, Unknown>,
        /// Where the length is written, for a fix to change it.
        written: Option<Span>,
        /// `cutlass::Array` and the like, which are copied as a whole.
        is_class: bool,
    },
    Aligned(Value, u64),
    /// `std::vector`, or one of Thrust's.
    Vector(Value, AddressSpace),
    Optional(Value),
    Dim3,
    /// `at::Tensor`, or one of TVM-FFI's.
    Tensor,
    Accessor(AccessorType),
}

impl Model for Type {
    fn kind(&self) -> &'static str {
        "a type"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.data(std::mem::discriminant(self));
        match self {
            Type::Void | Type::Dim3 | Type::Tensor => {}
            Type::Accessor(AccessorType { element, rank, index }) => {
                into.data((rank, index));
                into.value(element);
            }
            Type::Pointer(inner) | Type::Optional(inner) => into.value(inner),
            Type::Array { element, length, written, is_class } => {
                into.data(is_class);
                into.values([element, &length.clone().map_or_else(Value::Unknown, Value::Int)]);
                into.span(*written);
            }
            Type::Aligned(inner, bytes) => {
                into.data(bytes);
                into.value(inner);
            }
            Type::Vector(element, space) => {
                into.data(space);
                into.value(element);
            }
        }
    }

    fn element(&self) -> Option<ElementType> {
        match self {
            Type::Aligned(inner, _) => inner.as_element(),
            Type::Array { element, length, .. } => {
                let bits = length.as_ref().ok()?.known()?.checked_mul(element.as_element()?.bits().into())?;
                u32::try_from(bits).ok().filter(|&bits| bits > 0).map(ElementType::Opaque)
            }
            _ => None,
        }
    }

    fn attribute(&self, _: &Value, machine: &mut Machine, name: &str, span: Span) -> Option<Outcome> {
        match (self, name) {
            (Type::Array { element, .. } | Type::Vector(element, _), "value_type" | "Element") => {
                Some(Ok(element.clone()))
            }
            (Type::Array { length, .. }, "kElements") => Some(length.clone().map(Value::Int)),
            (Type::Aligned(inner, _), _) => machine.find_attribute(inner, name, span),
            _ => None,
        }
    }
}

impl Type {
    /// The type as a value, unless it has grown too deep.
    pub(crate) fn value(self) -> Outcome {
        let inner = |ty: &Type| match ty {
            Type::Pointer(inner)
            | Type::Array { element: inner, .. }
            | Type::Aligned(inner, _)
            | Type::Optional(inner)
            | Type::Accessor(AccessorType { element: inner, .. })
            | Type::Vector(inner, _) => inner.as_model::<Type>().cloned(),
            Type::Void | Type::Dim3 | Type::Tensor => None,
        };
        if std::iter::successors(Some(self.clone()), inner).count() > MAX_DEPTH {
            return Err(Unknown::because("a type is nested too deeply"));
        }
        Ok(Value::model(self))
    }

    pub(super) fn array(call: &Call, is_class: bool) -> Outcome {
        let length = match call.required(1, "length")? {
            Value::None => Err(Unknown::because("an array's length is not stated")),
            length => {
                length.as_int().map(|length| length.to_runtime(length.ty(), None).wrapped_by_definition())
            }
        };
        let written = call.optional(1, "length").map(|_| call.span_of(1));
        Type::Array { element: call.required(0, "type")?, length, written, is_class }.value()
    }
}

pub(super) fn unaligned(ty: &Value) -> &Value {
    if let Some(Type::Aligned(inner, _)) = ty.as_model() { unaligned(inner) } else { ty }
}

/// The `T` of `T[]`.
pub(crate) fn unsized_element(ty: &Value) -> Option<&Value> {
    if let Some(Type::Array { element, length: Err(_), written: None, .. }) = unaligned(ty).as_model() {
        Some(element)
    } else {
        None
    }
}

pub(super) const BUILTINS: &[Native] = &[
    Native::new("cpp.pointer", |call| match call.required(0, "type")? {
        absent if absent.as_model::<Absent>().is_some() => Ok(absent),
        pointee => Type::Pointer(pointee).value(),
    }),
    Native::new("cpp.array", |call| Type::array(call, false)),
    Native::new("cpp.aligned", |call| {
        let (ty, alignment) = (call.required(0, "type")?, call.required(1, "alignment")?);
        match alignment_asked(call.machine, &alignment) {
            Some(bytes) if !matches!(ty, Value::Unknown(_) | Value::External(_)) => {
                Type::Aligned(ty, bytes).value()
            }
            _ => Ok(ty),
        }
    }),
    Native::new("cpp.decltype", |call| {
        let ty = type_of(call.machine, &call.required(0, "value")?);
        Ok(without_values(&ty, &Fresh::local("", call.span)))
    }),
    // An argument in the operand of `decltype` or `sizeof`, which has a type and no value.
    Native::new("cpp.unevaluated", |call| {
        Ok(without_values(&call.required(0, "value")?, &Fresh::local("", call.span)))
    }),
    Native::new("cpp.pointee", |call| {
        let pointer = call.required(0, "pointer")?;
        let ty = if pointer.as_model::<Type>().is_some() { pointer } else { type_of(call.machine, &pointer) };
        match unaligned(&ty).as_model() {
            Some(Type::Pointer(element) | Type::Array { element, .. } | Type::Vector(element, _)) => {
                Ok(element.clone())
            }
            _ if let Value::Tensor(tensor) = &ty => element_type(tensor.element()),
            _ if let Value::Class(_) = &ty => Ok(ty),
            _ => Err(ty.is_not("a pointer")),
        }
    }),
    Native::new("cpp.sizeof", |call| {
        Ok(Int::runtime(size_of(call.machine, &call.required(0, "type")?)?.bytes, IntType::U64).into())
    }),
    Native::new("cpp.alignof", |call| {
        Ok(Int::runtime(size_of(call.machine, &call.required(0, "type")?)?.alignment.into(), IntType::U64)
            .into())
    }),
    Native::new("cpp.pack_size", |call| {
        let count = call.machine.items(&call.required(0, "pack")?)?.len();
        Ok(Int::runtime(count as i128, IntType::U64).into())
    }),
    // `template void f<A>(...);`
    Native::new("cpp.instantiate", |call| {
        if let Value::Applied(applied) = call.required(0, "function")?
            && let Some(function) = applied.0.as_model::<Overloads>()
        {
            function.run_example(call.machine, &applied.1.generics, call.span);
        }
        Ok(Value::None)
    }),
];

/// The operand of `alignas`: a number of bytes or a type.
pub(super) fn alignment_asked(machine: &mut Machine, operand: &Value) -> Option<u64> {
    let bytes = match operand {
        Value::Int(bytes) => u64::try_from(bytes.known()?).ok()?,
        ty => size_of(machine, ty).ok()?.alignment,
    };
    (bytes.is_power_of_two() && bytes < 1 << 32).then_some(bytes)
}

pub(super) fn element_type(element: Option<ElementType>) -> Outcome {
    element.map(Value::Element).ok_or_else(|| Unknown::because("the type of an element is not known"))
}

/// A type is its own type, which `decltype(p[0])` relies on.
pub(super) fn type_of(machine: &mut Machine, value: &Value) -> Value {
    let ty = match value {
        Value::Int(int) if !int.is_static() => element_type(ElementType::of_int(int.ty())),
        _ if crate::library::cuda::is_dim3(value) => Type::Dim3.value(),
        _ if value.as_model::<torch_cpp::Tensor>().is_some() => Type::Tensor.value(),
        _ if let Some(accessor) = value.as_model::<Accessor>() => Type::Accessor(accessor.ty.clone()).value(),
        _ if let Some(optional) = value.as_model::<super::optional::Optional>() => {
            Type::Optional(type_of(machine, &optional.value)).value()
        }
        Value::Float(_) => Err(Unknown::because("the type of a floating-point value is not tracked")),
        Value::Unknown(unknown) if !unknown.is_layout() => Err(unknown.derived()),
        Value::Object(object) if record::is_pointer(machine, object) => {
            Type::Pointer(Value::Class(object.class.clone())).value()
        }
        Value::Object(object) => Ok(Value::Class(object.class.clone())),
        _ => memory::type_of(machine, value).unwrap_or_else(|| Ok(value.clone())),
    };
    ty.unwrap_or_else(Value::Unknown)
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Size {
    pub(crate) bytes: i128,
    pub(crate) alignment: u64,
}

impl Size {
    fn scalar(bytes: u32) -> Size {
        Size { bytes: bytes.into(), alignment: bytes.into() }
    }

    pub(super) fn padded(self) -> Size {
        let unit = i128::from(self.alignment.max(1));
        Size { bytes: (self.bytes + unit - 1) / unit * unit, ..self }
    }
}

/// `sizeof_bits`, which differs from `sizeof` for types narrower than a byte.
pub(crate) fn bits_of(machine: &mut Machine, ty: &Value) -> Result<i128, Unknown> {
    match (ty, ty.as_model()) {
        (Value::Element(element), _) => Ok(element.bits().into()),
        (_, Some(Type::Void)) => Ok(0),
        _ => Ok(size_of(machine, ty)?.bytes * 8),
    }
}

/// The size of a type, or of the type of a value.
pub(crate) fn size_of(machine: &mut Machine, ty: &Value) -> Result<Size, Unknown> {
    let unknown = || {
        ty.unknown_part()
            .unwrap_or_else(|| Unknown::because(format!("the size of {} is not known", ty.kind())))
    };
    let ty = type_of(machine, ty);
    match (&ty, ty.as_model()) {
        (Value::Element(element), _) => {
            Ok(Size { bytes: element.bits().div_ceil(8).into(), alignment: element.natural_alignment() })
        }
        (Value::Int(_), _) => Ok(Size::scalar(1)),
        (Value::Class(class), _) => record::layout(machine, class).size.clone(),
        (Value::Tensor(tensor), _) if tensor.space() == Some(AddressSpace::Register) => {
            let bytes = tensor.pointer().and_then(|pointer| pointer.allocation.size.as_ref()?.0.known());
            Ok(Size { bytes: bytes.ok_or_else(unknown)?, alignment: 16 }.padded())
        }
        (_, Some(Type::Pointer(_))) => Ok(Size::scalar(8)),
        (_, Some(Type::Dim3)) => Ok(Size { bytes: 12, alignment: 4 }),
        (_, Some(Type::Aligned(inner, asked))) => {
            let size = size_of(machine, inner)?;
            let size = Size { alignment: size.alignment.max(*asked), ..size };
            Ok(if matches!(inner.as_model(), Some(Type::Array { is_class: true, .. })) {
                size.padded()
            } else {
                size
            })
        }
        (_, Some(Type::Array { element, length, is_class, .. })) => {
            let (length, each) = (length.clone()?.known().ok_or_else(unknown)?, size_of(machine, element)?);
            let bits = if *is_class { bits_of(machine, element)? } else { each.bytes * 8 };
            let bits =
                bits.checked_mul(length).filter(|bits| (0..1 << 66).contains(bits)).ok_or_else(unknown)?;
            Ok(Size { bytes: (bits + 7) / 8, ..each })
        }
        _ => Err(unknown()),
    }
}
