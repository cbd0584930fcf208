//! What an uncoalesced access costs: a block's addresses are timed as its threads have them, and in order.

use super::{LAUNCH, Observation, Plan, launch_once, refuse, source};
use crate::codegen::{Buffer, RunError, Step};
use crate::hardware::banks::Instruction;

/// Well beyond any GPU's cache.
const BYTES: i128 = 512 << 20;
const LINE: i128 = 128;
/// How many tiles one block takes, so that starting blocks is not what is timed.
const TURNS: i128 = 16;
/// Less of a difference than this may be noise.
const NOTICEABLE: f64 = 1.15;

/// `starts` has the byte that each thread of a block names in one instruction, if it takes part.
pub(crate) fn coalescing(instruction: Instruction, starts: &[Option<i128>]) -> Result<Plan, RunError> {
    let bytes = i128::from(instruction.bytes());
    let mut lines: Vec<i128> = starts.iter().flatten().map(|start| start.div_euclid(LINE)).collect();
    lines.sort_unstable();
    lines.dedup();
    if lines.is_empty() || starts.len() > 1024 || starts.iter().flatten().any(|start| start % bytes != 0) {
        return refuse("its addresses are not those of one block's aligned accesses");
    }
    // The lines that the block touches are moved together, and many such tiles fill the buffer.
    let packed = |start: i128| {
        lines.partition_point(|&line| line < start.div_euclid(LINE)) as i128 * LINE + start.rem_euclid(LINE)
    };
    let written: Vec<i64> =
        starts.iter().map(|start| start.map_or(-1, |start| packed(start) as i64)).collect();
    let mut in_order = written.clone();
    in_order.sort_by_key(|&start| start as u64);
    let tile = lines.len() as i128 * LINE;
    let is_store = matches!(instruction, Instruction::Store(_));
    let job = |starts: Vec<i64>| {
        let numbers = [("BYTES", bytes), ("IS_STORE", is_store.into()), ("TILE", tile), ("TURNS", TURNS)];
        let launch = [(BYTES / tile / TURNS) as u32, starts.len() as u32];
        let buffers = vec![Buffer::filled(BYTES as u64, 1), Buffer::holding(starts)];
        let mut job = launch_once(source(include_str!("coalescing.cu"), &numbers), launch, buffers);
        if let Step::Launch { repeats, .. } = &mut job.steps[LAUNCH] {
            *repeats = 20;
        }
        job
    };
    let moved = (BYTES / tile / TURNS * TURNS * starts.iter().flatten().count() as i128 * bytes) as f64;
    Ok(Plan {
        title: format!("each thread's {instruction}, at its place in tiles that fill {} MiB", BYTES >> 20),
        prediction: "it is slower than with the threads in the order of their addresses".into(),
        control: "in order".into(),
        is_by_chance: true,
        jobs: [job(written), job(in_order)],
        judge: Box::new(move |[written, control]| {
            let (written, control) = (written.step(LAUNCH)?.milliseconds, control.step(LAUNCH)?.milliseconds);
            let speed =
                |milliseconds: f64| format!("{milliseconds:.3} ms, {:.0} GB/s", moved / milliseconds / 1e6);
            let slower = format!("{}: {:.1} times as long", speed(written), written / control);
            Ok([
                Observation::new(written > NOTICEABLE * control, slower),
                Observation::new(false, speed(control)),
            ])
        }),
    })
}
