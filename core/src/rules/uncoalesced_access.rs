use std::collections::BTreeSet;

use serde_json::json;

use super::{Context, Finding, Rule, Severity, grouped, is_dead};
use crate::eval::{Obligation, Record};
use crate::hardware::stream::{Crowd, Effort, Issue, Stream};
use crate::hardware::{TransferKind, vector};
use crate::num::{Assignment, Input, InputKind};
use crate::view::AddressSpace;

pub(super) static RULE: Rule = Rule {
    code: "uncoalesced-access",
    summary: "A warp touches far more of global memory than it uses",
    explanation: "\
Global memory is moved in sectors of 32 bytes. A warp whose lanes lie a row apart moves a sector for each \
lane, and uses a few bytes of it.

It is a warning where a warp touches at least four times the sectors that its data needs, although the block \
as a whole covers full sectors. Another arrangement of the same threads then needs no more than the data: \
let `threadIdx.x`, or the fastest mode of the thread layout, run along the contiguous axis. It is a hint \
where that would spoil another access, as in a transpose, which has to go through shared memory.

Bad:

```cuda
__global__ void clear(float* image, int width) {
  image[threadIdx.x * width + threadIdx.y] = 0;
}

void run(float* image) { clear<<<1, dim3(32, 32)>>>(image, 32); }
```

Good:

```cuda
__global__ void clear(float* image, int width) {
  image[threadIdx.y * width + threadIdx.x] = 0;
}

void run(float* image) { clear<<<1, dim3(32, 32)>>>(image, 32); }
```

The witness has the `sectors` that the warp touches, and those that are `needed`.
",
    check,
};

const SECTOR_BYTES: i128 = 32;
const WASTE: usize = 4;

/// The accesses to global memory in which the code chooses which thread takes which element.
fn streams(record: &Record) -> Vec<Stream> {
    let all = match &record.obligation {
        Obligation::GlobalElement(stream) => vec![stream.clone()],
        Obligation::Transfer(transfer) if matches!(transfer.kind, TransferKind::Atom(_)) => transfer
            .streams()
            .map(|(_, stream)| stream)
            .filter(|stream| stream.tensor.owner().is_some())
            .collect(),
        _ => Vec::new(),
    };
    let is_global =
        |stream: &Stream| matches!(stream.tensor.space(), Some(AddressSpace::Global | AddressSpace::Generic));
    all.into_iter().filter(is_global).collect()
}

/// The sectors that the worst of its instructions touches, and those that it needs.
fn of_a_warp(stream: &Stream, record: &Record) -> Option<(usize, usize)> {
    stream.sectors(Crowd { block: record.block(), guards: &record.conditions() }).ok()?
}

fn check(record: &Record, context: &Context) -> Option<Finding> {
    let block = record.block()?;
    let stream = streams(record).into_iter().next()?;
    let is_gathered = stream.inputs().iter().any(|input| input.kind() == InputKind::Opaque);
    if is_gathered || record.has_opaque_guard() || !context.is_first_look(record.span, SECTOR_BYTES as u64) {
        return None;
    }
    let (sectors, needed) =
        of_a_warp(&stream, record).filter(|&(sectors, needed)| sectors >= WASTE * needed.max(2))?;
    // A compiler may merge a thread's neighbouring elements, and the cache serves them if it does not.
    let own_bits = vector::run(stream.tensor.layout()).0 * stream.element_bits();
    if own_bits >= 128 || is_dead(record) {
        return None;
    }
    let crowd = Crowd { block: Some(block), guards: &record.conditions() };
    let issues = stream.issues(crowd, Effort::Thorough, &Assignment::default()).ok()?;
    let is_first_turn = |issue: &&Issue| {
        let mut loops = issue.at.iter().filter(|(input, _)| input.kind() == InputKind::Loop);
        loops.all(|(input, turn)| issues[0].at.get(input) == Some(turn))
    };
    let starts: BTreeSet<i128> =
        issues.iter().filter(is_first_turn).flat_map(|it| it.addresses).flatten().collect();
    let covered: BTreeSet<i128> = starts.iter().map(|start| start.div_euclid(SECTOR_BYTES)).collect();
    if 2 * starts.len() * (stream.instruction.bytes() as usize) <= covered.len() * SECTOR_BYTES as usize {
        return None;
    }

    let rival = rival(&stream, record, context);
    let (instruction, severity) =
        (stream.instruction, if rival.is_some() { Severity::Hint } else { Severity::Warning });
    let mut message =
        format!("a warp's {instruction} touches {sectors} sectors of global memory where {needed} would do");
    if let [Some(first), Some(second), ..] = issues[0].addresses {
        message += &format!(": lanes 0 and 1 are {} bytes apart", grouped((second - first).abs()));
    }
    let mut finding = Finding::new(severity, record.span, message);
    finding.notes.push(match rival {
        Some(_) => "another access wants the threads as they are, so stage the tile in shared memory".into(),
        None => "let neighbouring threads run along the contiguous axis".into(),
    });
    finding.related.extend(rival.map(|other| (other.span, "this access is coalesced".into())));
    finding
        .related
        .extend(stream.tensor.owner().map(|owner| (owner.span, "the threads are arranged here".into())));
    finding.witness = Some(json!({ "sectors": sectors, "needed": needed }));
    // One arrangement of the threads spoils all of a kernel's accesses.
    finding.cause = record.launch.as_ref().map(|launch| launch.span);
    Some(finding)
}

/// An access by the same thread indices that is fine as it is.
fn rival<'a>(stream: &Stream, record: &Record, context: &Context<'a>) -> Option<&'a Record> {
    let threads: Vec<Input> = stream.inputs().into_iter().filter(Input::is_thread).collect();
    let arranged_at = |stream: &Stream| stream.tensor.owner().is_some();
    let mut seen = BTreeSet::from([record.span]);
    context.records.iter().map(|other| &**other).find(|other| {
        let is_fine = |own: &Stream| {
            let inputs = own.inputs();
            arranged_at(own) == arranged_at(stream)
                && threads.iter().all(|thread| inputs.contains(thread))
                && of_a_warp(own, other).is_some_and(|(sectors, needed)| sectors <= 2 * needed)
        };
        let all = streams(other);
        !all.is_empty() && seen.insert(other.span) && all.iter().any(is_fine)
    })
}
