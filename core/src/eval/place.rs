//! Variables and fields that a callee writes to: `f(&p)`, and parameters that are references.

use super::{Machine, Model, TableId, Unknown, Value};
use crate::ir::{Function, Name, ParameterKind, Target};
use crate::source::Span;

/// Where a variable or a field lives.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Place {
    table: TableId,
    pub(crate) name: Name,
}

impl Model for Place {
    fn kind(&self) -> &'static str {
        "the address of a variable"
    }

    fn is_same(&self, other: &Value) -> bool {
        other.as_model() == Some(self)
    }
}

impl Place {
    pub(crate) fn read(&self, machine: &Machine) -> Value {
        let value = machine.field(self.table, &self.name).cloned();
        value.unwrap_or_else(|| Value::unknown(format!("`{}` has no value", self.name)))
    }

    pub(crate) fn write(&self, machine: &mut Machine, value: Value) {
        machine.set_field(self.table, self.name.clone(), value);
    }
}

impl Machine<'_> {
    pub(super) fn address_of(&mut self, target: &Target) -> Result<Place, Unknown> {
        let place = match target {
            Target::Update(name, _) => self.place_of(name),
            Target::Attribute(object, name, _) => match self.evaluate(object) {
                Value::Object(object) => Some(Place { table: object.fields, name: name.clone() }),
                _ => None,
            },
            _ => None,
        };
        place.ok_or_else(|| Unknown::because("this address is not followed"))
    }

    fn place_of(&self, name: &str) -> Option<Place> {
        let table = self.store.chain(self.scope).find(|&scope| self.field(scope, name).is_some())?;
        Some(Place { table, name: name.into() })
    }

    /// The variable or field that the argument at `span` names, such as `n` or `options.n`.
    pub(crate) fn place_at(&self, span: Span) -> Option<Place> {
        let mut names = self.snippet(span).split('.');
        let first = names.next()?;
        let start = self.place_of(first).or_else(|| self.field_of(&self.place_of("this")?, first))?;
        names.try_fold(start, |place, name| self.field_of(&place, name))
    }

    fn field_of(&self, place: &Place, name: &str) -> Option<Place> {
        let Value::Object(object) = self.field(place.table, &place.name)? else { return None };
        self.field(object.fields, name).map(|_| Place { table: object.fields, name: name.into() })
    }

    /// Copies what `function` left in its references, which are variables of `scope`, to its caller's.
    pub(super) fn write_back(&mut self, function: &Function, scope: TableId, spans: &[Option<Span>]) {
        for (parameter, span) in function.parameters.iter().zip(spans) {
            if parameter.kind == ParameterKind::Reference
                && let Some(place) = span.and_then(|span| self.place_at(span))
                && let Some(value) = self.field(scope, &parameter.name).cloned()
                && !value.is_same(&place.read(self))
            {
                place.write(self, value);
            }
        }
    }
}
