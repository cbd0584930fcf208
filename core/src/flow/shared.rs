//! One buffer of shared memory: who last wrote each cell, and who has read it since.

use super::memory::Content;
use super::order::Stamp;
use super::{Lack, Timing};

/// An earlier access that nothing orders with the present one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Clash {
    pub(super) earlier: Stamp,
    pub(super) is_write: bool,
    pub(super) lack: Lack,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Write {
    pub(super) stamp: Stamp,
    /// It stays other than `AtOnce` for as long as an asynchronous copy is on its way.
    pub(super) timing: Timing,
    /// Set if other threads wrote what may be the same value, so that a reader may have written it itself: the
    /// barrier that would lie between the furthest of them.
    pub(super) joint: Option<Lack>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cell {
    pub(super) content: Content,
    pub(super) write: Option<Write>,
    /// A write that this one raced with. That matters only if the cell is then read.
    pub(super) contest: Option<(Stamp, Lack)>,
    /// The latest reader, and one that is as unlike it as any: of another warp, or else another lane.
    reads: [Option<Stamp>; 2],
    /// Whether something that is not followed may have written it since.
    pub(super) is_blurred: bool,
    /// How many of its buffer's blurs it has had.
    blurs: u32,
    /// The event and the thread, even if that write is in doubt.
    pub(super) first_write: Option<(u32, u16)>,
    pub(super) is_ever_read: bool,
}

impl Write {
    #[inline]
    fn lacks(self, now: Stamp) -> Option<Lack> {
        match self.timing {
            Timing::InGroup => Some(Lack::WaitForGroup),
            Timing::OnBarrier => Some(Lack::WaitForBarrier),
            _ => self.stamp.lacks(now),
        }
    }

    fn may_be_own(self, lack: Lack) -> bool {
        self.joint == Some(Lack::Barrier) || self.joint == Some(lack)
    }
}

impl Cell {
    #[inline]
    pub(super) fn read(&mut self, now: Stamp) -> Option<Clash> {
        let rank = |other: Stamp| match other.lacks(now) {
            Some(Lack::Barrier) => 2,
            lack => u8::from(lack.is_some()),
        };
        let other = match self.reads {
            [Some(latest), Some(older)] if rank(older) > rank(latest) => Some(older),
            [latest, _] => latest.filter(|&latest| rank(latest) > 0),
        };
        self.reads = [Some(now), other];
        let write = self.write?;
        let lack = write.lacks(now).filter(|&lack| !write.may_be_own(lack))?;
        Some(Clash { earlier: write.stamp, is_write: true, lack })
    }

    #[inline]
    pub(super) fn write(&mut self, now: Stamp, content: Content, timing: Timing) -> Option<Clash> {
        let is_unchanged = self.content.equals(content);
        let is_atomic = timing == Timing::Atomic;
        self.contest.take_if(|(earlier, _)| !is_atomic && earlier.lacks(now).is_none());
        let mut joint = None;
        match self.write.map(|earlier| (earlier, earlier.lacks(now))) {
            None => {}
            // The atomics of other threads still race with the plain write.
            Some((earlier, None))
                if is_atomic && earlier.timing == Timing::AtOnce && earlier.stamp.has_phase_of(now) =>
            {
                self.content = Content::Unknown;
                return None;
            }
            // To write what is already there races with no later read.
            Some((_, None)) => joint = is_unchanged.then_some(Lack::Barrier),
            Some((earlier, _)) if is_atomic && earlier.timing == Timing::Atomic => {}
            Some((earlier, Some(lack))) => {
                // One line may well write one value from many threads, and a copy may be repeated.
                let is_repeated = earlier.stamp.event == now.event
                    || earlier.joint.is_some()
                    || earlier.timing != Timing::AtOnce;
                if is_unchanged || is_repeated && !self.content.differs_from(content) {
                    joint = if earlier.may_be_own(lack) { earlier.joint } else { Some(lack) };
                } else {
                    self.contest = Some((earlier.stamp, lack));
                }
            }
        }
        (self.content, self.write, self.is_blurred) =
            (content, Some(Write { stamp: now, timing, joint }), false);
        let racing = |read: &Stamp| Some(Clash { earlier: *read, is_write: false, lack: read.lacks(now)? });
        let clashes = self.reads.iter().flatten().filter(|_| !is_unchanged).filter_map(racing);
        clashes.min_by_key(|clash| clash.lack != Lack::Barrier)
    }

    /// Something may have been written.
    pub(super) fn blur(&mut self) {
        (self.content, self.contest, self.is_blurred) = (Content::Unknown, None, true);
    }
}

pub(super) struct Buffer {
    /// The bytes of a cell, as a power of two.
    shift: u32,
    pub(super) cells: Vec<Cell>,
    /// Whether some access to it went to places that are not known.
    pub(super) is_partly_followed: bool,
    /// How often all cells were blurred. Each catches up when it is next touched.
    blurs: u32,
    /// Whether some read of it went to places that are not known.
    pub(super) is_read_blindly: bool,
    pub(super) is_written_blindly: bool,
}

impl Buffer {
    pub(super) fn new(cell_size: i64) -> Buffer {
        Buffer {
            shift: cell_size.trailing_zeros(),
            cells: Vec::new(),
            is_partly_followed: false,
            blurs: 0,
            is_read_blindly: false,
            is_written_blindly: false,
        }
    }

    pub(super) fn cell_size(&self) -> i64 {
        1 << self.shift
    }

    pub(super) fn reserve(&mut self, bytes: i64) {
        let cells = (bytes >> self.shift) as usize + 1;
        if cells > self.cells.len() {
            self.cells.resize(cells, Cell { blurs: self.blurs, ..Cell::default() });
        }
    }

    #[inline]
    pub(super) fn at(&mut self, byte: i64) -> &mut Cell {
        let cell = &mut self.cells[(byte >> self.shift) as usize];
        if std::mem::replace(&mut cell.blurs, self.blurs) != self.blurs {
            cell.blur();
        }
        cell
    }

    pub(super) fn note_reads(&mut self, bytes: &[i64], now: Stamp) {
        let end = (self.cells.len() as i64) << self.shift;
        bytes.iter().filter(|byte| (0..end).contains(byte)).for_each(|&byte| _ = self.at(byte).read(now));
    }

    pub(super) fn blur(&mut self) {
        self.is_partly_followed = true;
        self.blurs += 1;
    }
}
