//! Why an operation has no result.

use std::fmt;
use std::sync::Arc;

use super::{Report, Tree};
use crate::num::Int;

/// Why a layout could not be built or an operation has no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The operands' ranks or nestings do not fit together.
    #[error("{0}")]
    Mismatch(String),
    /// An operand is not of a kind that the operation is defined for.
    #[error("{0}")]
    Invalid(String),
    /// The result would pass one of the engine's limits.
    #[error("{0}")]
    Limit(String),
    /// The toolchain refuses a step or, in [`super::Dialect::Exact`], the step has no lawful result.
    #[error("{0}")]
    Refused(Arc<Report>),
}

impl Error {
    /// Fails if `int`, which plays the given role, has no value.
    #[inline]
    pub(super) fn unless_valid(role: &str, int: &Int) -> Result<(), Self> {
        match int.is_invalid() {
            false => Ok(()),
            true if int.is_too_large() => Err(Self::Limit(format!("{role} is beyond 2^120, the limit"))),
            true => Err(Self::Invalid(format!("{role} comes from a division by zero"))),
        }
    }

    /// `tree`, which plays the given role, is not nested like `shape`.
    pub(crate) fn nesting<T, U>(role: &str, tree: &Tree<T>, shape: &Tree<U>) -> Self {
        let (ours, theirs) = (Profile(tree), Profile(shape));
        Self::Mismatch(match (tree, shape) {
            (Tree::Tuple(_), Tree::Tuple(_)) if tree.rank() != shape.rank() => {
                format!("the {role} has {} but the shape has {}", modes(tree.rank()), modes(shape.rank()))
            }
            _ => format!("the {role} is nested as {ours}, which does not fit a shape nested as {theirs}"),
        })
    }
}

/// "1 mode", "2 modes".
pub(super) fn modes(count: usize) -> String {
    format!("{count} mode{}", if count == 1 { "" } else { "s" })
}

/// A tree's brackets without its values.
struct Profile<'a, T>(&'a Tree<T>);

impl<T> fmt::Display for Profile<'_, T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.write(out, &|_, out| out.write_str("*"))
    }
}
