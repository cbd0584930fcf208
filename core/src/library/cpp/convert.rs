//! Conversions: on declaration, assignment, argument passing and casts.

use super::construct::{Fresh, construct, construct_listed, instance};
use super::types::{Type, type_of, unaligned};
use super::{address, memory, optional, record};
use crate::eval::{
    Arguments, Call, Fingerprint, Generic, Machine, Mode, Model, Native, Outcome, Unknown, Value,
};
use crate::ir::Name;
use crate::layout::Layout;
use crate::library::cuda;
use crate::num::{BinOp, Input, InputKind, Int, IntType};
use crate::source::Span;
use crate::view::{AddressSpace, ElementType, Pointer, Tensor};

/// `{a, b}`, or the `(a, b)` of a declaration, whose meaning waits for a type.
#[derive(Debug)]
pub(super) struct Braces(pub(super) Arguments, pub(super) Brackets);

#[derive(Clone, Copy, Debug)]
pub(super) enum Brackets {
    Curly,
    Round,
}

impl Model for Braces {
    fn kind(&self) -> &'static str {
        "a braced list"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.arguments(&self.0);
        into.plain(&self.1);
    }
}

pub(super) const BUILTINS: &[Native] = &[
    Native::new("cpp.braces", |call| {
        let is_nested = |value: &Value| {
            value.as_model::<Braces>().is_some_and(|inner| {
                inner.0.positional.iter().any(|item| item.as_model::<Braces>().is_some())
            })
        };
        if call
            .arguments
            .values()
            .any(|value| value.as_model::<Braces>().is_some_and(|inner| inner.0.values().any(is_nested)))
        {
            return Err(Unknown::because("braced lists are nested too deeply"));
        }
        Ok(Value::model(Braces(std::mem::take(&mut call.arguments), Brackets::Curly)))
    }),
    Native::new("cpp.parentheses", |call| {
        Ok(Value::model(Braces(std::mem::take(&mut call.arguments), Brackets::Round)))
    }),
    Native::new("cpp.convert", converted),
    Native::new("cpp.cast", converted),
    Native::new("cpp.constant", |call| {
        call.machine.declare_constant(call.required(2, "name")?.as_text()?.clone());
        match (call.required(0, "type")?, call.required(1, "value")?) {
            // A constant that is not known is no run-time value either.
            (Value::Element(_), unknown @ (Value::Unknown(_) | Value::External(_))) => {
                Err(unknown.is_not("a constant"))
            }
            (_, value) => match converted(call)? {
                Value::Int(int) => as_constant(&int),
                other => Ok(memory::with_contents(other, &value)),
            },
        }
    }),
    // The value of a `const` variable, which may be a run-time one.
    Native::new("cpp.const", |call| {
        call.machine.declare_constant(call.required(1, "name")?.as_text()?.clone());
        call.required(0, "value")
    }),
    // Arithmetic on literals alone or for a `constexpr`, which wraps only where that is meant.
    Native::new("cpp.literal", |call| match call.required(0, "value")? {
        Value::Int(int) => Ok(int.wrapped_by_definition().into()),
        other => Ok(other),
    }),
    // A branch of `?:`, then values or types from which the other branch has its type.
    Native::new("cpp.common", |call| match call.required(0, "value")? {
        Value::Int(int) if !int.is_static() => {
            let others = call.arguments.positional.iter().skip(1).filter_map(|other| match other {
                Value::Int(other) => Some(other.ty()).filter(|&ty| ty != IntType::Unbounded),
                _ => other.as_element()?.int_type(),
            });
            let ty =
                others.fold(int.ty(), |a, b| if a == b { a } else { a.promote(b).promote(IntType::I32) });
            Ok(int.cast(ty).into())
        }
        other => Ok(other),
    }),
    Native::new("cpp.if_constexpr", |call| match call.required(0, "condition")? {
        Value::Int(int) if let Some(holds) = int.truth() => Ok(holds.into()),
        condition => match condition.as_int().map(as_constant) {
            Ok(Ok(stated)) => Ok(stated),
            Ok(Err(unknown)) | Err(unknown) => Ok(unknown.deciding_what_is_compiled().into()),
        },
    }),
    // It is no run-time test, but it does confine the constants of a template that nothing instantiates.
    Native::new("cpp.static_assert", |call| {
        let holds = call.int(0, "condition")?;
        let is_uncalled = call.machine.current_function().is_some() && call.machine.current_call().is_none();
        match holds.truth() {
            // Such a method is for other instances of its class.
            Some(false) if is_uncalled => call.machine.abort(),
            None if holds.inputs().iter().all(|input| input.kind() == InputKind::Constant) => {
                call.machine.assume(holds.cast(IntType::Bool))
            }
            _ => {}
        }
        Ok(Value::None)
    }),
    Native::new("cpp.refer", |call| match call.required(1, "value")? {
        object @ Value::Object(_) => Ok(object),
        _ => converted(call),
    }),
    Native::new("cpp.copy", |call| {
        let value = call.required(0, "value")?;
        Ok(cuda::copied(call.machine, &value).unwrap_or_else(|| record::copied(call.machine, value)))
    }),
    Native::new("cpp.assigned", |call| {
        let (old, new, label) =
            (call.required(0, "old")?, call.required(1, "new")?, call.required(2, "name")?);
        Ok(assigned(call.machine, &old, new, &Fresh::local(label.as_text()?, call.span)))
    }),
    Native::new("cpp.declare", |call| {
        let (ty, label) = (call.required(0, "type")?, call.required(1, "name")?);
        match unaligned(&ty) {
            Value::Class(_) | Value::Native(_) => {
                construct(call.machine, &ty, Arguments::default(), label.as_text()?, call.span)
            }
            _ => Ok(instance(call.machine, &ty, &Fresh::local(label.as_text()?, call.span))),
        }
    }),
    Native::new("cpp.construct", |call| {
        let ty = call.arguments.shift().unwrap_or(Value::None);
        construct(call.machine, &ty, std::mem::take(&mut call.arguments), "", call.span)
    }),
    Native::new("cpp.construct_listed", |call| {
        let ty = call.arguments.shift().unwrap_or(Value::None);
        construct_listed(call.machine, &ty, std::mem::take(&mut call.arguments), "", call.span)
    }),
    Native::new("cpp.construct_base", |call| {
        if let (Some(Value::Object(this)), Some(Value::Class(base))) =
            (call.arguments.shift(), call.arguments.shift())
        {
            record::initialize(call.machine, &this, &base, std::mem::take(&mut call.arguments), call.span);
        }
        Ok(Value::None)
    }),
    Native::new("cpp.enumerator", |call| {
        call.machine.declare_constant(call.required(1, "name")?.as_text()?.clone());
        let value = call.int(0, "value")?.wrapped_by_definition();
        let mut types = [IntType::I32, IntType::U32, IntType::I64].into_iter();
        Ok(value
            .to_runtime(types.find(|ty| ty.range().covers(value.range())).unwrap_or(value.ty()), None)
            .into())
    }),
    Native::new("cpp.shift_count", |call| match call.required(0, "count")? {
        Value::Int(count) => Ok(count.wrapped_by_definition().cast(IntType::I32).into()),
        other => Ok(other),
    }),
    // A constant that depends on an unknown condition is unknown for the same reason, and no run-time value.
    Native::new("cpp.decided", |call| {
        call.required(0, "condition")?.unknown_part().map_or_else(|| call.required(1, "value"), Err)
    }),
    Native::new("cpp.fold", fold),
    Native::new("cpp.last", |call| call.required(1, "right")),
];

/// An integer that the compiler computes. One that the analysis has lost on the way is no run-time value.
fn as_constant(int: &Int) -> Outcome {
    if int.known().is_none() && int.inputs().iter().any(|input| input.kind() == InputKind::Opaque) {
        return Err(Unknown::because("a constant is computed in a way that is not followed"));
    }
    Ok(int.wrapped_by_definition().into())
}

/// Takes an operator's symbol and its operands.
fn fold(call: &mut Call) -> Outcome {
    let (op, empty) = match &**call.required(0, "operator")?.as_text()? {
        "+" => (BinOp::Add, 0),
        "*" => (BinOp::Mul, 1),
        "&&" => (BinOp::And, 1),
        "||" => (BinOp::Or, 0),
        symbol => return Err(Unknown::because(format!("a fold with `{symbol}` is not modelled"))),
    };
    call.arguments.rest.clone().map_or(Ok(()), Err)?;
    let operands = call.arguments.positional.iter().skip(1).map(|operand| {
        operand.as_int().map(|int| {
            if matches!(op, BinOp::And | BinOp::Or) { int.cast(IntType::Bool) } else { int.clone() }
        })
    });
    let folded =
        operands.collect::<Result<Vec<_>, _>>()?.into_iter().reduce(|a, b| a.binary(op, &b, Some(call.span)));
    Ok(folded.unwrap_or(Int::runtime(empty, IntType::I32)).into())
}

/// Takes a type, a value, and perhaps the name of the variable.
fn converted(call: &mut Call) -> Outcome {
    let (ty, value) = (call.required(0, "type")?, call.required(1, "value")?);
    let label = match call.given(2, "name") {
        Some(Value::Text(name)) => name,
        _ => label_at(call.machine, call.span_of(1)),
    };
    // A small struct in shared memory, such as a value with its index, is loaded as a whole.
    if let (Value::Class(_), Value::Object(object)) = (&ty, &value)
        && let Some(address) = record::address(call.machine, object).filter(|_| !call.name.ends_with("refer"))
        && address.space == AddressSpace::Shared
        && address.element.is_some_and(|it| it.bits() <= 128)
    {
        call.machine.act_on(Tensor::new(Pointer::clone(&address), Layout::unit()), false, call.span_of(1));
    }
    Ok(convert(call.machine, &ty, value, &Fresh::local(&label, call.span)))
}

/// A name for a value that no variable holds: its text, if that is short.
pub(crate) fn label_at(machine: &Machine, span: Span) -> Name {
    Some(machine.snippet(span))
        .filter(|text| (1..=24).contains(&text.len()) && !text.contains('\n'))
        .unwrap_or("?")
        .into()
}

/// `value` as a variable of type `ty` holds it.
pub(crate) fn convert(machine: &mut Machine, ty: &Value, value: Value, fresh: &Fresh) -> Value {
    let built = |machine: &mut Machine, arguments| {
        construct(machine, ty, arguments, fresh.label, fresh.span).unwrap_or_else(Value::Unknown)
    };
    match value.as_model() {
        Some(Braces(arguments, Brackets::Round)) => return built(machine, arguments.clone()),
        Some(Braces(items, Brackets::Curly)) => {
            let listed = construct_listed(machine, ty, items.clone(), fresh.label, fresh.span);
            return listed.unwrap_or_else(Value::Unknown);
        }
        None => {}
    }
    let bare = unaligned(ty);
    let is_unknown = matches!(value, Value::Unknown(_) | Value::External(_));
    match (bare, bare.as_model(), &value) {
        (Value::Element(ElementType::Opaque(_)), ..) if let Some(vector) = cuda::copied(machine, &value) => {
            vector
        }
        (Value::Element(element), ..)
            if let Some(ty) = element.int_type()
                && let Some(int) = integer_from(machine, &value, ty) =>
        {
            int.into()
        }
        (Value::Element(element), ..) => scalar(
            *element,
            super::operators::as_integer(machine, &value, fresh.span).unwrap_or(value),
            fresh,
        ),
        // On the host, a struct that is not made in sight is the caller's, also behind a `void*`.
        (_, Some(Type::Pointer(pointee @ Value::Class(_))), _)
            if machine.mode() == Mode::Host
                && (is_unknown
                    || matches!(&value, Value::Pointer(it) if it.element.is_none() && it.allocation.declared.is_none())) =>
        {
            memory::as_pointer_to(machine, pointee, value, &Fresh { kind: InputKind::Parameter, ..*fresh })
        }
        (_, Some(Type::Optional(inner)), _) if !is_unknown => optional::holding(machine, inner, value, fresh),
        (Value::Int(int), ..) if int.is_static() => bare.clone(),
        (Value::Int(int), ..) => {
            ElementType::of_int(int.ty()).map_or(value.clone(), |element| scalar(element, value, fresh))
        }
        (_, Some(Type::Pointer(pointee) | Type::Array { element: pointee, is_class: false, .. }), _) => {
            memory::as_pointer_to(machine, pointee, value, fresh)
        }
        (_, Some(Type::Vector(..)), _) if !is_unknown => built(machine, Arguments::of([value])),
        (_, Some(Type::Dim3), Value::Int(_) | Value::Module(..)) => built(machine, Arguments::of([value])),
        (Value::Tuple(types), _, Value::Tuple(items)) if types.len() == items.len() => Value::tuple(
            types.iter().zip(items.iter()).map(|(ty, item)| convert(machine, ty, item.clone(), fresh)),
        ),
        (Value::Layout(own), _, Value::Layout(given)) => {
            typed_like(own, given).map_or(value.clone(), Value::Layout)
        }
        (Value::Class(class), _, Value::Object(object))
            if object.class.lineage().any(|own| own.members == class.members) =>
        {
            record::copied(machine, value)
        }
        (Value::Class(_), ..) if !is_unknown => built(machine, Arguments::of([value])),
        (_, Some(Type::Dim3), _) => instance(machine, ty, &Fresh { kind: InputKind::Parameter, ..*fresh }),
        // An enumeration that the caller chooses.
        (Value::Module(..), ..) if is_unknown && fresh.kind == InputKind::Parameter => {
            instance(machine, ty, fresh)
        }
        (Value::Class(_) | Value::Tuple(_) | Value::Layout(_) | Value::Swizzle(_), ..) | (_, Some(_), _)
            if is_unknown =>
        {
            instance(machine, ty, fresh)
        }
        (.., Value::Unknown(unknown)) if declares_layout(bare) => unknown.clone().into_layout().into(),
        (Value::Unknown(ty), _, Value::Int(int))
            if ty.path().is_some() && int.as_input().is_some_and(Input::has_open_type) =>
        {
            value
        }
        // With the type goes the width, and a narrower one than the real one would be a false alarm.
        (Value::Unknown(_) | Value::External(_), _, Value::Int(int)) if !int.is_static() => {
            int.cast(IntType::I64).into()
        }
        _ => value,
    }
}

/// What an optional, a pointer or a part of an input whose type is not known gives as an integer of type `ty`.
fn integer_from(machine: &mut Machine, value: &Value, ty: IntType) -> Option<Int> {
    match value {
        Value::Int(_) => None,
        Value::Unknown(unknown)
            if ty != IntType::Bool
                && let Some(span) = unknown.load() =>
        {
            Some(machine.loaded(ty, Some(AddressSpace::Global), span))
        }
        // A field is the same input wherever it is read.
        Value::Unknown(unknown) if ty != IntType::Bool => {
            let (origin, path) = unknown.path()?;
            let key = format!("<{ty} {path} of {origin:?}>");
            if machine.noted(&key).is_none() {
                machine.note(key.as_str(), Input::named(path, ty).originating_at(*origin).int().into());
            }
            machine.noted(&key)?.as_int().ok().cloned()
        }
        _ if ty == IntType::Bool => Some(value.as_model::<optional::Optional>()?.has_value.clone()),
        _ => {
            let pointer = memory::address_in(machine, value)?;
            address::as_integer(machine, &pointer, ty)
        }
    }
}

fn declares_layout(ty: &Value) -> bool {
    match ty {
        Value::Unknown(unknown) => unknown.is_layout(),
        _ => {
            matches!(ty, Value::Tensor(_))
                || ty.as_model().is_some_and(|Generic(native)| matches!(native.name, "Tensor" | "Layout"))
        }
    }
}

fn scalar(element: ElementType, value: Value, fresh: &Fresh) -> Value {
    match (element.int_type(), value) {
        // A narrow type is how code takes the low bits.
        (Some(ty @ (IntType::U8 | IntType::U16 | IntType::I8 | IntType::I16)), Value::Int(int))
            if int.is_shown() && !ty.range().covers(int.range()) =>
        {
            let [least, most] =
                [ty.range().lo(), ty.range().hi()].map(|limit| Int::runtime(limit, IntType::I32));
            match int.held() {
                Some(held) => Int::runtime(ty.wrap(held), ty).into(),
                None => (((int - &least) & (most - &least)) + least).to_runtime(ty, None).into(),
            }
        }
        (Some(ty), Value::Int(int)) => int.to_runtime(ty, Some(fresh.span)).into(),
        (Some(ty), Value::Float(float))
            if float.is_finite() && ty.range().contains(float as i128) && ty != IntType::Bool =>
        {
            Int::runtime(float as i128, ty).into()
        }
        // A condition that is not known may be the predicate that makes a line safe, so it stays unknown.
        (Some(IntType::Bool), unknown @ Value::Unknown(_)) if !fresh.is_input() => unknown,
        (Some(ty), _) => fresh.integer(ty).into(),
        (None, Value::Int(int))
            if element.is_float()
                && let Some(known) = int.known() =>
        {
            Value::Float(known as f64)
        }
        (None, value @ Value::Float(_)) => value,
        (None, _) => Value::unknown("only integers are followed"),
    }
}

/// `given`, with each run-time entry in the type that `own` has there.
fn typed_like(own: &Layout, given: &Layout) -> Option<Layout> {
    own.modes().is_congruent(given.modes()).then_some(())?;
    let mut types = own.modes().leaves();
    let like = |own: &Int, given: &Int| {
        if own.is_static() { given.clone() } else { given.to_runtime(own.ty(), None) }
    };
    let modes = given.modes().map(|given| {
        let mut mode = given.clone();
        if let Some(own) = types.next() {
            (mode.extent, mode.stride.scale) =
                (like(&own.extent, &given.extent), like(&own.stride.scale, &given.stride.scale));
        }
        mode
    });
    given.with_modes(modes).ok()
}

/// What a variable that holds `old` holds after it is assigned `new`.
pub(super) fn assigned(machine: &mut Machine, old: &Value, new: Value, fresh: &Fresh) -> Value {
    match (old, &new) {
        (Value::Float(_), _) => scalar(ElementType::F64, new, fresh),
        (Value::Pointer(old), Value::Pointer(given))
            if old.element.is_none() || old.element == given.element =>
        {
            new
        }
        (Value::Object(_), Value::Unknown(_)) | (Value::Tensor(_), _) => new,
        _ => {
            let ty = type_of(machine, old);
            convert(machine, &ty, new, fresh)
        }
    }
}
