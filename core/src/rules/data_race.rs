use serde_json::json;

use super::flow_words::{element, runners, thread, verb, when, witness};
use super::{Context, Finding, Rule, Severity, grouped, json_int};
use crate::eval::{Obligation, Record};
use crate::flow::{Breach, Fault, GridFault, Lack, Overlap, Touch};
use crate::source::Language;

pub(super) static RULE: Rule = Rule {
    code: "data-race",
    summary: "Two threads touch one element, and nothing orders them",
    explanation: "\
Two threads touch one element, at least one of them writes, and no barrier lies between. What is read then depends \
on which is faster, so the kernel passes its tests and is wrong now and then.

In shared memory, the accesses of one block are played in order. That finds a missing `__syncthreads()` or \
`__syncwarp()`, a tile that is refilled while it is read, stages that overlap, and a read of a `cp.async` or a TMA \
load that nothing has waited for. A `wgmma`, a `tcgen05.mma` and a TMA store use their operands until they are waited for. An mbarrier's \
initialisation is a write, and a wait on it a read. Threads may write one value to one element, and atomics do not race with each other.

In global memory, it finds blocks or threads that load an element and store it again, or that put different \
data in one place.

A consumer of one of the CuTe DSL's pipelines may read a stage only between its wait and its release, and may release \
it only once `wait_group` has seen its MMAs end. The witness then has the `stage`, and the read as `second`.

Nothing else is reported across a wait on an mbarrier, a pipeline or a call that is not followed, since those may order anything. \
`stridewise kernels` names the first of them.

Bad:

```cuda
__global__ void reverse(int* x) {
  __shared__ int staged[256];
  staged[threadIdx.x] = x[threadIdx.x];
  x[threadIdx.x] = staged[255 - threadIdx.x];
}

void run(int* x) { reverse<<<1, 256>>>(x); }
```

Good:

```cuda
__global__ void reverse(int* x) {
  __shared__ int staged[256];
  staged[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = staged[255 - threadIdx.x];
}

void run(int* x) { reverse<<<1, 256>>>(x); }
```

In shared memory the witness has the `first` and the `second` access, each with its `thread`, `tensor`, `coordinate` and \
`offset`. In global memory it has the `index` in which the two differ, and the `offset`.
",
    check,
};

fn check(record: &Record, context: &Context) -> Option<Finding> {
    match &record.obligation {
        Obligation::Flow(fault) => match &**fault {
            Fault::Race { first, second, lack, may_meet } => {
                let mut finding = in_a_block(first, second, *lack, context);
                if *lack == Lack::Barrier && *may_meet {
                    finding.repairs.extend(super::barrier_fix::between(first.span, second.span, context));
                }
                Some(finding)
            }
            other => in_a_pipeline(other),
        },
        Obligation::Grid(fault) => in_a_grid(fault, record, context),
        _ => None,
    }
}

fn in_a_block(first: &Touch, second: &Touch, lack: Lack, context: &Context) -> Finding {
    let (who, what) = (thread(second), element(&second.spot));
    let own = format!("{who} {} {what}", verb(second));
    let other = format!("{} {}", thread(first), verb(first));
    let warp_barrier = match context.language {
        Language::Python => "`cute.arch.sync_warp()`",
        Language::Fortran => "`syncwarp`",
        _ => "`__syncwarp()`",
    };
    let message = match lack {
        Lack::Barrier => format!("{own}, which {other}, and no barrier lies between"),
        Lack::WarpBarrier => format!("{own}, which {other}, and no {warp_barrier} lies between"),
        Lack::WaitForGroup => {
            format!("{own} while a `cp.async` of {} may still be writing it", thread(first))
        }
        Lack::WaitForBarrier => format!("{own} while a TMA load may still be writing it"),
        Lack::WaitForProduct if first.is_write => format!("{own} while an MMA may still be writing it"),
        Lack::WaitForProduct => format!("{own} while an MMA may still be reading it"),
        Lack::WaitForStore => format!("{own} while a TMA store may still be reading it"),
    };
    let mut finding = Finding::new(Severity::Warning, second.span, message);
    finding.label = match (lack, first.is_write, second.is_write) {
        (Lack::WaitForGroup | Lack::WaitForBarrier | Lack::WaitForStore, ..) => {
            "nothing has waited for the copy"
        }
        (Lack::WaitForProduct, ..) => "nothing has waited for the MMA",
        (_, true, true) => "either write may land last",
        (_, true, false) => "it may not have been written yet",
        (_, false, _) => "it may not have been read yet",
    }
    .into();
    finding.related.push((first.span, format!("{other} {} here", element(&first.spot))));
    if first.span.file == second.span.file && first.span.start > second.span.start {
        finding.notes.push(
            "the other access is made in an earlier iteration, an earlier call or another branch".into(),
        );
    }
    if lack == Lack::WarpBarrier {
        finding.notes.push("the two are lanes of one warp, which since Volta need not run in step".into());
    }
    finding.witness = Some(json!({ "first": witness(first), "second": witness(second) }));
    // One barrier is missing, however many accesses it would order.
    finding.cause = Some(first.span.min(second.span));
    finding
}

fn in_a_pipeline(fault: &Fault) -> Option<Finding> {
    let Fault::Stage { breach, read, stage, fill, release } = fault else { return None };
    let (who, what) = (thread(read), element(&read.spot));
    let (message, label, other) = match breach {
        Breach::NotAwaited => (
            format!("{who} reads {what} in stage {stage} of a pipeline, which it has not waited for"),
            "the stage may not be full yet",
            (*release, "it has waited for nothing since here"),
        ),
        Breach::Released => (
            format!("{who} reads {what} in stage {stage} of a pipeline, which it has released"),
            "the producer may be filling the stage again",
            (*release, "it releases the stage here"),
        ),
        Breach::StillMultiplied => (
            format!("{who} releases stage {stage} of a pipeline while an MMA may still be reading {what}"),
            "no `wait_group` has seen the MMA end",
            (read.span, "the MMA starts here"),
        ),
    };
    let mut finding = Finding::new(Severity::Warning, fault.span(), message);
    finding.label = label.into();
    finding.related = vec![(other.0, other.1.into()), (*fill, "the producer fills the stage here".into())];
    finding.witness = Some(json!({ "stage": json_int((*stage).into()), "second": witness(read) }));
    finding.cause = Some(*release);
    Some(finding)
}

fn in_a_grid(fault: &GridFault, record: &Record, context: &Context) -> Option<Finding> {
    let GridFault::Overlap { write, cause, index, element, at } = fault else { return None };
    let who = runners(index, context);
    let name = write.name.as_ref().map_or("the output".into(), |name| format!("`{name}`"));
    let what = format!("element {} of {name}", grouped(*element));
    let deed = match cause {
        Overlap::Updated(_) => format!("both load {what} and store it again"),
        Overlap::Copied => format!("copy different values to {what}"),
        Overlap::Computed(_) => format!("work on different data, and both store to {what}"),
    };
    let message = format!("the {who} with `{}` = 0 and 1 {deed}{}", index.name(), when(at));
    let mut finding = Finding::new(Severity::Warning, write.span, message);
    finding.label = "either write may land last".into();
    match *cause {
        Overlap::Updated(read) => {
            finding.notes.push("an atomic addition would keep both updates".into());
            finding.related.push((read, "it is loaded here".into()));
        }
        Overlap::Computed(read) => {
            finding.related.push((read, format!("this depends on `{}`", index.name())))
        }
        Overlap::Copied => {}
    }
    finding
        .related
        .extend(record.launch.as_ref().map(|launch| (launch.span, "the kernel is launched here".into())));
    finding.witness = Some(json!({ "index": index.name(), "offset": json_int(*element) }));
    Some(Finding { at: at.clone(), ..finding })
}
