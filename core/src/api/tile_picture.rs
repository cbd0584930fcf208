//! Playing one load or store of a Triton kernel for each program, to draw which program touches what.

use std::sync::Arc;

use super::Subject;
use super::tile_facts::{access_by, set_lanes};
use crate::eval::{Obligation, TileAccess};
use crate::hardware::{Bases, Linear};
use crate::layout::Layout;
use crate::num::{Assignment, Input, InputKind, Int};
use crate::scene::views::{self, Coverage, Lanes};
use crate::scene::{Inputs, Picture, PictureError};

/// The most lanes that are played for the map. Those of the programs around the chosen one come first.
const MAX_PLAYED: i128 = 1 << 16;
/// Half of what stands in for an extent of a block that the code does not show.
const HALF_A_BLOCK: i128 = 4;

impl Subject {
    /// The thread-value layout that Gluon states for it, and the rows of its tile.
    pub(super) fn held_by_threads(&self) -> Option<(Layout, i128)> {
        let linear = match &self.record.obligation {
            Obligation::Linear(linear) => Linear::clone(linear),
            Obligation::Block(block) => block.linear()?,
            _ => return None,
        };
        let Bases::Distributed { .. } = linear.bases else { return None };
        Some((linear.cute?, *linear.shape.first()?))
    }

    pub(super) fn programs(&self, inputs: &mut Inputs) -> Result<Option<Picture>, PictureError> {
        let found = match &self.record.obligation {
            Obligation::TileAccess(access) => Some((&**access, &*self.record)),
            Obligation::Block(block) => access_by(block, &self.records),
            _ => None,
        };
        let Some((access, record)) = found else { return Ok(None) };
        inputs.sample_at_least(HALF_A_BLOCK);
        let shape: Vec<i128> =
            access.shape.iter().map(|extent| inputs.value(extent)).collect::<Result<_, _>>()?;
        let size = shape.iter().try_fold(1i128, |size, &extent| {
            size.checked_mul(extent).filter(|&size| (1..=1 << 30).contains(&size))
        });
        let size =
            size.ok_or_else(|| PictureError("with these values the block has no lanes, or too many".into()))?;
        inputs.sample_at_least(shape.iter().copied().max().unwrap_or(1));
        let tensor = access.memory.layout.as_ref().map(|layout| inputs.map(layout)).transpose()?;

        // The conditions on the way that choose among programs and lanes. The mask is the last of them.
        let is_index = |input: &Input| {
            matches!(input.kind(), InputKind::Block(_) | InputKind::Loop | InputKind::Lane(_))
        };
        let guards = record.conditions().into_iter().filter(|guard| guard.depends_on(is_index));
        let is_on = guards.fold(Int::from(true), |all, guard| all & guard);
        let all = (&access.offset + &is_on).inputs();
        all.iter().filter(|input| input.is_lane()).for_each(|lane| inputs.fix(lane, 0));
        let mut indices: Vec<Input> = all
            .iter()
            .filter(|input| matches!(input.kind(), InputKind::Block(_) | InputKind::Loop))
            .cloned()
            .collect();
        indices.sort_by_key(|input| (input.kind() != InputKind::Loop, input.kind()));
        for input in all.iter().filter(|input| !is_index(input)).chain(indices.iter().rev()) {
            inputs.value(&input.clone().into())?;
        }
        let counts: Vec<i128> = indices.iter().map(|input| inputs.range(input).1 + 1).collect();
        let player =
            Arc::new(Player { access: access.clone(), is_on, shape, at: inputs.assignment().clone() });
        let coverage = player.coverage(&indices, &counts, size);
        let (shape, name) = (player.shape.clone(), access.memory.name.to_string());
        let lanes = Lanes { shape, at: Arc::new(move |index| player.lane(&mut player.at.clone(), index)) };
        Ok(Some(views::programs(&name, lanes, coverage, tensor)))
    }
}

struct Player {
    access: TileAccess,
    is_on: Int,
    shape: Vec<i128>,
    /// The chosen program, and the values of all sizes.
    at: Assignment,
}

impl Player {
    /// The offset of a lane, and whether it is on.
    fn lane(&self, at: &mut Assignment, index: i128) -> Option<(i128, bool)> {
        set_lanes(at, &self.access, &self.shape, index);
        Some((self.access.offset.evaluate(at)?, self.is_on.evaluate(at)? != 0))
    }

    /// `indices` are the counters of loops and then the axes of the grid, and each takes so many values.
    fn coverage(&self, indices: &[Input], counts: &[i128], size: i128) -> Coverage {
        let product = |counts: &[i128]| {
            counts.iter().fold(1i128, |all, &count| all.saturating_mul(count).min(1 << 100))
        };
        let loops = indices.iter().filter(|input| input.kind() == InputKind::Loop).count();
        let (per_program, total) = (product(&counts[..loops]), product(counts));
        let digits = indices.iter().zip(counts).rev();
        let chosen = digits.fold(0i128, |number, (input, &count)| {
            number.saturating_mul(count).saturating_add(self.at.get(input).unwrap_or(0))
        });
        let played = total.min((MAX_PLAYED / size).max(1));
        let first = (chosen - played / 2).clamp(0, total - played);
        let mut coverage = Coverage {
            chosen: chosen / per_program,
            programs: total / per_program,
            is_whole: played == total && size <= MAX_PLAYED,
            ..Coverage::default()
        };
        let mut at = self.at.clone();
        for number in first..first + played {
            indices.iter().zip(counts).fold(number, |rest, (input, count)| {
                at.set(input, rest % count);
                rest / count
            });
            for (offset, _) in (0..size.min(MAX_PLAYED))
                .filter_map(|index| self.lane(&mut at, index))
                .filter(|(_, is_on)| *is_on)
            {
                coverage.add(offset, number / per_program);
            }
        }
        coverage
    }
}
