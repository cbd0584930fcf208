# Where the wide type of a fix spreads to. Each kernel overflows in the same way.
import cutlass as cl
import cutlass.cute as c
from cutlass.cute.runtime import make_fake_compact_tensor


def clear(x, offset):
    c.make_tensor(x.iterator + offset, c.make_layout(1))[0] = cl.Float16(0)


def row_of(x, at):
    return x[at, None]  # expect: index-overflow


@c.kernel
def looped(x: c.Tensor):
    row, _, _ = c.arch.block_idx()
    start = 0
    for _ in range(x.shape[1]):
        start = row * 128  # expect: index-overflow
        x.iterator + start
    x.iterator + start


@c.kernel
def both_sides(x: c.Tensor):
    row, _, _ = c.arch.block_idx()
    lane, _, _ = c.arch.thread_idx()
    start = row * 128 if lane < 64 else lane  # expect: index-overflow
    x.iterator + start


@c.kernel
def renamed(x: c.Tensor):
    row, _, _ = c.arch.block_idx()
    lane, _, _ = c.arch.thread_idx()
    start = row * 128  # expect: index-overflow
    own = start + lane
    if own < 1000:
        lane = lane + 1
    x.iterator + own


@c.kernel
def sliced(x: c.Tensor):
    row, _, _ = c.arch.block_idx()
    row_of(x, None)
    row_of(x, row)


@c.kernel
def passed_on(x: c.Tensor):
    row, _, _ = c.arch.block_idx()
    clear(x, row * 128)  # expect: index-overflow


@c.kernel
def hashed(x: c.Tensor):
    row, _, _ = c.arch.block_idx()
    start = row * 128  # expect: index-overflow
    x.iterator + start
    x.iterator + (start ^ 5) % 8


@c.kernel
def promised(x: c.Tensor):
    row, _, _ = c.arch.block_idx()
    x.iterator + c.assume(row, 8) * 128  # expect: index-overflow


@c.jit
def main(x: c.Tensor):
    grid, block = [x.shape[0], 1, 1], [128, 1, 1]
    looped(x).launch(grid=grid, block=block)
    both_sides(x).launch(grid=grid, block=block)
    renamed(x).launch(grid=grid, block=block)
    sliced(x).launch(grid=grid, block=block)
    passed_on(x).launch(grid=grid, block=block)
    hashed(x).launch(grid=grid, block=block)
    promised(x).launch(grid=grid, block=block)


c.compile(main, make_fake_compact_tensor(cl.Float16, (20000000, 128), stride_order=(1, 0)))
