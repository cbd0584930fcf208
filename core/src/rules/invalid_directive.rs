use super::Rule;

pub(crate) const INVALID_DIRECTIVE: &str = "invalid-directive";

pub(super) static RULE: Rule = Rule {
    code: INVALID_DIRECTIVE,
    summary: "A `stridewise:` comment or a stated input has no effect",
    explanation: "\
An `ignore` names a rule that does not exist, or an `assume` cannot be read or names nothing in the \
code. Either way, what was asked for is not being done.

Bad:

```layout
composition((4,4):(3,5), 20:3)  # stridewise: ignore[inadmisible-composition]
```

Good:

```layout
composition((4,4):(3,5), 20:3)  # stridewise: ignore[inadmissible-composition]
```
",
    // Comments are no part of any job, so the report reads them itself.
    check: |_, _| None,
};
