# Nothing calls these functions. What they do with a parameter shows that it is a tensor, and of which kind.
import cutlass
import cutlass.cute as cute
import torch
from cutlass.cute.runtime import from_dlpack

TYPES = {torch.float16: cutlass.Float16, torch.float32: cutlass.Float32}


@cute.jit
def unpacked(x: cute.Tensor):
    whole = x  # value: (?,?,?):(?{i64},?{i64},1)


def rank_from_unpacking(x):
    x = x.contiguous()
    batch, rows, width = x.shape
    unpacked(from_dlpack(x).mark_layout_dynamic())


@cute.jit
def spread(k: cute.Tensor, v: cute.Tensor):
    keys = k  # value: (?,?,?,?):(?{i64},?{i64},?{i64},1)
    values = v  # value: (?,?,?,?):(?{i64},?{i64},?{i64},1)


def rank_from_a_spread_and_an_equal_shape(k: torch.Tensor, v: torch.Tensor):
    batch, time, heads, key_dim, value_dim = *k.shape, v.shape[-1]
    assert v.shape == k.shape and k.is_contiguous()
    if v.stride(-1) != 1:
        v = v.contiguous()
    spread(from_dlpack(k).mark_layout_dynamic(), from_dlpack(v).mark_layout_dynamic())


@cute.jit
def tiled(width: cutlass.Constexpr, element: cutlass.Constexpr):
    tile = cute.make_layout((128 // element.width, width))  # value: (8,64):(1,8)  # value: (4,128):(1,4)


def check_width(width):
    if width != 64 and width != 128:
        raise ValueError("no kernel for this width")


def each_value_that_is_accepted(x):
    assert x.dim() == 2
    check_width(x.size(1))
    tiled(x.shape[-1], TYPES[x.dtype])


@cute.jit
def biased(bias):
    rank = cute.make_layout(1 if cutlass.const_expr(bias is None) else 2)  # value: 1:0  # value: 2:1


def with_and_without_an_optional_tensor(x: torch.Tensor, bias: torch.Tensor | None = None):
    biased(bias)


@cute.jit
def fixed(width: cutlass.Constexpr):
    row = cute.make_layout(width)  # value: 96:1


def a_size_that_is_asserted(x):
    rows, width = x.shape
    assert width == 96
    fixed(width)
