//! Variables and fields that a callee writes to: `f(&p)`, and parameters that are references.

use super::{Machine, Model, TableId, Unknown, Value};
use crate::ir::{Expr, ExprKind, Function, Name, ParameterKind, Target};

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

    fn fingerprint(&self, into: &mut super::Fingerprint) {
        into.data(&self.name);
        into.table(self.table);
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

    pub(crate) fn is_constant(&self, machine: &Machine) -> bool {
        let table = machine.store.table(self.table);
        table.holds_generics || table.constants.contains(&self.name)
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

    /// The variable or field that `expr` names, such as `n`, `options.n` or `*p`. Nothing is evaluated.
    pub(super) fn place_named(&self, expr: &Expr) -> Option<Place> {
        match &expr.kind {
            ExprKind::Name(name) => self.place_of(name),
            ExprKind::Attribute(holder, name) => {
                let holder = self.place_named(holder)?;
                let table = match self.field(holder.table, &holder.name)? {
                    Value::Object(object) => object.fields,
                    Value::Module(_, table) => *table,
                    Value::Class(class) => class.members,
                    _ => return None,
                };
                self.field(table, name).map(|_| Place { table, name: name.clone() })
            }
            ExprKind::Index(pointer, index) if index.is_zero() => {
                let pointer = self.place_named(pointer)?;
                match self.field(pointer.table, &pointer.name)? {
                    // A pointer to an object is that object.
                    Value::Object(_) => Some(pointer),
                    address => address.as_model::<Place>().cloned(),
                }
            }
            _ => None,
        }
    }

    /// Keeps in `table` what follows from it on every path, so that no branch takes it back.
    pub(crate) fn memoize(&mut self, table: TableId, name: &str, value: Value) {
        self.store.set_for_good(table, name.into(), value);
    }

    /// Notes that the variable `name` of the current scope is declared never to change.
    pub(crate) fn declare_constant(&mut self, name: Name) {
        self.store.table_mut(self.scope).constants.push(name);
    }

    /// Copies what `function` left in its references, which are variables of `scope`, to its caller's.
    pub(super) fn write_back(&mut self, function: &Function, scope: TableId, places: &[Option<Place>]) {
        for (parameter, place) in function.parameters.iter().zip(places) {
            if parameter.kind == ParameterKind::Reference
                && let Some(place) = place
                && let Some(value) = self.field(scope, &parameter.name).cloned()
                && !value.is_same(&place.read(self))
            {
                place.write(self, value);
            }
        }
    }
}
