//! The one small language that every source language is lowered to.
//!
//! Differences between languages become explicit here: which way a division rounds, whether an
//! assignment makes a variable or updates one, where a conversion happens. Whatever has no
//! construct of its own is a call of a [`ExprKind::Builtin`], which a library gives its meaning.

mod expr;
mod index;
mod pieces;
mod shift;
mod stmt;
mod walk;

use std::sync::Arc;

pub(crate) use expr::{Argument, ArgumentKind, Clause, Expr, ExprKind, Literal, Operator, Path, UnaryOp};
pub(crate) use shift::Shift;
pub(crate) use stmt::{
    Class, Function, Import, ImportKind, Parameter, ParameterKind, Stmt, StmtKind, Target, Template,
};

pub(crate) use index::{Alias, Index};
pub(crate) use pieces::{Anchor, Pieces};
pub(crate) use walk::{Node, walk};

use crate::source::Span;

pub(crate) type Name = Arc<str>;

/// The deepest nesting of expressions and statements that a front end may produce.
pub(crate) const MAX_NESTING: usize = 200;

/// One lowered text.
#[derive(Debug, Default)]
pub(crate) struct Module {
    pub(crate) body: Vec<Stmt>,
    /// Every comment, with its marker. Suppressions and stated inputs are read from these.
    pub(crate) comments: Vec<Span>,
    /// What cannot be read. Outside worksheets it becomes [`ExprKind::Unknown`] and gets only a hint, since
    /// syntax is the compiler's business.
    pub(crate) errors: Vec<(Span, String)>,
    /// Why part or all of the text was not lowered, if it went past one of the limits.
    pub(crate) refusal: Option<(Span, String)>,
    /// Each `#include`, also those of libraries, which are not followed.
    pub(crate) includes: Vec<(Span, Name)>,
}
