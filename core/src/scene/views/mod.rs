//! One function for each view, from layouts with numbers in them to a picture.

mod allocation;
mod banks;
mod comparison;
mod composition;
mod layout;
mod limits;
mod overflow;
mod overview;
mod programs;
mod sectors;
mod shapes;
mod shared_map;
mod slice;
mod threads;
mod tiles;
mod touches;
mod workbench;

pub(crate) use allocation::allocation;
pub(crate) use banks::banks;
pub(crate) use comparison::{comparison, swizzle};
pub(crate) use composition::composition;
pub(crate) use layout::{layout_map, operand, text_grid};
pub(crate) use limits::{Demand, Gauge, limits};
pub(crate) use overflow::overflow;
pub(crate) use overview::{Chart, Label, Stage, overview};
pub(crate) use programs::{Coverage, Lanes, programs};
pub(crate) use sectors::{Lane, sectors};
pub(crate) use shapes::{Outline, shapes};
pub(crate) use shared_map::{SharedMap, size_in_words};
pub(crate) use slice::{slice_along, slice_at};
pub(crate) use threads::{copy, mma, thread_values};
pub(crate) use tiles::tiles;
pub(crate) use touches::{Board, MOST_BOARDS, Mark, Numbering, Touches, touches};
pub(crate) use workbench::{Access, Grid, Load, Storage, workbench};

/// The cells in a line of a rank-1 layout that shares the viewport with others.
fn short_line(size: i128) -> i128 {
    match size {
        ..=36 => 6,
        37..=128 => 8,
        _ => 16,
    }
}

/// `1 tile`, `2 tiles`.
fn count(number: i128, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
