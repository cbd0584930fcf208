use serde_json::json;

use super::{Context, Finding, Rule, Severity, grouped, is_dead, json_int, witness};
use crate::eval::{Obligation, Record};
use crate::hardware::TensorMap;
use crate::num::Int;
use crate::view::Pointer;

pub(super) static RULE: Rule = Rule {
    code: "invalid-tma",
    summary: "The driver or the hardware refuses a TMA descriptor or copy",
    explanation: "\
A descriptor's tensor starts on a 16-byte boundary, and each stride but the contiguous one is a multiple of \
16 bytes. It has at most five dimensions. Its box is at most 256 elements along each, and a row of the box is \
a multiple of 16 bytes and no longer than the swizzle's span. In shared memory, a box starts on a 128-byte \
boundary. A descriptor that breaks these rules is not made, and a misplaced box stops the kernel.

A tile whose extents are those of its shared layout in another order is reported too. CuTe compares only \
their sizes, and then copies another box than the kernel reads.

Sizes that the code does not show are the caller's business, and are not reported.

Bad:

```cuda
#include <cute/tensor.hpp>
using namespace cute;

void run(half_t* data) {
  Tensor whole = make_tensor(make_gmem_ptr(data), make_shape(64, 100), make_stride(100, _1{}));
  auto tma = make_tma_atom(SM90_TMA_LOAD{}, whole, Layout<Shape<_8, _32>, Stride<_32, _1>>{}, Shape<_8, _32>{});
}
```

Good:

```cuda
#include <cute/tensor.hpp>
using namespace cute;

void run(half_t* data) {
  Tensor whole = make_tensor(make_gmem_ptr(data), make_shape(64, 100), make_stride(104, _1{}));
  auto tma = make_tma_atom(SM90_TMA_LOAD{}, whole, Layout<Shape<_8, _32>, Stride<_32, _1>>{}, Shape<_8, _32>{});
}
```
",
    check,
};

const GRAIN_BITS: i128 = 128;
const BOX_ALIGNMENT: i128 = 128;
const MAX_BOX_EXTENT: i128 = 256;

/// A message, the advice, and the number at fault.
type Fault = (String, String, i128);

fn check(record: &Record, _: &Context) -> Option<Finding> {
    let (message, advice, value) = match &record.obligation {
        Obligation::TensorMap(map) => of_tensor(map).or_else(|| of_box(map)).or_else(|| of_shapes(map))?,
        Obligation::TmaBox(start) => of_place(start, record)?,
        _ => return None,
    };
    let mut finding = Finding::new(Severity::Error, record.span, message);
    finding.notes.push(advice);
    finding.witness = Some(json!({ "value": json_int(value) }));
    (!is_dead(record)).then_some(finding)
}

fn bytes(bits: i128) -> String {
    if bits % 8 == 0 { format!("{} bytes", grouped(bits / 8)) } else { format!("{} bits", grouped(bits)) }
}

fn of_tensor(map: &TensorMap) -> Option<Fault> {
    if let Some(rank) = map.rank.filter(|rank| !(1..=5).contains(rank)) {
        return Some((
            format!("the descriptor has {rank} dimensions, and TMA takes 1 to 5"),
            "merge dimensions that are contiguous".into(),
            rank,
        ));
    }
    for (name, stride) in &map.strides {
        if let Some(bits) = stride.known().filter(|bits| bits % GRAIN_BITS != 0) {
            let padded = (bits.div_euclid(GRAIN_BITS) + 1) * GRAIN_BITS;
            let message = format!("{name} is {}, and TMA needs a multiple of 16", bytes(bits));
            return Some((message, format!("pad it to {}", bytes(padded)), bits / 8));
        }
    }
    let start = map.start.as_ref().filter(|start| start.base_alignment >= 16)?;
    let offset = start.byte_offset()?.0.known().filter(|offset| offset % 16 != 0)?;
    let message = format!(
        "the tensor starts {} bytes into its buffer, and TMA needs a multiple of 16",
        grouped(offset)
    );
    Some((message, "describe the whole buffer, and move the box's coordinates".into(), offset))
}

fn of_box(map: &TensorMap) -> Option<Fault> {
    let smaller = || "copy the tile as several boxes".to_owned();
    for (dimension, extent) in map.extents.iter().enumerate() {
        if let Some(extent) = extent.known().filter(|extent| !(1..=MAX_BOX_EXTENT).contains(extent)) {
            let message = format!(
                "the box has {} elements along dimension {dimension}, and TMA takes 1 to 256",
                grouped(extent)
            );
            return Some((message, smaller(), extent));
        }
    }
    let row = map.extents.first()?.known()? * map.element_bits?;
    if row % GRAIN_BITS != 0 {
        let message = format!("a row of the box is {}, and TMA needs a multiple of 16", bytes(row));
        return Some((message, "make the tile longer along its contiguous mode".into(), row / 8));
    }
    let span = map.swizzle_bytes.filter(|span| row > 8 * span)?;
    Some((format!("a row of the box is {}, and its swizzle allows {span}", bytes(row)), smaller(), row / 8))
}

fn of_shapes(map: &TensorMap) -> Option<Fault> {
    let [tile, shared] = map.shapes.clone()?.map(|mut shape| {
        shape.retain(|&extent| extent != 1);
        shape
    });
    let is_permuted =
        tile != shared && tile.len() == shared.len() && tile.iter().all(|extent| shared.contains(extent));
    let spelt = |shape: &[i128]| shape.iter().map(i128::to_string).collect::<Vec<_>>().join("x");
    let message = format!("the tile is {}, but its shared layout is {}", spelt(&tile), spelt(&shared));
    is_permuted.then(|| (message, "give both in the order of the global tensor's modes".into(), tile[0]))
}

fn of_place(start: &Pointer, record: &Record) -> Option<Fault> {
    let offset = start.byte_offset()?.0;
    if i128::from(start.base_alignment) < BOX_ALIGNMENT
        || !offset.is_shown()
        || offset.divisor() % BOX_ALIGNMENT == 0
    {
        return None;
    }
    let is_off = Int::fixed(0).is_below(offset.rem_trunc(BOX_ALIGNMENT));
    let offset = offset.evaluate(&witness(record, &[is_off]).found()?)?;
    let message = format!(
        "this box starts at byte {} of its shared memory, and TMA needs a multiple of 128",
        grouped(offset)
    );
    Some((message, "pad each stage to a multiple of 128 bytes".into(), offset))
}
