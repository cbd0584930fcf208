//! CUDA Fortran: arrays, their sections and transfers, kinds, intrinsics and launches.
//!
//! `syntax::fortran` turns declarations and statements into calls of `fortran.*`. Intrinsics are found
//! by their plain names, so that a variable can hide one.

mod access;
mod array;
mod assignment;
mod c_pointers;
mod constructors;
mod inquiries;
mod intrinsics;
mod kinds;
mod launch;
mod locations;
mod loops;
mod procedures;
mod real;
mod shared;
mod transformations;
mod variables;

use array::Array;
use real::Real;

use crate::eval::{Library, Machine, Native, Outcome, Value};
use crate::hardware::End;
use crate::ir::{Operator, UnaryOp};
use crate::source::Span;

pub(super) struct Fortran;

/// What statements and declarations are lowered to.
const LOWERED: [&[Native]; 8] = [
    assignment::TABLE,
    c_pointers::TABLE,
    constructors::TABLE,
    launch::TABLE,
    locations::TABLE,
    loops::TABLE,
    procedures::TABLE,
    variables::TABLE,
];

impl Library for Fortran {
    fn item(&self, _: &mut Machine, path: &str, _: Span) -> Option<Value> {
        let lowered = path.strip_prefix("fortran.");
        let own = lowered.and_then(|name| LOWERED.iter().find_map(|table| Native::find(table, name)));
        let name = lowered.unwrap_or(path);
        own.or_else(|| intrinsics::named(name)).or_else(|| kinds::constant(name))
    }

    fn index(&self, machine: &mut Machine, object: &Value, index: &Value, span: Span) -> Option<Outcome> {
        Some(access::subscript(machine, object.as_model()?, index, End::Source, span))
    }

    fn store(
        &self,
        machine: &mut Machine,
        object: &Value,
        index: &Value,
        value: &Value,
        span: Span,
    ) -> Option<()> {
        let part = access::subscript(machine, object.as_model()?, index, End::Destination, span);
        if let Some((section, source)) = part.ok().as_ref().and_then(Value::as_model).zip(value.as_model()) {
            access::must_conform(machine, section, source, access::Pairing::Assignment, span);
        }
        Some(())
    }

    fn binary(
        &self,
        machine: &mut Machine,
        op: Operator,
        left: &Value,
        right: &Value,
        span: Span,
    ) -> Option<Outcome> {
        Some(match (left.as_model::<Array>(), right.as_model::<Array>()) {
            (Some(left), Some(right))
                if !access::must_conform(machine, left, right, access::Pairing::Operands, span) =>
            {
                Ok(Value::unknown("the shapes of its operands differ"))
            }
            (Some(_), _) | (_, Some(_)) => array::combined(&[left.clone(), right.clone()], |pair| {
                machine.binary(op, &pair[0], &pair[1], span)
            }),
            (None, None) => real::binary(op, left, right)?,
        })
    }

    fn unary(&self, machine: &mut Machine, op: UnaryOp, operand: &Value, span: Span) -> Option<Outcome> {
        if let Some(real) = operand.as_model::<Real>().filter(|_| op == UnaryOp::Negate) {
            return Some(Ok(real.negated()));
        }
        operand.as_model::<Array>()?;
        Some(array::combined(std::slice::from_ref(operand), |only| machine.unary(op, &only[0], span)))
    }
}
