//! Bounds that a kernel states itself. Separate tensors have shapes that agree, so an index that one access keeps below
//! an extent is bounded by it in the others too, unless the launch shows that their tensors are padded.

use std::sync::Arc;

use super::ragged::{Claim, grows_with, judge, worded};
use super::sizes::is_index;
use super::{Context, Finding};
use crate::eval::{AccessKind, Obligation, Record, TileAccess};
use crate::num::{Assignment, BinOp, Input, InputKind, Int, Op, find_in_call, passing_call};
use crate::view::widened;

/// Sizes that no tile divides, and that of a tile where the launch does not show it.
const RAGGED_SIZES: [i128; 2] = [100, 4100];
const USUAL_TILE: i128 = 128;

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

    fn is_in_a_loop(&self) -> bool {
        self.position.depends_on(|it| it.kind() == InputKind::Loop)
    }

    fn starts_inside(&self) -> Int {
        self.position.substitute(&Assignment::default().with(&self.lane, 0)).is_below(&self.extent)
    }

    /// The sizes of the extent, and a call in which it ends inside a tile.
    fn partial_tile(&self, conditions: &[Int]) -> Option<(Vec<Input>, Assignment)> {
        let open =
            |int: &Int| int.inputs_with_bounds().into_iter().filter(|it| !it.is_index() && it.may_vary());
        let sizes: Vec<Input> = open(&self.extent).collect();
        let all: Vec<Input> =
            sizes.iter().cloned().chain(open(self.position).filter(|it| !sizes.contains(it))).collect();
        let goals = [conditions, &[self.starts_inside(), self.extent.is_at_most(self.position)]].concat();
        sizes.iter().all(Input::is_named).then_some(())?;
        let at = RAGGED_SIZES.into_iter().filter(|_| !sizes.is_empty()).find_map(|ragged| {
            let call =
                passing_call(&all, conditions, |it| if sizes.contains(it) { ragged } else { USUAL_TILE });
            find_in_call(&goals, &call).found()
        })?;
        Some((sizes, at))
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

/// Whether the host has worked out one of its extents, and so may have padded it. A view only regroups them.
fn is_made_to_fit(access: &TileAccess) -> bool {
    let is_computed = |part: &Int| {
        !matches!(part.op(), Some(Op::Input(_) | Op::Cast(_) | Op::Binary(BinOp::Mul | BinOp::DivTrunc, ..)))
    };
    let mut modes = access.memory.layout.iter().flat_map(|it| it.modes().leaves());
    access.memory.start.allocation.declared.is_some() && modes.any(|mode| mode.extent.any_part(&is_computed))
}

/// Whether anything on the way to `record` keeps `position` down. A looser test may rightly let lanes run into the next
/// row, if they are thrown away.
fn is_tested(position: &Int, record: &Record) -> bool {
    record.conditions().iter().flat_map(Int::conjuncts).any(|own| {
        matches!(own.op(), Some(Op::Binary(BinOp::Lt | BinOp::Le, lesser, _)) if grows_with(lesser, &|part| part == position))
    })
}

/// The one access without a mask, where all others with its index have the same. That needs nothing from the launch.
pub(super) fn lone(access: &TileAccess, record: &Record, context: &Context) -> Option<Finding> {
    if access.mask.is_some() || !access.coordinates.is_empty() || is_made_to_fit(access) {
        return None;
    }
    let others = context.records.iter().filter(|other| other.span != record.span);
    let others: Vec<(&Record, &TileAccess)> = others
        .filter_map(|other| {
            if let Obligation::TileAccess(tile) = &other.obligation {
                Some((&**other, &**tile))
            } else {
                None
            }
        })
        .collect();
    let mut tried = Vec::new();
    others.iter().find_map(|&(other, tile)| {
        tile.mask.iter().flat_map(Int::conjuncts).find_map(|conjunct| {
            (!tried.contains(&conjunct)).then(|| tried.push(conjunct.clone()))?;
            let test = Test::of(tile, &conjunct)?;
            let has_index = |it: &TileAccess| grows_with(&it.offset, &|part| part == test.position);
            (has_index(access) && !is_tested(test.position, record)).then_some(())?;
            let peers: Vec<_> = others.iter().filter(|(_, it)| has_index(it)).collect();
            let is_masked =
                |it: &TileAccess| it.mask.iter().flat_map(Int::conjuncts).any(|own| own == conjunct);
            let is_same =
                |it: &TileAccess| Arc::ptr_eq(&it.memory.start.allocation, &access.memory.start.allocation);
            let is_store = |it: &TileAccess| it.kind != AccessKind::Read;
            // Loads that fill with zeros may rightly go into a padded output.
            let may_be_padded = is_store(access)
                && access.memory.layout.is_none()
                && !peers.iter().any(|(_, it)| is_store(it));
            // A flag that was not followed may choose between a path for whole tiles and one with masks.
            let may_be_whole = record.has_opaque_guard() && peers.iter().any(|(_, it)| is_same(it));
            if peers.is_empty() || !peers.iter().all(|(_, it)| is_masked(it)) || may_be_padded || may_be_whole
            {
                return None;
            }
            let words = ["index".into(), format!("an axis of `{}`", access.memory.name)];
            let (position, extent, at_zero) = (test.position, &test.extent, Assignment::default());
            let claim = Claim { position, extent, words, tested_by: Some(other), at_zero };
            // Where the launch does not show its grid, each program's own tiles still start inside.
            let mut conditions = record.conditions();
            for (_, tile) in &others {
                for conjunct in tile.mask.iter().flat_map(Int::conjuncts) {
                    let own =
                        Test::of(tile, &conjunct).filter(|it| it.extent == test.extent && !it.is_in_a_loop());
                    conditions.extend(own.map(|it| it.starts_inside()));
                }
            }
            let (sizes, at) = test.partial_tile(&conditions)?;
            worded(&claim, &sizes, at, record)
        })
    })
}

pub(super) fn check(access: &TileAccess, name: &str, record: &Record, context: &Context) -> Option<Finding> {
    if is_made_to_fit(access) {
        return None;
    }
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
                return if is_tested(&position, record) {
                    None
                } else {
                    claim(&position, "index", Assignment::default())
                };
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
