//! The user's classes and their objects.

use std::sync::Arc;

use super::{Arguments, Machine, Receiver, TableId, Value};
use crate::ir::{self, Expr, Name, StmtKind};
use crate::source::Span;

/// The members that construct and call an object. Every front end uses these names.
pub(super) const CONSTRUCT: &str = "__init__";
pub(super) const CALL: &str = "__call__";

const MAX_ANCESTORS: usize = 64;

#[derive(Debug)]
pub(crate) struct Class {
    pub(crate) definition: Arc<ir::Class>,
    pub(crate) members: TableId,
    /// As written, including those that are not the user's own classes.
    pub(crate) bases: Vec<Value>,
    /// The user's classes that it inherits from, in the order in which members are looked up.
    ancestors: Vec<Arc<Class>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Object {
    pub(crate) class: Arc<Class>,
    pub(crate) fields: TableId,
}

impl Class {
    pub(crate) fn name(&self) -> &str {
        &self.definition.name
    }

    /// This class, then its ancestors.
    pub(crate) fn lineage(&self) -> impl DoubleEndedIterator<Item = &Class> {
        std::iter::once(self).chain(self.ancestors.iter().map(|ancestor| &**ancestor))
    }

    /// The fields that its own body declares, each with its declared type and its place.
    pub(crate) fn declared_fields(&self) -> impl Iterator<Item = (&Name, &Expr, Span)> {
        self.definition.body.iter().filter_map(|stmt| match &stmt.kind {
            StmtKind::Field(name, declared) => Some((name, declared, stmt.span)),
            _ => None,
        })
    }
}

/// Depth first, with a shared ancestor after every class that inherits from it.
fn ancestors_of(bases: &[Value]) -> Vec<Arc<Class>> {
    let mut ancestors: Vec<Arc<Class>> = Vec::new();
    for base in bases {
        let Value::Class(base) = base else { continue };
        for class in std::iter::once(base).chain(&base.ancestors) {
            ancestors.retain(|earlier| !Arc::ptr_eq(earlier, class));
            ancestors.push(class.clone());
        }
    }
    ancestors.truncate(MAX_ANCESTORS);
    ancestors
}

impl Machine<'_> {
    pub(crate) fn define_class(&mut self, definition: &Arc<ir::Class>) -> Value {
        let bases = definition.bases.iter().map(|base| self.evaluate(base)).collect();
        self.define_class_with(definition, bases, Vec::new())
    }

    /// The same with bases, and some members, that are values already.
    pub(crate) fn define_class_with(
        &mut self,
        definition: &Arc<ir::Class>,
        bases: Vec<Value>,
        given: Vec<(Name, Value)>,
    ) -> Value {
        let members = self.store.new_table(Some(self.scope));
        given.into_iter().for_each(|(name, value)| self.set_field(members, name, value));
        self.store.capture(members);
        let class = Arc::new(Class {
            definition: definition.clone(),
            members,
            ancestors: ancestors_of(&bases),
            bases,
        });
        let outer = std::mem::replace(&mut self.scope, members);
        let outer_class = self.definitions.open_class.replace(class.clone());
        if definition.encloses_methods {
            class.ancestors.iter().rev().for_each(|base| self.open(Value::Class(base.clone())));
        }
        self.execute_leniently(&definition.body);
        self.definitions.open_class = outer_class;
        self.scope = outer;
        self.toolchain.libraries.iter().for_each(|library| library.class_defined(self, &class));
        self.decorate(Value::Class(class), &definition.decorators)
    }

    /// An object with no fields yet.
    pub(crate) fn new_object(&mut self, class: &Arc<Class>) -> Object {
        let object = Object { class: class.clone(), fields: self.new_table() };
        self.definitions.note_object(&object);
        object
    }

    pub(crate) fn construct(&mut self, class: &Arc<Class>, arguments: Arguments, span: Span) -> Value {
        let object = self.new_object(class);
        if let Some(constructor) = self.defined_member(&object, CONSTRUCT, span) {
            self.call(&constructor, arguments, span);
        }
        Value::Object(object)
    }

    /// A member as the first of `classes` to have it defines it, not yet bound to anything.
    pub(crate) fn class_member<'c>(
        &self,
        mut classes: impl Iterator<Item = &'c Class>,
        name: &str,
    ) -> Option<Value> {
        classes.find_map(|class| self.store.get(class.members, name)).cloned()
    }

    /// A field of `object`, or a member of its class.
    pub(crate) fn defined_member(&mut self, object: &Object, name: &str, span: Span) -> Option<Value> {
        if let Some(field) = self.store.get(object.fields, name) {
            return Some(field.clone());
        }
        let member = self.class_member(object.class.lineage(), name)?;
        Some(self.bind_member(member, &Value::Object(object.clone()), span))
    }

    /// What a class's member is when it is read through `owner`, an object or a class.
    pub(crate) fn bind_member(&mut self, member: Value, owner: &Value, span: Span) -> Value {
        if let (Some(overloads), Value::Object(_)) = (member.as_model::<super::Overloads>(), owner) {
            return overloads.through(owner);
        }
        let Value::Function(closure) = &member else { return member };
        match (closure.receiver, owner) {
            (Receiver::Object, Value::Object(_)) | (Receiver::Class, Value::Class(_)) => {
                member.bound_to(owner.clone())
            }
            (Receiver::Class, Value::Object(object)) => member.bound_to(Value::Class(object.class.clone())),
            (Receiver::Property, Value::Object(_)) => {
                self.call(&member, Arguments::of([owner.clone()]), span)
            }
            (Receiver::CachedProperty, Value::Object(object)) => {
                let result = self.call(&member, Arguments::of([owner.clone()]), span);
                self.set_field(object.fields, closure.function.name.clone(), result.clone());
                result
            }
            _ => member,
        }
    }
}
