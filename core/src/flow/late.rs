//! Instructions that go on after their thread has: Hopper's and Blackwell's MMAs, and TMA stores.
//!
//! ```text
//! gemm(mma, sA, sB, acc);    reads `sA` and writes `acc` until it is waited for
//! copy(gA, sA);              a race, even within one thread
//! ```

use super::addresses::Addresses;
use super::memory::key_of;
use super::table::Table;
use super::{Action, Fault, Lack, Operand, Synchronisation, Turn};
use crate::hardware::Residence;
use crate::view::AddressSpace;

/// One operand of such an instruction.
pub(super) struct Running<'a> {
    event: usize,
    thread: u16,
    operand: &'a Operand,
    until: Until,
    /// Where its elements start, in order.
    bytes: Vec<i64>,
    width: i64,
}

#[derive(Clone, Copy)]
enum Until {
    /// `wgmma`, with how many groups its thread has ended since.
    Group(u32),
    /// The same for a TMA store.
    Store(u32),
    /// `tcgen05.mma`
    Barrier,
}

fn until(action: &Action) -> Option<Until> {
    match action {
        Action::Multiply(product) => {
            product.atom.as_ref().filter(|atom| atom.residences.contains(&Residence::Descriptor))?;
            Some(if product.d.space() == AddressSpace::Register { Until::Group(0) } else { Until::Barrier })
        }
        Action::Move(moved) => {
            let is_tile = |it: &&Operand| it.descriptor.is_some() && it.space() == AddressSpace::Shared;
            moved.read().filter(is_tile).map(|_| Until::Store(0))
        }
        _ => None,
    }
}

impl<'a> Table<'a> {
    /// Notes what `event` goes on reading from shared memory or writing to registers. Its first thread stands for all.
    pub(super) fn start(&mut self, event: usize, thread: u16) {
        let own = &self.script.events[event];
        let Some(until) = until(&own.action).filter(|_| self.is_certain(event)) else { return };
        let is_result =
            |it: &Operand| matches!(&own.action, Action::Multiply(product) if std::ptr::eq(&product.d, it));
        for operand in own.operands() {
            let space = if is_result(operand) { AddressSpace::Register } else { AddressSpace::Shared };
            if operand.space() == space
                && let Some(addresses) = self.addresses(operand, &[thread])
            {
                let (mut bytes, width) = (addresses.all().to_vec(), addresses.width);
                bytes.sort_unstable();
                self.running.push(Running { event, thread, operand, until, bytes, width });
            }
        }
    }

    fn addresses(&mut self, operand: &Operand, threads: &[u16]) -> Option<Addresses> {
        Addresses::new(&operand.tensor, threads, &mut self.sample).filter(|it| !it.is_guess)
    }

    /// Ends what `threads` may have waited for with `how`.
    pub(super) fn finish(&mut self, how: &Synchronisation, threads: &[u16]) {
        let is_specialised = self.is_specialised;
        self.running.retain_mut(|running| {
            let is_own = threads.binary_search(&running.thread).is_ok();
            match (how, &mut running.until) {
                (Synchronisation::CommitProducts, Until::Group(age))
                | (Synchronisation::CommitStores, Until::Store(age))
                    if is_own =>
                {
                    *age += 1;
                    true
                }
                (Synchronisation::WaitForProducts(left), Until::Group(age)) if is_own => *age <= *left,
                (Synchronisation::WaitForStores(left), Until::Store(age)) if is_own && *age > *left => {
                    // Other threads know of its end only after a further barrier.
                    let now = self.order.stamp(running.event, running.thread);
                    if let Some(buffer) =
                        running.operand.allocation().and_then(|it| self.shared.get_mut(&key_of(it)))
                    {
                        buffer.note_reads(&running.bytes, now);
                    }
                    false
                }
                (Synchronisation::WaitForBarrier, Until::Group(_) | Until::Store(_)) => is_own,
                (Synchronisation::Stage(turn, _), Until::Store(_)) if *turn != Turn::Unknown => is_own,
                // What a pipeline does to its tiles is for `stages` to judge.
                (Synchronisation::Stage(turn, _), Until::Group(_)) if *turn != Turn::Unknown => {
                    running.operand.space() == AddressSpace::Register
                }
                // Branches come one after the other here, so the wait for it may have been played already.
                (Synchronisation::Block | Synchronisation::Named(_), Until::Barrier) => !is_specialised,
                (Synchronisation::Named(_), _) => is_own,
                _ => !how.is_open(),
            }
        });
    }

    /// Reports if `threads` touch through `operand` what is still in use.
    pub(super) fn check_running(&mut self, event: usize, operand: &Operand, is_write: bool, threads: &[u16]) {
        let key = operand.allocation().map(key_of);
        let is_there = |it: &Running| it.operand.allocation().map(key_of) == key;
        let is_private = operand.space() == AddressSpace::Register;
        if !(is_write || is_private) || !self.running.iter().any(is_there) {
            return;
        }
        let threads = if is_private { &threads[..1] } else { threads };
        let Some(addresses) = self.addresses(operand, threads) else { return };
        let clash = self.running.iter().rev().filter(|it| is_there(it)).find_map(|running| {
            let is_due =
                (!is_private || running.thread == threads[0]) && self.run_together(running.event, event);
            let meets = |&byte: &i64| {
                let next = running.bytes.partition_point(|&start| start + running.width <= byte);
                running.bytes.get(next).is_some_and(|&start| start < byte + addresses.width)
            };
            let at = is_due.then(|| addresses.all().iter().position(meets))??;
            Some((running.operand, running.thread, running.until, at))
        });
        if let Some((earlier, thread, until, at)) = clash {
            let byte = addresses.all()[at];
            let first = self.touch(earlier, is_private, thread, byte);
            let second = self.touch(operand, is_write, threads[at / addresses.count], byte);
            let lack = if let Until::Store(_) = until { Lack::WaitForStore } else { Lack::WaitForProduct };
            self.report(Fault::Race { first, second, lack, may_meet: false });
        }
    }
}
