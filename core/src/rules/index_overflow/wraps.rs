//! Finding the operations of an address that wrap, each with a witness.

use super::growth::{self, Call, Growth};
use crate::eval::{Arithmetic, Mode, Purpose, Record};
use crate::layout::Term;
use crate::num::{Assignment, BinOp, Input, Int, Op, Sizes, find_quickly, find_under};
use crate::rules::guards::Guards;
use crate::rules::{Context, Severity};
use crate::source::Language;

/// Operations that are tried in one address. Real ones have two or three.
const MAX_CANDIDATES: usize = 12;

pub(super) struct Wrap {
    pub(super) operation: Int,
    /// The first inputs at which it wraps and the wrap changes the address.
    pub(super) at: Assignment,
    pub(super) severity: Severity,
    /// Where the code shows no sizes that wrap: the least call that does.
    pub(super) call: Option<Call>,
}

/// The gravest wraps, operands before their operations.
pub(super) fn wraps(arithmetic: &Arithmetic, record: &Record, context: &Context) -> Vec<Wrap> {
    let mut operations = Vec::new();
    collect(&arithmetic.value, &mut operations);
    let can_wrap = |int: &Int| !int.ty().range().covers(int.range());
    // A stride that wrapped inside a library is reported at the call that made it.
    let is_inherited = |int: &Int| {
        int.site().is_none() && arithmetic.terms.iter().any(|term| term.mode.stride.scale.has_part(int))
    };
    let suspects = operations.iter().filter(|int| can_wrap(int) && !is_inherited(int)).filter_map(|&int| {
        match int.known() {
            Some(_) => Some((int, Severity::Error)),
            None => is_shown(int, &arithmetic.terms).then_some((int, Severity::Warning)),
        }
    });
    let search = |(int, severity), sizes| wrap_of(int, severity, arithmetic, record, sizes);
    let mut found: Vec<Wrap> =
        suspects.take(MAX_CANDIDATES).filter_map(|suspect| search(suspect, Sizes::AsInCode)).collect();
    let gravest = found.iter().map(|wrap| wrap.severity).max();
    found.retain(|wrap| Some(wrap.severity) == gravest);
    // Outside a kernel, sizes that nothing shows are those of a test's buffers.
    let is_judged =
        record.mode != Mode::Host || record.launch.is_some() || context.language == Language::Worksheet;
    if found.is_empty() && is_judged {
        match growth::judge(arithmetic, record, context) {
            Growth::Wraps(wraps) => return wraps,
            Growth::Harmless => return Vec::new(),
            Growth::Open => {}
        }
        // One product often goes into many addresses, and one hint for each place is enough.
        let is_new = |int: &Int| context.is_first_look(int.site().unwrap_or(record.span), int.key());
        let open = operations.into_iter().filter(|int| deserves_a_hint(int, arithmetic) && is_new(int));
        found.extend(open.take(MAX_CANDIDATES).find_map(|int| match can_wrap(int) {
            true => search((int, Severity::Hint), Sizes::AsInCode),
            // A run-time size is only an example: the compiled kernel takes any other.
            false if int.inputs().iter().any(Input::depends_on_a_value) => {
                search((int, Severity::Hint), Sizes::Any)
            }
            false => None,
        }));
    }
    found
}

/// With nothing shown, any sum can wrap, and so can 64 bits; saying so would be noise. So would doubting
/// a coordinate that has to stay below a 32-bit extent, or its product within a small tile.
fn deserves_a_hint(int: &Int, Arithmetic { terms, purpose, .. }: &Arithmetic) -> bool {
    let limits = int.ty().range();
    let is_confined = |Term { coordinate, mode, product, .. }: &Term| {
        let (extent, stride) = (mode.extent.static_value(), mode.stride.scale.static_value());
        let fits =
            extent.zip(stride).is_some_and(|(extent, stride)| limits.contains(extent.saturating_mul(stride)));
        (fits && product == int) || (mode.extent.range().hi() <= limits.hi() && coordinate.has_part(int))
    };
    let Some(Op::Binary(BinOp::Mul | BinOp::Shl, left, right)) = int.op() else { return false };
    // A size that is a constant times another size is as safe as that one, to within the constant.
    let is_in_a_size = *purpose != Purpose::Offset
        || terms.iter().any(|Term { mode, .. }| mode.extent.has_part(int) || mode.stride.scale.has_part(int));
    let is_scaled_size = is_in_a_size && (left.constant().is_some() || right.constant().is_some());
    int.ty().bits() == Some(32) && !is_scaled_size && !terms.iter().any(is_confined)
}

/// The operations that can wrap and whose result goes into the address.
pub(super) fn collect<'a>(int: &'a Int, operations: &mut Vec<&'a Int>) {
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
            // Adding a constant that wrapped below 0 is how unsigned code subtracts.
            let is_subtrahend = |operand: &Int| {
                matches!(op, Op::Binary(BinOp::Add, ..))
                    && !int.ty().is_signed()
                    && operand.ty() == int.ty()
                    && operand.known().is_some_and(|value| value < 0)
            };
            op.operands()
                .filter(|operand| !is_subtrahend(operand))
                .for_each(|operand| collect(operand, operations));
            let can_wrap =
                matches!(op, Op::Cast(_) | Op::Binary(BinOp::Add | BinOp::Sub | BinOp::Mul | BinOp::Shl, ..));
            if can_wrap && int.ty().bits().is_some() && !operations.contains(&int) {
                operations.push(int);
            }
        }
        None => {}
    }
}

fn wrap_of(
    operation: &Int,
    severity: Severity,
    arithmetic: &Arithmetic,
    record: &Record,
    sizes: Sizes,
) -> Option<Wrap> {
    let (guards, mut conditions) = (Guards::of(record), Vec::new());
    for Term { coordinate, mode, .. } in
        arithmetic.terms.iter().filter(|term| term.coordinate.known().is_none())
    {
        conditions.extend([Int::fixed(0).is_at_most(coordinate), coordinate.is_below(&mode.extent)]);
    }
    if severity == Severity::Hint {
        // Sizes that wrap by themselves are no example.
        let mut in_extents = Vec::new();
        arithmetic.terms.iter().for_each(|term| collect(&term.mode.extent, &mut in_extents));
        let others = in_extents.into_iter().filter(|int| *int != operation && int.ty().bits() == Some(32));
        conditions.extend(others.map(|int| int.is_at_most(int.ty().range().hi())));
        // Nor is a 64-bit size that does not fit the `int` it was passed as.
        let narrowed = operation.op()?.operands().filter(|int| matches!(int.op(), Some(Op::Cast(_))));
        conditions.extend(narrowed.map(|int| int.is_at_most(int.ty().range().hi())));
    }
    let limits = operation.ty().range();
    // A small negative value in an unsigned type is what an unread guard would be there to exclude.
    let below = severity != Severity::Hint
        && (operation.ty().is_signed()
            || !guards.may_hide(&guards.entangled(&operation.inputs_with_bounds()), true));
    let goals =
        [Some(Int::fixed(limits.hi()).is_below(operation)), below.then(|| operation.is_below(limits.lo()))];
    goals.into_iter().flatten().find_map(|goal| {
        let every_input = Int::sum(arithmetic.value.inputs()).is_at_most(1i128 << 100);
        let find = if severity == Severity::Hint { find_quickly } else { find_under };
        let at =
            find(&guards.conditions, &[&conditions[..], &[goal, every_input]].concat(), sizes).found()?;
        let is_exact = |int: &Int| int.evaluate(&at) == int.evaluate_as_written(&at);
        let starts_here = operation.op()?.operands().all(is_exact) && !is_exact(operation);
        (starts_here && !is_exact(&arithmetic.value)).then_some(Wrap {
            operation: operation.clone(),
            at,
            severity,
            call: None,
        })
    })
}

/// Whether the code shows how large `int` gets: by the ranges of its inputs, or by the extents that
/// the coordinates in it run over.
fn is_shown(int: &Int, terms: &[Term]) -> bool {
    let runs_over_shown_extent = |term: &Term| {
        let extent = &term.mode.extent;
        extent.is_shown()
            && (term.coordinate == *int
                || (extent.range().hi() - 1 > int.ty().range().hi() && term.coordinate.has_part(int)))
    };
    int.is_shown()
        || terms.iter().any(runs_over_shown_extent)
        || int.op().is_some_and(|op| {
            op.operands().next().is_some() && op.operands().all(|part| is_shown(part, terms))
        })
}
