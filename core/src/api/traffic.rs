//! What one instance moves: its buffers, and the copies and MMAs between them.
//!
//! The records of a job are many, since loops are unrolled and helpers are called often. Here all that go from one
//! buffer to another by the same instruction are one move.

use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;

use super::places::Places;
use crate::eval::{AccessKind, Bound, Obligation, Record, TileAccess};
use crate::hardware::banks::Instruction;
use crate::hardware::{End, Memory, TiledMma, Transfer, TransferKind, Transport};
use crate::instances::JobResult;
use crate::scene::views::Stage;
use crate::view::{AddressSpace, Tensor};

pub(super) enum Content<'a> {
    /// The tensor that was first laid over it.
    Tensor(Tensor),
    /// What a kernel of tiles was given a pointer to.
    Memory(&'a Memory),
    /// Values that are in no tensor, such as what one line loads.
    Values(&'a Record),
    /// The MMA, and the accumulator that tells one product from another.
    Mma(Option<&'a TiledMma>, usize),
}

pub(super) struct Buffer<'a> {
    pub(super) stage: Stage,
    pub(super) content: Content<'a>,
    /// The first record that touches it.
    pub(super) record: &'a Record,
    is_written: bool,
}

pub(super) struct Traffic<'a> {
    pub(super) buffers: Vec<Buffer<'a>>,
    /// By their two buffers and their instruction, in the order of the code. Each has a record for each place.
    pub(super) moves: IndexMap<([usize; 2], String), Vec<&'a Arc<Record>>>,
    places: &'a Places,
    handovers: Vec<(&'a Record, &'a [Tensor; 2])>,
}

impl<'a> Traffic<'a> {
    pub(super) fn of(job: &'a JobResult, places: &'a Places) -> Self {
        let mut traffic =
            Traffic { buffers: Vec::new(), moves: IndexMap::new(), places, handovers: Vec::new() };
        for record in job.transfers.iter() {
            match &record.obligation {
                Obligation::Transfer(transfer) => traffic.transfer(transfer, record),
                Obligation::TileAccess(access) => traffic.tile_access(access, record),
                Obligation::GlobalElement(stream) => {
                    let is_store = matches!(stream.instruction, Instruction::Store(_));
                    let mut ends = [traffic.tensor(&stream.tensor, is_store, record), traffic.values(record)];
                    ends.rotate_left(is_store.into());
                    traffic.add(ends, if is_store { "store" } else { "load" }, record);
                }
                Obligation::Handover(ends) => traffic.handovers.push((record, ends)),
                Obligation::Product(product) => {
                    let [a, b, c] = &product.operands;
                    let [a, b] = [a, b].map(|operand| {
                        let described =
                            traffic.handovers.iter().find(|(_, [_, it])| share_memory(it, operand));
                        let described = described.map(|(_, [tile, _])| tile);
                        let tile = described.filter(|tile| tile.space() == Some(AddressSpace::Shared));
                        traffic.tensor(tile.unwrap_or(operand), false, record)
                    });
                    let c = traffic.tensor(c, true, record);
                    let is_same = |own: &Buffer| matches!(own.content, Content::Mma(_, own) if own == c);
                    let mma = traffic.buffers.iter().position(is_same).unwrap_or_else(|| {
                        traffic.push(Stage::Mma, Content::Mma(product.mma.as_deref(), c), record)
                    });
                    for (ends, name) in [([a, mma], "A"), ([b, mma], "B"), ([mma, c], "C")] {
                        traffic.add(ends, name, record);
                    }
                }
                _ => {}
            }
        }
        traffic
    }

    fn transfer(&mut self, transfer: &Transfer, record: &'a Arc<Record>) {
        let ends = [End::Source, End::Destination].map(|end| match transfer.tensor(end) {
            Some(tensor) => self.tensor(tensor, end == End::Destination, record),
            None => self.values(record),
        });
        let name = match (&transfer.kind, transfer.transport) {
            (_, Transport::LoadMatrix(count)) => Instruction::LoadMatrix(count).to_string(),
            (_, Transport::StoreMatrix(count)) => Instruction::StoreMatrix(count).to_string(),
            (TransferKind::Atom(name), _) => name.to_string(),
            (TransferKind::Automatic(_), _) => "copy".into(),
            _ if transfer.source.is_some() => "load".into(),
            _ => "store".into(),
        };
        match ends.map(|end| self.buffers[end].stage) {
            [Stage::Registers, Stage::Registers] => {}
            [from, to] if from == to => {
                let between = self.values(record);
                self.add([ends[0], between], &name, record);
                self.add([between, ends[1]], &name, record);
            }
            _ => self.add(ends, &name, record),
        }
    }

    fn tile_access(&mut self, access: &'a TileAccess, record: &'a Arc<Record>) {
        let is_same =
            |own: &Buffer| matches!(own.content, Content::Memory(own) if own.name == access.memory.name);
        let known = self.buffers.iter().position(is_same);
        let memory =
            known.unwrap_or_else(|| self.push(Stage::Global, Content::Memory(&access.memory), record));
        let block = self.values(record);
        match access.kind {
            AccessKind::Read => self.add([memory, block], "load", record),
            AccessKind::Write => self.add([block, memory], "store", record),
            AccessKind::Atomic => self.add([block, memory], "atomic", record),
        }
    }

    fn add(&mut self, ends: [usize; 2], name: &str, record: &'a Arc<Record>) {
        let records = self.moves.entry((ends, name.to_owned())).or_default();
        if records.iter().all(|other| (other.span, &other.calls) != (record.span, &record.calls)) {
            records.push(record);
        }
    }

    fn push(&mut self, stage: Stage, content: Content<'a>, record: &'a Record) -> usize {
        self.buffers.push(Buffer { stage, content, record, is_written: false });
        self.buffers.len() - 1
    }

    /// What a line loads and what it stores are taken to be the same values.
    fn values(&mut self, record: &'a Record) -> usize {
        let handed =
            self.handovers.iter().rfind(|(own, _)| own.span == record.span).map(|(_, [from, _])| from);
        if let Some(from) = handed.filter(|from| from.space() == Some(AddressSpace::Register)) {
            return self.tensor(from, false, record);
        }
        let line = |record: &Record| self.places.of(record).map(|place| place.start().line);
        let own = line(record);
        let is_same = |other: &Buffer| matches!(other.content, Content::Values(other) if line(other) == own);
        let known = self.buffers.iter().position(is_same);
        known.unwrap_or_else(|| self.push(Stage::Registers, Content::Values(record), record))
    }

    fn tensor(&mut self, tensor: &Tensor, is_write: bool, record: &'a Record) -> usize {
        let root = tensor.root();
        let stage = match root.space() {
            Some(AddressSpace::Shared) => Stage::Shared,
            Some(AddressSpace::Register) => Stage::Registers,
            Some(AddressSpace::Tensor) => Stage::TensorMemory,
            Some(AddressSpace::Generic)
                if root.pointer().is_some_and(|it| it.allocation.is_declared_array) =>
            {
                Stage::Registers
            }
            // TMA names global memory by coordinates.
            _ => Stage::Global,
        };
        let find = |is_wanted: &dyn Fn(&Buffer, &Tensor) -> bool| {
            self.buffers.iter().rposition(|own| {
                matches!(&own.content, Content::Tensor(other) if own.stage == stage && is_wanted(own, other))
            })
        };
        // One allocation of shared or tensor memory holds many tiles, and a tile is often read under another view.
        let known = match bytes_of(root).filter(|_| matches!(stage, Stage::Shared | Stage::TensorMemory)) {
            // Each turn of an unrolled loop has registers of its own.
            None if stage == Stage::Registers => find(&|_, other| {
                let is_alike = root.origin().is_some()
                    && (other.origin(), other.layout()) == (root.origin(), root.layout());
                share_memory(other, root) || is_alike && other.element() == root.element()
            }),
            // And it may compute a pointer of its own.
            None => find(&|own, other| {
                let is_same_place = (own.record.span, &own.record.calls) == (record.span, &record.calls);
                let is_alike =
                    root.origin().is_some() && other.origin() == root.origin() && own.is_written == is_write;
                share_memory(other, root) || is_same_place && is_alike
            }),
            Some(bytes) => find(&|_, other| other == root && other.origin() == root.origin()).or_else(|| {
                find(&|own, other| {
                    let holds_it = bytes_of(other).is_some_and(|theirs| theirs.contains(&bytes.start));
                    !is_write && own.is_written && share_memory(other, root) && holds_it
                })
            }),
        };
        let at = known.unwrap_or_else(|| self.push(stage, Content::Tensor(root.clone()), record));
        self.buffers[at].is_written |= is_write;
        at
    }
}

/// Tensors of coordinates have no memory, and share it only with themselves.
pub(super) fn share_memory(one: &Tensor, other: &Tensor) -> bool {
    match one.pointer().zip(other.pointer()) {
        Some((one, other)) => Arc::ptr_eq(&one.allocation, &other.allocation),
        None => one.root() == other.root() && one.root().origin() == other.root().origin(),
    }
}

/// The bytes of its allocation that a tile takes. A row of an array, or the element at a pointer, is no tile.
pub(super) fn bytes_of(root: &Tensor) -> Option<Range<i128>> {
    if root.pointer()?.row_length.is_some() || root.layout().size().known()? < 2 {
        return None;
    }
    let bytes = root.bytes_touched()?;
    Some(bytes.start.0.known()?..bytes.end.0.known()?)
}

impl Buffer<'_> {
    /// The first name that the code gives it.
    pub(super) fn binding<'b>(&self, bindings: &'b [Bound]) -> Option<&'b Bound> {
        let tensors = || {
            bindings.iter().filter_map(|bound| match &bound.value {
                Ok(Obligation::Tensor(tensor)) => Some((bound, tensor)),
                _ => None,
            })
        };
        match &self.content {
            Content::Tensor(root) => {
                let is_tile =
                    matches!(self.stage, Stage::Shared | Stage::TensorMemory) && bytes_of(root).is_some();
                let is_own = |other: &Tensor| other.root() == root && other.origin() == root.origin();
                let mut own =
                    tensors().filter(|(_, it)| if is_tile { is_own(it) } else { share_memory(it, root) });
                // A helper's name for what it makes says less than its caller's.
                let file = self.record.calls.first().unwrap_or(&self.record.span).file;
                let beside_kernel = own.clone().find(|(bound, _)| bound.span.file == file);
                beside_kernel.or_else(|| own.next()).map(|(bound, _)| bound)
            }
            Content::Values(record) => {
                let is_result = |bound: &&Bound| !bound.is_parameter && bound.statement.contains(record.span);
                bindings.iter().find(is_result)
            }
            Content::Mma(mma, _) => bindings.iter().find(|bound| match &bound.value {
                Ok(Obligation::Tiling(crate::hardware::Tiling::Mma(own))) => Some(&**own) == *mma,
                _ => false,
            }),
            Content::Memory(_) => None,
        }
    }
}
