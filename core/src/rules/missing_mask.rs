use super::sizes::{is_data, is_far, is_index, limits, passing_call};
use super::{Context, Finding, Rule, Severity, grouped, inputs, json_int};
use crate::eval::{Obligation, Record};
use crate::hardware::{Filler, Padding};
use crate::num::{Assignment, BinOp, Input, InputKind, Int, Op, find_in_call};

pub(super) static RULE: Rule = Rule {
    code: "missing-mask",
    summary: "Lanes past the end of a tensor count in a sum or a product",
    explanation: "\
A tile that hangs over the end of its tensor is filled up. A mask makes the load safe, but the filling is \
still in the tile, and arithmetic changes it: once the mean is subtracted, a 0 is no longer 0. This rule \
follows those lanes from a load of Triton or cuTile, and warns where a sum counts them. cuTile leaves them \
undefined unless the load has a `padding_mode`. They may then be NaN, which spoils any reduction or `mma` \
along that axis, even beside a factor of 0.

Bad:

```python
import triton
import triton.language as tl

@triton.jit
def variance(x, out, n, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    row = tl.load(x + columns, mask=columns < n, other=0.0)
    centred = row - tl.sum(row) / n
    tl.store(out, tl.sum(centred * centred) / n)

def run(x, out):
    variance[(1,)](x, out, 1000, BLOCK=1024)
```

Good:

```python
import triton
import triton.language as tl

@triton.jit
def variance(x, out, n, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    row = tl.load(x + columns, mask=columns < n, other=0.0)
    centred = tl.where(columns < n, row - tl.sum(row) / n, 0.0)
    tl.store(out, tl.sum(centred * centred) / n)

def run(x, out):
    variance[(1,)](x, out, 1000, BLOCK=1024)
```

The witness has the first `lane` that is padding, the number of `lanes`, and the `inputs` that make it so.
",
    check,
};

/// Sizes that no tile divides, and sizes that only vectors do, for code that checks that.
const RAGGED_SIZES: [i128; 3] = [1000, 1008, 1056];
/// For a tile whose size the code does not show.
const USUAL_TILE: i128 = 1024;

fn check(record: &Record, context: &Context) -> Option<Finding> {
    let Obligation::Padding(padding) = &record.obligation else { return None };
    if record.has_opaque_guard() || !context.is_first_look(record.span, padding.outside.key()) {
        return None;
    }
    let (lane, conditions) = (padding.lane()?, record.conditions());
    let first_is_outside = padding.outside.substitute(&Assignment::default().with(&lane, 0));
    let goals = [&conditions[..], &[padding.outside.clone(), first_is_outside.negated()]].concat();
    let is_open = |it: &Input| !is_index(it) && it.may_vary();
    let open = |int: &Int| int.inputs_with_bounds().into_iter().filter(is_open);
    let reach = limits(&padding.outside, &conditions);
    let mut sizes: Vec<Input> = reach.iter().chain([&padding.outside]).flat_map(open).collect();
    sizes.sort_by_key(Input::id);
    sizes.dedup();
    if padding.outside.inputs_with_bounds().iter().any(|it| it.kind() == InputKind::Opaque && !it.is_loaded())
    {
        return None;
    }

    // A mask shows that its author expects padding. An extent that nothing ties to the tiles agrees with those that
    // are cut into them, and one that a single tile spans is chosen to fit.
    let is_tied = |size: Input| reach.iter().flat_map(open).any(|own| own == size);
    let is_loose = padding.extent.as_ref().is_some_and(|extent| !open(extent).all(is_tied));
    if is_loose && !(padding.outside.depends_on(is_far) && reach.iter().flat_map(open).any(|it| is_data(&it)))
    {
        return None;
    }
    // Where the launch has lost which extent a check is about, it may be this one.
    let is_about_another =
        |check: &Int| has_remainder(check) && !check.depends_on(|it| is_index(it) || sizes.contains(it));
    if padding.extent.is_some() && conditions.iter().any(is_about_another) {
        return None;
    }
    tracing::trace!(at = context.snippet(record.span), ?goals, ?sizes, "padding may count");
    let at = RAGGED_SIZES.into_iter().find_map(|ragged| {
        let call = passing_call(&sizes, &conditions, |size| if is_data(size) { ragged } else { USUAL_TILE });
        let agree = call.iter().all(|(size, value)| !is_data(size) || value == ragged);
        (agree || !is_loose).then(|| find_in_call(&goals, &call).found())?
    })?;
    Some(worded(padding, at.get(&lane)?, lane.range().hi() + 1, at, record))
}

fn has_remainder(int: &Int) -> bool {
    int.any_part(&|part| matches!(part.op(), Some(Op::Binary(BinOp::RemFloor | BinOp::RemTrunc, ..))))
}

fn worded(padding: &Padding, lane: i128, lanes: i128, at: Assignment, record: &Record) -> Finding {
    let when = inputs::clause(
        "when",
        padding.outside.inputs().iter().filter(|it| is_data(it) || it.is_loaded()),
        &at,
    );
    let (holds, advice) = match padding.filler {
        Filler::Undefined => ("is undefined".into(), "load with `padding_mode=ct.PaddingMode.ZERO`"),
        Filler::Number(number) => (format!("holds {number}"), "set those lanes to 0 with `where` first"),
        Filler::Computed => ("is no longer 0".into(), "set those lanes to 0 with `where` first"),
    };
    let message = format!("padding counts here: lane {} lies past the end{when}, and {holds}", grouped(lane));
    let mut finding = Finding::new(Severity::Warning, record.span, message);
    finding.label = "this combines all lanes".into();
    finding.notes.push(advice.into());
    finding.related.push((padding.load, "the tile is padded here".into()));
    finding.cause = Some(padding.load);
    let inputs = inputs::json(&at);
    finding.witness =
        Some(serde_json::json!({ "lane": json_int(lane), "lanes": json_int(lanes), "inputs": inputs }));
    Finding { at, ..finding }
}
