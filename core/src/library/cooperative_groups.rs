//! Cooperative groups, as another spelling of `threadIdx` and `blockIdx`.

use super::cuda::{dim3, structure};
use crate::eval::{Call, Library, Machine, Native, Outcome, Value};
use crate::num::{Int, IntType};
use crate::source::Span;

pub(super) struct CooperativeGroups;

const NAMESPACE: &str = "cooperative_groups";

const FUNCTIONS: &[Native] = &[Native::new("this_thread_block", block), Native::new("this_grid", grid)];

impl Library for CooperativeGroups {
    fn item(&self, _: &mut Machine, path: &str, _: Span) -> Option<Value> {
        match path.strip_prefix(NAMESPACE) {
            Some("") => Some(Value::External(path.into())),
            member => Native::find(FUNCTIONS, member.unwrap_or(path).trim_start_matches('.')),
        }
    }
}

/// The position of `index` among `extents`, with `x` the fastest, and how many positions there are.
fn rank_and_size(index: &[Int; 3], extents: &[Int; 3], ty: IntType) -> (Int, Int) {
    let start = (Int::runtime(0, ty), Int::runtime(1, ty));
    index.iter().zip(extents).fold(start, |(rank, size), (index, extent)| match extent.constant() {
        Some(1) => (rank, size),
        _ => (rank + index * &size, size * extent),
    })
}

/// An object whose methods give these answers.
fn group<const N: usize>(machine: &mut Machine, answers: [(&str, Value); N]) -> Value {
    let answer = Value::from(Native::new("answer", |call| call.required(0, "answer")));
    structure(machine, "group", answers.map(|(method, value)| (method, answer.clone().bound_to(value))))
}

fn block(call: &mut Call) -> Outcome {
    let launch = call.machine.launch(IntType::U32);
    let (rank, size) = rank_and_size(&launch.thread_index, &launch.block, IntType::U32);
    let [thread_index, group_index, threads] = [&launch.thread_index, &launch.block_index, &launch.block]
        .map(|axes| dim3(call.machine, &axes.each_ref().map(Value::int), call.span));
    let answers = [
        ("thread_rank", rank.into()),
        ("size", Value::int(&size)),
        ("num_threads", size.into()),
        ("thread_index", thread_index),
        ("group_index", group_index),
        ("group_dim", threads.clone()),
        ("dim_threads", threads),
    ];
    Ok(group(call.machine, answers))
}

fn grid(call: &mut Call) -> Outcome {
    let launch = call.machine.launch(IntType::U32);
    let (thread, threads) = rank_and_size(&launch.thread_index, &launch.block, IntType::U64);
    let (block, blocks) = rank_and_size(&launch.block_index, &launch.grid, IntType::U64);
    let (rank, size) = (&block * &threads + thread, blocks * threads);
    let answers = [
        ("thread_rank", rank.into()),
        ("block_rank", block.into()),
        ("size", Value::int(&size)),
        ("num_threads", size.into()),
    ];
    Ok(group(call.machine, answers))
}
