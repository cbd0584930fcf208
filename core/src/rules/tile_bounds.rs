//! `out-of-bounds` for a block of pointers: a lane that its mask leaves on lies outside the host's tensor.

use super::breach::Bound;
use super::{Context, Finding, Severity};
use crate::eval::{AccessKind, Record, TileAccess};
use crate::hardware::extents;
use crate::num::Int;

pub(super) fn check(access: &TileAccess, record: &Record, context: &Context) -> Option<Finding> {
    let (layout, offset) = (access.memory.layout.as_ref()?, &access.offset);
    let (reach, shape) = (access.bounds()?, layout.shape().leaves().cloned().collect::<Vec<_>>());
    let (first, end, next) = (&reach.start, &reach.end, offset + 1);
    let breach = [(&next, end), (first, offset)].into_iter().find_map(|(lesser, greater)| {
        let written_and_extent = Some((offset, end));
        let bound =
            Bound { lesser, greater, written_and_extent, sizes: &shape, premises: &[], is_repeated: false };
        bound.breach(Severity::Warning, record, context)
    })?;
    let verb = if access.kind == AccessKind::Read { "read" } else { "written" };
    let (name, element, last) = (&access.memory.name, breach.text(offset), breach.text(&(end - 1)));
    let message = format!(
        "element {element} of `{name}` is {verb}, but it runs from {} to {last}{}",
        breach.text(first),
        breach.condition()
    );
    let mut finding = Finding::new(breach.severity, record.span, message);
    finding.label =
        if access.mask.is_some() { "the mask leaves this lane on" } else { "there is no mask" }.into();
    let shown: Vec<Int> = shape.iter().map(|extent| extent.substitute(&breach.at)).collect();
    finding.notes.push(format!(
        "`{name}` has the shape ({}), and the offset is {}",
        extents(&shown),
        offset.formula()
    ));
    finding
        .related
        .extend(access.memory.start.allocation.declared.map(|span| (span, "the tensor is made here".into())));
    finding.witness = Some(breach.json(&[("index", offset), ("extent", end)]));
    finding.at = breach.at;
    Some(finding)
}
