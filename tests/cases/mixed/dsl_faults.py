# One fault of each kind that a DSL function can hold.
import cutlass
import cutlass.cute as cute
from cutlass.cute.runtime import make_fake_tensor
import cutlass.utils as utils

@cute.jit
def main(n: cutlass.Int32):
    t = cute.make_rmem_tensor((4, 8), cutlass.Float32)
    t[4, 0] = 1.0  # expect: out-of-bounds
    t[3, 7] = 1.0
    for i in cutlass.range_constexpr(33):
        t[i] = 0.0  # expect: out-of-bounds
    bad = t[None, None, 0]  # expect: shape-mismatch
    bad2 = cute.make_layout((4, 8), stride=(1, 4, 32))  # expect: shape-mismatch
    a = cute.make_layout((6, 4), stride=(1, 8))
    d = cute.logical_divide(a, cute.make_layout(4))  # expect: inadmissible-composition
    p = cute.logical_product(cute.make_layout((2, 2), stride=(1, 1)), cute.make_layout(3))  # expect: inadmissible-complement
    u = cute.make_rmem_tensor((4, 4), cutlass.Float32)
    cute.autovec_copy(t, u)  # expect: shape-mismatch
    li = cute.left_inverse(cute.make_layout((4, 4), stride=(1, 2)))  # expect: inadmissible-inverse
    big = cute.make_tensor(t.iterator, cute.make_layout((4, 8), stride=(1, 5)))  # expect: allocation-too-small
    ok = cute.zipped_divide(cute.make_layout((100, 70)), (32, 16))

@cute.kernel
def k():
    s = utils.SmemAllocator()
    a = s.allocate_tensor(cutlass.Float32, cute.make_layout((256, 256)), 16)  # expect: shared-memory-limit

@cute.kernel
def k2():
    t, _, _ = cute.arch.thread_idx()
    s = utils.SmemAllocator()
    a = s.allocate_tensor(cutlass.Float32, cute.make_layout(64), 16)
    a[t] = 0.0  # expect: out-of-bounds
    if t < 64:
        a[t] = 0.0
    a[t % 64] = 0.0
    w = cute.arch.warp_idx()
    a[w] = 1.0
    if w == 0:
        a[t] = 1.0

@cute.jit
def go():
    k().launch(grid=[1,1,1], block=[32,1,1])
    k2().launch(grid=[1,1,1], block=[128,1,1])

cute.compile(main, cutlass.Int32(4))
cute.compile(go)
