//! CuTe's functions on layouts, tuples and tensors, as worksheets, the DSL and C++ share them.
//!
//! One function serves every language. It finds a mode list in C++'s `<0,1>` or in the DSL's `mode=[0,1]`,
//! and leaves the differences in results to [`crate::layout::Algebra`].

mod access;
mod build;
mod convert;
mod explain;
mod laws;
mod members;
mod operation;
mod partial;
mod query;
mod reshape;
mod tensors;
mod tuples;

pub(crate) use access::{advanced, lay, moved, record_offset, subscript};
pub(crate) use convert::{coord, int_tuple, layout, layout_or_compact, tiler, with_layout};
pub(crate) use operation::algebra;
pub(crate) use tensors::registers;
pub(crate) use tuples::make_tuple;

use crate::eval::{Call, Library, Machine, Native, Outcome, Unknown, Value};
use crate::ir::{Operator, UnaryOp};
use crate::num::BinOp;
use crate::source::{Language, Span};

pub(crate) struct Cute;

const TABLES: [&[Native]; 6] =
    [build::TABLE, laws::TABLE, query::TABLE, reshape::TABLE, tensors::TABLE, tuples::TABLE];

/// The modules in which the DSL defines these functions, and C++'s namespace. Longer ones come first.
const PREFIXES: [&str; 5] =
    ["cutlass.cute.core.", "cutlass.cute.tensor.", "cutlass.cute.tuple.", "cutlass.cute.", "cute."];

/// The function or the tag that CuTe calls `name`.
pub(crate) fn function(name: &str) -> Option<Value> {
    TABLES.iter().find_map(|table| Native::find(table, name)).or_else(|| build::tag(name))
}

impl Library for Cute {
    fn item(&self, machine: &mut Machine, path: &str, _: Span) -> Option<Value> {
        let name = PREFIXES.iter().find_map(|prefix| path.strip_prefix(prefix));
        match machine.language() {
            Language::Worksheet => {
                function(name.unwrap_or(path)).or_else(|| Native::find(explain::TABLE, path))
            }
            _ => function(name?),
        }
    }

    fn attribute(&self, machine: &mut Machine, object: &Value, name: &str, span: Span) -> Option<Outcome> {
        members::attribute(machine, object, name, span)
    }

    fn index(&self, machine: &mut Machine, object: &Value, index: &Value, span: Span) -> Option<Outcome> {
        match object {
            Value::Tensor(tensor) => {
                Some(coord(machine, index).and_then(|coord| subscript(machine, tensor, &coord, span)))
            }
            Value::Layout(layout) => Some(members::mode(layout, index)),
            Value::Unknown(whole) => partial::slice(machine, whole, index).map(Err),
            Value::Native(native) => members::with_modes(machine, *native, index),
            _ => None,
        }
    }

    fn store(
        &self,
        machine: &mut Machine,
        object: &Value,
        index: &Value,
        value: &Value,
        span: Span,
    ) -> Option<()> {
        let Value::Tensor(tensor) = object else { return None };
        let outcome =
            coord(machine, index).and_then(|coord| access::store(machine, tensor, &coord, value, span));
        machine.settle(outcome, span);
        Some(())
    }

    fn call(&self, callee: &Value, call: &mut Call) -> Option<Outcome> {
        match callee {
            Value::Layout(_) | Value::Tensor(_) => Some(access::apply(callee, call)),
            Value::Swizzle(swizzle) => {
                Some(call.int(0, "offset").map(|offset| swizzle.apply_to(&offset).into()))
            }
            _ => None,
        }
    }

    fn unary(&self, machine: &mut Machine, op: UnaryOp, operand: &Value, _: Span) -> Option<Outcome> {
        // As a condition in C++, a tuple can only be an element of a tensor of predicates on coordinates.
        let is_predicate = matches!((op, operand), (UnaryOp::Not, Value::Tuple(_)));
        (is_predicate && machine.language() == Language::Cpp)
            .then(|| Err(Unknown::because("a predicate is not followed")))
    }

    fn binary(
        &self,
        machine: &mut Machine,
        op: Operator,
        left: &Value,
        right: &Value,
        span: Span,
    ) -> Option<Outcome> {
        let Operator::Basic(op) = op else { return None };
        Some(match (op, left, right) {
            (BinOp::Mul, Value::Int(factor), Value::Stride(stride))
            | (BinOp::Mul, Value::Stride(stride), Value::Int(factor)) => {
                Ok(Value::Stride(stride.times(factor)))
            }
            (BinOp::Add, Value::Pointer(pointer), Value::Int(distance))
            | (BinOp::Add, Value::Int(distance), Value::Pointer(pointer)) => {
                Ok(advanced(machine, pointer, distance, span).into())
            }
            (BinOp::Sub, Value::Pointer(pointer), Value::Int(distance)) => {
                Ok(access::moved_back(machine, pointer, distance, span).into())
            }
            (BinOp::Eq, Value::Layout(a), Value::Layout(b)) => members::equality(a, b),
            _ => return None,
        })
    }
}
