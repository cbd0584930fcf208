use serde_json::json;

use super::flow_words::{element, thread, witness};
use super::{Context, Finding, Rule, Severity};
use crate::eval::{Obligation, Record};
use crate::flow::{Fault, Spot, Touch};
use crate::layout::Swizzle;

pub(super) static RULE: Rule = Rule {
    code: "layout-disagreement",
    summary: "Data is written through one layout and read through another",
    explanation: "\
Every access is in bounds, and the elements still end up in the wrong places. Each element is followed from global \
memory through shared memory and registers to the MMA and back. It is a fault if:

- a tile is written with one swizzle and read with another, also where one of them is a TMA descriptor's;
- a tile is written with one pitch and read with another, so that the reads meet padding and miss data;
- a tile is written as one floating-point type and read as another of the same width;
- the rows of an MMA's operand do not have the same columns, or A and B are multiplied at different k;
- the sum over row m of A and row n of B is stored elsewhere than at (m,n), as when B is tiled or partitioned as A is.

A transposed view is no fault, nor is a buffer that is taken over with a new layout and written afresh.

Bad:

```cuda
__global__ void transpose(const int* in, int* out) {
  __shared__ int tile[32 * 33];
  tile[threadIdx.x * 33 + threadIdx.y] = in[threadIdx.y * 32 + threadIdx.x];
  __syncthreads();
  out[threadIdx.y * 32 + threadIdx.x] = tile[threadIdx.y * 32 + threadIdx.x];
}

void run(const int* in, int* out) { transpose<<<1, dim3(32, 32)>>>(in, out); }
```

Good:

```cuda
__global__ void transpose(const int* in, int* out) {
  __shared__ int tile[32 * 33];
  tile[threadIdx.x * 33 + threadIdx.y] = in[threadIdx.y * 32 + threadIdx.x];
  __syncthreads();
  out[threadIdx.y * 32 + threadIdx.x] = tile[threadIdx.y * 33 + threadIdx.x];
}

void run(const int* in, int* out) { transpose<<<1, dim3(32, 32)>>>(in, out); }
```

The witness has the `write` and the `read` of one cell, the elements `a` and `b` that are multiplied, the element that \
is `expected` and the one `found`, or the `store` with the `rows` of its sum.
",
    check,
};

fn check(record: &Record, _: &Context) -> Option<Finding> {
    let Obligation::Flow(fault) = &record.obligation else { return None };
    let finding = |message: String, label: &str, witness| Finding {
        label: label.into(),
        witness: Some(witness),
        is_one_for_its_kernel: true,
        cause: record.launch.as_ref().map(|launch| launch.span),
        ..Finding::new(Severity::Warning, fault.span(), message)
    };
    let of_a_cell = |write: &Touch, read: &Touch, message: String, label: &str| {
        let mut finding = finding(message, label, json!({ "write": witness(write), "read": witness(read) }));
        finding.related.push((write.span, format!("{} writes {} here", thread(write), element(&write.spot))));
        finding
    };
    let spot = |spot: &Spot| json!({ "tensor": spot.name.as_deref(), "coordinate": spot.coordinate, "offset": spot.offset });
    Some(match &**fault {
        Fault::Swizzles { write, read, swizzles } => {
            let [first, second] =
                swizzles.map(|it: Option<Swizzle>| it.map_or("no swizzle".into(), |it| format!("`{it}`")));
            let name = read.spot.name.as_ref().map_or("this tile".into(), |name| format!("`{name}`"));
            let message = format!("{name} is read with {second}, but was written with {first}");
            let mut finding = of_a_cell(write, read, message, "its elements are mixed up");
            finding.notes.push("these swizzles are of byte addresses".into());
            finding
        }
        Fault::Elements { write, read } => {
            let [old, new] = [write.spot.tensor.element()?, read.spot.tensor.element()?];
            let message = format!("{} is read as `{new}`, but was written as `{old}`", element(&read.spot));
            of_a_cell(write, read, message, "its bits are not converted")
        }
        Fault::Unwritten { read, unread: Some(write), .. } => {
            let message = format!(
                "{} reads {}, which no thread writes, while {} is written and never read",
                thread(read),
                element(&read.spot),
                element(&write.spot)
            );
            of_a_cell(write, read, message, "it is written with another pitch or order")
        }
        Fault::Scrambled { operand, expected, found, .. } => {
            let message = format!(
                "the MMA's {operand} has {} where its rows and columns put {}",
                element(found),
                element(expected)
            );
            finding(
                message,
                "it was staged through layouts that differ",
                json!({ "expected": spot(expected), "found": spot(found) }),
            )
        }
        Fault::Depths { a, b, .. } => {
            let message = format!("{} is multiplied by {}, whose k differs", element(a), element(b));
            finding(message, "A and B disagree on k", json!({ "a": spot(a), "b": spot(b) }))
        }
        Fault::Misplaced { store, multiplied, factors } => {
            let row =
                |(factor, operand): (&Option<(_, i64)>, char)| {
                    let (name, index): &(Option<std::sync::Arc<str>>, _) = factor.as_ref()?;
                    Some(name.as_ref().map_or(format!("row {index} of {operand}"), |name| {
                        format!("row {index} of `{name}`")
                    }))
                };
            let rows: Vec<String> = factors.iter().zip(['A', 'B']).filter_map(row).collect();
            let message = format!(
                "{} stores the sum over {} to {}",
                thread(store),
                rows.join(" and "),
                element(&store.spot)
            );
            let indices = factors.each_ref().map(|factor| factor.as_ref().map(|(_, index)| *index));
            let mut finding = finding(
                message,
                "the result belongs elsewhere",
                json!({ "store": witness(store), "rows": indices }),
            );
            finding.notes.push("A, B and C have to be tiled alike, and partitioned by the same MMA".into());
            finding.related.push((*multiplied, "the sum is made here".into()));
            finding
        }
        Fault::Race { .. } | Fault::Stage { .. } | Fault::Outside { .. } | Fault::Unwritten { .. } => {
            return None;
        }
    })
}
