# A fixed grid shares out the rows, so their count both bounds the loop and scales the program's index.
import torch
import triton
import triton.language as tl


@triton.jit
def double_rows(x, rows, width, each, BLOCK: tl.constexpr):
    program, columns = tl.program_id(0), tl.arange(0, BLOCK)
    for row in range(program * each, tl.minimum((program + 1) * each, rows)):
        at = x + row * width + columns  # expect: index-overflow
        tl.store(at, 2 * tl.load(at, mask=columns < width), mask=columns < width)


def double(x: torch.Tensor):
    rows, width = x.shape
    assert x.is_contiguous()
    double_rows[(132,)](x, rows, width, triton.cdiv(rows, 132), BLOCK=triton.next_power_of_2(width))
