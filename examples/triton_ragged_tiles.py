"""Doubles a matrix of 20 x 28 in tiles of 8 x 8.

The load masks both axes, and the store only the rows. So the tiles at the right edge write into the next row, and
the last one past the end. `stridewise draw --view programs` shows which lanes do.
"""

import torch
import triton
import triton.language as tl


@triton.jit
def double(x_ptr, out_ptr, height, width, TILE: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    sources = x_ptr + rows * width + columns
    x = tl.load(sources, mask=(rows < height) & (columns < width))
    tl.store(out_ptr + rows * width + columns, 2 * x, mask=rows < height)


if __name__ == "__main__":
    x = torch.ones((20, 28), device="cuda")
    double[(triton.cdiv(20, 8), triton.cdiv(28, 8))](x, torch.empty_like(x), *x.shape, TILE=8)
