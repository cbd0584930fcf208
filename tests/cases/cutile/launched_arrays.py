from typing import Annotated

import torch
from cuda import tile as ct

ConstInt = ct.Constant[int]
ROWS, WIDTH = 70_000, 32_768


@ct.kernel(occupancy=2)
def rows(x, out, TILE: ConstInt):
    row = ct.bid(0)
    one = x.slice(0, row, row + 1)
    left = x.slice(-1, 0, 64)  # value: (?,64):(?,1)
    beyond = out.slice(0, row, row + 2)  # expect: invalid-slice
    if row + 2 <= out.shape[0]:
        guarded = out.slice(0, row, row + 2)
    unsigned = out.slice(0, ct.astype(row, ct.uint32), 4)  # expect: invalid-slice
    from_the_end = out.slice(0, -2, 4)  # expect: invalid-slice
    empty_at_the_end = left.slice(1, 64, 64)  # expect: invalid-slice
    empty_inside = left.slice(1, 63, 63)
    hanging_over = ct.load(out, (ct.num_tiles(out, 0, (TILE,)) - 1,), shape=(TILE,))
    outside = ct.load(out, (row,), shape=(TILE,))  # expect: out-of-bounds
    flat = ct.load(x, (0,), shape=(TILE,))  # expect: shape-mismatch


@ct.kernel
def wide_rows(x: Annotated[ct.Array, ct.ArrayAnnotation(index_dtype=ct.int64)], y):
    row = ct.bid(0)
    one = x.slice(0, row, row + 1)
    other = y.slice(0, row.astype(ct.int64), row + 1)


@ct.kernel
def lanes(flat: ct.IndexedWithInt64, small, width: int):
    columns = ct.arange(128, dtype=ct.int32)
    ct.gather(flat, ct.bid(0) * width + columns)  # expect: index-overflow
    ct.gather(small, columns)
    ct.gather(small, columns, check_bounds=False)  # expect: out-of-bounds
    ct.gather(small, columns, mask=columns < 100, check_bounds=False)


stream = torch.cuda.current_stream()
x = torch.empty((ROWS, WIDTH), dtype=torch.int8, device="cuda")
out = torch.empty(ROWS, device="cuda")
ct.launch(stream, (ROWS,), rows, (x, out, 64))
ct.launch(stream, (ROWS,), wide_rows, (x, x))
ct.launch(stream, (ROWS,), lanes, (x.view(-1), out[:100], WIDTH))
ct.launch(stream, (1,), lanes, (x.view(-1), x.view(-1), WIDTH))  # expect: toolchain-rejects
