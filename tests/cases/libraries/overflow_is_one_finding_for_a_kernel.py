# Both large tensors are one fault. The table of one number for each row is much smaller, so it gets a hint.
import triton
import triton.language as tl


@triton.jit
def scale(x, y, factors, x_stride, y_stride, factor_stride, width, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    lanes = tl.arange(0, BLOCK)
    factor = tl.load(factors + row * factor_stride)  # hint: index-overflow
    values = tl.load(x + row * x_stride + lanes, mask=lanes < width)  # expect: index-overflow
    tl.store(y + row * y_stride + lanes, values * factor, mask=lanes < width)  # expect: index-overflow
