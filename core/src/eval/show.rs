//! A value as the answer to a worksheet's expression.

use super::{Machine, Value};
use crate::layout::{Dialect, Spell};
use crate::num::IntType;

impl Machine<'_> {
    /// `None` if the value, or a part of it, has no text.
    pub(crate) fn text_of(&self, value: &Value) -> Option<String> {
        let dialect = self.dialect();
        Some(match value {
            Value::None => "_".into(),
            Value::Int(int) => match (int.ty(), int.decide()) {
                (IntType::Bool, Some(holds)) => holds.to_string(),
                (IntType::Bool, None) => int.formula(),
                _ if dialect == Dialect::Exact && !int.is_static() => {
                    int.known().map_or_else(|| int.formula(), |value| value.to_string())
                }
                _ => int.display(dialect).to_string(),
            },
            Value::Float(float) => float.to_string(),
            Value::Text(text) => text.to_string(),
            Value::Tuple(items) => {
                let items: Option<Vec<String>> = items.iter().map(|item| self.text_of(item)).collect();
                format!("({})", items?.join(","))
            }
            Value::Layout(layout) => layout.display(dialect).to_string(),
            Value::Swizzle(swizzle) => swizzle.display(dialect).to_string(),
            Value::Stride(stride) => stride.display(dialect).to_string(),
            Value::Element(element) => element.to_string(),
            Value::Pointer(pointer) => pointer.to_string(),
            Value::Tensor(tensor) => tensor.display(dialect).to_string(),
            Value::Model(model) => model.show(dialect).unwrap_or_else(|| model.kind().into()),
            Value::Unknown(_) | Value::External(_) => return None,
            other => other.kind().into(),
        })
    }
}
