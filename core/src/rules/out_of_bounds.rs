use super::breach::{Bound, Breach};
use super::{Context, Finding, Rule, Severity};
use crate::eval::{Obligation, Record, Subscript, Subscripting};
use crate::flow::Fault;
use crate::hardware::TransferKind;
use crate::num::{InputKind, Int};
use crate::view::{AddressSpace, Elements, Pointer, Tensor, widened};

pub(super) static RULE: Rule = Rule {
    code: "out-of-bounds",
    summary: "An element outside a tensor or an allocation is read or written",
    explanation: "\
Nothing checks a subscript on a GPU. One past its extent lands in the next row, in another buffer, or in \
no memory at all. This rule reports a subscript outside its extent, and an element outside its \
allocation: through a bare pointer, or in a tile that hangs over the end of its tensor.

Conditions on the way to the line count. Making a tile that hangs over, or a slice one step ahead, is fine, \
and so is an access that a predicate guards. Where a predicate that may bear on the subscript cannot be \
followed, the rule is silent. Where nothing shows the sizes, it warns of a call that goes wrong only because \
the tile does not divide them.

Bad:

```layout
tile = tensor(f32, (8,8):(8,1))
dyn lane in 0..32
tile[lane, 0]
```

Good:

```layout
tile = tensor(f32, (8,8):(8,1))
dyn lane in 0..32
assume lane < 8
tile[lane, 0]
```

The witness has `index` and `extent`, counted from 0, and the `inputs` that give them.
",
    check,
};

fn check(record: &Record, context: &Context) -> Option<Finding> {
    if let Obligation::Flow(fault) = &record.obligation {
        return in_a_play(fault);
    }
    with_the_sizes_shown(record, context).or_else(|| super::ragged::check(record, context))
}

fn in_a_play(fault: &Fault) -> Option<Finding> {
    let Fault::Outside { span, thread, pick, index, extent } = fault else { return None };
    let message = format!("index {index} is outside {}, which runs from 0 to {}", pick.label, extent - 1);
    let mut finding = Finding::new(Severity::Warning, *span, message);
    finding.label = format!("thread {thread} uses that slice here");
    finding.related.push((pick.span, "the slice is taken here".into()));
    finding.witness = Some(serde_json::json!({ "index": index, "extent": extent, "thread": thread }));
    finding.cause = Some(pick.span);
    Some(finding)
}

fn with_the_sizes_shown(record: &Record, context: &Context) -> Option<Finding> {
    if let Obligation::Transfer(transfer) = &record.obligation {
        let mut used = [&transfer.source, &transfer.destination].into_iter().flatten();
        // An element has a record of its own.
        let is_judged = !transfer.is_predicated && !matches!(transfer.kind, TransferKind::Element);
        let outside =
            used.find_map(|tensor| if is_judged { check_picks(tensor, record, context) } else { None });
        return outside.or_else(|| super::copy_bounds::check(record, transfer));
    } else if let Obligation::TileAccess(access) = &record.obligation {
        return super::tile_bounds::check(access, record, context);
    }
    let Obligation::Subscripting(claim) = &record.obligation else { return None };
    if claim.is_view && claim.is_repeated {
        return None;
    }
    let outside =
        claim.subscripts.iter().find_map(|subscript| check_subscript(subscript, claim, record, context));
    if claim.is_view {
        return outside.map(|finding| Finding { cause: Some(record.span), ..finding });
    }
    outside
        .or_else(|| check_picks(claim.tensor.as_ref()?, record, context))
        .or_else(|| check_address(claim.address.as_ref()?, claim, record, context))
}

/// The use of a slice that lies outside its mode.
fn check_picks(tensor: &Tensor, record: &Record, context: &Context) -> Option<Finding> {
    tensor.picks().iter().find_map(|pick| {
        let subscript = Subscript::from_zero(&pick.index, pick.extent.clone(), pick.label.clone());
        let (subscripts, is_repeated) = (Vec::new(), pick.is_repeated);
        let claim = Subscripting { tensor: None, subscripts, address: None, is_view: false, is_repeated };
        let mut finding = check_subscript(&subscript, &claim, record, context)?;
        finding.related.push((pick.span, "the slice is taken here".into()));
        finding.cause = Some(pick.span);
        Some(finding)
    })
}

/// A breach of `0 <= position < extent` that is worth reporting. `written` is the subscript that gives `position`.
fn leaves(
    [written, position, extent]: [&Int; 3],
    claim: &Subscripting,
    record: &Record,
    context: &Context,
) -> Option<Breach> {
    let sizes = std::slice::from_ref(extent);
    let (zero, next) = (Int::fixed(0), position + 1);
    let least = if claim.is_view { Severity::Error } else { Severity::Warning };
    [(&next, extent), (&zero, position)].into_iter().find_map(|(lesser, greater)| {
        let bound = Bound {
            lesser,
            greater,
            written_and_extent: Some((written, extent)),
            sizes,
            premises: &[],
            is_repeated: claim.is_repeated,
        };
        bound.breach(least, record, context)
    })
}

fn check_subscript(
    subscript: &Subscript,
    claim: &Subscripting,
    record: &Record,
    context: &Context,
) -> Option<Finding> {
    let Subscript { index, lower, extent, label } = subscript;
    let (position, extent) = (subscript.position(), widened(extent));
    let breach = leaves([index, &position, &extent], claim, record, context)?;
    let (index, first, last) =
        (breach.text(index), breach.text(lower), breach.text(&(widened(lower) + &extent - 1)));
    let message =
        format!("index {index} is outside {label}, which runs from {first} to {last}{}", breach.condition());
    let mut finding = Finding::new(breach.severity, record.span, message);
    finding.label = format!("{index} is not in {first}..={last}");
    if let Some(tensor) = &claim.tensor {
        finding.notes.push(format!("the layout is {}", tensor.layout().formula()));
        finding.related.extend(tensor.origin().map(|span| (span, "the tensor comes from here".into())));
    }
    Some(with_witness(finding, breach, &position, &extent))
}

fn check_address(
    pointer: &Pointer,
    claim: &Subscripting,
    record: &Record,
    context: &Context,
) -> Option<Finding> {
    let (element, size) = (pointer.element?, pointer.allocation.size.as_ref()?);
    // A tensor that does not fit its allocation has been reported where it was laid over it.
    let root = claim.tensor.as_ref().and_then(|tensor| tensor.root().bytes_touched());
    if pointer.space == AddressSpace::Tensor
        || root.is_some_and(|root| root.end.0.at_most(&size.0) == Some(false))
    {
        return None;
    }
    let first = pointer.address()?;
    let width = Elements(1.into()).size(element);
    let breach = leaves([&first.0, &first.0, &((size - &width).0 + 1)], claim, record, context)?;
    let [index, count] =
        [&first, size].map(|bytes| Int::fixed(breach.value(&bytes.0) * 8 / i128::from(element.bits())));
    let when = if breach.example.is_empty() { String::new() } else { format!(", when {}", breach.example) };
    let message = format!(
        "element {} is outside an allocation of {}{when}",
        breach.text(&index),
        Elements(count.clone())
    );
    let mut finding = Finding::new(breach.severity, record.span, message);
    finding.label = format!("byte {} of {size}", breach.text(&first.0));
    if pointer.is_in_tile {
        finding
            .notes
            .push("the tile hangs over the end of its tensor, and no condition guards this element".into());
    }
    finding
        .related
        .extend(pointer.allocation.declared.map(|span| (span, format!("{size} are allocated here"))));
    Some(with_witness(finding, breach, &index, &count))
}

fn with_witness(finding: Finding, breach: Breach, index: &Int, extent: &Int) -> Finding {
    // A loop that runs too far does so for each array in it.
    let cause = match &breach.inputs[..] {
        [counter] if counter.kind() == InputKind::Loop => counter.origin(),
        _ => None,
    };
    let witness = Some(breach.json(&[("index", index), ("extent", extent)]));
    Finding { witness, cause, at: breach.at, ..finding }
}
