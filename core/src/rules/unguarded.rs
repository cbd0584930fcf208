//! An index that nothing keeps below its extent, where another access or a grid that is rounded up shows that extent.
//! It is [`tested_elsewhere`](super::tested_elsewhere) for kernels that guard with `if`, and not with masks.

use std::sync::Arc;

use super::ragged::{Claim, grows_with, judge};
use super::{Context, Finding, Severity};
use crate::eval::{Obligation, Record};
use crate::hardware::stream::Stream;
use crate::num::{Assignment, BinOp, Input, InputKind, Int, Op};
use crate::view::{ElementType, Pointer, widened};

/// `position < extent` on the way to an access, where the position moves with the block.
pub(crate) struct Test {
    position: Int,
    extent: Int,
    access: Arc<Record>,
}

fn bounds(record: &Record) -> impl Iterator<Item = (Int, Int)> {
    let conjuncts: Vec<Int> = record.conditions().iter().flat_map(Int::conjuncts).collect();
    conjuncts.into_iter().filter_map(|conjunct| match conjunct.op()? {
        Op::Binary(BinOp::Lt, position, extent) => Some((position.clone(), extent.clone())),
        _ => None,
    })
}

/// One for each extent and each block index that is tested against it.
fn tests(records: &[Arc<Record>]) -> Vec<Test> {
    let blocks = |int: &Int| int.inputs().into_iter().filter(Input::is_block).collect::<Vec<_>>();
    let mut all: Vec<Test> = Vec::new();
    for access in records.iter().filter(|it| matches!(it.obligation, Obligation::GlobalElement(_))) {
        for (position, extent) in bounds(access) {
            let is_like =
                |other: &Test| other.extent == extent && blocks(&other.position) == blocks(&position);
            if position.depends_on(Input::is_block)
                && extent.known().is_none()
                && !extent.depends_on(Input::is_index)
                && !all.iter().any(is_like)
            {
                all.push(Test { position, extent, access: access.clone() });
            }
        }
    }
    all
}

/// The `n` and the `tile` of a count that is `(n + tile - 1) / tile` or `(n - 1) / tile + 1`.
fn rounded_up_from(count: &Int) -> Option<(Int, &Int)> {
    let (quotient, more) = match count.without_casts().op()? {
        Op::Binary(BinOp::Add, quotient, more) => (quotient.without_casts(), more.known()?),
        _ => (count.without_casts(), 0),
    };
    let Op::Binary(BinOp::DivTrunc, items, tile) = quotient.op()? else { return None };
    let items = widened(items) + widened(tile) * (more - 1) + 1;
    let is_whole = items.replace_inputs(&|it| it.may_vary().then(|| Int::fixed(0))).known() == Some(0);
    is_whole.then_some((items, tile))
}

/// How many values `index` takes, if it is that of a block or one of the digits into which that is split.
fn count_of(index: &Int) -> Option<&Int> {
    match index.without_casts().op()? {
        Op::Input(block) if block.is_block() => block.below(),
        Op::Binary(op @ (BinOp::DivTrunc | BinOp::RemTrunc), whole, fast) => {
            let Op::Binary(BinOp::Mul, a, b) = count_of(whole)?.without_casts().op()? else { return None };
            let (fast, slow) =
                [(a, b), (b, a)].into_iter().find(|(own, _)| own.equals(fast) == Some(true))?;
            Some(if *op == BinOp::DivTrunc { slow } else { fast })
        }
        _ => None,
    }
}

/// Whether `test` may tell how far on the block of the tile at `first` is. A remainder does not show that.
fn may_bound(test: &Int, first: &Int) -> bool {
    match test.op() {
        Some(Op::Input(_)) => test.inputs_with_bounds().iter().any(|it| it.is_block() && first.has_input(it)),
        Some(Op::Binary(BinOp::RemTrunc, ..)) if !first.has_part(test) => false,
        op => op.is_some_and(|op| op.operands().any(|operand| may_bound(operand, first))),
    }
}

/// A launch that shares out `n` items in tiles, and rounds up, has threads that must do nothing.
fn past_the_grid(offset: &Int, width: i128, record: &Record, context: &Context) -> Option<Finding> {
    let (launch, conditions) = (record.launch.as_ref()?, record.conditions());
    let (mut tiles, mut counts) = (Vec::new(), vec![offset]);
    offset.visit(&mut |part| {
        // An index that is split into a row and a column counts the items, too.
        if let Some(Op::Binary(BinOp::DivTrunc, items, _)) = part.op() {
            counts.extend(grows_with(offset, &|it| it == items).then_some(items));
        }
        let cut = count_of(part).and_then(rounded_up_from);
        tiles.extend(cut.map(|(extent, tile)| (widened(part) * widened(tile), extent)));
    });
    tiles.iter().find_map(|(first, extent)| {
        let (at, (index, stride)) =
            counts.iter().enumerate().find_map(|(at, count)| Some((at, count.coordinate_like(first)?)))?;
        // A test against anything else shows that the grid is not all that says how far the tensor goes.
        let is_near = |test: &Int| {
            matches!(test.op(), Some(Op::Binary(BinOp::Lt | BinOp::Le, own, end))
                if own.equals(&index) == Some(true) && end.equals(extent) == Some(true))
        };
        let bears = |int: &Int| may_bound(int, first);
        let is_by_block = |it: &Input| it.below().is_some_and(|bound| bound.depends_on(Input::is_block));
        if conditions.iter().flat_map(Int::conjuncts).any(|it| bears(&it) && !is_near(&it))
            || offset.depends_on(is_by_block)
        {
            return None;
        }
        let further = stride.known().filter(|_| at == 0).map_or(0, |stride| (width - 1) / stride);
        let last = &index + further;
        let words = ["index".into(), "the range that the grid is to cover".into()];
        let claim = Claim { position: &last, extent, words, tested_by: None, at_zero: Assignment::default() };
        let mut finding = judge(&claim, record, context)?;
        finding.related.push((launch.span, "the grid is rounded up here".into()));
        // Whoever guards a vector by its start has thought of sizes, and may check them where a tensor is at hand.
        let is_guarded = conditions.iter().any(bears) && further > 0;
        if is_guarded && !extent.depends_on(|size| size.kind() == InputKind::Extent) {
            finding.severity = Severity::Hint;
        }
        Some(Finding { cause: Some(launch.span), ..finding })
    })
}

pub(super) fn check(stream: &Stream, record: &Record, context: &Context) -> Option<Finding> {
    // A buffer that the wrapper makes may be padded, and is judged on its own size.
    let pointer: &Pointer = stream.tensor.pointer().filter(|it| it.allocation.declared.is_none())?;
    let offset = pointer.byte_offset()?.0;
    let tests = context.tests.get_or_init(|| tests(context.records));
    let untested = tests.iter().find_map(|Test { position, extent, access }| {
        let (index, _) = offset.coordinate_like(position)?;
        // One thread may serve tensors of several sizes, each behind its own test.
        if bounds(record).any(|(own, _)| index.at_most(&own) == Some(true)) {
            return None;
        }
        let name = pointer.host_tensor.as_ref().map_or("this tensor".into(), |it| format!("`{}`", it.name));
        let words = ["index".into(), format!("an axis of {name}")];
        let claim = Claim {
            position: &index,
            extent,
            words,
            tested_by: Some(access),
            at_zero: Assignment::default(),
        };
        judge(&claim, record, context)
    });
    // Only a vector holds several items. A tile of a tensor is judged on that tensor's shape.
    let width = if let Some(ElementType::Opaque(bits)) = pointer.element { (bits / 8).max(1) } else { 1 };
    let is_bare = stream.tensor.root().layout().size().known() == Some(1);
    untested.or_else(|| is_bare.then(|| past_the_grid(&offset, width.into(), record, context))?)
}
