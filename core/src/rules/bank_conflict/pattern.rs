//! The worst instruction of an access to shared memory, allowing for what a compiler may merge.

use std::sync::Arc;

use crate::eval::{Obligation, Record};
use crate::hardware::banks::WarpAccess;
use crate::hardware::stream::{Crowd, Effort, Issue, Stream, Undetermined, is_open};
use crate::hardware::{End, Transfer, TransferKind, Transport, vector};
use crate::num::{Input, InputKind};
use crate::view::AddressSpace;

/// How many records apart two accesses may be and still be merged.
const MERGE_REACH: usize = 2_000;

#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    pub(crate) stream: Stream,
    pub(crate) worst: WarpAccess,
    pub(crate) warp: i128,
    /// Whether `worst` is wider than the code's own accesses.
    pub(crate) is_merged: bool,
}

impl Pattern {
    /// One for each end of the access that lies in shared memory and that some thread reaches.
    pub(crate) fn all(record: &Record, records: &[Arc<Record>]) -> Vec<Result<Pattern, Undetermined>> {
        let Obligation::Transfer(transfer) = &record.obligation else { return Vec::new() };
        let shared =
            transfer.streams().filter(|(_, stream)| stream.tensor.space() == Some(AddressSpace::Shared));
        let worst = |(end, stream): (End, Stream)| {
            let accesses = accesses(record, (transfer, end, &stream), records, Effort::Quick)?;
            let worst = accesses.into_iter().rev().max_by_key(|(_, access)| access.degree());
            Ok(worst.map(|(warp, worst)| Pattern {
                is_merged: worst.instruction != stream.instruction,
                stream,
                worst,
                warp,
            }))
        };
        shared.map(worst).filter_map(Result::transpose).collect()
    }

    /// Whether a lane starts between two boundaries. The access then faults, or is not one instruction.
    pub(super) fn is_misaligned(&self) -> bool {
        let bytes = self.worst.instruction.bytes();
        self.worst.addresses.iter().flatten().any(|at| !at.is_multiple_of(bytes))
            && !self.stream.inputs().iter().any(is_open)
    }
}

/// The instructions of one end of `transfer`, each with its warp. Each is as wide as serves it best.
pub(super) fn accesses(
    record: &Record,
    (transfer, end, stream): (&Transfer, End, &Stream),
    records: &[Arc<Record>],
    effort: Effort,
) -> Result<Vec<(i128, WarpAccess)>, Undetermined> {
    let (is_element, guards) = (matches!(transfer.kind, TransferKind::Element), record.conditions());
    // Whole warps take part in a copy, but a single element is often touched by a chosen few.
    if is_element
        && (record.has_opaque_guard()
            || guards.iter().flat_map(|guard| guard.inputs()).any(|input| input.kind() == InputKind::Opaque))
    {
        return Err("it is not known which lanes get here".into());
    }
    let issues = stream.shared(Crowd { block: record.block(), guards: &guards }, effort)?;
    let conflicting = issues.iter().find(|(_, access)| access.degree() > 1);
    let mergeable = match conflicting {
        Some((issue, _)) if is_element => neighbouring_bytes(stream, end, issue, around(record, records)),
        Some(_) if matches!(transfer.transport, Transport::Vector(_)) => consecutive_bytes(stream),
        _ => 1,
    };
    let best = |(issue, access): (Issue, WarpAccess)| {
        let widths = [2, 4, 8, 16].into_iter().filter(|&bytes| i128::from(bytes) <= mergeable);
        let wider = widths.filter_map(|bytes| access.widened(bytes));
        (
            issue.warp,
            std::iter::once(access.clone()).chain(wider).min_by_key(WarpAccess::degree).unwrap_or(access),
        )
    };
    Ok(issues.into_iter().map(best).collect())
}

/// The records near enough to `record` for a compiler to merge their accesses with its own.
fn around<'a>(record: &Record, records: &'a [Arc<Record>]) -> &'a [Arc<Record>] {
    let own = records.iter().position(|other| std::ptr::eq(&**other, record));
    own.map_or(records, |at| &records[at.saturating_sub(MERGE_REACH)..records.len().min(at + MERGE_REACH)])
}

/// The widest vector that a thread's share is made of.
fn consecutive_bytes(stream: &Stream) -> i128 {
    let (layout, bits) = (stream.tensor.layout(), stream.element_bits());
    let run = 1 << vector::run(layout).0.trailing_zeros().min(8);
    let by_layout = layout.swizzled().map_or(run, |outer| run.min(1 << outer.swizzle.base()));
    let by_pointer =
        stream.tensor.pointer().and_then(|pointer| pointer.swizzle).map_or(16, |swizzle| 1 << swizzle.base());
    (by_layout * bits / 8).min(by_pointer)
}

/// The widest vector around the element of `issue` all of which the same thread also touches, on
/// other lines or in other turns of a loop.
fn neighbouring_bytes(stream: &Stream, end: End, issue: &Issue, records: &[Arc<Record>]) -> i128 {
    let Some(own) = stream.share(&issue.at).map(|share| share.address(0)) else { return 1 };
    let loops: Vec<Input> =
        stream.inputs().into_iter().filter(|input| input.kind() == InputKind::Loop).collect();
    let turns = loops.iter().flat_map(|input| {
        (0..16)
            .filter(|&turn| input.range().contains(turn))
            .map(move |turn| issue.at.clone().with(input, turn))
    });
    let turns: Vec<_> = turns.chain([issue.at.clone()]).collect();
    let mut touched = Vec::new();
    for record in records {
        if let Obligation::Transfer(other) = &record.obligation
            && matches!(other.kind, TransferKind::Element)
            && let Some(tensor) = other.tensor(end).filter(|tensor| tensor.root() == stream.tensor.root())
        {
            let other = Stream { tensor: tensor.clone(), instruction: stream.instruction };
            touched.extend(turns.iter().filter_map(|at| Some(other.share(at)?.address(0))));
        }
    }
    let step = stream.instruction.bytes() as usize;
    let is_whole = |&bytes: &i128| {
        (0..bytes).step_by(step).all(|at| touched.contains(&(own - own.rem_euclid(bytes) + at)))
    };
    [16, 8, 4, 2].into_iter().find(is_whole).unwrap_or(1)
}
