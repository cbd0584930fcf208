//! The user's enumerations. A member of an `IntEnum` is its integer; any other is an object with a
//! `name` and a `value`.

use std::sync::Arc;

use super::inherits;
use crate::eval::{Call, Class, Machine, Outcome, Unknown, Value};

/// The member that lists the others, as a dictionary by name.
const MEMBERS: &str = "__members__";
pub(super) const AUTO: &str = "enum.auto()";

pub(super) fn define(machine: &mut Machine, class: &Arc<Class>) {
    let is_integer = inherits(class, &["IntEnum"]);
    if !is_integer && !inherits(class, &["Enum", "StrEnum"]) {
        return;
    }
    let mut members = Vec::new();
    let mut previous = 0;
    for (name, written) in machine.fields(class.members) {
        let value = match written {
            Value::Function(_) => continue,
            _ if name.starts_with('_') => continue,
            Value::External(path) if &*path == AUTO => Value::int(previous + 1),
            value => value,
        };
        previous = value.as_known().unwrap_or(previous);
        let member = if is_integer {
            value
        } else {
            let object = machine.new_object(class);
            machine.set_field(object.fields, "name", Value::Text(name.clone()));
            machine.set_field(object.fields, "value", value);
            Value::Object(object)
        };
        machine.set_field(class.members, name.clone(), member.clone());
        members.push((Value::Text(name), member));
    }
    let members = machine.new_dict(members);
    machine.set_field(class.members, MEMBERS, members);
}

pub(super) fn members(machine: &mut Machine, class: &Class) -> Option<Vec<Value>> {
    let members = machine.field(class.members, MEMBERS)?.clone();
    Some(machine.entries(&members).ok()?.into_iter().map(|(_, member)| member).collect())
}

/// `Enumeration[name]`
pub(super) fn by_name(machine: &mut Machine, class: &Class, name: &Value) -> Option<Outcome> {
    let members = machine.field(class.members, MEMBERS)?.clone();
    Some(Ok(machine.index(&members, name, class.definition.span)))
}

/// `Enumeration(value)`
pub(super) fn by_value(class: &Class, call: &mut Call) -> Option<Outcome> {
    let members = members(call.machine, class)?;
    let wanted =
        call.given(0, "value").unwrap_or_else(|| Unknown::input("value", class.definition.span).into());
    let found = members.into_iter().find(|member| {
        let value = call.machine.attribute(member, "value", call.span);
        member.is_same(&wanted) || call.machine.are_equal(&value, &wanted) == Some(true)
    });
    Some(found.ok_or_else(|| wanted.is_not(&format!("a value of `{}`", class.name()))))
}
