# Shapes and bounds of copies.
import cutlass
import cutlass.cute as cute
from cutlass import Float32
from cutlass.cute.runtime import make_fake_tensor


@cute.kernel
def kernel(even: cute.Tensor, ragged: cute.Tensor):
    tid, _, _ = cute.arch.thread_idx()
    atom = cute.make_copy_atom(cute.nvgpu.CopyUniversalOp(), Float32, num_bits_per_copy=128)
    plan = cute.make_tiled_copy_tv(atom, cute.make_layout((8, 8), stride=(8, 1)), cute.make_layout((1, 4)))
    mine = plan.get_slice(tid).partition_S(even)  # value: ((4,1),4,1):((1,0),256,0)
    registers = cute.make_fragment_like(mine)
    cute.copy(plan, mine, registers)  # expect: out-of-bounds
    if tid < 64:
        cute.copy(plan, mine, registers)
        cute.copy(plan, mine, cute.make_rmem_tensor((4, 2, 1), Float32))  # expect: shape-mismatch
        cute.copy(plan, mine, cute.make_rmem_tensor((4, 4), Float32))  # expect: shape-mismatch
        cute.autovec_copy(mine, cute.make_rmem_tensor(8, Float32))  # expect: shape-mismatch
        cute.autovec_copy(mine, cute.make_rmem_tensor(16, Float32))

    wrapped = plan.get_slice(tid % 64)
    cute.copy(plan, wrapped.partition_S(even), registers)
    cute.copy(plan, wrapped.partition_S(ragged), registers, pred=cute.make_rmem_tensor((1, 4, 1), cutlass.Boolean))
    cute.copy(plan, wrapped.partition_S(ragged), registers)  # expect: out-of-bounds
    few = cute.make_tiled_copy_tv(atom, cute.make_layout((8, 8)), cute.make_layout((1, 2)))  # expect: shape-mismatch


@cute.jit
def main(even: cute.Tensor, ragged: cute.Tensor):
    kernel(even, ragged).launch(grid=[1, 1, 1], block=[128, 1, 1])


even = make_fake_tensor(Float32, (32, 32), (32, 1), assumed_align=16)
ragged = make_fake_tensor(Float32, (30, 32), (32, 1), assumed_align=16)
cute.compile(main, even, ragged)
