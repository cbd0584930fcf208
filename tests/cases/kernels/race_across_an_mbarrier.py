# One warp fills a tile and another reads it. An arrival orders nothing by itself, and a barrier has to be made first.
import cutlass
import cutlass.cute as cute
from cutlass import utils
from cutlass.cute.runtime import make_fake_compact_tensor


@cute.kernel
def hand_over(x: cute.Tensor, how: cutlass.Constexpr):
    memory = utils.SmemAllocator()
    full, empty = memory.allocate_array(cutlass.Int64, 1), memory.allocate_array(cutlass.Int64, 1)
    tile = memory.allocate_tensor(cutlass.Float32, cute.make_layout(32), 16)
    thread, _, _ = cute.arch.thread_idx()
    if thread == 0:
        cute.arch.mbarrier_init(full, 32)
        cute.arch.mbarrier_init(empty, 32)
    if cutlass.const_expr(how != "not made yet"):
        cute.arch.barrier()
    if thread >= 32:
        if cutlass.const_expr(how == "right"):
            cute.arch.mbarrier_wait(full, 0)
            x[thread] = tile[thread - 32]
        elif cutlass.const_expr(how == "not made yet"):
            cute.arch.mbarrier_wait(full, 0)  # expect: data-race
        else:
            x[thread] = tile[thread - 32]  # expect: data-race
        cute.arch.mbarrier_arrive(empty)
    else:
        if cutlass.const_expr(how != "not made yet"):
            cute.arch.mbarrier_wait(empty, 1)
        tile[thread] = x[thread]
        cute.arch.mbarrier_arrive(full)


@cute.jit
def main(x: cute.Tensor):
    for how in ("right", "not made yet", "no wait"):
        hand_over(x, how).launch(grid=[1, 1, 1], block=[64, 1, 1])


cute.compile(main, make_fake_compact_tensor(cutlass.Float32, (64,)))
