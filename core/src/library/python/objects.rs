//! What Python adds to plain classes: kinds of method, `super`, and overloaded operators.

use super::records;
use crate::eval::{Arguments, Call, Machine, Model, Native, Outcome, Receiver, Unknown, Value};
use crate::ir::{Operator, UnaryOp};
use crate::num::BinOp;
use crate::source::Span;

pub(super) const BUILTINS: &[Native] = &[
    Native::new("staticmethod", |call| receiving(call, Receiver::Nothing)),
    Native::new("classmethod", |call| receiving(call, Receiver::Class)),
    Native::new("property", |call| receiving(call, Receiver::Property)),
    Native::new("super", parent),
];

fn receiving(call: &mut Call, receiver: Receiver) -> Outcome {
    match call.required(0, "function")? {
        Value::Function(closure) => Ok(closure.with_receiver(receiver)),
        other => Ok(other),
    }
}

pub(super) fn cached_property(call: &mut Call) -> Outcome {
    receiving(call, Receiver::CachedProperty)
}

pub(super) fn attribute(machine: &mut Machine, object: &Value, name: &str, span: Span) -> Option<Outcome> {
    Some(Ok(match (object, name) {
        (Value::Object(object), "__class__") => Value::Class(object.class.clone()),
        (Value::Object(object), "__dict__") => records::as_dictionary(machine, object.fields),
        (Value::Object(_), "_asdict") => Value::Native(records::AS_DICTIONARY).bound_to(object.clone()),
        (Value::Object(_), "_replace") => Value::Native(records::REPLACE).bound_to(object.clone()),
        (Value::Function(closure), "__name__" | "__qualname__") => Value::Text(closure.function.name.clone()),
        (Value::Function(closure), "__module__") => super::modules::name_at(machine, closure.function.span),
        (Value::Object(object), "_fields") => records::tuple_member(machine, &object.class, name)?,
        (Value::Module(..), _) if name != "__getattr__" => {
            let lazily = machine.find_attribute(object, "__getattr__", span)?.ok()?;
            // It raises for a name that is a module of the package.
            machine
                .unless_it_raises(|it| it.call(&lazily, Arguments::of([Value::Text(name.into())]), span))?
        }
        // Assignments are not routed through setters, so the name keeps standing for the getter.
        (Value::Function(_), "setter") => {
            Value::Native(Native::new("setter", super::first_argument)).bound_to(object.clone())
        }
        (Value::Function(_), "__wrapped__" | "__call__") => object.clone(),
        _ => return call_special(machine, object, "__getattr__", [Value::Text(name.into())], span),
    }))
}

/// What `super()` gives: the members that follow one class in its receiver's lineage.
#[derive(Debug)]
struct Parent {
    receiver: Value,
    /// A place inside the class whose own members are skipped.
    within: Span,
}

fn parent(call: &mut Call) -> Outcome {
    if let (Some(Value::Class(class)), Some(receiver)) = (call.given(0, "type"), call.given(1, "object")) {
        return Ok(Value::model(Parent { receiver, within: class.definition.span }));
    }
    let method = call.machine.current_method().map(|(_, receiver)| receiver.clone());
    let receiver = method.ok_or_else(|| Unknown::because("`super()` is called outside a method"))?;
    Ok(Value::model(Parent { receiver, within: call.span }))
}

impl Model for Parent {
    fn kind(&self) -> &'static str {
        "a base class"
    }

    fn attribute(&self, _: &Value, machine: &mut Machine, name: &str, span: Span) -> Option<Outcome> {
        let class = match &self.receiver {
            Value::Object(object) => &object.class,
            Value::Class(class) => class,
            other => return Some(Err(other.is_not("an object"))),
        };
        let later =
            || class.lineage().skip_while(|class| !class.definition.span.contains(self.within)).skip(1);
        if name == "__init__" && records::has_generated_constructor(machine, later()) {
            return Some(Ok(Value::Native(records::INITIALISE).bound_to(self.receiver.clone())));
        }
        Some(match machine.class_member(later(), name) {
            Some(member) => Ok(machine.bind_member(member, &self.receiver, span)),
            None => Err(Unknown::because(format!(
                "`{name}` of a base class of `{}` is not modelled",
                class.name()
            ))),
        })
    }
}

/// Calls a method such as `__len__`, if `receiver` is an object whose class defines it.
pub(super) fn call_special(
    machine: &mut Machine,
    receiver: &Value,
    name: &str,
    arguments: impl IntoIterator<Item = Value>,
    span: Span,
) -> Option<Outcome> {
    let Value::Object(object) = receiver else { return None };
    let method = machine.defined_member(object, name, span)?;
    Some(Ok(machine.call(&method, Arguments::of(arguments), span)))
}

pub(super) fn overloaded(
    machine: &mut Machine,
    op: Operator,
    left: &Value,
    right: &Value,
    span: Span,
) -> Option<Outcome> {
    if !matches!((left, right), (Value::Object(_), _) | (_, Value::Object(_))) {
        return None;
    }
    let (forward, reflected) = match op {
        Operator::Basic(BinOp::Add) => ("__add__", "__radd__"),
        Operator::Basic(BinOp::Sub) => ("__sub__", "__rsub__"),
        Operator::Basic(BinOp::Mul) => ("__mul__", "__rmul__"),
        Operator::Basic(BinOp::DivFloor) => ("__floordiv__", "__rfloordiv__"),
        Operator::Basic(BinOp::RemFloor) => ("__mod__", "__rmod__"),
        Operator::Basic(BinOp::Lt) => ("__lt__", "__gt__"),
        Operator::Basic(BinOp::Le) => ("__le__", "__ge__"),
        Operator::Basic(BinOp::Eq) => ("__eq__", "__eq__"),
        Operator::Greater => ("__gt__", "__lt__"),
        Operator::GreaterOrEqual => ("__ge__", "__le__"),
        Operator::In => ("", "__contains__"),
        Operator::NotEqual => {
            let equal = overloaded(machine, Operator::Basic(BinOp::Eq), left, right, span)?;
            return Some(equal.map(|equal| machine.unary(UnaryOp::Not, &equal, span)));
        }
        _ => return None,
    };
    call_special(machine, left, forward, [right.clone()], span)
        .or_else(|| call_special(machine, right, reflected, [left.clone()], span))
        .or_else(|| (op == Operator::Basic(BinOp::Eq)).then(|| records::equal(machine, left, right))?)
}
