//! Places: what an assignment changes, and what `&` gives the address of.

use super::expr::{arithmetic, builtin_with};
use crate::ir::{Expr, ExprKind, Operator, Target};
use crate::source::Span;

/// Whether `expr` may be evaluated twice. It must change nothing, and must not itself repeat a part,
/// or nested places would double the IR at each level.
pub(super) fn is_repeatable(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Assign(..) | ExprKind::Address(_) => false,
        ExprKind::Builtin(path) => &**path != "cpp.decided",
        ExprKind::Attribute(inner, _) | ExprKind::Unary(_, inner) | ExprKind::Comprehension(inner, _) => {
            is_repeatable(inner)
        }
        ExprKind::Index(a, b) | ExprKind::Binary(_, a, b) | ExprKind::And(a, b) | ExprKind::Or(a, b) => {
            is_repeatable(a) && is_repeatable(b)
        }
        ExprKind::Call(callee, arguments) | ExprKind::Instantiate(callee, arguments) => {
            is_repeatable(callee) && arguments.iter().all(|argument| is_repeatable(&argument.value))
        }
        ExprKind::Tuple(items) => items.iter().all(|item| is_repeatable(&item.value)),
        ExprKind::Conditional(parts) => parts.iter().all(is_repeatable),
        ExprKind::Unknown(_, parts) => parts.iter().all(is_repeatable),
        _ => true,
    }
}

/// `place op= value`
pub(super) fn compound_assignment(operator: Operator, place: Expr, value: Expr, span: Span) -> Expr {
    let old = match is_repeatable(&place) {
        true => place.clone(),
        false => Expr::unknown("it is read from memory", place.span),
    };
    assignment(place, arithmetic(operator, old, value, span), span)
}

/// What assigning to `place` changes.
fn target(place: Expr) -> Target {
    match place.kind {
        ExprKind::Name(name) => Target::Update(name, place.span),
        ExprKind::Attribute(object, name) => Target::Attribute(object, name, place.span),
        ExprKind::Index(object, index) => Target::Index(object, index, place.span),
        ExprKind::Call(tie, places) if matches!(&tie.kind, ExprKind::Name(name) | ExprKind::Attribute(_, name) if &**name == "tie") => {
            Target::Unpack(places.into_iter().map(|place| target(place.value)).collect())
        }
        // `tensor(i, j) = x`
        ExprKind::Call(tensor, mut coordinates) if !coordinates.is_empty() => {
            let index = match coordinates.pop() {
                Some(only) if coordinates.is_empty() => only.value,
                last => ExprKind::Tuple(coordinates.into_iter().chain(last).collect()).at(place.span),
            };
            Target::Index(tensor, index.into(), place.span)
        }
        _ => Target::Discard,
    }
}

/// `place = value`, where a variable or a field keeps its type.
pub(super) fn assignment(place: Expr, value: Expr, span: Span) -> Expr {
    let value = match &place.kind {
        ExprKind::Name(name) | ExprKind::Attribute(_, name) if is_repeatable(&place) => {
            let at = value.span;
            Expr::builtin("cpp.assigned", [place.clone(), value, Expr::text(name, span)], at)
        }
        _ => value,
    };
    ExprKind::Assign(Box::new(target(place)), Box::new(value)).at(span)
}

/// `&place`
pub(super) fn address(place: Expr, span: Span) -> Expr {
    match place.kind {
        ExprKind::Index(object, index) => Expr::builtin("cpp.element_address", [*object, *index], span),
        ExprKind::Call(tensor, coordinates) => {
            builtin_with("cpp.element_address", [*tensor], coordinates, span)
        }
        ExprKind::Name(_) | ExprKind::Attribute(..) if is_repeatable(&place) => Expr::builtin(
            "cpp.address",
            [place.clone(), ExprKind::Address(Box::new(target(place))).at(span)],
            span,
        ),
        _ => place,
    }
}
