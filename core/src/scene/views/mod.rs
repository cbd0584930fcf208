//! One function for each view, from layouts with numbers in them to a picture.

mod allocation;
mod banks;
mod comparison;
mod composition;
mod layout;
mod overflow;
mod programs;
mod slice;
mod threads;
mod tiles;

pub(crate) use allocation::allocation;
pub(crate) use banks::banks;
pub(crate) use comparison::{comparison, swizzle};
pub(crate) use composition::composition;
pub(crate) use layout::{layout_map, operand, text_grid};
pub(crate) use overflow::overflow;
pub(crate) use programs::{Coverage, Lanes, programs};
pub(crate) use slice::{slice_along, slice_at};
pub(crate) use threads::{copy, mma, thread_values};
pub(crate) use tiles::tiles;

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
