use super::{Context, Finding, Rule, Severity};
use crate::eval::{Obligation, Record};

pub(super) static RULE: Rule = Rule {
    code: "syntax-error",
    summary: "A line of a worksheet cannot be read",
    explanation: "\
The line is skipped, and the lines after it are still evaluated. Only worksheets get this error: in \
other languages syntax is the compiler's business, and a statement that cannot be read only makes \
its values unknown.

Bad:

```layout
tile = (4,8:(8,1)
```

Good:

```layout
tile = (4,8):(8,1)
```
",
    check,
};

fn check(record: &Record, _: &Context) -> Option<Finding> {
    let Obligation::Malformed(message) = &record.obligation else { return None };
    Some(Finding::new(Severity::Error, record.span, &**message))
}
