//! Kernels, their launches, and what becomes of an argument on its way into one.

use super::array::{Array, is_slice_bound, rank_in_use};
use crate::eval::{
    Arguments, Call, Entry, Fingerprint, GridWords, Launch, LaunchRequest, Machine, Model, Native, Outcome,
    Truth, Value,
};
use crate::ir::Parameter;
use crate::layout::{self, Layout, Tree};
use crate::library::cute_dsl::{WARP_SIZE, thread_in_block};
use crate::library::python::{first_argument, nothing};
use crate::library::{tile, torch};
use crate::num::{Input, InputKind, Int, IntType};

use crate::source::Span;
use crate::view::{AddressSpace, Tensor};

pub(super) const TABLE: &[Native] = &[
    KERNEL,
    Native::new("launch", |call| launch(call, None, 2)),
    Native::new("bid", |call| along(call, |launch| &launch.block_index)),
    Native::new("num_blocks", |call| along(call, |launch| &launch.grid)),
    Native::new("block_index", |call| along(call, |launch| &launch.block_index)),
    Native::new("block_idx", |call| along(call, |launch| &launch.block_index)),
    Native::new("block_count", |call| along(call, |launch| &launch.grid)),
    Native::new("thread_index", |call| along(call, |launch| &launch.thread_index)),
    Native::new("thread_idx", |call| along(call, |launch| &launch.thread_index)),
    Native::new("thread_count", |call| along(call, |launch| &launch.block)),
    Native::new("lane_index", |call| Ok(thread_in_block(call).rem_trunc(WARP_SIZE).into())),
    Native::new("warp_index", |call| Ok(thread_in_block(call).div_trunc(WARP_SIZE).into())),
    Native::new("lane_count", |_| Ok(Value::int(WARP_SIZE))),
    FUNCTION,
    Native::new("static_iter", first_argument),
    Native::new("static_eval", first_argument),
    Native::new("ensure_constant", first_argument),
    Native::new("static_assert", assert),
    Native::new("assert_", assert),
    Native::new("barrier_sync_block", nothing),
    Native::new("cdiv", |call| Ok(call.int(0, "x")?.ceil_div(call.int(1, "y")?).into())),
    Native::new("assume_divisible_by", |call| {
        Ok(call.int(0, "x")?.assume_divisible(call.required(1, "divisor")?.as_known()?).into())
    }),
    Native::new("ArrayAnnotation", |call| {
        Ok(Annotation::with_type(call, "index_dtype", Annotation::WideArray))
    }),
    Native::new("ScalarAnnotation", |call| Ok(Annotation::with_type(call, "dtype", Annotation::WideScalar))),
];

const WORDS: GridWords = GridWords {
    index: ["ct.bid(0)", "ct.bid(1)", "ct.bid(2)"],
    size: ["ct.num_blocks(0)", "ct.num_blocks(1)", "ct.num_blocks(2)"],
    limits: [(1 << 24) - 1, 65_535, 65_535],
};

/// `cuda.lang`'s launch, which also takes the block.
pub(super) const LAUNCH_THREADS: Native =
    Native::new("launch", |call| launch(call, call.given(2, "block"), 3));

const FUNCTION: Native = Native::new("function", |call| Ok(call.given(0, "func").unwrap_or(FUNCTION.into())));

const KERNEL: Native = Native::new("kernel", |call| match call.given(0, "function") {
    Some(Value::Function(closure)) => {
        Ok(closure.compiled_by(Native::new("tile kernel", |call| enter(call, &WORDS))))
    }
    other => Ok(other.unwrap_or(KERNEL.into())),
});

/// `cuda.lang`'s kernels have CUDA's own grid.
pub(super) const KERNEL_OF_THREADS: Native = Native::new("kernel", |call| match call.given(0, "function") {
    Some(Value::Function(closure)) => {
        Ok(closure.compiled_by(Native::new("kernel function", |call| enter(call, &GridWords::CUDA))))
    }
    other => Ok(other.unwrap_or(KERNEL_OF_THREADS.into())),
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Annotation {
    Constant,
    ConstantInteger,
    WideArray,
    WideScalar,
}

impl Model for Annotation {
    fn kind(&self) -> &'static str {
        "an annotation"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.plain(self);
    }
}

impl Annotation {
    pub(super) fn named(name: &str) -> Option<Value> {
        Some(Value::model(match name {
            "Constant" => Annotation::Constant,
            "IndexedWithInt64" => Annotation::WideArray,
            "ScalarInt64" => Annotation::WideScalar,
            _ => return None,
        }))
    }

    /// `Constant[int]`, and `Annotated[T, annotation]`.
    pub(super) fn subscripted(object: &Value, index: &Value) -> Option<Value> {
        let is_integer = matches!(index, Value::Native(builtin) if builtin.name == "int");
        if is_integer && object.as_model() == Some(&Annotation::Constant) {
            return Some(Value::model(Annotation::ConstantInteger));
        }
        let extras = match (object, index) {
            (Value::External(path), Value::Tuple(items)) if path.ends_with(".Annotated") => &items[..],
            _ => &[],
        };
        std::iter::once(object).chain(extras).find(|value| value.as_model::<Annotation>().is_some()).cloned()
    }

    fn with_type(call: &Call, keyword: &str, wide: Annotation) -> Value {
        let is_wide = matches!(call.given(0, keyword), Some(Value::Element(element)) if element.bits() == 64);
        if is_wide { Value::model(wide) } else { Value::None }
    }
}

fn entry(launch: Launch) -> Entry {
    Entry { convert: Some(cross), ..Entry::kernel(launch) }
}

fn enter(call: &mut Call, words: &GridWords) -> Outcome {
    let function = call.arguments.shift().unwrap_or(Value::None);
    let mut arguments = std::mem::take(&mut call.arguments);
    let unknown =
        || Launch::in_words([None, None, None], [None, None, None], IntType::I32, Span::default(), words);
    arguments.entry.get_or_insert_with(|| Box::new(entry(unknown())));
    Ok(call.machine.call(&function, arguments, call.span))
}

/// The kernel is the argument at `kernel_at`, and its own arguments come next.
fn launch(call: &mut Call, block: Option<Value>, kernel_at: usize) -> Outcome {
    let (grid, kernel) = (call.given(1, "grid"), call.required(kernel_at, "kernel")?);
    let arguments = match call.machine.items(&call.required(kernel_at + 1, "kernel_args")?) {
        Ok(items) => Arguments::of(items),
        Err(unknown) => Arguments { rest: Some(unknown.derived()), ..Arguments::default() },
    };
    let (machine, span) = (&mut *call.machine, call.span);
    let words = if block.is_some() { &GridWords::CUDA } else { &WORDS };
    let (grid, block) = (machine.launch_sizes(grid), machine.launch_sizes(block));
    let launch = Launch::in_words(grid.clone(), block.clone(), IntType::I32, span, words);
    machine.request_launch(
        LaunchRequest { grid, grid_limits: words.limits, block, ..LaunchRequest::default() },
        span,
    );
    machine.call(&kernel, arguments.entering(entry(launch)), span);
    Ok(Value::None)
}

fn along(call: &mut Call, part: fn(&Launch) -> &[Int; 3]) -> Outcome {
    let launch = call.machine.launch(IntType::I32);
    let all = Value::tuple(part(&launch).iter().map(Value::int));
    Ok(call.given(0, "axis").map_or(all.clone(), |axis| call.machine.index(&all, &axis, call.span)))
}

fn assert(call: &mut Call) -> Outcome {
    if let Truth::Runtime(condition) = call.machine.truth(&call.required(0, "condition")?) {
        call.machine.assume(condition);
    }
    Ok(Value::None)
}

/// A helper that nothing calls is given a number wherever it needs the bound of a slice.
pub(super) fn parameter(
    machine: &mut Machine,
    parameter: &Parameter,
    declared: Option<&Value>,
    value: &Value,
) -> Option<Value> {
    let is_bound =
        matches!(value, Value::Unknown(_)) && is_slice_bound(machine, &parameter.name, parameter.span);
    if is_bound { cross(machine, parameter, declared, value) } else { None }
}

/// Unless its parameter is a `Constant`, a number becomes a run-time value, and so do an array's extents
/// and every stride but 1.
fn cross(
    machine: &mut Machine,
    parameter: &Parameter,
    declared: Option<&Value>,
    value: &Value,
) -> Option<Value> {
    let is_bound =
        matches!(value, Value::Unknown(_)) && is_slice_bound(machine, &parameter.name, parameter.span);
    let annotation = declared.and_then(Value::as_model::<Annotation>).copied();
    let ty = if annotation.is_some() { IntType::I64 } else { IntType::I32 };
    let input = |name: &str| Input::named(name, ty).originating_at(parameter.span);
    let run_time = |name: &str, kind, int: &Int| match int.constant() {
        Some(known) if ty.range().contains(known) => input(name).kind(kind).with_value(known).int(),
        _ => int.to_runtime(ty, Some(parameter.span)),
    };
    let says_integer = matches!(declared, Some(Value::Native(builtin)) if builtin.name == "int");
    let (pointer, axes): (_, Vec<(Int, Int)>) = match (value, value.as_model::<torch::Array>(), annotation) {
        (Value::Unknown(_), _, Some(Annotation::ConstantInteger)) => {
            let constant = Input::named(&parameter.name, IntType::Unbounded).kind(InputKind::Constant);
            return Some(
                constant
                    .limited_to(i32::MIN.into(), i32::MAX.into())
                    .originating_at(parameter.span)
                    .int()
                    .into(),
            );
        }
        (.., Some(Annotation::Constant | Annotation::ConstantInteger)) => return Some(value.clone()),
        (Value::Int(int), ..) => return Some(run_time(&parameter.name, InputKind::Parameter, int).into()),
        (Value::Unknown(_), ..) if is_bound || says_integer || annotation == Some(Annotation::WideScalar) => {
            return Some(input(&parameter.name).int().into());
        }
        (Value::Unknown(unknown), _, Some(Annotation::WideArray)) => {
            return Array::outside(machine, unknown, ty).ok().map(Value::model);
        }
        (_, Some(host), _)
            if !host.has_certain_rank() && rank_in_use(machine, &parameter.name) != Some(host.axes.len()) =>
        {
            return Some(crate::eval::Unknown::input(&parameter.name, parameter.span).into());
        }
        (_, Some(host), _) => (
            host.pointer.clone(),
            host.axes.iter().map(|axis| (axis.extent.clone(), axis.stride.clone())).collect(),
        ),
        (Value::Tensor(stated), ..) => {
            let modes = stated.layout().modes().leaves();
            (
                stated.pointer()?.clone(),
                modes.map(|mode| (mode.extent.clone(), mode.stride.scale.clone())).collect(),
            )
        }
        _ => return Some(value.clone()),
    };
    let sizes = axes.iter().flat_map(|(extent, stride)| [extent, stride]).filter_map(Int::known);
    if let Some((size, launch)) =
        sizes.max().filter(|&size| !ty.range().contains(size)).zip(machine.current_call())
    {
        let name = &parameter.name;
        let message = format!(
            "`{name}` has an extent or a stride of {size}, which does not fit 32 bits; annotate it with `ct.IndexedWithInt64`"
        );
        return Some(tile::refusal(machine, launch, message).into());
    }
    let mode = |(axis, (extent, stride)): (usize, &(Int, Int))| {
        let entry =
            |what: &str, int| run_time(&format!("{}.{what}[{axis}]", parameter.name), InputKind::Extent, int);
        let stride = if stride.known() == Some(1) { Int::fixed_as(1, ty) } else { entry("strides", stride) };
        layout::Mode::new(entry("shape", extent), stride)
    };
    let layout = Layout::from_modes(Tree::flat(axes.iter().enumerate().map(mode))).ok()?;
    let tensor = Tensor::new(pointer.in_space(AddressSpace::Global), layout).made_at(parameter.span);
    Some(Value::model(Array::Ranked(tensor)))
}
