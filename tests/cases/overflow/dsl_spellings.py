# Ways in which a DSL kernel reaches past 2^31 elements, each beside a spelling that is safe.
import torch
import cutlass
import cutlass.cute as cute
from cutlass import Int32, Int64, Uint32
from cutlass.cute.runtime import from_dlpack


@cute.kernel
def paged(cache: cute.Tensor, table: cute.Tensor):
    b, _, _ = cute.arch.block_idx()
    page = table[b]
    mine = cache[page, None, None]  # expect: index-overflow
    fine = cache[Int64(page), None, None]
    also = cache[page.to(Int64), None, None]
    un = cache[Uint32(page), None, None]  # expect: index-overflow
    p = cache.iterator + page * 65536  # expect: index-overflow
    q = cache.iterator + Int64(page) * 65536


@cute.kernel
def flat(x: cute.Tensor):
    b, _, _ = cute.arch.block_idx()
    t, _, _ = cute.arch.thread_idx()
    d, _, _ = cute.arch.block_dim()
    i = b * d + t  # expect: index-overflow
    x[i] = cutlass.Int8(1)
    late = x.iterator + Int64(b * 1024)  # expect: index-overflow
    j = Int64(b) * d + t
    x[j] = cutlass.Int8(1)


@cute.kernel
def looped(x: cute.Tensor):
    t, _, _ = cute.arch.thread_idx()
    for r in range(x.shape[0]):
        x[r, t] = cutlass.Float16(0)  # expect: index-overflow
    for r in cutlass.range(1000):
        x[r, t] = cutlass.Float16(0)
    b, _, _ = cute.arch.block_idx()
    if b < 100:
        x[b, t] = cutlass.Float16(0)
    if b >= 100:
        return
    x[b, t] = cutlass.Float16(0)


@cute.kernel
def tiles(g: cute.Tensor, h: cute.Tensor):
    b, _, _ = cute.arch.block_idx()
    blk = g[((None, None), b)]  # expect: index-overflow
    o = cute.crd2idx((b, 0), h.layout)  # expect: index-overflow
    same_cause = h.iterator + o
    w = cute.make_tensor(h.iterator, cute.make_layout(h.shape, stride=(Int64(16384), 1)))
    y = w[b, None]  # expect: index-overflow


@cute.jit
def main(cache, table, x, m):
    paged(cache, table).launch(grid=[8, 1, 1], block=[128, 1, 1])
    flat(x).launch(grid=[cute.ceil_div(cute.size(x), 1024), 1, 1], block=[1024, 1, 1])
    looped(m).launch(grid=[m.shape[0], 1, 1], block=[128, 1, 1])
    g = cute.zipped_divide(m, (16, 128))
    tiles(g, m).launch(grid=[cute.size(g, mode=[1]), 1, 1], block=[128, 1, 1])


cache = from_dlpack(torch.empty(40000, 512, 128, dtype=torch.float16, device="cuda"))
table = from_dlpack(torch.zeros(8, dtype=torch.int32, device="cuda"))
x = from_dlpack(torch.empty(3 * 2**30, dtype=torch.int8, device="cuda"))
m = from_dlpack(torch.empty(200000, 16384, dtype=torch.float16, device="cuda"))
cute.compile(main, cache, table, x, m)
