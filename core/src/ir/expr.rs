//! Expressions.

use std::sync::Arc;

use super::{Function, Name, Target};
use crate::num::{BinOp, Int};
use crate::source::Span;

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub(crate) kind: ExprKind,
    pub(crate) span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum ExprKind {
    Literal(Literal),
    /// A variable; failing that, a global of the language's library.
    Name(Name),
    /// A library item by its full path, which no variable can shadow.
    Builtin(Name),
    /// `a.b`, and C++'s `a::b` and `a->b`.
    Attribute(Box<Expr>, Name),
    /// `a[i]`; several subscripts are one tuple.
    Index(Box<Expr>, Box<Expr>),
    Call(Box<Expr>, Vec<Argument>),
    /// `f<A, B>`: gives generic parameters their values.
    Instantiate(Box<Expr>, Vec<Argument>),
    Tuple(Vec<Argument>),
    /// A sequence that can be changed in place.
    List(Vec<Argument>),
    /// A missing key spreads another dictionary.
    Dict(Vec<(Option<Expr>, Expr)>),
    /// The subscript `start:stop:step`.
    Slice(Box<[Option<Expr>; 3]>),
    /// What a counted loop runs over: from `start` by `step` while before `stop`. The counter has
    /// the type of `start`.
    Count(Box<[Expr; 3]>),
    Unary(UnaryOp, Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    /// The right operand if the left one is true, else the left one.
    And(Box<Expr>, Box<Expr>),
    /// The left operand if it is true, else the right one.
    Or(Box<Expr>, Box<Expr>),
    /// Condition, then, otherwise.
    Conditional(Box<[Expr; 3]>),
    Lambda(Arc<Function>),
    /// A list of the element's values. Its variables live in a scope of their own.
    Comprehension(Box<Expr>, Vec<Clause>),
    /// An assignment that is also a value.
    Assign(Box<Target>, Box<Expr>),
    /// Where a variable or a field lives, for a callee to write to.
    Address(Box<Target>),
    /// Something that the front end does not model, and why. The parts are still evaluated.
    Unknown(Name, Vec<Expr>),
}

#[derive(Clone, Debug)]
pub(crate) enum Literal {
    /// Python's `None`, and CuTe's `_`.
    None,
    /// Also truth values, whose type is `IntType::Bool`. Boxed, or it would set the size of every expression.
    Int(Box<Int>),
    Float(f64),
    Text(Name),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum UnaryOp {
    Negate,
    Not,
    Invert,
    /// C's integer promotion: anything narrower than `int` becomes `int`.
    Promote,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    /// Arithmetic, `<`, `<=` and `==`.
    Basic(BinOp),
    Greater,
    GreaterOrEqual,
    NotEqual,
    Power,
    /// Python's `/`.
    FloatDivide,
    /// Python's `@`.
    MatrixMultiply,
    Is,
    In,
}

impl Operator {
    /// Whether it orders its operands or tests them for equality.
    pub(crate) fn is_comparison(self) -> bool {
        match self {
            Operator::Basic(op) => op.is_comparison(),
            _ => matches!(self, Operator::Greater | Operator::GreaterOrEqual | Operator::NotEqual),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Argument {
    pub(crate) kind: ArgumentKind,
    pub(crate) value: Expr,
}

#[derive(Clone, Debug)]
pub(crate) enum ArgumentKind {
    Positional,
    Keyword(Name),
    /// `*items`, and C++'s `pack...`.
    Spread,
    /// `**keywords`
    SpreadKeywords,
}

#[derive(Clone, Debug)]
pub(crate) enum Clause {
    For(Target, Expr),
    If(Expr),
}

impl ExprKind {
    pub(crate) fn at(self, span: Span) -> Expr {
        Expr { kind: self, span }
    }
}

/// A name and the attributes that are read from it: `cute.arch.barrier`.
pub(crate) type Path = smallvec::SmallVec<[Name; 2]>;

impl Expr {
    /// The path that it spells, if it is no more than that.
    pub(crate) fn path(&self) -> Option<Path> {
        match &self.kind {
            ExprKind::Name(name) => Some(Path::from_iter([name.clone()])),
            ExprKind::Attribute(object, name) => {
                let mut path = object.path()?;
                path.push(name.clone());
                Some(path)
            }
            _ => None,
        }
    }

    pub(crate) fn int(value: impl Into<Int>, span: Span) -> Expr {
        ExprKind::Literal(Literal::Int(Box::new(value.into()))).at(span)
    }

    pub(crate) fn text(text: &str, span: Span) -> Expr {
        ExprKind::Literal(Literal::Text(text.into())).at(span)
    }

    pub(crate) fn none(span: Span) -> Expr {
        ExprKind::Literal(Literal::None).at(span)
    }

    pub(crate) fn unknown(reason: &str, span: Span) -> Expr {
        ExprKind::Unknown(reason.into(), Vec::new()).at(span)
    }

    pub(crate) fn tuple(items: impl IntoIterator<Item = Expr>, span: Span) -> Expr {
        ExprKind::Tuple(items.into_iter().map(Argument::from).collect()).at(span)
    }

    pub(crate) fn binary(operator: Operator, left: Expr, right: Expr, span: Span) -> Expr {
        ExprKind::Binary(operator, Box::new(left), Box::new(right)).at(span)
    }

    /// The path and the arguments, if it is a call of a builtin.
    pub(crate) fn as_builtin_call(&self) -> Option<(&str, &[Argument])> {
        let ExprKind::Call(callee, arguments) = &self.kind else { return None };
        if let ExprKind::Builtin(path) = &callee.kind { Some((path, arguments)) } else { None }
    }

    /// Whether it is the literal 0.
    pub(crate) fn is_zero(&self) -> bool {
        matches!(&self.kind, ExprKind::Literal(Literal::Int(int)) if int.constant() == Some(0))
    }

    /// A call of the library function at `path`.
    pub(crate) fn builtin(path: &str, arguments: impl IntoIterator<Item = Expr>, span: Span) -> Expr {
        let callee = Box::new(ExprKind::Builtin(path.into()).at(span));
        ExprKind::Call(callee, arguments.into_iter().map(Argument::from).collect()).at(span)
    }
}

impl From<Expr> for Argument {
    fn from(value: Expr) -> Argument {
        Argument { kind: ArgumentKind::Positional, value }
    }
}
