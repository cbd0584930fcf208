//! Two threads on one element with nothing between them. Whether that does harm is up to their timing.

use super::{Observation, Plan, RESULT, UNSUPPORTED, each, launch_once, needs, source};
use crate::codegen::Buffer;
use crate::num::grouped;

const BLOCKS: u32 = 1 << 14;
const ROUNDS: i128 = 8;

/// What the first of the two threads does. The second does the opposite, or else writes too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum First {
    Reads,
    Writes,
    /// By `cp.async`, which nothing waits for.
    Copies,
}

/// In shared memory, between two of a block's `threads`.
pub(crate) fn race(threads: u32, [first, second]: [u32; 2], deed: First, second_writes: bool) -> Plan {
    let job = |is_ordered: bool| {
        let numbers = [
            ("FIRST", first.into()),
            ("SECOND", second.into()),
            ("FIRST_WRITES", (deed != First::Reads).into()),
            ("IS_ASYNC", (deed == First::Copies).into()),
            ("SECOND_WRITES", second_writes.into()),
            ("IS_ORDERED", is_ordered.into()),
            ("ROUNDS", ROUNDS),
        ];
        let data = Buffer::filled(4 * u64::from(BLOCKS * threads) * ROUNDS as u64, 1);
        launch_once(source(include_str!("race.cu"), &numbers), [BLOCKS, threads], vec![data])
    };
    let tries = grouped(i128::from(BLOCKS) * ROUNDS);
    let judge = move |outcome: &crate::codegen::Outcome| match outcome.words(RESULT)? {
        [UNSUPPORTED, _, _, _] => Err(needs("Ampere")),
        [wrong, _, _, _] => Ok(Observation::new(
            wrong > 0,
            format!("{} of {tries} tries get the wrong value", grouped(wrong.into())),
        )),
    };
    let verb = ["reads", "writes", "fills by cp.async"][deed as usize];
    let then = if second_writes { "writes" } else { "reads" };
    Plan {
        title: format!(
            "thread {first} {verb} a word of shared memory and thread {second} {then} it, in blocks of {threads}"
        ),
        prediction: "the second may come before the first".into(),
        control: if deed == First::Copies { "with a wait and a barrier" } else { "with a barrier" }.into(),
        is_by_chance: true,
        jobs: [job(false), job(true)],
        judge: each(judge),
    }
}

/// In global memory, where two blocks or two threads of a block load one element and store it again.
pub(crate) fn lost_update(is_between_blocks: bool) -> Plan {
    let sums = i128::from(BLOCKS);
    let job = |is_atomic: bool| {
        let numbers = [("IS_ATOMIC", is_atomic.into()), ("SUMS", sums)];
        let launch = if is_between_blocks { [2 * BLOCKS, 1] } else { [BLOCKS, 2] };
        let mut job = launch_once(
            source(include_str!("lost_update.cu"), &numbers),
            launch,
            vec![Buffer::filled(4 * sums as u64, 0)],
        );
        let mut count = job.steps[super::LAUNCH].clone();
        if let crate::codegen::Step::Launch { kernel, blocks, threads, .. } = &mut count {
            (*kernel, *blocks, *threads) = ("count".into(), BLOCKS, 1);
        }
        job.steps.insert(RESULT, count);
        job
    };
    Plan {
        title: format!(
            "two {} each add 1 to one element",
            if is_between_blocks { "blocks" } else { "threads" }
        ),
        prediction: "one of the two updates may be lost".into(),
        control: "with atomicAdd".into(),
        is_by_chance: true,
        jobs: [job(false), job(true)],
        judge: each(move |outcome| {
            let [lost, _, _, _] = outcome.words(RESULT + 1)?;
            Ok(Observation::new(
                lost > 0,
                format!("{} of {} sums lose an update", grouped(lost.into()), grouped(sums)),
            ))
        }),
    }
}
