# A variable must have one type on both sides of a compiled branch.
from cutlass import cute, Float16, Int32
from cutlass.cute.runtime import make_fake_compact_tensor as fake

@cute.kernel
def k(x: cute.Tensor):
    row, _, _ = cute.arch.block_idx()
    t, _, _ = cute.arch.thread_idx()
    o = Int32(0)
    if t < 64:
        o = row * 128  # expect: index-overflow
    cute.make_tensor(x.iterator + o, cute.make_layout(128))[t] = Float16(0)

@cute.jit
def go(x: cute.Tensor):
    k(x).launch(grid=[x.shape[0], 1, 1], block=[128, 1, 1])

cute.compile(go, fake(Float16, (20000000, 128), stride_order=(1, 0)))
