//! What one access costs: its width, the sectors of global memory that a warp touches, and its bank conflicts.

use std::sync::Arc;

use crate::eval::{Obligation, Record};
use crate::hardware::banks::{Instruction, WarpAccess};
use crate::hardware::stream::{Crowd, Stream, Undetermined, is_open};
use crate::hardware::{TransferKind, Transport};
use crate::rules::Pattern;
use crate::view::AddressSpace;

pub(super) struct Sectors {
    pub(super) instruction: Instruction,
    pub(super) touched: usize,
    /// The fewest that could hold the data.
    pub(super) needed: usize,
    /// Whether run-time strides were taken to be large and aligned.
    pub(super) is_assumed: bool,
}

#[derive(Default)]
pub(super) struct Costs {
    /// What a lane names in one instruction, in bits and in elements. `None` where a copy engine moves the data.
    pub(super) width: Option<(u32, i128)>,
    /// One for each end in global memory.
    pub(super) sectors: Vec<Result<Sectors, Undetermined>>,
    /// The worst instruction at each end in shared memory.
    pub(super) banks: Vec<Result<WarpAccess, Undetermined>>,
}

/// The ends of an access at which threads name addresses.
pub(super) fn streams(record: &Record) -> Vec<Stream> {
    match &record.obligation {
        Obligation::Transfer(transfer) => transfer.streams().map(|(_, stream)| stream).collect(),
        Obligation::GlobalElement(stream) => vec![stream.clone()],
        _ => Vec::new(),
    }
}

pub(super) fn is_global(stream: &Stream) -> bool {
    stream.tensor.pointer().is_some_and(|pointer| match pointer.space {
        AddressSpace::Generic => !pointer.allocation.is_declared_array,
        space => space == AddressSpace::Global,
    })
}

impl Costs {
    /// That of its worst known conflict.
    pub(super) fn degree(&self) -> Option<u32> {
        self.banks.iter().flatten().map(WarpAccess::degree).max()
    }

    /// The sectors that a warp touches for nothing.
    pub(super) fn waste(&self) -> usize {
        self.sectors.iter().flatten().map(|it| it.touched.saturating_sub(it.needed)).sum()
    }

    pub(super) fn of(record: &Record, records: &[Arc<Record>]) -> Costs {
        let streams = streams(record);
        let Some(first) = streams.first() else { return Costs::default() };
        let bits = match &record.obligation {
            Obligation::Transfer(transfer) if !matches!(transfer.kind, TransferKind::Element) => {
                if let Transport::Vector(bits) = transfer.transport {
                    bits
                } else {
                    128
                }
            }
            _ => first.element_bits() as u32,
        };
        let guards = record.conditions();
        let sectors = |stream: &Stream| {
            let counted = stream.sectors(Crowd { block: record.block(), guards: &guards }).transpose()?;
            let is_assumed = stream.inputs().iter().any(is_open);
            Some(counted.map(|(touched, needed)| Sectors {
                instruction: stream.instruction,
                touched,
                needed,
                is_assumed,
            }))
        };
        Costs {
            width: Some((bits, (i128::from(bits) / first.element_bits()).max(1))),
            // A 256-bit access is judged as two halves, which says nothing of its sectors.
            sectors: streams
                .iter()
                .filter(|stream| is_global(stream) && bits <= 128)
                .filter_map(sectors)
                .collect(),
            banks: Pattern::all(record, records).into_iter().map(|pattern| Ok(pattern?.worst)).collect(),
        }
    }
}
