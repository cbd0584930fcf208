# Wrappers that are right for round, short and contiguous tensors only.
import torch
import triton
import triton.language as tl


@triton.jit
def double_rows(x, y, N, BLOCK: tl.constexpr):
    row, lanes = tl.program_id(0).to(tl.int64), tl.arange(0, BLOCK)
    values = tl.load(x + row * N + lanes, mask=lanes < N)  # expect: assumed-contiguous
    tl.store(y + row * N + lanes, 2 * values, mask=lanes < N)  # expect: incomplete-coverage


def with_a_capped_block(x):
    x = x.contiguous()
    M, N = x.shape
    y = torch.empty_like(x)
    double_rows[(M,)](x, y, N, BLOCK=min(4096, triton.next_power_of_2(N)))


def with_any_strides(x):
    M, N = x.shape
    double_rows[(M,)](x, torch.empty((M, N), device=x.device), N, BLOCK=triton.next_power_of_2(N))


@triton.jit
def double_all(x, y, BLOCK: tl.constexpr):
    offsets = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + offsets, 2 * tl.load(x + offsets))  # expect: incomplete-coverage


def with_a_grid_rounded_down(x):
    x = x.contiguous()
    double_all[(x.numel() // 1024,)](x, torch.empty_like(x), BLOCK=1024)


def with_a_check(x):
    x = x.contiguous()
    assert x.numel() % 1024 == 0
    double_all[(x.numel() // 1024,)](x, torch.empty_like(x), BLOCK=1024)
