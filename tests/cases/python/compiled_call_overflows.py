# The sizes that overflow appear only where the compiled function is called.
import torch

import cutlass
import cutlass.cute as cute
from cutlass.cute.runtime import make_fake_compact_tensor


def clearing(widen):
    @cute.kernel
    def clear(x: cute.Tensor):
        row, _, _ = cute.arch.block_idx()
        if cutlass.const_expr(widen):
            x[cutlass.Int64(row), 0] = cutlass.Float16(0)
        else:
            x[row, 0] = cutlass.Float16(0)  # expect: index-overflow

    @cute.jit
    def launch(x: cute.Tensor):
        clear(x).launch(grid=[x.shape[0], 1, 1], block=[1, 1, 1])

    rows = make_fake_compact_tensor(cutlass.Float16, (cute.sym_int(), 4096), stride_order=(1, 0))
    return cute.compile(launch, rows, options="--enable-tvm-ffi")


table = torch.empty(2_000_000, 4096, dtype=torch.float16, device="cuda")
clearing(widen=True)(table)
clearing(widen=False)(table)
