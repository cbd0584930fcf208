//! An mbarrier that expects other bytes than it gets. Every wait is bounded, so nothing hangs.

use super::{Observation, Plan, RESULT, UNSUPPORTED, each, launch_once, needs, refuse, source};
use crate::codegen::{Buffer, RunError};
use crate::num::grouped;

/// A barrier counts its pending bytes in 20 bits.
const MOST_BYTES: i128 = (1 << 20) - 1;
/// The bytes of one bulk copy.
const PIECE: i128 = 16 << 10;
const WAIT_MS: i128 = 100;

pub(crate) fn barrier(expected: i128, delivered: i128) -> Result<Plan, RunError> {
    if [expected, delivered].iter().any(|bytes| !(16..=MOST_BYTES).contains(bytes) || bytes % 16 != 0) {
        return refuse("bulk copies deliver multiples of 16 bytes, and a barrier counts less than 1 MiB");
    }
    let job = |expected: i128| {
        let numbers =
            [("EXPECTED", expected), ("DELIVERED", delivered), ("PIECE", PIECE), ("WAIT_MS", WAIT_MS)];
        launch_once(
            source(include_str!("barrier.cu"), &numbers),
            [1, 1],
            vec![Buffer::filled(PIECE as u64, 1)],
        )
    };
    let judge = move |outcome: &crate::codegen::Outcome| match outcome.words(RESULT)? {
        [UNSUPPORTED, _, _, _] => Err(needs("Hopper")),
        [0, sent, _, _] => Ok(Observation::new(
            true,
            format!("its phase has not ended {WAIT_MS} ms after {} bytes were sent", grouped(sent.into())),
        )),
        [_, sent, _, _] if i128::from(sent) < delivered => Ok(Observation::new(
            true,
            format!("its phase ends after {} of the {} bytes", grouped(sent.into()), grouped(delivered)),
        )),
        _ => Ok(Observation::new(false, "its phase ends when all bytes have arrived")),
    };
    Ok(Plan {
        title: format!(
            "a barrier that expects {} bytes, and bulk copies of {}",
            grouped(expected),
            grouped(delivered)
        ),
        prediction: if expected > delivered { "its phase never ends" } else { "its phase ends early" }.into(),
        control: format!("expecting {}", grouped(delivered)),
        is_by_chance: false,
        jobs: [job(expected), job(delivered)],
        judge: each(judge),
    })
}
