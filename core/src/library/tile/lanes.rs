//! The inputs that run along the axes of tiles.
//!
//! A lane belongs to an axis and not to the `arange` that first used it. Axes are counted from the last, as
//! broadcasting counts them, so two tiles that are combined already have the same lanes. Only an operation
//! that moves axes rewrites the formula: in `r[:, None] - r[None, :]` the two sides are independent.

use crate::eval::Machine;
use crate::hardware::{Padding, Tile};
use crate::num::{Input, InputKind, Int, IntType};

/// No compiler takes a longer axis.
const MAX_EXTENT: i128 = 1 << 30;

/// The lane of an axis of this extent that has `later` axes after it.
pub(in crate::library) fn lane(machine: &mut Machine, later: usize, extent: &Int) -> Int {
    if extent.known() == Some(1) {
        return Int::runtime(0, IntType::I32);
    }
    let note = format!("lane {later} {}", extent.key());
    if let Some(Ok(lane)) = machine.noted(&note).map(|lane| lane.as_int()) {
        return lane.clone();
    }
    let name = if later == 0 { "lane".into() } else { format!("lane[-{}]", later + 1) };
    let lane =
        Input::named(&name, IntType::I32).kind(InputKind::Lane(later as u8)).limited_to(0, MAX_EXTENT - 1);
    let lane = lane.counting_below(extent).int();
    machine.note(note, lane.clone().into());
    lane
}

pub(in crate::library) fn lanes(machine: &mut Machine, shape: &[Int]) -> Vec<Int> {
    (0..shape.len()).rev().zip(shape).map(|(later, extent)| lane(machine, later, extent)).collect()
}

/// A tile of another `shape`, each of whose lanes holds what `tile` has at the coordinates that `source` gives.
pub(in crate::library) fn mapped(
    machine: &mut Machine,
    tile: &Tile,
    shape: Vec<Int>,
    source: impl FnOnce(&[Int]) -> Vec<Int>,
) -> Tile {
    if tile.lane.is_none() && tile.padding.is_empty() {
        return Tile { shape, encoding: None, ..tile.clone() };
    }
    let (old, new) = (lanes(machine, &tile.shape), source(&lanes(machine, &shape)));
    let moved = |formula: &Int| {
        formula.replace_inputs(&|input| {
            let at = old.iter().position(|own| own.as_input() == Some(input))?;
            new.get(at).filter(|new| **new != old[at]).cloned()
        })
    };
    let padding =
        tile.padding.iter().map(|it| Padding { outside: moved(&it.outside), ..it.clone() }).collect();
    Tile { shape, lane: tile.lane.as_ref().map(moved), padding, encoding: None, ..tile.clone() }
}
