//! Builtins that look at types and attributes.

use super::inherits;
use super::records::Namespace;
use crate::eval::{Call, Machine, Native, Outcome, Unknown, Value};
use crate::num::IntType;

pub(super) const BUILTINS: &[Native] = &[
    Native::new("isinstance", |call| {
        let (value, class) = (call.required(0, "object")?, call.required(1, "classinfo")?);
        any_class(&class, &mut |class| is_instance(call.machine, &value, class))
            .map(Value::from)
            .ok_or_else(|| undecided(&value))
    }),
    Native::new("issubclass", |call| {
        let (value, class) = (call.required(0, "class")?, call.required(1, "classinfo")?);
        any_class(&class, &mut |class| is_subclass(&value, class))
            .map(Value::from)
            .ok_or_else(|| undecided(&value))
    }),
    Native::new("type", type_of),
    Native::new("callable", |call| match call.required(0, "object")? {
        Value::Function(_) | Value::Native(_) | Value::Applied(_) | Value::Class(_) => Ok(true.into()),
        Value::None | Value::Int(_) | Value::Text(_) | Value::Tuple(_) => Ok(false.into()),
        other => Err(undecided(&other)),
    }),
    Native::new("hasattr", |call| Ok(attribute_if_any(call)?.is_some().into())),
    Native::new("getattr", |call| match call.given(2, "default") {
        Some(default) => Ok(attribute_if_any(call)?.unwrap_or(default)),
        None => {
            let (object, name) = (call.required(0, "object")?, call.required(1, "name")?);
            Ok(call.machine.attribute(&object, name.as_text()?, call.span))
        }
    }),
    Native::new("setattr", set_attribute),
    Native::new("vars", |call| {
        Ok(call.machine.attribute(&call.required(0, "object")?, "__dict__", call.span))
    }),
    Native::new("exit", super::standard::exit),
];

pub(in crate::library) fn set_attribute(call: &mut Call) -> Outcome {
    let (object, name) = (call.required(0, "object")?, call.required(1, "name")?);
    call.machine.set_attribute(&object, name.as_text()?, call.required(2, "value")?);
    Ok(Value::None)
}

/// `inspect.signature`, as far as tuners and wrappers use it: for the names of the parameters.
pub(super) fn signature(call: &mut Call) -> Outcome {
    let function = call.required(0, "callable")?;
    let Value::Function(closure) = &function else { return Err(undecided(&function)) };
    let mut parameters = Vec::new();
    for parameter in &closure.function.parameters {
        let name = Value::Text(parameter.name.clone());
        parameters.push((name.clone(), Namespace::of(call.machine, [("name".into(), name)])));
    }
    let parameters = call.machine.new_dict(parameters);
    Ok(Namespace::of(call.machine, [("parameters".into(), parameters)]))
}

fn undecided(value: &Value) -> Unknown {
    value
        .unknown_part()
        .unwrap_or_else(|| Unknown::because(format!("a test of the type of {}", value.kind())))
}

/// `Ok(None)` only where the attribute is certainly absent.
fn attribute_if_any(call: &mut Call) -> Result<Option<Value>, Unknown> {
    let (object, name) = (call.required(0, "object")?, call.required(1, "name")?);
    if let Some(found) = call.machine.find_attribute(&object, name.as_text()?, call.span) {
        return found.map(Some);
    }
    let is_wholly_known = match &object {
        Value::Object(object) => object.class.lineage().flat_map(|class| &class.bases).all(|base| {
            matches!(base, Value::Class(_))
                || matches!(base, Value::External(path) if path.starts_with("abc."))
        }),
        Value::None | Value::Function(_) | Value::Tuple(_) | Value::Module(..) => true,
        Value::Int(int) => int.is_static(),
        other => other.as_model::<Namespace>().is_some(),
    };
    if is_wholly_known { Ok(None) } else { Err(undecided(&object)) }
}

/// Whether the value can stand on the left of `|` in a union of types.
pub(super) fn is_type(value: &Value) -> bool {
    match value {
        Value::Native(_) | Value::Class(_) | Value::Element(_) | Value::External(_) | Value::None => true,
        Value::Tuple(members) => members.first().is_some_and(is_type),
        _ => false,
    }
}

fn any_class(classes: &Value, test: &mut dyn FnMut(&Value) -> Option<bool>) -> Option<bool> {
    let Value::Tuple(options) = classes else { return test(classes) };
    let verdicts: Vec<_> = options.iter().map(|option| any_class(option, test)).collect();
    if verdicts.contains(&Some(true)) {
        Some(true)
    } else {
        verdicts.iter().try_fold(false, |_, verdict| *verdict)
    }
}

/// The builtin class of a value that has one.
fn builtin_class(value: &Value) -> Option<&'static str> {
    Some(match value {
        Value::Int(int) if int.is_static() && int.ty() == IntType::Bool => "bool",
        Value::Int(int) if int.is_static() || int.ty() == IntType::Unbounded => "int",
        Value::Float(_) => "float",
        Value::Text(_) => "str",
        Value::Tuple(_) => "tuple",
        Value::List(_) => "list",
        Value::Dict(_) => "dict",
        Value::Slice(_) => "slice",
        Value::Count(_) => "range",
        Value::Class(_) | Value::Element(_) => "type",
        _ => return None,
    })
}

fn type_of(call: &mut Call) -> Outcome {
    if call.arguments.positional.len() == 3 {
        return super::classes::new_type(call);
    }
    let value = call.required(0, "object")?;
    match builtin_class(&value).and_then(super::builtin) {
        Some(class) => Ok(class),
        None => call
            .machine
            .find_attribute(&value, "__class__", call.span)
            .unwrap_or_else(|| Err(undecided(&value))),
    }
}

fn is_instance(machine: &Machine, value: &Value, class: &Value) -> Option<bool> {
    if let Some(verdict) =
        machine.toolchain.libraries.iter().find_map(|library| library.is_instance(value, class))
    {
        return Some(verdict);
    }
    match (value, class) {
        (Value::Unknown(_) | Value::External(_), _) | (_, Value::Unknown(_)) => None,
        (_, Value::None) => Some(matches!(value, Value::None)),
        (Value::None, _) => Some(false),
        (Value::Object(object), Value::Native(builtin)) => {
            Some(builtin.name == "tuple" && inherits(&object.class, &["NamedTuple"]))
        }
        (Value::Object(object), _) => is_subclass(&Value::Class(object.class.clone()), class),
        (_, Value::Native(builtin)) => {
            let own = if super::sets::is_set(machine, value) { Some("set") } else { builtin_class(value) };
            Some(own == Some(builtin.name) || (own, builtin.name) == (Some("bool"), "int"))
        }
        (Value::Int(_), Value::Class(class)) if inherits(class, &["IntEnum"]) => None,
        (_, Value::Class(_)) => Some(false),
        (_, Value::External(path)) => {
            match path.strip_prefix("typing.").map(str::to_ascii_lowercase).as_deref() {
                Some("sequence") => Some(matches!(value, Value::Tuple(_) | Value::List(_) | Value::Text(_))),
                Some(name @ ("tuple" | "list" | "dict")) => Some(builtin_class(value) == Some(name)),
                _ => None,
            }
        }
        _ => None,
    }
}

fn is_subclass(value: &Value, class: &Value) -> Option<bool> {
    match (value, class) {
        (Value::Class(own), Value::Class(other)) => {
            // A protocol is met by having its members, and not only by descent.
            let is_protocol = other
                .bases
                .iter()
                .any(|base| matches!(base, Value::External(path) if path.ends_with(".Protocol")));
            Some(own.lineage().any(|one| one.members == other.members))
                .filter(|&descends| descends || !is_protocol)
        }
        (Value::Class(own), _) => {
            let bases = || own.lineage().flat_map(|one| &one.bases);
            let is_wholly_known = bases().all(|base| matches!(base, Value::Class(_)));
            if bases().any(|base| base.is_same(class)) {
                Some(true)
            } else {
                is_wholly_known.then_some(false)
            }
        }
        (Value::Element(own), Value::Element(other)) => Some(own == other),
        (Value::Element(own), Value::External(path)) => match path.rsplit('.').next()? {
            "Numeric" => Some(true),
            "Float" => Some(own.is_float()),
            "Integer" => Some(!own.is_float()),
            _ => None,
        },
        _ => None,
    }
}
