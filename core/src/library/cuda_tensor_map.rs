//! The driver's `cuTensorMapEncodeTiled`, with which code makes a TMA descriptor by hand.

use super::cpp;
use crate::eval::{Call, Obligation, Value};
use crate::hardware::TensorMap;
use crate::num::Int;
use crate::view::widened;

/// Whether it names one of that function's enums, or a value of one.
pub(super) fn is_enum(name: &str) -> bool {
    name.starts_with("CU_TENSOR_MAP_")
        || ["CUtensorMapDataType", "CUtensorMapInterleave", "CUtensorMapSwizzle"].contains(&name)
}

/// Does nothing unless the call has that function's enums in their places.
pub(super) fn encode(call: &mut Call) {
    if choice(call, 8, "INTERLEAVE_").is_none() {
        return;
    }
    let rank = call.int(2, "tensorRank").ok().and_then(|rank| rank.known());
    let count = usize::try_from(rank.unwrap_or(0)).unwrap_or(0);
    // Interleaved layouts and packed types have other rules.
    let element_bits = choice(call, 1, "DATA_TYPE_").and_then(|name| bits_of(&name));
    let is_plain = choice(call, 8, "INTERLEAVE_").is_some_and(|name| name == "NONE");
    let swizzle = choice(call, 9, "SWIZZLE_").and_then(|name| name.split_once('B')?.0.parse().ok());
    let strides = items(call, 5, count.saturating_sub(1)).into_iter().enumerate();
    let map = TensorMap {
        start: call.given(3, "globalAddress").and_then(|address| cpp::address_in(call.machine, &address)),
        element_bits: element_bits.filter(|_| is_plain),
        rank,
        strides: strides
            .map(|(at, bytes)| (format!("the stride of dimension {}", at + 1), widened(&bytes) * 8))
            .collect(),
        extents: items(call, 6, count),
        swizzle_bytes: swizzle,
        shapes: None,
    };
    call.oblige(Obligation::TensorMap(Box::new(map)));
}

/// `FLOAT16` of `CU_TENSOR_MAP_DATA_TYPE_FLOAT16`, which may be qualified by its enum.
fn choice(call: &Call, position: usize, family: &str) -> Option<String> {
    let Value::External(path) = call.given(position, "")? else { return None };
    Some(path.rsplit('.').next()?.strip_prefix("CU_TENSOR_MAP_")?.strip_prefix(family)?.to_owned())
}

fn bits_of(data_type: &str) -> Option<i128> {
    let plain = data_type.trim_end_matches("_FTZ");
    plain.trim_start_matches(|letter: char| letter.is_ascii_alphabetic()).parse().ok()
}

/// The first items of the array at `position`, as far as they are known.
fn items(call: &Call, position: usize, count: usize) -> Vec<Int> {
    let Some(Value::Pointer(array)) = call.given(position, "") else { return Vec::new() };
    cpp::listed_items(call.machine, &array).into_iter().flatten().take(count).cloned().collect()
}
