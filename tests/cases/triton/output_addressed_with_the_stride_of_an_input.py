import torch
import triton
import triton.language as tl


@triton.jit
def one_stride(x, y, stride, n, BLOCK: tl.constexpr):
    row, columns = tl.program_id(0).to(tl.int64), tl.arange(0, BLOCK)
    values = tl.load(x + row * stride + columns, mask=columns < n)
    tl.store(y + row * stride + columns, values, mask=columns < n)  # expect: assumed-contiguous


@triton.jit
def own_strides(x, y, x_stride, y_stride, n, BLOCK: tl.constexpr):
    row, columns = tl.program_id(0).to(tl.int64), tl.arange(0, BLOCK)
    values = tl.load(x + row * x_stride + columns, mask=columns < n)
    tl.store(y + row * y_stride + columns, values, mask=columns < n)


def shares_a_stride(x: torch.Tensor):
    rows, n = x.shape
    assert x.stride(1) == 1
    y = torch.empty((rows, n), dtype=x.dtype, device=x.device)
    one_stride[(rows,)](x, y, x.stride(0), n, BLOCK=triton.next_power_of_2(n))
    return y


def passes_both(x: torch.Tensor):
    rows, n = x.shape
    assert x.stride(1) == 1
    y = torch.empty((rows, n), dtype=x.dtype, device=x.device)
    own_strides[(rows,)](x, y, x.stride(0), y.stride(0), n, BLOCK=triton.next_power_of_2(n))
    return y
