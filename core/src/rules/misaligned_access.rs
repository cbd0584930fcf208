use serde_json::json;

use super::{Context, Finding, Rule, Severity, inputs, is_dead, json_int};
use crate::eval::{Obligation, Record};
use crate::hardware::stream::{Crowd, Effort, Stream, is_open, ordinary};
use crate::hardware::{End, Transfer, TransferKind, vector};
use crate::layout::Dialect;
use crate::num::{Assignment, Input, InputKind, Int, find_in_call, passing_call};
use crate::view::{AddressSpace, Pointer};

pub(super) static RULE: Rule = Rule {
    code: "misaligned-access",
    summary: "A vector access starts at an address that is not a multiple of its width",
    explanation: "\
A load or a store of 4, 8 or 16 bytes needs an address that is a multiple of that width, and elements \
that are consecutive. So does each 16-byte row of `ldmatrix` and `stmatrix`. The GPU faults otherwise. \
The CuTe DSL refuses to compile such a copy unless it can prove that the first vector is aligned; CuTe C++ takes it on \
trust, even in a plain `copy` of static layouts.

The usual causes are a pitch that is not a multiple of the vector, a tile that starts between two \
vectors, a cast of a pointer to a wider type, a swizzle that moves pieces smaller than a vector, and in the DSL a pointer or a run-time stride \
that was never promised to be aligned (`assumed_align`, `divisibility`). Fix the cause, or use a narrower copy.

Bad:

```layout
plan = make_tiled_copy(Copy_Atom(UniversalCopy(u128), f32), (32,8):(8,1), (1,4):(0,1))
mine = plan.get_slice(thread_index(256)).partition_S(tensor(f32, (32,32):(33,1)))
copy(plan, mine, make_fragment_like(mine))
```

Good:

```layout
plan = make_tiled_copy(Copy_Atom(UniversalCopy(u128), f32), (32,8):(8,1), (1,4):(0,1))
mine = plan.get_slice(thread_index(256)).partition_S(tensor(f32, (32,32):(36,1)))
copy(plan, mine, make_fragment_like(mine))
```
",
    check,
};

/// Sizes that any vector and any warp divide.
const ROUND_SIZES: [i128; 3] = [128, 768, 4096];

fn check(record: &Record, context: &Context) -> Option<Finding> {
    let Obligation::Transfer(transfer) = &record.obligation else { return None };
    let is_element = matches!(transfer.kind, TransferKind::Element);
    let streams = transfer.streams().filter(|(_, stream)| {
        stream.elements() > 1 || (is_element && stream.tensor.pointer().is_some_and(Pointer::may_straddle))
    });
    let findings = streams.filter_map(|(end, stream)| {
        let mut finding = match stream.tensor.space() {
            // Registers have no addresses, but an atom still needs them side by side.
            Some(AddressSpace::Register) if !matches!(transfer.kind, TransferKind::Atom(_)) => None,
            Some(AddressSpace::Register) => scattered(record, end, &stream),
            _ => scattered(record, end, &stream)
                .or_else(|| off_boundary(record, transfer, end, &stream, context.dialect))
                .or_else(|| {
                    unproved(record, transfer, end, &stream).filter(|_| context.dialect == Dialect::Dsl)
                }),
        }?;
        finding
            .related
            .extend(stream.tensor.origin().map(|origin| (origin, format!("the {end} is made here"))));
        Some(finding)
    });
    findings.max_by_key(|finding| finding.severity).filter(|_| !is_dead(record))
}

/// The elements of one vector do not lie side by side.
fn scattered(record: &Record, end: End, stream: &Stream) -> Option<Finding> {
    let (count, bits) = (stream.elements(), stream.element_bits());
    let inputs = stream.inputs();
    let at = inputs.iter().fold(Assignment::default(), |at, input| at.with(input, ordinary(input)));
    let mut weight = 1;
    for mode in stream.tensor.layout().modes().leaves() {
        if weight < count && !mode.is_unit() && mode.stride.scale.inputs().iter().any(is_open) {
            return None;
        }
        weight = mode.extent.known().unwrap_or(count).saturating_mul(weight);
    }
    let share = stream.share(&at).filter(|_| bits >= 8 && weight >= count)?;
    let mut offsets: Vec<i128> =
        (0..count).map(|index| (share.address(index) - share.address(0)) * 8 / bits).collect();
    let listed = offsets.iter().map(i128::to_string).collect::<Vec<_>>().join(", ");
    offsets.sort_unstable();
    if offsets.windows(2).all(|pair| pair[1] == pair[0] + 1) {
        return None;
    }
    let message = format!(
        "a {} needs {count} consecutive elements, but the {end}'s are at offsets {listed}",
        stream.instruction
    );
    let mut finding = Finding::new(Severity::Error, record.span, message);
    finding
        .notes
        .push("Give each thread its values along the contiguous mode, or use a narrower copy.".into());
    Some(finding)
}

/// Some thread's vector starts between two boundaries, even if the allocation starts on one.
fn off_boundary(
    record: &Record,
    transfer: &Transfer,
    end: End,
    stream: &Stream,
    dialect: Dialect,
) -> Option<Finding> {
    let (bytes, tensor) = (i128::from(stream.instruction.bytes()), &stream.tensor);
    let under_swizzle = tensor.layout().swizzled().map(|outer| &outer.offset);
    let mut steps = vector::run(tensor.layout()).1.into_iter().chain(under_swizzle);
    let is_proved = tensor.pointer()?.byte_offset()?.0.divisor() % bytes == 0
        && vector::run(tensor.layout()).0 % stream.elements() == 0
        && steps.all(|step| step.divisor() % stream.elements() == 0)
        && !stream.is_split_by_swizzle();
    if is_proved {
        return None;
    } else if stream.inputs().iter().any(is_open) {
        return off_boundary_for_round_sizes(record, end, stream);
    }
    let guards = record.conditions();
    let issues = stream
        .issues(Crowd { block: record.block(), guards: &guards }, Effort::Quick, &Assignment::default())
        .ok()?;
    let (issue, lane, address) = issues.iter().find_map(|issue| {
        let (lane, address) = issue
            .addresses
            .iter()
            .enumerate()
            .find_map(|(lane, at)| Some((lane, at.filter(|at| at % bytes != 0)?)))?;
        Some((issue, lane, address))
    })?;
    let thread = issue.warp * 32 + lane as i128;
    // At run time a predicate or a guard that we cannot read may be there for just this.
    let may_be_avoided =
        transfer.is_predicated || record.has_opaque_guard() || !guards.iter().all(|guard| guard.is_shown());
    let is_refused = dialect == Dialect::Dsl && issue.index == 0 && stream.elements() > 1;
    let severity = if may_be_avoided && !is_refused { Severity::Hint } else { Severity::Error };
    let instruction = stream.instruction;
    let message = format!(
        "thread {thread}'s {instruction} starts at byte {address} of the {end}, which is not a multiple of {bytes}"
    );
    let mut finding = Finding::new(severity, record.span, message);
    finding.label = format!("{} bytes past a boundary", address.rem_euclid(bytes));
    let (count, root) = (stream.elements(), tensor.root().layout());
    if let Some(pitch) = vector::run(root)
        .1
        .into_iter()
        .filter_map(|stride| stride.known())
        .find(|stride| *stride > 1 && stride % count != 0)
    {
        finding
            .notes
            .push(format!("Its stride of {pitch} elements is not a multiple of the {count} in a vector."));
    }
    if stream.is_split_by_swizzle() {
        finding.notes.push("Its swizzle moves pieces that are smaller than a vector.".into());
    }
    if matches!(transfer.kind, TransferKind::Automatic(_)) {
        finding.notes.push("CuTe chose this width itself, taking the pointer to be aligned.".into());
    }
    finding.witness = Some(
        json!({ "thread": json_int(thread), "index": json_int(issue.index), "byte": json_int(address), "alignment": json_int(bytes) }),
    );
    Some(finding)
}

/// The caller owes sizes that its vectors divide. A start that is computed from them may be off all the same.
fn off_boundary_for_round_sizes(record: &Record, end: End, stream: &Stream) -> Option<Finding> {
    let (bytes, conditions) = (i128::from(stream.instruction.bytes()), record.conditions());
    let pointer =
        stream.tensor.pointer().filter(|it| it.space == AddressSpace::Shared && it.swizzle.is_none())?;
    let start = pointer.byte_offset().filter(|_| stream.tensor.layout().swizzled().is_none())?.0;
    let mut sizes = start.inputs_with_bounds();
    sizes.retain(is_open);
    let is_lost = |input: &Input| is_open(input) && !(input.is_data() && input.origin().is_some());
    if record.has_opaque_guard()
        || sizes.iter().any(is_lost)
        || conditions.iter().any(|it| it.depends_on(is_lost))
    {
        return None;
    }
    let goals = [&conditions[..], &[Int::fixed(0).is_below(start.rem_trunc(bytes))]].concat();
    let mut calls = ROUND_SIZES.into_iter().map(|size| passing_call(&sizes, &conditions, |_| size));
    let at = calls.find_map(|call| {
        let is_round = call.iter().all(|(_, size)| size % ROUND_SIZES[0] == 0);
        find_in_call(&goals, &call).found().filter(|_| is_round)
    })?;
    let (address, instruction) = (start.evaluate(&at)?, stream.instruction);
    let message = format!(
        "a {instruction} starts at byte {address} of the {end}, which is not a multiple of {bytes}, when {}",
        inputs::listed(&sizes, &at)
    );
    let mut finding = Finding::new(Severity::Warning, record.span, message);
    finding.label = format!("{} bytes past a boundary", address % bytes);
    let thread = start.inputs().iter().find(|it| it.is_thread()).and_then(|it| at.get(it)).unwrap_or(0);
    finding.witness = Some(json!({
        "thread": json_int(thread), "index": 0, "byte": json_int(address), "alignment": json_int(bytes),
        "inputs": inputs::json(&at),
    }));
    finding.cause = record.launch.as_ref().map(|launch| launch.span);
    Some(Finding { at, ..finding })
}

/// The DSL cannot prove the alignment, and so refuses the copy.
fn unproved(record: &Record, transfer: &Transfer, end: End, stream: &Stream) -> Option<Finding> {
    let (pointer, bytes) = (stream.tensor.pointer()?, u64::from(stream.instruction.bytes()));
    if !matches!(transfer.kind, TransferKind::Atom(_)) || pointer.alignment() >= bytes {
        return None;
    }
    // Of a pointer that the analysis did not follow, the promise is not known.
    let is_followed = match pointer.space {
        AddressSpace::Shared => pointer.allocation.declared.is_some(),
        space => space != AddressSpace::Generic || pointer.base_alignment > 1,
    };
    if !is_followed {
        return None;
    }
    let needs = format!("a {} needs an address that is a multiple of {bytes}", stream.instruction);
    if pointer.base_alignment >= bytes {
        let culprit = unpromised_size(&pointer.byte_offset()?.0, bytes);
        let culprit = culprit.filter(|_| record.launch.is_some() && !record.has_opaque_guard());
        let message = format!("{needs}, but nothing shows that the {end}'s run-time offset is one");
        let severity = if culprit.is_some() { Severity::Error } else { Severity::Hint };
        let mut finding = Finding::new(severity, record.span, message);
        finding.notes.extend(culprit.map(|input| {
            format!("The DSL refuses this copy: it does not know what `{}` is a multiple of.", input.name())
        }));
        finding
            .notes
            .push("State what its strides are multiples of, with `cute.assume` or `divisibility`.".into());
        return Some(finding);
    }
    let promised = pointer.base_alignment;
    let message = format!("{needs}, but the {end}'s pointer is only promised to be a multiple of {promised}");
    let mut finding = Finding::new(Severity::Error, record.span, message);
    let keyword = if pointer.space == AddressSpace::Shared { "byte_alignment" } else { "assumed_align" };
    finding.notes.push(format!(
        "The DSL refuses this copy. If the memory is aligned, say so with `{keyword}={bytes}`."
    ));
    finding.witness = Some(json!({ "alignment": bytes, "promised": promised }));
    Some(finding)
}

/// An extent, a stride or an argument without whose divisor `offset` is not known to be a multiple of `bytes`.
/// `None` if any part of the offset was not followed, since the DSL may know more of that.
fn unpromised_size(offset: &Int, bytes: u64) -> Option<Input> {
    let inputs = offset.inputs();
    let is_aligned_but_for = |left_out: Option<&Input>| {
        let promised = |input: &Input| {
            (input.is_data() && Some(input) != left_out).then(|| Int::from(input.clone()) * (8 * bytes))
        };
        offset.replace_inputs(&promised).divisor() % i128::from(bytes) == 0
    };
    if inputs.iter().any(|input| input.kind() == InputKind::Opaque) || !is_aligned_but_for(None) {
        return None;
    }
    let mut sizes = inputs.iter().filter(|input| input.is_data());
    sizes.clone().find(|input| !is_aligned_but_for(Some(input))).or(sizes.next()).cloned()
}
