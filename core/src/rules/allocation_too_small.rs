use super::breach::{Bound, Breach};
use super::code::Variable;
use super::shared_memory_limit::allocated_after;
use super::{Context, Finding, Repair, Rule, Severity, grouped};
use crate::eval::{Obligation, Record};
use crate::hardware::TransferKind;
use crate::num::{Input, Int};
use crate::source::{Language, Span};
use crate::view::{AddressSpace, Bytes, Elements, Pointer, SizeText, Tensor, reach, widened};

pub(super) static RULE: Rule = Rule {
    code: "allocation-too-small",
    summary: "A layout spans more memory than was allocated for it",
    explanation: "\
The last elements of such a tensor lie in whatever follows the buffer. The usual causes are an extent left \
out of the size, a count of elements where bytes are wanted, a buffer reused for a larger tile, and a \
swizzle that moves an offset past `cosize`. A negative stride can also reach before the buffer's start.

The same goes for a field of a `cute.struct`, for a pipeline's barriers, of which each stage has two, and for \
the columns of tensor memory.

Sizes are compared as formulas, so no values are needed to see that `4*n*m` is less than `16*n*m`.

Bad:

```layout
dyn n, m
buffer = alloc(4*n*m)
cells = tensor(f32, make_layout((n,4,m)), on=buffer)
```

Good:

```layout
dyn n, m
buffer = alloc(16*n*m)
cells = tensor(f32, make_layout((n,4,m)), on=buffer)
```

The fix enlarges the allocation. It is not applied unasked, since it may be the layout that is wrong. The \
witness has `allocated` and `needed`, in bytes, and the `inputs` that give them.
",
    check,
};

fn check(record: &Record, context: &Context) -> Option<Finding> {
    let Obligation::Placement(tensor) = &record.obligation else { return None };
    let pointer = tensor.pointer()?;
    if pointer.space == AddressSpace::Tensor {
        return super::tensor_memory::check(tensor, record, context);
    }
    let size = pointer.allocation.size.as_ref()?;
    // A tile of global memory may hang over the end.
    let may_hang_over =
        pointer.is_in_tile && !matches!(pointer.space, AddressSpace::Shared | AddressSpace::Register);
    if may_hang_over || tensor.layout().size().known() == Some(0) {
        return None;
    }
    let touched = tensor.bytes_touched()?;
    let modes = || tensor.layout().modes().leaves();
    let strides =
        modes().map(|mode| &mode.stride.scale).filter(|stride| !stride.is_shown() && stride.range().hi() > 0);
    let sizes: Vec<Int> = modes().map(|mode| &mode.extent).chain(strides).map(widened).collect();
    let breach = |lesser: &Int, greater: &Int, least| {
        Bound { lesser, greater, written_and_extent: None, sizes: &sizes, premises: &[], is_repeated: false }
            .breach(least, record, context)
    };
    let allocated = widened(&size.0);
    let least = if allocated.known().is_some() { Severity::Hint } else { Severity::Warning };
    let past_end = breach(&touched.end.0, &allocated, least);
    let (mut finding, breach) = match past_end {
        Some(breach) => (too_small(tensor, size, &touched.end, &breach, record), breach),
        None => {
            let breach = breach(&Int::fixed(0), &touched.start.0, Severity::Warning)?;
            let before = breach.text(&-&touched.start.0);
            let subject = tensor.stands_for().unwrap_or("the layout");
            let message = format!("{subject} reaches {before} bytes before the start of its allocation");
            let mut finding = Finding::new(breach.severity, record.span, message + &breach.condition());
            let advice = "with a negative stride, the pointer must point to that mode's last element";
            finding.notes.extend(tensor.stands_for().is_none().then(|| advice.into()));
            (finding, breach)
        }
    };
    let beyond = breach.value(&touched.end.0) - breach.value(&allocated);
    if pointer.is_reused && pointer.allocation.is_field {
        finding.severity = finding.severity.min(Severity::Warning);
    }
    let reused = pointer.allocation.declared.filter(|_| pointer.is_reused && beyond > 0);
    let is_member = pointer.allocation.is_declared_array;
    if reused.is_some_and(|declared| is_member || beyond <= allocated_after(declared, record, context)) {
        finding.severity = Severity::Hint;
        finding.notes.push("it runs on into the kernel's next shared allocations, which may be meant".into());
    }
    if beyond > 0 && only_a_part_is_used(tensor, &allocated, context) {
        finding.severity = Severity::Hint;
        finding.notes.push("the kernel copies no part of it that lies outside".into());
    }
    finding
        .related
        .extend(pointer.allocation.declared.map(|span| (span, format!("{size} are allocated here"))));
    if breach.value(&touched.end.0) > breach.value(&allocated) {
        finding.repairs.extend(resize(pointer, &touched.end, context));
    }
    if let Some(compiler) = pointer.allocation.sized_by_compiler {
        finding.severity = Severity::Hint;
        finding.message = format!("{compiler} allocates {size} for this array, which needs {}", touched.end);
        finding.notes = vec!["it leaves the constant extents out; an `allocatable` array avoids that".into()];
    }
    finding.witness = Some(breach.json(&[("allocated", &allocated), ("needed", &touched.end.0)]));
    finding.at = breach.at;
    Some(finding)
}

/// Whether the kernel only copies through `whole`, and each time through a slice that ends by `end`. Half of a tile
/// is often laid out as all of it, to be partitioned alike. A recast one may be there only to give fragments their shape.
fn only_a_part_is_used(whole: &Tensor, end: &Int, context: &Context) -> bool {
    let is_inside =
        |part: &Tensor| part.bytes_touched().is_some_and(|it| it.end.0.at_most(end) == Some(true));
    let uses = context.records.iter().flat_map(|record| match &record.obligation {
        Obligation::Transfer(transfer) => {
            let is_copy = !matches!(transfer.kind, TransferKind::Element);
            [&transfer.source, &transfer.destination].into_iter().flatten().map(|it| (it, is_copy)).collect()
        }
        Obligation::Product(product) => product.operands.iter().map(|it| (it, false)).collect(),
        _ => Vec::new(),
    });
    let (own, others): (Vec<_>, Vec<_>) = uses.partition(|(part, _)| part.origin() == whole.origin());
    let lends_its_shape = whole.pointer().is_some_and(|start| start.is_reused) && !others.is_empty();
    (lends_its_shape || !own.is_empty()) && own.iter().all(|&(part, is_copy)| is_copy && is_inside(part))
}

fn too_small(tensor: &Tensor, size: &Bytes, needed: &Bytes, breach: &Breach, record: &Record) -> Finding {
    let verb = if breach.severity == Severity::Hint { "may need" } else { "needs" };
    let subject = tensor.stands_for().unwrap_or("the layout");
    let is_field = tensor.pointer().is_some_and(|pointer| pointer.allocation.is_field);
    let room = if is_field { "its field" } else { "the allocation" };
    let message = format!("{subject} {verb} {needed}, but {room} has {size}");
    let mut finding = Finding::new(breach.severity, record.span, message);
    let (has, needs) = (breach.value(&size.0), breach.value(&needed.0));
    let over = format!("{} bytes past the end", grouped(needs - has));
    if breach.example.is_empty() {
        finding.label = over;
    } else {
        finding.label = format!("{over} when {}", breach.example);
    }
    let layout = tensor.layout();
    let element = tensor.element().map_or(String::new(), |element| format!(" of {element}"));
    if tensor.stands_for().is_none() {
        finding.notes.push(format!("the layout is {}{element}", layout.formula()));
    }
    let plain_end = reach(&layout.plain()).and_then(|reach| reach.end.0.known());
    if let Some((plain, swizzled)) = plain_end.zip(reach(layout).and_then(|reach| reach.end.0.known()))
        && swizzled > plain
    {
        finding.notes.push(format!(
            "`cosize` is {plain} and ignores the swizzle, which moves an offset to {}",
            swizzled - 1
        ));
    }
    let start = tensor.pointer().and_then(Pointer::byte_offset).filter(|start| start.0.known() != Some(0));
    finding.notes.extend(start.map(|start| format!("it starts {start} into the allocation")));
    finding
}

fn resize(pointer: &Pointer, needed: &Bytes, context: &Context) -> Option<Repair> {
    let (span, count) = match pointer.allocation.size_text? {
        SizeText::Bytes(span) => (span, needed.0.clone()),
        SizeText::Elements(span, element) => {
            let Bytes(width) = Elements(1.into()).size(element);
            let count = needed.0.known().map(|bytes| (Int::fixed(bytes) * 8).ceil_div(element.bits()));
            (span, count.unwrap_or_else(|| needed.0.ceil_div(width)))
        }
    };
    let formula = count.formula();
    let is_plain = formula.chars().all(|c| c.is_alphanumeric() || "_*+- ".contains(c));
    let text = match count.known().filter(|_| count.inputs().is_empty()) {
        Some(value) => value.to_string(),
        None if !is_plain || !can_name_inputs(&count, span, context) => return None,
        // Each product of `int`s is widened before it can overflow.
        None if context.language == Language::Cpp => {
            let widen = |term: &str| match term.split_once('*') {
                Some((first, rest)) if context.may_be_c(span) => {
                    format!("(size_t){first} * {}", rest.replace('*', " * "))
                }
                Some((first, rest)) => format!("size_t({first}) * {}", rest.replace('*', " * ")),
                None => term.to_owned(),
            };
            formula.split(' ').map(widen).collect::<Vec<_>>().join(" ")
        }
        None => formula,
    };
    Some(Repair::new(format!("Allocate {needed}"), vec![(span, text)], false).with_instance_values(context))
}

/// Whether the names in the formula of `count` stand for its inputs at `span`, which may be in a helper.
fn can_name_inputs(count: &Int, span: Span, context: &Context) -> bool {
    let places = context.code_at(span);
    let is_visible = |input: &Input| {
        let named = places.first().and_then(|place| Variable::named(input.name(), place));
        named.is_some_and(|variable| {
            let owner = variable.scope.functions().next().zip(input.origin());
            owner.is_none_or(|(function, origin)| function.span.contains(origin))
        })
    };
    context.language == Language::Worksheet || count.inputs().iter().all(is_visible)
}
