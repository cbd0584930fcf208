//! `out-of-bounds` where no sizes are shown: a call that is right while the tile divides its sizes, and goes past
//! the end once it does not.

use super::sizes::{is_far, limits, passing_call};
use super::{Context, Finding, Severity, grouped, inputs, json_int};
use crate::eval::{Obligation, Record, Subscript};
use crate::layout::Mode;
use crate::num::{Assignment, BinOp, Input, InputKind, Int, Interval, Op, Search, find_among};
use crate::view::{AddressSpace, ElementType, Elements, Tensor, reach, widened};

/// How far past a round size to look for one that the code's own checks let through.
const STEPS: [i128; 5] = [1, -1, 8, 16, 64];
/// Sizes that tiles divide: most, and the largest.
const ROUND_SIZES: [i128; 2] = [4096, 65_536];
/// The first of these with which a tensor fits a GPU makes the better example.
const MODEST_SIZES: [i128; 3] = [4096, 1024, 128];

/// The claim `0 <= position < extent`.
pub(super) struct Claim<'a> {
    pub(super) position: &'a Int,
    pub(super) extent: &'a Int,
    /// What `position` counts, and in what: `element`, and `` `x` ``.
    pub(super) words: [String; 2],
    /// Another access that tests it, if that is how the extent is known.
    pub(super) tested_by: Option<&'a Record>,
    /// Indices that the claim is made for only where they are 0.
    pub(super) at_zero: Assignment,
}

pub(super) fn check(record: &Record, context: &Context) -> Option<Finding> {
    let lone = || match &record.obligation {
        Obligation::TileAccess(access) => super::tested_elsewhere::lone(access, record, context),
        _ => None,
    };
    under_its_launch(record, context).or_else(lone)
}

fn under_its_launch(record: &Record, context: &Context) -> Option<Finding> {
    if record.has_opaque_guard()
        || record.launch.as_ref().is_none_or(|launch| launch.span.start == launch.span.end)
    {
        return None;
    }
    let within = |position: &Int, extent: &Int, words: [String; 2]| {
        judge(
            &Claim { position, extent, words, tested_by: None, at_zero: Assignment::default() },
            record,
            context,
        )
    };
    let element_of =
        |position: &Int, extent: &Int, name: &str| within(position, extent, ["element".into(), name.into()]);
    let in_its_tensor = |part: &Tensor| {
        let mut modes = last_coordinates(part)?.into_iter();
        let mut finding = modes.find_map(|(mode, position, extent)| {
            // A bare integer may well be a program's option, which its author sets to fit.
            extent.inputs().iter().all(|size| size.kind() == InputKind::Extent).then_some(())?;
            within(&position, &extent, ["index".into(), format!("mode {mode} of the tensor that is tiled")])
        })?;
        finding.related.extend(part.origin().map(|span| (span, "the tensor comes from here".into())));
        finding.may_be_up_to_callers = true;
        finding.cause = record.launch.as_ref().map(|launch| launch.span);
        Some(finding)
    };
    match &record.obligation {
        Obligation::TileAccess(access) => {
            let name = format!("`{}`", access.memory.name);
            let along = |it: &Subscript| {
                within(&it.index, &it.extent, ["index".into(), format!("{} of {name}", it.label)])
            };
            (access.coordinates.iter().find_map(along))
                .or_else(|| element_of(&access.offset, &access.bounds()?.end, &name))
                .or_else(|| super::tested_elsewhere::check(access, &name, record, context))
        }
        Obligation::GlobalElement(stream) => {
            in_its_tensor(&stream.tensor).or_else(|| super::unguarded::check(stream, record, context))
        }
        Obligation::Transfer(transfer) if !transfer.is_predicated => {
            [&transfer.source, &transfer.destination].into_iter().flatten().find_map(in_its_tensor)
        }
        Obligation::Subscripting(claim) if !claim.is_view => {
            let Some(pointer) = &claim.address else {
                let along =
                    |it: &Subscript| within(&it.index, &it.extent, ["index".into(), it.label.to_string()]);
                return claim.subscripts.iter().find_map(along);
            };
            let offset = pointer.offset().0.clone();
            let is_whole = pointer.with_offset(Elements(0.into())).byte_offset()?.0.known() == Some(0);
            let mut finding = match (&pointer.host_tensor, &pointer.allocation.size) {
                (_, Some(size)) if !is_whole => {
                    let last = pointer.address()?.0 + Elements(1.into()).size(pointer.element?).0 - 1;
                    within(&last, &size.0, ["byte".into(), "its allocation".into()])
                }
                (_, Some(size)) => element_of(&offset, &size.capacity(pointer.element?).0, "its allocation"),
                (Some(tensor), _) => {
                    // Through a vector type, an offset counts other things than the tensor's elements.
                    let last = match pointer.element? {
                        vector @ ElementType::Opaque(_) => {
                            let end = pointer.byte_offset()?.0 + Elements(1.into()).size(vector).0;
                            (end - 1).div_trunc(i128::from(tensor.element?.bits() / 8).max(1))
                        }
                        _ => Some(offset).filter(|_| is_whole)?,
                    };
                    let limits = limits(&last, &record.conditions());
                    let sizes: Vec<Input> = limits.iter().chain([&last]).flat_map(Int::inputs).collect();
                    element_of(&last, &tensor.count_in(&sizes), &format!("`{}`", tensor.name))
                }
                _ => None,
            }?;
            let size = pointer.allocation.size.as_ref().and_then(|size| size.0.mention());
            finding.related.extend(size.map(|span| (span, "its size is given here".into())));
            finding.cause = size.filter(|_| pointer.space == AddressSpace::Shared);
            Some(finding)
        }
        _ => None,
    }
}

/// For a part of a tile of global memory, how far it goes along the modes of the whole tensor that its offset tells
/// apart: each mode, the last coordinate, and the extent.
fn last_coordinates(part: &Tensor) -> Option<Vec<(usize, Int, Int)>> {
    let (whole, start) = (part.root(), part.pointer()?);
    let is_global = matches!(start.space, AddressSpace::Global | AddressSpace::Generic);
    if !is_global || !start.is_in_tile || whole.element() != part.element() {
        return None;
    }
    let modes = whole.layout().modes().items().iter().map(|mode| mode.as_leaf());
    let modes: Vec<(usize, &Mode)> = modes.collect::<Option<Vec<_>>>()?.into_iter().enumerate().collect();
    let moved = widened(&start.offset().0) - widened(&whole.pointer()?.offset().0);
    let mut rest = moved + reach(part.layout())?.end.0 - 1;
    let (mut found, (fixed, open)): (Vec<_>, (Vec<_>, Vec<_>)) =
        (Vec::new(), modes.into_iter().partition(|(_, mode)| mode.stride.scale.is_static()));
    for (at, mode) in open {
        let stride = mode.stride.scale.without_casts().as_input()?;
        found.push((at, rest.coefficient_of(stride, |input| input == stride)?, widened(&mode.extent)));
        rest = rest.substitute(&Assignment::default().with(stride, 0));
    }
    let slowest = fixed.into_iter().filter(|(_, mode)| !mode.stride.is_zero());
    let slowest = slowest.max_by_key(|(_, mode)| mode.stride.scale.known());
    found.extend(slowest.map(|(at, mode)| (at, rest.div_trunc(&mode.stride.scale), widened(&mode.extent))));
    Some(found)
}

/// Whether an index goes into `offset` with nothing between that could bring it back inside, as `% n` does.
pub(super) fn grows_with(offset: &Int, is_index: &dyn Fn(&Int) -> bool) -> bool {
    is_index(offset)
        || match offset.op() {
            Some(op @ (Op::Cast(_) | Op::Binary(BinOp::Add | BinOp::Mul, ..))) => {
                op.operands().any(|it| grows_with(it, is_index))
            }
            Some(Op::Binary(BinOp::DivTrunc, items, row)) if row.known().is_none() => {
                grows_with(items, is_index)
            }
            _ => false,
        }
}

pub(super) fn judge(claim: &Claim, record: &Record, context: &Context) -> Option<Finding> {
    let Claim { position, extent, .. } = *claim;
    let conditions = record.conditions();
    let pins: Vec<_> = conditions.iter().flat_map(Int::pins).collect();
    let is_open =
        |input: &Input| !input.is_index() && input.may_vary() && pins.iter().all(|(own, _)| own != input);
    let open = |int: &Int| int.inputs_with_bounds().into_iter().filter(is_open).collect::<Vec<_>>();
    // A block that is capped is meant to get that large.
    let is_capped = |index: &Input| {
        let is_cap = |part: &Int| matches!(part.op(), Some(Op::Binary(BinOp::Min, ..)));
        index.is_thread() && index.below().is_some_and(|threads| threads.any_part(&is_cap))
    };
    let is_shared = matches!(&record.obligation, Obligation::Subscripting(it)
        if it.address.as_ref().is_some_and(|it| it.space == AddressSpace::Shared));
    let is_by_block = is_shared && extent.known().is_some() && position.inputs().iter().all(is_capped);
    let sizes = open(if is_by_block { position } else { extent });
    if sizes.is_empty() || !context.is_first_look(record.span, position.key() ^ extent.key()) {
        return None;
    }
    // The code itself must tie the extent to how far the indices run, with nothing that was not followed between.
    let tied: Vec<Input> = limits(position, &conditions).iter().chain([position]).flat_map(open).collect();
    let indices: Vec<Input> = position.inputs_with_bounds().into_iter().filter(Input::is_index).collect();
    // A count that was not followed is as good as any, where the grid is rounded up from it.
    let is_count = |size: &Input| {
        extent.equals(&size.clone().into()) == Some(true)
            && indices.iter().any(|it| {
                it.is_block() && super::sizes::is_tiled(it) && it.below().is_some_and(|it| it.has_input(size))
            })
    };
    let is_unread = |int: &Int| int.depends_on(|input| input.kind() == InputKind::Opaque && !is_count(input));
    let bears = |it: &&Int| it.depends_on(|input| indices.contains(input) || sizes.contains(input));
    // A mask shows that its author expects any size, whatever the others are.
    let is_expected = claim.tested_by.is_some();
    let others: Vec<Input> = open(position).into_iter().filter(|size| !sizes.contains(size)).collect();
    // In a tensor of unknown rank, a test against an extent may well be one against its count of elements.
    let is_part = |it: &Input| {
        !sizes.contains(it) && sizes.iter().any(|count| count.is_stride() && count.origin() == it.origin())
    };
    if !sizes.iter().all(|size| (size.is_data() || is_count(size)) && tied.contains(size))
        || limits(position, &conditions).iter().flat_map(open).any(|it| is_part(&it))
        || !(others.is_empty() || is_expected)
        || is_unread(&position.substitute(&claim.at_zero))
        || conditions.iter().filter(bears).any(is_unread)
    {
        return None;
    }

    tracing::trace!(at = context.snippet(record.span), ?position, ?extent, ?conditions, "may hang over");
    let search = |call: &Assignment, goal: Int| {
        let ranges: Vec<_> =
            call.iter().map(|(size, value)| (size.clone(), Interval::point(value))).collect();
        let range =
            |index: &Input| (index.clone(), claim.at_zero.get(index).map_or(index.range(), Interval::point));
        let ranges = [ranges, indices.iter().map(range).collect()].concat();
        find_among(&[&conditions[..], &[goal]].concat(), &ranges)
    };
    let is_right =
        |call: &Assignment| matches!(search(call, extent.is_at_most(position)), Search::Impossible);
    let all = [&sizes[..], &others].concat();
    let pinned = |call: Assignment| pins.iter().fold(call, |call, (input, value)| call.with(input, *value));
    let call_of = |usual: i128| pinned(passing_call(&all, &conditions, |_| usual));
    let fits = |call: &Assignment| extent.evaluate(call).is_some_and(|count| count <= u32::MAX.into());
    let modest = MODEST_SIZES.into_iter().map(call_of).find(fits);
    let Some(round) = modest.into_iter().chain(ROUND_SIZES.into_iter().map(call_of)).find(is_right) else {
        // The caller owes the sizes of its tensors, but not that of the shared memory.
        let usual = is_shared.then(|| call_of(ROUND_SIZES[0]))?;
        let at = search(&usual, extent.is_at_most(position)).found()?;
        let finding = worded(claim, &sizes, at, record)?;
        return Some(Finding { label: "the shared memory is too small".into(), ..finding });
    };
    // Only a size that is cut into tiles is data. One that a single tile spans, such as a head's, is chosen to fit.
    let is_tiled = |size: &&Input| {
        is_expected
            || indices.iter().any(|it| is_far(it) && it.below().is_some_and(|bound| bound.has_input(size)))
    };
    let tiled: Vec<&Input> = sizes.iter().filter(is_tiled).collect();
    let moved = |step: i128, only: Option<&Input>| {
        let moving = round.iter().filter(|(size, _)| only.map_or(tiled.contains(size), |own| own == *size));
        moving.fold(round.clone(), |call, (size, value)| match value + step * size.divisor() {
            ragged if ragged > value / 2 && size.range().contains(ragged) => call.with(size, ragged),
            _ => call,
        })
    };
    // A count is a multiple of the tile as long as one of its factors is, so the sizes also move together.
    let choices = || tiled.iter().copied().map(Some).chain((tiled.len() > 1).then_some(None));
    let mut calls = STEPS.into_iter().flat_map(|step| choices().map(move |only| moved(step, only)));
    let below = || search(&round, position.is_below(0)).found().filter(|_| !is_expected);
    let at = below().or_else(|| calls.find_map(|call| search(&call, extent.is_at_most(position)).found()))?;
    worded(claim, &sizes, at, record)
}

pub(super) fn worded(claim: &Claim, sizes: &[Input], at: Assignment, record: &Record) -> Option<Finding> {
    let (index, extent) = (claim.position.evaluate(&at)?, claim.extent.evaluate(&at)?);
    let [what, of] = &claim.words;
    let message = format!(
        "{what} {} is outside {of}, which runs from 0 to {}, when {}",
        grouped(index),
        grouped(extent - 1),
        inputs::listed(sizes, &at)
    );
    let mut finding = Finding::new(Severity::Warning, record.span, message);
    finding.label =
        if index < 0 { "nothing keeps it from going below 0" } else { "the last tile hangs over the end" }
            .into();
    let indices: Vec<Input> = claim.position.inputs().into_iter().filter(Input::is_index).collect();
    finding
        .notes
        .extend((!indices.is_empty()).then(|| format!("it happens at {}", inputs::listed(&indices, &at))));
    finding
        .related
        .extend(claim.tested_by.map(|other| (other.span, "this access has the test that is missing".into())));
    let inputs = inputs::json(&at);
    finding.witness =
        Some(serde_json::json!({ "index": json_int(index), "extent": json_int(extent), "inputs": inputs }));
    Some(Finding { at, ..finding })
}
