use serde_json::json;

use super::{Context, Finding, Rule, Severity, grouped, is_dead, json_int};
use crate::eval::{Barrier, Guard, Obligation, Record, Transaction};
use crate::num::{Input, InputKind};

pub(super) static RULE: Rule = Rule {
    code: "barrier-bytes",
    summary: "A barrier expects other bytes than its copies deliver",
    explanation: "\
An mbarrier's phase ends when the bytes that it was told to expect have arrived. If it expects more than the \
copies deliver, the kernel hangs. If it expects fewer, the waiting threads read a tile that is still on its way.

The bytes of an `expect_tx`, or a pipeline's `tx_count`, are compared with the copies beside it. Each block of \
a multicast gets the whole tile, and the leader of a pair of blocks gets the bytes of both. Nothing is reported \
where the copies run under different conditions or in a loop of their own, or where one has an unknown size.

Bad:

```cuda
#include <cuda/ptx>
namespace ptx = cuda::ptx;

__global__ void load(const int* in) {
  __shared__ alignas(128) int stages[2][256];
  __shared__ uint64_t full;
  ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &full, sizeof(stages));
  ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, stages[0], in, sizeof(stages[0]), &full);
}
```

Good:

```cuda
#include <cuda/ptx>
namespace ptx = cuda::ptx;

__global__ void load(const int* in) {
  __shared__ alignas(128) int stages[2][256];
  __shared__ uint64_t full;
  ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &full, sizeof(stages[0]));
  ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, stages[0], in, sizeof(stages[0]), &full);
}
```

The witness has the bytes that are `expected` and `delivered`.
",
    check,
};

type Event<'a> = (&'a Record, &'a Transaction);

/// Takes the barrier's events in runs: expectations, then the copies after them, or the other way round.
fn check(record: &Record, context: &Context) -> Option<Finding> {
    let Obligation::Transaction(own) = &record.obligation else { return None };
    let key = if let Barrier::OfPipeline(number, _) = own.barrier { number as u64 + 1 } else { 0 };
    if !own.is_expected || !context.is_first_look(Default::default(), !key) {
        return None;
    }
    let mut events: Vec<Event> = Vec::new();
    for other in context.records {
        match &other.obligation {
            Obligation::Transaction(it) if it.barrier == Barrier::Unknown => return None,
            Obligation::Transaction(it) if it.barrier == own.barrier && !is_dead(other) => {
                events.push((other, it))
            }
            _ => {}
        }
    }
    // Where the kernel as a whole adds up, the runs were cut in the wrong places.
    let (expected, delivered): (Vec<Event>, Vec<Event>) = events.iter().partition(|(_, it)| it.is_expected);
    if total(&expected)? == total(&delivered)? {
        return None;
    }
    let runs: Vec<&[Event]> = events.chunk_by(|a, b| a.1.is_expected == b.1.is_expected).collect();
    runs.chunks_exact(2).find_map(|pair| match pair[0][0].1.is_expected {
        true => mismatch(pair[0], pair[1]),
        false => mismatch(pair[1], pair[0]),
    })
}

fn total(events: &[Event]) -> Option<i128> {
    events.iter().try_fold(0, |sum: i128, (_, it)| sum.checked_add(it.bytes.as_ref()?.known()?))
}

/// Whether all of them run equally often.
fn are_in_step(expectations: &[Event], copies: &[Event]) -> bool {
    let lacks = |guard: &Guard, other: &Record| !other.guards.contains(guard);
    let is_uniform = |run: &[Event]| {
        run.iter().all(|(own, _)| {
            own.guards.len() == run[0].0.guards.len()
                && !own.guards.iter().any(|guard| lacks(guard, run[0].0))
        })
    };
    // An elected thread or the leading block may expect for the others.
    let picks_who = |guard: &Guard| {
        let is_uniform = |input: &Input| input.is_data() || input.kind() == InputKind::Loop;
        guard.condition().is_none_or(|condition| !condition.depends_on(is_uniform))
    };
    let (first, copy) = (expectations[0].0, copies[0].0);
    let differ_only_in_who =
        |a: &Record, b: &Record| a.guards.iter().filter(|it| lacks(it, b)).all(picks_who);
    expectations.iter().chain(copies).all(|(_, it)| it.loops == copies[0].1.loops)
        && is_uniform(expectations)
        && is_uniform(copies)
        && differ_only_in_who(first, copy)
        && differ_only_in_who(copy, first)
}

fn mismatch(expectations: &[Event], copies: &[Event]) -> Option<Finding> {
    let (expected, delivered) = (total(expectations)?, total(copies)?);
    if expected == delivered || !are_in_step(expectations, copies) {
        return None;
    }
    let (record, first) = expectations[0];
    let span = if let Barrier::OfPipeline(_, made) = first.barrier { made } else { record.span };
    let deliver = if copies.len() == 1 { "copy delivers" } else { "copies deliver" };
    let message =
        format!("the barrier expects {} bytes, but its {deliver} {}", grouped(expected), grouped(delivered));
    let mut finding = Finding::new(Severity::Warning, span, message);
    finding.notes.push(match expected > delivered {
        true => "its phase never ends, so the kernel hangs".into(),
        false => "its phase ends early, so the tile is read before it has arrived".into(),
    });
    for event in expectations.iter().chain(copies) {
        let verb = if event.1.is_expected { "expected" } else { "delivered" };
        let place = (event.0.span, format!("{} bytes are {verb} here", grouped(total(&[*event])?)));
        if !finding.related.contains(&place) {
            finding.related.push(place);
        }
    }
    finding.witness = Some(json!({ "expected": json_int(expected), "delivered": json_int(delivered) }));
    Some(finding)
}
