# A tile is written in one partition and read in another, so threads read what others wrote.
import cutlass
import cutlass.cute as cute
from cutlass.cute.runtime import make_fake_compact_tensor
from cutlass.memory import SmemAllocator


@cute.jit
def shares(tensor, rows: cutlass.Constexpr):
    thread, _, _ = cute.arch.thread_idx()
    atom = cute.make_copy_atom(cute.nvgpu.CopyUniversalOp(), cutlass.Float32)
    threads = cute.make_ordered_layout((rows, 128 // rows), order=(1, 0))
    return cute.make_tiled_copy_tv(atom, threads, cute.make_layout((1, 1))).get_slice(thread).partition_S(tensor)


@cute.kernel
def no_barrier(x: cute.Tensor, y: cute.Tensor):
    tile = SmemAllocator().allocate_tensor(cutlass.Float32, x.layout, 16)
    shares(tile, 4).store(shares(x, 4).load())  # hint: narrow-copy
    shares(y, 2).store(shares(tile, 2).load())  # expect: data-race  # hint: narrow-copy


@cute.kernel
def with_barrier(x: cute.Tensor, y: cute.Tensor):
    tile = SmemAllocator().allocate_tensor(cutlass.Float32, x.layout, 16)
    shares(tile, 4).store(shares(x, 4).load())  # hint: narrow-copy
    cute.arch.sync_threads()
    shares(y, 2).store(shares(tile, 2).load())  # hint: narrow-copy


@cute.jit
def main(x: cute.Tensor, y: cute.Tensor):
    no_barrier(x, y).launch(grid=[1, 1, 1], block=[128, 1, 1])
    with_barrier(x, y).launch(grid=[1, 1, 1], block=[128, 1, 1])


x = make_fake_compact_tensor(cutlass.Float32, (16, 64), stride_order=(1, 0))
y = make_fake_compact_tensor(cutlass.Float32, (16, 64), stride_order=(1, 0))
cute.compile(main, x, y)
