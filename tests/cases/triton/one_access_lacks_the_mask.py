# Nothing shows the block or the width, but all other accesses with these lanes are masked.
import triton
import triton.language as tl


@triton.jit
def scale(x, weight, y, width, BLOCK: tl.constexpr, HAS_WEIGHT: tl.constexpr):
    start, lanes = tl.program_id(0).to(tl.int64) * width, tl.arange(0, BLOCK)
    row = tl.load(x + start + lanes, mask=lanes < width)
    if HAS_WEIGHT:
        row *= tl.load(weight + lanes)  # expect: out-of-bounds
    tl.store(y + start + lanes, row, mask=lanes < width)


@triton.jit
def pad(x, y, width, BLOCK: tl.constexpr):
    row, lanes = tl.program_id(0).to(tl.int64), tl.arange(0, BLOCK)
    tl.store(y + row * BLOCK + lanes, tl.load(x + row * width + lanes, mask=lanes < width, other=0))


@triton.jit
def whole_tiles_first(x, y, length, BLOCK: tl.constexpr):
    own = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    total = tl.zeros([BLOCK], tl.float32)
    for start in range(0, tl.program_id(0).to(tl.int64) * BLOCK, BLOCK):
        earlier = start + tl.arange(0, BLOCK)
        total += tl.load(x + earlier) * tl.load(y + earlier, mask=earlier < length)
    tl.atomic_add(y + own, total, mask=own < length)


@triton.jit
def part_of_a_head(x, angles, y, turned, WIDTH: tl.constexpr):
    at, lanes = tl.program_id(0).to(tl.int64) * WIDTH, tl.arange(0, WIDTH)
    tl.store(y + at + lanes, tl.load(x + at + lanes) * tl.load(angles + lanes, mask=lanes < turned, other=1))


def run(x, weight, y, width, block, options):
    scale[(8,)](x, weight, y, width, block, options.has_weight())
    pad[(8,)](x, y, width, block)
    whole_tiles_first[options.grid()](x, y, width, block)
    part_of_a_head[(8,)](x, weight, y, width, block)
