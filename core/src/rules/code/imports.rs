//! How Python code at a place can name what a library has: after `from cutlass import cute as c`, the
//! function `cutlass.cute.size` is `c.size`.

use super::cursor::Cursor;
use super::variable::{Definition, Variable};
use crate::ir::{Expr, ExprKind, ImportKind, Node, Stmt, StmtKind};

/// A name that an import binds, and the full path that it stands for.
struct Alias<'a> {
    name: &'a str,
    path: String,
    stmt: &'a Stmt,
}

/// The imports that have certainly run at `place`: not those in another function, or under an `if` or a `try`.
fn aliases<'a>(place: &Cursor<'a>) -> Vec<Alias<'a>> {
    let start = place.expr().map_or(0, |expr| expr.span.start);
    let bodies = place.outwards().filter(|at| matches!(at.node(), None | Some(Node::Function(_))));
    let mut found = Vec::new();
    for node in bodies.flat_map(|body| body.children()) {
        if let Node::Stmt(stmt @ Stmt { kind: StmtKind::Import(import), span }) = node
            && span.end <= start
        {
            match &import.kind {
                ImportKind::Module(name) => found.push(Alias { name, path: import.module.to_string(), stmt }),
                ImportKind::Members(members) => found.extend(members.iter().map(|(member, name)| Alias {
                    name,
                    path: format!("{}.{member}", import.module),
                    stmt,
                })),
                ImportKind::Everything | ImportKind::Pasted => {}
            }
        }
    }
    found
}

/// What follows `module` in `path`: empty, or from a dot on.
fn rest_of<'p>(path: &'p str, module: &str) -> Option<&'p str> {
    path.strip_prefix(module).filter(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// How to write `path` at `place`.
pub(crate) fn spelling(path: &str, place: &Cursor) -> Option<String> {
    let all = aliases(place);
    let means_one_thing = |alias: &&Alias| {
        let definitions = Variable::named(alias.name, place).map(|it| it.definitions).unwrap_or_default();
        definitions.iter().all(|it| matches!(it, Definition::Import))
            && all.iter().all(|other| other.name != alias.name || other.path == alias.path)
    };
    let leading = all.iter().filter(|alias| rest_of(path, &alias.path).is_some());
    let best = leading.filter(means_one_thing).max_by_key(|alias| alias.path.len())?;
    Some(format!("{}{}", best.name, rest_of(path, &best.path)?))
}

/// The full path of a dotted name that starts at an import.
pub(crate) fn qualified(expr: &Expr, place: &Cursor) -> Option<String> {
    match &expr.kind {
        ExprKind::Name(name) => Some(aliases(place).into_iter().find(|alias| *alias.name == **name)?.path),
        ExprKind::Attribute(owner, name) => Some(format!("{}.{name}", qualified(owner, place)?)),
        _ => None,
    }
}

/// The statements that have imported `package`, or anything from it, at `place`.
pub(crate) fn imports_from<'a>(package: &str, place: &Cursor<'a>) -> Vec<&'a Stmt> {
    aliases(place)
        .into_iter()
        .filter(|alias| rest_of(&alias.path, package).is_some())
        .map(|alias| alias.stmt)
        .collect()
}
