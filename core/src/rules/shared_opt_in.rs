//! The part of `shared-memory-limit` that judges a launch against what its kernel has opted in to.

use serde_json::json;

use super::{Context, Finding, Severity, grouped, inputs, json_int, witness};
use crate::eval::{OptIn, Record};
use crate::hardware::limits::STATIC_SHARED_BYTES;
use crate::ir::{self, Node};
use crate::num::{Assignment, InputKind, Int};
use crate::project::File;
use crate::rules::code::last_name;
use crate::syntax::Words;
use crate::view::widened;

/// The lengths of rows: longer than a head, and up to that of a vocabulary.
const ROWS: std::ops::Range<i128> = 1 << 10..1 << 17;

pub(super) fn check(opt_in: &OptIn, record: &Record, context: &Context) -> Option<Finding> {
    let OptIn { kernel, bytes, allowed } = opt_in;
    if bytes.depends_on(|input| !input.is_shown() && !input.is_data()) {
        return None;
    }
    let limits = allowed.iter().map(|(bytes, _)| widened(bytes)).chain([Int::fixed(STATIC_SHARED_BYTES)]);
    let at = witness(record, &Vec::from_iter(limits.map(|limit| limit.is_below(widened(bytes))))).found()?;
    if is_named_elsewhere(opt_in, record, context) {
        return None;
    }
    let asked = bytes.evaluate(&at)?;
    let when = inputs::clause("when", bytes.inputs().iter().filter(|input| !input.is_shown()), &at);
    let granted = allowed.iter().filter_map(|(bytes, span)| Some((bytes.evaluate(&at)?, *span))).max();
    let limit = granted.map_or(STATIC_SHARED_BYTES, |(bytes, _)| bytes);
    let allows = match granted {
        Some(_) => format!("`{kernel}` has opted in to {}", grouped(limit)),
        None => format!("`{kernel}` has not opted in to more than {}", grouped(limit)),
    };
    let is_shown = bytes.is_shown() && allowed.iter().all(|(bytes, _)| bytes.is_shown());
    let is_likely = is_shown || allowed.is_empty() && holds_a_row(bytes, &at);
    let severity = if is_likely && !record.has_opaque_guard() { Severity::Warning } else { Severity::Hint };
    let message =
        format!("this launch asks for {} bytes of dynamic shared memory{when}, but {allows}", grouped(asked));
    let mut finding = Finding::new(severity, record.span, message);
    finding.label = "this launch fails".into();
    finding.notes.push(format!(
        "call `cudaFuncSetAttribute({kernel}, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes)` first"
    ));
    finding.related.extend(granted.map(|(_, span)| (span, "it opts in here".into())));
    finding.witness = Some(json!({ "bytes": json_int(asked), "limit": json_int(limit) }));
    Some(finding)
}

/// Whether it grows with one axis of a tensor, and passes the limit at a length that rows do have. A bare integer may
/// as well count splits or experts.
fn holds_a_row(bytes: &Int, at: &Assignment) -> bool {
    let mut sizes = bytes.inputs();
    sizes.retain(|size| !size.is_shown());
    matches!(&sizes[..], [size] if size.kind() == InputKind::Extent && at.get(size).is_some_and(|it| ROWS.contains(&it)))
}

/// Whether code that this job has not run may opt in for the kernel, as a function that is called once at start-up does.
fn is_named_elsewhere(OptIn { kernel, allowed, .. }: &OptIn, record: &Record, context: &Context) -> bool {
    let own = || record.calls.iter().chain([&record.span]).chain(allowed.iter().map(|(_, span)| span));
    let mut is_named = false;
    let has_name = |file: &&File| context.files.around.cache.words(&file.text.source).has(Words::id(kernel));
    for file in context.files.iter().filter(has_name) {
        ir::walk(&file.module.body, &mut |node| match node {
            Node::Function(function) => !own().any(|span| function.span.contains(*span)),
            Node::Expr(expr) if let Some(("cuda.launch", _)) = expr.as_builtin_call() => false,
            Node::Expr(expr) => {
                is_named |= last_name(expr) == Some(kernel);
                true
            }
            _ => true,
        });
    }
    is_named
}
