//! Playing a script for one block.

use std::mem::{Discriminant, discriminant};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::addresses::Addresses;
use super::journey::Passage;
use super::late::Running;
use super::memory::{Content, MAX_BYTES, Registers, cell_sizes, key_of};
use super::order::{Order, Stamp};
use super::sample::Crowd;
use super::shared::Buffer;
use super::views::Views;
use super::{
    Action, Fault, Lack, Operand, Predicate, Sample, Script, Spot, Synchronisation, Timing, Touch, Turn,
};
use crate::num::Int;
use crate::source::Span;
use crate::view::AddressSpace;

/// One thread's part of an asynchronous copy that has not landed.
pub(super) struct Flight {
    pub(super) event: u32,
    pub(super) thread: u16,
    /// Its `cp.async` group. TMA has none.
    pub(super) group: Option<u32>,
    pub(super) buffer: usize,
    pub(super) bytes: Vec<i64>,
}

/// The memory that an operand lies in, by the key of its allocation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Home {
    Global,
    Shared(usize),
    Registers(usize),
}

/// An operand whose addresses are known.
pub(super) struct Located {
    pub(super) home: Home,
    pub(super) view: u16,
    pub(super) addresses: Addresses,
}

pub(crate) struct Table<'a> {
    pub(super) script: &'a Script,
    pub(super) sample: Sample,
    pub(super) order: Order,
    pub(super) views: Views,
    pub(super) shared: FxHashMap<usize, Buffer>,
    pub(super) registers: FxHashMap<usize, Registers>,
    cell_sizes: FxHashMap<usize, i64>,
    pub(super) fragments: super::multiply::Fragments,
    pub(super) flights: Vec<Flight>,
    pub(super) running: Vec<Running<'a>>,
    /// How many groups of `cp.async` each thread has ended.
    pub(super) groups: Vec<u32>,
    /// Those of each event. A condition that is not known leaves an event in doubt, unless it is the same for all
    /// its threads: it comes from the host, or they meet or take turns at a pipeline under it.
    pub(super) crowds: Vec<Crowd>,
    common_doubts: FxHashSet<u64>,
    /// Set once some threads have synchronised without the others. The script has their branches one after the
    /// other, so a cell may then hold another tile than it does when it is really read.
    pub(super) is_specialised: bool,
    /// Whether code that is not followed may have written anywhere in shared memory.
    pub(super) has_blind_writes: bool,
    /// The first read by each event of a cell that had not been written.
    pub(super) early_reads: Vec<(usize, u16, usize, i64)>,
    /// The first cell that each event reads from a buffer. Both have the event, the thread, the buffer and the byte.
    pub(super) first_reads: Vec<(usize, u16, usize, i64)>,
    faults: Vec<Fault>,
    reported: FxHashSet<(Span, Discriminant<Fault>)>,
    pub(super) watcher: Option<&'a mut dyn FnMut(Passage)>,
}

impl<'a> Table<'a> {
    pub(crate) fn new(script: &'a Script, mut sample: Sample) -> Table<'a> {
        let mut crowds: Vec<Crowd> = Vec::new();
        for alike in script.events.chunk_by(|a, b| Arc::ptr_eq(&a.conditions, &b.conditions)) {
            crowds.extend(std::iter::repeat_n(sample.crowd(&*alike[0].conditions), alike.len()));
        }
        let meetings = script.events.iter().zip(&crowds);
        let meetings = meetings.filter(|(event, _)| {
            use Synchronisation::{Block, Named, Stage};
            matches!(
                event.action,
                Action::Synchronise(Block | Named(_) | Stage(Turn::Acquire | Turn::Wait | Turn::Release, _))
            )
        });
        let mut common_doubts: FxHashSet<u64> =
            meetings.flat_map(|(_, crowd)| crowd.doubts.iter().copied()).collect();
        let conditions = script
            .events
            .chunk_by(|a, b| Arc::ptr_eq(&a.conditions, &b.conditions))
            .flat_map(|it| &*it[0].conditions);
        common_doubts.extend(conditions.filter(|it| sample.is_up_to_the_host(it)).map(Int::key));
        Table {
            script,
            order: Order::new(sample.threads()),
            groups: vec![0; sample.threads()],
            sample,
            views: Views::default(),
            shared: FxHashMap::default(),
            registers: FxHashMap::default(),
            cell_sizes: cell_sizes(script),
            fragments: FxHashMap::default(),
            flights: Vec::new(),
            running: Vec::new(),
            common_doubts,
            crowds,
            is_specialised: false,
            has_blind_writes: false,
            early_reads: Vec::new(),
            first_reads: Vec::new(),
            faults: Vec::new(),
            reported: FxHashSet::default(),
            watcher: None,
        }
    }

    /// The faults of the block. If it `writes_whole_tiles`, no size keeps it from writing part of what it reads.
    pub(crate) fn faults(mut self, writes_whole_tiles: bool) -> Vec<Fault> {
        self.play();
        self.check_stages();
        if self.is_specialised && !self.has_blind_writes {
            self.check_handovers();
        }
        if writes_whole_tiles && !self.has_blind_writes {
            self.find_unwritten();
        }
        self.faults
    }

    pub(super) fn play(&mut self) {
        let mut last_certain = None;
        for (at, event) in self.script.events.iter().enumerate() {
            let threads = self.crowds[at].threads.clone();
            if threads.is_empty() {
                continue;
            }
            if self.is_certain(at)
                && let Some(last) = last_certain.replace(at)
                && !self.crowds[at].doubts.starts_with(&self.crowds[last].doubts)
            {
                // The branch that has ended may not have been taken.
                self.shared.values_mut().for_each(Buffer::blur);
                self.registers.values_mut().for_each(Registers::keep_only_products);
            }
            let is_masked =
                matches!(&event.action, Action::Move(moved) if !matches!(moved.predicate, Predicate::None));
            // A predicate may keep a tile of global memory inside, but is no reason to name a stage that is not there.
            for operand in event.operands().filter(|it| !is_masked || it.space() == AddressSpace::Shared) {
                self.check_slices(at, operand, &threads);
            }
            match &event.action {
                Action::Move(moved) => self.play_move(at, moved, &threads),
                Action::Multiply(product) => self.multiply(at, product, &threads),
                Action::Synchronise(how) => self.synchronise(how, &threads),
                Action::Lose(Some(allocation)) => self.lose(key_of(allocation)),
                Action::Lose(None) => self.lose_shared(),
                Action::Fill(_) | Action::Private => {}
            }
            self.start(at, threads[0]);
        }
    }

    fn check_slices(&mut self, event: usize, operand: &Operand, threads: &[u16]) {
        // Sizes that were made up may have steered the play here.
        let is_shown =
            self.is_certain(event) && self.crowds[event].doubts.is_empty() && !self.sample.has_guessed;
        for pick in operand.tensor.picks().iter().filter(|_| is_shown) {
            let (index, extent) = (self.sample.column(&pick.index), self.sample.column(&pick.extent));
            let distinct = if index.is_uniform() && extent.is_uniform() { &threads[..1] } else { threads };
            let outside = distinct.iter().find_map(|&thread| {
                let (index, extent) = (index.get(thread.into())?, extent.get(thread.into())?);
                (!(0..extent).contains(&index)).then_some((thread, index, extent))
            });
            if let Some((thread, index, extent)) = outside {
                self.report(Fault::Outside {
                    span: self.script.events[event].span,
                    thread,
                    pick: pick.clone(),
                    index,
                    extent,
                });
            }
        }
    }

    /// Whether the threads of its crowd really run an event.
    pub(super) fn is_certain(&self, event: usize) -> bool {
        !self.script.events[event].is_doubtful
            && self.crowds[event].doubts.iter().all(|doubt| self.common_doubts.contains(doubt))
    }

    /// Whether one call can run both events: they do not lie on two sides of a branch.
    pub(super) fn run_together(&self, first: usize, second: usize) -> bool {
        let (first, second) = (&self.crowds[first].doubts, &self.crowds[second].doubts);
        first.starts_with(second) || second.starts_with(first)
    }

    fn synchronise(&mut self, how: &Synchronisation, threads: &[u16]) {
        let takes_part = |thread: u16| threads.binary_search(&thread).is_ok();
        self.finish(how, threads);
        match how {
            Synchronisation::Block => self.order.meet(threads, |_| Some(0)),
            Synchronisation::Named(name) => {
                let name = self.sample.column(name);
                self.order.meet(threads, |thread| name.get(thread.into()));
            }
            Synchronisation::Warp | Synchronisation::CommitProducts => self.order.meet_in_warps(threads),
            Synchronisation::CommitStores | Synchronisation::WaitForStores(_) => {}
            Synchronisation::Commit => {
                threads.iter().for_each(|&thread| self.groups[usize::from(thread)] += 1)
            }
            Synchronisation::WaitForGroups(left) => {
                let ended = self.groups.clone();
                self.land(|flight| {
                    takes_part(flight.thread)
                        && flight.group.is_some_and(|group| {
                            group.saturating_add(*left) < ended[usize::from(flight.thread)]
                        })
                });
            }
            Synchronisation::Unknown
            | Synchronisation::WaitForBarrier
            | Synchronisation::Stage(..)
            | Synchronisation::WaitForProducts(_) => {
                self.land(|flight| flight.group.is_none() || takes_part(flight.thread));
                self.order.meet(threads, |_| None);
            }
        }
        self.is_specialised |= how.may_wait() && threads.len() < self.sample.threads();
    }

    /// From now on these copies are writes like any other, by the thread that waited for them.
    fn land(&mut self, has_landed: impl Fn(&Flight) -> bool) {
        for flight in self.flights.extract_if(.., |flight| has_landed(flight)) {
            let Some(buffer) = self.shared.get_mut(&flight.buffer) else { continue };
            let stamp = match flight.group {
                Some(_) => self.order.stamp(flight.event as usize, flight.thread),
                None => Stamp::before_all(flight.event, flight.thread),
            };
            for byte in flight.bytes {
                if let Some(write) =
                    buffer.at(byte).write.as_mut().filter(|it| it.stamp.event == flight.event)
                {
                    (write.stamp, write.timing) = (stamp, Timing::AtOnce);
                    write.joint = write.joint.map(|_| Lack::Barrier);
                }
            }
        }
    }

    pub(super) fn lose(&mut self, key: usize) {
        if let Some(registers) = self.registers.get_mut(&key) {
            registers.forget();
        } else {
            let buffer = self.buffer(key);
            buffer.is_written_blindly = true;
            buffer.blur();
        }
    }

    pub(super) fn lose_shared(&mut self) {
        self.has_blind_writes = true;
        self.shared.values_mut().for_each(Buffer::blur);
    }

    pub(super) fn buffer(&mut self, key: usize) -> &mut Buffer {
        self.shared.entry(key).or_insert_with(|| Buffer::new(self.cell_sizes.get(&key).copied().unwrap_or(1)))
    }

    /// `None` if it is not known where some element lies.
    pub(super) fn locate(&mut self, operand: &Operand, threads: &[u16]) -> Option<Located> {
        let addresses = Addresses::new(&operand.tensor, threads, &mut self.sample)?;
        let home = match operand.space() {
            AddressSpace::Global => Home::Global,
            // Sizes that were made up may overlap where real ones do not.
            _ if addresses.is_guess => return None,
            AddressSpace::Shared => {
                let key = key_of(operand.allocation()?);
                let (least, most) = (*addresses.all().iter().min()?, *addresses.all().iter().max()?);
                let size = operand.allocation()?.size.as_ref().and_then(|size| size.0.known());
                // What lies outside is another rule's fault.
                if least < 0 || i128::from(most) >= size.unwrap_or(i128::MAX).min(MAX_BYTES.into()) {
                    return None;
                }
                self.buffer(key).reserve(most + addresses.width);
                Home::Shared(key)
            }
            AddressSpace::Register => {
                let (key, threads) = (key_of(operand.allocation()?), self.sample.threads());
                let size = *self.cell_sizes.get(&key)?;
                self.shared.remove(&key);
                self.registers.entry(key).or_insert_with(|| Registers::new(size, threads));
                Home::Registers(key)
            }
            AddressSpace::Generic | AddressSpace::Tensor => return None,
        };
        Some(Located { home, view: self.views.number(&operand.tensor, &mut self.sample), addresses })
    }

    pub(super) fn spot(&self, view: u16, byte: i64) -> Spot {
        self.views[view].spot(self.script, byte)
    }

    /// The operand by which an event reads or writes `home`.
    pub(super) fn operand(&self, event: usize, is_write: bool, key: Option<usize>) -> Option<&'a Operand> {
        let event = &self.script.events[event];
        match &event.action {
            Action::Move(moved) if is_write => moved.to.as_ref(),
            _ => event.operands().find(|operand| operand.allocation().map(key_of) == key),
        }
    }

    pub(super) fn touch(&mut self, operand: &Operand, is_write: bool, thread: u16, byte: i64) -> Touch {
        let view = self.views.number(&operand.tensor, &mut self.sample);
        let axes = self.sample.block.iter().rposition(|&size| size > 1).unwrap_or(0) + 1;
        Touch {
            span: operand.span,
            thread: self.sample.thread_index(thread.into())[..axes].to_vec(),
            is_write,
            spot: self.spot(view, byte),
        }
    }

    pub(super) fn report(&mut self, fault: Fault) {
        if self.reported.insert((fault.span(), discriminant(&fault))) {
            self.faults.push(fault);
        }
    }

    /// Reports the reads of cells that nothing writes, in buffers that are otherwise written.
    fn find_unwritten(&mut self) {
        let mut done = FxHashSet::default();
        for (event, thread, key, byte) in std::mem::take(&mut self.early_reads) {
            let buffer = self.buffer(key);
            if buffer.is_partly_followed || buffer.at(byte).first_write.is_some() || !done.insert(key) {
                continue;
            }
            let size = buffer.cell_size();
            let written = || {
                (0..).zip(&buffer.cells).filter_map(|(at, cell)| Some((at * size, cell, cell.write?.stamp)))
            };
            let is_followed = |cell: &super::shared::Cell| !matches!(cell.content, Content::Constant(_));
            let unread = written()
                .find(|(_, cell, _)| !buffer.is_read_blindly && !cell.is_ever_read && is_followed(cell));
            let Some((place, _, stamp)) = unread.or_else(|| written().next()) else { continue };
            let (is_unread, writer) = (unread.is_some(), stamp.event as usize);
            let (Some(read), Some(write)) =
                (self.operand(event, false, Some(key)), self.operand(writer, true, None))
            else {
                continue;
            };
            let unread = is_unread.then(|| self.touch(write, true, stamp.thread, place));
            let read = self.touch(read, false, thread, byte);
            self.report(Fault::Unwritten { read, write: write.span, unread });
        }
    }
}
