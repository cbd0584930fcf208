//! Making values of a type: from arguments, or from nothing.

use super::convert::{convert, label_at};
use super::types::{MAX_DEPTH, Type, unaligned};
use super::{memory, optional, record, vector};
use crate::eval::{Arguments, Generic, Machine, Outcome, Overloads, Unknown, Value};
use crate::layout::Layout;
use crate::library::{cub, cuda, torch_cpp};
use crate::num::{Input, InputKind, Int, IntType};
use crate::source::Span;
use crate::syntax::cpp::CONSTRUCTOR;
use crate::view::{AddressSpace, Storage, Tensor};

/// A longer array of integers is no shape.
pub(super) const MAX_AXES: i128 = 8;

/// How to make up the parts of a value that the code does not give.
#[derive(Clone, Copy)]
pub(crate) struct Fresh<'a> {
    /// The name of the variable, or the way to the field.
    pub(crate) label: &'a str,
    pub(crate) span: Span,
    pub(crate) kind: InputKind,
    /// Where its arrays lie.
    pub(crate) space: AddressSpace,
    /// How many classes it lies inside.
    pub(crate) depth: usize,
}

impl<'a> Fresh<'a> {
    pub(crate) fn local(label: &'a str, span: Span) -> Fresh<'a> {
        Fresh { label, span, kind: InputKind::Opaque, space: AddressSpace::Generic, depth: 0 }
    }

    /// Whether it is an argument of a function that nothing calls.
    pub(super) fn is_input(&self) -> bool {
        self.kind == InputKind::Parameter
    }

    /// An integer for each of the first `count` items of an array.
    pub(super) fn items(&self, ty: IntType, count: i128) -> std::sync::Arc<[Int]> {
        (0..count).map(|at| Fresh { label: &format!("{}[{at}]", self.label), ..*self }.integer(ty)).collect()
    }

    pub(super) fn integer(&self, ty: IntType) -> Int {
        Input::named(if self.label.is_empty() { "?" } else { self.label }, ty)
            .kind(self.kind)
            .originating_at(self.span)
            .int()
    }
}

/// A value of `ty` of which nothing is known but that.
pub(crate) fn instance(machine: &mut Machine, ty: &Value, fresh: &Fresh) -> Value {
    if let Err(unknown) = machine.spend(1) {
        return unknown.into();
    }
    let bare = unaligned(ty);
    match (bare, bare.as_model()) {
        (Value::Element(element), _) => match element.int_type() {
            Some(ty) => fresh.integer(ty).into(),
            None => Value::unknown("only integers are followed"),
        },
        (Value::Int(int), _) if !int.is_static() => fresh.integer(int.ty()).into(),
        (Value::Tuple(types), _) => Value::tuple(types.iter().enumerate().map(|(at, ty)| {
            instance(machine, ty, &Fresh { label: &format!("{}[{at}]", fresh.label), ..*fresh })
        })),
        (Value::Layout(_) | Value::Tensor(_), _) => without_values(bare, fresh),
        (Value::Class(_), _) if fresh.depth > MAX_DEPTH => Value::unknown("classes are nested too deeply"),
        (Value::Class(class), _) if let Some(obstacle) = record::obstacle(machine, class) => obstacle.into(),
        (Value::Class(class), _) => Value::Object(record::blank(machine, class, fresh)),
        // An enumeration.
        (Value::Module(..), _) => fresh.integer(IntType::I32).into(),
        (Value::Unknown(_) | Value::External(_), _) if fresh.is_input() => {
            let input = Unknown::input(fresh.label, fresh.span);
            if matches!(bare, Value::Unknown(ty) if ty.is_layout()) { input.into_layout() } else { input }
                .into()
        }
        (_, Some(Type::Pointer(pointee))) => {
            memory::pointer_to(machine, pointee, memory::outside(AddressSpace::Generic, None), fresh)
        }
        (_, Some(Type::Array { .. })) => memory::array(machine, ty, fresh),
        (_, Some(Type::Vector(element, space))) => vector::any(machine, element, *space, fresh),
        (_, Some(Type::Optional(inner))) => optional::any(machine, inner, fresh),
        (_, Some(Type::Tensor)) => Value::model(torch_cpp::Tensor::symbolic(fresh.label, fresh.span)),
        (_, Some(Type::Accessor(accessor))) => {
            let tensor = torch_cpp::Tensor::symbolic(fresh.label, fresh.span);
            accessor.over(machine, &tensor, fresh.span).unwrap_or_else(Value::Unknown)
        }
        (_, Some(Type::Dim3)) if !fresh.is_input() => cuda::dim3(machine, &[], fresh.span),
        (_, Some(Type::Dim3)) => {
            cuda::dim3(machine, &[0; 3].map(|_| fresh.integer(IntType::U32).into()), fresh.span)
        }
        _ => bare.clone(),
    }
}

/// Another value of the same type: what is static is part of the type, and the rest is not.
pub(super) fn without_values(value: &Value, fresh: &Fresh) -> Value {
    let entry = |int: &Int| if int.is_static() { int.clone() } else { fresh.integer(int.ty()) };
    match value {
        Value::Int(int) => entry(int).into(),
        Value::Tuple(items) => Value::tuple(items.iter().map(|item| without_values(item, fresh))),
        Value::Layout(layout) => renewed(layout, fresh).map_or_else(Value::Unknown, Value::Layout),
        // One in registers owns its memory, which is part of its type.
        Value::Tensor(tensor) if tensor.space() != Some(AddressSpace::Register) => {
            let storage = match tensor.storage() {
                Storage::Memory(own) => {
                    let mut pointer = memory::outside(own.space, own.element).swizzled(own.swizzle);
                    pointer.has_whole_elements = own.has_whole_elements;
                    Storage::Memory(pointer)
                }
                Storage::Coordinates(origin) => Storage::Coordinates(origin.map(entry)),
            };
            renewed(tensor.layout(), fresh)
                .map_or_else(Value::Unknown, |layout| Tensor::over(storage, layout).into())
        }
        _ => value.clone(),
    }
}

/// A layout of the same type: its static entries, and other run-time ones.
fn renewed(layout: &Layout, fresh: &Fresh) -> Result<Layout, Unknown> {
    if layout.is_static() {
        return Ok(layout.clone());
    }
    let entry = |int: &Int| if int.is_static() { int.clone() } else { fresh.integer(int.ty()) };
    Ok(layout.with_modes(layout.modes().map(|mode| {
        let mut mode = mode.clone();
        (mode.extent, mode.stride.scale) = (entry(&mode.extent), entry(&mode.stride.scale));
        mode
    }))?)
}

/// `ty{items}`, which differs from `ty(items)` only for a container.
pub(super) fn construct_listed(
    machine: &mut Machine,
    ty: &Value,
    items: Arguments,
    label: &str,
    span: Span,
) -> Outcome {
    match unaligned(ty).as_model() {
        Some(Type::Vector(element, space)) if items.rest.is_none() => {
            Ok(vector::listed(machine, element, *space, &items, span))
        }
        _ => construct(machine, ty, items, label, span),
    }
}

/// `ty(arguments)`. `label` is empty for a temporary.
pub(super) fn construct(
    machine: &mut Machine,
    ty: &Value,
    arguments: Arguments,
    label: &str,
    span: Span,
) -> Outcome {
    let text = if label.is_empty() { label_at(machine, span) } else { label.into() };
    let (fresh, bare) = (&Fresh::local(&text, span), unaligned(ty));
    if let Some(class) = machine.instance_by_default(bare, CONSTRUCTOR) {
        return construct(machine, &class?, arguments, label, span);
    }
    let is_function = bare.as_model::<Generic>().is_some()
        || bare.as_model::<Overloads>().is_some()
        || bare.as_model::<cub::BlockReduce>().is_some();
    if is_function || matches!(bare, Value::Native(_) | Value::Applied(_) | Value::Function(_)) {
        return Ok(machine.call(bare, arguments, span));
    } else if let Value::Class(class) = bare {
        record::obstacle(machine, class).map_or(Ok(()), Err)?;
        return Ok(record::construct(machine, class, arguments, fresh));
    }
    arguments.rest.clone().map_or(Ok(()), Err)?;
    Ok(match (bare, bare.as_model(), arguments.positional.as_slice()) {
        (_, Some(Type::Array { .. }), _) => memory::filled_array(machine, ty, &arguments.positional, fresh),
        (_, Some(Type::Vector(element, space)), _) => {
            vector::construct(machine, element, *space, &arguments, span)
        }
        (_, Some(Type::Dim3), sizes) => cuda::dim3(machine, sizes, span),
        (Value::Element(_), _, []) => convert(machine, bare, Value::int(0), fresh),
        (.., []) => instance(machine, bare, fresh),
        (Value::Tuple(types), _, items)
            if types.len() == items.len() && !matches!(items, [Value::Tuple(one)] if one.len() == 1) =>
        {
            convert(machine, bare, Value::tuple(items.iter().cloned()), fresh)
        }
        (Value::Layout(own), _, [shape, stride @ ..])
            if !matches!(shape, Value::Layout(_)) && own.swizzled().is_none() =>
        {
            let types =
                [Value::from(&own.shape()), Value::from(&own.stride().map(|stride| stride.scale.clone()))];
            let stride = stride.first().cloned().unwrap_or_else(|| Value::unknown("a stride is not given"));
            let parts =
                types.iter().zip([shape.clone(), stride]).map(|(ty, part)| convert(machine, ty, part, fresh));
            let parts = Arguments::of(parts.collect::<Vec<_>>());
            crate::library::cute_cpp::call(machine, "make_layout", parts, span)
        }
        (Value::Unknown(_) | Value::External(_), ..) => machine.call(bare, arguments, span),
        (.., [single]) => convert(machine, bare, single.clone(), fresh),
        _ => {
            return Err(Unknown::because(format!(
                "constructing {} from several values is not modelled",
                bare.kind()
            )));
        }
    })
}
