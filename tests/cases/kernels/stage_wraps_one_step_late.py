# The stage is chosen in a loop that is too long to unroll, and wraps round only after it has passed the last.
import cutlass
import cutlass.cute as cute
from cutlass.cute.runtime import make_fake_compact_tensor


@cute.kernel
def ring(x: cute.Tensor, last: cutlass.Constexpr):
    thread, _, _ = cute.arch.thread_idx()
    stages = cutlass.utils.SmemAllocator().allocate_tensor(cutlass.Float32, cute.make_layout((32, 3)), 16)
    reading, writing = cutlass.Int32(0), cutlass.Int32(2)
    for k in range(100):
        stage = stages[None, writing]
        stage[thread] = x[thread, k]  # expect: out-of-bounds
        writing = reading
        reading = 0 if reading == last else reading + 1


@cute.jit
def main(x: cute.Tensor):
    ring(x, 2).launch(grid=[1, 1, 1], block=[32, 1, 1])
    ring(x, 3).launch(grid=[1, 1, 1], block=[32, 1, 1])


cute.compile(main, make_fake_compact_tensor(cutlass.Float32, (32, 100)))
