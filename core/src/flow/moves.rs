//! Playing a copy, a load or a store.

use super::journey::Passage;
use super::memory::{Content, Registers, key_of};
use super::order::{Stamp, WARP};
use super::sample::Column;
use super::shared::Clash;
use super::table::{Flight, Home, Located, Table};
use super::{Fault, Move, Operand, Predicate, Source, Timing};
use crate::hardware::{CopyAtom, End};
use crate::num::Assignment;
use crate::view::AddressSpace;

/// Which elements an access takes.
pub(super) enum Mask {
    All,
    Each(Vec<Column>),
    /// Perhaps any.
    Doubtful,
}

impl Mask {
    #[inline]
    fn takes(&self, thread: u16, value: usize, count: usize) -> Option<bool> {
        match self {
            Mask::All => Some(true),
            Mask::Each(runs) => runs[value * runs.len() / count].get(thread.into()).map(|holds| holds != 0),
            Mask::Doubtful => None,
        }
    }
}

/// What each thread has read, in order.
pub(super) struct Loaded {
    pub(super) count: usize,
    /// The bytes of each element, where a part of one is still that part of its source.
    width: Option<i64>,
    pub(super) contents: Vec<Content>,
}

impl Table<'_> {
    pub(super) fn play_move(&mut self, event: usize, moved: &Move, threads: &[u16]) {
        let issuers = self.issuers(moved, threads);
        let threads = issuers.as_deref().unwrap_or(threads);
        let mask = match &moved.predicate {
            _ if !self.is_certain(event) => Mask::Doubtful,
            Predicate::None => Mask::All,
            Predicate::Each(runs) => Mask::Each(runs.iter().map(|run| self.sample.column(run)).collect()),
            Predicate::Unknown => Mask::Doubtful,
        };
        if let Mask::All = mask {
            moved.read().into_iter().for_each(|from| self.check_running(event, from, false, threads));
            moved.to.iter().for_each(|to| self.check_running(event, to, true, threads));
        }
        // The lanes of a warp run such an instruction together.
        let together =
            |table: &mut Self| moved.exchange.iter().for_each(|_| table.order.meet_in_warps(threads));
        together(self);
        let is_wanted = moved.to.is_some() || self.watcher.is_some();
        let source = moved.read().filter(|read| is_wanted || read.space() == AddressSpace::Shared);
        let source = source.filter(|read| !self.is_blank(read));
        let mut loaded = source.and_then(|operand| self.read(event, operand, threads, &mask));
        if let Some(atom) = &moved.exchange {
            loaded = loaded.and_then(|loaded| exchanged(atom, &loaded, threads));
        }
        if let Some(operand) = &moved.to {
            let fill = if let Source::Constant(key) = moved.from {
                Content::Constant(key)
            } else {
                Content::Unknown
            };
            let is_lost = loaded.is_none() && source.is_some_and(|it| it.space() == AddressSpace::Global);
            if is_lost && self.watcher.is_some() {
                loaded = self.named_after(operand, threads);
            }
            if loaded.is_some() || fill != Content::Unknown || !self.is_blank(operand) {
                self.write(event, operand, threads, &mask, moved.timing, loaded.ok_or(fill));
            }
        }
        together(self);
    }

    /// The lanes of a warp that all name one box for TMA elect one to copy it.
    fn issuers(&mut self, moved: &Move, threads: &[u16]) -> Option<Vec<u16>> {
        let mut sides = moved.read().into_iter().chain(&moved.to);
        let tile = sides.find(|it| it.descriptor.is_some() && it.space() == AddressSpace::Shared)?;
        let start = self.sample.column(&tile.tensor.pointer()?.byte_offset()?.0);
        let alike =
            threads.chunk_by(|&a, &b| a / WARP == b / WARP && start.get(a.into()) == start.get(b.into()));
        Some(alike.map(|lanes| lanes[0]).collect())
    }

    /// Whether it is in registers of which nothing is known. Most moves of a large kernel are between such.
    fn is_blank(&self, operand: &Operand) -> bool {
        let registers = operand.allocation().and_then(|it| self.registers.get(&key_of(it)));
        operand.space() == AddressSpace::Register
            && self.watcher.is_none()
            && registers.is_none_or(Registers::is_blank)
    }

    /// What is loaded from places that are not known can still be followed from where it lands.
    fn named_after(&mut self, operand: &Operand, threads: &[u16]) -> Option<Loaded> {
        let Located { home: Home::Shared(_), view, addresses } = self.locate(operand, threads)? else {
            return None;
        };
        let contents = addresses.all().iter().map(|&byte| Content::Element { view, byte }).collect();
        Some(Loaded { count: addresses.count, width: Some(addresses.width), contents })
    }

    pub(super) fn read(
        &mut self,
        event: usize,
        operand: &Operand,
        threads: &[u16],
        mask: &Mask,
    ) -> Option<Loaded> {
        let Some(Located { home, view, addresses }) = self.locate(operand, threads) else {
            if let (AddressSpace::Shared, Some(allocation)) = (operand.space(), operand.allocation()) {
                self.buffer(key_of(allocation)).is_read_blindly = true;
            }
            return None;
        };
        let (count, width) = (addresses.count, addresses.width);
        let mut contents = Vec::with_capacity(addresses.all().len());
        let elements = || {
            threads.iter().enumerate().flat_map(|(at, &thread)| {
                addresses.of(at).iter().enumerate().map(move |(value, &byte)| (thread, value, byte))
            })
        };
        match home {
            Home::Global => {
                contents.extend(addresses.all().iter().map(|&byte| Content::Element { view, byte }))
            }
            Home::Registers(key) => {
                let registers = self.registers.get_mut(&key)?;
                registers.was_read |= matches!(self.script.events[event].action, super::Action::Move(_));
                contents.extend(elements().map(|(thread, _, byte)| registers.get(thread, byte)));
            }
            Home::Shared(key) => {
                let buffer = self.shared.get_mut(&key)?;
                let (mut clashes, mut contests, mut writes) = (Vec::new(), Vec::new(), Vec::new());
                let (size, mut early) = (buffer.cell_size() as usize, None);
                for (thread, value, start) in elements() {
                    contents.push(buffer.at(start).content);
                    let (takes, now) = (mask.takes(thread, value, count), self.order.stamp(event, thread));
                    for byte in (start..start + width).step_by(size).filter(|_| takes != Some(false)) {
                        let cell = buffer.at(byte);
                        cell.is_ever_read = true;
                        if takes.is_none() {
                            continue;
                        }
                        note(&mut clashes, cell.read(now), now, byte);
                        let Some(write) = cell.write else {
                            early = early.or(Some((event, thread, key, byte)));
                            continue;
                        };
                        let contest =
                            cell.contest.map(|(earlier, lack)| Clash { earlier, is_write: true, lack });
                        note(&mut contests, contest, write.stamp, byte);
                        let is_new = writes
                            .last()
                            .is_none_or(|(last, ..): &(Stamp, _, _)| last.event != write.stamp.event);
                        if is_new && !matches!(cell.content, Content::Constant(_)) && !cell.is_blurred {
                            writes.retain(|(other, ..)| other.event != write.stamp.event);
                            writes.push((write.stamp, thread, byte));
                        }
                    }
                }
                self.early_reads.extend(early);
                let first = elements().next().filter(|_| matches!(mask, Mask::All));
                self.first_reads.extend(first.map(|(thread, _, byte)| (event, thread, key, byte)));
                self.report_races(key, clashes, Some(operand), false);
                self.report_races(key, contests, None, true);
                for (write, thread, byte) in writes {
                    self.compare_views(write, event, operand, thread, byte);
                }
            }
        }
        if let Some(watcher) = &mut self.watcher {
            for ((thread, value, byte), &content) in elements().zip(&contents) {
                if mask.takes(thread, value, count) != Some(false) {
                    watcher(Passage {
                        event,
                        space: Some(operand.space()),
                        is_read: true,
                        view,
                        thread,
                        value,
                        byte,
                        content,
                    });
                }
            }
        }
        Some(Loaded { count, width: operand.tensor.element().map(|_| width), contents })
    }

    /// Writes what was loaded, or else one content to every element.
    fn write(
        &mut self,
        event: usize,
        operand: &Operand,
        threads: &[u16],
        mask: &Mask,
        timing: Timing,
        data: Result<Loaded, Content>,
    ) {
        let is_product = |content: &Content| matches!(content, Content::Product { .. });
        let has_products = data.as_ref().is_ok_and(|loaded| loaded.contents.iter().any(is_product));
        if operand.space() == AddressSpace::Global && !has_products && self.watcher.is_none() {
            return;
        }
        let Some(Located { home, view, addresses }) = self.locate(operand, threads) else {
            return operand.allocation().into_iter().for_each(|allocation| self.lose(key_of(allocation)));
        };
        let (count, width) = (addresses.count, addresses.width);
        let data =
            data.and_then(|loaded| if loaded.count == count { Ok(loaded) } else { Err(Content::Unknown) });
        let is_bitwise = data.as_ref().is_ok_and(|loaded| loaded.width == Some(width));
        let content = |at: usize, value: usize| {
            data.as_ref().map_or_else(|fill| *fill, |it| it.contents[at * count + value])
        };
        let elements = || {
            threads.iter().enumerate().flat_map(|(at, &thread)| {
                let element = move |(value, &byte)| {
                    (thread, value, byte, content(at, value), mask.takes(thread, value, count))
                };
                addresses.of(at).iter().enumerate().map(element).filter(|element| element.4 != Some(false))
            })
        };
        let part = |content: Content, bytes: i64| if is_bitwise { content.further(bytes) } else { content };
        match home {
            Home::Global if has_products => self.check_placement(
                operand,
                view,
                elements().map(|(thread, _, byte, content, _)| (thread, byte, content)),
            ),
            Home::Global => {}
            Home::Registers(key) => {
                let Some(registers) = self.registers.get_mut(&key) else { return };
                let size = registers.cell_size() as usize;
                for (thread, _, start, content, takes) in elements() {
                    let content = if takes.is_some() { content } else { Content::Unknown };
                    (0..width)
                        .step_by(size)
                        .for_each(|by| registers.set(thread, start + by, part(content, by)));
                }
            }
            Home::Shared(key) => {
                let Some(buffer) = self.shared.get_mut(&key) else { return };
                let (size, mut clashes) = (buffer.cell_size() as usize, Vec::new());
                for (thread, _, start, content, takes) in elements() {
                    let now = self.order.stamp(event, thread);
                    for by in (0..width).step_by(size) {
                        let cell = buffer.at(start + by);
                        cell.first_write.get_or_insert((now.event, thread));
                        if takes.is_none() {
                            cell.blur();
                            continue;
                        }
                        note(&mut clashes, cell.write(now, part(content, by), timing), now, start + by);
                        if matches!(timing, Timing::InGroup | Timing::OnBarrier) {
                            if self
                                .flights
                                .last()
                                .is_none_or(|last| (last.event, last.thread) != (now.event, thread))
                            {
                                let group =
                                    (timing == Timing::InGroup).then(|| self.groups[usize::from(thread)]);
                                self.flights.push(Flight {
                                    event: now.event,
                                    thread,
                                    group,
                                    buffer: key,
                                    bytes: Vec::new(),
                                });
                            }
                            self.flights
                                .last_mut()
                                .into_iter()
                                .for_each(|flight| flight.bytes.push(start + by));
                        }
                    }
                }
                self.report_races(key, clashes, Some(operand), true);
            }
        }
        if let Some(watcher) = &mut self.watcher {
            for (thread, value, byte, content, _) in elements() {
                watcher(Passage {
                    event,
                    space: Some(operand.space()),
                    is_read: false,
                    view,
                    thread,
                    value,
                    byte,
                    content,
                });
            }
        }
    }

    /// `later` is the operand of the present event, unless the races are between two earlier writes.
    fn report_races(
        &mut self,
        key: usize,
        clashes: Vec<(Clash, Stamp, i64)>,
        later: Option<&Operand>,
        is_write: bool,
    ) {
        for (clash, now, byte) in clashes {
            let (before, event) = (clash.earlier.event as usize, now.event as usize);
            if let Some(earlier) = self.operand(before, clash.is_write, Some(key))
                && let Some(later) = later.or(self.operand(event, true, None))
                && self.run_together(before, event)
            {
                let first = self.touch(earlier, clash.is_write, clash.earlier.thread, byte);
                let second = self.touch(later, is_write, now.thread, byte);
                let [one, other] = [before, event].map(|at| self.script.events[at].conditions.first());
                let may_meet = one.is_none() || one != other;
                self.report(Fault::Race { first, second, lack: clash.lack, may_meet });
            }
        }
    }
}

/// Keeps one clash for each pair of events, the gravest first.
#[inline]
fn note(clashes: &mut Vec<(Clash, Stamp, i64)>, clash: Option<Clash>, now: Stamp, byte: i64) {
    let Some(clash) = clash else { return };
    let is_like = |(own, at, _): &(Clash, Stamp, i64)| {
        (own.earlier.event, own.lack, at.event) == (clash.earlier.event, clash.lack, now.event)
    };
    if !clashes.iter().any(is_like) {
        clashes.push((clash, now, byte));
        clashes.sort_by_key(|(clash, ..)| clash.lack == super::Lack::WarpBarrier);
    }
}

/// What each lane receives, where the lanes of a warp name some elements and get others.
fn exchanged(atom: &CopyAtom, named: &Loaded, threads: &[u16]) -> Option<Loaded> {
    let lanes = usize::from(WARP);
    let places = |end| Some(atom.layout(end).concrete(&Assignment::default())?.offsets().collect::<Vec<_>>());
    let (from, to) = (places(End::Source)?, places(End::Destination)?);
    let (named_each, received_each) = (from.len() / lanes, to.len() / lanes);
    let is_whole = threads
        .chunks(lanes)
        .all(|warp| warp.len() == lanes && warp[0] % WARP == 0 && warp[lanes - 1] - warp[0] == WARP - 1);
    if !is_whole
        || named.width != Some((atom.element.bits() / 8).into())
        || !named.count.is_multiple_of(named_each)
    {
        return None;
    }
    // For each element of one instruction, the first lane and value that name it.
    let mut namers = vec![None; from.len()];
    for (at, &element) in from.iter().enumerate().rev() {
        *namers.get_mut(usize::try_from(element).ok()?)? = Some((at % lanes, at / lanes));
    }
    let count = named.count / named_each * received_each;
    let mut contents = Vec::with_capacity(count * threads.len());
    for at in 0..threads.len() {
        for value in 0..count {
            let element = to[at % lanes + lanes * (value % received_each)];
            let (lane, own) = (*namers.get(usize::try_from(element).ok()?)?)?;
            contents.push(
                named.contents
                    [(at / lanes * lanes + lane) * named.count + value / received_each * named_each + own],
            );
        }
    }
    Some(Loaded { count, width: named.width, contents })
}
