use super::algebra::{Fault, Kind, certain_if_reached};
use super::{Context, Finding, Rule};
use crate::eval::{Obligation, Record};
use crate::layout::{Refusal, Subject};

pub(super) static RULE: Rule = Rule {
    code: "toolchain-rejects",
    summary: "The toolchain refuses an operation although nothing is wrong with it",
    explanation: "\
CuTe's checks are rules of thumb on static integers, and it simplifies nothing that is known only at run \
time. So it refuses some operations that have a lawful result, often with a page of template errors or \
a crash of the compiler. The finding says which check fails, and gives the lawful layout where it can be \
written down. The usual causes:

- a stride of B that is larger than an extent of A and not a multiple of it, though it lands well;
- modes of A that are contiguous but stay apart because an extent is a run-time value;
- in the DSL, a run-time shape in an inverse, a run-time block in a product, or a run-time extent with a \
coordinate stride;
- run-time strides in a complement or a left inverse;
- a slice of a swizzled layout whose extents are not powers of two;
- in C++, a run-time layout for a tensor in registers, or a vector copy along a stride that is 1 only at run time;
- in Triton and cuTile, an extent that is no power of two, or a variable that changes its type round a loop.

It is an error, since the file does not compile. A worksheet in the `exact` dialect goes on with the \
lawful result, and gets a warning.

Bad:

```layout
composition((4,3):(19,7), 3:5)
```

Good:

```layout
composition((4,3):(19,7), 3:4)
```

The fix writes the lawful layout in place of the call. It is a constant, which no longer follows the operands.
",
    check,
};

fn check(record: &Record, context: &Context) -> Option<Finding> {
    if let Obligation::Refused(message) = &record.obligation {
        return certain_if_reached(record, message);
    }
    let fault = Fault::of(Kind::Rejected, record, context)?;
    let report = fault.report;
    let refusal = report.toolchain.as_ref().err()?;
    let is_conditional = !report.conditions().is_empty();
    let although = if report.lawful.is_some() && !is_conditional { ", although it is lawful" } else { "" };
    let message = format!("{} refuses {}{although}: {refusal}", report.toolchain_name(), fault.step());
    let operands = match &report.subject {
        Subject::Composition { outer, inner } => {
            format!("A is {} and B is {}", fault.show(outer), fault.show(inner))
        }
        other => format!("it is `{other}`"),
    };
    let advice = match (&report.subject, refusal) {
        (_, Refusal::RuntimeInDsl(_) | Refusal::Runtime(_)) => {
            Some("make that entry a compile-time constant, or write the result out")
        }
        (Subject::Composition { outer, .. }, _) if !outer.is_static() && report.lawful.is_some() => {
            Some("CuTe merges A's modes only where they are static; write the contiguous ones as one mode")
        }
        (Subject::SwizzledSlice { .. }, _) => {
            Some("CuTe composes the modes with the swizzle's bits; pad the extent to a power of two")
        }
        _ => None,
    };
    Some(
        fault.finding(
            message,
            [operands]
                .into_iter()
                .chain(advice.map(String::from))
                .chain(is_conditional.then(|| format!("it {}", fault.dependence()))),
        ),
    )
}
