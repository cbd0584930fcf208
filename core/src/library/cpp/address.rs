//! Pointers as integers: `uintptr_t(p) % 16`, and `(T*)(address ^ 64)`.
//!
//! An address is its allocation's start, which is an input, plus the pointer's offset in bytes. An integer
//! that still holds such a start becomes a pointer into that allocation again.

use std::sync::Arc;

use super::memory::{TRUSTED_ALIGNMENT, address_in};
use crate::eval::{Call, Machine, Outcome, Unknown, Value};
use crate::flow::{Action, Timing};
use crate::num::{BinOp, Input, InputKind, Int, IntType, Op};
use crate::view::{AddressSpace, Bytes, ElementType, Elements, Pointer};

/// The period of the widest swizzle, which code that swizzles addresses has to give its buffers.
const SWIZZLED_ALIGNMENT: i128 = 1024;

pub(super) fn as_integer(machine: &mut Machine, pointer: &Pointer, ty: IntType) -> Option<Int> {
    let Bytes(offset) = pointer.byte_offset()?;
    let key = format!("<start of {:p}>", Arc::as_ptr(&pointer.allocation));
    if machine.noted(&key).is_none() {
        let start = start_of(pointer).build();
        let bytes = pointer.recast(ElementType::Unsigned(8)).advanced(&Elements(-&offset));
        machine.note(format!("<at {}>", start.id()), bytes.into());
        machine.note(key.as_str(), Int::from(start).into());
    }
    let start = machine.noted(&key)?.as_int().ok()?;
    Some((start + offset.cast(IntType::U64)).cast(ty))
}

/// A caller may pass any part of a buffer, which is what code tests the alignment for.
fn start_of(pointer: &Pointer) -> crate::num::InputBuilder {
    let (alignment, end) = match (pointer.allocation.space, pointer.allocation.declared) {
        (AddressSpace::Shared, _) if pointer.base_alignment >= TRUSTED_ALIGNMENT => {
            (SWIZZLED_ALIGNMENT, 1 << 18)
        }
        (_, Some(_)) => (pointer.base_alignment.into(), 1 << 47),
        (_, None) => (1, 1 << 47),
    };
    Input::named("address", IntType::U64).kind(InputKind::Address).limited_to(0, end).divisible_by(alignment)
}

/// The bytes that `address` points to.
pub(super) fn as_pointer(machine: &Machine, address: &Int) -> Option<Pointer> {
    let start = start_in(address)?;
    let Value::Pointer(bytes) = machine.noted(&format!("<at {}>", start.id()))? else { return None };
    let offset = address.replace_inputs(&|input| (input == start).then(|| Int::runtime(0, IntType::U64)));
    Some(bytes.advanced(&Elements(offset)))
}

/// A load or a store in inline PTX. Takes an address, a further offset, the width, and the lanes that take part.
pub(crate) fn accessed(call: &mut Call) -> Outcome {
    let (address, span) = (call.required(0, "address")?, call.span);
    let pointer = match &address {
        Value::Int(address) => as_pointer(call.machine, address),
        other => address_in(call.machine, other),
    };
    let vector = pointer
        .ok_or_else(|| Unknown::because("an address in inline assembly is not followed"))
        .and_then(|pointer| {
            let bits = u32::try_from(call.required(2, "bytes")?.as_known()?)
                .ok()
                .filter(|bytes| (1..=32).contains(bytes));
            let bits = 8 * bits.ok_or_else(|| Unknown::because("no instruction moves that many bytes"))?;
            let moved = pointer.recast(ElementType::Unsigned(8)).advanced(&Elements(call.int(1, "offset")?));
            let mut vector = moved.recast(ElementType::Opaque(bits));
            vector.has_whole_elements = true;
            Ok(Value::from(vector))
        });
    let (vector, first) = (vector.unwrap_or_else(Value::Unknown), Int::runtime(0, IntType::I32).into());
    let takes_part = match call.int(3, "lanes")? {
        lanes if lanes.known() >= Some(32) => true.into(),
        lanes => {
            let launch = call.machine.launch(IntType::U32);
            let ([x, y, z], [width, height, _]) = (&launch.thread_index, &launch.block);
            (x + width * (y + height * z)).rem_trunc(32).is_below(lanes).into()
        }
    };
    let (is_store, is_late) = (call.name != "cuda.load", call.name == "cuda.store_later");
    if is_store && matches!(vector, Value::Unknown(_)) {
        call.machine.act(Action::Lose(None), span);
    }
    Ok(call.machine.choose(&takes_part, |machine, holds| {
        match (holds, is_store) {
            (false, _) => {}
            (true, true) => machine.store_item(&vector, &first, Value::None, span),
            (true, false) => drop(machine.index(&vector, &first, span)),
        }
        if holds && is_late {
            machine.amend_move(span, |moved| moved.timing = Timing::InGroup);
        }
        Value::None
    }))
}

/// The start that `address` is an offset from. Bits may be flipped or cleared only below its alignment.
fn start_in(address: &Int) -> Option<&Input> {
    let is_below = |bits: &Int, start: &Input| bits.range().lo() >= 0 && bits.range().hi() < start.divisor();
    match address.op()? {
        Op::Input(input) => Some(input).filter(|input| input.kind() == InputKind::Address),
        Op::Cast(inner) => start_in(inner),
        Op::Select(_, then, otherwise) => start_in(then).filter(|start| start_in(otherwise) == Some(start)),
        Op::Binary(BinOp::Add, a, b) => start_in(a).xor(start_in(b)),
        Op::Binary(BinOp::Sub, a, b) => start_in(a).filter(|_| start_in(b).is_none()),
        Op::Binary(BinOp::Xor | BinOp::Or, a, b) => {
            let moved = |own, bits| start_in(own).filter(|start| is_below(bits, start));
            moved(a, b).or_else(|| moved(b, a))
        }
        Op::Binary(BinOp::And, a, mask) => {
            let cleared = address.ty().wrap(!mask.known()?);
            start_in(a).filter(|start| (0..start.divisor()).contains(&cleared))
        }
        _ => None,
    }
}
