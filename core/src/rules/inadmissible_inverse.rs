use super::algebra::{Fault, Kind};
use super::{Context, Finding, Rule};
use crate::eval::Record;
use crate::layout::{Cause, Scope, Subject};

pub(super) static RULE: Rule = Rule {
    code: "inadmissible-inverse",
    summary: "A left inverse does not undo its layout",
    explanation: "\
`left_inverse(L)` promises a layout R with R(L(i)) = i. If two indices share an offset, nothing can give \
both back, yet CuTe checks only that each stride divides the next and returns a layout that is wrong for \
one of them. The finding names the two indices. Modes of stride 0 are not at fault: they are broadcasts, \
and their coordinate comes back as 0.

The rule also reports strides that do not divide one another, and a negative one beside others. CuTe's method, which \
reads an offset as one digit for each mode, does not apply to those.

Bad:

```layout
left_inverse((128,160):(80,1))
```

Good:

```layout
left_inverse((128,160):(65536,1))
```
",
    check,
};

fn check(record: &Record, context: &Context) -> Option<Finding> {
    let fault = Fault::of(Kind::Inverse, record, context)?;
    let Subject::LeftInverse(layout) = &fault.report.subject else { return None };
    let layout = fault.show(layout);
    let Some(wrong) = fault.report.refutation().filter(|wrong| wrong.scope != Scope::Possible) else {
        return Some(fault.finding(format!("the left inverse of {layout} {}", fault.dependence()), []));
    };
    let (example, cause) = (wrong.example_prefix(), &wrong.cause);
    let message = match cause {
        Cause::Collision { .. } => format!("{layout} has no left inverse: {example}{cause}"),
        Cause::Indivisible(first, next) => {
            format!("CuTe cannot invert {layout}: {example}stride {first} does not divide stride {next}")
        }
        _ => format!("CuTe cannot invert {layout}: {example}{cause}"),
    };
    let wrong_answer = wrong.witness.map(|witness| {
        format!("given the offset of index {}, the result answers {}", witness.index, witness.got)
    });
    Some(fault.finding(message, wrong_answer))
}
