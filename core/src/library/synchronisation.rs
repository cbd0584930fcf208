//! Which of the toolchains' functions and instructions order the threads of a block.
//!
//! A function that is not known to be harmless may order anything, and may write through what it is given.

use crate::eval::{Arguments, Call, Machine, Native, Outcome, Value};
use crate::flow::{Action, Move, Operand, Source, Synchronisation, Timing};
use crate::layout::Layout;
use crate::num::{Input, Int};
use crate::source::Span;
use crate::view::{ElementType, Elements, Pointer, Tensor};

#[rustfmt::skip]
const BLOCK: &[&str] = &[
    "__syncthreads", "__syncthreads_and", "__syncthreads_count", "__syncthreads_or", "syncthreads", "sync_threads",
    "syncthreads_and", "syncthreads_count", "syncthreads_or", "sync_block", "cluster_sync", "cluster_wait",
];
#[rustfmt::skip]
const WARP: &[&str] = &[
    "__syncwarp", "syncwarp", "sync_warp", "__shfl", "shuffle_sync", "__ballot", "__any", "__all", "__match_", "__reduce_",
    "vote_", "warp_redux", "warp_reduction", "match_sync", "mma_sync",
];
const COMMITS: &[&str] = &["cp_async_fence", "cp_async_commit_group", "__pipeline_commit"];
const WAITS: &[&str] = &["cp_async_wait", "cp_async_wait_group", "__pipeline_wait_prior"];
/// Parts of the names of the compilers' intrinsics that are not mere arithmetic.
const ORDERING_INTRINSICS: &[&str] =
    &["barrier", "fence", "pipeline", "sync", "atomic", "cluster", "nanosleep"];

/// They neither wait for other threads nor write to a tile.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "abs", "acos", "asin", "assert", "atan", "atan2", "cbrt", "ceil", "clamp", "copysign", "cos", "cosh", "erf", "erfc", "exp",
    "exp10", "exp2", "expm1", "fabs", "floor", "fma", "fmax", "fmin", "fmod", "hypot", "isfinite", "isinf", "isnan", "ldexp",
    "log", "log10", "log1p", "log2", "lowest", "max", "min", "infinity", "epsilon", "nearbyint", "pow", "print", "printf", "rint",
    "round", "rsqrt", "rcp", "rcp_approx", "sin", "sinh", "sqrt", "tan", "tanh", "trunc", "static_assert",
    "float2", "float4", "make_float2", "make_float3", "make_float4", "make_half2",
    // These announce bytes, or order a thread's own work.
    "arrive_and_expect_tx", "mbarrier_arrive_and_expect_tx", "mbarrier_arrive_expect_tx", "mbarrier_expect_tx",
    "set_barrier_transaction_bytes", "expect_transaction", "fence_proxy", "fence_view_async_shared", "tma_store_fence",
    "prefetch_descriptor", "prefetch_tma_descriptor", "warpgroup_fence_operand", "CooperativeGroup",
    "mbarrier_init_fence", "fence_barrier_init", "fence_proxy_async", "fence_view_async_tmem_load", "fence_view_async_tmem_store",
    "setmaxregister_increase", "setmaxregister_decrease", "warpgroup_reg_alloc", "warpgroup_reg_dealloc",
    "create_tma_multicast_mask", "make_layout_image_mask", "fill_fragment",
    // These order one grid after another.
    "cudaGridDependencySynchronize", "cudaTriggerProgrammaticLaunchCompletion", "griddepcontrol_wait",
    "griddepcontrol_launch_dependents", "wait_on_dependent_grids", "launch_dependent_grids",
];
/// An arrival holds nobody up. What it orders is shown by the wait that goes with it.
#[rustfmt::skip]
const ARRIVALS: &[&str] = &[
    "mbarrier_arrive", "arrive_barrier", "ClusterBarrier.arrive", "ClusterTransactionBarrier.arrive", "umma_arrive",
    "umma_arrive_multicast", "umma_arrive_2x1SM", "umma_arrive_multicast_2x1SM", "tcgen05.commit", "cluster_arrive",
    "cluster_arrive_relaxed", "NamedBarrier.arrive", "barrier_arrive",
];
const BARRIER_INITS: &[&str] =
    &["mbarrier_init", "initialize_barrier", "ClusterBarrier.init", "ClusterTransactionBarrier.init"];
const BARRIER_WAITS: &[&str] =
    &["mbarrier_wait", "wait_barrier", "ClusterBarrier.wait", "ClusterTransactionBarrier.wait"];
/// A warp group's own MMAs, by their modules too.
const PRODUCT_FENCES: &[&str] = &["warpgroup_arrive", "warpgroup.fence"];
const PRODUCT_COMMITS: &[&str] = &["warpgroup_commit_batch", "warpgroup.commit_group"];
const PRODUCT_WAITS: &[&str] = &["warpgroup_wait", "warpgroup.wait_group"];

/// What a call of the function at `path` does to the order of threads. Of those that are modelled, few do anything.
pub(super) fn of_call(
    machine: &mut Machine,
    path: &str,
    is_modelled: bool,
    arguments: &Arguments,
    span: Span,
) {
    let name = path.rsplit('.').next().unwrap_or(path);
    let first = arguments.values().next();
    let is_among = |ends: &[&str]| {
        ends.iter()
            .filter_map(|end| path.strip_suffix(end))
            .any(|rest| rest.is_empty() || rest.ends_with('.'))
    };
    let how = match name {
        "refer" => return arguments.spans.iter().flatten().for_each(|&it| machine.doubt_load(it)),
        _ if BLOCK.contains(&name) => Synchronisation::Block,
        "barrier" | "__barrier_sync" if first.is_none() => Synchronisation::Block,
        "barrier" | "__barrier_sync" | "__barrier_sync_count" => {
            named(arguments.keyword("barrier_id").or(arguments.positional.first()))
        }
        _ if WARP.iter().any(|start| name.starts_with(start)) => Synchronisation::Warp,
        _ if is_among(PRODUCT_FENCES) => Synchronisation::Warp,
        _ if is_among(PRODUCT_COMMITS) => Synchronisation::CommitProducts,
        _ if is_among(PRODUCT_WAITS) => wait(first, Synchronisation::WaitForProducts),
        _ if is_among(&["tma_store_arrive", "cp_async_bulk_commit_group"]) => Synchronisation::CommitStores,
        _ if is_among(&["tma_store_wait", "cp_async_bulk_wait_group"]) => {
            wait(first, Synchronisation::WaitForStores)
        }
        _ if is_among(&["cutlass.pipeline.sync", "cutlass.pipeline.arrive_and_wait"]) => {
            named(arguments.keyword("barrier_id").or(first))
        }
        _ if is_among(&["NamedBarrier.sync"]) => named(arguments.positional.get(1)),
        _ if is_among(ARRIVALS) => return,
        _ if is_among(BARRIER_INITS) => return touch_barrier(machine, arguments, true, span),
        _ if is_among(BARRIER_WAITS) => {
            touch_barrier(machine, arguments, false, span);
            Synchronisation::WaitForBarrier
        }
        "__pipeline_memcpy_async" if let Some(copy) = copied_later(arguments, span) => {
            return machine.act(copy, span);
        }
        "load_matrix_sync" => return move_matrix(machine, arguments.positional.get(1), false, span),
        "store_matrix_sync" => return move_matrix(machine, arguments.positional.first(), true, span),
        _ if COMMITS.contains(&name) => Synchronisation::Commit,
        _ if WAITS.contains(&name) => wait(first, Synchronisation::WaitForGroups),
        _ if is_modelled => return,
        _ if path.starts_with("cutlass.pipeline.") => {
            arguments.values().for_each(|argument| machine.lose(argument, span));
            Synchronisation::WaitForBarrier
        }
        // The functions for `float`, `half` and `half2` are named after those for `double`.
        _ if [Some(name), name.strip_suffix('f'), name.strip_prefix('h'), name.strip_prefix("h2")]
            .into_iter()
            .any(|name| name.is_some_and(|name| HARMLESS.contains(&name))) =>
        {
            return;
        }
        _ => {
            arguments.values().for_each(|argument| machine.lose(argument, span));
            if !name.starts_with("__") {
                arguments.spans.iter().flatten().for_each(|&written| machine.doubt_load(written));
            }
            let is_arithmetic =
                name.starts_with("__") && !ORDERING_INTRINSICS.iter().any(|part| name.contains(part));
            if is_arithmetic || name.starts_with("curand") {
                return;
            }
            tracing::trace!(path, "may synchronise");
            // An address that is not known may be that of anything.
            if arguments.values().any(|it| matches!(it, Value::Unknown(unknown) if unknown.is_layout())) {
                machine.act(Action::Lose(None), span);
            }
            Synchronisation::Unknown
        }
    };
    machine.synchronise(how, span);
}

/// A warp loads or stores a WMMA fragment at `start`. Its shape is not followed, but it has that first element.
fn move_matrix(machine: &mut Machine, start: Option<&Value>, is_store: bool, span: Span) {
    machine.synchronise(Synchronisation::Warp, span);
    match start {
        Some(start @ Value::Pointer(first)) => {
            if is_store {
                machine.lose(start, span);
            }
            machine.act_on(Tensor::new(Pointer::clone(first), Layout::unit()), is_store, span);
        }
        _ if is_store => machine.act(Action::Lose(None), span),
        _ => {}
    }
    machine.synchronise(Synchronisation::Warp, span);
}

/// The mbarrier is the first argument. One that is passed by reference has been loaded on the way.
fn touch_barrier(machine: &mut Machine, arguments: &Arguments, is_store: bool, span: Span) {
    match (arguments.positional.first(), arguments.spans.first()) {
        (Some(Value::Pointer(barrier)), _) => {
            machine.act_on(Tensor::new(Pointer::clone(barrier), Layout::unit()), is_store, span)
        }
        (Some(Value::Unknown(_)), _) if is_store => machine.act(Action::Lose(None), span),
        (_, Some(Some(written))) if is_store => machine.turn_into_store(*written),
        _ => {}
    }
}

/// An atomic operation. One on an address that is not known may be a lock's.
pub(super) fn atomic(machine: &mut Machine, address: Option<Pointer>, span: Span) {
    let Some(address) = address else { return machine.synchronise(Synchronisation::Unknown, span) };
    // Data may well send all threads to one counter, which is what the atomic is for.
    let is_data = |input: &Input| input.is_loaded() && machine.is_playing();
    let offset =
        address.offset().0.replace_inputs(&|input| is_data(input).then(|| Int::runtime(0, input.ty())));
    machine.act_on(Tensor::new(address.with_offset(Elements(offset)), Layout::unit()), true, span);
    machine.amend_move(span, |moved| moved.timing = Timing::Atomic);
}

/// `(destination, source, bytes)`
fn copied_later(arguments: &Arguments, span: Span) -> Option<Action> {
    let [Value::Pointer(to), from, bytes, ..] = &arguments.positional[..] else { return None };
    let vector = ElementType::Opaque(
        u32::try_from(bytes.as_known().ok()?).ok().filter(|bytes| (1..=16).contains(bytes))? * 8,
    );
    let operand = |start: &Pointer| Operand::new(Tensor::new(start.recast(vector), Layout::unit()), span);
    let from = if let Value::Pointer(from) = from { Source::Memory(operand(from)) } else { Source::Computed };
    Some(Action::Move(Box::new(Move { timing: Timing::InGroup, ..Move::new(from, Some(operand(to))) })))
}

pub(super) fn named(number: Option<&Value>) -> Synchronisation {
    number
        .and_then(|it| it.as_int().ok())
        .map_or(Synchronisation::Unknown, |it| Synchronisation::Named(it.clone()))
}

fn wait(left: Option<&Value>, kind: fn(u32) -> Synchronisation) -> Synchronisation {
    let left = left.and_then(|left| u32::try_from(left.as_known().ok()?).ok());
    left.map_or(Synchronisation::Unknown, kind)
}

/// An instruction of inline PTX other than a load or a store. Takes its opcode, and then its first operand.
pub(super) const INSTRUCTION: Native = Native::new("cuda.instruction", instruction);

fn instruction(call: &mut Call) -> Outcome {
    let (opcode, operand) = (call.required(0, "opcode")?, call.given(1, "operand"));
    let parts: Vec<&str> = opcode.as_text()?.split('.').collect();
    let (machine, span) = (&mut *call.machine, call.span);
    let how = match parts[..] {
        ["bar", "warp", "sync"] => Synchronisation::Warp,
        ["bar" | "barrier", "sync", ..] | ["bar" | "barrier", "cta", "sync", ..] => named(operand.as_ref()),
        ["cp", "async", "commit_group"] => Synchronisation::Commit,
        ["cp", "async", "wait_group"] => wait(operand.as_ref(), Synchronisation::WaitForGroups),
        ["cp", "async", "wait_all"] => {
            machine.synchronise(Synchronisation::Commit, span);
            Synchronisation::WaitForGroups(0)
        }
        [
            "mma" | "shfl" | "vote" | "match" | "redux" | "movmatrix" | "elect" | "ldmatrix" | "stmatrix",
            ..,
        ] => Synchronisation::Warp,
        ["cp" | "st" | "red" | "atom" | "tcgen05" | "multimem", ..] => {
            machine.act(Action::Lose(None), span);
            Synchronisation::Unknown
        }
        ["bar" | "barrier" | "mbarrier" | "membar" | "fence" | "wgmma" | "wmma" | "ld" | "call", ..] => {
            Synchronisation::Unknown
        }
        _ => return Ok(Value::None),
    };
    machine.synchronise(how, span);
    Ok(Value::None)
}
