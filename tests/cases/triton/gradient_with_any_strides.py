import torch
import triton
import triton.language as tl


@triton.jit
def unchecked(dy, dx, n, BLOCK: tl.constexpr):
    i = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    tl.store(dx + i, 2 * tl.load(dy + i, mask=i < n), mask=i < n)  # expect: assumed-contiguous


class Unchecked(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x: torch.Tensor):
        return 2 * x

    @staticmethod
    def backward(ctx, dy):
        dx = torch.empty(dy.shape, dtype=dy.dtype, device=dy.device)
        unchecked[(triton.cdiv(dy.numel(), 1024),)](dy, dx, dy.numel(), 1024)
        return dx


@triton.jit
def copied(dy, dx, n, BLOCK: tl.constexpr):
    i = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    tl.store(dx + i, 2 * tl.load(dy + i, mask=i < n), mask=i < n)


class Copied(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x: torch.Tensor):
        return 2 * x

    @staticmethod
    def backward(ctx, dy):
        dy = dy.contiguous()
        dx = torch.empty(dy.shape, dtype=dy.dtype, device=dy.device)
        copied[(triton.cdiv(dy.numel(), 1024),)](dy, dx, dy.numel(), 1024)
        return dx


@triton.jit
def checked(dy, dx, n, BLOCK: tl.constexpr):
    i = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    tl.store(dx + i, 2 * tl.load(dy + i, mask=i < n), mask=i < n)


class Checked(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x: torch.Tensor):
        return 2 * x

    @staticmethod
    def backward(ctx, dy):
        assert dy.is_contiguous()
        dx = torch.empty(dy.shape, dtype=dy.dtype, device=dy.device)
        checked[(triton.cdiv(dy.numel(), 1024),)](dy, dx, dy.numel(), 1024)
        return dx
