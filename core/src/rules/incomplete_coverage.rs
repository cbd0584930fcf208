use serde_json::json;

use super::flow_words::{element, listed, runners, thread, when, witness};
use super::{Context, Finding, Rule, Severity, grouped, json_int};
use crate::eval::{Obligation, Record};
use crate::flow::{Fault, GridFault};

pub(super) static RULE: Rule = Rule {
    code: "incomplete-coverage",
    summary: "Part of an output, or of a shared tile that is read, is never written",
    explanation: "\
The grid is rounded down or sized for another tile, or the block has fewer threads than the work is laid out for. \
Part of the output then keeps whatever was there.

A launch may rightly write only part of a buffer. So this is reported only where the kernel itself shows that there \
is more to do: one block, thread or lane further on, its own bounds test still passes or its tensor still has \
elements, and nothing else writes them.

In shared memory, it is reported where a thread reads an element of a tile that no thread writes.

Bad:

```cuda
__global__ void number(int* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = i;
}

void run(int* out) { number<<<1000 / 256, 256>>>(out, 1000); }
```

Good:

```cuda
__global__ void number(int* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = i;
}

void run(int* out) { number<<<(1000 + 255) / 256, 256>>>(out, 1000); }
```

For an output, the witness has the `offset` of an element that is not written, the `index` that stops short, and how \
many values it takes as its `reach`. For a shared tile it has the `read`.
",
    check,
};

fn check(record: &Record, context: &Context) -> Option<Finding> {
    match &record.obligation {
        Obligation::Grid(fault) => of_an_output(fault, record, context),
        Obligation::Flow(fault) => {
            let Fault::Unwritten { read, write, unread: None } = &**fault else { return None };
            let message = format!("{} reads {}, which no thread writes", thread(read), element(&read.spot));
            let mut finding = Finding::new(Severity::Warning, read.span, message);
            finding.label = "it holds whatever was in shared memory".into();
            finding.related.push((*write, "only other elements are written here".into()));
            finding.witness = Some(json!({ "read": witness(read) }));
            Some(finding)
        }
        _ => None,
    }
}

fn of_an_output(fault: &GridFault, record: &Record, context: &Context) -> Option<Finding> {
    let GridFault::Hole { write, index, reach, element, coordinate, at } = fault else { return None };
    let what = match (&write.name, coordinate) {
        (Some(name), Some(coordinate)) => format!("`{name}({})`", listed(coordinate)),
        (Some(name), None) => format!("element {} of `{name}`", grouped(*element)),
        (None, _) => format!("element {} of the output", grouped(*element)),
    };
    let who = runners(index, context);
    let mut finding =
        Finding::new(Severity::Warning, write.span, format!("{what} is never written{}", when(at)));
    finding.label = format!("there are too few {who}");
    finding.notes.push(format!(
        "it would take `{}` = {}, and the last is {}",
        index.name(),
        grouped(*reach),
        grouped(reach - 1)
    ));
    finding
        .related
        .extend(record.launch.as_ref().map(|launch| (launch.span, "the kernel is launched here".into())));
    finding.witness = Some(
        json!({ "offset": json_int(*element), "coordinate": coordinate, "index": index.name(), "reach": json_int(*reach) }),
    );
    finding.cause = record.launch.as_ref().map(|launch| launch.span);
    Some(Finding { at: at.clone(), ..finding })
}
