//! Assignments.

use super::{Machine, TableId, Unknown, Value};
use crate::ir::{Name, Target};
use crate::num::{Int, IntType};
use crate::source::Span;

impl Machine<'_> {
    pub(crate) fn assign(&mut self, target: &Target, value: Value) {
        self.assign_from(target, value, Span::default());
    }

    /// The value is written at `source`.
    pub(super) fn assign_from(&mut self, target: &Target, value: Value, source: Span) {
        match target {
            Target::Discard => {}
            Target::Bind(name, span) => {
                let value = self.or_stated(name, *span, value);
                self.note_binding(name, *span, &value, false);
                self.name_in_script(name, &value);
                self.store.set(self.scope, name.clone(), value);
            }
            Target::Update(name, span) => {
                self.write_variable_in_script(name, Some(&value), *span);
                self.update(name, value, *span);
            }
            Target::Attribute(holder, name, span) => {
                let object = self.evaluate(holder);
                self.doubt_load(holder.span);
                if value.subject().is_some() || matches!(value, Value::Model(_)) {
                    let written = self.snippet(*span).into();
                    self.note_binding(&written, *span, &value, false);
                }
                self.set_attribute(&object, name, value);
            }
            Target::Index(object, index, span) => {
                let (object, index) = (self.evaluate(object), self.evaluate(index));
                self.store_in_script(&object, &index, value, source, *span);
            }
            Target::Rest(inner) => self.assign(inner, value),
            Target::Unpack(targets) => match self.unpack(targets, &value) {
                Ok(parts) => targets.iter().zip(parts).for_each(|(target, part)| self.assign(target, part)),
                // That is how a function refuses a tensor of another rank.
                Err(_)
                    if matches!(value, Value::Tuple(_))
                        && self.mode == super::Mode::Host
                        && !self.frames.is_empty() =>
                {
                    self.abort()
                }
                Err(unknown) => {
                    let whole = if let Value::Unknown(whole) = value { whole } else { unknown };
                    let rest = targets.iter().position(|target| matches!(target, Target::Rest(_)));
                    self.survey_choice(&whole.length(), rest.is_none().then(|| Value::int(targets.len())));
                    for (at, target) in targets.iter().enumerate() {
                        let part = match rest {
                            Some(rest) if at == rest => whole.derived(),
                            Some(rest) if at > rest => {
                                self.read_part(&whole, format_args!("[-{}]", targets.len() - at))
                            }
                            _ => self.read_part(&whole, format_args!("[{at}]")),
                        };
                        // A layout function that gives several values gives layouts.
                        let is_layout = whole.is_layout() && whole.path().is_none();
                        self.assign(target, if is_layout { part.into_layout() } else { part }.into());
                    }
                }
            },
        }
    }

    pub(crate) fn set_attribute(&mut self, object: &Value, name: &Name, value: Value) {
        let table = match object {
            Value::Object(object) if object.class.definition.is_union => {
                self.overwrite_integers(object.fields);
                object.fields
            }
            Value::Object(object) => object.fields,
            Value::Class(class) => class.members,
            Value::Module(_, table) => *table,
            Value::Model(model) => return model.set_attribute(self, name, value),
            _ => return,
        };
        self.store.set(table, name.clone(), value);
    }

    /// A write to one field of a union changes the bits of the others.
    fn overwrite_integers(&mut self, fields: TableId) {
        for (name, value) in self.fields(fields) {
            if let Value::Int(int) = value {
                let opaque = Int::opaque(&name, int.ty());
                self.store.set(fields, name, opaque.into());
            }
        }
    }

    /// Changes the nearest variable called `name`, or else makes one.
    pub(crate) fn update(&mut self, name: &Name, value: Value, span: Span) {
        if self.toolchain.has_packages {
            // An imported module has a variable only once it has been read.
            self.look_up(name, span);
        }
        let holder = self.store.chain(self.scope).find_map(|scope| {
            let objects = self.store.table(scope).opened.iter().filter_map(|opened| match opened {
                Value::Object(object) => Some(object.fields),
                _ => None,
            });
            std::iter::once(scope).chain(objects).find(|&table| self.store.get(table, name).is_some())
        });
        let holder = holder.unwrap_or(self.scope);
        let value = self.or_stated(name, span, value);
        let value = match (self.store.get(holder, name), value) {
            (Some(Value::Int(old)), Value::Int(new))
                if !old.is_static() && old.ty() != IntType::Unbounded =>
            {
                Value::Int(new.to_runtime(old.ty(), Some(self.statement)))
            }
            (_, value) => value,
        };
        self.note_binding(name, span, &value, false);
        self.store.set(holder, name.clone(), value);
    }

    fn unpack(&mut self, targets: &[Target], value: &Value) -> Result<Vec<Value>, Unknown> {
        if let Value::Model(model) = value
            && !targets.iter().any(|target| matches!(target, Target::Rest(_)))
            && let Some(items) = (0..targets.len()).map(|at| model.item(at)).collect()
        {
            return Ok(items);
        }
        let mut items = self.items(value)?;
        if let Some(at) = targets.iter().position(|target| matches!(target, Target::Rest(_)))
            && let Some(surplus) = (items.len() + 1).checked_sub(targets.len())
        {
            let rest: Vec<Value> = items.drain(at..at + surplus).collect();
            items.insert(at, self.new_list(rest));
        }
        if items.len() != targets.len() {
            return Err(Unknown::because(format!(
                "{} values are unpacked into {}",
                items.len(),
                targets.len()
            )));
        }
        Ok(items)
    }
}
