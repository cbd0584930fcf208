//! The functions that make tensors, and their options.

use super::dtype;
use super::methods::{Sizes, this};
use super::tensor::{Tensor, open_extent};
use crate::eval::{Call, Fingerprint, Machine, Model, Native, Outcome, Unknown, Value};
use crate::ir::Name;
use crate::library::torch::Axis;
use crate::library::{cpp, natives};
use crate::num::{Int, IntType};
use crate::source::Span;
use crate::view::ElementType;

const FUNCTIONS: &[Native] = natives![
    |call| new(call, 0, dtype::of(ElementType::F32)) => "empty" "zeros" "ones" "rand" "randn",
    |call| new(call, 0, None) => "full",
    |call| new(call, 0, dtype::of(ElementType::Signed(64))) => "randperm",
    random_integers => "randint",
    strided => "empty_strided",
    super::methods::resize => "native.resize_" "native.resize_output" "resize_",
    like => "empty_like" "zeros_like" "ones_like" "full_like" "rand_like" "randn_like",
    beside => "new_empty" "new_zeros",
    |call| Ok(Value::model(Options(dtype_in(call, 0)))) => "dtype" "TensorOptions",
    |_| Ok(Value::model(Options(None))) => "device" "requires_grad",
    list => "IntArrayRef" "SymIntArrayRef" "makeArrayRef",
];

pub(super) fn item(name: &str) -> Option<Value> {
    Native::find(FUNCTIONS, name)
}

/// `TensorOptions`, of which only the element type is followed.
#[derive(Debug)]
pub(super) struct Options(pub(super) Option<Int>);

impl Model for Options {
    fn kind(&self) -> &'static str {
        "the options of a tensor"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.ints(&self.0);
    }

    fn attribute(&self, this: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        // With an argument a method sets an option, and with none it reads it.
        let method = match name {
            "dtype" => Native::new("dtype", |call| match call.arguments.positional.len() {
                1 => Ok(dtype_in(call, 0).unwrap_or_else(dtype::any).into()),
                _ => Ok(Value::model(Options(dtype_in(call, 1)))),
            }),
            _ => Native::new("option", |call| match &call.arguments.positional[..] {
                [options, _, ..] => Ok(options.clone()),
                _ => Err(Unknown::because("only the element type is followed of a tensor's options")),
            }),
        };
        Some(Ok(Value::from(method).bound_to(this.clone())))
    }
}

/// The element type that the argument at `position` names. One that is not followed may be any.
fn dtype_in(call: &Call, position: usize) -> Option<Int> {
    match call.arguments.positional.get(position)? {
        Value::Int(dtype) if dtype.ty() == dtype::NUMBER => Some(dtype.clone()),
        other if let Some(Options(dtype)) = other.as_model() => dtype.clone(),
        _ => Some(dtype::any()),
    }
}

/// The options follow the value to fill with, if there is one.
fn dtype_after(call: &Call, position: usize) -> Option<Int> {
    dtype_in(call, position + 1 + usize::from(call.name.contains("full")))
}

/// The variable that the result goes to, or else the text of the call.
pub(super) fn name_of(call: &Call) -> Name {
    call.machine.assigned_name(call.span).map_or_else(|| cpp::label_at(call.machine, call.span), Name::from)
}

/// `{a, b}`, `x.sizes()` or a lone length.
pub(super) fn extents(call: &mut Call, given: &Value) -> Result<Vec<Int>, Unknown> {
    let items = if let Value::Int(_) = given { vec![given.clone()] } else { call.machine.items(given)? };
    let extent = |(item, at): (&Value, _)| match item {
        Value::Int(extent) => extent.to_runtime(IntType::I64, None),
        _ => open_extent(&name_of(call), at, call.span),
    };
    Ok(items.iter().zip(0..).map(extent).collect())
}

/// A contiguous tensor whose shape is the argument at `position`.
fn new(call: &mut Call, position: usize, usual: Option<Int>) -> Outcome {
    let (name, shape) = (name_of(call), call.required(position, "size")?);
    let blank = Tensor::symbolic(&name, call.span);
    let dtype = dtype_after(call, position).or(usual).unwrap_or(blank.dtype.clone());
    let shaped = match (shape.as_model(), extents(call, &shape)) {
        (Some(Sizes { tensor, are_strides: false }), _) => tensor.clone(),
        (_, Ok(extents)) => blank.reshaped(extents),
        (_, Err(_)) => blank,
    };
    Ok(Value::model(Tensor { dtype, ..shaped.packed() }.allocated(call.machine, &name, call.span)))
}

/// The shape follows one bound or two.
fn random_integers(call: &mut Call) -> Outcome {
    let position = 1 + usize::from(matches!(call.given(1, "high"), Some(Value::Int(_))));
    new(call, position, dtype::of(ElementType::Signed(64)))
}

/// `x.new_empty(shape)` and its kin.
pub(super) fn beside(call: &mut Call) -> Outcome {
    let usual = this(call)?.dtype;
    new(call, 1, Some(usual))
}

/// `empty_like(x)`, `x.to(dtype)` and their kin.
pub(super) fn like(call: &mut Call) -> Outcome {
    let (name, mut tensor) = (name_of(call), this(call)?);
    tensor.dtype = dtype_after(call, 0).unwrap_or(tensor.dtype);
    // What is not followed may be a memory format.
    if call.arguments.values().any(|argument| argument.unknown_part().is_some()) {
        tensor.is_contiguous = Tensor::symbolic(&name, call.span).is_contiguous;
    }
    Ok(Value::model(tensor.allocated(call.machine, &name, call.span)))
}

fn strided(call: &mut Call) -> Outcome {
    let [sizes, strides] = [0, 1].map(|at| call.required(at, "size").and_then(|given| extents(call, &given)));
    let axes = sizes?.into_iter().zip(strides?).map(|(extent, stride)| Axis { extent, stride }).collect();
    let tensor = Tensor::symbolic(&name_of(call), call.span).viewed(axes);
    Ok(Value::model(Tensor { dtype: dtype_in(call, 2).unwrap_or(tensor.dtype), ..tensor }))
}

/// `IntArrayRef({a, b})` and `IntArrayRef{a, b}`.
fn list(call: &mut Call) -> Outcome {
    match &call.arguments.positional.clone()[..] {
        [only] if only.as_model::<Sizes>().is_some() => Ok(only.clone()),
        [only] if !matches!(only, Value::Int(_)) => call.machine.items(only).map(Value::tuple),
        [Value::Pointer(_), _] => Err(Unknown::because("it is read from memory")),
        items => Ok(Value::tuple(items.iter().cloned())),
    }
}
