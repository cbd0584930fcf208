use serde_json::json;

use super::{Context, Finding, Rule, Severity};
use crate::eval::{Obligation, Record};
use crate::hardware::TransferKind;
use crate::hardware::vector::{Limit, run};
use crate::view::AddressSpace;

pub(super) static RULE: Rule = Rule {
    code: "narrow-copy",
    summary: "A copy moves fewer bytes at a time than it could",
    explanation: "\
A copy with no fixed width moves as many elements at once as are consecutive at both ends and known to \
be aligned, up to 16 bytes. This hint says what holds it back: the two ends run along different modes, a \
stride is a run-time value or not a multiple of the vector, the pointer is not promised to be aligned, \
or a swizzle moves small pieces. It is not given where a thread simply owns short runs, as in the \
fragments of an MMA.

Bad:

```layout
copy(tensor(f16, (8,8):(8,1)), make_rmem_tensor((8,8):(1,8), f16))
```

Good:

```layout
copy(tensor(f16, (8,8):(8,1)), make_rmem_tensor((8,8):(8,1), f16))
```
",
    check,
};

fn check(record: &Record, _: &Context) -> Option<Finding> {
    let Obligation::Transfer(transfer) = &record.obligation else { return None };
    let TransferKind::Automatic(vector) = &transfer.kind else { return None };
    let limit = vector.limit.as_ref()?;
    let mut in_memory =
        transfer.tensors().filter(|(_, tensor)| tensor.space() != Some(AddressSpace::Register));
    let could_be_wider = in_memory.any(|(_, tensor)| {
        let (length, strides) = run(tensor.layout());
        let bits = tensor.element().map_or(0, |element| i128::from(element.bits()));
        let is_scalar = length == 1 && tensor.layout().size().known() != Some(1) && bits < 128;
        length * bits > vector.bits.into() || (is_scalar && !strides.is_empty())
    });
    if !could_be_wider || *limit == Limit::Conversion {
        return None;
    }
    let mut finding = Finding::new(
        Severity::Hint,
        record.span,
        format!("this copy moves {} bits at a time: {limit}", vector.bits),
    );
    finding.witness = Some(json!({ "bits": vector.bits }));
    Some(finding)
}
