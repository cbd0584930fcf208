//! The grid and the block that a kernel runs with.

use super::{Machine, Value};
use crate::num::{Input, InputKind, Int, IntType};
use crate::source::Span;

const AXES: [&str; 3] = ["x", "y", "z"];
/// CUDA's limits on each axis.
const MAX_GRID: [i128; 3] = [(1 << 31) - 1, 65_535, 65_535];
const MAX_BLOCK: [i128; 3] = [1024, 1024, 64];

#[derive(Clone, Debug)]
pub(crate) struct Launch {
    pub(crate) span: Span,
    pub(crate) grid: [Int; 3],
    pub(crate) block: [Int; 3],
    pub(crate) block_index: [Int; 3],
    pub(crate) thread_index: [Int; 3],
    /// The dynamic shared memory that the launch asks for, in bytes.
    pub(crate) shared_bytes: Option<Int>,
}

impl Launch {
    /// A size that is `None` is unknown. Sizes and indices get the type `ty`.
    pub(crate) fn new(grid: [Option<Int>; 3], block: [Option<Int>; 3], ty: IntType, span: Span) -> Launch {
        let sizes = |given: [Option<Int>; 3], name: &str, limits: [i128; 3]| {
            std::array::from_fn(|axis| match &given[axis] {
                Some(size) => size.to_runtime(ty, None),
                None => {
                    let size = Input::named(&format!("{name}.{}", AXES[axis]), ty);
                    size.kind(InputKind::Extent).limited_to(1, limits[axis]).int()
                }
            })
        };
        let indices = |sizes: &[Int; 3], name: &str, limits: [i128; 3], kind: fn(u8) -> InputKind| {
            std::array::from_fn(|axis| {
                let index =
                    Input::named(&format!("{name}.{}", AXES[axis]), ty).limited_to(0, limits[axis] - 1);
                index.counting_below(&sizes[axis]).kind(kind(axis as u8)).originating_at(span).int()
            })
        };
        let (grid, block) = (sizes(grid, "gridDim", MAX_GRID), sizes(block, "blockDim", MAX_BLOCK));
        Launch {
            span,
            block_index: indices(&grid, "blockIdx", MAX_GRID, InputKind::Block),
            thread_index: indices(&block, "threadIdx", MAX_BLOCK, InputKind::Thread),
            grid,
            block,
            shared_bytes: None,
        }
    }
}

impl Machine<'_> {
    /// A grid or a block: up to three sizes, of which any may be unknown.
    pub(crate) fn launch_sizes(&mut self, given: Option<Value>) -> [Option<Int>; 3] {
        let sizes = match given {
            None => Vec::new(),
            Some(only @ Value::Int(_)) => vec![only],
            Some(several) => match self.items(&several) {
                Ok(sizes) => sizes,
                Err(_) => return [None, None, None],
            },
        };
        // An empty launch runs nothing; it is what placeholder sizes give.
        let usable = |size: &Value| size.as_int().ok().filter(|size| size.range().hi() > 0).cloned();
        std::array::from_fn(|axis| sizes.get(axis).map_or(Some(1.into()), usable))
    }
}
