import cutlass
import cutlass.cute as cute
import torch
from cutlass.utils import WorkTileInfo


class Work(WorkTileInfo):
    pass


def chunks(width):
    count = 1
    while count * 2 <= width:
        count *= 2
    return count


@cute.kernel
def kernel(width: cutlass.Constexpr):
    block, _, _ = cute.arch.block_idx()
    work = Work((block, 0, 0), True)
    tiles = cute.make_layout(work.tile_idx[0])  # value: ?:1
    # The interpreter runs this loop, so its result is no run-time value to refuse.
    for _ in cutlass.range_constexpr(chunks(width)):
        pass


@cute.jit
def launch(width: cutlass.Constexpr):
    kernel(width).launch(grid=(4, 1, 1), block=(32, 1, 1))


def public(x: torch.Tensor):
    launch(x.shape[1])
