"""Scales each row of the logits of 16,400 tokens over a vocabulary of 131,072.

The program's index and the stride both arrive as 32-bit integers, so their product wraps from row 16,384 on, and
those rows are written 4 GiB before the tensor. `stridewise check --fix` widens the row.
"""

import torch
import triton
import triton.language as tl


@triton.jit
def scale_rows(x_ptr, row_stride, width, factor, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    x_ptr += row * row_stride
    for start in range(0, width, BLOCK):
        columns = start + tl.arange(0, BLOCK)
        x = tl.load(x_ptr + columns, mask=columns < width)
        tl.store(x_ptr + columns, x * factor, mask=columns < width)


if __name__ == "__main__":
    logits = torch.ones((16_400, 131_072), dtype=torch.bfloat16, device="cuda")
    scale_rows[(logits.shape[0],)](logits, logits.stride(0), logits.shape[1], 0.5, BLOCK=4096)
