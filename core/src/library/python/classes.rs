//! Classes that a program makes or inspects as it runs, as libraries do to generate structs and parameters.

use std::sync::Arc;

use super::records;
use crate::eval::{Arguments, Call, Class, Machine, Outcome, Unknown, Value};
use crate::ir::{self, Expr, Name, StmtKind};
use crate::source::Span;

const ANNOTATIONS: &str = "__annotations__";

/// A class that declares these `fields`, each with its type.
pub(super) fn with_fields(
    call: &mut Call,
    bases: Vec<Value>,
    fields: Vec<(Value, Value)>,
    mut members: Vec<(Name, Value)>,
) -> Outcome {
    let (name, span) = (call.required(0, "typename")?.as_text()?.clone(), call.span);
    let declare = |(name, _): &(Value, Value)| {
        Ok(StmtKind::Field(name.as_text()?.clone(), Expr::none(Span { end: span.start, ..span })).at(span))
    };
    let body = fields.iter().map(declare).collect::<Result<_, Unknown>>()?;
    members.push((ANNOTATIONS.into(), call.machine.new_dict(fields)));
    let definition = ir::Class { name, span, body, ..ir::Class::default() };
    Ok(call.machine.define_class_with(&definition.into(), bases, members))
}

/// `type(name, bases, members)`
pub(super) fn new_type(call: &mut Call) -> Outcome {
    let bases = call.machine.items(&call.required(1, "bases")?)?;
    let (mut fields, mut members) = (Vec::new(), Vec::new());
    for (name, value) in call.machine.entries(&call.required(2, "dict")?)? {
        match name.as_text()? {
            name if &**name == ANNOTATIONS => fields = call.machine.entries(&value)?,
            name => members.push((name.clone(), value)),
        }
    }
    with_fields(call, bases, fields, members)
}

pub(super) fn make_dataclass(call: &mut Call) -> Outcome {
    let bases = call.given(usize::MAX, "bases").map_or(Ok(Vec::new()), |bases| call.machine.items(&bases))?;
    let (mut fields, mut members) = (Vec::new(), vec![(records::MARK.into(), Value::None)]);
    for field in call.machine.items(&call.required(1, "fields")?)? {
        let parts = if let Value::Text(_) = field { vec![field] } else { call.machine.items(&field)? };
        let name = parts.first().ok_or_else(|| Unknown::mistake("a field has no name"))?;
        fields.push((name.clone(), parts.get(1).cloned().unwrap_or(Value::None)));
        if let Some(default) = parts.get(2) {
            members.push((name.as_text()?.clone(), default.clone()));
        }
    }
    with_fields(call, bases, fields, members)
}

/// The type of each field that `class` itself declares, in order.
pub(in crate::library) fn annotations(machine: &mut Machine, class: &Class) -> Vec<(Name, Span, Value)> {
    let given = machine.field(class.members, ANNOTATIONS).cloned();
    let typed = |(name, declared, span): (&Name, &Expr, Span)| {
        let ty = match &given {
            Some(given) => machine.index(given, &Value::Text(name.clone()), span),
            None => machine.evaluate_in(class.members, declared),
        };
        (name.clone(), span, ty)
    };
    class.declared_fields().map(typed).collect()
}

pub(super) fn attribute(machine: &mut Machine, class: &Arc<Class>, name: &str) -> Option<Value> {
    Some(match name {
        "__name__" | "__qualname__" => Value::Text(class.definition.name.clone()),
        "__module__" => super::modules::name_at(machine, class.definition.span),
        "__dict__" => records::as_dictionary(machine, class.members),
        ANNOTATIONS => {
            let fields = annotations(machine, class);
            machine.new_dict(fields.into_iter().map(|(name, _, ty)| (Value::Text(name), ty)))
        }
        _ => return records::tuple_member(machine, class, name),
    })
}

/// Calls a method that takes the class without being marked so, if one of `owners` has it.
fn call_hook<'c>(
    machine: &mut Machine,
    owners: impl Iterator<Item = &'c Class>,
    name: &str,
    arguments: impl IntoIterator<Item = Value>,
    span: Span,
) -> Option<Value> {
    let hook = machine.class_member(owners, name)?;
    Some(machine.call(&hook, Arguments::of(arguments), span))
}

pub(super) fn tell_bases(machine: &mut Machine, class: &Arc<Class>) {
    let (this, span) = (Value::Class(class.clone()), class.definition.span);
    call_hook(machine, class.lineage().skip(1), "__init_subclass__", [this], span);
}

pub(super) fn subscript(machine: &mut Machine, class: &Arc<Class>, index: &Value, span: Span) -> Value {
    let this = Value::Class(class.clone());
    call_hook(machine, class.lineage(), "__class_getitem__", [this.clone(), index.clone()], span)
        .unwrap_or(this)
}

/// `object.__new__`
pub(super) fn bare_object(call: &mut Call) -> Outcome {
    match call.required(0, "cls")? {
        Value::Class(class) => Ok(Value::Object(call.machine.new_object(&class))),
        other => Err(other.is_not("a class")),
    }
}
