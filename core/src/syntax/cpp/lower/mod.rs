//! From the syntax tree to the IR.
//!
//! Types are lowered as expressions, since they evaluate to values. What C++ does implicitly becomes a call
//! of a `cpp.*` builtin: conversion on declaration, assignment and return, and construction.

mod assembly;
mod declaration;
mod definition;
mod expr;
mod known;
mod name;
mod place;
mod statement;
mod typing;
mod unreadable;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tree_sitter::Node;

use self::known::Members;
pub(super) use self::known::{Declared, Known};
use super::angles::{Folded, argument_index};
use super::declarations::Lowered;
use super::nesting::too_deep;
use super::parse::Parsed;
use super::preprocess::Token;
use crate::ir::{Expr, MAX_NESTING, Name};
use crate::source::{FileId, Span};
use crate::syntax::tree::{child_of_kind, children, fields};

/// Members of a class that no C++ name can collide with.
pub(crate) const CONSTRUCTOR: &str = "<constructor>";
pub(crate) const ALIGNMENT: &str = "<alignment>";
pub(crate) const INTEGER_CONVERSION: &str = "operator";
pub(crate) const CALL_OPERATOR: &str = "operator()";
pub(crate) const INDEX_OPERATOR: &str = "operator[]";
/// Starts the name of a struct, union or field that has none.
pub(crate) const ANONYMOUS: &str = "<anonymous";

/// What a name was declared as, where that changes how its uses are lowered.
#[derive(Clone, Debug)]
enum Meaning {
    Variable,
    Type,
    Pack,
    /// A field, with its type, or a method. Either is reached through `this`.
    Member(Option<Expr>),
    /// `int& name = variable;`, with the variable or field that it stands for.
    Reference(Expr),
}

impl Meaning {
    /// Which kind it is. Never 0.
    fn code(&self) -> u8 {
        match self {
            Meaning::Variable => 1,
            Meaning::Type => 2,
            Meaning::Pack => 3,
            Meaning::Member(_) => 4,
            Meaning::Reference(_) => 5,
        }
    }
}

type Scope = FxHashMap<Name, Meaning>;

struct Lowerer<'t> {
    parsed: &'t Parsed<'t>,
    folded: &'t [Folded<'t>],
    /// The declarations that hold the arguments of templates.
    lifted: FxHashMap<usize, Node<'t>>,
    file: FileId,
    /// What the declarations before these have declared.
    known: &'t Known,
    scopes: Vec<Scope>,
    classes: FxHashMap<Name, Arc<Members>>,
    /// Member functions defined outside their class, by the name of the class.
    outside: FxHashMap<Name, Vec<Node<'t>>>,
    /// For each name, the indices of the tokens where it is written to.
    writes: FxHashMap<&'t str, Vec<usize>>,
    /// The index of the token after the statements being lowered.
    block_end: usize,
    /// The declared result of the function being lowered.
    result: Option<Expr>,
    in_function: bool,
    /// In a `constexpr` function a loop computes a constant, and is run step by step.
    in_constexpr: bool,
    /// In a template argument or the value of a `constexpr` variable.
    in_constant: bool,
    depth: usize,
    unread: Vec<Span>,
    refusal: Option<(Span, String)>,
}

pub(super) fn declarations<'t>(
    parsed: &'t Parsed<'t>,
    folded: &'t [Folded<'t>],
    known: &'t Known,
    file: FileId,
) -> Lowered {
    let mut lowerer = Lowerer {
        parsed,
        folded,
        lifted: FxHashMap::default(),
        file,
        known,
        scopes: vec![Scope::default()],
        classes: FxHashMap::default(),
        outside: FxHashMap::default(),
        writes: unreadable::writes(&parsed.tokens),
        block_end: 0,
        result: None,
        in_function: false,
        in_constexpr: false,
        in_constant: false,
        depth: 0,
        unread: Vec::new(),
        refusal: None,
    };
    let mut items = children(parsed.tree.root_node());
    items.retain(|&item| {
        let index = parsed.tokens_of(item).get(1).and_then(|name| argument_index(&name.text));
        lowerer.lifted.extend(index.map(|index| (index, item)));
        index.is_none()
    });
    let items = lowerer.without_outside_members(&items);
    let body = lowerer.statements(&items);
    let declared = Declared { names: lowerer.scopes.pop().unwrap_or_default(), classes: lowerer.classes };
    Lowered { body, declared, unread: lowerer.unread, refusal: lowerer.refusal, ..Lowered::default() }
}

fn field<'t>(node: Node<'t>, name: &str) -> Option<Node<'t>> {
    node.child_by_field_name(name)
}

impl<'t> Lowerer<'t> {
    fn span(&self, node: Node) -> Span {
        Span::new(self.file, self.parsed.place(node))
    }

    fn span_of(&self, token: &Token) -> Span {
        Span::new(self.file, token.start..token.end)
    }

    fn text(&self, node: Node) -> &'t str {
        self.parsed.text(node)
    }

    fn tokens(&self, node: Node) -> &'t [Token<'t>] {
        self.parsed.tokens_of(node)
    }

    /// A name for what has none, which is the same each time that its declaration is lowered.
    fn anonymous(&self, node: Node) -> Name {
        format!("{ANONYMOUS} {}>", node.start_byte()).into()
    }

    /// Whether a declaration has a specifier such as `static`.
    fn has(&self, declaration: Node, specifier: &str) -> bool {
        declaration.children(&mut declaration.walk()).any(|child| self.text(child) == specifier)
    }

    /// `None` where the text nests more deeply than the evaluator may recurse.
    fn nested<T>(&mut self, span: Span, lower: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= MAX_NESTING {
            self.refusal.get_or_insert_with(|| (span, too_deep()));
            return None;
        }
        self.depth += 1;
        let result = lower(self);
        self.depth -= 1;
        Some(result)
    }

    fn constant_if<T>(&mut self, is_constant: bool, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.in_constant, is_constant);
        let result = lower(self);
        self.in_constant = outer;
        result
    }

    fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.scopes.push(Scope::default());
        let result = lower(self);
        self.scopes.pop();
        result
    }

    fn declare(&mut self, name: &Name, meaning: Meaning) {
        if let Some(scope) = self.scopes.last_mut() {
            scope.insert(name.clone(), meaning);
        }
    }

    fn meaning(&self, name: &str) -> Option<&Meaning> {
        self.scopes.iter().rev().find_map(|scope| scope.get(name)).or_else(|| self.known.meaning(name))
    }
}
