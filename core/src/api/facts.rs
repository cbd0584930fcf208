//! What a hover says about a value or an operation.

use super::Fact;
use crate::eval::{Obligation, Record};
use crate::layout::{Dialect, Layout};
use crate::num::Int;
use crate::view::Tensor;

pub(super) fn of(record: &Record, _dialect: Dialect) -> Vec<Fact> {
    match &record.obligation {
        Obligation::Layout(layout) => of_layout(layout),
        Obligation::Tensor(tensor) => [of_layout(tensor.layout()), of_tensor(tensor)].concat(),
        _ => Vec::new(),
    }
}

fn fact(name: &'static str, text: impl Into<String>) -> Fact {
    Fact { name, text: text.into() }
}

/// `16*n*m`, `4096`, or `4*n = 4096` where the code gives `n` a value.
fn amount(int: &Int) -> String {
    match int.known().filter(|_| int.constant().is_none()) {
        Some(value) => format!("{} = {value}", int.formula()),
        None => int.formula(),
    }
}

fn of_layout(layout: &Layout) -> Vec<Fact> {
    let is_static =
        layout.modes().leaves().all(|mode| mode.extent.is_static() && mode.stride.scale.is_static());
    let named = (!is_static).then(|| fact("with names", layout.formula().to_string()));
    named.into_iter().chain([fact("size", amount(&layout.size()))]).collect()
}

fn of_tensor(tensor: &Tensor) -> Vec<Fact> {
    let Some(pointer) = tensor.pointer() else { return Vec::new() };
    let mut facts = vec![fact("pointer", pointer.to_string())];
    if pointer.offset().0.known() != Some(0) {
        facts.push(fact("offset", amount(&pointer.offset().0)));
    }
    facts.extend(pointer.allocation.size.as_ref().map(|size| fact("allocated bytes", amount(&size.0))));
    facts
}
