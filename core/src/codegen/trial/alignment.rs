//! A vector access that starts between two boundaries.

use super::{Observation, Plan, RESULT, RESULT_WORDS, each, launch_once, refuse, source};
use crate::codegen::{Buffer, RunError};
use crate::hardware::banks::Instruction;

/// `past` is how many bytes after a boundary the access starts.
pub(crate) fn alignment(instruction: Instruction, is_shared: bool, past: i128) -> Result<Plan, RunError> {
    let bytes = instruction.bytes();
    if !matches!(bytes, 2 | 4 | 8 | 16) {
        return refuse("an access of one byte cannot be misaligned");
    }
    let is_store = matches!(instruction, Instruction::Store(_) | Instruction::StoreMatrix(_));
    let job = |past: i128| {
        let numbers =
            [("BYTES", bytes.into()), ("IS_STORE", is_store.into()), ("IS_SHARED", is_shared.into())];
        let buffers = vec![Buffer::filled(64, 1), Buffer::holding(vec![past as i64])];
        launch_once(source(include_str!("alignment.cu"), &numbers), [1, 1], buffers)
    };
    let (access, memory) =
        (if is_store { "store" } else { "load" }, if is_shared { "shared" } else { "global" });
    Ok(Plan {
        title: format!("a {bytes}-byte {access} in {memory} memory, {past} bytes past a boundary"),
        prediction: "the kernel faults".into(),
        control: "on the boundary".into(),
        is_by_chance: false,
        jobs: [job(past), job(0)],
        judge: each(|outcome| match &outcome.fault {
            Some(fault) => Ok(Observation::new(true, format!("it faults: {fault}"))),
            None => outcome.words::<RESULT_WORDS>(RESULT).map(|_| Observation::new(false, "it completes")),
        }),
    })
}
