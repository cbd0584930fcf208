//! The symbolic tensor that stands for a parameter which nothing gives a value.
//!
//! After `rows, width = x.shape`, `x` has the extents `x.shape[0]` and `x.shape[1]`, each from 1 to 2^31 - 1.
//! Its strides are `x.stride(0)` and `x.stride(1)`, unless the function sees to it that they are packed. Each symbol
//! is an unbounded [`Input`] of the kind `Extent`, whose origin is the parameter.

use super::super::Array;
use super::super::array::Family;
use super::super::geometry::{self, MAX_RANK};
use crate::eval::{Call, Machine, Named, Native, Outcome, Survey, Turn, Unknown, Value};
use crate::ir::{Expr, ExprKind, Literal, Parameter};
use crate::library::python::first_argument;
use crate::num::{Input, InputKind, Int, IntType};
use crate::view::{AddressSpace, ElementType};

/// What only a tensor of torch's has. A wrapper may call `contiguous` on whatever turns out to be one, and CuTe's
/// objects have a `shape`, so those are not here.
const TELLING: &[&str] =
    &["dim", "element_size", "is_contiguous", "like", "numel", "reshape", "size()", "stride()", "view"];
/// Methods whose result has the same shape.
const KEEPING_SHAPE: &[&str] = &["bfloat16", "clone", "contiguous", "cuda", "detach", "float", "half", "to"];
/// A function that uses one of these has thought of strides, or fails for those that do not suit it.
const PACKING: &[&str] = &["flatten", "is_contiguous", "reshape", "view"];

const FLATTENING: &[&str] = &["flatten", "numel", "reshape", "view"];

fn part(input: &Unknown, name: &str) -> Unknown {
    input.part(format_args!(".{name}"))
}

/// During a survey, gives one spelling to what has several, such as `x.size(0)` and `x.shape[0]`.
pub(super) fn attribute(machine: &mut Machine, input: &Unknown, name: &str) -> Option<Value> {
    input.path().filter(|_| machine.is_surveying())?;
    if FLATTENING.contains(&name) {
        // It is noted of the shape, since that may be another tensor's too.
        machine.read_part(&part(input, "shape"), format_args!(".flat"));
    }
    if name == "is_contiguous" {
        machine.survey_also_without(&part(input, name));
    }
    let method: fn(&mut Call) -> Outcome = match name {
        "size" => |call| one_or_all(call, "size()", "shape"),
        "stride" => |call| one_or_all(call, "stride()", "stride"),
        "dim" | "ndim" => {
            machine.read_part(input, format_args!(".dim"));
            let rank = Value::Unknown(part(input, "shape").length());
            return Some(if name == "ndim" {
                rank
            } else {
                Value::from(Native::new("dim", first_argument)).bound_to(rank)
            });
        }
        _ if KEEPING_SHAPE.contains(&name) => first_argument,
        _ => return None,
    };
    machine.read_part(input, format_args!(".{name}"));
    let is_field = ["size", "stride"].contains(&name) && !is_torch_code(machine, input);
    (!is_field).then(|| Value::from(Native::new("method", method)).bound_to(input.clone().into()))
}

/// Whether the file that declares `input` may mean a tensor of torch's by it. CuTe's have a `stride` that is no method.
fn is_torch_code(machine: &Machine, input: &Unknown) -> bool {
    input.path().is_some_and(|(span, _)| {
        let index = machine.files.get(span.file).index();
        index.imports("torch") || !index.imports("cutlass")
    })
}

fn one_or_all(call: &mut Call, method: &str, all: &str) -> Outcome {
    let Value::Unknown(input) = call.required(0, "self")? else { return Ok(Value::None) };
    call.machine.read_part(&input, format_args!(".{method}"));
    let all = Value::Unknown(part(&input, all));
    Ok(call.optional(1, "dim").map_or(all.clone(), |at| call.machine.index(&all, &at, call.span)))
}

/// During a survey, `x.shape[:2]` reads two items, and `x.shape[:-1]` shows that there is a last one.
pub(super) fn slice(
    machine: &mut Machine,
    input: &Unknown,
    [start, stop, step]: &[Value; 3],
) -> Option<Value> {
    input.path().filter(|_| machine.is_surveying() && matches!(step, Value::None))?;
    let bound = |value: &Value| if let Value::None = value { Some(0) } else { value.as_known().ok() };
    let (start, stop) = (bound(start)?, bound(stop)?);
    let mut read = |at: i128| Value::Unknown(machine.read_part(input, format_args!("[{at}]")));
    let has_known_length = (start >= 0 && stop > 0) || (start < 0 && stop <= 0);
    if has_known_length && stop - start <= MAX_RANK as i128 {
        return Some(Value::tuple((start..stop).map(read)));
    }
    if start > 0 {
        read(start - 1);
    }
    if stop < 0 {
        read(stop);
    }
    None
}

/// During a survey, `torch.empty_like(x)` stands for `x`.
pub(super) fn like(call: &mut Call) -> Option<Unknown> {
    let Some(Value::Unknown(input)) = call.arguments.positional.first().filter(|_| call.name == "empty_like")
    else {
        return None;
    };
    call.machine.read_part(input, format_args!(".like"));
    call.machine.is_surveying().then(|| input.clone())
}

/// Whether an annotation is `torch.Tensor`, or an optional one.
fn declares_tensor(machine: &mut Machine, annotation: &Expr) -> bool {
    match &annotation.kind {
        ExprKind::Binary(_, left, right) => declares_tensor(machine, left) || declares_tensor(machine, right),
        ExprKind::Index(generic, inner) => {
            matches!(machine.evaluate(generic), Value::External(path) if path.ends_with(".Optional"))
                && declares_tensor(machine, inner)
        }
        ExprKind::Literal(Literal::Text(quoted)) => &**quoted == "torch.Tensor",
        _ => {
            matches!(machine.evaluate(annotation), Value::External(path) if path.starts_with("torch.") && path.ends_with("Tensor"))
        }
    }
}

pub(super) fn tensor(machine: &mut Machine, parameter: &Parameter, turn: &mut Turn) -> Option<Value> {
    let (input, survey) = (Unknown::input(&parameter.name, parameter.span), turn.survey);
    let uses = |names: &[&str]| names.iter().any(|name| survey.is_read(&part(&input, name)));
    let is_tensor = match &parameter.annotation {
        Some(annotation) => declares_tensor(machine, annotation),
        None => {
            is_torch_code(machine, &input)
                && (uses(TELLING) || uses(&["shape"]) && !is_compiled_code(machine, parameter))
        }
    };
    if !is_tensor {
        return None;
    }
    let (shape, strides) = (part(&input, "shape"), part(&input, "stride"));
    let shapes = survey.equal_to(&shape);
    let lengths: Vec<Unknown> = shapes.iter().chain([&strides]).map(Unknown::length).collect();
    let mut ranks = survey.named(&lengths);
    ranks.values.retain(|rank| rank.as_known().is_ok_and(|rank| (1..=MAX_RANK as i128).contains(&rank)));
    let named = turn
        .given(&lengths)
        .or(turn.pick(ranks))
        .and_then(|rank| usize::try_from(rank.as_known().ok()?).ok());
    let ends = shapes.iter().chain([&strides]).map(|sizes| ends_read(survey, sizes));
    let is_flattened = shapes.iter().any(|shape| survey.is_read(&part(shape, "flat")));
    // What is made with all of its extents would have a rank that is a guess, and look certain.
    let is_copied = shapes.iter().any(|shape| survey.is_read(&part(shape, "spread")));
    if named.is_none() && is_copied && !is_flattened {
        return None;
    }
    let from_the_end =
        if named.is_some() { 0 } else { ends.clone().map(|(_, last)| last).max().unwrap_or(0) };
    let rank = named.unwrap_or_else(|| ends.map(|ends| least_rank(ends, is_flattened)).max().unwrap_or(1));

    let spellings = |sizes: &[Unknown], at: usize| -> Vec<Unknown> {
        let each = |sizes: &Unknown| {
            [format!("[{at}]"), format!("[-{}]", rank - at), format!("[{at} of {rank}]")]
                .map(|step| sizes.part(format_args!("{step}")))
        };
        sizes.iter().flat_map(each).collect()
    };
    let symbol = |name: String, most: i128, is_inner: bool| {
        Input::named(&name, IntType::Unbounded)
            .kind(InputKind::Extent)
            .inner(is_inner)
            .limited_to(1, most)
            .originating_at(parameter.span)
            .build()
    };
    let extent = |at| match turn.pick_integer(&spellings(&shapes, at)).and_then(|value| value.as_known().ok())
    {
        Some(extent @ 1..) => Int::fixed(extent),
        _ if rank - at <= from_the_end => {
            turn.symbol(symbol(format!("{}.shape[-{}]", parameter.name, rank - at), i32::MAX.into(), true))
        }
        _ => turn.symbol(symbol(format!("{}.shape[{at}]", parameter.name), i32::MAX.into(), at > 0)),
    };
    let mut axes = geometry::contiguous(&(0..rank).map(extent).collect::<Vec<_>>());
    for (at, axis) in axes.iter_mut().enumerate().filter(|_| !uses(PACKING)) {
        let tested = survey.named(&spellings(std::slice::from_ref(&strides), at)).values;
        axis.stride = match tested.iter().any(|value| value.as_known().ok() == Some(1)) {
            true => Int::fixed(1),
            false => symbol(format!("{}.stride({at})", parameter.name), i64::MAX.into(), false).into(),
        };
    }

    // Code that asks may have another way for a slice of a wider tensor.
    if rank > 1 && !uses(FLATTENING) && turn.given(&[part(&input, "is_contiguous")]).is_some() {
        axes[0].stride = symbol(format!("{}.stride(0)", parameter.name), i64::MAX.into(), false).into();
    }

    let dtype = [part(&input, "dtype")];
    let (own, shared) = (survey.named(&dtype), survey.named(&survey.compared_with(&dtype[0])));
    let mut types = if own.values.is_empty() || shared.are_all { shared } else { own };
    types.values.retain(|value| matches!(value, Value::Element(_)));
    if types.values.is_empty() && uses(&["element_size"]) {
        types = Named { values: vec![ElementType::BF16.into(), ElementType::F32.into()], are_all: true };
    }
    let element = turn
        .given(&dtype)
        .or(turn.pick(types))
        .and_then(|value| value.as_element())
        .ok_or_else(|| input.derived());
    let mut array = Array::allocate(Family::Torch, element, AddressSpace::Global, axes, parameter.span);
    // A guess is as good as named if another tensor of that rank has its first extent and its last.
    let is_shared = |at| spellings(&shapes, at).iter().any(|extent| survey.is_one_of(extent, rank));
    let is_certain = named.is_some() || rank > 1 && is_shared(0) && is_shared(rank - 1);
    array.doubt = Some(if is_certain { input.derived() } else { input.derived().into_layout() });
    Some(Value::model(array))
}

/// Whether the parameter's file holds code for the CuTe DSL, whose helpers take its tensors and layouts.
fn is_compiled_code(machine: &Machine, parameter: &Parameter) -> bool {
    machine.files.get(parameter.span.file).index().imports("cutlass") && !machine.has_left_jobs()
}

/// How many items of `sizes` the code needs, counting from the start and from the end.
fn ends_read(survey: &Survey, sizes: &Unknown) -> (usize, usize) {
    let is_read = |at: isize| survey.is_read(&sizes.part(format_args!("[{at}]")));
    let deepest = |is_reached: &dyn Fn(isize) -> bool| {
        (1..=MAX_RANK / 8).rfind(|&count| is_reached(count as isize)).unwrap_or(0)
    };
    (deepest(&|count| is_read(count - 1)), deepest(&|count| is_read(-count)))
}

/// Dimensions that are counted from different ends are taken to differ. One more stands for those that the code
/// does not name, where there may be any: a count of elements can then pass what one extent can.
fn least_rank((first, last): (usize, usize), is_flattened: bool) -> usize {
    match (first, last) {
        (0, 0) => 1 + usize::from(is_flattened),
        (0, _) => last + usize::from(is_flattened || last > 1),
        (1, 0) if is_flattened => 2,
        _ => first + last,
    }
}

impl Array {
    /// Whether the code shows how many dimensions it has. For a parameter that may be only a guess.
    pub(in crate::library) fn has_certain_rank(&self) -> bool {
        !self.doubt.as_ref().is_some_and(Unknown::is_layout)
    }
}
