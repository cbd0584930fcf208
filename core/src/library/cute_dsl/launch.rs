//! Launching a kernel, and the indices that `cute.arch` gives inside one. All are `Int32`.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::boundary::cross;
use crate::eval::{
    Arguments, Call, Entry, Launch, LaunchRequest, Machine, Model, Native, Outcome, Unknown, Value,
};
use crate::library::cute_atoms::claim_rest;
use crate::library::python::{first_argument, method, nothing};
use crate::num::{Input, InputKind, Int, IntType};
use crate::source::Span;

pub(in crate::library) const WARP_SIZE: i32 = 32;
/// The most blocks in a cluster, on any GPU.
const MAX_CLUSTER: i128 = 16;

/// A kernel with its arguments, waiting for `.launch`.
#[derive(Debug)]
pub(super) struct KernelCall {
    pub(super) function: Value,
    pub(super) arguments: Arguments,
}

const METHODS: &[Native] = &[Native::new("launch", launch), Native::new("set_name_prefix", first_argument)];

const INDICES: &[Native] = &[
    Native::new("thread_idx", |call| triple(call, |launch| &launch.thread_index)),
    Native::new("block_idx", |call| triple(call, |launch| &launch.block_index)),
    Native::new("block_dim", |call| triple(call, |launch| &launch.block)),
    Native::new("grid_dim", |call| triple(call, |launch| &launch.grid)),
    Native::new("warp_idx", |call| Ok(thread_in_block(call).div_trunc(WARP_SIZE).into())),
    Native::new("lane_idx", |call| Ok(thread_in_block(call).rem_trunc(WARP_SIZE).into())),
    Native::new("make_warp_uniform", |call| match call.required(0, "value")? {
        Value::Int(int) if int.is_static() => Ok(int.to_runtime(IntType::I32, None).into()),
        other => Ok(other),
    }),
    Native::new("block_idx_in_cluster", |call| {
        let rank = played_cluster(call).map(|(launch, sizes)| {
            let axes = launch.block_index.iter().zip(sizes).rev();
            axes.fold(Int::runtime(0, IntType::I32), |rank, (index, size)| {
                rank * size + index.rem_trunc(size)
            })
        });
        Ok(rank.map_or_else(|| within(call.name, 0, MAX_CLUSTER - 1), Value::Int))
    }),
    Native::new("block_in_cluster_idx", |call| {
        of_cluster(call, 0..=MAX_CLUSTER - 1, |index, _, size| index.rem_trunc(size))
    }),
    Native::new("block_in_cluster_dim", |call| {
        of_cluster(call, 1..=MAX_CLUSTER, |_, _, size| Int::runtime(size, IntType::I32))
    }),
    Native::new("cluster_idx", |call| {
        of_cluster(call, 0..=i32::MAX.into(), |index, _, size| index.div_trunc(size))
    }),
    Native::new("cluster_dim", |call| {
        of_cluster(call, 1..=i32::MAX.into(), |_, blocks, size| blocks.div_trunc(size))
    }),
    Native::new("shuffle_sync", from_another_lane),
    Native::new("shuffle_sync_up", from_another_lane),
    Native::new("shuffle_sync_down", from_another_lane),
    Native::new("shuffle_sync_bfly", from_another_lane),
    Native::new("get_min_tmem_alloc_cols", |_| Ok(Value::int(32))),
    Native::new("get_max_tmem_alloc_cols", |call| {
        Ok(Value::int(if &**call.required(0, "compute_capability")?.as_text()? == "sm_107" {
            576
        } else {
            512
        }))
    }),
    Native::new("elect_one", |_| Ok(Value::model(Election))),
    Native::new("sync_threads", nothing),
    Native::new("barrier", nothing),
];

/// What `elect_one()` gives.
#[derive(Debug)]
struct Election;

impl Model for Election {
    fn kind(&self) -> &'static str {
        "an election of one thread"
    }
}

/// Whether a thread runs the block of a `with` statement that has these managers.
pub(super) const ENTERS: Native = Native::new("enters", |call| {
    let is_elected = call.arguments.values().any(|manager| manager.as_model::<Election>().is_some());
    match is_elected {
        true if call.machine.is_playing() => {
            Ok(thread_in_block(call).rem_trunc(WARP_SIZE).is_equal_to(0).into())
        }
        true => Err(Unknown::because("one thread of the warp is elected")),
        false => Ok(call
            .arguments
            .values()
            .all(|manager| manager.as_model::<crate::library::python::ExpectedFailure>().is_none())
            .into()),
    }
});

pub(super) fn item(name: &str) -> Option<Value> {
    if name == "WARP_SIZE" { Some(Value::int(WARP_SIZE)) } else { Native::find(INDICES, name) }
}

fn triple(call: &mut Call, part: fn(&Launch) -> &[Int; 3]) -> Outcome {
    Ok(Value::tuple(part(&call.machine.launch(IntType::I32)).iter().map(Value::int)))
}

pub(in crate::library) fn thread_in_block(call: &mut Call) -> Int {
    let launch = call.machine.launch(IntType::I32);
    let ([x, y, z], [width, height, depth]) = (&launch.thread_index, &launch.block);
    if height.known() == Some(1) && depth.known() == Some(1) {
        x.clone()
    } else {
        x + width * (y + height * z)
    }
}

fn within(name: &str, least: i128, most: i128) -> Value {
    Input::named(name, IntType::I32).kind(InputKind::Opaque).limited_to(least, most).int().into()
}

/// Only a play follows where in its cluster a block lies.
fn played_cluster(call: &mut Call) -> Option<(Arc<Launch>, [i128; 3])> {
    let launch = call.machine.is_playing().then(|| call.machine.launch(IntType::I32))?;
    launch.cluster.map(|sizes| (launch, sizes))
}

/// For each axis, what `value` makes of the block's index, the grid's size and the cluster's.
fn of_cluster(call: &mut Call, range: RangeInclusive<i128>, value: fn(&Int, &Int, i128) -> Int) -> Outcome {
    Ok(Value::tuple(match played_cluster(call) {
        Some((launch, sizes)) => {
            [0, 1, 2].map(|axis| value(&launch.block_index[axis], &launch.grid[axis], sizes[axis]).into())
        }
        None => {
            ["x", "y", "z"].map(|axis| within(&format!("{}.{axis}", call.name), *range.start(), *range.end()))
        }
    }))
}

fn from_another_lane(call: &mut Call) -> Outcome {
    match call.required(0, "value")? {
        Value::Int(int) if int.op().is_some() => Ok(Int::opaque(call.name, int.ty()).into()),
        other => Ok(other),
    }
}

fn launch(call: &mut Call) -> Outcome {
    let this = call.required(0, "self")?;
    let kernel: &KernelCall = this.as_model().ok_or_else(|| this.is_not("a kernel"))?;
    // A configuration given whole, or by position, is not looked into.
    let whole = call.given(1, "config").map(|_| Unknown::because("a launch configuration").into());
    let [grid, block] = ["grid", "block"].map(|name| call.given(usize::MAX, name).or(whole.clone()));
    let [grid, block, cluster] =
        [grid, block, call.optional(usize::MAX, "cluster")].map(|sizes| call.machine.launch_sizes(sizes));
    let mut launch = Launch::new(grid.clone(), block.clone(), IntType::I32, call.span);
    if let [Some(x), Some(y), Some(z)] = cluster.each_ref().map(|size| size.as_ref()?.known()) {
        launch.cluster = Some([x, y, z]);
    }
    call.machine
        .request_launch(LaunchRequest { grid, block, cluster, ..LaunchRequest::default() }, call.span);
    launch.shared_bytes = call.optional(usize::MAX, "smem").and_then(|bytes| bytes.as_int().ok().cloned());
    kernel.run(call.machine, launch, call.span);
    Ok(Value::None)
}

impl KernelCall {
    fn run(&self, machine: &mut Machine, launch: Launch, span: Span) {
        let entry = Entry { convert: Some(cross), after: Some(claim_rest), ..Entry::kernel(launch) };
        machine.call(&self.function, self.arguments.clone().entering(entry), span);
    }

    /// Runs it with a grid and a block of unknown size.
    pub(super) fn run_anywhere(&self, machine: &mut Machine, span: Span) {
        self.run(machine, Launch::new([None, None, None], [None, None, None], IntType::I32, span), span);
    }
}

impl Model for KernelCall {
    fn kind(&self) -> &'static str {
        "a kernel to launch"
    }

    fn attribute(&self, this: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        method(METHODS, this, name)
    }
}
