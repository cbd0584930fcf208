# A tile that hangs over the end is undefined there, unless the load says otherwise.
import cuda.tile as ct
import torch


@ct.kernel
def undefined(A, B, C, TILE: ct.Constant[int]):
    total = ct.zeros((TILE, TILE), dtype=ct.float32)
    for k in range(ct.cdiv(A.shape[1], TILE)):
        a = ct.load(A, index=(ct.bid(0), k), shape=(TILE, TILE))
        b = ct.load(B, index=(k, ct.bid(1)), shape=(TILE, TILE), padding_mode=ct.PaddingMode.ZERO)
        total = ct.mma(a, b, total)  # expect: missing-mask
    ct.store(C, index=(ct.bid(0), ct.bid(1)), tile=total)


@ct.kernel
def whole_depth(A, B, C, TILE: ct.Constant[int]):
    total = ct.zeros((TILE, TILE), dtype=ct.float32)
    for k in range(ct.cdiv(A.shape[1], TILE)):
        a = ct.load(A, index=(ct.bid(0), k), shape=(TILE, TILE))
        b = ct.load(B, index=(k, ct.bid(1)), shape=(TILE, TILE))
        total = ct.mma(a, b, total)
    ct.store(C, index=(ct.bid(0), ct.bid(1)), tile=total)


def multiply(a, b, c):
    grid = (ct.cdiv(c.shape[0], 64), 4, 1)
    ct.launch(torch.cuda.current_stream(), grid, undefined, (a, b, c, 64))


def multiply_whole_tiles(a, b, c):
    assert a.shape[1] % 64 == 0
    grid = (ct.cdiv(c.shape[0], 64), 4, 1)
    ct.launch(torch.cuda.current_stream(), grid, whole_depth, (a, b, c, 64))
