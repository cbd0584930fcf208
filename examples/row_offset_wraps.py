"""Clears one row of an embedding table that holds a little over 2^31 values.

The row is an Int32 and the stride is static, so the DSL multiplies them in 32 bits, and the last
row is written 4 GiB before the table. `stridewise check --fix` widens the row.
"""

import cutlass
import cutlass.cute as cute
from cutlass.cute.runtime import make_fake_compact_tensor

ROWS, WIDTH = 2**24 + 1, 128


@cute.kernel
def clear_row(table: cute.Tensor, row: cutlass.Int32):
    lane, _, _ = cute.arch.thread_idx()
    from_row = cute.domain_offset((row, 0), table)
    from_row[0, lane] = cutlass.BFloat16(0.0)


@cute.jit
def launch(table: cute.Tensor, row: cutlass.Int32):
    clear_row(table, row).launch(grid=[1, 1, 1], block=[WIDTH, 1, 1])


if __name__ == "__main__":
    table = make_fake_compact_tensor(cutlass.BFloat16, (ROWS, WIDTH), stride_order=(1, 0))
    cute.compile(launch, table, cutlass.Int32(ROWS - 1))
