# How sizes reach a kernel in programs: through models, tests, caches of compiled functions and defaults.
from collections import namedtuple
from itertools import accumulate

import cutlass.cute as cute
import pytest
import torch
from cutlass.cute.runtime import from_dlpack


@cute.jit
def from_function(x):
    seen = x  # value: (6,8):(8,1)


class Scale(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        from_function(from_dlpack(x))


class Layer(torch.nn.Module):
    def __init__(self, rows):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.empty(rows, 8))

    def forward(self):
        Scale.apply(self.weight)


Layer(6).to("cuda").eval()()


@cute.jit
def from_test(x):
    largest = x  # value: (512,16):(16,1)
    first = x  # value: (4,2):(2,1)


@pytest.mark.parametrize("columns", [2, pytest.param(16, id="wide"), 8])
@pytest.mark.skipif(not torch.cuda.is_bf16_supported(), reason="needs a GPU")
@pytest.mark.parametrize("rows, dtype", [(4, torch.float16), (512, torch.float32), (64, torch.float16)])
def test_sizes(rows, columns, dtype):
    from_test(from_dlpack(torch.zeros(rows, columns, dtype=dtype)))


@cute.kernel
def by_row(x):
    row = x[cute.arch.block_idx()[0], None]  # expect: index-overflow


@cute.jit
def from_cache(x, rows):
    by_row(x).launch(grid=[rows, 1, 1], block=[128, 1, 1])


compiled = {}
for count in (16, 256, 4096, 65536, 200000):
    tensor = from_dlpack(torch.zeros(count, 12288)).mark_compact_shape_dynamic(0)
    if "kernel" not in compiled:
        compiled["kernel"] = cute.compile(from_cache, tensor, count)
    compiled["kernel"](x=tensor, rows=count)


class Settings:
    WARPS = 4

    def __init__(self, warps=WARPS):
        self.warps = warps

    def grid(other: "Grid"):
        return other.grid()


@cute.jit
def from_defaults():
    warps = cute.make_layout(Settings().warps)  # value: 4:1
    getters = [lambda size=size: size for size in (2, 4)]
    early = cute.make_layout(getters[0]())  # value: 2:1
    named = cute.make_layout(namedtuple("Tile", "m n")(4, n=8).n)  # value: 8:1
    sums = cute.make_layout(tuple(accumulate((2, 3, 4))))  # value: (2,5,9):(1,2,10)


from_defaults()
