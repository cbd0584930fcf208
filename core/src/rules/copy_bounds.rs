//! The cases of `out-of-bounds` in which threads copy, fill or clear their shares of a tensor.

use serde_json::json;

use super::guards::Guards;
use super::{Finding, Severity, grouped, json_int, witness};
use crate::eval::Record;
use crate::hardware::stream::{Stream, ordinary};
use crate::hardware::{End, Transfer, TransferKind};
use crate::layout::{Mode, Tree};
use crate::num::{Assignment, Int};
use crate::view::{AddressSpace, Tensor};

/// The most elements of one thread that are tried to confirm a witness.
const MAX_ELEMENTS: i128 = 1 << 16;

pub(super) fn check(record: &Record, transfer: &Transfer) -> Option<Finding> {
    // A predicate, or a condition that we cannot read, is how authors keep inside.
    if transfer.is_predicated && !transfer.fills_with_zeros() {
        return None;
    }
    let is_unguarded = |values: &[&Int]| {
        let inputs: Vec<_> = values.iter().flat_map(|value| value.inputs_with_bounds()).collect();
        let guards = Guards::of(record);
        !guards.may_hide(&guards.entangled(&inputs), true) && guards.hidden(&inputs).is_empty()
    };
    let mut streams = transfer
        .streams()
        .filter(|(end, _)| !transfer.is_predicated || *end == End::Destination)
        .map(|(_, stream)| stream)
        .filter(|stream| stream.tensor.space() != Some(AddressSpace::Register));
    let mut finding = streams.find_map(|stream| {
        let is_element = matches!(transfer.kind, TransferKind::Element);
        spare_thread(record, &stream.tensor, &is_unguarded)
            .or_else(|| if is_element { None } else { past_the_end(record, &stream, &is_unguarded) })
    })?;
    if transfer.is_predicated {
        finding.notes =
            vec!["a `cp.async` whose predicate is false still writes zeros, so skip it with an `if`".into()];
    }
    Some(finding)
}

/// Whether the guards on some values can all be read.
type IsUnguarded<'a> = &'a dyn Fn(&[&Int]) -> bool;

fn spare_thread(record: &Record, tensor: &Tensor, is_unguarded: IsUnguarded) -> Option<Finding> {
    let owner = tensor.owner().filter(|owner| owner.thread.is_shown())?;
    if owner.thread.range().hi() < owner.threads || !is_unguarded(&[&owner.thread]) {
        return None;
    }
    let at = witness(record, &[owner.thread.is_below(owner.threads).negated()]).found()?;
    let (thread, threads) = (owner.thread.evaluate(&at)?, owner.threads);
    let message = format!(
        "thread {thread} uses its slice of a copy that is laid out for {threads} threads, and lands outside the tile"
    );
    let mut finding = Finding::new(Severity::Warning, record.span, message);
    finding.notes.push(format!(
        "Guard the access with `{} < {threads}`, or lay the copy out for the whole block.",
        owner.thread.formula()
    ));
    finding.related.push((owner.span, "the slice is taken here".into()));
    finding
        .related
        .extend(record.launch.as_ref().map(|launch| (launch.span, "the block is launched here".into())));
    finding.witness = Some(json!({ "thread": json_int(thread), "threads": json_int(threads) }));
    (finding.at, finding.cause) = (at, Some(owner.span));
    Some(finding)
}

/// The coordinate that `byte` would have if the slowest axis of a flat tensor went on, and the tensor's shape.
fn coordinate(tensor: &Tensor, byte: i128, at: &Assignment) -> Option<[String; 2]> {
    let start =
        tensor.pointer()?.byte_offset().filter(|_| tensor.layout().swizzled().is_none())?.0.evaluate(at)?;
    let mut rest = (byte - start) * 8 / i128::from(tensor.element()?.bits());
    let axis = |mode: &Tree<Mode>| {
        Some((mode.as_leaf()?.extent.evaluate(at)?, mode.as_leaf()?.stride.scale.evaluate(at)?))
    };
    let axes: Vec<(i128, i128)> = tensor.layout().modes().items().iter().map(axis).collect::<Option<_>>()?;
    let mut order: Vec<usize> = (0..axes.len()).filter(|&at| axes[at].0 > 1 && axes[at].1 > 0).collect();
    order.sort_by_key(|&at| -axes[at].1);
    let mut coordinate = vec![0; axes.len()];
    for at in order {
        (coordinate[at], rest) = (rest / axes[at].1, rest % axes[at].1);
    }
    let listed = |all: Vec<i128>| all.iter().map(i128::to_string).collect::<Vec<_>>().join(",");
    (rest == 0).then(|| [listed(coordinate), listed(axes.iter().map(|axis| axis.0).collect())])
}

fn past_the_end(record: &Record, stream: &Stream, is_unguarded: IsUnguarded) -> Option<Finding> {
    let tensor = &stream.tensor;
    let (size, end) = (&tensor.pointer()?.allocation.size.as_ref()?.0, tensor.bytes_touched()?.end.0);
    // A tensor that never fitted its buffer is another rule's finding.
    let fitted = tensor.root().bytes_touched()?.end.0.at_most(size) == Some(true);
    if !fitted
        || !end.is_shown()
        || !size.is_shown()
        || end.at_most(size) == Some(true)
        || !is_unguarded(&[&end, size])
    {
        return None;
    }
    // A swizzle defeats ranges and makes the search slow. It keeps offsets close, so the last thread
    // and the last turn tell whether anything hangs over.
    if tensor.root().layout().swizzled().is_some() {
        let last = end.inputs().iter().fold(Assignment::default(), |at, input| {
            at.with(input, input.value().unwrap_or(input.range().hi()))
        });
        if end.evaluate(&last).zip(size.evaluate(&last)).is_some_and(|(end, size)| end <= size) {
            return None;
        }
    }
    let found = witness(record, &[size.is_below(&end)]).found()?;
    let at = stream.inputs().iter().fold(found, |at: Assignment, input| match at.get(input) {
        Some(_) => at,
        None => at.with(input, ordinary(input)),
    });
    let (share, size, count) =
        (stream.share(&at)?, size.evaluate(&at)?, tensor.layout().size().evaluate(&at)?);
    let index = (0..count.min(MAX_ELEMENTS))
        .chain([count - 1])
        .find(|&index| index >= 0 && share.address(index) >= size)?;
    let byte = share.address(index);
    let message = match coordinate(tensor.root(), byte, &at) {
        Some([coordinate, shape]) => {
            format!("a thread reaches element ({coordinate}) of a tensor of the shape ({shape})")
        }
        None => format!("a thread reaches byte {} of a buffer of {} bytes", grouped(byte), grouped(size)),
    };
    let mut finding = Finding::new(Severity::Warning, record.span, message);
    let values: Vec<String> = at
        .iter()
        .filter(|(input, _)| input.value().is_none())
        .map(|(input, value)| format!("{} = {}", input.name(), grouped(value)))
        .collect();
    finding.label = if values.is_empty() { String::new() } else { format!("when {}", values.join(", ")) };
    finding
        .notes
        .push("the tile hangs over the end of the tensor, and no condition here keeps it inside".into());
    finding.related.extend(tensor.origin().map(|origin| (origin, "the tensor is made here".into())));
    finding.witness =
        Some(json!({ "index": json_int(index), "byte": json_int(byte), "size": json_int(size) }));
    (finding.at, finding.cause) = (at, tensor.origin());
    Some(finding)
}
