//! Which accesses nothing orders.
//!
//! Two threads are *in step* while the last synchronisation that each took part in is the same one. Neither has
//! then heard from the other since, whatever that synchronisation was. So an mbarrier, a pipeline or a call that is
//! not followed needs no model: it only ends the stretch in which a race can be shown.

use super::Lack;

pub(super) const WARP: u16 = 32;
/// Warp groups take turns at memory through barriers of their own, by the same lines of code.
const WARP_GROUP: i64 = 128;

/// When a thread did something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stamp {
    pub(super) event: u32,
    pub(super) thread: u16,
    phase: u32,
    warp_phase: u16,
}

impl Stamp {
    /// For a write that is ordered with whatever comes later.
    pub(super) fn before_all(event: u32, thread: u16) -> Stamp {
        Stamp { event, thread, phase: u32::MAX, warp_phase: 0 }
    }

    pub(super) fn has_phase_of(self, other: Stamp) -> bool {
        self.phase == other.phase
    }

    /// The barrier that the two would need.
    #[inline]
    pub(super) fn lacks(self, other: Stamp) -> Option<Lack> {
        if self.thread == other.thread || self.phase != other.phase {
            None
        } else if self.thread / WARP != other.thread / WARP {
            Some(Lack::Barrier)
        } else {
            (self.warp_phase == other.warp_phase).then_some(Lack::WarpBarrier)
        }
    }
}

pub(super) struct Order {
    /// For each thread, a number for the last synchronisation that it took part in.
    phases: Vec<u32>,
    warp_phases: Vec<u16>,
    latest: u32,
}

impl Order {
    pub(super) fn new(threads: usize) -> Order {
        Order { phases: vec![0; threads], warp_phases: vec![0; threads.div_ceil(WARP.into())], latest: 0 }
    }

    #[inline]
    pub(super) fn stamp(&self, event: usize, thread: u16) -> Stamp {
        let (phase, warp_phase) =
            (self.phases[usize::from(thread)], self.warp_phases[usize::from(thread / WARP)]);
        Stamp { event: event as u32, thread, phase, warp_phase }
    }

    /// Those of `threads` that have the same `group` meet. Where it is not known, each warp group is one.
    pub(super) fn meet(&mut self, threads: &[u16], group: impl Fn(u16) -> Option<i64>) {
        let mut groups: Vec<i64> = Vec::new();
        for &thread in threads {
            let own = group(thread).unwrap_or(-1 - i64::from(thread) / WARP_GROUP);
            let position = groups.iter().rposition(|&other| other == own).unwrap_or_else(|| {
                groups.push(own);
                groups.len() - 1
            });
            self.phases[usize::from(thread)] = self.latest + 1 + position as u32;
        }
        self.latest += groups.len() as u32;
    }

    pub(super) fn meet_in_warps(&mut self, threads: &[u16]) {
        for lanes in threads.chunk_by(|a, b| a / WARP == b / WARP) {
            let phase = &mut self.warp_phases[usize::from(lanes[0] / WARP)];
            *phase = phase.wrapping_add(1);
        }
    }
}
