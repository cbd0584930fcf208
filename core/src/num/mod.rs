//! Machine integers: the extents, strides and coordinates of [layouts](crate::layout).
//!
//! Three facts about an [`Int`] are kept apart: whether the toolchain treats it as *static*, its
//! machine *type*, and what is *known* of its value. A C++ `int n = 4` is known but not static.
//!
//! Run-time arithmetic builds a graph of typed operations. The graph has two readings: the *exact*
//! one, in which nothing wraps, and the one *as written*, in which each operation wraps to its type.
//! An overflow is a place where the two part.
//!
//! ```
//! use stridewise_core::num::{Assignment, Input, Int, IntType};
//!
//! let row = Input::named("row", IntType::I32).build();
//! let offset = Int::from(row.clone()) * 4;
//! let at = Assignment::default().with(&row, 1 << 29);
//! assert_eq!(offset.evaluate(&at), Some(1 << 31));
//! assert_eq!(offset.evaluate_as_written(&at), Some(-(1 << 31)));
//! assert_eq!(offset.formula(), "4*row");
//! ```

mod arithmetic;
mod calls;
mod condition;
mod conversion;
mod evaluate;
mod formula;
mod input;
mod int;
mod int_type;
mod interval;
mod operation;
mod polynomial;
mod search;
mod search_cache;
#[cfg(test)]
mod tests;

pub(crate) use calls::{find_in_call, passing_call};
pub use evaluate::Assignment;
pub(crate) use formula::grouped;
pub(crate) use input::InputKind;
pub use input::{Input, InputBuilder};
pub use int::Int;
pub(crate) use int::Op;
pub use int_type::IntType;
pub(crate) use interval::Interval;
pub(crate) use operation::{BinOp, gcd};
pub(crate) use search::{Search, Sizes, find, find_among, find_quickly, find_under};
