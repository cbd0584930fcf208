//! An index that one of a thread's accesses keeps below an extent, and another does not. It is
//! [`tested_elsewhere`](super::tested_elsewhere) for kernels that guard with `if`, and not with masks.

use std::sync::Arc;

use super::ragged::{Claim, judge};
use super::{Context, Finding};
use crate::eval::{Obligation, Record};
use crate::hardware::stream::Stream;
use crate::num::{Assignment, BinOp, Input, Int, Op};
use crate::view::Pointer;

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

pub(super) fn check(stream: &Stream, record: &Record, context: &Context) -> Option<Finding> {
    // A buffer that the wrapper makes may be padded, and is judged on its own size.
    let pointer: &Pointer = stream.tensor.pointer().filter(|it| it.allocation.declared.is_none())?;
    let tests = context.tests.get_or_init(|| tests(context.records));
    let offset = tests.first().and_then(|_| pointer.byte_offset())?.0;
    tests.iter().find_map(|Test { position, extent, access }| {
        let index = offset.coordinate_like(position)?;
        if bounds(record).any(|(own, limit)| limit == *extent && index.at_most(&own) == Some(true)) {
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
