use super::{Context, Finding, Rule, Severity};
use crate::eval::{Obligation, Record};
use crate::source::Language;

pub(super) static RULE: Rule = Rule {
    code: "syntax-error",
    summary: "A statement cannot be read",
    explanation: "\
The statement is skipped, and those after it are still evaluated. In a worksheet this is an error. In \
other languages syntax is the compiler's business, so it is a hint: the statement is not checked, and what \
it assigns is unknown.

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

fn check(record: &Record, context: &Context) -> Option<Finding> {
    let Obligation::Malformed(message) = &record.obligation else { return None };
    let severity = if context.language == Language::Worksheet { Severity::Error } else { Severity::Hint };
    Some(Finding::new(severity, record.span, &**message))
}
