//! Copies through registers alone. This works for any two layouts.

use super::problem::{Problem, Side};
use crate::codegen::index::Mapping;
use crate::codegen::ir::Kernel;

/// Consecutive threads take elements that `order` holds consecutively, or with no order consecutive
/// indices. Each thread loads `values` elements before it stores one, to keep that many in flight.
pub(super) fn kernel(problem: &Problem, order: Option<Side>, threads: i64, values: i64) -> Kernel {
    let sorted = order.and_then(|side| problem.sorted(side));
    let renumbering = order.filter(|_| sorted.is_none()).map(|side| by_address(problem.side(side)));
    let problem = sorted.as_ref().unwrap_or(problem);
    let (size, per_block) = (problem.size(), threads * values);

    let mut kernel = Kernel::new("copy", (size + per_block - 1) / per_block, threads);
    let (src, dst) = problem.pointers(&mut kernel);
    let first = kernel.bind("first", kernel.block() * per_block + kernel.thread());
    let mut loaded = Vec::new();
    for value in 0..values {
        let mut index = kernel.bind("i", &first + value * threads);
        let inside = kernel.bind("inside", index.lt(size));
        // Past the end the arithmetic may wrap, but its result is not used.
        index = index.within(0, size - 1);
        if let Some(renumbering) = &renumbering {
            let renumbered = renumbering.at(&mut kernel, index);
            index = kernel.bind("index", renumbered);
        }
        let from = problem.src.coalesced().at(&mut kernel, index.clone());
        loaded.push((kernel.load_if("value", kernel.at(src, from), inside.clone()), index, inside));
    }
    for (value, index, inside) in loaded {
        kernel.when(inside, |kernel| {
            let to = problem.dst.coalesced().at(kernel, index);
            kernel.store(kernel.at(dst, to), value);
        });
    }
    kernel
}

/// The permutation of indices that visits the modes of `mapping` from the smallest stride up.
fn by_address(mapping: &Mapping) -> Mapping {
    let mut weight = 1;
    let mut modes: Vec<_> = (mapping.modes.iter())
        .map(|mode| {
            weight *= mode.extent;
            (mode.stride.abs(), mode.extent, weight / mode.extent)
        })
        .collect();
    modes.sort_unstable();
    Mapping::plain(modes.into_iter().map(|(_, extent, weight)| (extent, weight))).coalesced()
}
