import torch
import triton
import triton.language as tl


@triton.jit
def product(a_ptr, b_ptr, steps):
    offsets = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    total = tl.zeros((32, 32), dtype=tl.int32)
    for _ in range(steps):
        total += tl.dot(tl.load(a_ptr + offsets), tl.load(b_ptr + offsets))


@triton.jit
def count_nans(x_ptr):
    x = elsewhere(tl.load(x_ptr + tl.arange(0, 32)))
    tl.store(x_ptr, tl.sum((x != x).to(tl.int32)))


@triton.jit
def first_column_stores(out_ptr, x_ptr):
    row, column = tl.program_id(0), tl.program_id(1)
    for _ in range(0, tl.where(column == 0, 1, 0)):
        tl.store(out_ptr + row, tl.load(x_ptr + row * 8 + column))


def reshaped():
    x, out = torch.empty(64, device="cuda"), torch.empty(1, device="cuda")
    out.resize_(8)
    first_column_stores[(8, 8)](out, x)
    first_column_stores[(8, 8)](torch.empty(8, device="cuda"), x)
