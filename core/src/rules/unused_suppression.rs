use super::Rule;

pub(crate) const UNUSED_SUPPRESSION: &str = "unused-suppression";

pub(super) static RULE: Rule = Rule {
    code: UNUSED_SUPPRESSION,
    summary: "A `stridewise: ignore` comment hides nothing",
    explanation: "\
The fault was fixed or the code has moved, and the comment would now hide the next fault on its line. \
Delete it. A comment that matters only under other flags, such as another `--architecture`, can name \
`unused-suppression` as well.

Nothing is reported for a rule that is off, or where some instances of the file were not run.

Bad:

```layout
tile = (4,8):(8,1)  # stridewise: ignore[index-overflow]
```

Good:

```layout
composition((4,4):(3,5), 20:3)  # stridewise: ignore[inadmissible-composition]
```
",
    // Comments are no part of any job, so the report reads them itself.
    check: |_, _| None,
};
