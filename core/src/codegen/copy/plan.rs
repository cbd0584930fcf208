//! The choices that make a copy kernel, and which of them are worth timing.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::direct;
use super::problem::{Problem, Side, VECTOR};
use super::staged::{self, Order};
use super::tile::{Sizing, Tile};
use crate::codegen::ir::Kernel;

const TILE_BYTES: [i64; 3] = [8192, 16384, 32768];
const BIASES: [u32; 3] = [0, 1, 2];
const THREADS: [i64; 4] = [128, 256, 512, 1024];
const STORE_BYTES: [i64; 3] = [VECTOR, 8, 4];
const SKEW_BYTES: [i64; 3] = [0, 32, 64];
const PREFETCH_BYTES: [i64; 3] = [0, 128, 256];
const ORDERS: [Order; 3] = [Order::Alternating, Order::Along(Side::Destination), Order::Along(Side::Source)];
const VALUES: [i64; 4] = [1, 2, 4, 8];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Plan {
    /// One element a thread, in the order of the layouts as written.
    Naive,
    Direct {
        order: Side,
        threads: i64,
        values: i64,
    },
    Staged {
        sizing: Sizing,
        order: Order,
        threads: i64,
    },
}

/// A plan applied to a problem. Two with the same description have the same kernel.
pub(super) struct Built {
    pub plan: Plan,
    pub description: String,
    pub kernel: Kernel,
}

fn list(numbers: impl IntoIterator<Item = i64>) -> String {
    format!("({})", numbers.into_iter().map(|number| number.to_string()).collect::<Vec<_>>().join(","))
}

impl Plan {
    /// `None` if the plan does not apply to the problem.
    pub fn build(self, original: &Problem) -> Option<Built> {
        let problem = original.simplified();
        let unit = problem.unit;
        let (description, mut kernel) = match self {
            Plan::Naive => ("naive: one element a thread".to_owned(), direct::kernel(original, None, 256, 1)),
            Plan::Direct { order, threads, values } => {
                let side = if order == Side::Source { "source" } else { "destination" };
                let description =
                    format!("direct: {threads} threads, {values} x {unit} B each, in {side} order");
                (description, direct::kernel(&problem, Some(order), threads, values))
            }
            Plan::Staged { sizing, order, threads } => {
                let tile = Tile::new(&problem, sizing)?;
                let description = format!(
                    "staged: tile {} of {unit} B, {threads} threads, {} B loads{}, {} B stores{}, blocks along axes {}",
                    list(tile.steps.iter().copied()),
                    tile.load.vector * unit,
                    if tile.prefetch_bytes == 0 {
                        String::new()
                    } else {
                        format!(" fetching {} B", tile.prefetch_bytes)
                    },
                    tile.store.vector * unit,
                    tile.skew.map_or(String::new(), |skew| format!(" cut at {} B", skew.alignment * unit)),
                    list(order.axes(&tile).into_iter().map(|axis| axis as i64)),
                );
                let mut kernel = staged::kernel(&problem, &tile, order, threads);
                kernel.notes.push(format!(
                    "The axes are {}, with strides {} in src, {} in dst and {} in the tile{}.",
                    list(tile.axes.iter().map(|axis| axis.extent)),
                    list(tile.axes.iter().map(|axis| axis.src)),
                    list(tile.axes.iter().map(|axis| axis.dst)),
                    list(tile.strides.iter().copied()),
                    tile.swizzle.map_or(String::new(), |swizzle| {
                        format!(" under Swizzle<{},{},{}>", swizzle.bits(), swizzle.base(), swizzle.shift())
                    }),
                ));
                (description, kernel)
            }
        };
        kernel.notes.insert(0, format!("dst[DST(i)] = src[SRC(i)], {description}."));
        kernel.notes.push(format!(
            "src has {} bytes and dst {}, both aligned to {VECTOR}. Offset 0 is element {} of src and {} of dst.",
            original.bytes(Side::Source),
            original.bytes(Side::Destination),
            original.src.base,
            original.dst.base,
        ));
        Some(Built { plan: self, description, kernel })
    }

    /// The plans to time first, with the one to use untimed at the front.
    pub fn openings(problem: &Problem) -> Vec<Plan> {
        let problem = problem.simplified();
        let values = (VECTOR / problem.unit).min(8);
        let direct = |order, values| Plan::Direct { order, threads: 256, values };
        let direct = [direct(Side::Destination, values), direct(Side::Source, values)];
        let Some(axes) = problem.axes() else { return direct.into() };
        let staged = [
            (16384, 0, 32),
            (16384, 1, 32),
            (32768, 0, 32),
            (32768, 1, 32),
            (32768, 1, 64),
            (16384, 1, 0),
            (8192, 0, 0),
        ];
        let staged = staged.map(|(bytes, bias, skew_bytes)| {
            let sizing = Sizing { bytes, bias, store_bytes: VECTOR, skew_bytes, prefetch_bytes: 128 };
            Plan::Staged { sizing, order: Order::Alternating, threads: if bytes < 16384 { 256 } else { 512 } }
        });
        let common_run =
            axes.first().filter(|axis| axis.src == axis.dst).map_or(0, |axis| axis.extent * problem.unit);
        if axes.is_empty() || problem.unit == VECTOR && common_run >= 128 {
            direct.into_iter().chain(staged).collect()
        } else {
            staged.into_iter().chain(direct).collect()
        }
    }

    /// The plans that differ from this one in a single choice.
    pub fn neighbours(self) -> Vec<Plan> {
        match self {
            Plan::Naive => Vec::new(),
            Plan::Direct { order, threads, values } => {
                let by_threads = THREADS.map(|threads| Plan::Direct { order, threads, values });
                by_threads
                    .into_iter()
                    .chain(VALUES.map(|values| Plan::Direct { order, threads, values }))
                    .collect()
            }
            Plan::Staged { sizing, order, threads } => {
                let mut sizings = Vec::new();
                sizings.extend(TILE_BYTES.map(|bytes| Sizing { bytes, ..sizing }));
                sizings.extend(BIASES.map(|bias| Sizing { bias, ..sizing }));
                sizings.extend(STORE_BYTES.map(|store_bytes| Sizing { store_bytes, ..sizing }));
                sizings.extend(SKEW_BYTES.map(|skew_bytes| Sizing { skew_bytes, ..sizing }));
                sizings.extend(PREFETCH_BYTES.map(|prefetch_bytes| Sizing { prefetch_bytes, ..sizing }));
                (sizings.into_iter().map(|sizing| Plan::Staged { sizing, order, threads }))
                    .chain(ORDERS.map(|order| Plan::Staged { sizing, order, threads }))
                    .chain(THREADS.map(|threads| Plan::Staged { sizing, order, threads }))
                    .collect()
            }
        }
    }

    /// Every plan that tuning can arrive at.
    pub fn all(problem: &Problem) -> Vec<Plan> {
        let mut plans = Plan::openings(problem);
        let (mut seen, mut visited): (FxHashSet<_>, _) = (plans.iter().copied().collect(), 0);
        while let Some(plan) = plans.get(visited) {
            plans.extend(plan.neighbours().into_iter().filter(|&neighbour| seen.insert(neighbour)));
            visited += 1;
        }
        plans
    }
}
