# TMA takes coordinates and no address, but its tensor fills the GPU long before the sums' offset wraps.
import cutlass
import cutlass.cute as cute
from cutlass import utils
from cutlass.cute.nvgpu import cpasync
from cutlass.cute.runtime import make_fake_compact_tensor


@cute.kernel
def store(atom: cute.CopyAtom, coords: cute.Tensor, sums: cute.Tensor, has_rows: cutlass.Constexpr):
    block, _, _ = cute.arch.block_idx()
    thread, _, _ = cute.arch.thread_idx()
    if cutlass.const_expr(has_rows):
        tile = utils.SmemAllocator().allocate_tensor(cutlass.Float32, cute.make_layout((128, 64)), 128)
        tiles = cute.zipped_divide(coords, (128, 64))
        source, to = cpasync.tma_partition(atom, 0, cute.make_layout(1), cute.group_modes(tile, 0, 2), tiles)
        cute.copy(atom, source, to[None, (0, block)])
        (sums.iterator + block * 64 + thread).store(cutlass.Float32(0))
    else:
        (sums.iterator + block * 64 + thread).store(cutlass.Float32(0))  # expect: index-overflow


@cute.jit
def main(x: cute.Tensor, sums: cute.Tensor):
    op = cpasync.CopyBulkTensorTileS2GOp()
    atom, coords = cpasync.make_tiled_tma_atom(op, x, cute.make_layout((128, 64)), (128, 64))
    for has_rows in (True, False):
        store(atom, coords, sums, has_rows).launch(grid=[x.shape[1] // 64, 1, 1], block=[64, 1, 1])


rows = cute.sym_int64()
x = make_fake_compact_tensor(cutlass.Float32, (128, rows), assumed_align=16)
cute.compile(main, x, make_fake_compact_tensor(cutlass.Float32, (rows,)))
