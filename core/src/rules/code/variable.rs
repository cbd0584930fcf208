//! What a name stands for at a place: where it is defined, and where it is read.

use super::cursor::Cursor;
use crate::ir::{Expr, ExprKind, ImportKind, Literal, Node, Parameter, StmtKind, Target};

pub(crate) struct Variable<'a> {
    pub(crate) name: &'a str,
    pub(crate) scope: Cursor<'a>,
    /// Those in its own scope, in the order of the text.
    pub(crate) definitions: Vec<Definition<'a>>,
}

pub(crate) enum Definition<'a> {
    Parameter(&'a Parameter),
    /// A parameter of a template.
    Generic,
    /// `name = value`, at the value.
    Value(Cursor<'a>),
    /// A loop's counter, or a part of what is unpacked.
    Part,
    Import,
    /// A function, a class or a template.
    Item,
}

impl<'a> Variable<'a> {
    /// `None` if the file does not define the name.
    pub(crate) fn named(name: &'a str, place: &Cursor<'a>) -> Option<Variable<'a>> {
        let mut is_in_function = false;
        for scope in place.outwards().filter(is_scope) {
            let is_hidden = matches!(scope.stmt().map(|stmt| &stmt.kind), Some(StmtKind::Class(class)) if !class.encloses_methods);
            if is_hidden && is_in_function {
                continue;
            }
            is_in_function |= matches!(scope.node(), Some(Node::Function(_)));
            let definitions = definitions(name, &scope);
            if !definitions.is_empty() {
                return Some(Variable { name, scope, definitions });
            }
        }
        None
    }

    /// The variable that the expression at `place` is the name of.
    pub(crate) fn at(place: &Cursor<'a>) -> Option<Variable<'a>> {
        if let ExprKind::Name(name) = &place.expr()?.kind { Variable::named(name, place) } else { None }
    }

    /// Whether only one function can see it.
    pub(crate) fn is_local(&self) -> bool {
        self.scope.functions().next().is_some()
    }

    pub(crate) fn reads(&self) -> Vec<Cursor<'a>> {
        self.places(|node| matches!(node, Node::Expr(Expr { kind: ExprKind::Name(name), .. }) if **name == *self.name))
    }

    /// Whether it is assigned to other than by its definitions: in C++, or through Python's `nonlocal`.
    pub(crate) fn is_updated(&self) -> bool {
        !self
            .places(|node| matches!(node, Node::Target(Target::Update(name, _)) if **name == *self.name))
            .is_empty()
    }

    fn places(&self, has_the_name: impl Fn(Node) -> bool) -> Vec<Cursor<'a>> {
        let is_own = |at: &Cursor<'a>| {
            Variable::named(self.name, at)
                .is_some_and(|other| other.scope.identity() == self.scope.identity())
        };
        let mut found = Vec::new();
        self.scope.search(&mut |at| {
            if at.node().is_some_and(&has_the_name) && is_own(at) {
                found.push(at.clone());
            }
            true
        });
        found
    }
}

fn is_scope(at: &Cursor) -> bool {
    match at.node() {
        None | Some(Node::Function(_)) => true,
        Some(Node::Stmt(stmt)) => matches!(
            stmt.kind,
            StmtKind::Block(_) | StmtKind::Namespace(..) | StmtKind::Class(_) | StmtKind::Template(_)
        ),
        Some(Node::Expr(expr)) => matches!(expr.kind, ExprKind::Comprehension(..)),
        Some(Node::Target(_)) => false,
    }
}

fn definitions<'a>(name: &str, scope: &Cursor<'a>) -> Vec<Definition<'a>> {
    let (generics, parameters): (&[_], &[_]) = match (scope.node(), scope.stmt().map(|stmt| &stmt.kind)) {
        (Some(Node::Function(function)), _) => (&function.generics, &function.parameters),
        (_, Some(StmtKind::Template(template))) => (&template.generics, &[]),
        _ => (&[], &[]),
    };
    let is_it = |parameter: &&Parameter| *parameter.name == *name;
    let mut found: Vec<_> = generics.iter().filter(is_it).map(|_| Definition::Generic).collect();
    found.extend(parameters.iter().filter(is_it).map(Definition::Parameter));
    scope.search(&mut |at| {
        found.extend(definition(name, at));
        !is_scope(at)
    });
    found
}

fn definition<'a>(name: &str, at: &Cursor<'a>) -> Option<Definition<'a>> {
    let item = |own: &str| (own == name).then_some(Definition::Item);
    match at.node()? {
        Node::Target(Target::Bind(own, _)) if **own == *name => {
            let parent = at.parent()?;
            match parent.stmt().map(|stmt| &stmt.kind) {
                Some(StmtKind::Assign(_, value)) => Some(Definition::Value(parent.child(value))),
                _ => Some(Definition::Part),
            }
        }
        Node::Stmt(stmt) => match &stmt.kind {
            StmtKind::Function(function) | StmtKind::Overload(function) => item(&function.name),
            StmtKind::Class(class) => item(&class.name),
            StmtKind::Template(template) => item(&template.name),
            StmtKind::Import(import) => match &import.kind {
                ImportKind::Module(own) if **own == *name => Some(Definition::Import),
                ImportKind::Members(members) if members.iter().any(|(_, own)| **own == *name) => {
                    Some(Definition::Import)
                }
                _ => None,
            },
            _ => None,
        },
        _ => None,
    }
}

/// Whether the expression is the same in every instance: it has only numbers, what libraries make of them,
/// and names that are given such a value once. `make_layout((32, 32))` is, and `make_layout((32, n))` is not.
pub(crate) fn is_made_of_literals(place: &Cursor) -> bool {
    let (mut waiting, mut seen) = (vec![place.clone()], Vec::new());
    while let Some(at) = waiting.pop() {
        let Some(expr) = at.expr() else { return false };
        match &expr.kind {
            // Lowering passes names as texts. The code's own texts name settings and arguments.
            ExprKind::Literal(Literal::Text(_)) => {
                if at.parent().and_then(|parent| parent.expr()?.as_builtin_call()).is_none() {
                    return false;
                }
            }
            ExprKind::Name(_) => match Variable::at(&at) {
                None => {}
                Some(variable) => match &variable.definitions[..] {
                    [Definition::Value(value)] if seen.contains(&value.identity()) => {}
                    [Definition::Value(value)] if !variable.is_updated() => {
                        seen.push(value.identity());
                        waiting.push(value.clone());
                    }
                    all if all.iter().all(|it| matches!(it, Definition::Import)) => {}
                    _ => return false,
                },
            },
            ExprKind::Attribute(owner, _) if !is_library_path(&at.child(owner)) => return false,
            ExprKind::Index(..)
            | ExprKind::Lambda(_)
            | ExprKind::Comprehension(..)
            | ExprKind::Unknown(..) => return false,
            _ => {
                let parts = at.children().into_iter();
                waiting.extend(parts.filter_map(|node| {
                    if let Node::Expr(part) = node { Some(at.child(part)) } else { None }
                }));
            }
        }
    }
    true
}

/// Whether it is a dotted name that starts outside the file.
fn is_library_path(place: &Cursor) -> bool {
    match place.expr().map(|expr| &expr.kind) {
        Some(ExprKind::Attribute(owner, _)) => is_library_path(&place.child(owner)),
        Some(ExprKind::Name(_)) => Variable::at(place)
            .is_none_or(|it| it.definitions.iter().all(|it| matches!(it, Definition::Import))),
        _ => false,
    }
}
