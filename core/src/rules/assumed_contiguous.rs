use serde_json::json;

use super::{Context, Finding, Rule, Severity, grouped, json_int};
use crate::eval::{Obligation, Record};
use crate::hardware::Memory;
use crate::num::{Assignment, Input, InputKind, Int, find_in_call, passing_call};
use crate::view::Pointer;

pub(super) static RULE: Rule = Rule {
    code: "assumed-contiguous",
    summary: "A kernel addresses a tensor as if it were contiguous, and nothing sees to that",
    explanation: "\
A kernel gets only a pointer. If it steps from row to row by the row's length, it is wrong for a slice of a wider \
tensor, such as one head's columns or logits cut from a padded vocabulary. The wrapper has to pass each stride, check \
it, or make the tensor contiguous. The same goes for an output that is addressed with the strides of an input, and for \
a tensor that is passed in place of its contiguous copy. A gradient that autograd hands to `backward` may have any \
strides, too.

It is only a hint where a wrapper tests none of the tensor's strides, and the library's own code calls it and may \
see to them, or where the tensor has only one axis.

Bad:

```python
import triton
import triton.language as tl

@triton.jit
def clear(x_ptr, width, BLOCK: tl.constexpr):
    lanes = tl.arange(0, BLOCK)
    tl.store(x_ptr + tl.program_id(0).to(tl.int64) * width + lanes, 0, mask=lanes < width)

def run(x):
    rows, width = x.shape
    assert x.stride(1) == 1 and width <= 1024
    clear[(rows,)](x, width, BLOCK=1024)
```

Good:

```python
import triton
import triton.language as tl

@triton.jit
def clear(x_ptr, stride, width, BLOCK: tl.constexpr):
    lanes = tl.arange(0, BLOCK)
    tl.store(x_ptr + tl.program_id(0).to(tl.int64) * stride + lanes, 0, mask=lanes < width)

def run(x):
    rows, width = x.shape
    assert x.stride(1) == 1 and width <= 1024
    clear[(rows,)](x, x.stride(0), width, BLOCK=1024)
```

The witness has the `axis`, its `stride`, and the one that the kernel has `assumed`.
",
    check,
};

/// For a size that the code does not show.
const USUAL_SIZE: i128 = 64;

/// An access to one of the host's tensors.
struct Access<'a> {
    name: &'a str,
    start: &'a Pointer,
    offset: &'a Int,
    /// Extents and strides.
    axes: Vec<(Int, Int)>,
}

fn access_of(record: &Record) -> Option<Access<'_>> {
    match &record.obligation {
        Obligation::TileAccess(access) => {
            let modes = access.memory.layout.as_ref()?.modes().leaves();
            let axes = modes.map(|mode| (mode.extent.clone(), mode.stride.scale.clone())).collect();
            Some(Access {
                name: &access.memory.name,
                start: &access.memory.start,
                offset: &access.offset,
                axes,
            })
        }
        Obligation::Subscripting(claim) if !claim.is_view => {
            let start = claim.address.as_ref()?;
            let tensor = start.host_tensor.as_ref().filter(|tensor| tensor.is_ranked)?;
            Some(Access { name: &tensor.name, start, offset: &start.offset().0, axes: tensor.axes.clone() })
        }
        _ => None,
    }
}

fn check(record: &Record, context: &Context) -> Option<Finding> {
    let launch = record.launch.as_ref()?;
    if let Some(finding) = beside_its_copy(record).or_else(|| of_a_gradient(record)) {
        return Some(finding);
    }
    let Access { name, start, offset, axes } = access_of(record)?;
    // Through a vector type, an offset counts other things than the tensor's elements.
    let is_vector = matches!(start.element, Some(crate::view::ElementType::Opaque(_)));
    let is_lost = offset.depends_on(|input| input.kind() == InputKind::Opaque && !input.is_loaded());
    if is_vector || is_lost || record.has_opaque_guard() {
        return None;
    }
    let name = if name == "?" { "a tensor".into() } else { format!("`{name}`") };
    let conditions = record.conditions();
    let is_used = |stride: &Int| {
        let is_part = offset
            .any_part(&|part| part == stride || part.known().is_some() && part.known() == stride.known());
        is_part || stride.as_input().is_some_and(|input| conditions.iter().any(|it| it.has_input(input)))
    };
    let mut packed = Int::fixed(1);
    for (axis, (extent, stride)) in axes.iter().enumerate().rev() {
        let assumed = packed.clone();
        packed = if is_used(stride) { extent * stride } else { extent * &assumed };
        // In a packed tensor, a stride may be an extent.
        let is_own = |input: &Input| {
            input.origin().is_some() && axes.iter().all(|(extent, _)| !extent.has_input(input))
        };
        let is_open = stride.known().is_none() && stride.as_input().is_some_and(is_own);
        let has_gap = stride.known().zip(assumed.known()).is_some_and(|(stride, assumed)| stride > assumed);
        if !(is_open || has_gap) || is_used(stride) || extent.range().hi() < 2 {
            continue;
        }
        // The kernel has to get as far as the second step along it, by the stride that it assumes.
        let goals = [&conditions[..], &[offset.is_equal_to(&assumed)]].concat();
        let inputs: Vec<Input> = goals.iter().chain([extent]).flat_map(Int::inputs_with_bounds).collect();
        let sizes: Vec<Input> =
            inputs.iter().filter(|it| !it.is_index() && it.value().is_none()).cloned().collect();
        if !context.is_first_look(
            launch.span,
            std::sync::Arc::as_ptr(&start.allocation).addr() as u64 ^ offset.key(),
        ) {
            return None;
        }
        let call: Assignment = passing_call(&sizes, &conditions, |_| USUAL_SIZE);
        tracing::trace!(name, axis, ?goals, "a stride is not used");
        let at = find_in_call(&goals, &call).found()?;
        let assumed = assumed.evaluate(&call)?;
        let is_tested = axes.iter().any(|(_, stride)| stride.known() == Some(1));
        // Any order of the axes will do for a kernel that takes the elements as one run, and so knows no row's length.
        let is_permuted = axes.iter().any(|(_, other)| other.known().is_none_or(|other| other == assumed));
        let is_length = |input: &Input| input.value().is_some() && input.value() == extent.known();
        if has_gap && is_permuted && !offset.depends_on(is_length) {
            return None;
        }
        let message = match stride.known() {
            Some(stride) => format!(
                "{name} is addressed as if its axis {axis} had the stride {}, but it has {}",
                grouped(assumed),
                grouped(stride)
            ),
            None => format!(
                "{name} is addressed as if it were contiguous, but `{}` is neither passed nor checked",
                stride.formula()
            ),
        };
        // A vector is seldom a slice of anything.
        let severity = if is_open && axes.len() == 1 { Severity::Hint } else { Severity::Warning };
        let mut finding = Finding::new(severity, record.span, message);
        finding.may_be_up_to_callers = is_open && !is_tested;
        finding.label = "a slice of a wider tensor is misread".into();
        if is_open {
            finding.notes.push(format!(
                "with sizes of {USUAL_SIZE}, it has to be {}; pass it, check it, or make the tensor contiguous",
                grouped(assumed)
            ));
        }
        finding.related.push((launch.span, "the kernel is launched here".into()));
        finding.witness = Some(
            json!({ "axis": axis, "stride": stride.known().map(json_int), "assumed": json_int(assumed) }),
        );
        finding.cause = stride.as_input().and_then(Input::origin).or(Some(launch.span));
        return Some(Finding { at, ..finding });
    }
    let is_borrowed = |stride: &Input| {
        stride.is_stride()
            && stride.origin().is_some()
            && axes.iter().all(|(_, own)| !own.depends_on(Input::is_stride))
            // A bound on it alone does not say what it is.
            && conditions.iter().filter(|it| it.has_input(stride)).all(|it| it.inputs().len() == 1 && it.pins().is_empty())
    };
    let borrowed = offset.inputs().into_iter().find(is_borrowed).filter(|_| axes.len() > 1)?;
    let message =
        format!("{name} is contiguous, but it is addressed with another tensor's `{}`", borrowed.name());
    let mut finding = Finding::new(Severity::Warning, record.span, message);
    finding.may_be_up_to_callers = true;
    finding.label = "wrong if that tensor is a slice of a wider one".into();
    finding.notes.push("pass its own strides too, or make the other tensor contiguous".into());
    finding.related.push((launch.span, "the kernel is launched here".into()));
    finding.cause = Some(launch.span);
    Some(finding)
}

/// No caller can see to the strides of what autograd hands to `backward`.
fn of_a_gradient(record: &Record) -> Option<Finding> {
    let Obligation::TileAccess(access) = &record.obligation else { return None };
    let Memory { name, layout, is_unchecked_gradient: true, .. } = &*access.memory else { return None };
    let is_scalar = layout.as_ref().is_some_and(|it| it.size().known() == Some(1));
    let launch =
        record.launch.as_ref().filter(|_| !is_scalar && access.offset.depends_on(Input::is_index))?;
    let message = format!(
        "`{name}` is addressed as if it were contiguous, but it is a gradient whose strides are neither passed nor checked"
    );
    let mut finding = Finding::new(Severity::Warning, record.span, message);
    finding.label = "after `y.sum().backward()` it has only one element".into();
    finding.notes.push("call `.contiguous()` on it in `backward`, or pass its strides".into());
    finding.related.push((launch.span, "the kernel is launched here".into()));
    let axis = layout.as_ref().map_or(0, |it| it.modes().leaves().count().saturating_sub(1));
    finding.witness = Some(json!({ "axis": axis, "stride": 0, "assumed": 1 }));
    finding.cause = Some(launch.span);
    Some(finding)
}

/// The host code makes a contiguous copy, and hands the kernel the original.
fn beside_its_copy(record: &Record) -> Option<Finding> {
    let Obligation::Subscripting(claim) = &record.obligation else { return None };
    let start = claim.address.as_ref().filter(|_| !claim.is_view)?;
    let (tensor, offset) = (start.host_tensor.as_ref()?, &start.offset().0);
    let [copy, taken] = tensor.copied_at.filter(|_| offset.depends_on(Input::is_index))?;
    let mut strides = tensor.axes.iter().filter_map(|(_, stride)| stride.as_input());
    if strides.any(|stride| offset.has_input(stride)) {
        return None;
    }
    let message = format!(
        "`{}` is addressed as if it were contiguous, but only a copy of it has been made so",
        tensor.name
    );
    let mut finding = Finding::new(Severity::Warning, record.span, message);
    finding.label = "a strided tensor is misread".into();
    finding.notes.push("pass the copy's pointer".into());
    finding.witness = Some(json!({ "axis": 0, "stride": null, "assumed": json_int(USUAL_SIZE) }));
    finding.related.push((copy, "the copy is made here".into()));
    finding.related.push((taken, "the original is passed here".into()));
    (finding.cause, finding.is_up_to_its_caller) = (Some(copy), true);
    Some(finding)
}
