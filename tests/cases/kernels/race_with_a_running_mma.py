# `wgmma` goes on reading its tiles and writing its result until `wait_group` has seen it end.
import cutlass
import cutlass.cute as cute
from cutlass import utils
from cutlass.cute.nvgpu import OperandMajorMode, warpgroup
from cutlass.cute.runtime import make_fake_compact_tensor
from cutlass.utils import hopper_helpers


@cute.kernel
def multiply(mma: cute.TiledMma, layout: cute.ComposedLayout, out: cute.Tensor, how: cutlass.Constexpr):
    memory = utils.SmemAllocator()
    a = memory.allocate_tensor(cutlass.Float16, layout.outer, 1024, swizzle=layout.inner)
    b = memory.allocate_tensor(cutlass.Float16, layout.outer, 1024, swizzle=layout.inner)
    thread, _, _ = cute.arch.thread_idx()
    mine = mma.get_slice(thread)
    acc = cute.make_rmem_tensor(mine.partition_C(out).shape, cutlass.Float32)
    warpgroup.fence()
    cute.gemm(mma, acc, mma.make_fragment_A(mine.partition_A(a)), mma.make_fragment_B(mine.partition_B(b)), acc)
    warpgroup.commit_group()
    if cutlass.const_expr(how == "right"):
        warpgroup.wait_group(0)
        cute.autovec_copy(acc, mine.partition_C(out))
    elif cutlass.const_expr(how == "result"):
        warpgroup.wait_group(1)
        cute.autovec_copy(acc, mine.partition_C(out))  # expect: data-race
    else:
        cute.arch.barrier()
        b[0, thread % 64] = cutlass.Float16(thread % 64)  # expect: data-race


@cute.jit
def main(out: cute.Tensor):
    half, major = cutlass.Float16, OperandMajorMode.K
    mma = hopper_helpers.make_trivial_tiled_mma(half, half, major, major, cutlass.Float32, (1, 1, 1), (64, 64))
    atom = warpgroup.make_smem_layout_atom(warpgroup.SmemLayoutAtomKind.K_SW128, half)
    for how in ("right", "result", "tile"):
        multiply(mma, cute.tile_to_shape(atom, (64, 64), (0, 1)), out, how).launch(grid=[1, 1, 1], block=[128, 1, 1])


cute.compile(main, make_fake_compact_tensor(cutlass.Float32, (64, 64), stride_order=(1, 0), assumed_align=16))
