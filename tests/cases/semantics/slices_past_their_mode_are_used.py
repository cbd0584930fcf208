# A slice one step ahead is only wrong once it is used, even if it lands inside the allocation.
import cutlass
import cutlass.cute as cute
from cutlass.memory import SmemAllocator


@cute.kernel
def stages():
    thread, _, _ = cute.arch.thread_idx()
    tile = SmemAllocator().allocate_tensor(cutlass.Float32, cute.make_layout((4, 2, 32)), 16)
    for stage in cutlass.range_constexpr(2):
        ahead = tile[None, stage + 1, 0]
        if cutlass.const_expr(stage + 1 < 2):
            ahead.fill(0)
    for stage in cutlass.range_constexpr(3):
        tile[None, stage, 0].fill(0)  # expect: out-of-bounds
    for stage in range(3):
        part = cute.slice_(tile, (None, stage, 0))
        part[0] = cutlass.Float32(0)  # expect: out-of-bounds
    for stage in range(3):
        part = tile[None, stage, thread % 4]
        if stage < 2:
            part.fill(0)
    held = cute.make_rmem_tensor(4, cutlass.Float32)
    cute.autovec_copy(tile[None, thread % 3, 0], held)  # expect: out-of-bounds


@cute.jit
def main():
    stages().launch(grid=[1, 1, 1], block=[32, 1, 1])


cute.compile(main)
