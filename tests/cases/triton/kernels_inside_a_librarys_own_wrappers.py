import torch
import triton
import triton.language as tl
from triton.language.core import _aggregate as aggregate


class Cached(triton.KernelInterface):
    def __init__(self, fn):
        self.fn = fn


class ByGrid:
    def __init__(self, fn):
        self.fn = fn


@Cached
@triton.jit
def cached(x_ptr):
    tl.store(x_ptr + tl.arange(0, 32), 0)  # expect: out-of-bounds


@ByGrid
@triton.jit
def never_launched(x_ptr):
    tl.store(x_ptr + tl.arange(0, 24), 0)  # hint: toolchain-rejects


# Python runs these two, so what they assign stays a constexpr.
@triton.constexpr_function
def doubled(width):
    twice = 2 * width
    return twice


@aggregate
class Sizes:
    half: tl.constexpr

    def __init__(self, width):
        self.half = width // 2


@triton.jit
def by_constants(x_ptr):
    tl.store(x_ptr + tl.arange(0, doubled(8)), 0)
    tl.store(x_ptr + tl.arange(0, Sizes(32).half), 0)


def matrix(x):
    rows, columns = x.shape
    by_constants[(1,)](x)


def run():
    x = torch.empty(16, device="cuda")
    cached[(1,)](x)
    by_constants[(1,)](x)
    matrix(torch.empty(4, device="cuda"))
