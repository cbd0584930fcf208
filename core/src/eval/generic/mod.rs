//! Generic definitions: templates, their specialisations, and overloaded functions.
//!
//! Types are values. A generic parameter is a variable in a scope around the definition, and deduction
//! matches the expression that declares a parameter's type against the type of its argument.

mod deduce;
mod overload;
mod template;

pub(crate) use deduce::{Absent, Fit, Types};
pub(crate) use overload::Overloads;
pub(super) use template::Templates;

use std::sync::Arc;

use super::{Arguments, Call, Machine, Model, Native, Outcome, Value};
use crate::source::Span;

/// A library's template for a type or a constant. Its function takes the generic arguments as plain ones.
#[derive(Debug)]
pub(crate) struct Generic(pub(crate) Native);

impl Generic {
    /// The template of that name in a library's table.
    pub(crate) fn find(table: &[Native], name: &str) -> Option<Value> {
        table.iter().find(|native| native.name == name).map(|native| Value::model(Generic(*native)))
    }
}

impl Model for Generic {
    fn kind(&self) -> &'static str {
        "a template"
    }

    /// `Layout(shape, stride)`, where the arguments stand for their types.
    fn call(&self, _: &Value, call: &mut Call) -> Option<Outcome> {
        Some(call.machine.call_native(self.0, std::mem::take(&mut call.arguments), call.span))
    }

    fn fingerprint(&self, into: &mut super::Fingerprint) {
        into.value(&self.0.into());
    }

    fn is_same(&self, other: &Value) -> bool {
        other.as_model::<Generic>().is_some_and(|other| other.0.name == self.0.name)
    }
}

impl Machine<'_> {
    /// `callee<generics>`. A function keeps them until it is called.
    pub(super) fn instantiate(&mut self, callee: Value, generics: Arguments, span: Span) -> Outcome {
        if let Some(Generic(native)) = callee.as_model() {
            return self.call_native(*native, generics, span);
        } else if let Some(family) = self.family_of(&callee) {
            return self.instantiate_template(family, generics);
        }
        Ok(match (callee, generics.rest) {
            (unknown @ (Value::Unknown(_) | Value::External(_)), _) => unknown,
            // Such as an instruction, whose generic arguments change none of its layouts.
            (model @ Value::Model(_), _) if model.as_model::<Overloads>().is_none() => model,
            (_, Some(unknown)) => unknown.into(),
            (callee, None) => Value::Applied(Arc::new((
                callee,
                Arguments { generics: generics.positional, ..Arguments::default() },
            ))),
        })
    }
}
