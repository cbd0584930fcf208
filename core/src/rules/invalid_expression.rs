use super::{Context, Finding, Rule, Severity};
use crate::eval::{Obligation, Record};
use crate::source::Language;

pub(super) static RULE: Rule = Rule {
    code: "invalid-expression",
    summary: "An expression of a worksheet has no value",
    explanation: "\
It uses a name that is not defined, gives a function the wrong kind of argument, divides by zero or \
goes past one of the limits. Only worksheets get this error. In other languages the same expression \
is unknown, with that reason.

Bad:

```layout
size(tile)
```

Good:

```layout
tile = (4,8):(8,1)
size(tile)
```
",
    check,
};

fn check(record: &Record, context: &Context) -> Option<Finding> {
    let Obligation::Mistake(message) = &record.obligation else { return None };
    (context.language == Language::Worksheet).then(|| Finding::new(Severity::Error, record.span, &**message))
}
