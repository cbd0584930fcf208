# Masks that are missing, stale or on the wrong axis, with the sizes shown.
import torch
import triton
import triton.language as tl


@triton.jit
def tiles(x_ptr, out_ptr, rows, columns, BLOCK: tl.constexpr):
    r = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    c = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    cells = r[:, None] * columns + c[None, :]
    inside = (r < rows)[:, None] & (c < columns)[None, :]
    x = tl.load(x_ptr + cells, mask=inside, other=0.0)
    tl.load(x_ptr + tl.trans(cells), mask=tl.trans(inside))
    tl.load(x_ptr + cells)  # expect: out-of-bounds
    tl.load(x_ptr + cells, mask=(r < rows) & (c < columns))  # expect: out-of-bounds
    tl.load(x_ptr + tl.trans(cells), mask=inside)  # expect: out-of-bounds
    tl.atomic_add(out_ptr + cells, x, mask=(r < rows)[:, None])  # expect: out-of-bounds
    tl.store(out_ptr + r, x)  # expect: shape-mismatch
    tl.load(x_ptr, mask=inside)  # expect: shape-mismatch
    tl.load(x_ptr + cells, mask=cells)  # expect: toolchain-rejects


@triton.jit
def moving(x_ptr, length, BLOCK: tl.constexpr, TWICE: tl.constexpr):
    lanes = tl.arange(0, BLOCK)
    pointers, others, stale = x_ptr + lanes, x_ptr + lanes, lanes < length
    for start in range(0, length, BLOCK):
        tl.load(pointers, mask=start + lanes < length)
        tl.load(pointers, mask=stale)  # expect: out-of-bounds
        pointers += BLOCK
        if TWICE:
            tl.load(others, mask=start + lanes < length)  # expect: out-of-bounds
            others += 2 * BLOCK
    tl.load(pointers - BLOCK, mask=lanes < length % BLOCK)
    tl.load(pointers - BLOCK)  # expect: out-of-bounds


@triton.jit
def windows(x_ptr, rows, columns, BLOCK: tl.constexpr):
    block = tl.make_block_ptr(x_ptr, (rows, columns), (columns, 1), (0, 0), (BLOCK, BLOCK), (1, 0))
    tl.advance(block, (0, columns.to(tl.int64)))  # expect: toolchain-rejects
    for _ in range(tl.cdiv(columns, BLOCK)):
        tl.load(block, boundary_check=(1,))
        tl.load(block, boundary_check=(0,))  # expect: out-of-bounds
        block = tl.advance(block, (0, BLOCK))
    descriptor = tl.make_tensor_descriptor(x_ptr, [rows, columns], [columns, 1], [BLOCK, BLOCK])
    x = descriptor.load([96, 32])  # value: f32[32,32]
    descriptor.store([0, 0], tl.sum(x, 0))  # expect: shape-mismatch
    tl.make_tensor_descriptor(x_ptr, [rows, 2], [2, 1], [BLOCK, 4])  # expect: toolchain-rejects


x = torch.zeros((100, 40), device="cuda")
tiles[(4, 2)](x, torch.empty_like(x), *x.shape, BLOCK=32)
moving[(1,)](x, x.numel(), 128, True)
windows[(1,)](x, **{"rows": 100, "columns": 40}, BLOCK=32)
