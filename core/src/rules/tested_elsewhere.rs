//! Bounds that a kernel states itself. Separate tensors have shapes that agree, so an index that one access keeps below
//! an extent is bounded by it in the others too, unless the launch shows that their tensors are padded.

use std::sync::Arc;

use super::ragged::{Claim, grows_with, judge};
use super::sizes::is_index;
use super::{Context, Finding};
use crate::eval::{Obligation, Record, TileAccess};
use crate::layout::Mode;
use crate::num::{Assignment, BinOp, Input, InputKind, Int, Op};
use crate::view::widened;

/// `position < extent` in the mask of `tile`, along the axis of `lane`.
struct Test<'a> {
    tile: &'a TileAccess,
    position: &'a Int,
    extent: Int,
    lane: Input,
}

fn is_lane(input: &Input) -> bool {
    matches!(input.kind(), InputKind::Lane(_))
}

impl<'a> Test<'a> {
    fn of(tile: &'a TileAccess, conjunct: &'a Int) -> Option<Test<'a>> {
        let Op::Binary(BinOp::Lt, position, extent) = conjunct.op()? else { return None };
        let mut lanes = position.inputs().into_iter().filter(is_lane);
        let lane = lanes.next().filter(|_| lanes.next().is_none())?;
        // An extent may be written as the end of a batch less its start.
        let same = extent.replace_inputs(&|it| is_index(it).then(|| Int::runtime(0, it.ty())));
        (same == *extent || same.equals(extent) == Some(true)).then_some(Test {
            tile,
            position,
            extent: same,
            lane,
        })
    }

    /// The same index in the offset of `access`, along any of its axes that is as long.
    fn same_index(&self, access: &TileAccess) -> Option<Int> {
        let is_as_long =
            |lane: &Input| (lane.below(), lane.range()) == (self.lane.below(), self.lane.range());
        let mut lanes = access.offset.inputs().into_iter().filter(|it| is_lane(it) && is_as_long(it));
        if grows_with(&access.offset, &|part| part == self.position) {
            return Some(self.position.clone());
        }
        lanes.find_map(|lane| {
            let moved = self.position.replace_inputs(&|it| (*it == self.lane).then(|| lane.clone().into()));
            // A bare lane could be any index.
            (moved.as_input().is_none() && grows_with(&access.offset, &|part| *part == moved))
                .then_some(moved)
        })
    }

    /// Which row `access` takes, if it takes one row of the tensor whose rows are tested.
    fn row_of(&self, access: &TileAccess) -> Option<Int> {
        let is_same = Arc::ptr_eq(&access.memory.start.allocation, &self.tile.memory.start.allocation);
        (is_same && access.shape.len() < self.tile.shape.len()).then_some(())?;
        let stride =
            self.tile.offset.coefficient_of(&self.lane, is_index).filter(|it| it.known() != Some(1))?;
        let row_zero = widened(&self.tile.offset) - widened(self.position) * &stride;
        Some((widened(&access.offset) - row_zero).div_trunc(stride))
    }
}

pub(super) fn check(access: &TileAccess, name: &str, record: &Record, context: &Context) -> Option<Finding> {
    let is_computed = |mode: &Mode| mode.extent.as_input().is_none();
    let is_made_to_fit = access.memory.layout.as_ref().is_some_and(|it| it.modes().leaves().any(is_computed));
    if is_made_to_fit && access.memory.start.allocation.declared.is_some() {
        return None;
    }
    let own: Vec<Int> = record.conditions().iter().flat_map(Int::conjuncts).collect();
    context.records.iter().find_map(|other| {
        let Obligation::TileAccess(tile) = &other.obligation else { return None };
        tile.mask.iter().flat_map(Int::conjuncts).find_map(|conjunct| {
            let test = Test::of(tile, &conjunct)?;
            let claim = |position: &Int, what: &str, at_zero: Assignment| {
                let words = [what.into(), format!("an axis of {name}")];
                let claim = Claim { position, extent: &test.extent, words, tested_by: Some(other), at_zero };
                judge(&claim, record, context)
            };
            if let Some(position) = test.same_index(access) {
                // A looser test may rightly let lanes run into the next row, if they are thrown away.
                let bounds_it = |own: &Int| matches!(own.op(), Some(Op::Binary(BinOp::Lt, lesser, _)) if grows_with(lesser, &|part| *part == position));
                let is_tested = own.iter().any(bounds_it);
                return if is_tested { None } else { claim(&position, "index", Assignment::default()) };
            }
            // In the first batch and the first head, an offset shows its row.
            let row = test.row_of(access)?;
            let others = row
                .inputs()
                .into_iter()
                .filter(|it| is_index(it) && (is_lane(it) || !test.position.has_input(it)));
            claim(&row, "row", others.fold(Assignment::default(), |at, index| at.with(&index, 0)))
        })
    })
}
