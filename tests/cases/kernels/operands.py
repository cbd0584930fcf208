# What the DSL asks of the operands of copies, stores and `gemm`.
import cutlass
import cutlass.cute as cute
from cutlass import Float16, Float32, Int32
from cutlass.cute.nvgpu import warp
from cutlass.cute.runtime import make_ptr


@cute.kernel
def matrices():
    tid, _, _ = cute.arch.thread_idx()
    mma = cute.make_tiled_mma(warp.MmaF16BF16Op(Float16, Float32, (16, 8, 16)), (2, 2, 1), (64, 32, 32))
    # The permutation plays no part in a partitioned shape.
    ragged = mma.make_fragment_C(mma.partition_shape_C((96, 80)))  # value: ((2,2),3,5):((1,2),4,12)
    uneven = mma.partition_shape_C((40, 64))  # expect: shape-mismatch

    rows = cute.make_layout((64, 64), stride=(64, 1))
    layout = cute.make_composed_layout(cute.make_swizzle(3, 3, 3), 0, rows)
    tile = cutlass.utils.SmemAllocator().allocate_tensor(Float16, layout, 1024)
    a = mma.make_fragment_A(mma.get_slice(tid).partition_A(tile))
    b = mma.make_fragment_B(mma.get_slice(tid).partition_B(tile))
    c = mma.make_fragment_C(mma.partition_shape_C((64, 64)))
    load = cute.make_tiled_copy_B(cute.make_copy_atom(warp.LdMatrix8x8x16bOp(False, 1), Float16), mma)
    cute.copy(load, load.get_slice(tid).partition_S(tile), load.retile(b))
    cute.copy(load, load.get_slice(tid).partition_S(tile), b)  # expect: shape-mismatch
    store = cute.make_tiled_copy_C(cute.make_copy_atom(warp.StMatrix8x8x16bOp(False, 2), Float16), mma)
    halves = cute.make_rmem_tensor(c.shape, Float16)
    cute.copy(store, store.retile(halves), store.get_slice(tid).partition_D(tile))  # expect: data-race

    cute.gemm(mma, d=c, a=a, b=b, c=c)
    cute.gemm(mma, d=ragged, a=a, b=b, c=c)  # expect: shape-mismatch
    halves.store(c.load().to(Float16))
    halves.store(ragged.load().to(Float16))  # expect: shape-mismatch
    cute.autovec_copy(c, halves)  # expect: shape-mismatch


@cute.kernel
def vectors(data: cute.Pointer, pitch: Int32):
    tid, _, _ = cute.arch.thread_idx()
    atom = cute.make_copy_atom(cute.nvgpu.CopyUniversalOp(), Float16, num_bits_per_copy=128)
    registers = cute.make_rmem_tensor(8, Float16)

    def row(stride):
        return cute.make_tensor(data, cute.make_layout((32, 8), stride=(stride, 1)))[tid, None]  # hint: index-overflow

    cute.copy(atom, row(cute.assume(pitch, divby=8)), registers)
    cute.copy(atom, row(pitch), registers)  # expect: misaligned-access
    cute.copy(atom=atom, src=row(12), dst=registers)  # expect: misaligned-access
    cute.copy(atom, [row(12)], [registers])  # expect: misaligned-access

    tile = cutlass.utils.SmemAllocator().allocate_tensor(Float16, cute.make_layout((32, 8), stride=(64, 1)), 16)
    tile[tid, None] = registers.load()  # expect: bank-conflict


@cute.jit
def main(data: cute.Pointer, pitch: Int32):
    matrices().launch(grid=[1, 1, 1], block=[128, 1, 1], smem=200 * 1024)
    vectors(data, pitch).launch(grid=[1, 1, 1], block=[32, 1, 1], smem=400 * 1024)  # expect: shared-memory-limit


cute.compile(main, make_ptr(Float16, 0, cutlass.AddressSpace.gmem, assumed_align=16), Int32(64))
