//! Places in a text that survive an edit elsewhere in it.
//!
//! A text is cut into pieces: its definitions, and the statements between them. A piece has the same id in
//! every version of the text in which it reads the same. So "12 bytes into `softmax`" can be found again
//! after a line has been typed above that function, and cannot once the function itself has changed.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher};
use std::mem::discriminant;

use rustc_hash::FxHashMap;

use super::{ExprKind, Literal, Name, Node, Stmt, StmtKind, Target};
use crate::source::{FileId, Span};

/// A span, counted from the start of its piece.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Anchor {
    file: FileId,
    piece: u64,
    start: u32,
    end: u32,
}

#[derive(Debug)]
struct Piece {
    span: Span,
    id: u64,
    /// That of the function or class that it defines.
    name: Option<Name>,
    /// The piece that it lies in.
    outer: Option<usize>,
}

#[derive(Debug)]
pub(crate) struct Pieces {
    /// In order of their starts. The first is the whole text.
    all: Vec<Piece>,
    starts: FxHashMap<u64, u32>,
}

impl Pieces {
    pub(crate) fn of(body: &[Stmt], text: &str) -> Pieces {
        let mut found = Vec::new();
        collect(body, text, 0, &mut found);
        found.sort_by_key(|piece| piece.span.start);
        // One statement of the text, or one macro, may be lowered to several.
        found.dedup_by(|later, earlier| {
            let is_same = later.span.start == earlier.span.start;
            if is_same {
                (earlier.span, earlier.id) = (earlier.span.to(later.span), hash((earlier.id, later.id)));
            }
            is_same
        });
        let whole = Piece {
            span: Span { end: u32::MAX, ..Span::default() },
            id: hash(text),
            name: None,
            outer: None,
        };
        let mut pieces = Pieces { starts: FxHashMap::from_iter([(whole.id, 0)]), all: vec![whole] };
        let mut twins: FxHashMap<u64, u32> = FxHashMap::default();
        for Piece { span, id, name, .. } in found {
            let id = hash((id, *twins.entry(id).and_modify(|count| *count += 1).or_default()));
            pieces.starts.insert(id, span.start);
            pieces.all.push(Piece { span, id, name, outer: Some(pieces.around(span.start)) });
        }
        pieces
    }

    /// The innermost piece that holds `offset`.
    fn around(&self, offset: u32) -> usize {
        let last = self.all.partition_point(|piece| piece.span.start <= offset) - 1;
        let mut outwards = std::iter::successors(Some(last), |&at| self.all[at].outer);
        outwards.find(|&at| offset < self.all[at].span.end).unwrap_or(0)
    }

    /// The definition around `offset`, such as `Attention.kernel`. Empty at the top level.
    pub(crate) fn definition_at(&self, offset: u32) -> String {
        let outwards = std::iter::successors(Some(self.around(offset)), |&at| self.all[at].outer);
        let mut names: Vec<&str> = outwards.filter_map(|at| self.all[at].name.as_deref()).collect();
        names.reverse();
        names.join(".")
    }

    pub(crate) fn anchor(&self, span: Span) -> Anchor {
        let Piece { span: Span { start, .. }, id, .. } = self.all[self.around(span.start)];
        Anchor { file: span.file, piece: id, start: span.start - start, end: span.end.saturating_sub(start) }
    }

    /// Where `anchor`, which may come from another version of the text, is in this one.
    pub(crate) fn find(&self, anchor: Anchor) -> Option<Span> {
        let start = self.starts.get(&anchor.piece)?;
        Some(Span { file: anchor.file, start: start + anchor.start, end: start + anchor.end })
    }
}

impl Anchor {
    pub(crate) fn file(self) -> FileId {
        self.file
    }

    /// Equal for the places in one definition.
    pub(crate) fn piece(self) -> u64 {
        self.piece
    }
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// `path` stands for the names of the namespaces and classes around `body`.
fn collect(body: &[Stmt], text: &str, path: u64, found: &mut Vec<Piece>) {
    for stmt in body {
        if let StmtKind::Namespace(name, members) = &stmt.kind {
            collect(members, text, hash((path, name)), found);
            continue;
        }
        let generics = match &stmt.kind {
            StmtKind::Overload(function) => &function.generics[..],
            StmtKind::Template(template) => &template.generics,
            _ => &[],
        };
        // A macro may have written them elsewhere.
        let own = generics
            .first()
            .map(|it| it.span)
            .filter(|it| found.last().is_none_or(|last| last.span.start < it.start));
        let span =
            Span { start: own.map_or(stmt.span.start, |it| it.start.min(stmt.span.start)), ..stmt.span };
        found.push(Piece {
            span,
            id: id_of(stmt, text.get(span.bytes()), path),
            name: name_of(stmt),
            outer: None,
        });
        if let StmtKind::Class(class) = &stmt.kind {
            collect(&class.body, text, hash((path, &class.name)), found);
        }
    }
}

fn name_of(stmt: &Stmt) -> Option<Name> {
    match &stmt.kind {
        StmtKind::Function(function) | StmtKind::Overload(function) => Some(function.name.clone()),
        StmtKind::Class(class) => Some(class.name.clone()),
        StmtKind::Template(template) => Some(template.name.clone()),
        _ => None,
    }
}

/// Made of the lowered code as well as the text, since a macro can change the one without the other.
fn id_of(stmt: &Stmt, text: Option<&str>, path: u64) -> u64 {
    let mut hasher = rustc_hash::FxHasher::default();
    Node::Stmt(stmt).walk(&mut |node| {
        match node {
            Node::Stmt(stmt) => discriminant(&stmt.kind).hash(&mut hasher),
            Node::Function(function) => (&function.name, function.parameters.len()).hash(&mut hasher),
            Node::Target(Target::Bind(name, _) | Target::Update(name, _) | Target::Attribute(_, name, _)) => {
                name.hash(&mut hasher);
            }
            Node::Target(other) => discriminant(other).hash(&mut hasher),
            Node::Expr(expr) => match &expr.kind {
                ExprKind::Name(name)
                | ExprKind::Builtin(name)
                | ExprKind::Attribute(_, name)
                | ExprKind::Literal(Literal::Text(name)) => name.hash(&mut hasher),
                ExprKind::Literal(Literal::Int(int)) => int.key().hash(&mut hasher),
                ExprKind::Literal(Literal::Float(float)) => float.to_bits().hash(&mut hasher),
                ExprKind::Unary(op, _) => op.hash(&mut hasher),
                ExprKind::Binary(op, ..) => op.hash(&mut hasher),
                other => discriminant(other).hash(&mut hasher),
            },
        }
        true
    });
    hash((path, text, hasher.finish()))
}
