//! The DSL's numeric types, and the loops and conditions built on them.
//!
//! A Python integer is static. A value of a numeric type, such as `Int32(4)`, never is.

use std::sync::Arc;

use super::vector::Vector;
use crate::eval::{Call, Count, Fingerprint, Machine, Model, Native, Outcome, Truth, Unknown, Value};
use crate::ir::{Operator, UnaryOp};
use crate::library::python::{extreme, first_argument, method, range, range_bounds};
use crate::num::{BinOp, Input, Int, IntType};
use crate::source::Span;
use crate::view::ElementType;

/// A loop that is compiled as one. Its counter is 32-bit unless a bound is wider.
const RANGE: Native = Native::new("range", |call| {
    let [start, stop, step] = range_bounds(call)?;
    let typed = |bound: &Value| bound.as_int().map_or(IntType::I32, Int::machine_type);
    let ty = [&start, &stop, &step].into_iter().map(typed).fold(IntType::I32, IntType::promote);
    let start = start.as_int().map_or_else(|_| Int::opaque("?", ty), |start| start.to_runtime(ty, None));
    Ok(Value::Count(Arc::new(Count::between(&start.into(), &stop, &step)?)))
});

/// The condition of an `if` that is compiled. Both sides are traced, and integers that they change
/// become run-time values.
const BRANCH: Native = Native::new("branch", |call| {
    let condition = call.required(0, "condition")?;
    Ok(match call.machine.truth(&condition) {
        Truth::Known(holds) => {
            Input::named(call.machine.snippet(call.span), IntType::Bool).with_value(holds.into()).int().into()
        }
        _ => condition,
    })
});

/// A variable that a compiled statement changes. Only a `for` over a static sequence is not compiled.
const CARRIED: Native = Native::new("loop_carried", |call| {
    let is_compiled = match call.given(1, "source") {
        Some(Value::Count(count)) => !count.start.is_static(),
        source => matches!(source, None | Some(Value::None)),
    };
    let value = call.required(0, "value")?;
    Ok(if is_compiled { at_run_time(&value) } else { value })
});

/// The same in cuTile, which keeps a constant unless a `while` changes it.
const CARRIED_BY_WHILE: Native = Native::new("loop_carried", |call| match call.required(0, "value")? {
    value @ Value::Int(_) if call.given(1, "source").is_none() => Ok(at_run_time(&value)),
    other => Ok(other),
});

fn at_run_time(value: &Value) -> Value {
    match value {
        Value::Int(int) if int.is_static() => int.to_runtime(int.machine_type(), None).into(),
        Value::Tuple(items) => Value::tuple(items.iter().map(at_run_time)),
        _ => value.clone(),
    }
}

/// What the front end's builtin at `path` means for a loop that is compiled, as cuTile's are too.
pub(in crate::library) fn compiled_loop(path: &str) -> Option<Native> {
    match path {
        "python.loop_range" => Some(RANGE),
        "python.loop_carried" => Some(CARRIED_BY_WHILE),
        _ => None,
    }
}

/// The same for any statement that the DSL compiles.
pub(super) fn compiled_statement(path: &str) -> Option<Native> {
    match path {
        "python.loop_range" => Some(RANGE),
        "python.loop_carried" => Some(CARRIED),
        "python.branch" => Some(BRANCH),
        _ => None,
    }
}

pub(super) const TABLE: &[Native] = &[
    RANGE,
    Native::new("range_dynamic", RANGE.run),
    Native::new("range_constexpr", range),
    Native::new("const_expr", |call| match call.required(0, "expression")? {
        Value::Int(int) if int.ty() == IntType::Bool => Ok(int.truth().map_or(int.into(), Value::from)),
        Value::Int(int) => Ok(int.known().map_or(int, Int::fixed).into()),
        other => Ok(other),
    }),
    Native::new("dynamic_expr", first_argument),
    Native::new("as_numeric", |call| match call.required(0, "obj")? {
        Value::Int(int) => Ok(int.to_runtime(int.machine_type(), None).into()),
        other => Ok(other),
    }),
    Native::new("dtype", |call| {
        let name = call.required(0, "dtype_")?;
        ElementType::from_name(name.as_text()?)
            .map(Value::Element)
            .ok_or_else(|| name.is_not("the name of a type"))
    }),
    Native::new("assume", |call| match (call.required(0, "src")?, call.optional(1, "divby")) {
        (Value::Int(int), Some(divisor)) => Ok(int.assume_divisible(divisor.as_known().unwrap_or(1)).into()),
        (value, _) => Ok(value),
    }),
    Native::new("min", |call| extreme(call, BinOp::Min)),
    Native::new("max", |call| extreme(call, BinOp::Max)),
    Native::new("and_", |call| connect(call, BinOp::And)),
    Native::new("or_", |call| connect(call, BinOp::Or)),
    Native::new("not_", |call| Ok(call.machine.unary(UnaryOp::Not, &call.required(0, "value")?, call.span))),
    Native::new("select_", |call| {
        let (then, otherwise) = (call.required(1, "if_value")?, call.required(2, "else_value")?);
        Ok(call
            .machine
            .choose(&call.required(0, "cond")?, |_, holds| if holds { &then } else { &otherwise }.clone()))
    }),
    DIVISOR,
];

/// A divisor that is prepared for fast division divides like the `Int32` that it was made from.
const DIVISOR: Native = Native::new("fast_divmod_create_divisor", |call| {
    convert(call.machine, &call.required(0, "divisor")?, ElementType::Signed(32), call.span)
});

const METHODS: &[Native] = &[
    Native::new("to", |call| match call.required(1, "dtype")? {
        Value::Element(element) => convert(call.machine, &call.required(0, "self")?, element, call.span),
        other => Err(other.is_not("a numeric type")),
    }),
    Native::new("ir_value", first_argument),
];

pub(super) fn class(name: &str) -> Option<Value> {
    match name {
        "SymInt" => Some(Native::new("SymInt", super::fake::symbol_of_width).into()),
        _ => name.starts_with("FastDivmodDivisor").then_some(DIVISOR.into()),
    }
}

fn connect(call: &mut Call, op: BinOp) -> Outcome {
    let first = call.int(0, "value")?.cast(IntType::Bool);
    let mut conditions = call.arguments.positional.iter().skip(1).map(Value::as_int);
    conditions.try_fold(first, |all, one| Ok(all.binary(op, &one?.cast(IntType::Bool), None))).map(Value::Int)
}

/// A run-time number that indexes nothing: only its type is followed.
#[derive(Debug)]
pub(super) struct Real(ElementType);

impl Model for Real {
    fn kind(&self) -> &'static str {
        "a run-time number"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.data(self.0);
    }

    fn attribute(&self, this: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        match name {
            "dtype" | "__class__" => Some(Ok(self.0.into())),
            _ => method(METHODS, this, name),
        }
    }

    fn is_same(&self, other: &Value) -> bool {
        other.as_model::<Real>().is_some_and(|other| other.0 == self.0)
    }

    fn may_be_false(&self) -> bool {
        true
    }
}

/// Any value of the type; `name` is what formulas call it.
pub(super) fn any_of(element: ElementType, name: &str) -> Value {
    element.int_type().map_or_else(|| Value::model(Real(element)), |ty| Int::opaque(name, ty).into())
}

/// The numeric type of a value that has one.
pub(super) fn type_of(value: &Value) -> Option<ElementType> {
    match value {
        Value::Int(int) if !int.is_static() => ElementType::of_int(int.ty()),
        _ => value.as_model().map(|Real(element)| *element),
    }
}

/// `element(value)`
pub(super) fn convert(machine: &Machine, value: &Value, element: ElementType, span: Span) -> Outcome {
    if let Some(vector) = value.as_model::<Vector>() {
        return Ok(vector.of_type(Some(element)));
    }
    Ok(match (value, element.int_type()) {
        (Value::Int(int), Some(ty)) => int.to_runtime(ty, Some(span)).into(),
        (Value::Float(float), Some(ty)) if float.is_finite() => {
            Int::fixed(*float as i128).to_runtime(ty, Some(span)).into()
        }
        _ => any_of(element, machine.snippet(span)),
    })
}

pub(super) fn type_attribute(element: ElementType, name: &str) -> Option<Value> {
    Some(match name {
        "width" => Value::int(if element == ElementType::Bool { 1 } else { element.bits() }),
        "bytes" => Value::int(element.bits().div_ceil(8)),
        "is_float" => element.is_float().into(),
        "is_integer" => (!element.is_float()).into(),
        "signed" => (!matches!(element, ElementType::Unsigned(_))).into(),
        "__name__" => Value::Text(element.dsl_name()?.into()),
        "inf" => Value::Float(f64::INFINITY),
        _ => return None,
    })
}

pub(super) fn integer_attribute(int: &Int, name: &str) -> Option<Value> {
    match name {
        "dtype" | "__class__" => type_of(&int.clone().into()).map(Value::Element),
        "width" => int.ty().bits().map(Value::int),
        "divisor" => Some(int.clone().into()),
        _ => Native::find(METHODS, name).map(|native| native.bound_to(int.clone().into())),
    }
}

pub(super) fn binary(op: Operator, left: &Value, right: &Value) -> Option<Value> {
    let real =
        [left, right].into_iter().filter_map(Value::as_model::<Real>).max_by_key(|real| real.0.bits())?;
    let is_number =
        |value: &Value| matches!(value, Value::Int(_) | Value::Float(_)) || type_of(value).is_some();
    match op {
        _ if !is_number(left) || !is_number(right) => None,
        Operator::Is | Operator::In => Some(Unknown::because("a comparison of run-time numbers").into()),
        _ if op.is_comparison() => Some(Int::opaque("?", IntType::Bool).into()),
        _ => Some(Value::model(Real(real.0))),
    }
}
