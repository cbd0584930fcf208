//! Warps that run different code, of which one reads what another writes.
//!
//! ```text
//! if (is_producer) { wait(empty); tile[i] = ...; arrive(full); }
//! else             { use(tile[i]); }    it has waited for nothing since the whole block met
//! ```
//!
//! The script has such branches one after the other, in either order. So this asks only about a cell's first write.

use super::order::WARP;
use super::table::Table;
use super::{Action, Fault, Lack, Timing};

impl Table<'_> {
    pub(super) fn check_handovers(&mut self) {
        let may_wait = |at: &usize| matches!(&self.script.events[*at].action, Action::Synchronise(how) if how.may_wait());
        let waits: Vec<usize> = (0..self.script.events.len()).filter(may_wait).collect();
        let has_all = |at: &usize| self.crowds[*at].threads.len() == self.sample.threads();
        let meetings: Vec<usize> = waits.iter().copied().filter(has_all).collect();
        let meetings_before = |event: usize| meetings.partition_point(|&at| at < event);
        for (event, thread, key, byte) in std::mem::take(&mut self.first_reads) {
            let buffer = self.buffer(key);
            let Some((written, writer)) = buffer.at(byte).first_write.filter(|_| !buffer.is_written_blindly)
            else {
                continue;
            };
            let written = written as usize;
            let has = |at: usize, thread: u16| self.crowds[at].threads.binary_search(&thread).is_ok();
            let since = meetings[..meetings_before(event)].last();
            let mut since_then =
                waits.iter().rev().skip_while(|&&at| at > event).take_while(|&at| Some(at) != since);
            if meetings_before(written) == meetings_before(event)
                && self.crowds[written].threads.iter().all(|own| own / WARP != thread / WARP)
                && !has(event, writer)
                && !since_then.any(|&at| has(at, thread))
                && self.is_certain(written)
                && let (Some(write), Some(read)) =
                    (self.operand(written, true, None), self.operand(event, false, Some(key)))
            {
                let is_tma = matches!(&self.script.events[written].action, Action::Move(it) if it.timing == Timing::OnBarrier);
                let (first, second) =
                    (self.touch(write, true, writer, byte), self.touch(read, false, thread, byte));
                let lack = if is_tma { Lack::WaitForBarrier } else { Lack::Barrier };
                self.report(Fault::Race { first, second, lack, may_meet: false });
            }
        }
    }
}
