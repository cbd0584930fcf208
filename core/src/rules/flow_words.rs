//! How the rules that follow the data speak of threads and elements.

use serde_json::{Value, json};

use super::{Context, grouped, inputs};
use crate::eval::Obligation;
use crate::flow::{Spot, Touch};
use crate::num::{Assignment, Input, InputKind};

pub(super) fn listed<T: ToString>(items: &[T]) -> String {
    items.iter().map(T::to_string).collect::<Vec<_>>().join(",")
}

/// `thread 37`, or `thread (5,1)`.
pub(super) fn thread(touch: &Touch) -> String {
    match &touch.thread[..] {
        [only] => format!("thread {only}"),
        several => format!("thread ({})", listed(several)),
    }
}

/// `` `sA(5,17)` ``, or ``element 33 of `tile` ``.
pub(super) fn element(spot: &Spot) -> String {
    let is_scalar = || {
        let size =
            spot.tensor.pointer().and_then(|it| it.allocation.size.as_ref()?.capacity(it.element?).0.known());
        size == Some(1)
    };
    match (&spot.name, &spot.coordinate) {
        (Some(name), Some(coordinate)) => format!("`{name}({})`", listed(coordinate)),
        (Some(name), None) if is_scalar() => format!("`{name}`"),
        (Some(name), None) => format!("element {} of `{name}`", grouped(spot.offset.into())),
        (None, Some(coordinate)) => format!("element ({})", listed(coordinate)),
        (None, None) => format!("element {}", grouped(spot.offset.into())),
    }
}

pub(super) fn verb(touch: &Touch) -> &'static str {
    if touch.is_write { "writes" } else { "reads" }
}

pub(super) fn witness(touch: &Touch) -> Value {
    json!({
        "thread": touch.thread.iter().map(|&index| index as i64).collect::<Vec<_>>(),
        "writes": touch.is_write,
        "tensor": touch.spot.name.as_deref(),
        "coordinate": touch.spot.coordinate,
        "offset": touch.spot.offset,
    })
}

/// What runs with the index, such as `blocks`.
pub(super) fn runners(index: &Input, context: &Context) -> &'static str {
    let are_programs = context.records.iter().any(|it| matches!(it.obligation, Obligation::TileAccess(_)));
    match index.kind() {
        InputKind::Block(_) if are_programs => "programs",
        InputKind::Block(_) => "blocks",
        InputKind::Thread(_) => "threads",
        _ => "lanes",
    }
}

/// `` when `n` = 4097``, if the code does not show the sizes.
pub(super) fn when(at: &Assignment) -> String {
    let sizes = at.iter().map(|(input, _)| input).filter(|it| !it.is_index() && it.value().is_none());
    inputs::clause("when", sizes.filter(|it| it.ty() != crate::num::IntType::Bool), at)
}
