//! Plain shared arrays, which have no layout to replace: `tile[32][32]` is padded to `tile[32][32 + 1]`.

use crate::ir::{Expr, ExprKind, Operator, UnaryOp};
use crate::layout::Layout;
use crate::num::BinOp;
use crate::project::File;
use crate::rules::code::Cursor;
use crate::source::Span;
use crate::view::{Elements, Tensor};

/// All the rows of the C array of arrays that `row` is one of.
pub(super) fn all_rows(row: &Tensor) -> Option<Tensor> {
    let pointer = row.pointer()?;
    let columns = pointer.row_length.as_ref()?.known().filter(|&columns| columns > 0)?;
    let elements =
        pointer.allocation.size.as_ref()?.0.known()?.checked_mul(8)? / i128::from(row.element()?.bits());
    let layout =
        Layout::tuple([&Layout::leaf(elements / columns, columns), &Layout::leaf(columns, 1)]).ok()?;
    Some(Tensor::new(pointer.with_offset(Elements(0.into())), layout))
}

/// The edit that makes the contiguous dimension of the array at `declared` longer by `extra`.
pub(super) fn lengthen(declared: Span, extra: i128, file: &File) -> Option<(Span, String)> {
    let mut length = None;
    Cursor::all_at(&file.module, declared).first()?.parent()?.search(&mut |at| {
        // Of a C array's nested types, that of a row comes last.
        length = at.expr().and_then(contiguous_length).or(length);
        true
    });
    let length = length.filter(|length| length.span.start < length.span.end)?;
    let old = file.text.source.snippet(length.span);
    let text = if binds_tightly(length) { format!("{old} + {extra}") } else { format!("({old}) + {extra}") };
    Some((length.span, text))
}

fn contiguous_length(declaration: &Expr) -> Option<&Expr> {
    match declaration.as_builtin_call()? {
        ("cpp.array", [_, length]) => Some(&length.value),
        ("fortran.array", [_, _, _, _, bounds, ..]) => item(item(&bounds.value, 0)?, 1),
        _ => None,
    }
}

fn item(tuple: &Expr, at: usize) -> Option<&Expr> {
    let ExprKind::Tuple(items) = &tuple.kind else { return None };
    Some(&items.get(at)?.value)
}

fn binds_tightly(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Unary(UnaryOp::Promote, inner) => binds_tightly(inner),
        ExprKind::Binary(operator, ..) => {
            matches!(operator, Operator::Basic(BinOp::Add | BinOp::Sub | BinOp::Mul))
        }
        kind => matches!(kind, ExprKind::Literal(_) | ExprKind::Name(_) | ExprKind::Attribute(..)),
    }
}
