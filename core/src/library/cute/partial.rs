//! What can be said of a layout that is not determined: its shape, with extents by name.

use super::convert::{coord, parts};
use crate::eval::{Machine, Unknown, Value};
use crate::ir::Name;
use crate::layout::Tree;

/// The extents in a shape or a tiler, each as a number, a formula, the name of an input or `?`.
pub(super) fn extents(machine: &Machine, value: &Value) -> Option<Tree<Name>> {
    let name = |leaf: &Value| match leaf {
        Value::Int(extent) => extent.formula().into(),
        Value::Layout(tile) => tile.size().formula().into(),
        Value::Unknown(unknown) => unknown.path().map_or(open(), |(_, path)| path.clone()),
        _ => open(),
    };
    Some(parts(machine, value).ok()?.map(name))
}

fn open() -> Name {
    "?".into()
}

/// A tile of an unknown tensor has the tiler's extents, then one for each mode that `place` keeps.
pub(super) fn tile(machine: &Machine, tiler: &Value, place: &Value) -> Option<Tree<Name>> {
    let kept = coord(machine, place).ok()?.leaves().filter(|entry| entry.is_none()).count();
    Some(extents(machine, tiler)?.append(&Tree::Leaf(open()), kept))
}

/// `whole[index]`, where only the outline of `whole` is known.
pub(super) fn slice(machine: &Machine, whole: &Unknown, index: &Value) -> Option<Unknown> {
    let outline = whole.outline()?;
    let place = coord(machine, index).ok().filter(|place| place.leaves().any(Option::is_none))?;
    Some(whole.derived().outlined(outline.slice(&place).ok()))
}
