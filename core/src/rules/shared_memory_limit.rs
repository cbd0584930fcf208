use rustc_hash::FxHashSet;
use serde_json::json;

use super::{Context, Finding, Rule, Severity, grouped, is_dead, json_int, witness};
use crate::eval::{Obligation, Record};
use crate::hardware::limits;
use crate::source::Span;

pub(super) static RULE: Rule = Rule {
    code: "shared-memory-limit",
    summary: "A block needs more shared memory than it can have",
    explanation: "\
A kernel's shared allocations, with the dynamic shared memory that its launch asks for, must fit the \
architecture: 163 KiB on `sm_80`, 99 KiB on `sm_86`, `sm_89` and `sm_120`, 227 KiB on `sm_90` and \
`sm_100`. Set `architecture` in `stridewise.toml`, or pass `--architecture`. Without one, only what is too \
much even for those last two is reported. Static `__shared__` variables are limited to 48 KiB everywhere. In the DSL, \
the allocations must also fit the `smem` that the launch gives, if it gives any.

The error marks the allocation or the launch that passes the limit. Use smaller tiles or fewer stages.

Bad:

```layout
tile = tensor(f32, (512,256):(256,1), smem)
```

Good:

```layout
tile = tensor(f32, (128,64):(64,1), smem)
```
",
    check,
};

/// The least that the allocation of `record` takes, and whether it is static.
fn claim(record: &Record) -> Option<(i128, bool)> {
    let Obligation::SharedMemory(bytes, is_static) = &record.obligation else { return None };
    Some((bytes.known()?.clamp(0, 1 << 64), *is_static))
}

/// The bytes that the same kernel allocates after the allocation at `declared`.
pub(super) fn allocated_after(declared: Span, record: &Record, context: &Context) -> i128 {
    let claims = context.records.iter().filter(|other| record.shares_launch_with(other));
    let claims = claims.filter_map(|other| Some((other.span, claim(other)?.0)));
    claims.skip_while(|(span, _)| *span != declared).skip(1).map(|(_, bytes)| bytes).sum()
}

fn check(record: &Record, context: &Context) -> Option<Finding> {
    let (own, is_static) = claim(record).filter(|_| !is_dead(record))?;
    // Allocations on the two sides of a condition may share their memory.
    let earlier = context.records.iter().take_while(|other| !std::ptr::eq(&***other, record));
    let mut parts: Vec<(Span, i128, bool)> = Vec::new();
    let coexists = |other: &Record| {
        other.guards.is_empty()
            || (!other.has_opaque_guard() && witness(record, &other.conditions()).found().is_some())
    };
    // A static variable exists once, however often its declaration is passed.
    let mut variables = FxHashSet::from_iter([record.span]);
    for other in earlier.filter(|other| record.shares_launch_with(other)) {
        if let Some((bytes, is_static)) = claim(other)
            && coexists(other)
            && (!is_static || variables.insert(other.span))
        {
            parts.push((other.span, bytes, is_static));
        }
    }
    let named =
        context.architecture.and_then(|name| Some((limits::shared_bytes(name)?, format!("`{name}` allows"))));
    let is_guessed = named.is_none();
    let anywhere = named.unwrap_or((limits::USUAL_MOST_BYTES, "even Hopper and Blackwell allow only".into()));
    let given = record.launch.as_ref().and_then(|launch| launch.shared_bytes.as_ref()?.known());
    let given = given.filter(|&bytes| bytes > 0 && context.dialect == crate::layout::Dialect::Dsl);
    let limits = [
        is_static.then(|| (true, (limits::STATIC_SHARED_BYTES, "static variables may take".into()))),
        Some((false, anywhere)),
        given.map(|bytes| (false, (bytes, "the launch gives".into()))),
    ];
    let (total, limit, what) = limits.into_iter().flatten().find_map(|(only_static, (limit, what))| {
        let before: i128 = parts.iter().filter(|part| part.2 || !only_static).map(|part| part.1).sum();
        (before <= limit && before + own > limit).then_some((before + own, limit, what))
    })?;
    let message =
        format!("a block needs {} bytes of shared memory, but {what} {}", grouped(total), grouped(limit));
    let may_fit = is_guessed && limit == limits::USUAL_MOST_BYTES && total <= limits::MOST_BYTES;
    let severity = match (record.has_opaque_guard(), may_fit) {
        (true, _) => Severity::Hint,
        (_, true) => Severity::Warning,
        _ => Severity::Error,
    };
    let mut finding = Finding::new(severity, record.span, message);
    finding.notes.extend(
        may_fit.then(|| "Only `sm_107` has that much; if it is the target, set `architecture`.".into()),
    );
    finding.label = format!("{} bytes", grouped(own));
    finding.related =
        parts.iter().map(|(span, bytes, _)| (*span, format!("{} bytes", grouped(*bytes)))).collect();
    finding.witness = Some(json!({ "bytes": json_int(total), "limit": json_int(limit) }));
    Some(finding)
}
