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
much even for those last two is reported. In the DSL, the allocations must also fit the `smem` that \
the launch gives, if it gives any.

Static `__shared__` variables are limited to 48 KiB. Since CUDA 13, `sm_90a` and the later `a` targets allow \
up to 227 KiB of them. Without an architecture, more than 48 KiB is therefore a warning.

In CUDA C++, a launch gets more than 48 KiB of dynamic shared memory only if that kernel has opted in to as \
much with `cudaFuncSetAttribute`. A launch that lacks this is a warning, or a hint if its size is not shown.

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

struct Limit {
    bytes: i128,
    what: String,
    counts_only_static: bool,
    /// With no architecture set: what some targets allow instead, and a note that names them.
    exception: Option<(i128, &'static str)>,
}

/// The limits that an allocation has to keep.
fn applying(is_static: bool, record: &Record, context: &Context) -> Vec<Limit> {
    let limit =
        |bytes, what: &str| Limit { bytes, what: what.into(), counts_only_static: false, exception: None };
    let target = context.architecture.and_then(|name| Some((name, limits::shared_bytes(name)?)));
    let mut all = Vec::new();
    if is_static {
        let bytes = target.map_or(limits::STATIC_SHARED_BYTES, |(name, _)| limits::static_shared_bytes(name));
        let note = "Only `sm_90a` and the later `a` targets allow more, since CUDA 13; if one is the target, \
                    set `architecture`.";
        let exception = target.is_none().then_some((limits::USUAL_MOST_BYTES, note));
        all.push(Limit { counts_only_static: true, exception, ..limit(bytes, "static variables may take") });
    }
    all.push(match target {
        Some((name, bytes)) => limit(bytes, &format!("`{name}` allows")),
        None => {
            let note = "Only `sm_107` has that much; if it is the target, set `architecture`.";
            let exception = Some((limits::MOST_BYTES, note));
            Limit { exception, ..limit(limits::USUAL_MOST_BYTES, "even Hopper and Blackwell allow only") }
        }
    });
    if let Some(given) = record.launch.as_ref().and_then(|launch| launch.shared_bytes.as_ref()?.known())
        && given > 0
        && context.dialect == crate::layout::Dialect::Dsl
    {
        all.push(limit(given, "the launch gives"));
    }
    all
}

fn check(record: &Record, context: &Context) -> Option<Finding> {
    if let Obligation::Launch(request) = &record.obligation {
        return super::shared_opt_in::check(request.opt_in.as_ref()?, record, context);
    }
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
    let exceeded = applying(is_static, record, context).into_iter().find_map(|limit| {
        let counted = parts.iter().filter(|part| part.2 || !limit.counts_only_static);
        let before: i128 = counted.map(|part| part.1).sum();
        (before <= limit.bytes && before + own > limit.bytes).then_some((before + own, limit))
    });
    let (total, Limit { bytes: limit, what, exception, .. }) = exceeded?;
    let message =
        format!("a block needs {} bytes of shared memory, but {what} {}", grouped(total), grouped(limit));
    let exception = exception.filter(|(most, _)| total <= *most);
    let severity = match (record.has_opaque_guard(), exception) {
        (true, _) => Severity::Hint,
        (_, Some(_)) => Severity::Warning,
        _ => Severity::Error,
    };
    let mut finding = Finding::new(severity, record.span, message);
    finding.notes.extend(exception.map(|(_, note)| note.into()));
    finding.label = format!("{} bytes", grouped(own));
    finding.related =
        parts.iter().map(|(span, bytes, _)| (*span, format!("{} bytes", grouped(*bytes)))).collect();
    finding.witness = Some(json!({ "bytes": json_int(total), "limit": json_int(limit) }));
    Some(finding)
}
