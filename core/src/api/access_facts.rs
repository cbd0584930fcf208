//! What a hover says about a copy, another memory access, or a tiling.

use std::sync::Arc;

use super::Fact;
use super::costs::{Costs, Sectors};
use super::facts::fact;
use crate::eval::{Obligation, Record};
use crate::hardware::vector::Vector;
use crate::hardware::{Tiling, Transfer, TransferKind, Transport};
use crate::layout::{Dialect, Spell};

pub(super) fn of_access(record: &Record, records: &[Arc<Record>]) -> Vec<Fact> {
    let Costs { width, sectors, banks } = Costs::of(record, records);
    let mut facts = Vec::new();
    if let Obligation::Transfer(transfer) = &record.obligation {
        if let TransferKind::Atom(name) = &transfer.kind {
            facts.push(fact("instruction", &**name));
        }
        let width = width.filter(|_| !matches!(transfer.kind, TransferKind::Element));
        facts.extend(width.map(|width| fact("vector width", width_in_words(transfer, width))));
    }
    facts.extend(sectors.into_iter().map(|sectors| {
        let text = sectors.map(|Sectors { instruction, touched, needed, is_assumed }| {
            let assumed = if is_assumed { ", if run-time strides are large and aligned" } else { "" };
            match touched <= needed {
                true => format!("{touched} for each {instruction}, the fewest possible{assumed}"),
                false => format!("{touched} for each {instruction}, where {needed} would do{assumed}"),
            }
        });
        fact("sectors per warp", text.unwrap_or_else(|reason| format!("not determined: {reason}")))
    }));
    facts.extend(banks.into_iter().map(|worst| {
        let text = worst.map(|worst| match worst.degree() {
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

fn width_in_words(transfer: &Transfer, (bits, count): (u32, i128)) -> String {
    let text = format!("{bits} bits, {count} element{}", if count == 1 { "" } else { "s" });
    match (&transfer.kind, transfer.transport, transfer.streams().next()) {
        (TransferKind::Automatic(Vector { limit: Some(limit), .. }), ..) => format!("{text}: {limit}"),
        (_, Transport::LoadMatrix(_) | Transport::StoreMatrix(_), Some((_, stream))) => {
            format!("{text} a row, by {}", stream.instruction)
        }
        _ => text,
    }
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
