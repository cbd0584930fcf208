//! What a hover says about a value or an operation.

use std::sync::Arc;

use super::{Fact, access_facts};
use crate::eval::{Arithmetic, Obligation, Purpose, Record};
use crate::layout::{Dialect, Layout, Mode};
use crate::num::grouped;
use crate::num::{Int, IntType};
use crate::view::Tensor;

pub(super) fn of(record: &Record, records: &[Arc<Record>], dialect: Dialect) -> Vec<Fact> {
    match &record.obligation {
        Obligation::Algebra(operation) => of_step(operation.principal()),
        Obligation::Layout(layout) => of_layout(layout),
        Obligation::Tensor(tensor) => [of_layout(tensor.layout()), of_tensor(tensor)].concat(),
        Obligation::Arithmetic(Arithmetic { value, purpose: Purpose::Offset, .. }) if !value.is_static() => {
            vec![fact("offset", amount(value)), fact("computed as", value.ty().to_string())]
        }
        Obligation::Transfer(_) | Obligation::GlobalElement(_) => access_facts::of_access(record, records),
        Obligation::Linear(linear) => super::tile_facts::of_linear(linear),
        Obligation::Block(block) => super::tile_facts::of_block(block, records),
        Obligation::TileAccess(access) => super::tile_facts::of_access(access, record),
        Obligation::Tiling(tiling) => access_facts::of_tiling(tiling, dialect),
        _ => Vec::new(),
    }
}

pub(super) fn fact(name: &'static str, text: impl Into<String>) -> Fact {
    Fact { name, text: text.into() }
}

/// `16*n*m`, `4096`, or `4*n = 4096` where the code gives `n` a value.
fn amount(int: &Int) -> String {
    match int.known().filter(|_| int.constant().is_none()) {
        Some(value) => format!("{} = {value}", int.formula()),
        None => int.formula(),
    }
}

fn of_step(report: &crate::layout::Report) -> Vec<Fact> {
    let lawful = report.lawful.as_ref().filter(|_| !report.is_clean());
    let lawful = lawful.map(|lawful| fact("lawful result", lawful.formula()));
    [fact("verdict", report.to_string())].into_iter().chain(lawful).collect()
}

fn of_layout(layout: &Layout) -> Vec<Fact> {
    let named = (!layout.is_static()).then(|| fact("with names", layout.formula().to_string()));
    let width = (!layout.has_coordinate_strides()).then(|| fact("32-bit offsets", safe_in_32_bits(layout)));
    named.into_iter().chain([fact("size", amount(&layout.size()))]).chain(width).collect()
}

/// How far 32-bit coordinates can go before an offset of `layout` wraps.
fn safe_in_32_bits(layout: &Layout) -> String {
    let limit = IntType::I32.range().hi();
    let narrow = |mode: &&Mode| {
        mode.stride.scale.is_static() && mode.stride.scale.range().hi() <= limit
            || mode.stride.scale.ty().bits() == Some(32)
    };
    let modes: Vec<(usize, &Mode)> =
        layout.modes().leaves().enumerate().filter(|(_, mode)| narrow(mode)).collect();
    let reach =
        |mode: &Mode| (mode.extent.range().hi() - 1).saturating_mul(mode.stride.scale.abs().range().hi());
    let total = modes.iter().fold(0i128, |total, (_, mode)| total.saturating_add(reach(mode)));
    let is_fixed = modes.iter().all(|(_, mode)| mode.extent.is_static() && mode.stride.scale.is_static());
    let widest = modes
        .iter()
        .filter(|(_, mode)| is_fixed || !mode.extent.is_static())
        .max_by_key(|(_, mode)| reach(mode));
    let bound = widest.and_then(|&(at, mode)| {
        let room = limit.checked_sub(total.saturating_sub(reach(mode))).filter(|room| *room >= 0)?;
        Some((at, room.checked_div(mode.stride.scale.static_value()?.abs())? + 1))
    });
    match bound {
        _ if total <= limit && is_fixed => "safe everywhere".into(),
        Some((_, bound)) if bound > limit => "safe everywhere".into(),
        Some((at, bound)) if layout.depth() <= 1 => {
            format!("safe while mode {at}'s coordinate is below {}", grouped(bound))
        }
        Some((at, bound)) => {
            format!("safe while flattened mode {at}'s coordinate is below {}", grouped(bound))
        }
        None if total <= limit => "safe for the sizes in the code".into(),
        None => "safe while the offset stays below 2^31".into(),
    }
}

fn of_tensor(tensor: &Tensor) -> Vec<Fact> {
    let Some(pointer) = tensor.pointer() else { return Vec::new() };
    let mut facts = vec![fact("pointer", pointer.to_string())];
    if pointer.offset().0.known() != Some(0) {
        facts.push(fact("offset", amount(&pointer.offset().0)));
    }
    if let Some(slice) = tensor.sliced_from() {
        facts.push(fact("parent", slice.parent.layout().formula()));
        let step = if slice.step.known() == Some(1) {
            String::new()
        } else {
            format!(", {} apart", amount(&slice.step))
        };
        let (count, start) = (amount(&slice.count), amount(&slice.start));
        facts.push(fact(
            "slice",
            format!("{count} from {start} along mode {}{step}, with no copy", slice.axis),
        ));
    }
    facts.extend(tensor.remark().map(|(topic, text)| fact(topic, text)));
    facts.extend(pointer.allocation.size.as_ref().map(|size| fact("allocated bytes", amount(&size.0))));
    facts
}
