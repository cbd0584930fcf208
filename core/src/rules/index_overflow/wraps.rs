//! Finding the operations of an address that wrap, each with a witness.

use crate::eval::{Arithmetic, Record};
use crate::layout::Term;
use crate::num::{Assignment, BinOp, Int, Op, Sizes, find};
use crate::rules::Severity;

/// Operations that are tried in one address. Real ones have two or three.
const MAX_CANDIDATES: usize = 12;

pub(super) struct Wrap<'a> {
    pub(super) operation: &'a Int,
    /// The first inputs at which it wraps and the wrap changes the address.
    pub(super) at: Assignment,
    pub(super) severity: Severity,
}

/// The gravest wraps, operands before their operations.
pub(super) fn wraps<'a>(arithmetic: &'a Arithmetic, record: &Record) -> Vec<Wrap<'a>> {
    let mut operations = Vec::new();
    collect(&arithmetic.value, &mut operations);
    let (mut suspects, rest): (Vec<&Int>, Vec<&Int>) =
        operations.into_iter().partition(|int| !int.ty().range().covers(int.range()));
    suspects.truncate(MAX_CANDIDATES);
    let in_code = suspects.into_iter().filter_map(|int| wrap_of(int, arithmetic, record, Sizes::AsInCode));
    let mut found: Vec<Wrap> = in_code.collect();
    if found.is_empty() {
        // A run-time size is only an example: the compiled kernel takes any other.
        let resizable =
            rest.into_iter().filter(|int| int.inputs().iter().any(|input| input.depends_on_a_value()));
        let resized =
            resizable.take(MAX_CANDIDATES).find_map(|int| wrap_of(int, arithmetic, record, Sizes::Any));
        found.extend(resized);
    }
    let gravest = found.iter().map(|wrap| wrap.severity).max();
    found.retain(|wrap| Some(wrap.severity) == gravest);
    found
}

/// The operations that can wrap and whose result goes into the address.
fn collect<'a>(int: &'a Int, operations: &mut Vec<&'a Int>) {
    match int.op() {
        Some(Op::Select(_, then, otherwise)) => {
            [then, otherwise].into_iter().for_each(|side| collect(side, operations))
        }
        // What is masked, or unsigned and then reduced, is a hash or a ring counter, and is meant to wrap.
        Some(Op::Binary(BinOp::And | BinOp::Lt | BinOp::Le | BinOp::Eq, ..)) => {}
        Some(Op::Binary(BinOp::RemTrunc | BinOp::RemFloor | BinOp::Shr | BinOp::Xor, a, _))
            if !a.ty().is_signed() => {}
        Some(Op::Cast(_)) if int.ty().bits().is_some_and(|bits| bits < 32) => {}
        Some(op) => {
            op.operands().for_each(|operand| collect(operand, operations));
            let can_wrap =
                matches!(op, Op::Cast(_) | Op::Binary(BinOp::Add | BinOp::Sub | BinOp::Mul | BinOp::Shl, ..));
            if can_wrap && int.ty().bits().is_some() && !operations.contains(&int) {
                operations.push(int);
            }
        }
        None => {}
    }
}

fn wrap_of<'a>(
    operation: &'a Int,
    arithmetic: &Arithmetic,
    record: &Record,
    sizes: Sizes,
) -> Option<Wrap<'a>> {
    let severity = match sizes {
        Sizes::AsInCode if operation.known().is_some() => Severity::Error,
        Sizes::AsInCode if is_shown(operation, &arithmetic.terms) => Severity::Warning,
        _ => Severity::Hint,
    };
    // With nothing shown, any sum can wrap, and so can 64 bits; saying so would be noise.
    let is_product = matches!(operation.op(), Some(Op::Binary(BinOp::Mul | BinOp::Shl, ..)));
    if severity == Severity::Hint && !(is_product && operation.ty().bits() == Some(32)) {
        return None;
    }
    let mut conditions = record.conditions();
    for Term { coordinate, mode, .. } in
        arithmetic.terms.iter().filter(|term| term.coordinate.known().is_none())
    {
        conditions.extend([Int::fixed(0).is_at_most(coordinate), coordinate.is_below(&mode.extent)]);
    }
    let limits = operation.ty().range();
    // A small negative value in an unsigned type is what an unread guard would be there to exclude.
    let below = (operation.ty().is_signed() || !record.has_opaque_guard()) && severity != Severity::Hint;
    let goals =
        [Some(Int::fixed(limits.hi()).is_below(operation)), below.then(|| operation.is_below(limits.lo()))];
    goals.into_iter().flatten().find_map(|goal| {
        let every_input = Int::sum(arithmetic.value.inputs()).is_at_most(1i128 << 100);
        let at = find(&[&conditions[..], &[goal, every_input]].concat(), sizes).found()?;
        let is_exact = |int: &Int| int.evaluate(&at) == int.evaluate_as_written(&at);
        let starts_here = operation.op()?.operands().all(is_exact) && !is_exact(operation);
        (starts_here && !is_exact(&arithmetic.value)).then_some(Wrap { operation, at, severity })
    })
}

/// Whether the code shows how large `int` gets: by the ranges of its inputs, or by the extents that
/// the coordinates in it run over.
fn is_shown(int: &Int, terms: &[Term]) -> bool {
    let runs_over_shown_extent = |term: &Term| {
        let extent = &term.mode.extent;
        let mut is_part = false;
        term.coordinate.visit(&mut |part| is_part |= part == int);
        extent.is_shown()
            && (term.coordinate == *int || (is_part && extent.range().hi() - 1 > int.ty().range().hi()))
    };
    int.is_shown()
        || terms.iter().any(runs_over_shown_extent)
        || int.op().is_some_and(|op| {
            op.operands().next().is_some() && op.operands().all(|part| is_shown(part, terms))
        })
}
