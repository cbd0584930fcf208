//! A job's arguments in a few characters each, from which an instance gets its name.

use super::{Closure, Machine, TableId, Value};
use crate::ir::Name;
use crate::num::{Int, IntType};

/// A longer value would say less than it takes room.
const MAX_LENGTH: usize = 24;

impl Machine<'_> {
    /// For each thing that is known of a call, its name and how to write it: `N` and `N=4096`.
    pub(super) fn labels(&self, closure: &Closure, scope: TableId) -> Vec<(Name, String)> {
        let generics = closure.function.generics.iter().map(|generic| &generic.name);
        let generics = generics.filter_map(|name| Some((name, self.field(closure.scope, name)?)));
        let mut labels = Vec::new();
        for (name, value) in generics.chain(self.store.entries(scope)) {
            let tables = match value {
                Value::Object(object) => [object.fields]
                    .into_iter()
                    .chain(object.class.lineage().map(|class| class.members))
                    .collect(),
                Value::Class(class) => vec![class.members],
                _ => Vec::new(),
            };
            let members = tables.into_iter().flat_map(|table| self.store.entries(table));
            for (name, value) in members.chain([(name, value)]) {
                labels.extend(spelt(value).map(|text| (name.clone(), format!("{name}={text}"))));
                labels.extend(element_of(value).map(|element| (format!("{name} element").into(), element)));
            }
        }
        for launch in self.launch.iter() {
            // A program of tiles has no threads to speak of.
            let has_threads = launch.block.iter().any(|size| size.known() != Some(1));
            for (name, sizes) in [("grid", &launch.grid), ("block", &launch.block)]
                .into_iter()
                .take(1 + usize::from(has_threads))
            {
                let used = 1 + sizes.iter().rposition(|size| size.known() != Some(1)).unwrap_or(0);
                labels.extend(listed(&sizes[..used]).map(|text| (name.into(), format!("{name}={text}"))));
            }
        }
        labels.retain(|(_, text)| !text.contains('<'));
        labels
    }
}

fn listed<'a>(sizes: impl IntoIterator<Item = &'a Int>) -> Option<String> {
    let known: Vec<Option<i128>> = sizes.into_iter().map(Int::known).collect();
    let texts: Vec<String> =
        known.iter().map(|size| size.map_or("?".into(), |size| size.to_string())).collect();
    known.iter().any(Option::is_some).then(|| texts.join("x"))
}

fn spelt(value: &Value) -> Option<String> {
    let text = match value {
        Value::Int(int) if int.ty() == IntType::Bool => (int.known()? != 0).to_string(),
        Value::Int(int) => int.known()?.to_string(),
        Value::Text(text) if text.chars().all(|c| c.is_alphanumeric() || c == '_') => text.to_string(),
        Value::Element(element) => element.to_string(),
        Value::Tuple(items) => {
            listed(items.iter().map(|item| item.as_int().ok()).collect::<Option<Vec<_>>>()?)?
        }
        Value::Layout(layout) => listed(layout.shape().product_each().leaves())?,
        Value::Tensor(tensor) => listed(tensor.layout().shape().product_each().leaves())?,
        Value::Model(model) => listed(model.subject()?.layout()?.shape().product_each().leaves())?,
        _ => return None,
    };
    (!text.is_empty() && text.len() <= MAX_LENGTH).then_some(text)
}

fn element_of(value: &Value) -> Option<String> {
    match value {
        Value::Tensor(tensor) => tensor.element(),
        Value::Pointer(pointer) => pointer.element,
        _ => None,
    }
    .map(|element| element.to_string())
}
