# Single elements of shared memory, with the lanes that a guard or a block shape selects.
import cutlass
import cutlass.cute as cute
from cutlass import Float16, Float32, Float64
from cutlass.memory import SmemAllocator


@cute.kernel
def transpose():
    x, y, _ = cute.arch.thread_idx()
    smem = SmemAllocator()
    tile = smem.allocate_tensor(Float32, cute.make_layout((32, 32), stride=(32, 1)), 16)
    for step in range(4):
        tile[y + 8 * step, x] = Float32(1.0)
    for step in range(4):
        value = tile[x, y + 8 * step]  # expect: bank-conflict  # expect: data-race


@cute.kernel
def narrow_block():
    # A warp is four rows of eight threads.
    x, y, _ = cute.arch.thread_idx()
    smem = SmemAllocator()
    wide = smem.allocate_tensor(Float32, cute.make_layout((32, 32), stride=(32, 1)), 16)
    snug = smem.allocate_tensor(Float32, cute.make_layout((32, 8), stride=(8, 1)), 16)
    wide[y, x] = Float32(1.0)  # expect: bank-conflict
    snug[y, x] = Float32(1.0)


@cute.kernel
def one_warp(column: cutlass.Int32, pitch: cutlass.Int32):
    lane, _, _ = cute.arch.thread_idx()
    smem = SmemAllocator()
    rows = smem.allocate_tensor(Float32, cute.make_layout((32, 32), stride=(32, 1)), 16)
    if lane == 0:
        rows[lane, 0] = Float32(0.0)
    broadcast = rows[3, 5]
    anywhere = rows[lane, column % 32]  # expect: bank-conflict

    # Four stores that a compiler merges into one of 16 bytes.
    quads = smem.allocate_tensor(Float32, cute.make_layout((32, 4), stride=(4, 1)), 16)
    for i in cutlass.range_constexpr(4):
        quads[lane, i] = Float32(0.0)
    alone = quads[lane, 0]  # expect: bank-conflict

    doubles = smem.allocate_tensor(Float64, cute.make_layout(64), 16)
    doubles[lane] = Float64(0.0)
    doubles[2 * lane] = Float64(0.0)  # hint: bank-conflict

    # A swizzle on a pointer counts bytes.
    halves = cute.make_layout((32, 64), stride=(64, 1))
    in_bytes = smem.allocate_tensor(Float16, halves, 1024, cute.make_swizzle(3, 4, 3))
    too_fine = smem.allocate_tensor(Float16, halves, 1024, cute.make_swizzle(3, 3, 3))
    in_bytes[lane % 8, 2 * (lane // 8)] = Float16(0.0)
    too_fine[lane % 8, 2 * (lane // 8)] = Float16(0.0)  # hint: bank-conflict


@cute.jit
def main(column: cutlass.Int32, pitch: cutlass.Int32):
    transpose().launch(grid=[1, 1, 1], block=[32, 8, 1])
    narrow_block().launch(grid=[1, 1, 1], block=[8, 32, 1])
    one_warp(column, pitch).launch(grid=[1, 1, 1], block=[32, 1, 1])
