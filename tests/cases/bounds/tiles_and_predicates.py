import torch, cutlass, cutlass.cute as cute
from cutlass.cute.runtime import from_dlpack
from scheduler import on_first_warps
@on_first_warps
@cute.jit
def scheduled(g, t):
    g[t, 0] = 0.0
@cute.kernel
def kernel(g: cute.Tensor):
    t, _, _ = cute.arch.thread_idx()
    g[t, 0] = 0.0  # expect: out-of-bounds
    scheduled(g, t)
    if t < g.shape[0]:
        g[t, 0] = 0.0
    big = cute.make_tensor(g.iterator, cute.make_layout((100, 16)))  # expect: allocation-too-small
    r = cute.make_rmem_tensor((4, 2), cutlass.Float32)
    for i in cutlass.range_constexpr(9):
        r[i] = 0.0  # expect: out-of-bounds
    row = g[100, None]  # expect: out-of-bounds
    c = cute.make_identity_tensor(g.shape)
    tile = cute.local_tile(g, (64, 8), (1, 0))
    ct = cute.local_tile(c, (64, 8), (1, 0))
    if cute.elem_less(ct[t % 64, 0], g.shape):
        tile[t % 64, 0] = 0.0
    tile[t % 64, 0] = 0.0  # expect: out-of-bounds
    far = cute.local_tile(g, (64, 8), (2, 0))  # expect: out-of-bounds
@cute.jit
def start(g):
    kernel(g).launch(grid=[1,1,1], block=[128,1,1])
start(from_dlpack(torch.zeros(100, 8, device="cuda")))
