//! The bytes that mbarriers expect and get, as C++ and the DSL spell them.

use super::copy_model::CopyModel;
use super::pipeline::PipelineBarrier;
use crate::eval::{Barrier, Call, Mode, Obligation, Value};
use crate::flow::{Action, Operand};
use crate::num::{Input, Int};
use crate::view::{AddressSpace, Tensor};

/// Which barrier a value stands for. In C++ that may be its address or its contents.
pub(super) fn barrier_of(value: &Value) -> Barrier {
    match value {
        Value::Unknown(_) | Value::External(_) => Barrier::Unknown,
        _ => value.as_model().map_or(Barrier::Plain, |PipelineBarrier(barrier, _)| *barrier),
    }
}

/// Notes a call of the library's function at `path`, if it has to do with the bytes of a barrier.
pub(super) fn note_call(path: &str, call: &mut Call) {
    if call.machine.mode() != Mode::Device
        || !["cuda.", "cute.", "cutlass."].iter().any(|it| path.starts_with(it))
    {
        return;
    }
    let (module, name) = path.rsplit_once('.').unwrap_or_default();
    let count = call.arguments.positional.len();
    // The positions of the barrier and of the bytes.
    let (is_expected, barrier, bytes) = match name {
        "mbarrier_arrive_expect_tx" | "mbarrier_expect_tx" if module == "cuda.ptx" && count >= 2 => {
            (true, count - 2, count - 1)
        }
        "mbarrier_arrive_and_expect_tx"
        | "mbarrier_expect_tx"
        | "arrive_and_expect_tx"
        | "expect_transaction"
        | "set_barrier_transaction_bytes"
        | "barrier_expect_tx" => (true, 0, 1),
        "barrier_arrive_tx" => (true, 0, 2),
        "cp_async_bulk" if count >= 6 => (false, 5, 4),
        "cp_async_bulk_global_to_shared" => (false, 3, 2),
        "init" | "initialize_barrier" | "mbarrier_init" => {
            if let Some(Value::Pointer(pointer)) = call.given(0, "mbar_ptr") {
                call.machine.must_point_inside(&pointer, call.span);
            }
            return;
        }
        _ if delivers_unknown_bytes(module, name, count) => {
            call.machine.transact(Barrier::Unknown, false, None, call.span);
            return;
        }
        _ => return,
    };
    // A further argument may name another block's barrier.
    let is_own =
        !is_expected || (count <= bytes + 1 && call.arguments.keyword("peer_cta_rank_in_cluster").is_none());
    let bytes = call.int(bytes, "bytes").ok().filter(|_| is_own);
    let is_per_thread =
        |value: &Value| matches!(value, Value::Pointer(it) if depends_on_thread(it.offset().0.clone()));
    let bytes = bytes.filter(|_| !call.arguments.values().any(is_per_thread));
    let barrier = call.given(barrier, "mbar_ptr").map_or(Barrier::Unknown, |it| barrier_of(&it));
    call.machine.transact(barrier, is_expected, bytes, call.span);
}

fn delivers_unknown_bytes(module: &str, name: &str, count: usize) -> bool {
    let is_instruction =
        name == "copy" && ["TMA_LOAD", "TMA_2SM_LOAD", "G2S"].iter().any(|it| module.contains(it));
    is_instruction
        || name == "cp_async_bulk_tensor" && count >= 6
        || name.ends_with("global_to_shared")
        || [
            "st_async",
            "red_async",
            "store_async",
            "memcpy_async_tx",
            "complete_transaction",
            "mbarrier_complete_tx",
        ]
        .iter()
        .any(|it| name.starts_with(it))
}

fn depends_on_thread(int: Int) -> bool {
    int.depends_on(Input::is_thread)
}

/// Notes what a call of `copy` delivers to a barrier, and where a TMA box lies in shared memory.
pub(super) fn note_copy(call: &mut Call) {
    let atom = call.given(0, "atom");
    let copy = atom.as_ref().and_then(Value::as_model::<CopyModel>);
    let named = ["tma_bar_ptr", "mbar_ptr"].into_iter().find_map(|name| call.arguments.keyword(name));
    let stage = named.and_then(Value::as_model).map(|PipelineBarrier(_, stage)| stage.clone());
    let barrier = named.map(barrier_of).or(copy.and_then(|copy| copy.barrier));
    let tensor = |position, keyword| call.given(position, keyword)?.as_tensor().ok().cloned();
    let (source, destination) = (tensor(1, "src"), tensor(2, "dst"));
    let tma = copy.filter(|copy| copy.tma.is_some());
    let is_plain = call.arguments.keyword("pred").is_none();
    let bytes =
        tma.zip(destination.as_ref()).filter(|_| is_plain).and_then(|(copy, tile)| delivered(copy, tile));
    if let Some((stage, tile)) = stage.zip(destination.clone()) {
        call.machine.act(Action::Fill(Box::new((stage, Operand::new(tile, call.span)))), call.span);
    }
    match barrier {
        Some(barrier) => call.machine.transact(barrier, false, bytes, call.span),
        // An atom that is not known may carry one.
        None if matches!(atom, Some(Value::Unknown(_)))
            && call.arguments.positional.len() > 2
            && !is_in_registers(&source)
            && !is_in_registers(&destination) =>
        {
            call.machine.transact(Barrier::Unknown, false, None, call.span);
        }
        None => {}
    }
    let Some(copy) = tma else { return };
    for tensor in [source, destination].into_iter().flatten() {
        let obligation = match tensor.pointer() {
            None => Obligation::TmaTensor(tensor.root().layout().size(), copy.atom.element.bits()),
            Some(pointer) if pointer.space == AddressSpace::Shared => Obligation::TmaBox(pointer.clone()),
            Some(_) => continue,
        };
        call.machine.oblige(obligation, call.span);
    }
}

fn is_in_registers(tensor: &Option<Tensor>) -> bool {
    tensor.as_ref().is_some_and(|tensor| tensor.space() == Some(AddressSpace::Register))
}

/// In a multicast each block still gets the whole tile. The leader of a pair of blocks gets the bytes of both.
fn delivered(copy: &CopyModel, tile: &Tensor) -> Option<Int> {
    let bits = tile.element()?.bits();
    // Packed values may be unpacked on the way, and threads that copy different parts add up.
    if copy.atom.element.bits() != bits || bits < 8 || depends_on_thread(tile.pointer()?.byte_offset()?.0) {
        return None;
    }
    Some(tile.layout().filter_zeros().size() * copy.atom.op.threads.size() * (bits / 8))
}
