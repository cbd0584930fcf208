# A decorator that is not understood may hand its function to only some warps.
import cutlass
import cutlass.cute as cute
from cutlass.cute.runtime import make_fake_compact_tensor
from cutlass.cutlass_dsl import dsl_user_op
from scheduling import on_first_warp


@on_first_warp
def maybe_predicated(row):
    row[cute.arch.thread_idx()[0]] = cutlass.Float32(0)


@dsl_user_op
def unpredicated(row, *, loc=None, ip=None):
    row[cute.arch.thread_idx()[0]] = cutlass.Float32(0)  # expect: out-of-bounds


@cute.kernel
def kernel(row: cute.Tensor):
    maybe_predicated(row)
    unpredicated(row)


@cute.jit
def main(row: cute.Tensor):
    kernel(row).launch(grid=[1, 1, 1], block=[128, 1, 1])


cute.compile(main, make_fake_compact_tensor(cutlass.Float32, (32,)))
