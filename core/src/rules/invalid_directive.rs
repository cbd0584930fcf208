use super::{Context, Finding, Rule, Severity};
use crate::eval::{Obligation, Record};

pub(super) static RULE: Rule = Rule {
    code: "invalid-directive",
    summary: "A `stridewise:` comment or a stated input has no effect",
    explanation: "\
An `ignore` names a rule that does not exist, or an `assume` cannot be read or names nothing in the \
code. Either way, what was asked for is not being done.

Bad:

```layout
tile = (4,8):(8,1)  # stridewise: ignore[index-overlow]
```

Good:

```layout
tile = (4,8):(8,1)  # stridewise: ignore[index-overflow]
```
",
    check,
};

fn check(record: &Record, _: &Context) -> Option<Finding> {
    let Obligation::Directive(message) = &record.obligation else { return None };
    Some(Finding::new(Severity::Warning, record.span, &**message))
}
