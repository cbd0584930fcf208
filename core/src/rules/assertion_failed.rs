use super::{Context, Finding, Rule, Severity, grouped, inputs, witness};
use crate::eval::{Obligation, Record};
use crate::num::Search;

pub(super) static RULE: Rule = Rule {
    code: "assertion-failed",
    summary: "An `assert` in a worksheet does not hold",
    explanation: "\
In a worksheet, `assert` is a claim to be proved for every value of the run-time integers. It is an error \
if some values break it, and a warning if it can be neither proved nor broken. Two layouts are equal when \
their shapes and strides are, mode by mode. To state a fact rather than test it, write `assume`.

Bad:

```layout
assert (2,2):(1,2) == 4:1
```

Good:

```layout
dyn n in 1..100
assert 2*n > n
```
",
    check,
};

fn check(record: &Record, _: &Context) -> Option<Finding> {
    let Obligation::Assertion(holds, sides) = &record.obligation else { return None };
    if holds.decide() == Some(true) {
        return None;
    }
    let at = match witness(record, &[holds.negated()]) {
        Search::Impossible => return None,
        Search::Found(at) => at,
        Search::Undecided => {
            let message = "this assertion can be neither proved nor broken";
            return Some(Finding::new(Severity::Warning, record.span, message));
        }
    };
    let values: Vec<_> =
        at.iter().map(|(input, value)| format!("{} = {}", input.name(), grouped(value))).collect();
    let when = if values.is_empty() { String::new() } else { format!(" when {}", values.join(", ")) };
    let sides = sides.as_ref().map_or(String::new(), |sides| format!(": {sides}"));
    let mut finding =
        Finding::new(Severity::Error, record.span, format!("this assertion fails{when}{sides}"));
    finding.witness = Some(serde_json::json!({ "inputs": inputs::json(&at) }));
    finding.at = at;
    Some(finding)
}
