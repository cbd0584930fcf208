use super::algebra::{Fault, Kind};
use super::{Context, Finding, Rule};
use crate::eval::Record;
use crate::layout::{Cause, Scope, Subject};

pub(super) static RULE: Rule = Rule {
    code: "inadmissible-complement",
    summary: "A layout's modes overlap or interleave, so nothing fills its gaps",
    explanation: "\
The complement of a layout fills the gaps between its offsets and then repeats the whole. Divides take \
the complement of the tile, and products that of the block. It exists when the modes, sorted by stride, \
each start where the one before has ended or later. Otherwise CuTe C++ refuses static operands, while \
the DSL, and C++ with run-time extents, return a layout with an extent of 0. A negative stride gives \
negative extents.

If a mode's span does not divide the next stride, some offsets are reached by neither the layout nor its \
complement. In a divide those elements belong to no tile, which is a warning. In a product they are \
padding, which is fine unless the complement runs out of places and the copies overlap. Of `complement` \
itself it is a hint.

Bad:

```layout
complement((4,2):(1,2), 16)
complement((2,2):(2,3), 12)
logical_divide(12:1, (2,2):(1,3))
```

Good:

```layout
complement((4,2):(1,8), 16)
logical_divide(12:1, (2,2):(1,6))
```
",
    check,
};

fn check(record: &Record, context: &Context) -> Option<Finding> {
    let fault = Fault::of(Kind::Complement, record, context)?;
    let Subject::Complement { layout, .. } = &fault.report.subject else { return None };
    let layout = fault.show(layout);
    let Some(wrong) = fault.report.refutation().filter(|wrong| wrong.scope != Scope::Possible) else {
        return Some(fault.finding(format!("the complement of {layout} {}", fault.dependence()), []));
    };
    let (example, cause) = (wrong.example_prefix(), &wrong.cause);
    let (message, note) = match cause {
        Cause::Gap(..) if wrong.scope == Scope::Harmless => (
            format!("{layout} and its complement leave offsets out: {example}{cause}"),
            "they never collide, so this is harmless where the gaps are padding",
        ),
        Cause::Gap(..) => (
            format!("tiles of {layout} leave elements out: {example}{cause}"),
            "make each stride of the tile a multiple of the span of the mode below it",
        ),
        Cause::Collision { .. } if fault.report.lawful.is_some() => (
            format!("the copies of {layout} overlap: {example}in the product, {cause}"),
            "CuTe sizes the complement as if the block had no padding, so it runs out of places",
        ),
        Cause::NegativeStride(_) => (
            format!("the complement of {layout} has negative extents: {example}{cause}"),
            "take the complement of the layout with positive strides",
        ),
        _ => (
            format!("{layout} has no complement: {example}{cause}"),
            "sorted by stride, each mode must start at or after the extent times the stride of the one before",
        ),
    };
    Some(fault.finding(message, [note.into()]))
}
