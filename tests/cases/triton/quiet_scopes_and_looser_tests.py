# Right kernels that look wrong at first sight.
import torch
import triton
import triton.language as tl


@triton.jit
def two_loops(x, n):
    lanes = tl.arange(0, 16)
    for i in range(n):
        value = tl.zeros([16, 16], tl.float32)
    # The first loop's variable has ended with it.
    for i in range(n):
        value = tl.load(x + lanes)
    if tl.program_id(0) > 0:
        part = tl.zeros([16, 16], tl.float32)
        for i in range(n.to(tl.int64)):
            pass
    for i in range(n):
        part = tl.load(x + lanes)


@triton.jit
def biased(x, bias, H, D, BD: tl.constexpr):
    head, lanes = tl.program_id(0).to(tl.int64), tl.arange(0, BD)
    row = tl.load(x + head * D + lanes, mask=lanes < D)
    # Lanes may run into the next head, since they are not stored.
    place = head * D + lanes
    tl.store(x + head * D + lanes, row + tl.load(bias + place, mask=place < H * D), mask=lanes < D)


@triton.jit
def first_columns(x, out, T, COLUMNS: tl.constexpr):
    row, columns = tl.program_id(0).to(tl.int64), tl.arange(0, 16)
    tl.store(out + row * COLUMNS + columns, tl.load(x + row), mask=columns < COLUMNS)


def run(x, bias):
    assert x.is_contiguous() and bias.is_contiguous()
    H, D = x.shape
    assert H <= 1024 and D <= 1024
    two_loops[(1,)](torch.ones(16, device="cuda"), H)
    biased[(H,)](x, bias, H, D, BD=triton.next_power_of_2(D))
    first_columns[(H,)](x, torch.empty((H, 64), device="cuda"), H, COLUMNS=64)
