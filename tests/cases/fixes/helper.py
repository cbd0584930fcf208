# The helper also makes a static extent, so the cast goes at the call.
from cutlass import cute, Float16, Int32
from cutlass.cute.runtime import make_fake_compact_tensor as fake

def mul(a, b):
    return a * b  # expect: index-overflow

@cute.kernel
def k(x: cute.Tensor):
    row, _, _ = cute.arch.block_idx()
    t, _, _ = cute.arch.thread_idx()
    r = cute.make_rmem_tensor(cute.make_layout(mul(2, 4)), Float16)
    r.fill(0)
    cute.make_tensor(x.iterator + mul(row, 128), cute.make_layout(128))[t] = r[0]

@cute.jit
def go(x: cute.Tensor):
    k(x).launch(grid=[x.shape[0], 1, 1], block=[128, 1, 1])

cute.compile(go, fake(Float16, (20000000, 128), stride_order=(1, 0)))
