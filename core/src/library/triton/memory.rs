//! `tl.load`, `tl.store` and the atomics, on blocks of pointers.

use super::computed;
use super::integers::at_run_time;
use super::windows::Window;
use crate::eval::{AccessKind, Call, Native, Outcome, TileAccess, Unknown, Value};
use crate::hardware::Tile;
use crate::library::tile::{self, broadcast, mismatch, padding, refusal, stretched};
use crate::num::IntType;
use crate::view::ElementType;

pub(super) const TABLE: &[Native] = &[
    Native::new("load", |call| counted(call, load)),
    Native::new("store", |call| counted(call, store)),
    Native::new("atomic_add", atomic),
    Native::new("atomic_and", atomic),
    Native::new("atomic_cas", atomic),
    Native::new("atomic_max", atomic),
    Native::new("atomic_min", atomic),
    Native::new("atomic_or", atomic),
    Native::new("atomic_xchg", atomic),
    Native::new("atomic_xor", atomic),
];

/// Gluon's copy from global to shared memory, which reads as a load does.
pub(super) const ASYNCHRONOUS: &[Native] = &[Native::new("async_copy_global_to_shared", |call| {
    call.arguments.shift();
    call.arguments.positional.truncate(2);
    counted(call, load).map(|_| Value::None)
})];

/// Whether the first argument of the function of this name is a pointer.
pub(super) fn takes_a_pointer(name: &str) -> bool {
    TABLE.iter().any(|own| own.name == name) || matches!(name, "make_block_ptr" | "make_tensor_descriptor")
}

/// Runs an access. One that fails counts as not decided.
pub(super) fn counted(call: &mut Call, access: fn(&mut Call) -> Outcome) -> Outcome {
    access(call).inspect_err(|unknown| call.machine.note_access(call.span, Some(unknown.clone())))
}

fn pointers(call: &Call) -> Result<Tile, Unknown> {
    let given = call.required(0, "pointer")?;
    given
        .as_model::<Tile>()
        .filter(|block| block.memory.is_some())
        .cloned()
        .ok_or_else(|| given.is_not("a pointer"))
}

/// The mask at `position`: nothing if there is none, and an error if it is not understood.
fn mask(call: &mut Call, position: usize, pointers: &Tile) -> Result<Option<Result<Tile, Unknown>>, Unknown> {
    let Some(given) = call.optional(position, "mask") else { return Ok(None) };
    let mask = Tile::of(&at_run_time(given));
    match &mask {
        Ok(mask) if pointers.shape.is_empty() && !mask.shape.is_empty() => {
            Err(mismatch(call.machine, call.span, |words| {
                format!("the mask has the shape {}, but the pointer is a scalar", words.shape(&mask.shape))
            }))
        }
        Ok(Tile { element: Some(element), shape, .. })
            if *element != ElementType::Bool && !shape.is_empty() =>
        {
            Err(refusal(call.machine, call.span, format!("a mask must be `i1`, but this one is `{element}`")))
        }
        _ => Ok(Some(mask)),
    }
}

/// Records the access of `pointers` under a `mask` of their shape.
fn touch(call: &mut Call, kind: AccessKind, pointers: &Tile, mask: Option<Result<Tile, Unknown>>) {
    let (Some(memory), Some(offset)) = (pointers.memory.clone(), pointers.lane.clone()) else {
        return call.machine.note_access(call.span, Some(Unknown::because("an offset is not known")));
    };
    let (mask, unread) = match mask.map(|mask| Ok(mask?.integer_lane()?.cast(IntType::Bool))) {
        Some(Err(unknown)) => (None, Some(unknown)),
        mask => (mask.and_then(Result::ok), None),
    };
    let (shape, lanes) = (pointers.shape.clone(), tile::lanes(call.machine, &pointers.shape));
    let access = TileAccess { kind, memory, offset, shape, lanes, mask, coordinates: Vec::new() };
    call.machine.access_tile(access, unread, call.span);
}

/// The pointers and the mask are broadcast against each other.
fn load(call: &mut Call) -> Outcome {
    if let Some(window) = call.required(0, "pointer")?.as_model::<Window>() {
        return window.through_pointer(call, AccessKind::Read, 3);
    }
    let mut pointers = pointers(call)?;
    let mut mask = mask(call, 1, &pointers)?;
    if mask.is_none() && call.optional(2, "other").is_some_and(|other| Tile::of(&other).is_ok()) {
        return Err(refusal(call.machine, call.span, "`other` needs a mask"));
    }
    if let Some(Ok(own)) = &mut mask {
        let mut both = [pointers, own.clone()];
        broadcast(call.machine, &mut both, call.span)?;
        [pointers, *own] = both;
    }
    let is_unread = matches!(mask, Some(Err(_)));
    let tested = mask.iter().flatten().find_map(|mask| Some(mask.integer_lane().ok()?.cast(IntType::Bool)));
    touch(call, AccessKind::Read, &pointers, mask);
    if is_unread {
        return Ok(Value::unknown("the shape of a mask is not known"));
    }
    let loaded = computed(call.machine, pointers, call.span);
    // With no `other`, the compiled code fills in 0.
    let filler = padding::literal(&call.optional(2, "other").unwrap_or(Value::int(0)));
    Ok(match tested.zip(filler) {
        Some((mask, filler)) => padding::masked(loaded, &mask, filler, call.span),
        None => loaded,
    })
}

/// The values and the mask are broadcast to the pointers, and never the reverse.
fn write(call: &mut Call, kind: AccessKind, mask_at: usize) -> Result<Tile, Unknown> {
    let pointers = pointers(call)?;
    if let Some(Ok(values)) = call.given(1, "value").or(call.given(1, "val")).as_ref().map(Tile::of) {
        stretched(call.machine, &values, &pointers.shape, "value", call.span)?;
    }
    let mut mask = mask(call, mask_at, &pointers)?;
    if let Some(Ok(own)) = &mut mask {
        *own = stretched(call.machine, own, &pointers.shape, "mask", call.span)?;
    }
    touch(call, kind, &pointers, mask);
    Ok(pointers)
}

fn store(call: &mut Call) -> Outcome {
    match call.required(0, "pointer")?.as_model::<Window>() {
        Some(window) => window.through_pointer(call, AccessKind::Write, 3),
        None => write(call, AccessKind::Write, 2).map(|_| Value::None),
    }
}

fn atomic(call: &mut Call) -> Outcome {
    counted(call, |call| {
        let pointers =
            write(call, AccessKind::Atomic, if call.name == "atomic_cas" { usize::MAX } else { 2 })?;
        Ok(computed(call.machine, Tile::new(pointers.shape, pointers.element), call.span))
    })
}
