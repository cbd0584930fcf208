# Python makes the choice before the DSL compiles, so the layout has no run-time entry to refuse.
import cutlass
import cutlass.cute as cute


@cute.jit
def build(width: cutlass.Constexpr):
    atom = cute.make_copy_atom(cute.nvgpu.CopyUniversalOp(), cutlass.Float32)
    threads = cute.make_ordered_layout((256 // width, width), order=(1, 0))
    cute.make_tiled_copy_tv(atom, threads, cute.make_layout((1, 4)))


@cute.jit
def build_at_run_time(width: cutlass.Int32):
    atom = cute.make_copy_atom(cute.nvgpu.CopyUniversalOp(), cutlass.Float32)
    threads = cute.make_ordered_layout((256 // width, width), order=(1, 0))
    cute.make_tiled_copy_tv(atom, threads, cute.make_layout((1, 4)))  # expect: toolchain-rejects


def run(x):
    rows, columns = x.shape
    cute.compile(build, 16 if columns <= 64 else 32)
    cute.compile(build_at_run_time, 16)
