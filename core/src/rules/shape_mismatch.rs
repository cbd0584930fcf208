use super::algebra::{Fault, Kind, certain_if_reached};
use super::{Context, Finding, Rule, Severity, grouped};
use crate::eval::{Obligation, Record};
use crate::layout::{Cause, IntTuple, Layout, Subject};

pub(super) static RULE: Rule = Rule {
    code: "shape-mismatch",
    summary: "The ranks, nestings or sizes of an operation's operands do not fit",
    explanation: "\
A stride must be nested like its shape, and a coordinate or a tiler may not have more modes than what it \
applies to. The two sides of a copy must have the same size. The toolchains refuse most such mistakes, \
with a long message. Some they accept:

- `recast` finds adjacent elements by a compile-time stride of 1. Without one, it leaves the extents as \
they are, and the new tensor covers more or fewer bytes than the old. It also rounds strides and extents \
that are not whole numbers of new elements.
- `tile_to_shape` in the DSL rounds the target up to whole blocks, so a block that is wider than the \
target gives a layout that is too.

Bad:

```layout
zipped_divide((64,50,80):(4000,80,1), (32,_,40))
tile_to_shape((16,64):(64,1), (16,32))
recast(tensor(f64, 4:2), f16)
```

Good:

```layout
zipped_divide((64,50,80):(4000,80,1), (32,1,40))
tile_to_shape((16,32):(32,1), (16,32))
recast(tensor(f64, 4:1), f16)
```
",
    check,
};

fn check(record: &Record, context: &Context) -> Option<Finding> {
    if let Obligation::Mismatch(message) = &record.obligation {
        return certain_if_reached(record, message);
    }
    let fault = Fault::of(Kind::Shape, record, context)?;
    let cause = &fault.report.refutation()?.cause;
    match &fault.report.subject {
        Subject::Recast { layout, from, to } => {
            let mut finding = recast(&fault, layout, (*from, *to), cause);
            // The condition that was not read may be what sends only suitable layouts this way.
            if record.has_opaque_guard() && finding.severity == Severity::Warning {
                finding.severity = Severity::Hint;
            }
            Some(finding)
        }
        Subject::TileToShape { block, shape } => Some(tile_to_shape(&fault, block, shape, cause)),
        _ => None,
    }
}

fn recast(fault: &Fault, layout: &Layout, (from, to): (u32, u32), cause: &Cause) -> Finding {
    let change = match fault.report.operation {
        "upcast" => format!("upcast by {to}"),
        "downcast" => format!("downcast by {from}"),
        _ => format!("recast from {from} to {to} bits"),
    };
    let why = match cause {
        Cause::Indivisible(factor, stride) => {
            format!("stride {stride} is not a whole number of {factor} elements")
        }
        Cause::Coverage(have, claimed) => {
            format!(
                "the result covers {} of the old elements, and there are {}",
                grouped(*claimed),
                grouped(*have)
            )
        }
        other => other.to_string(),
    };
    let count = |layout: &Layout| layout.size().known();
    let sizes = count(layout).zip(fault.report.toolchain.as_ref().ok().and_then(count));
    let sizes = sizes.filter(|_| fault.report.operation == "recast");
    let bits = |count: i128, width: u32| count.saturating_mul(width.into());
    let held = sizes.map(|(old, new)| {
        format!(
            "the tensor holds {} bits and the result {}",
            grouped(bits(old, from)),
            grouped(bits(new, to))
        )
    });
    let advice = matches!(cause, Cause::NoUnitStride { .. })
        .then(|| "CuTe finds adjacent elements only by a compile-time stride of 1".to_owned());
    let outcome = match sizes
        .filter(|&(old, new)| old == new && advice.is_some() && bits(old, from) % i128::from(to) == 0)
    {
        Some((old, new)) => {
            let meant = grouped(bits(old, from) / i128::from(to));
            format!(
                "keeps its size of {} when {change}, where {meant} would cover the same bits",
                grouped(new)
            )
        }
        None => format!("cannot be {change}"),
    };
    fault.finding(format!("{} {outcome}: {why}", fault.show(layout)), held.into_iter().chain(advice))
}

fn tile_to_shape(fault: &Fault, block: &Layout, shape: &IntTuple, cause: &Cause) -> Finding {
    let (block, shape) = (block.shape().product_each(), shape.product_each());
    let message = format!("a block of shape `{block}` does not tile the shape `{shape}`: {cause}");
    let rounded = fault.report.toolchain.as_ref().ok().map(|result| result.shape().product_each());
    fault
        .finding(message, rounded.map(|rounded| format!("the result is rounded up to the shape `{rounded}`")))
}
