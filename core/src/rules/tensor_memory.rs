//! The part of `allocation-too-small` that judges Blackwell's tensor memory, which is allocated by columns.

use serde_json::json;

use super::{Context, Finding, Severity, is_dead, json_int};
use crate::eval::{Obligation, Record};
use crate::hardware::tmem;
use crate::view::Tensor;

const ALL_COLUMNS: i128 = 512;

pub(super) fn check(tensor: &Tensor, record: &Record, context: &Context) -> Option<Finding> {
    let needed = tmem::last_column(tensor)? + 1;
    // One warp allocates, and its code may come after that of the warps that use the memory.
    let mut claims = context.records.iter().filter_map(|other| match other.obligation {
        Obligation::TensorMemory(columns) => Some((other.span, columns)),
        _ => None,
    });
    let (span, allocated) = claims.next()?;
    let allocated = allocated
        .filter(|&columns| needed > columns && claims.all(|other| other == (span, Some(columns))))?;
    let message =
        format!("the tensor reaches over {needed} columns of tensor memory, but {allocated} are allocated");
    // With all of the memory allocated, a layout that runs past it is a view of which only a part is used.
    let severity = if allocated < ALL_COLUMNS { Severity::Warning } else { Severity::Hint };
    let mut finding = Finding::new(severity, record.span, message);
    finding.related.push((span, format!("{allocated} columns are allocated here")));
    finding.witness = Some(json!({ "allocated": json_int(allocated * 4), "needed": json_int(needed * 4) }));
    finding.cause = Some(span);
    (!is_dead(record)).then_some(finding)
}
