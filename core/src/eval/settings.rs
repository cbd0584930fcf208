//! What compiled code would be specialised on among a job's arguments: constants, types, and what is absent.

use std::hash::{BuildHasher, Hash};
use std::mem::discriminant;

use rustc_hash::FxBuildHasher;

use super::{Machine, TableId, Value};

/// Objects may hold themselves.
const MAX_DEPTH: usize = 4;

fn key(data: impl Hash) -> u64 {
    FxBuildHasher.hash_one(data)
}

impl Machine<'_> {
    /// For each variable of `scope`, and each field and item in those, a key of its path and one of its value.
    pub(super) fn settings(&self, scope: TableId) -> Vec<(u64, u64)> {
        let mut found = vec![(0, key(self.architecture()))];
        for (name, value) in self.store.entries(scope) {
            self.add_settings(key(name), value, 0, &mut found);
        }
        found
    }

    fn add_settings(&self, path: u64, value: &Value, depth: usize, found: &mut Vec<(u64, u64)>) {
        let mut inner = |step: u64, part: &Value| {
            if depth < MAX_DEPTH {
                self.add_settings(key((path, step)), part, depth + 1, found);
            }
        };
        let own = match value {
            Value::Int(int) => key((int.static_value(), int.ty(), int.known().is_some())),
            Value::Float(float) => float.to_bits(),
            Value::Text(text) | Value::External(text) => key(text),
            Value::Element(element) => key(element),
            Value::Function(closure) => key(closure.function.span),
            Value::Class(class) => key(class.definition.span),
            Value::Pointer(pointer) => key(pointer.element),
            Value::Layout(layout) => key(layout.integers().map(|int| int.static_value()).collect::<Vec<_>>()),
            Value::Tensor(tensor) => {
                inner(0, &tensor.layout().clone().into());
                key(tensor.element())
            }
            Value::Tuple(items) => {
                (0..).zip(items.iter()).for_each(|(at, item)| inner(at, item));
                key(items.len())
            }
            Value::List(table) | Value::Dict(table) => {
                return self.add_settings(path, &self.contents(*table), depth, found);
            }
            Value::Object(object) => {
                self.store.entries(object.fields).for_each(|(name, field)| inner(key(name), field));
                key(object.class.definition.span)
            }
            _ => key(value.kind()),
        };
        // A setting whose numbers no longer matter may still turn out absent, or of another kind.
        found.extend([(path, own), (key((path, "kind")), key(discriminant(value)))]);
    }
}
