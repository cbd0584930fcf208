//! Statements and definitions.

use std::sync::Arc;

use super::{Argument, Expr, Name};
use crate::source::Span;

#[derive(Clone, Debug)]
pub(crate) struct Stmt {
    pub(crate) kind: StmtKind,
    pub(crate) span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum StmtKind {
    Expr(Expr),
    /// A worksheet's bare expression, whose value is an answer.
    Show(Expr),
    Assign(Target, Expr),
    /// `name: annotation`, which declares a field in a class body, and elsewhere may declare a constant. The value
    /// is a separate `Assign`.
    Field(Name, Expr),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    /// Runs the body for each item of a sequence or of an `ExprKind::Count`.
    For(Target, Expr, Vec<Stmt>),
    /// `step` runs after the body and after a `Continue`.
    While {
        condition: Expr,
        body: Vec<Stmt>,
        step: Vec<Stmt>,
    },
    Return(Option<Expr>),
    Break,
    Continue,
    /// The path ends here: `raise`, `throw`, `stop`.
    Abort,
    /// From here on the condition holds.
    Assert(Expr),
    /// The handler runs only if the body certainly aborts.
    Try {
        body: Vec<Stmt>,
        handler: Vec<Stmt>,
    },
    /// Statements in a scope of their own.
    Block(Vec<Stmt>),
    /// Binds the function to its name.
    Function(Arc<Function>),
    /// Binds the class to its name.
    Class(Arc<Class>),
    Import(Import),
    /// Adds the function to those of its name in this scope. A call picks the one that fits best.
    Overload(Arc<Function>),
    /// Binds a template to its name, or adds a specialisation to it.
    Template(Arc<Template>),
    /// Runs the statements in the named scope, which is made if this is its first part.
    Namespace(Name, Vec<Stmt>),
    /// Makes the members of a namespace visible in this scope.
    Use(Expr),
}

impl StmtKind {
    pub(crate) fn at(self, span: Span) -> Stmt {
        Stmt { kind: self, span }
    }
}

/// The left side of an assignment.
#[derive(Clone, Debug)]
pub(crate) enum Target {
    /// Makes or replaces a variable in the innermost scope.
    Bind(Name, Span),
    /// Changes the nearest variable of that name. A run-time integer keeps its machine type.
    Update(Name, Span),
    /// The span is that of the whole `object.name`.
    Attribute(Box<Expr>, Name, Span),
    /// Object, subscript, and the span of both.
    Index(Box<Expr>, Box<Expr>, Span),
    /// Takes a sequence apart.
    Unpack(Vec<Target>),
    /// Within `Unpack`: a list of the items that the others leave.
    Rest(Box<Target>),
    Discard,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Function {
    pub(crate) name: Name,
    /// The whole definition.
    pub(crate) span: Span,
    pub(crate) generics: Vec<Parameter>,
    /// For a specialisation, the generic arguments that it is for.
    pub(crate) pattern: Option<Vec<Argument>>,
    pub(crate) parameters: Vec<Parameter>,
    /// Evaluated where the function is defined, and visible in it under these names.
    pub(crate) captures: Vec<(Name, Expr)>,
    /// For an overload: whether its first parameter is the object, which a call does not write.
    pub(crate) is_method: bool,
    /// Whether its declaration makes it a kernel, as `__global__` does.
    pub(crate) is_kernel: bool,
    /// Whether it has the form that a library launches as a kernel, so that it is one if nothing calls it.
    pub(crate) may_be_launched: bool,
    /// Outermost first. Each is called with the function, and its result takes the function's place.
    pub(crate) decorators: Vec<Expr>,
    pub(crate) body: Vec<Stmt>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Parameter {
    pub(crate) name: Name,
    /// The name.
    pub(crate) span: Span,
    pub(crate) kind: ParameterKind,
    /// Its declared type. The library converts arguments to it, and makes one up from it for a
    /// function that nothing calls.
    pub(crate) annotation: Option<Expr>,
    pub(crate) default: Option<Expr>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum ParameterKind {
    #[default]
    Plain,
    KeywordOnly,
    /// What the function leaves in it is written back to the caller's variable.
    Reference,
    /// A tuple of the remaining positional arguments.
    Rest,
    /// A dictionary of the remaining keyword arguments.
    RestKeywords,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Class {
    pub(crate) name: Name,
    /// The whole definition.
    pub(crate) span: Span,
    pub(crate) bases: Vec<Expr>,
    pub(crate) decorators: Vec<Expr>,
    /// Whether its methods see its other members as plain names, as they do in C++ but not in Python.
    pub(crate) encloses_methods: bool,
    /// Whether its fields share one storage.
    pub(crate) is_union: bool,
    /// Runs once, in a scope that becomes the class's members.
    pub(crate) body: Vec<Stmt>,
}

/// A class, an alias or a constant with generic parameters.
#[derive(Clone, Debug)]
pub(crate) struct Template {
    pub(crate) name: Name,
    pub(crate) span: Span,
    pub(crate) generics: Vec<Parameter>,
    /// For a specialisation, the generic arguments that it is for.
    pub(crate) pattern: Option<Vec<Argument>>,
    /// Binds `name`. It runs once for each list of generic arguments.
    pub(crate) body: Vec<Stmt>,
}

#[derive(Clone, Debug)]
pub(crate) struct Import {
    /// As written: `a.b`, `..a.b` or `a/b.hpp`.
    pub(crate) module: Name,
    pub(crate) kind: ImportKind,
}

#[derive(Clone, Debug)]
pub(crate) enum ImportKind {
    /// Binds the module to a name.
    Module(Name),
    /// Binds members, each given as its own name and its name here.
    Members(Vec<(Name, Name)>),
    /// Makes every member visible: `from m import *`.
    Everything,
    /// Runs the file in the current scope: `#include`.
    Pasted,
}
