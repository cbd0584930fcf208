//! The fix for a race between two statements of one block: a barrier between them.

use super::code::{Cursor, spelling};
use super::{Context, Repair};
use crate::ir::{self, Node, Stmt, StmtKind};
use crate::source::{Language, Span};

/// Puts a barrier before the statement that holds `second`, among those around both accesses.
///
/// It is not safe, since the block that was played may not be one in which some threads skip that place.
pub(super) fn between(first: Span, second: Span, context: &Context) -> Option<Repair> {
    let (file, mut function) = (context.files.get(second.file), None);
    ir::walk(&file.module.body, &mut |node| {
        if let Node::Function(own) = node
            && own.span.contains(first)
            && own.span.contains(second)
        {
            function = Some(own);
        }
        true
    });
    let statement = apart(&function?.body, first, second)?;
    let text = context.files.source(second.file).text();
    let before = text.get(..statement.span.start as usize)?;
    let indent = before.rsplit('\n').next().filter(|start| start.trim().is_empty())?;
    let barrier = match context.language {
        Language::Cpp => "__syncthreads();".into(),
        Language::Fortran => "call syncthreads()".into(),
        _ => format!(
            "{}()",
            spelling("cutlass.cute.arch.sync_threads", Cursor::all_at(&file.module, second).first()?)?
        ),
    };
    let place = Span { end: statement.span.start, ..statement.span };
    Some(Repair::new(
        format!("Add `{}`", barrier.trim_end_matches(';')),
        vec![(place, format!("{barrier}\n{indent}"))],
        false,
    ))
}

/// The statement that holds `second`, where another of the same block holds `first`.
fn apart(block: &[Stmt], first: Span, second: Span) -> Option<&Stmt> {
    let holder = block.iter().find(|stmt| stmt.span.contains(second))?;
    if !holder.span.contains(first) {
        return block.iter().any(|stmt| stmt.span.contains(first)).then_some(holder);
    }
    match &holder.kind {
        StmtKind::Block(body) | StmtKind::For(_, _, body) | StmtKind::While { body, .. } => {
            apart(body, first, second)
        }
        StmtKind::If(_, then, otherwise) => {
            apart(then, first, second).or_else(|| apart(otherwise, first, second))
        }
        _ => None,
    }
}
