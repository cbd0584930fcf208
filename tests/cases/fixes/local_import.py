# An import inside another function is of no use to the kernel.
from cutlass import cute, Float16, Int32
from cutlass.cute.runtime import make_fake_compact_tensor as fake

def version():
    import cutlass
    return cutlass.__version__

@cute.kernel
def k(x: cute.Tensor):
    row, _, _ = cute.arch.block_idx()
    t, _, _ = cute.arch.thread_idx()
    x[row, t] = Float16(0)  # expect: index-overflow

@cute.jit
def go(x: cute.Tensor):
    k(x).launch(grid=[x.shape[0], 1, 1], block=[128, 1, 1])

cute.compile(go, fake(Float16, (20000000, 128), stride_order=(1, 0)))
