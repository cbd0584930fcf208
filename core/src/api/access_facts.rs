//! What a hover says about a copy, another memory access, or a tiling.

use std::sync::Arc;

use super::Fact;
use super::facts::fact;
use crate::eval::Record;
use crate::hardware::stream::Crowd;
use crate::hardware::{Tiling, Transfer, TransferKind, Transport};
use crate::layout::{Dialect, Spell};
use crate::rules::Pattern;
use crate::view::AddressSpace;

pub(super) fn of_transfer(transfer: &Transfer, record: &Record, records: &[Arc<Record>]) -> Vec<Fact> {
    let mut facts = Vec::new();
    if let TransferKind::Atom(name) = &transfer.kind {
        facts.push(fact("instruction", &**name));
    }
    if let Some((_, stream)) =
        transfer.streams().next().filter(|_| !matches!(transfer.kind, TransferKind::Element))
    {
        let bits = if let Transport::Vector(bits) = transfer.transport { bits } else { 128 };
        let count = (i128::from(bits) / stream.element_bits()).max(1);
        let mut text = format!("{bits} bits, {count} element{}", if count == 1 { "" } else { "s" });
        match (&transfer.kind, transfer.transport) {
            (TransferKind::Automatic(vector), _) => {
                text.extend(vector.limit.iter().map(|limit| format!(": {limit}")))
            }
            (_, Transport::LoadMatrix(_) | Transport::StoreMatrix(_)) => {
                text += &format!(" a row, by {}", stream.instruction)
            }
            _ => {}
        }
        facts.push(fact("vector width", text));
    }
    let guards = record.conditions();
    // A 256-bit access is judged as two halves, which says nothing of its sectors.
    let is_split = matches!(transfer.transport, Transport::Vector(129..));
    for (_, stream) in transfer
        .streams()
        .filter(|(_, stream)| stream.tensor.space() == Some(AddressSpace::Global) && !is_split)
    {
        let assumed = if stream.inputs().iter().any(crate::hardware::stream::is_open) {
            ", if run-time strides are large and aligned"
        } else {
            ""
        };
        let text = match stream.sectors(Crowd { block: record.block(), guards: &guards }) {
            Ok(Some((used, fewest))) if used <= fewest => {
                format!("{used} for each {}, the fewest possible{assumed}", stream.instruction)
            }
            Ok(Some((used, fewest))) => {
                format!("{used} for each {}, where {fewest} would do{assumed}", stream.instruction)
            }
            Ok(None) => continue,
            Err(reason) => format!("not determined: {reason}"),
        };
        facts.push(fact("sectors per warp", text));
    }
    facts.extend(Pattern::all(record, records).into_iter().map(|pattern| {
        let text = pattern.map(|Pattern { worst, .. }| match worst.degree() {
            0 | 1 => format!("none in the {}", worst.instruction),
            degree => {
                let (taken, ideal) = (worst.wavefronts(), worst.ideal_wavefronts());
                format!(
                    "{degree}-way in the {}: {taken} wavefronts where {ideal} would do",
                    worst.instruction
                )
            }
        });
        fact("bank conflicts", text.unwrap_or_else(|reason| format!("not determined: {reason}")))
    }));
    facts
}

pub(super) fn of_tiling(tiling: &Tiling, dialect: Dialect) -> Vec<Fact> {
    match tiling {
        Tiling::Copy(copy) => vec![
            fact("instruction", &*copy.atom.op.name),
            fact("tile", copy.tile_shape().display(dialect).to_string()),
            fact("threads", copy.threads().to_string()),
            fact("thread-value layout", copy.tv.display(dialect).to_string()),
        ],
        Tiling::Mma(mma) => vec![
            fact("instruction", &*mma.atom.name),
            fact("tile", [0, 1, 2].map(|mode| mma.tile_size(mode).to_string()).join("x")),
            fact("threads", mma.threads.display(dialect).to_string()),
        ],
    }
}
