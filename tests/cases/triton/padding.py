# Lanes that a mask leaves out are still in the block, and count in a sum once they are no longer 0.
import torch
import triton
import triton.language as tl


@triton.jit
def moments(x_ptr, out_ptr, n, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    inside = columns < n
    x = tl.load(x_ptr + columns, mask=inside, other=0.0).to(tl.float32)
    centred = x - tl.sum(x) / n
    tl.store(out_ptr, tl.sum(centred * centred))  # expect: missing-mask
    cleared = tl.where(inside, centred, 0.0)
    tl.store(out_ptr + 1, tl.sum(cleared * cleared))
    tl.store(out_ptr + 2, tl.sum(centred * x))
    tl.store(out_ptr + 3, tl.sum(centred * inside))
    tl.store(out_ptr + 4, tl.max(centred))


@triton.jit
def softmax_sums(x_ptr, out_ptr, n, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    right = tl.load(x_ptr + columns, mask=columns < n, other=-float("inf"))
    tl.store(out_ptr, tl.sum(tl.exp(right - tl.max(right))))
    wrong = tl.load(x_ptr + columns, mask=columns < n)
    tl.store(out_ptr + 1, tl.sum(tl.exp(wrong - tl.max(wrong))))  # expect: missing-mask


@triton.jit
def along_the_whole_axis(x_ptr, out_ptr, n, BLOCK: tl.constexpr):
    rows, columns = tl.arange(0, BLOCK), tl.arange(0, 4)
    x = tl.load(x_ptr + rows[:, None] * 4 + columns[None, :], mask=rows[:, None] < n, other=0.0)
    tl.store(out_ptr + rows, tl.sum(x + 1.0, axis=1), mask=rows < n)
    tl.store(out_ptr + columns, tl.sum(tl.trans(x) + 1.0, axis=1))  # expect: missing-mask


@triton.jit
def never_padded(x_ptr, out_ptr, n, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    x = tl.load(x_ptr + columns, mask=columns < n, other=0.0)
    tl.store(out_ptr, tl.sum(x + 1.0))


x, out = torch.ones(4000, device="cuda"), torch.empty(1024, device="cuda")
moments[(1,)](x, out, 1000, BLOCK=1024)
softmax_sums[(1,)](x, out, 1000, BLOCK=1024)
along_the_whole_axis[(1,)](x, out, 1000, BLOCK=1024)
never_padded[(1,)](x, out, 1024, BLOCK=1024)
