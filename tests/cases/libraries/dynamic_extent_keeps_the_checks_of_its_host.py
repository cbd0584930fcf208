import cutlass
import cutlass.cute as cute
import torch
from cutlass.cute.runtime import from_dlpack


@cute.kernel
def any_rows(x: cute.Tensor):
    x[cute.arch.block_idx()[0], cute.arch.thread_idx()[0]] = 0.0  # expect: index-overflow


@cute.kernel
def few_rows(x: cute.Tensor):
    x[cute.arch.block_idx()[0], cute.arch.thread_idx()[0]] = 0.0


@cute.kernel
def first_column(x: cute.Tensor):
    row = cute.arch.block_idx()[0] * 128 + cute.arch.thread_idx()[0]
    x[row, 0] = 0.0  # expect: out-of-bounds


@cute.jit
def launch(kernel: cutlass.Constexpr, x: cute.Tensor, rows: cutlass.Constexpr):
    kernel(x).launch(grid=(cute.ceil_div(x.shape[0], rows), 1, 1), block=(128, 1, 1))


def checked(x):
    rows, width = x.shape
    assert x.is_contiguous() and x.dtype == torch.float32 and width == 128
    return from_dlpack(x).mark_compact_shape_dynamic(mode=0)


def unbounded(x: torch.Tensor):
    launch(any_rows, checked(x), 1)


def bounded(x: torch.Tensor):
    assert x.shape[0] < 100_000
    launch(few_rows, checked(x), 1)
    launch(first_column, checked(x), 128)
