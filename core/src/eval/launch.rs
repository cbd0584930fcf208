//! The grid and the block that a kernel runs with.

use super::{Guard, Machine, Value};
use crate::num::{BinOp, Input, InputKind, Int, IntType, Op};
use crate::source::Span;

/// What a language calls the indices and the sizes of its grid, and how large the grid may be.
pub(crate) struct GridWords {
    pub(crate) index: [&'static str; 3],
    pub(crate) size: [&'static str; 3],
    pub(crate) limits: [i128; 3],
}

impl GridWords {
    pub(crate) const CUDA: GridWords = GridWords {
        index: ["blockIdx.x", "blockIdx.y", "blockIdx.z"],
        size: ["gridDim.x", "gridDim.y", "gridDim.z"],
        limits: [(1 << 31) - 1, 65_535, 65_535],
    };
}

const BLOCK: GridWords = GridWords {
    index: ["threadIdx.x", "threadIdx.y", "threadIdx.z"],
    size: ["blockDim.x", "blockDim.y", "blockDim.z"],
    limits: [1024, 1024, 64],
};

#[derive(Clone, Debug)]
pub(crate) struct Launch {
    pub(crate) span: Span,
    pub(crate) grid: [Int; 3],
    pub(crate) block: [Int; 3],
    pub(crate) block_index: [Int; 3],
    pub(crate) thread_index: [Int; 3],
    /// The dynamic shared memory that the launch asks for, in bytes.
    pub(crate) shared_bytes: Option<Int>,
    /// The blocks of a cluster, where the launch shows them.
    pub(crate) cluster: Option<[i128; 3]>,
}

impl Launch {
    /// A size that is `None` is unknown. Sizes and indices get the type `ty`.
    pub(crate) fn new(grid: [Option<Int>; 3], block: [Option<Int>; 3], ty: IntType, span: Span) -> Launch {
        Launch::in_words(grid, block, ty, span, &GridWords::CUDA)
    }

    pub(crate) fn in_words(
        grid: [Option<Int>; 3],
        block: [Option<Int>; 3],
        ty: IntType,
        span: Span,
        words: &GridWords,
    ) -> Launch {
        let sizes = |given: [Option<Int>; 3], words: &GridWords| {
            std::array::from_fn(|axis| match &given[axis] {
                Some(size) => size.to_runtime(ty, None),
                None => Input::named(words.size[axis], ty)
                    .kind(InputKind::Extent)
                    .limited_to(1, words.limits[axis])
                    .int(),
            })
        };
        let indices = |sizes: &[Int; 3], words: &GridWords, kind: fn(u8) -> InputKind| {
            std::array::from_fn(|axis| {
                let index = Input::named(words.index[axis], ty).limited_to(0, words.limits[axis] - 1);
                index.counting_below(&sizes[axis]).kind(kind(axis as u8)).originating_at(span).int()
            })
        };
        let (grid, block) = (sizes(grid, words), sizes(block, &BLOCK));
        Launch {
            span,
            block_index: indices(&grid, words, InputKind::Block),
            thread_index: indices(&block, &BLOCK, InputKind::Thread),
            grid,
            block,
            shared_bytes: None,
            cluster: None,
        }
    }
}

impl Machine<'_> {
    /// `size`, or the constant that a condition on the way here makes it, as `switch (threads)` does.
    pub(crate) fn as_tested(&self, size: Int) -> Int {
        let tests = self.guards.iter().filter_map(Guard::condition).flat_map(Int::conjuncts);
        let value = |test: Int| match test.op()? {
            Op::Binary(BinOp::Eq, tested, value) if tested.equals(&size) == Some(true) => value.known(),
            _ => None,
        };
        tests.into_iter().find_map(value).map_or(size.clone(), |value| Int::runtime(value, size.ty()))
    }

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
