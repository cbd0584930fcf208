# The test of the size bounds the offsets, though the way from the size to the grid is not followed.
import math

import triton
import triton.language as tl


@triton.jit
def clear(x_ptr, rows, groups, EACH: tl.constexpr, IS_WIDE: tl.constexpr):
    program = tl.program_id(0)
    if IS_WIDE:
        program = program.to(tl.int64)
    offsets = program * (EACH * 32) + tl.arange(0, 32)
    tl.store(x_ptr + offsets, 0, mask=offsets // 32 // groups < rows)


@triton.jit
def clear_narrowly(x_ptr, rows, groups, EACH: tl.constexpr):
    offsets = tl.program_id(0) * (EACH * 32) + tl.arange(0, 32)  # expect: index-overflow
    tl.store(x_ptr + offsets, 0, mask=offsets // 32 // groups < rows)


def run(x):
    rows, columns = x.shape
    assert x.is_contiguous()
    programs, groups = math.ceil(math.sqrt(rows * columns)), math.ceil(columns / 32)
    each = math.ceil(rows * groups / programs)
    clear[(programs,)](x, rows, groups, EACH=each, IS_WIDE=rows * columns > 2**31 - 1)
    clear_narrowly[(programs,)](x, rows, groups, EACH=each)
