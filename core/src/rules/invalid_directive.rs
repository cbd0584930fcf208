use super::Rule;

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
    // Comments are no part of any job, so the report reads them itself.
    check: |_, _| None,
};
