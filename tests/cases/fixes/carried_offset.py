# In Triton a variable keeps its type round a loop and across a branch, and an argument of 1 is a constexpr.
import torch
import triton
import triton.language as tl


@triton.jit
def stepped(x_ptr, stride, height):
    offset = 0
    for row in range(height):
        tl.store(x_ptr + offset, 0.0)
        offset += stride  # expect: index-overflow


@triton.jit
def started(x_ptr, stride, width):
    offset = tl.program_id(0) * stride  # expect: index-overflow
    for column in range(width):
        tl.store(x_ptr + offset, 0.0)
        offset += 1


@triton.jit
def assigned(x_ptr, stride, height):
    offset = 0
    for row in range(height):
        offset = row * stride  # expect: index-overflow
        tl.store(x_ptr + offset, 0.0)


@triton.jit
def chosen(x_ptr, stride):
    offset = 0
    if tl.program_id(0) > 0:
        offset = tl.program_id(0) * stride  # expect: index-overflow
    tl.store(x_ptr + offset, 0.0)


@triton.jit
def strided(x_ptr, row_stride, column_stride):
    offsets = row_stride * tl.program_id(0) + column_stride * tl.arange(0, 64)  # expect: index-overflow  # hint: index-overflow
    tl.store(x_ptr + offsets, 0.0)


x = torch.empty((20_000, 131_072), dtype=torch.float16, device="cuda")
stepped[(1,)](x, x.stride(0), x.shape[0])
started[(x.shape[0],)](x, x.stride(0), x.shape[1])
assigned[(1,)](x, x.stride(0), x.shape[0])
chosen[(x.shape[0],)](x, x.stride(0))
strided[(x.shape[0],)](x, x.stride(0), x.stride(1))
strided[(64,)](x, x.stride(1), x.stride(0))
