# `square` takes any tensor, though its only call in the file passes one of which nothing is known.
import triton
import triton.language as tl
from elsewhere import project


@triton.jit
def square_kernel(x_ptr, BLOCK: tl.constexpr):
    offsets = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x_ptr + offsets, 0)  # expect: out-of-bounds


def square(x):
    x = x.contiguous()
    square_kernel[(triton.cdiv(x.numel(), 1024),)](x, BLOCK=1024)


def layer():
    square(project())
