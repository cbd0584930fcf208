import triton
import triton.language as tl


@triton.jit
def first_columns(a_ptr, out_ptr, M, stride_am, stride_ak):
    rows = (tl.program_id(0) * 64 + tl.arange(0, 64)) % M
    columns = tl.arange(0, 32)
    a = tl.load(a_ptr + rows[:, None] * stride_am + columns[None, :] * stride_ak)  # expect: index-overflow
    tl.store(out_ptr + rows, tl.sum(a, axis=1))
