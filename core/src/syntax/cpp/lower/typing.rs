//! Where an expression matters for its type and not for its value: the operand of `decltype`, the branch
//! of `?:` that is not taken, and literals whose type makes them wrap.

use super::expr::ROW;
use super::name::number;
use crate::ir::{Expr, ExprKind, Literal, Operator, UnaryOp};
use crate::num::{BinOp, IntType};
use crate::view::ElementType;

pub(super) const LITERAL: &str = "cpp.literal";
const COMMON: &str = "cpp.common";

/// The type and the operand of `(T)x`, `static_cast<T>(x)` or `int(x)`.
fn as_cast(expr: &Expr) -> Option<(&Expr, &Expr)> {
    match (&expr.kind, expr.as_builtin_call()) {
        (_, Some(("cpp.cast", [ty, operand]))) => Some((&ty.value, &operand.value)),
        (ExprKind::Call(ty, arguments), _) if let [operand] = arguments.as_slice() => {
            let (ExprKind::Name(name) | ExprKind::Attribute(_, name)) = &ty.kind else { return None };
            ElementType::from_name(name).map(|_| (&**ty, &operand.value))
        }
        _ => None,
    }
}

/// For arithmetic on integer literals alone, whether any of it is unsigned or converted.
fn may_wrap(expr: &Expr) -> Option<bool> {
    match (&expr.kind, expr.as_builtin_call()) {
        (ExprKind::Literal(Literal::Int(int)), _) => Some(!int.ty().is_signed()),
        (_, Some((LITERAL, _))) => Some(true),
        (_, Some(("cpp.shift_count", [count]))) => may_wrap(&count.value).map(|_| false),
        (ExprKind::Unary(_, operand), _) => may_wrap(operand),
        (ExprKind::Binary(_, left, right), _) => Some(may_wrap(right)? | may_wrap(left)?),
        _ => may_wrap(as_cast(expr)?.1).map(|_| true),
    }
}

/// `0x80000000u * 2u` is 0 by definition, where the same product of variables is a size that overflows.
pub(super) fn with_literals_wrapped(expr: Expr) -> Expr {
    let is_plain =
        matches!(expr.kind, ExprKind::Literal(_)) || matches!(expr.as_builtin_call(), Some((LITERAL, _)));
    if is_plain || may_wrap(&expr) != Some(true) {
        return expr;
    }
    let span = expr.span;
    Expr::builtin(LITERAL, [expr], span)
}

/// Adds the literals, variables and types from which `expr` has its type. Evaluating them does nothing.
fn add_type_sources(expr: &Expr, sources: &mut Vec<Expr>) {
    match (&expr.kind, expr.as_builtin_call()) {
        (ExprKind::Literal(Literal::Int(_)), _) => sources.push(expr.clone()),
        _ if is_path(expr) => sources.push(expr.clone()),
        (ExprKind::Unary(UnaryOp::Not, _) | ExprKind::And(..) | ExprKind::Or(..), _) => {
            sources.push(number(0, IntType::Bool, expr.span));
        }
        (ExprKind::Binary(operator, ..), _) if operator.is_comparison() => {
            sources.push(number(0, IntType::Bool, expr.span));
        }
        (ExprKind::Unary(_, operand), _) => {
            sources.push(number(0, IntType::I32, expr.span));
            add_type_sources(operand, sources);
        }
        (ExprKind::Binary(Operator::Basic(BinOp::Shl | BinOp::Shr), left, _), _) => {
            add_type_sources(left, sources)
        }
        (ExprKind::Binary(_, left, right), _) => {
            // A pointer's offset is no part of its type, but then the other branch is no integer either.
            add_type_sources(left, sources);
            add_type_sources(right, sources);
        }
        (ExprKind::Conditional(parts), _) => {
            parts[1..].iter().for_each(|part| add_type_sources(part, sources))
        }
        (_, Some((LITERAL | COMMON, [value, ..]) | ("cpp.decided", [_, value]))) => {
            add_type_sources(&value.value, sources);
        }
        (_, Some(("cpp.sizeof" | "cpp.alignof", _))) => sources.push(number(0, IntType::U64, expr.span)),
        _ => sources.extend(as_cast(expr).map(|(ty, _)| ty).filter(|ty| is_path(ty)).cloned()),
    }
}

fn is_path(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Attribute(object, _) => is_path(object),
        kind => matches!(kind, ExprKind::Name(_)),
    }
}

/// The branches of `?:`, each converted to the type of the whole: `true ? -1 : 0u` is 4294967295.
pub(super) fn in_common_type(then: Expr, otherwise: Expr) -> [Expr; 2] {
    let [of_then, of_otherwise] = [&then, &otherwise].map(|branch| {
        let mut sources = Vec::new();
        add_type_sources(branch, &mut sources);
        sources
    });
    [(then, of_otherwise), (otherwise, of_then)].map(|(branch, others)| {
        let span = branch.span;
        if others.is_empty() {
            branch
        } else {
            Expr::builtin(COMMON, [branch].into_iter().chain(others), span)
        }
    })
}

/// The operand of `sizeof` or `decltype`. It reads no memory and changes nothing, and its calls get the types
/// of their arguments but no values.
pub(super) fn unevaluated(operand: Expr) -> Expr {
    let span = operand.span;
    let builtin = operand.as_builtin_call().map(|(path, _)| path);
    let (is_row, is_library) = (builtin == Some(ROW), builtin.is_some());
    let is_construction = matches!(builtin, Some("cpp.construct" | "cpp.construct_listed"));
    match operand.kind {
        ExprKind::Index(pointer, _) => Expr::builtin("cpp.pointee", [unevaluated(*pointer)], span),
        ExprKind::Call(_, mut arguments) if is_row => {
            Expr::builtin("cpp.pointee", [unevaluated(arguments.swap_remove(0).value)], span)
        }
        ExprKind::Call(callee, mut arguments) if is_construction || !is_library => {
            for argument in arguments.iter_mut().skip(usize::from(is_construction)) {
                argument.value = without_value(std::mem::replace(&mut argument.value, Expr::none(span)));
            }
            ExprKind::Call(Box::new(within_callee(*callee)), arguments).at(span)
        }
        ExprKind::Assign(_, value) => unevaluated(*value),
        ExprKind::Unary(op, operand) => ExprKind::Unary(op, Box::new(unevaluated(*operand))).at(span),
        ExprKind::Binary(operator, left, right) => {
            Expr::binary(operator, unevaluated(*left), unevaluated(*right), span)
        }
        kind => kind.at(span),
    }
}

/// `f(x).g` and `f(x)` as what is called.
fn within_callee(callee: Expr) -> Expr {
    match callee.kind {
        ExprKind::Attribute(object, name) => {
            ExprKind::Attribute(Box::new(within_callee(*object)), name).at(callee.span)
        }
        ExprKind::Call(..) if callee.as_builtin_call().is_none() => unevaluated(callee),
        _ => callee,
    }
}

fn without_value(argument: Expr) -> Expr {
    let span = argument.span;
    match argument.as_builtin_call() {
        // `T{}` has no value to lose.
        Some(("cpp.construct" | "cpp.construct_listed", [_])) => argument,
        _ => Expr::builtin("cpp.unevaluated", [within_callee(argument)], span),
    }
}
