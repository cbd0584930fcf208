# The last tile of `local_tile` hangs over a run-time extent, unless the host checks that or the kernel tests it.
import cutlass
import cutlass.cute as cute
import torch
from cutlass.cute.runtime import from_dlpack


@cute.kernel
def unguarded(x: cute.Tensor):
    thread, _, _ = cute.arch.thread_idx()
    block, _, _ = cute.arch.block_idx()
    tile = cute.local_tile(x, (4, 128), (block, 0))
    tile[None, thread].fill(0.0)  # expect: out-of-bounds


@cute.kernel
def guarded(x: cute.Tensor, whole_tiles: cutlass.Constexpr):
    thread, _, _ = cute.arch.thread_idx()
    block, _, _ = cute.arch.block_idx()
    tile = cute.local_tile(x, (4, 128), (block, 0))
    for row in cutlass.range_constexpr(4):
        if whole_tiles or block * 4 + row < x.shape[0]:
            tile[row, thread] = 0.0


@cute.jit
def launch(x: cute.Tensor, how: cutlass.Constexpr):
    kernel = unguarded(x) if cutlass.const_expr(how == "unguarded") else guarded(x, how == "whole tiles")
    kernel.launch(grid=(cute.ceil_div(x.shape[0], 4), 1, 1), block=(128, 1, 1))


def clear(x: torch.Tensor):
    rows, width = x.shape
    # The width is compiled in, and gets a usual value.
    assert x.is_contiguous() and x.dtype == torch.float32 and rows < 100_000 and width % 128 == 0
    tensor = from_dlpack(x, assumed_align=16).mark_compact_shape_dynamic(mode=0)
    launch(tensor, "unguarded")
    launch(tensor, "guarded")
    assert rows % 4 == 0
    launch(tensor, "whole tiles")
