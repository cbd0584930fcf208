//! `std::optional` and its namesakes in c10 and TVM-FFI.

use super::construct::{Fresh, instance};
use super::convert::convert;
use super::standard::method_giving;
use super::types::Type;
use crate::eval::{Fingerprint, Machine, Model, Native, Outcome, Unknown, Value};
use crate::num::{Int, IntType};
use crate::source::Span;

pub(crate) const OPTIONAL: &[Native] =
    &[Native::new("optional", |call| Type::Optional(call.required(0, "type")?).value())];

#[derive(Debug)]
pub(super) struct Optional {
    pub(super) has_value: Int,
    /// What it holds if it holds anything.
    pub(super) value: Value,
}

/// `std::nullopt`
pub(crate) fn nothing() -> Value {
    let value = Value::unknown("an optional holds no value");
    Value::model(Optional { has_value: Int::runtime(0, IntType::Bool), value })
}

/// One that may or may not hold a value of type `inner`.
pub(super) fn any(machine: &mut Machine, inner: &Value, fresh: &Fresh) -> Value {
    let has_value = Fresh { label: &format!("{}.has_value()", fresh.label), ..*fresh }.integer(IntType::Bool);
    Value::model(Optional { has_value, value: instance(machine, inner, fresh) })
}

pub(super) fn holding(machine: &mut Machine, inner: &Value, value: Value, fresh: &Fresh) -> Value {
    if value.as_model::<Optional>().is_some() {
        return value;
    }
    let value = convert(machine, inner, value, fresh);
    Value::model(Optional { has_value: Int::runtime(1, IntType::Bool), value })
}

impl Model for Optional {
    fn kind(&self) -> &'static str {
        "an optional"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.int(&self.has_value);
        into.value(&self.value);
    }

    fn may_be_false(&self) -> bool {
        true
    }

    fn attribute(&self, this: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        Some(Ok(match name {
            "has_value" => method_giving(self.has_value.clone().into()),
            "value" => method_giving(self.value.clone()),
            "value_or" => Value::from(VALUE_OR).bound_to(this.clone()),
            _ => return None,
        }))
    }
}

const VALUE_OR: Native = Native::new("value_or", |call| {
    let (this, default) = (call.required(0, "self")?, call.required(1, "default")?);
    let Optional { has_value, value } =
        this.as_model().ok_or_else(|| Unknown::because("an optional is missing"))?;
    Ok(call.machine.join(&Ok(has_value.clone()), value, &default))
});
