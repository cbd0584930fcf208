# Compiled loops: their variables are run-time values, and one that moves by a fixed step is followed.
import cutlass
from cutlass import Float32, Int32, Int64, const_expr, cute
from cutlass.cute.arch import block_idx, grid_dim, thread_idx
from cutlass.cute.runtime import make_fake_tensor

ROWS, WIDTH = 262144, 8960


def power_of_two(least):
    power = 1
    while power < least:
        power *= 2
    return power


@cute.kernel
def values(return_lse: cutlass.Constexpr):
    rows, columns = 1, 8
    while rows < 4:
        inside = cute.make_layout((rows, columns))  # value: (?,8):(1,?)
        rows += 1
    after = cute.make_layout(rows)  # value: ?:1
    half = 32
    while half > 4:
        halved = cute.make_layout(half)  # value: ?:1
        half //= 2
    doubled = 4
    while const_expr(doubled < 16):
        doubled *= 2
    unrolled = cute.make_layout(doubled)  # value: 16:1
    in_python = cute.make_layout(power_of_two(24))  # value: 32:1
    if return_lse:
        columns = 16
    branched = cute.make_layout(columns)  # value: ?{div=8}:1


@cute.kernel
def grid_stride(x: cute.Tensor):
    row = block_idx()[0]
    while row < x.shape[0]:
        x[row, 0] = 0.0  # expect: index-overflow
        row += grid_dim()[0]
    wide = Int64(block_idx()[0])
    while wide < x.shape[0]:
        x[wide, 0] = 0.0
        wide += grid_dim()[0]
    sampled = 0
    while sampled < ROWS:
        x[sampled, 0] = 0.0  # expect: index-overflow
        sampled += 8191
    offset, wide_offset = Int32(0), Int64(0)
    for _ in cutlass.range(ROWS):
        (x.iterator + offset).store(0.0)
        (x.iterator + wide_offset).store(0.0)
        offset += WIDTH  # expect: index-overflow
        wide_offset += WIDTH


@cute.kernel
def bounds():
    tid, _, _ = thread_idx()
    row = cute.make_tensor(cute.arch.alloc_smem(Float32, 64), 64)
    at = tid
    while at < 64:
        row[at] = 0.0
        at += 32
    at = tid
    while at <= 64:
        row[at] = 0.0  # expect: out-of-bounds
        at += 32
    at = 63
    while at >= 0:
        row[at] = 0.0
        at -= 1
        row[at] = 0.0  # expect: out-of-bounds
    half = 64
    while half > 0:
        if tid < half:
            row[tid] = row[tid + half]  # expect: out-of-bounds  # expect: data-race
        half //= 2
    filled = 0
    for _ in range(65):
        row[filled] = 0.0  # expect: out-of-bounds  # expect: data-race
        filled += 1


@cute.kernel
def irregular_steps():
    stages = cute.make_rmem_tensor(4, Float32)
    stage = 0
    for _ in range(64):
        stages[stage] = 0.0
        stage += 1
        if stage == 4:
            stage = 0
    stage = 0
    for _ in range(64):
        stages[stage] = 0.0
        stage += 1
        stage = stage % 4
    stage = 0
    for turn in range(8):
        if turn % 2 == 0:
            stages[stage] = 0.0
            stage += 1
    stage, step = 0, 3
    for _ in range(8):
        stages[stage] = 0.0
        stage += step
        step = 0
    stage, last = 0, 100
    while stage < last:
        stages[stage] = 0.0
        stage += 1
        last = 4


@cute.jit
def main(x: cute.Tensor):
    for kernel in (values(True), grid_stride(x), bounds(), irregular_steps()):
        kernel.launch(grid=[132, 1, 1], block=[32, 1, 1])


cute.compile(main, make_fake_tensor(Float32, (ROWS, WIDTH), (WIDTH, 1)))
