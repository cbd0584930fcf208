//! The operands of a call that is refused, which are kept so that they can be drawn.

use std::sync::Arc;

use super::{Call, Machine, Obligation, Value};
use crate::hardware::Tile;
use crate::layout::Layout;
use crate::num::Int;

#[derive(Clone, Debug)]
pub(crate) struct Shaped {
    pub(crate) name: String,
    /// One for each axis, or `None` for an axis that a tiler leaves alone.
    pub(crate) extents: Vec<Option<Int>>,
    /// Whether it is a plain integer, which is its one extent.
    pub(crate) is_number: bool,
}

fn add(name: String, value: &Value, all: &mut Vec<Shaped>) {
    let of_layout = |layout: &Layout| layout.shape().product_each().leaves().cloned().map(Some).collect();
    let extents = match value {
        Value::Int(int) => vec![Some(int.clone())],
        Value::Layout(layout) => of_layout(layout),
        Value::Tensor(tensor) => of_layout(tensor.layout()),
        Value::Tuple(items) if items.iter().all(|item| matches!(item, Value::Int(_) | Value::None)) => {
            items.iter().map(|item| item.as_int().ok().cloned()).collect()
        }
        Value::Tuple(items) => {
            return (0..).zip(items.iter()).for_each(|(at, item)| add(format!("{name}[{at}]"), item, all));
        }
        Value::Model(model) => match (value.as_model::<Tile>(), model.shape(), model.subject()) {
            (Some(tile), ..) => tile.shape.iter().cloned().map(Some).collect(),
            (_, Some(shape), _) => shape.product_each().leaves().cloned().map(Some).collect(),
            (.., subject) => subject.as_ref().and_then(Obligation::layout).map(of_layout).unwrap_or_default(),
        },
        _ => return,
    };
    all.extend((!extents.is_empty()).then_some(Shaped {
        name,
        extents,
        is_number: matches!(value, Value::Int(_)),
    }));
}

impl Machine<'_> {
    /// Whether the latest record, if it came after the first `count`, refuses operands that it does not yet hold.
    pub(super) fn has_refused_since(&self, count: usize) -> bool {
        self.trace.records.get(count..).and_then(<[_]>::last).is_some_and(|record| {
            use Obligation::{MalformedSlice, Mismatch, Refused};
            matches!(record.obligation, Mismatch(_) | Refused(_) | MalformedSlice(_))
                && record.operands.is_none()
        })
    }

    /// Gives the latest record these operands, each with what to call it.
    pub(crate) fn note_operands<'v>(&mut self, operands: impl IntoIterator<Item = (String, &'v Value)>) {
        let mut all = Vec::new();
        operands.into_iter().for_each(|(name, value)| add(name, value, &mut all));
        if let Some(record) = self.trace.records.last_mut().filter(|_| !all.is_empty()) {
            record.operands = Some(Arc::new(all));
        }
    }
}

impl Call<'_, '_> {
    pub(super) fn note_operands(&mut self) {
        let name = |position: usize| match self.written(position).map(|span| self.machine.snippet(span)) {
            Some(text) if !text.is_empty() => text.split_whitespace().collect::<Vec<_>>().join(" "),
            _ => format!("operand {}", position + 1),
        };
        let positional =
            self.arguments.positional.iter().enumerate().map(|(position, value)| (name(position), value));
        let keywords = self.arguments.keywords.iter().map(|(name, value)| (name.to_string(), value));
        let operands: Vec<_> = positional.chain(keywords).collect();
        self.machine.note_operands(operands);
    }
}
