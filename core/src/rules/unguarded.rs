//! An index that nothing keeps below its extent, where another access or a grid that is rounded up shows that extent.
//! It is [`tested_elsewhere`](super::tested_elsewhere) for kernels that guard with `if`, and not with masks.

use std::sync::Arc;

use super::ragged::{Claim, grows_with, judge};
use super::{Context, Finding};
use crate::eval::{Obligation, Record};
use crate::hardware::stream::Stream;
use crate::num::{Assignment, BinOp, Input, InputKind, Int, Op};
use crate::view::{Pointer, widened};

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

/// The `n` of a count of `blocks` that is `(n + tile - 1) / tile` or `(n - 1) / tile + 1`.
fn rounded_up_from(blocks: &Int, tile: &Int) -> Option<Int> {
    let (quotient, more) = match blocks.without_casts().op()? {
        Op::Binary(BinOp::Add, quotient, more) => (quotient.without_casts(), more.known()?),
        _ => (blocks.without_casts(), 0),
    };
    let Op::Binary(BinOp::DivTrunc, items, divisor) = quotient.op()? else { return None };
    let items = widened(items) + widened(tile) * (more - 1) + 1;
    let is_whole = items.replace_inputs(&|it| it.may_vary().then(|| Int::fixed(0))).known() == Some(0);
    (is_whole && divisor.equals(tile) == Some(true)).then_some(items)
}

/// A launch that gives a thread to each of `n` items, and rounds up, has threads that must do nothing.
fn past_the_grid(offset: &Int, record: &Record, context: &Context) -> Option<Finding> {
    let (launch, conditions) = (record.launch.as_ref()?, record.conditions());
    let mut blocks = offset.inputs().into_iter().filter(Input::is_block);
    blocks.find_map(|block| {
        let InputKind::Block(axis) = block.kind() else { return None };
        let (threads, thread) = (&launch.block[usize::from(axis)], &launch.thread_index[usize::from(axis)]);
        let extent = rounded_up_from(block.below()?, threads)?;
        let position = widened(&block.clone().into()) * widened(threads) + widened(thread);
        let is_position = |part: &Int| part.has_input(&block) && part.equals(&position) == Some(true);
        if conditions.iter().any(|it| it.inputs_with_bounds().contains(&block))
            || offset.inputs().iter().filter_map(Input::below).any(|bound| bound.has_input(&block))
            || !grows_with(offset, &is_position)
        {
            return None;
        }
        let words = ["index".into(), "the range that the grid is to cover".into()];
        let claim = Claim {
            position: &position,
            extent: &extent,
            words,
            tested_by: None,
            at_zero: Assignment::default(),
        };
        let mut finding = judge(&claim, record, context)?;
        finding.related.push((launch.span, "the grid is rounded up here".into()));
        Some(Finding { cause: Some(launch.span), ..finding })
    })
}

pub(super) fn check(stream: &Stream, record: &Record, context: &Context) -> Option<Finding> {
    // A buffer that the wrapper makes may be padded, and is judged on its own size.
    let pointer: &Pointer = stream.tensor.pointer().filter(|it| it.allocation.declared.is_none())?;
    let tests = context.tests.get_or_init(|| tests(context.records));
    if tests.is_empty() {
        return past_the_grid(&pointer.offset().0, record, context);
    }
    let offset = pointer.byte_offset()?.0;
    tests.iter().find_map(|Test { position, extent, access }| {
        let index = offset.coordinate_like(position)?;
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
    })
}
