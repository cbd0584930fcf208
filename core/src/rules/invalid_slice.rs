use super::breach::{Bound, Breach};
use super::{Context, Finding, Rule, Severity, is_dead};
use crate::eval::{Obligation, Record, RequirementKind, SliceRange, Slicing};
use crate::num::Int;
use crate::view::widened;

pub(super) static RULE: Rule = Rule {
    code: "invalid-slice",
    summary: "A slice reaches outside its parent, or its bounds make no sense",
    explanation: "\
A slice is a view of its parent's memory. Along an axis of extent N it needs `0 <= start < N` and \
`start <= stop <= N`. cuTile checks neither bound against N, when compiling or when running, so a slice \
that is too long reads and writes whatever lies next to its parent. A Fortran section must lie within the \
array's bounds unless it is empty.

Bad:

```layout
pool = tensor(i32, 12:1)
slice(pool, axis=0, start=8, stop=13)
```

Good:

```layout
pool = tensor(i32, 12:1)
dyn stop in 8..=12
slice(pool, axis=0, start=8, stop=stop)
```

The witness has `start`, `count` and `extent`, counted from 0, and the `inputs` that give them.
",
    check,
};

fn check(record: &Record, context: &Context) -> Option<Finding> {
    match &record.obligation {
        Obligation::MalformedSlice(reason) if !is_dead(record) => {
            Some(Finding::new(Severity::Error, record.span, &**reason))
        }
        Obligation::Slicing(slicing) => check_bounds(slicing, record, context),
        _ => None,
    }
}

fn check_bounds(slicing: &Slicing, record: &Record, context: &Context) -> Option<Finding> {
    let extent = slicing.extent();
    let written = match &slicing.range {
        SliceRange::HalfOpen { start: first, stop: last } | SliceRange::Triplet { first, last, .. } => {
            widened(first) + widened(last)
        }
    };
    // With neither the bounds nor the extent shown, a hint would say only that slices can be wrong.
    let least = if extent.known().is_some() { Severity::Hint } else { Severity::Warning };
    let breaches = slicing.requirements().into_iter().filter_map(|requirement| {
        let bound = Bound {
            lesser: &requirement.lesser,
            greater: &requirement.greater,
            written_and_extent: Some((&written, &extent)),
            sizes: std::slice::from_ref(&extent),
            premises: std::slice::from_ref(&requirement.applies),
            is_repeated: slicing.is_repeated,
        };
        Some((requirement.kind, bound.breach(least, record, context)?))
    });
    let (kind, breach) = breaches.min_by_key(|(_, breach)| std::cmp::Reverse(breach.severity))?;
    let (message, label) = describe(slicing, kind, &breach);
    let mut finding = Finding::new(breach.severity, record.span, message + &breach.condition());
    finding.label = label;
    if let Some(slice) = slicing.parent.sliced_from().filter(|slice| slice.axis == slicing.axis) {
        finding.notes.push(format!("the parent is itself a slice, of {}", slice.parent.layout().formula()));
    }
    finding.related.extend(slicing.parent.origin().map(|span| (span, "the tensor comes from here".into())));
    let [start, count, _] = slicing.range.taken();
    finding.witness = Some(breach.json(&[("start", &start), ("count", &count), ("extent", &extent)]));
    finding.at = breach.at;
    Some(finding)
}

fn describe(slicing: &Slicing, kind: RequirementKind, breach: &Breach) -> (String, String) {
    let (axis, extent, text) = (&slicing.label, slicing.extent(), |int: &Int| breach.text(int));
    match &slicing.range {
        SliceRange::Triplet { first, last, step, lower } => {
            let step = if step.known() == Some(1) { String::new() } else { format!(":{}", text(step)) };
            let bounds = format!("{}:{}", text(lower), text(&(widened(lower) + extent - 1)));
            let section = format!("{}:{}{step}", text(first), text(last));
            (
                format!("the section {section} leaves {axis}, whose bounds are {bounds}"),
                format!("outside {bounds}"),
            )
        }
        SliceRange::HalfOpen { start, stop } => {
            let length = text(&(widened(stop) - widened(start)));
            let excess = text(&(widened(stop) - &extent));
            let (start, stop, extent) = (text(start), text(stop), text(&extent));
            match kind {
                RequirementKind::EndNotBefore => (
                    format!("the slice stops at {stop}, before {axis} starts"),
                    "bounds do not count from the end".into(),
                ),
                RequirementKind::NotLonger => (
                    format!("the slice takes {length} elements, but {axis} has the extent {extent}"),
                    "too long wherever it starts".into(),
                ),
                RequirementKind::StartNotBefore => (
                    format!("the slice starts at {start}, before {axis} does"),
                    "bounds do not count from the end".into(),
                ),
                RequirementKind::Ordered => (
                    format!("the slice stops at {stop}, before its start at {start}"),
                    "runs backwards".into(),
                ),
                RequirementKind::EndNotPast => (
                    format!("the slice stops at {stop}, but {axis} has the extent {extent}"),
                    format!("{excess} past the end"),
                ),
                RequirementKind::StartNotPast => (
                    format!("the slice starts at {start}, but {axis} has the extent {extent}"),
                    "even an empty slice must start inside".into(),
                ),
            }
        }
    }
}
